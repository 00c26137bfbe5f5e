/* Ops on quantized tensors. Each becomes its float twin between dequantization and quantization,
 * which the runtime fuses back into an integer kernel. */
#include "frontend/onnx/ops/windows.h"

/* The scale is operand @index, and the zero point the next. */
static MopQuantizationSpec
quantization_at (MopCall *call, guint index, gint64 axis)
{
  return (MopQuantizationSpec){
    .scale = mop_arg (call, index),
    .zero_point = mop_optional_arg (call, index + 1),
    .axis = axis,
  };
}

/* Operand @index, which its scale and zero point follow. */
static MopValue *
dequantized_arg (MopCall *call, guint index, gint64 axis)
{
  MopQuantizationSpec spec = quantization_at (call, index + 1, axis);

  return mop_lower_dequantize (call->b, mop_arg (call, index), &spec);
}

/* With the scale at @index. Without a zero point, the type is that of the first operand. */
static MopValue *
requantize (MopCall *call, MopValue *y, guint index)
{
  MopQuantizationSpec spec = quantization_at (call, index, 1);

  return mop_lower_quantize (call->b, y,
                             (spec.zero_point ? spec.zero_point : mop_arg (call, 0))->dtype, &spec);
}

static MopValue *
translate_quantize (MopBuilder *b, MopCall *call)
{
  MopQuantizationSpec spec = quantization_at (call, 1, mop_get_int (call, "axis", 1));
  MopDType dtype =
      mop_onnx_get_dtype (call, "output_dtype", spec.zero_point ? spec.zero_point->dtype : MOP_U8);

  spec.block_size = mop_get_int (call, "block_size", 0);
  spec.overflow = !mop_get_bool (call, "saturate", TRUE) && dtype != MOP_F4E2M1;
  return mop_lower_quantize (b, mop_arg (call, 0), dtype, &spec);
}

static MopValue *
translate_dequantize (MopBuilder *b, MopCall *call)
{
  MopQuantizationSpec spec = quantization_at (call, 1, mop_get_int (call, "axis", 1));
  MopDType dtype = spec.scale->dtype == MOP_F8E8M0 ? MOP_F32 : spec.scale->dtype;

  spec.scale = mop_cast (b, spec.scale, mop_onnx_get_dtype (call, "output_dtype", dtype));
  spec.block_size = mop_get_int (call, "block_size", 0);
  return mop_lower_dequantize (b, mop_arg (call, 0), &spec);
}

/* The u8 quantization that just covers @x and 0. */
static MopQuantizationSpec
measure (MopBuilder *b, MopValue *x)
{
  MopValue *axes = mop_axes_from (b, x, 0), *zero = mop_scalar_like (b, x, 0);
  MopValue *low = mop_minimum (b, mop_reduce_min (b, x, axes, FALSE), zero);
  MopValue *span = mop_subtract (b, mop_maximum (b, mop_reduce_max (b, x, axes, FALSE), zero), low);
  MopValue *scale = mop_select (b, mop_equal (b, span, zero), mop_scalar_like (b, x, 1),
                                mop_divide (b, span, mop_scalar_like (b, x, 255)));

  return (MopQuantizationSpec){
    .scale = scale,
    .zero_point = mop_lower_quantize (b, mop_negative (b, low), MOP_U8,
                                      &(MopQuantizationSpec){ .scale = scale }),
  };
}

MopValue *
mop_onnx_round_to_bytes (MopBuilder *b, MopValue *x)
{
  MopQuantizationSpec spec = measure (b, x);

  return mop_lower_fake_quantize (b, x, MOP_U8, &spec);
}

static MopValue *
translate_dynamic_quantize (MopBuilder *b, MopCall *call)
{
  MopQuantizationSpec spec = measure (b, mop_arg (call, 0));

  mop_give (call, 1, spec.scale);
  mop_give (call, 2, spec.zero_point);
  return mop_lower_quantize (b, mop_arg (call, 0), MOP_U8, &spec);
}

