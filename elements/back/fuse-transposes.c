/* Transposes merge with each other, and pass axes of 1 toward the side with fewer axes, where they
 * meet those that come from the other direction. */
#include "core/rewrite/movement.h"

static MopValue *
merge (MopBuilder *b, const MopMatch *m)
{
  MopValue *x = mop_bound (m, "x");
  MopOrder order, first;

  if (!mop_get_order (mop_root (m), &order)
      || !(mop_get_order (x->node, &first) || mop_order_is_identity (&order)))
    return NULL;
  return mop_permute_merging (b, x, &order);
}

static MopValue *
with_axes (MopBuilder *b, MopOp op, MopValue *x, guint axes)
{
  MopOrder list = { .n = 0 };

  for (gint axis = -1; (axis = g_bit_nth_lsf (axes, axis)) >= 0;)
    list.at[list.n++] = axis;
  return mop_build (b, op, (MopValue *[]){ x, mop_vector (b, MOP_ORDER_INTS (list)) }, 2, NULL);
}

static MopValue *
sink_through_squeeze (MopBuilder *b, const MopMatch *m)
{
  MopValue *x = mop_bound (m, "x");
  guint dropped, in_x = 0;
  MopOrder order;

  if (mop_rank (&mop_root (m)->outputs[0]) > mop_rank (x)
      || !mop_get_order (mop_bound (m, "t")->node, &order)
      || !mop_get_unit_axes (mop_root (m), &dropped))
    return NULL;
  for (guint i = 0; i < order.n; i++)
    in_x |= (dropped >> i & 1) << order.at[i];
  order = mop_order_without (&order, in_x);
  return mop_permute (b, with_axes (b, MOP_OP_Squeeze, x, in_x), MOP_ORDER_INTS (order));
}

static MopValue *
hoist_through_unsqueeze (MopBuilder *b, const MopMatch *m)
{
  MopValue *x = mop_bound (m, "x"), *wide = mop_bound (m, "wide");
  guint added, in_result = 0;
  MopOrder order;

  if (mop_rank (x) > mop_rank (wide) || !mop_get_order (mop_root (m), &order)
      || !mop_get_unit_axes (wide->node, &added))
    return NULL;
  for (guint i = 0; i < order.n; i++)
    in_result |= (added >> order.at[i] & 1) << i;
  order = mop_order_without (&order, added);
  if (wide->n_uses > 1 && !mop_order_is_identity (&order))
    return mop_decline (m, "the reshaped tensor has other users");
  return with_axes (b, MOP_OP_Unsqueeze, mop_permute_merging (b, x, &order), in_result);
}

/* Flattening the image of a channels-last tensor in the other layout moves it there and back. */
static MopValue *
cancel_across_join (MopBuilder *b, const MopMatch *m)
{
  MopValue *t = mop_bound (m, "t"), *joined = mop_bound (m, "joined");
  gint last = mop_rank (joined) - 1;
  MopOrder first, second;
  gint64 next = 0;

  if (!mop_get_order (t->node, &first) || !mop_get_order (mop_root (m), &second) || last < 0
      || last >= mop_rank (t) - 1
      || !mop_shape_same (mop_shape_slice (t->shape, 0, last),
                          mop_shape_slice (joined->shape, 0, last)))
    return NULL;
  for (guint i = 0; i < second.n; i++)
    for (gint64 axis = second.at[i]; axis < (second.at[i] == last ? first.n : second.at[i] + 1);
         axis++)
      if (first.at[axis] != next++)
        return mop_decline (m, "the Transposes do not undo each other");
  return mop_reshape_symbolically (b, mop_bound (m, "x"), mop_root (m)->outputs->shape);
}

static MopValue *
permute_shape (MopBuilder *b, const MopMatch *m)
{
  MopOrder order;

  if (!mop_get_order (mop_bound (m, "t")->node, &order))
    return NULL;
  return mop_take (b, mop_rebuild_with_input (b, mop_root (m), 0, mop_bound (m, "x")),
                   mop_vector (b, MOP_ORDER_INTS (order)), 0);
}

MOP_DEFINE_PASS (
    fuse_transposes, "fuse-transposes",
    "Merge consecutive Transposes, also across axes of 1 that are added or dropped",
    MOP_RULES ({ "Transpose(x, _)", merge },
               { "Squeeze|Reshape(t:Transpose(x, _), _)", sink_through_squeeze },
               { "Transpose(wide:Unsqueeze|Reshape*(x, _), _)", hoist_through_unsqueeze },
               { "Transpose(joined:Reshape(t:Transpose(x, _), _), _)", cancel_across_join },
               { "ShapeOf(t:Transpose*(x, _))", permute_shape }));
