/* CropAndResize as ROIPooling, which makes one pass where the frontend's gathers make many.
 *
 * They differ in the last row and column of a box that ends at the image's edge. TensorFlow adds up
 * steps, and gives zeros if the sum is outside by a rounding error, while ROIPooling samples the
 * box's own end. So TensorFlow's sum decides on which side of the edge that end is put.
 */
#include "elements/detector/detector.h"

#include <float.h>

/* An end that is further from the edge than this is on its side by more than a rounding error. */
#define AT_THE_EDGE (16 * FLT_EPSILON)

/* What the source node took, found by following first operands. */
static MopValue *
first_operand (MopValue *value)
{
  const char *name = value->node->origin.name;

  while (value->node->n_inputs > 0 && g_strcmp0 (value->node->origin.name, name) == 0)
    value = mop_input (value->node, 0);
  return value;
}

/* The column of the boxes' ends along @axis. @inside tells of each sample along it. */
static MopValue *
place_ends (MopBuilder *b, MopValue *boxes, MopValue *inside, gint64 axis)
{
  MopValue *ends = mop_take (b, boxes, MOP_VECTOR (b, axis + 2), 1);
  MopValue *last =
      mop_take (b, inside, mop_index (b, mop_size_of (inside, axis + 1) - 1), axis + 1);
  MopValue *one = mop_scalar_like (b, ends, 1);
  MopValue *placed = mop_select (b, mop_reshape (b, last, MOP_VECTOR (b, -1, 1), FALSE),
                                 mop_minimum (b, ends, one),
                                 mop_maximum (b, ends, mop_scalar_like (b, ends, 1 + FLT_EPSILON)));
  MopValue *distance = mop_abs (b, mop_subtract (b, ends, one));

  return mop_select (b, mop_less (b, distance, mop_scalar_like (b, ends, AT_THE_EDGE)), placed,
                     ends);
}

/* The column that tells which image each box lies in, or NULL. The Gather of @samples takes the
 * pixels at (image * height + row) * width + column. */
static MopValue *
find_owners (MopBuilder *b, MopValue *samples, MopValue *images, gint64 n_boxes)
{
  static const MopOp steps[] = { MOP_OP_Squeeze, MOP_OP_Add, MOP_OP_Multiply, MOP_OP_Add };

  if (mop_size_of (images, 0) == 1)
    return mop_full (b, MOP_VECTOR (b, n_boxes, 1), MOP_F32, 0);
  while (mop_value_is (samples, MOP_OP_Add))
    samples = mop_input (samples->node, 0);
  if (!mop_value_is (samples, MOP_OP_Gather))
    return NULL;

  MopValue *index = mop_input (samples->node, 1);

  for (gsize i = 0; i < G_N_ELEMENTS (steps); i++)
    if (mop_value_is (index, steps[i]))
      index = mop_input (index->node, 0);
    else
      return NULL;
  index = mop_divide (b, index, mop_size (b, images, 1));
  return mop_reshape (b, mop_cast (b, index, MOP_F32), MOP_VECTOR (b, n_boxes, 1), FALSE);
}

/* A bilinear crop ends in Select (LogicalAnd (rows inside, columns inside), Add (...), outside). */
static void
pool (MopBuilder *b, MopNode *select)
{
  MopValue *inside = mop_input (select, 0), *crops = select->outputs;
  gdouble outside;

  if (!mop_value_is (inside, MOP_OP_LogicalAnd) || !mop_value_is (mop_input (select, 1), MOP_OP_Add)
      || !mop_value_get_float (mop_input (select, 2), &outside) || outside != 0)
    return;

  MopValue *images = first_operand (mop_input (select, 1)), *boxes = first_operand (inside);
  gint64 n_boxes = mop_size_of (boxes, 0);

  if (mop_rank (images) != 4 || images->dtype != MOP_F32 || mop_rank (boxes) != 2
      || !mop_shape_is_static (crops->shape) || !mop_shape_is_static (images->shape) || n_boxes < 1)
    return;

  mop_builder_continue_from (b, select);

  MopValue *owners = find_owners (b, mop_input (select, 1), images, n_boxes);

  if (!owners)
    return;

  MopValue *regions = MOP_CONCAT (b, 1, owners, mop_take (b, boxes, MOP_VECTOR (b, 1, 0), 1),
                                  place_ends (b, boxes, mop_input (inside->node, 1), 1),
                                  place_ends (b, boxes, mop_input (inside->node, 0), 0));
  MopValue *pooled =
      mop_roi_pooling (b, mop_permute (b, images, MOP_INTS (0, 3, 1, 2)), regions,
                       mop_size_of (crops, 1), mop_size_of (crops, 2), 1, MOP_ROI_POOLING_BILINEAR);

  mop_replace (b, crops, mop_permute (b, pooled, MOP_INTS (0, 2, 3, 1)));
}

void
mop_pool_crops (MopBuilder *b)
{
  MOP_FOREACH_NODE (node, mop_builder_get_graph (b))
    if (node->op == MOP_OP_Select && g_strcmp0 (node->origin.op, "CropAndResize") == 0)
      pool (b, node);
}
