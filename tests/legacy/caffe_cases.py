"""A small net for each Caffe layer and each of its settings.

BVLC's Caffe judges its own layers. Those of the forks go to OpenCV or, failing that, to Model
Optimizer. The few that none of them computes as its fork does have a formula here.
"""

import zlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from legacy import caffe_files
from legacy.caffe_files import layer

# A shape stands for random numbers.
Data = tuple[int, ...] | np.ndarray
IMAGE = (2, 4, 5, 6)
ANSWERS = Path(__file__).with_name("caffe.npz")


@dataclass
class Net:
    text: str
    inputs: dict[str, np.ndarray]
    blobs: dict[str, list[np.ndarray]] = field(default_factory=dict)
    judge: str | Callable[..., np.ndarray] = "caffe"
    v1: bool = False

    def save(self, folder: Path) -> Path:
        blobs = self.blobs or {"none": []}  # Model Optimizer wants a layer among the weights.
        (folder / "net.prototxt").write_text(self.text)
        (folder / "net.caffemodel").write_bytes(caffe_files.caffemodel(blobs, v1=self.v1))
        return folder / "net.caffemodel"


NETS: dict[str, Net] = {}


def floats(*values: object) -> np.ndarray:
    return np.array(values, np.float32)


def positive(*shape: int) -> np.ndarray:
    return np.random.RandomState(sum(shape)).uniform(0.1, 1, shape).astype(np.float32)


def net(
    name: str,
    text: str,
    blobs: Mapping[str, Sequence[Data]] | None = None,
    judge: str | Callable[..., np.ndarray] = "caffe",
    v1: bool = False,
    **inputs: Data,
) -> None:
    random = np.random.RandomState(zlib.crc32(name.encode()))

    def fill(data: Data) -> np.ndarray:
        return np.asarray(random.randn(*data), np.float32) if isinstance(data, tuple) else data

    arrays = {key: fill(data) for key, data in (inputs or {"x": IMAGE}).items()}
    if "input:" not in text and "input_param" not in text:
        text = caffe_files.inputs(**{key: array.shape for key, array in arrays.items()}) + text
    filled = {key: list(map(fill, datas)) for key, datas in (blobs or {}).items()}
    NETS[name] = Net(text, arrays, filled, judge, v1)


MESSAGES = {
    "ArgMax": "argmax",
    "BatchNorm": "batch_norm",
    "CTCGreedyDecoder": "ctc_decoder",
    "ConvolutionDepthwise": "convolution",
    "Deconvolution": "convolution",
    "DepthwiseConvolution": "convolution",
    "DetectionOutput": "detection_output",
    "Im2col": "convolution",
    "InnerProduct": "inner_product",
    "LSTM": "recurrent",
    "Normalize": "norm",
    "PSROIPooling": "psroi_pooling",
    "PriorBox": "prior_box",
    "PriorBoxClustered": "prior_box",
    "RNN": "recurrent",
    "ROIPooling": "roi_pooling",
    "RegionYolo": "region_yolo",
    "ReorgYolo": "reorg_yolo",
    "ShuffleChannel": "shuffle_channel",
}


def one(
    kind: str,
    settings: str = "",
    *blobs: Data,
    tops: str = "y",
    judge: str | Callable[..., np.ndarray] = "caffe",
    **inputs: Data,
) -> None:
    """A net of one layer, which reads all the inputs."""
    name = f"{kind}-{sum(name.startswith(f'{kind}-') for name in NETS)}"
    message = f"{MESSAGES.get(kind, kind.lower())}_param {{ {settings} }}" if settings else ""
    text = layer(kind, message, " ".join(inputs or ["x"]), tops)
    net(name, text, {tops.split()[0]: blobs} if blobs else None, judge, False, **inputs)


