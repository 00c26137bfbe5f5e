/* Activation functions with settings. */
#include "frontend/pytorch/pytorch.h"

#include <math.h>

static MopValue *
translate_elu (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_torch_arg (call, "self");
  gdouble input_scale = mop_need_float (call, "input_scale");
  MopValue *y = mop_elu (b, mop_affine (b, x, input_scale, 0), mop_need_float (call, "alpha"));

  if (input_scale != 1)
    y = mop_select (b, mop_greater (b, x, mop_scalar_like (b, x, 0)), x, y);
  return mop_affine (b, y, mop_need_float (call, "scale"), 0);
}

static MopValue *
translate_selu (MopBuilder *b, MopCall *call)
{
  return mop_lower_selu (b, mop_torch_arg (call, "self"), MOP_SELU_ALPHA, MOP_SELU_SCALE);
}

static MopValue *
translate_celu (MopBuilder *b, MopCall *call)
{
  return mop_lower_celu (b, mop_torch_arg (call, "self"), mop_need_float (call, "alpha"));
}

static MopValue *
translate_gelu (MopBuilder *b, MopCall *call)
{
  gboolean is_exact = mop_get_choice (call, "approximate", "none tanh", 0) == 0;

  return mop_gelu (b, mop_torch_arg (call, "self"), is_exact ? MOP_GELU_ERF : MOP_GELU_TANH);
}

static MopValue *
translate_silu (MopBuilder *b, MopCall *call)
{
  return mop_swish (b, mop_torch_arg (call, "self"), NULL);
}

static MopValue *
translate_glu (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_torch_arg (call, "self"),
           *first = mop_split (b, x, mop_index (b, mop_torch_axis (call, "dim", x)), 2);

  return mop_multiply (b, first, mop_sigmoid (b, mop_sibling (b, first, 1)));
}

static MopValue *
translate_leaky_relu (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_torch_arg (call, "self");

  return mop_prelu (b, x, mop_as_vector (b, mop_torch_promoted (call, "negative_slope")));
}

static MopValue *
translate_rrelu (MopBuilder *b, MopCall *call)
{
  gdouble slope = (mop_need_float (call, "lower") + mop_need_float (call, "upper")) / 2;

  if (mop_get_bool (call, "training", FALSE))
    return mop_torch_refuse_training (b);
  return mop_lower_leaky_relu (b, mop_torch_arg (call, "self"), slope);
}

/* The variant says that the slopes lie along the channels; otherwise they broadcast. */
static MopValue *
translate_prelu (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_torch_promoted (call, "self"), *slope = mop_torch_promoted (call, "weight");

  if (call->row->variant && mop_size_of (slope, 0) != 1 && mop_need_rank (b, x) > 2)
    slope = mop_along_axis (b, slope, 1, mop_rank (x));
  return mop_prelu (b, x, slope);
}

static MopValue *
translate_relu6 (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_torch_arg (call, "self"), *low = mop_scalar_like (b, x, 0);

  return mop_lower_clip (b, x, low, mop_scalar_like (b, x, 6));
}

static MopValue *
translate_clamp (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_torch_promoted (call, "self"),
           *low = mop_torch_optional_as (call, "min", x->dtype);

  return mop_lower_clip (b, x, low, mop_torch_optional_as (call, "max", x->dtype));
}

static MopValue *
translate_softplus (MopBuilder *b, MopCall *call)
{
  return mop_lower_soft_plus (b, mop_torch_arg (call, "self"), mop_need_float (call, "beta"),
                              mop_need_float (call, "threshold"));
}

static MopValue *
translate_log_sigmoid (MopBuilder *b, MopCall *call)
{
  return mop_lower_log_sigmoid (b, mop_torch_arg (call, "self"));
}

/* The variant says that what passes comes nearer to 0. */
static MopValue *
translate_shrink (MopBuilder *b, MopCall *call)
{
  gdouble limit = mop_need_float (call, "lambd");

  return mop_lower_shrink (b, mop_torch_arg (call, "self"), limit, call->row->variant ? limit : 0);
}

static MopValue *
translate_threshold (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_torch_arg (call, "self"),
           *is_low = mop_less_equal (b, x, mop_torch_promoted (call, "threshold"));

  return mop_select (b, is_low, mop_torch_promoted (call, "value"), x);
}

