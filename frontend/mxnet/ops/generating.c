/* Ops that make a tensor from their attributes, or from the shape of another. */
#include <math.h>

#include "frontend/mxnet/mxnet.h"

/* A size of 0, as in the first state of a recurrence, is left to its users: 1 broadcasts to it. */
static MopValue *
translate_full (MopBuilder *b, MopCall *call)
{
  MopValue *shape =
      mop_maximum (b, mop_vector (b, mop_need_ints (call, "shape")), mop_index (b, 1));

  return mop_full (b, shape, mop_mxnet_get_dtype (call, MOP_F32),
                   mop_get_float (call, "value", (gdouble)call->row->variant));
}

static MopValue *
translate_full_like (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_arg (call, 0);

  return mop_full (b, mop_shape (b, x), x->dtype, (gdouble)call->row->variant);
}

static MopValue *
translate_shape_array (MopBuilder *b, MopCall *call)
{
  return mop_shape (b, mop_arg (call, 0));
}

/* @count numbers from @start, each of them `repeat` times. */
static MopValue *
count_up (MopBuilder *b, MopCall *call, MopValue *count, gdouble start, MopDType dtype)
{
  gint64 repeat = mop_get_int (call, "repeat", 1);
  MopValue *steps = mop_iota (b, count, MOP_I64);

  if (repeat < 1)
    return mop_fail (b, "its repeat must be positive");
  if (repeat > 1)
    steps = mop_divide (b, steps, mop_index (b, repeat));
  return mop_affine (b, mop_cast (b, steps, dtype), mop_get_float (call, "step", 1), start);
}

static MopValue *
translate_arange (MopBuilder *b, MopCall *call)
{
  gboolean has_stop = mop_has_attr (call, "stop");
  gdouble start = has_stop ? mop_need_float (call, "start") : 0;
  gdouble stop = mop_need_float (call, has_stop ? "stop" : "start");
  gdouble count = ceil ((stop - start) / mop_get_float (call, "step", 1))
                  * (gdouble)mop_get_int (call, "repeat", 1);

  if (mop_get_bool (call, "infer_range", FALSE) && !has_stop)
    return mop_refuse (b, "a range that takes its length from its users is not supported");
  if (!(count >= 0 && count <= G_MAXINT32))
    return mop_fail (b, "its start, stop and step give no range that a tensor can hold");
  return count_up (b, call, mop_index (b, (gint64)count), start,
                   mop_mxnet_get_dtype (call, MOP_F32));
}

static MopValue *
translate_arange_like (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_arg (call, 0), *shape = mop_shape (b, x);
  gdouble start = mop_get_float (call, "start", 0);

  if (mop_has_attr (call, "axis"))
    return count_up (b, call, mop_size (b, x, mop_mxnet_get_axis (call, x, 0)), start, x->dtype);
  return mop_reshape (
      b, count_up (b, call, mop_reduce_prod (b, shape, MOP_VECTOR (b, 0), FALSE), start, x->dtype),
      shape, FALSE);
}

static MopValue *
translate_eye (MopBuilder *b, MopCall *call)
{
  gint64 rows = mop_need_int (call, "N"), columns = mop_get_int (call, "M", 0);

  return mop_eye (b, mop_index (b, rows), mop_index (b, columns > 0 ? columns : rows),
                  mop_index (b, mop_get_int (call, "k", 0)), NULL,
                  mop_mxnet_get_dtype (call, MOP_F32));
}

static MopValue *
translate_random_uniform (MopBuilder *b, MopCall *call)
{
  MopDType dtype = mop_mxnet_get_dtype (call, MOP_F32);

  return mop_random_uniform (b, mop_vector (b, mop_get_ints (call, "shape", MOP_INTS (1))),
                             mop_scalar (b, dtype, mop_get_float (call, "low", 0)),
                             mop_scalar (b, dtype, mop_get_float (call, "high", 1)), dtype, 0, 0);
}

const MopTranslator mop_mxnet_generating[] = {
  { "_arange", 0, translate_arange },
  { "_contrib_arange_like", 0, translate_arange_like },
  { "_eye", 0, translate_eye },
  { "_full", 0, translate_full },
  { "_ones", 0, translate_full, 1 },
  { "_random_uniform", 0, translate_random_uniform },
  { "_zeros", 0, translate_full, 0 },
  { "ones_like", 0, translate_full_like, 1 },
  { "shape_array", 0, translate_shape_array },
  { "zeros_like", 0, translate_full_like, 0 },
  { NULL },
};
