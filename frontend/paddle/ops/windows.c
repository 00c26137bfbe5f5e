/* Convolution and pooling. */
#include "frontend/common/lower/lower.h"
#include "frontend/paddle/paddle.h"

/* `paddings` has one amount or two for each of @n axes. */
static MopWindow
get_window (MopCall *call, guint n)
{
  static const MopAutoPad kinds[] = { MOP_AUTO_PAD_EXPLICIT, MOP_AUTO_PAD_SAME_UPPER,
                                      MOP_AUTO_PAD_VALID };
  MopInts pads = mop_get_ints (call, "paddings", MOP_NO_INTS);
  MopWindow window = {
    .strides = mop_get_ints (call, "strides", MOP_NO_INTS),
    .dilations = mop_get_ints (call, "dilations", MOP_NO_INTS),
    .auto_pad = kinds[mop_get_choice (call, "padding_algorithm", "EXPLICIT SAME VALID", 0)],
    .channels_last = mop_paddle_is_channels_last (call),
  };
  gint64 *sides = mop_raw_new0 (call->model, gint64, pads.n);

  /* Paddle takes SAME to mean no dilation too. */
  if (window.auto_pad == MOP_AUTO_PAD_SAME_UPPER)
    window.dilations = MOP_NO_INTS;
  if (window.auto_pad != MOP_AUTO_PAD_EXPLICIT)
    return window;
  window.pads_begin = window.pads_end = pads;
  if (pads.n != 2 * n)
    return window;
  for (guint i = 0; i < pads.n; i++)
    sides[i % 2 * n + i / 2] = pads.at[i];
  window.pads_begin = (MopInts){ sides, n };
  window.pads_end = (MopInts){ sides + n, n };
  return window;
}

/* In these rows the variant is the number of spatial axes. */

static MopConvolutionSpec
get_convolution (MopCall *call)
{
  return (MopConvolutionSpec){ get_window (call, call->row->variant),
                               mop_get_int (call, "groups", 1) };
}

static MopValue *
translate_convolution (MopBuilder *b, MopCall *call)
{
  MopConvolutionSpec spec = get_convolution (call);

  return mop_lower_convolution (b, mop_arg (call, 0), mop_arg (call, 1), &spec);
}

/* Lists the pads that SAME comes to. A transposed convolution crops those of an ordinary one. */
static void
settle_same (MopBuilder *b, MopValue *x, MopInts kernel, MopWindow *window)
{
  guint n = kernel.n;
  gint64 *pads = mop_builder_alloc (b, sizeof (gint64) * 2 * n);

  if (!mop_window_complete (b, window, (gint)n))
    return;
  for (guint i = 0; i < n; i++)
    {
      gint64 axis = i + (window->channels_last ? 1 : 2), stride = window->strides.at[i];
      gint64 covered = 1, total;

      if (stride > 1)
        {
          covered += (mop_need_size (b, x, axis) - 1) % stride;
          mop_rely_on (b, mop_floor_mod (b, mop_size (b, x, axis), mop_index (b, stride)));
        }
      total = MAX (kernel.at[i] - covered, 0);
      pads[i] = total / 2;
      pads[n + i] = total - total / 2;
    }
  window->auto_pad = MOP_AUTO_PAD_EXPLICIT;
  window->pads_begin = (MopInts){ pads, n };
  window->pads_end = (MopInts){ pads + n, n };
}

static MopValue *
translate_transposed (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_arg (call, 0), *filter = mop_arg (call, 1);
  MopValue *sizes = mop_paddle_optional_vector (call, 2);
  MopConvolutionSpec spec = get_convolution (call);
  MopInts extra = mop_get_ints (call, "output_padding", MOP_NO_INTS);

  if (!sizes)
    sizes = mop_vector (b, mop_get_ints (call, "output_size", MOP_NO_INTS));
  if (mop_size_of (sizes, 0) != 0)
    spec.output_sizes = sizes;
  else
    spec.output_padding = extra;
  if (spec.window.auto_pad == MOP_AUTO_PAD_SAME_UPPER)
    {
      gint64 kernel[MOP_MAX_SPATIAL];

      for (gint64 i = 0; i < call->row->variant; i++)
        kernel[i] = mop_need_size (b, filter, 2 + i);
      settle_same (b, x, (MopInts){ kernel, call->row->variant }, &spec.window);
    }
  return mop_lower_transposed_convolution (b, x, filter, &spec);
}

