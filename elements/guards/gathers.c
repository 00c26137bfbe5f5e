/* Two faults of OpenVINO around gathering, and spellings that mean the same and avoid them. */
#include "elements/guards/guard.h"

/* With batch axes, the kernel for static shapes gives wrong numbers or crashes when every axis
 * before the gathered one has size 1. Any batch may be reshaped to 1 later, so its size is no
 * excuse. GatherND has no such fault, but takes the axis straight after the batch. */
static MopValue *
gather_tuples (MopBuilder *b, const MopMatch *m)
{
  MopValue *x = mop_bound (m, "x"), *indices = mop_bound (m, "indices");
  gint64 n_batch = MOP_ATTRS (mop_root (m), Gather)->batch_dims, axis;
  gint64 to_front[MOP_MAX_RANK], back[MOP_MAX_RANK];
  gint rank = mop_rank (mop_root (m)->outputs);

  n_batch += n_batch < 0 ? mop_rank (indices) : 0;
  if (n_batch <= 0 || rank < 0 || !mop_value_get_int (mop_bound (m, "axis"), &axis))
    return NULL;
  axis += axis < 0 ? mop_rank (x) : 0;
  for (gint64 i = n_batch; i < axis; i++)
    if (mop_dim_is_fixed (mop_dim_of (x, i)) && mop_size_of (x, i) > 1)
      return mop_decline (m, "a longer axis comes before the gathered one");

  gint64 n_between = axis - n_batch, n_gathered = mop_rank (indices) - n_batch;

  for (gint i = 0; i < mop_rank (x); i++)
    to_front[i] = i < n_batch || i > axis ? i : i == n_batch ? axis : i - 1;
  for (gint i = 0; i < rank; i++)
    back[i] = i < n_batch || i >= axis + n_gathered ? i : i < axis ? i + n_gathered : i - n_between;

  indices = mop_cast (b, indices, MOP_I32);
  x = mop_permute (b, x, (MopInts){ to_front, mop_rank (x) });
  x = mop_gather_nd (b, x, mop_add_axes (b, indices, MOP_INTS (mop_rank (indices))), n_batch);
  return mop_permute (b, x, (MopInts){ back, rank });
}

/* It drops a Slice from 0 before GatherElements, whose operands then no longer fit. A start far
 * before the first element is clamped to the same place. */
static MopValue *
start_before_first (MopBuilder *b, const MopMatch *m)
{
  MopValue *slice = mop_bound (m, "slice"), *starts = mop_input (slice->node, 1);
  gint64 start, step;

  if (!mop_value_get_int (starts, &start) || start != 0
      || !mop_value_get_int (mop_input (slice->node, 3), &step) || step != 1)
    return NULL;
  starts = mop_vector (b, mop_repeat (b, G_MININT32, (guint)mop_size_of (starts, 0)));
  return mop_rebuild_with_input (b, mop_root (m), 0,
                                 mop_rebuild_with_input (b, slice->node, 1, starts));
}

MOP_DEFINE_GUARD (
    gathers, "guard-gathers",
    "Rewrite a batched Gather, and a Slice before GatherElements, in forms that OpenVINO gets "
    "right",
    MOP_FAULT ("A batched Gather gives wrong numbers, and a Slice before GatherElements is "
               "dropped."),
    MOP_RULES ({ "Gather(x, indices, axis:known)", gather_tuples },
               { "GatherElements(slice:Slice*(_, ...), _)", start_before_first }));