def add_activations() -> None:
    for kind in ("AbsVal", "BNLL", "Dropout", "ELU", "Exp", "ReLU", "Sigmoid", "Softmax", "TanH"):
        one(kind, x=(2, 3, 4))
    one("ReLU", "negative_slope: 0.1 engine: CAFFE")
    one("ELU", "alpha: 0.5")
    one("Exp", "base: 2 scale: 0.5 shift: 1")
    one("Log", x=positive(2, 3))
    one("Log", "base: 10 scale: 2 shift: 1", x=positive(2, 3))
    one("Power", "scale: 2 shift: -1")
    one("Power", "power: 2 scale: -1 shift: 0.5")
    one("Power", "power: -0.5", x=positive(2, 3))
    one("Threshold", "threshold: 0.3")
    one("Softmax", "axis: -1")
    one("PReLU", "", (4,))
    one("PReLU", "", (4,), x=(4, 4, 4))
    one("PReLU", "channel_shared: true", ())
    one("LRN", "local_size: 3 alpha: 0.5 beta: 0.6 k: 2")
    one("LRN", "local_size: 3 alpha: 2 k: 3 norm_region: WITHIN_CHANNEL")
    one("MVN")
    one("MVN", "across_channels: true eps: 0.1")
    one("MVN", "normalize_variance: false")
    for shape in (2, 3), (2, 3, 4):
        one("MVN", x=shape)
    for settings in ("", "operation: PROD", "operation: 2", "coeff: 1 coeff: -1 coeff: 0.5"):
        one("Eltwise", settings, x=(2, 3), z=(2, 3), w=(2, 3))
    one("ReLU6", judge="opencv", x=floats([-1, 3, 7]))
    one("Axpy", judge="mo", a=(2, 4, 1, 1), x=IMAGE, z=IMAGE)
    one("GRN", "bias: 0.5", judge="mo")
    one("Clip", "min: -0.5 max: 1", judge=lambda x: x.clip(-0.5, 1))
    one("Swish", "beta: 2", judge=lambda x: x / (1 + np.exp(-2 * x)))
    one("Dropout", "dropout_ratio: 0.25 scale_train: false", judge="opencv")


def add_learned() -> None:
    one("InnerProduct", "num_output: 3", (3, 120), (3,))
    one("InnerProduct", "num_output: 3 axis: 2 bias_term: false transpose: true", (30, 3))
    one("InnerProduct", "num_output: 3 axis: 0", (3, 6), (3,), x=(2, 3))
    one("Embed", "num_output: 3 input_dim: 7", (7, 3), (3,), x=floats([0, 6], [2, 2]))
    one("BatchNorm", "eps: 0.01", (4,), positive(4), floats(2.5))
    one("BatchNorm", "eps: 0.5", (4,), positive(4), floats(0), x=(2, 4))
    one("BatchNorm", "use_global_stats: false", (4,), (4,), (1,))
    one("Scale", "bias_term: true", (4,), (4,))
    one("Scale", "axis: 2 num_axes: -1 bias_term: true", (5, 6), (5, 6))
    one("Scale", "num_axes: 0", ())
    one("Scale", "axis: 0", x=IMAGE, z=(2, 4))
    one("Scale", "axis: -3 bias_term: true", (4, 5), x=IMAGE, z=(4, 5))
    one("Bias", "", (4,))
    one("Bias", "axis: 1 num_axes: 2", (4, 5))
    one("Bias", "axis: 2", x=(2, 3, 3, 3), z=(3,))
    one("Normalize", "across_spatial: false channel_shared: false", (4,), judge="opencv")
    one("Normalize", "across_spatial: true channel_shared: true", (1,), judge="opencv")

    scale, shift, mean = (np.float32(i) - positive(1, 4, 1, 1) for i in range(3))
    variance = positive(1, 4, 1, 1)
    one(
        "BN",
        "eps: 0.1 frozen: true",
        *(scale, shift, mean, variance),
        judge=lambda x: (x - mean) / np.sqrt(variance + 0.1) * scale + shift,
    )
    one("BN", "bn_mode: INFERENCE", scale, shift, judge=lambda x: x * scale + shift)
    net(
        "Parameter-0",
        layer("Parameter", "parameter_param { shape { dim: 2 dim: 3 } }", "", "p")
        + layer("Eltwise", "", "x p"),
        {"p": [(2, 3)]},
        judge="caffe",
        x=(2, 3),
    )

    keep = floats([0, 0], [1, 1], [0, 1], [1, 1])
    lstm, rnn = [(12, 2), (12,)], [(3, 2), (3,)]
    one("LSTM", "num_output: 3", *lstm, (12, 3), x=(4, 2, 2), keep=keep)
    one("LSTM", "num_output: 3", *lstm, (12, 5), (12, 3), x=(4, 2, 1, 2), keep=keep, z=(2, 5))
    exposed, state = "num_output: 3 expose_hidden: true", (1, 2, 3)
    going = np.ones((4, 2), np.float32)
    one("LSTM", exposed, *lstm, (12, 3), tops="y h1 c1", x=(4, 2, 2), keep=going, h=state, c=state)
    one("RNN", "num_output: 3", *rnn, (3, 3), (3, 3), (3,), x=(4, 2, 2), keep=keep)
    one("RNN", exposed, *rnn, (3, 3), (3, 3), (3,), tops="y h1", x=(4, 2, 2), keep=going, h=state)
    one("CTCGreedyDecoder", "ctc_merge_repeated: true", judge="mo", x=(4, 2, 3), keep=going)


