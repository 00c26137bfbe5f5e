/* For passes that recognize a function: the many ways in which exporters spell one small thing. */
#pragma once

#include "core/rewrite/pass.h"

/* The number in a constant of one element. */
gboolean mop_get_number (const MopValue *value, gdouble *number);

#define MOP_MAX_DEGREE 3

typedef struct
{
  gdouble at[MOP_MAX_DEGREE + 1]; /* the coefficient of each power, from 0 */
} MopPolynomial;

/* Works out @value as a polynomial in @x, however its sums and products are grouped. */
gboolean mop_get_polynomial (const MopValue *value, const MopValue *x, MopPolynomial *polynomial);
gboolean mop_is_polynomial (const MopValue *value, const MopValue *x, MopPolynomial wanted);

/* Each of these returns the y of which @value is y * y, sqrt (y) or 1 / y; or NULL, as for NULL. */
MopValue *mop_under_square (const MopValue *value);
MopValue *mop_under_root (const MopValue *value);
MopValue *mop_under_inverse (const MopValue *value);
/* The y of 1 / sqrt (y), also where that is one op. */
MopValue *mop_under_inverse_root (const MopValue *value);
/* The y of @op (y, number), for an op that commutes. */
MopValue *mop_beside_number (const MopValue *value, MopOp op, gdouble *number);

/* The axes, as a set of bits, along which @value is the reduction @op with keep_dims; or 0. */
guint mop_get_kept_axes (const MopValue *value, MopOp op);
/* Such a set as an operand. */
MopValue *mop_axes_of_set (MopBuilder *b, guint set);

/* Returns @function, a real function that the match was seen to compute; declines if the match
 * works on integers, or if its constants gave it more axes. */
MopValue *mop_recognized (const MopMatch *m, MopValue *function);
