/* Reductions and products. */
#include "frontend/tf/tf.h"

static MopValue *
translate_l2_loss (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_as_vector (b, mop_arg (call, 0));

  return mop_affine (b, mop_reduce_sum (b, mop_multiply (b, x, x), MOP_VECTOR (b, 0), FALSE), 0.5,
                     0);
}

static MopValue *
translate_matmul (MopBuilder *b, MopCall *call)
{
  gboolean is_batched = call->row->variant != 0;
  MopDType own = mop_arg (call, 0)->dtype;
  MopDType dtype =
      mop_has_attr (call, MOP_TF_COMPLEX "Tout") ? own : mop_get_dtype (call, "Tout", own);
  MopValue *x = mop_cast (b, mop_arg (call, 0), dtype), *y = mop_cast (b, mop_arg (call, 1), dtype);

  return mop_matmul (b, x, y, mop_get_bool (call, is_batched ? "adj_x" : "transpose_a", FALSE),
                     mop_get_bool (call, is_batched ? "adj_y" : "transpose_b", FALSE));
}

static MopValue *
translate_einsum (MopBuilder *b, MopCall *call)
{
  return mop_einsum (b, mop_args (call, 0), call->n_args, mop_need_string (call, "equation"));
}

static MopValue *
translate_inverse (MopBuilder *b, MopCall *call)
{
  MopValue *inverse = mop_inverse (b, mop_arg (call, 0), FALSE);

  return mop_get_bool (call, "adjoint", FALSE) ? mop_swap_axes (b, inverse, -2, -1) : inverse;
}

/* clang-format off */
const MopTranslator mop_tf_reducing[] = {
  { "All",           0, mop_tf_reduction, MOP_OP_ReduceLogicalAnd },
  { "Any",           0, mop_tf_reduction, MOP_OP_ReduceLogicalOr },
  { "BatchMatMul",   0, translate_matmul, TRUE, .harmless = "grad_*" },
  { "BatchMatMulV2", 0, translate_matmul, TRUE, .harmless = "grad_*" },
  { "BatchMatMulV3", 0, translate_matmul, TRUE, .harmless = "grad_*" },
  { "Cumsum",        0, mop_translate_cum_sum },
  { "Einsum",        0, translate_einsum },
  { "EuclideanNorm", 0, mop_tf_reduction, MOP_OP_ReduceL2 },
  { "L2Loss",        0, translate_l2_loss },
  { "MatMul",        0, translate_matmul, .harmless = "grad_*" },
  { "MatrixInverse", 0, translate_inverse },
  { "Max",           0, mop_tf_reduction, MOP_OP_ReduceMax },
  { "Mean",          0, mop_tf_reduction, MOP_OP_ReduceMean },
  { "Min",           0, mop_tf_reduction, MOP_OP_ReduceMin },
  { "Prod",          0, mop_tf_reduction, MOP_OP_ReduceProd },
  { "Sum",           0, mop_tf_reduction, MOP_OP_ReduceSum },
  { NULL },
};
/* clang-format on */