def unpool(x: np.ndarray, mask: np.ndarray) -> np.ndarray:
    y = np.zeros((1, 2, 12), np.float32)
    np.put_along_axis(y, mask.reshape(1, 2, -1).astype(int), x.reshape(1, 2, -1), 2)
    return y.reshape(1, 2, 3, 4)


def add_midpoints(x: np.ndarray) -> np.ndarray:
    twice = x.repeat(2, 2).repeat(2, 3)
    rows = twice[:, :, 1:] + twice[:, :, :-1]
    return (rows[..., 1:] + rows[..., :-1]) / 4


def add_windows() -> None:
    conv = "num_output: 2 kernel_size: 3"
    one("Convolution", f"{conv} pad: 1 stride: 2", (2, 4, 3, 3), (2,))
    one("Convolution", f"{conv} group: 2 dilation: 2 pad: 1 bias_term: false", (2, 2, 3, 3))
    one("Convolution", f"{conv} kernel_size: 2 stride: [2, 1] pad: [0, 1]", (2, 4, 3, 2), (2,))
    wide = "num_output: 2 kernel_h: 1 kernel_w: 3 pad_w: 1 stride_h: 2 stride_w: 1"
    one("Convolution", wide, (2, 4, 1, 3), (2,))
    one("Convolution", conv, (2, 3, 3), (2,), x=(2, 3, 5))
    one("Convolution", conv, (2, 1, 3, 3, 3), (2,), x=(1, 1, 4, 4, 4))
    one("Convolution", f"{conv} axis: 2", (2, 1, 3, 3), (2,), x=(2, 2, 1, 4, 4))
    one("Convolution", conv, (2, 4, 3, 3), (2,), tops="y w", x=IMAGE, z=IMAGE)
    one("Deconvolution", f"{conv} stride: 2 pad: 1", (3, 2, 3, 3), (2,), x=(1, 3, 3, 4))
    one("Deconvolution", f"{conv} group: 2 dilation: 2", (4, 1, 3, 3), (2,), x=(1, 4, 2, 3))
    weights = positive(4, 1, 1, 1)
    for kind in ("ConvolutionDepthwise", "DepthwiseConvolution"):
        depthwise = "num_output: 4 kernel_size: 1 bias_term: false"
        one(kind, depthwise, weights, judge=lambda x: x * weights[:, 0])
    one("Im2col", "kernel_h: 2 kernel_w: 3 pad: 1 stride: 2 dilation: 2", x=(1, 2, 5, 6))

    for pool in ("MAX", "AVE"):
        for window in (
            "kernel_size: 3 stride: 2",
            "kernel_size: 3 stride: 2 pad: 1",
            "kernel_size: 2 stride: 2 pad: 1",
            "kernel_size: 3 stride: 3 pad_h: 2 pad_w: 0",
            "kernel_h: 2 kernel_w: 3 stride_h: 1 stride_w: 2",
            "kernel_size: 6 stride: 2",
            "global_pooling: true",
        ):
            one("Pooling", f"pool: {pool} {window}", x=(1, 2, 5, 6))
        one("SPP", f"pyramid_height: 3 pool: {pool}", x=(2, 2, 8, 11))
    one("SPP", "pyramid_height: 1")
    one("Pooling", "kernel_size: 1 stride: 2", x=(1, 1, 4, 5))
    one("Pooling", "kernel_size: 3 stride: 2 pad: 1", tops="y mask")
    one("Pooling", "kernel_size: 3 stride: 2 ceil_mode: false", judge="opencv")
    one("Pooling", "kernel_size: 1 stride: 2 round_mode: FLOOR", judge=lambda x: x[..., ::2, ::2])

    small = (1, 2, 3, 4)
    one("Interp", "height: 5 width: 9", judge="mo", x=small)
    one("Interp", "zoom_factor: 2", judge=add_midpoints, x=small)
    one("Interp", "", judge="mo", x=small, z=(1, 1, 5, 7))
    one(
        "Interp", "shrink_factor: 2 pad_end: -1", judge=lambda x: x[..., :5:2, :5:2], x=(1, 2, 6, 6)
    )
    one("Resample", "type: NEAREST factor: 2", judge="mo", x=small)
    one("Resample", "type: LINEAR height: 6 width: 10 antialias: false", judge="mo", x=small)
    one("Upsample", "scale: 2", judge=lambda x: x.repeat(2, 2).repeat(2, 3), x=small)
    mask = floats([[[0, 7], [9, 10]], [[5, 2], [8, 11]]])
    one("Upsample", "scale: 2 pad_out_h: true", judge=unpool, x=(1, 2, 2, 2), mask=mask)
    one("Upsample", "upsample_h: 3 upsample_w: 4", judge=unpool, x=(1, 2, 2, 2), mask=mask)


