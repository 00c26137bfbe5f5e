/* OpenVINO 2024.6's GatherND and GatherElements take no index that counts from the end. */
#include "elements/guards/guard.h"

static gboolean
has_negative_number (const MopValue *constant)
{
  MopInts known;

  if (!mop_dtype_is_integer (constant->dtype) || !mop_value_get_ints (constant, &known))
    return TRUE;
  for (guint i = 0; i < known.n; i++)
    if (known.at[i] < 0)
      return TRUE;
  return FALSE;
}

/* Narrower integers wrap around at sizes that tensors have. */
static gboolean
holds_any_index (const MopValue *value)
{
  return mop_dtype_bits (value->dtype) >= 32;
}

/* Whether the sign of the result of @node may come from that of operand @index alone. */
static gboolean
passes_sign (const MopNode *node, guint index)
{
  switch (node->op)
    {
    case MOP_OP_Concat:
      return TRUE;
    case MOP_OP_Range:
      return index != 1;
    case MOP_OP_Convert:
    case MOP_OP_CumSum:
      return index == 0 && holds_any_index (node->outputs);
    default:
      return index == 0 && mop_node_has (node, MOP_MOVES);
    }
}

static gboolean
search_for_sign (const MopValue *indices, guint *budget)
{
  const MopNode *node = indices->node;

  /* A wide unsigned number may be a negative one that a cast brings back. */
  if (indices->dtype == MOP_BOOLEAN || node->op == MOP_OP_NonZero
      || (mop_dtype_is_integer (indices->dtype) && !mop_dtype_is_signed (indices->dtype)
          && !holds_any_index (indices))
      || (node->op == MOP_OP_TopK && indices == &node->outputs[1]))
    return FALSE;
  if (mop_value_is_constant (indices))
    return has_negative_number (indices);
  if (*budget == 0 || !passes_sign (node, 0))
    return TRUE;
  --*budget;
  for (guint i = 0; i < node->n_inputs; i++)
    if (passes_sign (node, i) && search_for_sign (mop_input (node, i), budget))
      return TRUE;
  return FALSE;
}

/* A barrier marks the indices that this guard has seen to. */
static gboolean
may_be_negative (const MopValue *indices)
{
  guint budget = MOP_MAX_NODES_FOLLOWED;

  return !mop_is_barrier (indices->node) && search_for_sign (indices, &budget);
}

static MopValue *
count_from_start (MopBuilder *b, const MopMatch *m)
{
  const MopNode *gather = mop_root (m);
  MopValue *x = mop_bound (m, "x"), *indices = mop_bound (m, "indices"), *sizes, *is_negative;
  gint64 length = mop_size_of (indices, -1);

  if (!may_be_negative (indices) || (gather->op == MOP_OP_GatherND && length < 1))
    return NULL;
  if (gather->op == MOP_OP_GatherND)
    sizes = mop_size_range (b, x, MOP_ATTRS (gather, GatherND)->batch_dims,
                            MOP_ATTRS (gather, GatherND)->batch_dims + length);
  else
    sizes = mop_size (b, x, MOP_ATTRS (gather, GatherElements)->axis);
  indices = mop_cast (b, indices, MOP_I64);
  is_negative = mop_cast (b, mop_less (b, indices, mop_index (b, 0)), MOP_I64);
  indices = mop_add (b, indices, mop_multiply (b, is_negative, sizes));
  /* An index that is out of range stays negative, and must not come here again. */
  if (!mop_value_is_constant (indices))
    indices = mop_barrier (b, indices);
  else if (may_be_negative (indices))
    return NULL;
  return mop_rebuild_with_input (b, gather, 1, indices);
}

MOP_DEFINE_GUARD (
    negative_indices, "guard-negative-indices",
    "Make the indices of GatherND and GatherElements non-negative",
    MOP_FAULT ("GatherND and GatherElements read the wrong element at a negative index.",
               .fixed_in = MOP_RELEASE (2026, 4)),
    MOP_RULES ({ "GatherND|GatherElements(x, indices)", count_from_start }));
