#include "core/ops/checks.h"

/* Concat */

static void
concat_infer (MopBuilder *b, MopNode *node)
{
  gint64 *axis = &((MopConcatAttrs *)node->attrs)->axis;
  MopShapeBuffer shape = { .rank = MOP_UNKNOWN_RANK }, part;
  MopDim length = mop_dim (0);

  for (guint i = 0; i < node->n_inputs; i++)
    {
      const MopValue *x = mop_input (node, i);

      if (!mop_check_same_dtype (b, node, i, 0))
        return;
      if (shape.rank == MOP_UNKNOWN_RANK && mop_rank (x) != MOP_UNKNOWN_RANK
          && !mop_check_axis (b, node, axis, mop_rank (x)))
        return;
      mop_shape_buffer_init (&part, x->shape);
      if (*axis >= 0 && *axis < part.rank)
        part.dims[*axis] = mop_dim_any ();
      if (!mop_shape_merge (mop_shape_of_buffer (&shape), mop_shape_of_buffer (&part), &shape))
        {
          mop_infer_fail (b, node, "%s and %s cannot be joined along axis %" G_GINT64_FORMAT,
                          mop_type_text (b, mop_input (node, 0)), mop_type_text (b, x), *axis);
          return;
        }
      length = mop_dim_add (length, mop_dim_of (x, *axis));
    }
  if (shape.rank != MOP_UNKNOWN_RANK)
    shape.dims[*axis] = length;
  mop_infer_output (b, node, 0, mop_input (node, 0)->dtype, mop_shape_of_buffer (&shape));
}

static MopTensor *
concat_fold (const MopNode *node, guint output)
{
  g_autofree MopTensor **parts = g_new (MopTensor *, node->n_inputs);

  for (guint i = 0; i < node->n_inputs; i++)
    parts[i] = mop_input (node, i)->tensor;
  return mop_tensor_concat (parts, node->n_inputs, (guint)MOP_ATTRS (node, Concat)->axis);
}

/* Split and VariadicSplit */

static gint64
split_count (MopValue *const *inputs, guint n_inputs, gconstpointer attrs)
{
  return ((const MopSplitAttrs *)attrs)->num_splits;
}

static gint64
variadic_split_count (MopValue *const *inputs, guint n_inputs, gconstpointer attrs)
{
  return mop_size_of (inputs[2], 0);
}

/* The axis to split, or -1 if it is not known. */
static gint64
split_axis (MopBuilder *b, const MopNode *node)
{
  gint rank = mop_rank (mop_input (node, 0));
  gint64 axis;

  if (!mop_check_integers (b, node, 1) || rank == MOP_UNKNOWN_RANK
      || !mop_value_get_int (mop_input (node, 1), &axis) || !mop_check_axis (b, node, &axis, rank))
    return -1;
  return axis;
}

static void
output_piece (MopBuilder *b, MopNode *node, guint index, gint64 axis, MopDim length)
{
  const MopValue *x = mop_input (node, 0);
  MopShapeBuffer shape;

  mop_shape_buffer_init (&shape, x->shape);
  if (axis >= 0)
    shape.dims[axis] = length;
  else
    mop_shape_buffer_init_rank (&shape, mop_rank (x));
  mop_infer_output (b, node, index, x->dtype, mop_shape_of_buffer (&shape));
}

static void
split_infer (MopBuilder *b, MopNode *node)
{
  gint64 axis = split_axis (b, node);
  MopDim size = axis >= 0 ? mop_dim_of (mop_input (node, 0), axis) : mop_dim_any ();
  MopDim length = mop_dim_divide_exactly (size, mop_dim (node->n_outputs));

  if (mop_dim_is_static (size) && size.min % node->n_outputs != 0)
    mop_infer_fail (b, node, "axis %" G_GINT64_FORMAT " of %s does not split into %u equal parts",
                    axis, mop_type_text (b, mop_input (node, 0)), node->n_outputs);
  for (guint i = 0; i < node->n_outputs; i++)
    output_piece (b, node, i, axis, length);
}

