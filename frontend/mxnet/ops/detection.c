/* The ops that make, decode and suppress boxes. They keep MXNet's own layouts, which the IR's
 * PriorBox and DetectionOutput do not have. */
#include <math.h>

#include "frontend/mxnet/mxnet.h"

static MopFloats
get_floats_or (MopCall *call, const char *name, MopFloats fallback, gboolean same_length)
{
  MopFloats list = mop_get_floats (call, name);

  if (list.n > 0 && same_length && list.n != fallback.n)
    mop_fail (call->b, "attribute '%s' has %u entries, not %u", name, list.n, fallback.n);
  return list.n == 0 || mop_builder_failed (call->b) ? fallback : list;
}

/* Boxes lie along the last axis of [batch, boxes, ...]. */

static MopValue *
columns (MopBuilder *b, MopValue *rows, gint64 first, gint64 n)
{
  return mop_narrow (b, rows, 2, first, first + n);
}

static MopValue *
to_corners (MopBuilder *b, MopValue *centres, MopValue *sizes)
{
  MopValue *half = mop_affine (b, sizes, 0.5, 0);

  return MOP_CONCAT (b, 2, mop_subtract (b, centres, half), mop_add (b, centres, half));
}

static MopValue *
to_centres (MopBuilder *b, MopValue *corners, MopValue **sizes)
{
  MopValue *low = columns (b, corners, 0, 2), *high = columns (b, corners, 2, 2);

  *sizes = mop_subtract (b, high, low);
  return mop_affine (b, mop_add (b, low, high), 0.5, 0);
}

static MopValue *
clip_boxes (MopBuilder *b, MopCall *call, MopValue *boxes, gboolean fallback)
{
  return mop_get_bool (call, "clip", fallback) ? mop_clamp (b, boxes, 0, 1) : boxes;
}

/* Anchors */

static MopValue *
pair_up (MopBuilder *b, const gdouble *pairs, MopInts shape)
{
  MopValue *flat =
      mop_float_vector (b, MOP_F32, (MopFloats){ pairs, 2 * shape.at[0] * shape.at[1] });

  return mop_reshape (b, flat, mop_vector (b, shape), FALSE);
}

/* [cells, 1, 2]: the column and the row of each cell of a feature map. */
static MopValue *
list_cells (MopBuilder *b, MopValue *map)
{
  MopValue *grid = mop_sizes (b, map, MOP_INTS (2, 3)), *places[2];

  for (gint i = 0; i < 2; i++)
    {
      MopValue *along = mop_along_axis (b, mop_iota (b, mop_size (b, map, 2 + i), MOP_F32), i, 2);

      places[!i] = mop_reshape (b, mop_broadcast (b, along, grid, MOP_BROADCAST_NUMPY),
                                MOP_VECTOR (b, -1, 1, 1), FALSE);
    }
  return mop_concat (b, places, 2, 2);
}

/* [1, anchors, 2]: every size at the first ratio, then the first size at every other ratio. */
static MopValue *
anchor_sizes (MopBuilder *b, MopCall *call, MopValue *x)
{
  MopFloats sizes = get_floats_or (call, "sizes", MOP_FLOATS (1), FALSE);
  MopFloats ratios = get_floats_or (call, "ratios", MOP_FLOATS (1), FALSE);
  guint n = sizes.n + ratios.n - 1;
  gdouble *pairs = mop_raw_new0 (call->model, gdouble, 2 * (gsize)n);
  MopValue *height = mop_cast (b, mop_sizes (b, x, MOP_INTS (2, 2)), MOP_F32);
  MopValue *aspect =
      mop_divide (b, height, mop_cast (b, mop_sizes (b, x, MOP_INTS (3, 2)), MOP_F32));

  for (gsize i = 0; i < n; i++)
    {
      gdouble size = sizes.at[i < sizes.n ? i : 0];
      gdouble stretch = sqrt (ratios.at[i < sizes.n ? 0 : i - sizes.n + 1]);

      pairs[2 * i] = size * stretch;
      pairs[2 * i + 1] = size / stretch;
    }
  return mop_multiply (b, pair_up (b, pairs, MOP_INTS (1, n, 2)), aspect);
}

