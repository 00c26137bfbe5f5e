#include "core/rewrite/pass.h"

static MopValue *
take_branch (MopBuilder *b, const MopMatch *m)
{
  gint64 truth;

  return mop_value_get_int (mop_bound (m, "condition"), &truth)
             ? mop_take_branch (b, mop_root (m), truth != 0)
             : NULL;
}

MOP_DEFINE_PASS (inline_branches, "inline-branches",
                 "Replace an If whose condition is constant by the branch that it takes",
                 MOP_RULES ({ "If(condition:known, ...)", take_branch }));
