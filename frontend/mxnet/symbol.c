/* The graph of a symbol.json, of any age. */
#include "frontend/common/json.h"
#include "frontend/mxnet/reader.h"

typedef struct
{
  MopRawNode *node; /* or, for a variable, */
  MopRawTensor *variable;
} Entry;

typedef struct
{
  MopJson *json;
  MopRawModel *model;
  MopRawGraph *graph;
  GHashTable *params;
  const char *absence;
  GArray *entries;       /* one for each node so far */
  GHashTable *variables; /* name to MopRawTensor */
  GPtrArray *unbound;    /* the variables that are not parameters */
  guint64 spare_outputs; /* bounds the memory that the numbers of outputs can claim */
  GError **error;
} Reader;

#define FAIL(self, ...)                                                                            \
  (g_set_error ((self)->error, MOP_ERROR, MOP_ERROR_INVALID, __VA_ARGS__), FALSE)

/* What older versions wrote, and what it is called now. */
static const char *const renamed[][2] = {
  { "BatchNorm_v1", "BatchNorm" },
  { "Convolution_v1", "Convolution" },
  { "CuDNNBatchNorm", "BatchNorm" },
  { "ElementWiseSum", "add_n" },
  { "MultiBoxDetection", "_contrib_MultiBoxDetection" },
  { "MultiBoxPrior", "_contrib_MultiBoxPrior" },
  { "Pooling_v1", "Pooling" },
  { "Softmax", "SoftmaxOutput" },
  { "_Div", "elemwise_div" },
  { "_DivScalar", "_div_scalar" },
  { "_Maximum", "_maximum" },
  { "_MaximumScalar", "_maximum_scalar" },
  { "_Minimum", "_minimum" },
  { "_MinimumScalar", "_minimum_scalar" },
  { "_Minus", "elemwise_sub" },
  { "_MinusScalar", "_minus_scalar" },
  { "_Mul", "elemwise_mul" },
  { "_MulScalar", "_mul_scalar" },
  { "_Plus", "elemwise_add" },
  { "_PlusScalar", "_plus_scalar" },
  { "_Power", "_power" },
  { "_PowerScalar", "_power_scalar" },
  { "_RDivScalar", "_rdiv_scalar" },
  { "_RMinusScalar", "_rminus_scalar" },
  { "_contrib_SyncBatchNorm", "BatchNorm" },
  { "_div", "elemwise_div" },
  { "_minus", "elemwise_sub" },
  { "_mul", "elemwise_mul" },
  { "_plus", "elemwise_add" },
  { "_sub", "elemwise_sub" },
  { "broadcast_minus", "broadcast_sub" },
  { "broadcast_plus", "broadcast_add" },
  { "cast", "Cast" },
  { "concat", "Concat" },
  { "flatten", "Flatten" },
  { "identity", "_copy" },
  { "pad", "Pad" },
  { "reshape", "Reshape" },
  { "split", "SliceChannel" },
  { "swapaxes", "SwapAxis" },
};

/* While there was `param`, `attr` held only hints for training. */
static const MopJsonValue *
find_attributes (const MopJsonValue *node)
{
  static const char *const names[] = { "param", "attrs", "attr" };
  const MopJsonValue *found = NULL;

  for (guint i = 0; i < G_N_ELEMENTS (names) && !found; i++)
    found = mop_json_find (node, names[i]);
  return found;
}

static void
read_attributes (Reader *self, const MopJsonValue *attributes, MopRawAttr **list)
{
  MOP_FOREACH_MEMBER (value, self->json, attributes)
    if (!g_str_has_suffix (value->key, "lr_mult") && !g_str_has_suffix (value->key, "wd_mult"))
      {
        g_autofree char *spelled =
            value->kind == MOP_JSON_STRING ? NULL : mop_json_to_string (value);

        mop_mxnet_add_attribute (self->model, list, value->key, spelled ? spelled : value->string);
      }
}

/* Nothing else tells a parameter that is missing from an input. */
static gboolean
is_named_as_parameter (const char *name)
{
  static const char *const endings[] = {
    "_weight",     "_bias",         "_gamma",       "_beta",       "_moving_mean",
    "_moving_var", "_running_mean", "_running_var", "_parameters",
  };

  for (guint i = 0; i < G_N_ELEMENTS (endings); i++)
    if (g_str_has_suffix (name, endings[i]))
      return TRUE;
  return FALSE;
}

