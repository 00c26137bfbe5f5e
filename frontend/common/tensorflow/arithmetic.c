/* Ops that work element by element, and reductions. */
#include "frontend/common/lower/casting.h"
#include "frontend/common/tensorflow/ops.h"

MopValue *
mop_tf_relu6 (MopBuilder *b, MopCall *call)
{
  return mop_clamp (b, mop_arg (call, 0), 0, 6);
}

MopValue *
mop_tf_round (MopBuilder *b, MopCall *call)
{
  return mop_lower_round (b, mop_arg (call, 0), 0, MOP_ROUND_HALF_TO_EVEN);
}

MopValue *
mop_tf_rsqrt (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_arg (call, 0);

  return mop_power (b, x, mop_scalar_like (b, x, -0.5));
}

MopValue *
mop_tf_floor_div (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_arg (call, 0);

  return mop_lower_floor_divide (b, x, mop_arg (call, 1));
}

MopValue *
mop_tf_select (MopBuilder *b, MopCall *call)
{
  MopValue *condition = mop_arg (call, 0), *then = mop_arg (call, 1);

  return mop_lower_select_rows (b, condition, then, mop_arg (call, 2));
}

/* Real numbers are counted in their own precision, in which 0.3 / 0.1 is 3 and not just above. */
MopValue *
mop_tf_range (MopBuilder *b, MopCall *call)
{
  MopValue *start = mop_arg (call, 0), *stop = mop_arg (call, 1), *step = mop_arg (call, 2), *count;
  gdouble distance;

  if (!mop_dtype_is_float (start->dtype) || !start->tensor || !stop->tensor
      || !mop_value_get_float (step, &distance) || distance == 0)
    return mop_range (b, start, stop, step, start->dtype);
  count = mop_ceiling (b, mop_divide (b, mop_subtract (b, stop, start), step));
  count = mop_cast (b, count, MOP_I64);
  return mop_add (b, start, mop_multiply (b, mop_iota (b, count, start->dtype), step));
}

/* Reductions */

/* An axis may be listed twice. */
static MopValue *
get_axes (MopBuilder *b, MopCall *call, gint rank)
{
  MopValue *axes = mop_as_indices (b, mop_arg (call, 1));
  gint64 distinct[MOP_MAX_RANK];
  guint seen = 0, n = 0;
  MopInts listed;

  if (rank < 0 || !mop_value_is_constant (axes) || !mop_value_get_ints (axes, &listed))
    return axes;
  for (guint i = 0; i < listed.n; i++)
    {
      guint bit = 1U << mop_need_axis (b, listed.at[i], rank);

      if (!(seen & bit))
        distinct[n++] = listed.at[i];
      seen |= bit;
    }
  return n == listed.n ? axes : mop_vector (b, (MopInts){ distinct, n });
}

/* The mean of integers is their sum, divided and truncated. */
MopValue *
mop_tf_reduction (MopBuilder *b, MopCall *call)
{
  MopOp op = (MopOp)call->row->variant;
  gboolean keep_axes = mop_get_bool (call, "keep_dims", FALSE);
  MopValue *x = mop_arg (call, 0), *axes = get_axes (b, call, mop_rank (x)), *y;

  if (mop_size_of (axes, 0) == 0)
    return op == MOP_OP_ReduceL2 ? mop_abs (b, x) : x;
  if (op == MOP_OP_ReduceMean && !mop_dtype_is_float (x->dtype))
    {
      MopValue *count =
          mop_reduce_prod (b, mop_take (b, mop_shape (b, x), axes, 0), MOP_VECTOR (b, 0), FALSE);

      y = mop_reduce_sum (b, mop_cast (b, x, MOP_I64), axes, keep_axes);
      return mop_cast (b, mop_divide (b, y, count), x->dtype);
    }
  return mop_lower_reduction (b, op, x, axes, keep_axes);
}
