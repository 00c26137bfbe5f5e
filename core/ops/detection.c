#include "core/ops/checks.h"

#include <math.h>

static void
suppression_infer (MopBuilder *b, MopNode *node)
{
  MopDType dtype = MOP_ATTRS (node, NonMaxSuppression)->output_type;
  MopDim batch = mop_input_dim (node, 0, 0), boxes = mop_input_dim (node, 0, 1);
  gint64 most;

  if (!mop_check_ranks (b, node, "33") || !mop_check_floats (b, node, 0)
      || !mop_check_floats (b, node, 1) || !mop_check_size (b, node, 0, 2, 4)
      || !mop_check_dim (b, node, 1, 0, &batch) || !mop_check_dim (b, node, 1, 2, &boxes)
      || !mop_check_index_type (b, node, dtype))
    return;
  for (guint i = 2; i < node->n_inputs; i++)
    if (!mop_check_rank (b, node, i, 0, 1) || !mop_check_size (b, node, i, 0, 1)
        || !(i == 2 ? mop_check_integers (b, node, i) : mop_check_floats (b, node, i)))
      return;

  if (mop_value_get_int (mop_input (node, 2), &most))
    boxes = mop_dim_minimum (boxes, mop_dim (MAX (most, 0)));

  MopDim lists = mop_dim_multiply (batch, mop_input_dim (node, 1, 1));
  MopShape rows = MOP_SHAPE (mop_dim_up_to (mop_dim_multiply (lists, boxes)), mop_dim (3));

  mop_infer_output (b, node, 0, dtype, rows);
  mop_infer_output (b, node, 1, MOP_F32, rows);
  mop_infer_output (b, node, 2, dtype, MOP_SHAPE (mop_dim (1)));
}

/* The attributes of MatrixNms begin as those of MulticlassNms do. */
static void
selection_infer (MopBuilder *b, MopNode *node)
{
  MopDType dtype = MOP_ATTRS (node, MulticlassNms)->output_type;
  gboolean is_counted = mop_input (node, 2) != NULL;
  MopDim lists = mop_input_dim (node, 0, 0), boxes = mop_input_dim (node, 0, 1);

  if (!mop_check_ranks (b, node, is_counted ? "321" : "33") || !mop_check_floats (b, node, 0)
      || !mop_check_same_dtype (b, node, 1, 0) || !mop_check_integers (b, node, 2)
      || !mop_check_size (b, node, 0, 2, 4) || !mop_check_dim (b, node, 1, 0, &lists)
      || !mop_check_dim (b, node, 1, is_counted ? 1 : 2, &boxes)
      || !mop_check_index_type (b, node, dtype))
    return;
  mop_infer_output (b, node, 0, mop_input (node, 0)->dtype,
                    MOP_SHAPE (mop_dim_any (), mop_dim (6)));
  mop_infer_output (b, node, 1, dtype, MOP_SHAPE (node->outputs[0].shape.dims[0], mop_dim (1)));
  mop_infer_output (b, node, 2, dtype, MOP_SHAPE (is_counted ? mop_input_dim (node, 2, 0) : lists));
}

static void
generate_proposals_infer (MopBuilder *b, MopNode *node)
{
  const MopGenerateProposalsAttrs *attrs = node->attrs;
  MopDim batch = mop_input_dim (node, 0, 0);

  if (!mop_check_ranks (b, node, "2444") || !mop_check_floats (b, node, 0)
      || !mop_check_size (b, node, 1, 3, 4) || !mop_check_dim (b, node, 2, 0, &batch)
      || !mop_check_dim (b, node, 3, 0, &batch)
      || !mop_check_count (b, node, "pre_nms_count", attrs->pre_nms_count, 1)
      || !mop_check_count (b, node, "post_nms_count", attrs->post_nms_count, 1)
      || !mop_check_index_type (b, node, attrs->roi_num_type))
    return;
  mop_infer_output (b, node, 0, mop_input (node, 0)->dtype,
                    MOP_SHAPE (mop_dim_any (), mop_dim (4)));
  mop_infer_output (b, node, 1, mop_input (node, 0)->dtype,
                    MOP_SHAPE (node->outputs[0].shape.dims[0]));
  mop_infer_output (b, node, 2, attrs->roi_num_type, MOP_SHAPE (batch));
}

/* Regions of interest */

static void
infer_regions (MopBuilder *b, MopNode *node, gint64 n_columns, MopDim channels, gint64 height,
               gint64 width)
{
  if (mop_check_ranks (b, node, "42") && mop_check_floats (b, node, 0)
      && mop_check_same_dtype (b, node, 1, 0) && mop_check_size (b, node, 1, 1, n_columns)
      && mop_check_count (b, node, "the pooled height", height, 1)
      && mop_check_count (b, node, "the pooled width", width, 1))
    mop_infer_output (
        b, node, 0, mop_input (node, 0)->dtype,
        MOP_SHAPE (mop_input_dim (node, 1, 0), channels, mop_dim (height), mop_dim (width)));
}

