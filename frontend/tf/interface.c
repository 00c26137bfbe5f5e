/* The inputs and outputs of a model. */
#include "frontend/tf/reader.h"

/* Before this version of the format, a placeholder's empty shape meant any shape. */
#define SCALAR_PLACEHOLDERS_SINCE 22

#define FEEDERS "IteratorGetNext QueueDequeue QueueDequeueV2 QueueDequeueManyV2 QueueDequeueUpToV2"
/* Ops that nothing reads in a graph that was saved whole, and that are no results. */
#define CHORES                                                                                     \
  "Const NoOp Assert Placeholder PlaceholderWithDefault Switch Enter NextIteration LoopCond "      \
  "Variable VariableV2 VarHandleOp ReadVariableOp Assign AssignAdd AssignSub AssignVariableOp "    \
  "AssignAddVariableOp AssignSubVariableOp IsVariableInitialized VarIsInitializedOp Save SaveV2 "  \
  "SaveSlices RestoreV2 MergeSummary ScalarSummary HistogramSummary ImageSummary TensorArrayV3 "   \
  "TensorArrayCloseV3 MakeIterator IteratorToStringHandle QueueEnqueueV2 QueueEnqueueManyV2 "      \
  "QueueCloseV2 QueueSizeV2 InitializeTable InitializeTableV2 LookupTableImportV2"

/* Lets "node" stand for "node:0". */
static void
add_bare_name (MopRawGraph *graph, MopRawTensor *tensor)
{
  g_autofree char *bare = NULL;

  if (!tensor->name || !g_str_has_suffix (tensor->name, ":0"))
    return;
  bare = g_strndup (tensor->name, strlen (tensor->name) - 2);
  if (!mop_raw_find_tensor (graph, bare))
    mop_raw_add_alias (graph, tensor, bare);
}

static void
detach (MopRawTensor *tensor)
{
  MopRawNode *node = g_steal_pointer (&tensor->producer);

  for (guint i = 0; node && i < node->n_outputs; i++)
    if (node->outputs[i] == tensor)
      node->outputs[i] = NULL;
}

static void
declare_code (MopRawGraph *graph, MopRawTensor *tensor, gint64 code, MopShape shape)
{
  GError *fault = NULL;
  MopDType dtype;

  if (mop_tf_dtype (code, &dtype, &fault))
    mop_raw_declare (graph, tensor, dtype, shape);
  else
    tensor->fault = mop_raw_keep (graph->model, fault, (GDestroyNotify)g_error_free);
}

static void
declare_placeholder (const MopTfReader *reader, MopRawGraph *graph, const MopRawNode *node)
{
  const MopRawAttr *dtype = mop_raw_find_attr (node->attrs, "dtype");
  const MopRawAttr *shape = mop_raw_find_attr (node->attrs, "shape");
  MopRawTensor *tensor = node->outputs[0];

  if (shape && shape->kind == MOP_RAW_SHAPE && shape->shape.rank >= 0
      && (shape->shape.rank > 0 || reader->producer >= SCALAR_PLACEHOLDERS_SINCE))
    tensor->shape = shape->shape;
  if (dtype && dtype->kind == MOP_RAW_DTYPE)
    mop_raw_declare (graph, tensor, dtype->dtype, tensor->shape);
  else if (dtype && dtype->kind == MOP_RAW_FAULT)
    tensor->fault = dtype->fault;
  add_bare_name (graph, tensor);
}

/* What an input pipeline hands to the network is the model's input. */
static void
list_fed (MopRawGraph *graph, MopRawNode *node, GPtrArray *sources)
{
  const MopRawAttr *types = mop_raw_find_attr (node->attrs, "output_types");
  const MopRawNode *queue = node->n_inputs > 0 ? node->inputs[0]->producer : NULL;
  gboolean takes_shapes = queue && mop_is_among (node->op, "QueueDequeue QueueDequeueV2");

  if (!types)
    types = mop_raw_find_attr (node->attrs, "component_types");
  for (guint i = 0;
       types && types->kind == MOP_RAW_INTS && i < MIN (types->ints.n, node->n_outputs); i++)
    {
      MopRawTensor *tensor = node->outputs[i];

      if (!tensor)
        continue;
      if (takes_shapes && i < mop_tf_node (queue)->n_shapes)
        tensor->shape = mop_tf_node (queue)->shapes[i];
      declare_code (graph, tensor, types->ints.at[i], tensor->shape);
      add_bare_name (graph, tensor);
      g_ptr_array_add (sources, tensor);
    }
}

/* The tensors that must be fed. A placeholder with a default is one only if the user says so. */
static GPtrArray *
list_sources (MopTfReader *reader, MopRawGraph *graph)
{
  GPtrArray *sources = g_ptr_array_new ();

  for (guint i = 0; i < graph->nodes->len; i++)
    {
      MopRawNode *node = graph->nodes->pdata[i];

      if (mop_is_among (node->op, FEEDERS))
        list_fed (graph, node, sources);
      else if (mop_is_among (node->op, "Placeholder PlaceholderV2 PlaceholderWithDefault"))
        {
          declare_placeholder (reader, graph, node);
          if (node->n_inputs == 0)
            g_ptr_array_add (sources, node->outputs[0]);
        }
    }
  return sources;
}

