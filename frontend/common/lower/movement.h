/* Cutting, repeating and shifting the elements of a tensor. */
#pragma once

#include "arrays.h"

G_BEGIN_DECLS

/* The sizes of @x, with @sizes in place of those from axis @first up to @end. */
MOP_UNSTABLE MopValue *mop_replace_sizes (MopBuilder *b, MopValue *x, gint64 first, gint64 end,
                                          MopValue *sizes);
/* x[start:stop] along one axis, for limits of one element. Either may be NULL. */
MOP_UNSTABLE MopValue *mop_slice_between (MopBuilder *b, MopValue *x, gint64 axis, MopValue *start,
                                          MopValue *stop);
/* Makes two axes of @axis: the frames along it, and the @size places in each. */
MOP_UNSTABLE MopValue *mop_lower_frames (MopBuilder *b, MopValue *x, gint64 axis, MopValue *size,
                                         MopValue *step, gint64 dilation);
/* With no @axes, it rolls the elements as one list. */
MOP_UNSTABLE MopValue *mop_lower_roll (MopBuilder *b, MopValue *x, MopValue *shifts, MopInts axes);
/* Puts @count copies of each entry of @axis, which is not negative, in its place. */
MOP_UNSTABLE MopValue *mop_lower_repeat_each (MopBuilder *b, MopValue *x, gint64 axis,
                                              MopValue *count);
/* Broadcasts each of @values to the shape that they have together. */
MOP_UNSTABLE void mop_broadcast_together (MopBuilder *b, MopValue **values, guint n_values);
/* The vector of the elements that @mask picks, once the two are broadcast. */
MOP_UNSTABLE MopValue *mop_lower_masked_select (MopBuilder *b, MopValue *x, MopValue *mask);

G_END_DECLS