static MopValue *
translate_multibox_prior (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_arg (call, 0), *centres, *boxes;
  MopFloats steps = get_floats_or (call, "steps", MOP_FLOATS (-1, -1), TRUE);
  MopFloats offsets = get_floats_or (call, "offsets", MOP_FLOATS (0.5, 0.5), TRUE);

  centres = mop_add (b, list_cells (b, x), mop_flip (b, mop_float_vector (b, MOP_F32, offsets), 0));
  if (steps.at[0] > 0 && steps.at[1] > 0)
    centres = mop_multiply (b, centres, mop_flip (b, mop_float_vector (b, MOP_F32, steps), 0));
  else
    centres = mop_divide (b, centres, mop_cast (b, mop_sizes (b, x, MOP_INTS (3, 2)), MOP_F32));

  boxes = to_corners (b, centres, anchor_sizes (b, call, x));
  boxes = mop_reshape (b, clip_boxes (b, call, boxes, FALSE), MOP_VECTOR (b, 1, -1, 4), FALSE);
  return mop_cast (b, boxes, x->dtype);
}

/* Suppression. A column is [batch, boxes, 1]. */

/* Orders @rows and their column of @flags by a column of @keys: the largest first, and stably. */
static MopValue *
sort_rows (MopBuilder *b, MopValue *rows, MopValue *keys, MopValue **flags)
{
  MopValue *sorted = mop_top_k (b, mop_drop_axes (b, keys, MOP_INTS (2)), mop_size (b, rows, 1), 1,
                                MOP_TOP_MAX, MOP_SORT_VALUE, MOP_I32, TRUE);
  MopValue *order = mop_add_axes (b, mop_sibling (b, sorted, 1), MOP_INTS (2));

  *flags = mop_gather_nd (b, *flags, order, 1);
  return mop_gather_nd (b, rows, order, 1);
}

static MopValue *
where_else (MopBuilder *b, MopValue *flags, MopValue *x, gdouble otherwise)
{
  return mop_select (b, flags, x, mop_scalar_like (b, x, otherwise));
}

/* The scores for NonMaxSuppression, [batch, classes, boxes], that keep the order of the rows. */
static MopValue *
rank_by_class (MopBuilder *b, MopValue *valid, MopValue *classes, gint64 most)
{
  MopValue *n = mop_size (b, valid, 1);
  MopValue *limit = most > 0 ? mop_minimum (b, n, mop_index (b, most)) : n;
  MopValue *ranks = mop_subtract (b, mop_cast (b, limit, MOP_F32), mop_iota (b, n, MOP_F32));

  ranks = where_else (b, mop_permute (b, valid, MOP_INTS (0, 2, 1)), ranks, 0);
  if (!classes)
    return ranks;

  MopValue *ids =
      mop_cast (b, mop_drop_axes (b, where_else (b, valid, classes, 0), MOP_INTS (2)), MOP_I32);

  ids = mop_subtract (b, ids, mop_reduce_min (b, ids, MOP_VECTOR (b, 0, 1), FALSE));
  n = mop_affine (b, mop_reduce_max (b, ids, MOP_VECTOR (b, 0, 1), FALSE), 1, 1);
  return mop_multiply (
      b, mop_one_hot (b, ids, n, mop_scalar (b, MOP_F32, 1), mop_scalar (b, MOP_F32, 0), 1), ranks);
}

/* A column that says which of the first @most sorted boxes no earlier one of its class overlaps. */
static MopValue *
find_survivors (MopBuilder *b, MopValue *corners, MopValue *valid, MopValue *classes, gint64 most,
                gdouble overlap, gboolean keeps_at_overlap)
{
  MopSuppressionSpec spec = { mop_size (b, corners, 1), mop_scalar (b, MOP_F32, overlap),
                              mop_scalar (b, MOP_F32, 0.5), .keeps_at_overlap = keeps_at_overlap };
  MopValue *ranks = rank_by_class (b, valid, classes, most);
  MopValue *chosen = mop_lower_suppression (
      b, mop_reshape (b, corners, MOP_VECTOR (b, 0, 0, 4), TRUE), ranks, &spec);
  MopValue *marks = mop_scatter_nd_update (
      b, mop_full (b, mop_sizes (b, corners, MOP_INTS (0, 1)), MOP_F32, 0),
      mop_take (b, chosen, MOP_VECTOR (b, 0, 2), 1),
      mop_take (b, mop_sibling (b, chosen, 1), mop_index (b, 2), 1), MOP_SCATTER_NONE);

  return mop_greater (b, mop_add_axes (b, marks, MOP_INTS (2)), mop_scalar (b, MOP_F32, 0));
}

