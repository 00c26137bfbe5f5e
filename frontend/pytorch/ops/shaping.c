/* Ops that change the shape, the order of the axes or the type. */
#include "frontend/pytorch/pytorch.h"

MopValue *
mop_torch_raise_rank (MopBuilder *b, MopValue *x, gint rank)
{
  gint missing = rank - mop_need_rank (b, x);

  return missing > 0 ? mop_unsqueeze (b, x, mop_axis_range (b, 0, missing)) : x;
}

MopValue *
mop_torch_reshape_like (MopBuilder *b, MopValue *x, MopValue *like)
{
  return mop_shape_same (x->shape, like->shape) ? x
                                                : mop_reshape (b, x, mop_shape (b, like), FALSE);
}

MopValue *
mop_torch_spread (MopBuilder *b, MopValue *value, MopValue *like)
{
  gint excess = mop_need_rank (b, value) - mop_need_rank (b, like);

  if (excess > 0)
    value = mop_squeeze (b, value, mop_axis_range (b, 0, excess));
  if (value->dtype != like->dtype)
    value = mop_lower_cast (b, value, like->dtype);
  return mop_torch_fill_like (b, value, like);
}

/* Reshaping */

static MopValue *
translate_reshape (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_torch_arg (call, "self");

  if (mop_has_attr (call, "dtype"))
    return x->dtype == mop_torch_dtype (call)
               ? x
               : mop_refuse (b, "the IR cannot take the bits of one type for another");
  return mop_reshape (b, x, mop_torch_vector (call, "size"), FALSE);
}

static MopValue *
translate_reshape_as (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_torch_arg (call, "self");

  return mop_torch_reshape_like (b, x, mop_torch_arg (call, "other"));
}

static MopValue *
translate_flatten (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_torch_raise_rank (b, mop_torch_arg (call, "self"), 1);
  gint64 first = mop_torch_axis (call, "start_dim", x),
         end = mop_torch_axis (call, "end_dim", x) + 1;

  return mop_lower_flatten_any (b, x, first, end);
}

static MopValue *
translate_ravel (MopBuilder *b, MopCall *call)
{
  return mop_as_vector (b, mop_torch_arg (call, "self"));
}

static MopValue *
translate_unflatten (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_torch_arg (call, "self");
  gint64 axis = mop_torch_axis (call, "dim", x);

  return mop_reshape (
      b, x, mop_replace_sizes (b, x, axis, axis + 1, mop_torch_vector (call, "sizes")), FALSE);
}

/* The axes that go are those that the archive states to be 1, which no dynamic one is. */
static MopValue *
translate_squeeze (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_torch_arg (call, "self");
  MopInts listed = mop_get_ints (call, "dim", MOP_NO_INTS);
  gint rank = mop_need_rank (b, x);
  guint chosen = mop_has_attr (call, "dim") ? 0 : G_MAXUINT, n = 0;
  gint64 axes[MOP_MAX_RANK];

  if (call->n_args == 0 || !call->node->inputs[0])
    return mop_fail (b, "it has no tensor");
  for (guint i = 0; i < listed.n; i++)
    chosen |= 1U << mop_need_axis (b, listed.at[i], MAX (rank, 1));
  for (gint i = 0; i < rank; i++)
    if (chosen & 1U << i && mop_dim_is (mop_shape_dim (call->node->inputs[0]->shape, i), 1))
      axes[n++] = i;
  return mop_drop_axes (b, x, (MopInts){ axes, n });
}

static MopValue *
translate_unsqueeze (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_torch_arg (call, "self");

  return mop_add_axes (
      b, x, MOP_INTS (mop_need_axis (b, mop_need_int (call, "dim"), mop_need_rank (b, x) + 1)));
}

static MopValue *
translate_at_least (MopBuilder *b, MopCall *call)
{
  MopValue *x =
      mop_torch_raise_rank (b, mop_torch_arg (call, "self"), MIN ((gint)call->row->variant, 2));

  return mop_rank (x) < call->row->variant ? mop_add_axes (b, x, MOP_INTS (2)) : x;
}

/* Permuting */

static MopValue *
swap (MopBuilder *b, MopValue *x, gint64 one, gint64 other)
{
  gint rank = mop_need_rank (b, x);
  gint64 order[MOP_MAX_RANK];

  if (rank < 2)
    return x;
  one = mop_need_axis (b, one, rank);
  other = mop_need_axis (b, other, rank);
  for (gint i = 0; i < rank; i++)
    order[i] = i == one ? other : i == other ? one : i;
  return mop_permute (b, x, (MopInts){ order, rank });
}

static MopValue *
translate_transpose (MopBuilder *b, MopCall *call)
{
  return swap (b, mop_torch_arg (call, "self"), mop_get_int (call, "dim0", -2),
               mop_get_int (call, "dim1", -1));
}

