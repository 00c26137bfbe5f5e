/* What the files of the `detector` element share. */
#pragma once

#include "core/graph/idioms.h"
#include "core/graph/port.h"
#include "elements/detector/config.h"

/* scopes.c: finding nodes by the names that their framework gave them */

/* Whether the name of the node's origin holds @scope, or ends with it. */
gboolean mop_node_is_in_scope (const MopNode *node, const char *scope);
gboolean mop_node_is_called (const MopNode *node, const char *ending);
/* The nodes of @graph and of its bodies, in order, that are an @op in @scope. */
GPtrArray *mop_find_in_scope (MopGraph *graph, MopOp op, const char *scope);
/* The last of the nodes that a source node became, or what the output of that name gives. */
MopValue *mop_find_named (MopGraph *graph, const char *name);
/* Makes @values the only outputs. Each has a list of @names. */
void mop_replace_results (MopBuilder *b, MopValue *const *values, const MopStrings *names, guint n);

/* input.c */

/* Gives the image of an Object Detection API model the size that its network takes and a batch of
 * one, where those are open, and drops the resizing if it then does nothing. */
void mop_settle_image (MopBuilder *b);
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

/* Makes the only output a DetectionOutput of @boxes [batch, boxes, 4] and @scores [batch, boxes,
 * classes]. It answers to @names and to its own. */
void mop_end_with_rows (MopBuilder *b, MopValue *boxes, MopValue *scores, const MopSuppression *how,
                        MopStrings names);
/* The same for what needs no suppression. */
void mop_end_with_found (MopBuilder *b, const MopFound *found, MopStrings names);

/* One file for each kind */

/* These two fill @how with what the graph held. */
void mop_replace_ssd (MopBuilder *b, MopSuppression *how);
void mop_replace_retinanet (MopBuilder *b, MopSuppression *how);
void mop_replace_automl (MopBuilder *b);
void mop_replace_toolbox (MopBuilder *b, const MopDetectorConfig *config);
void mop_replace_yolo (MopBuilder *b, const MopDetectorConfig *config);
