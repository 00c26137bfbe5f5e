/* The GPU plugin lacks two ops that others can spell: ScatterNDUpdate with a reduction, and
 * BitwiseNot of integers. */
#include "elements/guards/guard.h"

static MopValue *
count_places (MopBuilder *b, MopValue *x, gint64 first, gint64 end)
{
  MopValue *count = MOP_VECTOR (b, 1);

  for (gint64 axis = first; axis < end; axis++)
    count = mop_multiply (b, count, mop_sizes (b, x, MOP_INTS (axis)));
  return count;
}

/* The rows that @indices name, once the first @depth axes of @x are one. */
static MopValue *
find_rows (MopBuilder *b, MopValue *x, MopValue *indices, gint64 depth)
{
  MopValue *zero = mop_index (b, 0), *rows = zero;

  for (gint64 axis = 0; axis < depth; axis++)
    {
      MopValue *index = mop_take (b, indices, mop_index (b, axis), mop_rank (indices) - 1);
      MopValue *size = mop_size (b, x, axis);

      index = mop_add (b, index, mop_select (b, mop_less (b, index, zero), size, zero));
      rows = mop_add (b, mop_multiply (b, rows, size), index);
    }
  return rows;
}

static MopValue *
scatter_rows (MopBuilder *b, const MopMatch *m)
{
  MopValue *x = mop_bound (m, "x"), *indices = mop_bound (m, "indices");
  MopValue *updates = mop_bound (m, "updates");
  MopScatterReduction reduction = MOP_ATTRS (mop_root (m), ScatterNDUpdate)->reduction;
  gint64 depth = mop_rank (indices) > 0 ? mop_size_of (indices, -1) : -1;

  if (reduction == MOP_SCATTER_NONE || depth < 1 || mop_rank (x) < depth
      || (reduction == MOP_SCATTER_SUB && !mop_dtype_is_signed (x->dtype)
          && !mop_dtype_is_float (x->dtype)))
    return NULL;
  if (mop_shape_count (updates->shape).max == 0)
    return mop_decline (m, "the CPU plugin would divide by the 0 updates as it compiles");

  MopValue *n_updates = count_places (b, indices, 0, mop_rank (indices) - 1);
  MopValue *width = count_places (b, x, depth, mop_rank (x));
  MopValue *flat_size = MOP_CONCAT (b, 0, count_places (b, x, 0, depth), width);
  MopValue *updates_size = MOP_CONCAT (b, 0, n_updates, width);
  MopValue *rows = find_rows (b, x, mop_cast (b, indices, MOP_I64), depth);

  rows = mop_reshape (b, rows, MOP_CONCAT (b, 0, n_updates, MOP_VECTOR (b, 1)), FALSE);
  rows = mop_broadcast (b, rows, updates_size, MOP_BROADCAST_NUMPY);
  updates = mop_reshape (b, updates, updates_size, FALSE);
  if (reduction == MOP_SCATTER_SUB)
    {
      updates = mop_negative (b, updates);
      reduction = MOP_SCATTER_SUM;
    }

  MopValue *flat = mop_reshape (b, x, flat_size, FALSE);

  flat = mop_scatter_elements_update (b, flat, rows, updates, mop_index (b, 0), reduction, TRUE);
  return mop_reshape (b, flat, mop_shape (b, x), FALSE);
}

static MopValue *
flip_bits (MopBuilder *b, const MopMatch *m)
{
  MopValue *x = mop_bound (m, "x");

  if (x->dtype == MOP_BOOLEAN)
    return mop_logical_not (b, x);
  return mop_bitwise_xor (b, x, mop_materialize (b, mop_cast (b, mop_index (b, -1), x->dtype)));
}

MOP_DEFINE_GUARD (gpu_ops, "guard-gpu-ops", "Replace the ops that the GPU plugin lacks",
                  MOP_FAULT ("The GPU plugin has no ScatterNDUpdate with a reduction, and no "
                             "BitwiseNot.",
                             .only_on = MOP_F16_DEVICE),
                  MOP_RULES ({ "ScatterNDUpdate(x, indices, updates)", scatter_rows },
                             { "BitwiseNot(x)", flip_bits }));
