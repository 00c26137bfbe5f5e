"""Each lowering for ONNX on ONNX Runtime, against the op itself on OpenVINO."""
# ruff: noqa: E501

import tempfile
from pathlib import Path

import numpy as np
import pytest

from harness import assert_close, convert
from harness.rewrites import make_inputs
from harness.written import write_onnx

IMAGE = "input x: f32[2,8,6,6]\n"
OPEN_IMAGE = "input x: f32[?,8,?,?]\n"
SIZES = OPEN_IMAGE + "s = Slice(ShapeOf(x, output_type=i64), [2], [4], [1])\n"
PRIORS = SIZES + "output PriorBox(s, [60, 90], offset=0.5, aspect_ratio=[2, 3], "
FIXED_PRIORS = PRIORS.replace("?", "5")
DETECTIONS = """
input l: f32[2,{locations}]
input c: f32[2,72]
p = Unsqueeze(PriorBox([2, 3], [60, 90], min_size=[30], max_size=[40], aspect_ratio=[2], flip=true,
    offset=0.5, variance=[0.1, 0.1, 0.2, 0.2], scale_all_sizes=true), [0])
output DetectionOutput(l, Sigmoid(c), p, normalized=true, nms_threshold=0.4, confidence_threshold=0.3,
    code_type="caffe.PriorBoxParameter.CENTER_SIZE", {more})
"""
UPSAMPLE = OPEN_IMAGE + "output ConvolutionBackpropData(x, f32[8,2,3,3] random(1), "
RESIZE = IMAGE + "output Interpolate(x, [9, 4], [2, 3], pads_end=[0, 0, 0, 0], "
CELL = "input x: f32[2,3]\ninput h: f32[2,4]\n"
BOXES = """
input c: f32[2,9,2]
input s: f32[2,3,9]
output MulticlassNms(Concat(c, Add(c, 4.0), axis=2), s, output_type=i64, iou_threshold=0.3, nms_eta=1, """
WHOLE = IMAGE + "n = Convert(Add(Abs(x), 1.0), destination_type=i32)\n"
SCATTER = "input x: f32[4,3]\ninput i: i64[5,3]\ninput u: f32[5,3]\n"

