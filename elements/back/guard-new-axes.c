/* OpenVINO moves arithmetic with a single number past a Transpose, and forgets the axes that the
 * number adds to the result. They come afterwards instead. */
#include "core/rewrite/pass.h"

static MopValue *
add_axes_last (MopBuilder *b, const MopMatch *m)
{
  MopValue *x = mop_bound (m, "x"), *k = mop_bound (m, "k");

  if (k->tensor->count != 1 || mop_rank (x) < 0 || mop_rank (k) <= mop_rank (x))
    return NULL;

  MopValue *y = mop_rebuild_with_input (b, mop_root (m), mop_input (mop_root (m), 1) == k,
                                        mop_as_scalar (b, k));

  return mop_unsqueeze (b, y, mop_axis_range (b, 0, mop_rank (k) - mop_rank (x)));
}

MOP_DEFINE_PASS (guard_new_axes, "guard-new-axes",
                 "Keep OpenVINO from losing the axes that a constant of one element adds",
                 .mandatory = TRUE, .run_after = MOP_PASSES ("absorb-transposes"),
                 MOP_RULES ({ "Add|Subtract|Multiply|Divide|Power|Maximum|Minimum(x, k:const)",
                              add_axes_last },
                            { "Subtract|Divide|Power(k:const, x)", add_axes_last }));
