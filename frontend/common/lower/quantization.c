#include "frontend/common/lower/quantization.h"

#include <math.h>

typedef struct
{
  gdouble low, high;
} Range;

static Range
range_of (MopDType dtype)
{
  gdouble count = ldexp (1, (gint)mop_dtype_bits (dtype));

  switch (dtype)
    {
    case MOP_F8E4M3:
      return (Range){ -448, 448 };
    case MOP_F8E5M2:
      return (Range){ -57344, 57344 };
    case MOP_F4E2M1:
      return (Range){ -6, 6 };
    default:
      return mop_dtype_is_signed (dtype) ? (Range){ -count / 2, count / 2 - 1 }
                                         : (Range){ 0, count - 1 };
    }
}

MopValue *
mop_saturate (MopBuilder *b, MopValue *x, MopDType dtype)
{
  Range range = range_of (dtype);

  return mop_cast (b, mop_clamp (b, x, range.low, range.high), dtype);
}

static gboolean
is_single (const MopValue *value)
{
  return mop_dim_is (mop_shape_count (value->shape), 1);
}

/* A scale or a zero point, shaped to broadcast against @x. */
static MopValue *
align (MopBuilder *b, MopValue *numbers, MopValue *x, const MopQuantizationSpec *spec)
{
  MopDim merged;

  if (is_single (numbers))
    return mop_as_scalar (b, numbers);
  if (spec->block_size > 0)
    {
      MopValue *places = mop_iota (b, mop_size (b, x, spec->axis), MOP_I64);

      return mop_take (b, numbers, mop_divide (b, places, mop_index (b, spec->block_size)),
                       spec->axis);
    }
  if (mop_rank (numbers) > 1)
    return numbers;
  if (!mop_dim_merge (mop_dim_of (numbers, 0), mop_dim_of (x, spec->axis), &merged))
    return mop_fail (b, "%s is not one number for each index on axis %" G_GINT64_FORMAT " of %s",
                     mop_type_text (b, numbers), spec->axis, mop_type_text (b, x));
  return mop_along_axis (b, numbers, spec->axis, mop_rank (x));
}

static gboolean
has_offset (const MopQuantizationSpec *spec)
{
  gdouble number;

  return spec->zero_point && !(mop_value_get_float (spec->zero_point, &number) && number == 0);
}

static MopValue *
restore (MopBuilder *b, MopValue *q, MopValue *scale, MopValue *zero_point)
{
  MopValue *x = mop_cast (b, q, scale ? scale->dtype : MOP_F32);

  if (zero_point)
    x = mop_subtract (b, x, mop_cast (b, zero_point, x->dtype));
  return scale ? mop_multiply (b, x, scale) : x;
}

/* Gives the blocks an axis of their own, which keeps the scales as small as they are stored. */
static MopValue *
dequantize_blocks (MopBuilder *b, MopValue *q, gint64 axis, const MopQuantizationSpec *spec)
{
  MopValue *target =
      MOP_CONCAT (b, 0, mop_size_range (b, q, 0, axis),
                  MOP_VECTOR (b, mop_size_of (q, axis) / spec->block_size, spec->block_size),
                  mop_size_range (b, q, axis + 1, mop_rank (q)));
  MopValue *zero_point = has_offset (spec) ? spec->zero_point : NULL;

  if (zero_point)
    zero_point = is_single (zero_point) ? mop_as_scalar (b, zero_point)
                                        : mop_add_axes (b, zero_point, MOP_INTS (axis + 1));

  MopValue *x = restore (b, mop_reshape (b, q, target, FALSE),
                         mop_add_axes (b, spec->scale, MOP_INTS (axis + 1)), zero_point);

  return mop_reshape (b, x, mop_size_range (b, q, 0, mop_rank (q)), FALSE);
}

MopValue *
mop_lower_dequantize (MopBuilder *b, MopValue *q, const MopQuantizationSpec *spec)
{
  gint64 size = mop_size_of (q, spec->axis);

  if (spec->block_size > 0 && !is_single (spec->scale) && size >= 0 && size % spec->block_size == 0)
    return dequantize_blocks (b, q, mop_need_axis (b, spec->axis, mop_rank (q)), spec);

  MopValue *scale = spec->scale ? align (b, spec->scale, q, spec) : NULL;

  return restore (b, q, scale, has_offset (spec) ? align (b, spec->zero_point, q, spec) : NULL);
}

/* FakeQuantize is the IR's op for rounding to bytes, where the ranges are constant and run upward.
 */
static gboolean
suits_fake_quantize (MopDType dtype, const MopQuantizationSpec *spec)
{
  MopFloats scales;

  if ((dtype != MOP_U8 && dtype != MOP_I8) || spec->block_size > 0
      || (spec->zero_point && !mop_value_is_constant (spec->zero_point))
      || !mop_value_is_constant (spec->scale) || !mop_value_get_floats (spec->scale, &scales))
    return FALSE;
  for (guint i = 0; i < scales.n; i++)
    if (!(scales.at[i] > 0))
      return FALSE;
  return TRUE;
}

/* The real number that the integer @level stands for. */
static MopValue *
real_level (MopBuilder *b, MopValue *x, gdouble level, const MopQuantizationSpec *spec)
{
  return restore (b, mop_scalar_like (b, x, level),
                  mop_cast (b, align (b, spec->scale, x, spec), x->dtype),
                  has_offset (spec) ? align (b, spec->zero_point, x, spec) : NULL);
}

MopValue *
mop_lower_quantize (MopBuilder *b, MopValue *x, MopDType dtype, const MopQuantizationSpec *spec)
{
  Range range = range_of (dtype);

  /* Weights take the other way, which folds. */
  if (mop_dtype_is_float (x->dtype) && !mop_value_is_constant (x)
      && suits_fake_quantize (dtype, spec))
    {
      x = mop_cast (b, x, MOP_F32);
      x = mop_fake_quantize (b, x, real_level (b, x, range.low, spec),
                             real_level (b, x, range.high, spec), mop_scalar_like (b, x, range.low),
                             mop_scalar_like (b, x, range.high), 256);
      return mop_cast (b, x, dtype);
    }

  x = mop_divide (b, mop_cast (b, x, MOP_F32),
                  mop_cast (b, align (b, spec->scale, x, spec), MOP_F32));
  if (!mop_dtype_is_float (dtype))
    x = mop_round (b, x, MOP_ROUND_HALF_TO_EVEN);
  if (has_offset (spec))
    x = mop_add (b, x, mop_cast (b, align (b, spec->zero_point, x, spec), MOP_F32));
  return spec->overflow && mop_dtype_is_float (dtype) ? mop_cast (b, x, dtype)
                                                      : mop_saturate (b, x, dtype);
}

MopValue *
mop_lower_fake_quantize (MopBuilder *b, MopValue *x, MopDType dtype,
                         const MopQuantizationSpec *spec)
{
  if (!suits_fake_quantize (dtype, spec))
    return mop_lower_dequantize (b, mop_lower_quantize (b, x, dtype, spec), spec);

  MopValue *low = real_level (b, x, range_of (dtype).low, spec);
  MopValue *high = real_level (b, x, range_of (dtype).high, spec);

  return mop_fake_quantize (b, x, low, high, low, high, 256);
}