static MopValue *
decode_boxes (MopBuilder *b, MopCall *call)
{
  MopFloats variances = get_floats_or (call, "variances", MOP_FLOATS (0.1, 0.1, 0.2, 0.2), TRUE);
  MopValue *deltas = mop_reshape (b, mop_arg (call, 1), MOP_VECTOR (b, 0, -1, 4), TRUE);
  MopValue *sizes, *centres = to_centres (b, mop_arg (call, 2), &sizes);

  deltas = mop_multiply (b, deltas, mop_float_vector (b, deltas->dtype, variances));
  centres = mop_add (b, centres, mop_multiply (b, columns (b, deltas, 0, 2), sizes));
  sizes = mop_multiply (b, sizes, mop_exp (b, columns (b, deltas, 2, 2)));
  return clip_boxes (b, call, to_corners (b, centres, sizes), TRUE);
}

/* Gives a row of (class, score, corners) for each anchor, by falling score. That of a box that was
 * suppressed has the class -1, and that of one below the threshold is all -1. MXNet takes class 0
 * for the background, whatever background_id says. */
static MopValue *
translate_multibox_detection (MopBuilder *b, MopCall *call)
{
  gdouble overlap = mop_get_float (call, "nms_threshold", 0.5);
  gboolean any_class = mop_get_bool (call, "force_suppress", FALSE);
  MopValue *scores = mop_narrow (b, mop_arg (call, 0), 1, 1, G_MAXINT64);
  MopValue *best = mop_top_k (b, mop_permute (b, scores, MOP_INTS (0, 2, 1)), mop_index (b, 1), 2,
                              MOP_TOP_MAX, MOP_SORT_VALUE, MOP_I32, TRUE);
  MopValue *valid = mop_greater_equal (
      b, best, mop_scalar_like (b, best, mop_get_float (call, "threshold", 0.01)));
  MopValue *rows = MOP_CONCAT (b, 2, mop_cast (b, mop_sibling (b, best, 1), best->dtype), best,
                               decode_boxes (b, call));

  if (!(overlap > 0 && overlap <= 1))
    return mop_refuse (b, "its nms_threshold must be above 0, and 1 at most");
  rows = sort_rows (b, rows, best, &valid);

  MopValue *classes = columns (b, rows, 0, 1);
  MopValue *kept = find_survivors (b, columns (b, rows, 2, 4), valid, any_class ? NULL : classes,
                                   mop_get_int (call, "nms_topk", -1), overlap, FALSE);

  return MOP_CONCAT (b, 2, where_else (b, kept, classes, -1),
                     where_else (b, valid, columns (b, rows, 1, 5), -1));
}

static MopValue *
recode_boxes (MopBuilder *b, MopValue *boxes, gboolean from_centres, gboolean to_centred)
{
  MopValue *sizes;

  if (from_centres == to_centred)
    return boxes;
  if (from_centres)
    return to_corners (b, columns (b, boxes, 0, 2), columns (b, boxes, 2, 2));
  boxes = to_centres (b, boxes, &sizes);
  return MOP_CONCAT (b, 2, boxes, sizes);
}

static MopValue *
find_candidates (MopBuilder *b, MopCall *call, MopValue *rows, MopValue *scores)
{
  gint64 id = mop_get_int (call, "id_index", -1),
         background = mop_get_int (call, "background_id", -1);
  MopValue *valid =
      mop_greater (b, scores, mop_scalar_like (b, rows, mop_get_float (call, "valid_thresh", 0)));

  if (id < 0)
    return valid;
  return mop_logical_and (
      b, valid,
      mop_not_equal (b, columns (b, rows, id, 1), mop_scalar_like (b, rows, (gdouble)background)));
}

