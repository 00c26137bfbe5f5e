/* OpenVINO's kernel for rotary embeddings takes each row for two equal halves, and reads a cosine
 * and a sine for each of its elements. It is chosen without asking whether that holds. */
#include "elements/guards/guard.h"

static gboolean
fits_kernel (const MopNode *sum, const MopValue *turned)
{
  const MopValue *row = sum->outputs;

  for (guint i = 0; i < 4; i++)
    {
      const MopValue *factor = mop_input (mop_input (sum, i / 2)->node, i % 2);

      if (mop_rank (factor) > 0 && mop_size_of (factor, -1) == 1)
        return FALSE;
    }
  for (gint axis = -mop_rank (turned); axis < 0 && mop_rank (turned) == mop_rank (row); axis++)
    if (mop_size_of (turned, axis) == 1 && mop_size_of (row, axis) > 1)
      return FALSE;
  return mop_size_of (turned, -1) == 2 * mop_size_of (mop_input (turned->node, 0), -1);
}

static MopValue *
keep_terms_apart (MopBuilder *b, const MopMatch *m)
{
  if (fits_kernel (mop_root (m), mop_bound (m, "turned")))
    return mop_decline (m, "the kernel gets this one right");
  return mop_rebuild_behind_barrier (b, mop_root (m), 0);
}

/* The runtime divides by multiplying with the reciprocal. */
#define SCALED "Multiply|Divide*"
#define TURNED "turned:Concat*(Negative|" SCALED ", _)"

MOP_DEFINE_GUARD (rotations, "guard-rotations",
                  "Keep what only resembles a rotary embedding out of OpenVINO's kernel for those",
                  MOP_FAULT ("A rotary embedding gives garbage if its halves differ in size, or an "
                             "operand is broadcast along them."),
                  MOP_RULES ({ "Add(" SCALED ", " SCALED "(" TURNED ", _))", keep_terms_apart },
                             { "Add(" SCALED ", " SCALED "(Reshape*(" TURNED ", _), _))",
                               keep_terms_apart }));
