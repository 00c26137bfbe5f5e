/* Normalization. Statistics are always taken in the runtime's precision, which is at least that of
 * the data, so `stash_type` decides only the type of the outputs that show them. */
#include "frontend/common/lower/lower.h"
#include "frontend/onnx/onnx.h"

static MopNormSpec
get_norm (MopCall *call)
{
  return (MopNormSpec){
    .scale = mop_arg (call, 1),
    .bias = mop_optional_arg (call, 2),
    .epsilon = mop_get_float (call, "epsilon", 1e-5F),
  };
}

static MopValue *
update_average (MopBuilder *b, MopValue *running, MopValue *current, gdouble momentum)
{
  return mop_add (b, mop_affine (b, running, momentum, 0),
                  mop_affine (b, mop_cast (b, current, running->dtype), 1 - momentum, 0));
}

static MopValue *
translate_batch_norm (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_arg (call, 0), *mean = mop_arg (call, 3), *variance = mop_arg (call, 4);
  MopNormSpec spec = get_norm (call);
  gdouble momentum = mop_get_float (call, "momentum", 0.9F);
  /* Without `spatial`, every element of a sample has statistics of its own. */
  gboolean per_element = !mop_get_bool (call, "spatial", TRUE) && mop_rank (mean) > 1;
  MopValue *data = per_element ? mop_reshape (b, x, MOP_VECTOR (b, 0, -1), TRUE) : x, *y;

  if (mop_get_bool (call, "training_mode", call->version < 14 && mop_wants_output (call, 1)))
    {
      MopValue *batch_mean, *batch_variance;

      y = mop_lower_batch_statistics (b, data, &spec, &batch_mean, &batch_variance);
      mop_give (call, 1, update_average (b, mean, batch_mean, momentum));
      mop_give (call, 2, update_average (b, variance, batch_variance, momentum));
    }
  else
    y = mop_lower_batch_norm (b, data, mean, variance, &spec);
  return per_element ? mop_reshape (b, y, mop_shape (b, x), FALSE) : y;
}

static MopValue *
translate_instance_norm (MopBuilder *b, MopCall *call)
{
  MopNormSpec spec = get_norm (call);

  return mop_lower_instance_norm (b, mop_arg (call, 0), &spec);
}

static MopValue *
spread_over_channels (MopBuilder *b, MopValue *per_group, MopValue *x, gint64 groups)
{
  MopValue *width = mop_divide (b, mop_sizes (b, x, MOP_INTS (1)), mop_index (b, MAX (groups, 1)));

  return mop_broadcast (b, mop_add_axes (b, per_group, MOP_INTS (1)),
                        MOP_CONCAT (b, 0, MOP_VECTOR (b, groups), width), MOP_BROADCAST_NUMPY);
}

static MopValue *
translate_group_norm (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_arg (call, 0);
  MopNormSpec spec = get_norm (call);
  gint64 groups = mop_need_int (call, "num_groups");

  if (call->version < 21)
    {
      spec.scale = spread_over_channels (b, spec.scale, x, groups);
      spec.bias = spread_over_channels (b, mop_arg (call, 2), x, groups);
    }
  return mop_lower_group_norm (b, x, groups, &spec);
}

static MopValue *
translate_layer_norm (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_arg (call, 0), *axes = mop_axes_from (b, x, mop_get_int (call, "axis", -1));
  MopDType stash = mop_onnx_get_dtype (call, "stash_type", MOP_F32);
  MopNormSpec spec = get_norm (call);

  if (mop_wants_output (call, 1) || mop_wants_output (call, 2))
    {
      MopValue *wide = mop_cast (b, x, stash), *mean = mop_reduce_mean (b, wide, axes, TRUE);

      mop_give (call, 1, mean);
      mop_give (call, 2,
                mop_lower_inverse_rms (b, mop_subtract (b, wide, mean), axes, spec.epsilon));
    }
  return mop_lower_layer_norm (b, x, axes, &spec);
}

static MopValue *
translate_rms_norm (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_arg (call, 0), *axes = mop_axes_from (b, x, mop_get_int (call, "axis", -1));
  MopDType stash = mop_onnx_get_dtype (call, "stash_type", MOP_F32);
  MopNormSpec spec = get_norm (call);

  if (mop_wants_output (call, 1))
    mop_give (call, 1, mop_lower_inverse_rms (b, mop_cast (b, x, stash), axes, spec.epsilon));
  return mop_cast (b, mop_lower_rms_norm (b, x, axes, &spec), spec.scale->dtype);
}

