#include "core/rewrite/relayout.h"

/* What the operands of an op are, one letter each; the last repeats.
 *   d  data, broadcast by NumPy's rule    a  constant axes
 *   p  one number for each axis           -  something that no layout changes
 * AXIS attributes are remapped for every op. */
static const char *
get_roles (const MopNode *node)
{
  switch (node->op)
    {
    case MOP_OP_Concat:
    case MOP_OP_LogSoftmax:
    case MOP_OP_ShuffleChannels:
    case MOP_OP_Softmax:
      return "d";
    case MOP_OP_FullyConnected:
      return "d-";
    case MOP_OP_CumSum:
    case MOP_OP_MVN:
    case MOP_OP_NormalizeL2:
    case MOP_OP_Split:
    case MOP_OP_VariadicSplit:
      return node->n_inputs > 1 ? "da-" : NULL;
    case MOP_OP_Interpolate:
      return node->n_inputs > 2 ? "d-a" : NULL;
    case MOP_OP_Slice:
      return node->n_inputs > 4 ? "d---a" : NULL;
    case MOP_OP_Pad:
    case MOP_OP_Tile:
      return "dpp-";
    default:
      return mop_node_has (node, MOP_ELEMENTWISE) ? "d"
             : mop_node_has (node, MOP_REDUCES)   ? "da"
                                                  : NULL;
    }
}

static char
get_role (const MopNode *node, guint index)
{
  const char *roles = get_roles (node);

  return roles[MIN (index, strlen (roles) - 1)];
}

gint
mop_relayout_rank (const MopNode *node)
{
  return mop_rank (mop_node_has (node, MOP_REDUCES) ? mop_input (node, 0) : &node->outputs[0]);
}

gboolean
mop_follows_layout (const MopNode *node, guint index)
{
  return get_role (node, index) == 'd'
         && mop_rank (mop_input (node, index)) == mop_relayout_rank (node);
}

static gboolean
is_one_number (const MopValue *value)
{
  return mop_dim_same (mop_shape_count (value->shape), mop_dim (1));
}

/* A layer, or a layer normalization. Either is fast only along the last axis, where it is. */
static gboolean
works_on_vectors (const MopNode *node)
{
  MopInts axes;

  return node->op == MOP_OP_FullyConnected
         || (node->op == MOP_OP_MVN && mop_value_is_constant (mop_input (node, 1))
             && mop_value_get_ints (mop_input (node, 1), &axes) && axes.n == 1
             && (axes.at[0] == -1 || axes.at[0] == mop_relayout_rank (node) - 1));
}

gboolean
mop_works_on_pixels (const MopNode *node)
{
  if (!works_on_vectors (node) || mop_relayout_rank (node) != 4
      || !mop_dim_is_fixed (mop_dim_of (mop_input (node, 0), -1))
      || !mop_dtype_is_float (node->outputs->dtype) || node->outputs->dtype == MOP_F64)
    return FALSE;
  /* No window fits into an empty image. */
  if (mop_shape_count (mop_input (node, 0)->shape).max == 0)
    return FALSE;
  /* Narrow weights stay narrow only in a FullyConnected. */
  for (guint i = 1; i < node->n_inputs; i++)
    if (!mop_value_is (mop_input (node, i), MOP_OP_Const))
      return FALSE;
  return node->n_inputs < 3 || mop_rank (mop_input (node, 2)) == 1;
}

gboolean
mop_can_relayout (const MopNode *node)
{
  if (!get_roles (node) || works_on_vectors (node) || mop_relayout_rank (node) < 2
      || mop_value_is_constant (&node->outputs[0]))
    return FALSE;
  for (guint i = 0; i < node->n_inputs; i++)
    {
      const MopValue *operand = mop_input (node, i);
      char role = get_role (node, i);
      MopInts axes;

      if (role == 'd' && !mop_follows_layout (node, i) && operand->knowledge != MOP_STORABLE
          && !is_one_number (operand))
        return FALSE;
      if (role == 'p' && mop_size_of (operand, 0) != mop_rank (mop_input (node, 0)))
        return FALSE;
      if (role == 'a' && !(mop_value_is_constant (operand) && mop_value_get_ints (operand, &axes)))
        return FALSE;
    }
  return TRUE;
}

/* Where the axes that operand @index lists are in @layout. */
static MopOrder
map_axes (const MopNode *node, guint index, const MopOrder *layout)
{
  MopOrder places = mop_order_invert (layout), mapped;
  MopInts axes;

  mop_value_get_ints (mop_input (node, index), &axes);
  mapped.n = MIN (axes.n, layout->n);
  for (guint i = 0; i < mapped.n; i++)
    mapped.at[i] = places.at[(guint64)(axes.at[i] + layout->n) % layout->n];
  return mapped;
}

