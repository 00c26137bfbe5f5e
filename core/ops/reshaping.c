#include "core/graph/idioms.h"
#include "core/ops/infer.h"

#define MAX_TRACED 128

static void
output_like_input (MopBuilder *b, MopNode *node, const MopShapeBuffer *shape)
{
  mop_infer_output (b, node, 0, mop_input (node, 0)->dtype, mop_shape_of_buffer (shape));
}

/* ShapeOf */

static void
shape_of_infer (MopBuilder *b, MopNode *node)
{
  gint rank = mop_rank (mop_input (node, 0));
  MopDType dtype = MOP_ATTRS (node, ShapeOf)->output_type;

  if (dtype != MOP_I64 && dtype != MOP_I32)
    mop_infer_fail (b, node, "a shape is i32 or i64, not %s", mop_dtype_name (dtype));
  mop_infer_output (b, node, 0, dtype, MOP_SHAPE (rank < 0 ? mop_dim_any () : mop_dim (rank)));
}

static gboolean
shape_of_track (const MopNode *node, guint output, MopDim *elements, gint count)
{
  for (gint i = 0; i < count; i++)
    elements[i] = mop_dim_of (mop_input (node, 0), i);
  return TRUE;
}

/* Views */

static MopTensor *
view_fold (const MopNode *node, guint output)
{
  gint64 sizes[MOP_MAX_RANK];

  return mop_tensor_reshape (mop_input (node, 0)->tensor, mop_output_sizes (node, 0, sizes));
}

/* The product of the sizes other than those in @skipped. */
static MopDim
count_without (MopShape shape, guint skipped)
{
  MopDim count = shape.rank == MOP_UNKNOWN_RANK ? mop_dim_any () : mop_dim (1);

  for (gint i = 0; i < shape.rank; i++)
    if (!(skipped & 1U << i))
      count = mop_dim_multiply (count, shape.dims[i]);
  return count;
}

static void
fail_reshape (MopBuilder *b, const MopNode *node, const MopShapeBuffer *target)
{
  g_autoptr (GString) text = g_string_new (NULL);

  mop_shape_append_to_string (mop_shape_of_buffer (target), text);
  mop_infer_fail (b, node, "%s cannot be reshaped to [%s]", mop_type_text (b, mop_input (node, 0)),
                  text->str);
}

/* Whether the target states every size, and their product is the number of elements by its very
 * formula. A 0 among them then means that the operand is empty, and copying a size in its place is
 * an error unless the result stays empty. */
static gboolean
accounts_for_all (const MopValue *x, const MopShapeBuffer *target, gboolean special_zero)
{
  MopDim count = mop_dim (1);

  for (gint i = 0; i < target->rank; i++)
    count = mop_dim_multiply (count, special_zero && mop_dim_same (target->dims[i], mop_dim (0))
                                         ? mop_dim_of (x, i)
                                         : target->dims[i]);
  return mop_dim_same (count, mop_shape_count (x->shape));
}

/* The operand that @node has @dim from, or NULL: a list that holds it, or a tensor with it on some
 * axis, which goes into *@axis. */
static const MopValue *
find_in_operands (const MopNode *node, MopDim dim, gint *axis)
{
  for (guint i = 0; i < MIN (node->n_inputs, MOP_SMALL_COUNT); i++)
    {
      const MopValue *x = mop_input (node, i);

      for (gint place = -mop_rank (x); place < 0; place++)
        if (mop_dim_same (mop_dim_of (x, place), dim))
          {
            *axis = place;
            return x;
          }
      for (gint j = x->elements ? mop_value_count_elements (x) : 0; j-- > 0;)
        if (mop_dim_same (x->elements[j], dim))
          return x;
    }
  return NULL;
}

/* Whether @axis of @x, counted from the end, is 0 whenever @size is: it is in proportion to that,
 * or was broadcast against it. @budget limits the nodes that are looked at, and so the depth. */
