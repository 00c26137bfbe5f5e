/* OpenVINO pads with zeros, without a word, when the value to pad with is computed. */
#include "core/rewrite/pass.h"

static MopValue *
select_value (MopBuilder *b, const MopMatch *m)
{
  MopValue *x = mop_bound (m, "x"), *value = mop_bound (m, "value");
  MopValue *before = mop_bound (m, "before"), *after = mop_bound (m, "after"), *ones, *is_inside;

  if (mop_value_is_constant (value) || MOP_ATTRS (mop_root (m), Pad)->pad_mode != MOP_PAD_CONSTANT)
    return NULL;
  ones = mop_full (b, mop_shape (b, x), MOP_U8, 1);
  is_inside = mop_cast (b, mop_pad (b, ones, before, after, NULL, MOP_PAD_CONSTANT), MOP_BOOLEAN);
  return mop_select (b, is_inside, mop_pad (b, x, before, after, NULL, MOP_PAD_CONSTANT), value);
}

MOP_DEFINE_PASS (guard_pads, "guard-pads", "Spell padding with a computed value as a Select",
                 .mandatory = TRUE, .run_after = MOP_PASSES ("finish"),
                 MOP_RULES ({ "Pad(x, before, after, value)", select_value }));
