/* Activation functions. */
#include "frontend/common/lower/lower.h"
#include "frontend/paddle/paddle.h"

static MopValue *
translate_relu6 (MopBuilder *b, MopCall *call)
{
  return mop_clamp (b, mop_arg (call, 0), 0, mop_get_float (call, "threshold", 6));
}

static MopValue *
translate_hard_tanh (MopBuilder *b, MopCall *call)
{
  return mop_clamp (b, mop_arg (call, 0), mop_get_float (call, "t_min", 0),
                    mop_get_float (call, "t_max", 24));
}

static MopValue *
translate_leaky_relu (MopBuilder *b, MopCall *call)
{
  return mop_lower_leaky_relu (b, mop_arg (call, 0), mop_get_float (call, "negative_slope", 0.02));
}

static MopValue *
translate_prelu (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_arg (call, 0), *slope = mop_arg (call, 1);
  gboolean is_last = mop_paddle_is_channels_last (call);
  gint rank = mop_need_rank (b, x);

  switch (mop_get_choice (call, "mode", "all channel element", 0))
    {
    case 0:
      return mop_prelu (b, x, mop_as_vector (b, slope));
    case 1:
      return mop_prelu (b, x,
                        mop_along_axis (b, mop_as_vector (b, slope), is_last ? rank - 1 : 1, rank));
    default:
      return mop_prelu (
          b, x,
          mop_reshape (b, slope,
                       MOP_CONCAT (b, 0, MOP_VECTOR (b, 1), mop_size_range (b, x, 1, rank)),
                       FALSE));
    }
}

static MopValue *
translate_selu (MopBuilder *b, MopCall *call)
{
  return mop_lower_selu (b, mop_arg (call, 0), mop_need_float (call, "alpha"),
                         mop_need_float (call, "scale"));
}

static MopValue *
translate_gelu (MopBuilder *b, MopCall *call)
{
  return mop_gelu (b, mop_arg (call, 0),
                   mop_get_bool (call, "approximate", FALSE) ? MOP_GELU_TANH : MOP_GELU_ERF);
}

static MopValue *
translate_hard_sigmoid (MopBuilder *b, MopCall *call)
{
  return mop_lower_hard_sigmoid (b, mop_arg (call, 0), mop_get_float (call, "slope", 0.2),
                                 mop_get_float (call, "offset", 0.5));
}

static MopValue *
translate_hard_swish (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_arg (call, 0);
  gdouble top = mop_get_float (call, "threshold", 6), scale = mop_get_float (call, "scale", 6);
  gdouble offset = mop_get_float (call, "offset", 3);

  if (top == 6 && scale == 6 && offset == 3)
    return mop_hswish (b, x);
  return mop_multiply (b, mop_affine (b, x, 1 / scale, 0),
                       mop_clamp (b, mop_affine (b, x, 1, offset), 0, top));
}

static MopValue *
translate_swish (MopBuilder *b, MopCall *call)
{
  return mop_lower_swish (b, mop_arg (call, 0), mop_get_float (call, "beta", 1));
}

static MopValue *
translate_soft_plus (MopBuilder *b, MopCall *call)
{
  return mop_lower_soft_plus (b, mop_arg (call, 0), mop_get_float (call, "beta", 1),
                              mop_get_float (call, "threshold", 20));
}

static MopValue *
translate_mish (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_arg (call, 0);
  MopValue *soft = mop_lower_soft_plus (b, x, 1, mop_get_float (call, "lambda", 20));

  return mop_value_is (soft, MOP_OP_SoftPlus) ? mop_mish (b, x)
                                              : mop_multiply (b, x, mop_tanh (b, soft));
}

static MopValue *
translate_log_sigmoid (MopBuilder *b, MopCall *call)
{
  return mop_lower_log_sigmoid (b, mop_arg (call, 0));
}

static MopValue *
translate_shrink (MopBuilder *b, MopCall *call)
{
  gdouble limit = mop_get_float (call, "threshold", 0.5);

  return mop_lower_shrink (b, mop_arg (call, 0), limit, call->row->variant ? limit : 0);
}

static MopValue *
translate_tanh_shrink (MopBuilder *b, MopCall *call)
{
  return mop_subtract (b, mop_arg (call, 0), mop_tanh (b, mop_arg (call, 0)));
}

static MopValue *
translate_scaled_tanh (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_affine (b, mop_arg (call, 0), mop_need_float (call, "scale_a"), 0);

  return mop_affine (b, mop_tanh (b, x), mop_need_float (call, "scale_b"), 0);
}

static MopValue *
translate_thresholded_relu (MopBuilder *b, MopCall *call)
{
  return mop_lower_thresholded_relu (b, mop_arg (call, 0), mop_get_float (call, "threshold", 1),
                                     mop_get_float (call, "value", 0));
}

/* clang-format off */
const MopTranslator mop_paddle_activations[] = {
  ALIKE ("celu",                       "X", mop_translate_celu),
  ALIKE ("elu",                        "X", mop_translate_elu),
  ALIKE ("gelu",                       "X", translate_gelu),
  BOTH  ("hardshrink",  "hard_shrink", "X", translate_shrink),
  BOTH  ("hardsigmoid", "hard_sigmoid", "X", translate_hard_sigmoid),
  BOTH  ("hardswish",   "hard_swish",  "X", translate_hard_swish),
  BOTH  ("hardtanh",    "brelu",       "X", translate_hard_tanh),
  ALIKE ("leaky_relu",                 "X negative_slope=alpha", translate_leaky_relu),
  ALIKE ("log_softmax",                "X", mop_translate_softmax, MOP_OP_LogSoftmax),
  ALIKE ("logsigmoid",                 "X", translate_log_sigmoid),
  ALIKE ("mish",                       "X lambda=threshold", translate_mish),
  ALIKE ("prelu",                      "X Alpha", translate_prelu),
  ALIKE ("relu",                       "X", MOP_SAME_AS (Relu)),
  ALIKE ("relu6",                      "X", translate_relu6),
  ALIKE ("selu",                       "X", translate_selu),
  ALIKE ("sigmoid",                    "X", MOP_SAME_AS (Sigmoid)),
  ALIKE ("silu",                       "X", translate_swish),
  ALIKE ("softmax",                    "X", mop_translate_softmax, MOP_OP_Softmax),
  ALIKE ("softplus",                   "X", translate_soft_plus),
  ALIKE ("softshrink",                 "X threshold=lambda", translate_shrink, TRUE),
  ALIKE ("softsign",                   "X", MOP_SAME_AS (SoftSign)),
  ALIKE ("stanh",                      "X", translate_scaled_tanh),
  ALIKE ("swish",                      "X", translate_swish),
  ALIKE ("tanh",                       "X", MOP_SAME_AS (Tanh)),
  ALIKE ("tanh_shrink",                "X", translate_tanh_shrink),
  ALIKE ("thresholded_relu",           "X", translate_thresholded_relu),
  { NULL },
};
/* clang-format on */
