/* Layers that keep their input's shape and have no weights. */
#include <math.h>

#include "frontend/caffe/caffe.h"

static MopValue *
translate_unary (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_caffe_bottom (call, 0);

  return mop_build (b, call->row->variant, &x, 1, NULL);
}

static MopValue *
translate_relu (MopBuilder *b, MopCall *call)
{
  gdouble slope = mop_get_float (call, "negative_slope", 0);

  return mop_lower_activation (
      b, mop_caffe_bottom (call, 0),
      (MopActivation){ slope == 0 ? MOP_ACTIVATION_RELU : MOP_ACTIVATION_LEAKY_RELU, slope });
}

static MopValue *
translate_relu6 (MopBuilder *b, MopCall *call)
{
  return mop_clamp (b, mop_caffe_bottom (call, 0), 0, mop_get_float (call, "n", 6));
}

static MopValue *
translate_clip (MopBuilder *b, MopCall *call)
{
  gdouble min = mop_need_float (call, "min");

  return mop_clamp (b, mop_caffe_bottom (call, 0), min, mop_need_float (call, "max"));
}

static MopValue *
translate_elu (MopBuilder *b, MopCall *call)
{
  return mop_elu (b, mop_caffe_bottom (call, 0), mop_get_float (call, "alpha", 1));
}

static MopValue *
translate_swish (MopBuilder *b, MopCall *call)
{
  return mop_lower_swish (b, mop_caffe_bottom (call, 0), mop_get_float (call, "beta", 1));
}

static MopValue *
translate_threshold (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_caffe_bottom (call, 0);
  MopValue *threshold = mop_scalar_like (b, x, mop_get_float (call, "threshold", 0));

  return mop_cast (b, mop_greater (b, x, threshold), x->dtype);
}

static MopValue *
scale_and_shift (MopBuilder *b, MopCall *call)
{
  return mop_affine (b, mop_caffe_bottom (call, 0), mop_get_float (call, "scale", 1),
                     mop_get_float (call, "shift", 0));
}

static gdouble
get_log_of_base (MopCall *call)
{
  gdouble base = mop_get_float (call, "base", -1);

  if (base != -1 && !(base > 0))
    mop_fail (call->b, "its base must be positive, or -1 for e");
  return base == -1 ? 1 : log (base);
}

static MopValue *
translate_exp (MopBuilder *b, MopCall *call)
{
  return mop_exp (b, mop_affine (b, scale_and_shift (b, call), get_log_of_base (call), 0));
}

static MopValue *
translate_log (MopBuilder *b, MopCall *call)
{
  return mop_affine (b, mop_log (b, scale_and_shift (b, call)), 1 / get_log_of_base (call), 0);
}

static MopValue *
translate_power (MopBuilder *b, MopCall *call)
{
  MopValue *x = scale_and_shift (b, call);
  gdouble power = mop_get_float (call, "power", 1);

  return power == 1 ? x : mop_power (b, x, mop_scalar_like (b, x, power));
}

/* Fast R-CNN's fork can leave the scaling to inference. */
static MopValue *
translate_dropout (MopBuilder *b, MopCall *call)
{
  gdouble ratio = mop_get_float (call, "dropout_ratio", 0.5);

  return mop_affine (b, mop_caffe_bottom (call, 0),
                     mop_get_bool (call, "scale_train", TRUE) ? 1 : 1 - ratio, 0);
}

static MopValue *
translate_eltwise (MopBuilder *b, MopCall *call)
{
  static const MopOp ops[] = { MOP_OP_Multiply, MOP_OP_Add, MOP_OP_Maximum };
  MopOp op = ops[mop_caffe_get_enum (call, "operation", "PROD SUM MAX", 0, 1)];
  MopFloats factors = mop_get_floats (call, "coeff");
  guint n = mop_caffe_count_bottoms (call);
  MopValue **terms = mop_caffe_bottoms (call), *y;

  if (factors.n > 0 && factors.n != n)
    return mop_fail (b, "it has %u of coeff for %u bottoms", factors.n, n);
  for (guint i = 0; i < factors.n && op == MOP_OP_Add; i++)
    terms[i] = mop_affine (b, terms[i], factors.at[i], 0);
  y = terms[0];
  for (guint i = 1; i < n; i++)
    y = mop_build (b, op, (MopValue *[]){ y, terms[i] }, 2, NULL);
  return y;
}

static MopValue *
translate_axpy (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_caffe_bottom (call, 1);
  MopValue *a = mop_align_operand (b, mop_caffe_bottom (call, 0), 0, mop_need_rank (b, x));

  return mop_add (b, mop_multiply (b, x, a), mop_caffe_bottom (call, 2));
}

static MopValue *
translate_softmax (MopBuilder *b, MopCall *call)
{
  return mop_softmax (b, mop_caffe_bottom (call, 0), mop_get_int (call, "axis", 1));
}

static MopValue *
translate_lrn (MopBuilder *b, MopCall *call)
{
  MopLrnSpec spec = {
    .size = mop_get_int (call, "local_size", 5),
    .alpha = mop_get_float (call, "alpha", 1),
    .beta = mop_get_float (call, "beta", 0.75),
    .bias = mop_get_float (call, "k", 1),
    .within_channel =
        mop_caffe_get_enum (call, "norm_region", "ACROSS_CHANNELS WITHIN_CHANNEL", 0, 0),
  };

  /* Caffe builds this kind from other layers, and gives none of them k. */
  if (spec.within_channel)
    spec.bias = 1;
  return mop_lower_lrn (b, mop_caffe_bottom (call, 0), &spec);
}

/* The result has four axes, even if the bottom has fewer. */
static MopValue *
translate_mvn (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_caffe_bottom (call, 0), *axes;

  if (mop_rank (x) >= 0 && mop_rank (x) < 4)
    x = mop_unsqueeze (b, x, mop_axis_range (b, mop_rank (x), 4));
  axes = mop_axes_from (b, x, mop_get_bool (call, "across_channels", FALSE) ? 1 : 2);
  return mop_mvn (b, x, axes, mop_get_bool (call, "normalize_variance", TRUE),
                  mop_get_float (call, "eps", 1e-9), MOP_EPS_OUTSIDE_SQRT);
}

static MopValue *
translate_grn (MopBuilder *b, MopCall *call)
{
  return mop_normalize_l2 (b, mop_caffe_bottom (call, 0), MOP_VECTOR (b, 1),
                           mop_get_float (call, "bias", 1), MOP_EPS_ADD);
}

const MopTranslator mop_caffe_activations[] = {
  { "AbsVal", 0, translate_unary, MOP_OP_Abs },
  { "Axpy", 0, translate_axpy },
  { "BNLL", 0, translate_unary, MOP_OP_SoftPlus },
  { "Clip", 0, translate_clip },
  { "Dropout", 0, translate_dropout },
  { "ELU", 0, translate_elu },
  { "Eltwise", 0, translate_eltwise, .harmless = "stable_prod_grad" },
  { "Exp", 0, translate_exp },
  { "GRN", 0, translate_grn },
  { "LRN", 0, translate_lrn },
  { "Log", 0, translate_log },
  { "MVN", 0, translate_mvn },
  { "Power", 0, translate_power },
  { "ReLU", 0, translate_relu },
  { "ReLU6", 0, translate_relu6 },
  { "Sigmoid", 0, translate_unary, MOP_OP_Sigmoid },
  { "Softmax", 0, translate_softmax },
  { "Swish", 0, translate_swish },
  { "TanH", 0, translate_unary, MOP_OP_Tanh },
  { "Threshold", 0, translate_threshold },
  { NULL },
};
