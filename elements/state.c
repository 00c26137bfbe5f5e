#include "core/graph/state.h"
#include "core/graph/idioms.h"
#include "core/graph/port.h"
#include "core/pipeline/define.h"

#define ARROW "->"

typedef struct
{
  MopTransform parent;
  char *from_ports;
  gboolean from_layers, zero_initial, to_ports;
  GPtrArray *pairs; /* from-ports once started: the two names of each, as a GStrv */
} MopState;

static void
mop_state_clear (MopElement *element)
{
  g_clear_pointer (&((MopState *)element)->pairs, g_ptr_array_unref);
}

static gboolean
mop_state_start (MopElement *element, GError **error)
{
  MopState *self = (MopState *)element;
  g_auto (GStrv) entries = g_strsplit (self->from_ports ? self->from_ports : "", ",", -1);

  mop_state_clear (element);
  self->pairs = g_ptr_array_new_with_free_func ((GDestroyNotify)g_strfreev);
  for (char **entry = entries; *entry; entry++)
    {
      GStrv pair = g_strsplit (*entry, ARROW, -1);

      g_ptr_array_add (self->pairs, pair);
      if (g_strv_length (pair) != 2 || !*g_strstrip (pair[0]) || !*g_strstrip (pair[1]))
        return mop_misuse (error, "from-ports: '%s' is not INPUT" ARROW "OUTPUT", *entry);
    }
  return self->pairs->len > 0 || self->from_layers || self->to_ports
         || mop_misuse (error, "set from-ports, from-layers or to-ports");
}

/* From ports */

static MopNode *
find_port (MopBuilder *b, MopNodes ports, const char *kind, const char *name)
{
  g_autoptr (GString) others = g_string_new (NULL);
  MopNode *port = mop_find_port (ports, name);

  if (port)
    return port;
  for (guint i = 0; i < ports.n; i++)
    g_string_append_printf (others, "%s'%s'", i > 0 ? ", " : "", mop_port_name (ports.at[i]));
  mop_fail (b, "there is no %s '%s' to make state of; those left are %s", kind, name,
            ports.n > 0 ? others->str : "none");
  return NULL;
}

/* The variable has the two names joined, which is how programs know OpenVINO's. */
static void
keep_pair (MopState *self, MopBuilder *b, char *const *names)
{
  MopGraph *graph = mop_builder_get_graph (b);
  MopNode *input = find_port (b, mop_graph_get_parameters (graph), "input", names[0]);
  MopNode *output = find_port (b, mop_graph_get_results (graph), "output", names[1]);
  g_autofree char *id = g_strconcat (names[0], names[1], NULL);

  if (!input || !output)
    return;
  if (mop_graph_get_results (graph).n == 1)
    mop_fail (b, "'%s' is the last output, so it cannot become state", names[1]);
  if (mop_rank (input->outputs) == MOP_UNKNOWN_RANK)
    mop_refuse (b, "input '%s' needs a shape to become state", names[0]);
  mop_ports_to_variable (b, input, output, id, NULL);
  if (!mop_shape_is_static (input->outputs->shape) && !mop_builder_failed (b))
    mop_element_post_warning (
        MOP_ELEMENT (self),
        "input '%s' is %s, so its state starts at the minimum size; unless it "
        "grows, give it a static shape or set the state before inferring",
        names[0], mop_type_text (b, input->outputs));
}

/* From layers */

/* The operands that a layer hands from step to step. Its outputs from `output` on are their last
 * values. */
typedef struct
{
  guint operand, output, n;
} Carried;

static Carried
find_carried (const MopNode *node)
{
  switch (node->op)
    {
    case MOP_OP_RNNSequence:
    case MOP_OP_GRUSequence:
    case MOP_OP_LSTMSequence:
      return (Carried){ 1, 1, node->n_outputs - 1 };
    case MOP_OP_Loop:
      return (Carried){ 2, 0, (guint)MOP_ATTRS (node, Loop)->n_carried };
    default:
      return (Carried){ 0 };
    }
}

static const char *
take_id (GHashTable *taken, const MopNode *layer, guint number)
{
  const char *name = mop_node_get_name (layer);
  char *id = NULL;

  do
    {
      g_free (id);
      id = g_strdup_printf ("%s/variable_%u", name && *name ? name : mop_node_info (layer)->name,
                            number++);
    }
  while (g_hash_table_contains (taken, id));
  g_hash_table_add (taken, id);
  return id;
}

