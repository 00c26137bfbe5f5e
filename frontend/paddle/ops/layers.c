/* Normalization, dropout, quantization and recurrent layers. */
#include "frontend/common/lower/lower.h"
#include "frontend/paddle/paddle.h"

#define MAX_RECURRENT_LAYERS 1024

/* The scale and the bias are the operands from @first on. */
static MopNormSpec
get_norm (MopCall *call, guint first)
{
  return (MopNormSpec){ mop_optional_arg (call, first), mop_optional_arg (call, first + 1),
                        mop_get_float (call, "epsilon", 1e-5), mop_paddle_is_channels_last (call) };
}

static MopValue *
translate_batch_norm (MopBuilder *b, MopCall *call)
{
  MopNormSpec spec = get_norm (call, 3);
  gboolean is_training =
      mop_get_bool (call, "trainable_statistics", FALSE) || !mop_get_bool (call, "is_test", TRUE);
  MopValue *mean, *variance;

  if (!mop_get_bool (call, "use_global_stats", FALSE) && is_training)
    return mop_lower_batch_statistics (b, mop_arg (call, 0), &spec, &mean, &variance);
  return mop_lower_batch_norm (b, mop_arg (call, 0), mop_arg (call, 1), mop_arg (call, 2), &spec);
}

static MopValue *
translate_instance_norm (MopBuilder *b, MopCall *call)
{
  MopNormSpec spec = get_norm (call, 1);

  return mop_lower_instance_norm (b, mop_arg (call, 0), &spec);
}

static MopValue *
translate_group_norm (MopBuilder *b, MopCall *call)
{
  MopNormSpec spec = get_norm (call, 1);

  return mop_lower_group_norm (b, mop_arg (call, 0), mop_need_int (call, "groups"), &spec);
}

/* The scale and the bias are flat, however many axes they cover. */
static MopValue *
translate_layer_norm (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_arg (call, 0);
  MopNormSpec spec = get_norm (call, 1);
  gint rank = mop_need_rank (b, x);
  gint64 first = mop_need_axis (b, mop_get_int (call, "begin_norm_axis", 1), rank);

  if (spec.scale && first < rank - 1)
    spec.scale = mop_reshape (b, spec.scale, mop_size_range (b, x, first, rank), FALSE);
  if (spec.bias && first < rank - 1)
    spec.bias = mop_reshape (b, spec.bias, mop_size_range (b, x, first, rank), FALSE);
  return mop_lower_layer_norm (b, x, mop_axis_range (b, first, rank), &spec);
}

static MopValue *
translate_l2_normalize (MopBuilder *b, MopCall *call)
{
  return mop_normalize_l2 (b, mop_arg (call, 0), MOP_VECTOR (b, mop_need_int (call, "axis")),
                           mop_get_float (call, "epsilon", 1e-10), MOP_EPS_ADD);
}

static MopValue *
translate_affine_channel (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_arg (call, 0);
  gint rank = mop_need_rank (b, x), axis = mop_paddle_is_channels_last (call) ? rank - 1 : 1;

  return mop_add (b, mop_multiply (b, x, mop_along_axis (b, mop_arg (call, 1), axis, rank)),
                  mop_along_axis (b, mop_arg (call, 2), axis, rank));
}

static MopValue *
translate_dropout (MopBuilder *b, MopCall *call)
{
  gdouble share = mop_get_float (call, "p", 0.5);
  gboolean is_scaled = mop_get_choice (call, "mode", "upscale_in_train downgrade_in_infer", 1);

  if (mop_optional_arg (call, 2) && !mop_paddle_get_number (call, 2, &share))
    return mop_refuse (b, "the share that it drops must be a constant");
  if (!mop_get_bool (call, "is_test", TRUE) && share != 0)
    return mop_refuse (b, "it drops at random, as in training; call eval() before saving");
  return mop_affine (b, mop_arg (call, 0), is_scaled ? 1 - share : 1, 0);
}

/* Quantization. The integers are kept in floats, and the scale is the largest real number. */

static MopQuantizationSpec
get_quantization (MopBuilder *b, MopCall *call)
{
  MopValue *scale = mop_arg (call, 1), *zero_point = mop_optional_arg (call, 2);
  gint64 axis = mop_get_int (call, "quant_axis", 0);
  gdouble zero = 0;

  if (mop_get_int (call, "bit_length", 8) != 8 || mop_get_int (call, "qmin", -128) != -128
      || mop_get_int (call, "qmax", 127) != 127 || mop_get_int (call, "round_type", 0) != 0
      || (zero_point && (!mop_value_get_float (zero_point, &zero) || zero != 0)))
    mop_refuse (b, "only symmetric int8 that rounds to even is supported");
  scale = mop_divide (b, scale, mop_scalar_like (b, scale, 127));
  return (MopQuantizationSpec){ axis < 0 ? mop_as_scalar (b, scale) : scale,
                                .axis = MAX (axis, 0) };
}

