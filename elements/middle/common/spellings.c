#include "elements/middle/common/spellings.h"

#include <math.h>

/* The longest spelling in use, GELU's, has ten values. */
#define MAX_TERMS 24

gboolean
mop_get_number (const MopValue *value, gdouble *number)
{
  return mop_value_is_constant (value) && mop_dim_is (mop_shape_count (value->shape), 1)
         && mop_value_get_float (value, number);
}

static gboolean
is_number (const MopValue *value, gdouble wanted)
{
  gdouble number;

  return mop_get_number (value, &number) && number == wanted;
}

/* Whether @number is @wanted, cut short as people write such constants or as @dtype holds them. */
static gboolean
is_about (gdouble number, gdouble wanted, MopDType dtype)
{
  gdouble tolerance = dtype == MOP_BF16 ? 0x1p-7 : dtype == MOP_F16 ? 0x1p-10 : 1e-4;

  return fabs (number - wanted) <= tolerance * fabs (wanted);
}

/* Polynomials */

static gboolean
multiply_by (MopPolynomial *p, MopPolynomial q)
{
  MopPolynomial product = { 0 };

  for (guint i = 0; i <= MOP_MAX_DEGREE; i++)
    for (guint j = 0; j <= MOP_MAX_DEGREE; j++)
      if (i + j <= MOP_MAX_DEGREE)
        product.at[i + j] += p->at[i] * q.at[j];
      else if (p->at[i] != 0 && q.at[j] != 0)
        return FALSE;
  *p = product;
  return TRUE;
}

/* Makes *@p the result of @node, whose operands are *@p and @q. */
static gboolean
combine (const MopNode *node, MopPolynomial *p, MopPolynomial q)
{
  MopPolynomial base = *p;
  gdouble number;

  switch (node->op)
    {
    case MOP_OP_Add:
    case MOP_OP_Subtract:
      for (guint i = 0; i <= MOP_MAX_DEGREE; i++)
        p->at[i] += node->op == MOP_OP_Add ? q.at[i] : -q.at[i];
      return TRUE;
    case MOP_OP_Multiply:
      return multiply_by (p, q);
    case MOP_OP_Divide:
      return mop_get_number (mop_input (node, 1), &number)
             && multiply_by (p, (MopPolynomial){ { 1 / number } });
    case MOP_OP_Power:
      return mop_get_number (mop_input (node, 1), &number) && (number == 2 || number == 3)
             && multiply_by (p, base) && (number == 2 || multiply_by (p, base));
    default:
      return FALSE;
    }
}

static gboolean
expand (const MopValue *value, const MopValue *x, MopPolynomial *p, guint *n_terms)
{
  const MopNode *node = value->node;
  MopPolynomial q;

  *p = (MopPolynomial){ { 0, value == x } };
  if (value == x || mop_get_number (value, &p->at[0]))
    return TRUE;
  if (++*n_terms > MAX_TERMS || !mop_node_has (node, MOP_ELEMENTWISE)
      || !expand (mop_input (node, 0), x, p, n_terms))
    return FALSE;
  if (node->op == MOP_OP_Negative)
    return multiply_by (p, (MopPolynomial){ { -1 } });
  return node->n_inputs == 2 && expand (mop_input (node, 1), x, &q, n_terms)
         && combine (node, p, q);
}

gboolean
mop_get_polynomial (const MopValue *value, const MopValue *x, MopPolynomial *polynomial)
{
  return expand (value, x, polynomial, &(guint){ 0 });
}

gboolean
mop_is_polynomial (const MopValue *value, const MopValue *x, MopPolynomial wanted)
{
  MopPolynomial found;

  if (!mop_get_polynomial (value, x, &found))
    return FALSE;
  for (guint i = 0; i <= MOP_MAX_DEGREE; i++)
    if (!is_about (found.at[i], wanted.at[i], x->dtype))
      return FALSE;
  return TRUE;
}

/* Powers */

/* Operand @index of @value, if that is the result of @op. */
static MopValue *
operand_of (const MopValue *value, MopOp op, guint index)
{
  return value != NULL && mop_value_is (value, op) ? mop_input (value->node, index) : NULL;
}

static MopValue *
under_power (const MopValue *value, gdouble exponent)
{
  MopValue *base = operand_of (value, MOP_OP_Power, 0);

  return base != NULL && is_number (mop_input (value->node, 1), exponent) ? base : NULL;
}

MopValue *
mop_under_square (const MopValue *value)
{
  MopValue *factor = operand_of (value, MOP_OP_Multiply, 0);

  return factor != NULL && factor == mop_input (value->node, 1) ? factor : under_power (value, 2);
}

MopValue *
mop_under_root (const MopValue *value)
{
  MopValue *y = operand_of (value, MOP_OP_Sqrt, 0);

  return y != NULL ? y : under_power (value, 0.5);
}

MopValue *
mop_under_inverse (const MopValue *value)
{
  MopValue *y = operand_of (value, MOP_OP_Divide, 1);

  return y != NULL && is_number (mop_input (value->node, 0), 1) ? y : under_power (value, -1);
}

MopValue *
mop_under_inverse_root (const MopValue *value)
{
  MopValue *y = under_power (value, -0.5);

  return y != NULL ? y : mop_under_root (mop_under_inverse (value));
}

MopValue *
mop_beside_number (const MopValue *value, MopOp op, gdouble *number)
{
  for (guint i = 0; i < 2 && operand_of (value, op, i) != NULL; i++)
    if (mop_get_number (mop_input (value->node, 1 - i), number))
      return mop_input (value->node, i);
  return NULL;
}

/* Reductions */

guint
mop_get_kept_axes (const MopValue *value, MopOp op)
{
  MopValue *operand = operand_of (value, op, 1);
  MopInts axes;
  guint set = 0;

  if (operand == NULL || !MOP_ATTRS (value->node, Reduce)->keep_dims || mop_rank (value) <= 0
      || !mop_value_is_constant (operand) || !mop_value_get_ints (operand, &axes))
    return 0;
  for (guint i = 0; i < axes.n; i++)
    set |= 1U << (axes.at[i] < 0 ? axes.at[i] + mop_rank (value) : axes.at[i]);
  return set;
}

MopValue *
mop_axes_of_set (MopBuilder *b, guint set)
{
  gint64 axes[MOP_MAX_RANK];
  guint n = 0;

  for (guint axis = 0; axis < MOP_MAX_RANK; axis++)
    if (set & (1U << axis))
      axes[n++] = axis;
  return mop_vector (b, (MopInts){ axes, n });
}

MopValue *
mop_recognized (const MopMatch *m, MopValue *function)
{
  if (!mop_dtype_is_float (function->dtype))
    return mop_decline (m, "it works on integers");
  if (mop_rank (function) != mop_rank (mop_root (m)->outputs))
    return mop_decline (m, "a constant adds axes to the result");
  return function;
}
