/* OpenVINO finds x * Sigmoid(x * beta) and x / (1 + Exp(-(x * beta))), and makes a Swish of them
 * that is valid only if beta is a scalar. It cuts a constant of equal numbers down to one in the
 * first form, even if that had made x larger. */
#include "elements/guards/guard.h"

static MopValue *
keep_gate_apart (MopBuilder *b, const MopMatch *m)
{
  MopValue *x = mop_bound (m, "x"), *beta = mop_bound (m, "beta");

  if (mop_rank (beta) == 0)
    return mop_decline (m, "this is a Swish");
  return mop_rebuild_behind_barrier (b, mop_root (m), mop_input (mop_root (m), 0) == x);
}

MOP_DEFINE_GUARD (swishes, "guard-swishes",
                  "Keep OpenVINO from making a Swish whose factor is not a scalar",
                  MOP_FAULT ("A decomposed Swish whose factor is not a scalar does not load."),
                  MOP_RULES ({ "Multiply(x, Sigmoid*(Multiply*(x, beta)))", keep_gate_apart },
                             { "Divide(x, Add*(Exp*(Negative*(Multiply*(x, beta))), known))",
                               keep_gate_apart }));