static MopValue *
translate_permute (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_torch_arg (call, "self");
  MopInts listed = mop_get_ints (call, "dims", MOP_NO_INTS);
  guint rank = mop_need_rank (b, x);
  gint64 order[MOP_MAX_RANK];

  if (mop_has_attr (call, "dims") && listed.n != rank)
    return mop_fail (b, "%u axes are listed for %s", listed.n, mop_type_text (b, x));
  for (guint i = 0; i < rank; i++)
    order[i] = listed.n > 0 ? mop_need_axis (b, listed.at[i], rank) : rank - 1 - i;
  return mop_permute (b, x, (MopInts){ order, rank });
}

MopValue *
mop_torch_move_axes (MopBuilder *b, MopValue *x, MopInts from, MopInts to)
{
  gint rank = mop_need_rank (b, x);
  gint64 order[MOP_MAX_RANK];
  guint left = 0, filled = 0;

  for (guint i = 0; i < MIN (from.n, to.n) && rank > 0; i++)
    {
      gint64 place = mop_need_axis (b, to.at[i], rank);

      order[place] = mop_need_axis (b, from.at[i], rank);
      left |= 1U << order[place];
      filled |= 1U << place;
    }
  for (gint place = 0, next = 0; place < rank; place++)
    if (!(filled & 1U << place))
      {
        while (left & 1U << next)
          next++;
        order[place] = next++;
      }
  return mop_permute (b, x, (MopInts){ order, rank });
}

static MopValue *
translate_movedim (MopBuilder *b, MopCall *call)
{
  return mop_torch_move_axes (b, mop_torch_arg (call, "self"), mop_need_ints (call, "source"),
                              mop_need_ints (call, "destination"));
}

/* Repeating */

/* A size of -1 stays as it is. */
static MopValue *
translate_expand (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_torch_arg (call, "self"), *sizes = mop_torch_vector (call, "size");
  MopDim known[MOP_SMALL_COUNT];
  gint n = mop_value_get_elements (sizes, known);
  gboolean grows = n != mop_rank (x);

  for (gint i = 0; i < n; i++)
    grows |= known[i].max >= 0 && !mop_dim_same (known[i], mop_dim_of (x, i));
  if (!grows)
    return x;

  MopTorchList list = mop_torch_optionals (call, "size");

  for (gint i = 0; i < MIN (n, (gint)list.n); i++)
    list.at[i] =
        mop_as_indices (b, known[i].max < 0 || !list.at[i] ? mop_index (b, 1) : list.at[i]);
  return mop_broadcast (b, x, mop_concat (b, list.at, list.n, 0), MOP_BROADCAST_BIDIRECTIONAL);
}

static MopValue *
translate_expand_as (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_torch_arg (call, "self");

  return mop_broadcast (b, x, mop_shape (b, mop_torch_arg (call, "other")),
                        MOP_BROADCAST_BIDIRECTIONAL);
}

/* The variant asks for a grid, in which each vector lies along an axis of its own. */
static MopValue *
translate_broadcast_tensors (MopBuilder *b, MopCall *call)
{
  MopTorchList list = mop_torch_list (call, "tensors");
  gboolean swaps = mop_get_choice (call, "indexing", "ij xy", 0) == 1 && list.n > 1;

  if (call->row->variant && list.n > MOP_MAX_RANK)
    return mop_fail (b, "a grid has at most %d axes", MOP_MAX_RANK);
  for (guint i = 0; i < list.n && call->row->variant; i++)
    list.at[i] =
        mop_along_axis (b, mop_as_vector (b, list.at[i]), swaps && i < 2 ? 1 - i : i, (gint)list.n);
  mop_broadcast_together (b, list.at, list.n);
  for (guint i = 0; i < list.n; i++)
    mop_give (call, i, list.at[i]);
  return NULL;
}

