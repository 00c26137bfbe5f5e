/* Attention is softmax (query * key^T * scale + mask) * value. Exporters put the scale on the
 * query, on the key, on the product or on several of them. */

#include "elements/middle/common/affine.h"
#include "elements/middle/common/spellings.h"
#include "elements/middle/common/stacks.h"

#include <math.h>

/* Adding a score to a number this far below 0 does not change it. */
#define BOTTOMLESS (-1e30)
#define MAX_MASK_DEPTH 8

typedef struct
{
  MopValue *query, *key, *mask;
  const MopValue *scores;
  gdouble scale;
} Attention;

/* @value without the constant factor that only the attention asks for, which goes into *@scale. */
static MopValue *
unscaled (MopValue *value, gdouble *scale)
{
  gdouble number = 1;
  MopValue *inner = mop_beside_number (value, MOP_OP_Multiply, &number);

  if (mop_value_is (value, MOP_OP_Divide) && mop_get_number (mop_input (value->node, 1), &number))
    {
      inner = mop_input (value->node, 0);
      number = 1 / number;
    }
  if (inner == NULL || value->n_uses > 1 || mop_rank (inner) != mop_rank (value)
      || !isnormal (number))
    return value;
  *scale *= number;
  return inner;
}

/* The same for a query or a key, whose factor may stand before the Transpose of its heads. */
static MopValue *
unscaled_operand (MopBuilder *b, MopValue *value, gdouble *scale)
{
  MopValue *before = mop_input (value->node, 0), *inner;

  if (!mop_value_is (value, MOP_OP_Transpose) || value->n_uses > 1)
    return unscaled (value, scale);
  inner = unscaled (before, scale);
  return inner == before ? value : mop_rebuild_with_input (b, value->node, 0, inner);
}

/* Fills in the query, key and scale if @scores is their product. */
static gboolean
read_scores (MopBuilder *b, MopValue *scores, Attention *a)
{
  a->scale = 1;
  a->scores = scores;

  const MopNode *product = unscaled (scores, &a->scale)->node;

  if (product->op != MOP_OP_MatMul || MOP_ATTRS (product, MatMul)->transpose_a || scores->n_uses > 1
      || product->outputs->n_uses > 1 || mop_rank (mop_input (product, 1)) < 2)
    return FALSE;
  a->query = unscaled_operand (b, mop_input (product, 0), &a->scale);
  a->key = unscaled_operand (b, mop_input (product, 1), &a->scale);
  if (!MOP_ATTRS (product, MatMul)->transpose_b)
    a->key = mop_swap_last_axes (b, a->key);
  return TRUE;
}

/* The same, and the mask: one that is added, or a choice between scores and a very low number. */
static gboolean
read_masked_scores (MopBuilder *b, MopValue *value, Attention *a)
{
  const MopNode *node = value->node;
  gdouble fill;

  for (guint i = 0; i < 2 && value->n_uses == 1; i++)
    if (node->op == MOP_OP_Add && read_scores (b, mop_input (node, i), a))
      {
        a->mask = mop_input (node, 1 - i);
        return TRUE;
      }
    else if (node->op == MOP_OP_Select && mop_get_number (mop_input (node, 2 - i), &fill)
             && fill <= BOTTOMLESS && read_scores (b, mop_input (node, 1 + i), a))
      {
        a->mask = mop_rebuild_with_input (b, node, 1 + i, mop_scalar_like (b, value, 0));
        return TRUE;
      }
  return read_scores (b, value, a);
}

/* Whether @x would have to be repeated along one of its first @n_axes to match @other. */
static gboolean
is_stretched (const MopValue *x, const MopValue *other, gint n_axes)
{
  for (gint axis = -mop_rank (x); axis < n_axes - mop_rank (x); axis++)
    if (mop_size_of (x, axis) == 1 && axis >= -mop_rank (other) && mop_size_of (other, axis) != 1)
      return TRUE;
  return FALSE;
}

