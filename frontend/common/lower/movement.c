#include "frontend/common/lower/movement.h"

MopValue *
mop_replace_sizes (MopBuilder *b, MopValue *x, gint64 first, gint64 end, MopValue *sizes)
{
  if (first > 0)
    sizes = MOP_CONCAT (b, 0, mop_size_range (b, x, 0, first), sizes);
  return end < mop_need_rank (b, x)
             ? MOP_CONCAT (b, 0, sizes, mop_size_range (b, x, end, mop_rank (x)))
             : sizes;
}

MopValue *
mop_slice_between (MopBuilder *b, MopValue *x, gint64 axis, MopValue *start, MopValue *stop)
{
  MopValue *starts = start ? mop_as_indices (b, start) : MOP_VECTOR (b, 0);
  MopValue *stops = stop ? mop_as_indices (b, stop) : MOP_VECTOR (b, G_MAXINT64);
  MopValue *steps = MOP_VECTOR (b, 1);

  return mop_slice (b, x, starts, stops, steps, MOP_VECTOR (b, axis));
}

MopValue *
mop_lower_frames (MopBuilder *b, MopValue *x, gint64 axis, MopValue *size, MopValue *step,
                  gint64 dilation)
{
  MopValue *reach = mop_affine (b, mop_iota (b, size, MOP_I64), (gdouble)dilation, 0);
  MopValue *span = mop_affine (b, size, (gdouble)dilation, (gdouble)-dilation);
  MopValue *starts =
      mop_range (b, mop_index (b, 0), mop_subtract (b, mop_size (b, x, axis), span), step, MOP_I64);

  return mop_take (b, x, mop_add (b, mop_add_axes (b, starts, MOP_INTS (1)), reach), axis);
}

MopValue *
mop_lower_roll (MopBuilder *b, MopValue *x, MopValue *shifts, MopInts axes)
{
  if (axes.n > 0)
    return mop_roll (b, x, shifts, mop_vector (b, axes));

  MopValue *rolled = mop_roll (b, mop_as_vector (b, x), shifts, MOP_VECTOR (b, 0));

  return mop_rank (x) == 1 ? rolled : mop_reshape (b, rolled, mop_shape (b, x), FALSE);
}

MopValue *
mop_lower_repeat_each (MopBuilder *b, MopValue *x, gint64 axis, MopValue *count)
{
  MopValue *copies = mop_as_vector (b, count);
  MopValue *length = mop_multiply (b, mop_sizes (b, x, MOP_INTS (axis)), copies);
  MopValue *sizes = mop_replace_sizes (b, x, axis, axis + 1, length);

  copies = MOP_CONCAT (b, 0, copies,
                       mop_vector (b, mop_repeat (b, 1, MAX (mop_rank (x) - axis - 1, 0))));
  x = mop_broadcast (b, mop_add_axes (b, x, MOP_INTS (axis + 1)), copies,
                     MOP_BROADCAST_BIDIRECTIONAL);
  return mop_reshape (b, x, sizes, FALSE);
}

void
mop_broadcast_together (MopBuilder *b, MopValue **values, guint n_values)
{
  for (guint i = 1; i < n_values; i++)
    values[0] = mop_broadcast (b, values[0], mop_shape (b, values[i]), MOP_BROADCAST_BIDIRECTIONAL);
  for (guint i = 1; i < n_values; i++)
    if (!mop_shape_same (values[i]->shape, values[0]->shape))
      values[i] = mop_broadcast (b, values[i], mop_shape (b, values[0]), MOP_BROADCAST_NUMPY);
}

MopValue *
mop_lower_masked_select (MopBuilder *b, MopValue *x, MopValue *mask)
{
  MopValue *both[] = { x, mask };

  mop_broadcast_together (b, both, G_N_ELEMENTS (both));

  MopValue *places = mop_as_vector (b, mop_non_zero (b, mop_as_vector (b, both[1]), MOP_I64));

  return mop_take (b, mop_as_vector (b, both[0]), places, 0);
}
