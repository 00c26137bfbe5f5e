/* TensorFlow's suppression as a DetectionOutput.
 *
 * TensorFlow limits the boxes that survive, and DetectionOutput's `top_k` those that compete. Any
 * `top_k` thus loses boxes in a crowd, and with none every pair of boxes is compared.
 */
#include "elements/detector/detector.h"

/* The threshold by which the paper on SSD leaves few boxes to compare. */
#define SELECTIVE 0.01
/* How many boxes compete for each row in the trial. It affects only the speed. */
#define TRIAL_BOXES_PER_ROW 4

/* The columns of DetectionOutput, and of NonMaxSuppression. */
enum
{
  IMAGE,
  LABEL,
  SCORE,
  CORNERS,
  BOX = SCORE,
};

static MopValue *
column (MopBuilder *b, MopValue *rows, gint64 index)
{
  return mop_take (b, rows, mop_index (b, index), -1);
}

/* A score that does not pass. */
static MopValue *
no_score (MopBuilder *b, const MopValue *like, const MopSuppression *how)
{
  return mop_scalar_like (b, like, MIN (how->score_threshold, 0));
}

/* Whether some of each box lies in the image. */
static MopValue *
is_inside (MopBuilder *b, MopValue *boxes)
{
  MopValue *clipped = mop_clamp (b, boxes, 0, 1);
  MopValue *sizes =
      mop_subtract (b, mop_narrow (b, clipped, -1, 2, 4), mop_narrow (b, clipped, -1, 0, 2));

  return mop_greater (b, mop_reduce_min (b, sizes, MOP_VECTOR (b, -1), FALSE),
                      mop_scalar_like (b, boxes, 0));
}

static gboolean
are_shared (const MopValue *boxes)
{
  return mop_rank (boxes) == 3;
}

/* The boxes are offsets from priors of zero. */
static MopValue *
detect (MopBuilder *b, MopValue *boxes, MopValue *scores, const MopSuppression *how, gint64 top_k,
        gint64 keep)
{
  MopValue *flat = MOP_VECTOR (b, mop_size_of (scores, 0), -1);
  MopValue *operands[] = {
    mop_reshape (b, boxes, flat, FALSE),
    mop_reshape (b, scores, flat, FALSE),
    mop_full (b, MOP_VECTOR (b, 1, 1, 4 * mop_size_of (scores, 1)), boxes->dtype, 0),
  };
  const MopDetectionOutputAttrs attrs = {
    .background_label_id = how->has_background ? 0 : -1,
    .top_k = top_k,
    .keep_top_k = MOP_INTS (keep),
    .variance_encoded_in_target = TRUE,
    .code_type = MOP_BOX_CODE_CORNER,
    .share_location = are_shared (boxes),
    .nms_threshold = how->iou_threshold,
    .confidence_threshold = how->score_threshold,
    .clip_before_nms = how->clipping == MOP_CLIPS_FIRST,
    .clip_after_nms = how->clipping == MOP_CLIPS_LAST,
    .normalized = TRUE,
    .input_height = 1,
    .input_width = 1,
  };

  return mop_build (b, MOP_OP_DetectionOutput, operands, G_N_ELEMENTS (operands), &attrs);
}

/* A DetectionOutput that suppresses nothing, and only makes rows of what has been chosen. */
static MopValue *
list_found (MopBuilder *b, const MopFound *found, gdouble threshold, MopClipping clipping)
{
  const MopSuppression how = { .score_threshold = threshold,
                               .iou_threshold = 1,
                               .clipping = clipping };
  MopValue *labels = mop_cast (b, mop_axis_range (b, 0, found->n_labels), found->labels->dtype);
  MopValue *is_own = mop_equal (b, mop_add_axes (b, found->labels, MOP_INTS (2)), labels);
  MopValue *scores = mop_select (b, is_own, mop_add_axes (b, found->scores, MOP_INTS (2)),
                                 no_score (b, found->scores, &how));

  return detect (b, found->boxes, scores, &how, -1, mop_size_of (found->scores, 1));
}

/* A TopK, [batch, total], of a list of detections that is at least that long. */
static MopValue *
rank_by_image (MopBuilder *b, MopValue *images, MopValue *scores, MopValue *boxes, gint64 batch,
               const MopSuppression *how)
{
  MopValue *each = mop_cast (b, mop_axis_range (b, 0, batch), images->dtype);
  MopValue *counts = mop_equal (b, images, mop_add_axes (b, each, MOP_INTS (1)));

  if (how->clipping == MOP_CLIPS_LAST)
    counts = mop_logical_and (b, counts, is_inside (b, boxes));
  return mop_top_k (b, mop_select (b, counts, scores, no_score (b, scores, how)),
                    mop_index (b, how->total), 1, MOP_TOP_MAX, MOP_SORT_VALUE, MOP_I32, TRUE);
}

/* What survives among the best boxes of a class survives among all of them. So a trial with those
 * finds a score that every result reaches, and the scores below it become 0. */
static MopValue *
drop_hopeless (MopBuilder *b, MopValue *boxes, MopValue *scores, const MopSuppression *how)
{
  gint64 classes = mop_size_of (scores, 2) - how->has_background, n_rows = how->total;
  gint64 few = MIN (TRIAL_BOXES_PER_ROW * n_rows / classes + 1, how->per_class);

  if (how->score_threshold < 0 || how->score_threshold >= SELECTIVE
      || few >= mop_size_of (scores, 1) || few * classes < n_rows)
    return scores;

  MopValue *trial = detect (b, boxes, scores, how, few, few * classes);
  MopValue *rows = mop_drop_axes (b, trial, MOP_INTS (0, 1));
  MopValue *best =
      rank_by_image (b, column (b, rows, IMAGE), column (b, rows, SCORE),
                     mop_narrow (b, rows, 1, CORNERS, G_MAXINT64), mop_size_of (scores, 0), how);
  MopValue *bar = mop_add_axes (b, mop_narrow (b, best, 1, n_rows - 1, n_rows), MOP_INTS (2));

  /* Taken from the trial, so that `verify` can give both the same scores. */
  if (!mop_builder_failed (b))
    scores = mop_reshape (b, mop_input (trial->node, 1), mop_size_range (b, scores, 0, 3), FALSE);
  return mop_select (b, mop_less (b, scores, bar), no_score (b, scores, how), scores);
}