static void
roi_align_infer (MopBuilder *b, MopNode *node)
{
  const MopROIAlignAttrs *attrs = node->attrs;
  MopDim n_regions = mop_input_dim (node, 1, 0);

  if (mop_check_rank (b, node, 2, 1, 1) && mop_check_integers (b, node, 2)
      && mop_check_dim (b, node, 2, 0, &n_regions)
      && mop_check_count (b, node, "sampling_ratio", attrs->sampling_ratio, 0))
    infer_regions (b, node, 4, mop_input_dim (node, 0, 1), attrs->pooled_h, attrs->pooled_w);
}

static void
roi_pooling_infer (MopBuilder *b, MopNode *node)
{
  const MopROIPoolingAttrs *attrs = node->attrs;

  infer_regions (b, node, 5, mop_input_dim (node, 0, 1), attrs->pooled_h, attrs->pooled_w);
}

static void
ps_roi_pooling_infer (MopBuilder *b, MopNode *node)
{
  const MopPSROIPoolingAttrs *attrs = node->attrs;
  gint64 side = attrs->group_size;

  if (!mop_check_count (b, node, "output_dim", attrs->output_dim, 1)
      || !mop_check_count (b, node, "group_size", side, 1)
      || !mop_check_count (b, node, "spatial_bins_x", attrs->spatial_bins_x, 0)
      || !mop_check_count (b, node, "spatial_bins_y", attrs->spatial_bins_y, 0)
      || !mop_check_rank (b, node, 2, 4, 4))
    return;

  gboolean bilinear = node->op == MOP_OP_PSROIPooling && attrs->mode == MOP_PS_ROI_BILINEAR;
  gint64 bins = bilinear ? attrs->spatial_bins_x * attrs->spatial_bins_y : side * side;
  MopDim channels = mop_dim_multiply (mop_dim (bins), mop_dim (attrs->output_dim));

  if (node->op != MOP_OP_PSROIPooling || mop_check_dim (b, node, 0, 1, &channels))
    infer_regions (b, node, 5, mop_dim (attrs->output_dim), side, side);
}

/* Prior boxes */

static void
infer_priors (MopBuilder *b, MopNode *node, MopDim per_place)
{
  MopShapeBuffer layer;

  if (!mop_check_ranks (b, node, "11") || !mop_check_size (b, node, 0, 0, 2)
      || !mop_check_size (b, node, 1, 0, 2) || !mop_check_integers (b, node, 1)
      || !mop_infer_sizes (b, node, 0, &layer)
      || !mop_check_count (b, node, "the number of boxes at each position", per_place.min, 1))
    return;

  MopDim boxes = mop_dim_multiply (mop_shape_count (mop_shape_of_buffer (&layer)), per_place);

  mop_infer_output (b, node, 0, MOP_F32,
                    MOP_SHAPE (mop_dim (2), mop_dim_multiply (boxes, mop_dim (4))));
}

/* The runtime always has a ratio of 1, and merges ratios that agree to six places. */
static gint64
count_ratios (const MopPriorBoxAttrs *attrs)
{
  g_autoptr (GHashTable) seen = g_hash_table_new (g_double_hash, g_double_equal);
  g_autofree gdouble *keys = g_new (gdouble, 2 * (gsize)attrs->aspect_ratio.n + 1);
  gsize n = 0;

  keys[n++] = 1e6;
  for (guint i = 0; i < attrs->aspect_ratio.n; i++)
    {
      gfloat ratio = (gfloat)attrs->aspect_ratio.at[i];

      keys[n++] = roundf (ratio * 1e6F);
      if (attrs->flip)
        keys[n++] = roundf (1 / ratio * 1e6F);
    }
  for (gsize i = 0; i < n; i++)
    g_hash_table_add (seen, &keys[i]);
  return g_hash_table_size (seen);
}

static gboolean
check_box_sizes (MopBuilder *b, const MopNode *node, const char *name, MopFloats list)
{
  for (guint i = 0; i < list.n; i++)
    if (!(list.at[i] > 0 && list.at[i] <= G_MAXINT32))
      return mop_infer_fail (b, node, "%s holds %g, which is out of range", name, list.at[i]);
  return TRUE;
}

static void
prior_box_infer (MopBuilder *b, MopNode *node)
{
  const MopPriorBoxAttrs *attrs = node->attrs;

  if (!check_box_sizes (b, node, "aspect_ratio", attrs->aspect_ratio)
      || !check_box_sizes (b, node, "density", attrs->density))
    return;

  gint64 ratios = count_ratios (attrs);
  MopDim dense_ratios = mop_dim (attrs->fixed_ratio.n > 0 ? attrs->fixed_ratio.n : ratios);
  MopDim count = mop_dim (ratios + attrs->min_size.n - 1);

  if (attrs->fixed_size.n > 0)
    count = mop_dim (ratios * attrs->fixed_size.n);
  else if (attrs->scale_all_sizes)
    count = mop_dim (ratios * attrs->min_size.n + attrs->max_size.n);
  for (guint i = 0; i < attrs->density.n; i++)
    {
      gint64 side = (gint64)attrs->density.at[i];

      count = mop_dim_add (count, mop_dim_multiply (dense_ratios, mop_dim (side * side - 1)));
    }
  infer_priors (b, node, count);
}

