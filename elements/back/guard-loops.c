/* When a Loop runs zero times, OpenVINO 2024.6 gives zeros for what it carries. An If after the
 * Loop gives the first values instead. */
#include "core/rewrite/pass.h"

static gboolean
is_never_zero (const MopValue *value)
{
  MopDim number[MOP_SMALL_COUNT];

  return mop_value_get_elements (value, number) == 1 && (number->min > 0 || number->max < 0);
}

/* A branch that takes all of @values, and gives back @n of them from @first on. */
static MopGraph *
new_branch (MopBuilder *outer, const GPtrArray *values, guint first, guint n)
{
  MopGraph *body = mop_graph_new (NULL);
  g_autoptr (MopBuilder) b = mop_builder_new (body);
  GError *error = NULL;

  for (guint i = 0; i < values->len; i++)
    {
      const MopValue *value = values->pdata[i];
      MopValue *parameter = mop_parameter (b, value->dtype, value->shape, (MopStrings){ 0 }, NULL);

      if (i >= first && i < first + n)
        mop_result (b, parameter, (MopStrings){ 0 }, NULL);
    }
  if (!mop_builder_finish (b, &error))
    mop_fail_with (outer, error);
  return body;
}

static MopValue *
runs_at_all (MopBuilder *b, const MopNode *loop)
{
  MopValue *count = mop_as_scalar (b, mop_input (loop, 0));
  MopValue *condition = mop_as_scalar (b, mop_input (loop, 1));

  if (is_never_zero (count))
    return condition;
  count = mop_not_equal (b, count, mop_scalar_like (b, count, 0));
  return is_never_zero (condition) ? count : mop_logical_and (b, count, condition);
}

static void
guard_loop (MopBuilder *b, MopNode *loop)
{
  guint first_new_id = mop_graph_get_nodes (loop->graph).n, n;
  g_autoptr (GPtrArray) values = g_ptr_array_new ();

  for (guint i = 0; i < MOP_ATTRS (loop, Loop)->n_carried; i++)
    if (loop->outputs[i].n_uses > 0)
      g_ptr_array_add (values, &loop->outputs[i]);
  if ((n = values->len) == 0)
    return;
  for (guint i = 0; i < n; i++)
    g_ptr_array_add (values, mop_input (loop, 2 + ((MopValue *)values->pdata[i])->index));

  g_autoptr (MopGraph) give_last = new_branch (b, values, 0, n);
  g_autoptr (MopGraph) give_first = new_branch (b, values, n, n);

  mop_builder_continue_from (b, loop);
  g_ptr_array_insert (values, 0, runs_at_all (b, loop));

  MopValue *chosen = mop_if (b, (MopValue **)values->pdata, values->len, give_last, give_first);

  for (guint i = 0; i < n; i++)
    mop_replace_older_uses (b, values->pdata[1 + i], mop_sibling (b, chosen, i), first_new_id);
}

static void
guard_loops (MopBuilder *b, MopPassRun *run)
{
  MOP_FOREACH_NODE (node, mop_builder_get_graph (b))
    if (node->op == MOP_OP_Loop
        && !(is_never_zero (mop_input (node, 0)) && is_never_zero (mop_input (node, 1))))
      guard_loop (b, node);
}

static gboolean
has_loop (MopGraph *graph)
{
  return mop_graph_count (graph, MOP_OP_Loop) > 0;
}

MOP_DEFINE_PASS (
    guard_loops, "guard-loops",
    "Give the first values of a Loop that runs zero times, which OpenVINO 2024.6 loses",
    .mandatory = TRUE, .run_after = MOP_PASSES ("finish"), .condition = has_loop,
    .function = guard_loops);