/* The rows that survive come first, by falling score, and the rest are all -1. */
static MopValue *
translate_box_nms (MopBuilder *b, MopCall *call)
{
  gboolean from_centres = mop_get_choice (call, "in_format", "corner center", 0);
  gboolean to_centred = mop_get_choice (call, "out_format", "corner center", 0);
  gint64 start = mop_get_int (call, "coord_start", 2), id = mop_get_int (call, "id_index", -1);
  gboolean any_class = mop_get_bool (call, "force_suppress", FALSE) || id < 0;
  MopValue *x = mop_arg (call, 0);
  MopValue *rows = mop_rank (x) == 2 ? mop_add_axes (b, x, MOP_INTS (0))
                                     : mop_lower_flatten (b, x, 0, mop_rank (x) - 2);
  MopValue *scores = columns (b, rows, mop_get_int (call, "score_index", 1), 1);
  MopValue *valid = find_candidates (b, call, rows, scores), *boxes, *kept;

  rows = sort_rows (b, rows, where_else (b, valid, scores, -INFINITY), &valid);
  boxes = columns (b, rows, start, 4);
  kept =
      find_survivors (b, recode_boxes (b, boxes, from_centres, FALSE), valid,
                      any_class ? NULL : columns (b, rows, id, 1), mop_get_int (call, "topk", -1),
                      mop_get_float (call, "overlap_thresh", 0.5), TRUE);
  if (from_centres != to_centred)
    rows = MOP_CONCAT (b, 2, columns (b, rows, 0, start),
                       recode_boxes (b, boxes, from_centres, to_centred),
                       mop_narrow (b, rows, 2, start + 4, G_MAXINT64));
  rows = sort_rows (b, rows, mop_cast (b, kept, MOP_F32), &kept);
  return mop_reshape (b, where_else (b, kept, rows, -1), mop_shape (b, x), FALSE);
}

/* Proposals, whose boxes are in pixels and include their last row and column. */

/* [1, anchors, 2]: each scale of each ratio, the ratio being applied in whole pixels. */
static MopValue *
proposal_anchors (MopBuilder *b, MopCall *call, gdouble stride)
{
  MopFloats ratios = get_floats_or (call, "ratios", MOP_FLOATS (0.5, 1, 2), FALSE);
  MopFloats scales = get_floats_or (call, "scales", MOP_FLOATS (4, 8, 16, 32), FALSE);
  gdouble *pairs = mop_raw_new0 (call->model, gdouble, 2 * (gsize)ratios.n);

  for (gsize i = 0; i < ratios.n; i++)
    {
      pairs[2 * i] = round (sqrt (floor (stride * stride / ratios.at[i])));
      pairs[2 * i + 1] = round (pairs[2 * i] * ratios.at[i]);
    }

  MopValue *factors = mop_add_axes (b, mop_float_vector (b, MOP_F32, scales), MOP_INTS (1));

  return mop_reshape (b, mop_multiply (b, pair_up (b, pairs, MOP_INTS (ratios.n, 1, 2)), factors),
                      MOP_VECTOR (b, 1, -1, 2), FALSE);
}

/* A feature map of one image as [cells, anchors, @n]. */
static MopValue *
by_anchor (MopBuilder *b, MopValue *map, gint64 n_anchors, gint64 n)
{
  return mop_reshape (b, mop_permute (b, mop_drop_axes (b, map, MOP_INTS (0)), MOP_INTS (1, 2, 0)),
                      MOP_VECTOR (b, -1, n_anchors, n), FALSE);
}

/* Gives [cells, anchors, 5]: corners and a score, which is -1 for a box that is too small or whose
 * cell lies outside the image. */
