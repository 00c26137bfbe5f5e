/* Inference, folding and errors of the common op families. */

#include "tests/support/graphs.h"

static const MopTestInference products[] = {
  { "MatMul(<f32[2,3]>, <f32[3,4]>)", "f32[2,4]" },
  /* Outer axes stay, and broadcast. */
  { "MatMul(<f32[5,?,2,3]>, <f32[3,4]>)", "f32[5,?,2,4]" },
  { "MatMul(<f32[5,1,2,3]>, <f32[7,3,4]>)", "f32[5,7,2,4]" },
  /* The flags apply to computed operands as to constants, and never to a vector. */
  { "MatMul(<f32[5,3,2]>, <f32[3,4]>, transpose_a=true)", "f32[5,2,4]" },
  { "MatMul(<f32[2,3]>, <f32[5,4,3]>, transpose_b=true)", "f32[5,2,4]" },
  { "MatMul(<f32[3,2]>, f32[4,3] 1, transpose_a=true, transpose_b=true)", "f32[2,4]" },
  { "MatMul(<f32[3]>, <f32[5,3,4]>, transpose_a=true)", "f32[5,4]" },
  { "MatMul(<f32[5,2,3]>, <f32[3]>, transpose_b=true)", "f32[5,2]" },
  { "MatMul(<f32[3]>, <f32[3]>)", "f32[]" },
  { "MatMul(<f32[...]>, <f32[3,4]>)", "f32[...]" },
  { "MatMul(<f32[2,3]>, <f32[4,5]>)", "! *f32[2,3] cannot be multiplied by f32[4,5]" },
  { "MatMul(<f32[2,2,3]>, <f32[3,3,4]>)", "! *f32[2,2,3] cannot be multiplied by f32[3,3,4]" },
  { "MatMul(<f32[2,3]>, <f16[3,4]>)", "! *MatMul*f16*" },
  { "MatMul(<f32[]>, <f32[3]>)", "! *MatMul*" },
  /* Gemm's shape is the product's, whatever C's is. */
  { "Gemm(<f32[2,3]>, <f32[3,4]>, alpha=1)", "f32[2,4]" },
  { "Gemm(<f32[?,3]>, <f32[3,4]>, <f32[4]>, alpha=2, beta=3)", "f32[?,4]" },
  { "Gemm(<f32[3,2]>, <f32[4,3]>, <f32[2,1]>, transpose_a=true, transpose_b=true)", "f32[2,4]" },
  { "Gemm(<f32[2,3]>, <f32[3,4]>, <f32[]>)", "f32[2,4]" },
  { "Gemm(<f32[1,3]>, <f32[3,4]>, f32[2,4] 1)",
    "! *f32[2,4] cannot be added to the product f32[1,4]" },
  { "Gemm(<f32[2,3]>, <f32[3,4]>, <f32[1,2,4]>)", "! *cannot be added*" },
  { "Gemm(<f32[2,3]>, <f32[3,4]>, transpose_b=true)",
    "! *f32[2,3] cannot be multiplied by f32[3,4] transposed" },
  { "Gemm(<i32[2,3]>, <i32[3,4]>, alpha=0.5)", "! *fraction" },
  { "FullyConnected(<f32[?,5,3]>, f32[4,3] 1, f32[4] 1, out_size=4)", "f32[?,5,4]" },
  { "FullyConnected(<f32[2,3]>, f32[4,3] 1, out_size=5)", "! *do not give 5 outputs" },
  { "Einsum(<f32[?,2,3]>, <f32[3,4]>, equation=\"...ij,jk->...ki\")", "f32[?,4,2]" },
  { "Einsum(<f32[2,3]>, equation=\"ba\")", "f32[3,2]" },
  { "Einsum(<f32[2,3]>, equation=\"ab->c\")", "! *does not fit*" },
  { "Einsum(<f32[2,3]>, <f32[4,5]>, equation=\"ij,jk\")", "! *does not fit*" },
  { "ScaledDotProductAttention(<f32[2,5,8]>, <f32[2,7,8]>, <f32[2,7,3]>)", "f32[2,5,3]" },
  { "ScaledDotProductAttention(<f32[2,5,8]>, <f32[2,7,8]>, <f32[2,6,3]>)", "! *do not match*" },
  { NULL },
};

