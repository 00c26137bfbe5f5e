/* Convolutions, products, pooling, normalization and resizing. Channels are always last. */
#include "frontend/tflite/tflite.h"

/* Of a pooling that looks at each place of its window with layers of its own. */
#define MAX_WINDOW 256

/* The options NAME_d, NAME_h and NAME_w, of which the last @n_axes exist. */
static MopInts
get_spatial (MopCall *call, const char *name, guint n_axes, gint64 fallback)
{
  gint64 *list = mop_raw_new0 (call->model, gint64, n_axes);

  for (guint i = 0; i < n_axes; i++)
    list[i] = mop_get_int (call, mop_raw_printf (call->model, "%s_%c", name, "dhw"[3 - n_axes + i]),
                           fallback);
  return (MopInts){ list, n_axes };
}

static MopWindow
get_window (MopCall *call, guint n_axes)
{
  gint64 padding = mop_get_int (call, "padding", 0);

  if (padding != 0 && padding != 1)
    mop_fail (call->b, "its padding is neither SAME nor VALID");
  return (MopWindow){
    .strides = get_spatial (call, "stride", n_axes, 0),
    .dilations = get_spatial (call, "dilation", n_axes, 1),
    .auto_pad = padding == 0 ? MOP_AUTO_PAD_SAME_UPPER : MOP_AUTO_PAD_VALID,
    .channels_last = TRUE,
  };
}

static MopValue *
get_bias (MopCall *call, guint index)
{
  MopValue *bias = mop_optional_arg (call, index);

  return bias ? mop_materialize (call->b, bias) : NULL;
}

static MopValue *
get_filter (MopCall *call, MopInts order)
{
  MopValue *filter = mop_arg (call, 1), *stored;

  if (mop_rank (filter) != (gint)order.n)
    return mop_fail (call->b, "its filter, %s, should have %u axes",
                     mop_type_text (call->b, filter), order.n);
  stored = mop_value_is_constant (filter) ? mop_permute_stored (call->b, filter, order) : NULL;
  return stored ? stored : mop_permute (call->b, filter, order);
}

/* The row's data is the order that makes the filter [out, in / groups, kernel...], or for a
 * transposed convolution [in, out, kernel...]. Its variant is the number of spatial axes. */
static MopInts
filter_order (const MopCall *call)
{
  return (MopInts){ call->row->data, (guint)call->row->variant + 2 };
}

static MopValue *
translate_convolution (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_arg (call, 0), *filter = get_filter (call, filter_order (call));
  MopConvolutionSpec spec = { get_window (call, call->row->variant), .bias = get_bias (call, 2) };
  gint64 per_group = mop_size_of (filter, 1);

  if (per_group > 0 && (per_group == 1 || mop_size_of (x, -1) >= 0))
    spec.groups = MAX (mop_need_size (b, x, -1) / per_group, 1);
  return mop_tflite_activate (call, mop_lower_convolution (b, x, filter, &spec));
}

static MopValue *
translate_transposed (MopBuilder *b, MopCall *call)
{
  MopValue *shape = mop_as_indices (b, mop_arg (call, 0));
  MopValue *filter = get_filter (call, filter_order (call));
  MopConvolutionSpec spec = {
    get_window (call, call->row->variant),
    .bias = get_bias (call, 3),
    .output_sizes = mop_narrow (b, shape, 0, 1, 1 + call->row->variant),
  };

  return mop_tflite_activate (
      call, mop_lower_transposed_convolution (b, mop_arg (call, 2), filter, &spec));
}

/* MediaPipe's op with SAME padding crops the whole result by the amount that an ordinary
 * convolution would pad its input. */
static MopValue *
translate_transposed_with_bias (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_arg (call, 0), *filter = get_filter (call, filter_order (call));
  MopConvolutionSpec spec = { get_window (call, 2), .bias = get_bias (call, 2) };

  if (spec.window.auto_pad == MOP_AUTO_PAD_SAME_UPPER)
    for (guint i = 0; i < 2; i++)
      if (mop_need_size (b, x, i + 1) % MAX (spec.window.strides.at[i], 1) != 0
          || mop_size_of (filter, i + 2) < spec.window.strides.at[i])
        return mop_refuse (b, "SAME padding needs an input that is a multiple of the stride");
  return mop_lower_transposed_convolution (b, x, filter, &spec);
}