static MopValue *
decode_proposals (MopBuilder *b, MopCall *call, gdouble stride)
{
  MopValue *sizes = proposal_anchors (b, call, stride), *map = mop_arg (call, 0);
  gint64 n = mop_size_of (sizes, 1);
  MopValue *info = mop_as_vector (b, mop_arg (call, 2));
  MopValue *image = mop_take (b, info, MOP_VECTOR (b, 1, 0), 0);
  MopValue *least = mop_affine (b, mop_take (b, info, mop_index (b, 2), 0),
                                mop_get_float (call, "rpn_min_size", 16), 0);
  MopValue *deltas = by_anchor (b, mop_arg (call, 1), n, 4), *cells = list_cells (b, map);
  MopValue *scores = by_anchor (b, mop_narrow (b, map, 1, n, 2 * n), n, 1);
  MopValue *centres = mop_add (b, mop_affine (b, cells, stride, (stride - 1) / 2),
                               mop_multiply (b, columns (b, deltas, 0, 2), sizes));
  MopValue *last = mop_affine (b, MOP_CONCAT (b, 0, image, image), 1, -1), *boxes;

  sizes = mop_multiply (b, sizes, mop_exp (b, columns (b, deltas, 2, 2)));
  boxes = to_corners (b, centres, mop_affine (b, sizes, 1, -1));
  boxes = mop_relu (b, mop_minimum (b, boxes, last));
  centres = to_centres (b, boxes, &sizes);

  MopValue *large = mop_reduce_logical_and (
      b, mop_greater_equal (b, mop_affine (b, sizes, 1, 1), least), MOP_VECTOR (b, 2), TRUE);
  MopValue *inside = mop_reduce_logical_and (
      b, mop_less_equal (b, mop_affine (b, cells, stride, stride), image), MOP_VECTOR (b, 2), TRUE);

  return MOP_CONCAT (
      b, 2, mop_select (b, large, boxes, to_corners (b, centres, mop_add (b, sizes, least))),
      where_else (b, mop_logical_and (b, large, inside), scores, -1));
}

/* The IR's Proposal makes each box a pixel larger, and so suppresses others. If too few boxes
 * survive, the list starts again. */
static MopValue *
translate_proposal (MopBuilder *b, MopCall *call)
{
  gint64 before = mop_get_int (call, "rpn_pre_nms_top_n", 6000);
  MopValue *after = mop_index (b, mop_get_int (call, "rpn_post_nms_top_n", 300));
  MopValue *rows =
      mop_reshape (b, decode_proposals (b, call, mop_get_float (call, call->row->data, 16)),
                   MOP_VECTOR (b, 1, -1, 5), FALSE);
  MopValue *scores = columns (b, rows, 4, 1), *kept, *count, *order;

  if (mop_get_bool (call, "iou_loss", FALSE))
    return mop_refuse (b, "iou_loss is not supported");
  rows = sort_rows (b, rows, scores, &scores);
  kept = find_survivors (
      b,
      mop_add (b, columns (b, rows, 0, 4), mop_float_vector (b, MOP_F32, MOP_FLOATS (0, 0, 1, 1))),
      mop_greater (b, scores, mop_scalar (b, MOP_F32, -2)), NULL, before,
      mop_get_float (call, "threshold", 0.7), TRUE);
  count = mop_reduce_sum (b, mop_cast (b, kept, MOP_I64), MOP_VECTOR (b, 0, 1, 2), FALSE);
  order = mop_floor_mod (b, mop_iota (b, after, MOP_I64), count);
  rows = mop_take (b, sort_rows (b, rows, mop_cast (b, kept, MOP_F32), &kept), order, 1);

  mop_give (call, 1, mop_drop_axes (b, columns (b, rows, 4, 1), MOP_INTS (0)));
  return mop_pad (b, mop_drop_axes (b, columns (b, rows, 0, 4), MOP_INTS (0)), MOP_VECTOR (b, 0, 1),
                  MOP_VECTOR (b, 0, 0), NULL, MOP_PAD_CONSTANT);
}

const MopTranslator mop_mxnet_detection[] = {
  { "_contrib_MultiBoxDetection", 0, translate_multibox_detection, .harmless = "background_id" },
  { "_contrib_MultiBoxPrior", 0, translate_multibox_prior },
  { "_contrib_Proposal", 0, translate_proposal, .data = "feature_stride",
    .harmless = "output_score" },
  { "_contrib_box_nms", 0, translate_box_nms },
  /* The Custom op of MXNet's Faster R-CNN example. */
  { "proposal", 0, translate_proposal, .data = "feat_stride", .harmless = "op_type output_score" },
  { NULL },
};
