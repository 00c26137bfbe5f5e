/* Which frames each node has, and which nodes form recurrences. */
#include "frontend/kaldi/net.h"

#define UNSEEN G_MAXUINT

typedef struct
{
  MopKaldiNode *node;
  guint next_edge;
} Frame;

typedef struct
{
  guint arrival, lowest; /* UNSEEN until it is visited */
  gboolean is_open;
} Visit;

/* Tarjan's algorithm. Gives each node its strongly connected group, with those of sources first. */
static void
find_groups (const MopKaldiNet *net, gboolean follow_optional)
{
  guint n = net->nodes->len, n_seen = 0, n_open = 0, n_groups = 0;
  g_autofree Visit *visits = g_new (Visit, n);
  g_autofree Frame *path = g_new (Frame, n);
  g_autofree MopKaldiNode **open = g_new (MopKaldiNode *, n);

  for (guint i = 0; i < n; i++)
    visits[i] = (Visit){ UNSEEN, UNSEEN };
  for (guint i = 0, depth = 0; i < n || depth > 0;)
    {
      if (depth == 0 && visits[i].arrival == UNSEEN)
        path[depth++] = (Frame){ net->nodes->pdata[i] };
      if (depth == 0)
        {
          i++;
          continue;
        }

      Frame *top = &path[depth - 1];
      Visit *visit = &visits[top->node->index];

      if (visit->arrival == UNSEEN)
        {
          *visit = (Visit){ n_seen, n_seen, TRUE };
          n_seen++;
          open[n_open++] = top->node;
        }
      if (top->next_edge < top->node->n_edges)
        {
          const MopKaldiEdge *edge = &top->node->edges[top->next_edge];
          const Visit *source = &visits[edge->source->index];
          gboolean follow = follow_optional || !edge->optional;

          if (follow && source->arrival == UNSEEN)
            path[depth++] = (Frame){ edge->source };
          else
            top->next_edge++;
          if (follow && source->is_open)
            visit->lowest = MIN (visit->lowest, source->lowest);
          continue;
        }
      while (visit->lowest == visit->arrival && visit->is_open)
        {
          open[--n_open]->group = n_groups;
          visits[open[n_open]->index].is_open = FALSE;
        }
      n_groups += !visit->is_open;
      depth--;
    }
}

static gint
compare_groups (gconstpointer a, gconstpointer b)
{
  const MopKaldiNode *one = *(MopKaldiNode **)a, *other = *(MopKaldiNode **)b;

  return one->group != other->group ? (one->group > other->group) - (one->group < other->group)
                                    : (one->index > other->index) - (one->index < other->index);
}

static void
sort_by_group (MopKaldiNet *net)
{
  g_ptr_array_sort (net->nodes, compare_groups);
  for (guint i = 0; i < net->nodes->len; i++)
    ((MopKaldiNode *)net->nodes->pdata[i])->index = i;
}

/* The width of what recurrences usually feed back, which is needed before that is translated. */
static gint64
get_width (const MopKaldiNode *node)
{
  const MopRawAttr *bias = mop_raw_find_attr (node->attrs, "BiasParams"),
                   *params = mop_raw_find_attr (node->attrs, "Params");
  gint64 stated = mop_kaldi_find_int (node->attrs, "OutputDim",
                                      mop_kaldi_find_int (node->attrs, "Dim", -1)),
         sum = 0;

  if (stated >= 0 || node->n_edges == 0)
    return stated;
  if (bias && bias->kind == MOP_RAW_TENSOR)
    return bias->tensor->count;
  if (g_str_has_suffix (node->op, "GruNonlinearityComponent"))
    return 2 * mop_kaldi_find_int (node->attrs, "CellDim", -1);
  if (params && params->kind == MOP_RAW_TENSOR)
    return g_str_has_prefix (node->op, "Lstm") ? params->tensor->count / 3 * 2
                                               : params->tensor->shape.at[0];
  for (guint i = 0; i < node->n_edges && g_str_equal (node->op, "Append") && sum >= 0; i++)
    sum = node->edges[i].source->width < 1 || sum > G_MAXINT32 ? -1
                                                               : sum + node->edges[i].source->width;
  return sum != 0 ? sum : node->edges[0].source->width;
}

static void
time_node (MopKaldiNode *node)
{
  if (g_str_equal (node->op, "Input") && !g_str_equal (node->name, "ivector"))
    node->timing = MOP_KALDI_TIMED;
  for (const MopKaldiEdge *edge = node->edges; edge < node->edges + node->n_edges; edge++)
    {
      MopKaldiSpan span = { edge->source->span.left - edge->offset,
                            edge->source->span.right + edge->offset };
      MopKaldiTiming timing = edge->optional ? MOP_KALDI_ANYWHERE : edge->source->timing;

      if (timing == MOP_KALDI_TIMED && node->timing == MOP_KALDI_TIMED)
        span =
            (MopKaldiSpan){ MAX (span.left, node->span.left), MAX (span.right, node->span.right) };
      if (timing == MOP_KALDI_TIMED)
        node->span = span;
      node->timing = MAX (node->timing, timing);
    }
  if (mop_kaldi_pools (node))
    {
      node->timing = MOP_KALDI_STILL;
      node->span = (MopKaldiSpan){ 0, 0 };
    }
  node->width = get_width (node);
}

static gboolean
is_near (gint64 frames)
{
  return ABS (frames) <= MOP_KALDI_MAX_CONTEXT;
}

static gboolean
check_node (const MopKaldiNode *node, GError **error)
{
  gboolean near = is_near (node->span.left) && is_near (node->span.right);

  for (const MopKaldiEdge *edge = node->edges; edge < node->edges + node->n_edges; edge++)
    {
      near &= is_near (edge->offset);
      if (!edge->optional && edge->source->group == node->group && edge->source->name)
        {
          g_set_error (error, MOP_ERROR, MOP_ERROR_INVALID,
                       "node '%s' depends on itself with no IfDefined in between",
                       edge->source->name);
          return FALSE;
        }
    }
  if (!near)
    g_set_error (error, MOP_ERROR, MOP_ERROR_LIMIT,
                 "the net's context is past the limit of %d frames", MOP_KALDI_MAX_CONTEXT);
  return near;
}

gboolean
mop_kaldi_time (MopKaldiNet *net, GError **error)
{
  find_groups (net, FALSE);
  sort_by_group (net);
  for (guint i = 0; i < net->nodes->len; i++)
    {
      MopKaldiNode *node = net->nodes->pdata[i];

      if (!node->op)
        {
          g_set_error (error, MOP_ERROR, MOP_ERROR_INVALID,
                       "a descriptor reads the node '%s', which the file lacks", node->name);
          return FALSE;
        }
      time_node (node);
      if (!net->streaming && g_str_equal (node->op, "RepeatEdges"))
        {
          node->span.left -= mop_kaldi_find_int (node->attrs, "before", 0);
          node->span.right -= mop_kaldi_find_int (node->attrs, "after", 0);
        }
      if (!check_node (node, error))
        return FALSE;
    }
  find_groups (net, TRUE);
  sort_by_group (net);
  return TRUE;
}
