/* Resource variables. The operators of a subgraph run in order, so a read sees the last write
 * before it. That leaves one read of the state at the start, and one write at the end. */
#include "frontend/tflite/reader.h"

typedef struct
{
  MopRawTensor *initial; /* in the subgraph that CALL_ONCE runs; may be NULL */
  MopRawTensor *state;   /* as the last inference left it */
  MopRawTensor *latest;
  MopRawNode *last_write;
} Variable;

static gboolean
is_op (const MopRawNode *node, const char *op, guint n_inputs, guint n_outputs)
{
  return node && !node->domain && g_str_equal (node->op, op) && node->n_inputs == n_inputs
         && node->n_outputs == n_outputs && (n_inputs == 0 || node->inputs[n_inputs - 1])
         && (n_outputs == 0 || node->outputs[0]);
}

static const char *
get_text (const MopRawNode *node, const char *name)
{
  const MopRawAttr *attr = mop_raw_find_attr (node->attrs, name);

  return attr ? attr->strings.at[0] : "";
}

/* The name of the variable that @node reads or writes, or NULL. */
static const char *
find_name (MopRawModel *model, const MopRawNode *node)
{
  const MopRawNode *handle;

  if ((!is_op (node, "READ_VARIABLE", 1, 1) && !is_op (node, "ASSIGN_VARIABLE", 2, 0))
      || !node->inputs[0] || !is_op (handle = node->inputs[0]->producer, "VAR_HANDLE", 0, 1))
    return NULL;
  return mop_raw_printf (model, "%s/%s", get_text (handle, "container"), get_text (handle, "name"));
}

static Variable *
find_variable (MopRawModel *model, GHashTable *variables, const char *name)
{
  if (!g_hash_table_contains (variables, name))
    g_hash_table_insert (variables, (gpointer)name, mop_raw_new0 (model, Variable, 1));
  return g_hash_table_lookup (variables, name);
}

/* Whether all that @graph does is to give variables constants. */
static gboolean
read_initial_values (MopRawGraph *graph, GHashTable *variables)
{
  for (guint i = 0; i < graph->nodes->len; i++)
    {
      const MopRawNode *node = graph->nodes->pdata[i];
      const char *name = node->keep ? find_name (graph->model, node) : NULL;

      if (node->keep && (!name || !node->inputs[1]->constant))
        return FALSE;
      if (name)
        find_variable (graph->model, variables, name)->initial = node->inputs[1];
    }
  return TRUE;
}

static MopRawTensor *
get_state (MopRawGraph *graph, Variable *variable, const char *name)
{
  MopRawNode *node;

  if (variable->state)
    return variable->state;
  variable->state = mop_raw_add_tensor (graph, NULL);
  node = mop_raw_add_node (graph, name, MOP_TFLITE_STATE, 1, 1);
  node->inputs[0] = mop_raw_add_tensor (graph, NULL);
  mop_raw_set_constant (graph, node->inputs[0], mop_tensor_ref (variable->initial->constant), NULL);
  mop_raw_add_strings (graph->model, &node->attrs, "id", MOP_STRINGS (name));
  mop_raw_set_output (graph, node, 0, variable->state);
  return variable->state;
}

/* A read gets the value in place of the handle, and a write the state that it replaces. */
static void
thread_access (MopRawGraph *graph, MopRawNode *node, Variable *variable, const char *name)
{
  if (!variable->initial)
    return;
  if (node->n_outputs > 0)
    {
      node->inputs[0] = variable->latest ? variable->latest : get_state (graph, variable, name);
      return;
    }
  if (variable->last_write)
    variable->last_write->keep = FALSE;
  variable->last_write = node;
  variable->latest = node->inputs[1];
  node->inputs[0] = get_state (graph, variable, name);
}

/* A write in a body has no result, so nothing else would say that its caller must run. */
static gboolean
has_hidden_effects (const MopTfliteReader *reader, const MopRawGraph *initializer)
{
  for (guint i = 0; i < reader->pending->len; i++)
    {
      const MopRawGraph *body = reader->graphs[g_array_index (reader->pending, guint, i)];

      for (guint k = 0; body != initializer && k < body->nodes->len; k++)
        if (((MopRawNode *)body->nodes->pdata[k])->keep)
          return TRUE;
    }
  return FALSE;
}

/* What is left with a handle is refused, as VAR_HANDLE has no translator. */
gboolean
mop_tflite_thread_variables (MopTfliteReader *reader, GError **error)
{
  MopRawGraph *graph = mop_raw_get_graph (reader->model), *initializer = NULL;
  g_autoptr (GHashTable) variables = g_hash_table_new (g_str_hash, g_str_equal);

  for (guint i = 0, n = graph->nodes->len; i < n; i++)
    {
      MopRawNode *node = graph->nodes->pdata[i];
      const char *name = find_name (reader->model, node);

      if (name)
        thread_access (graph, node, find_variable (reader->model, variables, name), name);
      else if (!initializer && is_op (node, "CALL_ONCE", 0, 0)
               && mop_raw_find_attr (node->attrs, "body"))
        {
          initializer = mop_raw_find_attr (node->attrs, "body")->graph;
          node->keep = !read_initial_values (initializer, variables);
        }
    }
  if (!has_hidden_effects (reader, initializer))
    return TRUE;
  g_set_error_literal (error, MOP_ERROR, MOP_ERROR_UNSUPPORTED,
                       "a branch or a loop writes to a variable or a table");
  return FALSE;
}
