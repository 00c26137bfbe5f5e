/* Two faults of OpenVINO's Interpolate. An axis that may meet one is padded until it cannot, or
 * else resampled by gathering. */
#include "elements/guards/guard.h"
#include "frontend/common/lower/resize.h"

/* A larger scale keeps no size but 1, where all samples are the same. */
#define LEAST_SAFE_SCALE 1.5
/* Scales nearer to 1 would need more pixels than this to change a size. */
#define MOST_LENGTHENED 64

static gboolean
describe (const MopNode *node, MopResizeSpec *spec)
{
  const MopInterpolateAttrs *attrs = MOP_ATTRS (node, Interpolate);
  gboolean has_sizes = attrs->shape_calculation_mode == MOP_TARGET_SIZES;

  *spec = (MopResizeSpec){
    .filter = attrs->mode == MOP_INTERPOLATE_NEAREST ? MOP_RESIZE_NEAREST
              : attrs->mode == MOP_INTERPOLATE_CUBIC ? MOP_RESIZE_CUBIC
                                                     : MOP_RESIZE_LINEAR,
    .coordinates = (MopResizeCoordinates)attrs->coordinate_transformation_mode,
    .nearest = attrs->nearest_mode,
    .sizes = has_sizes ? mop_input (node, 1) : NULL,
    .scales = has_sizes ? NULL : mop_input (node, 1),
    .cubic_a = attrs->cube_coeff,
  };
  return attrs->mode <= MOP_INTERPOLATE_CUBIC && !attrs->antialias && mop_rank (node->outputs) > 0
         && (spec->filter == MOP_RESIZE_NEAREST || mop_dtype_is_float (node->outputs->dtype))
         && mop_ints_all_are (attrs->pads_begin, 0) && mop_ints_all_are (attrs->pads_end, 0)
         && mop_value_get_ints (mop_input (node, 2), &spec->axes);
}

/* Whether an output may lie just where the nearest pixel changes. Interpolate's rounding errors
 * would then pick the wrong one. */
static gboolean
may_tie (const MopValue *x, const MopResizeSpec *spec, guint index)
{
  gboolean aligned = spec->coordinates == MOP_RESIZE_ALIGN_CORNERS;
  MopDim sizes[MOP_SMALL_COUNT], from = mop_dim_of (x, spec->axes.at[index]);

  if (spec->filter != MOP_RESIZE_NEAREST || aligned)
    return spec->filter == MOP_RESIZE_NEAREST;
  if (spec->nearest >= MOP_NEAREST_FLOOR || !spec->sizes)
    return FALSE;
  return mop_value_get_elements (spec->sizes, sizes) <= (gint)index
         || !(mop_dim_equal (sizes[index], mop_dim_multiply (from, mop_dim (2)))
              || mop_dim_equal (sizes[index], mop_dim_multiply (from, mop_dim (4))));
}

/* It copies an axis whose size stays the same, although a scale above 1 moves its samples. Scales
 * that are ratios of sizes do not do that. */
static gboolean
may_keep_size (const MopResizeSpec *spec, guint index)
{
  MopFloats scales;

  if (!spec->scales || spec->coordinates == MOP_RESIZE_ALIGN_CORNERS)
    return FALSE;
  if (mop_value_is_constant (spec->scales) && mop_value_get_floats (spec->scales, &scales))
    return scales.at[index] > 1 && scales.at[index] < LEAST_SAFE_SCALE;
  return !mop_follows_from_sizes (spec->scales);
}

/* Where no size at all changes, the frameworks copy too. */
static MopValue *
scales_in_effect (MopBuilder *b, MopValue *x, const MopResizeSpec *spec)
{
  MopValue *scales = mop_cast (b, spec->scales, MOP_F32);
  MopValue *sizes = mop_cast (b, mop_sizes (b, x, spec->axes), MOP_F32);
  MopValue *stays = mop_equal (b, mop_floor (b, mop_multiply (b, sizes, scales)), sizes);

  return mop_select (b, mop_reduce_logical_and (b, stays, MOP_VECTOR (b, 0), FALSE),
                     mop_scalar (b, MOP_F32, 1), scales);
}

/* A length from which on @scale changes every size. */
static gint64
least_safe_length (gdouble scale)
{
  return (gint64)(1 / (scale - 1)) + 2;
}