/* Operands: x, skip, scale, then a shift (unless it is the RMS kind) and a bias for the sum. */
static MopValue *
translate_skip_norm (MopBuilder *b, MopCall *call)
{
  gboolean is_rms = call->row->variant != 0;
  MopValue *sum = mop_add (b, mop_arg (call, 0), mop_arg (call, 1));
  MopValue *bias = mop_optional_arg (call, is_rms ? 3 : 4);
  MopNormSpec spec = {
    .scale = mop_arg (call, 2),
    .bias = is_rms ? NULL : mop_optional_arg (call, 3),
    .epsilon = mop_get_float (call, "epsilon", 1e-12F),
  };

  if (bias)
    sum = mop_add (b, sum, bias);
  mop_give (call, 3, sum);
  return (is_rms ? mop_lower_rms_norm : mop_lower_layer_norm) (b, sum, mop_axes_from (b, sum, -1),
                                                               &spec);
}

/* BERT's first layer. Operands: ids, segment ids, the tables of words, positions and segments,
 * scale, shift, mask and position ids. */
static MopValue *
translate_embed_norm (MopBuilder *b, MopCall *call)
{
  MopValue *ids = mop_arg (call, 0), *segments = mop_optional_arg (call, 1);
  MopValue *mask = mop_optional_arg (call, 7), *positions = mop_optional_arg (call, 8);
  MopNormSpec spec = {
    .scale = mop_arg (call, 5),
    .bias = mop_arg (call, 6),
    .epsilon = mop_get_float (call, "epsilon", 1e-12F),
  };

  if (!positions)
    positions = mop_iota (b, mop_size (b, ids, 1), MOP_I64);

  MopValue *sum = mop_add (b, mop_take (b, mop_arg (call, 2), ids, 0),
                           mop_take (b, mop_arg (call, 3), positions, 0));

  if (segments)
    sum = mop_add (b, sum, mop_take (b, mop_arg (call, 4), segments, 0));
  mop_give (call, 1,
            mask ? mop_reduce_sum (b, mask, MOP_VECTOR (b, 1), FALSE)
                 : mop_full (b, mop_sizes (b, ids, MOP_INTS (0)), MOP_I32, 0));
  mop_give (call, 2, sum);
  return mop_lower_layer_norm (b, sum, mop_axes_from (b, sum, -1), &spec);
}

static MopValue *
translate_lp_norm (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_arg (call, 0), *axes = MOP_VECTOR (b, mop_get_int (call, "axis", -1));
  gint64 p = mop_get_int (call, "p", 2);

  if (p != 1 && p != 2)
    return mop_fail (b, "p must be 1 or 2, not %" G_GINT64_FORMAT, p);

  MopValue *norm = (p == 1 ? mop_reduce_l1 : mop_reduce_l2) (b, x, axes, TRUE);
  MopValue *is_zero = mop_equal (b, norm, mop_scalar_like (b, x, 0));

  return mop_divide (b, x, mop_select (b, is_zero, mop_scalar_like (b, x, 1), norm));
}

static MopValue *
translate_mean_variance_norm (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_arg (call, 0);
  MopInts axes = mop_get_ints (call, "axes", MOP_INTS (0, 2, 3));

  return mop_mvn (b, x, axes.n > 0 ? mop_vector (b, axes) : mop_axes_from (b, x, 0), TRUE,
                  mop_get_float (call, "epsilon", 1e-9), MOP_EPS_OUTSIDE_SQRT);
}

static MopValue *
translate_lrn (MopBuilder *b, MopCall *call)
{
  MopLrnSpec spec = {
    .size = mop_need_int (call, "size"),
    .alpha = mop_get_float (call, "alpha", 1e-4F),
    .beta = mop_get_float (call, "beta", 0.75),
    .bias = mop_get_float (call, "bias", 1),
  };

  return mop_lower_lrn (b, mop_arg (call, 0), &spec);
}

const MopTranslator mop_onnx_normalization[] = {
  { "BatchNormalization", 1, translate_batch_norm, .harmless = "is_test" },
  { "GroupNormalization", 18, translate_group_norm, .harmless = "stash_type" },
  { "InstanceNormalization", 1, translate_instance_norm },
  { "LRN", 1, translate_lrn },
  { "LpNormalization", 1, translate_lp_norm },
  { "MeanVarianceNormalization", 9, translate_mean_variance_norm },
  { "RMSNormalization", 23, translate_rms_norm },
  /* ONNX Runtime writes these two into the default domain at any opset. */
  { "LayerNormalization", 1, translate_layer_norm },
  { "SimplifiedLayerNormalization", 1, translate_rms_norm },

  { "EmbedLayerNormalization", 1, translate_embed_norm, .harmless = "mask_index_type",
    .domain = MOP_ONNX_MICROSOFT },
  { "SkipLayerNormalization", 1, translate_skip_norm, FALSE, .domain = MOP_ONNX_MICROSOFT },
  { "SkipSimplifiedLayerNormalization", 1, translate_skip_norm, TRUE,
    .domain = MOP_ONNX_MICROSOFT },
  { NULL },
};