static gboolean
vanishes_with (const MopValue *x, gint axis, MopDim size, gint *budget)
{
  MopDim dim = mop_dim_of (x, axis);

  if (dim.symbol == 0)
    return mop_dim_is (dim, 0);
  if (mop_dim_same (dim, size) || mop_dim_is_fixed (mop_dim_divide_exactly (dim, size))
      || mop_dim_is_fixed (mop_dim_divide_exactly (size, dim)))
    return TRUE;
  for (const MopValue *from; --*budget > 0 && (from = find_in_operands (x->node, dim, &axis));)
    x = from;

  const MopNode *node = x->node;
  gboolean broadcasts =
      mop_node_has (node, MOP_ELEMENTWISE) || node->op == MOP_OP_Broadcast
      || (node->op == MOP_OP_MatMul && axis < -2 && mop_rank (mop_input (node, 0)) > 1
          && mop_rank (mop_input (node, 1)) > 1);
  guint n_data = node->op == MOP_OP_Broadcast ? 1 : node->n_inputs;

  for (guint i = 0; i < n_data && broadcasts && *budget > 0; i++)
    if (vanishes_with (mop_input (node, i), axis, size, budget))
      return TRUE;
  return FALSE;
}

/* Whether a computed @size stands for itself under any input shapes, and never for "the rest" or
 * for "as on this axis of the operand". */
static gboolean
is_literal (const MopNode *node, gint axis, MopDim size)
{
  const MopValue *x = mop_input (node, 0);
  gboolean may_copy =
      MOP_ATTRS (node, Reshape)->special_zero && (mop_rank (x) < 0 || axis < mop_rank (x));

  if (mop_dim_sign (size) == MOP_NOT_NEGATIVE && may_copy)
    return mop_rank (x) > 0 && vanishes_with (x, axis - mop_rank (x), size, &(gint){ MAX_TRACED });
  return mop_dim_sign (size) != MOP_ANY_SIGN || mop_dim_same (size, mop_dim_of (x, axis));
}

/* What @size, which is not negative now, comes to on @axis. */
static MopDim
resolve_size (const MopNode *node, gint axis, MopDim size, gboolean accounted)
{
  MopDim own = mop_dim_of (mop_input (node, 0), axis), present = size;

  if (MOP_ATTRS (node, Reshape)->special_zero && size.min == 0)
    present = size.max == 0 ? own : mop_dim_either (size, own);
  if (mop_dim_is_fixed (size))
    return present;
  if ((accounted && size.max > 0) || is_literal (node, axis, size))
    return size;
  return mop_dim_derive (present, MOP_OP_Reshape, size, own);
}

/* The size for the -1 on axis @rest. Axes in @copied cancel even if they are empty. */
static gboolean
infer_rest (const MopValue *x, MopShapeBuffer *shape, gint rest, guint copied)
{
  MopDim total = count_without (x->shape, copied);
  MopDim placed = count_without (mop_shape_of_buffer (shape), copied | 1U << rest);

  shape->dims[rest] =
      mop_dim_is (placed, 0) ? mop_dim_any () : mop_dim_divide_exactly (total, placed);
  if (!mop_dim_is_static (total) || !mop_dim_is_static (placed))
    return TRUE;
  return placed.min == 0 ? total.min == 0 : total.min % placed.min == 0;
}

static void
reshape_infer (MopBuilder *b, MopNode *node)
{
  const MopValue *x = mop_input (node, 0);
  gboolean special_zero = MOP_ATTRS (node, Reshape)->special_zero;
  MopShapeBuffer target, shape;
  MopDim count;
  guint copied = 0;
  gint rest = -1;
  gboolean fits = TRUE, copies_for_now = FALSE;

  if (!mop_infer_numbers (b, node, 1, &target))
    return;

  gboolean accounted = accounts_for_all (x, &target, special_zero);

  shape.rank = target.rank;
  for (gint i = 0; i < target.rank; i++)
    {
      MopDim size = target.dims[i];

      shape.dims[i] = size.min >= 0 ? resolve_size (node, i, size, accounted) : mop_dim_any ();
      if (size.max < 0)
        {
          fits &= size.max == -1 && rest < 0;
          rest = i;
        }
      else if (special_zero && mop_dim_is (size, 0))
        {
          fits &= mop_rank (x) == MOP_UNKNOWN_RANK || i < mop_rank (x);
          copied |= 1U << i;
          copies_for_now |= !mop_dim_same (shape.dims[i], mop_dim_of (x, i));
        }
    }

  if (rest >= 0)
    fits &= infer_rest (x, &shape, rest, copied);
  else
    fits &= mop_dim_merge (mop_shape_count (x->shape),
                           mop_shape_count (mop_shape_of_buffer (&shape)), &count);
  if (rest >= 0 && copies_for_now)
    shape.dims[rest] = mop_dim_fresh (shape.dims[rest]);

  if (fits)
    output_like_input (b, node, &shape);
  else
    fail_reshape (b, node, &target);
}