static MopValue *
translate_deformable (MopBuilder *b, MopCall *call)
{
  MopConvolutionSpec spec = get_convolution (call);

  return mop_lower_deformable_convolution (
      b, mop_arg (call, 0), mop_arg (call, 2), mop_arg (call, 1), mop_optional_arg (call, 3),
      mop_get_int (call, "deformable_groups", 1), FALSE, &spec);
}

/* An average that counts the padding counts as much of it after the image as there is before. */
static MopValue *
average_with_padding (MopBuilder *b, MopValue *x, MopPoolSpec spec)
{
  MopWindow *w = &spec.window;
  guint n = spec.kernel.n, first = w->channels_last ? 1 : 2;
  gint64 before[MOP_MAX_SPATIAL + 2] = { 0 }, after[MOP_MAX_SPATIAL + 2] = { 0 };
  gint64 rest[MOP_MAX_SPATIAL];

  if (!mop_window_complete_list (b, "kernel sizes", &spec.kernel, (gint)n, 1))
    return x;
  if (w->auto_pad != MOP_AUTO_PAD_EXPLICIT)
    spec.rounding = MOP_ROUNDING_FLOOR;
  if (w->auto_pad == MOP_AUTO_PAD_SAME_UPPER)
    settle_same (b, x, spec.kernel, w);
  if (!mop_window_complete (b, w, (gint)n) || mop_ints_equal (w->pads_begin, w->pads_end))
    return mop_lower_pool (b, x, &spec);

  for (guint i = 0; i < n; i++)
    {
      before[first + i] = w->pads_begin.at[i];
      after[first + i] = MIN (w->pads_begin.at[i], w->pads_end.at[i]);
      rest[i] = w->pads_end.at[i] - after[first + i];
      if (w->pads_begin.at[i] > w->pads_end.at[i] && spec.rounding != MOP_ROUNDING_FLOOR)
        return mop_refuse (b, "an average that rounds up and counts more padding before the image "
                              "than after it is not supported");
    }
  x = mop_pad (b, x, mop_vector (b, (MopInts){ before, n + 2 }),
               mop_vector (b, (MopInts){ after, n + 2 }), NULL, MOP_PAD_CONSTANT);
  w->pads_begin = MOP_NO_INTS;
  w->pads_end = (MopInts){ rest, n };
  spec.count_padding = FALSE;
  return mop_lower_pool (b, x, &spec);
}

/* With @positions, that gets where each maximum stands in its channel. */
static MopValue *
pool (MopBuilder *b, MopCall *call, MopPoolKind kind, MopValue **positions)
{
  guint n = call->row->variant;
  MopValue *x = mop_arg (call, 0), *sizes = mop_paddle_optional_vector (call, 1), *y;
  gboolean is_adaptive = mop_get_bool (call, "adaptive", FALSE);
  gboolean is_global = mop_get_bool (call, "global_pooling", FALSE);
  MopPoolSpec spec = {
    .kind = kind,
    .window = get_window (call, n),
    .rounding = mop_get_bool (call, "ceil_mode", FALSE) ? MOP_ROUNDING_CEIL : MOP_ROUNDING_FLOOR,
    .count_padding = !mop_get_bool (call, "exclusive", TRUE),
  };

  if (!sizes)
    sizes = mop_vector (b, mop_need_ints (call, "kernel_size"));
  if (is_global)
    sizes = mop_vector (b, mop_repeat (b, 1, n));
  if (!is_adaptive && !is_global)
    {
      spec.kernel =
          call->n_args > 1 ? mop_paddle_ints_arg (call, 1) : mop_need_ints (call, "kernel_size");
      if (spec.kernel.n != n)
        return mop_fail (b, "the kernel has %u axes, not %u", spec.kernel.n, n);
      if (kind == MOP_POOL_AVERAGE && spec.count_padding)
        return average_with_padding (b, x, spec);
      if (!positions)
        return mop_lower_pool (b, x, &spec);
      y = mop_lower_max_pool (b, x, &spec, positions);
      sizes = mop_reduce_prod (b, mop_size_range (b, x, 2, n + 2), MOP_VECTOR (b, 0), FALSE);
      *positions = mop_floor_mod (b, *positions, sizes);
      return y;
    }

  x = mop_enter_layout (b, x, (gint)n + 2, spec.window.channels_last);
  y = mop_lower_adaptive_pool (b, x, sizes, kind, positions);
  return mop_leave_layout (b, y, (gint)n + 2, spec.window.channels_last);
}

