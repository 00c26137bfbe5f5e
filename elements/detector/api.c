/* What the post-processing of all models of the Object Detection API has in common. */
#include "elements/detector/detector.h"

/* The last Range with a limit gathers the best boxes of all classes. */
static gboolean
read_total (MopGraph *graph, const char *scope, gint64 *total)
{
  g_autoptr (GPtrArray) ranges =
      mop_find_in_part (graph, MOP_OP_Range, scope, "NonMaxSuppression/range");

  for (guint i = ranges->len; i-- > 0;)
    if (mop_read_limit (mop_input (ranges->pdata[i], 1), total))
      return TRUE;

  /* With `use_static_shapes` it has been folded, but the outputs have that size. */
  const MopNode *scores = mop_find_port (mop_graph_get_results (graph), "detection_scores");

  return scores && (*total = mop_size_of (mop_input (scores, 0), 1)) > 0;
}

static gboolean
clips_before (const MopNode *suppression, const char *scope)
{
  MOP_FOREACH_NODE (node, suppression->graph)
    if (node == suppression)
      break;
    else if (node->op == MOP_OP_Minimum && mop_node_is_in_scope (node, scope)
             && mop_node_is_in_scope (node, "ClipToWindow"))
      return TRUE;
  return FALSE;
}

gboolean
mop_read_api_settings (MopBuilder *b, const char *scope, gint64 n_classes, MopSuppression *how)
{
  const MopNode *first = mop_read_suppression (b, scope, "FilterGreaterThan", n_classes, how);
  g_autoptr (GError) other_kind = mop_builder_steal_error (b);

  if (!read_total (mop_builder_get_graph (b), scope, &how->total))
    mop_refuse (b, "the model's limit on all detections is not a constant");
  if (first)
    how->clipping = clips_before (first, scope) ? MOP_CLIPS_FIRST : MOP_CLIPS_LAST;
  return first && !mop_node_is_in_scope (first, "ClassAgnostic");
}

MopValue *
mop_swap_corners (MopBuilder *b, MopValue *boxes, MopInts sizes)
{
  boxes = mop_reshape (b, boxes, mop_vector (b, sizes), FALSE);
  return mop_take (b, boxes, MOP_VECTOR (b, 1, 0, 3, 2), -1);
}

MopValue *
mop_need_output (MopBuilder *b, const char *name)
{
  const MopNode *result = mop_find_port (mop_graph_get_results (mop_builder_get_graph (b)), name);

  if (result)
    return mop_input (result, 0);
  mop_builder_set_origin (b, NULL, NULL);
  return mop_refuse (
      b, "the config needs the output '%s', which the model lacks or `output` leaves out", name);
}

MopValue *
mop_list_api_outputs (MopBuilder *b, gint64 batch, gint64 n_labels, const MopSuppression *how)
{
  MopValue *shape = MOP_VECTOR (b, batch, how->total);
  MopValue *boxes = mop_need_output (b, "detection_boxes");
  MopValue *scores = mop_reshape (b, mop_need_output (b, "detection_scores"), shape, FALSE);
  MopValue *labels = mop_reshape (b, mop_need_output (b, "detection_classes"), shape, FALSE);

  /* Its labels start at 1, background or not. */
  labels = mop_affine (b, labels, 1, how->has_background - 1);
  boxes = mop_swap_corners (b, boxes, MOP_INTS (batch, how->total, 4));
  return mop_list_found (b, &(MopFound){ boxes, scores, labels, n_labels }, MOP_CLIPS_LAST);
}
