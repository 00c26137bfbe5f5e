#include "serializer/onnx/spell.h"

/* Whether a reader of @value takes it other than as a product's transposed operand. */
static gboolean
is_read_as_is (const MopValue *value)
{
  MOP_FOREACH_USE (use, value)
    if (use->user->op != MOP_OP_MatMul
        || !(mop_use_index (use) ? MOP_ATTRS (use->user, MatMul)->transpose_b
                                 : MOP_ATTRS (use->user, MatMul)->transpose_a))
      return TRUE;
  return FALSE;
}

static MopOnnxValue *
swap_last_axes (MopOnnxNet *net, const MopValue *value)
{
  MopOnnxValue *x = mop_onnx_value (net, value);
  gint rank = mop_rank (value);
  gint64 order[MOP_MAX_RANK];

  if (rank == MOP_UNKNOWN_RANK)
    return mop_onnx_typed (
        mop_onnx_set_string (net, MOP_ONNX (net, "Einsum", x), "equation", "...ij->...ji"),
        x->dtype);
  if (rank < 2)
    return x;
  if (x->swapped && x->swapped->graph == net->graph)
    return x->swapped;
  for (gint i = 0; i < rank; i++)
    order[i] = i < rank - 2 ? i : 2 * rank - 3 - i;
  return x->swapped = mop_onnx_transpose (net, x, (MopInts){ order, rank },
                                          x->graph != net->graph || is_read_as_is (value));
}

static gboolean
suits_gemm (const MopNode *product)
{
  return mop_dtype_is_float (product->outputs->dtype) && mop_rank (mop_input (product, 0)) == 2
         && mop_rank (mop_input (product, 1)) == 2;
}

/* Weights stay in the order in which the source holds them, which is the fastest to copy. */
static MopOnnxValue *
add_gemm (MopOnnxNet *net, const MopNode *product, MopOnnxValue *addend)
{
  const MopMatMulAttrs *attrs = product->attrs;
  const MopValue *weights = mop_input (product, 1);
  MopOnnxValue *w = mop_onnx_value (net, weights);
  g_autoptr (MopTensor) turned = mop_tensor_transpose (w->constant, MOP_INTS (1, 0));
  gboolean swaps = turned && weights->n_uses == 1 && mop_tensor_is_scattered (w->constant)
                   && !mop_tensor_is_scattered (turned);
  MopOnnxValue *y =
      MOP_ONNX (net, "Gemm", mop_onnx_value (net, mop_input (product, 0)),
                swaps ? mop_onnx_transpose (net, w, MOP_INTS (1, 0), FALSE) : w, addend);

  mop_onnx_set_int (net, y, "transA", attrs->transpose_a);
  return mop_onnx_set_int (net, y, "transB", attrs->transpose_b != swaps);
}

/* ONNX Runtime multiplies by blocks of integers directly, but only in a MatMul. */
static gboolean
has_blocks (MopOnnxNet *net, const MopNode *product)
{
  MopOnnxValue *w = mop_onnx_value (net, mop_input (product, 1));

  return mop_onnx_is_quantized_weight (w) && mop_onnx_get_attr (w, "block_size");
}

static MopOnnxValue *
spell_matmul (MopOnnxNet *net, const MopNode *node)
{
  const MopMatMulAttrs *attrs = node->attrs;

  if ((attrs->transpose_a || attrs->transpose_b) && suits_gemm (node) && !has_blocks (net, node))
    return add_gemm (net, node, NULL);

  MopOnnxValue *x =
      attrs->transpose_a ? swap_last_axes (net, mop_input (node, 0)) : mop_onnx_operand (net, 0);
  MopOnnxValue *y =
      attrs->transpose_b ? swap_last_axes (net, mop_input (node, 1)) : mop_onnx_operand (net, 1);

  return MOP_ONNX (net, "MatMul", x, y);
}

MopOnnxValue *
mop_onnx_fuse_product_bias (MopOnnxNet *net, const MopValue *x, const MopValue *bias)
{
  if (!mop_onnx_can_absorb (x, MOP_OP_MatMul) || !suits_gemm (x->node) || has_blocks (net, x->node)
      || !mop_onnx_lies_along (bias, x, 1))
    return NULL;
  return add_gemm (
      net, x->node,
      mop_onnx_reshape (net, mop_onnx_value (net, bias), MOP_INTS (mop_size_of (x, 1))));
}

/* clang-format off */
MOP_ONNX_DEFINE_ROWS (products,
  MOP_ONNX_ROW (MatMul, NULL, MOP_ONNX_WIDE, spell_matmul),
  MOP_ONNX_ROW (Einsum, "Einsum", MOP_ONNX_SIGNED, .attrs = { "equation" }));
/* clang-format on */
