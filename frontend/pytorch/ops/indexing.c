/* Ops that read elements by index, and NumPy's advanced indexing both ways. */
#include "frontend/pytorch/pytorch.h"

#include <math.h>

static MopValue *
translate_index_select (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_torch_arg (call, "self");

  return mop_take (b, x, mop_as_vector (b, mop_torch_arg (call, "index")),
                   mop_torch_axis (call, "dim", x));
}

static MopValue *
translate_embedding (MopBuilder *b, MopCall *call)
{
  MopValue *table = mop_torch_arg (call, "weight");

  return mop_take (b, table, mop_torch_arg (call, "indices"), 0);
}

static MopValue *
translate_take (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_as_vector (b, mop_torch_arg (call, "self"));

  return mop_take (b, x, mop_torch_arg (call, "index"), 0);
}

static MopValue *
translate_gather (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_torch_raise_rank (b, mop_torch_arg (call, "self"), 1),
           *index = mop_torch_arg (call, "index"), *indices = mop_torch_raise_rank (b, index, 1);
  gint64 axis = mop_torch_axis (call, "dim", x);

  x = mop_gather_elements (b, mop_crop_to_indices (b, x, indices, axis), indices, axis);
  return index == indices ? x : mop_as_scalar (b, x);
}

/* The two broadcast on the other axes. */
static MopValue *
translate_take_along_dim (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_torch_arg (call, "self"), *indices = mop_torch_arg (call, "indices"),
           *one = MOP_VECTOR (b, 1);
  gint64 axis;

  if (!mop_has_attr (call, "dim"))
    return mop_take (b, mop_as_vector (b, x), mop_as_vector (b, indices), 0);
  axis = mop_torch_axis (call, "dim", x);
  x = mop_broadcast (b, x, mop_replace_sizes (b, indices, axis, axis + 1, one),
                     MOP_BROADCAST_BIDIRECTIONAL);
  indices = mop_broadcast (b, indices, mop_replace_sizes (b, x, axis, axis + 1, one),
                           MOP_BROADCAST_BIDIRECTIONAL);
  return mop_gather_elements (b, x, indices, axis);
}

static MopValue *
translate_one_hot (MopBuilder *b, MopCall *call)
{
  MopValue *indices = mop_torch_arg (call, "self"), *depth = mop_torch_arg (call, "num_classes"),
           *on = mop_index (b, 1);
  gint64 known;

  if (mop_value_get_int (depth, &known) && known < 0)
    depth =
        mop_add (b, mop_reduce_max (b, mop_as_vector (b, indices), MOP_VECTOR (b, 0), FALSE), on);
  return mop_lower_one_hot (b, indices, depth, on, mop_index (b, 0), -1);
}

/* Advanced indexing */

/* Masks have become one list of places for each of their axes. */
typedef struct
{
  MopValue *indices[MOP_MAX_RANK];
  gint64 axes[MOP_MAX_RANK];
  guint n;
  gint rank; /* of the indices together */
} Selection;

static gboolean
is_mask (const MopValue *index)
{
  return index->dtype == MOP_BOOLEAN || index->dtype == MOP_U8;
}

static Selection
read_selection (MopBuilder *b, MopCall *call, const MopValue *x)
{
  MopTorchList list = mop_torch_optionals (call, "indices");
  Selection s = { .n = 0 };
  gint axis = 0;

  for (guint i = 0; i < list.n && !mop_builder_failed (b); i++)
    {
      MopValue *index = list.at[i],
               *places = index && is_mask (index) ? mop_non_zero (b, index, MOP_I64) : NULL;
      gint width = places ? mop_need_rank (b, index) : 1;

      if (width == 0)
        mop_refuse (b, "a mask with no axes cannot index a tensor");
      else if (axis + width > mop_need_rank (b, x))
        mop_fail (b, "there are too many indices for %s", mop_type_text (b, x));
      else
        for (gint k = 0; index && k < width; k++, s.n++)
          {
            s.axes[s.n] = axis + k;
            s.indices[s.n] =
                places ? mop_take (b, places, mop_index (b, k), 0) : mop_cast (b, index, MOP_I64);
            s.rank = MAX (s.rank, mop_need_rank (b, s.indices[s.n]));
          }
      axis += width;
    }
  if (s.n == 0)
    mop_fail (b, "it has no index");
  return s;
}

