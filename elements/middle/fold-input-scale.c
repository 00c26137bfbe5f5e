/* A scale for each input channel of a layer is the same scale on that channel's weights. A shift
 * becomes a bias, but only if the layer does not pad: the zeros of padding are not shifted. */

#include "core/ops/infer.h"
#include "elements/middle/common/affine.h"
#include "elements/middle/common/layers.h"
#include "elements/middle/common/spellings.h"

#include <math.h>

/* A term that is rounded to half precision is off by up to 2^-11 of its size. Up to this size that
 * stays within 2^-5, the error that such weights are allowed beside a result of 1. */
#define MAX_TERM 64

/* A matrix is quantized on one grid for each row. Scales that differ by this factor cost the
 * weights of the smallest column two bits of it. */
#define MAX_SPREAD 4

/* How far the search for a normalization goes. */
#define MAX_STEPS 8

static gboolean
normalizes (const MopNode *node)
{
  if (node->op == MOP_OP_Multiply)
    return mop_under_inverse_root (mop_input (node, 0))
           || mop_under_inverse_root (mop_input (node, 1));
  if (node->op == MOP_OP_Divide)
    return mop_under_root (mop_input (node, 1)) != NULL;
  return node->op == MOP_OP_MVN;
}

/* Whether only constant steps and movement lie between a normalization and @x. Those are its gain
 * and bias, which the runtime fuses with it. Folding them would save no time, and it
 * would untie a language model's last matrix from its embedding table. */
static gboolean
follows_normalization (const MopValue *x)
{
  for (guint i = 0; i < MAX_STEPS; i++, x = mop_input (x->node, 0))
    {
      const MopNode *node = x->node;
      gboolean is_step = mop_node_has (node, MOP_ELEMENTWISE) && node->n_inputs == 2
                         && mop_value_is_constant (mop_input (node, 1));

      if (normalizes (node))
        return TRUE;
      if (!is_step && node->op != MOP_OP_Convert && !mop_node_has (node, MOP_MOVES | MOP_RESHAPES))
        break;
    }
  return FALSE;
}

static gboolean
is_even (MopBuilder *b, MopValue *scales)
{
  MopValue *inverses = mop_divide (b, mop_scalar_like (b, scales, 1), scales);

  return mop_size_of (scales, 0) == 1
         || mop_largest_magnitude (scales) * mop_largest_magnitude (inverses) <= MAX_SPREAD;
}

/* What a forward layer gives for an input that holds @vector at every place, shaped as its bias.
 * NULL if the weights cannot be read, or if a term is large, as when the shift centres an input
 * that varies little. */
static MopValue *
respond (MopBuilder *b, const MopNode *layer, MopValue *vector)
{
  MopValue *terms = mop_layer_scale_weights (b, layer, MOP_INPUT_SIDE, vector);
  gint64 count = mop_input (layer, 1)->tensor->count;
  gboolean is_dense = layer->op == MOP_OP_FullyConnected;
  gint64 sizes[MOP_MAX_RANK], channels = mop_size_of (layer->outputs, is_dense ? -1 : 1);
  MopInts shape = { sizes, is_dense ? 1 : mop_rank (layer->outputs) };
  g_autofree gfloat *numbers = g_new (gfloat, count);

  if (!mop_value_read (terms, MOP_F32, 0, count, numbers))
    return NULL;
  for (gint64 channel = 0, width = count / channels; channel < channels; channel++)
    {
      gdouble sum = 0;

      for (gint64 i = 0; i < width; i++)
        if (fabsf (numbers[channel * width + i]) <= MAX_TERM)
          sum += numbers[channel * width + i];
        else
          return NULL;
      numbers[channel] = (gfloat)sum;
    }
  for (guint axis = 0; axis < shape.n; axis++)
    sizes[axis] = is_dense || axis == 1 ? channels : 1;
  return mop_const_take (b, mop_tensor_new (MOP_F32, shape, numbers));
}

