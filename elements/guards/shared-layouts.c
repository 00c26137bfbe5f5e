/* OpenVINO drops a Transpose from channels-last and lets the next layer read its operand in place.
 * If two reshapes share that memory too, the layer reads memory that holds something else. */
#include "elements/guards/guard.h"

static MopValue *
give_own_copy (MopBuilder *b, const MopMatch *m)
{
  MopValue *x = mop_bound (m, "x");
  guint n_views = 0, n_seen = 0;
  MopInts order;

  if (x->tensor || !mop_value_get_ints (mop_bound (m, "order"), &order)
      || !mop_ints_equal (order, MOP_INTS (0, 3, 1, 2)))
    return NULL;
  /* A Gather along an axis of 1 becomes a reshape. */
  for (const MopUse *use = x->uses; use && n_seen++ < MOP_MAX_NODES_FOLLOWED; use = use->next)
    n_views += mop_node_has (use->user, MOP_RESHAPES) || use->user->op == MOP_OP_Gather;
  return n_views < 2 && x->n_uses <= MOP_MAX_NODES_FOLLOWED
             ? mop_decline (m, "fewer than two reshapes share its operand")
             : mop_rebuild_behind_barrier (b, mop_root (m), 0);
}

MOP_DEFINE_GUARD (
    shared_layouts, "guard-shared-layouts",
    "Give a Transpose from channels-last its own copy of a tensor that reshapes share",
    MOP_FAULT ("A layer after a Transpose from channels-last reads the wrong memory if two "
               "reshapes share the tensor.",
               .only_on = MOP_WITH_AVX512),
    MOP_RULES ({ "Transpose(x, order)", give_own_copy }));
