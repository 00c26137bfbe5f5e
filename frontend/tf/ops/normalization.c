/* Normalizations, and the losses that are built on one. */
#include "frontend/common/lower/normalization.h"
#include "frontend/tf/tf.h"

/* A node that was left in training mode normalizes by the batch itself, here as in TensorFlow. */
static MopValue *
translate_batch_norm (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_arg (call, 0), *mean, *variance;
  MopNormSpec spec = { mop_arg (call, 1), mop_arg (call, 2), mop_get_float (call, "epsilon", 1e-4),
                       mop_tf_is_channels_last (call) };

  if (mop_get_bool (call, "is_training", TRUE))
    return mop_lower_batch_statistics (b, x, &spec, &mean, &variance);
  mean = mop_arg (call, 3);
  variance = mop_arg (call, 4);
  mop_give (call, 1, mean);
  mop_give (call, 2, variance);
  return mop_lower_batch_norm (b, x, mean, variance, &spec);
}

static MopValue *
translate_global_norm (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_arg (call, 0), *mean = mop_arg (call, 1), *variance = mop_arg (call, 2);
  MopNormSpec spec = { .bias = mop_arg (call, 3),
                       .epsilon = mop_need_float (call, "variance_epsilon"),
                       .channels_last = TRUE };

  if (mop_need_int (call, "scale_after_normalization"))
    spec.scale = mop_arg (call, 4);
  return mop_lower_batch_norm (b, x, mean, variance, &spec);
}

static MopValue *
translate_lrn (MopBuilder *b, MopCall *call)
{
  gint64 radius = mop_get_int (call, "depth_radius", 5),
         size = 2 * CLAMP (radius, -1, G_MAXINT32) + 1;
  MopLrnSpec spec = {
    .size = size,
    .alpha = mop_get_float (call, "alpha", 1) * (gdouble)size,
    .beta = mop_get_float (call, "beta", 0.5),
    .bias = mop_get_float (call, "bias", 1),
    .channels_last = TRUE,
  };

  return mop_lower_lrn (b, mop_arg (call, 0), &spec);
}

static MopValue *
translate_cross_entropy (MopBuilder *b, MopCall *call)
{
  MopValue *logits = mop_arg (call, 0), *labels = mop_arg (call, 1), *terms;

  if (call->row->variant)
    labels = mop_lower_one_hot (b, labels, mop_size (b, logits, 1), mop_scalar_like (b, logits, 1),
                                mop_scalar_like (b, logits, 0), -1);
  if (mop_wants_output (call, 1))
    mop_give (call, 1, mop_subtract (b, mop_softmax (b, logits, -1), labels));
  terms = mop_multiply (b, labels, mop_log_softmax (b, logits, -1));
  return mop_negative (b, mop_reduce_sum (b, terms, MOP_VECTOR (b, -1), FALSE));
}

#define BATCH_NORM translate_batch_norm, .harmless = "U exponential_avg_factor"

/* clang-format off */
const MopTranslator mop_tf_normalization[] = {
  { "BatchNormWithGlobalNormalization",    0, translate_global_norm },
  { "FusedBatchNorm",                      0, BATCH_NORM },
  { "FusedBatchNormV2",                    0, BATCH_NORM },
  { "FusedBatchNormV3",                    0, BATCH_NORM },
  { "LRN",                                 0, translate_lrn },
  { "LogSoftmax",                          0, mop_translate_softmax, MOP_OP_LogSoftmax },
  { "Softmax",                             0, mop_translate_softmax, MOP_OP_Softmax },
  { "SoftmaxCrossEntropyWithLogits",       0, translate_cross_entropy },
  { "SparseSoftmaxCrossEntropyWithLogits", 0, translate_cross_entropy, TRUE },
  { NULL },
};
/* clang-format on */
