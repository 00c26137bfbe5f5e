/* Merging neighbouring axes. */
#pragma once

#include "../translator.h"

G_BEGIN_DECLS

/* @x with its axes from @first up to @end made one. The rank must be known. */
MOP_UNSTABLE MopValue *mop_lower_flatten (MopBuilder *b, MopValue *x, gint64 first, gint64 end);

/* The same for a tensor that may be empty, at the price of reading its shape. */
MOP_UNSTABLE MopValue *mop_lower_flatten_any (MopBuilder *b, MopValue *x, gint64 first, gint64 end);
/* [batch, the rest], at any rank. */
MOP_UNSTABLE MopValue *mop_lower_rows (MopBuilder *b, MopValue *x);

G_END_DECLS
