/* Ops that work element by element, and reductions. */
#include "frontend/common/lower/activation.h"
#include "frontend/tflite/tflite.h"

MopValue *
mop_tflite_activate (MopCall *call, MopValue *x)
{
  MopBuilder *b = call->b;
  gint64 activation = mop_get_int (call, "activation", MOP_TFLITE_NONE);

  switch (activation)
    {
    case MOP_TFLITE_NONE:
      return x;
    case MOP_TFLITE_RELU:
      return mop_dtype_is_float (x->dtype) ? mop_relu (b, x)
                                           : mop_maximum (b, x, mop_scalar_like (b, x, 0));
    case MOP_TFLITE_RELU_N1_TO_1:
      return mop_clamp (b, x, -1, 1);
    case MOP_TFLITE_RELU6:
      return mop_clamp (b, x, 0, 6);
    default:
      return mop_refuse (b, "its fused activation, number %" G_GINT64_FORMAT ", is not supported",
                         activation);
    }
}

MopDType
mop_tflite_output_dtype (MopCall *call, guint index)
{
  const MopRawTensor *output = index < call->n_outputs ? call->node->outputs[index] : NULL;

  return output && output->has_dtype ? output->dtype : MOP_I32;
}

/* Defines translate_NAME as an expression of the first operand, x. */
#define FORMULA(name, expression)                                                                  \
  static MopValue *translate_##name (MopBuilder *b, MopCall *call)                                 \
  {                                                                                                \
    MopValue *x = mop_arg (call, 0);                                                               \
    return expression;                                                                             \
  }

/* clang-format off */
FORMULA (fused,       mop_tflite_activate (call, mop_lower_wrapping (b, (MopOp)call->row->variant,
                                                                     x, mop_arg (call, 1))))
FORMULA (gelu,        mop_gelu (b, x, mop_get_bool (call, "approximate", FALSE) ? MOP_GELU_TANH
                                                                                : MOP_GELU_ERF))
FORMULA (leaky_relu,  mop_lower_leaky_relu (b, x, mop_get_float (call, "alpha", 0)))
FORMULA (pairs,       mop_give_complex (call, mop_complex_split (b, x)))
FORMULA (relu_to_1,   mop_clamp (b, x, (gdouble)call->row->variant, 1))
FORMULA (softmax,     mop_softmax (b, mop_affine (b, x, mop_get_float (call, "beta", 0), 0), -1))
/* clang-format on */

static MopValue *
translate_cast (MopBuilder *b, MopCall *call)
{
  if (mop_has_attr (call, MOP_TF_COMPLEX "DstT"))
    return mop_tf_cast_to_complex (b, call);
  return mop_lower_cast (b, mop_arg (call, 0), mop_tflite_output_dtype (call, 0));
}

/* A slope of full rank leaves no doubt about its axis. */
static MopValue *
translate_prelu (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_arg (call, 0), *slope = mop_materialize (b, mop_arg (call, 1));
  gint missing = mop_need_rank (b, x) - mop_need_rank (b, slope);

  if (missing > 0)
    slope = mop_unsqueeze (b, slope, mop_axis_range (b, 0, missing));
  return mop_prelu (b, x, slope);
}

/* Quantization */

static MopQuantizationSpec
get_spec (MopBuilder *b, const MopTfliteGrid *grid)
{
  MopValue *zero_point = grid->zero_point ? mop_const (b, grid->zero_point) : NULL;

  return (MopQuantizationSpec){
    .scale = mop_const (b, grid->scale),
    .zero_point = zero_point ? mop_materialize (b, mop_cast (b, zero_point, grid->dtype)) : NULL,
    .axis = grid->axis,
  };
}

/* The file's own QUANTIZE and DEQUANTIZE get real numbers like every op, so they are left with
 * nothing to do but to widen f16. */
static MopValue *
translate_dequantize (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_arg (call, 0);
  MopQuantizationSpec spec;

  if (!call->node->data && !mop_dtype_is_float (x->dtype))
    return mop_fail (b, "its operand, %s, has no scale", mop_type_text (b, x));
  if (!call->node->data)
    return x->dtype == MOP_F32 ? x : mop_convert (b, x, MOP_F32, mop_value_is (x, MOP_OP_Const));
  spec = get_spec (b, call->node->data);
  x = mop_lower_dequantize (b, x, &spec);
  return mop_rank (x) == 1 && mop_value_is_constant (x) ? mop_materialize (b, x) : x;
}

static MopValue *
translate_quantize (MopBuilder *b, MopCall *call)
{
  const MopTfliteGrid *grid = call->node->data;
  MopQuantizationSpec spec;

  if (!grid && mop_tflite_output_dtype (call, 0) != MOP_F32)
    return mop_fail (b, "its result has no scale");
  if (!grid)
    return mop_arg (call, 0);
  spec = get_spec (b, grid);
  return mop_lower_quantize (b, mop_arg (call, 0), grid->dtype, &spec);
}

