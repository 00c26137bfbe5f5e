/* Ways in which OpenVINO's int8 kernels lose a constant beside a FakeQuantize. */
#include "elements/guards/bytes.h"

static gboolean
is_positive (const MopValue *k)
{
  MopFloats numbers;
  gboolean positive = mop_value_get_floats (k, &numbers);

  for (guint i = 0; positive && i < numbers.n; i++)
    positive = numbers.at[i] > 0;
  return positive;
}

/* It folds a scale or a shift for each channel into the FakeQuantize after it. What its graph
 * rewrites leave, as a scale is not positive or the number of channels is dynamic, is folded into
 * the finished kernel, which then goes on reading one range for all channels. */
static MopValue *
keep_step_out (MopBuilder *b, const MopMatch *m)
{
  const MopValue *y = mop_input (mop_root (m), 0), *x;

  for (guint n = 0; n < MOP_MAX_FUSED_STEPS && (x = mop_step_operand (y->node, MOP_ELEMENTWISE));
       n++, y = x)
    {
      MopOp op = y->node->op;
      gboolean scales = op == MOP_OP_Multiply || op == MOP_OP_Divide;
      const MopValue *k = mop_input (y->node, mop_input (y->node, 0) == x);

      if (op == MOP_OP_Relu || op == MOP_OP_Clamp)
        continue;
      if (!scales && op != MOP_OP_Add && op != MOP_OP_Subtract)
        break;
      if (k->tensor->count == 1)
        continue;
      if (mop_size_of (x, 1) < 0 || (scales && !is_positive (k)))
        return mop_rebuild_behind_barrier (b, mop_root (m), 0);
      break;
    }
  return NULL;
}

/* It moves a scale for each channel behind a matrix product, and fails there on the zero points,
 * and behind a reduction of three axes, where guard-reductions says what becomes of it. */
static MopValue *
keep_scales_ahead (MopBuilder *b, const MopMatch *m)
{
  const MopValue *x = mop_bound (m, "x"), *scale = mop_find_dequantizing_scale (x);

  if (!scale || !scale->tensor || scale->tensor->count == 1
      || (mop_root (m)->op != MOP_OP_MatMul && mop_rank (x) != 3))
    return NULL;
  return mop_rebuild_behind_barrier (b, mop_root (m), 0);
}

/* It folds a shift into the ranges of the FakeQuantize before it, and then reads them along one
 * axis. */
static MopValue *
keep_shift_out (MopBuilder *b, const MopMatch *m)
{
  const MopNode *sum = mop_root (m);
  const MopValue *x = mop_step_operand (sum, MOP_ELEMENTWISE);
  const MopValue *scale = x ? mop_find_dequantizing_scale (x) : NULL;

  if (!scale || !scale->tensor || scale->tensor->count == 1)
    return NULL;

  guint index = mop_input (sum, 1) == x;
  const MopValue *shift = mop_input (sum, 1 - index);

  for (gint axis = -mop_rank (shift); axis < 0; axis++)
    if (mop_repeats_along (scale, shift, axis))
      return mop_rebuild_behind_barrier (b, sum, index);
  return NULL;
}

/* It moves scales and zero points behind a pooling or a resizing without a look at their axis.
 * Those of a matrix product lie along the last one, even if its weights have a single scale. */
static MopValue *
finish_product_first (MopBuilder *b, const MopMatch *m)
{
  const MopNode *step = mop_input (mop_root (m), 0)->node;

  for (guint n = 0; n < MOP_MAX_FUSED_STEPS && step->op != MOP_OP_MatMul; n++)
    {
      guint index = step->n_inputs == 2 && mop_value_is_constant (mop_input (step, 0));

      if (!mop_keeps_bytes (step, index))
        return NULL;
      step = mop_input (step, index)->node;
    }
  return step->op == MOP_OP_MatMul ? mop_rebuild_behind_barrier (b, mop_root (m), 0) : NULL;
}

/* It pads bytes with the number that is meant for what they stand for. */
static MopValue *
pad_floats (MopBuilder *b, const MopMatch *m)
{
  gdouble number;

  if (!mop_value_get_float (mop_bound (m, "value"), &number) || number == 0
      || !mop_dtype_is_float (mop_bound (m, "x")->dtype)
      || !mop_find_dequantizing_scale (mop_bound (m, "x")))
    return NULL;
  return mop_rebuild_behind_barrier (b, mop_root (m), 0);
}

/* It takes any scale by a constant for a dequantization, and keeps only its sign before a
 * normalization, whose epsilon then weighs too much or too little. */
static MopValue *
keep_scale_before_norm (MopBuilder *b, const MopMatch *m)
{
  const MopValue *x = mop_input (mop_root (m), 0);
  gboolean is_scaled = (mop_value_is (x, MOP_OP_Multiply) || mop_value_is (x, MOP_OP_Divide))
                       && mop_step_operand (x->node, MOP_ELEMENTWISE);

  if (!is_scaled && !mop_find_dequantizing_scale (x))
    return NULL;
  return mop_rebuild_behind_barrier (b, mop_root (m), 0);
}

MOP_DEFINE_GUARD (
    quantized_steps, "guard-quantized-steps",
    "Keep out of OpenVINO's int8 kernels the constants that they would lose",
    MOP_FAULT ("Beside a FakeQuantize, a scale or shift for each channel, a scale before a "
               "normalization and the value of a Pad may be lost. Scales and shifts along another "
               "axis, as after a matrix product, may land on the wrong elements."),
    .condition = mop_is_quantized,
    MOP_RULES ({ "FakeQuantize", keep_step_out }, { "MatMul(x, _)", keep_scales_ahead },
               { "@reduces(x, _)", keep_scales_ahead }, { "NormalizeL2", keep_scale_before_norm },
               { "MVN", keep_scale_before_norm }, { "Pad(x, _, _, value)", pad_floats },
               { "AvgPool|MaxPool|Interpolate", finish_product_first },
               { "Add|Subtract", keep_shift_out }));
