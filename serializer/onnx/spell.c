#include "serializer/onnx/spell.h"

#define FAMILIES(X)                                                                                \
  X (control)                                                                                      \
  X (elementwise)                                                                                  \
  X (indexing)                                                                                     \
  X (normalizing)                                                                                  \
  X (products) X (quantized) X (recurrent) X (reducing) X (sampling) X (shaping) X (windows)

#define DECLARE(family) extern const MopOnnxRow mop_onnx_##family##_rows[];
#define LIST(family) mop_onnx_##family##_rows,
FAMILIES (DECLARE)

static gpointer
index_rows (gpointer unused)
{
  static const MopOnnxRow *const families[] = { FAMILIES (LIST) };
  static const MopOnnxRow *rows[MOP_N_OPS];

  for (gsize i = 0; i < G_N_ELEMENTS (families); i++)
    for (const MopOnnxRow *row = families[i]; row->op != MOP_N_OPS; row++)
      rows[row->op] = row;
  return (gpointer)rows;
}

static const MopOnnxRow *
find_row (const MopNode *node)
{
  static GOnce once = G_ONCE_INIT;

  return ((const MopOnnxRow **)g_once (&once, index_rows, NULL))[node->op];
}

const char *
mop_onnx_op_name (const MopNode *node)
{
  return find_row (node)->name;
}

/* Operands */

static MopOnnxValue *
look_up (MopOnnxNet *net, const MopValue *value)
{
  return value ? net->spelled[value->node->id][value->index] : NULL;
}

MopOnnxValue *
mop_onnx_value (MopOnnxNet *net, const MopValue *value)
{
  MopOnnxValue *x = look_up (net, value);

  return x && x->dtype == net->own_type ? mop_onnx_cast (net, x, net->working_type) : x;
}

MopOnnxValue *
mop_onnx_operand (MopOnnxNet *net, guint index)
{
  return mop_onnx_value (net, mop_input (net->source, index));
}

MopOnnxValue *
mop_onnx_operand_as (MopOnnxNet *net, guint index, MopDType dtype)
{
  return mop_onnx_cast (net, look_up (net, mop_input (net->source, index)), dtype);
}

MopOnnxValue *
mop_onnx_scalar_operand (MopOnnxNet *net, guint index, MopDType dtype)
{
  MopOnnxValue *x = mop_onnx_operand_as (net, index, dtype);

  return x && mop_rank (mop_input (net->source, index)) != 0
             ? mop_onnx_reshape (net, x, MOP_NO_INTS)
             : x;
}

MopOnnxValue *
mop_onnx_list_operand (MopOnnxNet *net, guint index)
{
  MopOnnxValue *x = mop_onnx_operand_as (net, index, MOP_I64);

  return x && mop_rank (mop_input (net->source, index)) == 0
             ? mop_onnx_reshape (net, x, MOP_INTS (1))
             : x;
}

gboolean
mop_onnx_get_axis (const MopNode *node, guint index, gint64 *axis)
{
  if (!mop_value_get_int (mop_input (node, index), axis))
    return FALSE;
  *axis += *axis < 0 ? MAX (mop_rank (mop_input (node, 0)), 0) : 0;
  return TRUE;
}

gboolean
mop_onnx_get_number (const MopValue *value, gint rank, gdouble *number)
{
  return mop_value_is_constant (value) && value->tensor->count == 1
         && mop_rank (value) <= MAX (rank, 0) && mop_value_get_float (value, number);
}

gboolean
mop_onnx_lies_along (const MopValue *value, const MopValue *x, gint axis)
{
  gint rank = mop_rank (x);

  return mop_value_is_constant (value) && axis >= 0 && axis < rank && mop_rank (value) <= rank
         && value->tensor->count == mop_size_of (x, axis)
         && (value->tensor->count == 1 || mop_size_of (value, axis - rank) == value->tensor->count);
}

/* Rows */

static void
copy_attr (MopOnnxNet *net, MopOnnxValue *y, const MopNode *node, const char *entry)
{
  const char *equals = strchr (entry, '='), *name = entry;
  const MopAttrSpec *spec = mop_node_info (node)->attrs;
  const MopAttr *attr = node->attrs;

  if (equals)
    name = memcpy (MOP_ONNX_NEW (net, char, equals - entry + 1), entry, equals - entry);
  for (; !g_str_equal (spec->name, equals ? equals + 1 : entry); spec++)
    attr++;
  if (spec->kind == MOP_ATTR_FLOAT)
    mop_onnx_set_float (net, y, name, attr->real);
  else if (spec->kind == MOP_ATTR_INTS)
    mop_onnx_set_ints (net, y, name, attr->ints);
  else if (spec->kind == MOP_ATTR_STRING)
    mop_onnx_set_string (net, y, name, attr->string);
  else if (spec->kind == MOP_ATTR_CHOICE)
    mop_onnx_set_string (net, y, name, spec->choices[attr->choice]);
  else
    mop_onnx_set_int (net, y, name, spec->kind == MOP_ATTR_BOOL ? !!attr->boolean : attr->integer);
}

