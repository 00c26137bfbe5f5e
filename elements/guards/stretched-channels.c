/* OpenVINO fuses a step with a constant for each channel into the normalization or the resizing
 * before it. If the channels are dynamic and turn out to be one, the step should have repeated it.
 */
#include "elements/guards/guard.h"

/* A quotient or a product of two computed values may end a normalization that is spelled out. */
static gboolean
may_be_fused (const MopValue *value)
{
  for (guint n = 0; n < MOP_MAX_FUSED_STEPS && value->n_uses == 1; n++)
    {
      const MopValue *before = mop_step_operand (value->node, MOP_ELEMENTWISE);
      MopOp op = value->node->op;

      if (!before)
        return op == MOP_OP_MVN || op == MOP_OP_NormalizeL2 || op == MOP_OP_Interpolate
               || op == MOP_OP_Divide || op == MOP_OP_Multiply;
      value = before;
    }
  return FALSE;
}

static MopValue *
keep_step_apart (MopBuilder *b, const MopMatch *m)
{
  const MopNode *step = mop_root (m);
  const MopValue *x = mop_step_operand (step, MOP_ELEMENTWISE);

  if (!x || mop_rank (x) < 2 || mop_size_of (x, 1) >= 0
      || mop_size_of (step->outputs, 1 - mop_rank (x)) < 0 || !may_be_fused (x))
    return NULL;
  return mop_rebuild_behind_barrier (b, step, mop_use_index (x->uses));
}

MOP_DEFINE_GUARD (
    stretched_channels, "guard-stretched-channels",
    "Keep an elementwise op that may broadcast one channel from being fused into the layer before "
    "it",
    MOP_FAULT ("A scale or shift for each channel after a normalization or a resizing fails if a "
               "dynamic number of channels turns out to be 1."),
    MOP_RULES ({ "@elementwise(_, _, ...)", keep_step_apart }));
