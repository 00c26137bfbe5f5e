/* Ops that read or write elements by index, or look for them by value. */
#include "frontend/tflite/tflite.h"

static MopValue *
translate_gather (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_arg (call, 0), *indices = mop_arg (call, 1);
  gint64 n_batch = mop_get_int (call, "batch_dims", 0);

  return mop_gather (b, x, indices, mop_index (b, mop_get_int (call, "axis", 0)),
                     n_batch < 0 ? n_batch + mop_need_rank (b, indices) : n_batch);
}

static MopValue *
translate_embedding (MopBuilder *b, MopCall *call)
{
  MopValue *ids = mop_arg (call, 0);

  return mop_take (b, mop_arg (call, 1), ids, 0);
}

/* The update is moved to where it fits, and replaces a box of the operand. */
static MopValue *
translate_update_slice (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_arg (call, 0), *update = mop_arg (call, 1), *shape = mop_shape (b, update);
  MopValue *room = mop_subtract (b, mop_shape (b, x), shape), *before, *after, *inside;

  before = mop_maximum (b, mop_as_indices (b, mop_arg (call, 2)), mop_index (b, 0));
  before = mop_minimum (b, before, room);
  after = mop_subtract (b, room, before);
  inside = mop_pad (b, mop_full (b, shape, MOP_I32, 1), before, after, NULL, MOP_PAD_CONSTANT);
  update = mop_pad (b, update, before, after, NULL, MOP_PAD_CONSTANT);
  x = mop_select (b, mop_lower_cast (b, inside, MOP_BOOLEAN), update, x);
  return mop_reshape (b, x, mop_shape (b, mop_arg (call, 0)), FALSE);
}

static MopValue *
translate_set_diag (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_arg (call, 0), *diagonal = mop_arg (call, 1);
  MopValue *missing = mop_subtract (b, mop_size (b, x, -1), mop_size (b, diagonal, -1));

  diagonal =
      mop_pad_axis (b, diagonal, mop_index (b, mop_need_rank (b, diagonal) - 1), missing, NULL);
  return mop_select (b, mop_equal (b, mop_lower_diagonals (b, x), mop_index (b, 0)),
                     mop_add_axes (b, diagonal, MOP_INTS (-2)), x);
}

/* Searching */

static MopValue *
translate_arg_extreme (MopBuilder *b, MopCall *call)
{
  MopArgSpec spec = { (MopTopKMode)call->row->variant, mop_int_arg (call, 1) };

  return mop_cast (b, mop_lower_arg_extreme (b, mop_arg (call, 0), &spec),
                   mop_tflite_output_dtype (call, 0));
}

static MopValue *
translate_top_k (MopBuilder *b, MopCall *call)
{
  MopValue *k = mop_cast (b, mop_as_scalar (b, mop_arg (call, 1)), MOP_I64);
  MopValue *top =
      mop_top_k (b, mop_arg (call, 0), k, -1, MOP_TOP_MAX, MOP_SORT_VALUE, MOP_I32, TRUE);

  mop_give (call, 1, mop_cast (b, mop_sibling (b, top, 1), mop_tflite_output_dtype (call, 1)));
  return top;
}

static MopValue *
translate_unique (MopBuilder *b, MopCall *call)
{
  MopValue *distinct =
      mop_unique (b, mop_arg (call, 0), NULL, FALSE, mop_tflite_output_dtype (call, 1), MOP_I32);

  mop_give (call, 1, mop_sibling (b, distinct, 2));
  return distinct;
}

static MopValue *
translate_suppression (MopBuilder *b, MopCall *call)
{
  gboolean is_soft = call->row->variant != 0;
  MopValue *boxes = mop_arg (call, 0), *scores = mop_arg (call, 1);
  MopSuppressionSpec spec = { mop_arg (call, 2), mop_arg (call, 3), mop_arg (call, 4),
                              is_soft ? mop_arg (call, 5) : NULL };
  MopSuppression kept = mop_lower_list_suppression (b, boxes, scores, &spec, TRUE);

  if (is_soft)
    mop_give (call, 1, kept.scores);
  mop_give (call, is_soft ? 2 : 1, kept.count);
  return kept.indices;
}

/* clang-format off */
const MopTranslator mop_tflite_indexing[] = {
  { "ARG_MAX",                0, translate_arg_extreme, MOP_TOP_MAX },
  { "ARG_MIN",                0, translate_arg_extreme, MOP_TOP_MIN },
  { "BUCKETIZE",              0, mop_tf_bucketize },
  { "DYNAMIC_UPDATE_SLICE",   0, translate_update_slice },
  { "EMBEDDING_LOOKUP",       0, translate_embedding },
  { "GATHER",                 0, translate_gather },
  { "GATHER_ND",              0, mop_tf_gather_nd },
  { "MATRIX_DIAG",            0, mop_tf_matrix_diag },
  { "MATRIX_SET_DIAG",        0, translate_set_diag },
  { "NON_MAX_SUPPRESSION_V4", 0, translate_suppression },
  { "NON_MAX_SUPPRESSION_V5", 0, translate_suppression, TRUE },
  { "ONE_HOT",                0, mop_tf_one_hot, 0 },
  { "SCATTER_ND",             0, mop_tf_scatter_nd },
  { "SEGMENT_SUM",            0, mop_tf_unsorted_segments, MOP_SCATTER_SUM },
  { "SPARSE_TO_DENSE",        0, mop_tf_sparse_to_dense },
  { "TOPK_V2",                0, translate_top_k },
  { "UNIQUE",                 0, translate_unique },
  { "UNSORTED_SEGMENT_MAX",   0, mop_tf_unsorted_segments, MOP_SCATTER_MAX },
  { "UNSORTED_SEGMENT_MIN",   0, mop_tf_unsorted_segments, MOP_SCATTER_MIN },
  { "UNSORTED_SEGMENT_PROD",  0, mop_tf_unsorted_segments, MOP_SCATTER_PROD },
  { "UNSORTED_SEGMENT_SUM",   0, mop_tf_unsorted_segments, MOP_SCATTER_SUM },
  { "WHERE",                  0, mop_translate_where },
  { NULL },
};
/* clang-format on */
