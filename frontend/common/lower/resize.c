/* Interpolate does the common cases. Every filter here is separable, so any other axis is resampled
 * on its own, in resample.c. */
#include "frontend/common/lower/resize.h"

#include <math.h>

#include "frontend/common/lower/quantization.h"

/* A multiple of this times a size is a whole number, or plainly short of one. */
#define EXACT_FRACTION 0x1p-8

static gboolean
stays_the_same (const MopValue *x, const MopResizeSpec *spec, guint index)
{
  MopDim sizes[MOP_SMALL_COUNT];
  MopFloats numbers, ends;

  if (spec->coordinates == MOP_RESIZE_CROP
      && !(mop_value_get_floats (spec->region_begin, &numbers) && numbers.at[index] == 0
           && mop_value_get_floats (spec->region_end, &ends) && ends.at[index] == 1))
    return FALSE;
  if (spec->scales)
    return mop_value_get_floats (spec->scales, &numbers) && numbers.at[index] == 1;
  if (mop_value_get_elements (spec->sizes, sizes) <= (gint)index)
    return FALSE;

  /* An image may be fed at another size later; a constant batch or depth only repeats the input's.
   */
  gint64 axis = spec->axes.at[index];
  gboolean is_depth =
      axis == mop_rank (x) - 1 && index > 1 && !mop_dim_equal (sizes[1], mop_dim_of (x, 1));
  gboolean is_spatial = spec->axes.n < (guint)mop_rank (x) || (axis >= 2 && !is_depth);

  return (is_spatial ? mop_dim_same : mop_dim_equal) (sizes[index], mop_dim_of (x, axis));
}

static gboolean
suits_interpolate (const MopValue *x, const MopResizeSpec *spec)
{
  gboolean is_cubic = spec->filter == MOP_RESIZE_CUBIC;

  return (is_cubic ? mop_rank (x) == 4 : mop_rank (x) >= 3 && mop_rank (x) <= 5)
         && (mop_dtype_is_float (x->dtype) || x->dtype == MOP_U8 || x->dtype == MOP_I8)
         && spec->coordinates <= MOP_RESIZE_ALIGN_CORNERS && !(spec->sizes && spec->scales)
         && !spec->antialias && !(is_cubic && spec->exclude_outside);
}

/* Resizes the axes that @chosen, a set of bits, picks from those of @spec. */
static MopValue *
interpolate (MopBuilder *b, MopValue *x, const MopResizeSpec *spec, guint chosen,
             gboolean channels_last)
{
  static const MopInterpolation modes[] = { MOP_INTERPOLATE_NEAREST, MOP_INTERPOLATE_LINEAR_ONNX,
                                            MOP_INTERPOLATE_CUBIC };
  gint64 indices[MOP_MAX_RANK], axes[MOP_MAX_RANK];
  gint rank = mop_rank (x);
  guint n = 0;

  for (guint i = 0; i < spec->axes.n; i++)
    if (chosen & 1U << i)
      {
        indices[n] = i;
        axes[n++] = spec->axes.at[i] + channels_last;
      }
  if (n == 0)
    return x;

  MopValue *target = spec->sizes ? spec->sizes : mop_cast (b, spec->scales, MOP_F32);
  MopInts no_pads = mop_repeat (b, 0, rank);

  if (n < spec->axes.n)
    target = mop_take (b, target, mop_vector (b, (MopInts){ indices, n }), 0);
  x = mop_interpolate (
      b, mop_enter_layout (b, x, rank, channels_last), target, mop_vector (b, (MopInts){ axes, n }),
      modes[spec->filter], spec->sizes ? MOP_TARGET_SIZES : MOP_TARGET_SCALES,
      (MopCoordinates)spec->coordinates, spec->nearest, FALSE, no_pads, no_pads, spec->cubic_a);
  return mop_leave_layout (b, x, rank, channels_last);
}

/* Interpolate takes a size that falls just short of a whole number for that number, as with 6 times
 * 0.333333. */
static gboolean
may_fall_short (const MopResizeSpec *spec, guint index)
{
  MopFloats scales;

  return spec->scales
         && !(mop_value_get_floats (spec->scales, &scales)
              && fmod (scales.at[index], EXACT_FRACTION) == 0);
}

/* Whether one output may be taken for two, where a lone one lies elsewhere. */
static gboolean
may_hide_lone_output (const MopResizeSpec *spec, guint index)
{
  MopFloats scales;

  if (spec->coordinates != MOP_RESIZE_PYTORCH_HALF_PIXEL
      || !mop_value_get_floats (spec->scales, &scales))
    return FALSE;

  gdouble size = (gfloat)(round (2 / scales.at[index]) * scales.at[index]);

  return size < 2 && size > 2 - EXACT_FRACTION;
}

/* Aligned corners need no scale. Other samples lie in the same places whatever the size, so what
 * is too much is cut off. */
