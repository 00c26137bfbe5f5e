/* A Squeeze with no axes drops those that are 1, so its rank may change when the model is reshaped,
 * and its users were built for the present rank. Other passes leave such a Squeeze alone. */
#include "core/rewrite/movement.h"

static gboolean
takes_any_rank (const MopUse *use)
{
  const MopNode *user = use->user;

  return user->op == MOP_OP_Result
         || (user->op == MOP_OP_Reshape && mop_use_index (use) == 0
             && !mop_reshape_may_copy (user));
}

static gboolean
is_rank_relied_on (const MopValue *value)
{
  MOP_FOREACH_USE (use, value)
    if (!takes_any_rank (use))
      return TRUE;
  return FALSE;
}

static MopValue *
name_axes (MopBuilder *b, const MopMatch *m)
{
  MopValue *x = mop_bound (m, "x"), *listed = mop_input (mop_root (m), 1),
           *y = mop_root (m)->outputs;
  MopOrder axes = { .n = 0 };

  if (listed && mop_value_count_elements (listed) != 0)
    return NULL;
  if (mop_rank (y) == MOP_UNKNOWN_RANK
      || (!is_rank_relied_on (y) && !mop_shape_is_fixed (x->shape)))
    return listed ? mop_squeeze (b, x, NULL) : mop_decline (m, "nothing relies on its rank");

  for (gint axis = 0; axis < mop_rank (x); axis++)
    if (mop_size_of (x, axis) == 1)
      axes.at[axes.n++] = axis;

  MopValue *is_unit = mop_equal (b, mop_shape (b, x), mop_index (b, 1));

  mop_rely_on (b, is_unit);
  return mop_drop_axes (b, x, MOP_ORDER_INTS (axes));
}

MOP_DEFINE_PASS (settle_squeezes, "settle-squeezes",
                 "Give explicit axes to a Squeeze that has none, and check them after a reshape",
                 .mandatory = TRUE, .run_before = MOP_PASSES ("static-shape", "remove-no-ops"),
                 MOP_RULES ({ "Squeeze(x, ...)", name_axes }));
