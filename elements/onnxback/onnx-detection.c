/* The last layers of detectors. A box that is out of the running has a score of minus infinity,
 * so that all sizes but that of NonMaxSuppression's list follow from the input's. */
#include "elements/onnxback/lowering.h"

#include <math.h>

static MopValue *
shaped (MopBuilder *b, MopValue *x, MopInts target)
{
  return mop_reshape (b, x, mop_vector (b, target), TRUE);
}

static MopValue *
half (MopBuilder *b, MopValue *boxes, gint64 index)
{
  return mop_narrow (b, boxes, -1, 2 * index, 2 * index + 2);
}

static MopValue *
nothing (MopBuilder *b)
{
  return mop_scalar (b, MOP_F32, -INFINITY);
}

/* Moves @priors by @offsets, both [batch, priors, 1 or classes, 4]. */
static MopValue *
decode (MopBuilder *b, MopValue *priors, MopValue *offsets, MopValue *variances,
        const MopDetectionOutputAttrs *attrs)
{
  MopValue *boxes;

  if (variances)
    offsets = mop_multiply (b, offsets, variances);
  if (attrs->code_type == MOP_BOX_CODE_CORNER)
    boxes = mop_add (b, priors, offsets);
  else
    {
      MopValue *size = mop_subtract (b, half (b, priors, 1), half (b, priors, 0));
      MopValue *centre =
          mop_affine (b, mop_add (b, half (b, priors, 0), half (b, priors, 1)), 0.5, 0);
      MopValue *reach =
          mop_multiply (b, mop_exp (b, half (b, offsets, 1)), mop_affine (b, size, 0.5, 0));

      centre = mop_add (b, mop_multiply (b, half (b, offsets, 0), size), centre);
      boxes = MOP_CONCAT (b, -1, mop_subtract (b, centre, reach), mop_add (b, centre, reach));
    }
  return attrs->clip_before_nms ? mop_clamp (b, boxes, 0, 1) : boxes;
}

/* [batch, 1 or classes, priors, 4] */
static MopValue *
find_boxes (MopBuilder *b, const MopMatch *m, MopValue *n_priors)
{
  const MopDetectionOutputAttrs *attrs = MOP_ROOT_ATTRS (m, DetectionOutput);
  MopValue *given = mop_cast (b, MOP_OPERAND (m, 2), MOP_F32), *variances = NULL;
  MopValue *priors = shaped (b, mop_take (b, given, mop_index (b, 0), 1),
                             MOP_INTS (0, -1, 1, attrs->normalized ? 4 : 5));
  MopValue *target = MOP_CONCAT (b, 0, MOP_VECTOR (b, 0), n_priors, MOP_VECTOR (b, -1, 4));

  if (!attrs->normalized)
    priors = mop_divide (b, mop_narrow (b, priors, -1, 1, 5),
                         mop_float_vector (b, MOP_F32,
                                           MOP_FLOATS (attrs->input_width, attrs->input_height,
                                                       attrs->input_width, attrs->input_height)));
  if (!attrs->variance_encoded_in_target)
    {
      variances = mop_slice (b, mop_take (b, given, mop_index (b, 1), 1), MOP_VECTOR (b, 0),
                             mop_affine (b, n_priors, 4, 0), MOP_VECTOR (b, 1), MOP_VECTOR (b, 1));
      variances = shaped (b, variances, MOP_INTS (0, -1, 1, 4));
    }
  if (MOP_OPERAND (m, 4))
    priors =
        decode (b, priors, mop_reshape (b, mop_cast (b, MOP_OPERAND (m, 4), MOP_F32), target, TRUE),
                variances, attrs);
  return mop_permute (
      b,
      decode (b, priors, mop_reshape (b, mop_cast (b, MOP_OPERAND (m, 0), MOP_F32), target, TRUE),
              variances, attrs),
      MOP_INTS (0, 2, 1, 3));
}

/* Only the @most best of @scores along their last axis. */
static MopValue *
keep_best (MopBuilder *b, MopValue *scores, gint64 most)
{
  if (most < 0 || mop_dim_of (scores, -1).max <= most)
    return scores;

  MopValue *best = mop_lower_top (
      b, scores, mop_minimum (b, mop_size (b, scores, -1), mop_index (b, most)), -1, MOP_TOP_MAX);

  return mop_scatter_elements_update (b, mop_full (b, mop_shape (b, scores), MOP_F32, -INFINITY),
                                      mop_sibling (b, best, 1), best, mop_index (b, -1),
                                      MOP_SCATTER_NONE, TRUE);
}

