#include "frontend/common/translators.h"

#include "frontend/common/lower/lower.h"

MopValue *
mop_translate_atan2 (MopBuilder *b, MopCall *call)
{
  MopValue *y = mop_arg (call, 0);

  return mop_lower_atan2 (b, y, mop_arg (call, 1));
}

MopValue *
mop_translate_expm1 (MopBuilder *b, MopCall *call)
{
  return mop_lower_expm1 (b, mop_arg (call, 0));
}

MopValue *
mop_translate_log1p (MopBuilder *b, MopCall *call)
{
  return mop_lower_log1p (b, mop_arg (call, 0));
}

MopValue *
mop_translate_reciprocal (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_arg (call, 0);

  return mop_divide (b, mop_scalar_like (b, x, 1), x);
}

MopValue *
mop_translate_square (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_arg (call, 0);

  return mop_lower_wrapping (b, MOP_OP_Multiply, x, x);
}

MopValue *
mop_translate_celu (MopBuilder *b, MopCall *call)
{
  return mop_lower_celu (b, mop_arg (call, 0), mop_get_float (call, "alpha", 1));
}

MopValue *
mop_translate_elu (MopBuilder *b, MopCall *call)
{
  return mop_elu (b, mop_arg (call, 0), mop_get_float (call, "alpha", 1));
}

MopValue *
mop_translate_softmax (MopBuilder *b, MopCall *call)
{
  return (call->row->variant == MOP_OP_Softmax ? mop_softmax : mop_log_softmax) (
      b, mop_arg (call, 0), mop_get_int (call, "axis", -1));
}

MopValue *
mop_translate_gather_elements (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_arg (call, 0), *indices = mop_arg (call, 1);
  gint64 axis =
      mop_need_axis (b, mop_get_int (call, "axis", call->row->variant), mop_need_rank (b, x));

  return mop_gather_elements (b, mop_crop_to_indices (b, x, indices, axis), indices, axis);
}

MopValue *
mop_translate_flip (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_arg (call, 0);
  MopInts axes = mop_need_ints (call, "axis");

  for (guint i = 0; i < axes.n; i++)
    x = mop_flip (b, x, axes.at[i]);
  return x;
}

MopValue *
mop_translate_where (MopBuilder *b, MopCall *call)
{
  return mop_lower_where (b, mop_arg (call, 0));
}

MopValue *
mop_translate_cum_sum (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_arg (call, 0), *axis = mop_as_scalar (b, mop_arg (call, 1));

  return mop_lower_cum_sum (b, x, axis, mop_get_bool (call, "exclusive", FALSE),
                            mop_get_bool (call, "reverse", FALSE));
}
