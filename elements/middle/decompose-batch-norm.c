/* With constant statistics, batch normalization is a scale and a shift, which later passes fold. */

#include "core/rewrite/pass.h"

static MopValue *
to_scale_and_shift (MopBuilder *b, const MopMatch *m)
{
  const MopNode *node = mop_root (m);
  MopValue *x = mop_input (node, 0), *wide[4];
  /* Half precision cannot hold the usual epsilons. */
  MopDType dtype = x->dtype == MOP_F64 ? MOP_F64 : MOP_F32;

  if (mop_rank (x) < 2)
    return mop_decline (m, "the rank is unknown");
  for (guint i = 0; i < G_N_ELEMENTS (wide); i++)
    wide[i] = mop_materialize (b, mop_cast (b, mop_input (node, i + 1), dtype));

  MopValue *gamma = wide[0], *beta = wide[1], *mean = wide[2], *variance = wide[3];
  gdouble epsilon = MOP_ATTRS (node, BatchNormInference)->epsilon;
  MopValue *scale = mop_divide (b, gamma, mop_sqrt (b, mop_affine (b, variance, 1, epsilon)));
  MopValue *shift = mop_subtract (b, beta, mop_multiply (b, mean, scale));
  gint64 sizes[MOP_MAX_RANK];

  for (gint axis = 0; axis < mop_rank (x); axis++)
    sizes[axis] = axis == 1 ? mop_size_of (gamma, 0) : 1;

  MopValue *target = mop_vector (b, (MopInts){ sizes, mop_rank (x) });

  scale = mop_cast (b, mop_reshape (b, scale, target, FALSE), x->dtype);
  shift = mop_cast (b, mop_reshape (b, shift, target, FALSE), x->dtype);
  return mop_add (b, mop_multiply (b, x, scale), shift);
}

MOP_DEFINE_PASS (decompose_batch_norm, "decompose-batch-norm",
                 "Turn batch normalization into Multiply and Add",
                 .run_before = MOP_PASSES ("merge-linear-steps"),
                 MOP_RULES ({ "BatchNormInference(_, known, known, known, known)",
                              to_scale_and_shift }));