/* [batch, classes, priors]. In MXNet's way, each prior runs for its best class alone. */
static MopValue *
find_candidates (MopBuilder *b, const MopMatch *m, MopValue *n_priors)
{
  const MopDetectionOutputAttrs *attrs = MOP_ROOT_ATTRS (m, DetectionOutput);
  MopValue *target = MOP_CONCAT (b, 0, MOP_VECTOR (b, 0), n_priors, MOP_VECTOR (b, -1));
  MopValue *scores = mop_reshape (b, mop_cast (b, MOP_OPERAND (m, 1), MOP_F32), target, TRUE);
  MopValue *least = mop_scalar (b, MOP_F32, attrs->confidence_threshold);

  scores = mop_permute (b, scores, MOP_INTS (0, 2, 1));

  MopValue *classes =
      mop_add_axes (b, mop_iota (b, mop_size (b, scores, 1), MOP_I64), MOP_INTS (1));
  MopValue *counts = mop_not_equal (
      b, classes, mop_index (b, attrs->decrease_label_id ? 0 : attrs->background_label_id));

  if (MOP_OPERAND (m, 3))
    {
      MopValue *objects = mop_take (
          b, shaped (b, mop_cast (b, MOP_OPERAND (m, 3), MOP_F32), MOP_INTS (0, 1, -1, 2)),
          mop_index (b, 1), 3);

      counts = mop_logical_and (
          b, counts,
          mop_greater_equal (b, objects, mop_scalar (b, MOP_F32, attrs->objectness_score)));
    }
  counts = mop_logical_and (
      b, counts, (attrs->decrease_label_id ? mop_greater_equal : mop_greater) (b, scores, least));
  scores = mop_select (b, counts, scores, nothing (b));
  if (!attrs->decrease_label_id)
    return keep_best (b, scores, attrs->top_k);

  MopValue *best = mop_lower_top (b, scores, mop_index (b, 1), 1, MOP_TOP_MAX);

  return mop_select (b, mop_equal (b, classes, mop_sibling (b, best, 1)),
                     keep_best (b, best, attrs->top_k), nothing (b));
}

static MopValue *
suppress (MopBuilder *b, MopValue *boxes, MopValue *scores, MopSuppressionSpec spec,
          gboolean shares_boxes)
{
  MopValue *sizes = mop_size_range (b, scores, 0, 3),
           *n_priors = mop_sizes (b, scores, MOP_INTS (2));

  spec.most = n_priors;
  boxes = mop_reshape (b, boxes, MOP_CONCAT (b, 0, MOP_VECTOR (b, -1), n_priors, MOP_VECTOR (b, 4)),
                       FALSE);
  if (!shares_boxes)
    scores = mop_reshape (b, scores, MOP_CONCAT (b, 0, MOP_VECTOR (b, -1, 1), n_priors), FALSE);

  MopValue *kept = mop_lower_suppression (b, boxes, scores, &spec);

  scores = mop_scatter_nd_update (b, mop_full (b, mop_shape (b, scores), MOP_F32, -INFINITY), kept,
                                  mop_gather_nd (b, scores, kept, 0), MOP_SCATTER_NONE);
  return mop_reshape (b, scores, sizes, FALSE);
}

/* Puts the @rows in the order of their @keys, at the start of @n_rows. Those that are not @found
 * become zeros, but for a -1 that marks the end. */
static MopValue *
pack_rows (MopBuilder *b, MopValue *rows, MopValue *keys, MopValue *found, MopValue *n_rows)
{
  keys = mop_as_vector (b, mop_select (b, found, keys, mop_index (b, G_MAXINT32)));
  rows = mop_select (b, mop_add_axes (b, found, MOP_INTS (-1)), rows, mop_scalar (b, MOP_F32, 0));

  MopValue *count = mop_size (b, keys, 0);

  rows = mop_take (b, shaped (b, rows, MOP_INTS (-1, 7)),
                   mop_sibling (b, mop_lower_top (b, keys, count, 0, MOP_TOP_MIN), 1), 0);
  rows = mop_pad_axis (b, rows, mop_index (b, 0), mop_subtract (b, n_rows, count), NULL);

  MopValue *n_found = mop_reduce_sum (b, mop_cast (b, found, MOP_I64), MOP_VECTOR (b, 0, 1), FALSE);
  MopValue *end =
      mop_equal (b, mop_add_axes (b, mop_iota (b, n_rows, MOP_I64), MOP_INTS (1)), n_found);

  return mop_select (b, end, mop_float_vector (b, MOP_F32, MOP_FLOATS (-1, 0, 0, 0, 0, 0, 0)),
                     rows);
}

