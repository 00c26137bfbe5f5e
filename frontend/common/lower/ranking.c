#include "frontend/common/lower/ranking.h"

MopValue *
mop_lower_top (MopBuilder *b, MopValue *x, MopValue *k, gint64 axis, MopTopKMode mode)
{
  x = x->dtype == MOP_BOOLEAN ? mop_cast (b, x, MOP_I32) : x;
  return mop_top_k (b, x, k, axis, mode, MOP_SORT_VALUE, MOP_I64, TRUE);
}

MopValue *
mop_lower_arg_extreme (MopBuilder *b, MopValue *x, const MopArgSpec *spec)
{
  MopValue *best = mop_lower_top (b, spec->last ? mop_flip (b, x, spec->axis) : x, mop_index (b, 1),
                                  spec->axis, spec->mode);
  MopValue *index = mop_sibling (b, best, 1);

  if (spec->last)
    index = mop_subtract (b, mop_affine (b, mop_size (b, x, spec->axis), 1, -1), index);
  return spec->keep_axis ? index : mop_drop_axes (b, index, MOP_INTS (spec->axis));
}
