/* What the files of the `detector` element share. */
#pragma once

#include "core/graph/idioms.h"
#include "core/graph/port.h"
#include "elements/detector/config.h"

/* scopes.c: finding nodes by the names that their framework gave them */

/* Whether the name of the node's origin holds @scope. */
gboolean mop_node_is_in_scope (const MopNode *node, const char *scope);
/* Whether it ends with the whole words of @ending. */
gboolean mop_node_is_called (const MopNode *node, const char *ending);
/* The nodes of @graph and of its bodies, in order, that are an @op in @scope. */
GPtrArray *mop_find_in_scope (MopGraph *graph, MopOp op, const char *scope);
/* Those of them that are in the scope @part too. */
GPtrArray *mop_find_in_part (MopGraph *graph, MopOp op, const char *scope, const char *part);
/* The last of the nodes that a source node became, or what the output of that name gives. */
MopValue *mop_find_named (MopGraph *graph, const char *name);
/* The set of @source and the nodes of its graph that are computed from it. */
GHashTable *mop_find_followers (MopNode *source);
/* Makes @values the only outputs. Each has a list of @names. */
void mop_replace_results (MopBuilder *b, MopValue *const *values, const MopStrings *names, guint n);

/* input.c */

/* Gives the image of an Object Detection API model the size that its network takes and a batch of
 * one, where those are open, and drops the resizing if it then does nothing. */
void mop_settle_image (MopBuilder *b);
/* Then refuses the model if it still pads the image. */
void mop_refuse_padding (MopBuilder *b);
/* Puts the rounds of each loop over the images in its place. */
void mop_unroll_loops (MopBuilder *b);
/* Drops each resizing in @scope that leaves the size as it is. */
void mop_drop_idle_resizes (MopBuilder *b, const char *scope);

/* settings.c */

/* When boxes are clipped to the image, and dropped if nothing is left of them. */
typedef enum
{
  MOP_CLIPS_NEVER,
  MOP_CLIPS_FIRST,
  MOP_CLIPS_LAST, /* after suppression */
} MopClipping;

typedef struct
{
  gdouble score_threshold, iou_threshold;
  gint64 per_class, total;
  gboolean has_background;
  MopClipping clipping;
} MopSuppression;

/* The number in min (number, how many boxes there are). */
gboolean mop_read_limit (const MopValue *value, gint64 *limit);
/* Fills in the thresholds and the limit for a class, and returns the first suppression in @scope,
 * or NULL on failure. A Greater in @filter_scope, if there is one, holds the score threshold. */
const MopNode *mop_read_suppression (MopBuilder *b, const char *scope, const char *filter_scope,
                                     gint64 n_classes, MopSuppression *how);

/* rows.c. Boxes are (x1, y1, x2, y2), relative to the image. Shapes are static. */

/* Detections that have been chosen. One with a score of 0 is none. */
typedef struct
{
  MopValue *boxes;           /* [batch, rows, 4] */
  MopValue *scores, *labels; /* [batch, rows] */
  gint64 n_labels;
} MopFound;

/* A DetectionOutput of @scores [batch, boxes, labels] and @boxes [batch, boxes, 4] or [batch,
 * boxes, labels, 4]. */
MopValue *mop_detect (MopBuilder *b, MopValue *boxes, MopValue *scores, const MopSuppression *how);
/* The same for what needs no suppression. */
MopValue *mop_list_found (MopBuilder *b, const MopFound *found, MopClipping clipping);
/* @value again, from a layer that the IR calls @name. */
MopValue *mop_name_layer (MopBuilder *b, MopValue *value, const char *name);
/* Makes @rows the only output. It answers to @names and to "DetectionOutput". */
void mop_end_with_rows (MopBuilder *b, MopValue *rows, MopStrings names);

/* api.c: the Object Detection API */

/* Fills @how from @scope, and tells whether that suppresses boxes as mop_detect() does. */
gboolean mop_read_api_settings (MopBuilder *b, const char *scope, gint64 n_classes,
                                MopSuppression *how);
/* Between (y1, x1, y2, x2) and (x1, y1, x2, y2). The result has @sizes. */
MopValue *mop_swap_corners (MopBuilder *b, MopValue *boxes, MopInts sizes);
MopValue *mop_need_output (MopBuilder *b, const char *name);
/* A DetectionOutput of the model's own detections. */
MopValue *mop_list_api_outputs (MopBuilder *b, gint64 batch, gint64 n_labels,
                                const MopSuppression *how);

/* crops.c */

/* Makes ROIPooling layers of the CropAndResize nodes of a Faster R-CNN. */
void mop_pool_crops (MopBuilder *b);

/* One file for each kind */

/* These three fill @how with what the graph held. */
void mop_replace_rcnn (MopBuilder *b, const MopDetectorConfig *config, MopSuppression *how);
void mop_replace_ssd (MopBuilder *b, MopSuppression *how);
void mop_replace_retinanet (MopBuilder *b, MopSuppression *how);
void mop_replace_automl (MopBuilder *b);
void mop_replace_toolbox (MopBuilder *b, const MopDetectorConfig *config);
void mop_replace_yolo (MopBuilder *b, const MopDetectorConfig *config);