/* Products */

/* Operand @index, an i32 in units of the product of the scales that are operands 1 and 4. */
static MopValue *
dequantized_bias (MopCall *call, guint index)
{
  MopBuilder *b = call->b;
  MopValue *bias = mop_optional_arg (call, index);
  MopValue *scale = mop_multiply (b, mop_arg (call, 1), mop_arg (call, 4));

  return bias ? mop_multiply (b, mop_cast (b, bias, scale->dtype), scale) : NULL;
}

static MopValue *
translate_linear_conv (MopBuilder *b, MopCall *call)
{
  MopValue *y = mop_onnx_convolve (call, dequantized_arg (call, 0, 1), dequantized_arg (call, 3, 0),
                                   dequantized_bias (call, 8));

  return requantize (call, y, 6);
}

static MopValue *
translate_linear_matmul (MopBuilder *b, MopCall *call)
{
  return requantize (
      call,
      mop_matmul (b, dequantized_arg (call, 0, -2), dequantized_arg (call, 3, -1), FALSE, FALSE),
      6);
}

static MopValue *
translate_gemm (MopBuilder *b, MopCall *call)
{
  gboolean transpose_b = mop_get_bool (call, "transB", FALSE);
  gdouble alpha = mop_get_float (call, "alpha", 1);
  MopValue *y = mop_gemm (
      b, dequantized_arg (call, 0, 0), dequantized_arg (call, 3, transpose_b ? 0 : 1),
      dequantized_bias (call, 6), mop_get_bool (call, "transA", FALSE), transpose_b, alpha, alpha);

  return mop_optional_arg (call, 7) ? requantize (call, y, 7) : y;
}

/* Operand @index less its zero point and times @scale, which may be NULL. */
static MopValue *
centred_arg (MopCall *call, guint index, MopValue *scale, guint zero_point, gint64 axis)
{
  MopQuantizationSpec spec = {
    .scale = scale,
    .zero_point = mop_optional_arg (call, zero_point),
    .axis = axis,
  };

  return mop_lower_dequantize (call->b, mop_arg (call, index), &spec);
}

/* The sums are floats, which are exact up to 2^24. */
static MopValue *
translate_integer_matmul (MopBuilder *b, MopCall *call)
{
  MopValue *x = centred_arg (call, 0, NULL, 2, -2), *w = centred_arg (call, 1, NULL, 3, -1);

  return mop_cast (b, mop_matmul (b, x, w, FALSE, FALSE), MOP_I32);
}

static MopValue *
translate_integer_conv (MopBuilder *b, MopCall *call)
{
  MopValue *x = centred_arg (call, 0, NULL, 2, 1), *w = centred_arg (call, 1, NULL, 3, 0);

  return mop_cast (b, mop_round (b, mop_onnx_convolve (call, x, w, NULL), MOP_ROUND_HALF_TO_EVEN),
                   MOP_I32);
}

static MopValue *
project (MopCall *call, MopValue *x, MopValue *weights, guint bias)
{
  MopValue *y = mop_matmul (call->b, x, weights, FALSE, FALSE);

  return mop_optional_arg (call, bias) ? mop_add (call->b, y, mop_arg (call, bias)) : y;
}

static MopValue *
translate_matmul_to_float (MopBuilder *b, MopCall *call)
{
  return project (call, centred_arg (call, 0, mop_arg (call, 2), 4, -2),
                  centred_arg (call, 1, mop_arg (call, 3), 5, -1), 6);
}

static MopValue *
translate_dynamic_matmul (MopBuilder *b, MopCall *call)
{
  return project (call, mop_onnx_round_to_bytes (b, mop_arg (call, 0)),
                  dequantized_arg (call, 1, -1), 4);
}

/* The rest of what ONNX Runtime's quantizer writes */

