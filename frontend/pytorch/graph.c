/* The graphs of a program: its own, and those of its branches, loops and wrappers. */
#include "frontend/pytorch/reader.h"

#define WRAPPER_PREFIX "torch.ops.higher_order.wrap_with_"

void
mop_torch_scope_init (MopTorchScope *s, MopTorchReader *r, MopRawGraph *graph,
                      const MopJsonValue *json)
{
  static const struct
  {
    const char *key;
    MopDType dtype;
  } symbols[] = { { "sym_int_values", MOP_I64 },
                  { "sym_bool_values", MOP_BOOLEAN },
                  { "sym_float_values", MOP_F32 } };

  *s = (MopTorchScope){ r, graph, NULL, mop_torch_index (r, r->json, NULL),
                        mop_torch_index (r, r->json, NULL) };
  MOP_FOREACH_MEMBER (meta, r->json, mop_json_get (r->json, json, "tensor_values"))
    g_hash_table_insert (s->types, (gpointer)meta->key,
                         (gpointer)mop_torch_read_type (r, r->json, meta));
  for (guint i = 0; i < G_N_ELEMENTS (symbols); i++)
    MOP_FOREACH_MEMBER (symbol, r->json, mop_json_find (json, symbols[i].key))
      g_hash_table_insert (s->types, (gpointer)symbol->key,
                           (gpointer)mop_torch_number_type (r, symbols[i].dtype));
}

MopTorchVariable *
mop_torch_define (MopTorchScope *s, const MopJsonValue *name)
{
  static const MopTorchType unstated = { "the archive states no type for it", MOP_F32,
                                         .shape.rank = MOP_UNKNOWN_RANK };
  const char *text = mop_json_string (s->reader->json, name, "");
  const MopTorchType *type = g_hash_table_lookup (s->types, text);
  MopTorchVariable *variable = mop_torch_variable_new (s, text, type ? type : &unstated);

  g_hash_table_insert (s->variables, (gpointer)text, variable);
  return variable;
}

/* Lets each of the names in @arguments stand for the variable in its place. */
static void
bind (MopTorchScope *s, const MopJsonValue *arguments, const GPtrArray *variables)
{
  g_autoptr (GPtrArray) names = g_ptr_array_new ();

  mop_torch_list_names (s->reader, arguments, names);
  for (guint i = 0; i < MIN (names->len, variables->len); i++)
    if (names->pdata[i] && variables->pdata[i])
      g_hash_table_insert (s->variables, (gpointer)((MopJsonValue *)names->pdata[i])->string,
                           variables->pdata[i]);
}

/* A node that only sets a mode, such as no_grad, is read as its body. Its arguments are the mode,
 * the body and then the body's operands. What autocast changes shows in the types of the results.
 */
static void
read_wrapper (MopTorchScope *s, const MopJsonValue *node)
{
  MopTorchReader *r = s->reader;
  g_autoptr (GPtrArray) operands = g_ptr_array_new (), results = g_ptr_array_new ();
  const MopJsonValue *body = NULL, *graph;
  MopTorchScope inner;

  MOP_FOREACH_ELEMENT (input, r->json, mop_json_get (r->json, node, "inputs"))
    if (body)
      mop_torch_list_variables (s, mop_json_get (r->json, input, "arg"), operands);
    else
      body = mop_json_find (mop_json_find (input, "arg"), "as_graph");
  if (!body)
    {
      mop_json_fail (r->json, node, MOP_ERROR_INVALID, "wraps no graph");
      return;
    }

  graph = mop_json_get (r->json, body, "graph");
  mop_torch_scope_init (&inner, r, s->graph, graph);
  inner.prefix = mop_json_string (r->json, mop_json_find (body, "name"), "body");
  bind (&inner, mop_json_get (r->json, graph, "inputs"), operands);
  mop_torch_read_nodes (&inner, graph);
  mop_torch_list_variables (&inner, mop_json_get (r->json, graph, "outputs"), results);
  bind (s, mop_json_get (r->json, node, "outputs"), results);
}

void
mop_torch_read_nodes (MopTorchScope *s, const MopJsonValue *graph)
{
  MopJson *json = s->reader->json;

  MOP_FOREACH_ELEMENT (node, json, mop_json_get (json, graph, "nodes"))
    if (g_str_has_prefix (mop_json_string (json, mop_json_find (node, "target"), ""),
                          WRAPPER_PREFIX))
      read_wrapper (s, node);
    else
      mop_torch_read_node (s, node);
}

/* Branches and loops */

static MopRawTensor *
load_result (MopTorchScope *s, MopTorchVariable *result)
{
  MopRawTensor *nothing;

  if (result)
    return mop_torch_load (s, result);
  nothing = mop_raw_add_tensor (s->graph, NULL);
  mop_torch_set_fault (s, nothing, "a branch or a loop gives None");
  return nothing;
}

MopRawGraph *
mop_torch_read_body (MopTorchReader *r, const MopJsonValue *body)
{
  const MopJsonValue *json = mop_json_get (r->json, body, "graph");
  MopRawGraph *graph =
      mop_raw_add_graph (r->model, mop_json_string (r->json, mop_json_find (body, "name"), NULL));
  g_autoptr (GPtrArray) inputs = g_ptr_array_new (), results = g_ptr_array_new ();
  MopTorchScope s;

  graph->is_function = TRUE;
  mop_torch_scope_init (&s, r, graph, json);
  mop_torch_list_names (r, mop_json_get (r->json, json, "inputs"), inputs);
  for (guint i = 0; i < inputs->len; i++)
    {
      MopTorchVariable *input = mop_torch_define (&s, inputs->pdata[i]);

      mop_raw_add_input (graph, input->tensor);
      inputs->pdata[i] = input;
    }
  mop_torch_read_nodes (&s, json);
  mop_torch_list_variables (&s, mop_json_get (r->json, json, "outputs"), results);
  for (guint i = 0; i < results->len; i++)
    mop_raw_add_output (graph, load_result (&s, results->pdata[i]));

  for (guint i = 0; i < inputs->len; i++)
    if (((MopTorchVariable *)inputs->pdata[i])->n_writes > 0)
      mop_json_fail (r->json, body, MOP_ERROR_UNSUPPORTED,
                     "is a branch or a loop that writes to its argument in place");
  return graph;
}
