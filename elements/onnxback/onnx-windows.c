/* Leaves windows that round down, with pads that are listed and not negative. Runtimes disagree on
 * everything else: on the last window when rounding up, and on SAME with dilations or wide strides.
 */
#include "elements/onnxback/lowering.h"

#include <math.h>

typedef struct
{
  guint n;
  gint64 kernel[MOP_MAX_RANK], span[MOP_MAX_RANK], begin[MOP_MAX_RANK], end[MOP_MAX_RANK];
  MopRounding rounding;
  MopAutoPad auto_pad;
} Window;

static gboolean
is_pooling (const MopNode *node)
{
  return node->op == MOP_OP_MaxPool || node->op == MOP_OP_AvgPool;
}

/* FALSE if the filter's size is not static. */
static gboolean
read_window (const MopNode *node, Window *w)
{
  const MopConvolutionAttrs *attrs = node->attrs;
  const MopAvgPoolAttrs *average = node->op == MOP_OP_AvgPool ? node->attrs : NULL;
  const MopMaxPoolAttrs *max = node->op == MOP_OP_MaxPool ? node->attrs : NULL;
  gboolean known = TRUE, listed = attrs->auto_pad == MOP_AUTO_PAD_EXPLICIT;

  *w = (Window){ attrs->strides.n, .auto_pad = attrs->auto_pad };
  if (w->auto_pad == MOP_AUTO_PAD_VALID)
    w->auto_pad = MOP_AUTO_PAD_EXPLICIT;
  if (is_pooling (node) && w->auto_pad == MOP_AUTO_PAD_EXPLICIT)
    w->rounding = max ? max->rounding_type : average->rounding_type;
  for (guint i = 0; i < w->n; i++)
    {
      w->kernel[i] = max       ? max->kernel.at[i]
                     : average ? average->kernel.at[i]
                               : mop_size_of (mop_input (node, 1), (gint64)i - w->n);
      w->span[i] = (w->kernel[i] - 1) * (average ? 1 : attrs->dilations.at[i]) + 1;
      w->begin[i] = listed ? attrs->pads_begin.at[i] : 0;
      w->end[i] = listed ? attrs->pads_end.at[i] : 0;
      known &= w->kernel[i] > 0;
    }
  return known;
}

/* Lists the pads that SAME or rounding up come to, if those are the same for every input. */
static void
list_pads (const MopNode *node, Window *w)
{
  MopInts strides = MOP_ATTRS (node, Convolution)->strides;
  gboolean same = w->auto_pad != MOP_AUTO_PAD_EXPLICIT;
  Window listed = *w;

  for (guint i = 0; i < w->n && (same || w->rounding); i++)
    {
      gint64 size = mop_size_of (mop_input (node, 0), i + 2);
      gint64 places = mop_size_of (node->outputs, i + 2), stride = strides.at[i];
      gint64 total =
          size >= 0 && places >= 0 ? (places - 1) * stride + w->span[i] - size : w->span[i] - 1;

      if (size < 0
          && (same ? stride > 1 && w->span[i] > 1
                   : w->rounding == MOP_ROUNDING_CEIL_TORCH && w->end[i] + stride > w->span[i]))
        return;
      if (same)
        listed.begin[i] = (MAX (total, 0) + (w->auto_pad == MOP_AUTO_PAD_SAME_LOWER)) / 2;
      listed.end[i] = !same && size < 0 ? w->end[i] + stride - 1 : MAX (total - listed.begin[i], 0);
    }
  *w = listed;
  w->auto_pad = MOP_AUTO_PAD_EXPLICIT;
  w->rounding = MOP_ROUNDING_FLOOR;
}

/* Whether ONNX Runtime takes the window as it is. */
static gboolean
is_plain (const MopNode *node, const Window *w)
{
  for (guint i = 0; i < w->n; i++)
    if (w->auto_pad != MOP_AUTO_PAD_EXPLICIT
            ? w->span[i] != w->kernel[i]
                  || w->span[i] < MOP_ATTRS (node, Convolution)->strides.at[i]
            : MIN (w->begin[i], w->end[i]) < 0
                  || (is_pooling (node) && MAX (w->begin[i], w->end[i]) >= w->kernel[i]))
      return FALSE;
  return TRUE;
}

static MopValue *
pad_image (MopBuilder *b, MopValue *x, MopValue *begin, MopValue *end, gdouble filler)
{
  MopValue *none = MOP_VECTOR (b, 0, 0);

  return mop_pad (b, x, MOP_CONCAT (b, 0, none, begin), MOP_CONCAT (b, 0, none, end),
                  filler != 0 ? mop_scalar_like (b, x, filler) : NULL, MOP_PAD_CONSTANT);
}

