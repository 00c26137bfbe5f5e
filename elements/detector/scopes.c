#include "elements/detector/detector.h"

gboolean
mop_node_is_in_scope (const MopNode *node, const char *scope)
{
  return node->origin.name && strstr (node->origin.name, scope);
}

gboolean
mop_node_is_called (const MopNode *node, const char *ending)
{
  const char *name = node->origin.name;

  if (!name || !g_str_has_suffix (name, ending))
    return FALSE;

  gsize start = strlen (name) - strlen (ending);

  return start == 0 || !g_ascii_isalnum (name[start - 1]);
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

GHashTable *
mop_find_followers (MopNode *source)
{
  GHashTable *found = g_hash_table_new (NULL, NULL);
  GQueue waiting = G_QUEUE_INIT;

  g_hash_table_add (found, source);
  for (MopNode *node = source; node; node = g_queue_pop_head (&waiting))
    for (guint i = 0; i < node->n_outputs; i++)
      MOP_FOREACH_USE (use, &node->outputs[i])
        if (g_hash_table_add (found, use->user))
          g_queue_push_tail (&waiting, use->user);
  return found;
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
