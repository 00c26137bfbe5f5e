/* Turns a timed net into a raw graph in which every tensor is [rows, width].
 *
 * For a whole utterance, the input is padded by the output's context, each node has the rows that
 * its span leaves, and an edge is a Crop.
 *
 * In a stream every node has as many rows as the chunk, and lags by its right context. An edge
 * reads from the source's History. The first chunk is padded on the left, and a Mask hides the rows
 * from before a node's first frame wherever they could be seen, so the frames are those of the
 * utterance.
 */
#include "frontend/kaldi/emit.h"

MopRawNode *
mop_kaldi_emit_node (Emitter *e, MopRawGraph *graph, const char *name, const char *op,
                     MopRawTensor *const *inputs, guint n_inputs)
{
  MopRawNode *node = mop_raw_add_node (graph, name, op, n_inputs, 1);

  node->version = e->net->generation;
  for (guint i = 0; i < n_inputs; i++)
    node->inputs[i] = inputs[i];
  mop_raw_set_output (graph, node, 0, mop_raw_add_tensor (graph, name));
  return node;
}

static MopRawTensor *
add_with_frames (Emitter *e, const char *op, MopRawTensor *x, MopRawTensor *other, gint64 before,
                 gint64 after)
{
  MopRawNode *node =
      mop_kaldi_emit_node (e, e->graph, NULL, op, (MopRawTensor *[]){ x, other }, other ? 2 : 1);

  mop_kaldi_set_int (e->net, &node->attrs, "before", before);
  mop_kaldi_set_int (e->net, &node->attrs, "after", after);
  return node->outputs[0];
}

MopRawTensor *
mop_kaldi_emit_refusal (Emitter *e, const MopKaldiNode *node, const char *why)
{
  MopRawTensor *tensor = mop_raw_add_tensor (e->graph, NULL);

  mop_raw_set_constant (e->graph, tensor, NULL,
                        g_error_new (MOP_ERROR, MOP_ERROR_UNSUPPORTED, "%s %s",
                                     node->name ? node->name : node->op, why));
  return tensor;
}

void
mop_kaldi_name_state (Emitter *e, MopRawNode *raw, const MopKaldiNode *node)
{
  const char *name =
      node->name ? node->name : mop_raw_printf (e->net->model, "%s%u", node->op, node->index);

  mop_raw_add_strings (e->net->model, &raw->attrs, "state", MOP_STRINGS (name));
}

MopRawTensor *
mop_kaldi_get_clock (Emitter *e, guint output)
{
  if (!e->clock)
    {
      e->clock = add_with_frames (e, "Clock", e->first_input, NULL, e->context.left, 0)->producer;
      mop_raw_set_output (e->graph, e->clock, 1, mop_raw_add_tensor (e->graph, NULL));
    }
  return e->clock->outputs[output];
}

gint64
mop_kaldi_first_row (const Emitter *e, const MopKaldiNode *node)
{
  return (e->net->generation == 1 ? e->context.left : node->span.left) + node->span.right;
}

/* Edges */

static gint64
get_lag (const MopKaldiNode *node, const MopKaldiEdge *edge)
{
  return node->span.right - edge->source->span.right - edge->offset;
}

static MopRawTensor *
get_history (Emitter *e, const MopKaldiNode *source)
{
  Emitted *emitted = &e->emitted[source->index];

  if (emitted->history)
    return emitted->history;
  emitted->history = emitted->tensor;
  if (emitted->is_masked && mop_kaldi_first_row (e, source) > 0)
    emitted->history = add_with_frames (e, "Mask", emitted->history, mop_kaldi_get_clock (e, 0),
                                        mop_kaldi_first_row (e, source), 0);
  if (emitted->n_kept > 0)
    {
      emitted->history = add_with_frames (e, "History", emitted->history, NULL, emitted->n_kept, 0);
      mop_kaldi_name_state (e, emitted->history->producer, source);
    }
  return emitted->history;
}

/* The rows of the source that line up with those of @node. */
static MopRawTensor *
follow (Emitter *e, const MopKaldiNode *node, const MopKaldiEdge *edge)
{
  const Emitted *source = &e->emitted[edge->source->index];
  gint64 before = node->span.left - edge->source->span.left + edge->offset,
         after = get_lag (node, edge);
  MopRawTensor *x = source->tensor;

  if (source->is_pooled && edge->offset != 0)
    return mop_kaldi_emit_refusal (e, node, "reads statistics at another frame than the first");
  if (source->is_still)
    return x;
  if (!edge->optional && MIN (before, after) < 0)
    return mop_kaldi_emit_refusal (e, node, "needs more context than the net's output does");
  if (e->net->streaming && after < 0)
    return mop_kaldi_emit_refusal (
        e, node, "uses later frames if there are any, which a stream cannot know");
  if (e->net->streaming)
    {
      x = get_history (e, edge->source);
      before = source->n_kept - after;
    }
  return before != 0 || after != 0 ? add_with_frames (e, "Crop", x, NULL, before, after) : x;
}

