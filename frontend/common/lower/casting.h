/* Narrow integers, which wrap around in the frameworks while the IR's ops leave an overflow open.
 */
#pragma once

#include "../translator.h"

G_BEGIN_DECLS

/* Casts integers to a @dtype of at most 16 bits by keeping their low bits. */
MOP_UNSTABLE MopValue *mop_lower_wrap (MopBuilder *b, MopValue *x, MopDType dtype);
/* Integers of at most 16 bits as i32, which mop_lower_cast() can wrap; anything else as it is. */
MOP_UNSTABLE MopValue *mop_widen_integers (MopBuilder *b, MopValue *x);
/* Casts as C does: integers wrap, and whatever is not 0 is true. */
MOP_UNSTABLE MopValue *mop_lower_cast (MopBuilder *b, MopValue *x, MopDType dtype);
/* Translates to Abs or Negative, as the row's variant says, with a result that wraps. */
MOP_INTERNAL MopValue *mop_translate_wrapping_sign (MopBuilder *b, MopCall *call);
/* An @op of two operands and no attributes, whose result wraps. A quotient of integers is
 * truncated. Booleans add up by or, and multiply by and. */
MOP_UNSTABLE MopValue *mop_lower_wrapping (MopBuilder *b, MopOp op, MopValue *x, MopValue *y);
/* The same for a reduction and for a running sum. */
MOP_UNSTABLE MopValue *mop_lower_reduction (MopBuilder *b, MopOp op, MopValue *x, MopValue *axes,
                                            gboolean keep_axes);
MOP_UNSTABLE MopValue *mop_lower_cum_sum (MopBuilder *b, MopValue *x, MopValue *axis,
                                          gboolean exclusive, gboolean reverse);
/* Rounds toward 0, floats too. */
MOP_UNSTABLE MopValue *mop_lower_truncating_divide (MopBuilder *b, MopValue *x, MopValue *y);
/* Integers stay as they are. */
MOP_UNSTABLE MopValue *mop_lower_round (MopBuilder *b, MopValue *x, gint64 decimals,
                                        MopRoundMode mode);

G_END_DECLS
