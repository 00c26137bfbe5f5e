/* RNN, GRU and LSTM. */
#include "frontend/common/lower/lower.h"
#include "frontend/onnx/onnx.h"

static const struct
{
  const char *name;
  guint n_parameters;
  MopActivation defaults;
} activations[] = {
  { "Sigmoid", 0, { MOP_ACTIVATION_SIGMOID } },
  { "Tanh", 0, { MOP_ACTIVATION_TANH } },
  { "Relu", 0, { MOP_ACTIVATION_RELU } },
  { "Affine", 2, { MOP_ACTIVATION_AFFINE, 1, 0 } },
  { "LeakyRelu", 1, { MOP_ACTIVATION_LEAKY_RELU, 0.01 } },
  { "ThresholdedRelu", 1, { MOP_ACTIVATION_THRESHOLDED_RELU, 1 } },
  { "ScaledTanh", 2, { MOP_ACTIVATION_SCALED_TANH, 1, 1 } },
  { "HardSigmoid", 2, { MOP_ACTIVATION_HARD_SIGMOID, 0.2, 0.5 } },
  { "Elu", 1, { MOP_ACTIVATION_ELU, 1 } },
  { "Softsign", 0, { MOP_ACTIVATION_SOFT_SIGN } },
  { "Softplus", 0, { MOP_ACTIVATION_SOFT_PLUS } },
};

static void
take_next (MopFloats *list, gdouble *number)
{
  if (list->n == 0)
    return;
  *number = *list->at++;
  list->n--;
}

/* Only an activation that has parameters uses up entries of the two lists. */
static MopActivation
find_activation (MopBuilder *b, const char *name, MopFloats *alphas, MopFloats *betas)
{
  for (gsize i = 0; i < G_N_ELEMENTS (activations); i++)
    if (g_ascii_strcasecmp (name, activations[i].name) == 0)
      {
        MopActivation activation = activations[i].defaults;

        if (activations[i].n_parameters > 0)
          take_next (alphas, &activation.alpha);
        if (activations[i].n_parameters > 1)
          take_next (betas, &activation.beta);
        return activation;
      }
  mop_refuse (b, "there is no activation '%s'", name);
  return activations[0].defaults;
}

static void
get_activations (MopCall *call, MopRecurrenceSpec *spec)
{
  MopStrings names = mop_get_strings (call, "activations");
  MopFloats alphas = mop_get_floats (call, "activation_alpha");
  MopFloats betas = mop_get_floats (call, "activation_beta");
  guint each = spec->cell == MOP_CELL_LSTM ? 3 : spec->cell == MOP_CELL_GRU ? 2 : 1;
  guint needed = spec->direction == MOP_BIDIRECTIONAL ? 2 * each : each;

  /* RNN's own default lists two, whatever the direction. */
  if (names.n > 0 && names.n != needed && names.n != 2 * each)
    mop_fail (call->b, "it lists %u activations instead of %u", names.n, needed);
  for (guint i = 0; i < MIN (names.n, needed); i++)
    spec->activations[i / each][i % each] = find_activation (call->b, names.at[i], &alphas, &betas);
}

/* Between the file's layout of a sequence or a state and the one with the batch first. */
static MopValue *
swap_batch (MopBuilder *b, MopValue *x, gboolean batch_first)
{
  return x && !batch_first ? mop_permute (b, x, MOP_INTS (1, 0, 2)) : x;
}

/* DynamicQuantizeLSTM has operand 1 or 2 transposed, with scales for each direction or row. */
static MopValue *
weights_arg (MopBuilder *b, MopCall *call, guint index)
{
  MopValue *weights = mop_arg (call, index), *scale, *zero_point, *shape;

  if (!call->row->domain)
    return weights;
  shape = MOP_VECTOR (b, 0, -1, 1);
  scale = mop_reshape (b, mop_arg (call, 6 + 2 * index), shape, TRUE);
  zero_point = mop_reshape (b, mop_arg (call, 7 + 2 * index), shape, TRUE);
  return mop_lower_dequantize (b, mop_permute (b, weights, MOP_INTS (0, 2, 1)),
                               &(MopQuantizationSpec){ scale, zero_point });
}

static MopValue *
translate_recurrent (MopBuilder *b, MopCall *call)
{
  gboolean batch_first = mop_get_bool (call, "layout", FALSE);
  MopValue *biases = mop_optional_arg (call, 3);
  MopRecurrenceSpec spec = {
    .cell = call->row->variant,
    .gate_order = call->row->data,
    .direction = mop_get_choice (call, "direction", "forward reverse bidirectional", 0),
    .w = weights_arg (b, call, 1),
    .r = weights_arg (b, call, 2),
    .lengths = mop_optional_arg (call, 4),
    .h = swap_batch (b, mop_optional_arg (call, 5), batch_first),
    .clip = mop_get_float (call, "clip", 0),
    .round_factor = call->row->domain ? mop_onnx_round_to_bytes : NULL,
  };
  gint64 hidden = mop_size_of (spec.r, 2);

  if (mop_get_int (call, "hidden_size", hidden) != hidden && hidden > 0)
    return mop_fail (b, "hidden_size contradicts the weights %s", mop_type_text (b, spec.r));
  if (biases)
    {
      spec.bias = mop_split (b, biases, mop_index (b, 1), 2);
      spec.recurrent_bias = mop_sibling (b, spec.bias, 1);
    }
  if (spec.cell == MOP_CELL_GRU)
    spec.linear_before_reset = mop_get_bool (call, "linear_before_reset", FALSE);
  if (spec.cell == MOP_CELL_LSTM)
    {
      spec.c = swap_batch (b, mop_optional_arg (call, 6), batch_first);
      spec.peepholes = mop_optional_arg (call, 7);
      spec.couple_gates = mop_get_bool (call, "input_forget", FALSE);
    }
  get_activations (call, &spec);

  MopRecurrence out =
      mop_lower_recurrence (b, swap_batch (b, mop_arg (call, 0), batch_first), &spec);

  mop_give (call, 1, swap_batch (b, out.h, batch_first));
  if (out.c)
    mop_give (call, 2, swap_batch (b, out.c, batch_first));
  return mop_permute (b, out.y, batch_first ? MOP_INTS (0, 2, 1, 3) : MOP_INTS (2, 1, 0, 3));
}

const MopTranslator mop_onnx_recurrent[] = {
  { "DynamicQuantizeLSTM", 1, translate_recurrent, MOP_CELL_LSTM, "iofc",
    .domain = MOP_ONNX_MICROSOFT },
  { "GRU", 1, translate_recurrent, MOP_CELL_GRU, "zrh", .harmless = "output_sequence" },
  { "LSTM", 1, translate_recurrent, MOP_CELL_LSTM, "iofc", .harmless = "output_sequence" },
  { "RNN", 1, translate_recurrent, MOP_CELL_RNN, .harmless = "output_sequence" },
  { NULL },
};
