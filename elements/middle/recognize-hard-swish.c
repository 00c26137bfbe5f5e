/* HSigmoid is clamp (x + 3, 0, 6) / 6, and HSwish is x times that. */

#include "elements/middle/common/spellings.h"

/* Whether "ramp", a Clamp, is HSigmoid times @height. */
static gboolean
is_ramp (const MopMatch *m, gdouble height)
{
  const MopNode *ramp = mop_bound (m, "ramp")->node;

  return MOP_ATTRS (ramp, Clamp)->min == 0 && MOP_ATTRS (ramp, Clamp)->max == height
         && mop_is_polynomial (mop_input (ramp, 0), mop_bound (m, "x"),
                               (MopPolynomial){ { height / 2, height / 6 } });
}

static MopValue *
to_hsigmoid (MopBuilder *b, const MopMatch *m)
{
  return mop_recognized (m, mop_hsigmoid (b, mop_bound (m, "x")));
}

static MopValue *
to_hswish (MopBuilder *b, const MopMatch *m)
{
  return mop_recognized (m, mop_hswish (b, mop_bound (m, "x")));
}

#define OTHER_RAMP "the ramp does not rise from 0 at -3 to 1 at 3"

static MopValue *
ramp_to_hsigmoid (MopBuilder *b, const MopMatch *m)
{
  gboolean is_scaled = mop_root (m)->op != MOP_OP_Clamp;

  return is_ramp (m, is_scaled ? 6 : 1) ? to_hsigmoid (b, m) : mop_decline (m, OTHER_RAMP);
}

static MopValue *
ramp_to_hswish (MopBuilder *b, const MopMatch *m)
{
  return is_ramp (m, 6) ? to_hswish (b, m) : mop_decline (m, OTHER_RAMP);
}

#define RAMP "ramp:Clamp(Add(x, 3))"
#define SIXTH "~0.1666667"

MOP_DEFINE_PASS (recognize_hard_swish, "recognize-hard-swish", "Find HSigmoid and HSwish",
                 .run_after = MOP_PASSES ("recognize-clamp"),
                 MOP_RULES ({ "HardSigmoid(x, " SIXTH ", 0.5)", to_hsigmoid },
                            { "Divide(" RAMP ", 6)", ramp_to_hsigmoid },
                            { "Multiply(" RAMP ", " SIXTH ")", ramp_to_hsigmoid },
                            { "ramp:Clamp(Add(Multiply|Divide(x, const), 0.5))", ramp_to_hsigmoid },
                            { "ramp:Clamp(Multiply|Divide(Add(x, 3), const))", ramp_to_hsigmoid },
                            { "Multiply(HSigmoid(x), x)", to_hswish },
                            { "Divide(Multiply(" RAMP ", x), 6)", ramp_to_hswish },
                            { "Multiply(Multiply(" RAMP ", x), " SIXTH ")", ramp_to_hswish },
                            { "Multiply(" RAMP ", Divide(x, 6))", ramp_to_hswish },
                            { "Multiply(" RAMP ", Multiply(x, " SIXTH "))", ramp_to_hswish }));