static MopValue *
pad_for_window (MopBuilder *b, MopValue *x, const MopNode *node, const Window *w, gdouble filler)
{
  if (w->auto_pad == MOP_AUTO_PAD_EXPLICIT)
    return pad_image (b, x, mop_vector (b, (MopInts){ w->begin, w->n }),
                      mop_vector (b, (MopInts){ w->end, w->n }), filler);

  MopValue *last = mop_affine (b, mop_size_range (b, x, 2, w->n + 2), 1, -1);
  MopValue *covered = mop_affine (
      b, mop_floor_mod (b, last, mop_vector (b, MOP_ATTRS (node, Convolution)->strides)), 1, 1);
  MopValue *total =
      mop_relu (b, mop_subtract (b, mop_vector (b, (MopInts){ w->span, w->n }), covered));
  MopValue *begin = mop_divide (b, mop_affine (b, total, 1, w->auto_pad == MOP_AUTO_PAD_SAME_LOWER),
                                mop_index (b, 2));

  return pad_image (b, x, begin, mop_subtract (b, total, begin), filler);
}

static MopValue *
slide (MopBuilder *b, const MopNode *node, MopValue *x, const Window *w)
{
  MopAttr copy[MOP_MAX_ATTRS];
  MopConvolutionAttrs *attrs =
      memcpy (copy, node->attrs, mop_node_info (node)->n_attrs * sizeof *copy);

  attrs->pads_begin = (MopInts){ w->begin, w->n };
  attrs->pads_end = (MopInts){ w->end, w->n };
  attrs->auto_pad = w->auto_pad;
  if (node->op == MOP_OP_MaxPool)
    ((MopMaxPoolAttrs *)copy)->rounding_type = w->rounding;
  if (node->op == MOP_OP_AvgPool)
    ((MopAvgPoolAttrs *)copy)->rounding_type = w->rounding;
  return mop_build (b, node->op, (MopValue *[]){ x, mop_input (node, 1) }, node->n_inputs, copy);
}

/* The padding as an op of its own. */
static MopValue *
pad_then_slide (MopBuilder *b, MopNode *node, const Window *w)
{
  MopValue *x = mop_input (node, 0);
  Window bare = { w->n };
  MopValue *y = slide (
      b, node, pad_for_window (b, x, node, w, node->op == MOP_OP_MaxPool ? -INFINITY : 0), &bare);

  if (node->op == MOP_OP_MaxPool && node->outputs[1].n_uses > 0)
    {
      MopValue *table = pad_for_window (b, mop_number_elements (b, mop_shape (b, x)), node, w, 0);
      MopValue *places = mop_take (b, mop_as_vector (b, table), mop_sibling (b, y, 1), 0);

      mop_replace (b, &node->outputs[1], mop_cast (b, places, node->outputs[1].dtype));
    }
  if (node->op != MOP_OP_AvgPool || !MOP_ATTRS (node, AvgPool)->exclude_pad)
    return y;

  MopValue *ones = mop_full (
      b, MOP_CONCAT (b, 0, MOP_VECTOR (b, 1, 1), mop_size_range (b, x, 2, w->n + 2)), x->dtype, 1);

  return mop_divide (b, y, slide (b, node, pad_for_window (b, ones, node, w, 0), &bare));
}

static MopValue *
settle_window (MopBuilder *b, const MopMatch *m)
{
  MopNode *node = mop_root (m);
  Window given, w;

  if (!read_window (node, &given) && given.auto_pad != MOP_AUTO_PAD_EXPLICIT)
    return mop_decline (m, "the filter's size is not known");
  w = given;
  list_pads (node, &w);
  if (!is_plain (node, &w) && !w.rounding)
    return pad_then_slide (b, node, &w);
  if (w.auto_pad == MOP_ATTRS (node, Convolution)->auto_pad && w.rounding == given.rounding)
    return mop_decline (m, "ONNX has this window");

  MopValue *y = slide (b, node, mop_input (node, 0), &w);

  if (node->op == MOP_OP_MaxPool)
    mop_replace (b, &node->outputs[1], mop_sibling (b, y, 1));
  return y;
}

/* With no padding to count, the runtime does not count what a rounded-up window overhangs either.
 */
static MopValue *
count_no_overhang (MopBuilder *b, const MopMatch *m)
{
  MopAvgPoolAttrs attrs = *MOP_ROOT_ATTRS (m, AvgPool);
  MopValue *x = MOP_OPERAND (m, 0);
  Window w;

  read_window (mop_root (m), &w);
  if (attrs.exclude_pad || !w.rounding || !mop_ints_all_are ((MopInts){ w.begin, w.n }, 0)
      || !mop_ints_all_are ((MopInts){ w.end, w.n }, 0))
    return NULL;
  attrs.exclude_pad = TRUE;
  return mop_build (b, MOP_OP_AvgPool, &x, 1, &attrs);
}

/* ONNX counts positions from the first axis on. */
static MopValue *
count_from_batch (MopBuilder *b, const MopMatch *m)
{
  MopNode *node = mop_root (m);
  MopMaxPoolAttrs attrs = *MOP_ATTRS (node, MaxPool);
  MopValue *x = MOP_OPERAND (m, 0);

  if (attrs.axis == 0)
    return NULL;

  MopValue *period = mop_reduce_prod (b, mop_size_range (b, x, attrs.axis, attrs.kernel.n + 2),
                                      MOP_VECTOR (b, 0), FALSE);

  attrs.axis = 0;
  x = mop_build (b, MOP_OP_MaxPool, &x, 1, &attrs);
  mop_replace (
      b, &node->outputs[1],
      mop_floor_mod (b, mop_sibling (b, x, 1), mop_cast (b, period, attrs.index_element_type)));
  return x;
}

