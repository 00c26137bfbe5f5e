#include "frontend/common/lower/activation.h"

#include <float.h>
#include <math.h>

MopValue *
mop_lower_celu (MopBuilder *b, MopValue *x, gdouble alpha)
{
  MopValue *zero, *below;

  if (alpha > 0)
    return mop_affine (b, mop_elu (b, mop_affine (b, x, 1 / alpha, 0), 1), alpha, 0);
  zero = mop_scalar_like (b, x, 0);
  below = mop_affine (b, mop_exp (b, mop_affine (b, x, 1 / alpha, 0)), alpha, -alpha);
  return mop_select (b, mop_greater (b, x, zero), x, below);
}

MopValue *
mop_lower_shrink (MopBuilder *b, MopValue *x, gdouble limit, gdouble bias)
{
  MopValue *is_low = mop_less (b, x, mop_scalar_like (b, x, -limit));
  MopValue *is_high = mop_greater (b, x, mop_scalar_like (b, x, limit));
  MopValue *lowered = mop_affine (b, x, 1, -bias);
  MopValue *rest = mop_select (b, is_high, lowered, mop_scalar_like (b, x, 0));

  return mop_select (b, is_low, mop_affine (b, x, 1, bias), rest);
}

static gboolean
get_finite_constant (const MopValue *limit, gdouble *number)
{
  return limit && mop_rank (limit) == 0 && mop_value_is_constant (limit)
         && mop_value_get_float (limit, number) && isfinite (*number);
}

MopValue *
mop_lower_clip (MopBuilder *b, MopValue *x, MopValue *low, MopValue *high)
{
  gdouble min, max;

  if (mop_dtype_is_float (x->dtype) && get_finite_constant (low, &min)
      && get_finite_constant (high, &max) && min <= max)
    return mop_clamp (b, x, min, max);
  if (low)
    x = mop_maximum (b, x, low);
  return high ? mop_minimum (b, x, high) : x;
}

MopValue *
mop_lower_leaky_relu (MopBuilder *b, MopValue *x, gdouble slope)
{
  return mop_prelu (b, x, mop_float_vector (b, x->dtype, MOP_FLOATS (slope)));
}

MopValue *
mop_lower_selu (MopBuilder *b, MopValue *x, gdouble alpha, gdouble scale)
{
  return mop_affine (b, mop_elu (b, x, alpha), scale, 0);
}

MopValue *
mop_lower_swish (MopBuilder *b, MopValue *x, gdouble beta)
{
  return mop_swish (b, x, beta == 1 ? NULL : mop_scalar_like (b, x, beta));
}

MopValue *
mop_lower_log_sigmoid (MopBuilder *b, MopValue *x)
{
  return mop_negative (b, mop_soft_plus (b, mop_negative (b, x)));
}

/* Paddle writes 1 / 6 as 0.1666667, which is two roundings off. */
MopValue *
mop_lower_hard_sigmoid (MopBuilder *b, MopValue *x, gdouble slope, gdouble offset)
{
  if (G_APPROX_VALUE (slope, 1.0 / 6, 1e-7) && offset == 0.5)
    return mop_hsigmoid (b, x);
  return mop_clamp (b, mop_affine (b, x, slope, offset), 0, 1);
}

/* Past the usual threshold the function is x anyway, to the last bit of f32. */
MopValue *
mop_lower_soft_plus (MopBuilder *b, MopValue *x, gdouble beta, gdouble threshold)
{
  MopValue *scaled = mop_affine (b, x, beta, 0);
  MopValue *y = mop_affine (b, mop_soft_plus (b, scaled), 1 / beta, 0);

  if (exp (-threshold) < FLT_EPSILON)
    return y;
  return mop_select (b, mop_greater (b, scaled, mop_scalar_like (b, x, threshold)), x, y);
}

MopValue *
mop_lower_thresholded_relu (MopBuilder *b, MopValue *x, gdouble threshold, gdouble otherwise)
{
  MopValue *passes = mop_greater (b, x, mop_scalar_like (b, x, threshold));

  return mop_select (b, passes, x, mop_scalar_like (b, x, otherwise));
}

MopValue *
mop_lower_activation (MopBuilder *b, MopValue *x, MopActivation activation)
{
  gdouble alpha = activation.alpha, beta = activation.beta;

  switch (activation.kind)
    {
    case MOP_ACTIVATION_SIGMOID:
      return mop_sigmoid (b, x);
    case MOP_ACTIVATION_TANH:
      return mop_tanh (b, x);
    case MOP_ACTIVATION_RELU:
      return mop_relu (b, x);
    case MOP_ACTIVATION_AFFINE:
      return mop_affine (b, x, alpha, beta);
    case MOP_ACTIVATION_LEAKY_RELU:
      return mop_lower_leaky_relu (b, x, alpha);
    case MOP_ACTIVATION_THRESHOLDED_RELU:
      return mop_lower_thresholded_relu (b, x, alpha, 0);
    case MOP_ACTIVATION_SCALED_TANH:
      return mop_affine (b, mop_tanh (b, mop_affine (b, x, beta, 0)), alpha, 0);
    case MOP_ACTIVATION_HARD_SIGMOID:
      return mop_lower_hard_sigmoid (b, x, alpha, beta);
    case MOP_ACTIVATION_ELU:
      return mop_elu (b, x, alpha);
    case MOP_ACTIVATION_SOFT_SIGN:
      return mop_soft_sign (b, x);
    case MOP_ACTIVATION_SOFT_PLUS:
      return mop_soft_plus (b, x);
    default:
      return x;
    }
}
