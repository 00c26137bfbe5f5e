#include "core/graph/idioms.h"

/* Constants */

MopValue *
mop_const_take (MopBuilder *b, MopTensor *tensor)
{
  g_autoptr (MopTensor) taken = tensor;

  if (!taken)
    return mop_fail_with (
        b, g_error_new (MOP_ERROR, MOP_ERROR_LIMIT,
                        "a constant would have to be computed in more than the limit of %zu MB",
                        MOP_MAX_COMPUTED_SIZE >> 20));
  return mop_const (b, taken);
}

MopValue *
mop_index (MopBuilder *b, gint64 number)
{
  return mop_const_take (b, mop_tensor_new (MOP_I64, MOP_NO_INTS, &number));
}

MopValue *
mop_vector (MopBuilder *b, MopInts numbers)
{
  return mop_const_take (b, mop_tensor_new (MOP_I64, MOP_INTS (numbers.n), numbers.at));
}

MopValue *
mop_axis_range (MopBuilder *b, gint64 first, gint64 end)
{
  gint64 *axes;
  MopTensor *tensor =
      mop_tensor_new_blank (MOP_I64, MOP_INTS (MAX (end - first, 0)), (gpointer *)&axes);

  for (gint64 axis = first; tensor && axis < end; axis++)
    axes[axis - first] = axis;
  return mop_const_take (b, tensor);
}

static MopValue *
reals (MopBuilder *b, MopDType dtype, MopInts shape, const gdouble *numbers)
{
  g_autoptr (MopTensor) wide = mop_tensor_new (MOP_F64, shape, numbers);

  return mop_const_take (b, mop_tensor_cast (wide, dtype));
}

MopValue *
mop_scalar (MopBuilder *b, MopDType dtype, gdouble number)
{
  return reals (b, dtype, MOP_NO_INTS, &number);
}

MopValue *
mop_scalar_like (MopBuilder *b, const MopValue *like, gdouble number)
{
  return mop_scalar (b, like->dtype, number);
}

MopValue *
mop_float_vector (MopBuilder *b, MopDType dtype, MopFloats numbers)
{
  return reals (b, dtype, MOP_INTS (numbers.n), numbers.at);
}

MopValue *
mop_materialize (MopBuilder *b, MopValue *value)
{
  return value->tensor && !mop_value_is (value, MOP_OP_Const) ? mop_const (b, value->tensor)
                                                              : value;
}

MopInts
mop_repeat (MopBuilder *b, gint64 number, guint n)
{
  gint64 *numbers = mop_builder_alloc (b, n * sizeof (gint64));

  for (guint i = 0; i < n; i++)
    numbers[i] = number;
  return (MopInts){ numbers, n };
}

/* Steps that may have nothing to do */

MopValue *
mop_cast (MopBuilder *b, MopValue *x, MopDType dtype)
{
  return x->dtype == dtype ? x : mop_convert (b, x, dtype, FALSE);
}

MopValue *
mop_permute (MopBuilder *b, MopValue *x, MopInts order)
{
  gboolean moves = mop_rank (x) != MOP_UNKNOWN_RANK && mop_rank (x) != (gint)order.n;

  for (guint i = 0; i < order.n; i++)
    moves |= order.at[i] != i;
  return moves ? mop_transpose (b, x, mop_vector (b, order)) : x;
}

MopValue *
mop_add_axes (MopBuilder *b, MopValue *x, MopInts axes)
{
  return axes.n > 0 ? mop_unsqueeze (b, x, mop_vector (b, axes)) : x;
}

MopValue *
mop_drop_axes (MopBuilder *b, MopValue *x, MopInts axes)
{
  return axes.n > 0 ? mop_squeeze (b, x, mop_vector (b, axes)) : x;
}

MopValue *
mop_as_scalar (MopBuilder *b, MopValue *x)
{
  return mop_rank (x) == 0 ? x : mop_reshape (b, x, mop_vector (b, MOP_NO_INTS), FALSE);
}

MopValue *
mop_as_vector (MopBuilder *b, MopValue *x)
{
  return mop_rank (x) == 1 ? x
                           : mop_reshape (b, x, MOP_VECTOR (b, mop_rank (x) == 0 ? 1 : -1), FALSE);
}

MopValue *
mop_affine (MopBuilder *b, MopValue *x, gdouble scale, gdouble shift)
{
  if (scale != 1)
    x = mop_multiply (b, x, mop_scalar_like (b, x, scale));
  return shift != 0 ? mop_add (b, x, mop_scalar_like (b, x, shift)) : x;
}

/* Shapes as values */

MopValue *
mop_shape (MopBuilder *b, MopValue *x)
{
  return mop_shape_of (b, x, MOP_I64);
}

