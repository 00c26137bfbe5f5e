/* Resize and Upsample. */
#include "frontend/common/lower/lower.h"
#include "frontend/onnx/onnx.h"

/* Before opset 11 there was one way to place the samples. */
static MopValue *
resize_plainly (MopCall *call, MopValue *scales)
{
  MopResizeSpec spec = {
    .filter = mop_get_choice (call, "mode", "nearest linear bilinear", 0) ? MOP_RESIZE_LINEAR
                                                                          : MOP_RESIZE_NEAREST,
    .coordinates = MOP_RESIZE_ASYMMETRIC,
    .nearest = MOP_NEAREST_SIMPLE,
    .scales = scales,
  };

  return mop_lower_resize (call->b, mop_arg (call, 0), &spec);
}

static MopValue *
translate_upsample_1 (MopBuilder *b, MopCall *call)
{
  MopFloats scales = MOP_FLOATS (1, 1, mop_need_float (call, "height_scale"),
                                 mop_need_float (call, "width_scale"));

  return resize_plainly (call, mop_float_vector (b, MOP_F32, scales));
}

static MopValue *
translate_upsample_7 (MopBuilder *b, MopCall *call)
{
  return resize_plainly (call, mop_float_vector (b, MOP_F32, mop_get_floats (call, "scales")));
}

static MopValue *
translate_upsample_9 (MopBuilder *b, MopCall *call)
{
  return resize_plainly (call, mop_arg (call, 1));
}

/* An empty tensor stands for an operand that is left out. */
static MopValue *
filled_arg (MopCall *call, guint index)
{
  MopValue *value = mop_optional_arg (call, index);

  return value && mop_dim_is (mop_shape_count (value->shape), 0) ? NULL : value;
}

/* Scales all the axes alike, so that the result just fits the sizes or just covers them. */
static void
keep_aspect_ratio (MopBuilder *b, MopValue *x, MopResizeSpec *spec, gboolean cover)
{
  MopValue *from =
      mop_cast (b, spec->axes.n ? mop_sizes (b, x, spec->axes) : mop_shape (b, x), MOP_F32);
  MopValue *ratios = mop_divide (b, mop_cast (b, spec->sizes, MOP_F32), from);
  MopValue *scale = (cover ? mop_reduce_max : mop_reduce_min) (b, ratios, MOP_VECTOR (b, 0), FALSE);

  spec->scales = mop_broadcast (b, scale, mop_shape (b, from), MOP_BROADCAST_NUMPY);
  spec->sizes = mop_cast (b, mop_affine (b, mop_multiply (b, from, scale), 1, 0.5), MOP_I64);
}

static MopValue *
translate_resize (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_arg (call, 0);
  guint policy =
      mop_get_choice (call, "keep_aspect_ratio_policy", "stretch not_larger not_smaller", 0);
  MopResizeSpec spec = {
    .filter = mop_get_choice (call, "mode", "nearest linear cubic", 0),
    .coordinates = mop_get_choice (call, "coordinate_transformation_mode",
                                   "half_pixel pytorch_half_pixel asymmetric tf_half_pixel_for_nn "
                                   "align_corners half_pixel_symmetric tf_crop_and_resize",
                                   0),
    .nearest =
        mop_get_choice (call, "nearest_mode", "round_prefer_floor round_prefer_ceil floor ceil", 0),
    .axes = mop_get_ints (call, "axes", MOP_NO_INTS),
    .sizes = filled_arg (call, 3),
    .cubic_a = mop_get_float (call, "cubic_coeff_a", -0.75),
    .antialias = mop_get_bool (call, "antialias", FALSE),
    .exclude_outside = mop_get_bool (call, "exclude_outside", FALSE),
    .outside = mop_get_float (call, "extrapolation_value", 0),
  };

  if (!spec.sizes)
    spec.scales = filled_arg (call, 2);
  else if (policy != 0)
    keep_aspect_ratio (b, x, &spec, policy == 2);
  if (spec.coordinates == MOP_RESIZE_CROP)
    {
      spec.region_begin = mop_split (b, mop_arg (call, 1), mop_index (b, 0), 2);
      spec.region_end = mop_sibling (b, spec.region_begin, 1);
    }
  return mop_lower_resize (b, x, &spec);
}

const MopTranslator mop_onnx_resizing[] = {
  { "Resize", 10, translate_upsample_9 },  { "Resize", 11, translate_resize },
  { "Upsample", 1, translate_upsample_1 }, { "Upsample", 7, translate_upsample_7 },
  { "Upsample", 9, translate_upsample_9 }, { NULL },
};
