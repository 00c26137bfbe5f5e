#include "frontend/common/lower/arrays.h"

MopValue *
mop_as_indices (MopBuilder *b, MopValue *x)
{
  return mop_as_vector (b, mop_cast (b, x, MOP_I64));
}

MopValue *
mop_lower_floor_divide (MopBuilder *b, MopValue *x, MopValue *y)
{
  if (mop_dtype_is_float (x->dtype))
    return mop_floor (b, mop_divide (b, x, y));
  return mop_divide (b, mop_subtract (b, x, mop_floor_mod (b, x, y)), y);
}

MopValue *
mop_lower_reduction (MopBuilder *b, MopOp op, MopValue *x, MopValue *axes, gboolean keep_axes)
{
  MopValue *operands[] = { x, mop_as_indices (b, axes) }, *count;

  if (mop_size_of (operands[1], 0) == 0)
    return op == MOP_OP_ReduceL2 ? mop_abs (b, x) : x;
  if (op != MOP_OP_ReduceMean || mop_dtype_is_float (x->dtype))
    return mop_build (b, op, operands, 2, &(MopReduceAttrs){ keep_axes });

  count =
      mop_reduce_prod (b, mop_take (b, mop_shape (b, x), operands[1], 0), MOP_VECTOR (b, 0), FALSE);
  return mop_cast (
      b,
      mop_divide (b, mop_reduce_sum (b, mop_cast (b, x, MOP_I64), operands[1], keep_axes), count),
      x->dtype);
}

MopValue *
mop_lower_stack (MopBuilder *b, MopValue *const *parts, guint n_parts, gint64 axis)
{
  g_autofree MopValue **rows = g_new (MopValue *, n_parts);

  for (guint i = 0; i < n_parts; i++)
    rows[i] = mop_add_axes (b, parts[i], MOP_INTS (axis));
  return n_parts == 1 ? rows[0] : mop_concat (b, rows, n_parts, axis);
}

MopValue *
mop_lower_slice_by_size (MopBuilder *b, MopValue *x, MopValue *begin, MopValue *sizes)
{
  gint64 n = mop_size_of (sizes, 0) >= 0 ? mop_size_of (sizes, 0) : mop_need_rank (b, x);
  MopValue *takes_rest, *end;

  if (n > MOP_MAX_RANK)
    return mop_fail (b, "the sizes %s are more than a tensor has", mop_type_text (b, sizes));
  if (n == 0)
    return x;
  begin = mop_as_indices (b, begin);
  sizes = mop_as_indices (b, sizes);
  takes_rest = mop_less (b, sizes, mop_index (b, 0));
  end = mop_add (b, begin, sizes);
  end = mop_select (b, takes_rest, mop_index (b, G_MAXINT64), end);
  return mop_slice (b, x, begin, end, mop_vector (b, mop_repeat (b, 1, n)),
                    mop_axis_range (b, 0, n));
}

static MopValue *
column (MopBuilder *b, MopValue *pairs, gint64 index)
{
  return mop_take (b, mop_cast (b, pairs, MOP_I64), mop_index (b, index), 1);
}

MopValue *
mop_lower_pad_by_pairs (MopBuilder *b, MopValue *x, MopValue *margins, MopValue *value,
                        MopPadMode mode)
{
  MopValue *before = column (b, margins, 0);

  return mop_pad (b, x, before, column (b, margins, 1), value ? mop_as_scalar (b, value) : NULL,
                  mode);
}

/* Gives @list an entry for the batch, and @n_after more at its end. */
static MopValue *
surround (MopBuilder *b, MopValue *list, gint64 number, gint64 n_after)
{
  return MOP_CONCAT (b, 0, MOP_VECTOR (b, number), list,
                     mop_vector (b, mop_repeat (b, number, n_after)));
}

MopValue *
mop_lower_batch_blocks (MopBuilder *b, MopOp op, MopValue *x, MopValue *block, MopValue *margins)
{
  gint64 n_after = mop_need_rank (b, x) - 1 - mop_need_size (b, block, 0);

  if (n_after < 0)
    return mop_fail (b, "the block %s has too many axes for %s", mop_type_text (b, block),
                     mop_type_text (b, x));

  MopValue *operands[] = {
    x,
    surround (b, mop_as_indices (b, block), 1, n_after),
    surround (b, column (b, margins, 0), 0, n_after),
    surround (b, column (b, margins, 1), 0, n_after),
  };

  return mop_build (b, op, operands, G_N_ELEMENTS (operands), NULL);
}

MopValue *
mop_lower_select_rows (MopBuilder *b, MopValue *condition, MopValue *then, MopValue *otherwise)
{
  if (mop_need_rank (b, condition) == 1)
    condition = mop_along_axis (b, condition, 0, mop_need_rank (b, then));
  return mop_select (b, condition, then, otherwise);
}

MopValue *
mop_lower_where (MopBuilder *b, MopValue *x)
{
  MopValue *places = mop_permute (b, mop_non_zero (b, x, MOP_I64), MOP_INTS (1, 0));

  return mop_rank (x) == 0 ? mop_narrow (b, places, 1, 0, 0) : places;
}

