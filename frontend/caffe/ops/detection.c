/* The layers that the forks for SSD, Faster R-CNN, R-FCN and YOLO add. */
#include <math.h>

#include "frontend/caffe/caffe.h"

#define MAX_PRIOR_SETTINGS 256

typedef struct
{
  GArray *widths, *heights;
} Boxes;

static MopFloats
floats_of (const GArray *array)
{
  return (MopFloats){ (const gdouble *)array->data, array->len };
}

static void
add_box (Boxes *boxes, gdouble side, gdouble ratio)
{
  gdouble width = side * sqrt (ratio), height = side / sqrt (ratio);

  g_array_append_val (boxes->widths, width);
  g_array_append_val (boxes->heights, height);
}

static gboolean
is_listed (const gdouble *ratios, guint n, gdouble ratio)
{
  for (guint i = 0; i < n; i++)
    if (fabs (ratios[i] - ratio) < 1e-6)
      return TRUE;
  return FALSE;
}

/* For each size: its square, the square between it and its max_size, then the other ratios. */
static void
list_boxes (MopCall *call, Boxes *boxes)
{
  MopFloats small = mop_get_floats (call, "min_size"), large = mop_get_floats (call, "max_size");
  MopFloats given = mop_get_floats (call, "aspect_ratio");
  gboolean flip = mop_get_bool (call, "flip", TRUE);
  gdouble ratios[2 * MAX_PRIOR_SETTINGS + 1] = { 1 };
  guint n_ratios = 1;

  if (small.n > MAX_PRIOR_SETTINGS || given.n > MAX_PRIOR_SETTINGS)
    mop_refuse (call->b, "it has over %d sizes or ratios", MAX_PRIOR_SETTINGS);
  if (large.n > 0 && large.n != small.n)
    mop_fail (call->b, "it has %u of min_size but %u of max_size", small.n, large.n);
  if (mop_builder_failed (call->b))
    return;

  for (guint i = 0; i < given.n; i++)
    if (!is_listed (ratios, n_ratios, given.at[i]))
      {
        ratios[n_ratios++] = given.at[i];
        if (flip)
          ratios[n_ratios++] = 1 / given.at[i];
      }
  /* The layer keeps its sizes in integers. */
  for (guint i = 0; i < small.n; i++)
    for (guint k = 0; k < n_ratios; k++)
      {
        add_box (boxes, trunc (small.at[i]), ratios[k]);
        if (k == 0 && large.n > 0)
          add_box (boxes, sqrt (trunc (small.at[i]) * trunc (large.at[i])), 1);
      }
}

static MopValue *
get_image_size (MopBuilder *b, MopCall *call)
{
  gint64 side = mop_get_int (call, "img_size", 0);
  gint64 height = mop_get_int (call, "img_h", side), width = mop_get_int (call, "img_w", side);

  return height && width ? MOP_VECTOR (b, height, width)
                         : mop_sizes (b, mop_caffe_bottom (call, 1), MOP_INTS (2, 3));
}

/* The forks for face detection spread several boxes of a fixed size over each cell. */
static MopValue *
dense_priors (MopBuilder *b, MopCall *call, MopValue *const *sizes, MopFloats variances)
{
  gdouble step = mop_get_float (call, "step", 0);
  MopPriorBoxAttrs attrs = {
    .min_size = mop_get_floats (call, "min_size"),
    .max_size = mop_get_floats (call, "max_size"),
    .aspect_ratio = mop_get_floats (call, "aspect_ratio"),
    .density = mop_get_floats (call, "density"),
    .fixed_ratio = mop_get_floats (call, "fixed_ratio"),
    .fixed_size = mop_get_floats (call, "fixed_size"),
    .clip = mop_get_bool (call, "clip", FALSE),
    .flip = mop_get_bool (call, "flip", TRUE),
    .step = step,
    .offset = mop_get_float (call, "offset", 0.5),
    .variance = variances,
    .scale_all_sizes = TRUE,
    .min_max_aspect_ratios_order = TRUE,
  };

  if (attrs.density.n != attrs.fixed_size.n)
    return mop_fail (b, "it has %u of density for %u of fixed_size", attrs.density.n,
                     attrs.fixed_size.n);
  if (attrs.min_size.n > 0 || (step == 0 && attrs.offset != 0.5))
    return mop_refuse (b, "with a fixed_size, it takes no min_size, and an offset needs a step");
  return mop_build (b, MOP_OP_PriorBox, sizes, 2, &attrs);
}

