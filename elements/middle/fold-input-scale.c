/* A scale for each input channel of a layer is the same scale on that channel's weights. A shift
 * becomes a bias, but only if the layer does not pad: the zeros of padding are not shifted. */

#include "elements/middle/common/affine.h"
#include "elements/middle/common/layers.h"

#include <math.h>

/* The bias for a shift is a sum over the weights, for which they must be read once more. Past this
 * many, that costs a conversion more than the shift costs an inference. */
#define MAX_SUMMED_WEIGHTS (1 << 20)

/* The rounding errors of terms up to this size stay small beside a result of everyday size, also
 * once the weights are stored in half precision. */
#define MAX_TERM 64

/* A layer that widens its input more than this projects onto a vocabulary. Its weights are most
 * often the embedding table too, which the IR stores once as long as they stay as they are. */
#define MAX_WIDENING 16
#define MIN_VOCABULARY 1000

/* Past this many weights, a matrix takes only a uniform scale. Uneven columns quantize badly (they
 * raise GPT-2's perplexity in int4 by a fifth), and a shift would read all the weights twice. */
#define MAX_UNEVEN_COUNT (1 << 16)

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
  const MopValue *weights = mop_input (layer, 1);
  const char *reason = mop_layer_why_keep_weights (layer);

  if (reason != NULL)
    return mop_decline (m, reason);
  if (layer->op == MOP_OP_FullyConnected
      && mop_size_of (weights, 0) >= MAX (MAX_WIDENING * mop_size_of (weights, 1), MIN_VOCABULARY))
    return mop_decline (m, "the weights may be tied to an embedding table");
  if (layer->op == MOP_OP_FullyConnected && weights->tensor->count > MAX_UNEVEN_COUNT
      && (g_str_equal (name, "shifted") || mop_bound (m, k)->tensor->count > 1))
    return mop_decline (m, "the matrix is large, and the step is no uniform scale");
  if (!mop_broadcasts_into (mop_bound (m, k), mop_bound (m, "x")))
    return mop_decline (m, "the constant makes the input larger");

  MopValue *amount = mop_step_amount (b, mop_bound (m, name), mop_bound (m, k));
  MopValue *vector = mop_layer_per_channel (b, layer, MOP_INPUT_SIDE, amount);

  if (vector == NULL || !mop_is_tame (vector))
    return mop_decline (m, "the constant is not one ordinary number for each channel");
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
  if (count == 0 || count > MAX_SUMMED_WEIGHTS)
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
