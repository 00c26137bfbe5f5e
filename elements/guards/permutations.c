/* As it loads a model, OpenVINO moves a permutation of the channels into the next convolution's
 * weights, but applies it there instead of its inverse: right for RGB to BGR, wrong for RGB to BRG.
 * It leaves a Gather alone that counts its axis from the end; guard-splits sees to a Split. */
#include "elements/guards/guard.h"

static gboolean
is_own_inverse (MopInts order)
{
  for (guint i = 0; i < order.n; i++)
    if (order.at[i] < 0 || order.at[i] >= order.n || order.at[order.at[i]] != i)
      return FALSE;
  return TRUE;
}

static MopValue *
count_axis_from_end (MopBuilder *b, const MopMatch *m)
{
  MopValue *x = mop_bound (m, "x"), *order = mop_bound (m, "order");
  MopInts indices;
  gint64 axis;

  if (mop_rank (x) < 3 || !mop_value_get_int (mop_bound (m, "axis"), &axis) || axis < 0
      || mop_rank (order) != 1 || mop_size_of (order, 0) != mop_size_of (x, axis)
      || !mop_value_get_ints (order, &indices) || is_own_inverse (indices))
    return mop_decline (m, "the runtime does not get this one wrong");
  return mop_rebuild_with_input (b, mop_root (m), 2, mop_index (b, axis - mop_rank (x)));
}

static gboolean
has_convolution (MopGraph *graph)
{
  return mop_graph_count (graph, MOP_OP_Convolution) > 0;
}

MOP_DEFINE_GUARD (
    permutations, "guard-permutations",
    "Rewrite permutations of channels so that OpenVINO does not fold them wrongly",
    MOP_FAULT ("A permutation of channels is folded into the next convolution the wrong way "
               "round."),
    .condition = has_convolution, MOP_RULES ({ "Gather(x, order, axis)", count_axis_from_end }));