MopValue *
mop_lower_one_hot (MopBuilder *b, MopValue *indices, MopValue *depth, MopValue *on, MopValue *off,
                   gint64 axis)
{
  MopValue *yes = mop_scalar (b, MOP_I32, 1), *no = mop_scalar (b, MOP_I32, 0);

  indices = mop_cast (b, indices, MOP_I64);
  depth = mop_cast (b, mop_as_scalar (b, depth), MOP_I64);
  if (mop_value_is_constant (on) && mop_value_is_constant (off))
    return mop_one_hot (b, indices, depth, on, off, axis);
  /* The runtime's op takes only constants for these. */
  return mop_select (b, mop_cast (b, mop_one_hot (b, indices, depth, yes, no, axis), MOP_BOOLEAN),
                     on, off);
}

/* What is dropped goes to one more row, which is then cut off. */
MopValue *
mop_lower_segments (MopBuilder *b, MopValue *x, MopValue *ids, MopValue *n_segments,
                    MopScatterReduction reduction, gdouble initial)
{
  MopValue *row = mop_size_range (b, x, mop_need_rank (b, ids), mop_need_rank (b, x));
  MopValue *count = mop_as_indices (b, n_segments), *zero = MOP_VECTOR (b, 0);
  MopValue *rows =
      mop_full (b, MOP_CONCAT (b, 0, mop_affine (b, count, 1, 1), row), x->dtype, initial);

  ids = mop_add_axes (b, mop_cast (b, ids, MOP_I64), MOP_INTS (-1));
  ids = mop_select (b, mop_less (b, ids, zero), count, ids);
  return mop_slice (b, mop_scatter_nd_update (b, rows, ids, x, reduction), zero, count,
                    MOP_VECTOR (b, 1), zero);
}

MopValue *
mop_lower_sparse_to_dense (MopBuilder *b, MopValue *indices, MopValue *shape, MopValue *values,
                           MopValue *fallback)
{
  MopValue *dense = mop_broadcast (b, fallback, mop_as_indices (b, shape), MOP_BROADCAST_NUMPY);

  if (mop_need_rank (b, indices) < 2)
    indices = mop_reshape (b, indices, MOP_VECTOR (b, -1, 1), FALSE);
  values = mop_broadcast (b, values, mop_sizes (b, indices, MOP_INTS (0)), MOP_BROADCAST_NUMPY);
  return mop_scatter_nd_update (b, dense, mop_cast (b, indices, MOP_I64), values, MOP_SCATTER_NONE);
}

MopValue *
mop_lower_diagonals (MopBuilder *b, MopValue *x)
{
  MopValue *rows = mop_add_axes (b, mop_iota (b, mop_size (b, x, -2), MOP_I64), MOP_INTS (1));

  return mop_subtract (b, mop_iota (b, mop_size (b, x, -1), MOP_I64), rows);
}

MopValue *
mop_lower_diagonal_matrix (MopBuilder *b, MopValue *x, MopValue *fill)
{
  MopValue *places = mop_iota (b, mop_size (b, x, -1), MOP_I64);
  MopValue *on_diagonal = mop_equal (b, places, mop_add_axes (b, places, MOP_INTS (1)));

  return mop_select (b, on_diagonal, mop_add_axes (b, x, MOP_INTS (-1)), fill);
}

MopValue *
mop_lower_angle (MopBuilder *b, MopValue *y, MopValue *x)
{
  MopValue *zero = mop_scalar_like (b, y, 0);
  MopValue *half_turn = mop_select (b, mop_less (b, y, zero), mop_scalar_like (b, y, -G_PI),
                                    mop_scalar_like (b, y, G_PI));
  MopValue *slope =
      mop_atan (b, mop_select (b, mop_equal (b, y, zero), zero, mop_divide (b, y, x)));

  return mop_select (b, mop_less (b, x, zero), mop_add (b, slope, half_turn), slope);
}

void
mop_lower_unstack (MopCall *call, MopValue *x, gint64 n_parts, gint64 axis)
{
  MopBuilder *b = call->b;
  MopValue *first = mop_split (b, x, mop_index (b, axis), n_parts);

  for (guint i = 0; i < call->n_outputs; i++)
    if (mop_wants_output (call, i))
      mop_give (call, i, mop_drop_axes (b, mop_sibling (b, first, i), MOP_INTS (axis)));
}

static MopValue *
with_leading_ones (MopBuilder *b, MopValue *shape, MopValue *other)
{
  MopValue *missing = mop_subtract (b, mop_shape (b, other), mop_shape (b, shape));

  return MOP_CONCAT (
      b, 0, mop_full (b, mop_maximum (b, missing, mop_index (b, 0)), shape->dtype, 1), shape);
}

MopValue *
mop_lower_common_shape (MopBuilder *b, MopValue *first, MopValue *second)
{
  MopValue *x = with_leading_ones (b, first, second), *y = with_leading_ones (b, second, first);

  return mop_select (b, mop_equal (b, x, mop_scalar_like (b, x, 1)), y, x);
}

/* The runtime refuses a length of 0, which reverses as little as 1 does. */
MopValue *
mop_lower_reverse_sequence (MopBuilder *b, MopValue *x, MopValue *lengths, gint64 batch_axis,
                            gint64 time_axis)
{
  lengths = mop_maximum (b, mop_as_indices (b, lengths), mop_index (b, 1));
  return mop_reverse_sequence (b, x, lengths, batch_axis, time_axis);
}