static void
keep_carried (MopState *self, MopBuilder *b, MopNode *layer, guint operand, MopValue *last,
              const char *id)
{
  MopValue *first = mop_input (layer, operand);
  MopValue *initial =
      self->zero_initial ? mop_full (b, mop_shape (b, first), first->dtype, 0) : first;
  MopShapeBuffer shape;

  mop_shape_either (first->shape, last->shape, &shape);

  MopValue *read = mop_read_value (b, initial, id, first->dtype, mop_shape_of_buffer (&shape));

  mop_set_input (b, layer, operand, read);
  mop_variable_write (b, read, last);
}

/* Whole numbers and truths that a loop carries steer it: were its counter to last, it would not run
 * a second time. */
static void
keep_layers (MopState *self, MopBuilder *b)
{
  MopGraph *graph = mop_builder_get_graph (b);
  g_autoptr (GHashTable) taken = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  MopVariables variables = mop_graph_get_variables (graph);
  guint n_kept = 0;

  for (guint i = 0; i < variables.n; i++)
    g_hash_table_add (taken, g_strdup (variables.at[i].id));
  MOP_FOREACH_NODE (node, graph)
    {
      Carried carried = find_carried (node);

      mop_builder_continue_from (b, node);
      for (guint i = 0; i < carried.n; i++)
        {
          const MopValue *first = mop_input (node, carried.operand + i);

          if (!mop_dtype_is_float (first->dtype) || mop_value_is (first, MOP_OP_ReadValue))
            continue;
          keep_carried (self, b, node, carried.operand + i, &node->outputs[carried.output + i],
                        take_id (taken, node, i));
          n_kept++;
        }
    }
  if (n_kept == 0)
    mop_element_post_warning (MOP_ELEMENT (self),
                              "the model has no recurrent layer or loop left to keep the state of");
}

/* To ports */

static void
warn_of_initial_values (MopState *self, MopGraph *graph)
{
  MopVariables variables = mop_graph_get_variables (graph);
  gdouble number;

  for (guint i = 0; i < variables.n; i++)
    {
      const MopValue *initial = mop_input (variables.at[i].read, 0);

      while (initial && mop_value_is (initial, MOP_OP_Broadcast))
        initial = mop_input (initial->node, 0);
      if (initial && !(mop_value_get_float (initial, &number) && number == 0))
        mop_element_post_warning (MOP_ELEMENT (self),
                                  "variable '%s' does not start as zeros; callers must now supply "
                                  "its first value",
                                  variables.at[i].id);
    }
}

static gboolean
mop_state_transform (MopState *self, MopGraph *graph, GError **error)
{
  g_autoptr (MopBuilder) b = mop_builder_new (graph);

  for (guint i = 0; i < self->pairs->len; i++)
    keep_pair (self, b, self->pairs->pdata[i]);
  if (self->from_layers)
    keep_layers (self, b);
  if (!mop_builder_finish (b, error))
    return FALSE;
  if (self->to_ports)
    {
      warn_of_initial_values (self, graph);
      mop_variables_to_ports (b);
    }
  mop_reinfer (b);
  return mop_builder_finish (b, error) && mop_graph_check_variables (graph, error);
}

MOP_DEFINE_TRANSFORM (
    MopState, mop_state, "state", "Turn inputs and outputs into state, or state into them",
    .accepts = "graph/front|graph/middle", .parts = MOP_PARTS_MAIN, .redefines = TRUE,
    .start = mop_state_start, .clear = mop_state_clear,
    MOP_PROPS (MOP_PROP_STRING (MopState, from_ports, NULL,
                                "Inputs to feed from an output of the previous inference: "
                                "INPUT" ARROW "OUTPUT,..."),
               MOP_PROP_BOOL (MopState, from_layers, FALSE,
                              "Keep the state of recurrent layers and loops between inferences"),
               MOP_PROP_BOOL (MopState, zero_initial, TRUE,
                              "Start that state from zeros, not from the model's initial values"),
               MOP_PROP_BOOL (MopState, to_ports, FALSE,
                              "Turn each variable ID into the input ID and the output ID.next")))
