/* Layers that slide a window over an image, or resize one. */
#include "frontend/caffe/caffe.h"

#define MAX_PYRAMID_HEIGHT 16

/* A number for each of @n axes: from NAME_h and NAME_w, or from @name, which has one or all. */
static MopInts
get_per_axis (MopCall *call, const char *name, const char *stem, guint n, gint64 fallback)
{
  const char *height = mop_raw_printf (call->model, "%s_h", stem);
  const char *width = mop_raw_printf (call->model, "%s_w", stem);
  MopInts list;

  if (mop_has_attr (call, height) || mop_has_attr (call, width))
    {
      gint64 pair[] = { mop_get_int (call, height, fallback), mop_get_int (call, width, fallback) };

      list = (MopInts){ mop_raw_memdup (call->model, pair, sizeof pair), 2 };
    }
  else
    list = mop_get_ints (call, name, mop_repeat (call->b, fallback, 1));

  if (list.n == 1)
    list = mop_repeat (call->b, list.at[0], n);
  else if (list.n != n)
    mop_fail (call->b, "its %s has %u entries, for %u axes", stem, list.n, n);
  for (guint i = 0; i < list.n; i++)
    if (list.at[i] < (g_str_equal (stem, "pad") ? 0 : 1) || list.at[i] > G_MAXINT32)
      mop_fail (call->b, "its %s is missing or out of range", stem);
  return mop_builder_failed (call->b) ? mop_repeat (call->b, 1, n) : list;
}

static MopWindow
get_window (MopCall *call, guint n)
{
  MopInts pads = get_per_axis (call, "pad", "pad", n, 0);

  return (MopWindow){ get_per_axis (call, "stride", "stride", n, 1),
                      get_per_axis (call, "dilation", "dilation", n, 1), pads, pads };
}

/* Convolution */

typedef enum
{
  FORWARD,
  TRANSPOSED,
  DEPTHWISE,
} ConvolutionKind;

static MopValue *
convolve (MopBuilder *b, MopCall *call, MopValue *x)
{
  ConvolutionKind kind = call->row->variant;
  guint n = MAX (mop_rank (x) - 2, 0);
  MopInts kernel = get_per_axis (call, "kernel_size", "kernel", n, 0);
  gint64 in = mop_size_of (x, 1), out = mop_need_int (call, "num_output"), shape[MOP_MAX_RANK];
  gboolean biased = mop_get_bool (call, "bias_term", TRUE);
  MopConvolutionSpec spec = { get_window (call, n),
                              mop_get_int (call, "group", kind == DEPTHWISE ? out : 1) };

  if (spec.groups < 1)
    return mop_fail (b, "its group must be positive");
  shape[0] = kind == TRANSPOSED ? in : out;
  shape[1] = kind == TRANSPOSED ? out / spec.groups : in < 0 ? -1 : in / spec.groups;
  for (guint i = 0; i < n; i++)
    shape[i + 2] = kernel.at[i];

  mop_caffe_need_blobs (call, 1 + biased);
  spec.bias = biased ? mop_caffe_blob (call, 1, MOP_INTS (out)) : NULL;
  return (kind == TRANSPOSED ? mop_lower_transposed_convolution : mop_lower_convolution) (
      b, x, mop_caffe_blob (call, 0, (MopInts){ shape, n + 2 }), &spec);
}

/* All the axes before that of the channels are the batch. */
static MopValue *
convolve_from_axis (MopBuilder *b, MopCall *call, MopValue *x)
{
  gint64 axis = mop_caffe_get_axis (call, "axis", x, 1);
  MopValue *y;

  if (axis == 1)
    return convolve (b, call, x);
  if (axis == 0)
    return mop_drop_axes (b, convolve (b, call, mop_add_axes (b, x, MOP_INTS (0))), MOP_INTS (0));
  y = convolve (b, call, mop_lower_flatten (b, x, 0, axis));
  return mop_reshape (
      b, y, MOP_CONCAT (b, 0, mop_size_range (b, x, 0, axis), mop_size_range (b, y, 1, G_MAXINT64)),
      FALSE);
}

static MopValue *
translate_convolution (MopBuilder *b, MopCall *call)
{
  for (guint i = 0; i < call->n_outputs; i++)
    mop_give (call, i, convolve_from_axis (b, call, mop_caffe_bottom (call, i)));
  return NULL;
}

static MopValue *
pad_image (MopBuilder *b, MopValue *x, MopInts begin, MopInts end)
{
  if (mop_ints_all_are (begin, 0) && mop_ints_all_are (end, 0))
    return x;
  return mop_pad (b, x, MOP_VECTOR (b, 0, 0, begin.at[0], begin.at[1]),
                  MOP_VECTOR (b, 0, 0, end.at[0], end.at[1]), NULL, MOP_PAD_CONSTANT);
}

