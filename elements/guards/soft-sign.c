/* OpenVINO 2024.6 gives wrong numbers for a SoftSign that it fuses with the step before. */
#include "elements/guards/guard.h"

static MopValue *
spell_out (MopBuilder *b, const MopMatch *m)
{
  MopValue *x = mop_bound (m, "x");
  /* The runtime may drop an Abs of numbers that come from shapes. */
  MopValue *magnitude = mop_maximum (b, x, mop_negative (b, x));

  return mop_divide (b, x, mop_affine (b, magnitude, 1, 1));
}

MOP_DEFINE_GUARD (soft_sign, "guard-soft-sign",
                  "Rewrite SoftSign as a division, which OpenVINO 2024.6 gets right",
                  MOP_FAULT ("A SoftSign that is fused with the op before it gives wrong numbers.",
                             .fixed_in = MOP_RELEASE (2026, 4)),
                  MOP_RULES ({ "SoftSign(x)", spell_out }));
