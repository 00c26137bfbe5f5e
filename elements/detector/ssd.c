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

static gboolean
is_suppressed (const MopValue *value)
{
  MOP_FOREACH_USE (use, value)
    if (use->user->op != MOP_OP_ShapeOf && mop_node_is_in_scope (use->user, SUPPRESSING))
      return TRUE;
  return FALSE;
}

/* What the suppression takes may be more than a slice of @scores: exports of 2017 apply the sigmoid
 * afterwards, and later ones may calibrate. Gives that in the shape of @scores, or else NULL. */
static MopValue *
finish_scores (MopBuilder *b, MopValue *scores, gboolean has_background)
{
  g_autoptr (GHashTable) later = mop_find_followers (scores->node);
  gint64 n_classes = mop_size_of (scores, 2) - has_background;
  MopValue *taken = NULL;

  MOP_FOREACH_NODE (node, mop_builder_get_graph (b))
    if (node->n_outputs == 1 && g_hash_table_contains (later, node)
        && !mop_node_is_in_scope (node, SUPPRESSING) && mop_rank (node->outputs) == 3
        && mop_size_of (node->outputs, 1) == mop_size_of (scores, 1)
        && mop_size_of (node->outputs, 2) == n_classes && is_suppressed (node->outputs))
      {
        if (taken)
          return NULL;
        taken = node->outputs;
      }
  if (!taken || !has_background)
    return taken;
  if (mop_value_is (taken, MOP_OP_Slice) && mop_input (taken->node, 0) == scores)
    return scores;
  return mop_pad (b, taken, MOP_VECTOR (b, 0, 0, 1), MOP_VECTOR (b, 0, 0, 0), NULL,
                  MOP_PAD_CONSTANT);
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

void
mop_replace_ssd (MopBuilder *b, MopSuppression *how)
{
  const MopStrings names = MOP_STRINGS ("detection_boxes:0", "detection_boxes");
  MopGraph *graph = mop_builder_get_graph (b);
  MopValue *scores = find_scores (graph, &how->has_background), *boxes = find_boxes (graph);

  if (!scores || !boxes || mop_rank (scores) != 3 || mop_size_of (scores, 2) <= how->has_background)
    {
      mop_refuse (b, "the model is not an SSD of the Object Detection API, or it was cut: the "
                     "scope 'Postprocessor' with its scores and box decoding is missing");
      return;
    }

  gint64 n_labels = mop_size_of (scores, 2);
  gboolean is_plain = mop_read_api_settings (b, SUPPRESSING, n_labels - how->has_background, how);

  if (!mop_builder_failed (b))
    mop_settle_image (b);
  if (!mop_builder_failed (b))
    mop_refuse_padding (b);
  if (mop_builder_failed (b))
    return;

  gint64 batch = mop_size_of (mop_graph_get_parameters (graph).at[0]->outputs, 0);

  fix_anchors (b);
  mop_builder_set_origin (b, "detections", NULL);

  MopValue *rows;

  scores = is_plain ? finish_scores (b, scores, how->has_background) : NULL;
  if (scores && mop_shape_is_static (scores->shape))
    rows = mop_detect (b, mop_swap_corners (b, boxes, MOP_INTS (batch, mop_size_of (scores, 1), 4)),
                       scores, how);
  else
    rows = mop_list_api_outputs (b, batch, n_labels, how);
  mop_end_with_rows (b, rows, names);
}
