/* OpenVINO's SoftPlus is right to about 1e-6, so far below zero it has no right digit, and may be
 * negative. There the series of log (1 + e), with e = exp (x), takes its place. */
#include "elements/guards/guard.h"

/* Where the two are about as exact. */
#define SEAM (-4)

static gboolean
stays_above_seam (const MopValue *x)
{
  gdouble least;

  for (guint i = 0; i < 2 && mop_value_is (x, MOP_OP_Maximum); i++)
    if (mop_value_get_float (mop_input (x->node, i), &least) && least >= SEAM)
      return TRUE;
  return FALSE;
}

static MopValue *
mend_tail (MopBuilder *b, const MopMatch *m)
{
  MopValue *x = mop_bound (m, "x");

  if (stays_above_seam (x))
    return NULL;

  MopValue *seam = mop_scalar_like (b, x, SEAM), *e = mop_exp (b, x);
  MopValue *series = mop_affine (b, mop_multiply (b, e, mop_affine (b, e, 1.0 / 3, -0.5)), 1, 1);

  return mop_select (b, mop_less (b, x, seam), mop_multiply (b, e, series),
                     mop_soft_plus (b, mop_maximum (b, seam, x)));
}

MOP_DEFINE_GUARD (soft_plus, "guard-soft-plus", "Compute SoftPlus far below zero from its series",
                  MOP_FAULT ("SoftPlus far below zero loses all precision, and may be negative."),
                  MOP_RULES ({ "SoftPlus(x)", mend_tail }));
