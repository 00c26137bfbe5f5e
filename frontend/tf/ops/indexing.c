/* Ops that read or write elements by index, or look for them by value. */
#include "frontend/common/lower/ranking.h"
#include "frontend/tf/tf.h"

static MopValue *
index_arg (MopCall *call, guint index)
{
  return mop_cast (call->b, mop_arg (call, index), MOP_I64);
}

/* Without an operand for it, the axis is the first after the batch. */
static MopValue *
translate_gather (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_arg (call, 0), *indices = mop_arg (call, 1);
  gint64 batch_dims = mop_get_int (call, "batch_dims", 0);

  if (batch_dims < 0)
    batch_dims += mop_need_rank (b, indices);
  return mop_gather (b, x, indices,
                     mop_index (b, call->n_args > 2 ? mop_int_arg (call, 2) : batch_dims),
                     batch_dims);
}

/* "IGNORE" asks for something of indices out of range that the runtime does not promise. */
static void
check_policy (MopCall *call)
{
  if (*mop_get_string (call, "bad_indices_policy", ""))
    mop_get_choice (call, "bad_indices_policy", "DEFAULT ERROR", 0);
}

static MopValue *
translate_gather_nd (MopBuilder *b, MopCall *call)
{
  check_policy (call);
  return mop_tf_gather_nd (b, call);
}

static MopValue *
translate_scatter_nd (MopBuilder *b, MopCall *call)
{
  check_policy (call);
  return mop_tf_scatter_nd (b, call);
}

static MopValue *
translate_tensor_scatter (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_arg (call, 0), *indices = mop_arg (call, 1);

  check_policy (call);
  return mop_scatter_nd_update (b, x, indices, mop_arg (call, 2),
                                (MopScatterReduction)call->row->variant);
}

static MopValue *
translate_invert_permutation (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_arg (call, 0);
  gint64 inverse[MOP_MAX_RANK] = { 0 };
  MopInts order;

  /* As the order of a Transpose it must be a constant, which a scatter would not give. */
  if (!mop_value_is_constant (x) || !mop_value_get_ints (x, &order) || order.n > MOP_MAX_RANK)
    return mop_scatter_update (b, x, x, mop_iota (b, mop_size (b, x, 0), x->dtype),
                               mop_index (b, 0));
  for (guint i = 0; i < order.n; i++)
    inverse[mop_need_axis (b, order.at[i], order.n)] = i;
  return mop_cast (b, mop_vector (b, (MopInts){ inverse, order.n }), x->dtype);
}

/* Matrices */

static MopValue *
within_limit (MopBuilder *b, MopValue *offsets, MopValue *limit)
{
  return mop_logical_or (b, mop_less (b, limit, mop_index (b, 0)),
                         mop_less_equal (b, offsets, limit));
}

static MopValue *
translate_band_part (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_arg (call, 0), *offsets = mop_lower_diagonals (b, x);
  MopValue *below = within_limit (b, mop_negative (b, offsets), index_arg (call, 1));
  MopValue *kept = mop_logical_and (b, below, within_limit (b, offsets, index_arg (call, 2)));

  return mop_select (b, kept, x, mop_scalar_like (b, x, 0));
}

/* Searching */

static MopValue *
translate_arg_extreme (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_arg (call, 0);
  MopArgSpec spec = { (MopTopKMode)call->row->variant, mop_int_arg (call, 1) };

  return mop_cast (b, mop_lower_arg_extreme (b, x, &spec),
                   mop_get_dtype (call, "output_type", MOP_I64));
}

static MopValue *
translate_top_k (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_arg (call, 0);
  MopValue *k = call->n_args > 1 ? index_arg (call, 1) : mop_index (b, mop_need_int (call, "k"));
  MopValue *values = mop_top_k (b, x, k, -1, MOP_TOP_MAX, MOP_SORT_VALUE, MOP_I32, TRUE);

  mop_give (call, 1,
            mop_cast (b, mop_sibling (b, values, 1), mop_get_dtype (call, "index_type", MOP_I32)));
  return values;
}

static MopValue *
translate_unique (MopBuilder *b, MopCall *call)
{
  MopDType dtype = mop_get_dtype (call, "out_idx", MOP_I32);
  MopValue *distinct = mop_unique (b, mop_arg (call, 0), NULL, FALSE, dtype, dtype);

  mop_give (call, 1, mop_sibling (b, distinct, 2));
  mop_give (call, 2, mop_sibling (b, distinct, 3));
  return distinct;
}