/* The axes in operand 1, if they are known; FALSE too once the builder has failed. */
static gboolean
get_axes (MopBuilder *b, const MopNode *node, MopInts *axes)
{
  return mop_check_integers (b, node, 1) && mop_check_rank (b, node, 1, 0, 1)
         && mop_value_get_ints (mop_input (node, 1), axes);
}

/* Any shape with @sign times as many more axes as operand 1 lists. */
static void
output_any_sizes (MopBuilder *b, MopNode *node, gint sign)
{
  gint rank = mop_rank (mop_input (node, 0)),
       n_axes = mop_value_count_elements (mop_input (node, 1));
  MopShapeBuffer shape;

  mop_shape_buffer_init_rank (&shape,
                              rank < 0 || n_axes < 0 ? MOP_UNKNOWN_RANK : rank + sign * n_axes);
  output_like_input (b, node, &shape);
}

static void
squeeze_infer (MopBuilder *b, MopNode *node)
{
  const MopValue *x = mop_input (node, 0);
  MopShapeBuffer shape = { .rank = 0 };
  MopInts axes = MOP_NO_INTS;
  guint set;

  if (mop_rank (x) == MOP_UNKNOWN_RANK || (node->n_inputs > 1 && !get_axes (b, node, &axes)))
    {
      output_any_sizes (b, node, -1);
      return;
    }
  if (!mop_check_axes (b, node, axes, mop_rank (x), &set))
    return;
  for (gint i = 0; i < mop_rank (x); i++)
    {
      MopDim dim = mop_dim_of (x, i);
      gboolean may_be_one = dim.min <= 1 && dim.max >= 1;

      if (set & 1U << i && !may_be_one)
        mop_infer_fail (b, node, "axis %d of %s is not 1", i, mop_type_text (b, x));
      else if (axes.n == 0 && may_be_one && !mop_dim_is_static (dim))
        shape.rank = MOP_UNKNOWN_RANK;
      else if (axes.n == 0 ? !may_be_one : !(set & 1U << i))
        mop_shape_buffer_append (&shape, dim);
    }
  output_like_input (b, node, &shape);
}

static void
unsqueeze_infer (MopBuilder *b, MopNode *node)
{
  const MopValue *x = mop_input (node, 0);
  MopShapeBuffer shape;
  MopInts axes;
  guint set;

  if (mop_rank (x) == MOP_UNKNOWN_RANK || !get_axes (b, node, &axes))
    {
      output_any_sizes (b, node, 1);
      return;
    }
  shape.rank = mop_rank (x) + (gint)axes.n;
  if (!mop_check_axes (b, node, axes, shape.rank, &set))
    return;
  for (gint i = 0, old = 0; i < shape.rank; i++)
    shape.dims[i] = set & 1U << i ? mop_dim (1) : mop_dim_of (x, old++);
  output_like_input (b, node, &shape);
}

static void
align_operand_infer (MopBuilder *b, MopNode *node)
{
  const MopAlignOperandAttrs *attrs = MOP_ATTRS (node, AlignOperand);
  const MopValue *x = mop_input (node, 0);
  MopShapeBuffer shape;

  if (mop_rank (x) == MOP_UNKNOWN_RANK || attrs->axis < 0 || attrs->rank < 0
      || attrs->axis > attrs->rank - mop_rank (x))
    {
      mop_infer_fail (b, node,
                      "%s does not fit from axis %" G_GINT64_FORMAT " of %" G_GINT64_FORMAT,
                      mop_type_text (b, x), attrs->axis, attrs->rank);
      return;
    }
  mop_shape_buffer_init_rank (&shape, attrs->rank);
  for (gint i = 0; i < MIN (shape.rank, MOP_MAX_RANK); i++)
    shape.dims[i] = i >= attrs->axis && i < attrs->axis + mop_rank (x)
                        ? mop_dim_of (x, i - attrs->axis)
                        : mop_dim (1);
  output_like_input (b, node, &shape);
}

