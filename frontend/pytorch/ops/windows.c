/* Convolution and pooling. A row's variant is the number of spatial axes. */
#include "frontend/pytorch/pytorch.h"

/* One number stands for each axis. */
static MopInts
per_axis (MopCall *call, const char *name, gint64 n)
{
  MopInts list = mop_torch_ints (call, name);

  return list.n == 1 ? mop_repeat (call->b, list.at[0], n) : list;
}

static MopWindow
read_window (MopCall *call, gint64 n)
{
  MopWindow window = { per_axis (call, "stride", n), per_axis (call, "dilation", n) };
  const MopRawAttr *padding = mop_get_attr (call, "padding");

  if (padding && padding->kind == MOP_RAW_STRINGS)
    window.auto_pad = mop_get_choice (call, "padding", "valid same", 0) ? MOP_AUTO_PAD_SAME_UPPER
                                                                        : MOP_AUTO_PAD_EXPLICIT;
  else
    window.pads_begin = window.pads_end = per_axis (call, "padding", n);
  return window;
}

/* These ops take an operand with no batch axis too. */
static MopValue *
with_batch (MopBuilder *b, MopValue *x, gint64 n)
{
  return mop_torch_raise_rank (b, x, (gint)n + 2);
}

static MopValue *
batched_like (MopBuilder *b, MopValue *y, const MopValue *x, gint64 n)
{
  return mop_rank (x) == n + 1 ? mop_drop_axes (b, y, MOP_INTS (0)) : y;
}

static MopValue *
convolve (MopBuilder *b, MopCall *call, gboolean transposed)
{
  MopValue *x = mop_torch_promoted (call, "input"), *filter = mop_torch_promoted (call, "weight"),
           *y;
  gint64 n = MAX (mop_need_rank (b, filter) - 2, 1);
  MopConvolutionSpec spec = { read_window (call, n), mop_torch_int (call, "groups"),
                              mop_torch_optional_as (call, "bias", mop_torch_dtype (call)) };

  if (transposed)
    spec.output_padding = per_axis (call, "output_padding", n);
  y = (transposed ? mop_lower_transposed_convolution
                  : mop_lower_convolution) (b, with_batch (b, x, n), filter, &spec);
  return batched_like (b, y, x, n);
}

static MopValue *
translate_conv (MopBuilder *b, MopCall *call)
{
  return convolve (b, call, mop_get_bool (call, "transposed", FALSE));
}

static MopValue *
translate_conv_transpose (MopBuilder *b, MopCall *call)
{
  return convolve (b, call, TRUE);
}

/* Pooling */

static MopPoolSpec
read_pool (MopCall *call, MopPoolKind kind)
{
  MopPoolSpec spec = {
    .kind = kind,
    .kernel = per_axis (call, "kernel_size", call->row->variant),
    .window = read_window (call, call->row->variant),
    .rounding =
        mop_get_bool (call, "ceil_mode", FALSE) ? MOP_ROUNDING_CEIL_TORCH : MOP_ROUNDING_FLOOR,
    .count_padding = mop_get_bool (call, "count_include_pad", FALSE),
  };

  if (spec.kernel.n != call->row->variant)
    mop_fail (call->b, "its kernel has %u sizes", spec.kernel.n);
  if (spec.window.strides.n == 0)
    spec.window.strides = spec.kernel;
  return spec;
}

static MopValue *
plane_size (MopBuilder *b, MopValue *x, gint64 n)
{
  return mop_reduce_prod (b, mop_size_range (b, x, 2, n + 2), MOP_VECTOR (b, 0), FALSE);
}

/* The indices count within each plane. */
static MopValue *
translate_max_pool (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_torch_arg (call, "self"), *batch = with_batch (b, x, call->row->variant), *y,
           *positions;
  MopPoolSpec spec = read_pool (call, MOP_POOL_MAX);

  if (!mop_wants_output (call, 1))
    return batched_like (b, mop_lower_pool (b, batch, &spec), x, call->row->variant);
  y = mop_lower_max_pool (b, batch, &spec, &positions);
  mop_give (call, 1,
            batched_like (b, mop_mod (b, positions, plane_size (b, batch, call->row->variant)), x,
                          call->row->variant));
  return batched_like (b, y, x, call->row->variant);
}

