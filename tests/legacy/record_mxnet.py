"""Has MXNet build, save and run a small model for each op, and records them all in mxnet.zip.

python tests/legacy/record_mxnet.py    # with mxnet 1.9.1; see docs/mxnet.md

A folder of the archive holds net-symbol.json and net-0000.params as MXNet saves them, and an
in/NAME.npy or out/NAME.npy for each input and output.
"""

import io
import multiprocessing
import os
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Mapping
from pathlib import Path

import mxnet as mx
import numpy as np
from mxnet import sym as s

# A shape stands for random numbers.
Data = tuple[int, ...] | np.ndarray
IMAGE, CUBE = (2, 4, 5, 6), (2, 3, 4)
FILES: dict[str, bytes] = {}
x, z, w = s.var("x"), s.var("z"), s.var("w")
internal = s._internal


def floats(*values: object) -> np.ndarray:
    return np.array(values, np.float32)


def positive(*shape: int) -> np.ndarray:
    return np.random.RandomState(sum(shape)).uniform(0.1, 0.9, shape).astype(np.float32)


def store(
    name: str,
    symbol: s.Symbol,
    params: Mapping[str, mx.nd.NDArray],
    inputs: Mapping[str, np.ndarray],
    outputs: list[np.ndarray],
) -> None:
    name += f"-{sum(path.startswith(f'{name}-') and path.endswith('json') for path in FILES)}"
    FILES[f"{name}/net-symbol.json"] = symbol.tojson(remove_amp_cast=False).encode()
    with tempfile.NamedTemporaryFile() as file:
        mx.nd.save(file.name, dict(params))
        FILES[f"{name}/net-0000.params"] = file.read()
    results = dict(zip(symbol.list_outputs(), outputs, strict=True))
    for folder, arrays in (("in", inputs), ("out", results)):
        for key, array in arrays.items():
            np.save(buffer := io.BytesIO(), array)
            FILES[f"{name}/{folder}/{key}.npy"] = buffer.getvalue()


def case(symbol: s.Symbol, answer: Callable[..., np.ndarray] | None = None, **given: Data) -> None:
    """Variables that are not `given` become parameters. `answer` is for ops that need a GPU."""
    name = symbol[0].name.rstrip("0123456789").strip("_")
    random = np.random.RandomState(zlib.crc32(symbol.tojson().encode()))
    inputs = {
        key: random.randn(*data).astype(np.float32) if isinstance(data, tuple) else data
        for key, data in (given or {"x": CUBE}).items()
    }
    if answer:
        return store(name, symbol, {}, inputs, [answer(**inputs).astype(np.float32)])

    shapes = {key: array.shape for key, array in inputs.items()}
    types = {key: array.dtype for key, array in inputs.items()}
    executor = symbol.simple_bind(mx.cpu(), "null", types, **shapes)
    params = {}
    for prefix, arrays in (("arg", executor.arg_dict), ("aux", executor.aux_dict)):
        for key, array in arrays.items():
            if key not in inputs and not key.endswith("label"):
                array[:] = random.uniform(0.1 if key.endswith("var") else -1, 1, array.shape)
                params[f"{prefix}:{key}"] = array
    outputs = executor.forward(is_train=False, **inputs)
    return store(name, symbol, params, inputs, [output.asnumpy() for output in outputs])