/* The amount of the step bound to @name, whose constant is bound to @k, for each input channel. */
static MopValue *
get_amount (MopBuilder *b, const MopMatch *m, const char *name, const char *k)
{
  const MopNode *layer = mop_root (m);
  gboolean is_dense = layer->op == MOP_OP_FullyConnected;
  const char *reason = mop_layer_why_keep_weights (layer);

  if (reason != NULL)
    return mop_decline (m, reason);
  if (is_dense && follows_normalization (mop_bound (m, "x")))
    return mop_decline (m, "the op belongs to a normalization");
  if (!mop_broadcasts_into (mop_bound (m, k), mop_bound (m, "x")))
    return mop_decline (m, "the constant makes the input larger");

  MopValue *amount = mop_step_amount (b, mop_bound (m, name), mop_bound (m, k));
  MopValue *vector = mop_layer_per_channel (b, layer, MOP_INPUT_SIDE, amount);

  if (vector == NULL || !mop_suits_weights (vector))
    return mop_decline (m, "the constant is not one ordinary number for each channel");
  if (is_dense && g_str_equal (name, "scaled") && !is_even (b, vector))
    return mop_decline (m, "the scales are so uneven that the matrix would quantize badly");
  return vector;
}

static MopValue *
scale_layer (MopBuilder *b, const MopNode *layer, MopValue *x, MopValue *vector)
{
  MopValue *weights = mop_layer_scale_weights (b, layer, MOP_INPUT_SIDE, vector);

  return mop_rebuild (b, layer, (MopValue *[]){ x, weights, mop_input (layer, 2) });
}

static MopValue *
fold_scale (MopBuilder *b, const MopMatch *m)
{
  MopValue *vector = get_amount (b, m, "scaled", "k");

  return vector ? scale_layer (b, mop_root (m), mop_bound (m, "x"), vector) : NULL;
}

static MopValue *
fold_shift (MopBuilder *b, const MopMatch *m)
{
  const MopNode *layer = mop_root (m);
  MopValue *x = mop_bound (m, "x"), *vector = get_amount (b, m, "shifted", "c");
  gint64 count = mop_shape_count (mop_input (layer, 1)->shape).max;

  if (vector == NULL)
    return NULL;
  if (mop_layer_pads (layer))
    return mop_decline (m, "the layer pads its input");
  if (mop_is_layer (x->node))
    return mop_decline (m, "the shift is the bias of another layer, where it costs nothing");
  if (x->dtype != MOP_F32 || !mop_is_slight (vector))
    return mop_decline (m, "the shift is large, or its sums would not be precise");
  if (count == 0 || count > MOP_MOST_FOLDED)
    return mop_decline (m, "there are too many weights to sum, or none");

  MopValue *bias = respond (b, layer, vector), *old = mop_input (layer, 2);

  if (bias == NULL)
    return mop_decline (m, "the weights cannot be summed, or their terms are large");
  if (layer->op != MOP_OP_FullyConnected)
    return mop_add (b, mop_rebuild_with_input (b, layer, 0, x), bias);
  return mop_fully_connected (b, x, mop_input (layer, 1), old ? mop_add (b, old, bias) : bias,
                              MOP_ATTRS (layer, FullyConnected)->out_size);
}

/* Where the shift must stay, x * k + c is (x + c / k) * k. */
static MopValue *
fold_scale_past_shift (MopBuilder *b, const MopMatch *m)
{
  MopValue *x = mop_bound (m, "x"), *c = mop_bound (m, "c");
  MopValue *vector = get_amount (b, m, "scaled", "k");

  if (vector == NULL)
    return NULL;

  MopValue *shift = mop_divide (b, mop_step_amount (b, mop_bound (m, "shifted"), c),
                                mop_step_amount (b, mop_bound (m, "scaled"), mop_bound (m, "k")));

  if (!mop_is_slight (shift))
    return mop_decline (m, "the shift would be large");
  return scale_layer (b, mop_root (m), mop_add (b, x, shift), vector);
}

#define SCALED "scaled:" MOP_SCALED ("x", "k")

MOP_DEFINE_PASS (
    fold_input_scale, "fold-input-scale",
    "Move a constant scale or shift into the weights and bias of the layer after it",
    .run_after = MOP_PASSES ("fold-output-scale"),
    MOP_RULES ({ MOP_LAYER "(" SCALED ", ...)", fold_scale },
               { MOP_FORWARD_LAYER "(shifted:" MOP_SHIFTED ("x", "c") ", ...)", fold_shift },
               { MOP_LAYER "(shifted:" MOP_SHIFTED (SCALED, "c") ", ...)", fold_scale_past_shift },
               MOP_MERGE_SHIFTS));
