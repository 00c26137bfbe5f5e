/* OpenVINO fuses some neighbours wrongly into a reduction. These spellings mean the same, and it
 * leaves them alone. */
#include "elements/guards/guard.h"
#include "elements/middle/common/spellings.h"

/* Whether a constant of several numbers is among the steps after @value that may be fused into it:
 * elementwise ones with constants, a Broadcast that those move past, and a Reshape that only puts
 * the axis back. */
static gboolean
meets_uneven_constant (const MopValue *value)
{
  for (guint n = 0; n < MOP_MAX_FUSED_STEPS && value->n_uses == 1; n++)
    {
      const MopNode *step = value->uses->user;
      gboolean is_uneven = FALSE;

      if (mop_node_has (step, MOP_ELEMENTWISE) || step->op == MOP_OP_BatchNormInference)
        for (guint i = 0; i < step->n_inputs; i++)
          {
            const MopValue *operand = mop_input (step, i);

            if (operand != value && operand->tensor == NULL)
              return FALSE;
            is_uneven |= operand != value && operand->tensor->count > 1;
          }
      else if (step->op != MOP_OP_Broadcast
               && (!mop_node_has (step, MOP_RESHAPES) || mop_rank (value) != 2
                   || mop_rank (step->outputs) != 3))
        return FALSE;
      if (is_uneven)
        return TRUE;
      value = step->outputs;
    }
  return FALSE;
}

/* After a reduction of [batch, channels, length] along its batch or its length, a scale or shift
 * for each channel is right for the first row only. With a fourth axis it is right for all. */
static MopValue *
keep_steps_out (MopBuilder *b, const MopMatch *m)
{
  const MopNode *reduce = mop_root (m);
  MopValue *x = mop_bound (m, "x"), *axes = mop_bound (m, "axes");
  gint64 axis;

  if (mop_rank (x) != 3 || !mop_value_get_int (axes, &axis) || (axis + 3) % 3 == 1
      || !meets_uneven_constant (reduce->outputs))
    return NULL;

  MopValue *operands[] = { mop_add_axes (b, x, MOP_INTS (3)), MOP_VECTOR (b, (axis + 3) % 3, 3) };
  MopValue *y = mop_rebuild (b, reduce, operands);

  return MOP_ATTRS (reduce, Reduce)->keep_dims ? mop_drop_axes (b, y, MOP_INTS (3)) : y;
}

/* It makes that reduction itself out of one over [batch, channels, 1, length] or [batch, channels,
 * length, 1], by moving the new axis behind it. It does not move an axis that is reduced. */
static MopValue *
keep_new_axis_in (MopBuilder *b, const MopMatch *m)
{
  const MopNode *reduce = mop_root (m);
  MopValue *wide = mop_bound (m, "wide");
  gint64 axis;

  if (mop_rank (wide) != 4 || mop_rank (mop_input (wide->node, 0)) != 3
      || MOP_ATTRS (reduce, Reduce)->keep_dims || !mop_value_get_int (mop_input (reduce, 1), &axis)
      || (axis + 4) % 4 < 2 || mop_size_of (reduce->outputs, 2) != 1
      || !meets_uneven_constant (reduce->outputs))
    return NULL;
  return mop_add_axes (b, mop_rebuild_with_input (b, reduce, 1, MOP_VECTOR (b, 2, 3)),
                       MOP_INTS (2));
}

/* When it moves new axes of 1 behind a reduction that keeps its axes, they land in the wrong place.
 * It does not move those that are reduced, which for them changes nothing. */
static MopValue *
reduce_new_axes (MopBuilder *b, const MopMatch *m)
{
  MopValue *wide = mop_bound (m, "wide");
  guint reduced = mop_get_kept_axes (mop_root (m)->outputs, mop_root (m)->op), units = 0;

  if (reduced == 0 || mop_rank (wide) <= mop_rank (mop_input (wide->node, 0)))
    return NULL;
  for (gint axis = g_bit_nth_lsf (reduced, -1); axis < mop_rank (wide); axis++)
    if (mop_dim_same (mop_dim_of (wide, axis), mop_dim (1)))
      units |= 1u << axis;
    /* It may take this one for the new axis, and it need not stay 1. */
    else if (mop_size_of (wide, axis) == 1 && !(reduced >> axis & 1))
      return mop_rebuild_behind_barrier (b, mop_root (m), 0);
  if ((units & ~reduced) == 0)
    return NULL;
  return mop_rebuild_with_input (b, mop_root (m), 1, mop_axes_of_set (b, reduced | units));
}

/* OpenVINO 2024.6 takes the extreme of two joined parts for their elementwise one, however long
 * they are. It leaves three parts alone, and a part that repeats changes no extreme. */
static MopValue *
repeat_part (MopBuilder *b, const MopMatch *m)
{
  MopValue *joined = mop_bound (m, "joined"), *one = mop_input (joined->node, 0);
  MopValue *other = mop_input (joined->node, 1);
  gint64 axis = MOP_ATTRS (joined->node, Concat)->axis, reduced;
  gint rank = mop_rank (joined);

  if (rank < 1 || !mop_value_get_int (mop_input (mop_root (m), 1), &reduced)
      || (reduced + rank) % rank != (axis + rank) % rank
      || (mop_size_of (one, axis) == 1 && mop_size_of (other, axis) == 1))
    return NULL;
  return mop_rebuild_with_input (b, mop_root (m), 0, MOP_CONCAT (b, axis, one, other, other));
}