/* clang-format off */
const MopTranslator mop_torch_shaping_rows[] = {
  MOP_TORCH_ROW ("_reshape_alias", translate_reshape, 0, "self size stride", MOP_TORCH_RESHAPES),
  MOP_TORCH_ROW ("_to_copy", mop_torch_translate_self, 0, "self dtype", MOP_TORCH_MOVES),
  MOP_TORCH_ROW ("_unsafe_view", translate_reshape, 0, "self size", MOP_TORCH_RESHAPES),
  MOP_TORCH_ROW ("alias", mop_torch_translate_self, 0, "self", MOP_TORCH_KEEPS),
  MOP_TORCH_ROW ("atleast_1d", translate_at_least, 1, "self", MOP_TORCH_RESHAPES),
  MOP_TORCH_ROW ("atleast_2d", translate_at_least, 2, "self", MOP_TORCH_RESHAPES),
  MOP_TORCH_ROW ("atleast_3d", translate_at_least, 3, "self", MOP_TORCH_RESHAPES),
  MOP_TORCH_ROW ("broadcast_tensors", translate_broadcast_tensors, FALSE,
      "tensors", MOP_TORCH_VIEWS_EACH),
  MOP_TORCH_ROW ("broadcast_to", translate_expand, 0, "self size", MOP_TORCH_VIEWS),
  MOP_TORCH_ROW ("clone", mop_torch_translate_self, 0, "self", MOP_TORCH_MOVES),
  MOP_TORCH_ROW ("conj", mop_torch_translate_self, 0, "self", MOP_TORCH_KEEPS),
  MOP_TORCH_ROW ("contiguous", mop_torch_translate_self, 0, "self", MOP_TORCH_KEEPS),
  MOP_TORCH_ROW ("detach", mop_torch_translate_self, 0, "self", MOP_TORCH_KEEPS),
  MOP_TORCH_ROW ("expand", translate_expand, 0, "self size implicit=0", MOP_TORCH_VIEWS),
  MOP_TORCH_ROW ("expand_as", translate_expand_as, 0, "self other", MOP_TORCH_VIEWS),
  MOP_TORCH_ROW ("flatten", translate_flatten, 0,
      "self start_dim=0 end_dim=-1", MOP_TORCH_RESHAPES),
  MOP_TORCH_ROW ("lift_fresh", mop_torch_translate_self, 0, "self", MOP_TORCH_KEEPS),
  MOP_TORCH_ROW ("lift_fresh_copy", mop_torch_translate_self, 0, "self", MOP_TORCH_MOVES),
  MOP_TORCH_ROW ("mT", translate_transpose, 0, "self", MOP_TORCH_SWAPS),
  MOP_TORCH_ROW ("meshgrid", translate_broadcast_tensors, TRUE,
      "tensors indexing", MOP_TORCH_VIEWS_EACH),
  MOP_TORCH_ROW ("moveaxis", translate_movedim, 0, "self source destination", MOP_TORCH_VIEWS),
  MOP_TORCH_ROW ("movedim", translate_movedim, 0, "self source destination", MOP_TORCH_VIEWS),
  MOP_TORCH_ROW ("numpy_T", translate_permute, 0, "self", MOP_TORCH_SWAPS),
  MOP_TORCH_ROW ("permute", translate_permute, 0, "self dims", MOP_TORCH_VIEWS),
  MOP_TORCH_ROW ("positive", mop_torch_translate_self, 0, "self", MOP_TORCH_KEEPS),
  MOP_TORCH_ROW ("ravel", translate_ravel, 0, "self", MOP_TORCH_RESHAPES),
  MOP_TORCH_ROW ("real", mop_torch_translate_self, 0, "self", MOP_TORCH_KEEPS),
  MOP_TORCH_ROW ("requires_grad", mop_torch_translate_self, 0,
      "self requires_grad=1", MOP_TORCH_KEEPS),
  MOP_TORCH_ROW ("reshape", translate_reshape, 0, "self size|shape", MOP_TORCH_RESHAPES),
  MOP_TORCH_ROW ("reshape_as", translate_reshape_as, 0, "self other", MOP_TORCH_RESHAPES),
  MOP_TORCH_ROW ("resolve_conj", mop_torch_translate_self, 0, "self", MOP_TORCH_KEEPS),
  MOP_TORCH_ROW ("resolve_neg", mop_torch_translate_self, 0, "self", MOP_TORCH_KEEPS),
  MOP_TORCH_ROW ("squeeze", translate_squeeze, 0, "self dim", MOP_TORCH_RESHAPES),
  MOP_TORCH_ROW ("swapaxes", translate_transpose, 0, "self dim0|axis0 dim1|axis1", MOP_TORCH_SWAPS),
  MOP_TORCH_ROW ("swapdims", translate_transpose, 0, "self dim0 dim1", MOP_TORCH_SWAPS),
  MOP_TORCH_ROW ("t", translate_transpose, 0, "self", MOP_TORCH_SWAPS),
  MOP_TORCH_ROW ("to", mop_torch_translate_self, 0, "self dtype other copy=0", MOP_TORCH_KEEPS),
  MOP_TORCH_ROW ("transpose", translate_transpose, 0, "self dim0 dim1", MOP_TORCH_SWAPS),
  MOP_TORCH_ROW ("type_as", mop_torch_translate_self, 0, "self other", MOP_TORCH_KEEPS),
  MOP_TORCH_ROW ("unflatten", translate_unflatten, 0, "self dim sizes", MOP_TORCH_RESHAPES),
  MOP_TORCH_ROW ("unsqueeze", translate_unsqueeze, 0, "self dim", MOP_TORCH_RESHAPES),
  MOP_TORCH_ROW ("view", translate_reshape, 0, "self size dtype", MOP_TORCH_RESHAPES),
  MOP_TORCH_ROW ("view_as", translate_reshape_as, 0, "self other", MOP_TORCH_RESHAPES),
  MOP_TORCH_ROW_IN ("prims", "convert_element_type", mop_torch_translate_self, 0, "self|a dtype"),
  { NULL },
};
/* clang-format on */
