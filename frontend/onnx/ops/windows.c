/* Convolution and pooling. */
#include "frontend/onnx/ops/windows.h"

MopWindow
mop_onnx_get_window (MopCall *call)
{
  MopInts pads = mop_get_ints (call, "pads", MOP_NO_INTS);
  guint half = pads.n / 2;
  MopWindow window = {
    .strides = mop_get_ints (call, "strides", MOP_NO_INTS),
    .dilations = mop_get_ints (call, "dilations", MOP_NO_INTS),
    .pads_begin = { pads.at, half },
    .pads_end = { pads.n ? pads.at + half : NULL, pads.n - half },
  };

  /* Some exporters write an empty string for NOTSET. */
  if (*mop_get_string (call, "auto_pad", ""))
    window.auto_pad = mop_get_choice (call, "auto_pad", "NOTSET SAME_UPPER SAME_LOWER VALID", 0);
  return window;
}

static MopConvolutionSpec
get_convolution (MopCall *call, const MopValue *filter, MopValue *bias)
{
  MopInts kernel = mop_get_ints (call, "kernel_shape", MOP_NO_INTS);

  for (guint i = 0; i < kernel.n; i++)
    if (mop_size_of (filter, i + 2) >= 0 && mop_size_of (filter, i + 2) != kernel.at[i])
      mop_fail (call->b, "kernel_shape contradicts the filter %s", mop_type_text (call->b, filter));
  return (MopConvolutionSpec){
    .window = mop_onnx_get_window (call),
    .groups = mop_get_int (call, "group", 1),
    .bias = bias,
  };
}

MopValue *
mop_onnx_convolve (MopCall *call, MopValue *x, MopValue *filter, MopValue *bias)
{
  MopConvolutionSpec spec = get_convolution (call, filter, bias);

  return mop_lower_convolution (call->b, x, filter, &spec);
}

static MopValue *
translate_conv (MopBuilder *b, MopCall *call)
{
  return mop_onnx_convolve (call, mop_arg (call, 0), mop_arg (call, 1), mop_optional_arg (call, 2));
}

static MopValue *
translate_conv_transpose (MopBuilder *b, MopCall *call)
{
  MopValue *filter = mop_arg (call, 1);
  MopConvolutionSpec spec = get_convolution (call, filter, mop_optional_arg (call, 2));
  MopInts sizes = mop_get_ints (call, "output_shape", MOP_NO_INTS);

  spec.output_padding = mop_get_ints (call, "output_padding", MOP_NO_INTS);
  if (sizes.n > 2 && (gint)sizes.n == mop_rank (filter))
    sizes = (MopInts){ sizes.at + 2, sizes.n - 2 };
  if (sizes.n > 0)
    {
      spec.output_sizes = mop_vector (b, sizes);
      if (spec.window.auto_pad != MOP_AUTO_PAD_SAME_UPPER)
        spec.window.auto_pad = MOP_AUTO_PAD_SAME_LOWER;
    }
  return mop_lower_transposed_convolution (b, mop_arg (call, 0), filter, &spec);
}

static MopValue *
translate_deform_conv (MopBuilder *b, MopCall *call)
{
  MopConvolutionSpec spec = get_convolution (call, mop_arg (call, 1), mop_optional_arg (call, 3));

  return mop_lower_deformable_convolution (b, mop_arg (call, 0), mop_arg (call, 1),
                                           mop_arg (call, 2), mop_optional_arg (call, 4),
                                           mop_get_int (call, "offset_group", 1), FALSE, &spec);
}

MopPoolSpec
mop_onnx_get_pool (MopCall *call, MopPoolKind kind)
{
  MopPoolSpec spec = {
    .kind = kind,
    .kernel = mop_need_ints (call, "kernel_shape"),
    .window = mop_onnx_get_window (call),
    .rounding =
        mop_get_bool (call, "ceil_mode", FALSE) ? MOP_ROUNDING_CEIL_TORCH : MOP_ROUNDING_FLOOR,
    .count_padding = kind == MOP_POOL_AVERAGE && mop_get_bool (call, "count_include_pad", FALSE),
    .power = kind == MOP_POOL_NORM ? mop_get_float (call, "p", 2) : 0,
  };

  if (spec.kernel.n == 0)
    mop_fail (call->b, "kernel_shape is empty");
  return spec;
}

