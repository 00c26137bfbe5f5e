/* OpenVINO fuses the steps after a reduction into it, and there it rounds a quotient of integers
 * instead of truncating it. A division that leaves no remainder is right either way. */
#include "elements/guards/guard.h"

static MopValue *
remove_remainder (MopBuilder *b, const MopMatch *m)
{
  MopValue *x = mop_bound (m, "x"), *divisor = mop_bound (m, "divisor");
  const MopValue *source = x;

  if (!mop_dtype_is_integer (x->dtype) || x->tensor || !divisor->tensor)
    return NULL;
  for (guint n = 0; n < MOP_MAX_FUSED_STEPS && source && !mop_node_has (source->node, MOP_REDUCES);
       n++)
    source = mop_step_operand (source->node, MOP_ELEMENTWISE | MOP_RESHAPES);
  if (!source || !mop_node_has (source->node, MOP_REDUCES))
    return NULL;
  return mop_divide (b, mop_subtract (b, x, mop_mod (b, x, divisor)), divisor);
}

MOP_DEFINE_GUARD (quotients, "guard-quotients",
                  "Keep OpenVINO from rounding an integer division after a reduction",
                  MOP_FAULT ("An integer division after a reduction is rounded, not truncated."),
                  MOP_RULES ({ "Divide(x, divisor)", remove_remainder }));
