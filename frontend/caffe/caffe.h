/* What the translators of Caffe's layers share.
 *
 * A node's operands are the layer's bottoms, then its blobs. Its attributes are the fields of the
 * layer's own message, such as "num_output" or "nms_param.top_k"; other messages keep their name.
 */
#pragma once

#include "frontend/common/format.h"
#include "frontend/common/lower/flatten.h"
#include "frontend/common/lower/lower.h"

/* A node's `data`. */
typedef struct
{
  guint n_bottoms;
  const char *why_no_blobs; /* NULL if the weights have the layer */
} MopCaffeLayer;

guint mop_caffe_count_bottoms (MopCall *call);
MopValue *mop_caffe_bottom (MopCall *call, guint index);
/* All of them, and at least one. */
MopValue **mop_caffe_bottoms (MopCall *call);

guint mop_caffe_count_blobs (MopCall *call);
/* Fails unless the layer has exactly @n blobs. */
void mop_caffe_need_blobs (MopCall *call, guint n);
/* A blob in @shape, where -1 stands for any size. Its axes of size 1 need not match. */
MopValue *mop_caffe_blob (MopCall *call, guint index, MopInts shape);

/* An enum, by name or by number. @choices are separated by spaces, and numbered from @first. */
guint mop_caffe_get_enum (MopCall *call, const char *name, const char *choices, gint first,
                          guint fallback);
/* An axis of @x, counted from the start. */
gint64 mop_caffe_get_axis (MopCall *call, const char *name, const MopValue *x, gint64 fallback);
/* Entry @index of the repeated message "shape"; NULL if there is none. */
const MopRawAttr *mop_caffe_find_shape (MopRawAttr *attrs, guint index);

extern const MopTranslator mop_caffe_activations[], mop_caffe_detection[], mop_caffe_learned[],
    mop_caffe_recurrent[], mop_caffe_shaping[], mop_caffe_windows[];
/* Subtracts the image of `mean-file`, its second operand. It is no layer of Caffe's. */
extern const MopTranslator mop_caffe_mean;