gboolean
mop_kaldi_follow_all (Emitter *e, const MopKaldiNode *node, const MopKaldiEdge *edges,
                      guint n_edges, MopRawTensor **tensors)
{
  MopRawTensor *timed = NULL;

  for (guint i = 0; i < n_edges; i++)
    {
      tensors[i] = follow (e, node, &edges[i]);
      timed = e->emitted[edges[i].source->index].is_still ? timed : tensors[i];
    }
  for (guint i = 0; i < n_edges && timed; i++)
    if (e->emitted[edges[i].source->index].is_pooled)
      tensors[i] = mop_kaldi_emit_refusal (e, node, "reads statistics at every frame");
    else if (e->emitted[edges[i].source->index].is_still)
      tensors[i] = mop_kaldi_emit_node (e, e->graph, NULL, "Spread",
                                        (MopRawTensor *[]){ tensors[i], timed }, 2)
                       ->outputs[0];
  return timed != NULL;
}

/* Plain nodes */

static MopRawTensor *
emit_input (Emitter *e, const MopKaldiNode *node)
{
  MopRawTensor *x = mop_raw_tensor (e->graph, node->name);
  MopDim rows = node->timing == MOP_KALDI_STILL ? mop_dim (1) : mop_dim_any ();

  mop_raw_declare (e->graph, x, MOP_F32,
                   MOP_SHAPE (rows, node->width < 0 ? mop_dim_any () : mop_dim (node->width)));
  mop_raw_add_input (e->graph, x);
  if (node->timing == MOP_KALDI_STILL)
    return x;
  e->first_input = e->first_input ? e->first_input : x;
  if (!e->net->streaming)
    return add_with_frames (e, "RepeatEdges", x, NULL, e->context.left, e->context.right);
  return e->context.left > 0
             ? mop_kaldi_emit_node (e, e->graph, NULL, "Rows",
                                    (MopRawTensor *[]){ x, mop_kaldi_get_clock (e, 1) }, 2)
                   ->outputs[0]
             : x;
}

/* As nnet3-xvector-compute does, this takes the frames that the utterance gives with no padding. */
static MopRawTensor *
emit_pooling (Emitter *e, const MopKaldiNode *node)
{
  const MopKaldiEdge *edge = node->edges;
  const Emitted *source = &e->emitted[edge->source->index];
  MopRawNode *raw;

  e->emitted[node->index].is_still = TRUE;
  if (e->net->streaming)
    return mop_kaldi_emit_refusal (e, node, "needs the whole utterance, which a stream lacks");
  if (source->is_still || edge->optional || e->context.left != 0 || e->context.right != 0)
    return mop_kaldi_emit_refusal (e, node, "must read frames, in a net with no output for each");
  raw = mop_kaldi_emit_node (e, e->graph, node->name, node->op, &source->tensor, 1);
  raw->attrs = node->attrs;
  mop_kaldi_set_int (e->net, &raw->attrs, "FirstFrame", edge->source->span.left - edge->offset);
  return raw->outputs[0];
}

static MopRawTensor *
emit_plain (Emitter *e, const MopKaldiNode *node)
{
  g_autofree MopRawTensor **inputs = g_new (MopRawTensor *, node->n_edges);
  Emitted *emitted = &e->emitted[node->index];
  MopKaldiNode reader = *node;

  if (mop_kaldi_pools (node))
    return emit_pooling (e, node);
  if (g_str_equal (node->op, "RepeatEdges") && e->net->streaming)
    return emitted->has_past ? mop_kaldi_emit_refusal (
               e, node,
               "of a Splice after another Splice or a recurrence cannot be streamed exactly")
                             : follow (e, node, node->edges);
  if (g_str_equal (node->op, "RepeatEdges"))
    reader.span = node->edges[0].source->span;
  emitted->is_still = !mop_kaldi_follow_all (e, &reader, node->edges, node->n_edges, inputs);

  if (g_str_equal (node->op, "ReplaceIndex") || g_str_equal (node->op, "Round"))
    return emitted->is_still && !(emitted->is_pooled && g_str_equal (node->op, "ReplaceIndex"))
               ? inputs[0]
               : mop_kaldi_emit_refusal (e, node, "is supported only on the i-vector");
  if (g_str_equal (node->op, "Output") && emitted->is_still && !emitted->is_pooled)
    return mop_kaldi_emit_refusal (e, node, "does not depend on any frame");
  if (g_str_equal (node->op, "Output") && e->net->streaming && e->context.left > 0)
    inputs[0] = mop_kaldi_emit_node (e, e->graph, NULL, "Tail",
                                     (MopRawTensor *[]){ inputs[0], e->first_input }, 2)
                    ->outputs[0];

  MopRawNode *raw = mop_kaldi_emit_node (e, e->graph, node->name, node->op, inputs, node->n_edges);

  raw->attrs = node->attrs;
  return raw->outputs[0];
}

