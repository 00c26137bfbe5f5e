#include "core/ops/infer.h"

#include "core/graph/private.h"

gboolean
mop_infer_fail (MopBuilder *b, const MopNode *node, const char *format, ...)
{
  const char *op = mop_node_info (node)->name;
  va_list arguments;

  va_start (arguments, format);

  g_autofree char *message = g_strdup_vprintf (format, arguments);

  va_end (arguments);
  if (g_strcmp0 (op, b->origin.op) == 0)
    mop_fail (b, "%s", message);
  else
    mop_fail (b, "%s: %s", op, message);
  return FALSE;
}

static gboolean
check_rank_limit (MopBuilder *b, gint64 rank)
{
  if (rank > MOP_MAX_RANK)
    mop_builder_fail (b, MOP_ERROR_LIMIT,
                      "a tensor of %" G_GINT64_FORMAT " axes is past the limit of %d", rank,
                      MOP_MAX_RANK);
  return rank <= MOP_MAX_RANK;
}

static gboolean
says_no_more (MopShape shape, MopShape other)
{
  for (gint i = 0; i < shape.rank && shape.rank == other.rank; i++)
    {
      MopDim one = shape.dims[i], two = other.dims[i];

      if (one.min != two.min || one.max != two.max || one.symbol != two.symbol
          || mop_dim_sign (one) > mop_dim_sign (two))
        return FALSE;
    }
  return shape.rank == other.rank;
}

void
mop_infer_output (MopBuilder *b, MopNode *node, guint index, MopDType dtype, MopShape shape)
{
  MopValue *value = &node->outputs[index];
  MopShape first = node->n_inputs > 0 ? mop_input (node, 0)->shape : MOP_ANY_SHAPE;

  if (!check_rank_limit (b, shape.rank))
    return;
  value->dtype = dtype;
  value->shape = first;
  if (says_no_more (shape, first))
    return;

  value->shape = mop_graph_copy_shape (node->graph, shape);
  for (gint axis = 0; axis < shape.rank; axis++)
    {
      MopDim *dim = (MopDim *)&value->shape.dims[axis];

      if (dim->max < 0 || dim->min == MOP_UNBOUNDED)
        mop_infer_fail (b, node, "axis %d of the result would have %s size", axis,
                        dim->max < 0 ? "a negative" : "an overflowing");
      if (dim->symbol == 0 && !mop_dim_is_static (*dim))
        *dim = mop_dim_fresh (*dim);
      dim->min = MAX (dim->min, 0);
      *dim = mop_dim_with_sign (*dim, MOP_NOT_NEGATIVE);
    }
}

void
mop_infer_same (MopBuilder *b, MopNode *node)
{
  node->outputs[0].dtype = mop_input (node, 0)->dtype;
  node->outputs[0].shape = mop_input (node, 0)->shape;
}

gboolean
mop_infer_broadcast_shape (MopBuilder *b, const MopNode *node, guint first, MopShapeBuffer *shape)
{
  mop_shape_buffer_init (shape, mop_input (node, first)->shape);
  for (guint i = first + 1; i < node->n_inputs; i++)
    if (!mop_shape_broadcast (mop_shape_of_buffer (shape), mop_input (node, i)->shape, shape))
      return mop_infer_fail (b, node, "%s and %s do not broadcast",
                             mop_type_text (b, mop_input (node, i - 1)),
                             mop_type_text (b, mop_input (node, i)));
  return TRUE;
}

void
mop_infer_broadcast (MopBuilder *b, MopNode *node)
{
  MopShapeBuffer shape;

  for (guint i = 1; i < node->n_inputs; i++)
    if (!mop_check_same_dtype (b, node, i, 0))
      return;
  if (mop_infer_broadcast_shape (b, node, 0, &shape))
    mop_infer_output (b, node, 0, mop_input (node, 0)->dtype, mop_shape_of_buffer (&shape));
}

