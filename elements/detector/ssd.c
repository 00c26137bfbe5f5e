/* The post-processing of the Object Detection API's SSD. Its scopes have had the same names in all
 * releases, but not the nodes in them, so those are found by what they compute. */
#include "elements/detector/detector.h"

#define DECODING "Postprocessor/Decode/"
#define SUPPRESSING "MultiClassNonMaxSuppression/"

/* [batch * boxes, 4], as (y1, x1, y2, x2): the scope ends by transposing the stacked corners. */
static MopValue *
find_boxes (MopGraph *graph)
{
  g_autoptr (GPtrArray) transposes = mop_find_in_scope (graph, MOP_OP_Transpose, DECODING);

  for (guint i = 0; i < transposes->len; i++)
    {
      MopNode *node = transposes->pdata[i];

      if (node->graph == graph && mop_value_is (mop_input (node, 0), MOP_OP_Concat))
        return node->outputs;
    }
  return NULL;
}

/* [batch, boxes, classes]. A Slice takes the background away, if there is one. */
static MopValue *
find_scores (MopGraph *graph, gboolean *has_background)
{
  MopValue *scores = NULL;

  MOP_FOREACH_NODE (node, graph)
    if (node->op == MOP_OP_Slice && mop_node_is_called (node, "Postprocessor/Slice"))
      {
        *has_background = TRUE;
        return mop_input (node, 0);
      }
    else if (mop_node_is_called (node, "Postprocessor/convert_scores"))
      scores = node->outputs;
  return scores;
}

/* The last Range with a limit gathers the best boxes of all classes. */
static gboolean
read_total (MopGraph *graph, gint64 *total)
{
  g_autoptr (GPtrArray) ranges = mop_find_in_scope (graph, MOP_OP_Range, "NonMaxSuppression/range");

  for (guint i = ranges->len; i-- > 0;)
    if (mop_read_limit (mop_input (ranges->pdata[i], 1), total))
      return TRUE;

  /* With `use_static_shapes` it has been folded, but the outputs have that size. */
  const MopNode *scores = mop_find_port (mop_graph_get_results (graph), "detection_scores");

  return scores && (*total = mop_size_of (mop_input (scores, 0), 1)) > 0;
}

static gboolean
clips_before (const MopNode *suppression)
{
  MOP_FOREACH_NODE (node, suppression->graph)
    if (node == suppression)
      break;
    else if (node->op == MOP_OP_Minimum && mop_node_is_in_scope (node, "ClipToWindow"))
      return TRUE;
  return FALSE;
}

/* Whether the model suppresses boxes as DetectionOutput does. */
static gboolean
read_settings (MopBuilder *b, gint64 n_classes, MopSuppression *how)
{
  const MopNode *first = mop_read_suppression (b, SUPPRESSING, "FilterGreaterThan", n_classes, how);
  g_autoptr (GError) other_kind = mop_builder_steal_error (b);

  if (!read_total (mop_builder_get_graph (b), &how->total))
    mop_refuse (b, "the model's limit on all detections is not a constant");
  if (first)
    how->clipping = clips_before (first) ? MOP_CLIPS_FIRST : MOP_CLIPS_LAST;
  return first != NULL;
}

/* Puts constants in place of the many layers that make the anchors. */
static void
fix_anchors (MopBuilder *b)
{
  MOP_FOREACH_NODE (node, mop_builder_get_graph (b))
    if (mop_node_has (node, MOP_ELEMENTWISE) && mop_node_is_in_scope (node, DECODING))
      for (guint i = 0; i < node->n_inputs; i++)
        mop_set_input (b, node, i, mop_materialize (b, mop_input (node, i)));
}

static MopValue *
with_x_first (MopBuilder *b, MopValue *boxes, gint64 batch, gint64 n_boxes)
{
  boxes = mop_reshape (b, boxes, MOP_VECTOR (b, batch, n_boxes, 4), FALSE);
  return mop_take (b, boxes, MOP_VECTOR (b, 1, 0, 3, 2), 2);
}

static MopValue *
need_output (MopBuilder *b, const char *name)
{
  const MopNode *result = mop_find_port (mop_graph_get_results (mop_builder_get_graph (b)), name);

  return result ? mop_input (result, 0)
                : mop_refuse (b, "this SSD keeps its own suppression, so it needs the output '%s'",
                              name);
}

/* The model's own outputs. Their labels start at 1, background or not. */
static MopFound
take_outputs (MopBuilder *b, gint64 batch, gint64 n_labels, const MopSuppression *how)
{
  MopValue *shape = MOP_VECTOR (b, batch, how->total);
  MopValue *boxes = with_x_first (b, need_output (b, "detection_boxes"), batch, how->total);
  MopValue *scores = mop_reshape (b, need_output (b, "detection_scores"), shape, FALSE);
  MopValue *labels = mop_reshape (b, need_output (b, "detection_classes"), shape, FALSE);

  return (MopFound){ boxes, scores, mop_affine (b, labels, 1, how->has_background - 1), n_labels };
}

void
mop_replace_ssd (MopBuilder *b, MopSuppression *how)
{
  const MopStrings names = MOP_STRINGS ("detection_boxes:0", "detection_boxes");
  MopGraph *graph = mop_builder_get_graph (b);
  MopValue *scores = find_scores (graph, &how->has_background), *boxes = find_boxes (graph);

  if (!scores || !boxes || mop_rank (scores) != 3 || mop_size_of (scores, 2) <= how->has_background)
    {
      mop_refuse (b, "this is no SSD of the Object Detection API, or it was cut: the scope "
                     "'Postprocessor' with its scores and box decoding is missing");
      return;
    }

  gint64 n_labels = mop_size_of (scores, 2);
  gboolean is_plain = read_settings (b, n_labels - how->has_background, how);

  if (!mop_builder_failed (b))
    mop_settle_image (b);
  if (mop_builder_failed (b))
    return;

  gint64 batch = mop_size_of (mop_graph_get_parameters (graph).at[0]->outputs, 0);

  fix_anchors (b);
  mop_builder_set_origin (b, "detections", NULL);
  if (is_plain && mop_shape_is_static (scores->shape))
    {
      boxes = with_x_first (b, boxes, batch, mop_size_of (scores, 1));
      mop_end_with_rows (b, boxes, scores, how, names);
      return;
    }

  const MopFound found = take_outputs (b, batch, n_labels, how);

  mop_end_with_found (b, &found, names);
}