static MopValue *
translate_avg_pool (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_torch_arg (call, "self"),
           *divisor = mop_torch_optional_as (call, "divisor_override", mop_torch_dtype (call));
  MopPoolSpec spec = read_pool (call, divisor ? MOP_POOL_SUM : MOP_POOL_AVERAGE);
  MopValue *y = mop_lower_pool (b, with_batch (b, x, call->row->variant), &spec);

  return batched_like (b, divisor ? mop_divide (b, y, divisor) : y, x, call->row->variant);
}

static MopValue *
pool_adaptively (MopBuilder *b, MopCall *call, MopPoolKind kind)
{
  MopValue *x = mop_torch_arg (call, "self"), *y = with_batch (b, x, call->row->variant),
           *sizes = mop_torch_vector (call, "output_size");
  MopValue *positions = NULL;

  if (mop_size_of (sizes, 0) == 1)
    sizes = mop_broadcast (b, sizes, MOP_VECTOR (b, call->row->variant), MOP_BROADCAST_NUMPY);
  y = mop_lower_adaptive_pool (b, y, sizes, kind, mop_wants_output (call, 1) ? &positions : NULL);
  if (positions)
    mop_give (call, 1, batched_like (b, mop_cast (b, positions, MOP_I64), x, call->row->variant));
  return batched_like (b, y, x, call->row->variant);
}

static MopValue *
translate_adaptive_avg_pool (MopBuilder *b, MopCall *call)
{
  return pool_adaptively (b, call, MOP_POOL_AVERAGE);
}

static MopValue *
translate_adaptive_max_pool (MopBuilder *b, MopCall *call)
{
  return pool_adaptively (b, call, MOP_POOL_MAX);
}

static MopValue *
translate_max_unpool (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_torch_arg (call, "self"), *sizes = mop_torch_vector (call, "output_size");
  gint rank = mop_need_rank (b, x), first = rank - (gint)call->row->variant;
  MopValue *area = mop_reduce_prod (b, sizes, MOP_VECTOR (b, 0), TRUE);
  MopValue *y = mop_full (b, mop_replace_sizes (b, x, first, rank, area), x->dtype, 0);
  MopValue *indices = mop_lower_flatten (b, mop_torch_arg (call, "indices"), first, rank),
           *values = mop_lower_flatten (b, x, first, rank);

  y = mop_scatter_elements_update (b, y, indices, values, mop_index (b, first), MOP_SCATTER_NONE,
                                   TRUE);
  return mop_reshape (b, y, mop_replace_sizes (b, x, first, rank, sizes), FALSE);
}

/* Patches */

static MopValue *
translate_im2col (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_torch_arg (call, "self"), *y = with_batch (b, x, 2), *margins;
  MopWindow window = read_window (call, 2);
  MopInts kernel = per_axis (call, "kernel_size", 2);

  if (!mop_window_complete (b, &window, 2)
      || !mop_window_complete_list (b, "kernel sizes", &kernel, 2, 1))
    return x;
  margins = MOP_VECTOR (b, 0, 0, window.pads_begin.at[0], window.pads_begin.at[1]);
  y = mop_pad (b, y, margins, margins, NULL, MOP_PAD_CONSTANT);
  for (guint i = 2; i-- > 0;)
    {
      MopValue *size = mop_index (b, kernel.at[i]);

      y = mop_lower_frames (b, y, 2 + i, size, mop_index (b, window.strides.at[i]),
                            window.dilations.at[i]);
    }
  y = mop_lower_flatten (b, mop_permute (b, y, MOP_INTS (0, 1, 3, 5, 2, 4)), 4, 6);
  return batched_like (b, mop_lower_flatten (b, y, 1, 4), x, 2);
}

static MopValue *
translate_col2im (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_torch_arg (call, "self"), *sizes = mop_torch_vector (call, "output_size");
  MopWindow w = read_window (call, 2);

  if (!mop_window_complete (b, &w, 2))
    return x;
  return mop_col2im (b, x, sizes, mop_torch_vector (call, "kernel_size"), w.strides, w.dilations,
                     w.pads_begin, w.pads_end);
}

