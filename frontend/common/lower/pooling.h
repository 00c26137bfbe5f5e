/* Pooling. */
#pragma once

#include "window.h"

G_BEGIN_DECLS

typedef enum
{
  MOP_POOL_MAX,
  MOP_POOL_AVERAGE,
  MOP_POOL_SUM,
  MOP_POOL_NORM, /* the sum of |x|^power, to the power of 1 / power */
} MopPoolKind;

typedef struct
{
  MopPoolKind kind;
  MopInts kernel; /* empty to pool each channel as a whole, keeping the axes */
  MopWindow window;
  /* ONNX, PyTorch and Caffe round up with MOP_ROUNDING_CEIL_TORCH. MXNet's "full" convention, and
   * Caffe when no axis is padded, keep even a window past the end: MOP_ROUNDING_CEIL. */
  MopRounding rounding;
  /* Whether an average counts the padding. What a rounded-up window reaches beyond the padding
   * never counts. */
  gboolean count_padding;
  gdouble power;
} MopPoolSpec;

MOP_UNSTABLE MopValue *mop_lower_pool (MopBuilder *b, MopValue *x, const MopPoolSpec *spec);
/* For MOP_POOL_MAX with a kernel. @positions says where in @x, flattened, each result stands. */
MOP_UNSTABLE MopValue *mop_lower_max_pool (MopBuilder *b, MopValue *x, const MopPoolSpec *spec,
                                           MopValue **positions);
/* The average or the maximum, to the spatial @sizes. @positions may be NULL; they are i32, and
 * count within each channel. */
MOP_UNSTABLE MopValue *mop_lower_adaptive_pool (MopBuilder *b, MopValue *x, MopValue *sizes,
                                                MopPoolKind kind, MopValue **positions);

G_END_DECLS
