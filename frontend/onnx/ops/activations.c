/* Activation functions. */
#include "frontend/common/lower/activation.h"
#include "frontend/common/lower/flatten.h"
#include "frontend/common/lower/layout.h"
#include "frontend/onnx/onnx.h"

static MopValue *
translate_selu (MopBuilder *b, MopCall *call)
{
  gboolean is_old = call->version < 6;
  gdouble alpha = mop_get_float (call, "alpha", is_old ? 1.6732F : 1.67326319217681884765625);
  gdouble gamma = mop_get_float (call, "gamma", is_old ? 1.0507F : 1.05070102214813232421875);

  return mop_lower_selu (b, mop_arg (call, 0), alpha, gamma);
}

static MopValue *
translate_gelu (MopBuilder *b, MopCall *call)
{
  gboolean is_exact = mop_get_choice (call, "approximate", "none tanh", 0) == 0;

  return mop_gelu (b, mop_arg (call, 0), is_exact ? MOP_GELU_ERF : MOP_GELU_TANH);
}

static MopValue *
translate_hard_sigmoid (MopBuilder *b, MopCall *call)
{
  return mop_lower_hard_sigmoid (b, mop_arg (call, 0), mop_get_float (call, "alpha", 0.2F),
                                 mop_get_float (call, "beta", 0.5));
}

static MopValue *
translate_leaky_relu (MopBuilder *b, MopCall *call)
{
  return mop_lower_leaky_relu (b, mop_arg (call, 0), mop_get_float (call, "alpha", 0.01F));
}

/* A vector of slopes lay along the channels until opset 7, and since then along the last axis. */
static MopValue *
translate_prelu (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_arg (call, 0), *slope = mop_arg (call, 1);

  if (mop_need_rank (b, slope) == 1 && mop_size_of (slope, 0) != 1 && mop_need_rank (b, x) > 2)
    slope = mop_along_axis (b, slope, call->version < 7 ? 1 : mop_rank (x) - 1, mop_rank (x));
  return mop_prelu (b, x, slope);
}

static MopValue *
translate_shrink (MopBuilder *b, MopCall *call)
{
  MopValue *input = mop_arg (call, 0);
  MopValue *x = mop_dtype_is_float (input->dtype) ? input : mop_cast (b, input, MOP_F32);
  gdouble limit = mop_get_float (call, "lambd", 0.5), bias = mop_get_float (call, "bias", 0);

  return mop_cast (b, mop_lower_shrink (b, x, limit, bias), input->dtype);
}

static MopValue *
translate_swish (MopBuilder *b, MopCall *call)
{
  return mop_lower_swish (b, mop_arg (call, 0), mop_get_float (call, "alpha", 1));
}

static MopValue *
translate_gated (MopBuilder *b, MopCall *call)
{
  MopValue *gate = (call->row->variant == MOP_OP_Gelu ? translate_gelu : translate_swish) (b, call);

  return mop_multiply (b, gate, mop_arg (call, 1));
}

static MopValue *
translate_thresholded_relu (MopBuilder *b, MopCall *call)
{
  return mop_lower_thresholded_relu (b, mop_arg (call, 0), mop_get_float (call, "alpha", 1), 0);
}

static MopValue *
normalize (MopCall *call, MopValue *x, gint64 axis)
{
  return call->row->variant == MOP_OP_Softmax ? mop_softmax (call->b, x, axis)
                                              : mop_log_softmax (call->b, x, axis);
}

/* Until opset 13 the axes from `axis` on counted as one. */
static MopValue *
translate_flat_softmax (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_arg (call, 0), *flat;
  gint64 axis = mop_get_int (call, "axis", 1);

  if (axis == -1)
    return normalize (call, x, axis);
  axis = mop_need_axis (b, axis, mop_need_rank (b, x));
  if (axis == mop_rank (x) - 1)
    return normalize (call, x, axis);

  flat = normalize (call, mop_lower_flatten (b, x, axis, mop_rank (x)), axis);
  return mop_reshape (b, flat, mop_shape (b, x), FALSE);
}

/* clang-format off */
const MopTranslator mop_onnx_activations[] = {
  { "Celu",            12, mop_translate_celu },
  { "Elu",             1,  mop_translate_elu },
  { "GeGLU",           29, translate_gated, MOP_OP_Gelu },
  { "Gelu",            20, translate_gelu },
  { "HardSigmoid",     1,  translate_hard_sigmoid },
  { "HardSwish",       14, MOP_SAME_AS (HSwish) },
  { "LeakyRelu",       1,  translate_leaky_relu },
  { "LogSoftmax",      1,  translate_flat_softmax, MOP_OP_LogSoftmax },
  { "LogSoftmax",      13, mop_translate_softmax, MOP_OP_LogSoftmax },
  { "Mish",            18, MOP_SAME_AS (Mish) },
  { "PRelu",           1,  translate_prelu },
  { "Relu",            1,  MOP_SAME_AS (Relu) },
  { "Selu",            1,  translate_selu },
  { "Shrink",          9,  translate_shrink },
  { "Sigmoid",         1,  MOP_SAME_AS (Sigmoid) },
  { "Softmax",         1,  translate_flat_softmax, MOP_OP_Softmax },
  { "Softmax",         13, mop_translate_softmax, MOP_OP_Softmax },
  { "Softplus",        1,  MOP_SAME_AS (SoftPlus) },
  { "Softsign",        1,  MOP_SAME_AS (SoftSign) },
  { "SwiGLU",          28, translate_gated, MOP_OP_Swish },
  { "Swish",           24, translate_swish },
  { "Tanh",            1,  MOP_SAME_AS (Tanh) },
  { "ThresholdedRelu", 1,  translate_thresholded_relu },
  { NULL },
};
/* clang-format on */
