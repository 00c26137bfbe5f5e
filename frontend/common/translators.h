/* Translators of ops that several formats have alike. Each takes its operands in order, and reads
 * only the attributes that are named here. */
#pragma once

#include "frontend/common/translator.h"

typedef MopValue *MopTranslate (MopBuilder *b, MopCall *call);

MopTranslate mop_translate_atan2, mop_translate_expm1, mop_translate_log1p,
    mop_translate_reciprocal, mop_translate_square;
/* `alpha` is 1 by default. */
MopTranslate mop_translate_celu, mop_translate_elu;
/* The variant is Softmax or LogSoftmax, and `axis` is the last by default. */
MopTranslate mop_translate_softmax;
/* The variant is the default of `axis`. The indices may be smaller than the data on any axis. */
MopTranslate mop_translate_gather_elements;
/* Along the axis in operand 1, with `exclusive` and `reverse`. */
MopTranslate mop_translate_cum_sum;
/* Along each axis in the list `axis`. */
MopTranslate mop_translate_flip;
/* The places of the elements that are not zero, as [count, rank]. */
MopTranslate mop_translate_where;
