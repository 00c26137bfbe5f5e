/* Faults of OpenVINO with tensors that are known to have no elements. */
#include "elements/guards/guard.h"
#include "frontend/common/lower/layout.h"

static gboolean
is_empty (const MopValue *x)
{
  return mop_shape_is_static (x->shape) && mop_dim_is (mop_shape_count (x->shape), 0);
}

static MopValue *
present_sizes (MopBuilder *b, const MopValue *x)
{
  gint64 sizes[MOP_MAX_RANK];

  return mop_vector (b, mop_shape_get_sizes (x->shape, sizes));
}

/* These ops overrun an empty result, or crash. It is made of an empty operand instead, by a Reshape
 * that fails if the model is given other sizes. */
static MopValue *
pass_nothing_on (MopBuilder *b, const MopMatch *m)
{
  MopNode *node = mop_root (m);
  g_autofree MopValue **outputs = g_new (MopValue *, node->n_outputs);
  MopValue *nothing = NULL;

  for (guint i = 0; i < node->n_inputs; i++)
    if (is_empty (mop_input (node, i)))
      nothing = mop_input (node, i);
  for (guint i = 0; i < node->n_outputs; i++)
    {
      MopValue *old = &node->outputs[i];

      if (!nothing || (old->n_uses > 0 && !is_empty (old)))
        return NULL;
      outputs[i] = old->n_uses > 0 ? mop_reshape (b, mop_cast (b, nothing, old->dtype),
                                                  present_sizes (b, old), FALSE)
                                   : old;
    }
  return mop_replace_outputs (b, node, outputs);
}

/* It drops a two-way Broadcast if no size of a constant target is above 1. */
static MopValue *
broadcast_one_way (MopBuilder *b, const MopMatch *m)
{
  const MopNode *node = mop_root (m);
  MopValue *x = mop_input (node, 0);

  if (MOP_ATTRS (node, Broadcast)->mode != MOP_BROADCAST_BIDIRECTIONAL || !is_empty (node->outputs)
      || is_empty (x))
    return NULL;
  return mop_broadcast (b, x, present_sizes (b, node->outputs), MOP_BROADCAST_NUMPY);
}

/* An index of no numbers stands for the whole tensor, which it leaves unwritten. */
static MopValue *
repeat_whole (MopBuilder *b, const MopMatch *m)
{
  MopValue *x = mop_bound (m, "x"), *indices = mop_bound (m, "indices");

  if (mop_size_of (indices, -1) != 0 || MOP_ATTRS (mop_root (m), GatherND)->batch_dims != 0)
    return NULL;
  return mop_broadcast (b, x,
                        MOP_CONCAT (b, 0, mop_size_range (b, indices, 0, -1), mop_shape (b, x)),
                        MOP_BROADCAST_NUMPY);
}

/* Unlike a constant, a Slice follows the other sizes of its operand. */
static MopValue *
slice_nothing (MopBuilder *b, const MopMatch *m)
{
  MopValue *indices = mop_bound (m, "indices");
  gint64 axis;

  if (mop_rank (indices) != 1 || !is_empty (indices) || !is_empty (mop_root (m)->outputs)
      || !mop_value_get_int (mop_bound (m, "axis"), &axis))
    return NULL;
  return mop_narrow (b, mop_bound (m, "x"), axis, 0, 0);
}

/* A layer with no inputs leaves its outputs unwritten. */
static MopValue *
sum_nothing (MopBuilder *b, const MopMatch *m)
{
  const MopMatMulAttrs *attrs = MOP_ATTRS (mop_root (m), MatMul);
  MopValue *x = mop_bound (m, "x"), *weights = mop_bound (m, "weights");

  if (mop_rank (weights) != 2 || mop_size_of (weights, attrs->transpose_b) != 0)
    return NULL;
  if (attrs->transpose_a && mop_rank (x) > 1)
    x = mop_move_axis (b, x, mop_rank (x), mop_rank (x) - 2, mop_rank (x) - 1);
  return mop_full (b,
                   MOP_CONCAT (b, 0, mop_size_range (b, x, 0, -1),
                               mop_sizes (b, weights, MOP_INTS (!attrs->transpose_b))),
                   x->dtype, 0);
}

MOP_DEFINE_GUARD (
    empty_tensors, "guard-empty-tensors",
    "Avoid the ops that go wrong on a tensor that is known to be empty",
    MOP_FAULT ("Select, Unique, NonMaxSuppression, Broadcast, Gather, GatherND and "
               "MatMul crash or go wrong on empty tensors.",
               .in_reference_code = TRUE),
    MOP_RULES ({ "Gather(x, indices:known, axis)", slice_nothing },
               { "Select|Unique|NonMaxSuppression|Broadcast|Gather", pass_nothing_on },
               { "MatMul(x, weights:known)", sum_nothing },
               { "Broadcast(_, _)", broadcast_one_way }, { "GatherND(x, indices)", repeat_whole }));
