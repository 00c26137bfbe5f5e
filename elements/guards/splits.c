/* Several of OpenVINO's fusions start from a Split and check too little of what follows: those that
 * find GRU and LSTM cells, and those that take parts which are joined again for a resize, a
 * Transpose or a permutation of channels. None of them knows VariadicSplit, which runs the same
 * kernel. */
#include "elements/guards/guard.h"

static gboolean
makes_gates (const MopNode *split)
{
  MopOp source = mop_input (split, 0)->node->op;

  if (split->n_outputs == 4)
    return source == MOP_OP_Add;
  return split->n_outputs == 2
         && (source == MOP_OP_Sigmoid || source == MOP_OP_Tanh || source == MOP_OP_Relu);
}

static gboolean
is_joined (const MopValue *part)
{
  MOP_FOREACH_USE (use, part)
    if (use->user->op == MOP_OP_Concat)
      return TRUE;
  return FALSE;
}

/* Whether the last part is joined, as it is or without the axis. */
static gboolean
is_joined_again (const MopNode *split)
{
  const MopValue *part = &split->outputs[split->n_outputs - 1];

  MOP_FOREACH_USE (use, part)
    if (mop_node_has (use->user, MOP_RESHAPES) && is_joined (use->user->outputs))
      return TRUE;
  return is_joined (part);
}

static MopValue *
spell_out_lengths (MopBuilder *b, const MopMatch *m)
{
  MopNode *split = mop_root (m);
  MopValue *x = mop_bound (m, "x"), *length, *first;
  gint64 axis;

  if (!mop_value_get_int (mop_input (split, 1), &axis)
      || !(makes_gates (split) || is_joined_again (split)))
    return mop_decline (m, "no fusion starts from it");

  MopValue **parts = mop_builder_alloc (b, split->n_outputs * sizeof *parts);

  length = mop_divide (b, mop_sizes (b, x, MOP_INTS (axis)), mop_index (b, split->n_outputs));
  for (guint i = 0; i < split->n_outputs; i++)
    parts[i] = length;
  first =
      mop_variadic_split (b, x, mop_input (split, 1), mop_concat (b, parts, split->n_outputs, 0));
  for (guint i = 0; i < split->n_outputs; i++)
    parts[i] = mop_sibling (b, first, i);
  return mop_replace_outputs (b, split, parts);
}

MOP_DEFINE_GUARD (
    splits, "guard-splits",
    "Give explicit lengths to a Split that OpenVINO would mistake for part of another pattern",
    MOP_FAULT ("What resembles a GRU or LSTM cell, or joins the parts of a Split again, is fused "
               "wrongly or does not load."),
    MOP_RULES ({ "Split(x, _)", spell_out_lengths }));
