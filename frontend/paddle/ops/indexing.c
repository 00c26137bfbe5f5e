/* Ops that read or write elements by index. */
#include "frontend/common/lower/lower.h"
#include "frontend/paddle/paddle.h"

/* A column of indices counts as a vector. */
static MopValue *
get_indices (MopBuilder *b, MopCall *call)
{
  MopValue *indices = mop_arg (call, 1);

  return mop_rank (indices) == 2 ? mop_drop_axes (b, indices, MOP_INTS (1)) : indices;
}

static MopValue *
translate_gather (MopBuilder *b, MopCall *call)
{
  gint64 axis = mop_optional_arg (call, 2) ? mop_int_arg (call, 2) : mop_get_int (call, "axis", 0);

  return mop_take (b, mop_arg (call, 0), get_indices (b, call), axis);
}

static MopValue *
translate_put_along_axis (MopBuilder *b, MopCall *call)
{
  static const MopScatterReduction reductions[] = {
    MOP_SCATTER_NONE, MOP_SCATTER_SUM, MOP_SCATTER_PROD, MOP_SCATTER_PROD,
    MOP_SCATTER_MIN,  MOP_SCATTER_MAX, MOP_SCATTER_MEAN,
  };
  guint choice = mop_get_choice (call, "reduce", "assign add mul multiply amin amax mean", 0);
  MopValue *x = mop_arg (call, 0), *indices = mop_arg (call, 1);

  if (reductions[choice] == MOP_SCATTER_MEAN && !mop_dtype_is_float (x->dtype)
      && mop_paddle_is_fluid (call))
    return mop_refuse (b, "Paddle 2 and Paddle 3 round this mean of integers in different ways");
  return mop_lower_scatter (b, x, indices, mop_crop_to_indices (b, mop_arg (call, 2), indices, -1),
                            mop_index (b, mop_need_int (call, "axis")),
                            (MopScatterElementsUpdateAttrs){
                                reductions[choice], mop_get_bool (call, "include_self", TRUE) });
}

/* Unless it overwrites, a row that is named becomes the sum of its updates. */
static MopValue *
translate_scatter (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_arg (call, 0), *updates = mop_arg (call, 2);
  MopValue *rows = mop_add_axes (b, get_indices (b, call), MOP_INTS (-1));

  if (mop_get_bool (call, "overwrite", TRUE))
    return mop_scatter_nd_update (b, x, rows, updates, MOP_SCATTER_NONE);
  x = mop_scatter_nd_update (b, x, rows, mop_full (b, mop_shape (b, updates), x->dtype, 0),
                             MOP_SCATTER_NONE);
  return mop_scatter_nd_update (b, x, rows, updates, MOP_SCATTER_SUM);
}

static MopValue *
translate_scatter_nd_add (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_arg (call, 0);

  return mop_scatter_nd_update (b, x, mop_arg (call, 1), mop_arg (call, 2), MOP_SCATTER_SUM);
}

/* The tuples of indices that a list of masks and of indices, which broadcast, stands for. */
static MopValue *
join_indices (MopBuilder *b, const MopBundle *list)
{
  g_autofree MopValue **parts = g_new (MopValue *, list->n_values);
  MopValue *zeros = mop_index (b, 0);

  for (guint i = 0; i < list->n_values; i++)
    {
      MopValue *index = list->values[i];

      parts[i] = index->dtype == MOP_BOOLEAN
                     ? mop_lower_where (b, index)
                     : mop_add_axes (b, mop_cast (b, index, MOP_I64), MOP_INTS (-1));
      zeros = mop_broadcast (
          b, zeros, MOP_CONCAT (b, 0, mop_size_range (b, parts[i], 0, -1), MOP_VECTOR (b, 1)),
          MOP_BROADCAST_BIDIRECTIONAL);
    }
  for (guint i = 0; i < list->n_values && list->n_values > 1; i++)
    parts[i] = mop_add (b, parts[i], zeros);
  return mop_concat (b, parts, list->n_values, -1);
}

