#include "core/rewrite/pass.h"

static MopValue *
take_branch (MopBuilder *b, const MopMatch *m)
{
  MopNode *node = mop_root (m);
  g_autofree MopValue **arguments = g_new (MopValue *, node->n_inputs);
  g_autofree MopValue **results = g_new (MopValue *, node->n_outputs);
  gint64 truth;

  if (!mop_value_get_int (mop_bound (m, "condition"), &truth))
    return NULL;
  for (guint i = 1; i < node->n_inputs; i++)
    arguments[i - 1] = mop_input (node, i);
  mop_inline (b, mop_node_get_body (node, truth ? 0 : 1), arguments, results);
  return mop_replace_outputs (b, node, results);
}

MOP_DEFINE_PASS (inline_branches, "inline-branches",
                 "Replace an If whose condition is constant by the branch that it takes",
                 MOP_RULES ({ "If(condition:known, ...)", take_branch }));
