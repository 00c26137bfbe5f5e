/* Checks for ops with many operands and attributes. Like those of infer.h, they return FALSE once
 * they have failed the builder. */
#pragma once

#include "core/ops/infer.h"

/* Any size if the operand is absent, or too little is known. */
static inline MopDim
mop_input_dim (const MopNode *node, guint index, gint64 axis)
{
  return mop_input (node, index) ? mop_dim_of (mop_input (node, index), axis) : mop_dim_any ();
}

/* @ranks has one digit for each operand. */
static inline gboolean
mop_check_ranks (MopBuilder *b, const MopNode *node, const char *ranks)
{
  for (guint i = 0; ranks[i]; i++)
    if (!mop_check_rank (b, node, i, ranks[i] - '0', ranks[i] - '0'))
      return FALSE;
  return TRUE;
}

static inline gboolean
mop_check_floats (MopBuilder *b, const MopNode *node, guint index)
{
  const MopValue *input = mop_input (node, index);

  return !input || mop_dtype_is_float (input->dtype)
         || mop_infer_fail (b, node, "%s must hold floats, but is %s",
                            mop_node_info (node)->inputs[index], mop_type_text (b, input));
}

/* An attribute that counts something, and that the runtime keeps in an int. */
static inline gboolean
mop_check_count (MopBuilder *b, const MopNode *node, const char *name, gint64 number, gint64 least)
{
  return (number >= least && number <= G_MAXINT32)
         || mop_infer_fail (b, node, "%s is %" G_GINT64_FORMAT ", which is out of range", name,
                            number);
}

static inline gboolean
mop_check_counts (MopBuilder *b, const MopNode *node, const char *name, MopInts list, guint n,
                  gint64 least)
{
  if (list.n != n)
    return mop_infer_fail (b, node, "%s has %u entries instead of %u", name, list.n, n);
  for (guint i = 0; i < n; i++)
    if (!mop_check_count (b, node, name, list.at[i], least))
      return FALSE;
  return TRUE;
}

static inline gboolean
mop_check_index_type (MopBuilder *b, const MopNode *node, MopDType dtype)
{
  return dtype == MOP_I32 || dtype == MOP_I64
         || mop_infer_fail (b, node, "indices must be i32 or i64, not %s", mop_dtype_name (dtype));
}

/* Narrows *@dim by the size of @axis of operand @index, which must be the same number. */
static inline gboolean
mop_check_dim (MopBuilder *b, const MopNode *node, guint index, gint64 axis, MopDim *dim)
{
  const MopValue *input = mop_input (node, index);
  MopDim wanted = *dim;

  return !input || mop_dim_merge (wanted, mop_dim_of (input, axis), dim)
         || mop_infer_fail (
             b, node,
             "%s is %s, whose axis %" G_GINT64_FORMAT " should have size %" G_GINT64_FORMAT,
             mop_node_info (node)->inputs[index], mop_type_text (b, input), axis, wanted.min);
}

static inline gboolean
mop_check_size (MopBuilder *b, const MopNode *node, guint index, gint64 axis, gint64 size)
{
  MopDim dim = mop_dim (size);

  return mop_check_dim (b, node, index, axis, &dim);
}

/* Divides *@dim, which must leave no remainder. */
static inline gboolean
mop_check_divide (MopBuilder *b, const MopNode *node, MopDim *dim, MopDim divisor)
{
  if (mop_dim_is_static (divisor)
      && (divisor.min < 1 || (mop_dim_is_static (*dim) && dim->min % divisor.min != 0)))
    return mop_infer_fail (
        b, node, "a size of %" G_GINT64_FORMAT " in %s cannot be divided by %" G_GINT64_FORMAT,
        dim->min, mop_type_text (b, mop_input (node, 0)), divisor.min);
  *dim = mop_dim_divide_exactly (*dim, divisor);
  return TRUE;
}

/* A size that depends on the data, and is at most @limit. */
static inline MopDim
mop_dim_up_to (MopDim limit)
{
  return mop_dim_fresh (mop_dim_range (0, limit.max));
}
