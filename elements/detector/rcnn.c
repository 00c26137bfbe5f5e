/* Faster R-CNN, Mask R-CNN and R-FCN of the Object Detection API.
 *
 * The graph keeps its first stage, which is right for any anchors and clipping, and about as fast
 * as a Proposal layer. What is replaced is the second suppression, which is repeated for each
 * class.
 */
#include "elements/detector/detector.h"

/* Without masks; with them; and with them after a first stage that suppresses in one op. */
static const char *const scopes[] = {
  "SecondStagePostprocessor/BatchMultiClassNonMaxSuppression/",
  "BatchMultiClassNonMaxSuppression_1/",
  "BatchMultiClassNonMaxSuppression/",
};

/* What the second suppression takes. */
typedef struct
{
  const char *scope;
  MopValue *boxes;       /* [batch, proposals, 1 or classes, 4], in pixels and with y first */
  MopValue *scores;      /* [batch, proposals, 1 + classes] */
  MopValue *n_proposals; /* [batch]; the rest are padding */
  MopValue *edge[2];     /* the height and width of the image, less any padding */
} Stage;

/* The nodes of a scope differ between releases, so its operands are told apart by their types. */
static void
note_operand (Stage *stage, MopValue *value)
{
  MopValue *source = value;

  while (mop_value_is (source, MOP_OP_Reshape))
    source = mop_input (source->node, 0);
  if (value->knowledge != MOP_COMPUTED)
    return;
  if (!mop_dtype_is_float (value->dtype) && mop_rank (value) == 1)
    stage->n_proposals = value;
  else if (mop_rank (value) == 4 && mop_size_of (value, 3) == 4)
    stage->boxes = value;
  else if (mop_rank (value) == 3 && mop_value_is (source, MOP_OP_Slice))
    stage->scores = mop_input (source->node, 0);
}

static gboolean
find_stage (MopGraph *graph, Stage *stage)
{
  for (gsize i = 0; i < G_N_ELEMENTS (scopes); i++)
    {
      *stage = (Stage){ scopes[i] };
      MOP_FOREACH_NODE (node, graph)
        if (mop_node_is_in_scope (node, stage->scope))
          {
            for (guint j = 0; j < node->n_inputs; j++)
              if (!mop_node_is_in_scope (mop_input (node, j)->node, stage->scope))
                note_operand (stage, mop_input (node, j));
            if (node->op == MOP_OP_Minimum && mop_node_is_called (node, "ClipToWindow/Minimum"))
              stage->edge[0] = mop_input (node, 1);
            if (node->op == MOP_OP_Minimum && mop_node_is_called (node, "ClipToWindow/Minimum_2"))
              stage->edge[1] = mop_input (node, 1);
          }
      if (stage->boxes && stage->scores && stage->n_proposals)
        return mop_rank (stage->scores) == 3 && mop_size_of (stage->scores, 1) > 0
               && mop_size_of (stage->scores, 2) > 1;
    }
  return FALSE;
}

/* The graph works out how much padding the list of proposals needs, which hides its length. */
static void
state_length (MopBuilder *b, const Stage *stage, gint64 n_proposals)
{
  MOP_FOREACH_NODE (node, mop_builder_get_graph (b))
    if (node->op == MOP_OP_Pad && mop_node_is_in_scope (node, "PadOrClipBoxList")
        && !mop_node_is_in_scope (node, stage->scope) && mop_rank (node->outputs) == 2
        && mop_size_of (mop_input (node, 0), 1) == 4)
      {
        mop_builder_continue_from (b, node);
        mop_replace (b, node->outputs,
                     mop_reshape (b, mop_rebuild_with_input (b, node, 0, mop_input (node, 0)),
                                  MOP_VECTOR (b, n_proposals, 4), FALSE));
      }
}

/* (width, height, width, height), or NULL if those are not known. */
static MopValue *
read_window (MopBuilder *b, const Stage *stage)
{
  gdouble height, width;

  if (!mop_value_get_float (stage->edge[0], &height)
      || !mop_value_get_float (stage->edge[1], &width))
    return NULL;
  mop_rely_on (b,
               mop_shape (b, mop_graph_get_parameters (mop_builder_get_graph (b)).at[0]->outputs));
  return mop_float_vector (b, stage->boxes->dtype, MOP_FLOATS (width, height, width, height));
}