MopValue *
mop_sizes (MopBuilder *b, MopValue *x, MopInts axes)
{
  return mop_take (b, mop_shape (b, x), mop_vector (b, axes), 0);
}

MopValue *
mop_size_range (MopBuilder *b, MopValue *x, gint64 first, gint64 end)
{
  return mop_narrow (b, mop_shape (b, x), 0, first, end);
}

MopValue *
mop_size (MopBuilder *b, MopValue *x, gint64 axis)
{
  return mop_take (b, mop_shape (b, x), mop_index (b, axis), 0);
}

void
mop_rely_on (MopBuilder *b, MopValue *value)
{
  gint64 truth;

  if (value->knowledge != MOP_FROM_SHAPES)
    return;
  if (value->dtype == MOP_BOOLEAN && mop_value_get_int (value, &truth))
    mop_assume (b, truth ? value : mop_logical_not (b, value));
  else
    mop_assume (b, mop_equal (b, value, mop_materialize (b, value)));
}

MopValue *
mop_take_branch (MopBuilder *b, MopNode *choice, gboolean truth)
{
  g_autofree MopValue **arguments = g_new (MopValue *, choice->n_inputs);
  g_autofree MopValue **results = g_new (MopValue *, choice->n_outputs);

  for (guint i = 1; i < choice->n_inputs; i++)
    arguments[i - 1] = mop_input (choice, i);
  mop_inline (b, mop_node_get_body (choice, truth ? 0 : 1), arguments, results);
  return mop_replace_outputs (b, choice, results);
}

/* Movement */

static MopValue *
slice_axis (MopBuilder *b, MopValue *x, gint64 axis, gint64 start, gint64 stop, gint64 step)
{
  MopValue *starts = MOP_VECTOR (b, start), *stops = MOP_VECTOR (b, stop),
           *steps = MOP_VECTOR (b, step);

  return mop_slice (b, x, starts, stops, steps, MOP_VECTOR (b, axis));
}

MopValue *
mop_narrow (MopBuilder *b, MopValue *x, gint64 axis, gint64 start, gint64 stop)
{
  MopDim dim = mop_dim_of (x, axis);

  if (start == 0 && (stop == G_MAXINT64 || (mop_dim_is_fixed (dim) && stop >= dim.max)))
    return x;
  return slice_axis (b, x, axis, start, stop, 1);
}

MopValue *
mop_flip (MopBuilder *b, MopValue *x, gint64 axis)
{
  return slice_axis (b, x, axis, -1, G_MININT64, -1);
}

MopValue *
mop_take (MopBuilder *b, MopValue *x, MopValue *indices, gint64 axis)
{
  return mop_gather (b, x, indices, mop_index (b, axis), 0);
}

MopValue *
mop_full (MopBuilder *b, MopValue *target, MopDType dtype, gdouble number)
{
  return mop_broadcast (b, mop_scalar (b, dtype, number), target, MOP_BROADCAST_NUMPY);
}

/* The steps of the longest dequantization: Convert, Subtract, Multiply, Convert. */
#define MAX_DECOMPRESSION 4

static gboolean
undoes (const MopNode *node, MopInts order)
{
  MopInts first;

  if (node->op != MOP_OP_Transpose || !mop_value_get_ints (mop_input (node, 1), &first)
      || first.n != order.n)
    return FALSE;
  for (guint i = 0; i < order.n; i++)
    if (first.at[order.at[i]] != i)
      return FALSE;
  return TRUE;
}

static MopValue *
permute_stored (MopBuilder *b, MopValue *w, MopInts order, guint steps)
{
  gint missing = (gint)order.n - mop_rank (w);
  MopValue *operands[2];

  if (mop_dim_is (mop_shape_count (w->shape), 1))
    return w;
  if (mop_value_is (w, MOP_OP_Const))
    return mop_permute (b, missing > 0 ? mop_unsqueeze (b, w, mop_axis_range (b, 0, missing)) : w,
                        order);
  if (undoes (w->node, order))
    return mop_input (w->node, 0);
  if (steps == 0 || !mop_node_has (w->node, MOP_ELEMENTWISE)
      || w->node->n_inputs > G_N_ELEMENTS (operands))
    return NULL;

  for (guint i = 0; i < w->node->n_inputs; i++)
    if ((operands[i] = permute_stored (b, mop_input (w->node, i), order, steps - 1)) == NULL)
      return NULL;
  return mop_rebuild (b, w->node, operands);
}

MopValue *
mop_permute_stored (MopBuilder *b, MopValue *w, MopInts order)
{
  return permute_stored (b, w, order, MAX_DECOMPRESSION);
}
