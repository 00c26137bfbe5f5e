/* Without AVX-512, OpenVINO's code for IsNaN, IsInf and IsFinite writes over its operand, which
 * other steps of a fused kernel still need. Comparisons do not. These hold no infinite constant,
 * which a device that computes in f16 would make finite. */
#include "elements/guards/guard.h"

static MopValue *
spell_is_nan (MopBuilder *b, const MopMatch *m)
{
  MopValue *x = mop_bound (m, "x");

  return mop_logical_not (b, mop_equal (b, x, x));
}

static MopValue *
spell_is_finite (MopBuilder *b, const MopMatch *m)
{
  MopValue *x = mop_bound (m, "x"), *zero_or_nan = mop_subtract (b, x, x);

  return mop_equal (b, zero_or_nan, zero_or_nan);
}

/* Only zeros and infinities equal their halves. */
static MopValue *
spell_is_inf (MopBuilder *b, const MopMatch *m)
{
  const MopIsInfAttrs *signs = MOP_ATTRS (mop_root (m), IsInf);
  MopValue *x = mop_bound (m, "x"), *one = mop_scalar_like (b, x, 1);

  if (!signs->detect_positive && !signs->detect_negative)
    return mop_less (b, x, x);
  if (signs->detect_negative)
    x = signs->detect_positive ? mop_abs (b, x) : mop_negative (b, x);
  return mop_logical_and (b, mop_equal (b, x, mop_affine (b, x, 0.5, 0)), mop_greater (b, x, one));
}

MOP_DEFINE_GUARD (
    non_finite, "guard-non-finite", "Rewrite the tests for NaN and infinity as comparisons",
    MOP_FAULT (
        "IsNaN, IsInf and IsFinite corrupt their operand for the ops that are fused with them.",
        .since = MOP_RELEASE (2026, 5), .only_on = MOP_WITHOUT_AVX512),
    MOP_RULES ({ "IsNaN(x)", spell_is_nan }, { "IsFinite(x)", spell_is_finite },
               { "IsInf(x)", spell_is_inf }));
