/* As it loads a model, OpenVINO moves a permutation of the channels into the next convolution's
 * weights, but applies it there instead of its inverse: right for RGB to BGR, wrong for RGB to BRG.
 * On the way it passes a PRelu or a Pad as if those treated all channels alike, which spoils any
 * order. It leaves a Gather alone that counts its axis from the end; guard-splits sees to a Split.
 */
#include "elements/guards/guard.h"

static MopValue *
count_axis_from_end (MopBuilder *b, const MopMatch *m)
{
  MopValue *x = mop_bound (m, "x"), *order = mop_bound (m, "order");
  MopInts indices;
  gint64 axis;

  if (mop_rank (x) < 3 || !mop_value_get_int (mop_bound (m, "axis"), &axis) || axis < 0
      || mop_rank (order) != 1 || !mop_value_get_ints (order, &indices) || indices.n < 2
      || (mop_size_of (x, axis) >= 0 && mop_size_of (x, axis) != indices.n))
    return mop_decline (m, "it is no permutation of channels");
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
               "round, or past a PRelu or Pad that tells channels apart."),
    .condition = has_convolution, MOP_RULES ({ "Gather(x, order, axis)", count_axis_from_end }));
