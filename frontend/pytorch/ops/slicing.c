/* Taking parts of a tensor along its axes, and putting them back. */
#include "frontend/pytorch/pytorch.h"

static gboolean
is_always (const MopValue *value, gint64 number)
{
  gint64 known;

  return !value
         || (mop_value_is_constant (value) && mop_value_get_int (value, &known) && known == number);
}

static MopValue *
take_slice (MopBuilder *b, MopCall *call, MopValue *x, gint64 axis)
{
  MopValue *start = mop_torch_optional (call, "start"), *end = mop_torch_optional (call, "end"),
           *step = mop_torch_arg (call, "step");

  if (is_always (start, 0) && is_always (end, G_MAXINT64) && is_always (step, 1))
    return x;
  start = mop_as_indices (b, start ? start : mop_index (b, 0));
  end = mop_as_indices (b, end ? end : mop_index (b, G_MAXINT64));
  step = mop_as_indices (b, step);
  return mop_slice (b, x, start, end, step, MOP_VECTOR (b, axis));
}

static MopValue *
translate_slice (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_torch_arg (call, "self");

  return take_slice (b, call, x, mop_torch_axis (call, "dim", x));
}

static MopValue *
translate_narrow (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_torch_arg (call, "self"),
           *start = mop_as_scalar (b, mop_torch_arg_as (call, "start", MOP_I64));
  gint64 axis = mop_torch_axis (call, "dim", x);

  start = mop_select (b, mop_less (b, start, mop_index (b, 0)),
                      mop_add (b, start, mop_size (b, x, axis)), start);
  return mop_slice_between (b, x, axis, start, mop_add (b, start, mop_torch_arg (call, "length")));
}

static MopValue *
translate_select (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_torch_arg (call, "self");

  return mop_take (b, x, mop_torch_arg (call, "index"), mop_torch_axis (call, "dim", x));
}

/* @x with @part in place of what starts at @start, which may count from the end or be NULL for 0.
 */
static MopValue *
splice (MopBuilder *b, MopValue *x, MopValue *part, gint64 axis, MopValue *start)
{
  MopValue *parts[3], *end = mop_size (b, part, axis), *rest;
  guint n = 0;

  if (!is_always (start, 0))
    {
      parts[n++] = mop_slice_between (b, x, axis, mop_index (b, 0), start);
      end = mop_add (b, end, mop_size (b, parts[0], axis));
    }
  parts[n++] = part;
  rest = mop_slice_between (b, x, axis, end, NULL);
  if (!mop_dim_same (mop_dim_of (rest, axis), mop_dim (0)))
    parts[n++] = rest;
  return mop_torch_reshape_like (b, n == 1 ? part : mop_concat (b, parts, n, axis), x);
}

static MopValue *
translate_slice_scatter (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_torch_arg (call, "self"), *old, *part;
  gint64 axis = mop_torch_axis (call, "dim", x);

  old = take_slice (b, call, x, axis);
  part = mop_torch_spread (b, mop_torch_arg (call, "src"), old);
  if (old == x)
    return part;
  if (is_always (mop_torch_arg (call, "step"), 1))
    return splice (b, x, part, axis, mop_torch_optional (call, "start"));
  return mop_scatter_update (b, x,
                             take_slice (b, call, mop_iota (b, mop_size (b, x, axis), MOP_I64), 0),
                             part, mop_index (b, axis));
}

static MopValue *
translate_select_scatter (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_torch_arg (call, "self"),
           *part = mop_torch_spread (b, mop_torch_arg (call, "src"), translate_select (b, call));
  gint64 axis = mop_torch_axis (call, "dim", x);

  return splice (b, x, mop_add_axes (b, part, MOP_INTS (axis)), axis,
                 mop_torch_arg (call, "index"));
}

/* Splitting. The archive says how many parts there are. */

