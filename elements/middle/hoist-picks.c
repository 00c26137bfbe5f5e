/* A classifier reads one token of a transformer's output, and so does the choice of the next word.
 * What follows the last attention works on each token alone, so the token is picked before that.
 *
 * The ops that may be narrowed are found backward from the pick. One joins them once all its uses
 * have, which takes residual connections in. */
#include "elements/middle/common/affine.h"

typedef struct
{
  MopNode *node; /* a Gather or a Slice */
  gint axis;     /* counted from the end, as broadcasting does */
  MopDim length; /* of that axis before the pick */
} Pick;

static gint64
most_picked (const Pick *pick)
{
  const MopNode *node = pick->node;
  gint64 most = mop_dim_of (node->outputs, pick->axis).max, start, step;

  if (node->op == MOP_OP_Gather)
    return mop_shape_count (mop_input (node, 1)->shape).max;
  if (mop_value_get_int (mop_input (node, 1), &start) && start < 0 && start > -most
      && mop_value_get_int (mop_input (node, 3), &step) && step > 0)
    return -start;
  return most;
}

/* Picking from each operand costs more copies than picking from the result, so it must drop most.
 */
static gboolean
read_pick (MopNode *node, Pick *pick)
{
  const MopValue *x = mop_input (node, 0);
  gboolean gathers = node->op == MOP_OP_Gather;
  MopInts axes;

  if ((!gathers && node->op != MOP_OP_Slice) || mop_rank (x) < 2
      || !mop_value_get_ints (mop_input (node, gathers ? 2 : 4), &axes) || axes.n != 1)
    return FALSE;

  gint axis = (gint)axes.at[0] - (axes.at[0] < 0 ? 0 : mop_rank (x));
  gint n_indexed = gathers ? mop_rank (mop_input (node, 1)) : 1;

  if (n_indexed < 0 || n_indexed > 1 || (gathers && MOP_ATTRS (node, Gather)->batch_dims != 0))
    return FALSE;
  *pick = (Pick){ node, axis, mop_dim_of (x, axis) };
  return most_picked (pick) <= pick->length.max / 2;
}

/* Whether operand @index is one that varies along the picked axis, unless its size there is 1. */
static gboolean
is_picked_from (const Pick *pick, const MopNode *node, guint index)
{
  const MopValue *operand = mop_input (node, index);

  return (index == 0 || mop_node_has (node, MOP_ELEMENTWISE)) && mop_rank (operand) >= -pick->axis
         && !mop_dim_same (mop_dim_of (operand, pick->axis), mop_dim (1));
}

static gboolean
spans_other_axes (const Pick *pick, const MopNode *node)
{
  MopInts axes;

  if (!mop_value_is_constant (mop_input (node, 1))
      || !mop_value_get_ints (mop_input (node, 1), &axes))
    return FALSE;
  for (guint i = 0; i < axes.n; i++)
    if (axes.at[i] == pick->axis || axes.at[i] == pick->axis + mop_rank (node->outputs))
      return FALSE;
  return TRUE;
}

static gboolean
can_narrow (const Pick *pick, const MopNode *node)
{
  if (node->n_outputs != 1 || node->outputs->tensor
      || mop_rank (node->outputs) != mop_rank (mop_input (pick->node, 0)))
    return FALSE;
  for (guint i = 0; i < node->n_inputs; i++)
    if (is_picked_from (pick, node, i)
        && !mop_dim_same (mop_dim_of (mop_input (node, i), pick->axis), pick->length))
      return FALSE;
  if (node->op == MOP_OP_MVN
      || (mop_node_has (node, MOP_REDUCES) && MOP_ATTRS (node, Reduce)->keep_dims))
    return spans_other_axes (pick, node);
  if (node->op == MOP_OP_FullyConnected)
    return pick->axis != -1 && (node->n_inputs < 3 || mop_rank (mop_input (node, 2)) <= 1);
  return mop_node_has (node, MOP_ELEMENTWISE) && node->op != MOP_OP_PRelu;
}

