/* Convolution, pooling and resizing. */
#include "frontend/mxnet/mxnet.h"

static MopWindow
get_window (MopCall *call)
{
  MopInts pads = mop_get_ints (call, "pad", MOP_NO_INTS);

  return (MopWindow){
    .strides = mop_get_ints (call, "stride", MOP_NO_INTS),
    .dilations = mop_get_ints (call, "dilate", MOP_NO_INTS),
    .pads_begin = pads,
    .pads_end = pads,
    .channels_last = mop_get_choice (call, "layout", "NCW NCHW NCDHW NWC NHWC NDHWC", 0) >= 3,
  };
}

/* Fills in @spec, and returns the filter, which is operand @index. Any bias follows it. */
static MopValue *
get_filter (MopCall *call, guint index, gboolean transposed, MopConvolutionSpec *spec)
{
  MopBuilder *b = call->b;
  MopInts kernel = mop_mxnet_need_sizes (call, "kernel", 0);
  gint64 out = mop_need_int (call, "num_filter");
  MopValue *filter;
  gboolean fits;

  *spec = (MopConvolutionSpec){ get_window (call), mop_get_int (call, "num_group", 1) };
  if (!mop_get_bool (call, "no_bias", transposed))
    spec->bias = mop_arg (call, index + 1);
  filter =
      mop_enter_layout (b, mop_arg (call, index), (gint)kernel.n + 2, spec->window.channels_last);

  fits = mop_rank (filter) == (gint)kernel.n + 2
         && mop_size_of (filter, transposed) * (transposed ? spec->groups : 1) == out;
  for (guint i = 0; i < kernel.n; i++)
    fits &= mop_size_of (filter, i + 2) == kernel.at[i];
  if (fits || !mop_shape_is_static (filter->shape))
    return filter;
  return mop_fail (b, "its weights, %s, do not fit its kernel and num_filter",
                   mop_type_text (b, filter));
}

static MopValue *
translate_convolution (MopBuilder *b, MopCall *call)
{
  MopConvolutionSpec spec;
  MopValue *filter = get_filter (call, 1, FALSE, &spec);

  return mop_lower_convolution (b, mop_arg (call, 0), filter, &spec);
}

static MopValue *
translate_deconvolution (MopBuilder *b, MopCall *call)
{
  MopInts target = mop_get_ints (call, "target_shape", MOP_NO_INTS);
  MopInts extra = mop_get_ints (call, "adj", MOP_NO_INTS);
  MopConvolutionSpec spec;
  MopValue *filter = get_filter (call, 1, TRUE, &spec);

  if (mop_ints_all_are (target, 0))
    spec.output_padding = extra;
  else
    {
      spec.output_sizes = mop_vector (b, target);
      spec.window.auto_pad = MOP_AUTO_PAD_SAME_LOWER;
      spec.window.pads_begin = spec.window.pads_end = MOP_NO_INTS;
    }
  return mop_lower_transposed_convolution (b, mop_arg (call, 0), filter, &spec);
}

static MopValue *
translate_deformable_convolution (MopBuilder *b, MopCall *call)
{
  gboolean modulated = call->row->variant;
  MopConvolutionSpec spec;
  MopValue *filter = get_filter (call, 2 + modulated, FALSE, &spec);

  return mop_lower_deformable_convolution (
      b, mop_arg (call, 0), filter, mop_arg (call, 1), modulated ? mop_arg (call, 2) : NULL,
      mop_get_int (call, "num_deformable_group", 1), !modulated, &spec);
}

/* Whether rounding up can add a window with nothing to average, to which MXNet gives 0. */
static gboolean
may_average_nothing (const MopPoolSpec *spec)
{
  const MopWindow *w = &spec->window;

  if (spec->kind != MOP_POOL_AVERAGE || spec->rounding != MOP_ROUNDING_CEIL)
    return FALSE;
  for (guint i = 0; i < spec->kernel.n; i++)
    {
      gint64 pad = i < w->pads_end.n && !spec->count_padding ? w->pads_end.at[i] : 0;

      if ((i < w->strides.n ? w->strides.at[i] : 1) > spec->kernel.at[i] - MAX (pad, 0))
        return TRUE;
    }
  return FALSE;
}

static MopValue *
translate_pooling (MopBuilder *b, MopCall *call)
{
  gboolean full = mop_get_choice (call, "pooling_convention", "valid full", 0);
  MopPoolSpec spec = {
    .kind = mop_get_choice (call, "pool_type", "max avg sum lp", MOP_POOL_MAX),
    .window = get_window (call),
    .rounding = full ? MOP_ROUNDING_CEIL : MOP_ROUNDING_FLOOR,
    .count_padding = mop_get_bool (call, "count_include_pad", TRUE),
    .power = mop_get_float (call, "p_value", 0),
  };

  /* MXNet takes no absolute value, which matters for odd powers. */
  if (spec.kind == MOP_POOL_NORM && spec.power == 1)
    spec.kind = MOP_POOL_SUM;
  if (spec.kind == MOP_POOL_NORM && spec.power != 2)
    return mop_refuse (b, "its p_value must be 1 or 2");
  if (mop_get_bool (call, "global_pool", FALSE))
    return mop_lower_pool (b, mop_arg (call, 0), &spec);

  spec.kernel = mop_mxnet_need_sizes (call, "kernel", 0);

  MopValue *y = mop_lower_pool (b, mop_arg (call, 0), &spec);

  return may_average_nothing (&spec)
             ? mop_select (b, mop_is_nan (b, y), mop_scalar_like (b, y, 0), y)
             : y;
}