static MopValue *
split_into (MopBuilder *b, MopCall *call, MopValue *x, gint64 axis, MopValue *lengths)
{
  return call->n_outputs == 1
             ? x
             : mop_give_siblings (call, mop_variadic_split (b, x, mop_index (b, axis), lengths));
}

/* The last part takes what is left. */
static MopValue *
split_evenly (MopBuilder *b, MopCall *call, MopValue *x, gint64 axis, MopValue *length)
{
  MopValue *others =
      mop_broadcast (b, length, MOP_VECTOR (b, MAX (call->n_outputs, 1) - 1), MOP_BROADCAST_NUMPY);

  return split_into (b, call, x, axis, MOP_CONCAT (b, 0, others, MOP_VECTOR (b, -1)));
}

static MopValue *
translate_split (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_torch_arg (call, "self"), *lengths = mop_torch_vector (call, "split_size");
  gint64 axis = mop_torch_axis (call, "dim", x);

  if (mop_size_of (lengths, 0) == 1)
    return split_evenly (b, call, x, axis, lengths);
  return split_into (b, call, x, axis, lengths);
}

static MopValue *
translate_chunk (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_torch_arg (call, "self"), *n = mop_index (b, mop_torch_int (call, "chunks"));
  gint64 axis = mop_torch_axis (call, "dim", x);

  return split_evenly (
      b, call, x, axis,
      mop_divide (b, mop_affine (b, mop_add (b, mop_size (b, x, axis), n), 1, -1), n));
}

/* At the listed places, or into parts of which the first are longer by one. With no `dim`, the
 * variant is the axis. */
static MopValue *
translate_tensor_split (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_torch_arg (call, "self"), *start = mop_index (b, 0);
  MopValue *cuts = mop_has_attr (call, "sections") ? NULL : mop_torch_vector (call, "indices");
  gint64 axis = mop_has_attr (call, "dim") ? mop_torch_axis (call, "dim", x)
                                           : MIN (call->row->variant, mop_need_rank (b, x) - 1);
  MopValue *size = mop_size (b, x, axis), *n = mop_index (b, call->n_outputs);

  for (guint i = 0; i < call->n_outputs; i++)
    {
      MopValue *done = mop_index (b, i + 1), *stop = NULL;

      if (i + 1 < call->n_outputs && !cuts)
        stop = mop_add (b, mop_multiply (b, mop_divide (b, size, n), done),
                        mop_minimum (b, mop_mod (b, size, n), done));
      else if (i + 1 < call->n_outputs)
        stop = mop_take (b, cuts, mop_index (b, i), 0);
      if (mop_wants_output (call, i))
        mop_give (call, i, mop_slice_between (b, x, axis, start, stop));
      start = stop;
    }
  return NULL;
}

static MopValue *
translate_unbind (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_torch_arg (call, "self");
  gint64 axis = mop_torch_axis (call, "dim", x);
  MopValue *first =
      call->n_outputs > 1 ? mop_split (b, x, mop_index (b, axis), call->n_outputs) : x;

  for (guint i = 0; i < call->n_outputs; i++)
    if (mop_wants_output (call, i))
      mop_give (call, i,
                mop_drop_axes (b, i > 0 ? mop_sibling (b, first, i) : first, MOP_INTS (axis)));
  return NULL;
}

/* Windows and diagonals */

static MopValue *
translate_unfold (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_torch_arg (call, "self"), *size = mop_torch_arg (call, "size");
  gint64 axis = mop_torch_axis (call, "dimension", x);

  x = mop_lower_frames (b, x, axis, size, mop_torch_arg (call, "step"), 1);
  return mop_move_axis (b, x, mop_need_rank (b, x), axis + 1, -1);
}

