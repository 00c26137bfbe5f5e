/* Layers with weights, convolutions and recurrences aside. */
#include "frontend/caffe/caffe.h"

static MopValue *
add_bias (MopBuilder *b, MopCall *call, MopValue *y, gint64 size)
{
  return mop_caffe_count_blobs (call) > 1
             ? mop_add (b, y, mop_caffe_blob (call, 1, MOP_INTS (size)))
             : y;
}

static MopValue *
translate_inner_product (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_caffe_bottom (call, 0);
  gboolean transposed = mop_get_bool (call, "transpose", FALSE);
  gint64 out = mop_need_int (call, "num_output"), in;

  x = mop_lower_flatten (b, x, mop_caffe_get_axis (call, "axis", x, 1), mop_rank (x));
  in = mop_size_of (x, -1);
  mop_caffe_need_blobs (call, 1 + mop_get_bool (call, "bias_term", TRUE));

  MopValue *w = mop_caffe_blob (call, 0, transposed ? MOP_INTS (in, out) : MOP_INTS (out, in));

  return add_bias (b, call, mop_matmul (b, x, w, FALSE, !transposed), out);
}

static MopValue *
translate_embed (MopBuilder *b, MopCall *call)
{
  MopValue *indices = mop_cast (b, mop_caffe_bottom (call, 0), MOP_I32);
  gint64 out = mop_need_int (call, "num_output"), in = mop_need_int (call, "input_dim");

  mop_caffe_need_blobs (call, 1 + mop_get_bool (call, "bias_term", TRUE));
  return add_bias (b, call, mop_take (b, mop_caffe_blob (call, 0, MOP_INTS (in, out)), indices, 0),
                   out);
}

static MopValue *
translate_parameter (MopBuilder *b, MopCall *call)
{
  mop_caffe_need_blobs (call, 1);
  return mop_caffe_blob (call, 0, mop_get_ints (call, "shape.dim", MOP_NO_INTS));
}

static MopValue *
channel_blob (MopCall *call, guint index, const MopValue *x)
{
  return mop_caffe_blob (call, index, MOP_INTS (mop_rank (x) == 1 ? 1 : mop_size_of (x, 1)));
}

/* The only blob, with a number for each channel or one for all. */
static MopValue *
factors (MopBuilder *b, MopCall *call, const MopValue *x, gboolean shared)
{
  mop_caffe_need_blobs (call, 1);
  if (mop_get_bool (call, "channel_shared", shared))
    return mop_caffe_blob (call, 0, MOP_INTS (1));
  return mop_along_axis (b, channel_blob (call, 0, x), 1, mop_rank (x));
}

static MopValue *
translate_prelu (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_caffe_bottom (call, 0);

  return mop_prelu (b, x, factors (b, call, x, FALSE));
}

static MopValue *
translate_normalize (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_caffe_bottom (call, 0);
  MopValue *axes =
      mop_get_bool (call, "across_spatial", TRUE) ? mop_axes_from (b, x, 1) : MOP_VECTOR (b, 1);
  MopValue *unit = mop_normalize_l2 (b, x, axes, mop_get_float (call, "eps", 1e-10), MOP_EPS_ADD);

  return mop_multiply (b, unit, factors (b, call, x, TRUE));
}

/* The blobs are sums of means and of variances, and how much was summed. */
static MopValue *
translate_batch_norm (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_caffe_bottom (call, 0), *mean, *variance;
  MopNormSpec spec = { .epsilon = mop_get_float (call, "eps", 1e-5) };
  gboolean testing = mop_caffe_get_enum (call, "phase", "TRAIN TEST", 0, 1);
  gdouble weight = 0;

  if (!mop_get_bool (call, "use_global_stats", testing))
    return mop_lower_batch_statistics (b, x, &spec, &mean, &variance);

  mop_caffe_need_blobs (call, 3);
  if (!mop_value_get_float (mop_caffe_blob (call, 2, MOP_NO_INTS), &weight))
    return mop_fail (b, "its blob 2 is unreadable");
  mean = mop_affine (b, channel_blob (call, 0, x), weight == 0 ? 0 : 1 / weight, 0);
  variance = mop_affine (b, channel_blob (call, 1, x), weight == 0 ? 0 : 1 / weight, 0);
  return mop_lower_batch_norm (b, x, mean, variance, &spec);
}

