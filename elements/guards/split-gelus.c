/* OpenVINO 2024.6 finds a Gelu that is spelled out, and then asks its operand's node for the only
 * output. */
#include "elements/guards/guard.h"

static MopValue *
hide_erf (MopBuilder *b, const MopMatch *m)
{
  if (mop_bound (m, "x")->node->n_outputs == 1)
    return NULL;
  return mop_rebuild_behind_barrier (b, mop_root (m), 0);
}

MOP_DEFINE_GUARD (split_gelus, "guard-split-gelus",
                  "Keep OpenVINO 2024.6 from finding a Gelu of one part of a Split",
                  MOP_FAULT ("A decomposed Gelu does not load if it takes a part of a Split.",
                             .fixed_in = MOP_RELEASE (2026, 4)),
                  MOP_RULES ({ "Erf(Multiply*(x, known))", hide_erf }));
