#include "elements/stateful/decoder.h"

#include "core/graph/port.h"

#define LENGTH_AXIS 2

static MopValue *
find_input (MopGraph *graph, const char *name)
{
  const MopNode *input = mop_find_port (mop_graph_get_parameters (graph), name);

  return input && mop_rank (input->outputs) == 2 ? input->outputs : NULL;
}

static gint64
find_size (const MopCache *cache, gint64 axis)
{
  return MAX (mop_size_of (cache->parameter->outputs, axis), mop_size_of (cache->fresh, axis));
}

/* Whether @result gives an input with more appended to it, or written into room after it. */
static gboolean
read_cache (MopNode *result, MopCache *cache)
{
  const MopNode *node = mop_input (result, 0)->node;

  *cache = (MopCache){ .result = result };
  if (node->op == MOP_OP_ScatterElementsUpdate)
    {
      cache->places = mop_input (node, 1);
      cache->fresh = mop_input (node, 2);
      if (mop_value_is (cache->places, MOP_OP_Broadcast))
        cache->places = mop_input (cache->places->node, 0);
      node = mop_input (node, 0)->node;
    }
  if (node->op != MOP_OP_Concat || node->n_inputs != 2 || mop_rank (node->outputs) != 4
      || MOP_ATTRS (node, Concat)->axis != LENGTH_AXIS
      || !mop_value_is (mop_input (node, 0), MOP_OP_Parameter))
    return FALSE;
  cache->parameter = mop_input (node, 0)->node;
  cache->fresh = cache->fresh ? cache->fresh : mop_input (node, 1);
  cache->n_heads = find_size (cache, 1);
  cache->size = find_size (cache, 3);
  return TRUE;
}

/* @x before each of its heads was repeated. */
static MopValue *
skip_repetition (MopValue *x)
{
  MopValue *copies = mop_value_is (x, MOP_OP_Reshape) ? mop_input (x->node, 0) : NULL;

  if (!copies || !mop_value_is (copies, MOP_OP_Broadcast) || mop_rank (copies) != 5)
    return x;

  const MopNode *widened = mop_input (copies->node, 0)->node;
  return mop_node_has (widened, MOP_RESHAPES) && mop_rank (widened->outputs) == 5
                 && mop_size_of (widened->outputs, 2) == 1
             ? mop_input (widened, 0)
             : x;
}

static void
list_layers (MopDecoder *self, MopGraph *graph)
{
  g_autoptr (GHashTable) caches = g_hash_table_new (NULL, NULL);

  for (guint i = 0; i < self->caches->len; i++)
    {
      MopCache *cache = &g_array_index (self->caches, MopCache, i);

      g_hash_table_insert (caches, mop_input (cache->result, 0), cache);
    }
  MOP_FOREACH_NODE (node, graph)
    if (node->op == MOP_OP_ScaledDotProductAttention)
      {
        MopLayer layer = { node,
                           g_hash_table_lookup (caches, skip_repetition (mop_input (node, 1))),
                           g_hash_table_lookup (caches, skip_repetition (mop_input (node, 2))) };

        if (layer.keys && layer.values)
          g_array_append_val (self->layers, layer);
      }
}

void
mop_decoder_init (MopDecoder *self, MopBuilder *b)
{
  MopGraph *graph = mop_builder_get_graph (b);
  MopNodes results = mop_graph_get_results (graph);
  MopCache cache;

  *self = (MopDecoder){
    find_input (graph, "input_ids"),
    find_input (graph, "attention_mask"),
    find_input (graph, "position_ids"),
    g_array_new (FALSE, FALSE, sizeof (MopCache)),
    g_array_new (FALSE, FALSE, sizeof (MopLayer)),
  };
  for (guint i = 0; i < results.n; i++)
    if (read_cache (results.at[i], &cache))
      {
        if (cache.n_heads < 1 || cache.size < 1)
          mop_refuse (b, "give the number and size of the heads of '%s' with `input-shape`",
                      mop_port_name (cache.parameter));
        g_array_append_val (self->caches, cache);
      }
  if (self->caches->len == 0 || self->caches->len == results.n)
    mop_refuse (b, "this is not a decoder with a cache, which has outputs that are inputs of shape "
                   "[batch, heads, length, size] with new keys or values appended, and one more; "
                   "export it with past key values");
  if (!self->ids || !self->attended)
    mop_refuse (b, "a decoder needs the inputs 'input_ids' and 'attention_mask', of two axes each");
  list_layers (self, graph);
}

void
mop_decoder_clear (MopDecoder *self)
{
  g_clear_pointer (&self->caches, g_array_unref);
  g_clear_pointer (&self->layers, g_array_unref);
}
