/* Loss functions. */
#include "frontend/common/lower/layout.h"
#include "frontend/onnx/onnx.h"

enum
{
  NONE,
  SUM,
  MEAN,
};

static MopValue *
sum_all (MopBuilder *b, MopValue *x)
{
  return mop_reduce_sum (b, x, mop_axes_from (b, x, 0), FALSE);
}

static MopValue *
negative_likelihood (MopBuilder *b, MopCall *call, MopValue *log_probabilities)
{
  MopValue *labels = mop_cast (b, mop_arg (call, 1), MOP_I64), *table = mop_optional_arg (call, 2);
  MopValue *zero = mop_scalar_like (b, log_probabilities, 0), *counts = NULL, *weights, *losses;
  guint reduction = mop_get_choice (call, "reduction", "none sum mean", MEAN);

  if (mop_has_attr (call, "ignore_index"))
    {
      counts = mop_not_equal (b, labels, mop_index (b, mop_need_int (call, "ignore_index")));
      labels = mop_select (b, counts, labels, mop_index (b, 0));
    }
  weights =
      table ? mop_take (b, table, labels, 0) : mop_full (b, mop_shape (b, labels), zero->dtype, 1);
  losses = mop_gather_elements (b, log_probabilities, mop_add_axes (b, labels, MOP_INTS (1)), 1);
  losses = mop_negative (b, mop_drop_axes (b, losses, MOP_INTS (1)));
  if (table)
    losses = mop_multiply (b, losses, weights);
  if (counts)
    {
      losses = mop_select (b, counts, losses, zero);
      weights = mop_select (b, counts, weights, zero);
    }

  if (reduction == NONE)
    return losses;
  losses = sum_all (b, losses);
  return reduction == SUM ? losses : mop_divide (b, losses, sum_all (b, weights));
}

static MopValue *
translate_likelihood_loss (MopBuilder *b, MopCall *call)
{
  return negative_likelihood (b, call, mop_arg (call, 0));
}

static MopValue *
translate_cross_entropy_loss (MopBuilder *b, MopCall *call)
{
  MopValue *log_probabilities = mop_log_softmax (b, mop_arg (call, 0), 1);

  mop_give (call, 1, log_probabilities);
  return negative_likelihood (b, call, log_probabilities);
}

const MopTranslator mop_onnx_losses[] = {
  { "NegativeLogLikelihoodLoss", 12, translate_likelihood_loss },
  { "SoftmaxCrossEntropyLoss", 12, translate_cross_entropy_loss },
  { NULL },
};
