/* OpenVINO 2024.6 gives wrong numbers for a SoftSign that it fuses with the step before. */
#include "core/rewrite/pass.h"

static MopValue *
spell_out (MopBuilder *b, const MopMatch *m)
{
  MopValue *x = mop_bound (m, "x");
  /* The runtime may drop an Abs of numbers that come from shapes. */
  MopValue *magnitude = mop_maximum (b, x, mop_negative (b, x));

  return mop_divide (b, x, mop_affine (b, magnitude, 1, 1));
}

MOP_DEFINE_PASS (guard_soft_sign, "guard-soft-sign",
                 "Spell SoftSign as a quotient, which OpenVINO 2024.6 gets right",
                 .mandatory = TRUE, .run_after = MOP_PASSES ("finish"),
                 MOP_RULES ({ "SoftSign(x)", spell_out }));
