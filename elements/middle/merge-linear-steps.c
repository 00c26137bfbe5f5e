/* Any run of constant scales and shifts is at most one scale and one shift. */

#include "elements/middle/common/affine.h"

/* x * scale + shift, where @shift may be NULL. */
static MopValue *
merged (MopBuilder *b, const MopMatch *m, MopValue *scale, MopValue *shift)
{
  MopValue *x = mop_bound (m, "x");
  const char *reason = mop_why_keep_steps (m, x);

  if (reason != NULL)
    return mop_decline (m, reason);
  if (!mop_is_tame (scale) || (shift != NULL && !mop_is_slight (shift)))
    return mop_decline (m, "a number is extreme, or the ops span different axes");
  x = mop_multiply (b, x, scale);
  return shift != NULL ? mop_add (b, x, shift) : x;
}

static MopValue *
first_amount (MopBuilder *b, const MopMatch *m)
{
  return mop_step_amount (b, mop_bound (m, "first"), mop_bound (m, "a"));
}

static MopValue *
middle_amount (MopBuilder *b, const MopMatch *m)
{
  return mop_step_amount (b, mop_bound (m, "middle"), mop_bound (m, "k"));
}

static MopValue *
last_amount (MopBuilder *b, const MopMatch *m)
{
  return mop_step_amount (b, mop_root (m)->outputs, mop_bound (m, "c"));
}

static MopValue *
two_scales (MopBuilder *b, const MopMatch *m)
{
  return merged (b, m, mop_multiply (b, first_amount (b, m), last_amount (b, m)), NULL);
}

static MopValue *
shift_between_scales (MopBuilder *b, const MopMatch *m)
{
  MopValue *last = last_amount (b, m), *shift = middle_amount (b, m);

  if (!mop_is_slight (shift))
    return mop_decline (m, "the shift is large");
  return merged (b, m, mop_multiply (b, first_amount (b, m), last), mop_multiply (b, shift, last));
}

static MopValue *
scale_between_shifts (MopBuilder *b, const MopMatch *m)
{
  MopValue *scale = middle_amount (b, m), *first = mop_multiply (b, first_amount (b, m), scale);

  if (!mop_is_slight (first))
    return mop_decline (m, "the first shift is large");
  return merged (b, m, scale, mop_add (b, first, last_amount (b, m)));
}

#define FIRST_SCALE "first:" MOP_SCALED ("x", "a")
#define FIRST_SHIFT "first:" MOP_SHIFTED ("x", "a")

MOP_DEFINE_PASS (merge_linear_steps, "merge-linear-steps",
                 "Merge consecutive constant scales and shifts",
                 MOP_RULES (MOP_MERGE_SHIFTS, { MOP_SCALED (FIRST_SCALE, "c"), two_scales },
                            { MOP_SCALED ("middle:" MOP_SHIFTED (FIRST_SCALE, "k"), "c"),
                              shift_between_scales },
                            { MOP_SHIFTED ("middle:" MOP_SCALED (FIRST_SHIFT, "k"), "c"),
                              scale_between_shifts }));
