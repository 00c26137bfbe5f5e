/* Linear algebra. */
#pragma once

#include "../translator.h"

G_BEGIN_DECLS

/* Of each matrix in the last two axes. */
MOP_UNSTABLE MopValue *mop_lower_determinant (MopBuilder *b, MopValue *x);
/* The equation may be @written with spaces. */
MOP_UNSTABLE MopValue *mop_lower_einsum (MopBuilder *b, MopValue *const *terms, guint n_terms,
                                         const char *written);
/* The p-norm of the vectors along @axes. For a @p of 0 that counts the elements that are not 0. */
MOP_UNSTABLE MopValue *mop_lower_norm (MopBuilder *b, MopValue *x, MopValue *axes, gdouble p,
                                       gboolean keep_axes);

G_END_DECLS
