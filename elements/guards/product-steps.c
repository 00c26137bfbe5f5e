/* OpenVINO fuses the steps after a matrix product into it, and lays their constants along the last
 * axis. It also takes some that belong elsewhere, or for which it has no room. */
#include "elements/guards/bytes.h"

static const MopValue *
find_product (const MopValue *value)
{
  for (guint n = 0; n < MOP_MAX_FUSED_STEPS && value && value->n_uses == 1; n++)
    {
      if (mop_value_is (value, MOP_OP_MatMul))
        return value;
      value = mop_step_operand (value->node, MOP_ELEMENTWISE | MOP_RESHAPES);
    }
  return NULL;
}

static gboolean
runs_along (const MopValue *k, gint axis_from_end)
{
  return mop_rank (k) >= -axis_from_end && mop_size_of (k, axis_from_end) == k->tensor->count;
}

static gboolean
mistakes_channels (const MopValue *product)
{
  return mop_rank (product) > 3 && mop_value_is_constant (mop_input (product->node, 1));
}

static gboolean
is_mislaid (const MopNode *step, const MopValue *k, const MopValue *product)
{
  gboolean by_channel = mistakes_channels (product);

  /* With weights and over three axes, it takes axis 1 for that of the columns. */
  if (k->tensor->count == 1)
    return by_channel && mop_size_of (product, 1) == 1
           && (step->op == MOP_OP_Add || step->op == MOP_OP_Subtract)
           && mop_size_of (product, -1) != 1;
  if (!runs_along (k, -1))
    return step->op == MOP_OP_PRelu
           || (by_channel && runs_along (k, MIN (1 - mop_rank (step->outputs), -1)));
  /* A bias is dropped unless the number of columns is static. */
  return mop_size_of (product, -1) < 0;
}

static MopValue *
keep_apart (MopBuilder *b, const MopMatch *m)
{
  const MopNode *step = mop_root (m);
  const MopValue *x = mop_step_operand (step, MOP_ELEMENTWISE), *product = find_product (x);

  for (guint i = 0; product && i < step->n_inputs; i++)
    {
      const MopValue *k = mop_input (step, i);

      /* A fused bias adds no axes to the result. */
      if (k != x && (mop_rank (k) > mop_rank (x) || is_mislaid (step, k, product)))
        return mop_rebuild_behind_barrier (b, step, mop_use_index (x->uses));
    }
  return NULL;
}

/* It makes such steps itself, when it moves the dequantization of one operand to the other. */
static MopValue *
keep_dequantization_apart (MopBuilder *b, const MopMatch *m)
{
  const MopNode *join = mop_root (m);

  for (guint i = 0; i < 2; i++)
    {
      const MopValue *product = find_product (mop_input (join, i));

      if (product && mistakes_channels (product)
          && mop_find_dequantizing_scale (mop_input (join, 1 - i)))
        return mop_rebuild_behind_barrier (b, join, i);
    }
  return NULL;
}

MOP_DEFINE_GUARD (
    product_steps, "guard-product-steps",
    "Keep an elementwise op from being fused into a matrix product along the wrong axis",
    MOP_FAULT ("An elementwise op after a matrix product applies its per-channel constant along "
               "the last axis, and a bias for a dynamic number of columns is lost."),
    MOP_RULES ({ "@elementwise(_, _, ...)", keep_apart },
               { "@elementwise(_, _)", keep_dequantization_apart }));