/* tf.tensordot finds its free axes so, and they must come out as constants. */
static MopValue *
find_absent_now (MopBuilder *b, MopValue *x, MopValue *y)
{
  gint64 places[MOP_SMALL_COUNT];
  MopInts all, unwanted;
  guint n = 0;

  if (mop_value_count_elements (x) < 0 || mop_value_count_elements (y) < 0
      || !mop_value_is_constant (x) || !mop_value_is_constant (y) || !mop_value_get_ints (x, &all)
      || !mop_value_get_ints (y, &unwanted))
    return NULL;
  for (guint i = 0; i < all.n; i++)
    {
      guint k = 0;

      while (k < unwanted.n && unwanted.at[k] != all.at[i])
        k++;
      if (k == unwanted.n)
        places[n++] = i;
    }
  return mop_vector (b, (MopInts){ places, n });
}

static MopValue *
translate_list_diff (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_arg (call, 0), *y = mop_arg (call, 1), *places = find_absent_now (b, x, y);

  if (!places)
    {
      MopValue *differs = mop_not_equal (b, mop_add_axes (b, x, MOP_INTS (1)), y);

      places = mop_as_vector (
          b,
          mop_non_zero (b, mop_reduce_logical_and (b, differs, MOP_VECTOR (b, 1), FALSE), MOP_I64));
    }
  mop_give (call, 1, mop_cast (b, places, mop_get_dtype (call, "out_idx", MOP_I32)));
  return mop_take (b, x, places, 0);
}

/* The place of each value in its sorted row is the number of entries that it comes after. */
static MopValue *
translate_bound (MopBuilder *b, MopCall *call)
{
  MopValue *rows = mop_add_axes (b, mop_arg (call, 0), MOP_INTS (1));
  MopValue *values = mop_add_axes (b, mop_arg (call, 1), MOP_INTS (2));
  MopValue *before = (call->row->variant ? mop_less_equal : mop_less) (b, rows, values);

  return mop_reduce_sum (b, mop_cast (b, before, mop_get_dtype (call, "out_type", MOP_I32)),
                         MOP_VECTOR (b, 2), FALSE);
}

#define GATHER .harmless = "validate_indices dtype"

/* clang-format off */
const MopTranslator mop_tf_indexing[] = {
  { "ArgMax",              0, translate_arg_extreme, MOP_TOP_MAX },
  { "ArgMin",              0, translate_arg_extreme, MOP_TOP_MIN },
  { "Bucketize",           0, mop_tf_bucketize },
  { "Gather",              0, translate_gather, GATHER },
  { "GatherNd",            0, translate_gather_nd, GATHER },
  { "GatherTree",          0, MOP_SAME_AS (GatherTree) },
  { "GatherV2",            0, translate_gather, GATHER },
  { "InvertPermutation",   0, translate_invert_permutation },
  { "ListDiff",            0, translate_list_diff },
  { "LowerBound",          0, translate_bound },
  { "MatrixBandPart",      0, translate_band_part },
  { "MatrixDiag",          0, mop_tf_matrix_diag },
  { "MatrixDiagV2",        0, mop_tf_matrix_diag },
  { "MatrixDiagV3",        0, mop_tf_matrix_diag, .harmless = "align" },
  { "ResourceGather",      0, translate_gather, GATHER },
  { "ResourceGatherNd",    0, translate_gather_nd, GATHER },
  { "ScatterNd",           0, translate_scatter_nd },
  { "TensorScatterAdd",    0, translate_tensor_scatter, MOP_SCATTER_SUM },
  { "TensorScatterMax",    0, translate_tensor_scatter, MOP_SCATTER_MAX },
  { "TensorScatterMin",    0, translate_tensor_scatter, MOP_SCATTER_MIN },
  { "TensorScatterSub",    0, translate_tensor_scatter, MOP_SCATTER_SUB },
  { "TensorScatterUpdate", 0, translate_tensor_scatter, MOP_SCATTER_NONE },
  { "TopK",                0, translate_top_k, .harmless = "sorted" },
  { "TopKV2",              0, translate_top_k, .harmless = "sorted" },
  { "Unique",              0, translate_unique },
  { "UniqueWithCounts",    0, translate_unique },
  { "UpperBound",          0, translate_bound, TRUE },
  { "Where",               0, mop_translate_where },
  { NULL },
};
/* clang-format on */