/* A size of 0 is unknown. */
static void
declare_variable (Reader *self, MopRawTensor *tensor, const MopJsonValue *attributes)
{
  const MopRawAttr *sizes, *type;
  MopRawAttr *attrs = NULL;
  MopShapeBuffer shape;

  read_attributes (self, attributes, &attrs);
  sizes = mop_raw_find_attr (attrs, "__shape__");
  type = mop_raw_find_attr (attrs, "__dtype__");
  if (sizes && sizes->kind == MOP_RAW_INTS && sizes->ints.n > 0 && sizes->ints.n <= MOP_MAX_RANK)
    {
      mop_shape_buffer_init_sizes (&shape, sizes->ints);
      for (gint i = 0; i < shape.rank; i++)
        if (mop_dim_is (shape.dims[i], 0))
          shape.dims[i] = mop_dim_any ();
      mop_raw_declare (self->graph, tensor, MOP_F32, mop_shape_of_buffer (&shape));
    }
  tensor->has_dtype = type && type->kind == MOP_RAW_INTS && type->ints.n == 1
                      && mop_mxnet_dtype_from_number (type->ints.at[0], &tensor->dtype);
}

static MopRawTensor *
add_variable (Reader *self, const char *name, const MopJsonValue *attributes)
{
  MopRawTensor *tensor = g_hash_table_lookup (self->variables, name);
  MopTensor *contents = self->params ? g_hash_table_lookup (self->params, name) : NULL;

  if (tensor)
    return tensor;
  tensor = mop_raw_add_tensor (self->graph, name);
  g_hash_table_insert (self->variables, (gpointer)name, tensor);
  if (contents)
    mop_raw_set_constant (self->graph, tensor, mop_tensor_ref (contents), NULL);
  else if (is_named_as_parameter (name))
    mop_raw_set_constant (self->graph, tensor, NULL,
                          g_error_new_literal (MOP_ERROR, MOP_ERROR_INVALID, self->absence));
  else
    {
      declare_variable (self, tensor, attributes);
      g_ptr_array_add (self->unbound, tensor);
    }
  return tensor;
}

/* What MXNet calls an output. */
static char *
name_output (const MopRawNode *node, guint index)
{
  static const struct
  {
    const char *op;
    guint index;
    const char *suffix;
  } odd[] = {
    { "RNN", 1, "state_output" },         { "RNN", 2, "statecell_output" },
    { "SliceChannel", 0, "output0" },     { "_contrib_Proposal", 1, "score" },
    { "_contrib_box_nms", 0, "output0" }, { "make_loss", 0, "loss" },
  };
  const char *stem = node->name ? node->name : "";

  for (guint i = 0; i < G_N_ELEMENTS (odd); i++)
    if (odd[i].index == index && g_str_equal (odd[i].op, node->op))
      return g_strdup_printf ("%s_%s", stem, odd[i].suffix);
  return index > 0 ? g_strdup_printf ("%s_output%u", stem, index)
                   : g_strconcat (stem, "_output", NULL);
}

/* The first output goes by the node's name too. */
static MopRawTensor *
get_output (Reader *self, MopRawNode *node, guint index)
{
  g_autofree char *name = NULL;
  MopRawTensor *tensor;

  if (index < node->n_outputs && node->outputs[index])
    return node->outputs[index];
  name = name_output (node, index);
  tensor = mop_raw_add_tensor (self->graph, index == 0 ? node->name : name);
  if (index == 0)
    mop_raw_add_alias (self->graph, tensor, name);
  mop_raw_set_output (self->graph, node, index, tensor);
  return tensor;
}

/* @reference is [node, output, ...]. NULL unless that is an output of an earlier node. */
static MopRawTensor *
resolve (Reader *self, const MopJsonValue *reference)
{
  guint64 id = mop_json_int (self->json, mop_json_at (self->json, reference, 0), -1);
  guint64 index = mop_json_int (self->json, mop_json_at (self->json, reference, 1), -1);
  const Entry *entry = id < self->entries->len ? &g_array_index (self->entries, Entry, id) : NULL;

  if (!entry || !entry->node)
    return entry && index == 0 ? entry->variable : NULL;
  if (index >= entry->node->n_outputs)
    {
      if (index >= MOP_MAX_OUTPUTS || index - entry->node->n_outputs > self->spare_outputs)
        return NULL;
      self->spare_outputs -= index - entry->node->n_outputs;
    }
  return get_output (self, entry->node, index);
}