static MopValue *
translate_softmax (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_torch_promoted (call, "self");

  return (call->row->variant == MOP_OP_Softmax ? mop_softmax : mop_log_softmax) (
      b, x, mop_torch_axis (call, "dim", x));
}

/* A row of nothing but minus infinity gives zeros. */
static MopValue *
translate_safe_softmax (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_torch_promoted (call, "self"),
           *is_hidden = mop_equal (b, x, mop_scalar_like (b, x, -INFINITY));

  is_hidden =
      mop_reduce_logical_and (b, is_hidden, MOP_VECTOR (b, mop_torch_axis (call, "dim", x)), TRUE);
  return mop_select (b, is_hidden, mop_scalar_like (b, x, 0),
                     mop_softmax (b, x, mop_torch_axis (call, "dim", x)));
}

/* clang-format off */
const MopTranslator mop_torch_activations_rows[] = {
  MOP_TORCH_ROW ("_log_softmax", translate_softmax, MOP_OP_LogSoftmax, "self dim half_to_float"),
  MOP_TORCH_ROW ("_prelu_kernel", translate_prelu, FALSE, "self weight"),
  MOP_TORCH_ROW ("_safe_softmax", translate_safe_softmax, 0, "self dim dtype"),
  MOP_TORCH_ROW ("_softmax", translate_softmax, MOP_OP_Softmax, "self dim half_to_float"),
  MOP_TORCH_ROW ("celu", translate_celu, 0, "self alpha=1"),
  MOP_TORCH_ROW ("clamp", translate_clamp, 0, "self min max"),
  MOP_TORCH_ROW ("clamp_max", translate_clamp, 0, "self max"),
  MOP_TORCH_ROW ("clamp_min", translate_clamp, 0, "self min"),
  MOP_TORCH_ROW ("clip", translate_clamp, 0, "self min max"),
  MOP_TORCH_ROW ("elu", translate_elu, 0, "self alpha=1 scale=1 input_scale=1"),
  MOP_TORCH_ROW ("gelu", translate_gelu, 0, "self approximate=none"),
  MOP_TORCH_ROW ("glu", translate_glu, 0, "self dim=-1"),
  MOP_TORCH_ROW ("hardshrink", translate_shrink, FALSE, "self lambd=0.5"),
  MOP_TORCH_ROW ("hardtanh", translate_clamp, 0, "self min|min_val=-1 max|max_val=1"),
  MOP_TORCH_ROW ("leaky_relu", translate_leaky_relu, 0, "self negative_slope=0.01"),
  MOP_TORCH_ROW ("log_sigmoid", translate_log_sigmoid, 0, "self"),
  MOP_TORCH_ROW ("log_sigmoid_forward", translate_log_sigmoid, 0, "self"),
  MOP_TORCH_ROW ("log_softmax", translate_softmax, MOP_OP_LogSoftmax, "self dim dtype"),
  MOP_TORCH_ROW ("prelu", translate_prelu, TRUE, "self weight"),
  MOP_TORCH_ROW ("relu6", translate_relu6, 0, "self"),
  MOP_TORCH_ROW ("rrelu", translate_rrelu, 0,
      "self lower=0.125 upper=0.3333333333333333 training=0"),
  MOP_TORCH_ROW ("rrelu_with_noise_functional", translate_rrelu, 0,
      "self noise lower=0.125 upper=0.3333333333333333 training=0"),
  MOP_TORCH_ROW ("selu", translate_selu, 0, "self"),
  MOP_TORCH_ROW ("silu", translate_silu, 0, "self"),
  MOP_TORCH_ROW ("softmax", translate_softmax, MOP_OP_Softmax, "self dim dtype"),
  MOP_TORCH_ROW ("softplus", translate_softplus, 0, "self beta=1 threshold=20"),
  MOP_TORCH_ROW ("softshrink", translate_shrink, TRUE, "self lambd=0.5"),
  MOP_TORCH_ROW ("special_log_softmax", translate_softmax, MOP_OP_LogSoftmax, "self dim dtype"),
  MOP_TORCH_ROW ("special_softmax", translate_softmax, MOP_OP_Softmax, "self dim dtype"),
  MOP_TORCH_ROW ("threshold", translate_threshold, 0, "self threshold value"),
  { NULL },
};
/* clang-format on */
