/* Convolution and pooling pad for nothing, where a Pad copies the whole tensor. */

#include "elements/middle/common/spellings.h"

/* The window op at the root on the Pad's input, with the Pad's zeros added to its own. */
static MopValue *
widen (MopBuilder *b, const MopMatch *m, MopAttr *attrs, MopInts limits)
{
  const MopNode *pad = mop_bound (m, "pad")->node, *root = mop_root (m);
  MopConvolutionAttrs *window = (MopConvolutionAttrs *)attrs;
  MopInts *margins[] = { &window->pads_begin, &window->pads_end }, amounts;
  gboolean is_explicit = window->auto_pad == MOP_AUTO_PAD_EXPLICIT;
  gint64 sums[2][MOP_MAX_RANK];
  gdouble filler = 0;

  if (MOP_ATTRS (pad, Pad)->pad_mode != MOP_PAD_CONSTANT
      || (mop_input (pad, 3) != NULL && !mop_get_number (mop_input (pad, 3), &filler))
      || filler != 0)
    return mop_decline (m, "it does not pad with zeros");
  if (!is_explicit && window->auto_pad != MOP_AUTO_PAD_VALID)
    return mop_decline (m, "the window's own padding depends on the size of its input");

  for (guint side = 0; side < 2; side++)
    {
      if (!mop_value_get_ints (mop_input (pad, 1 + side), &amounts)
          || amounts.n != window->strides.n + 2 || amounts.at[0] != 0 || amounts.at[1] != 0)
        return mop_decline (m, "it pads the batch or the channels");
      for (guint i = 0; i < window->strides.n; i++)
        {
          sums[side][i] = amounts.at[i + 2] + (is_explicit ? margins[side]->at[i] : 0);
          if (amounts.at[i + 2] < 0 || (limits.n > 0 && sums[side][i] >= limits.at[i]))
            return mop_decline (m, "it crops, or a window would hold nothing but padding");
        }
      *margins[side] = (MopInts){ sums[side], window->strides.n };
    }
  window->auto_pad = MOP_AUTO_PAD_EXPLICIT;
  return mop_build (b, root->op, (MopValue *[]){ mop_input (pad, 0), mop_input (root, 1) },
                    root->n_inputs, attrs);
}

static MopValue *
into_convolution (MopBuilder *b, const MopMatch *m)
{
  MopConvolutionAttrs attrs = *MOP_ATTRS (mop_root (m), Convolution);

  return widen (b, m, (MopAttr *)&attrs, MOP_NO_INTS);
}

static MopValue *
into_average (MopBuilder *b, const MopMatch *m)
{
  MopAvgPoolAttrs attrs = *MOP_ATTRS (mop_root (m), AvgPool);

  if (attrs.rounding_type != MOP_ROUNDING_FLOOR
      || (attrs.exclude_pad
          && !(mop_ints_all_are (attrs.pads_begin, 0) && mop_ints_all_are (attrs.pads_end, 0))))
    return mop_decline (m, "some windows are divided by less than their size");
  attrs.exclude_pad = FALSE;
  return widen (b, m, (MopAttr *)&attrs, attrs.kernel);
}

/* MaxPool ignores its own padding, and after a Relu a zero changes no maximum either. */
static MopValue *
into_maximum (MopBuilder *b, const MopMatch *m)
{
  MopMaxPoolAttrs attrs = *MOP_ATTRS (mop_root (m), MaxPool);

  if (mop_root (m)->outputs[1].n_uses > 0)
    return mop_decline (m, "the indices are in use");
  if (attrs.rounding_type != MOP_ROUNDING_FLOOR || !mop_ints_all_are (attrs.dilations, 1))
    return mop_decline (m, "a window might hold nothing but padding");
  return widen (b, m, (MopAttr *)&attrs, attrs.kernel);
}

#define PAD_OF(x) "pad:Pad*(" x ", const, const, ...)"

MOP_DEFINE_PASS (fold_pad, "fold-pad", "Move padding with zeros into a convolution or a pooling",
                 .run_before = MOP_PASSES ("fold-input-scale"),
                 MOP_RULES ({ "Convolution|GroupConvolution(" PAD_OF ("_") ", _)",
                              into_convolution },
                            { "AvgPool(" PAD_OF ("_") ")", into_average },
                            { "MaxPool(" PAD_OF ("Relu*") ")", into_maximum }));