/* The indices broadcast together, as tuples along a new last axis. */
static MopValue *
join_indices (MopBuilder *b, const Selection *s)
{
  MopValue *all = s->indices[0], *columns[MOP_MAX_RANK];

  for (guint i = 1; i < s->n; i++)
    all = mop_broadcast (b, all, mop_shape (b, s->indices[i]), MOP_BROADCAST_BIDIRECTIONAL);
  for (guint i = 0; i < s->n; i++)
    columns[i] = mop_torch_spread (b, s->indices[i], all);
  return mop_lower_stack (b, columns, s->n, s->rank);
}

MopInts
mop_torch_run (MopBuilder *b, gint64 first, gint n)
{
  gint64 *axes = mop_builder_alloc (b, n * sizeof *axes);

  for (gint i = 0; i < n; i++)
    axes[i] = first + i;
  return (MopInts){ axes, n };
}

/* The axes of the indices take the place of those indexed if these are neighbours, and else lead.
 */
static MopInts
place_in_result (MopBuilder *b, const Selection *s)
{
  return mop_torch_run (b, s->axes[s->n - 1] - s->axes[0] == s->n - 1 ? s->axes[0] : 0, s->rank);
}

static MopValue *
indexed_first (MopBuilder *b, MopValue *x, const Selection *s)
{
  return mop_torch_move_axes (b, x, (MopInts){ s->axes, s->n }, mop_torch_run (b, 0, (gint)s->n));
}

static MopValue *
translate_index (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_torch_arg (call, "self");
  Selection s = read_selection (b, call, x);

  if (mop_builder_failed (b))
    return x;
  if (s.n == 1)
    return mop_take (b, x, s.indices[0], s.axes[0]);
  x = indexed_first (b, x, &s);
  x = mop_gather_nd (b, x, join_indices (b, &s), 0);
  return mop_torch_move_axes (b, x, mop_torch_run (b, 0, s.rank), place_in_result (b, &s));
}

/* The one mask that is all of the indices, laid over @x; otherwise NULL. */
static MopValue *
find_sole_mask (MopBuilder *b, MopCall *call, const MopValue *x)
{
  MopTorchList list = mop_torch_optionals (call, "indices");
  MopValue *mask = list.n > 0 ? list.at[list.n - 1] : NULL;

  if (!mask || mask->dtype != MOP_BOOLEAN)
    return NULL;
  for (guint i = 0; i + 1 < list.n; i++)
    if (list.at[i])
      return NULL;
  return mop_add_axes (b, mask,
                       mop_torch_run (b, mop_need_rank (b, mask),
                                      MAX (mop_rank (x) - (gint)list.n + 1 - mop_rank (mask), 0)));
}

static MopValue *
translate_index_put (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_torch_arg (call, "self"), *values = mop_torch_promoted (call, "values"),
           *mask = find_sole_mask (b, call, x);
  MopScatterReduction reduction =
      mop_get_bool (call, "accumulate", FALSE) ? MOP_SCATTER_SUM : MOP_SCATTER_NONE;

  if (mask && mop_rank (values) == 0)
    return mop_select (b, mask, reduction == MOP_SCATTER_SUM ? mop_add (b, x, values) : values, x);

  Selection s = read_selection (b, call, x);

  if (mop_builder_failed (b))
    return x;

  MopValue *moved = indexed_first (b, x, &s), *tuples = join_indices (b, &s);
  MopValue *old = mop_gather_nd (b, moved, tuples, 0);
  gint excess = mop_need_rank (b, values) - mop_need_rank (b, old);

  values = mop_drop_axes (b, values, mop_torch_run (b, 0, MAX (excess, 0)));
  values = mop_torch_move_axes (b, mop_torch_raise_rank (b, values, mop_rank (old)),
                                place_in_result (b, &s), mop_torch_run (b, 0, s.rank));
  if (!mop_shape_same (values->shape, old->shape))
    values = mop_broadcast (
        b, values, mop_replace_sizes (b, moved, 0, s.n, mop_size_range (b, tuples, 0, s.rank)),
        MOP_BROADCAST_NUMPY);
  moved = mop_scatter_nd_update (b, moved, tuples, values, reduction);
  return mop_torch_move_axes (b, moved, mop_torch_run (b, 0, (gint)s.n), (MopInts){ s.axes, s.n });
}