/* Whether lengthen_short_axes() suits all the @chosen axes. */
static gboolean
can_lengthen (MopBuilder *b, MopValue *x, const MopResizeSpec *spec, guint chosen)
{
  MopFloats scales;

  if (spec->filter == MOP_RESIZE_NEAREST || !mop_value_is_constant (spec->scales)
      || !mop_value_get_floats (spec->scales, &scales))
    return FALSE;
  for (guint i = 0; i < spec->axes.n; i++)
    if (chosen & 1U << i && least_safe_length (scales.at[i]) > MOST_LENGTHENED)
      return FALSE;
  return !mop_value_is_constant (mop_sizes (b, x, spec->axes));
}

/* Repeats the last pixel of an axis that is short enough to keep its size, which moves no sample,
 * and cuts off what that adds. At other static sizes the runtime drops both steps. The scales are
 * computed from then on, so the result is left alone. */
static MopValue *
lengthen_short_axes (MopBuilder *b, const MopNode *node, const MopResizeSpec *spec, guint chosen)
{
  MopValue *x = mop_input (node, 0), *shape = mop_shape (b, x);
  MopValue *scales = scales_in_effect (b, x, spec), *ends, *missing;
  gint64 least[MOP_MAX_RANK] = { 0 };
  MopFloats given;

  mop_value_get_floats (spec->scales, &given);
  for (guint i = 0; i < spec->axes.n; i++)
    if (chosen & 1U << i)
      least[(spec->axes.at[i] + mop_rank (x)) % mop_rank (x)] = least_safe_length (given.at[i]);
  ends = mop_multiply (b, mop_cast (b, mop_sizes (b, x, spec->axes), MOP_F32), scales);
  ends = mop_cast (b, mop_floor (b, ends), MOP_I64);
  missing = mop_maximum (b, mop_vector (b, (MopInts){ least, mop_rank (x) }), shape);
  /* An empty axis has no pixel to repeat. */
  missing =
      mop_multiply (b, mop_subtract (b, missing, shape), mop_minimum (b, shape, mop_index (b, 1)));
  x = mop_pad (b, x, mop_vector (b, mop_repeat (b, 0, mop_rank (x))), missing, NULL, MOP_PAD_EDGE);
  x = mop_rebuild (b, node, (MopValue *[]){ x, scales, mop_input (node, 2) });
  return mop_slice (b, x, mop_vector (b, mop_repeat (b, 0, spec->axes.n)), ends,
                    mop_vector (b, mop_repeat (b, 1, spec->axes.n)), mop_input (node, 2));
}

static MopValue *
gather_samples (MopBuilder *b, const MopMatch *m)
{
  MopValue *x = mop_bound (m, "x"), *operands[3];
  gint64 others[MOP_MAX_RANK];
  guint chosen = 0, n_others = 0;
  MopResizeSpec spec;

  if (!describe (mop_root (m), &spec))
    return NULL;
  for (guint i = 0; i < spec.axes.n; i++)
    if (may_tie (x, &spec, i) || may_keep_size (&spec, i))
      chosen |= 1U << i;
    else
      others[n_others++] = i;
  if (chosen == 0)
    return NULL;
  if (can_lengthen (b, x, &spec, chosen))
    return lengthen_short_axes (b, mop_root (m), &spec, chosen);

  if (spec.scales)
    spec.scales = scales_in_effect (b, x, &spec);
  for (guint i = 0; i < spec.axes.n; i++)
    if (chosen & 1U << i)
      x = mop_resample_axis (b, x, &spec, i);
  if (n_others == 0)
    return x;

  operands[0] = x;
  for (guint i = 1; i < G_N_ELEMENTS (operands); i++)
    operands[i] =
        mop_take (b, mop_input (mop_root (m), i), mop_vector (b, (MopInts){ others, n_others }), 0);
  return mop_rebuild (b, mop_root (m), operands);
}

MOP_DEFINE_GUARD (
    resizes, "guard-resizes",
    "Pad first, or resize by gathering, where Interpolate would take the wrong samples",
    MOP_FAULT ("Interpolate picks the wrong one of two nearest pixels, and ignores a "
               "scale that leaves a size as it is.",
               .in_reference_code = TRUE),
    MOP_RULES ({ "Interpolate(x, _, _)", gather_samples }));