/* What is known of the lengths, of which there may be too many to be tracked. */
static MopDim *
get_lengths (const MopNode *node)
{
  const MopValue *operand = mop_input (node, 2);
  MopDim *lengths = g_new (MopDim, MAX (node->n_outputs, MOP_SMALL_COUNT));
  MopInts numbers;

  if (mop_value_get_elements (operand, lengths) < 0)
    {
      gboolean known = mop_value_is_constant (operand) && mop_value_get_ints (operand, &numbers);

      for (guint i = 0; i < node->n_outputs; i++)
        lengths[i] = known ? mop_dim (numbers.at[i]) : mop_dim_range (-1, MOP_UNBOUNDED);
    }
  return lengths;
}

static void
variadic_split_infer (MopBuilder *b, MopNode *node)
{
  if (!mop_check_integers (b, node, 2) || !mop_check_rank (b, node, 2, 1, 1))
    return;

  gint64 axis = split_axis (b, node);
  MopDim rest = axis >= 0 ? mop_dim_of (mop_input (node, 0), axis) : mop_dim_any ();
  g_autofree MopDim *lengths = get_lengths (node);
  guint n_open = 0;

  for (guint i = 0; i < node->n_outputs; i++)
    if (mop_dim_is (lengths[i], -1))
      n_open++;
    else
      {
        if (lengths[i].min < 0 && lengths[i].max >= 0)
          lengths[i] = mop_dim_any ();
        rest = mop_dim_subtract (rest, lengths[i]);
      }
  if (n_open > 1 || rest.max < 0 || (n_open == 0 && rest.min > 0))
    mop_infer_fail (b, node, "the lengths do not add up to axis %" G_GINT64_FORMAT " of %s", axis,
                    mop_type_text (b, mop_input (node, 0)));
  for (guint i = 0; i < node->n_outputs; i++)
    output_piece (b, node, i, axis, mop_dim_is (lengths[i], -1) ? rest : lengths[i]);
}

/* Where a piece starts along @axis. Splits into very many pieces are not worth the sums. */
static gint64
piece_start (const MopNode *node, guint output, gint64 axis)
{
  gint64 start = 0;

  if (node->n_outputs > MOP_SMALL_COUNT)
    return -1;
  for (guint i = 0; i < output; i++)
    start += mop_size_of (&node->outputs[i], axis);
  return start;
}

static MopTensor *
pieces_fold (const MopNode *node, guint output)
{
  const MopValue *x = mop_input (node, 0);
  gint64 axis, start;

  if (!mop_value_get_int (mop_input (node, 1), &axis)
      || (start = piece_start (node, output, axis)) < 0)
    return NULL;
  return mop_tensor_slice (x->tensor, (guint)(axis < 0 ? axis + mop_rank (x) : axis), start, 1,
                           mop_size_of (&node->outputs[output], axis));
}

/* Slice */

typedef struct
{
  MopShapeBuffer starts, stops, steps;
  gint64 axes[MOP_MAX_RANK];
  gint n; /* -1 if the axes are not known */
} SliceBounds;

/* Reads operands that inference has checked. */
static void
get_slice_bounds (const MopNode *node, SliceBounds *bounds)
{
  MopShapeBuffer *lists[] = { &bounds->starts, &bounds->stops, &bounds->steps };
  gint rank = mop_rank (mop_input (node, 0));
  MopInts axes = MOP_NO_INTS;

  for (guint i = 0; i < G_N_ELEMENTS (lists); i++)
    lists[i]->rank = mop_value_get_elements (mop_input (node, i + 1), lists[i]->dims);
  bounds->n = bounds->starts.rank;
  if (node->n_inputs > 4)
    bounds->n = mop_value_get_ints (mop_input (node, 4), &axes) ? (gint)axes.n : -1;
  for (gint i = 0; i < bounds->n; i++)
    {
      bounds->axes[i] = axes.n == 0 ? i : axes.at[i] < 0 ? axes.at[i] + rank : axes.at[i];
      for (guint j = 0; j < G_N_ELEMENTS (lists); j++)
        if (i >= lists[j]->rank)
          lists[j]->dims[i] = mop_dim_range (-MOP_UNBOUNDED, MOP_UNBOUNDED);
    }
}

/* A bound as a position, at most size going forward and size - 1 going backward. One that counts
 * from the end goes back by no more than @reach. */