/* Runtimes differ in what they broadcast here, so only the mask may be. */
static gboolean
shapes_suit (const Attention *a, const MopValue *value)
{
  const MopValue *operands[] = { a->query, a->key, value };
  gint rank = mop_rank (value);

  for (guint i = 0; i < G_N_ELEMENTS (operands); i++)
    if (mop_rank (operands[i]) != rank || is_stretched (operands[i], a->scores, rank - 2)
        || is_stretched (operands[i], value, rank - 2))
      return FALSE;
  return (rank == 3 || rank == 4)
         && (a->mask == NULL
             || (mop_rank (a->mask) >= 0 && mop_rank (a->mask) <= rank
                 && !is_stretched (a->scores, a->mask, rank)));
}

static gboolean
is_surely_finite (const MopValue *mask, guint depth)
{
  const MopNode *node = mask->node;

  if (node->op == MOP_OP_Const || depth == 0)
    return isfinite (mop_largest_magnitude (mask));
  if (node->op == MOP_OP_Select)
    return is_surely_finite (mop_input (node, 1), depth - 1)
           && is_surely_finite (mop_input (node, 2), depth - 1);
  return mop_node_has (node, MOP_MOVES) && !mop_node_info (node)->variadic
         && is_surely_finite (mop_input (node, 0), depth - 1);
}

/* PyTorch replaces the NaNs of a query whose keys are all masked with -infinity by zeros. Which
 * queries those are shows in the mask, which is much smaller than the weights and often shared. */
static MopValue *
zero_blind_queries (MopBuilder *b, MopValue *attended, MopValue *mask)
{
  MopValue *is_seen = mop_greater (b, mask, mop_scalar_like (b, mask, -INFINITY));
  MopValue *sees = mop_reduce_logical_or (b, is_seen, MOP_VECTOR (b, -1), TRUE);

  return mop_select (b, sees, attended, mop_scalar_like (b, attended, 0));
}

static MopValue *
to_attention (MopBuilder *b, const MopMatch *m)
{
  const MopMatMulAttrs *attrs = mop_root (m)->attrs;
  MopValue *weights = mop_bound (m, "weights"), *value = mop_bound (m, "value");
  Attention a = { 0 };

  if (attrs->transpose_a || attrs->transpose_b
      || MOP_ATTRS (weights->node, Softmax)->axis != mop_rank (weights) - 1)
    return mop_decline (m, "the softmax does not run along the axis that is summed");
  if (!read_masked_scores (b, mop_input (weights->node, 0), &a))
    return mop_decline (m, "the scores are not a product that only the softmax uses");
  if (!shapes_suit (&a, value) || value->dtype == MOP_F64)
    return mop_decline (m, "the operands are broadcast, or of a rank or type that runtimes lack");

  MopDim depth = mop_dim_of (a.query, -1);
  gboolean is_usual = mop_dim_is_fixed (depth) && fabs (a.scale * sqrt (depth.min) - 1) < 1e-6;
  MopValue *mask = a.mask ? mop_raise_rank (b, a.mask, 2) : NULL;
  /* The operand for the scale comes after the mask's, so an empty mask may have to be spelt. */
  MopValue *attended = mop_scaled_dot_product_attention (
      b, a.query, a.key, value, mask || is_usual ? mask : mop_scalar_like (b, value, 0),
      is_usual ? NULL : mop_scalar_like (b, value, a.scale), FALSE);
  gboolean is_guarded = mop_input (mop_root (m), 0) != weights;

  if (is_guarded && mask != NULL && !is_surely_finite (mask, MAX_MASK_DEPTH))
    return zero_blind_queries (b, attended, mask);
  return attended;
}

MOP_DEFINE_PASS (recognize_attention, "recognize-attention", "Find ScaledDotProductAttention",
                 .run_after = MOP_PASSES ("fuse-transposes"),
                 .run_before = MOP_PASSES ("merge-linear-steps"),
                 MOP_RULES ({ "MatMul(weights:Softmax, value)", to_attention },
                            { "MatMul(Select(IsNaN(weights:Softmax), 0, weights), value)",
                              to_attention }));