/* The IR's PriorBox has one step for both axes and drops the offset when it has none, so the boxes
 * are spelled out for PriorBoxClustered. */
static MopValue *
translate_prior_box (MopBuilder *b, MopCall *call)
{
  g_autoptr (GArray) widths = g_array_new (FALSE, FALSE, sizeof (gdouble));
  g_autoptr (GArray) heights = g_array_new (FALSE, FALSE, sizeof (gdouble));
  MopFloats given = mop_get_floats (call, "variance");
  gdouble step = mop_get_float (call, "step", 0), variances[4];
  gboolean clustered = mop_has_attr (call, "width");
  MopValue *grid = mop_sizes (b, mop_caffe_bottom (call, 0), MOP_INTS (2, 3));
  MopValue *sizes[] = { grid, get_image_size (b, call) }, *priors;

  if (given.n > 1 && given.n != 4)
    return mop_fail (b, "it has %u of variance, not one or four", given.n);
  for (guint i = 0; i < 4; i++)
    variances[i] = given.n > 0 ? given.at[i % given.n] : 0.1;
  if (mop_has_attr (call, "fixed_size"))
    return mop_add_axes (b, dense_priors (b, call, sizes, (MopFloats){ variances, 4 }),
                         MOP_INTS (0));
  if (!clustered)
    list_boxes (call, &(Boxes){ widths, heights });

  priors = mop_prior_box_clustered (
      b, sizes[0], sizes[1], clustered ? mop_get_floats (call, "width") : floats_of (widths),
      clustered ? mop_get_floats (call, "height") : floats_of (heights),
      mop_get_bool (call, "clip", FALSE), 0, mop_get_float (call, "step_w", step),
      mop_get_float (call, "step_h", step), mop_get_float (call, "offset", 0.5),
      (MopFloats){ variances, 4 });
  return mop_add_axes (b, priors, MOP_INTS (0));
}

/* RefineDet's has two more bottoms. */
static MopValue *
translate_detection_output (MopBuilder *b, MopCall *call)
{
  guint n = mop_caffe_count_bottoms (call) == 5 ? 5 : 3;
  MopValue *operands[5] = { NULL };
  MopDetectionOutputAttrs attrs = {
    .background_label_id = mop_get_int (call, "background_label_id", 0),
    .top_k = mop_get_int (call, "nms_param.top_k", -1),
    .variance_encoded_in_target = mop_get_bool (call, "variance_encoded_in_target", FALSE),
    .keep_top_k = MOP_INTS (mop_get_int (call, "keep_top_k", -1)),
    .code_type = mop_caffe_get_enum (call, "code_type", "CORNER CENTER_SIZE", 1, 0),
    .share_location = mop_get_bool (call, "share_location", TRUE),
    .nms_threshold = mop_get_float (call, "nms_param.nms_threshold", 0.3),
    .confidence_threshold = mop_get_float (call, "confidence_threshold", -G_MAXFLOAT),
    .clip_before_nms = mop_get_bool (call, "clip", FALSE),
    .normalized = TRUE,
    .input_height = 1,
    .input_width = 1,
    .objectness_score = mop_get_float (call, "objectness_score", 0.01),
  };

  if (mop_get_float (call, "nms_param.eta", 1) != 1 || !mop_get_bool (call, "normalized", TRUE))
    return mop_refuse (b, "neither an eta other than 1 nor boxes in pixels are supported");
  for (guint i = 0; i < n; i++)
    operands[i] =
        i == 2 ? mop_caffe_bottom (call, i) : mop_lower_rows (b, mop_caffe_bottom (call, i));
  if (attrs.variance_encoded_in_target)
    operands[2] = mop_narrow (b, operands[2], 1, 0, 1);
  return mop_build (b, MOP_OP_DetectionOutput, operands, n, &attrs);
}

