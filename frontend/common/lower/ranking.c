#include "frontend/common/lower/ranking.h"

MopValue *
mop_lower_arg_extreme (MopBuilder *b, MopValue *x, const MopArgSpec *spec)
{
  MopValue *best = mop_top_k (b, spec->last ? mop_flip (b, x, spec->axis) : x, mop_index (b, 1),
                              spec->axis, spec->mode, MOP_SORT_VALUE, MOP_I64, TRUE);
  MopValue *index = mop_sibling (b, best, 1);

  if (spec->last)
    index = mop_subtract (b, mop_affine (b, mop_size (b, x, spec->axis), 1, -1), index);
  return spec->keep_axis ? index : mop_drop_axes (b, index, MOP_INTS (spec->axis));
}