static MopValue *
translate_adaptive_pooling (MopBuilder *b, MopCall *call)
{
  MopInts sizes = mop_get_ints (call, "output_size", MOP_NO_INTS);

  if (sizes.n < 2)
    sizes = mop_repeat (b, sizes.n > 0 ? sizes.at[0] : 1, 2);
  return mop_lower_adaptive_pool (b, mop_arg (call, 0), mop_vector (b, sizes), MOP_POOL_AVERAGE,
                                  NULL);
}

/* Resizing */

/* "bilinear" is a transposed convolution of each channel, with weights that training may change. */
static MopValue *
upsample_by_weights (MopBuilder *b, MopCall *call, gint64 scale)
{
  MopInts pads = mop_repeat (b, scale / 2, 2);
  MopValue *filter = mop_arg (call, 1);
  MopConvolutionSpec spec = { { mop_repeat (b, scale, 2), .pads_begin = pads, .pads_end = pads },
                              mop_need_size (b, filter, 0) };

  return mop_lower_transposed_convolution (b, mop_arg (call, 0), filter, &spec);
}

/* Every input grows to the size that the first one does. */
static MopValue *
translate_upsampling (MopBuilder *b, MopCall *call)
{
  gint64 scale = mop_mxnet_need_sizes (call, "scale", 1).at[0];
  gboolean summed = mop_get_choice (call, "multi_input_mode", "concat sum", 0);
  MopResizeSpec spec = { MOP_RESIZE_NEAREST, MOP_RESIZE_ASYMMETRIC, MOP_NEAREST_FLOOR,
                         MOP_INTS (2, 3) };
  MopValue *y = NULL;

  if (mop_get_choice (call, "sample_type", "nearest bilinear", 0))
    return upsample_by_weights (b, call, scale);
  spec.sizes = mop_affine (b, mop_sizes (b, mop_arg (call, 0), spec.axes), (gdouble)scale, 0);
  for (guint i = 0; i < call->n_args; i++)
    {
      MopValue *grown = mop_lower_resize (b, mop_arg (call, i), &spec);

      y = !y ? grown : summed ? mop_add (b, y, grown) : MOP_CONCAT (b, 1, y, grown);
    }
  return y;
}

static MopValue *
get_resized (MopBuilder *b, MopCall *call, gint64 axis, const char *size, const char *scale)
{
  MopValue *given = MOP_VECTOR (b, mop_get_int (call, size, 1));
  MopValue *own = mop_cast (b, mop_sizes (b, mop_arg (call, 0), MOP_INTS (axis)), MOP_F32);

  /* Without a scale for the height, MXNet ignores that for the width. */
  if (!mop_has_attr (call, scale) || !mop_has_attr (call, "scale_height"))
    return given;
  return mop_cast (b, mop_affine (b, own, mop_need_float (call, scale), 0), MOP_I64);
}

static MopValue *
translate_bilinear_resize (MopBuilder *b, MopCall *call)
{
  MopResizeSpec spec = {
    MOP_RESIZE_LINEAR,
    mop_get_bool (call, "align_corners", TRUE) ? MOP_RESIZE_ALIGN_CORNERS : MOP_RESIZE_HALF_PIXEL,
    .axes = MOP_INTS (2, 3),
    .sizes = MOP_CONCAT (b, 0, get_resized (b, call, 2, "height", "scale_height"),
                         get_resized (b, call, 3, "width", "scale_width")),
  };

  if (mop_get_choice (call, "mode", "size like", 0))
    spec.sizes = mop_sizes (b, mop_arg (call, 1), spec.axes);
  return mop_lower_resize (b, mop_arg (call, 0), &spec);
}

const MopTranslator mop_mxnet_windows[] = {
  { "Convolution", 0, translate_convolution },
  { "Deconvolution", 0, translate_deconvolution },
  { "Pooling", 0, translate_pooling, .harmless = "kernel" },
  { "UpSampling", 0, translate_upsampling, .harmless = "num_filter" },
  { "_contrib_AdaptiveAvgPooling2D", 0, translate_adaptive_pooling },
  { "_contrib_BilinearResize2D", 0, translate_bilinear_resize },
  { "_contrib_DeformableConvolution", 0, translate_deformable_convolution, FALSE },
  { "_contrib_ModulatedDeformableConvolution", 0, translate_deformable_convolution, TRUE,
    .harmless = "im2col_step" },
  { NULL },
};