static const MopTestInference elementwise[] = {
  { "Add(<f32[?,1,3]>, <f32[4,1]>)", "f32[?,4,3]" },
  { "Add(<f32[?]>, f32[3] 1)", "f32[3]" },
  { "Add(<f32[2..5]>, <f32[4..9]>)", "f32[4..5]" },
  { "Add(<f32[2]>, <f32[3]>)", "! *f32[2]*f32[3]*" },
  { "Add(<f32[2]>, <i32[2]>)", "! *Add*i32*" },
  { "Add(<f32[2]>)", "! *at least 2 operands, not 1" },
  { "Less(<f32[2,1]>, <f32[3]>)", "boolean[2,3]" },
  { "Select(<boolean[2,1]>, <i8[3]>, i8 0)", "i8[2,3]" },
  { "Select(<f32[2]>, <f32[2]>, <f32[2]>)", "! *Select*" },
  { "PRelu(<f32[1,3,4,4]>, f32[3,1,1] 1)", "f32[1,3,4,4]" },
  { "PRelu(<f32[1,1,4,4]>, f32[3,1,1] 1)", "! *is larger than*" },
  { "Subtract(f32[2,1] {1, 2}, f32 {10, 20})", "= f32[2,2] {-9, -19, -8, -18}" },
  { "Multiply(f16 {1.5, 2}, f16 3)", "= f16 {4.5, 6}" },
  { "Divide([7, -7, 7], [2, 2, -2])", "= [3, -3, -3]" },
  { "Divide(-9223372036854775808, -1)", "= -9223372036854775808" },
  { "Mod([7, -7], [-3, 3])", "= [1, -1]" },
  { "Round(f32 {0.5, 1.5, -2.5, 2.6}, mode=half_to_even)", "= f32 {0, 2, -2, 3}" },
  { "Round(f32 {0.5, 1.5, -2.5, 2.4}, mode=half_away_from_zero)", "= f32 {1, 2, -3, 2}" },
  { "FloorMod([7, -7], [-3, 3])", "= [-2, 2]" },
  { "FloorMod(f32 {7, -7}, f32 {-3, 3})", "= f32 {-2, 2}" },
  { "Power([2, -1, 2], [10, -3, -1])", "= [1024, -1, 0]" },
  { "Add(9007199254740993, 2)", "= 9007199254740995" },
  { "Maximum(f32 {nan, 1}, f32 {0, 2})", "= f32 {nan, 2}" },
  { "Greater(u32 4294967295, u32 1)", "= boolean true" },
  { "Less(f32 {1, nan}, 2.0)", "= boolean {true, false}" },
  { "Select(boolean {true, false}, f32 {1, 2}, 9.0)", "= f32 {1, 9}" },
  { "Convert(f32 {-1.9, 1.9, 1e30, nan}, destination_type=i32)", "= i32 {-1, 1, 2147483647, 0}" },
  { "Convert(f32 {0, 0.5}, destination_type=boolean)", "= boolean {false, true}" },
  { NULL },
};

static const MopTestInference reshaping[] = {
  { "ShapeOf(<f32[2,?]>, output_type=i32)", "i32[2]" },
  { "ShapeOf(<f32[2,3]>, output_type=i64)", "= [2, 3]" },
  { "Reshape(<f32[?,4,6]>, [0, -1, 3], special_zero=true)", "f32[?,8,3]" },
  { "Reshape(<f32[0,4]>, [4, 0])", "f32[4,0]" },
  { "Reshape(<f32[2..4,6]>, [-1, 3])", "f32[4..8,3]" },
  { "Reshape(<f32[6]>, <i64[2]>)", "f32[?,?]" },
  { "Reshape(<f32[6]>, <i64[?]>)", "f32[...]" },
  { "Reshape(<f32[?]>, Concat(ShapeOf(<f32[2..3,5]>, output_type=i64), [4]))", "f32[2..3,5,4]" },
  { "Reshape(<f32[6]>, [4, -1])", "! *f32[6] cannot be reshaped to [4,*" },
  { "Reshape(<f32[6]>, [-1, -1])", "! *cannot be reshaped*" },
  { "Reshape(<f32[6]>, [6, 0], special_zero=true)", "! *cannot be reshaped*" },
  { "Reshape(<f32[?]>, i64[17] 1)", "! *16*" },
  { "Squeeze(<f32[1,?,1]>, [-1])", "f32[1,?]" },
  { "Squeeze(<f32[1,3,1]>)", "f32[3]" },
  { "Squeeze(<f32[1,?]>)", "f32[...]" },
  { "Squeeze(<f32[2]>, [0])", "! *is not 1" },
  { "Unsqueeze(<f32[2,3]>, [-1, 0])", "f32[1,2,3,1]" },
  { "Unsqueeze(<f32[2]>, [0, -3])", "! *Unsqueeze*" },
  { "AlignOperand(<f32[3,4]>, axis=1, rank=4)", "f32[1,3,4,1]" },
  { "AlignOperand(<f32[3,4]>, axis=3, rank=4)", "! *does not fit*" },
  { "Transpose(<f32[2,3,?]>, [2, 0, 1])", "f32[?,2,3]" },
  { "Transpose(<f32[2,3,4]>, [])", "f32[4,3,2]" },
  { "Transpose(<f32[2,3]>, [0, 0])", "! *Transpose*" },
  { "Transpose(i8[2,3] {1, 2, 3, 4, 5, 6}, [1, 0])", "= i8[3,2] {1, 4, 2, 5, 3, 6}" },
  { "SwapAxes(<f32[2,3,4]>, first=0, second=-1)", "f32[4,3,2]" },
  { "SwapAxes(<f32[2,3]>, first=0, second=2)", "! *axis 2*" },
  { NULL },
};