static MopDim
clamp_bound (MopDim bound, MopDim size, gboolean forward, MopDim reach)
{
  MopDim first = mop_dim (forward ? 0 : -1), last = mop_dim_add (size, first), position;

  if (bound.min >= 0)
    return mop_dim_add (mop_dim_minimum (mop_dim_subtract (bound, first), size), first);
  if (bound.max >= 0)
    return mop_dim_fresh (mop_dim_range (first.min, last.max));
  if (!forward && mop_dim_same (bound, first))
    return last;
  position =
      mop_dim_subtract (size, mop_dim_minimum (mop_dim_subtract (mop_dim (0), bound), reach));
  position.min = MAX (position.min, first.min);
  return position;
}

/* Unlike NumPy, the runtime starts at the first element if a backward slice starts before it. */
static MopDim
clamp_start (MopDim start, MopDim size, gboolean forward)
{
  return clamp_bound (start, size, forward, forward ? size : mop_dim_maximum (size, mop_dim (1)));
}

static MopDim
clamp_stop (MopDim stop, MopDim size, gboolean forward)
{
  return clamp_bound (stop, size, forward, forward ? size : mop_dim_add (size, mop_dim (1)));
}

/* Whether it counts from the same end of the axis, however the model is reshaped. */
static gboolean
keeps_its_side (MopDim bound)
{
  return mop_dim_is_fixed (bound) || mop_dim_sign (bound) != MOP_ANY_SIGN;
}

static MopDim
slice_length (MopDim size, MopDim start, MopDim stop, MopDim step)
{
  gboolean forward = step.min > 0;
  gboolean lasts = mop_dim_is_fixed (step) && keeps_its_side (start) && keeps_its_side (stop);

  if (!mop_dim_is_static (step))
    return mop_dim_up_to (size);
  start = clamp_start (start, size, forward);
  stop = clamp_stop (stop, size, forward);

  MopDim span = forward ? mop_dim_subtract (stop, start) : mop_dim_subtract (start, stop);
  MopDim length =
      mop_dim_divide_up (mop_dim_same (span, size) ? size : mop_dim_maximum (span, mop_dim (0)),
                         ABS (CLAMP (step.min, -(G_MAXINT64 / 4), G_MAXINT64 / 4)));

  return lasts ? length : mop_dim_fresh (length);
}

static gboolean
check_slice_operands (MopBuilder *b, const MopNode *node)
{
  MopDim length = mop_dim_range (0, MOP_MAX_RANK);

  for (guint i = 1; i < node->n_inputs; i++)
    if (!mop_check_integers (b, node, i) || !mop_check_rank (b, node, i, 1, 1))
      return FALSE;
    else if (!mop_dim_merge (length, mop_dim_of (mop_input (node, i), 0), &length))
      return mop_infer_fail (b, node,
                             "the starts, stops, steps and axes are not short lists of one length");
  return TRUE;
}

static void
slice_infer (MopBuilder *b, MopNode *node)
{
  const MopValue *x = mop_input (node, 0);
  MopShapeBuffer shape;
  SliceBounds bounds;
  guint set;

  if (!check_slice_operands (b, node))
    return;
  get_slice_bounds (node, &bounds);
  mop_shape_buffer_init (&shape, x->shape);
  if (bounds.n < 0)
    for (gint i = 0; i < shape.rank; i++)
      shape.dims[i] = mop_dim_up_to (shape.dims[i]);
  else if (shape.rank >= 0
           && mop_check_axes (b, node, (MopInts){ bounds.axes, bounds.n }, shape.rank, &set))
    for (gint i = 0; i < bounds.n; i++)
      {
        gint64 axis = bounds.axes[i];

        if (axis < 0 || mop_dim_is (bounds.steps.dims[i], 0))
          mop_infer_fail (b, node, axis < 0 ? "an axis is out of range" : "a step is 0");
        else
          shape.dims[axis] = slice_length (shape.dims[axis], bounds.starts.dims[i],
                                           bounds.stops.dims[i], bounds.steps.dims[i]);
      }
  mop_infer_output (b, node, 0, x->dtype, mop_shape_of_buffer (&shape));
}