/* Without a signature */

static gboolean
is_chore (const MopRawNode *node)
{
  if (mop_is_among (node->op, CHORES))
    return TRUE;
  if (!g_str_equal (node->op, "Identity") || node->n_inputs != 1)
    return FALSE;
  /* The pivots of a conditional, a variable that only its saver reads, and the saver's file name.
   */
  return mop_tf_get_producer (node->inputs[0], "Switch Variable VariableV2", 0)
         || (node->inputs[0]->producer
             && mop_is_among (node->inputs[0]->producer->op, "PlaceholderWithDefault")
             && mop_tf_node (node)->n_controls > 0);
}

/* A loop gives back all that it carries, counters too, so those are results only for want of
 * others. */
static void
add_loose_ends (MopRawGraph *graph, gboolean exits)
{
  for (guint i = 0; i < graph->nodes->len; i++)
    {
      const MopRawNode *node = graph->nodes->pdata[i];
      guint64 n_results;

      if (mop_tf_node (node)->is_read || is_chore (node) || g_str_equal (node->op, "Exit") != exits)
        continue;
      n_results = MIN (mop_tf_count_results (node), node->n_outputs);
      for (guint k = 0; k < n_results; k++)
        if (node->outputs[k])
          {
            add_bare_name (graph, node->outputs[k]);
            mop_raw_add_output (graph, node->outputs[k]);
          }
    }
  mop_tf_drop_inner_outputs (graph);
}

static void
choose_loose_ends (MopRawGraph *graph, const GPtrArray *sources)
{
  g_autofree guint8 *is_read = g_new0 (guint8, graph->tensors->len);

  add_loose_ends (graph, FALSE);
  if (graph->outputs->len == 0)
    add_loose_ends (graph, TRUE);

  for (guint i = 0; i < graph->nodes->len; i++)
    {
      const MopRawNode *node = graph->nodes->pdata[i];

      for (guint k = 0; k < node->n_inputs; k++)
        is_read[node->inputs[k]->index] = TRUE;
    }
  for (guint i = 0; i < sources->len; i++)
    if (is_read[((MopRawTensor *)sources->pdata[i])->index])
      {
        detach (sources->pdata[i]);
        mop_raw_add_input (graph, sources->pdata[i]);
      }
}

/* With one */

static int
compare_keys (const void *a, const void *b)
{
  return g_strcmp0 ((*(Mop__Tf__PortEntry *const *)a)->key, (*(Mop__Tf__PortEntry *const *)b)->key);
}

static gboolean
add_port (MopTfReader *reader, const Mop__Tf__PortEntry *entry, gboolean is_input, GHashTable *seen,
          GError **error)
{
  MopRawGraph *graph = mop_raw_get_graph (reader->model);
  const Mop__Tf__Port *info = entry->value;
  MopRawTensor *tensor = info && info->name ? mop_tf_find_tensor (reader, info->name) : NULL;
  const char *names[] = { mop_raw_strdup (reader->model, entry->key ? entry->key : ""), NULL };
  gboolean is_new;
  MopRawPort *port;

  if (!tensor)
    {
      g_set_error (error, MOP_ERROR, MOP_ERROR_UNSUPPORTED,
                   "'%s' of the signature is not a dense tensor of the graph", names[0]);
      return FALSE;
    }
  names[1] = tensor->name;
  is_new = g_hash_table_add (seen, tensor);
  if (is_input)
    {
      if (!tensor->has_dtype || tensor->shape.rank < 0)
        declare_code (graph, tensor, info->dtype,
                      mop_tf_read_shape (reader->model, info->tensor_shape));
      detach (tensor);
    }
  port = (is_input ? mop_raw_add_input : mop_raw_add_output) (graph, tensor);
  port->names = (MopStrings){ mop_raw_memdup (reader->model, names, sizeof names), is_new ? 2 : 1 };
  return TRUE;
}

/* A signature is a map, whose order in the file is an accident. */
static gboolean
add_ports (MopTfReader *reader, Mop__Tf__PortEntry **entries, gsize n_entries, gboolean is_input,
           GHashTable *seen, GError **error)
{
  if (n_entries > 0)
    qsort (entries, n_entries, sizeof (gpointer), compare_keys);
  for (gsize i = 0; i < n_entries; i++)
    if (!add_port (reader, entries[i], is_input, seen, error))
      return FALSE;
  return TRUE;
}

gboolean
mop_tf_choose_ports (MopTfReader *reader, const Mop__Tf__Signature *signature, GError **error)
{
  MopRawGraph *graph = mop_raw_get_graph (reader->model);
  g_autoptr (GPtrArray) sources = list_sources (reader, graph);
  g_autoptr (GHashTable) seen = g_hash_table_new (NULL, NULL);

  if (signature)
    return add_ports (reader, signature->inputs, signature->n_inputs, TRUE, seen, error)
           && add_ports (reader, signature->outputs, signature->n_outputs, FALSE, seen, error);
  choose_loose_ends (graph, sources);
  return TRUE;
}