static MopValue *
translate_binary (MopBuilder *b, MopCall *call)
{
  MopValue *operands[] = { dequantized_arg (call, 0, 0), dequantized_arg (call, 3, 0) };

  return requantize (call, mop_build (b, call->row->variant, operands, 2, NULL), 6);
}

static MopValue *
translate_activation (MopBuilder *b, MopCall *call)
{
  MopActivation activation = { .kind = call->row->variant };

  if (activation.kind == MOP_ACTIVATION_LEAKY_RELU)
    activation.alpha = mop_get_float (call, "alpha", 0.01F);
  return requantize (call, mop_lower_activation (b, dequantized_arg (call, 0, 0), activation), 3);
}

static MopValue *
translate_average (MopBuilder *b, MopCall *call)
{
  gboolean is_global = call->row->variant != 0;
  MopPoolSpec spec = is_global ? (MopPoolSpec){ .kind = MOP_POOL_AVERAGE }
                               : mop_onnx_get_pool (call, MOP_POOL_AVERAGE);

  spec.window.channels_last = mop_get_bool (call, "channels_last", FALSE);
  return requantize (call, mop_lower_pool (b, dequantized_arg (call, 0, 0), &spec), 3);
}

static MopValue *
translate_softmax (MopBuilder *b, MopCall *call)
{
  MopValue *x = dequantized_arg (call, 0, 0);
  gint64 axis = mop_get_int (call, "axis", -1);

  if (mop_need_int (call, "opset") < 13 && axis != -1 && axis != mop_rank (x) - 1)
    return mop_refuse (b, "before opset 13 it is supported on the last axis only");
  return requantize (call, mop_softmax (b, x, axis), 3);
}

static MopValue *
translate_concat (MopBuilder *b, MopCall *call)
{
  guint n_parts = call->n_args / 3;
  MopValue **parts = mop_builder_alloc (b, n_parts * sizeof (MopValue *));

  for (guint i = 0; i < n_parts; i++)
    parts[i] = dequantized_arg (call, 2 + 3 * i, 0);
  return requantize (call, mop_concat (b, parts, n_parts, mop_need_int (call, "axis")), 0);
}

#define MICROSOFT .domain = MOP_ONNX_MICROSOFT

const MopTranslator mop_onnx_quantized[] = {
  { "ConvInteger", 10, translate_integer_conv },
  { "DequantizeLinear", 10, translate_dequantize },
  { "DynamicQuantizeLinear", 11, translate_dynamic_quantize },
  { "MatMulInteger", 10, translate_integer_matmul },
  { "QLinearConv", 10, translate_linear_conv },
  { "QLinearMatMul", 10, translate_linear_matmul },
  { "QuantizeLinear", 10, translate_quantize, .harmless = "precision" },

  { "DequantizeLinear", 1, translate_dequantize, MICROSOFT },
  { "DynamicQuantizeMatMul", 1, translate_dynamic_matmul, MICROSOFT },
  { "MatMulIntegerToFloat", 1, translate_matmul_to_float, MICROSOFT },
  { "QGemm", 1, translate_gemm, MICROSOFT },
  { "QLinearAdd", 1, translate_binary, MOP_OP_Add, MICROSOFT },
  { "QLinearAveragePool", 1, translate_average, FALSE, MICROSOFT },
  { "QLinearConcat", 1, translate_concat, MICROSOFT },
  { "QLinearGlobalAveragePool", 1, translate_average, TRUE, MICROSOFT },
  { "QLinearLeakyRelu", 1, translate_activation, MOP_ACTIVATION_LEAKY_RELU, MICROSOFT },
  { "QLinearMul", 1, translate_binary, MOP_OP_Multiply, MICROSOFT },
  { "QLinearSigmoid", 1, translate_activation, MOP_ACTIVATION_SIGMOID, MICROSOFT },
  { "QLinearSoftmax", 1, translate_softmax, MICROSOFT },
  { "QuantizeLinear", 1, translate_quantize, MICROSOFT },
  { NULL },
};
