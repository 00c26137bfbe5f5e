/* Dense layers, activations, normalizations and the predictions of losses. */
#include "frontend/mxnet/mxnet.h"

static MopValue *
translate_fully_connected (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_arg (call, 0), *w = mop_arg (call, 1), *y;
  gint64 out = mop_need_int (call, "num_hidden");

  if (mop_rank (w) != 2 || mop_dim_of (w, 0).min > out || mop_dim_of (w, 0).max < out)
    return mop_fail (b, "its weights, %s, do not fit its num_hidden", mop_type_text (b, w));
  y = mop_matmul (b, mop_get_bool (call, "flatten", TRUE) ? mop_lower_rows (b, x) : x, w, FALSE,
                  TRUE);
  if (mop_get_bool (call, "no_bias", FALSE))
    return y;
  return mop_add (b, y, mop_reshape (b, mop_arg (call, 2), MOP_VECTOR (b, out), FALSE));
}

static MopValue *
translate_activation (MopBuilder *b, MopCall *call)
{
  static const MopOp ops[] = { MOP_OP_Relu, MOP_OP_Sigmoid, MOP_OP_SoftPlus, MOP_OP_SoftSign,
                               MOP_OP_Tanh };
  guint kind = mop_get_choice (call, "act_type", "relu sigmoid softrelu softsign tanh", 0);
  MopValue *x = mop_arg (call, 0);

  mop_need_string (call, "act_type");
  return mop_build (b, ops[kind], &x, 1, NULL);
}

static MopValue *
translate_leaky_relu (MopBuilder *b, MopCall *call)
{
  enum
  {
    LEAKY,
    RRELU,
    PRELU,
    ELU,
    SELU,
    GELU
  } kind = mop_get_choice (call, "act_type", "leaky rrelu prelu elu selu gelu", LEAKY);
  gdouble slope = mop_get_float (call, "slope", 0.25);
  gdouble low = mop_get_float (call, "lower_bound", 0.125);
  gdouble high = mop_get_float (call, "upper_bound", 0.334);
  MopValue *x = mop_arg (call, 0), *gamma;

  switch (kind)
    {
    case PRELU:
      gamma = mop_arg (call, 1);
      if (mop_rank (gamma) == 1 && mop_rank (x) != 1)
        gamma = mop_along_axis (b, gamma, 1, mop_rank (x));
      return mop_prelu (b, x, gamma);
    case ELU:
      return mop_elu (b, x, slope);
    case SELU:
      return mop_lower_selu (b, x, MOP_SELU_ALPHA, MOP_SELU_SCALE);
    case GELU:
      return mop_gelu (b, x, MOP_GELU_ERF);
    default:
      return mop_lower_leaky_relu (b, x, kind == RRELU ? (low + high) / 2 : slope);
    }
}

static MopValue *
translate_hard_sigmoid (MopBuilder *b, MopCall *call)
{
  return mop_lower_hard_sigmoid (b, mop_arg (call, 0), mop_get_float (call, "alpha", 0.2),
                                 mop_get_float (call, "beta", 0.5));
}

static MopValue *
translate_dropout (MopBuilder *b, MopCall *call)
{
  mop_get_choice (call, "mode", "training", 0);
  return mop_arg (call, 0);
}

/* Softmax */

static MopValue *
translate_softmax (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_arg (call, 0);
  gint64 axis = mop_get_int (call, "axis", -1);

  if (mop_get_bool (call, "use_length", FALSE))
    return mop_refuse (b, "use_length is not supported");
  x = mop_cast (b, x, mop_mxnet_get_dtype (call, x->dtype));
  x = mop_affine (b, x, 1 / mop_get_float (call, "temperature", 1), 0);
  return call->row->variant ? mop_log_softmax (b, x, axis) : mop_softmax (b, x, axis);
}

static MopValue *
translate_softmax_activation (MopBuilder *b, MopCall *call)
{
  return mop_softmax (b, mop_arg (call, 0),
                      mop_get_choice (call, "mode", "instance channel", 0) ? 1 : -1);
}

static MopValue *
translate_softmax_output (MopBuilder *b, MopCall *call)
{
  gboolean channels = mop_get_bool (call, "multi_output", FALSE);
  gboolean last = mop_get_bool (call, "preserve_shape", FALSE);
  MopValue *x = mop_arg (call, 0);

  if (channels || last || mop_rank (x) == 2)
    return mop_softmax (b, x, channels ? 1 : -1);
  return mop_reshape (b, mop_softmax (b, mop_lower_rows (b, x), 1), mop_shape (b, x), FALSE);
}

