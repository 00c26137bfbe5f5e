/* Convolutions and pooling. */
#include "frontend/common/lower/convolution.h"
#include "frontend/common/lower/pooling.h"
#include "frontend/tf/tf.h"

/* A row's variant is the number of spatial axes, with these. */
#define DEPTHWISE 0x10
#define AVERAGE 0x20

static guint
count_axes (const MopCall *call)
{
  return call->row->variant & 0xf;
}

/* The spatial part of a list with @per_axis entries for every axis. The rest must be @idle. */
static MopInts
spatial_part (MopCall *call, const char *name, MopInts list, guint per_axis, gint64 idle)
{
  guint n = count_axes (call) * per_axis;
  guint first = mop_tf_is_channels_last (call) ? per_axis : 2 * per_axis;

  if (list.n == 0)
    return list;
  if (list.n != n + 2 * per_axis)
    mop_fail (call->b, "'%s' has %u entries, not %u", name, list.n, n + 2 * per_axis);
  else if (!mop_ints_all_are ((MopInts){ list.at, first }, idle)
           || !mop_ints_all_are ((MopInts){ list.at + first + n, list.n - first - n }, idle))
    mop_refuse (call->b, "'%s' reaches across the batch or the channels", name);
  else
    return (MopInts){ list.at + first, n };
  return MOP_NO_INTS;
}

static MopInts
get_spatial (MopCall *call, const char *name)
{
  return spatial_part (call, name, mop_get_ints (call, name, MOP_NO_INTS), 1, 1);
}

static MopInts
every_other (MopBuilder *b, MopInts pairs, guint first)
{
  gint64 *list = mop_builder_alloc (b, MOP_MAX_SPATIAL * sizeof (gint64));

  for (guint i = first; i < pairs.n; i += 2)
    list[i / 2] = pairs.at[i];
  return (MopInts){ list, pairs.n / 2 };
}

static MopWindow
get_window (MopBuilder *b, MopCall *call)
{
  static const MopAutoPad paddings[] = { MOP_AUTO_PAD_VALID, MOP_AUTO_PAD_SAME_UPPER,
                                         MOP_AUTO_PAD_EXPLICIT };
  MopInts pairs = spatial_part (call, "explicit_paddings",
                                mop_get_ints (call, "explicit_paddings", MOP_NO_INTS), 2, 0);

  return (MopWindow){
    .strides = get_spatial (call, "strides"),
    .dilations = get_spatial (call, "dilations"),
    .pads_begin = every_other (b, pairs, 0),
    .pads_end = every_other (b, pairs, 1),
    .auto_pad = paddings[mop_get_choice (call, "padding", "VALID SAME EXPLICIT", 0)],
    .channels_last = mop_tf_is_channels_last (call),
  };
}

/* From [kernel..., in, out] to [out, in, kernel...]. A depthwise filter is [kernel..., groups, out
 * / groups], and sets @groups. */
static MopValue *
get_filter (MopBuilder *b, MopCall *call, gint64 *groups)
{
  MopValue *filter = mop_arg (call, 1);

  if (call->row->variant & DEPTHWISE)
    {
      *groups = mop_need_size (b, filter, 2);
      filter = mop_reshape (b, filter, MOP_VECTOR (b, 0, 0, 1, -1), TRUE);
    }
  return count_axes (call) == 2 ? mop_permute (b, filter, MOP_INTS (3, 2, 0, 1))
                                : mop_permute (b, filter, MOP_INTS (4, 3, 0, 1, 2));
}

/* A convolution is grouped if its input has more channels than its filter reads. */
static gint64
count_groups (gint64 channels, const MopValue *filter)
{
  gint64 per_group = mop_size_of (filter, 1);

  return per_group > 0 && channels > 0 && channels % per_group == 0 ? channels / per_group : 1;
}

static MopValue *
translate_convolution (MopBuilder *b, MopCall *call)
{
  MopConvolutionSpec spec = { get_window (b, call) };
  MopValue *x = mop_arg (call, 0), *filter = get_filter (b, call, &spec.groups);

  if (spec.groups == 0)
    spec.groups = count_groups (mop_size_of (x, spec.window.channels_last ? -1 : 1), filter);
  return mop_lower_convolution (b, x, filter, &spec);
}

