#include "elements/guards/guard.h"

#define GUARD(symbol) extern const MopGuard mop_guard_##symbol;
#include "elements/guards/guards.def"
#undef GUARD

#define GUARD(symbol) &mop_guard_##symbol,
const MopGuard *const mop_guards[] = {
#include "elements/guards/guards.def"
  NULL,
};

const MopFault *
mop_pass_get_fault (const MopPassInfo *pass)
{
  for (const MopGuard *const *guard = mop_guards; *guard; guard++)
    if (&(*guard)->pass == pass)
      return &(*guard)->fault;
  return NULL;
}

MopValue *
mop_step_operand (const MopNode *step, MopTraits traits)
{
  MopValue *computed = NULL;

  for (guint i = 0; i < step->n_inputs && mop_node_has (step, traits); i++)
    if (!mop_input (step, i)->tensor)
      {
        if (computed)
          return NULL;
        computed = mop_input (step, i);
      }
  return computed;
}

MopValue *
mop_barrier (MopBuilder *b, MopValue *x)
{
  mop_builder_set_folding (b, FALSE);
  x = (x->dtype == MOP_BOOLEAN ? mop_logical_or : mop_maximum) (b, x, x);
  mop_builder_set_folding (b, TRUE);
  return x;
}

MopValue *
mop_rebuild_behind_barrier (MopBuilder *b, const MopNode *node, guint index)
{
  return mop_rebuild_with_input (b, node, index, mop_barrier (b, mop_input (node, index)));
}

gboolean
mop_is_barrier (const MopNode *node)
{
  return (node->op == MOP_OP_Maximum || node->op == MOP_OP_LogicalOr)
         && mop_input (node, 0) == mop_input (node, 1);
}

MopValue *
mop_build_marked (MopBuilder *b, MopOp op, MopValue *x, MopValue *y)
{
  MopValue *operands[] = { x, y }, **marked = &operands[mop_value_is_constant (x)];

  *marked = mop_barrier (b, *marked);
  return mop_build (b, op, operands, G_N_ELEMENTS (operands), NULL);
}

gboolean
mop_is_marked (const MopNode *node)
{
  return mop_is_barrier (mop_input (node, mop_value_is_constant (mop_input (node, 0)))->node);
}
