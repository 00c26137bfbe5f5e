/* Operations on images and boxes in the conventions that TensorFlow and TensorFlow Lite share.
 * Images are [batch, height, width, channels]. */
#pragma once

#include "frontend/common/lower/resize.h"

/* @size is the new height and width. With neither flag the images' first corners coincide. */
MopValue *mop_lower_image_resize (MopBuilder *b, MopValue *images, MopValue *size,
                                  MopResizeFilter filter, gboolean align_corners,
                                  gboolean half_pixel_centers);

typedef struct
{
  MopValue *most, *iou_threshold;
  MopValue *score_threshold, *soft_sigma; /* may be NULL */
  gboolean pad;                           /* fill the results up to `most` with zeros */
} MopSuppressionSpec;

typedef struct
{
  MopValue *indices, *scores; /* vectors, the best first */
  MopValue *count;            /* a scalar; it and the indices are i32 */
} MopSuppression;

/* Non-maximum suppression of @boxes, [n, 4], by their @scores, [n]. */
MopSuppression mop_lower_suppression (MopBuilder *b, MopValue *boxes, MopValue *scores,
                                      const MopSuppressionSpec *spec);
