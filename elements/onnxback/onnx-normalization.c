#include "elements/onnxback/lowering.h"
#include "serializer/onnx/forms.h"

#include <math.h>

static MopValue *
mvn_in_steps (MopBuilder *b, const MopMatch *m)
{
  const MopMVNAttrs *attrs = MOP_ROOT_ATTRS (m, MVN);
  MopValue *x = MOP_OPERAND (m, 0), *axes = MOP_OPERAND (m, 1);

  if (mop_onnx_find_layer_axis (mop_root (m)) >= 0 || mop_onnx_is_instance_norm (mop_root (m)))
    return mop_decline (m, "ONNX has an op for these axes");

  /* The squares of half-precision numbers overflow. */
  MopValue *y = mop_cast (b, x, x->dtype == MOP_F64 ? MOP_F64 : MOP_F32);

  y = mop_subtract (b, y, mop_reduce_mean (b, y, axes, TRUE));
  if (attrs->normalize_variance)
    {
      MopValue *variance = mop_reduce_mean (b, mop_multiply (b, y, y), axes, TRUE);
      gdouble inside = attrs->eps_mode == MOP_EPS_INSIDE_SQRT ? attrs->eps : 0;

      y = mop_divide (b, y,
                      mop_affine (b, mop_sqrt (b, mop_affine (b, variance, 1, inside)), 1,
                                  attrs->eps - inside));
    }
  return mop_cast (b, y, x->dtype);
}

static MopValue *
group_norm (MopBuilder *b, const MopMatch *m)
{
  const MopGroupNormalizationAttrs *attrs = MOP_ROOT_ATTRS (m, GroupNormalization);
  MopValue *x = MOP_OPERAND (m, 0);

  if (mop_rank (x) == MOP_UNKNOWN_RANK)
    return mop_refuse_for_onnx (b, m, "with a known number of axes");

  MopValue *y = mop_reshape (b, x, MOP_VECTOR (b, 0, attrs->num_groups, -1), TRUE);

  y = mop_mvn (b, y, MOP_VECTOR (b, 2), TRUE, attrs->epsilon, MOP_EPS_INSIDE_SQRT);
  y = mop_reshape (b, y, mop_size_range (b, x, 0, mop_rank (x)), FALSE);
  y = mop_multiply (b, y, mop_along_axis (b, MOP_OPERAND (m, 1), 1, mop_rank (x)));
  return mop_add (b, y, mop_along_axis (b, MOP_OPERAND (m, 2), 1, mop_rank (x)));
}

static MopValue *
l2_norm (MopBuilder *b, const MopMatch *m)
{
  const MopNormalizeL2Attrs *attrs = MOP_ROOT_ATTRS (m, NormalizeL2);
  MopValue *x = MOP_OPERAND (m, 0), *axes = MOP_OPERAND (m, 1);

  if (attrs->eps_mode == MOP_EPS_MAX)
    return mop_divide (b, x,
                       mop_maximum (b, mop_reduce_l2 (b, x, axes, TRUE),
                                    mop_scalar_like (b, x, sqrt (attrs->eps))));

  MopValue *energy = mop_reduce_sum (b, mop_multiply (b, x, x), axes, TRUE);

  return mop_divide (b, x, mop_sqrt (b, mop_affine (b, energy, 1, attrs->eps)));
}

static MopValue *
lrn_within_channels (MopBuilder *b, const MopMatch *m)
{
  const MopLRNAttrs *attrs = MOP_ROOT_ATTRS (m, LRN);
  MopValue *x = MOP_OPERAND (m, 0);
  MopInts axes, pads = MOP_INTS (attrs->size / 2, attrs->size / 2);

  if (!mop_value_get_ints (MOP_OPERAND (m, 1), &axes) || mop_rank (x) != 4 || attrs->size % 2 == 0
      || !(mop_ints_equal (axes, MOP_INTS (1)) || mop_ints_equal (axes, MOP_INTS (2, 3))))
    return mop_refuse_for_onnx (b, m, "with an odd window over an image's channels or its plane");
  if (axes.n == 1)
    return mop_decline (m, "ONNX's runs across the channels too");

  MopValue *energy =
      mop_avg_pool (b, mop_multiply (b, x, x), MOP_INTS (1, 1), pads, pads, MOP_AUTO_PAD_EXPLICIT,
                    MOP_INTS (attrs->size, attrs->size), MOP_ROUNDING_FLOOR, FALSE);

  return mop_multiply (b, x,
                       mop_power (b, mop_affine (b, energy, attrs->alpha, attrs->bias),
                                  mop_scalar_like (b, x, -attrs->beta)));
}

MOP_DEFINE_PASS (onnx_normalization, "onnx-normalization",
                 "Decompose the normalizations that ONNX lacks", MOP_LOWERING,
                 MOP_RULES ({ "MVN", mvn_in_steps }, { "GroupNormalization", group_norm },
                            { "NormalizeL2", l2_norm }, { "LRN", lrn_within_channels }));
