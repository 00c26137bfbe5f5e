/* A scale, shift or Pad can only fold into the layer that it touches. Where a Transpose or a
 * Reshape stands between the two, the step changes sides. */

#include "core/rewrite/movement.h"
#include "elements/middle/common/affine.h"
#include "elements/middle/common/layers.h"

#define MAX_STEPS 8

/* @step, whose computed operand is @old, on @x, which is @old permuted by @order. */
static MopValue *
repeat_step (MopBuilder *b, const MopNode *step, const MopValue *old, MopValue *x, MopOrder order)
{
  MopValue *operands[4] = { NULL };

  for (guint i = 0; i < step->n_inputs; i++)
    {
      MopValue *operand = mop_input (step, i);

      if (operand == old)
        operands[i] = x;
      else if (mop_dim_is (mop_shape_count (operand->shape), 1))
        operands[i] = operand;
      else if (step->op == MOP_OP_Pad)
        operands[i] = mop_take (b, operand, mop_vector (b, MOP_ORDER_INTS (order)), 0);
      else
        operands[i] =
            mop_permute (b, mop_raise_rank (b, operand, mop_rank (x)), MOP_ORDER_INTS (order));
    }
  mop_builder_continue_from (b, step);
  return mop_rebuild (b, step, operands);
}

/* The computed operand of @value, if that is a step or Pad with one user which adds no axes. */
static MopValue *
under_step (const MopValue *value)
{
  const MopNode *node = value->node;
  gboolean is_arithmetic = node->op == MOP_OP_Add || node->op == MOP_OP_Subtract
                           || node->op == MOP_OP_Multiply || node->op == MOP_OP_Divide;

  if (value->n_uses != 1 || (!is_arithmetic && node->op != MOP_OP_Pad))
    return NULL;

  MopValue *x = mop_input (node, mop_node_has (node, MOP_COMMUTES)
                                     && mop_value_is (mop_input (node, 0), MOP_OP_Const));

  for (guint i = 0; i < node->n_inputs; i++)
    if ((mop_input (node, i) == x) == mop_value_is (mop_input (node, i), MOP_OP_Const))
      return NULL;
  return mop_rank (x) == mop_rank (value) ? x : NULL;
}

static MopValue *
move_down (MopBuilder *b, const MopMatch *m)
{
  MopValue *values[MAX_STEPS + 1] = { mop_bound (m, "x") };
  MopOrder order;
  guint n = 0;

  while (n < MAX_STEPS && (values[n + 1] = under_step (values[n])) != NULL)
    n++;
  if (n == 0 || !mop_get_order (mop_bound (m, "t")->node, &order))
    return NULL;
  if (mop_is_layer (values[n]->node) || mop_layer_why_keep_weights (mop_root (m)) != NULL)
    return mop_decline (m, "the ops belong to the layer before them, or could not fold");

  MopValue *x = mop_permute_merging (b, values[n], &order);

  for (; n > 0; n--)
    x = repeat_step (b, values[n - 1]->node, values[n], x, order);
  mop_builder_continue_from (b, mop_root (m));
  return mop_rebuild_with_input (b, mop_root (m), 0, x);
}

/* The layer that computes @x, with one step after it at most; or NULL. */
static const MopNode *
find_layer (const MopValue *x)
{
  const MopValue *inner = mop_is_layer (x->node) ? x : under_step (x);

  return inner && mop_is_layer (inner->node) ? inner->node : NULL;
}

static MopValue *
move_up (MopBuilder *b, const MopMatch *m)
{
  MopValue *t = mop_bound (m, "t"), *x = mop_bound (m, "x");
  MopOrder order;

  if (find_layer (x) == NULL)
    return NULL;
  if (x->n_uses > 1 || !mop_get_order (t->node, &order)
      || mop_rank (mop_root (m)->outputs) != mop_rank (t))
    return mop_decline (m, "the layer has other users, or the op adds axes");
  return mop_permute (b, repeat_step (b, mop_root (m), t, x, mop_order_invert (&order)),
                      MOP_ORDER_INTS (order));
}

/* PyTorch's batch normalization takes tokens only as the rows of one matrix. */
static MopValue *
move_up_to_tokens (MopBuilder *b, const MopMatch *m)
{
  MopValue *rows = mop_bound (m, "rows"), *x = mop_bound (m, "x"), *k = mop_bound (m, "k");
  const MopNode *layer = find_layer (x);

  if (layer == NULL || layer->op != MOP_OP_FullyConnected || mop_layer_why_keep_weights (layer))
    return NULL;
  if (x->n_uses > 1 || mop_rank (k) > mop_rank (rows) || mop_size_of (k, -1) != k->tensor->count
      || !mop_dim_same (mop_dim_of (rows, -1), mop_dim_of (x, -1))
      || !mop_dim_same (mop_dim_of (k, -1), mop_dim_of (x, -1)))
    return mop_decline (m, "the layer has other users, or the op is not one number per output");
  x = mop_build (b, mop_root (m)->op, (MopValue *[]){ x, mop_as_vector (b, k) }, 2, NULL);
  return mop_rebuild_with_input (b, rows->node, 0, x);
}

#define TRANSPOSED "t:Transpose(x, _)"
#define RESHAPED "rows:Reshape(x, _)"

MOP_DEFINE_PASS (steps_to_layers, "steps-to-layers",
                 "Move scales, shifts and Pads past a Transpose or Reshape, to the layer beyond it",
                 .run_after = MOP_PASSES ("sink-transposes"), .run_before = MOP_PASSES ("fold-pad"),
                 MOP_RULES ({ "Convolution|GroupConvolution(" TRANSPOSED ", _)", move_down },
                            { MOP_SCALED (TRANSPOSED, "k"), move_up },
                            { MOP_SHIFTED (TRANSPOSED, "k"), move_up },
                            { MOP_SCALED (RESHAPED, "k"), move_up_to_tokens },
                            { MOP_SHIFTED (RESHAPED, "k"), move_up_to_tokens }));