/* Whether @step may repeat @y along a dynamic axis, if that turns out to be 1. */
static gboolean
may_stretch (const MopNode *step, const MopValue *y)
{
  for (gint axis = -mop_rank (y); axis < 0; axis++)
    if (mop_size_of (y, axis) < 0 && mop_dim_is_fixed (mop_dim_of (step->outputs, axis)))
      return mop_node_has (step, MOP_ELEMENTWISE);
  return FALSE;
}

/* An extreme that is quantized next is kept in bytes from the start, and so rounded too soon. */
static gboolean
is_quantized_extreme (const MopValue *y)
{
  if (!mop_value_is (y, MOP_OP_ReduceMax) && !mop_value_is (y, MOP_OP_ReduceMin))
    return FALSE;
  for (guint n = 0; n < MOP_MAX_FUSED_STEPS && y->n_uses == 1; n++)
    {
      const MopNode *step = y->uses->user;

      if (!mop_step_operand (step, MOP_ELEMENTWISE | MOP_MOVES))
        return FALSE;
      if (step->op == MOP_OP_FakeQuantize)
        return TRUE;
      y = step->outputs;
    }
  return FALSE;
}

/* A fused step spoils a reduction of integers with three axes, and any whose result it broadcasts.
 * It fuses no step of two computed operands, and Maximum(x, x) changes nothing. */
static MopValue *
shield (MopBuilder *b, const MopMatch *m)
{
  MopValue *x = mop_bound (m, "x"), *y = mop_root (m)->outputs;
  const MopNode *step = y->n_uses == 1 ? y->uses->user : NULL;

  if (!step || x->dtype == MOP_BOOLEAN || !mop_node_has (step, MOP_ELEMENTWISE | MOP_MOVES)
      || !((mop_dtype_is_integer (x->dtype) && mop_rank (x) >= 3) || may_stretch (step, y)
           || is_quantized_extreme (y)))
    return NULL;
  y = mop_rebuild_with_input (b, mop_root (m), 0, x);
  return mop_barrier (b, y);
}

/* The most steps from a statistic to the values that it normalizes: + eps, Sqrt, 1 /, * gamma. */
#define MAX_STEPS_TO_VALUES 4

static gboolean
gains_axes (const MopValue *value, guint n_steps)
{
  MOP_FOREACH_USE (use, value)
    {
      const MopNode *step = use->user;

      if (mop_node_has (step, MOP_ELEMENTWISE) && mop_rank (step->outputs) > mop_rank (value))
        return TRUE;
      /* A step that moves elements may turn out to move none, and be dropped. */
      if (n_steps > 0 && mop_step_operand (step, MOP_ELEMENTWISE | MOP_MOVES)
          && mop_rank (step->outputs) == mop_rank (value)
          && gains_axes (step->outputs, n_steps - 1))
        return TRUE;
    }
  return FALSE;
}

/* It finds Softmax, MVN and the L2 and RMS norms without asking whether their reductions keep the
 * axes. That makes no difference only if those are the first ones, which broadcasting puts back. */
static MopValue *
hide_statistic (MopBuilder *b, const MopMatch *m)
{
  const MopNode *reduce = mop_root (m);
  MopValue *x = mop_bound (m, "x");
  gboolean are_first = TRUE;
  MopInts axes;

  if (MOP_ATTRS (reduce, Reduce)->keep_dims || !mop_value_get_ints (mop_bound (m, "axes"), &axes))
    return NULL;
  for (guint i = 0; i < axes.n; i++)
    are_first &= axes.at[i] + (axes.at[i] < 0 ? mop_rank (x) : 0) < axes.n;
  if (are_first || !gains_axes (reduce->outputs, MAX_STEPS_TO_VALUES))
    return NULL;
  return mop_barrier (b, mop_rebuild_with_input (b, reduce, 0, x));
}

/* OpenVINO 2024.6 drops a Reshape that asks for sizes of 1 where the reduction before it has its
 * axes, as if it had kept those. */
static MopValue *
keep_reshape (MopBuilder *b, const MopMatch *m)
{
  const MopValue *y = mop_bound (m, "y");

  if (MOP_ATTRS (y->node, Reduce)->keep_dims || mop_rank (y) != mop_rank (mop_root (m)->outputs))
    return NULL;
  return mop_rebuild_behind_barrier (b, mop_root (m), 0);
}

/* OpenVINO 2024.6 moves a Transpose behind a reduction to a scalar, which it then never writes. */
static MopValue *
drop_transpose (MopBuilder *b, const MopMatch *m)
{
  if (mop_rank (mop_root (m)->outputs) != 0)
    return NULL;
  return mop_rebuild_with_input (b, mop_root (m), 0, mop_bound (m, "x"));
}

MOP_DEFINE_GUARD (reductions, "guard-reductions",
                  "Rewrite reductions so that OpenVINO does not fuse their neighbours wrongly",
                  MOP_FAULT ("Ops before and after a reduction are fused into it wrongly."),
                  MOP_RULES ({ "@reduces(wide:Unsqueeze|Reshape*, _)", reduce_new_axes },
                             { "@reduces(wide:Unsqueeze|Reshape*, _)", keep_new_axis_in },
                             { "ReduceMax|ReduceMin(joined:Concat*(_, _), _)", repeat_part },
                             { "@reduces(x, axes:known)", keep_steps_out },
                             { "ReduceMean|ReduceSum|ReduceMax(x, axes)", hide_statistic },
                             { "Reshape(y:@reduces*, known)", keep_reshape },
                             { "@reduces(Transpose*(x, _), _)", drop_transpose },
                             { "@reduces(x, _)", shield }));