static MopValue *
interpolate_rounding_down (MopBuilder *b, MopValue *x, const MopResizeSpec *spec, guint chosen,
                           gboolean channels_last)
{
  MopResizeSpec sized = *spec;
  guint doubtful = 0;

  for (guint i = 0; i < spec->axes.n; i++)
    doubtful |= (guint)may_fall_short (spec, i) << i & chosen;
  if (doubtful == 0)
    return interpolate (b, x, spec, chosen, channels_last);

  sized.sizes = mop_multiply (b, mop_cast (b, mop_sizes (b, x, spec->axes), MOP_F32),
                              mop_cast (b, spec->scales, MOP_F32));
  sized.sizes = mop_cast (b, mop_floor (b, sized.sizes), MOP_I64);
  if (spec->coordinates == MOP_RESIZE_ALIGN_CORNERS)
    return interpolate (b, x, &sized, chosen, channels_last);
  x = interpolate (b, x, spec, chosen, channels_last);
  for (guint i = 0; i < spec->axes.n; i++)
    if (doubtful & 1U << i)
      x = mop_slice (b, x, MOP_VECTOR (b, 0), mop_narrow (b, sized.sizes, 0, i, i + 1),
                     MOP_VECTOR (b, 1), MOP_VECTOR (b, spec->axes.at[i]));
  return x;
}

static MopValue *
resize (MopBuilder *b, MopValue *x, const MopResizeSpec *spec)
{
  guint changing = 0, native = 0;

  for (guint i = 0; i < spec->axes.n; i++)
    if (!stays_the_same (x, spec, i))
      changing |= 1U << spec->axes.at[i];
    else if (spec->sizes && !spec->scales && spec->filter == MOP_RESIZE_NEAREST)
      {
        /* Only this filter can resize a batch or a depth, which the source would do at other sizes.
         */
        MopValue *size = mop_cast (b, mop_take (b, spec->sizes, mop_index (b, i), 0), MOP_I64);

        mop_rely_on (b, mop_equal (b, size, mop_size (b, x, spec->axes.at[i])));
      }

  gboolean channels_last = (changing & 2) && !(changing & 1U << (mop_rank (x) - 1));
  gint64 first_native = !suits_interpolate (x, spec) ? MOP_MAX_RANK : channels_last ? 1 : 2;

  for (guint i = 0; i < spec->axes.n; i++)
    if (changing & 1U << spec->axes.at[i])
      {
        if (spec->axes.at[i] >= first_native && !may_hide_lone_output (spec, i))
          native |= 1U << i;
        else
          x = mop_resample_axis (b, x, spec, i);
      }
  return interpolate_rounding_down (b, x, spec, native, channels_last);
}

static void
check_length (MopBuilder *b, const char *name, const MopValue *vector, guint n)
{
  MopShapeBuffer merged;

  if (vector && !mop_shape_merge (vector->shape, MOP_SHAPE (mop_dim (n)), &merged))
    mop_fail (b, "the %s are %s, but there are %u axes to resize", name, mop_type_text (b, vector),
              n);
}

/* Checks @spec, and makes its axes a list of non-negative ones in @axes. */
static gboolean
complete (MopBuilder *b, const MopValue *x, MopResizeSpec *spec, gint64 *axes)
{
  guint n = spec->axes.n ? spec->axes.n : (guint)MAX (mop_rank (x), 1), seen = 0;
  MopFloats scales = { 0 };

  for (guint i = 0; i < n && !mop_builder_failed (b); i++)
    {
      gint64 axis = mop_need_axis (b, spec->axes.n ? spec->axes.at[i] : i, mop_need_rank (b, x));

      if (seen & 1U << axis)
        mop_fail (b, "axis %" G_GINT64_FORMAT " is listed twice", axis);
      else
        axes[i] = axis;
      seen |= 1U << axis;
    }
  spec->axes = (MopInts){ axes, n };
  spec->antialias = spec->antialias && spec->filter != MOP_RESIZE_NEAREST;

  if (!spec->sizes && !spec->scales)
    mop_fail (b, "it has neither sizes nor scales");
  if (spec->coordinates == MOP_RESIZE_CROP && !(spec->region_begin && spec->region_end))
    mop_fail (b, "it has no region to crop");
  check_length (b, "sizes", spec->sizes, n);
  check_length (b, "scales", spec->scales, n);
  check_length (b, "region's starts", spec->region_begin, n);
  check_length (b, "region's ends", spec->region_end, n);
  if (mop_value_get_floats (spec->scales, &scales))
    for (guint i = 0; i < scales.n; i++)
      if (!(scales.at[i] > 0))
        mop_fail (b, "a scale of %g is not a positive number", scales.at[i]);
  return !mop_builder_failed (b);
}

MopValue *
mop_lower_resize (MopBuilder *b, MopValue *x, const MopResizeSpec *spec)
{
  MopResizeSpec full = *spec;
  gint64 axes[MOP_MAX_RANK];

  if (!complete (b, x, &full, axes))
    return mop_fail (b, "the resize is malformed");
  if (full.filter == MOP_RESIZE_NEAREST || mop_dtype_is_float (x->dtype))
    return resize (b, x, &full);
  return mop_saturate (b, resize (b, mop_cast (b, x, MOP_F32), &full), x->dtype);
}