static MopValue *
translate_index_put (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_arg (call, 0);
  MopValue *tuples = join_indices (b, mop_paddle_list_arg (call, 1));
  MopValue *shape =
      MOP_CONCAT (b, 0, mop_size_range (b, tuples, 0, -1),
                  mop_size_range (b, x, mop_need_size (b, tuples, -1), mop_need_rank (b, x)));

  return mop_scatter_nd_update (
      b, x, tuples, mop_broadcast (b, mop_arg (call, 2), shape, MOP_BROADCAST_NUMPY),
      mop_get_bool (call, "accumulate", FALSE) ? MOP_SCATTER_SUM : MOP_SCATTER_NONE);
}

static MopValue *
translate_masked_select (MopBuilder *b, MopCall *call)
{
  return mop_lower_masked_select (b, mop_arg (call, 0), mop_arg (call, 1));
}

static MopValue *
translate_repeat_interleave (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_arg (call, 0);
  gint64 axis = mop_need_axis (b, mop_get_int (call, "axis", 0), mop_need_rank (b, x));

  return mop_lower_repeat_each (b, x, axis, mop_index (b, mop_need_int (call, "repeats")));
}

/* The variant says that the indices end in an axis of 1. The row `padding_idx` reads as zeros. */
static MopValue *
translate_embedding (MopBuilder *b, MopCall *call)
{
  MopValue *ids = mop_arg (call, 0), *rows, *is_padding;
  gint64 padding = mop_get_int (call, "padding_idx", -1);

  if (call->row->variant)
    ids = mop_drop_axes (b, ids, MOP_INTS (-1));
  rows = mop_take (b, mop_arg (call, 1), ids, 0);
  if (padding == -1)
    return rows;
  is_padding = mop_equal (b, ids, mop_scalar_like (b, ids, (gdouble)padding));
  return mop_select (b, mop_add_axes (b, is_padding, MOP_INTS (-1)), mop_scalar_like (b, rows, 0),
                     rows);
}

/* The variant says whether the lower part stays. */
static MopValue *
translate_triangle (MopBuilder *b, MopCall *call)
{
  return mop_lower_triangle (b, mop_arg (call, 0), mop_index (b, mop_get_int (call, "diagonal", 0)),
                             !mop_get_bool (call, "lower", call->row->variant));
}

#define FOR_TRAINING                                                                               \
  "sparse is_sparse is_distributed remote_prefetch trainer_id slot height_sections grad_inplace "  \
  "entry entry_config table_class"

/* clang-format off */
const MopTranslator mop_paddle_indexing[] = {
  BOTH  ("embedding", "lookup_table_v2", "Ids W", translate_embedding, .harmless = FOR_TRAINING),
  FLUID ("lookup_table",           "Ids W", translate_embedding, TRUE, .harmless = FOR_TRAINING),
  ALIKE ("gather",                 "X Index Axis|@axis", translate_gather, .harmless = "overwrite"),
  ALIKE ("gather_nd",              "X Index", MOP_SAME_AS (GatherND)),
  ALIKE ("index_put",              "x indices* value > out", translate_index_put),
  ALIKE ("index_sample",           "X Index", mop_translate_gather_elements, 1),
  ALIKE ("index_select",           "X Index axis=dim", translate_gather),
  ALIKE ("masked_select",          "X Mask > Y", translate_masked_select),
  BOTH  ("nonzero", "where_index", "Condition", mop_translate_where),
  ALIKE ("put_along_axis",         "Input Index Value axis=Axis reduce=Reduce include_self=Include_self > Result",
         translate_put_along_axis),
  ALIKE ("repeat_interleave",      "X repeats=Repeats axis=dim", translate_repeat_interleave,
         .harmless = "output_size"),
  ALIKE ("scatter",                "X Ids Updates", translate_scatter),
  ALIKE ("scatter_nd_add",         "X Index Updates", translate_scatter_nd_add),
  ALIKE ("take_along_axis",        "Input Index axis=Axis > Result", mop_translate_gather_elements),
  BOTH  ("tril", "tril_triu",      "X", translate_triangle, TRUE),
  PIR   ("triu",                   translate_triangle),
  { NULL },
};
/* clang-format on */
