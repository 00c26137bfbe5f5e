/* OpenVINO keeps the average of bytes in bytes if a layer follows that could take them, and it
 * clamps bytes at rounded limits. That is harmless only where the model itself rounds next. */
#include "elements/guards/bytes.h"

static gboolean
is_rounded_or_returned (const MopValue *value, gboolean may_return, guint *budget)
{
  MOP_FOREACH_USE (use, value)
    {
      const MopNode *user = use->user;

      if (user->op == MOP_OP_FakeQuantize || (may_return && user->op == MOP_OP_Result)
          || user->op == MOP_OP_ShapeOf)
        continue;
      if (*budget == 0 || !mop_node_has (user, MOP_MOVES) || user->n_outputs != 1)
        return FALSE;
      --*budget;
      if (!is_rounded_or_returned (user->outputs, may_return, budget))
        return FALSE;
    }
  return TRUE;
}

static MopValue *
compute_in_floats (MopBuilder *b, MopNode *node, MopBytes x, MopBytes w)
{
  guint budget = MOP_MAX_FUSED_STEPS;

  if ((node->op != MOP_OP_AvgPool && node->op != MOP_OP_Clamp)
      || is_rounded_or_returned (node->outputs, node->op == MOP_OP_AvgPool, &budget))
    return NULL;
  return mop_rebuild_behind_barrier (b, node, 0);
}

MOP_DEFINE_GUARD (
    rounded_averages, "guard-rounded-averages",
    "Average and clamp in floats where the model does not quantize the result",
    MOP_FAULT ("An average of quantized values is rounded to their quantization levels if a "
               "product follows; so are the limits of a Clamp."),
    MOP_BYTES_RULE (compute_in_floats));