static const char *
operand_name (const MopNode *node, guint index)
{
  const MopOpInfo *info = mop_node_info (node);

  return info->inputs[MIN (index, info->n_inputs - 1)];
}

gboolean
mop_check_rank (MopBuilder *b, const MopNode *node, guint index, gint min, gint max)
{
  const MopValue *x = mop_input (node, index);

  if (!x || mop_rank (x) == MOP_UNKNOWN_RANK || (mop_rank (x) >= min && mop_rank (x) <= max))
    return TRUE;
  return mop_infer_fail (b, node, "'%s' is %s, but must have %s%d axes", operand_name (node, index),
                         mop_type_text (b, x),
                         min == max           ? ""
                         : mop_rank (x) < min ? "at least "
                                              : "at most ",
                         mop_rank (x) < min ? min : max);
}

gboolean
mop_check_integers (MopBuilder *b, const MopNode *node, guint index)
{
  const MopValue *x = mop_input (node, index);

  return !x || mop_dtype_is_integer (x->dtype)
         || mop_infer_fail (b, node, "'%s' is %s, but must hold integers",
                            operand_name (node, index), mop_type_text (b, x));
}

gboolean
mop_check_same_dtype (MopBuilder *b, const MopNode *node, guint index, guint other)
{
  const MopValue *x = mop_input (node, other), *y = mop_input (node, index);

  return !x || !y || x->dtype == y->dtype
         || mop_infer_fail (b, node, "%s and %s differ in element type", mop_type_text (b, x),
                            mop_type_text (b, y));
}

gboolean
mop_check_axis (MopBuilder *b, const MopNode *node, gint64 *axis, gint rank)
{
  if (*axis < -rank || *axis >= rank)
    return mop_infer_fail (b, node, "there is no axis %" G_GINT64_FORMAT " among %d", *axis, rank);
  if (*axis < 0)
    *axis += rank;
  return TRUE;
}

gboolean
mop_check_axes (MopBuilder *b, const MopNode *node, MopInts axes, gint rank, guint *set)
{
  *set = 0;
  if (!check_rank_limit (b, rank))
    return FALSE;
  for (guint i = 0; i < axes.n; i++)
    {
      gint64 axis = axes.at[i];

      if (!mop_check_axis (b, node, &axis, rank))
        return FALSE;
      if (*set & 1U << axis)
        return mop_infer_fail (b, node, "axis %" G_GINT64_FORMAT " is listed twice", axis);
      *set |= 1U << axis;
    }
  return TRUE;
}

gboolean
mop_infer_numbers (MopBuilder *b, const MopNode *node, guint index, MopShapeBuffer *numbers)
{
  const MopValue *x = mop_input (node, index);
  MopDim elements[MOP_SMALL_COUNT];

  if (!mop_check_integers (b, node, index) || !mop_check_rank (b, node, index, 0, 1)
      || !check_rank_limit (b, mop_size_of (x, 0)))
    return FALSE;
  mop_shape_buffer_init (numbers, (MopShape){ elements, mop_value_get_elements (x, elements) });
  return TRUE;
}

gboolean
mop_infer_sizes (MopBuilder *b, const MopNode *node, guint index, MopShapeBuffer *sizes)
{
  if (!mop_infer_numbers (b, node, index, sizes))
    return FALSE;
  for (MopDim *size = sizes->dims; size < sizes->dims + MAX (sizes->rank, 0); size++)
    {
      if (size->max < 0)
        return mop_infer_fail (b, node, "'%s' holds the negative size %" G_GINT64_FORMAT,
                               operand_name (node, index), size->max);
      size->min = MAX (size->min, 0);
    }
  return TRUE;
}

gint
mop_track_operand (const MopNode *node, guint index, MopDim *elements)
{
  const MopValue *x = mop_input (node, index);

  return mop_rank (x) <= 1 && mop_shape_is_fixed (x->shape) ? mop_value_get_elements (x, elements)
                                                            : -1;
}
