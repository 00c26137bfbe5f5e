/* At dynamic shapes, a transposed convolution that gives one channel of one column describes its
 * memory in a way that a Pad or Concat takes for another layout. An elementwise op reads it well.
 */
#include "elements/guards/guard.h"

static gboolean
is_safe_from (const MopNode *user)
{
  return mop_is_barrier (user) || user->op == MOP_OP_Result || user->op == MOP_OP_ShapeOf;
}

static MopValue *
copy_result (MopBuilder *b, const MopMatch *m)
{
  const MopNode *layer = mop_root (m);
  const MopValue *y = layer->outputs;

  if (mop_shape_is_static (y->shape) || mop_dim_of (y, 1).min > 1 || mop_dim_of (y, -1).min > 1)
    return NULL;
  MOP_FOREACH_USE (use, y)
    if (!is_safe_from (use->user))
      return mop_barrier (b, mop_rebuild_with_input (b, layer, 0, mop_input (layer, 0)));
  return NULL;
}

MOP_DEFINE_GUARD (
    single_columns, "guard-single-columns",
    "Copy the result of a transposed convolution that may be one column of one channel",
    MOP_FAULT ("At dynamic shapes, a Pad or Concat misplaces the result of a "
               "transposed convolution that has one channel and a width of 1."),
    MOP_RULES ({ "ConvolutionBackpropData|GroupConvolutionBackpropData", copy_result }));
