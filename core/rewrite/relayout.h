/* Rebuilding an op so that it works on permuted operands. A layout is the order that is applied to
 * each of them. */
#pragma once

#include "core/rewrite/movement.h"

gboolean mop_can_relayout (const MopNode *node);
/* Whether it is a FullyConnected or a normalization along the channels of a channels-last image.
 * These have one other layout, channels-first, in which the former is a convolution. */
gboolean mop_works_on_pixels (const MopNode *node);

/* The rest are for nodes of either kind. */

/* The number of axes that a layout for it has. */
gint mop_relayout_rank (const MopNode *node);
/* Whether operand @index holds data of that rank, and not axes, amounts or a broadcast constant. */
gboolean mop_follows_layout (const MopNode *node, guint index);
/* Whether the runtime has a good kernel for it in @layout. */
gboolean mop_relayout_suits (const MopNode *node, const MopOrder *layout);
/* The order that turns its result in @layout into the one that it has now. */
MopOrder mop_relayout_undo (const MopNode *node, const MopOrder *layout);
/* Replaces @node by the same op in @layout between Transposes, merged with their neighbours. */
void mop_relayout (MopBuilder *b, MopNode *node, const MopOrder *layout);