static MopValue *
take_diagonal (MopBuilder *b, MopValue *x, gint64 offset, MopInts axes)
{
  x = mop_torch_move_axes (b, x, axes, MOP_INTS (-2, -1));
  x = mop_narrow (b, x, offset > 0 ? -1 : -2, ABS (MAX (offset, -G_MAXINT64)), G_MAXINT64);

  MopValue *width = mop_size (b, x, -1),
           *places = mop_iota (b, mop_minimum (b, mop_size (b, x, -2), width), MOP_I64);

  return mop_take (b, mop_lower_flatten (b, x, mop_rank (x) - 2, mop_rank (x)),
                   mop_multiply (b, places, mop_affine (b, width, 1, 1)), -1);
}

static MopValue *
translate_diagonal (MopBuilder *b, MopCall *call)
{
  return take_diagonal (b, mop_torch_arg (call, "self"), mop_need_int (call, "offset"),
                        MOP_INTS (mop_need_int (call, "dim1"), mop_need_int (call, "dim2")));
}

static MopValue *
translate_diagonal_scatter (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_torch_arg (call, "self"), *places = mop_number_elements (b, mop_shape (b, x));

  places = take_diagonal (b, places, mop_need_int (call, "offset"),
                          MOP_INTS (mop_need_int (call, "dim1"), mop_need_int (call, "dim2")));
  return mop_torch_put (b, x, places, mop_torch_arg (call, "src"), MOP_SCATTER_NONE);
}

static MopValue *
embed_diagonal (MopBuilder *b, MopValue *x, gint64 offset)
{
  MopValue *added = mop_index (b, ABS (MAX (offset, -G_MAXINT64)));
  MopValue *row =
      mop_add_axes (b, offset < 0 ? mop_pad_axis (b, x, mop_index (b, -1), added, NULL) : x,
                    MOP_INTS (offset < 0 ? -2 : -1));
  MopValue *places = mop_iota (b, mop_add (b, mop_size (b, x, -1), added), MOP_I64);
  MopValue *is_on = mop_equal (
      b, places, mop_add (b, mop_add_axes (b, places, MOP_INTS (1)), mop_index (b, offset)));

  if (offset > 0)
    row = mop_pad_axis (b, row, mop_index (b, -2), added, NULL);
  return mop_select (b, is_on, row, mop_scalar_like (b, x, 0));
}

static MopValue *
translate_diag_embed (MopBuilder *b, MopCall *call)
{
  MopValue *x = embed_diagonal (b, mop_torch_arg (call, "self"), mop_need_int (call, "offset"));

  return mop_torch_move_axes (b, x, MOP_INTS (-2, -1),
                              MOP_INTS (mop_need_int (call, "dim1"), mop_need_int (call, "dim2")));
}

static MopValue *
translate_diag (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_torch_arg (call, "self");
  gint64 offset = mop_need_int (call, "diagonal");

  return mop_need_rank (b, x) == 1 ? embed_diagonal (b, x, offset)
                                   : take_diagonal (b, x, offset, MOP_INTS (0, 1));
}

static MopValue *
translate_trace (MopBuilder *b, MopCall *call)
{
  return mop_reduce_sum (b,
                         take_diagonal (b, mop_torch_promoted (call, "self"), 0, MOP_INTS (0, 1)),
                         MOP_VECTOR (b, 0), FALSE);
}

static MopValue *
translate_triangle (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_torch_arg (call, "self");

  return mop_lower_triangle (b, x, mop_torch_arg (call, "diagonal"), call->row->variant != 0);
}

static MopValue *
translate_triangle_places (MopBuilder *b, MopCall *call)
{
  MopValue *rows = mop_torch_vector (call, "row"), *columns = mop_torch_vector (call, "col");
  MopValue *ones = mop_full (b, MOP_CONCAT (b, 0, rows, columns), MOP_I32, 1);

  return mop_non_zero (
      b, mop_lower_triangle (b, ones, mop_torch_arg (call, "offset"), call->row->variant != 0),
      MOP_I64);
}

