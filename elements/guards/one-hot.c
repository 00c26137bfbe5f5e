/* On GPUs, OpenVINO's OneHot takes only constants for its two values. */
#include "elements/guards/guard.h"

static MopValue *
select_values (MopBuilder *b, const MopMatch *m)
{
  const MopNode *node = mop_root (m);
  MopValue *on = mop_bound (m, "on"), *off = mop_bound (m, "off");

  if (mop_value_is_constant (on) && mop_value_is_constant (off))
    return NULL;

  MopValue *operands[] = { mop_input (node, 0), mop_input (node, 1), mop_scalar (b, MOP_I32, 1),
                           mop_scalar (b, MOP_I32, 0) };

  return mop_select (b, mop_cast (b, mop_rebuild (b, node, operands), MOP_BOOLEAN), on, off);
}

MOP_DEFINE_GUARD (one_hot, "guard-one-hot", "Rewrite a OneHot of computed values with a Select",
                  MOP_FAULT ("The GPU plugin does not compile a OneHot of computed values.",
                             .only_on = MOP_F16_DEVICE),
                  MOP_RULES ({ "OneHot(_, _, on, off)", select_values }));
