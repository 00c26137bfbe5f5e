#include "tests/support/graphs.h"

#include "core/pipeline/launch.h"
#include "elements/app.h"
#include "frontend/text/from-text.h"
#include "serializer/text/to-text.h"

#include <math.h>

static MopGraph *
parse (const char *text, GError **error)
{
  g_autoptr (GRegex) input = g_regex_new ("<(\\w+)(\\[[^]]*\\])>", 0, 0, NULL);
  g_autofree char *expanded =
      g_regex_replace (input, text, -1, 0, "Parameter(element_type=\\1, shape=\\2)", 0, NULL);
  g_autoptr (MopGraph) graph = mop_graph_new_from_text (expanded, error);

  return graph && mop_graph_verify (graph, error) ? g_steal_pointer (&graph) : NULL;
}

MopGraph *
mop_test_parse (const char *text)
{
  g_autoptr (GError) error = NULL;
  MopGraph *graph = parse (text, &error);

  if (graph == NULL)
    g_error ("%s, in:\n%s", error->message, text);
  return graph;
}

MopGraph *
mop_test_run (MopGraph *graph, const char *elements)
{
  g_autoptr (GError) error = NULL;
  g_autofree char *line =
      g_strdup_printf ("appsrc name=in caps=graph/%s ! %s ! appsink name=out",
                       g_str_has_prefix (elements, "back") ? "middle" : "front", elements);
  g_autoptr (MopPipeline) pipeline = mop_parse_launch (line, &error);

  g_assert_no_error (error);
  mop_app_src_push_graph (MOP_APP_SRC (mop_pipeline_get_by_name (pipeline, "in")), graph);
  mop_app_src_end_of_stream (MOP_APP_SRC (mop_pipeline_get_by_name (pipeline, "in")));
  mop_pipeline_run (pipeline, &error);
  g_assert_no_error (error);

  graph = mop_app_sink_pull_graph (MOP_APP_SINK (mop_pipeline_get_by_name (pipeline, "out")));
  mop_graph_verify (graph, &error);
  g_assert_no_error (error);
  return graph;
}

MopValue *
mop_test_output (MopGraph *graph, guint index)
{
  g_assert_cmpuint (index, <, mop_graph_get_results (graph).n);
  return mop_input (mop_graph_get_results (graph).at[index], 0);
}

MopValue *
mop_test_find (MopGraph *graph, const char *name)
{
  MOP_FOREACH_NODE (node, graph)
    for (guint i = 0; i < node->n_outputs; i++)
      if (g_strcmp0 (node->outputs[i].name, name) == 0)
        return &node->outputs[i];
  g_error ("no value is called '%s'", name);
}

/* Comparison */

static gboolean
reals_match (gdouble a, gdouble b, gdouble tolerance)
{
  return a == b || (isnan (a) && isnan (b)) || fabs (a - b) <= tolerance;
}

static gboolean
tensors_match (MopTensor *a, MopTensor *b)
{
  if (b == NULL || a->dtype != b->dtype || !mop_ints_equal (a->shape, b->shape))
    return FALSE;

  gboolean real = mop_dtype_is_float (a->dtype);
  g_autoptr (MopTensor) wide_a = mop_tensor_cast (a, real ? MOP_F64 : MOP_I64);
  g_autoptr (MopTensor) wide_b = mop_tensor_cast (b, real ? MOP_F64 : MOP_I64);
  const gdouble *x = mop_tensor_get_data (wide_a, NULL), *y = mop_tensor_get_data (wide_b, NULL);
  gdouble largest = 0, precision = mop_dtype_bits (a->dtype) < 32 ? 2e-3 : 1e-5;

  if (!real)
    return memcmp (x, y, a->count * sizeof (gint64)) == 0;
  for (gint64 i = 0; i < a->count; i++)
    largest = isfinite (y[i]) ? MAX (largest, fabs (y[i])) : largest;
  for (gint64 i = 0; i < a->count; i++)
    if (!reals_match (x[i], y[i], precision * largest))
      return FALSE;
  return TRUE;
}

static gboolean
attrs_match (MopAttrKind kind, const MopAttr *a, const MopAttr *b)
{
  switch (kind)
    {
    case MOP_ATTR_FLOAT:
      return reals_match (a->real, b->real, 1e-6 * fabs (b->real));
    case MOP_ATTR_BODY:
      return mop_test_graphs_match (a->body, b->body);
    case MOP_ATTR_SHAPE: /* these show in the outputs */
    case MOP_ATTR_TENSOR:
      return TRUE;
    default:
      return mop_attr_equal (kind, a, b);
    }
}

