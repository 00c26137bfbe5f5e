#include "core/rewrite/movement.h"

gboolean
mop_get_order (const MopNode *node, MopOrder *order)
{
  MopInts written;

  if (mop_rank (&node->outputs[0]) == MOP_UNKNOWN_RANK)
    return FALSE;
  order->n = mop_rank (&node->outputs[0]);
  if (node->op == MOP_OP_SwapAxes)
    {
      const MopSwapAxesAttrs *attrs = MOP_ATTRS (node, SwapAxes);

      for (guint i = 0; i < order->n; i++)
        order->at[i] = i == attrs->first ? attrs->second : i == attrs->second ? attrs->first : i;
      return TRUE;
    }
  if (node->op != MOP_OP_Transpose || !mop_value_is_constant (mop_input (node, 1))
      || !mop_value_get_ints (mop_input (node, 1), &written))
    return FALSE;
  for (guint i = 0; i < order->n; i++)
    order->at[i] = written.n > 0 ? written.at[i] : order->n - 1 - i;
  return TRUE;
}

MopOrder
mop_order_invert (const MopOrder *order)
{
  MopOrder inverse = { .n = order->n };

  for (guint i = 0; i < order->n; i++)
    inverse.at[order->at[i]] = i;
  return inverse;
}

MopOrder
mop_order_without (const MopOrder *order, guint dropped)
{
  MopOrder rest = { .n = 0 };

  for (guint i = 0; i < order->n; i++)
    if (!(dropped >> order->at[i] & 1))
      rest.at[rest.n++] = order->at[i] - __builtin_popcount (dropped & ((1U << order->at[i]) - 1));
  return rest;
}

gboolean
mop_order_is_identity (const MopOrder *order)
{
  for (guint i = 0; i < order->n; i++)
    if (order->at[i] != i)
      return FALSE;
  return TRUE;
}

static gboolean
is_unit (MopDim dim)
{
  return mop_dim_same (dim, mop_dim (1));
}

gboolean
mop_order_moves_nothing (const MopOrder *order, MopShape shape)
{
  gint64 last = -1;

  for (guint i = 0; i < order->n; i++)
    if (!is_unit (mop_shape_dim (shape, order->at[i])))
      {
        if (order->at[i] < last)
          return FALSE;
        last = order->at[i];
      }
  return TRUE;
}

MopValue *
mop_permute_merging (MopBuilder *b, MopValue *x, const MopOrder *order)
{
  MopOrder first, both = *order;

  if (mop_get_order (x->node, &first))
    {
      for (guint i = 0; i < order->n; i++)
        both.at[i] = first.at[order->at[i]];
      x = mop_input (x->node, 0);
    }
  return mop_permute (b, x, MOP_ORDER_INTS (both));
}

gboolean
mop_get_unit_axes (const MopNode *node, guint *axes)
{
  MopShape in = mop_input (node, 0)->shape, out = node->outputs[0].shape;
  MopShape large = in.rank > out.rank ? in : out, small = in.rank > out.rank ? out : in;
  const MopValue *listed =
      node->op == MOP_OP_Squeeze || node->op == MOP_OP_Unsqueeze ? mop_input (node, 1) : NULL;
  MopInts list;
  gint kept = 0;

  *axes = 0;
  if (small.rank == MOP_UNKNOWN_RANK || small.rank == large.rank)
    return FALSE;
  if (listed && mop_value_is_constant (listed) && mop_value_get_ints (listed, &list) && list.n > 0)
    {
      for (guint i = 0; i < list.n; i++)
        *axes |= 1U << (list.at[i] < 0 ? list.at[i] + large.rank : list.at[i]);
      return TRUE;
    }
  for (gint i = 0; i < large.rank; i++)
    if (kept < small.rank && mop_dim_same (large.dims[i], small.dims[kept]))
      kept++;
    else if (is_unit (large.dims[i]))
      *axes |= 1U << i;
    else
      return FALSE;
  return kept == small.rank;
}

gboolean
mop_reshape_is_idle (MopShape from, MopShape to)
{
  guint n_unproven = 0;

  for (gint i = 0; i < from.rank; i++)
    if (!mop_dim_same (from.dims[i], mop_shape_dim (to, i)))
      n_unproven++;
    else if (mop_dim_is (from.dims[i], 0))
      return mop_shape_same (from, to);
  return from.rank == to.rank && from.rank != MOP_UNKNOWN_RANK && n_unproven <= 1;
}

gboolean
mop_reshape_only_pins (MopShape from, MopShape to, gint channels)
{
  MopShapeBuffer pinned;

  if (from.rank == MOP_UNKNOWN_RANK || from.rank != to.rank)
    return FALSE;
  mop_shape_buffer_init (&pinned, from);
  for (gint i = 0; i < from.rank; i++)
    if (mop_dim_is_fixed (to.dims[i]) && mop_dim_equal (from.dims[i], to.dims[i]))
      pinned.dims[i] = to.dims[i];
    else if (i != 0 && i != channels && !mop_dim_same (from.dims[i], to.dims[i]))
      return mop_reshape_is_idle (from, to);
  return mop_reshape_is_idle (mop_shape_of_buffer (&pinned), to);
}

gboolean
mop_reshape_may_copy (const MopNode *reshape)
{
  MopDim target[MOP_SMALL_COUNT];
  gint n = mop_value_get_elements (mop_input (reshape, 1), target);
  gboolean may_hold_zero = n < 0;

  for (gint i = 0; i < n; i++)
    may_hold_zero |=
        mop_dim_sign (target[i]) != MOP_POSITIVE && !mop_dim_same (target[i], mop_dim (-1));
  return MOP_ATTRS (reshape, Reshape)->special_zero && may_hold_zero;
}

/* The product of the sizes of @shape, less those that @target, of @length, copies. */
static MopDim
count_uncopied (MopShape shape, const gint64 *target, gint length)
{
  MopDim count = mop_dim (1);

  for (gint i = 0; i < shape.rank; i++)
    if (i >= length || target[i] != 0)
      count = mop_dim_multiply (count, shape.dims[i]);
  return count;
}

/* A size of 0 copies the operand's, and one -1 takes the rest. The runtime leaves copied sizes out
 * of that quotient, so it holds for empty batches and caches too. */
MopValue *
mop_reshape_symbolically (MopBuilder *b, MopValue *x, MopShape shape)
{
  gint64 target[MOP_MAX_RANK];
  guint n_open = 0;

  if (mop_shape_same (x->shape, shape))
    return x;
  for (gint i = 0; i < shape.rank; i++)
    if (mop_dim_is_fixed (shape.dims[i]) && shape.dims[i].min > 0)
      target[i] = shape.dims[i].min;
    else if (i < mop_rank (x) && mop_dim_same (shape.dims[i], mop_dim_of (x, i)))
      target[i] = 0;
    else
      {
        target[i] = -1;
        n_open += mop_dim_is (shape.dims[i], 0) ? 2 : 1;
      }
  if (shape.rank == MOP_UNKNOWN_RANK || n_open > 1)
    return NULL;
  /* An empty tensor may take any other sizes, which no quotient gives. */
  if (n_open == 1 && mop_dim_is (mop_shape_count (x->shape), 0)
      && !mop_dim_equal (count_uncopied (x->shape, target, shape.rank),
                         count_uncopied (shape, target, shape.rank)))
    return NULL;
  return mop_reshape (b, x, mop_vector (b, (MopInts){ target, shape.rank }), TRUE);
}