/* clang-format off */
const MopTranslator mop_torch_slicing_rows[] = {
  MOP_TORCH_ROW ("chunk", translate_chunk, 0, "self chunks dim=0", MOP_TORCH_VIEWS),
  MOP_TORCH_ROW ("diag", translate_diag, 0, "self diagonal=0", MOP_TORCH_MOVES),
  MOP_TORCH_ROW ("diag_embed", translate_diag_embed, 0,
      "self offset=0 dim1=-2 dim2=-1", MOP_TORCH_MOVES),
  MOP_TORCH_ROW ("diagonal", translate_diagonal, 0,
      "self offset=0 dim1=0 dim2=1", MOP_TORCH_VIEWS, "diagonal_scatter"),
  MOP_TORCH_ROW ("diagonal_scatter", translate_diagonal_scatter, 0,
      "self src offset=0 dim1=0 dim2=1", MOP_TORCH_MOVES),
  MOP_TORCH_ROW ("dsplit", translate_tensor_split, 2, "self sections indices", MOP_TORCH_VIEWS),
  MOP_TORCH_ROW ("hsplit", translate_tensor_split, 1, "self sections indices", MOP_TORCH_VIEWS),
  MOP_TORCH_ROW ("linalg_diagonal", translate_diagonal, 0,
      "self|A offset=0 dim1=-2 dim2=-1", MOP_TORCH_VIEWS),
  MOP_TORCH_ROW ("narrow", translate_narrow, 0, "self dim start length", MOP_TORCH_VIEWS),
  MOP_TORCH_ROW ("select", translate_select, 0,
      "self dim index", MOP_TORCH_VIEWS, "select_scatter"),
  MOP_TORCH_ROW ("select_scatter", translate_select_scatter, 0,
      "self src dim index", MOP_TORCH_MOVES),
  MOP_TORCH_ROW ("slice", translate_slice, 0,
      "self dim=0 start end step=1", MOP_TORCH_VIEWS, "slice_scatter"),
  MOP_TORCH_ROW ("slice_scatter", translate_slice_scatter, 0,
      "self src dim=0 start end step=1", MOP_TORCH_MOVES),
  MOP_TORCH_ROW ("split", translate_split, 0, "self split_size dim=0", MOP_TORCH_VIEWS),
  MOP_TORCH_ROW ("split_with_sizes", translate_split, 0,
      "self split_size|split_sizes dim=0", MOP_TORCH_VIEWS),
  MOP_TORCH_ROW ("tensor_split", translate_tensor_split, 0,
      "self sections indices dim=0", MOP_TORCH_VIEWS),
  MOP_TORCH_ROW ("trace", translate_trace, 0, "self"),
  MOP_TORCH_ROW ("tril", translate_triangle, FALSE, "self diagonal=0", MOP_TORCH_MOVES),
  MOP_TORCH_ROW ("tril_indices", translate_triangle_places, FALSE, "row col offset=0 dtype"),
  MOP_TORCH_ROW ("triu", translate_triangle, TRUE, "self diagonal=0", MOP_TORCH_MOVES),
  MOP_TORCH_ROW ("triu_indices", translate_triangle_places, TRUE, "row col offset=0 dtype"),
  MOP_TORCH_ROW ("unbind", translate_unbind, 0, "self dim=0", MOP_TORCH_VIEWS),
  MOP_TORCH_ROW ("unfold", translate_unfold, 0, "self dimension size step", MOP_TORCH_VIEWS),
  MOP_TORCH_ROW ("unsafe_chunk", translate_chunk, 0, "self chunks dim=0", MOP_TORCH_VIEWS),
  MOP_TORCH_ROW ("unsafe_split", translate_split, 0, "self split_size dim=0", MOP_TORCH_VIEWS),
  MOP_TORCH_ROW ("unsafe_split_with_sizes", translate_split, 0,
      "self split_size|split_sizes dim=0", MOP_TORCH_VIEWS),
  MOP_TORCH_ROW ("vsplit", translate_tensor_split, 0, "self sections indices", MOP_TORCH_VIEWS),
  { NULL },
};
/* clang-format on */