/* PSPNet's has a scale, a shift, a mean and a variance. SegNet's has the first two, which hold the
 * statistics too once its mode is INFERENCE. */
static MopValue *
translate_bn (MopBuilder *b, MopCall *call)
{
  gboolean is_segnet = mop_caffe_count_blobs (call) == 2;
  MopValue *x = mop_caffe_bottom (call, 0), *mean, *variance;
  MopNormSpec spec = { .epsilon = is_segnet ? 1e-9 : mop_get_float (call, "eps", 1e-5) };

  mop_caffe_need_blobs (call, is_segnet ? 2 : 4);
  spec.scale = channel_blob (call, 0, x);
  spec.bias = channel_blob (call, 1, x);
  if (!is_segnet)
    return mop_lower_batch_norm (b, x, channel_blob (call, 2, x), channel_blob (call, 3, x), &spec);
  if (mop_caffe_get_enum (call, "bn_mode", "LEARN INFERENCE", 0, 0) == 0)
    return mop_lower_batch_statistics (b, x, &spec, &mean, &variance);
  spec.epsilon = 0;
  return mop_lower_batch_norm (b, x, NULL, NULL, &spec);
}

/* Scale and Bias */

/* A blob in the shape of @n axes of @like, from @first on. */
static MopValue *
blob_like (MopCall *call, guint index, const MopValue *like, gint64 first, gint64 n)
{
  gint64 sizes[MOP_MAX_RANK];

  if (n < 0 || n > mop_rank (like) - first)
    return mop_fail (call->b, "%s has no %" G_GINT64_FORMAT " axes from axis %" G_GINT64_FORMAT,
                     mop_type_text (call->b, like), n, first);
  for (gint64 i = 0; i < n; i++)
    sizes[i] = mop_size_of (like, first + i);
  return mop_caffe_blob (call, index, (MopInts){ sizes, n });
}

/* The second bottom or, if there is none, the first blob. @n_more blobs follow. */
static MopValue *
get_operand (MopCall *call, const MopValue *x, guint n_more)
{
  gboolean learned = mop_caffe_count_bottoms (call) < 2;
  gint64 n_axes = mop_get_int (call, "num_axes", 1), axis;

  mop_caffe_need_blobs (call, learned + n_more);
  if (!learned)
    return mop_caffe_bottom (call, 1);
  axis = n_axes == 0 ? 0 : mop_caffe_get_axis (call, "axis", x, 1);
  return blob_like (call, 0, x, axis, n_axes == -1 ? mop_rank (x) - axis : n_axes);
}

static MopValue *
align (MopBuilder *b, MopCall *call, MopValue *operand, const MopValue *x)
{
  if (mop_rank (operand) == 0)
    return operand;
  return mop_align_operand (b, operand, mop_caffe_get_axis (call, "axis", x, 1), mop_rank (x));
}

static MopValue *
translate_bias (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_caffe_bottom (call, 0);

  return mop_add (b, x, align (b, call, get_operand (call, x, 0), x));
}

static MopValue *
translate_scale (MopBuilder *b, MopCall *call)
{
  gboolean biased = mop_get_bool (call, "bias_term", FALSE);
  MopValue *x = mop_caffe_bottom (call, 0), *scale = get_operand (call, x, biased);
  MopValue *y = mop_multiply (b, x, align (b, call, scale, x));

  if (!biased)
    return y;

  MopValue *bias = blob_like (call, mop_caffe_count_bottoms (call) < 2, scale, 0, mop_rank (scale));

  return mop_add (b, y, align (b, call, bias, x));
}

const MopTranslator mop_caffe_learned[] = {
  { "BN", 0, translate_bn,
    .harmless = "momentum frozen slope_filler.* scale_filler.* shift_filler.*" },
  { "BatchNorm", 0, translate_batch_norm, .harmless = "moving_average_fraction" },
  { "Bias", 0, translate_bias, .harmless = "axis" },
  { "Embed", 0, translate_embed },
  { "InnerProduct", 0, translate_inner_product },
  { "Normalize", 0, translate_normalize, .harmless = "scale_filler.*" },
  { "PReLU", 0, translate_prelu },
  { "Parameter", 0, translate_parameter },
  { "Scale", 0, translate_scale, .harmless = "axis" },
  { NULL },
};
