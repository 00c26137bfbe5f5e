"""Layers that ONNX lacks: the runtime must read their attributes, and infer as Mop does."""

import itertools
import re

import pytest

from harness import convert

CELL = "<f32[2,3]>, <f32[2,5]>"
PRIORS = "[3, 4], [30, 40], offset=0.5, variance=[0.1, 0.1, 0.2, 0.2]"
SSD = "<f32[2,40]>, <f32[2,30]>, <f32[1,2,40]>, normalized=true, share_location=true"
REGIONS = "<f32[1,18,8,8]>, <f32[4,5]>, spatial_scale=0.5"
PATCHES = "<f32[2,3,11,9]>, sizes=[3, 2], strides=[2, 3], rates=[2, 1]"
YOLO = "<f32[1,21,4,4]>, coords=4, classes=2, num=3, mask=[0, 1, 2], axis=1, end_axis=3"
LAYERS = [
    "SpaceToBatch(<f32[2,3,5,6]>, [1, 1, 2, 3], [0, 0, 1, 0], [0, 0, 0, 3])",
    "BatchToSpace(<f32[12,3,3,3]>, [1, 1, 2, 3], [0, 0, 1, 0], [0, 0, 0, 3])",
    "ShuffleChannels(<f32[2,6,3,3]>, axis=1, group=2)",
    "ReorgYolo(<f32[1,8,6,4]>, stride=[2])",
    f"ExtractImagePatches({PATCHES}, auto_pad=valid)",
    f"ExtractImagePatches({PATCHES}, auto_pad=same_upper)",
    "Interpolate(<f32[1,2,10,7]>, f32 {0.7, 1.3}, [2, 3], shape_calculation_mode=scales)",
    (
        "Interpolate(<f32[1,2,4,4]>, f32 {2}, [3], shape_calculation_mode=scales,"
        " pads_end=[0, 0, 1, 2])"
    ),
    "Bucketize(<f32[2,3]>, f32 {0, 1}, output_type=i32)",
    "Multinomial(<f32[2,5]>, [3], convert_type=i32, with_replacement=true)",
    "EmbeddingSegmentsSum(<f32[9,4]>, <i32[5]>, <i32[5]>, i32 3)",
    "GatherTree(<i32[4,2,3]>, <i32[4,2,3]>, <i32[2]>, i32 0)",
    f"RNNCell({CELL}, f32[5,3] 1, f32[5,5] 1, f32[5] 1, hidden_size=5, activations=[tanh])",
    (
        f"GRUCell({CELL}, f32[15,3] 1, f32[15,5] 1, f32[20] 1, hidden_size=5,"
        " activations=[sigmoid, tanh], linear_before_reset=true)"
    ),
    (
        f"LSTMCell({CELL}, <f32[2,5]>, f32[20,3] 1, f32[20,5] 1, f32[20] 1, hidden_size=5,"
        " activations=[sigmoid, tanh, tanh])"
    ),
    "CTCGreedyDecoder(<f32[7,2,5]>, <f32[7,2]>)",
    (
        "CTCGreedyDecoderSeqLen(<f32[2,7,5]>, <i32[2]>, classes_index_type=i32,"
        " sequence_length_type=i64)"
    ),
    "CTCLoss(<f32[2,7,5]>, <i32[2]>, <i32[2,7]>, <i32[2]>)",
    f"ROIPooling({REGIONS}, pooled_h=2, pooled_w=3, method=bilinear)",
    f"PSROIPooling({REGIONS}, output_dim=2, group_size=3, spatial_bins_x=1, spatial_bins_y=1)",
    (
        f"DeformablePSROIPooling({REGIONS}, output_dim=2, group_size=3,"
        " spatial_bins_x=2, spatial_bins_y=2, part_size=3)"
    ),
    (
        f"PriorBox({PRIORS}, min_size=[4], max_size=[9], aspect_ratio=[2, 0.5, 1],"
        " flip=true, scale_all_sizes=true)"
    ),
    f"PriorBox({PRIORS}, min_size=[0.2, 0.3], aspect_ratio=[2, 3])",
    f"PriorBox({PRIORS}, fixed_size=[4, 8], density=[3, 2], fixed_ratio=[1], scale_all_sizes=true)",
    f"PriorBoxClustered({PRIORS}, width=[2, 3], height=[4, 5])",
    f"DetectionOutput({SSD}, keep_top_k=[7], top_k=4)",
    f"DetectionOutput({SSD}, keep_top_k=[-1], top_k=4)",
    f"DetectionOutput({SSD}, keep_top_k=[-1], top_k=-1)",
    (
        "Proposal(<f32[1,12,5,5]>, <f32[1,24,5,5]>, <f32[3]>, base_size=16, pre_nms_topn=60,"
        " post_nms_topn=9, feat_stride=16, ratio=[0.5, 1, 2], scale=[8, 16])"
    ),
    f"RegionYolo({YOLO}, do_softmax=true)",
    f"RegionYolo({YOLO})",
    "RDFT(<f32[2,6,9]>, [1, -1], [4, 8])",
    "IRDFT(<f32[2,6,5,2]>, [1, -1])",
    "STFT(<f32[2,50]>, <f32[12]>, i64 16, i64 5, transpose_frames=true)",
]


@pytest.mark.parametrize("layer", LAYERS, ids=lambda layer: layer.partition("(")[0])
def test_the_runtime_agrees(layer, tmp_path):
    numbers = itertools.count()
    inputs = [f"input x{i}: {type_}" for i, type_ in enumerate(re.findall("<(.*?)>", layer))]
    expression = re.sub("<.*?>", lambda _: f"x{next(numbers)}", layer)
    (tmp_path / "net.txt").write_text("\n".join(["mop-graph 1", *inputs, f"output {expression}"]))
    ir = convert(tmp_path / "net.txt", pipeline="parse ! middle disable=all ! back disable=all")

    op = layer.partition("(")[0]
    ports = ir.tree.iterfind(f".//layer[@type='{op}']/output/port")
    [node] = [node for node in ir.model.get_ops() if node.get_type_name() == op]
    assert [[int(dim.text) for dim in port] for port in ports] == [
        list(y.shape) for y in node.outputs()
    ]
    assert set(ir.attributes(op)[0] if ir.attributes(op) else ()) <= set(node.get_attributes())
    assert ir.request.get_compiled_model().outputs