static MopValue *
translate_pool (MopBuilder *b, MopCall *call)
{
  return pool (b, call, mop_get_choice (call, "pooling_type", "max avg", 0), NULL);
}

static MopValue *
translate_max_pool (MopBuilder *b, MopCall *call)
{
  MopValue *positions = NULL;
  MopValue *y = pool (b, call, MOP_POOL_MAX, mop_wants_output (call, 1) ? &positions : NULL);

  if (positions)
    mop_give (call, 1, mop_cast (b, positions, MOP_I32));
  return y;
}

/* Here the amounts before both axes come first. */
static MopValue *
translate_unfold (MopBuilder *b, MopCall *call)
{
  MopValue *pads = mop_vector (b, mop_need_ints (call, "paddings")), *two = MOP_VECTOR (b, 0, 0);
  MopValue *x =
      mop_pad (b, mop_arg (call, 0), MOP_CONCAT (b, 0, two, mop_narrow (b, pads, 0, 0, 2)),
               MOP_CONCAT (b, 0, two, mop_narrow (b, pads, 0, 2, 4)), NULL, MOP_PAD_CONSTANT);
  MopValue *planes = mop_add_axes (b, mop_lower_flatten (b, x, 0, 2), MOP_INTS (1));
  MopValue *patches = mop_extract_image_patches (
      b, planes, mop_need_ints (call, "kernel_sizes"), mop_need_ints (call, "strides"),
      mop_need_ints (call, "dilations"), MOP_AUTO_PAD_VALID);

  patches = mop_lower_flatten (b, patches, 2, 4);
  return mop_reshape (b, patches,
                      MOP_CONCAT (b, 0, mop_sizes (b, x, MOP_INTS (0)),
                                  mop_multiply (b, mop_sizes (b, x, MOP_INTS (1)),
                                                mop_sizes (b, patches, MOP_INTS (1))),
                                  mop_sizes (b, patches, MOP_INTS (2))),
                      FALSE);
}

#define CONVOLUTION(name, n) ALIKE (name, "Input Filter > Output", translate_convolution, n)
#define TRANSPOSED(name, n)                                                                        \
  ALIKE (name, "Input Filter @output_size > Output", translate_transposed, n)

/* clang-format off */
const MopTranslator mop_paddle_windows[] = {
  CONVOLUTION ("conv2d", 2),
  CONVOLUTION ("conv3d", 3),
  CONVOLUTION ("depthwise_conv2d", 2),
  TRANSPOSED ("conv2d_transpose", 2),
  TRANSPOSED ("conv3d_transpose", 3),
  TRANSPOSED ("depthwise_conv2d_transpose", 2),
  ALIKE ("deformable_conv",       "Input Offset Filter Mask > Output", translate_deformable, 2, .harmless = "im2col_step"),
  FLUID ("deformable_conv_v1",    "Input Offset Filter > Output", translate_deformable, 2, .harmless = "im2col_step"),
  ALIKE ("max_pool2d_with_index", "X @ksize > Out Mask", translate_max_pool, 2),
  ALIKE ("max_pool3d_with_index", "X @ksize > Out Mask", translate_max_pool, 3),
  ALIKE ("pool2d",                "X @ksize", translate_pool, 2),
  ALIKE ("pool3d",                "X @ksize", translate_pool, 3),
  ALIKE ("unfold",                "X > Y", translate_unfold),
  { NULL },
};
/* clang-format on */