static MopFloats
get_anchor_list (MopCall *call, const char *name, const char *plural, MopFloats fallback)
{
  MopFloats list = mop_get_floats (call, mop_has_attr (call, plural) ? plural : name);

  return list.n > 0 ? list : fallback;
}

static MopValue *
translate_proposal (MopBuilder *b, MopCall *call)
{
  MopValue *operands[] = { mop_caffe_bottom (call, 0), mop_caffe_bottom (call, 1),
                           mop_as_vector (b, mop_caffe_bottom (call, 2)) };
  MopProposalAttrs attrs = {
    .base_size = mop_get_int (call, "base_size", 16),
    .pre_nms_topn = mop_get_int (call, "pre_nms_topn", 6000),
    .post_nms_topn = mop_get_int (call, "post_nms_topn", 300),
    .nms_thresh = mop_get_float (call, "nms_thresh", 0.7),
    .feat_stride = mop_get_int (call, "feat_stride", 16),
    .min_size = mop_get_int (call, "min_size", 16),
    .ratio = get_anchor_list (call, "ratio", "ratios", MOP_FLOATS (0.5, 1, 2)),
    .scale = get_anchor_list (call, "scale", "scales", MOP_FLOATS (8, 16, 32)),
    .clip_before_nms = TRUE,
    .box_size_scale = 1,
    .box_coordinate_scale = 1,
    .framework = "",
  };
  MopValue *regions = mop_build (b, MOP_OP_Proposal, operands, 3, &attrs);

  mop_give (call, 1, mop_add_axes (b, mop_sibling (b, regions, 1), MOP_INTS (1)));
  return regions;
}

static MopValue *
translate_roi_pooling (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_caffe_bottom (call, 0);

  return mop_roi_pooling (b, x, mop_lower_rows (b, mop_caffe_bottom (call, 1)),
                          mop_get_int (call, "pooled_h", 0), mop_get_int (call, "pooled_w", 0),
                          mop_get_float (call, "spatial_scale", 1), MOP_ROI_POOLING_MAX);
}

static MopValue *
translate_ps_roi_pooling (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_caffe_bottom (call, 0);

  return mop_ps_roi_pooling (b, x, mop_lower_rows (b, mop_caffe_bottom (call, 1)),
                             mop_need_int (call, "output_dim"), mop_need_int (call, "group_size"),
                             mop_need_float (call, "spatial_scale"), 1, 1, MOP_PS_ROI_AVERAGE);
}

static MopValue *
translate_region_yolo (MopBuilder *b, MopCall *call)
{
  return mop_region_yolo (b, mop_caffe_bottom (call, 0), mop_get_int (call, "coords", 4),
                          mop_get_int (call, "classes", 20), mop_get_int (call, "num", 1),
                          mop_get_bool (call, "do_softmax", TRUE),
                          mop_get_ints (call, "mask", MOP_NO_INTS), mop_get_int (call, "axis", 1),
                          mop_get_int (call, "end_axis", -1), mop_get_floats (call, "anchors"));
}

static MopValue *
translate_reorg_yolo (MopBuilder *b, MopCall *call)
{
  return mop_reorg_yolo (b, mop_caffe_bottom (call, 0), MOP_INTS (mop_get_int (call, "stride", 1)));
}

const MopTranslator mop_caffe_detection[] = {
  { "DetectionOutput", 0, translate_detection_output,
    .harmless = "num_classes input_width input_height save_output_param.* visualize* save_file" },
  { "PSROIPooling", 0, translate_ps_roi_pooling },
  { "PriorBox", 0, translate_prior_box, .harmless = "flip" },
  { "PriorBoxClustered", 0, translate_prior_box, .harmless = "flip" },
  { "Proposal", 0, translate_proposal },
  { "ROIPooling", 0, translate_roi_pooling },
  { "RegionYolo", 0, translate_region_yolo },
  { "ReorgYolo", 0, translate_reorg_yolo },
  { "rpn.proposal_layer.ProposalLayer", 0, translate_proposal, .harmless = "python_param.*" },
  { NULL },
};