/* The whole net */

static gboolean
is_wanted (const Emitter *e, const MopKaldiNode *node)
{
  const MopKaldiNode *usual = g_hash_table_lookup (e->net->names, "output");

  return g_str_equal (node->op, "Output")
         && (!usual || node == usual || !g_str_equal (usual->op, "Output"));
}

/* Settles the spans of outputs and of cycles, and what each node's readers need of it. */
static void
plan (Emitter *e, MopKaldiNode **nodes, guint n_nodes)
{
  g_autofree const MopKaldiSpan **spans = g_new0 (const MopKaldiSpan *, n_nodes);

  for (guint i = 0; i < n_nodes; i++)
    {
      if (is_wanted (e, nodes[i]))
        e->context = (MopKaldiSpan){ MAX (e->context.left, nodes[i]->span.left),
                                     MAX (e->context.right, nodes[i]->span.right) };
      if (nodes[i]->timing == MOP_KALDI_TIMED)
        spans[nodes[i]->group] = &nodes[i]->span;
    }
  for (guint i = 0; i < n_nodes; i++)
    {
      MopKaldiNode *node = nodes[i];

      e->emitted[i].is_exposed |= is_wanted (e, node);
      e->emitted[i].is_pooled = mop_kaldi_pools (node);
      if (g_str_equal (node->op, "Output"))
        node->span = e->context;
      else if (node->timing != MOP_KALDI_TIMED && spans[node->group])
        node->span = *spans[node->group];
      for (const MopKaldiEdge *edge = node->edges; edge < node->edges + node->n_edges; edge++)
        {
          Emitted *source = &e->emitted[edge->source->index];

          e->emitted[i].is_pooled |= source->is_pooled;
          e->emitted[i].has_past |= source->has_past || edge->offset != 0;
          if (edge->source->group == node->group)
            continue;
          source->is_exposed = TRUE;
          source->is_masked |= edge->optional;
          source->n_kept = MAX (source->n_kept, get_lag (node, edge));
        }
    }
}

static void
emit_inputs (Emitter *e, MopKaldiTiming timing)
{
  for (guint i = 0; i < e->net->nodes->len; i++)
    {
      const MopKaldiNode *node = e->net->nodes->pdata[i];

      if (g_str_equal (node->op, "Input") && node->timing == timing)
        {
          e->emitted[i].tensor = emit_input (e, node);
          e->emitted[i].is_still = timing == MOP_KALDI_STILL;
        }
    }
}

static gboolean
reads_itself (const MopKaldiNode *node)
{
  for (guint i = 0; i < node->n_edges; i++)
    if (node->edges[i].source->group == node->group)
      return TRUE;
  return FALSE;
}

void
mop_kaldi_emit (MopKaldiNet *net)
{
  MopKaldiNode **nodes = (MopKaldiNode **)net->nodes->pdata;
  g_autofree Emitted *emitted = g_new0 (Emitted, net->nodes->len);
  Emitter e = { net, mop_raw_get_graph (net->model), emitted };

  plan (&e, nodes, net->nodes->len);
  emit_inputs (&e, MOP_KALDI_TIMED);
  emit_inputs (&e, MOP_KALDI_STILL);

  for (guint first = 0, end = 0; first < net->nodes->len; first = end)
    {
      while (end < net->nodes->len && nodes[end]->group == nodes[first]->group)
        end++;
      if (reads_itself (nodes[first]))
        mop_kaldi_emit_cycle (&e, nodes + first, end - first);
      else if (!emitted[first].tensor)
        emitted[first].tensor = emit_plain (&e, nodes[first]);
      if (is_wanted (&e, nodes[first]))
        mop_raw_add_output (e.graph, emitted[first].tensor);
    }
  if (net->streaming)
    mop_raw_set_metadata (net->model, "kaldi/delay",
                          mop_raw_printf (net->model, "%" G_GINT64_FORMAT, e.context.right));
}