static MopValue *
translate_im2col (MopBuilder *b, MopCall *call)
{
  MopInts kernel = get_per_axis (call, "kernel_size", "kernel", 2, 0);
  MopWindow w = get_window (call, 2);
  MopValue *x = pad_image (b, mop_caffe_bottom (call, 0), w.pads_begin, w.pads_end);

  x = mop_extract_image_patches (b, x, kernel, w.strides, w.dilations, MOP_AUTO_PAD_VALID);
  return mop_shuffle_channels (b, x, 1, kernel.at[0] * kernel.at[1]);
}

/* Pooling */

/* Caffe rounds up, and drops a last window that starts in the padding only if there is padding. */
static MopRounding
rounding_up (MopInts pads)
{
  return mop_ints_all_are (pads, 0) ? MOP_ROUNDING_CEIL : MOP_ROUNDING_CEIL_TORCH;
}

static MopPoolKind
get_pool_kind (MopCall *call)
{
  return mop_caffe_get_enum (call, "pool", "MAX AVE", 0, 0) ? MOP_POOL_AVERAGE : MOP_POOL_MAX;
}

/* Gives the second top: where each maximum stands in its own channel. */
static MopValue *
pool_with_mask (MopBuilder *b, MopCall *call, MopValue *x, const MopPoolSpec *spec)
{
  MopValue *positions, *y = mop_lower_max_pool (b, x, spec, &positions);
  MopValue *area = mop_multiply (b, mop_size (b, x, 2), mop_size (b, x, 3));
  MopValue *planes =
      mop_iota (b, mop_multiply (b, mop_size (b, x, 0), mop_size (b, x, 1)), MOP_I64);

  planes = mop_reshape (
      b, planes, MOP_CONCAT (b, 0, mop_size_range (b, x, 0, 2), MOP_VECTOR (b, 1, 1)), FALSE);
  mop_give (call, 1,
            mop_cast (b, mop_subtract (b, positions, mop_multiply (b, planes, area)), x->dtype));
  return y;
}

static MopValue *
translate_pooling (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_caffe_bottom (call, 0);
  MopPoolSpec spec = { get_pool_kind (call), .window = get_window (call, 2),
                       .count_padding = TRUE };
  gboolean ceil_mode = mop_get_bool (call, "ceil_mode", TRUE);

  if (mop_caffe_get_enum (call, "round_mode", "CEIL FLOOR", 0, !ceil_mode) == 0)
    spec.rounding = rounding_up (spec.window.pads_begin);
  if (mop_get_bool (call, "global_pooling", FALSE))
    return mop_lower_pool (b, x, &spec);

  spec.kernel = get_per_axis (call, "kernel_size", "kernel", 2, 0);
  if (spec.kind == MOP_POOL_MAX && mop_wants_output (call, 1))
    return pool_with_mask (b, call, x, &spec);
  return mop_lower_pool (b, x, &spec);
}

static MopValue *
pool_into_bins (MopBuilder *b, MopValue *x, MopPoolKind kind, gint64 bins)
{
  gint64 kernel[2], pads[2];
  MopInts k = { kernel, 2 }, p = { pads, 2 };

  mop_rely_on (b, mop_sizes (b, x, MOP_INTS (2, 3)));
  for (guint i = 0; i < 2; i++)
    {
      gint64 size = mop_need_size (b, x, i + 2);

      kernel[i] = (size + bins - 1) / bins;
      pads[i] = (kernel[i] * bins - size + 1) / 2;
    }
  return mop_lower_pool (
      b, x,
      &(MopPoolSpec){ kind, k, { k, .pads_begin = p, .pads_end = p }, rounding_up (p), TRUE });
}

static MopValue *
translate_spp (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_caffe_bottom (call, 0), *levels[MAX_PYRAMID_HEIGHT];
  gint64 height = mop_need_int (call, "pyramid_height");
  MopPoolKind kind = get_pool_kind (call);

  if (height < 1 || height > MAX_PYRAMID_HEIGHT)
    return mop_fail (b, "its pyramid_height must be from 1 to %d", MAX_PYRAMID_HEIGHT);
  if (height == 1)
    return pool_into_bins (b, x, kind, 1);
  for (gint64 i = 0; i < height; i++)
    levels[i] = mop_lower_rows (b, pool_into_bins (b, x, kind, (gint64)1 << i));
  return mop_concat (b, levels, height, 1);
}

/* Resizing */

static MopValue *
image_size (MopBuilder *b, MopValue *x)
{
  return mop_sizes (b, x, MOP_INTS (2, 3));
}

/* That of the second bottom, or the one that two settings give, or NULL. */
static MopValue *
get_output_size (MopBuilder *b, MopCall *call)
{
  gint64 height = mop_get_int (call, "height", 0), width = mop_get_int (call, "width", 0);

  if (mop_caffe_count_bottoms (call) > 1)
    return image_size (b, mop_caffe_bottom (call, 1));
  return height || width ? MOP_VECTOR (b, height, width) : NULL;
}

