#include "frontend/common/lower/layout.h"

MopValue *
mop_move_axis (MopBuilder *b, MopValue *x, gint rank, gint64 from, gint64 to)
{
  gint64 order[MOP_MAX_RANK];

  from = mop_need_axis (b, from, rank);
  to = mop_need_axis (b, to, rank);
  for (gint i = 0, other = 0; i < rank; i++)
    {
      other += other == from;
      order[i] = i == to ? from : other++;
    }
  return mop_permute (b, x, (MopInts){ order, MAX (rank, 0) });
}

static MopValue *
move_channels (MopBuilder *b, MopValue *x, gint rank, gint64 from, gint64 to)
{
  if (rank < 0 || rank > MOP_MAX_RANK)
    return mop_refuse (b, "the rank of %s must be known, to find its channels",
                       mop_type_text (b, x));
  return rank < 3 ? x : mop_move_axis (b, x, rank, from, to);
}

MopValue *
mop_enter_layout (MopBuilder *b, MopValue *x, gint rank, gboolean channels_last)
{
  return channels_last ? move_channels (b, x, rank, -1, 1) : x;
}

MopValue *
mop_leave_layout (MopBuilder *b, MopValue *x, gint rank, gboolean channels_last)
{
  return channels_last ? move_channels (b, x, rank, 1, -1) : x;
}

MopValue *
mop_along_axis (MopBuilder *b, MopValue *vector, gint64 axis, gint rank)
{
  gint64 others[MOP_MAX_RANK];
  guint n = 0;

  if (mop_rank (vector) == 0)
    return vector;
  if (rank == MOP_UNKNOWN_RANK)
    return mop_refuse (b, "the input's rank must be known, to align %s with axis %" G_GINT64_FORMAT,
                       mop_type_text (b, vector), axis);
  if (axis < -rank || axis >= rank)
    return mop_fail (b, "there is no axis %" G_GINT64_FORMAT " at rank %d", axis, rank);
  for (gint i = 0; i < rank; i++)
    if (i != axis && i != axis + rank)
      others[n++] = i;
  return mop_add_axes (b, mop_as_vector (b, vector), (MopInts){ others, n });
}

MopValue *
mop_axes_from (MopBuilder *b, MopValue *x, gint64 first)
{
  gint rank = mop_rank (x);

  if (rank == MOP_UNKNOWN_RANK)
    return mop_range (b, mop_index (b, first),
                      first < 0 ? mop_index (b, 0) : mop_size (b, mop_shape (b, x), 0),
                      mop_index (b, 1), MOP_I64);
  if (first < -rank || first > rank)
    return mop_fail (b, "%s has no axis %" G_GINT64_FORMAT, mop_type_text (b, x), first);
  return mop_axis_range (b, first < 0 ? first + rank : first, rank);
}

MopValue *
mop_iota (MopBuilder *b, MopValue *count, MopDType dtype)
{
  return mop_range (b, mop_scalar_like (b, count, 0), count, mop_scalar_like (b, count, 1), dtype);
}

MopValue *
mop_number_elements (MopBuilder *b, MopValue *sizes)
{
  MopValue *count = mop_reduce_prod (b, sizes, MOP_VECTOR (b, 0), FALSE);

  return mop_reshape (b, mop_iota (b, count, MOP_I64), sizes, FALSE);
}

MopValue *
mop_transpose_positions (MopBuilder *b, MopValue *positions, MopValue *x, MopInts order)
{
  gint64 inverse[MOP_MAX_RANK];

  for (guint i = 0; i < order.n; i++)
    inverse[order.at[i]] = i;

  MopValue *table = mop_number_elements (b, mop_sizes (b, x, order));

  table = mop_permute (b, table, (MopInts){ inverse, order.n });
  return mop_take (b, mop_as_vector (b, table), positions, 0);
}

MopValue *
mop_pad_axis (MopBuilder *b, MopValue *x, MopValue *axis, MopValue *amount, MopValue *value)
{
  gint rank = MAX (mop_need_rank (b, x), 1);
  MopValue *none = mop_vector (b, mop_repeat (b, 0, rank));
  MopValue *chosen =
      mop_equal (b, mop_axis_range (b, 0, rank), mop_floor_mod (b, axis, mop_index (b, rank)));

  return mop_pad (b, x, none, mop_select (b, chosen, amount, none), value, MOP_PAD_CONSTANT);
}
