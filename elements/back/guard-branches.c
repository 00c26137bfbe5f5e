/* OpenVINO 2024.6 works out how many bytes of a branch's result to copy only when the shape of the
 * If's output changes. After a run of the other branch at the same shape it thus copies too few, or
 * none. So such a result gets two outputs: each branch fills its own and leaves the other empty,
 * and a Concat joins them. */
#include "core/rewrite/pass.h"

static gboolean
is_joined_with_twin (const MopValue *output)
{
  const MopNode *user = output->uses->user;

  return output->n_uses == 1 && user->op == MOP_OP_Concat && user->n_inputs == 2
         && mop_input (user, 0)->node == mop_input (user, 1)->node;
}

/* The axis along which to join the two for output @index, or -1 if it needs no guard. */
static gint
find_axis (const MopNode *node, guint index)
{
  const MopValue *output = &node->outputs[index];

  if (output->n_uses == 0 || is_joined_with_twin (output))
    return -1;
  for (gint axis = 0; axis < mop_rank (output); axis++)
    for (guint side = 0; side < 2; side++)
      if (mop_size_of (mop_graph_get_results (mop_node_get_body (node, side)).at[index]->outputs,
                       axis)
          < 0)
        return axis;
  return -1;
}

static void
add_twins (MopBuilder *outer, const MopNode *node, guint side, const gint *axes)
{
  MopGraph *body = mop_node_get_body (node, side);
  g_autoptr (MopBuilder) b = mop_builder_new (body);
  GError *error = NULL;

  for (guint i = 0; i < node->n_outputs; i++)
    if (axes[i] >= 0)
      {
        MopNode *result = mop_graph_get_results (body).at[i];
        MopValue *full = mop_input (result, 0), *empty;

        mop_builder_continue_from (b, full->node);
        empty = mop_slice (b, full, MOP_VECTOR (b, 0), MOP_VECTOR (b, 0), MOP_VECTOR (b, 1),
                           MOP_VECTOR (b, axes[i]));
        mop_result (b, side == 0 ? empty : full, (MopStrings){ 0 }, NULL);
        mop_set_input (b, result, 0, side == 0 ? full : empty);
      }
  if (!mop_builder_finish (b, &error))
    mop_fail_with (outer, error);
}

static void
guard_branch (MopBuilder *b, MopNode *node)
{
  g_autofree gint *axes = g_new (gint, node->n_outputs);
  g_autofree MopValue **outputs = g_new (MopValue *, node->n_outputs);
  gboolean is_needed = FALSE;

  for (guint i = 0; i < node->n_outputs; i++)
    is_needed |= (axes[i] = find_axis (node, i)) >= 0;
  if (!is_needed)
    return;

  mop_builder_continue_from (b, node);
  add_twins (b, node, 0, axes);
  add_twins (b, node, 1, axes);

  MopValue *first = mop_rebuild_with_input (b, node, 0, mop_input (node, 0));

  for (guint i = 0, twin = node->n_outputs; i < node->n_outputs; i++)
    {
      outputs[i] = mop_sibling (b, first, i);
      if (axes[i] >= 0)
        outputs[i] = MOP_CONCAT (b, axes[i], outputs[i], mop_sibling (b, first, twin++));
    }
  mop_replace_outputs (b, node, outputs);
}

static void
guard_branches (MopBuilder *b, MopPassRun *run)
{
  MOP_FOREACH_NODE (node, mop_builder_get_graph (b))
    if (node->op == MOP_OP_If)
      guard_branch (b, node);
}

static gboolean
has_branch (MopGraph *graph)
{
  return mop_graph_count (graph, MOP_OP_If) > 0;
}

MOP_DEFINE_PASS (guard_branches, "guard-branches",
                 "Keep OpenVINO 2024.6 from repeating the last result of an If with dynamic shapes",
                 .mandatory = TRUE, .run_after = MOP_PASSES ("lower"), .condition = has_branch,
                 .function = guard_branches);
