/* Running totals along an axis. */
#include "frontend/common/lower/running.h"
#include "frontend/common/lower/series.h"
#include "frontend/onnx/onnx.h"

#include <math.h>

static MopValue *
running_product (MopCall *call, MopValue *x, gint64 axis)
{
  MopRunningSpec spec = { mop_multiply, 1, axis, mop_get_bool (call, "reverse", FALSE),
                          mop_get_bool (call, "exclusive", FALSE) };

  return mop_lower_running (call, x, &spec);
}

/* If the axis is computed, it picks among the products along each. */
static MopValue *
translate_cum_prod (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_arg (call, 0), *axis = mop_as_scalar (b, mop_arg (call, 1)), *result;
  gint rank = mop_need_rank (b, x);
  gint64 known = 0;
  gboolean is_known = mop_value_get_int (axis, &known);

  result = running_product (call, x, mop_need_axis (b, known, rank));
  for (gint i = 1; i < rank && !is_known; i++)
    {
      MopValue *from_start = mop_floor_mod (b, axis, mop_scalar_like (b, axis, rank));
      MopValue *is_this = mop_equal (b, from_start, mop_scalar_like (b, axis, i));

      result = mop_select (b, is_this, running_product (call, x, i), result);
    }
  return result;
}

static MopValue *
translate_log_cum_sum_exp (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_arg (call, 0), *wide = x->dtype == MOP_F64 ? x : mop_cast (b, x, MOP_F32);
  gint64 axis = mop_need_axis (b, mop_get_int (call, "axis", 0), mop_need_rank (b, x));

  return mop_cast (
      b,
      mop_lower_running (call, wide, &(MopRunningSpec){ mop_lower_log_add_exp, -INFINITY, axis }),
      x->dtype);
}

const MopTranslator mop_onnx_running[] = {
  { "CumProd", 26, translate_cum_prod },
  { "CumSum", 11, mop_translate_cum_sum },
  { "LogCumSumExp", 29, translate_log_cum_sum_exp },
  { NULL },
};