static const MopTestInference slicing[] = {
  { "Concat(<f32[2,?]>, <f32[3,4]>, axis=0)", "f32[5,4]" },
  { "Concat(<f32[...]>, <f32[3,4]>, axis=-1)", "f32[3,4..]" },
  { "Concat(<f32[2,3]>, <f32[2,4]>, axis=0)", "! *cannot be joined*" },
  { "Concat(<f32[2]>, <f32[2,4]>, axis=0)", "! *cannot be joined*" },
  { "Concat(i8[2,1] {1, 2}, i8[2,0] {}, i8[2,2] {3, 4, 5, 6}, axis=1)",
    "= i8[2,3] {1, 3, 4, 2, 5, 6}" },
  { "Split(<f32[2,6]>, -1, num_splits=2)", "f32[2,3] f32[2,3]" },
  { "Split(<f32[5]>, 0, num_splits=2)", "! *2 equal parts" },
  { "Split(<f32[?]>, 0, num_splits=99999999999)", "! *past the limit*" },
  { "VariadicSplit(<f32[9]>, 0, [2, -1, 0])", "f32[2] f32[7] f32[0]" },
  { "VariadicSplit(<f32[9]>, 0, [2, 8])", "! *do not add up*" },
  { "VariadicSplit(<f32[9]>, 0, [-2, 11])", "! *VariadicSplit*" },
  { "Slice(<f32[10,?]>, [1, 0], [-1, 4], [3, 1])", "f32[3,..4]" },
  { "Slice(<f32[?]>, [0], [9223372036854775807], [1])", "f32[?]" },
  { "Slice(<f32[10]>, [5], [2], [1])", "f32[0]" },
  { "Slice(<f32[10]>, <i64[1]>, [8], [1])", "f32[..8]" },
  { "Slice(<f32[10]>, [0], [8], [0])", "! *a step is 0" },
  { "Slice(<f32[10]>, [0], [8], [1], [1])", "! *Slice*" },
  { "Slice([0, 1, 2, 3, 4], [-1], [-9223372036854775808], [-2])", "= [4, 2, 0]" },
  { "Slice([0, 1, 2, 3, 4], [99], [1], [-9223372036854775808])", "= [4]" },
  { "Slice([7, 1, 2], [-100], [-200], [-1])", "= [7]" },
  { "Slice(<f32[0]>, [-100], [-200], [-1])", "f32[0]" },
  { "Slice(i8[2,2] {1, 2, 3, 4}, [1], [2], [1], [-1])", "= i8[2,1] {2, 4}" },
  { "Pad(<f32[?,5]>, [1, -2], [2, 0])", "f32[3..,3]" },
  { "Pad(<f32[2]>, [-2], [-1])", "! *Pad*" },
  { "Pad(<f32[2,2]>, [1], [1])", "! *Pad*" },
  { NULL },
};

