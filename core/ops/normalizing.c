#include "core/ops/infer.h"

static void
per_channel_infer (MopBuilder *b, MopNode *node)
{
  const MopValue *x = mop_input (node, 0);
  MopDim channels = mop_dim_of (x, 1);

  if (!mop_check_rank (b, node, 0, 2, MOP_MAX_RANK))
    return;
  for (guint i = 1; i < node->n_inputs; i++)
    if (mop_check_rank (b, node, i, 1, 1) && mop_check_same_dtype (b, node, i, 0)
        && !mop_dim_merge (channels, mop_dim_of (mop_input (node, i), 0), &channels))
      mop_infer_fail (b, node, "%s does not have one number for each channel of %s",
                      mop_type_text (b, mop_input (node, i)), mop_type_text (b, x));
  mop_infer_same (b, node);
}

static void
along_axes_infer (MopBuilder *b, MopNode *node)
{
  gint rank = mop_rank (mop_input (node, 0));
  MopInts axes;
  guint set;

  if (mop_check_integers (b, node, 1) && rank != MOP_UNKNOWN_RANK
      && mop_value_get_ints (mop_input (node, 1), &axes))
    mop_check_axes (b, node, axes, rank, &set);
  mop_infer_same (b, node);
}

#include "core/ops/define.h"

#include "core/ops/normalizing.def"