static MopValue *
as_column (MopBuilder *b, MopValue *x)
{
  return mop_add_axes (b, mop_cast (b, x, MOP_F32), MOP_INTS (-1));
}

static MopValue *
detection_output (MopBuilder *b, const MopMatch *m)
{
  const MopDetectionOutputAttrs *attrs = MOP_ROOT_ATTRS (m, DetectionOutput);
  MopValue *n_priors = mop_divide (b, mop_sizes (b, MOP_OPERAND (m, 2), MOP_INTS (2)),
                                   mop_index (b, attrs->normalized ? 4 : 5));
  MopValue *boxes = find_boxes (b, m, n_priors), *scores = find_candidates (b, m, n_priors);
  MopValue *batch = mop_size (b, scores, 0), *n_classes = mop_size (b, scores, 1);
  MopValue *n_scores = mop_size (b, MOP_OPERAND (m, 1), 1);
  MopValue *most = attrs->keep_top_k.at[0] > 0 ? mop_index (b, attrs->keep_top_k.at[0])
                   : attrs->keep_top_k.at[0] == -1 && attrs->top_k > 0
                       ? mop_affine (b, n_classes, (gdouble)attrs->top_k, 0)
                       : n_scores;

  MopSuppressionSpec spec = { .overlap = mop_scalar (b, MOP_F32, attrs->nms_threshold),
                              .keeps_at_overlap = TRUE };

  scores = shaped (b, suppress (b, boxes, scores, spec, attrs->share_location), MOP_INTS (0, -1));
  scores = mop_lower_top (b, scores, mop_minimum (b, most, n_scores), 1, MOP_TOP_MAX);

  MopValue *places = mop_sibling (b, scores, 1), *classes = mop_divide (b, places, n_priors);
  MopValue *images = mop_broadcast (b, mop_add_axes (b, mop_iota (b, batch, MOP_I64), MOP_INTS (1)),
                                    mop_shape (b, places), MOP_BROADCAST_NUMPY);

  boxes = mop_gather (b, shaped (b, boxes, MOP_INTS (0, -1, 4)),
                      attrs->share_location ? mop_floor_mod (b, places, n_priors) : places,
                      mop_index (b, 1), 1);

  MopValue *rows = MOP_CONCAT (
      b, -1, as_column (b, images),
      as_column (b, mop_affine (b, classes, 1, attrs->decrease_label_id ? -1 : 0)),
      as_column (b, scores), attrs->clip_after_nms ? mop_clamp (b, boxes, 0, 1) : boxes);

  rows = pack_rows (b, rows, mop_add (b, mop_multiply (b, images, n_classes), classes),
                    mop_greater (b, scores, nothing (b)), mop_multiply (b, batch, most));
  return mop_cast (b, mop_add_axes (b, rows, MOP_INTS (0, 1)), mop_root (m)->outputs->dtype);
}

/* The places of the @scores [batch, n] that are in the running, in the order of their @keys. */
static MopValue *
list_found (MopBuilder *b, MopValue *scores, MopValue *keys)
{
  MopValue *found = mop_as_vector (
      b, mop_non_zero (b, mop_greater (b, mop_as_vector (b, scores), nothing (b)), MOP_I64));
  MopValue *sorted = mop_lower_top (b, mop_take (b, mop_as_vector (b, keys), found, 0),
                                    mop_size (b, found, 0), 0, MOP_TOP_MIN);

  return mop_take (b, found, mop_sibling (b, sorted, 1), 0);
}