def arithmetic() -> None:
    """Ops of one kind share a model, with an output each."""
    unary = "abs arccos arcsin arcsinh arctan arctanh ceil cos cosh erf exp floor log negative"
    unary += " reciprocal relu rsqrt sigmoid sign sin sinh softsign sqrt square tan tanh"
    unary += " BlockGrad identity make_loss MakeLoss zeros_like ones_like hard_sigmoid"
    case(s.Group([getattr(s, op)(x) for op in unary.split()]), x=positive(2, 3))
    case(s.Group([s.round(x), s.relu(x), s.sign(x), s.clip(x, -1, 2)]), x=floats(-2.5, 0, 0.5, 2.5))
    case(s.arccosh(x), x=floats(1.5, 3))

    both = "equal greater greater_equal lesser lesser_equal not_equal maximum minimum mod power"
    both += " logical_and logical_or logical_xor"
    left, right = floats([0, 1, 2], [3, 2, 5]), floats([2, 1, 3], [-2, 2, 1])
    broadcasts = [getattr(s, f"broadcast_{op}")(x, z) for op in f"{both} add sub mul div".split()]
    case(s.Group(broadcasts), x=left, z=right[1:])
    same = [getattr(internal, f"_{op}")(x, z) for op in both.split()]
    case(s.Group([*same, x + z, x - z, x * z, x / z, s.add_n(x, z, x)]), x=left, z=right)
    scalars = f"{both} plus minus mul div rminus rpower".split()
    case(s.Group([getattr(internal, f"_{op}_scalar")(x, scalar=2) for op in scalars]), x=left)
    case(2.5 / x, x=right)
    case(s.Group([s.Cast(x, dtype="int32"), s.amp_cast(x, dtype="float16")]))
    case(s.contrib.div_sqrt_dim(x))
    case(s.where(w, x, z), w=floats(0, 2), x=(2, 2), z=(2, 2))
    case(s.where(w, x, z), w=left, x=(2, 3), z=(2, 3))

    for op in (s.sum, s.mean, s.max, s.min, s.prod):
        others = op(x, axis=1, exclude=True)
        case(s.Group([op(x), op(x, axis=(0, -1), keepdims=True), others]))
    case(s.Group([s.norm(x), s.norm(x, ord=1, axis=1), s.argmax(x, axis=1), s.argmin(x, axis=0)]))
    case(s.batch_dot(x, z, transpose_b=True), x=CUBE, z=(2, 5, 4))
    case(s.dot(x, z, transpose_a=True), x=(3, 2), z=(3, 4))
    case(s.dot(x, z), x=CUBE, z=(4, 2, 2))
    case(s.dot(x, z), x=(3,), z=(3,))

    def fft(x: np.ndarray) -> np.ndarray:
        return np.fft.fft(x).view(np.float64)

    def ifft(x: np.ndarray) -> np.ndarray:
        return np.fft.ifft(x.view(np.complex64)).real * (x.shape[-1] // 2)

    case(s.contrib.fft(x), fft, x=(2, 4))
    case(s.contrib.ifft(x), ifft, x=(2, 8))

    a, b = x.as_np_ndarray(), z.as_np_ndarray()
    for symbol in (
        s.np.cumsum(a, axis=1),
        s.np.cumsum(a),
        s.np.roll(a, 2),
        s.np.roll(a, (1, -1), (1, 2)),
    ):
        case(symbol.as_nd_ndarray())
    case(s.np.einsum("bij,jk->bik", a, b).as_nd_ndarray(), x=CUBE, z=(4, 2))


def generating() -> None:
    made = [s.zeros((2, 4)), s.ones((4,)), s.full((1, 4), 2.5), s.eye(3, 4, 1), s.arange(4)]
    made += [s.arange(1, 4, 1.5, repeat=2), s.random.uniform(3, 3 + 1e-5, shape=(4,))]
    for symbol in made:
        case(s.broadcast_add(symbol, x), x=(1, 4))
    like = s.contrib.arange_like
    case(s.Group([like(x, start=1, step=2), like(x, axis=-1), s.shape_array(x)]))


def layers() -> None:
    case(s.FullyConnected(x, num_hidden=3))
    case(s.FullyConnected(x, num_hidden=3, flatten=False, no_bias=True))
    kinds = ("relu", "sigmoid", "softrelu", "softsign", "tanh")
    case(s.Group([s.Activation(x, act_type=kind) for kind in kinds]))
    kinds = ("leaky", "prelu", "elu", "selu", "gelu")
    case(s.Group([s.LeakyReLU(x, act_type=kind, slope=0.3) for kind in kinds]), x=(3, 3, 3))
    case(s.LeakyReLU(x, act_type="rrelu")[0])
    case(s.Dropout(x, p=0.3))
    case(s.Group([s.softmax(x), s.softmax(x, axis=1, temperature=2), s.log_softmax(x, axis=0)]))
    case(s.Group([s.SoftmaxActivation(x), s.SoftmaxActivation(x, mode="channel")]))
    case(s.SoftmaxOutput(x))
    case(s.SoftmaxOutput(x, multi_output=True, use_ignore=True))
    case(s.SoftmaxOutput(x, s.Reshape(s.var("label", shape=(6,)), (2, 3)), preserve_shape=True))
    for loss in ("LinearRegression", "LogisticRegression", "MAERegression", "SVM"):
        case(getattr(s, f"{loss}Output")(x), x=(2, 3))
    case(s.BatchNorm(x), x=IMAGE)
    case(s.BatchNorm(x, fix_gamma=False, eps=0.1, axis=-1))
    case(s.BatchNorm(x, fix_gamma=False, use_global_stats=True), x=(2, 3))
    case(s.contrib.SyncBatchNorm(x, key="norm"), x=(1, 3, 2, 2))
    case(s.InstanceNorm(x))
    case(s.Group([s.LayerNorm(x), s.LayerNorm(x, axis=1, eps=0.1)]))
    case(s.Group([s.L2Normalization(x, mode=mode) for mode in ("instance", "channel", "spatial")]))
    case(s.LRN(x, nsize=3, alpha=0.5), x=(1, 4, 2, 3))


def recurrent() -> None:
    for mode in ("rnn_relu", "rnn_tanh", "gru", "lstm"):
        case(s.RNN(x, mode=mode, state_size=2, num_layers=1))
        deep = {"num_layers": 2, "bidirectional": True, "state_outputs": True}
        case(s.RNN(x, state=z, mode=mode, state_size=2, **deep), x=(4, 3, 2), z=(4, 3, 2))
    cell = mx.rnn.FusedRNNCell(2, num_layers=2, mode="gru")
    for unrolled in (cell, mx.rnn.LSTMCell(2)):
        case(s.identity(unrolled.unroll(3, x, merge_outputs=True)[0], name="unrolled"))


def windows() -> None:
    small = (1, 2, 5, 6)
    case(s.Convolution(x, kernel=(3, 2), num_filter=2, pad=(1, 0), stride=(2, 1)), x=IMAGE)
    grouped = {"num_filter": 2, "num_group": 2, "dilate": (2, 2)}
    case(s.Convolution(x, kernel=(2, 2), no_bias=True, **grouped), x=IMAGE)
    case(s.Convolution(x, kernel=(3,), num_filter=2))
    case(s.Convolution(x, kernel=(2, 2, 2), num_filter=2), x=(1, 2, 3, 3, 3))
    up = {"kernel": (3, 3), "stride": (2, 2), "num_filter": 2}
    case(s.Deconvolution(x, pad=(1, 1), adj=(1, 0), no_bias=False, **up), x=(1, 3, 2, 3))
    case(s.Deconvolution(x, target_shape=(4, 5), **up), x=(1, 3, 2, 3))
    case(s.Deconvolution(x, kernel=(2, 2), **grouped), x=(1, 4, 2, 3))
    bent = {"kernel": (2, 2), "num_filter": 2, "pad": (1, 1), "stride": (2, 2)}
    offsets = (1, 8, 3, 4)
    case(s.contrib.DeformableConvolution(x, z, **bent), x=small, z=offsets)
    case(
        s.contrib.ModulatedDeformableConvolution(x, z, w, **bent),
        x=small,
        z=offsets,
        w=(1, 4, 3, 4),
    )

    for convention in ("valid", "full"):
        window = {"kernel": (3, 3), "stride": (2, 2), "pooling_convention": convention}
        pools = [s.Pooling(x, pool_type=kind, **window) for kind in ("max", "avg", "sum")]
        pools += [s.Pooling(x, pool_type=kind, pad=(1, 1), **window) for kind in ("max", "avg")]
        pools += [s.Pooling(x, pool_type="avg", pad=(1, 1), count_include_pad=False, **window)]
        pools += [s.Pooling(x, pool_type="lp", p_value=p, **window) for p in (1, 2)]
        case(s.Group(pools), x=small)
    late = {"kernel": (2, 2), "stride": (2, 2), "pad": (1, 1), "pooling_convention": "full"}
    case(s.Pooling(x, pool_type="avg", **late), x=(1, 1, 4, 6))
    case(s.Pooling(x, kernel=(6, 6), stride=(2, 2), pad=(1, 1), pooling_convention="full"), x=small)
    case(s.Pooling(x, kernel=(7, 7), pool_type="avg", global_pool=True), x=small)
    case(s.Pooling(x, kernel=(2, 2), layout="NHWC"), x=(1, 3, 4, 2))
    adaptive = s.contrib.AdaptiveAvgPooling2D
    case(
        s.Group([adaptive(x), adaptive(x, output_size=2), adaptive(x, output_size=(3, 4))]), x=small
    )

    tiny = (1, 2, 2, 3)
    case(s.UpSampling(x, scale=2, sample_type="nearest"), x=tiny)
    for mode in ("concat", "sum"):
        both = s.UpSampling(x, z, scale=2, sample_type="nearest", multi_input_mode=mode)
        case(both, x=(1, 1, 2, 2), z=(1, 1, 1, 1))
    for scale in (2, 3):
        case(
            s.UpSampling(x, w, scale=scale, sample_type="bilinear", num_filter=2, num_args=2),
            x=tiny,
        )
    resize = s.contrib.BilinearResize2D
    case(resize(x, height=3, width=7), x=tiny)
    case(resize(x, scale_height=1.5, scale_width=2, align_corners=False), x=tiny)
    case(resize(x, z, mode="like"), x=tiny, z=(1, 1, 4, 4))


def shaping() -> None:
    shapes = [(4, 0, 2), (6, 1, -1), (-2, 1), (2, -2), (-3, 4), (0, -3), (-4, 1, 2, -2)]
    shapes += [(2, -4, -1, 3, -2), (-1, 0), (-4, -1, 1, 0, 0)]
    case(s.Group([s.Reshape(x, shape) for shape in shapes]))
    case(s.Group([s.Reshape(x, shape, reverse=True) for shape in ((-1, 0), (0, -3), (1, -2))]))
    case(s.Reshape(x, target_shape=(7, 0, 2), keep_highest=True))
    case(s.reshape_like(x, z), x=CUBE, z=(6, 4))
    case(s.reshape_like(x, z, lhs_begin=-1, rhs_begin=1, rhs_end=3), x=CUBE, z=(5, 2, 2, 5))
    moved = [s.Flatten(x), s.expand_dims(x, -1), s.transpose(x), s.transpose(x, (1, 2, 0))]
    case(s.Group([*moved, s.SwapAxis(x, 0, 2), s.flip(x, axis=(0, 2))]))
    case(s.Group([s.squeeze(x), s.squeeze(x, axis=0)]), x=(1, 3, 1))
    case(s.Group([s.depth_to_space(x, 2), s.space_to_depth(x, 2)]), x=(1, 8, 2, 2))
    case(
        s.Group([s.Concat(x, z), s.Concat(x, z, dim=-1), s.stack(x, z, axis=-1)]),
        x=(2, 3),
        z=(2, 3),
    )
    case(s.split(x, num_outputs=2, axis=2))
    case(s.split(x, num_outputs=3, squeeze_axis=True)[2])
    case(s.slice(x, begin=(None, 1), end=(1, None)))
    case(s.slice(x, begin=(0, None, -1), end=(None, None, 0), step=(None, -1, -2)))
    case(s.Group([s.slice_axis(x, 1, 1, None), s.slice_axis(x, -1, -3, -1)]))
    case(s.Group([s.slice_like(x, z), s.slice_like(x, z, axes=(0, -1))]), x=CUBE, z=(1, 2, 3))
    case(s.Crop(x, h_w=(2, 3), offset=(1, 2)), x=(1, 1, 5, 6))
    case(s.Crop(x, z, center_crop=True), x=(1, 1, 5, 6), z=(1, 1, 2, 3))
    width = (0, 0, 0, 0, 1, 2, 2, 0)
    modes = ("constant", "edge", "reflect")
    case(s.Group([s.Pad(x, mode, width, 1.5) for mode in modes]), x=(1, 1, 3, 3))
    repeated = [s.tile(x, (2,)), s.tile(x, (2, 1, 2)), s.repeat(x, 2), s.repeat(x, 2, axis=-2)]
    case(s.Group(repeated), x=(2, 3))
    grown = [
        s.broadcast_axis(x, (0, 2), (2, 4)),
        s.broadcast_to(x, (2, 0, 2)),
        s.broadcast_like(x, z),
    ]
    grown += [s.broadcast_like(x, z, lhs_axes=(0,), rhs_axes=(2,))]
    case(s.Group(grown), x=(1, 3, 1), z=CUBE)
    indices = floats([0, 2.5], [-1, 7])
    case(s.Group([s.take(x, z), s.take(x, z, axis=1, mode="wrap")]), x=CUBE, z=indices)
    case(s.Embedding(x, input_dim=5, output_dim=2), x=indices)


def detection() -> None:
    c = s.contrib
    case(c.MultiBoxPrior(x, sizes=(0.3, 0.6), ratios=(2, 1, 0.5), clip=True), x=(1, 1, 2, 3))
    case(c.MultiBoxPrior(x, steps=(0.2, 0.3), offsets=(0.1, 0.7)), x=(1, 1, 3, 2))
    corners = positive(1, 10, 2) / 2
    anchors = np.concatenate([corners, corners + 0.5], 2)
    for settings in (
        {},
        {"force_suppress": True, "clip": False},
        {"nms_topk": 4},
        {"threshold": 1},
    ):
        found = c.MultiBoxDetection(x, z, w, **{"threshold": 0.5, "nms_threshold": 0.3, **settings})
        case(found, x=positive(2, 3, 10), z=(2, 40), w=anchors)

    classes = np.random.RandomState(0).randint(-1, 3, (2, 10, 1)).astype(np.float32)
    rows = np.concatenate([classes, positive(2, 10, 1), anchors.repeat(2, 0)], 2)
    case(c.box_nms(x, overlap_thresh=0.4), x=rows[0])
    case(c.box_nms(x, overlap_thresh=0.3, id_index=0, valid_thresh=0.2, topk=7), x=rows)
    case(c.box_nms(x, id_index=0, background_id=1, force_suppress=True), x=rows[None])
    case(c.box_nms(x, in_format="center"), x=rows)
    case(c.box_nms(x, out_format="center"), x=rows)

    rpn = {"x": positive(1, 12, 4, 5), "z": positive(1, 24, 4, 5) / 4, "w": floats([64, 80, 1])}
    for before, after in ((50, 8), (6, 12)):
        counts = {"rpn_pre_nms_top_n": before, "rpn_post_nms_top_n": after}
        case(c.Proposal(x, z, w, scales=(2, 3), output_score=True, **counts), **rpn)
    rpn["w"] = floats([50, 70, 1.5])
    case(c.Proposal(x, z, w, scales=(1, 2), rpn_post_nms_top_n=9, threshold=0.4), **rpn)

    regions, maps = floats([0, 0, 0, 9, 7], [1, 2, 3, 11, 9]), (2, 8, 5, 6)
    case(s.ROIPooling(x, z, (2, 3), 0.5), x=(2, 2, 5, 6), z=regions)
    aligned = [c.ROIAlign(x, z, (2, 3), 0.5), c.ROIAlign(x, z, (2, 2), 0.5, 2, aligned=True)]
    case(s.Group(aligned), x=(2, 2, 5, 6), z=regions)
    grid = {"spatial_scale": 0.5, "output_dim": 2, "pooled_size": 2, "group_size": 2}
    case(c.PSROIPooling(x, z, **grid), x=maps, z=regions)
    case(c.DeformablePSROIPooling(x, z, no_trans=True, **grid), x=maps, z=regions)
    moved = c.DeformablePSROIPooling(x, z, w, trans_std=0.1, sample_per_part=2, **grid)
    case(moved, x=maps, z=regions, w=(2, 2, 2, 2))


def edges() -> None:
    halves = floats([0, 0.9, 0, 0, 1, 1], [0, 0.8, 0, 0, 1, 2], [0, 0.7, 5, 5, 6, 6])
    case(s.Group([s.contrib.box_nms(x, overlap_thresh=share) for share in (0, 0.5)]), x=halves)
    case(x % z, x=floats(-3, 5, 1), z=floats(2, -3, 0))
    case(s.Cast(s.Cast(x, "int32"), "uint8"), x=floats(300, -1))
    case(s.mean(x, axis=(0, 1, 2), exclude=True))
    case(s.contrib.BilinearResize2D(x, height=3, width=4, scale_width=2), x=(1, 1, 5, 5))
    late = {"kernel": (2, 2), "pool_type": "avg", "pooling_convention": "full"}
    case(s.Pooling(x, stride=(3, 3), **late), x=(1, 1, 6, 6))
    case(s.Pooling(x, stride=(2, 2), pad=(1, 1), count_include_pad=False, **late), x=(1, 1, 5, 5))


def export(name: str, block: mx.gluon.HybridBlock, data: np.ndarray) -> None:
    block.initialize(mx.init.Uniform(1))
    block.hybridize()
    output = block(mx.nd.array(data, dtype=data.dtype)).asnumpy()
    with tempfile.TemporaryDirectory() as folder:
        block.export(f"{folder}/net")
        symbol, params = (
            s.load(f"{folder}/net-symbol.json"),
            mx.nd.load(f"{folder}/net-0000.params"),
        )
    store(name, symbol, params, {"data": data}, [output])


def files() -> None:
    nn = mx.gluon.nn
    block = nn.HybridSequential()
    block.add(nn.Conv2D(2, 3), nn.BatchNorm(), nn.PReLU(), nn.GlobalAvgPool2D(), nn.Dense(3))
    export("gluon", block, positive(2, 3, 4, 4))
    block = nn.HybridSequential()
    block.add(mx.gluon.rnn.LSTM(2, 2, "NTC", bidirectional=True, input_size=3))
    export("gluon", block, positive(2, 4, 3))

    dense = positive(4, 3) * floats([1, 0, 1], [0, 0, 0], [0, 1, 0], [0, 0, 0])
    for kind in ("row_sparse", "csr"):
        for array in (dense, dense * 0):
            params = {"w": mx.nd.array(array).tostype(kind)}
            store(kind, x + w, params, {"x": dense + 1}, [dense + 1 + array])
    for dtype in ("float64", "float16", "uint8", "int8", "int32", "int64"):
        array = mx.nd.array([[1, 2, 100]], dtype=dtype)
        answer = dense + array.asnumpy().astype(np.float32)
        store(dtype, s.broadcast_add(x, s.Cast(w, "float32")), {"w": array}, {"x": dense}, [answer])
    with mx.np_shape():
        params = {"w": mx.nd.array(np.float32(2))}
        store("scalar", s.broadcast_mul(x, w), params, {"x": dense}, [dense * 2])


def run(*families: Callable[[], None]) -> dict[str, bytes]:
    mx.random.seed(0)
    np.random.seed(0)
    for family in families:
        family()
    return FILES


def run_apart(*families: Callable[[], None], mkldnn: bool) -> dict[str, bytes]:
    os.environ["MXNET_MKLDNN_ENABLED"] = str(int(mkldnn))
    os.environ["MXNET_STORAGE_FALLBACK_LOG_VERBOSE"] = "0"
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        return pool.apply(run, families)


def main() -> None:
    # MXNet's own kernels cover more settings than MKL-DNN's, but its RNN does not run without them.
    made = run_apart(
        arithmetic, generating, layers, windows, shaping, detection, edges, mkldnn=False
    )
    made |= run_apart(recurrent, files, mkldnn=True)
    with zipfile.ZipFile(Path(__file__).with_name("mxnet.zip"), "w") as archive:
        for path, contents in made.items():
            archive.writestr(zipfile.ZipInfo(path), contents, zipfile.ZIP_DEFLATED)


if __name__ == "__main__":
    main()