/* @twins pairs the nodes seen so far, both ways, so that what is shared must be shared in both. */
static gboolean
values_match (const MopValue *a, const MopValue *b, GHashTable *twins)
{
  const MopNode *node = a->node, *twin = b->node;
  const MopOpInfo *info = mop_node_info (node);

  if (node->op == MOP_OP_Const)
    return tensors_match (a->tensor, b->tensor);
  if (node->op != twin->op || node->n_inputs != twin->n_inputs || a->index != b->index)
    return FALSE;
  if (g_hash_table_contains (twins, node) || g_hash_table_contains (twins, twin))
    return g_hash_table_lookup (twins, node) == twin;

  g_hash_table_insert (twins, (gpointer)node, (gpointer)twin);
  g_hash_table_insert (twins, (gpointer)twin, (gpointer)node);
  for (guint i = 0; i < info->n_attrs; i++)
    if (!attrs_match (info->attrs[i].kind, (MopAttr *)node->attrs + i, (MopAttr *)twin->attrs + i))
      return FALSE;
  for (guint i = 0; i < node->n_inputs; i++)
    if (!values_match (mop_input (node, i), mop_input (twin, i), twins))
      return FALSE;
  return TRUE;
}

gboolean
mop_test_graphs_match (MopGraph *actual, MopGraph *expected)
{
  g_autoptr (GHashTable) twins = g_hash_table_new (NULL, NULL);
  MopNodes inputs = mop_graph_get_parameters (actual), others = mop_graph_get_parameters (expected);
  guint n_outputs = mop_graph_get_results (actual).n;

  if (inputs.n != others.n || n_outputs != mop_graph_get_results (expected).n)
    return FALSE;
  for (guint i = 0; i < inputs.n; i++)
    g_hash_table_insert (twins, inputs.at[i], others.at[i]);
  for (guint i = 0; i < n_outputs; i++)
    if (!values_match (mop_test_output (actual, i), mop_test_output (expected, i), twins))
      return FALSE;
  return TRUE;
}

static void
show (const char *title, MopGraph *graph)
{
  g_autofree char *text = mop_graph_to_text (graph, MOP_TEXT_WEIGHTS_RANDOM, NULL);

  g_test_message ("%s: %s", title, text);
}

void
mop_assert_graph (MopGraph *actual, const char *expected)
{
  g_autoptr (MopGraph) wanted = mop_test_parse (expected);

  if (mop_test_graphs_match (actual, wanted))
    return;
  show ("found", actual);
  show ("expected", wanted);
  g_test_fail ();
}

void
mop_assert_counts (MopGraph *graph, const char *counts)
{
  g_auto (GStrv) words = g_strsplit_set (counts, " =", -1);
  MopOp op;

  for (char **word = words; *word != NULL; word += 2)
    {
      g_assert_true (mop_op_from_name (word[0], &op) && word[1] != NULL);
      if (mop_graph_count (graph, op) != g_ascii_strtoull (word[1], NULL, 10))
        {
          show ("found", graph);
          g_test_fail_printf ("%u of %s, not %s", mop_graph_count (graph, op), word[0], word[1]);
        }
    }
}

/* Inference */

static char *
describe_types (MopGraph *graph)
{
  g_autoptr (MopBuilder) b = mop_builder_new (graph);
  const MopNode *node = mop_test_output (graph, 0)->node;
  GString *text = g_string_new (NULL);

  for (guint i = 0; i < node->n_outputs; i++)
    g_string_append_printf (text, i > 0 ? " %s" : "%s", mop_type_text (b, &node->outputs[i]));
  return g_string_free (text, FALSE);
}

static gboolean
holds (MopGraph *graph, const char *constant)
{
  g_autofree char *text = g_strconcat ("output ", constant, NULL);
  g_autoptr (MopGraph) expected = mop_test_parse (text);
  MopTensor *known = mop_test_output (graph, 0)->tensor;

  if (known != NULL && tensors_match (known, mop_test_output (expected, 0)->tensor))
    return TRUE;

  g_autoptr (MopBuilder) b = mop_builder_new (graph);

  mop_set_input (b, mop_graph_get_results (graph).at[0], 0,
                 mop_materialize (b, mop_test_output (graph, 0)));
  mop_builder_finish (b, NULL);
  show ("found", graph);
  return FALSE;
}

static void
test_inference (gconstpointer data)
{
  const MopTestInference *row = data;
  g_autoptr (GError) error = NULL;
  g_autofree char *text = g_strconcat ("output ", row->expression, NULL);
  g_autoptr (MopGraph) graph = parse (text, &error);
  g_autofree char *found = graph ? describe_types (graph) : g_strdup (error->message);

  if (!(row->outcome[0] == '!'   ? !graph && g_pattern_match_simple (row->outcome + 2, found)
        : row->outcome[0] == '=' ? graph && holds (graph, row->outcome + 1)
                                 : g_str_equal (found, row->outcome)))
    g_test_fail_printf ("%s gives %s, not %s", row->expression, found, row->outcome);
}

void
mop_test_add_inference (const char *path, const MopTestInference *table)
{
  for (guint i = 0; table[i].expression != NULL; i++)
    {
      g_autofree char *name = g_strdup_printf ("%s/%u", path, i);

      g_test_add_data_func (name, &table[i], test_inference);
    }
}