static MopValue *
translate_quantize (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_arg (call, 0);
  MopQuantizationSpec spec = get_quantization (b, call);

  if (mop_get_bool (call, "only_observer", FALSE))
    return x;
  return mop_cast (b, mop_lower_quantize (b, x, MOP_I8, &spec), x->dtype);
}

static MopValue *
translate_dequantize (MopBuilder *b, MopCall *call)
{
  MopValue *q = mop_arg (call, 0);
  MopQuantizationSpec spec = get_quantization (b, call);

  if (mop_get_bool (call, "only_observer", FALSE))
    return q;
  if (mop_value_is (q, MOP_OP_Convert) && mop_input (q->node, 0)->dtype == MOP_I8)
    q = mop_input (q->node, 0);
  return mop_lower_dequantize (b, q, &spec);
}

/* Recurrent layers */

static MopValue *
swap_first_axes (MopBuilder *b, MopValue *x)
{
  return mop_permute (b, x, MOP_INTS (1, 0, 2));
}

/* Time comes first. The weights are a pair for each layer and direction, and then such biases. */
static MopValue *
translate_rnn (MopBuilder *b, MopCall *call)
{
  MopRecurrenceSpec spec =
      mop_describe_cudnn_cell (mop_get_choice (call, "mode", "LSTM GRU RNN_TANH RNN_RELU", 0));
  const MopBundle *states = mop_paddle_list_arg (call, 1), *weights = mop_paddle_list_arg (call, 2);
  gint64 n_layers = mop_get_int (call, "num_layers", 1);
  guint n = mop_get_bool (call, "is_bidirec", FALSE) ? 2 : 1;
  guint n_states = spec.cell == MOP_CELL_LSTM ? 2 : 1;
  MopValue *x = swap_first_axes (b, mop_arg (call, 0));

  if (n_layers < 1 || n_layers > MAX_RECURRENT_LAYERS || weights->n_values != 4 * n * n_layers
      || states->n_values != n_states)
    return mop_fail (b, "its weights or states do not fit its layers, of which there may be %d",
                     MAX_RECURRENT_LAYERS);
  if (!mop_get_bool (call, "is_test", TRUE) & (mop_get_float (call, "dropout_prob", 0) != 0))
    return mop_refuse (b, "it drops at random, as in training; call eval() before saving");
  spec.direction = n == 2 ? MOP_BIDIRECTIONAL : MOP_FORWARD;
  spec.lengths = mop_optional_arg (call, 3);

  spec.h = states->values[0];
  spec.c = n_states > 1 ? states->values[1] : NULL;

  g_autofree MopRecurrentWeights *sets = g_new (MopRecurrentWeights, weights->n_values / 4);

  for (gint64 i = 0; i < n * n_layers; i++)
    {
      MopValue *const *own = weights->values + 2 * i, *const *biases = own + weights->n_values / 2;

      sets[i] = (MopRecurrentWeights){ own[0], own[1], biases[0], biases[1] };
    }

  MopRecurrence result = mop_lower_recurrent_layers (b, x, &spec, sets, n_layers);

  mop_paddle_give_list (call, 2, (MopValue *[]){ result.h, result.c }, n_states);
  return swap_first_axes (b, result.y);
}

#define BATCH_NORM(name)                                                                           \
  ALIKE (name, "X Mean Variance Scale Bias > Y", translate_batch_norm, .harmless = "momentum")
#define QUANTIZATION(name, translate)                                                              \
  ALIKE (name, "X Scale ZeroPoint InAccum InState > Y", translate, .harmless = "moving_rate")

/* clang-format off */
const MopTranslator mop_paddle_layers[] = {
  BATCH_NORM ("batch_norm"),
  BATCH_NORM ("sync_batch_norm"),
  QUANTIZATION ("dequantize_linear", translate_dequantize),
  QUANTIZATION ("quantize_linear", translate_quantize),
  ALIKE ("affine_channel", "X Scale Bias", translate_affine_channel),
  ALIKE ("dropout",        "X Seed @dropout_prob mode=dropout_implementation", translate_dropout,
         .harmless = "seed fix_seed"),
  ALIKE ("group_norm",     "X Scale Bias > Y", translate_group_norm),
  ALIKE ("instance_norm",  "X Scale Bias > Y", translate_instance_norm, .harmless = "momentum"),
  ALIKE ("layer_norm",     "X Scale Bias > Y", translate_layer_norm),
  ALIKE ("norm",           "X", translate_l2_normalize),
  ALIKE ("rnn",            "Input PreState* WeightList* SequenceLength > Out DropoutState State*", translate_rnn,
         .harmless = "input_size hidden_size seed"),
  { NULL },
};
/* clang-format on */