/* clang-format off */
const MopTranslator mop_tflite_arithmetic[] = {
  { "ABS",                0, MOP_SAME_AS (Abs) },
  { "ADD",                0, translate_fused, MOP_OP_Add },
  { "ADD_N",              0, mop_translate_chain, MOP_OP_Add },
  { "ATAN2",              0, mop_translate_atan2 },
  { "BITWISE_XOR",        0, MOP_SAME_AS (BitwiseXor) },
  { "CAST",               0, translate_cast },
  { "CEIL",               0, MOP_SAME_AS (Ceiling) },
  { "COMPLEX_ABS",        0, mop_tf_complex_abs },
  { "COS",                0, MOP_SAME_AS (Cos) },
  { "CUMSUM",             0, mop_translate_cum_sum },
  { "DEQUANTIZE",         0, translate_dequantize },
  { "DIV",                0, translate_fused, MOP_OP_Divide },
  { "ELU",                0, mop_translate_elu },
  { "EQUAL",              0, MOP_SAME_AS (Equal) },
  { "EXP",                0, MOP_SAME_AS (Exp) },
  { "FLOOR",              0, MOP_SAME_AS (Floor) },
  { "FLOOR_DIV",          0, mop_tf_floor_div },
  { "FLOOR_MOD",          0, MOP_SAME_AS (FloorMod) },
  { "GELU",               0, translate_gelu },
  { "GREATER",            0, MOP_SAME_AS (Greater) },
  { "GREATER_EQUAL",      0, MOP_SAME_AS (GreaterEqual) },
  { "HARD_SWISH",         0, MOP_SAME_AS (HSwish) },
  { "IMAG",               0, mop_tf_complex_part, TRUE },
  { "LEAKY_RELU",         0, translate_leaky_relu },
  { "LESS",               0, MOP_SAME_AS (Less) },
  { "LESS_EQUAL",         0, MOP_SAME_AS (LessEqual) },
  { "LOG",                0, MOP_SAME_AS (Log) },
  { "LOGICAL_AND",        0, MOP_SAME_AS (LogicalAnd) },
  { "LOGICAL_NOT",        0, MOP_SAME_AS (LogicalNot) },
  { "LOGICAL_OR",         0, MOP_SAME_AS (LogicalOr) },
  { "LOGISTIC",           0, MOP_SAME_AS (Sigmoid) },
  { "LOG_SOFTMAX",        0, mop_translate_softmax, MOP_OP_LogSoftmax },
  { "MAXIMUM",            0, MOP_SAME_AS (Maximum) },
  { "MEAN",               0, mop_tf_reduction, MOP_OP_ReduceMean },
  { "MINIMUM",            0, MOP_SAME_AS (Minimum) },
  { "MUL",                0, translate_fused, MOP_OP_Multiply },
  { "NEG",                0, MOP_SAME_AS (Negative) },
  { "NOT_EQUAL",          0, MOP_SAME_AS (NotEqual) },
  { MOP_TFLITE_PAIRS,     0, translate_pairs },
  { "POW",                0, MOP_SAME_AS (Power) },
  { "PRELU",              0, translate_prelu },
  { "QUANTIZE",           0, translate_quantize },
  { "REAL",               0, mop_tf_complex_part },
  { "REDUCE_ALL",         0, mop_tf_reduction, MOP_OP_ReduceLogicalAnd },
  { "REDUCE_ANY",         0, mop_tf_reduction, MOP_OP_ReduceLogicalOr },
  { "REDUCE_MAX",         0, mop_tf_reduction, MOP_OP_ReduceMax },
  { "REDUCE_MIN",         0, mop_tf_reduction, MOP_OP_ReduceMin },
  { "REDUCE_PROD",        0, mop_tf_reduction, MOP_OP_ReduceProd },
  { "RELU",               0, MOP_SAME_AS (Relu) },
  { "RELU6",              0, mop_tf_relu6 },
  { "RELU_0_TO_1",        0, translate_relu_to_1, 0 },
  { "RELU_N1_TO_1",       0, translate_relu_to_1, -1 },
  { "RFFT2D",             0, mop_tf_fourier, MOP_OP_RDFT },
  { "RIGHT_SHIFT",        0, MOP_SAME_AS (BitwiseRightShift) },
  { "ROUND",              0, mop_tf_round },
  { "RSQRT",              0, mop_tf_rsqrt },
  { "SELECT",             0, mop_tf_select },
  { "SELECT_V2",          0, MOP_SAME_AS (Select) },
  { "SIGN",               0, MOP_SAME_AS (Sign) },
  { "SIN",                0, MOP_SAME_AS (Sin) },
  { "SOFTMAX",            0, translate_softmax },
  { "SQRT",               0, MOP_SAME_AS (Sqrt) },
  { "SQUARE",             0, mop_translate_square },
  { "SQUARED_DIFFERENCE", 0, MOP_SAME_AS (SquaredDifference) },
  { "SUB",                0, translate_fused, MOP_OP_Subtract },
  { "SUM",                0, mop_tf_reduction, MOP_OP_ReduceSum },
  { "TANH",               0, MOP_SAME_AS (Tanh) },
  { NULL },
};
/* clang-format on */