static gint64
slice_start (const MopNode *node, const SliceBounds *bounds, gint i)
{
  MopDim size = mop_dim_of (mop_input (node, 0), bounds->axes[i]);
  gint64 start = clamp_start (bounds->starts.dims[i], size, bounds->steps.dims[i].min > 0).min;

  return mop_size_of (&node->outputs[0], bounds->axes[i]) > 0 ? start : 0;
}

static MopTensor *
slice_fold (const MopNode *node, guint output)
{
  MopTensor *tensor = mop_tensor_ref (mop_input (node, 0)->tensor);
  SliceBounds bounds;

  get_slice_bounds (node, &bounds);
  for (gint i = 0; i < bounds.n; i++)
    {
      g_autoptr (MopTensor) whole = tensor;
      gint64 length = mop_size_of (&node->outputs[0], bounds.axes[i]);

      tensor = mop_tensor_slice (whole, (guint)bounds.axes[i], slice_start (node, &bounds, i),
                                 length > 1 ? bounds.steps.dims[i].min : 1, length);
    }
  return tensor;
}

/* Pad */

static void
pad_infer (MopBuilder *b, MopNode *node)
{
  const MopValue *x = mop_input (node, 0);
  MopShapeBuffer before, after, shape;

  if (!mop_infer_numbers (b, node, 1, &before) || !mop_infer_numbers (b, node, 2, &after)
      || !mop_check_same_dtype (b, node, 3, 0) || !mop_check_rank (b, node, 3, 0, 0))
    return;
  mop_shape_buffer_init_rank (&shape, MAX (mop_rank (x), MAX (before.rank, after.rank)));
  if (before.rank >= 0 && after.rank >= 0)
    {
      if (before.rank != after.rank)
        mop_infer_fail (b, node, "%d amounts before do not match %d after", before.rank,
                        after.rank);
      else if (mop_check_rank (b, node, 0, before.rank, before.rank))
        for (gint i = 0; i < shape.rank; i++)
          shape.dims[i] =
              mop_dim_add (mop_dim_of (x, i), mop_dim_add (before.dims[i], after.dims[i]));
    }
  mop_infer_output (b, node, 0, x->dtype, mop_shape_of_buffer (&shape));
}

/* Takes @x over. */
static MopTensor *
pad_axis (MopTensor *x, MopTensor *filler, guint axis, gint64 before, gint64 after)
{
  g_autoptr (MopTensor) inner = x;
  MopInts shape = x->shape;
  gint64 sizes[MOP_MAX_RANK];

  memcpy (sizes, shape.at, shape.n * sizeof *sizes);
  shape.at = sizes;
  sizes[axis] = before;

  g_autoptr (MopTensor) head = mop_tensor_broadcast (filler, shape);

  sizes[axis] = after;

  g_autoptr (MopTensor) tail = mop_tensor_broadcast (filler, shape);

  return mop_tensor_concat ((MopTensor *[]){ head, inner, tail }, 3, axis);
}

static MopTensor *
pad_fold (const MopNode *node, guint output)
{
  g_autoptr (MopTensor) x = mop_tensor_ref (mop_input (node, 0)->tensor);
  g_autoptr (MopTensor) nothing = mop_tensor_new (MOP_U8, MOP_NO_INTS, &(guint8){ 0 });
  g_autoptr (MopTensor) filler =
      mop_tensor_cast (node->n_inputs > 3 ? mop_input (node, 3)->tensor : nothing, x->dtype);
  MopInts before, after;

  if (MOP_ATTRS (node, Pad)->pad_mode != MOP_PAD_CONSTANT
      || !mop_value_get_ints (mop_input (node, 1), &before)
      || !mop_value_get_ints (mop_input (node, 2), &after))
    return NULL;
  for (guint axis = 0; x && axis < before.n; axis++)
    if (before.at[axis] < 0 || after.at[axis] < 0)
      return NULL;
    else if (before.at[axis] > 0 || after.at[axis] > 0)
      x = pad_axis (x, filler, axis, before.at[axis], after.at[axis]);
  return g_steal_pointer (&x);
}

#include "core/ops/define.h"

#include "core/ops/slicing.def"
