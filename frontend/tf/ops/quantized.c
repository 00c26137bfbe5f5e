/* Quantization, as training simulates it and as frozen weights are stored in it. */
#include "frontend/common/lower/layout.h"
#include "frontend/tf/tf.h"

#include <math.h>

/* The integers that a quantized number may be. */
typedef struct
{
  gdouble low, high;
} Grid;

static Grid
make_grid (MopCall *call, gint64 bits, gboolean is_signed)
{
  gdouble count = ldexp (1, (int)CLAMP (bits, 2, 32)), low = is_signed ? -count / 2 : 0;

  if (bits < 2 || bits > 32)
    mop_fail (call->b, "it cannot quantize to %" G_GINT64_FORMAT " bits", bits);
  return (Grid){ low + mop_get_bool (call, "narrow_range", FALSE), low + count - 1 };
}

static MopValue *
over (MopBuilder *b, MopValue *x, gdouble divisor)
{
  return mop_divide (b, x, mop_scalar_like (b, x, divisor));
}

static MopValue *
between (MopBuilder *b, MopValue *x, MopValue *low, MopValue *high)
{
  return mop_minimum (b, mop_maximum (b, x, low), high);
}

static MopValue *
limit (MopCall *call, guint index, const char *name, gdouble fallback)
{
  return call->n_args > 1 ? mop_arg (call, index)
                          : mop_scalar (call->b, MOP_F32, mop_get_float (call, name, fallback));
}

static MopValue *
snap (MopBuilder *b, MopValue *x, MopValue *min, MopValue *max, Grid grid)
{
  return mop_fake_quantize (b, x, min, max, min, max, (gint64)(grid.high - grid.low) + 1);
}

/* The range is shifted so that 0 is on the grid. */
static MopValue *
translate_fake_quant (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_arg (call, 0), *min = limit (call, 1, "min", -6),
           *max = limit (call, 2, "max", 6);
  Grid grid = make_grid (call, mop_get_int (call, "num_bits", 8), FALSE);
  MopValue *low = mop_scalar_like (b, min, grid.low), *high = mop_scalar_like (b, min, grid.high);
  MopValue *scale = over (b, mop_subtract (b, max, min), grid.high - grid.low), *zero;

  /* A range that was never trained is empty, and gives zeros. */
  zero = mop_divide (b, min, mop_maximum (b, scale, mop_scalar_like (b, min, G_MINFLOAT)));
  zero = mop_floor (b, mop_affine (b, between (b, mop_subtract (b, low, zero), low, high), 1, 0.5));
  min = mop_multiply (b, mop_subtract (b, low, zero), scale);
  max = mop_multiply (b, mop_subtract (b, high, zero), scale);
  return snap (b, x, min, max, grid);
}

/* An operand with one number, or one for each place on the axis `axis` of @x. */
static MopValue *
range_arg (MopCall *call, guint index, const MopValue *x)
{
  gint64 axis = mop_get_int (call, "axis", -1);
  gint rank = axis == -1 ? 0 : mop_need_rank (call->b, x);

  if (axis == -1)
    return mop_arg (call, index);
  return mop_along_axis (call->b, mop_arg (call, index), mop_need_axis (call->b, axis, rank), rank);
}

/* The finest step with which the grid, whose 0 is 0, covers the range. */
static MopValue *
step_to_cover (MopBuilder *b, MopValue *min, MopValue *max, Grid grid)
{
  MopValue *step = over (b, max, grid.high);

  return grid.low < 0 ? mop_maximum (b, step, over (b, min, grid.low)) : step;
}

static MopValue *
translate_quantize_and_back (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_arg (call, 0), *min = range_arg (call, 1, x), *max = range_arg (call, 2, x),
           *step;
  gint64 bits = call->n_args > 3 ? mop_int_arg (call, 3) : mop_get_int (call, "num_bits", 8);
  gboolean is_signed = mop_get_bool (call, "signed_input", TRUE);
  gboolean has_range = mop_get_bool (call, "range_given", call->n_args > 3);
  gboolean to_even = mop_get_choice (call, "round_mode", "HALF_TO_EVEN HALF_UP", 0) == 0;
  Grid grid = make_grid (call, bits, is_signed);

  if (!is_signed)
    grid.low = 0;
  if (!has_range)
    {
      if (mop_get_int (call, "axis", -1) != -1)
        return mop_refuse (b, "a range for each channel must be given");
      min = mop_reduce_min (b, x, mop_axes_from (b, x, 0), FALSE);
      max = mop_reduce_max (b, x, mop_axes_from (b, x, 0), FALSE);
    }
  step = mop_maximum (b, step_to_cover (b, min, max, grid), mop_scalar_like (b, x, G_MINFLOAT));
  if (to_even && mop_value_is_constant (step))
    {
      min = mop_affine (b, step, grid.low, 0);
      return snap (b, x, min, mop_affine (b, step, grid.high, 0), grid);
    }

  x = mop_divide (b, x, step);
  if (has_range)
    x = mop_clamp (b, x, grid.low, grid.high);
  x = to_even ? mop_round (b, x, MOP_ROUND_HALF_TO_EVEN) : mop_floor (b, mop_affine (b, x, 1, 0.5));
  return mop_multiply (b, x, step);
}

static MopValue *
translate_dequantize (MopBuilder *b, MopCall *call)
{
  enum
  {
    MIN_COMBINED,
    MIN_FIRST,
    SCALED,
  };
  guint mode = mop_get_choice (call, "mode", "MIN_COMBINED MIN_FIRST SCALED", MIN_COMBINED);
  MopValue *q = mop_arg (call, 0), *min = range_arg (call, 1, q), *max = range_arg (call, 2, q);
  gboolean is_narrow = mop_get_bool (call, "narrow_range", FALSE);
  Grid grid = make_grid (call, mop_dtype_bits (q->dtype), mop_dtype_is_signed (q->dtype));
  MopValue *x = mop_cast (b, q, MOP_F32), *step;

  if (mode == SCALED)
    x = mop_multiply (b, x, step_to_cover (b, min, max, grid));
  else
    {
      grid.low -= is_narrow;
      step = over (b, mop_subtract (b, max, min), grid.high - grid.low);
      if (mode == MIN_FIRST)
        {
          MopValue *n_steps =
              mop_round (b, mop_divide (b, min, step), MOP_ROUND_HALF_AWAY_FROM_ZERO);

          min = mop_select (b, mop_equal (b, min, max), min, mop_multiply (b, n_steps, step));
        }
      x = mop_add (b, mop_multiply (b, mop_affine (b, x, 1, -grid.low), step), min);
    }
  return mop_cast (b, x, mop_get_dtype (call, "dtype", MOP_F32));
}

/* clang-format off */
const MopTranslator mop_tf_quantized[] = {
  { "Dequantize",                        0, translate_dequantize },
  { "FakeQuantWithMinMaxArgs",           0, translate_fake_quant },
  { "FakeQuantWithMinMaxVars",           0, translate_fake_quant },
  { "FakeQuantWithMinMaxVarsPerChannel", 0, translate_fake_quant },
  { "QuantizeAndDequantizeV2",           0, translate_quantize_and_back },
  { "QuantizeAndDequantizeV3",           0, translate_quantize_and_back },
  { "QuantizeAndDequantizeV4",           0, translate_quantize_and_back },
  { NULL },
};
/* clang-format on */
