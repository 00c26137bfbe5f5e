/* How nodes join and leave a graph. */
#include "core/graph/private.h"

#define PREFETCH_DISTANCE 16

G_STATIC_ASSERT (MOP_N_OPS <= G_MAXUINT8);

MopNode *
mop_node_new (MopGraph *graph, MopOp op, MopValue *const *inputs, guint n_inputs, guint n_outputs)
{
  MopNode *node = mop_graph_alloc (graph, sizeof (MopNode) + n_outputs * sizeof (MopValue)
                                              + n_inputs * sizeof (MopUse));

  graph->n_values += n_outputs;
  node->op = op;
  node->graph = graph;
  node->n_outputs = n_outputs;
  node->outputs = (MopValue *)(node + 1);
  node->n_inputs = n_inputs;
  node->inputs = (MopUse *)(node->outputs + n_outputs);
  for (guint i = 0; i < n_outputs; i++)
    node->outputs[i] = (MopValue){ .node = node, .index = i, .shape = MOP_ANY_SHAPE };
  for (guint i = 0; i < n_inputs; i++)
    node->inputs[i] = (MopUse){ .value = inputs[i], .user = node };
  return node;
}

void
mop_use_link (MopUse *use)
{
  MopValue *value = use->value;

  use->next = value->uses;
  use->link = &value->uses;
  if (use->next)
    use->next->link = &use->next;
  value->uses = use;
  value->n_uses++;
}

void
mop_use_unlink (MopUse *use)
{
  *use->link = use->next;
  if (use->next)
    use->next->link = use->link;
  use->value->n_uses--;
}

static GPtrArray *
interface_list (const MopNode *node)
{
  return node->op == MOP_OP_Parameter ? node->graph->parameters : node->graph->results;
}

void
mop_node_attach (MopNode *node)
{
  MopGraph *graph = node->graph;

  node->id = graph->nodes->len;
  g_ptr_array_add (graph->nodes, node);
  g_byte_array_append (graph->ops, &(guint8){ node->op }, 1);
  if (mop_node_has (node, MOP_INTERFACE))
    g_ptr_array_add (interface_list (node), node);
  graph->counts[node->op]++;
  mop_op_set_add (&graph->present, node->op);
  graph->untidy = TRUE;
  for (guint i = 0; i < node->n_inputs; i++)
    mop_use_link (&node->inputs[i]);
}

gboolean
mop_node_is_unneeded (const MopNode *node, guint near)
{
  /* Searching outward keeps it cheap to drop the uses of a wide Split one by one, in any order. */
  for (guint step = 0; step < node->n_outputs; step++)
    if ((step <= near && node->outputs[near - step].n_uses > 0)
        || (near + step < node->n_outputs && node->outputs[near + step].n_uses > 0))
      return FALSE;
  return !node->dead && !mop_node_has (node, MOP_INTERFACE | MOP_SIDE_EFFECT);
}

void
mop_node_kill (MopNode *node, GPtrArray *touched)
{
  /* The dying nodes form a list through the operands that were their last uses. */
  MopUse *dying = NULL;

  if (mop_node_has (node, MOP_INTERFACE))
    g_ptr_array_remove (interface_list (node), node);
  node->graph->untidy = TRUE;
  while (node)
    {
      node->dead = TRUE;
      if (node->op == MOP_OP_ReadValue)
        node->graph->dead_reads = g_slist_prepend (node->graph->dead_reads, node);
      if (--node->graph->counts[node->op] == 0)
        mop_op_set_remove (&node->graph->present, node->op);
      for (MopUse *use = node->inputs; use < node->inputs + node->n_inputs; use++)
        {
          mop_use_unlink (use);
          if (mop_node_is_unneeded (use->value->node, use->value->index))
            {
              use->next = dying;
              dying = use;
            }
          else if (touched && use->value->n_uses == 1)
            g_ptr_array_add (touched, use->value->uses->user);
        }
      node = dying ? dying->value->node : NULL;
      dying = dying ? dying->next : NULL;
    }
}

void
mop_graph_sweep (MopGraph *self, guint first_id)
{
  for (guint id = self->nodes->len; id-- > first_id;)
    if (mop_node_is_unneeded (self->nodes->pdata[id], 0))
      mop_node_kill (self->nodes->pdata[id], NULL);
}

static MopNodes
as_nodes (const GPtrArray *array)
{
  return (MopNodes){ (MopNode *const *)array->pdata, array->len };
}

MopNodes
mop_graph_get_nodes (MopGraph *self)
{
  return as_nodes (self->nodes);
}

MopNodes
mop_graph_get_parameters (MopGraph *self)
{
  return as_nodes (self->parameters);
}

MopNodes
mop_graph_get_results (MopGraph *self)
{
  return as_nodes (self->results);
}

guint
mop_graph_count (MopGraph *self, MopOp op)
{
  return self->counts[op];
}

MopNode *
mop_graph_last_node (MopGraph *self)
{
  return self->nodes->len > 0 ? self->nodes->pdata[self->nodes->len - 1] : NULL;
}

MopNode *
mop_graph_next_node (const MopNode *previous, const MopNode *last)
{
  for (guint id = previous ? previous->id + 1 : 0; last && id <= last->id; id++)
    {
      MopNode *node = last->graph->nodes->pdata[id];

      /* A walk over a large graph would wait for memory at each node. */
      __builtin_prefetch (last->graph->nodes->pdata[MIN (id + PREFETCH_DISTANCE, last->id)]);
      if (!node->dead)
        return node;
    }
  return NULL;
}