/* Each op comes before those that compute its operands. Empty unless there is a layer to gain. */
static GPtrArray *
find_ops (const Pick *pick)
{
  g_autoptr (GHashTable) n_uses = g_hash_table_new (NULL, NULL);
  GPtrArray *ops = g_ptr_array_new ();
  gboolean has_layer = FALSE;

  for (guint next = 0; next <= ops->len; next++)
    {
      const MopNode *user = next == 0 ? pick->node : ops->pdata[next - 1];

      has_layer |= user->op == MOP_OP_FullyConnected;
      for (guint i = 0; i < user->n_inputs; i++)
        if (is_picked_from (pick, user, i))
          {
            MopValue *operand = mop_input (user, i);
            guint n = GPOINTER_TO_UINT (g_hash_table_lookup (n_uses, operand)) + 1;

            g_hash_table_insert (n_uses, operand, GUINT_TO_POINTER (n));
            if (n == operand->n_uses && can_narrow (pick, operand->node))
              g_ptr_array_add (ops, operand->node);
          }
    }
  g_ptr_array_set_size (ops, has_layer ? (gint)ops->len : 0);
  return ops;
}

/* The picked part of @value, which keeps the axis. */
static MopValue *
narrowed (MopBuilder *b, const Pick *pick, GHashTable *parts, MopValue *value)
{
  MopValue *part = g_hash_table_lookup (parts, value);

  if (part != NULL)
    return part;
  part = mop_raise_rank (b, value, mop_rank (mop_input (pick->node, 0)));
  part = pick->node->op == MOP_OP_Slice
             ? mop_rebuild_with_input (b, pick->node, 0, part)
             : mop_take (b, part, mop_as_vector (b, mop_input (pick->node, 1)),
                         pick->axis + mop_rank (part));
  g_hash_table_insert (parts, value, part);
  return part;
}

static void
hoist (MopBuilder *b, const Pick *pick, const GPtrArray *ops)
{
  g_autoptr (GHashTable) parts = g_hash_table_new (NULL, NULL);
  MopValue *part = NULL;

  for (guint k = ops->len; k-- > 0;)
    {
      const MopNode *node = ops->pdata[k];
      g_autofree MopValue **operands = g_new (MopValue *, node->n_inputs);

      mop_builder_continue_from (b, node);
      for (guint i = 0; i < node->n_inputs; i++)
        operands[i] = is_picked_from (pick, node, i)
                          ? narrowed (b, pick, parts, mop_input (node, i))
                          : mop_input (node, i);
      part = mop_rebuild (b, node, operands);
      g_hash_table_insert (parts, node->outputs, part);
    }
  mop_builder_continue_from (b, pick->node);
  if (mop_rank (pick->node->outputs) < mop_rank (part))
    part = mop_drop_axes (b, part, MOP_INTS (pick->axis + mop_rank (part)));
  mop_replace (b, pick->node->outputs, part);
}

static void
hoist_picks (MopBuilder *b, MopPassRun *run)
{
  Pick pick;

  MOP_FOREACH_NODE (node, mop_builder_get_graph (b))
    if (read_pick (node, &pick) && mop_input (node, 0)->n_uses == 1)
      {
        g_autoptr (GPtrArray) ops = find_ops (&pick);

        if (ops->len > 0 && mop_pass_run_may_edit (run, node))
          hoist (b, &pick, ops);
      }
}

/* A pick between a quantizer and its layer would keep that off the int8 kernels. */
static gboolean
has_float_layers (MopGraph *graph)
{
  return mop_graph_count (graph, MOP_OP_FullyConnected) > 0
         && mop_graph_count (graph, MOP_OP_FakeQuantize) == 0;
}

MOP_DEFINE_PASS (hoist_picks, "hoist-picks",
                 "Pick the tokens that are used before the layers that work on each token alone",
                 .run_after = MOP_PASSES ("slices-to-split"), .condition = has_float_layers,
                 .function = hoist_picks);