static const MopTestInference gathering[] = {
  { "Gather(<f32[2,5,3]>, <i32[?,7]>, 1)", "f32[2,?,7,3]" },
  { "Gather(<f32[2,5,3]>, <i32[2,7]>, -1, batch_dims=1)", "f32[2,5,7]" },
  { "Gather(<f32[2,5]>, <i32[3,7]>, 1, batch_dims=1)", "! *batch axes" },
  { "Gather(<f32[2]>, <f32[2]>, 0)", "! *Gather*" },
  { "Gather(i8[2,3] {1, 2, 3, 4, 5, 6}, [-1, 0, 0], 1)", "= i8[2,3] {3, 1, 1, 6, 4, 4}" },
  { "Gather(ShapeOf(<f32[?,5]>, output_type=i64), -1, 0)", "= 5" },
  { "GatherElements(<f32[2,5]>, <i64[2,3]>, axis=1)", "f32[2,3]" },
  { "GatherND(<f32[2,5,3]>, <i64[2,7,1]>, batch_dims=1)", "f32[2,7,3]" },
  { "GatherND(<f32[2]>, <i64[3,2]>)", "! *too deep*" },
  { "ScatterNDUpdate(<f32[4,3]>, <i64[2,1]>, <f32[2,3]>)", "f32[4,3]" },
  { NULL },
};

static const MopTestInference generating[] = {
  { "Broadcast(<f32[3,1]>, [2, 1, 4], mode=bidirectional)", "f32[2,3,4]" },
  { "Broadcast(<f32[3,1]>, [2, 1, 4])", "! *cannot be broadcast*" },
  { "Broadcast(<f32[]>, [-2])", "! *Broadcast*" },
  { "Broadcast(1.0, [1000000, 1000000])", "f32[1000000,1000000]" },
  { "Tile(<f32[2,?]>, [3, 2, 2])", "f32[3,4,?]" },
  { "Tile(i8[2,1] {1, 2}, [2, 2])", "= i8[4,2] {1, 1, 2, 2, 1, 1, 2, 2}" },
  { "Range(10, 3, -3, output_type=i32)", "= i32 {10, 7, 4}" },
  { "Range(0.0, 1.0, 0.4, output_type=f32)", "= f32 {0, 0.4, 0.8}" },
  { "Range(5, 0, 1, output_type=i64)", "i64[0]" },
  { "Range(0, <i64[]>, 1, output_type=i64)", "i64[?]" },
  { "Range(0, 5, 0, output_type=i64)", "! *the step is 0" },
  { "OneHot(<i64[2,3]>, 5, 1.0, 0.0, axis=-2)", "f32[2,5,3]" },
  { "Eye(3, 4, 0, [2], output_type=i8)", "i8[2,3,4]" },
  { NULL },
};

static const MopTestInference reducing[] = {
  { "ReduceMean(<f32[2,?,4]>, [-2, 0])", "f32[4]" },
  { "ReduceMax(<f32[2,?,4]>, 1, keep_dims=true)", "f32[2,1,4]" },
  { "ReduceSum(<f32[2,3]>, [])", "f32[2,3]" },
  { "ReduceSum(<f32[2,3]>, [2])", "! *axis 2*" },
  { "ReduceProd(ShapeOf(<f32[2,3]>, output_type=i64), [0])", "= 6" },
  { "Softmax(<f32[2,3]>, axis=-3)", "! *axis -3*" },
  { "MVN(<f32[2,3]>, [2])", "! *axis 2*" },
  { "BatchNormInference(<f32[2,3]>, f32[3] 1, f32[3] 1, f32[3] 1, f32[4] 1)", "! *f32[4]*" },
  { NULL },
};