static MopValue *
multiclass_nms (MopBuilder *b, const MopMatch *m)
{
  const MopMulticlassNmsAttrs *attrs = MOP_ROOT_ATTRS (m, MulticlassNms);
  MopValue *boxes = MOP_OPERAND (m, 0), *scores = mop_cast (b, MOP_OPERAND (m, 1), MOP_F32);
  MopDType dtype = boxes->dtype;

  if (MOP_OPERAND (m, 2) || attrs->nms_eta < 1 || attrs->sort_result_across_batch)
    return mop_refuse_for_onnx (b, m,
                                "with shared boxes, a fixed threshold and each image sorted alone");

  MopValue *n_boxes = mop_size (b, scores, 2), *n_classes = mop_size (b, scores, 1);
  MopValue *counts = mop_logical_and (
      b,
      mop_not_equal (b, mop_add_axes (b, mop_iota (b, n_classes, MOP_I64), MOP_INTS (1)),
                     mop_index (b, attrs->background_class)),
      mop_greater_equal (b, scores, mop_scalar (b, MOP_F32, attrs->score_threshold)));
  /* A box in pixels includes its last row and column. */
  MopValue *extents =
      attrs->normalized ? boxes
                        : mop_add (b, boxes, mop_float_vector (b, dtype, MOP_FLOATS (0, 0, 1, 1)));
  MopSuppressionSpec spec = { .overlap = mop_scalar (b, MOP_F32, attrs->iou_threshold) };
  MopValue *most = mop_multiply (b, n_classes, n_boxes);

  scores = keep_best (b, mop_select (b, counts, scores, nothing (b)), attrs->nms_top_k);
  scores = shaped (b, suppress (b, extents, scores, spec, TRUE), MOP_INTS (0, -1));
  scores = mop_lower_top (
      b, scores,
      attrs->keep_top_k < 0 ? most : mop_minimum (b, most, mop_index (b, attrs->keep_top_k)), 1,
      MOP_TOP_MAX);

  MopValue *places = mop_sibling (b, scores, 1), *classes = mop_divide (b, places, n_boxes);
  MopValue *images = mop_add_axes (b, mop_iota (b, mop_size (b, scores, 0), MOP_I64), MOP_INTS (1));
  MopValue *keys = mop_add (
      b, mop_multiply (b, images, n_classes),
      mop_multiply (b, classes, mop_index (b, attrs->sort_result_type != MOP_BOXES_BY_SCORE)));
  MopValue *found = list_found (b, scores, keys);
  MopValue *n_found =
      mop_reduce_sum (b, mop_cast (b, mop_greater (b, scores, nothing (b)), attrs->output_type),
                      MOP_VECTOR (b, 1), FALSE);

  places = mop_add (b, mop_multiply (b, images, n_boxes), mop_floor_mod (b, places, n_boxes));
  places = mop_take (b, mop_as_vector (b, places), found, 0);

  MopValue *labels = shaped (b, MOP_CONCAT (b, -1, as_column (b, classes), as_column (b, scores)),
                             MOP_INTS (-1, 2));
  MopValue *rows = MOP_CONCAT (b, 1, mop_cast (b, mop_take (b, labels, found, 0), dtype),
                               mop_take (b, shaped (b, boxes, MOP_INTS (-1, 4)), places, 0));

  return mop_replace_outputs (
      b, mop_root (m),
      (MopValue *[]){ rows,
                      mop_cast (b, mop_add_axes (b, places, MOP_INTS (1)), attrs->output_type),
                      n_found });
}

/* Each region has its place, its size, whether it holds an object, and the classes. */
static MopValue *
region_yolo (MopBuilder *b, const MopMatch *m)
{
  const MopRegionYoloAttrs *attrs = MOP_ROOT_ATTRS (m, RegionYolo);
  MopValue *x = MOP_OPERAND (m, 0), *sizes = mop_size_range (b, x, 0, 4);
  gint64 coords = attrs->coords, depth = coords + attrs->classes + 1;
  MopValue *y =
      shaped (b, x, MOP_INTS (0, attrs->do_softmax ? attrs->num : attrs->mask.n, depth, -1));
  MopValue *classes = mop_narrow (b, y, 2, coords + 1, depth);

  y = MOP_CONCAT (b, 2, mop_sigmoid (b, mop_narrow (b, y, 2, 0, 2)),
                  mop_narrow (b, y, 2, 2, coords),
                  mop_sigmoid (b, mop_narrow (b, y, 2, coords, coords + 1)),
                  attrs->do_softmax ? mop_softmax (b, classes, 2) : mop_sigmoid (b, classes));
  if (attrs->do_softmax)
    sizes = MOP_CONCAT (b, 0, mop_size_range (b, x, 0, attrs->axis), MOP_VECTOR (b, -1),
                        mop_size_range (b, x, attrs->end_axis + 1, 4));
  return mop_reshape (b, y, sizes, FALSE);
}

MOP_DEFINE_PASS (onnx_detection, "onnx-detection",
                 "Decompose DetectionOutput, MulticlassNms and RegionYolo", MOP_LOWERING,
                 MOP_RULES ({ "DetectionOutput", detection_output },
                            { "MulticlassNms", multiclass_nms }, { "RegionYolo", region_yolo }));