def add_shaping() -> None:
    cube = (2, 3, 4)
    one("Concat", x=cube, z=(2, 1, 4))
    one("Concat", "axis: -1", x=cube, z=cube)
    one("Concat", "concat_dim: 0", x=cube, z=cube)
    one("Slice", "axis: 2", tops="y z", x=cube)
    one("Slice", "slice_dim: 2 slice_point: 1 slice_point: 3", tops="y z w", x=cube)
    one("Split", tops="y z", x=cube)
    one("Flatten", x=cube)
    one("Flatten", "axis: 0 end_axis: -2", x=cube)
    one("Reshape", "shape { dim: 0 dim: -1 dim: 2 }", x=cube)
    one("Reshape", "shape { dim: [3, 1] } axis: 1 num_axes: 1", x=cube)
    one("Reshape", "shape { dim: 1 } axis: -1 num_axes: 0", x=cube)
    one("Tile", "tiles: 2", x=cube)
    one("Crop", "offset: 1", x=IMAGE, z=(1, 1, 3, 4))
    one("Crop", "axis: 1 offset: [1, 0, 2]", x=IMAGE, z=(1, 2, 3, 4))
    one("BatchReindex", x=cube, z=floats(1, 1, 0))
    one("Filter", x=(3, 2), z=floats([1], [0], [2]))
    for operation in ("SUM", "ASUM", "SUMSQ", "MEAN"):
        one("Reduction", f"operation: {operation} axis: 1 coeff: 2", x=cube)
    one("Reduction", x=cube)
    one("ArgMax")
    one("ArgMax", "top_k: 2 out_max_val: true", x=(2, 5))
    one("ArgMax", "top_k: 2 axis: 1", x=floats([1, 0, 1, 1], [0, 0, 0, 0]))
    one("ArgMax", "axis: -1 out_max_val: true", x=cube)
    one("Permute", "order: [0, 2, 3, 1]", judge="opencv")
    one("Permute", "order: 2", judge=lambda x: x.transpose(2, 0, 1), x=cube)
    one("ShuffleChannel", "group: 2", judge="mo", x=(1, 6, 2, 2))
    constant = "dummy_data_param { shape { dim: 2 dim: 3 } data_filler { value: 2 } }"
    net(
        "DummyData-0", layer("DummyData", constant, "", "d") + layer("Eltwise", "", "x d"), x=(2, 3)
    )


def add_detection() -> None:
    image, grid = (1, 1, 20, 30), (1, 1, 2, 3)
    variances = "variance: [0.1, 0.1, 0.2, 0.2]"
    for settings in (
        f"min_size: 6 max_size: 9 aspect_ratio: [2, 3] flip: true clip: true {variances}",
        "min_size: [4, 8] aspect_ratio: 2 flip: false clip: false step: 8 offset: .25 variance: .3",
        f"min_size: 6 flip: true clip: false step_h: 7 step_w: 9 {variances}",
    ):
        one("PriorBox", settings, judge="opencv", x=grid, z=image)
    square = floats([[0.3, 0.4, 0.7, 0.6], [0.1] * 4])
    one(
        "PriorBox",
        "min_size: 8 img_h: 40 img_w: 20",
        judge=lambda x, z: square,
        x=(1,) * 4,
        z=image,
    )
    clustered = f"width: [4, 9] height: [6, 3] flip: false clip: false step: 8 {variances}"
    one("PriorBoxClustered", clustered, judge="mo", x=grid, z=image)
    dense = f"fixed_size: [8, 16] density: [2, 1] step: 8 {variances}"
    one("PriorBox", dense, judge="mo", x=grid, z=image)

    corners = positive(8, 2) / 2
    boxes = np.concatenate([corners, corners + 0.4], 1).ravel()
    priors = np.stack([boxes, np.tile(floats(0.1, 0.1, 0.2, 0.2), 8)])[None]
    common = "num_classes: 3 background_label_id: 0 confidence_threshold: 0.3"
    common += " share_location: true nms_param { nms_threshold: 0.4 top_k: 6 }"
    for settings, n in (
        ("code_type: CENTER_SIZE keep_top_k: 4", 32),
        ("code_type: CORNER keep_top_k: 20", 32),
        (
            "code_type: CENTER_SIZE keep_top_k: 9 variance_encoded_in_target: true",
            32,
        ),
    ):
        inputs = {"x": positive(1, n) - np.float32(0.5), "scores": positive(1, 24)}
        inputs["priors"] = priors[:, :1] if "encoded" in settings else priors
        one("DetectionOutput", f"{common} {settings}", judge="opencv", tops="y", **inputs)

    regions = floats([0, 0, 0, 9, 7], [1, 2, 3, 11, 9])
    pooling = "pooled_h: 2 pooled_w: 3 spatial_scale: 0.5"
    one("ROIPooling", pooling, judge="opencv", x=IMAGE, regions=regions)
    pooling = "output_dim: 2 group_size: 2 spatial_scale: 0.5"
    one("PSROIPooling", pooling, judge="opencv", x=(2, 8, 5, 6), regions=regions)

    rpn = {"x": positive(1, 12, 4, 5), "z": positive(1, 24, 4, 5) / 4, "info": floats([64, 80, 1])}
    anchors = "feat_stride: 16 ratio: [0.5, 1, 2] scale: [2, 3] pre_nms_topn: 50 post_nms_topn: 8"
    one("Proposal", anchors, judge="mo", tops="y", **rpn)
    python = """python_param { module: 'rpn.proposal_layer' layer: 'ProposalLayer'
        param_str: "{'feat_stride': 16, 'scales': [2, 3], 'post_nms_topn': 8}" }"""
    net(
        "rpn.proposal_layer.ProposalLayer-0",
        layer("Python", python, "x z info"),
        None,
        "mo",
        False,
        **rpn,
    )

    one("RegionYolo", "coords: 4 classes: 2 num: 2", judge="mo", x=(1, 14, 2, 3))
    v3 = "coords: 4 classes: 2 num: 3 do_softmax: false mask: [0, 1]"
    one("RegionYolo", v3, judge="mo", x=(1, 14, 2, 3))
    one("ReorgYolo", "stride: 2", judge="mo", x=(1, 4, 4, 6))