# fmt: off
GRAPHS = [
    FIXED_PRIORS + "min_size=[10, 20], max_size=[15, 30], flip=true, clip=true, scale_all_sizes=true)",
    PRIORS + "min_size=[10], max_size=[15], step=8, scale_all_sizes=true, min_max_aspect_ratios_order=true)",
    PRIORS + "min_size=[0.2, 0.4], step=-1, min_max_aspect_ratios_order=true)",
    FIXED_PRIORS + "fixed_size=[16, 9], density=[2, 3], step=8, scale_all_sizes=true)",
    SIZES + "output PriorBoxClustered(s, [60, 90], width=[4, 9], height=[7, 2], offset=0.3, variance=[0.1, 0.1, 0.2, 0.2])",
    DETECTIONS.format(locations=96, more="share_location=true, top_k=5, keep_top_k=[20]"),
    DETECTIONS.format(locations=96, more="share_location=true, top_k=-1, keep_top_k=[4], clip_after_nms=true"),
    DETECTIONS.format(locations=288, more="background_label_id=-1, top_k=7, keep_top_k=[-1]"),
    DETECTIONS.format(locations=96, more="share_location=true, top_k=9, keep_top_k=[20], decrease_label_id=true, clip_before_nms=true"),
    BOXES + "sort_result_type=classid, nms_top_k=5, keep_top_k=6, background_class=1)",
    BOXES + "sort_result_type=score, nms_top_k=-1, keep_top_k=-1, background_class=-1, normalized=true)",
    "input x: f32[9,2,3]\noutput CTCGreedyDecoder(x, Broadcast(1.0, [9, 2]), ctc_merge_repeated=true)",
    IMAGE + "output Tile(x, [2, 1])",
    IMAGE + "output RegionYolo(x, coords=4, classes=3, num=1, do_softmax=true, axis=1, end_axis=3)",
    IMAGE + "output ReorgYolo(x, stride=[2])",
    OPEN_IMAGE + "output ShuffleChannels(x, axis=1, group=2)",
    OPEN_IMAGE + "output SpaceToDepth(x, block_size=2, mode=depth_first)",
    "input x: f32[1,16,2,3,2]\noutput DepthToSpace(x, block_size=2, mode=blocks_first)",
    "input x: f32[1,6,4]\noutput DepthToSpace(x, block_size=3, mode=depth_first)",
    IMAGE + "output SpaceToBatch(x, [1, 1, 2, 4], [0, 0, 1, 0], [0, 0, 1, 2])",
    IMAGE + "output BatchToSpace(x, [1, 1, 2, 1], [0, 0, 1, 0], [0, 0, 1, 2])",
    IMAGE + "output ExtractImagePatches(x, sizes=[2, 3], strides=[2, 1], rates=[1, 2], auto_pad=same_lower)",
    OPEN_IMAGE + "output Convolution(x, f32[2,8,3,3] random(1), strides=[2, 2], dilations=[2, 2], auto_pad=same_upper)",
    OPEN_IMAGE + "output MaxPool(x, strides=[2, 2], kernel=[3, 3], rounding_type=ceil, index_element_type=i64)",
    OPEN_IMAGE + "output AvgPool(x, strides=[4, 4], kernel=[3, 3], rounding_type=ceil, exclude-pad=true)",
    IMAGE + "output AvgPool(x, strides=[2, 2], kernel=[3, 3], rounding_type=ceil_torch)",
    OPEN_IMAGE + "output AvgPool(x, strides=[2, 2], kernel=[3, 3], rounding_type=ceil)",
    OPEN_IMAGE + "output AvgPool(x, strides=[2, 2], kernel=[3, 3], rounding_type=ceil, auto_pad=valid)",
    *(WHOLE + f"output {op}(n)" for op in ("Erf", "Exp", "Log", "Sqrt")),
    WHOLE + "output AvgPool(n, strides=[2, 2], kernel=[3, 3])",
    WHOLE + "output Interpolate(n, [6, 12], [2, 3], pads_begin=[0], pads_end=[0], mode=linear_onnx)",
    IMAGE + "output TopK(x, 3, axis=1, mode=max, sort=index, index_element_type=i32)",
    UPSAMPLE + "[12, 12], strides=[2, 2], auto_pad=same_upper)",
    UPSAMPLE + "strides=[2, 2], pads_begin=[1, 0], pads_end=[1, 2], output_padding=[1, 0])",
    OPEN_IMAGE + "output AdaptiveAvgPool(x, [4, 5])",
    IMAGE + "output AdaptiveMaxPool(x, [4, 1], index_element_type=i32)",
    RESIZE + "pads_begin=[0, 0, 1, 0], mode=linear_onnx)",
    RESIZE + "pads_begin=[0, 0, 0, 0], nearest_mode=simple, coordinate_transformation_mode=asymmetric)",
    RESIZE + "pads_begin=[0, 0, 0, 0], mode=bicubic_pillow, cube_coeff=-0.5)",
    *(
        IMAGE + f"output Interpolate(x, [5, 9], {axes}, pads_begin=[0], pads_end=[0], mode={mode})"
        for axes, mode in (([1, 3], "linear"), ([0, 2], "linear"), ([1, 2], "linear"), ([1, 2], "cubic"))
    ),
    IMAGE + "output MVN(x, [1, 3], normalize_variance=true, eps=0.1, eps_mode=OUTSIDE_SQRT)",
    OPEN_IMAGE + "output GroupNormalization(x, f32[8] random(1), f32[8] random(2), num_groups=2, epsilon=0.01)",
    IMAGE + "output NormalizeL2(x, [1], eps=30, eps_mode=max)",
    IMAGE + "output LRN(x, [2, 3], alpha=0.3, beta=0.75, bias=1, size=3)",
    IMAGE + "output ScaledDotProductAttention(x, x, x, causal=true)",
    IMAGE + "output FakeQuantize(x, -1.3, 2.1, 0.5, 3.0, levels=7)",
    IMAGE + "output FakeQuantize(x, -1.27, 1.27, -1.27, 1.27, levels=255)",
    IMAGE + "output FloorMod(Round(x, mode=half_away_from_zero), -1.5)",
    IMAGE + "output Roll(x, [2, -7], [1, 3])",
    IMAGE + "output Pad(x, [0, 0, 2, 1], [0, 3, 0, 6], pad_mode=symmetric)",
    IMAGE + "output Pad(x, [0, 0, -4, 2], [0, 0, 4, -1], pad_mode=reflect)",
    IMAGE + "output ReverseSequence(x, [1, 2, 3, 4, 5, 6], batch_axis=3, seq_axis=1)",
    IMAGE + "input i: i64[2,3]\noutput Gather(x, i, 2, batch_dims=1)",
    IMAGE + "output IRDFT(Reshape(x, [8, 6, 6, 2]), [1, 2], [5, 7])",
    SCATTER + "output ScatterElementsUpdate(x, i, u, 0, reduction=mean)",
    SCATTER + "output ScatterElementsUpdate(x, i, u, 0, reduction=max)",
    CELL + "output GRUCell(x, h, f32[12,3] random(1), f32[12,4] random(2), f32[16] random(3), hidden_size=4, activations=[\"sigmoid\", \"tanh\"], linear_before_reset=true)",
    CELL + "output LSTMCell(x, h, h, f32[16,3] random(1), f32[16,4] random(2), f32[16] random(3), hidden_size=4, activations=[\"sigmoid\", \"tanh\", \"tanh\"])",
]
# fmt: on


@pytest.mark.parametrize("text", GRAPHS, ids=lambda text: text.split("output ")[1].split("(")[0])
def test_lowering(text):
    source = Path(tempfile.mkdtemp()) / "graph.mop"
    source.write_text(f"mop-graph 1\n{text}\n")
    ir, written = convert(source), write_onnx(source)
    inputs = make_inputs(ir)
    names = (port.name for port in written.model.graph.input)
    actual = written.infer(dict(zip(names, inputs, strict=True))).arrays[0]
    expected = ir.request.infer(inputs)[0]
    assert np.any(expected)
    assert_close(actual, expected, absolute=1e-5)


@pytest.mark.parametrize("mode", ["linear_onnx", "cubic"])
@pytest.mark.parametrize(
    "target", ["[9, 4], [2, 3]", "f32[2] 2, [2, 3], shape_calculation_mode=scales"]
)
def test_an_image_of_any_size_is_resized_by_one_op(tmp_path, mode, target):
    source = tmp_path / "graph.mop"
    source.write_text(
        "mop-graph 1\ninput x: f32[?,?,?,?]\n"
        f"output Interpolate(x, {target}, pads_begin=[0], pads_end=[0], mode={mode})\n"
    )
    ops = write_onnx(source).ops
    assert (ops["Resize"], ops["Gather"]) == (1, 0)
