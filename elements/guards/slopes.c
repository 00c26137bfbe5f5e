/* OpenVINO makes a PRelu of the sum of its two halves. A vector of slopes then runs along axis 1 if
 * the sizes match, and no slopes can make x larger. */
#include "elements/guards/guard.h"

/* The most steps from x to the negative half in any spelling, as in (x - Abs(x)) * slope * 0.5. */
#define MAX_STEPS_TO_HALF 4

static gboolean
is_sloped_half (const MopValue *half, const MopValue *x)
{
  gboolean has_slopes = FALSE;

  for (guint n = 0; n <= MAX_STEPS_TO_HALF && half; n++)
    {
      const MopNode *step = half->node;

      if (mop_input (step, 0) == x || mop_input (step, 1) == x)
        return has_slopes;
      for (guint i = 0; i < step->n_inputs && step->op == MOP_OP_Multiply; i++)
        has_slopes |= mop_input (step, i)->tensor && mop_input (step, i)->tensor->count > 1;
      half = mop_step_operand (step, MOP_ELEMENTWISE);
    }
  return FALSE;
}

static MopValue *
keep_halves_apart (MopBuilder *b, const MopMatch *m)
{
  MopValue *half = mop_bound (m, "half");

  if (!is_sloped_half (half, mop_bound (m, "x")))
    return NULL;
  return mop_rebuild_behind_barrier (b, mop_root (m), mop_input (mop_root (m), 0) == half);
}

MOP_DEFINE_GUARD (
    slopes, "guard-slopes",
    "Keep OpenVINO from making a PRelu whose slopes it would apply along another axis",
    MOP_FAULT ("The slopes of a decomposed PRelu are always applied along the channels."),
    MOP_RULES ({ "Add|Subtract(Relu*(x), half)", keep_halves_apart }));