gboolean
mop_relayout_suits (const MopNode *node, const MopOrder *layout)
{
  if (works_on_vectors (node))
    return mop_ints_equal (MOP_ORDER_INTS (*layout), MOP_INTS (0, 3, 1, 2));
  if (node->op != MOP_OP_MVN && node->op != MOP_OP_Interpolate)
    return TRUE;

  /* Both want the last axes, in order. */
  MopOrder axes = map_axes (node, node->n_inputs - 1, layout);

  for (guint i = 0; i < axes.n; i++)
    if (axes.at[i] != layout->n - axes.n + i)
      return FALSE;
  return TRUE;
}

MopOrder
mop_relayout_undo (const MopNode *node, const MopOrder *layout)
{
  MopOrder back = mop_order_invert (layout);

  if (!mop_node_has (node, MOP_REDUCES) || MOP_ATTRS (node, Reduce)->keep_dims)
    return back;

  MopOrder reduced = map_axes (node, 1, layout);
  guint dropped = 0;

  for (guint i = 0; i < reduced.n; i++)
    dropped |= 1U << reduced.at[i];
  return mop_order_without (&back, dropped);
}

static MopValue *
adapt_operand (MopBuilder *b, const MopNode *node, guint index, const MopOrder *layout)
{
  MopValue *operand = mop_input (node, index);
  gint missing = (gint)layout->n - mop_rank (operand);
  MopOrder axes;

  switch (get_role (node, index))
    {
    case 'd':
      if (missing > 0 && is_one_number (operand))
        return operand;
      return mop_permute_merging (
          b, missing > 0 ? mop_unsqueeze (b, operand, mop_axis_range (b, 0, missing)) : operand,
          layout);
    case 'a':
      axes = map_axes (node, index, layout);
      return mop_rank (operand) == 0 ? mop_index (b, axes.at[0])
                                     : mop_vector (b, MOP_ORDER_INTS (axes));
    case 'p':
      return mop_take (b, operand, mop_vector (b, MOP_ORDER_INTS (*layout)), 0);
    default:
      return operand;
    }
}

/* Besides axes, the only lists among these ops' attributes are Interpolate's pads, one for each
 * axis. */
static void
adapt_attrs (MopBuilder *b, const MopNode *node, const MopOrder *layout, MopAttr *attrs)
{
  const MopOpInfo *info = mop_node_info (node);

  for (guint i = 0; i < info->n_attrs; i++)
    {
      attrs[i] = ((const MopAttr *)node->attrs)[i];
      if (info->attrs[i].kind == MOP_ATTR_AXIS)
        attrs[i].integer = mop_order_invert (layout).at[attrs[i].integer];
      if (info->attrs[i].kind == MOP_ATTR_INTS)
        {
          gint64 *numbers = mop_builder_alloc (b, layout->n * sizeof (gint64));

          for (guint axis = 0; axis < layout->n; axis++)
            numbers[axis] =
                layout->at[axis] < attrs[i].ints.n ? attrs[i].ints.at[layout->at[axis]] : 0;
          attrs[i].ints = (MopInts){ numbers, layout->n };
        }
    }
}

static void
merge_into_users (MopBuilder *b, MopValue *transposed)
{
  MopOrder order;

  for (MopUse *use = transposed->uses, *next; use; use = next)
    {
      next = use->next;
      if (mop_use_index (use) == 0 && mop_get_order (use->user, &order))
        mop_replace (b, &use->user->outputs[0], mop_permute_merging (b, transposed, &order));
    }
}

/* What the FullyConnected @layer does, to the channels-first image @x. */
static MopValue *
convolve_pixels (MopBuilder *b, const MopNode *layer, MopValue *x)
{
  MopValue *filter = mop_add_axes (b, mop_input (layer, 1), MOP_INTS (2, 3));
  MopValue *bias = mop_input (layer, 2);
  MopInts zeros = mop_repeat (b, 0, 2), ones = mop_repeat (b, 1, 2);

  x = mop_convolution (b, x, filter, ones, zeros, zeros, MOP_AUTO_PAD_EXPLICIT, ones);
  return bias ? mop_add (b, x, mop_add_axes (b, bias, MOP_INTS (0, 2, 3))) : x;
}

void
mop_relayout (MopBuilder *b, MopNode *node, const MopOrder *layout)
{
  g_autofree MopValue **operands = g_new (MopValue *, node->n_inputs);
  MopOrder back = mop_relayout_undo (node, layout);
  MopAttr attrs[MOP_MAX_ATTRS];

  mop_builder_continue_from (b, node);
  for (guint i = 0; i < node->n_inputs; i++)
    operands[i] = adapt_operand (b, node, i, layout);
  adapt_attrs (b, node, layout, attrs);

  MopValue *first = node->op == MOP_OP_FullyConnected
                        ? convolve_pixels (b, node, operands[0])
                        : mop_build (b, node->op, operands, node->n_inputs, attrs);

  for (guint i = 0; i < node->n_outputs; i++)
    if (node->outputs[i].n_uses > 0)
      {
        MopValue *restored = mop_permute (b, mop_sibling (b, first, i), MOP_ORDER_INTS (back));

        mop_replace (b, &node->outputs[i], restored);
        if (mop_value_is (restored, MOP_OP_Transpose))
          merge_into_users (b, restored);
      }
}