/* DeepLab's. Its factors apply to the steps between pixels, and its pads crop. */
static MopValue *
translate_interp (MopBuilder *b, MopCall *call)
{
  gint64 shrink = mop_get_int (call, "shrink_factor", 1),
         zoom = mop_get_int (call, "zoom_factor", 1);
  MopValue *x =
      pad_image (b, mop_caffe_bottom (call, 0), mop_repeat (b, mop_get_int (call, "pad_beg", 0), 2),
                 mop_repeat (b, mop_get_int (call, "pad_end", 0), 2));
  MopResizeSpec spec = { MOP_RESIZE_LINEAR, MOP_RESIZE_ALIGN_CORNERS, .axes = MOP_INTS (2, 3),
                         .sizes = get_output_size (b, call) };

  if (shrink < 1 || zoom < 1)
    return mop_fail (b, "its factors must be positive");
  if (!spec.sizes || shrink > 1 || zoom > 1)
    {
      MopValue *steps = mop_affine (b, image_size (b, x), 1, -1);

      spec.sizes = mop_affine (b, mop_divide (b, steps, mop_index (b, shrink)), (gdouble)zoom, 1);
    }
  return mop_lower_resize (b, x, &spec);
}

/* FlowNet's. */
static MopValue *
translate_resample (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_caffe_bottom (call, 0);
  gdouble factor = mop_get_float (call, "factor", 1);
  MopResizeSpec spec = {
    .filter = mop_caffe_get_enum (call, "type", "NEAREST LINEAR CUBIC", 1, MOP_RESIZE_LINEAR),
    .coordinates = MOP_RESIZE_HALF_PIXEL,
    .nearest = MOP_NEAREST_ROUND_PREFER_CEIL,
    .axes = MOP_INTS (2, 3),
    .sizes = get_output_size (b, call),
    .cubic_a = -0.5,
  };

  spec.exclude_outside = spec.filter != MOP_RESIZE_NEAREST;
  spec.antialias = mop_get_bool (call, "antialias", TRUE) && spec.filter != MOP_RESIZE_NEAREST;
  if (!spec.sizes)
    spec.sizes =
        mop_cast (b, mop_affine (b, mop_cast (b, image_size (b, x), MOP_F32), factor, 0), MOP_I64);
  return mop_lower_resize (b, x, &spec);
}

/* SegNet's puts each number back where a pooling's mask says that it came from. */
static MopValue *
unpool (MopBuilder *b, MopValue *x, MopValue *mask, MopValue *sizes)
{
  MopValue *planes = mop_size_range (b, x, 0, 2);
  MopValue *area = mop_reduce_prod (b, sizes, MOP_VECTOR (b, 0), TRUE);
  MopValue *y = mop_scatter_elements_update (
      b, mop_full (b, MOP_CONCAT (b, 0, planes, area), x->dtype, 0),
      mop_cast (b, mop_lower_flatten (b, mask, 2, 4), MOP_I32), mop_lower_flatten (b, x, 2, 4),
      mop_index (b, 2), MOP_SCATTER_NONE, TRUE);

  return mop_reshape (b, y, MOP_CONCAT (b, 0, planes, sizes), FALSE);
}

/* With one bottom it is Darknet's, which repeats each pixel. */
static MopValue *
translate_upsample (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_caffe_bottom (call, 0);
  MopInts scale = get_per_axis (call, "scale", "scale", 2, 2);
  MopValue *sizes = mop_multiply (b, image_size (b, x), mop_vector (b, scale));

  if (mop_caffe_count_bottoms (call) == 1)
    return mop_lower_resize (b, x,
                             &(MopResizeSpec){ MOP_RESIZE_NEAREST, MOP_RESIZE_ASYMMETRIC,
                                               MOP_NEAREST_FLOOR, MOP_INTS (2, 3), sizes });

  sizes = mop_subtract (b, sizes,
                        MOP_VECTOR (b, mop_get_bool (call, "pad_out_h", FALSE),
                                    mop_get_bool (call, "pad_out_w", FALSE)));
  if (mop_has_attr (call, "upsample_h"))
    sizes = mop_vector (b, get_per_axis (call, "upsample", "upsample", 2, 0));
  return unpool (b, x, mop_caffe_bottom (call, 1), sizes);
}

const MopTranslator mop_caffe_windows[] = {
  { "Convolution", 0, translate_convolution, FORWARD, .harmless = "force_nd_im2col" },
  { "ConvolutionDepthwise", 0, translate_convolution, DEPTHWISE },
  { "Deconvolution", 0, translate_convolution, TRANSPOSED, .harmless = "force_nd_im2col" },
  { "DepthwiseConvolution", 0, translate_convolution, DEPTHWISE },
  { "Im2col", 0, translate_im2col, .harmless = "force_nd_im2col" },
  { "Interp", 0, translate_interp },
  { "Pooling", 0, translate_pooling },
  { "Resample", 0, translate_resample },
  { "SPP", 0, translate_spp },
  { "Upsample", 0, translate_upsample },
  { NULL },
};