/* As TensorFlow rounds it. */
static MopValue *
make_relative (MopBuilder *b, MopValue *boxes, MopValue *window)
{
  return mop_multiply (b, boxes, mop_divide (b, mop_scalar_like (b, window, 1), window));
}

static MopValue *
suppress (MopBuilder *b, const Stage *stage, MopValue *window, const MopSuppression *how)
{
  gint64 batch = mop_size_of (stage->scores, 0), n_boxes = mop_size_of (stage->scores, 1);
  gint64 per_box = mop_size_of (stage->boxes, 2);
  MopValue *boxes = make_relative (
      b, mop_swap_corners (b, stage->boxes, MOP_INTS (batch, n_boxes, per_box, 4)), window);
  MopValue *places = mop_cast (b, mop_axis_range (b, 0, n_boxes), stage->n_proposals->dtype);
  MopValue *is_proposal =
      mop_less (b, mop_add_axes (b, places, MOP_INTS (1)),
                mop_reshape (b, stage->n_proposals, MOP_VECTOR (b, batch, 1, 1), FALSE));
  MopValue *scores = mop_select (b, is_proposal, stage->scores,
                                 mop_scalar_like (b, stage->scores, MIN (how->score_threshold, 0)));

  /* DetectionOutput wants boxes for the background too. */
  boxes = per_box == 1 ? mop_drop_axes (b, boxes, MOP_INTS (2))
                       : mop_pad (b, boxes, MOP_VECTOR (b, 0, 0, 1, 0), MOP_VECTOR (b, 0, 0, 0, 0),
                                  NULL, MOP_PAD_CONSTANT);

  MopValue *rows = mop_detect (b, boxes, scores, how);

  /* What the old suppression assumed of its sizes would keep it alive. */
  MOP_FOREACH_NODE (node, mop_builder_get_graph (b))
    if (node->op == MOP_OP_Assume && mop_node_is_in_scope (node, stage->scope))
      mop_remove (b, node);
  return rows;
}

/* Masks */

/* The logits of every class, [detections, classes, height, width], before one is picked. They must
 * be cropped at @boxes, or they would not follow the order of the rows. */
static MopValue *
find_masks (MopBuilder *b, MopValue *boxes)
{
  MopValue *masks = mop_need_output (b, "detection_masks");

  if (mop_builder_failed (b))
    return masks;
  while (mop_node_has (masks->node, MOP_RESHAPES) || mop_value_is (masks, MOP_OP_Sigmoid)
         || mop_value_is (masks, MOP_OP_Gather))
    masks = mop_input (masks->node, 0);

  g_autoptr (GHashTable) later = mop_find_followers (boxes->node);

  if (mop_value_is (masks, MOP_OP_Transpose) && mop_rank (masks) == 4
      && g_hash_table_contains (later, masks->node))
    return masks;
  return mop_refuse (b, "the model does not predict its masks for the boxes of the output "
                        "'detection_boxes': export it with `number_of_stages: 3`");
}

/* The rows of all images follow each other, but the mask head takes @total boxes from each image.
 * Gives those as [batch, total] places in @rows, and sets @back to the opposite list. */
static MopValue *
spread_rows (MopBuilder *b, MopValue *rows, gint64 batch, gint64 total, MopValue **back)
{
  MopValue *images = mop_cast (b, mop_take (b, rows, mop_index (b, 0), 1), MOP_I64);
  MopValue *each = mop_add_axes (b, mop_axis_range (b, 0, batch), MOP_INTS (1));
  MopValue *is_own = mop_cast (b, mop_equal (b, images, each), MOP_I64);
  MopValue *rank = mop_cum_sum (b, is_own, mop_index (b, 1), TRUE, FALSE);
  MopValue *place = mop_add (b, mop_multiply (b, each, mop_index (b, total)),
                             mop_minimum (b, rank, mop_index (b, total - 1)));
  MopValue *own =
      mop_top_k (b, is_own, mop_index (b, total), 1, MOP_TOP_MAX, MOP_SORT_VALUE, MOP_I32, TRUE);

  *back = mop_reduce_sum (b, mop_multiply (b, is_own, place), MOP_VECTOR (b, 0), FALSE);
  return mop_sibling (b, own, 1);
}

