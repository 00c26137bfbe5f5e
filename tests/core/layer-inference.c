/* What the layers of image, detection and speech models infer when sizes are unknown, and what they
 * refuse. tests/e2e/test_layer_shapes.py checks their static shapes against the runtime. */

#include "tests/support/graphs.h"

#define LSTM "hidden_size=5, activations=[sigmoid, tanh, tanh]"
#define STATE "<f32[?,1,5]>"

static const MopTestInference blocks[] = {
  { "DepthToSpace(<f32[?,8,2..4,?]>, block_size=2)", "f32[?,2,4..8,?]" },
  { "DepthToSpace(<f32[...]>, block_size=2)", "f32[...]" },
  { "DepthToSpace(<f32[1,6,2,2]>, block_size=2)", "! *cannot be divided by 2*" },
  { "SpaceToDepth(<f32[1,6]>, block_size=2)", "! *" },
  { "SpaceToDepth(<f32[1,6,2,2]>, block_size=-1)", "! *out of range*" },
  { "SpaceToBatch(<f32[2,3,5]>, <i64[3]>, [0, 0, 0], [0, 0, 0])", "f32[?,..3,..5]" },
  { "SpaceToBatch(<f32[2,3,5]>, [1, 0, 1], [0, 0, 0], [0, 0, 0])", "! *divided by 0*" },
  { "SpaceToBatch(<f32[2,3,5]>, [2, 1, 1], [0, 0, 0], [0, 0, 0])", "! *batch axis*" },
  { "BatchToSpace(<f32[2,3,5]>, [1, 1], [0, 0], [0, 0])", "! *should have size 3*" },
  { "BatchToSpace(<f32[2,3,5]>, [1, 1, 2], [0, 0, 11], [0, 0, 0])", "! *crops more*" },
  { "ShuffleChannels(<f32[1,6,2]>, axis=1, group=4)", "! *divided by 4*" },
  { "ReorgYolo(<f32[1,4,4,4]>)", "! *one stride*" },
  { "ExtractImagePatches(<f32[1,1,4,4]>, sizes=[2], auto_pad=valid)", "! *sizes has 1 entries*" },
  { NULL },
};

static const MopTestInference resampling[] = {
  { "Interpolate(<f32[?,3,4,4]>, <i64[2]>, [2, 3])", "f32[?,3,?,?]" },
  { "Interpolate(<f32[1,3,4,4]>, [8, 8], <i64[2]>)", "f32[?,?,?,?]" },
  { "Interpolate(<f32[1,3,4..10]>, f32 {1.5}, [2], shape_calculation_mode=scales)",
    "f32[1,3,6..15]" },
  { "Interpolate(<f32[1,3,4]>, f32 {-1}, [2], shape_calculation_mode=scales)", "! *positive*" },
  { "Interpolate(<f32[1,3,4]>, [8], [-1])", "! *out of range*" },
  { "Interpolate(<f32[1,3,4]>, [8, 8])", "! *should have size 3*" },
  { "GridSample(<f32[?,3,4,4]>, <f32[2,5,?,2]>)", "f32[2,3,5,?]" },
  { "GridSample(<f32[1,3,4,4]>, <f32[1,5,5,3]>)", "! *should have size 2*" },
  { NULL },
};

static const MopTestInference selecting[] = {
  { "TopK(<f32[2,9]>, <i64[]>, axis=1, index_element_type=i32)", "f32[2,..9] i32[2,..9]" },
  { "TopK(<f32[2,9]>, i64 -1, axis=1, index_element_type=i32)", "! *" },
  { "TopK(<f32[2,9]>, i64 1, axis=1, index_element_type=f32)", "! *i32 or i64*" },
  { "NonZero(<f32[2,9]>, output_type=i64)", "i64[2,..18]" },
  { "Unique(<f32[2,9]>, i64 -1, index_element_type=i64, count_element_type=i32)",
    "f32[2,..9] i64[..9] i64[9] i32[..9]" },
  { "Unique(<f32[2,9]>, <i64[]>, index_element_type=i64, count_element_type=i32)", "! *constant*" },
  { NULL },
};

static const MopTestInference recurrent[] = {
  { "LSTMSequence(<f32[?,?,3]>, " STATE ", " STATE ", <i32[2]>, <f32[1,20,3]>, <f32[1,20,5]>, "
    "<f32[1,20]>, " LSTM ")",
    "f32[2,1,?,5] f32[2,1,5] f32[2,1,5]" },
  { "LSTMSequence(<f32[?,?,3]>, " STATE ", " STATE ", <i32[2]>, <f32[1,20,4]>, <f32[1,20,5]>, "
    "<f32[1,20]>, " LSTM ")",
    "! *w is f32[1,20,4]*" },
  { "RNNCell(<f32[1,3]>, <f32[1,5]>, <f32[5,3]>, <f32[5,5]>, <f32[5]>, hidden_size=5, "
    "activations=[elu])",
    "! *no activation 'elu'*" },
  { NULL },
};

static const MopTestInference detection[] = {
  { "NonMaxSuppression(<f32[2,50,4]>, <f32[2,3,50]>, i64 10, output_type=i32)",
    "i32[..60,3] f32[..60,3] i32[1]" },
  { "NonMaxSuppression(<f32[2,50,4]>, <f32[2,3,40]>, output_type=i32)", "! *should have size 50*" },
  { "ROIPooling(<f32[1,3,8,8]>, <f32[?,4]>, pooled_h=2, pooled_w=2)", "! *should have size 5*" },
  { "PriorBox(<i64[2]>, <i64[2]>, min_size=[30], scale_all_sizes=true)", "f32[2,?]" },
  { "PriorBox([2, 2], [9, 9], min_size=[30], aspect_ratio=[0])", "! *aspect_ratio holds 0*" },
  { "DetectionOutput(<f32[1,40]>, <f32[1,25]>, <f32[1,2,40]>, keep_top_k=[5], normalized=true)",
    "! *cannot be divided by 10*" },
  { NULL },
};

static const MopTestInference fourier[] = {
  { "RDFT(<f32[?,10]>, [1], <i64[1]>)", "f32[?,1..,2]" },
  { "DFT(<f32[4,3]>, [0])", "! *should have size 2*" },
  { "DFT(<f32[4,2]>, [1])", "! *axis*" },
  { "IRDFT(<f32[4,2]>, [0], [-2])", "! *cannot have size -2*" },
  { "STFT(<f32[1,8]>, <f32[16]>, i64 16, i64 4)", "! *do not fit*" },
  { NULL },
};

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  mop_test_add_inference ("/inference/blocks", blocks);
  mop_test_add_inference ("/inference/resampling", resampling);
  mop_test_add_inference ("/inference/selecting", selecting);
  mop_test_add_inference ("/inference/recurrent", recurrent);
  mop_test_add_inference ("/inference/detection", detection);
  mop_test_add_inference ("/inference/fourier", fourier);
  return g_test_run ();
}