MopOnnxValue *
mop_onnx_spell_row (MopOnnxNet *net, const MopNode *node)
{
  const MopOnnxRow *row = find_row (node);
  MopOnnxValue **inputs = MOP_ONNX_NEW (net, MopOnnxValue *, node->n_inputs), *y;

  for (guint i = 0; i < node->n_inputs; i++)
    inputs[i] = i < 8 && row->indices & (1u << i) ? mop_onnx_operand_as (net, i, MOP_I64)
                                                  : mop_onnx_operand (net, i);
  y = mop_onnx_add_node (net, row->name, inputs, node->n_inputs, 1);
  y->dtype = node->outputs->dtype == net->own_type ? net->working_type : node->outputs->dtype;
  for (gsize i = 0; i < G_N_ELEMENTS (row->attrs) && row->attrs[i]; i++)
    copy_attr (net, y, node, row->attrs[i]);
  return mop_onnx_since (y, row->since);
}

/* Graphs */

/* The narrowest of @types that holds every number of @dtype; failing that, the nearest. */
static MopDType
widen (MopDType dtype, guint types)
{
  if (types == 0 || types & (1u << dtype))
    return dtype;
  if (mop_dtype_is_float (dtype))
    return dtype == MOP_F64 ? dtype : MOP_F32;
  if (dtype == MOP_BOOLEAN && types & MOP_ONNX_TYPE (U8))
    return MOP_U8;
  if (mop_dtype_bits (dtype) < 32 && types & MOP_ONNX_TYPE (I32))
    return MOP_I32;
  if (types & MOP_ONNX_TYPE (I64))
    return MOP_I64;
  return mop_dtype_bits (dtype) < 32 || !(types & MOP_ONNX_TYPE (F64)) ? MOP_F32 : MOP_F64;
}

void
mop_onnx_set_output (MopOnnxNet *net, guint index, MopOnnxValue *value)
{
  const MopValue *output = &net->source->outputs[index];

  value = mop_onnx_cast (net, value, output->dtype);
  if (!value->wish)
    value->wish = output->name ? output->name : value->constant ? net->source->origin.name : NULL;
  net->spelled[net->source->id][index] = value;
}

/* Whether @node computes real numbers from integers. The IR does that in f32, and rounds them. */
static gboolean
rounds_result (const MopNode *node, const MopOnnxRow *row)
{
  return row && row->types == MOP_ONNX_REALS && mop_dtype_is_integer (node->outputs->dtype)
         && (mop_node_has (node, MOP_ELEMENTWISE) || node->op == MOP_OP_Interpolate
             || node->op == MOP_OP_AvgPool);
}

static void
spell_node (MopOnnxNet *net, const MopNode *node)
{
  const MopOnnxRow *row = find_row (node);
  const MopValue *data = mop_input (node, node->op == MOP_OP_Select);
  MopOnnxValue *y;

  net->own_type = data ? data->dtype : MOP_F32;
  net->working_type =
      rounds_result (node, row) ? MOP_F32 : widen (net->own_type, row ? row->types : 0);
  if (!row)
    y = mop_onnx_refuse (net, "ONNX has no op for %s", mop_node_info (node)->name);
  else
    y = (row->spell ? row->spell : mop_onnx_spell_row) (net, node);
  if (rounds_result (node, row) && y->dtype == MOP_F32)
    y = MOP_ONNX (net, "Round", y);
  for (guint i = 0; i < node->n_outputs; i++)
    if (!net->spelled[node->id][i])
      mop_onnx_set_output (net, i,
                           y->node && y + i < y->node->outputs + y->node->n_outputs ? y + i : y);
}

MopOnnxValue *
mop_onnx_new_input (MopOnnxNet *net, MopOnnxGraph *graph, MopDType dtype)
{
  MopOnnxValue *input = MOP_ONNX_NEW (net, MopOnnxValue, 1);

  *input = (MopOnnxValue){ dtype, graph };
  return input;
}

void
mop_onnx_spell_graph (MopOnnxNet *net, MopOnnxGraph *into, MopGraph *graph,
                      MopOnnxValue *const *arguments)
{
  MopNodes nodes = mop_graph_get_nodes (graph), results = mop_graph_get_results (graph);
  MopNodes parameters = mop_graph_get_parameters (graph);
  const MopOnnxNet outer = *net;

  net->graph = into;
  net->spelled = MOP_ONNX_NEW (net, MopOnnxValue **, nodes.n);
  for (guint i = 0; i < nodes.n; i++)
    net->spelled[i] = MOP_ONNX_NEW (net, MopOnnxValue *, nodes.at[i]->n_outputs);
  for (guint i = 0; i < parameters.n; i++)
    net->spelled[parameters.at[i]->id][0] = arguments[i];
  for (guint i = 0; i < nodes.n; i++)
    if (!mop_node_has (net->source = nodes.at[i], MOP_INTERFACE))
      spell_node (net, nodes.at[i]);

  into->n_outputs = results.n;
  into->outputs = MOP_ONNX_NEW (net, MopOnnxPort, results.n);
  for (guint i = 0; i < results.n; i++)
    {
      const MopValue *result = mop_input (results.at[i], 0);

      into->outputs[i] = (MopOnnxPort){ look_up (net, result), result->shape };
    }
  net->graph = outer.graph;
  net->spelled = outer.spelled;
  net->source = outer.source;
  net->own_type = outer.own_type;
  net->working_type = outer.working_type;
}

void
mop_onnx_separate_outputs (MopOnnxNet *net, MopOnnxGraph *graph)
{
  MopOnnxGraph *outer = net->graph;

  net->graph = graph;
  for (MopOnnxPort *port = graph->outputs; port < graph->outputs + graph->n_outputs; port++)
    {
      if (!port->value->node || port->value->graph != graph || port->value->live)
        port->value = MOP_ONNX (net, "Identity", port->value);
      port->value->live = TRUE;
    }
  net->graph = outer;
}
