/* The Transposes that could not cancel, and what was added to help them move. */
#include "core/rewrite/movement.h"

static MopValue *
into_reshape (MopBuilder *b, const MopMatch *m)
{
  MopValue *x = mop_bound (m, "x");
  MopOrder order;

  if (!mop_get_order (mop_root (m), &order) || !mop_order_moves_nothing (&order, x->shape))
    return NULL;
  return mop_reshape_symbolically (b, x, mop_root (m)->outputs[0].shape);
}

static gboolean
swaps_last_two (const MopNode *node)
{
  MopOrder order;

  if (!mop_get_order (node, &order) || order.n < 2 || order.at[order.n - 1] != order.n - 2)
    return FALSE;
  order.n -= 2;
  return mop_order_is_identity (&order);
}

static MopValue *
into_matmul (MopBuilder *b, const MopMatch *m)
{
  const MopNode *product = mop_root (m);
  const MopMatMulAttrs *attrs = MOP_ATTRS (product, MatMul);
  MopValue *x = mop_input (product, 0), *y = mop_input (product, 1);
  gboolean swap_x = swaps_last_two (x->node), swap_y = swaps_last_two (y->node);

  if (!swap_x && !swap_y)
    return NULL;
  return mop_matmul (b, swap_x ? mop_input (x->node, 0) : x, swap_y ? mop_input (y->node, 0) : y,
                     attrs->transpose_a != swap_x, attrs->transpose_b != swap_y);
}

static gboolean
only_adds_leading_axes (const MopValue *value)
{
  guint axes;

  return mop_value_is (value, MOP_OP_Unsqueeze) && !mop_value_is_constant (value)
         && mop_get_unit_axes (value->node, &axes) && (axes & (axes + 1)) == 0;
}

static MopValue *
drop_leading_axes (MopBuilder *b, const MopMatch *m)
{
  const MopNode *node = mop_root (m);

  if (node->op == MOP_OP_PRelu || mop_rank (&node->outputs[0]) == MOP_UNKNOWN_RANK)
    return NULL;
  for (guint i = 0; i < 2; i++)
    if (only_adds_leading_axes (mop_input (node, i))
        && mop_rank (mop_input (node, 1 - i)) == mop_rank (&node->outputs[0]))
      return mop_rebuild_with_input (b, node, i, mop_input (mop_input (node, i)->node, 0));
  return NULL;
}

MOP_DEFINE_PASS (absorb_transposes, "absorb-transposes",
                 "Turn the last Transposes into MatMul flags or Reshapes, and drop axes that "
                 "broadcasting implies",
                 .run_after = MOP_PASSES ("lower"),
                 MOP_RULES ({ "Transpose(x, _)", into_reshape }, { "MatMul", into_matmul },
                            { "@elementwise(_, _)", drop_leading_axes }));