/* The first operand is the shape of the result, or only its height and width. */
static MopValue *
translate_transposed (MopBuilder *b, MopCall *call)
{
  MopConvolutionSpec spec = { get_window (b, call) };
  MopValue *sizes = mop_as_indices (b, mop_arg (call, 0)),
           *filter = get_filter (b, call, &spec.groups);
  guint n = count_axes (call), first = spec.window.channels_last ? 1 : 2;
  MopDim known[MOP_SMALL_COUNT];

  if (spec.groups == 0 && mop_value_get_elements (sizes, known) == (gint)n + 2)
    {
      MopDim channels = known[spec.window.channels_last ? n + 1 : 1];

      spec.groups = count_groups (mop_dim_is_static (channels) ? channels.min : -1, filter);
    }
  spec.output_sizes =
      mop_size_of (sizes, 0) == n ? sizes : mop_narrow (b, sizes, 0, first, first + n);
  return mop_lower_transposed_convolution (b, mop_arg (call, 2), filter, &spec);
}

/* MaxPoolV2 has operands where the others have attributes. */
static MopPoolSpec
get_pool (MopBuilder *b, MopCall *call)
{
  MopPoolSpec spec = {
    .kind = call->row->variant & AVERAGE ? MOP_POOL_AVERAGE : MOP_POOL_MAX,
    .kernel = spatial_part (
        call, "ksize", call->n_args > 1 ? mop_ints_arg (call, 1) : mop_need_ints (call, "ksize"), 1,
        1),
    .window = get_window (b, call),
  };

  if (call->n_args > 1)
    spec.window.strides = spatial_part (call, "strides", mop_ints_arg (call, 2), 1, 1);
  if (spec.kernel.n == 0)
    mop_fail (b, "'ksize' is empty");
  return spec;
}

static MopValue *
translate_pool (MopBuilder *b, MopCall *call)
{
  MopPoolSpec spec = get_pool (b, call);

  return mop_lower_pool (b, mop_arg (call, 0), &spec);
}

static MopValue *
translate_pool_with_places (MopBuilder *b, MopCall *call)
{
  MopPoolSpec spec = get_pool (b, call);
  MopValue *x = mop_arg (call, 0), *places = x, *maxima = mop_lower_max_pool (b, x, &spec, &places);

  if (!mop_get_bool (call, "include_batch_in_index", FALSE))
    places = mop_mod (b, places,
                      mop_reduce_prod (b, mop_size_range (b, x, 1, 4), MOP_VECTOR (b, 0), FALSE));
  mop_give (call, 1, mop_cast (b, places, mop_get_dtype (call, "Targmax", MOP_I64)));
  return maxima;
}

static MopValue *
translate_patches (MopBuilder *b, MopCall *call)
{
  MopWindow window = get_window (b, call);
  MopValue *x = mop_enter_layout (b, mop_arg (call, 0), 4, TRUE);

  x = mop_extract_image_patches (b, x, get_spatial (call, "ksizes"), window.strides,
                                 get_spatial (call, "rates"), window.auto_pad);
  return mop_leave_layout (b, x, 4, TRUE);
}

#define CUDNN .harmless = "use_cudnn_on_gpu"

/* clang-format off */
const MopTranslator mop_tf_windows[] = {
  { "AvgPool",                            0, translate_pool, 2 | AVERAGE },
  { "AvgPool3D",                          0, translate_pool, 3 | AVERAGE },
  { "Conv2D",                             0, translate_convolution, 2, CUDNN },
  { "Conv2DBackpropInput",                0, translate_transposed, 2, CUDNN },
  { "Conv3D",                             0, translate_convolution, 3 },
  { "Conv3DBackpropInputV2",              0, translate_transposed, 3 },
  { "DepthwiseConv2dNative",              0, translate_convolution, 2 | DEPTHWISE },
  { "DepthwiseConv2dNativeBackpropInput", 0, translate_transposed, 2 | DEPTHWISE },
  { "ExtractImagePatches",                0, translate_patches, 2 },
  { "MaxPool",                            0, translate_pool, 2 },
  { "MaxPool3D",                          0, translate_pool, 3 },
  { "MaxPoolV2",                          0, translate_pool, 2 },
  { "MaxPoolWithArgmax",                  0, translate_pool_with_places, 2 },
  { NULL },
};
/* clang-format on */
