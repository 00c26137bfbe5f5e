/* OpenVINO's kernel for compressed weights reads a scale and a zero point for each output, or for
 * each group of an output's inputs. It is chosen for scales by input too, and takes those for
 * something else. Behind a barrier, the weights are widened as the model is loaded. */
#include "elements/guards/guard.h"

/* Whether @k is the same for all outputs of @weights, and differs along an axis of their inputs. */
static gboolean
is_by_input (const MopValue *k, const MopValue *weights, gint n_batch_axes, gboolean outputs_last)
{
  gint rank = mop_rank (weights), outputs = outputs_last ? -1 : n_batch_axes - rank;
  gboolean differs = FALSE;

  if (outputs >= 0 || mop_size_of (weights, outputs) == 1)
    return FALSE;
  for (gint axis = MAX (n_batch_axes - rank, -mop_rank (k)); axis < 0; axis++)
    if (mop_size_of (k, axis) > 1)
      {
        if (axis == outputs)
          return FALSE;
        differs = TRUE;
      }
  return differs;
}

static MopValue *
widen_first (MopBuilder *b, const MopMatch *m)
{
  const MopMatMulAttrs *attrs = mop_root (m)->attrs;
  const MopValue *weights = mop_bound (m, "weights");
  gint n_batch_axes = MAX (mop_rank (weights) - 2, 0);
  gboolean outputs_last = !attrs->transpose_b, by_input = FALSE;

  for (const MopNode *step = weights->node; step->op != MOP_OP_Const; step = weights->node)
    {
      if (step->op == MOP_OP_Multiply || step->op == MOP_OP_Subtract)
        by_input |= is_by_input (mop_input (step, 1), weights, n_batch_axes, outputs_last);
      else if (step->op == MOP_OP_Transpose)
        outputs_last = !outputs_last;
      else if (step->op != MOP_OP_Convert && step->op != MOP_OP_Reshape)
        return NULL;
      weights = mop_input (step, 0);
    }
  if (!by_input || mop_dtype_bits (weights->dtype) > 8)
    return NULL;
  return mop_rebuild_behind_barrier (b, mop_root (m), 1);
}

MOP_DEFINE_GUARD (
    input_scales, "guard-input-scales", "Widen weights that are quantized by input channel",
    MOP_FAULT ("A product with narrow weights is wrong if their scales or zero points differ by "
               "input and not by output.",
               .since = MOP_RELEASE (2025, 0)),
    MOP_RULES ({ "MatMul(_, weights:known)", widen_first }));
