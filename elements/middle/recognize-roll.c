/* ONNX has no Roll, so exporters cut an axis in two and join the pieces the other way round. */

#include "core/rewrite/pass.h"

static MopValue *
swapped_pieces (MopBuilder *b, const MopMatch *m)
{
  const MopValue *tail = mop_bound (m, "tail"), *head = mop_bound (m, "head");
  const MopNode *split = head->node;
  gint64 axis = MOP_ATTRS (mop_root (m), Concat)->axis, cut;

  if (split->n_outputs != 2 || tail != &split->outputs[1]
      || !mop_value_get_int (mop_input (split, 1), &cut)
      || (cut != axis && cut != axis - mop_rank (head)))
    return mop_decline (m, "they are not the two pieces of that axis");
  if (mop_dim_is_fixed (mop_dim_of (head, axis)))
    return mop_roll (b, mop_input (split, 0), MOP_VECTOR (b, -mop_size_of (head, axis)),
                     MOP_VECTOR (b, axis));
  if (mop_dim_is_fixed (mop_dim_of (tail, axis)))
    return mop_roll (b, mop_input (split, 0), MOP_VECTOR (b, mop_size_of (tail, axis)),
                     MOP_VECTOR (b, axis));
  return mop_decline (m, "the cut depends on the input's size");
}

static MopValue *
two_rolls (MopBuilder *b, const MopMatch *m)
{
  const MopNode *inner = mop_bound (m, "inner")->node;
  MopValue *lists[2];

  for (guint i = 0; i < G_N_ELEMENTS (lists); i++)
    {
      MopValue *first = mop_input (inner, 1 + i), *second = mop_input (mop_root (m), 1 + i);

      /* One shift may stand for all the axes. */
      if (mop_rank (first) != 1 || mop_rank (second) != 1)
        return mop_decline (m, "a shift or an axis is not a list");
      lists[i] = MOP_CONCAT (b, 0, mop_cast (b, first, MOP_I64), mop_cast (b, second, MOP_I64));
    }
  if (mop_size_of (lists[0], 0) > mop_rank (inner->outputs))
    return mop_decline (m, "there would be more shifts than axes");
  return mop_roll (b, mop_input (inner, 0), lists[0], lists[1]);
}

MOP_DEFINE_PASS (recognize_roll, "recognize-roll",
                 "Find Roll in a Split whose pieces change places",
                 .run_after = MOP_PASSES ("slices-to-split"),
                 MOP_RULES ({ "Concat(tail, head:VariadicSplit)", swapped_pieces },
                            { "Roll(inner:Roll(_, const, const), const, const)", two_rolls }));
