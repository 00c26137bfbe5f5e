/* Exponentials and logarithms whose plain formulas would overflow, or round a small x away. */
#pragma once

#include "../../../core/graph/idioms.h"

G_BEGIN_DECLS

/* exp (x) - 1 */
MOP_UNSTABLE MopValue *mop_lower_expm1 (MopBuilder *b, MopValue *x);
/* log (1 + x) */
MOP_UNSTABLE MopValue *mop_lower_log1p (MopBuilder *b, MopValue *x);

/* log (exp (x) + exp (y)) */
MOP_UNSTABLE MopValue *mop_lower_log_add_exp (MopBuilder *b, MopValue *x, MopValue *y);
/* The same over @axes. */
MOP_UNSTABLE MopValue *mop_lower_log_sum_exp (MopBuilder *b, MopValue *x, MopValue *axes,
                                              gboolean keep_axes);

G_END_DECLS