static const char *
get_op (Reader *self, const char *op, const MopJsonValue *attributes)
{
  if (g_str_equal (op, "Custom"))
    return mop_json_string (self->json, mop_json_find (attributes, "op_type"), op);
  for (guint i = 0; i < G_N_ELEMENTS (renamed); i++)
    if (g_str_equal (op, renamed[i][0]))
      return renamed[i][1];
  return op;
}

static gboolean
add_operator (Reader *self, const char *name, const char *op, const MopJsonValue *inputs,
              Entry *entry)
{
  guint n_listed = mop_json_n_elements (self->json, inputs);
  /* A loss is its prediction, whatever the label. Old files do not list a batch norm's state. */
  gboolean is_loss = g_str_has_suffix (op, "RegressionOutput") || g_str_equal (op, "SoftmaxOutput")
                     || g_str_equal (op, "SVMOutput");
  gboolean lacks_state = n_listed == 3 && g_str_equal (op, "BatchNorm");
  guint n = is_loss ? MIN (n_listed, 1) : n_listed;
  MopRawNode *node = entry->node = mop_raw_add_node (self->graph, name, op, lacks_state ? 5 : n, 0);

  for (guint i = 0; i < n; i++)
    if (!(node->inputs[i] = resolve (self, &inputs->items[i])))
      return FAIL (self, "input %u of node '%s' is not an output of a node before it", i, name);
  for (guint i = n; i < node->n_inputs; i++)
    node->inputs[i] = add_variable (
        self, mop_raw_printf (self->model, "%s_moving_%s", name, i == n ? "mean" : "var"), NULL);
  get_output (self, node, 0);
  return TRUE;
}

static gboolean
add_node (Reader *self, const MopJsonValue *node)
{
  const char *name = mop_json_string (self->json, mop_json_find (node, "name"), NULL);
  const char *op = mop_json_string (self->json, mop_json_find (node, "op"), NULL);
  const MopJsonValue *inputs = mop_json_find (node, "inputs");
  const MopJsonValue *attributes = find_attributes (node);
  Entry entry = { NULL };

  if (!name || !op || !inputs)
    return FAIL (self, "node %u lacks its name, its op or its inputs", self->entries->len);
  if (g_str_equal (op, "null"))
    entry.variable = add_variable (self, name, attributes);
  else if (add_operator (self, name, get_op (self, op, attributes), inputs, &entry))
    read_attributes (self, attributes, &entry.node->attrs);
  else
    return FALSE;
  g_array_append_val (self->entries, entry);
  return TRUE;
}

static gboolean
read_graph (Reader *self, const MopJsonValue *root)
{
  const MopJsonValue *nodes = mop_json_find (root, "nodes"), *heads = mop_json_find (root, "heads");

  if (!nodes || !heads)
    return FAIL (self, "the JSON lists no nodes and heads, so it is no MXNet symbol");
  MOP_FOREACH_ELEMENT (node, self->json, nodes)
    if (!add_node (self, node))
      return FALSE;
  for (guint i = 0; i < mop_json_n_elements (self->json, heads); i++)
    {
      MopRawTensor *tensor = resolve (self, &heads->items[i]);

      if (!tensor)
        return FAIL (self, "head %u is not an output of a node", i);
      mop_raw_add_output (self->graph, tensor);
    }
  mop_mxnet_add_inputs (self->graph, self->unbound);
  return TRUE;
}

gboolean
mop_mxnet_read_symbol (MopRawModel *model, MopStorage *storage, GHashTable *params,
                       const char *absence, GError **error)
{
  g_autoptr (MopJson) json = mop_json_read (storage, error);
  g_autoptr (GArray) entries = g_array_new (FALSE, FALSE, sizeof (Entry));
  g_autoptr (GHashTable) variables = g_hash_table_new (g_str_hash, g_str_equal);
  g_autoptr (GPtrArray) unbound = g_ptr_array_new ();
  Reader self = { json,      model,   mop_raw_get_graph (model), params, absence, entries,
                  variables, unbound, MOP_MAX_OUTPUTS,           error };

  return json && read_graph (&self, mop_json_root (json)) && mop_json_check (json, error);
}