static MopValue *
translate_pool (MopBuilder *b, MopCall *call)
{
  MopPoolKind kind = (MopPoolKind)call->row->variant;
  MopPoolSpec spec = { kind == MOP_POOL_NORM ? MOP_POOL_AVERAGE : kind,
                       get_spatial (call, "filter", 2, 0), get_window (call, 2) };
  MopValue *x = mop_arg (call, 0);

  if (kind == MOP_POOL_NORM)
    x = mop_sqrt (b, mop_lower_pool (b, mop_multiply (b, x, x), &spec));
  else
    x = mop_lower_pool (b, x, &spec);
  return mop_tflite_activate (call, x);
}

/* MediaPipe's second output is the place of the maximum in its window, plus 0.1. Of equal ones it
 * is the first by columns, as in XNNPACK, which runs these models. */
static MopValue *
translate_pool_with_places (MopBuilder *b, MopCall *call)
{
  MopPoolSpec spec = { MOP_POOL_MAX, get_spatial (call, "filter", 2, 0), get_window (call, 2) };
  MopValue *x = mop_arg (call, 0), *y = mop_lower_pool (b, x, &spec), *places = NULL;
  const gint64 *kernel = spec.kernel.at, *strides = spec.window.strides.at;
  gint64 before[4] = { 0 }, after[4] = { 0 }, spans[2];

  if (mop_builder_failed (b) || kernel[0] * kernel[1] > MAX_WINDOW)
    return mop_refuse (b, "a window has at most %d elements", MAX_WINDOW);
  for (guint i = 0; i < 2; i++)
    {
      gint64 missing;

      spans[i] = (mop_need_size (b, y, i + 1) - 1) * strides[i] + 1;
      missing = MAX (spans[i] - 1 + kernel[i] - mop_need_size (b, x, i + 1), 0);
      before[i + 1] = missing / 2;
      after[i + 1] = missing - missing / 2;
    }
  x = mop_pad (b, x, mop_vector (b, (MopInts){ before, 4 }), mop_vector (b, (MopInts){ after, 4 }),
               mop_scalar_like (b, x, -G_MAXFLOAT), MOP_PAD_CONSTANT);
  for (gint64 k = kernel[0] * kernel[1] - 1; k >= 0; k--)
    {
      gint64 row = k % kernel[0], column = k / kernel[0];
      MopValue *place = mop_scalar_like (b, y, (gdouble)(row * kernel[1] + column) + 0.1);
      MopValue *tap = mop_slice (b, x, MOP_VECTOR (b, row, column),
                                 MOP_VECTOR (b, row + spans[0], column + spans[1]),
                                 mop_vector (b, spec.window.strides), MOP_VECTOR (b, 1, 2));

      places = places ? mop_select (b, mop_equal (b, tap, y), place, places) : place;
    }
  mop_give (call, 1, mop_broadcast (b, places, mop_shape (b, y), MOP_BROADCAST_NUMPY));
  return mop_tflite_activate (call, y);
}

/* Each pixel becomes a window, which holds it at its place and is otherwise 0. */
static MopValue *
translate_unpool (MopBuilder *b, MopCall *call)
{
  MopInts kernel = get_spatial (call, "filter", 2, 0);
  MopValue *x = mop_arg (call, 0), *places = mop_arg (call, 1), *window, *sizes;

  if (!mop_ints_equal (kernel, get_window (call, 2).strides) || !mop_dtype_is_float (places->dtype))
    return mop_refuse (b, "only MediaPipe's op, with strides as large as the window, is supported");
  window = mop_number_elements (b, MOP_VECTOR (b, kernel.at[0], 1, kernel.at[1], 1));
  sizes = mop_multiply (b, mop_shape (b, x), MOP_VECTOR (b, 1, kernel.at[0], kernel.at[1], 1));
  places = mop_add_axes (b, mop_floor (b, places), MOP_INTS (2, 4));
  places = mop_equal (b, places, mop_cast (b, window, places->dtype));
  x = mop_select (b, places, mop_add_axes (b, x, MOP_INTS (2, 4)), mop_scalar_like (b, x, 0));
  return mop_reshape (b, x, sizes, FALSE);
}

