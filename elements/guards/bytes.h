/* Which values OpenVINO may hold as bytes. In a graph that has a FakeQuantize, it moves the scales
 * and zero points of quantized numbers past the steps that follow, and runs those on integers. */
#pragma once

#include "elements/guards/guard.h"

/* A step on several kinds gives the last of them. */
typedef enum
{
  MOP_BYTES_NONE,
  MOP_BYTES_UNSIGNED,
  MOP_BYTES_EITHER, /* whichever the layer that takes them asks for */
  MOP_BYTES_SIGNED,
} MopBytes;

/* The `condition` of a guard that concerns such values. */
gboolean mop_is_quantized (MopGraph *graph);

/* Whether the result of @node may be bytes because operand @index is. */
gboolean mop_keeps_bytes (const MopNode *node, guint index);

/* Returns NULL, or what replaces the first output of @node. @x and @w say how its first two
 * operands are held. */
typedef MopValue *(*MopBytesRule) (MopBuilder *b, MopNode *node, MopBytes x, MopBytes w);
/* The fields of a guard that applies @rule to each node whose first operand may be held as bytes.
 */
#define MOP_BYTES_RULE(rule)                                                                       \
  .condition = mop_is_quantized, .function = mop_rewrite_users_of_bytes, .data = &(MopBytesRule)   \
  {                                                                                                \
    rule                                                                                           \
  }
void mop_rewrite_users_of_bytes (MopBuilder *b, MopPassRun *run);

/* The way from integers to the weights that they stand for. */
typedef struct
{
  MopValue *integers; /* NULL if the weights are made in another way */
  gboolean has_zero_point;
  guint n_steps;
  const MopNode *steps[MOP_MAX_FUSED_STEPS]; /* from the last to the first */
} MopDequantization;

MopDequantization mop_trace_dequantization (MopValue *weights);

/* The constant by which @value, or what it is moved from, was scaled as it was dequantized. */
const MopValue *mop_find_dequantizing_scale (const MopValue *value);

/* The runtime knows a scale on either side of its weights. After this rule, a guard need only
 * follow first operands. */
#define MOP_WEIGHTS_FIRST                                                                          \
  {                                                                                                \
    "Multiply|Add(known, known)", mop_put_weights_first                                            \
  }
MopValue *mop_put_weights_first (MopBuilder *b, const MopMatch *m);

/* Whether one number of @k serves several @weights along @axis, which counts from the end. */
gboolean mop_repeats_along (const MopValue *k, const MopValue *weights, gint axis);