/* clang-format off */
const MopTranslator mop_torch_windows_rows[] = {
  MOP_TORCH_ROW ("_adaptive_avg_pool2d", translate_adaptive_avg_pool, 2, "self output_size"),
  MOP_TORCH_ROW ("_adaptive_avg_pool3d", translate_adaptive_avg_pool, 3, "self output_size"),
  MOP_TORCH_ROW ("_convolution", translate_conv, 0,
      "input weight bias stride padding dilation transposed output_padding groups benchmark "
      "deterministic allow_tf32"),
  MOP_TORCH_ROW ("adaptive_avg_pool1d", translate_adaptive_avg_pool, 1, "self output_size"),
  MOP_TORCH_ROW ("adaptive_avg_pool2d", translate_adaptive_avg_pool, 2, "self output_size"),
  MOP_TORCH_ROW ("adaptive_avg_pool3d", translate_adaptive_avg_pool, 3, "self output_size"),
  MOP_TORCH_ROW ("adaptive_max_pool1d", translate_adaptive_max_pool, 1, "self output_size"),
  MOP_TORCH_ROW ("adaptive_max_pool2d", translate_adaptive_max_pool, 2, "self output_size"),
  MOP_TORCH_ROW ("adaptive_max_pool3d", translate_adaptive_max_pool, 3, "self output_size"),
  MOP_TORCH_ROW ("avg_pool1d", translate_avg_pool, 1,
      "self kernel_size stride padding=0 ceil_mode=0 count_include_pad=1"),
  MOP_TORCH_ROW ("avg_pool2d", translate_avg_pool, 2,
      "self kernel_size stride padding=0 ceil_mode=0 count_include_pad=1 divisor_override"),
  MOP_TORCH_ROW ("avg_pool3d", translate_avg_pool, 3,
      "self kernel_size stride padding=0 ceil_mode=0 count_include_pad=1 divisor_override"),
  MOP_TORCH_ROW ("col2im", translate_col2im, 0,
      "self output_size kernel_size dilation padding stride"),
  MOP_TORCH_ROW ("conv1d", translate_conv, 0,
      "input weight bias stride=1 padding=0 dilation=1 groups=1"),
  MOP_TORCH_ROW ("conv2d", translate_conv, 0,
      "input weight bias stride=1 padding=0 dilation=1 groups=1"),
  MOP_TORCH_ROW ("conv3d", translate_conv, 0,
      "input weight bias stride=1 padding=0 dilation=1 groups=1"),
  MOP_TORCH_ROW ("conv_transpose1d", translate_conv_transpose, 0,
      "input weight bias stride=1 padding=0 output_padding=0 groups=1 dilation=1"),
  MOP_TORCH_ROW ("conv_transpose2d", translate_conv_transpose, 0,
      "input weight bias stride=1 padding=0 output_padding=0 groups=1 dilation=1"),
  MOP_TORCH_ROW ("conv_transpose3d", translate_conv_transpose, 0,
      "input weight bias stride=1 padding=0 output_padding=0 groups=1 dilation=1"),
  MOP_TORCH_ROW ("convolution", translate_conv, 0,
      "input weight bias stride padding dilation transposed output_padding groups"),
  MOP_TORCH_ROW ("im2col", translate_im2col, 0, "self kernel_size dilation padding stride"),
  MOP_TORCH_ROW ("max_pool1d", translate_max_pool, 1,
      "self kernel_size stride padding=0 dilation=1 ceil_mode=0"),
  MOP_TORCH_ROW ("max_pool1d_with_indices", translate_max_pool, 1,
      "self kernel_size stride padding=0 dilation=1 ceil_mode=0"),
  MOP_TORCH_ROW ("max_pool2d", translate_max_pool, 2,
      "self kernel_size stride padding=0 dilation=1 ceil_mode=0"),
  MOP_TORCH_ROW ("max_pool2d_with_indices", translate_max_pool, 2,
      "self kernel_size stride padding=0 dilation=1 ceil_mode=0"),
  MOP_TORCH_ROW ("max_pool3d", translate_max_pool, 3,
      "self kernel_size stride padding=0 dilation=1 ceil_mode=0"),
  MOP_TORCH_ROW ("max_pool3d_with_indices", translate_max_pool, 3,
      "self kernel_size stride padding=0 dilation=1 ceil_mode=0"),
  MOP_TORCH_ROW ("max_unpool2d", translate_max_unpool, 2, "self indices output_size"),
  MOP_TORCH_ROW ("max_unpool3d", translate_max_unpool, 3,
      "self indices output_size stride padding"),
  { NULL },
};
/* clang-format on */