static MopValue *
align_operand_lower (MopBuilder *b, const MopNode *node)
{
  const MopAlignOperandAttrs *attrs = MOP_ATTRS (node, AlignOperand);
  MopValue *x = mop_input (node, 0);
  gint64 axes[MOP_MAX_RANK];
  guint n_axes = 0;

  for (gint64 axis = 0; axis < attrs->rank; axis++)
    if (axis < attrs->axis || axis >= attrs->axis + mop_rank (x))
      axes[n_axes++] = axis;
  return mop_add_axes (b, x, (MopInts){ axes, n_axes });
}

/* Permutations */

/* The order of a Transpose of a known rank, with the empty one spelt out. */
static gboolean
get_order (const MopNode *node, gint64 *reversed, MopInts *order)
{
  gint rank = mop_rank (mop_input (node, 0));

  if (!mop_value_get_ints (mop_input (node, 1), order))
    return FALSE;
  if (order->n > 0)
    return TRUE;
  for (gint i = 0; i < rank; i++)
    reversed[i] = rank - 1 - i;
  *order = (MopInts){ reversed, MAX (rank, 0) };
  return rank != MOP_UNKNOWN_RANK;
}

static void
transpose_infer (MopBuilder *b, MopNode *node)
{
  const MopValue *x = mop_input (node, 0);
  gint64 reversed[MOP_MAX_RANK];
  MopShapeBuffer shape;
  MopInts order;
  guint set;

  if (!mop_check_integers (b, node, 1) || !mop_check_rank (b, node, 1, 1, 1))
    return;
  mop_shape_buffer_init_rank (&shape, mop_rank (x));
  if (get_order (node, reversed, &order))
    {
      shape.rank = (gint)order.n;
      if (!mop_check_rank (b, node, 0, shape.rank, shape.rank)
          || !mop_check_axes (b, node, order, shape.rank, &set))
        return;
      for (guint i = 0; i < order.n; i++)
        if (order.at[i] < 0)
          mop_infer_fail (b, node, "the order holds a negative axis");
        else
          shape.dims[i] = mop_dim_of (x, order.at[i]);
    }
  output_like_input (b, node, &shape);
}

static MopTensor *
transpose_fold (const MopNode *node, guint output)
{
  gint64 reversed[MOP_MAX_RANK];
  MopInts order;

  return get_order (node, reversed, &order)
             ? mop_tensor_transpose (mop_input (node, 0)->tensor, order)
             : NULL;
}

static void
swap_axes_infer (MopBuilder *b, MopNode *node)
{
  const MopSwapAxesAttrs *attrs = MOP_ATTRS (node, SwapAxes);
  const MopValue *x = mop_input (node, 0);
  MopShapeBuffer shape;

  if (mop_rank (x) == MOP_UNKNOWN_RANK)
    {
      mop_refuse (b, "the axes of a tensor of unknown rank cannot be swapped");
      return;
    }
  mop_shape_buffer_init (&shape, x->shape);
  shape.dims[attrs->first] = mop_dim_of (x, attrs->second);
  shape.dims[attrs->second] = mop_dim_of (x, attrs->first);
  output_like_input (b, node, &shape);
}

static MopValue *
swap_axes_lower (MopBuilder *b, const MopNode *node)
{
  const MopSwapAxesAttrs *attrs = MOP_ATTRS (node, SwapAxes);
  MopValue *x = mop_input (node, 0);
  gint64 order[MOP_MAX_RANK];

  for (gint i = 0; i < mop_rank (x); i++)
    order[i] = i == attrs->first ? attrs->second : i == attrs->second ? attrs->first : i;
  return mop_permute (b, x, (MopInts){ order, mop_rank (x) });
}

#include "core/ops/define.h"

#include "core/ops/reshaping.def"
