/* Matches a pattern by backtracking, so that a rule which declines sees the other operand orders.
 */
#include <math.h>

#include "core/rewrite/pattern.h"

/* What is still to be matched, as a list on the stack. */
typedef struct _Goal Goal;
struct _Goal
{
  const MopTerm *term;
  MopValue *value;
  const Goal *next;
};

static gboolean solve (MopMatch *m, const Goal *goal);

static gboolean
is_in_match (const MopMatch *m, const MopNode *node)
{
  for (guint i = 0; i < m->n_nodes; i++)
    if (m->nodes[i].node == node)
      return TRUE;
  return FALSE;
}

static gboolean
is_used_outside (const MopMatch *m, const MopNode *node)
{
  for (guint i = 0; i < node->n_outputs; i++)
    MOP_FOREACH_USE (use, &node->outputs[i])
      if (!is_in_match (m, use->user))
        return TRUE;
  return FALSE;
}

static gboolean
complete (MopMatch *m)
{
  for (guint i = 1; i < m->n_nodes; i++)
    if (!m->nodes[i].shared && is_used_outside (m, m->nodes[i].node))
      {
        m->reason = "a value inside the pattern has other users";
        return FALSE;
      }
  return m->accept (m);
}

static gboolean
is_number (const MopValue *value, const MopTerm *term)
{
  gdouble number, precision = 0;

  if (!mop_value_is_constant (value) || value->tensor->count != 1
      || !mop_value_get_float (value, &number))
    return FALSE;
  if (mop_dtype_is_float (value->dtype) && term->number != trunc (term->number))
    precision = value->dtype == MOP_BF16 ? 0x1p-8 : value->dtype == MOP_F16 ? 0x1p-11 : 0x1p-22;
  return fabs (number - term->number)
         <= fabs (term->number) * MAX (precision, term->rough ? 1e-4 : 0);
}

static gboolean
solve_operands (MopMatch *m, const Goal *goal, gboolean swapped)
{
  const MopTerm *term = goal->term;
  Goal operands[MOP_MAX_PATTERN_OPERANDS];
  const Goal *next = goal->next;

  for (guint i = term->n_operands; i-- > 0; next = &operands[i])
    operands[i] =
        (Goal){ term + term->operands[i], mop_input (goal->value->node, i ^ swapped), next };
  return solve (m, next);
}

static gboolean
solve_op (MopMatch *m, const Goal *goal)
{
  const MopTerm *term = goal->term;
  const MopNode *node = goal->value->node;

  if (!mop_op_set_has (&term->ops, node->op) || goal->value->index != 0
      || node->n_inputs < term->n_operands || (node->n_inputs > term->n_operands && !term->open))
    return FALSE;

  gboolean commutes = term->n_operands > 0 && mop_node_has (node, MOP_COMMUTES)
                      && mop_input (node, 0) != mop_input (node, 1);

  m->nodes[m->n_nodes].node = node;
  m->nodes[m->n_nodes++].shared = term->shared;
  if (solve_operands (m, goal, FALSE) || (commutes && solve_operands (m, goal, TRUE)))
    return TRUE;
  m->n_nodes--;
  return FALSE;
}

static gboolean
solve_term (MopMatch *m, const Goal *goal)
{
  switch (goal->term->kind)
    {
    case MOP_TERM_OP:
      return solve_op (m, goal);
    case MOP_TERM_CONST:
      return mop_value_is (goal->value, MOP_OP_Const) && solve (m, goal->next);
    case MOP_TERM_KNOWN:
      return mop_value_is_constant (goal->value) && solve (m, goal->next);
    case MOP_TERM_NUMBER:
      return is_number (goal->value, goal->term) && solve (m, goal->next);
    default:
      return solve (m, goal->next);
    }
}

static gboolean
solve (MopMatch *m, const Goal *goal)
{
  if (!goal)
    return complete (m);
  if (goal->term->slot < 0)
    return solve_term (m, goal);

  MopValue **bound = &m->bound[goal->term->slot];

  if (*bound)
    return *bound == goal->value && solve_term (m, goal);
  *bound = goal->value;
  if (solve_term (m, goal))
    return TRUE;
  *bound = NULL;
  return FALSE;
}

gboolean
mop_match (MopMatch *m)
{
  memset (m->bound, 0, m->pattern->n_names * sizeof (MopValue *));
  m->n_nodes = 0;
  m->reason = NULL;
  return solve (m, &(Goal){ m->pattern->root, &m->root->outputs[0], NULL });
}

MopValue *
mop_bound (const MopMatch *m, const char *name)
{
  for (guint slot = 0; slot < m->pattern->n_names; slot++)
    if (g_str_equal (m->pattern->names[slot], name))
      return m->bound[slot];
  return NULL;
}

MopNode *
mop_root (const MopMatch *m)
{
  return m->root;
}

MopValue *
mop_decline (const MopMatch *m, const char *reason)
{
  ((MopMatch *)m)->reason = reason;
  return NULL;
}
