/* TensorFlow writes a dilated convolution as a plain one between SpaceToBatch and BatchToSpace. */

#include "elements/middle/common/layers.h"

/* The operands of SpaceToBatch or BatchToSpace. */
typedef struct
{
  MopInts block, begin, end;
} Blocks;

static gboolean
get_blocks (const MopNode *node, Blocks *blocks)
{
  for (guint i = 1; i < node->n_inputs; i++)
    if (!mop_value_is_constant (mop_input (node, i)))
      return FALSE;
  return mop_value_get_ints (mop_input (node, 1), &blocks->block)
         && mop_value_get_ints (mop_input (node, 2), &blocks->begin)
         && mop_value_get_ints (mop_input (node, 3), &blocks->end);
}

/* The convolution of @x, whose axis i is axis @order[i] of the two block ops. */
static MopValue *
dilate (MopBuilder *b, const MopMatch *m, MopValue *x, MopInts order)
{
  const MopNode *conv = mop_bound (m, "conv")->node;
  MopConvolutionAttrs attrs = *MOP_ATTRS (conv, Convolution);
  gint64 begin[MOP_MAX_RANK], end[MOP_MAX_RANK], dilations[MOP_MAX_RANK];
  guint n = attrs.strides.n;
  Blocks in, out;

  if (!get_blocks (mop_bound (m, "batch")->node, &in) || !get_blocks (mop_root (m), &out)
      || !mop_ints_equal (in.block, out.block) || in.block.n != n + 2)
    return mop_decline (m, "the blocks are not constant and the same on both sides");
  if (!mop_ints_all_are (attrs.strides, 1) || mop_layer_pads (conv))
    return mop_decline (m, "the convolution has strides or padding");

  for (guint i = 0; i < n + 2; i++)
    {
      gint64 axis = order.at[i];

      if (i < 2
          && (in.block.at[axis] != 1 || in.begin.at[axis] != 0 || in.end.at[axis] != 0
              || out.begin.at[axis] != 0 || out.end.at[axis] != 0))
        return mop_decline (m, "the batch or the channels take part in the blocks");
      begin[i] = in.begin.at[axis] - out.begin.at[axis];
      end[i] = in.end.at[axis] - out.end.at[axis];
      dilations[i] = i < 2 ? 1 : in.block.at[axis] * attrs.dilations.at[i - 2];
      if (begin[i] < 0 || end[i] < 0)
        return mop_decline (m, "more is cropped than was padded");
    }

  attrs.auto_pad = MOP_AUTO_PAD_EXPLICIT;
  attrs.pads_begin = (MopInts){ begin + 2, n };
  attrs.pads_end = (MopInts){ end + 2, n };
  attrs.dilations = (MopInts){ dilations + 2, n };
  return mop_build (b, conv->op, (MopValue *[]){ x, mop_input (conv, 1) }, 2, &attrs);
}

static MopValue *
channels_first (MopBuilder *b, const MopMatch *m)
{
  MopInts order;

  mop_value_get_ints (mop_axis_range (b, 0, MOP_MAX_RANK), &order);
  return dilate (b, m, mop_bound (m, "x"), order);
}

static MopValue *
between_transposes (MopBuilder *b, const MopMatch *m)
{
  MopInts enter, leave;
  gboolean cancel = mop_value_get_ints (mop_bound (m, "enter"), &enter)
                    && mop_value_get_ints (mop_bound (m, "leave"), &leave) && enter.n == leave.n
                    && enter.n > 0 && enter.at[0] == 0;

  for (guint i = 0; cancel && i < enter.n; i++)
    cancel = enter.at[leave.at[i]] == i;
  if (!cancel)
    return mop_decline (m, "the Transposes move the batch, or do not undo each other");

  MopValue *y = dilate (b, m, mop_permute (b, mop_bound (m, "x"), enter), enter);

  return y ? mop_permute (b, y, leave) : NULL;
}

#define BATCH "batch:SpaceToBatch*(x, ...)"
#define CONV "conv:Convolution|GroupConvolution"

MOP_DEFINE_PASS (recognize_dilated_convolution, "recognize-dilated-convolution",
                 "Find a dilated convolution between SpaceToBatch and BatchToSpace",
                 MOP_RULES ({ "BatchToSpace(" CONV "(" BATCH ", _), ...)", channels_first },
                            { "BatchToSpace(Transpose(" CONV "(Transpose*(" BATCH
                              ", enter:const), _), leave:const), ...)",
                              between_transposes }));
