/* A channel shuffle is written as a Reshape that splits the feature axis, a swap of the two halves
 * and a Reshape that joins them. That becomes one ShuffleChannels, in whichever layout it stands.
 * A channels-last one then loses the Transposes around it. */
#include "core/rewrite/movement.h"

/* The first of the two neighbouring axes that @node swaps, or -1. */
static gint
get_swapped_axis (const MopNode *node)
{
  MopOrder order;
  guint axis = 0;

  if (!mop_get_order (node, &order))
    return -1;
  while (axis < order.n && order.at[axis] == axis)
    axis++;
  if (axis + 1 >= order.n || order.at[axis] != axis + 1 || order.at[axis + 1] != axis)
    return -1;
  order.at[axis]--;
  order.at[axis + 1]++;
  return mop_order_is_identity (&order) ? (gint)axis : -1;
}

/* Whether @whole is @split with the axes @axis and @axis + 1 joined. Both have as many elements, so
 * one size may go unproven, as a batch that was written as -1 does. */
static gboolean
only_splits (const MopValue *whole, const MopValue *split, gint axis)
{
  guint unproven = 0;

  if (mop_rank (whole) + 1 != mop_rank (split) || mop_size_of (split, axis) < 1
      || mop_size_of (split, axis + 1) < 1)
    return FALSE;
  for (gint i = 0; i < mop_rank (whole); i++)
    {
      MopDim size = mop_dim_of (split, i > axis ? i + 1 : i);

      unproven +=
          !mop_dim_equal (mop_dim_of (whole, i),
                          i == axis ? mop_dim_multiply (size, mop_dim_of (split, i + 1)) : size);
    }
  return unproven <= 1;
}

static MopValue *
recognize_shuffle (MopBuilder *b, const MopMatch *m)
{
  MopValue *x = mop_bound (m, "x"), *split = mop_bound (m, "split");
  gint axis = get_swapped_axis (mop_bound (m, "swap")->node);
  MopShapeBuffer merged;

  if (axis < 0 || !only_splits (&mop_root (m)->outputs[0], split, axis))
    return mop_decline (m, "it does more than swap the halves of one axis and join them");
  if (!mop_dim_is_fixed (mop_dim_of (split, axis)))
    return mop_decline (m, "the number of groups follows from the input's size");
  /* Sizes that were computed in another way cannot be proven to be those of x; the last Reshape
   * then comes first, if its target does not refer to its operand. */
  if (!only_splits (x, split, axis))
    {
      if (MOP_ATTRS (mop_root (m), Reshape)->special_zero
          || !mop_shape_merge (x->shape, mop_root (m)->outputs[0].shape, &merged))
        return mop_decline (m, "it splits more than the one axis");
      x = mop_rebuild_with_input (b, mop_root (m), 0, x);
    }
  return mop_shuffle_channels (b, x, axis, mop_size_of (split, axis));
}

static MopValue *
drop_outer_transposes (MopBuilder *b, const MopMatch *m)
{
  const MopShuffleChannelsAttrs *attrs =
      MOP_ATTRS (mop_bound (m, "shuffle")->node, ShuffleChannels);
  MopOrder before, after;

  if (!mop_get_order (mop_bound (m, "before")->node, &before)
      || !mop_get_order (mop_root (m), &after))
    return NULL;
  return mop_shuffle_channels (b, mop_permute_merging (b, mop_bound (m, "before"), &after),
                               mop_order_invert (&after).at[attrs->axis], attrs->group);
}

MOP_DEFINE_PASS (shuffle_channel, "shuffle-channel",
                 "Turn a Reshape, Transpose and Reshape that shuffle channels into ShuffleChannels",
                 .run_after = MOP_PASSES ("fuse-transposes"), .run_before = MOP_PASSES ("lower"),
                 MOP_RULES ({ "Reshape(swap:Transpose|SwapAxes(split:Reshape(x, _), ...), _)",
                              recognize_shuffle },
                            { "Transpose(shuffle:ShuffleChannels(before:Transpose*), _)",
                              drop_outer_transposes }));
