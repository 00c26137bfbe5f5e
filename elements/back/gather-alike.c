/* Relative attention picks from each row of scores, at the same places for every head. The runtime
 * has only a scalar loop for GatherElements. A Gather from the flattened matrices is a vector
 * kernel, and its indices need not be repeated. */
#include "core/rewrite/pass.h"

/* Whether @node only drops the ends of axes before the last, so that the rest keep their places. */
static gboolean
crops_leading_axes (const MopNode *node)
{
  MopDim stops[MOP_SMALL_COUNT];
  gint64 start, step;
  MopInts axes;

  if (node->op != MOP_OP_Slice || mop_rank (node->outputs) < 0
      || !mop_value_get_ints (mop_input (node, 4), &axes)
      || !mop_value_is_constant (mop_input (node, 1))
      || !mop_value_get_int (mop_input (node, 1), &start) || start != 0
      || !mop_value_get_int (mop_input (node, 3), &step) || step != 1
      || mop_value_get_elements (mop_input (node, 2), stops) != (gint)axes.n)
    return FALSE;
  for (guint i = 0; i < axes.n; i++)
    if (mop_dim_sign (stops[i]) == MOP_ANY_SIGN || axes.at[i] < 0
        || axes.at[i] == mop_rank (node->outputs) - 1)
      return FALSE;
  return TRUE;
}

/* The places in a flattened matrix that is @width wide, of the @columns for each row. */
static MopValue *
flat_places (MopBuilder *b, MopValue *columns, MopValue *width)
{
  MopValue *zero = mop_index (b, 0);
  MopValue *rows = mop_range (b, zero, mop_size (b, columns, 0), mop_index (b, 1), MOP_I64);

  columns = mop_cast (b, columns, MOP_I64);
  /* A negative column counts from the start of the next row. */
  rows = mop_add (b, mop_add_axes (b, rows, MOP_INTS (1)),
                  mop_cast (b, mop_less (b, columns, zero), MOP_I64));
  return mop_add (b, mop_multiply (b, rows, width), columns);
}

/* The one matrix that the Broadcast @indices repeats, or NULL. */
static MopValue *
repeated_matrix (MopBuilder *b, const MopValue *indices)
{
  MopValue *matrix = mop_input (indices->node, 0), *target = mop_input (indices->node, 1);
  gint rank = mop_rank (indices), n_units = mop_rank (matrix) - 2;

  if (n_units < 0 || mop_size_of (target, 0) != rank
      || !mop_dim_same (mop_shape_count (mop_shape_slice (matrix->shape, 0, n_units)), mop_dim (1)))
    return NULL;
  if (n_units > 0)
    matrix = mop_squeeze (b, matrix, mop_axis_range (b, 0, n_units));
  if (mop_shape_same (matrix->shape, mop_shape_slice (indices->shape, rank - 2, rank)))
    return matrix;
  target = mop_take (b, target, mop_axis_range (b, rank - 2, rank), 0);
  return mop_rebuild (b, indices->node, (MopValue *[]){ matrix, target });
}

static MopValue *
gather_alike (MopBuilder *b, const MopMatch *m)
{
  MopValue *x = mop_bound (m, "x"), *indices = mop_bound (m, "indices"), *columns;
  const MopNode *crop = crops_leading_axes (x->node) ? x->node : NULL;
  gint n_leading = mop_rank (indices) - 2;
  gint64 flat[MOP_MAX_RANK] = { 0 };

  if (n_leading < 1 || MOP_ATTRS (mop_root (m), GatherElements)->axis != n_leading + 1)
    return mop_decline (m, "it does not pick from the rows of a stack of matrices");
  if ((columns = repeated_matrix (b, indices)) == NULL)
    return mop_decline (m, "the indices differ from matrix to matrix");
  x = crop ? mop_input (crop, 0) : x;
  flat[n_leading] = -1;
  columns = flat_places (b, columns, mop_size (b, x, -1));
  x = mop_reshape (b, x, mop_vector (b, (MopInts){ flat, n_leading + 1 }), TRUE);
  x = mop_take (b, x, columns, n_leading);
  return crop ? mop_rebuild_with_input (b, crop, 0, x) : x;
}

MOP_DEFINE_PASS (gather_alike, "gather-alike",
                 "Replace a GatherElements by a Gather if every matrix has the same indices",
                 MOP_RULES ({ "GatherElements(x, indices:Broadcast*)", gather_alike }));