/* Transposed convolutions: what ONNX's cannot cut off or add is left to a Pad. */
static MopValue *
settle_margins (MopBuilder *b, const MopMatch *m)
{
  const MopNode *node = mop_root (m);
  MopConvolutionBackpropDataAttrs attrs = *MOP_ATTRS (node, ConvolutionBackpropData);
  MopValue *sizes = MOP_OPERAND (m, 2);
  gboolean plain = !sizes && attrs.auto_pad == MOP_AUTO_PAD_EXPLICIT;
  Window w;

  read_window (node, &w);
  for (guint i = 0; i < w.n; i++)
    plain &= w.begin[i] >= 0 && w.end[i] >= 0 && attrs.output_padding.at[i] < attrs.strides.at[i];
  if (plain)
    return mop_decline (m, "ONNX has these margins");

  MopValue *extra = mop_vector (b, attrs.output_padding);
  MopValue *begin = mop_vector (b, (MopInts){ w.begin, w.n });

  attrs.pads_begin = attrs.pads_end = attrs.output_padding = mop_repeat (b, 0, w.n);
  attrs.auto_pad = MOP_AUTO_PAD_EXPLICIT;

  MopValue *y =
      mop_build (b, node->op, (MopValue *[]){ MOP_OPERAND (m, 0), MOP_OPERAND (m, 1) }, 2, &attrs);
  MopValue *surplus =
      sizes ? mop_subtract (b, mop_size_range (b, y, 2, w.n + 2), mop_cast (b, sizes, MOP_I64))
            : mop_subtract (b, mop_add (b, begin, mop_vector (b, (MopInts){ w.end, w.n })), extra);

  if (w.auto_pad != MOP_AUTO_PAD_EXPLICIT && sizes)
    begin = mop_divide (b,
                        mop_affine (b, mop_relu (b, mop_add (b, surplus, extra)), 1,
                                    w.auto_pad == MOP_AUTO_PAD_SAME_UPPER),
                        mop_index (b, 2));
  return pad_image (b, y, mop_negative (b, begin), mop_subtract (b, begin, surplus), 0);
}

/* Each axis in turn gathers its bins, whose last element repeats in those that are shorter. */
static MopValue *
adaptive_pool (MopBuilder *b, const MopMatch *m)
{
  const MopNode *node = mop_root (m);
  MopValue *x = MOP_OPERAND (m, 0), *one = mop_index (b, 1);

  if (mop_rank (x) == MOP_UNKNOWN_RANK || (node->n_outputs > 1 && node->outputs[1].n_uses > 0))
    return mop_refuse_for_onnx (b, m, "with a known number of axes, and without its indices");
  for (gint axis = 2, rank = mop_rank (x); axis < rank; axis++)
    {
      MopValue *size = mop_size (b, x, axis);
      MopValue *count =
          mop_cast (b, mop_take (b, MOP_OPERAND (m, 1), mop_index (b, axis - 2), 0), MOP_I64);
      MopValue *edges =
          mop_add_axes (b, mop_multiply (b, mop_iota (b, count, MOP_I64), size), MOP_INTS (1));
      MopValue *first = mop_divide (b, edges, count);
      MopValue *last = mop_divide (b, mop_subtract (b, mop_add (b, edges, size), one), count);
      MopValue *widths = mop_add (b, mop_subtract (b, last, first), one);
      MopValue *places = mop_add (
          b, first, mop_iota (b, mop_reduce_max (b, widths, MOP_VECTOR (b, 0, 1), FALSE), MOP_I64));
      MopValue *shares = mop_divide (b, mop_cast (b, mop_less_equal (b, places, last), x->dtype),
                                     mop_cast (b, widths, x->dtype));

      x = mop_take (b, x, mop_minimum (b, places, last), axis);
      if (node->op == MOP_OP_AdaptiveAvgPool)
        x = mop_multiply (b, x, mop_unsqueeze (b, shares, mop_axis_range (b, 2, rank - axis + 1)));
      x = (node->op == MOP_OP_AdaptiveAvgPool ? mop_reduce_sum : mop_reduce_max) (
          b, x, MOP_VECTOR (b, axis + 1), FALSE);
    }
  return x;
}

MOP_DEFINE_PASS (onnx_windows, "onnx-windows",
                 "Give convolutions and poolings the padding that ONNX's runtimes agree on",
                 MOP_LOWERING,
                 MOP_RULES ({ "MaxPool", count_from_batch }, { "AvgPool", count_no_overhang },
                            { "Convolution|GroupConvolution|MaxPool|AvgPool", settle_window },
                            { "ConvolutionBackpropData|GroupConvolutionBackpropData",
                              settle_margins },
                            { "AdaptiveAvgPool|AdaptiveMaxPool", adaptive_pool }));