static void
clustered_infer (MopBuilder *b, MopNode *node)
{
  const MopPriorBoxClusteredAttrs *attrs = node->attrs;

  if (attrs->width.n != attrs->height.n)
    mop_infer_fail (b, node, "it has %u widths but %u heights", attrs->width.n, attrs->height.n);
  else
    infer_priors (b, node, mop_dim (attrs->width.n));
}

/* Last layers */

static void
detection_output_infer (MopBuilder *b, MopNode *node)
{
  const MopDetectionOutputAttrs *attrs = node->attrs;
  MopDim batch = mop_input_dim (node, 0, 0), priors = mop_input_dim (node, 2, 2);
  MopDim scores = mop_input_dim (node, 1, 1), classes = scores;

  if (!mop_check_ranks (b, node, "22322") || !mop_check_floats (b, node, 0)
      || !mop_check_same_dtype (b, node, 1, 0) || !mop_check_floats (b, node, 2)
      || !mop_check_dim (b, node, 1, 0, &batch)
      || !mop_check_counts (b, node, "keep_top_k", attrs->keep_top_k, 1, -1)
      || !mop_check_count (b, node, "top_k", attrs->top_k, -1)
      || !mop_check_size (b, node, 2, 1, attrs->variance_encoded_in_target ? 1 : 2)
      || !mop_check_divide (b, node, &priors, mop_dim (attrs->normalized ? 4 : 5))
      || !mop_check_divide (b, node, &classes, priors))
    return;

  MopDim coordinates = mop_dim_multiply (attrs->share_location ? priors : scores, mop_dim (4));
  MopDim rows = scores;

  if (!mop_check_dim (b, node, 0, 1, &coordinates))
    return;
  if (attrs->keep_top_k.at[0] > 0)
    rows = mop_dim (attrs->keep_top_k.at[0]);
  else if (attrs->keep_top_k.at[0] == -1 && attrs->top_k > 0)
    rows = mop_dim_multiply (classes, mop_dim (attrs->top_k));
  mop_infer_output (
      b, node, 0, mop_input (node, 0)->dtype,
      MOP_SHAPE (mop_dim (1), mop_dim (1), mop_dim_multiply (batch, rows), mop_dim (7)));
}

static void
proposal_infer (MopBuilder *b, MopNode *node)
{
  const MopProposalAttrs *attrs = node->attrs;
  MopDType dtype = mop_input (node, 0)->dtype;
  MopDim batch = mop_input_dim (node, 0, 0);
  gint64 anchors = (gint64)attrs->ratio.n * attrs->scale.n;

  if (!mop_check_ranks (b, node, "441") || !mop_check_floats (b, node, 0)
      || !mop_check_floats (b, node, 1) || !mop_check_floats (b, node, 2)
      || !mop_check_dim (b, node, 1, 0, &batch)
      || !mop_check_count (b, node, "the number of anchors", anchors, 1)
      || !mop_check_size (b, node, 0, 1, 2 * anchors)
      || !mop_check_size (b, node, 1, 1, 4 * anchors)
      || !mop_check_count (b, node, "post_nms_topn", attrs->post_nms_topn, 1))
    return;

  MopDim rows = mop_dim_multiply (batch, mop_dim (attrs->post_nms_topn));

  mop_infer_output (b, node, 0, dtype, MOP_SHAPE (rows, mop_dim (5)));
  mop_infer_output (b, node, 1, dtype, MOP_SHAPE (rows));
}

static void
region_yolo_infer (MopBuilder *b, MopNode *node)
{
  const MopRegionYoloAttrs *attrs = node->attrs;
  const MopValue *x = mop_input (node, 0);
  MopShapeBuffer shape;

  if (!mop_check_ranks (b, node, "4") || !mop_check_floats (b, node, 0)
      || !mop_check_count (b, node, "coords", attrs->coords, 0)
      || !mop_check_count (b, node, "classes", attrs->classes, 0)
      || !mop_check_count (b, node, "num", attrs->num, 0))
    return;
  if (!attrs->do_softmax || mop_rank (x) == MOP_UNKNOWN_RANK)
    {
      if (attrs->do_softmax
          || mop_check_size (b, node, 0, 1, (attrs->coords + attrs->classes + 1) * attrs->mask.n))
        mop_infer_same (b, node);
      return;
    }

  gint first = (gint)attrs->axis, end = (gint)attrs->end_axis + 1;

  if (!mop_check_count (b, node, "end_axis", attrs->end_axis, first))
    return;
  mop_shape_buffer_init (&shape, mop_shape_slice (x->shape, 0, first));
  mop_shape_buffer_append (&shape, mop_shape_count (mop_shape_slice (x->shape, first, end)));
  mop_shape_buffer_extend (&shape, mop_shape_slice (x->shape, end, 4));
  mop_infer_output (b, node, 0, x->dtype, mop_shape_of_buffer (&shape));
}

#include "core/ops/define.h"

#include "core/ops/detection.def"
