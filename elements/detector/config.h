/* What a transformations config of `mo` asks for. */
#pragma once

#include "core/graph/builder.h"
#include "frontend/common/json.h"

typedef enum
{
  MOP_DETECTOR_NONE,
  MOP_DETECTOR_SSD,       /* of the Object Detection API */
  MOP_DETECTOR_RCNN,      /* its Faster R-CNN, Mask R-CNN and R-FCN */
  MOP_DETECTOR_RETINANET, /* of Keras */
  MOP_DETECTOR_AUTOML,    /* its EfficientDet */
  MOP_DETECTOR_TOOLBOX,   /* the SSD Toolbox */
  MOP_DETECTOR_YOLO,      /* v1 and v2: a region after each output */
  MOP_DETECTOR_YOLO_V3,   /* and v4: a region at each entry point */
} MopDetectorKind;

typedef struct
{
  char *entry_point; /* NULL unless this is YOLO v3 */
  GArray *mask;      /* gint64: its anchors */
} MopYoloHead;

typedef struct
{
  MopDetectorKind kind;
  gint64 classes, coords, num;
  gboolean do_softmax;
  GArray *anchors; /* gdouble */
  GArray *heads;   /* MopYoloHead */

  gboolean has_image_info, has_masks; /* of an R-CNN */

  /* The SSD Toolbox: the nodes that give offsets, scores and priors, and what to do with them. */
  char *points[3];
  MopDetectionOutputAttrs detection; /* but for `keep_top_k` */
  gint64 keep_top_k;
} MopDetectorConfig;

/* A file that is missing is taken for the one of that name that came with `mo`. */
MopDetectorConfig *mop_detector_config_read (const char *location, GError **error);
void mop_detector_config_free (MopDetectorConfig *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (MopDetectorConfig, mop_detector_config_free)