/* Normalization */

static MopValue *
translate_batch_norm (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_arg (call, 0);
  gint64 axis = mop_mxnet_get_axis (call, x, 1);
  MopNormSpec spec = { mop_get_bool (call, "fix_gamma", TRUE) ? NULL : mop_arg (call, 1),
                       mop_arg (call, 2), mop_get_float (call, "eps", 1e-3) };

  x = axis == 1 ? x : mop_swap_axes (b, x, 1, axis);
  x = mop_lower_batch_norm (b, x, mop_arg (call, 3), mop_arg (call, 4), &spec);
  return axis == 1 ? x : mop_swap_axes (b, x, 1, axis);
}

static MopValue *
translate_instance_norm (MopBuilder *b, MopCall *call)
{
  MopNormSpec spec = { mop_arg (call, 1), mop_arg (call, 2), mop_get_float (call, "eps", 1e-3) };

  return mop_lower_instance_norm (b, mop_arg (call, 0), &spec);
}

static MopValue *
translate_layer_norm (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_arg (call, 0);
  gint64 axis = mop_mxnet_get_axis (call, x, -1);
  gint span = mop_rank (x) - (gint)axis;
  MopNormSpec spec = { mop_along_axis (b, mop_arg (call, 1), 0, span),
                       mop_along_axis (b, mop_arg (call, 2), 0, span),
                       mop_get_float (call, "eps", 1e-5) };

  return mop_lower_layer_norm (b, x, MOP_VECTOR (b, axis), &spec);
}

static MopValue *
translate_l2_normalization (MopBuilder *b, MopCall *call)
{
  guint mode = mop_get_choice (call, "mode", "channel instance spatial", 1);
  MopValue *x = mop_arg (call, 0);

  return mop_normalize_l2 (b, x, mode == 0 ? MOP_VECTOR (b, 1) : mop_axes_from (b, x, mode),
                           mop_get_float (call, "eps", 1e-10), MOP_EPS_ADD);
}

static MopValue *
translate_lrn (MopBuilder *b, MopCall *call)
{
  MopLrnSpec spec = { mop_need_int (call, "nsize"), mop_get_float (call, "alpha", 1e-4),
                      mop_get_float (call, "beta", 0.75), mop_get_float (call, "knorm", 2) };

  return mop_lower_lrn (b, mop_arg (call, 0), &spec);
}

const MopTranslator mop_mxnet_layers[] = {
  { "Activation", 0, translate_activation },
  { "BatchNorm", 0, translate_batch_norm,
    .harmless = "momentum use_global_stats output_mean_var ndev key" },
  { "BlockGrad", 0, mop_translate_identity },
  { "Dropout", 0, translate_dropout, .harmless = "p axes" },
  { "FullyConnected", 0, translate_fully_connected },
  { "InstanceNorm", 0, translate_instance_norm },
  { "L2Normalization", 0, translate_l2_normalization },
  { "LRN", 0, translate_lrn },
  { "LayerNorm", 0, translate_layer_norm, .harmless = "output_mean_var" },
  { "LeakyReLU", 0, translate_leaky_relu },
  { "LinearRegressionOutput", 0, mop_translate_identity, .harmless = "grad_scale" },
  { "LogisticRegressionOutput", 0, MOP_SAME_AS (Sigmoid), .harmless = "grad_scale" },
  { "MAERegressionOutput", 0, mop_translate_identity, .harmless = "grad_scale" },
  { "MakeLoss", 0, mop_translate_identity, .harmless = "grad_scale valid_thresh normalization" },
  { "SVMOutput", 0, mop_translate_identity,
    .harmless = "margin regularization_coefficient use_linear" },
  { "SoftmaxActivation", 0, translate_softmax_activation },
  { "SoftmaxOutput", 0, translate_softmax_output,
    .harmless = "grad_scale ignore_label use_ignore normalization out_grad smooth_alpha" },
  { "_copy", 0, mop_translate_identity },
  { "hard_sigmoid", 0, translate_hard_sigmoid },
  { "log_softmax", 0, translate_softmax, TRUE },
  { "make_loss", 0, mop_translate_identity },
  { "softmax", 0, translate_softmax, FALSE },
  { NULL },
};
