/* A layer and its activation in one node, as ONNX Runtime's optimizer saves them. */
#include "frontend/onnx/ops/windows.h"

static MopValue *
activate (MopCall *call, MopValue *y, gdouble alpha, gdouble beta)
{
  static const MopActivationKind kinds[] = {
    MOP_ACTIVATION_RELU,       MOP_ACTIVATION_TANH,         MOP_ACTIVATION_SIGMOID,
    MOP_ACTIVATION_LEAKY_RELU, MOP_ACTIVATION_HARD_SIGMOID,
  };
  guint choice =
      mop_get_choice (call, "activation", "Relu Tanh Sigmoid LeakyRelu HardSigmoid Clip", 0);

  if (!mop_has_attr (call, "activation"))
    return y;
  if (choice == G_N_ELEMENTS (kinds))
    return mop_clamp (call->b, y, alpha, beta);
  return mop_lower_activation (call->b, y, (MopActivation){ kinds[choice], alpha, beta });
}

static MopValue *
translate_conv (MopBuilder *b, MopCall *call)
{
  MopValue *y =
      mop_onnx_convolve (call, mop_arg (call, 0), mop_arg (call, 1), mop_optional_arg (call, 2));
  MopValue *residual = mop_optional_arg (call, 3);
  MopFloats parameters = mop_get_floats (call, "activation_params");

  return activate (call, residual ? mop_add (b, y, residual) : y,
                   parameters.n > 0 ? parameters.at[0] : 0,
                   parameters.n > 1 ? parameters.at[1] : 0);
}

static MopValue *
translate_gemm (MopBuilder *b, MopCall *call)
{
  MopValue *y = mop_onnx_translate_gemm (b, call);

  return activate (call, y, mop_get_float (call, "activation_alpha", 0),
                   mop_get_float (call, "activation_beta", 0));
}

const MopTranslator mop_onnx_fused[] = {
  { "FusedConv", 1, translate_conv, .domain = MOP_ONNX_MICROSOFT },
  { "FusedGemm", 1, translate_gemm, .domain = MOP_ONNX_MICROSOFT },
  { NULL },
};
