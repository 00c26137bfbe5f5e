/* The bodies of If, Loop and TensorIterator, and their port maps. */
#include "frontend/ir/ir.h"

#define NONE (-1)

static gboolean
find_place (GHashTable *places, const MopTag *tag, const char *attribute, guint *place,
            GError **error)
{
  const char *id = mop_tag_get (tag, attribute);
  guint found = id ? GPOINTER_TO_UINT (g_hash_table_lookup (places, id)) : 0;

  *place = found - 1;
  return found > 0
         || mop_tag_fail (tag, error, "'%s' is not the id of a Parameter or Result of the body",
                          attribute);
}

static gboolean
read_tie (GHashTable *places, const MopTag *tag, MopIrTie *tie, GError **error)
{
  tie->tag = tag;
  if (!mop_tag_get_int (tag, "external_port_id", &tie->outer))
    return mop_tag_fail (tag, error, "the entry needs a number as its 'external_port_id'");
  return find_place (places, tag, "internal_layer_id", &tie->inner, error);
}

static gboolean
read_inputs (const MopRawNode *node, const MopTag *map, const MopIrPlaces *places, MopIrBody *body,
             GError **error)
{
  MOP_FOREACH_TAG (tag, map, "input")
  {
    MopIrTie tie;

    if (!read_tie (places->parameters, tag, &tie, error))
      return FALSE;
    if (tie.outer >= node->n_inputs || (tie.outer < 0 && g_str_equal (node->op, "If")))
      return mop_tag_fail (tag, error, "the layer has no such input");
    /* The counter may also be tied to an operand, which then gives only its first value. */
    if (!body->inputs[tie.inner].tag || tie.outer < 0)
      body->inputs[tie.inner] = tie;
  }
  for (guint i = 0; i < body->graph->inputs->len; i++)
    if (!body->inputs[i].tag)
      return mop_tag_fail (map, error, "the map leaves out a Parameter of the body");
  return TRUE;
}

static int
compare_ties (const void *a, const void *b)
{
  gint64 x = ((const MopIrTie *)a)->outer, y = ((const MopIrTie *)b)->outer;

  return (x > y) - (x < y);
}

static gboolean
read_outputs (const MopRawNode *node, const MopTag *map, const MopIrPlaces *places, MopIrBody *body,
              GError **error)
{
  guint n = 0;

  MOP_FOREACH_TAG (tag, map, "output")
  {
    MopIrTie tie;

    if (!read_tie (places->results, tag, &tie, error))
      return FALSE;
    if (g_strcmp0 (mop_tag_get (tag, "purpose"), "execution_condition") == 0)
      body->condition = (gint)tie.inner;
    if (tie.outer >= 0 && n++ < node->n_outputs)
      body->outputs[n - 1] = tie;
  }
  if (n != node->n_outputs)
    return mop_tag_fail (map, error, "the map has %u outputs and the layer %u", n, node->n_outputs);
  qsort (body->outputs, n, sizeof *body->outputs, compare_ties);
  return TRUE;
}

static gboolean
read_back_edges (const MopTag *edges, const MopIrPlaces *places, MopIrBody *body, GError **error)
{
  for (guint i = 0; i < body->graph->inputs->len; i++)
    body->sources[i] = NONE;
  MOP_FOREACH_TAG (edge, edges, "edge")
  {
    guint from, to;

    if (!find_place (places->results, edge, "from-layer", &from, error)
        || !find_place (places->parameters, edge, "to-layer", &to, error))
      return FALSE;
    body->sources[to] = (gint)from;
  }
  return TRUE;
}

static gboolean
read_body (MopIrReader *reader, MopRawNode *node, const MopTag *layer, const char *name,
           const char *map_name, MopIrBody *body, GError **error)
{
  const MopTag *tag = mop_tag_child (layer, name), *map = mop_tag_child (layer, map_name);
  g_autoptr (GHashTable) parameters = g_hash_table_new (g_str_hash, g_str_equal);
  g_autoptr (GHashTable) results = g_hash_table_new (g_str_hash, g_str_equal);
  MopIrPlaces places = { parameters, results };

  if (!tag || !map)
    return mop_tag_fail (layer, error, "the layer needs a <%s> and a <%s>", name, map_name);

  body->graph = mop_raw_add_graph (reader->model, name);
  mop_raw_add_attr (reader->model, &node->attrs, name, MOP_RAW_GRAPH)->graph = body->graph;
  node->attrs->read = TRUE;
  if (!mop_ir_read_graph (reader, tag, body->graph, &places, error))
    return FALSE;

  body->inputs = mop_raw_new0 (reader->model, MopIrTie, body->graph->inputs->len);
  body->sources = mop_raw_new0 (reader->model, gint, body->graph->inputs->len);
  body->outputs = mop_raw_new0 (reader->model, MopIrTie, node->n_outputs + 1);
  body->condition = NONE;
  return read_inputs (node, map, &places, body, error)
         && read_outputs (node, map, &places, body, error)
         && read_back_edges (mop_tag_child (layer, "back_edges"), &places, body, error);
}

gboolean
mop_ir_read_bodies (MopIrReader *reader, MopRawNode *node, MopIrLayer *layer, GError **error)
{
  gboolean is_branch = g_str_equal (node->op, "If");

  if (!is_branch && !g_str_equal (node->op, "Loop") && !g_str_equal (node->op, "TensorIterator"))
    return TRUE;

  MopIrBody *bodies = layer->bodies = mop_raw_new0 (reader->model, MopIrBody, 2);
  if (!is_branch)
    return read_body (reader, node, layer->tag, "body", "port_map", bodies, error);
  return read_body (reader, node, layer->tag, "then_body", "then_port_map", &bodies[0], error)
         && read_body (reader, node, layer->tag, "else_body", "else_port_map", &bodies[1], error);
}
