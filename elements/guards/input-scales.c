/* OpenVINO's kernel for compressed weights reads a scale and a zero point for each output, or for
 * each run of an output's inputs. It is chosen for other scales by input too, and takes those for
 * something else. Behind a barrier, the weights are widened as the model is loaded. */
#include "elements/guards/bytes.h"

/* Whether @k differs along an axis of the inputs of @weights, but is the same for all their outputs
 * or along an earlier axis of the inputs. */
static gboolean
is_by_input (const MopValue *k, const MopValue *weights, gint n_batch_axes, gboolean outputs_last)
{
  gint rank = mop_rank (weights), outputs = outputs_last ? -1 : n_batch_axes - rank;

  if (outputs >= 0)
    return FALSE;

  gboolean repeats = mop_repeats_along (k, weights, outputs);

  for (gint axis = n_batch_axes - rank; axis < 0; axis++)
    {
      if (repeats && axis != outputs && axis >= -mop_rank (k) && mop_size_of (k, axis) > 1)
        return TRUE;
      repeats |= mop_repeats_along (k, weights, axis);
    }
  return FALSE;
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
               "input, but not by output or not by group.",
               .since = MOP_RELEASE (2025, 0)),
    MOP_RULES (MOP_WEIGHTS_FIRST, { "MatMul(_, weights:known)", widen_first }));