static MopValue *
translate_pool (MopBuilder *b, MopCall *call)
{
  MopPoolSpec spec = mop_onnx_get_pool (call, call->row->variant);

  return mop_lower_pool (b, mop_arg (call, 0), &spec);
}

static MopValue *
translate_global_pool (MopBuilder *b, MopCall *call)
{
  MopPoolSpec spec = { .kind = call->row->variant };

  if (spec.kind == MOP_POOL_NORM)
    spec.power = mop_get_float (call, "p", 2);
  return mop_lower_pool (b, mop_arg (call, 0), &spec);
}

static MopValue *
translate_max_pool (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_arg (call, 0), *positions;
  MopPoolSpec spec = mop_onnx_get_pool (call, MOP_POOL_MAX);
  gboolean column_major = mop_get_bool (call, "storage_order", FALSE);

  if (!mop_wants_output (call, 1))
    return mop_lower_pool (b, x, &spec);

  MopValue *y = mop_lower_max_pool (b, x, &spec, &positions);

  if (column_major && !mop_builder_failed (b))
    {
      gint64 order[MOP_MAX_SPATIAL + 2] = { 0, 1 };
      guint rank = spec.kernel.n + 2;

      for (guint i = 2; i < rank; i++)
        order[i] = rank + 1 - i;
      positions = mop_transpose_positions (b, positions, x, (MopInts){ order, rank });
    }
  mop_give (call, 1, positions);
  return y;
}

static MopValue *
unpooled_shape (MopBuilder *b, MopValue *x, MopPoolSpec *spec)
{
  MopWindow *w = &spec->window;

  if (!mop_window_complete (b, w, (gint)spec->kernel.n))
    return x;

  MopValue *steps = mop_affine (b, mop_size_range (b, x, 2, spec->kernel.n + 2), 1, -1);
  MopValue *margins = mop_add (b, mop_vector (b, w->pads_begin), mop_vector (b, w->pads_end));
  MopValue *sizes = mop_add (b, mop_multiply (b, steps, mop_vector (b, w->strides)),
                             mop_subtract (b, mop_vector (b, spec->kernel), margins));

  return MOP_CONCAT (b, 0, mop_size_range (b, x, 0, 2), sizes);
}

/* The indices are positions in the output, as MaxPool made them from a tensor of that shape. */
static MopValue *
translate_max_unpool (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_arg (call, 0), *shape = mop_optional_arg (call, 2);
  MopPoolSpec spec = mop_onnx_get_pool (call, MOP_POOL_MAX);

  if (!shape)
    shape = unpooled_shape (b, x, &spec);

  MopValue *zeros = mop_full (b, mop_reduce_prod (b, shape, MOP_VECTOR (b, 0), TRUE), x->dtype, 0);
  MopValue *flat =
      mop_scatter_elements_update (b, zeros, mop_as_vector (b, mop_arg (call, 1)),
                                   mop_as_vector (b, x), mop_index (b, 0), MOP_SCATTER_NONE, TRUE);

  return mop_reshape (b, flat, shape, FALSE);
}

const MopTranslator mop_onnx_windows[] = {
  { "AveragePool", 1, translate_pool, MOP_POOL_AVERAGE },
  { "Conv", 1, translate_conv },
  { "ConvTranspose", 1, translate_conv_transpose },
  { "DeformConv", 19, translate_deform_conv },
  { "GlobalAveragePool", 1, translate_global_pool, MOP_POOL_AVERAGE },
  { "GlobalLpPool", 1, translate_global_pool, MOP_POOL_NORM },
  { "GlobalMaxPool", 1, translate_global_pool, MOP_POOL_MAX },
  { "LpPool", 1, translate_pool, MOP_POOL_NORM },
  { "MaxPool", 1, translate_max_pool },
  { "MaxUnpool", 9, translate_max_unpool },
  { NULL },
};
