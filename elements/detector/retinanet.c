/* The post-processing of Keras RetinaNet. The graph goes on decoding and clipping the boxes. */
#include "elements/detector/detector.h"

#define FILTERING "filtered_detections/"

/* [batch, boxes, 4] or [batch, boxes, classes]: the last Concat of its scope. */
static MopValue *
find_joined (MopGraph *graph, const char *scope)
{
  g_autoptr (GPtrArray) joins = mop_find_in_scope (graph, MOP_OP_Concat, scope);
  const MopNode *last = joins->len > 0 ? joins->pdata[joins->len - 1] : NULL;

  return last && last->graph == graph && mop_rank (last->outputs) == 3 ? last->outputs : NULL;
}

static void
read_settings (MopBuilder *b, gint64 n_classes, MopSuppression *how)
{
  mop_read_suppression (b, FILTERING, FILTERING, n_classes, how);
  how->total = how->per_class;
}

/* Each corner moves by itself, so the two may pass each other. TensorFlow then suppresses the box
 * between them, while DetectionOutput would take it for an empty one. */
static MopValue *
order_corners (MopBuilder *b, MopValue *boxes)
{
  MopValue *first = mop_narrow (b, boxes, 2, 0, 2), *second = mop_narrow (b, boxes, 2, 2, 4);

  return MOP_CONCAT (b, 2, mop_minimum (b, first, second), mop_maximum (b, first, second));
}

void
mop_replace_retinanet (MopBuilder *b, MopSuppression *how)
{
  MopGraph *graph = mop_builder_get_graph (b);
  MopValue *boxes = find_joined (graph, "clipped_boxes/");
  MopValue *scores = find_joined (graph, "classification/concat");
  MopNodes inputs = mop_graph_get_parameters (graph);

  if (!boxes || !scores || inputs.n != 1 || mop_rank (inputs.at[0]->outputs) != 4)
    mop_refuse (b, "the model is not a Keras RetinaNet, or it was cut: it needs one image, and the "
                   "layers 'clipped_boxes' and 'classification'");
  else if (!mop_shape_is_static (inputs.at[0]->outputs->shape)
           || !mop_shape_is_static (scores->shape) || mop_size_of (scores, 2) == 0)
    mop_refuse (b, "a RetinaNet needs a static shape; give one with `input-shape`");
  else
    read_settings (b, mop_size_of (scores, 2), how);
  if (mop_builder_failed (b))
    return;

  MopValue *image = inputs.at[0]->outputs;
  MopStrings names = mop_port_names (mop_graph_get_results (graph).at[0]);

  mop_builder_set_origin (b, "detections", NULL);

  MopValue *sizes = mop_cast (b, mop_sizes (b, image, MOP_INTS (2, 1, 2, 1)), boxes->dtype);

  boxes = order_corners (b, mop_divide (b, boxes, sizes));
  mop_end_with_rows (b, mop_detect (b, boxes, scores, how), names);
}