def add_nets() -> None:
    dense = "inner_product_param { num_output: 3 weight_filler { type: 'xavier' } }"
    weights = [(3, 3), (3,)]
    net(
        "in-place",
        layer("Power", "power_param { shift: 1 }", "x", "x", "shift")
        + layer("InnerProduct", dense)
        + layer("ReLU", "", "y", "y", "relu")
        + layer("Dropout", "", "y", "y", "drop"),
        {"y": weights},
        x=(2, 3),
    )
    shared = "param { name: 'w' lr_mult: 1 } param { name: 'b' } " + dense
    text = layer("InnerProduct", shared, "x", "a") + layer("InnerProduct", shared, "a")
    net("shared", text, {"a": weights}, x=(2, 3))
    net("shared-twice", text, {"a": weights, "y": weights}, x=(2, 3))
    net("doubles", layer("InnerProduct", dense), {"y": [np.eye(3) / 3, np.ones(3)]}, x=(2, 3))
    net("inline-blobs", layer("Bias", "blobs { shape { dim: 2 } data: [1, -2.5] }"), x=(3, 2))
    net(
        "phases",
        "state { stage: 'deploy' }\n"
        + layer("TanH", "include { phase: TRAIN }", "x", "a", "training")
        + layer("Sigmoid", "include { phase: TEST }", "x", "a")
        + layer("AbsVal", "exclude { max_level: 2 }", "x", "low")
        + layer("Exp", "include { stage: 'deploy' min_level: -1 }", "a")
        + layer("Exp", "include { not_stage: 'deploy' }", "a", "other")
        + layer("ReLU", "", "x", "unwanted")
        + layer("Silence", "", "unwanted", "", "silence"),
        x=(2, 3),
    )
    net(
        "input-layer",
        layer("Input", "input_param { shape { dim: [2, 3] } shape { dim: [2, 1] } }", "", "x z")
        + layer("Concat", "", "x z"),
        x=(2, 3),
        z=(2, 1),
    )
    net(
        "v1",
        """name: "old" input: "x" input_dim: 2 input_dim: 4 input_dim: 5 input_dim: 6
        layers { name: "c" type: CONVOLUTION bottom: "x" top: "c" blobs_lr: 1 blobs_lr: 2
                 convolution_param { num_output: 2 kernel_size: 3 } }
        layers { name: "r" type: 18 bottom: "c" top: "c" }
        layers { name: "f" type: INNER_PRODUCT bottom: "c" top: "f" param: "w" weight_decay: 0
                 inner_product_param { num_output: 3 } }
        layers { name: "y" type: SOFTMAX bottom: "f" top: "y" }""",
        {"c": [(2, 4, 3, 3), (2,)], "f": [(3, 24), (3,)]},
        v1=True,
    )


for add in (add_activations, add_learned, add_windows, add_shaping, add_detection, add_nets):
    add()