/* Bags of embeddings */

static MopValue *
translate_embedding_bag (MopBuilder *b, MopCall *call)
{
  enum
  {
    SUM,
    MEAN,
    LARGEST
  } mode = mop_need_int (call, "mode");
  MopValue *indices = mop_torch_arg_as (call, "indices", MOP_I64),
           *offsets = mop_torch_arg_as (call, "offsets", MOP_I64);
  MopValue *rows = mop_take (b, mop_torch_arg (call, "weight"), indices, 0),
           *weights = mop_torch_optional (call, "per_sample_weights");
  MopValue *n_bags = mop_affine (b, mop_size (b, offsets, 0), 1,
                                 -mop_get_bool (call, "include_last_offset", FALSE));
  MopValue *bags = mop_affine (
      b, mop_torch_count_below (b, offsets, mop_iota (b, mop_size (b, indices, 0), MOP_I64), TRUE),
      1, -1);
  MopValue *skipped = mop_torch_optional (call, "padding_idx"), *counts, *y;

  if (weights)
    rows = mop_multiply (b, rows, mop_add_axes (b, weights, MOP_INTS (1)));
  if (skipped)
    bags = mop_select (b, mop_equal (b, indices, skipped), mop_index (b, -1), bags);
  y = mop_lower_segments (b, rows, bags, n_bags,
                          mode == LARGEST ? MOP_SCATTER_MAX : MOP_SCATTER_SUM,
                          mode == LARGEST ? -INFINITY : 0);
  if (mode == SUM)
    return y;
  counts = mop_lower_segments (b, mop_full (b, mop_shape (b, bags), y->dtype, 1), bags, n_bags,
                               MOP_SCATTER_SUM, 0);
  counts = mop_add_axes (b, counts, MOP_INTS (1));
  return mop_select (b, mop_equal (b, counts, mop_scalar_like (b, y, 0)), counts,
                     mode == MEAN ? mop_divide (b, y, counts) : y);
}

/* clang-format off */
const MopTranslator mop_torch_indexing_rows[] = {
  MOP_TORCH_ROW ("_embedding_bag", translate_embedding_bag, 0,
      "weight indices offsets scale_grad_by_freq=0 mode=0 sparse=0 per_sample_weights "
      "include_last_offset=0 padding_idx=-1"),
  MOP_TORCH_ROW ("_embedding_bag_forward_only", translate_embedding_bag, 0,
      "weight indices offsets scale_grad_by_freq=0 mode=0 sparse=0 per_sample_weights "
      "include_last_offset=0 padding_idx=-1"),
  MOP_TORCH_ROW ("_unsafe_index", translate_index, 0, "self indices", MOP_TORCH_MOVES),
  MOP_TORCH_ROW ("_unsafe_index_put", translate_index_put, 0,
      "self indices values accumulate=0", MOP_TORCH_MOVES),
  MOP_TORCH_ROW ("embedding", translate_embedding, 0,
      "weight indices padding_idx=-1 scale_grad_by_freq=0 sparse=0"),
  MOP_TORCH_ROW ("embedding_bag", translate_embedding_bag, 0,
      "weight indices offsets scale_grad_by_freq=0 mode=0 sparse=0 per_sample_weights "
      "include_last_offset=0 padding_idx"),
  MOP_TORCH_ROW ("gather", translate_gather, 0, "self dim index sparse_grad=0", MOP_TORCH_MOVES),
  MOP_TORCH_ROW ("index", translate_index, 0, "self indices", MOP_TORCH_MOVES),
  MOP_TORCH_ROW ("index_put", translate_index_put, 0,
      "self indices values accumulate=0", MOP_TORCH_MOVES),
  MOP_TORCH_ROW ("index_select", translate_index_select, 0, "self dim index", MOP_TORCH_MOVES),
  MOP_TORCH_ROW ("one_hot", translate_one_hot, 0, "self num_classes=-1"),
  MOP_TORCH_ROW ("take", translate_take, 0, "self index", MOP_TORCH_MOVES),
  MOP_TORCH_ROW ("take_along_dim", translate_take_along_dim, 0,
      "self indices dim", MOP_TORCH_MOVES),
  { NULL },
};
/* clang-format on */
