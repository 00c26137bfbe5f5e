/* What the translators of MXNet's ops share. An attribute that is "None" is left out. */
#pragma once

#include "frontend/common/format.h"
#include "frontend/common/lower/flatten.h"
#include "frontend/common/lower/lower.h"
#include "frontend/common/translators.h"

/* None inside a tuple. */
#define MOP_MXNET_NONE G_MININT64

/* The attribute "dtype". */
MopDType mop_mxnet_get_dtype (MopCall *call, MopDType fallback);
/* An axis of @x, counted from the start. */
gint64 mop_mxnet_get_axis (MopCall *call, const MopValue *x, gint64 fallback);
/* A tuple of @n positive numbers, or of as many as it has if @n is 0. */
MopInts mop_mxnet_need_sizes (MopCall *call, const char *name, guint n);

/* MXNet has no scalars, and gives a vector of one element instead. */
static inline MopValue *
mop_mxnet_no_scalar (MopBuilder *b, MopValue *x)
{
  return mop_rank (x) == 0 ? mop_as_vector (b, x) : x;
}

extern const MopTranslator mop_mxnet_arithmetic[], mop_mxnet_detection[], mop_mxnet_generating[],
    mop_mxnet_layers[], mop_mxnet_recurrent[], mop_mxnet_regions[], mop_mxnet_reshape[],
    mop_mxnet_shaping[], mop_mxnet_windows[];
