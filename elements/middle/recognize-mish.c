/* Mish is x * tanh (log (1 + exp (x))). */

#include "elements/middle/common/spellings.h"

static MopValue *
to_mish (MopBuilder *b, const MopMatch *m)
{
  return mop_recognized (m, mop_mish (b, mop_bound (m, "x")));
}

static MopValue *
to_soft_plus (MopBuilder *b, const MopMatch *m)
{
  return mop_recognized (m, mop_soft_plus (b, mop_bound (m, "x")));
}

MOP_DEFINE_PASS (recognize_mish, "recognize-mish", "Find SoftPlus and Mish",
                 MOP_RULES ({ "Log(Add(Exp(x), 1))", to_soft_plus },
                            { "Multiply(Tanh(SoftPlus(x)), x)", to_mish }));
