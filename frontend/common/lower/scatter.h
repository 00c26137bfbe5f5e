/* Writing elements along an axis. */
#pragma once

#include "arrays.h"

G_BEGIN_DECLS

/* ScatterElementsUpdate, where a mean of integers rounds down. */
MOP_UNSTABLE MopValue *mop_lower_scatter (MopBuilder *b, MopValue *x, MopValue *indices,
                                          MopValue *updates, MopValue *axis,
                                          MopScatterElementsUpdateAttrs attrs);
/* The same from scatters that start from the old elements and take no mean. */
MOP_INTERNAL MopValue *mop_scatter_in_steps (MopBuilder *b, MopValue *x, MopValue *indices,
                                             MopValue *updates, MopValue *axis,
                                             MopScatterElementsUpdateAttrs attrs);

G_END_DECLS