static MopValue *
translate_fully_connected (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_arg (call, 0), *weights = mop_arg (call, 1), *bias = get_bias (call, 2);
  gint64 depth = mop_size_of (weights, 1);

  if (mop_get_int (call, "weights_format", 0) != 0)
    return mop_refuse (b, "shuffled weights are not supported");
  if (!mop_get_bool (call, "keep_num_dims", FALSE)
      && (mop_rank (x) != 2 || mop_size_of (x, 1) != depth))
    x = mop_reshape (
        b, x, MOP_CONCAT (b, 0, MOP_VECTOR (b, -1), mop_sizes (b, weights, MOP_INTS (1))), FALSE);
  x = mop_matmul (b, x, weights, FALSE, TRUE);
  return mop_tflite_activate (call, bias ? mop_add (b, x, bias) : x);
}

static MopValue *
translate_batch_matmul (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_arg (call, 0), *y = mop_arg (call, 1);
  MopDType dtype = mop_dtype_is_float (x->dtype) ? x->dtype : mop_tflite_output_dtype (call, 0);

  return mop_matmul (b, mop_cast (b, x, dtype), mop_cast (b, y, dtype),
                     mop_get_bool (call, "adj_x", FALSE), mop_get_bool (call, "adj_y", FALSE));
}

/* The norm counts as at least 1e-6. */
static MopValue *
translate_l2_normalization (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_arg (call, 0);

  return mop_tflite_activate (
      call, mop_normalize_l2 (b, x, MOP_VECTOR (b, mop_need_rank (b, x) - 1), 1e-12, MOP_EPS_MAX));
}

static MopValue *
translate_lrn (MopBuilder *b, MopCall *call)
{
  MopLrnSpec spec = {
    .size = 2 * mop_get_int (call, "radius", 0) + 1,
    .beta = mop_get_float (call, "beta", 0),
    .bias = mop_get_float (call, "bias", 0),
    .channels_last = TRUE,
  };

  spec.alpha = mop_get_float (call, "alpha", 0) * (gdouble)spec.size;
  return mop_lower_lrn (b, mop_arg (call, 0), &spec);
}

static MopValue *
translate_resize (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_arg (call, 0);

  return mop_lower_image_resize (b, x, mop_arg (call, 1), (MopResizeFilter)call->row->variant,
                                 mop_get_bool (call, "align_corners", FALSE),
                                 mop_get_bool (call, "half_pixel_centers", FALSE));
}

static const gint64 out_first[] = { 0, 3, 1, 2 }, last_first[] = { 3, 0, 1, 2 };
static const gint64 volume[] = { 4, 3, 0, 1, 2 };

/* clang-format off */
const MopTranslator mop_tflite_layers[] = {
  { "AVERAGE_POOL_2D",              0, translate_pool, MOP_POOL_AVERAGE },
  { "BATCH_MATMUL",                 0, translate_batch_matmul },
  { "CONV_2D",                      0, translate_convolution, 2, out_first },
  { "CONV_3D",                      0, translate_convolution, 3, volume },
  { "CONV_3D_TRANSPOSE",            0, translate_transposed, 3, volume },
  { "DEPTHWISE_CONV_2D",            0, translate_convolution, 2, last_first },
  { "FULLY_CONNECTED",              0, translate_fully_connected },
  { "L2_NORMALIZATION",             0, translate_l2_normalization },
  { "L2_POOL_2D",                   0, translate_pool, MOP_POOL_NORM },
  { "LOCAL_RESPONSE_NORMALIZATION", 0, translate_lrn },
  { "MAX_POOL_2D",                  0, translate_pool, MOP_POOL_MAX },
  { "RESIZE_BILINEAR",              0, translate_resize, MOP_RESIZE_LINEAR },
  { "RESIZE_NEAREST_NEIGHBOR",      0, translate_resize, MOP_RESIZE_NEAREST },
  { "TRANSPOSE_CONV",               0, translate_transposed, 2, last_first },
  { "Convolution2DTransposeBias",   0, translate_transposed_with_bias, 2, last_first,
    .domain = MOP_TFLITE_CUSTOM },
  { "MaxPoolingWithArgmax2D",       0, translate_pool_with_places, .domain = MOP_TFLITE_CUSTOM },
  { "MaxUnpooling2D",               0, translate_unpool, .harmless = "activation",
    .domain = MOP_TFLITE_CUSTOM },
  { "TFLite_Detection_PostProcess", 0, mop_tf_detection, .harmless = "_*",
    .domain = MOP_TFLITE_CUSTOM },
  { NULL },
};
/* clang-format on */
