/* Reasoning about Transposes and Reshapes, for the passes that move or merge them. */
#pragma once

#include "core/rewrite/pass.h"

/* Axis i of the result is axis at[i] of the operand. */
typedef struct
{
  gint64 at[MOP_MAX_RANK];
  guint n;
} MopOrder;

#define MOP_ORDER_INTS(order) ((MopInts){ (order).at, (order).n })

/* FALSE unless @node is a SwapAxes, or a Transpose with a constant order. */
gboolean mop_get_order (const MopNode *node, MopOrder *order);
MopOrder mop_order_invert (const MopOrder *order);
/* What @order does to the other axes once the set @dropped is gone from its operand. */
MopOrder mop_order_without (const MopOrder *order, guint dropped);
gboolean mop_order_is_identity (const MopOrder *order);
/* Whether permuting a tensor of @shape leaves its elements where they are, whatever the model is
 * reshaped to. */
gboolean mop_order_moves_nothing (const MopOrder *order, MopShape shape);
/* Like mop_permute(), but merged with the Transpose that computes @x, if one does. */
MopValue *mop_permute_merging (MopBuilder *b, MopValue *x, const MopOrder *order);

/* The axes of 1 by which the larger shape exceeds the smaller, if @node only adds or drops those.
 */
gboolean mop_get_unit_axes (const MopNode *node, guint *axes);
/* Whether two shapes with as many elements are one shape however the model is reshaped. The count
 * settles one size, so that one need not be proven. */
gboolean mop_reshape_is_idle (MopShape from, MopShape to);
/* The same, but a number in @to that spells out a static size of @from stands for that size. Only
 * for a shuffle of an image, whose exporter can have meant nothing else; there only the batch or
 * the axis @channels is left open. */
gboolean mop_reshape_only_pins (MopShape from, MopShape to, gint channels);
/* Whether a Reshape may take sizes from the axes of its operand. */
gboolean mop_reshape_may_copy (const MopNode *reshape);
/* A Reshape of @x to @shape with a constant target that holds whatever the model is reshaped to;
 * @x itself if it has that shape; NULL, with nothing built, if there is no such target. */
MopValue *mop_reshape_symbolically (MopBuilder *b, MopValue *x, MopShape shape);
