/* Ops that sort rows into groups, and sparse tensors. */
#include "frontend/tf/tf.h"

/* Beyond the reductions of a scatter. */
enum
{
  SEGMENT_SQRT_N = MOP_SCATTER_SUB + 1,
};

/* An empty segment is 0, unless it is a product. */
static MopValue *
combine_sorted (MopBuilder *b, MopValue *x, MopValue *ids, MopValue *n_segments, gint64 kind)
{
  gboolean is_average = kind == MOP_SCATTER_MEAN || kind == SEGMENT_SQRT_N;
  MopScatterReduction reduction = is_average ? MOP_SCATTER_SUM : (MopScatterReduction)kind;
  MopValue *count = n_segments ? n_segments : mop_tf_count_ids (b, ids);
  MopValue *combined =
      mop_lower_segments (b, x, ids, count, reduction, mop_tf_neutral (reduction, x->dtype));
  MopValue *zero = mop_scalar_like (b, x, 0), *sizes;

  if (kind == MOP_SCATTER_SUM || kind == MOP_SCATTER_PROD)
    return combined;
  sizes = mop_lower_segments (b, mop_full (b, mop_shape (b, ids), x->dtype, 1), ids, count,
                              MOP_SCATTER_SUM, 0);
  sizes = mop_along_axis (b, sizes, 0, mop_need_rank (b, x));
  if (!is_average)
    return mop_select (b, mop_equal (b, sizes, zero), zero, combined);
  sizes = mop_maximum (b, sizes, mop_scalar_like (b, x, 1));
  return mop_divide (b, combined, kind == SEGMENT_SQRT_N ? mop_sqrt (b, sizes) : sizes);
}

static MopValue *
translate_sorted (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_arg (call, 0), *ids = mop_arg (call, 1);

  return combine_sorted (b, x, ids, NULL, call->row->variant);
}

static MopValue *
translate_sparse (MopBuilder *b, MopCall *call)
{
  MopValue *table = mop_arg (call, 0), *rows = mop_take (b, table, mop_arg (call, 1), 0);
  MopValue *ids = mop_arg (call, 2);

  return combine_sorted (b, rows, ids, mop_optional_arg (call, 3), call->row->variant);
}

static MopValue *
translate_partition (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_arg (call, 0), *ids = mop_arg (call, 1);

  if (mop_need_rank (b, ids) == 0)
    {
      x = mop_add_axes (b, x, MOP_INTS (0));
      ids = mop_as_vector (b, ids);
    }
  for (guint i = 0; i < call->n_outputs; i++)
    if (mop_wants_output (call, i))
      mop_give (call, i,
                mop_gather_nd (
                    b, x, mop_lower_where (b, mop_equal (b, ids, mop_scalar_like (b, ids, i))), 0));
  return NULL;
}

/* One scatter for each pair of operands, so that a later one overwrites an earlier one. */
static MopValue *
translate_stitch (MopBuilder *b, MopCall *call)
{
  guint n = call->n_args / 2;
  MopValue **operands = mop_args (call, 0), *first = mop_arg (call, n), *merged;
  MopValue *row =
      mop_size_range (b, first, mop_need_rank (b, mop_arg (call, 0)), mop_need_rank (b, first));
  MopValue *count = MOP_VECTOR (b, 0);

  for (guint i = 0; i < n; i++)
    count = mop_maximum (b, count, mop_tf_count_ids (b, operands[i]));
  merged = mop_full (b, MOP_CONCAT (b, 0, count, row), first->dtype, 0);
  for (guint i = 0; i < n; i++)
    merged = mop_scatter_update (b, merged, operands[i], operands[n + i], mop_index (b, 0));
  return merged;
}

/* Adds an entry at the start of each empty row, and sorts the entries by row. */
static MopValue *
translate_fill_rows (MopBuilder *b, MopCall *call)
{
  MopValue *indices = mop_arg (call, 0), *values = mop_arg (call, 1), *zero = mop_index (b, 0);
  MopValue *rows = mop_take (b, indices, zero, 1),
           *n_rows = mop_take (b, mop_arg (call, 2), zero, 0);
  MopValue *ones = mop_full (b, mop_shape (b, rows), MOP_I64, 1);
  MopValue *is_empty =
      mop_equal (b, mop_lower_segments (b, ones, rows, n_rows, MOP_SCATTER_SUM, 0), zero);
  MopValue *margin = MOP_VECTOR (b, 0, mop_need_size (b, indices, 1) - 1);
  MopValue *added = mop_pad (b, mop_lower_where (b, is_empty), MOP_VECTOR (b, 0, 0), margin, NULL,
                             MOP_PAD_CONSTANT);
  MopValue *fill =
      mop_broadcast (b, mop_arg (call, 3), mop_sizes (b, added, MOP_INTS (0)), MOP_BROADCAST_NUMPY);
  MopValue *order;

  indices = MOP_CONCAT (b, 0, indices, added);
  rows = mop_take (b, indices, zero, 1);
  order = mop_sibling (
      b, mop_top_k (b, rows, mop_size (b, rows, 0), 0, MOP_TOP_MIN, MOP_SORT_VALUE, MOP_I32, TRUE),
      1);
  mop_give (call, 1, mop_take (b, MOP_CONCAT (b, 0, values, fill), order, 0));
  mop_give (call, 2, is_empty);
  return mop_take (b, indices, order, 0);
}