/* The mask head is given the boxes of the rows, so that the two lists have the same order. Nodes
 * from @first_new_id on made the rows. */
static void
end_with_masks (MopBuilder *b, MopValue *rows, MopValue *window, gint64 batch, gint64 total,
                guint first_new_id)
{
  mop_builder_set_origin (b, NULL, NULL);

  MopValue *old_boxes = mop_need_output (b, "detection_boxes");
  MopValue *masks = find_masks (b, old_boxes), *back = NULL;

  mop_builder_set_origin (b, "reshape_do_2d", NULL);
  rows = mop_reshape (b, rows, MOP_VECTOR (b, -1, 7), FALSE);
  mop_builder_set_origin (b, "detections", NULL);

  MopValue *boxes = mop_narrow (b, rows, 1, 3, 7);

  /* TensorFlow's edge may be just under 1, and its crops depend on that last bit. */
  if (window)
    boxes = mop_minimum (b, boxes, make_relative (b, window, window));
  if (batch > 1)
    boxes = mop_take (b, boxes, spread_rows (b, rows, batch, total, &back), 0);
  mop_replace_older_uses (b, old_boxes, mop_swap_corners (b, boxes, MOP_INTS (batch, total, 4)),
                          first_new_id);
  masks = mop_sigmoid (b, back ? mop_take (b, masks, back, 0) : masks);

  MopValue *outputs[] = { mop_name_layer (b, masks, "masks"), rows };
  const MopStrings names[] = { MOP_STRINGS ("masks"),
                               MOP_STRINGS ("reshape_do_2d:0", "reshape_do_2d") };

  mop_replace_results (b, outputs, names, G_N_ELEMENTS (outputs));
}

/* Programs fill it with the size of the input, which the graph knows. */
static void
add_image_info (MopBuilder *b)
{
  MopShapeBuffer shape;

  mop_shape_buffer_init_sizes (&shape, MOP_INTS (1, 3));
  mop_builder_set_origin (b, "image_info", NULL);
  mop_parameter (b, MOP_F32, mop_shape_of_buffer (&shape),
                 MOP_STRINGS ("image_info:0", "image_info"), NULL);
}

static void
replace_stage (MopBuilder *b, const Stage *stage, gboolean has_masks, MopSuppression *how)
{
  gint64 batch = mop_size_of (stage->scores, 0), n_labels = mop_size_of (stage->scores, 2);
  gboolean is_plain = mop_read_api_settings (b, stage->scope, n_labels - 1, how);
  guint first_new_id = mop_graph_get_nodes (mop_builder_get_graph (b)).n;

  if (mop_builder_failed (b))
    return;
  how->has_background = TRUE;
  mop_builder_set_origin (b, "detections", NULL);

  MopValue *window = read_window (b, stage);
  MopValue *rows = is_plain && window ? suppress (b, stage, window, how)
                                      : mop_list_api_outputs (b, batch, n_labels, how);

  rows = mop_name_layer (b, rows, "detection_output");
  if (has_masks)
    end_with_masks (b, rows, window, batch, how->total, first_new_id);
  else
    mop_replace_results (b, &rows, &MOP_STRINGS ("detection_output:0", "detection_output"), 1);
}

void
mop_replace_rcnn (MopBuilder *b, const MopDetectorConfig *config, MopSuppression *how)
{
  MopGraph *graph = mop_builder_get_graph (b);
  Stage stage;

  if (!find_stage (graph, &stage))
    {
      mop_refuse (b, "the model is not a Faster R-CNN, Mask R-CNN or R-FCN of the Object Detection "
                     "API, or it was cut: the suppression of its second stage is missing");
      return;
    }

  gint64 n_proposals = mop_size_of (stage.scores, 1);

  mop_settle_image (b);
  mop_unroll_loops (b);
  /* How often the later loops run may follow from that length. */
  state_length (b, &stage, n_proposals);
  mop_reinfer (b);
  mop_unroll_loops (b);
  if (mop_builder_failed (b))
    return;
  if (!find_stage (graph, &stage) || !mop_shape_is_static (stage.scores->shape))
    {
      mop_refuse (b, "the number of proposals is not known");
      return;
    }
  replace_stage (b, &stage, config->has_masks, how);
  mop_reinfer (b);
  mop_pool_crops (b);
  if (config->has_image_info)
    add_image_info (b);
}
