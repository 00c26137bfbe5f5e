#include "elements/detector/detector.h"

gboolean
mop_node_is_in_scope (const MopNode *node, const char *scope)
{
  return node->origin.name && strstr (node->origin.name, scope);
}

gboolean
mop_node_is_called (const MopNode *node, const char *ending)
{
  return node->origin.name && g_str_has_suffix (node->origin.name, ending);
}

static void
collect (MopGraph *graph, MopOp op, const char *scope, const char *part, GPtrArray *found)
{
  MOP_FOREACH_NODE (node, graph)
    {
      if (node->op == op && mop_node_is_in_scope (node, scope) && mop_node_is_in_scope (node, part))
        g_ptr_array_add (found, node);
      for (guint i = 0; mop_node_get_body (node, i); i++)
        collect (mop_node_get_body (node, i), op, scope, part, found);
    }
}

GPtrArray *
mop_find_in_part (MopGraph *graph, MopOp op, const char *scope, const char *part)
{
  GPtrArray *found = g_ptr_array_new ();

  collect (graph, op, scope, part, found);
  return found;
}

GPtrArray *
mop_find_in_scope (MopGraph *graph, MopOp op, const char *scope)
{
  return mop_find_in_part (graph, op, scope, "");
}

MopValue *
mop_find_named (MopGraph *graph, const char *name)
{
  MopNode *result = mop_find_port (mop_graph_get_results (graph), name);
  MopValue *found = NULL;

  MOP_FOREACH_NODE (node, graph)
    if (node->op != MOP_OP_Result && g_strcmp0 (node->origin.name, name) == 0)
      found = node->outputs;
  return found || !result ? found : mop_input (result, 0);
}

void
mop_replace_results (MopBuilder *b, MopValue *const *values, const MopStrings *names, guint n)
{
  MopGraph *graph = mop_builder_get_graph (b);
  guint n_old = mop_graph_get_results (graph).n;

  for (guint i = 0; i < n; i++)
    mop_result (b, values[i], names[i], NULL);
  while (n_old > 0 && !mop_builder_failed (b))
    mop_remove (b, mop_graph_get_results (graph).at[--n_old]);
}