/* How far apart in memory the neighbours along each axis of @shape are. */
static MopValue *
strides_of (MopBuilder *b, MopValue *shape)
{
  MopValue *axes = mop_iota (b, mop_size (b, shape, 0), MOP_I64);
  MopValue *is_later = mop_greater (b, axes, mop_add_axes (b, axes, MOP_INTS (1)));

  return mop_reduce_prod (b, mop_select (b, is_later, shape, mop_index (b, 1)), MOP_VECTOR (b, 1),
                          FALSE);
}

static MopValue *
translate_sparse_reshape (MopBuilder *b, MopCall *call)
{
  MopValue *indices = mop_arg (call, 0), *from = mop_arg (call, 1), *to = mop_arg (call, 2);
  MopValue *count = mop_reduce_prod (b, from, MOP_VECTOR (b, 0), FALSE);
  MopValue *given = mop_reduce_prod (b, mop_abs (b, to), MOP_VECTOR (b, 0), FALSE);
  MopValue *rest = mop_divide (b, count, mop_maximum (b, given, mop_index (b, 1)));
  MopValue *flat =
      mop_reduce_sum (b, mop_multiply (b, indices, strides_of (b, from)), MOP_VECTOR (b, 1), TRUE);

  to = mop_select (b, mop_less (b, to, mop_index (b, 0)), rest, to);
  mop_give (call, 1, to);
  return mop_mod (b, mop_divide (b, flat, strides_of (b, to)), to);
}

#define SPARSE(kind) translate_sparse, kind, .harmless = "sparse_gradient"

/* clang-format off */
const MopTranslator mop_tf_segments[] = {
  { "DynamicPartition",                  0, translate_partition, .harmless = "num_partitions" },
  { "DynamicStitch",                     0, translate_stitch },
  { "ParallelDynamicStitch",             0, translate_stitch },
  { "SegmentMax",                        0, translate_sorted, MOP_SCATTER_MAX },
  { "SegmentMean",                       0, translate_sorted, MOP_SCATTER_MEAN },
  { "SegmentMin",                        0, translate_sorted, MOP_SCATTER_MIN },
  { "SegmentProd",                       0, translate_sorted, MOP_SCATTER_PROD },
  { "SegmentSum",                        0, translate_sorted, MOP_SCATTER_SUM },
  { "SparseFillEmptyRows",               0, translate_fill_rows },
  { "SparseReshape",                     0, translate_sparse_reshape },
  { "SparseSegmentMean",                 0, SPARSE (MOP_SCATTER_MEAN) },
  { "SparseSegmentMeanWithNumSegments",  0, SPARSE (MOP_SCATTER_MEAN) },
  { "SparseSegmentSqrtN",                0, SPARSE (SEGMENT_SQRT_N) },
  { "SparseSegmentSqrtNWithNumSegments", 0, SPARSE (SEGMENT_SQRT_N) },
  { "SparseSegmentSum",                  0, SPARSE (MOP_SCATTER_SUM) },
  { "SparseSegmentSumWithNumSegments",   0, SPARSE (MOP_SCATTER_SUM) },
  { "SparseToDense",                     0, mop_tf_sparse_to_dense, .harmless = "validate_indices" },
  { "UnsortedSegmentMax",                0, mop_tf_unsorted_segments, MOP_SCATTER_MAX },
  { "UnsortedSegmentMin",                0, mop_tf_unsorted_segments, MOP_SCATTER_MIN },
  { "UnsortedSegmentProd",               0, mop_tf_unsorted_segments, MOP_SCATTER_PROD },
  { "UnsortedSegmentSum",                0, mop_tf_unsorted_segments, MOP_SCATTER_SUM },
  { NULL },
};
/* clang-format on */