/* NonMaxSuppression limits the survivors of each class, and lets boxes be dropped afterwards. */
static MopFound
choose (MopBuilder *b, MopValue *boxes, MopValue *scores, const MopSuppression *how)
{
  gint64 batch = mop_size_of (scores, 0);
  gint64 n_boxes = mop_size_of (scores, 1), classes = mop_size_of (scores, 2) - how->has_background;
  MopValue *by_class = mop_narrow (b, mop_permute (b, scores, MOP_INTS (0, 2, 1)), 1,
                                   how->has_background, G_MAXINT64);
  gboolean shared = are_shared (boxes);

  /* A class with boxes of its own is an image of its own to that op. */
  if (!shared)
    {
      boxes = mop_narrow (b, mop_permute (b, boxes, MOP_INTS (0, 2, 1, 3)), 1, how->has_background,
                          G_MAXINT64);
      boxes = mop_reshape (b, boxes, MOP_VECTOR (b, -1, n_boxes, 4), FALSE);
      by_class = mop_reshape (b, by_class, MOP_VECTOR (b, -1, 1, n_boxes), FALSE);
    }

  MopValue *operands[] = {
    how->clipping == MOP_CLIPS_FIRST ? mop_clamp (b, boxes, 0, 1) : boxes,
    by_class,
    mop_index (b, how->per_class),
    mop_scalar (b, MOP_F32, how->iou_threshold),
    mop_scalar (b, MOP_F32, how->score_threshold),
  };
  MopValue *chosen = mop_build (b, MOP_OP_NonMaxSuppression, operands, G_N_ELEMENTS (operands),
                                &(MopNonMaxSuppressionAttrs){ .output_type = MOP_I32 });

  /* Spare rows, which do not pass, fill the list up. */
  MopValue *spare = MOP_VECTOR (b, how->total, 3);
  MopValue *places = MOP_CONCAT (b, 0, chosen, mop_full (b, spare, MOP_I32, 0));
  MopValue *scored = MOP_CONCAT (b, 0, mop_sibling (b, chosen, 1),
                                 mop_full (b, spare, scores->dtype, MIN (how->score_threshold, 0)));
  MopValue *all_boxes =
      mop_gather_nd (b, boxes, mop_take (b, places, MOP_VECTOR (b, IMAGE, BOX), 1), 0);
  MopValue *images = column (b, places, IMAGE), *labels = column (b, places, LABEL);

  if (!shared)
    {
      labels = mop_mod (b, images, mop_scalar_like (b, images, (gdouble)classes));
      images = mop_divide (b, images, mop_scalar_like (b, images, (gdouble)classes));
    }

  MopValue *best = rank_by_image (b, images, column (b, scored, SCORE), all_boxes, batch, how);
  MopValue *order = mop_sibling (b, best, 1), *fixed = MOP_VECTOR (b, batch, how->total);

  return (MopFound){
    mop_reshape (b, mop_take (b, all_boxes, order, 0), MOP_VECTOR (b, batch, how->total, 4), FALSE),
    mop_reshape (b, best, fixed, FALSE),
    mop_affine (b, mop_reshape (b, mop_take (b, labels, order, 0), fixed, FALSE), 1,
                how->has_background),
    mop_size_of (scores, 2),
  };
}

MopValue *
mop_detect (MopBuilder *b, MopValue *boxes, MopValue *scores, const MopSuppression *how)
{
  if (how->clipping == MOP_CLIPS_FIRST)
    scores = mop_select (b, mop_reshape (b, is_inside (b, boxes), MOP_VECTOR (b, 0, 0, -1), TRUE),
                         scores, no_score (b, scores, how));
  scores = drop_hopeless (b, boxes, scores, how);

  /* This keeps every shape static, which some devices need. */
  if (how->per_class >= how->total && how->clipping != MOP_CLIPS_LAST)
    return detect (b, boxes, scores, how, -1, how->total);

  const MopFound found = choose (b, boxes, scores, how);

  /* The releases that clip last take a negative score for a box that they have dropped. */
  return list_found (b, &found, how->clipping == MOP_CLIPS_LAST ? 0 : MIN (how->score_threshold, 0),
                     MOP_CLIPS_LAST);
}

MopValue *
mop_list_found (MopBuilder *b, const MopFound *found, MopClipping clipping)
{
  return list_found (b, found, 0, clipping);
}

MopValue *
mop_name_layer (MopBuilder *b, MopValue *value, const char *name)
{
  /* The first node of an origin gets its name. */
  mop_builder_set_origin (b, name, NULL);
  return mop_builder_failed (b)
             ? value
             : mop_rebuild_with_input (b, value->node, 0, mop_input (value->node, 0));
}

void
mop_end_with_rows (MopBuilder *b, MopValue *rows, MopStrings names)
{
  g_autofree const char **all = g_new (const char *, names.n + 1);

  for (guint i = 0; i < names.n; i++)
    all[i] = names.at[i];
  all[names.n] = "DetectionOutput";
  rows = mop_name_layer (b, rows, all[names.n]);
  mop_replace_results (b, &rows, &(MopStrings){ all, names.n + 1 }, 1);
}