static const MopTestInference windows[] = {
  { "Convolution(<f32[?,3,9,?]>, f32[8,3,3,3] 1, strides=[2, 1], dilations=[2, 1])",
    "f32[?,8,3,?]" },
  { "Convolution(<f32[1,3,9]>, f32[8,3,4] 1, strides=[2], auto_pad=same_upper)", "f32[1,8,5]" },
  { "Convolution(<f32[1,4,9]>, f32[8,3,3] 1, strides=[1])", "! *f32[1,4,9]*" },
  { "Convolution(<f32[1,3,2]>, f32[8,3,3] 1, strides=[1])", "! *does not fit*" },
  { "Convolution(<f32[1,3,9]>, f32[8,3,3] 1, strides=[0])",
    "! *strides is 0, which is out of range" },
  { "Convolution(<f32[1,3,9]>, f32[8,3,3] 1, strides=[1], pads_end=[1, 1])",
    "! *2 entries instead of 1" },
  { "GroupConvolution(<f32[1,6,5]>, f32[2,4,3,3] 1, strides=[1], pads_begin=[2])", "f32[1,8,5]" },
  { "ConvolutionBackpropData(<f32[1,3,5]>, f32[3,8,3] 1, strides=[2], pads_end=[1], "
    "output_padding=[1])",
    "f32[1,8,11]" },
  { "ConvolutionBackpropData(<f32[1,3,5]>, f32[3,8,3] 1, [12], strides=[2])", "f32[1,8,12]" },
  { "MaxPool(<f32[1,3,5]>, kernel=[2], strides=[2], index_element_type=i32)",
    "f32[1,3,2] i32[1,3,2]" },
  { "AvgPool(<f32[1,3,5]>, kernel=[2], strides=[2], pads_begin=[1], pads_end=[1], "
    "rounding_type=ceil)",
    "f32[1,3,4]" },
  { "AvgPool(<f32[1,3,5]>, kernel=[2], strides=[2], pads_begin=[1], pads_end=[1], "
    "rounding_type=ceil_torch)",
    "f32[1,3,3]" },
  { "AvgPool(<f32[1,3,5]>, strides=[2])", "! *kernel has 0 entries*" },
  { "AdaptiveAvgPool(<f32[1,3,?,?]>, [7, 5])", "f32[1,3,7,5]" },
  { NULL },
};

static const MopTestInference control[] = {
  { "If(<boolean[]>, then_body={ output f32[2,3] 0 }, else_body={ output f32[5,3] 0 })",
    "f32[2..5,3]" },
  { "If(<boolean[]>, then_body={ output 1 }, else_body={ output 1.0 })",
    "! *may be i64[] or f32[]" },
  { "If(<boolean[2]>, then_body={ output 1 }, else_body={ output 1 })", "! *one boolean*" },
  { "If(<boolean[]>, 1, then_body={ output 1 }, else_body={ output 1 })",
    "! *takes 0 values but is given 1" },
  { "Loop(4, boolean 1, <f32[2]>, n_carried=1, body={ input i: i64 input x: f32[2] output boolean "
    "1 output x output x })",
    "f32[2] f32[8]" },
  { "Loop(4, <boolean[]>, body={ input i: i64 output boolean 1 output f32[2] 0 })", "f32[?]" },
  { "Loop(4, boolean 1, n_carried=1, body={ input i: i64 output boolean 1 output i })",
    "! *cannot carry*" },
  { NULL },
};

static const MopTestInference extension[] = {
  { "Extension(<string[?]>, type=Words, version=extension, data=[mode, \"a b\"], "
    "outputs=[\"i32[?,2]\", \"string[]\"])",
    "i32[?,2] string[]" },
  { "Extension(<u8[?]>, type=\"a b\", version=v, outputs=[\"u8[?]\"])", "! *must be words" },
  { "Extension(<u8[?]>, type=A, version=v, data=[a, b, a, c], outputs=[\"u8[?]\"])",
    "! *must be distinct words*" },
  { "Extension(<u8[?]>, type=A, version=v, data=[a], outputs=[\"u8[?]\"])", "! *by its value" },
  { "Extension(<u8[?]>, type=A, version=v, outputs=[bytes])", "! *'bytes' is not a type" },
  { "Add(<string[2]>, <string[2]>)", "! *Add of strings is not supported" },
  { "Convert(<u8[2]>, destination_type=string)", "! *cannot be string" },
  { "Abs(string[1] 0)", "! *constants of the type 'string'*" },
  { NULL },
};

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  mop_test_add_inference ("/inference/products", products);
  mop_test_add_inference ("/inference/elementwise", elementwise);
  mop_test_add_inference ("/inference/reshaping", reshaping);
  mop_test_add_inference ("/inference/slicing", slicing);
  mop_test_add_inference ("/inference/gathering", gathering);
  mop_test_add_inference ("/inference/generating", generating);
  mop_test_add_inference ("/inference/reducing", reducing);
  mop_test_add_inference ("/inference/windows", windows);
  mop_test_add_inference ("/inference/control", control);
  mop_test_add_inference ("/inference/extension", extension);
  return g_test_run ();
}
