#include "frontend/tf/regions.h"

static gboolean
has_op (const MopRawNode *node, const char *op, guint n_inputs)
{
  return node && node->n_inputs == n_inputs
         && g_str_equal (node->op + (g_str_has_prefix (node->op, "Ref") ? 3 : 0), op);
}

static gboolean
is_back_edge (const MopRawTensor *tensor)
{
  return has_op (tensor->producer, "NextIteration", 1);
}

MopTfRole
mop_tf_get_role (const MopRawNode *node)
{
  if (has_op (node, "Enter", 1))
    return MOP_TF_ENTER;
  if (has_op (node, "Exit", 1))
    return MOP_TF_EXIT;
  if (has_op (node, "Switch", 2))
    return mop_tf_get_producer (node->inputs[1], "LoopCond", 1) ? MOP_TF_LOOP_SWITCH
                                                                : MOP_TF_SWITCH;
  if (has_op (node, "Merge", 2))
    return is_back_edge (node->inputs[0]) != is_back_edge (node->inputs[1]) ? MOP_TF_LOOP_MERGE
                                                                            : MOP_TF_MERGE;
  return MOP_TF_PLAIN;
}

MopRawTensor *
mop_tf_get_merged (const MopRawNode *merge, gboolean from_last_turn)
{
  MopRawTensor *tensor = merge->inputs[is_back_edge (merge->inputs[1]) == from_last_turn];

  return from_last_turn ? tensor->producer->inputs[0] : tensor;
}

static guint
region_hash (gconstpointer data)
{
  const MopTfRegion *region = data;

  return g_direct_hash (region->outer) * 31 + region->side
         + (region->frame ? g_str_hash (region->frame) : g_direct_hash (region->predicate));
}

static gboolean
region_equal (gconstpointer first, gconstpointer second)
{
  const MopTfRegion *a = first, *b = second;

  return a->outer == b->outer && a->predicate == b->predicate && a->side == b->side
         && g_strcmp0 (a->frame, b->frame) == 0;
}

static guint
depth_of (const MopTfRegion *region)
{
  return region ? region->depth : 0;
}

static const MopTfRegion *
intern (MopTfRegions *self, MopTfRegion region)
{
  MopTfRegion *known = g_hash_table_lookup (self->all, &region);

  region.depth = depth_of (region.outer) + 1;
  if (!known)
    g_hash_table_add (self->all, known = g_memdup2 (&region, sizeof region));
  return known;
}

static const MopTfRegion *
inner_of (const MopTfRegion *a, const MopTfRegion *b)
{
  return depth_of (b) > depth_of (a) ? b : a;
}

static const char *
get_frame (const MopRawNode *enter)
{
  const MopRawAttr *attr = mop_raw_find_attr (enter->attrs, "frame_name");

  return attr && attr->kind == MOP_RAW_STRINGS && attr->strings.n == 1 ? attr->strings.at[0] : "";
}

/* Notes the regions of a node's outputs, and where a node that waits for it runs. */
static void
place (MopTfRegions *self, MopRawNode *node)
{
  const MopTfNode *extra = mop_tf_node (node);
  MopTfRole role = mop_tf_get_role (node);
  const MopTfRegion *region = NULL;

  for (guint i = 0; i < node->n_inputs; i++)
    region = inner_of (region, g_hash_table_lookup (self->of_tensors, node->inputs[i]));
  for (guint i = 0; i < extra->n_controls; i++)
    region = inner_of (region, g_hash_table_lookup (self->of_nodes, extra->controls[i]));

  if (role == MOP_TF_ENTER)
    region = intern (self, (MopTfRegion){ region, .frame = get_frame (node) });
  else if (region && (region->frame ? role == MOP_TF_EXIT : role == MOP_TF_MERGE))
    region = region->outer;
  g_hash_table_insert (self->of_nodes, node, (gpointer)region);
  g_ptr_array_add (self->order, node);

  for (guint i = 0; i < node->n_outputs; i++)
    {
      const MopTfRegion *own = region;

      if (role == MOP_TF_SWITCH)
        own =
            intern (self, (MopTfRegion){ region, .predicate = mop_tf_skip_copies (node->inputs[1]),
                                         .side = i });
      if (node->outputs[i])
        g_hash_table_insert (self->of_tensors, node->outputs[i], (gpointer)own);
    }
}

typedef struct
{
  MopRawNode *node;
  guint n_visited;
} Visit;

/* Places @last after all that it reads. Back edges are left to be followed from @roots. */
static void
walk (MopTfRegions *self, MopRawNode *last, GHashTable *seen, GPtrArray *roots)
{
  g_autoptr (GArray) stack = g_array_new (FALSE, FALSE, sizeof (Visit));

  if (last && g_hash_table_add (seen, last))
    g_array_append_vals (stack, &(Visit){ last }, 1);
  while (stack->len > 0)
    {
      Visit *visit = &g_array_index (stack, Visit, stack->len - 1);
      MopRawNode *node = visit->node, *next;
      const MopTfNode *extra = mop_tf_node (node);
      guint index = visit->n_visited++;

      if (index == node->n_inputs + extra->n_controls)
        {
          place (self, node);
          g_array_set_size (stack, stack->len - 1);
          continue;
        }
      next = index < node->n_inputs ? node->inputs[index]->producer
                                    : extra->controls[index - node->n_inputs];
      if (has_op (next, "NextIteration", 1) && index < node->n_inputs)
        g_ptr_array_add (roots, next);
      else if (next && g_hash_table_add (seen, next))
        g_array_append_vals (stack, &(Visit){ next }, 1);
    }
}

gboolean
mop_tf_regions_find (MopTfRegions *self, MopRawGraph *graph, GError **error)
{
  g_autoptr (GHashTable) seen = g_hash_table_new (NULL, NULL);
  g_autoptr (GPtrArray) roots = g_ptr_array_new ();

  self->order = g_ptr_array_new ();
  self->of_tensors = g_hash_table_new (NULL, NULL);
  self->of_nodes = g_hash_table_new (NULL, NULL);
  self->all = g_hash_table_new_full (region_hash, region_equal, g_free, NULL);

  for (guint i = 0; i < graph->outputs->len; i++)
    g_ptr_array_add (roots, ((MopRawPort *)graph->outputs->pdata[i])->tensor->producer);
  for (guint i = 0; i < roots->len; i++)
    walk (self, roots->pdata[i], seen, roots);

  for (guint i = 0; i < self->order->len; i++)
    if (depth_of (g_hash_table_lookup (self->of_nodes, self->order->pdata[i])) > MOP_MAX_NESTING)
      {
        g_set_error (error, MOP_ERROR, MOP_ERROR_LIMIT,
                     "loops and conditionals are nested more than %d deep", MOP_MAX_NESTING);
        return FALSE;
      }
  return TRUE;
}

void
mop_tf_regions_clear (MopTfRegions *self)
{
  g_clear_pointer (&self->order, g_ptr_array_unref);
  g_clear_pointer (&self->of_tensors, g_hash_table_unref);
  g_clear_pointer (&self->of_nodes, g_hash_table_unref);
  g_clear_pointer (&self->all, g_hash_table_unref);
}
