"""A seeded case for each op and each of its modes: python -m zoo.tf.ops FOLDER"""

import inspect
import itertools
import sys
from collections import Counter
from functools import partial
from pathlib import Path

import numpy as np

import tensorflow as tf
from zoo.tf import flow
from zoo.tf.cases import ints, real, write_graph

FOLDER = Path(sys.argv[1])
raw = tf.raw_ops
counts: Counter[str] = Counter()


def case(name, function, *inputs, **options):
    counts[name] += 1
    write_graph(FOLDER / f"{name}-{counts[name]}", function, *inputs, **options)


def bind(name, **fixed):
    """The op as a function of those of its operands that are not fixed."""
    free = [key for key in inspect.signature(getattr(raw, name)).parameters if key not in fixed]
    keep = fixed.pop("keep", slice(None))

    def call(*operands):
        return tf.nest.flatten(
            getattr(raw, name)(**dict(zip(free, operands, strict=False)), **fixed)
        )[keep]

    return call


def op(names, *inputs, **fixed):
    """Positional arrays are fed; keywords are attributes and constant operands."""
    for name in names.split():
        case(name, bind(name, **fixed), *inputs)


def both_formats(name, x, lists=(), **fixed):
    """Channels first is judged by channels last, as TensorFlow's CPU kernels lack most of it."""
    op(name, x, **fixed)
    order = [0, x.ndim - 1, *range(1, x.ndim - 1)]
    moved = {key: np.reshape(fixed[key], (x.ndim, -1))[order].ravel().tolist() for key in lists}
    first = bind(name, **fixed | moved, data_format="NCDHW" if x.ndim == 5 else "NCHW")

    def reference(x):
        return tf.transpose(bind(name, **fixed)(tf.transpose(x, np.argsort(order)))[0], order)

    case(name, first, x.transpose(order), reference=reference)


def elementwise():
    x, y, positive = real(3, 4), real(4), real(3, 4, low=0.1)
    n, m = ints(3, 4), ints(4, low=1, high=5) * np.int32([1, -1, 1, -1])
    op("Abs Asinh Atan Ceil Cos Cosh Elu Erf Erfc Exp Expm1 Floor Neg Relu Selu Sigmoid", x)
    op("Sign Sin Sinh Softplus Softsign Square Tan Tanh Reciprocal Inv LeakyRelu", x)
    op("Identity Snapshot StopGradient PreventGradient ZerosLike OnesLike DeepCopy", x)
    op("Softmax LogSoftmax L2Loss Shape Size Rank GuaranteeConst DebugGradientIdentity", x)
    op("Relu6", x * 5)
    op("LeakyRelu", real(2, 3, 4, 3), alpha=1.5)
    op("Acos Asin Atanh", x / 2.1)
    op("Acosh", positive + 1)
    op("Log Log1p Sqrt Rsqrt", positive)
    op("Log1p Expm1", x * 1e-6)
    op("Round Rint", np.float32([0.5, 1.5, -2.5, 2.4, -0.6]))
    op("IsNan IsInf IsFinite", np.float32([0, np.nan, np.inf, -np.inf]))
    op("Abs Neg Sign Square Invert", n)
    op("CheckNumerics CheckNumericsV2", x, message="bad")
    op("Add AddV2 Sub Mul Div RealDiv FloorDiv TruncateDiv Mod FloorMod TruncateMod", x, y)
    op("Maximum Minimum SquaredDifference Atan2 BiasAdd", x, y)
    op("Add Sub Mul Div FloorDiv TruncateDiv Mod FloorMod Maximum Minimum", n, m)
    op("Equal NotEqual Less LessEqual Greater GreaterEqual BitwiseAnd BitwiseOr BitwiseXor", n, m)
    op("LeftShift RightShift", n, abs(m))
    op("AddV2 Sub Mul", (n * 20).astype(np.uint8), (m * 50).astype(np.uint8))
    op("Pow", positive, y)
    op("Pow", n, y=2)
    op("Atan2", np.float32([0, 0, 0, 1, -1]), np.float32([0, 1, -1, 0, 0]))
    op("DivNoNan MulNoNan", x, np.float32([0, 1, 0, 2]))
    op("Xdivy Xlogy Xlog1py", np.float32([0, 1, 0, 2]), np.float32([0, 2, -1, 3]))
    op("ApproximateEqual", x, x + real(3, 4) / 10, tolerance=0.1)
    op("LogicalAnd LogicalOr", x > 0, y > 0)
    op("LogicalNot", x > 0)
    op("Select", x > 0, x, -x)
    op("Select", real(4) > 0, real(4, 4), real(4, 4))
    op("SelectV2", y > 0, x, real(3, 1))
    op("ClipByValue", x, np.float32(-1), np.float32(0.5))
    op("BiasAddV1", x, y)
    case("Print", lambda x: raw.Print(input=x, data=[x], first_n=0), x)
    case("AccumulateNV2", lambda *xs: raw.AccumulateNV2(inputs=xs, shape=x.shape), x, positive)
    case("AddN", lambda *xs: raw.AddN(inputs=xs), x, positive, x)
    for source, dtype in (
        (x * 3, tf.int32),
        (x / 3, tf.bool),
        (n * 40, tf.uint8),
        (x > 0, tf.float32),
    ):
        op("Cast", source, DstT=dtype)
    both_formats("BiasAdd", real(2, 3, 3, 3), bias=real(3))


def shaping():
    x, image = real(2, 3, 4), real(2, 4, 6, 8)
    op("Reshape", x, shape=[4, -1])
    case("ExpandDims", lambda x: x[..., None], x)
    case("ExpandDims", lambda x: tf.expand_dims(x, -2), x)
    op("Squeeze", real(2, 1, 3, 1), axis=[-1])
    op("Transpose ConjugateTranspose", x, perm=[2, 0, 1])
    op("Tile", x, multiples=[2, 1, 3])
    op("BroadcastTo", real(3, 1), shape=[2, 3, 4])
    op("EnsureShape", x, shape=[None, 3, 4])
    op("Shape Size", x, out_type=tf.int64)
    case(
        "BroadcastArgs",
        lambda a, b: raw.BroadcastArgs(s0=tf.shape(a), s1=tf.shape(b)),
        real(3, 1),
        x,
    )
    case("ShapeN", lambda *xs: [raw.ShapeN(input=xs), raw.IdentityN(input=xs)], x, image)
    case("ConcatV2", lambda *xs: raw.ConcatV2(values=xs, axis=-2), x, real(2, 1, 4))
    case("Concat", lambda *xs: raw.Concat(concat_dim=2, values=xs), x, x)
    for axis in 0, 2, -1:
        case("Pack", lambda *xs, axis=axis: tf.stack(xs, axis), x, -x)
        case("Unpack", partial(tf.unstack, axis=axis), x)
    case("Split", lambda x: tf.split(x, 2, -1), x)
    case("SplitV", lambda x: tf.split(x, [1, -1, 2], 3), image)
    op("Slice", x, begin=[0, 1, 1], size=[-1, 2, -1])
    case("Slice", lambda x, at: tf.slice(x, tf.stack([0, at, 1]), [1, -1, 2]), x, np.int32(1))
    s = np.s_
    for index in (
        s[1],
        s[:, ::-1],
        s[..., -1],
        s[None, 1:, ..., 3:0:-2],
        s[-1, None, 5:],
        s[:, -9:9:2, 0],
    ):
        case("StridedSlice", lambda x, index=index: x[index], x)
    case("StridedSlice", lambda x, i: x[i, i:], x, np.int32(-1))
    margins = [[0, 0], [1, 2], [2, 0], [0, 1]]
    op("Pad", image, paddings=margins)
    op("PadV2", image, np.float32(3), paddings=margins)
    for mode in "REFLECT", "SYMMETRIC":
        op("MirrorPad", image, paddings=margins, mode=mode)
    op("ReverseV2", x, axis=[0, -1])
    op("Reverse", x, dims=[False, True, True])
    op("ReverseSequence", x, np.int64([0, 2, 1]), seq_dim=0, batch_dim=1)
    op("Roll", x, shift=[1, -5], axis=[1, 2])
    for name in "DepthToSpace", "SpaceToDepth":
        both_formats(name, image, block_size=2)
    op("SpaceToBatchND", image, block_shape=[2, 3], paddings=[[1, 1], [0, 3]])
    op("SpaceToBatchND", x, block_shape=[2], paddings=[[1, 0]])
    op("BatchToSpaceND", real(6, 2, 3, 2), block_shape=[2, 3], crops=[[1, 0], [0, 2]])
    op("SpaceToBatch", image, paddings=[[1, 1], [0, 2]], block_size=2)
    op("BatchToSpace", real(4, 2, 3, 2), crops=[[1, 0], [0, 2]], block_size=2)


def generating():
    case("Fill", lambda x, value: tf.fill(tf.shape(x), value), real(2, 3), np.float32(7))
    op("Range", np.int32(9), np.int32(-2), np.int32(-3))
    op("Range", np.float32(0.5), np.float32(3), np.float32(0.75))
    for count in 1, 5:
        op("LinSpace", np.float32(1), np.float32(-2), num=count)
    indices = np.int32([[0, -1], [4, 2]])
    op("OneHot", indices, depth=4, on_value=2.0, off_value=-1.0, axis=1)
    op("OneHot", indices, np.int32(3), np.float32(2), np.float32(5))
    case(
        "RandomUniform",
        lambda x: x + raw.RandomUniform(shape=[3], dtype=tf.float32, seed=3, seed2=5),
        real(3),
    )
    case(
        "RandomUniformInt",
        lambda x: x + raw.RandomUniformInt(shape=[9], minval=2, maxval=50, seed=3, seed2=5),
        ints(9),
    )
    op("Multinomial", np.float32([[0, 90, 0], [90, 0, 0]]), num_samples=4)
    case(
        "PlaceholderWithDefault",
        lambda x: x * tf.compat.v1.placeholder_with_default(2.0, []),
        real(3),
    )
    for dtype in tf.float16, tf.float64, tf.int64, tf.uint8, tf.bool:
        listed = tf.make_tensor_proto(True if dtype == tf.bool else 3, dtype, [2, 3])
        case(
            "Const",
            lambda x, c=listed: x + tf.cast(raw.Const(value=c, dtype=c.dtype), tf.float32),
            real(3),
        )


def indexing():
    x, places = real(4, 3, 5), np.int32([[2, 0], [1, 2], [2, 0]])
    op("Gather", x, places)
    op("GatherV2", x, places, axis=-1)
    op("GatherV2", x, ints(4, 2, low=0, high=5), axis=2, batch_dims=1)
    op("GatherNd", x, places)
    op("ScatterNd", places, real(3, 5), shape=[4, 3, 5])
    op("TensorScatterAdd TensorScatterSub TensorScatterMin TensorScatterMax", x, places, real(3, 5))
    op("TensorScatterUpdate", x, places[:2], real(2, 5))
    op("InvertPermutation", np.int32([2, 0, 3, 1]))
    for lower, upper in (-1, 0), (1, 2), (0, -1):
        op("MatrixBandPart", x, num_lower=lower, num_upper=upper)
    op("MatrixDiag", x)
    op("MatrixDiagV2", x, k=0, num_rows=-1, num_cols=-1, padding_value=2.0)
    case(
        "ParallelDynamicStitch",
        lambda a, b: raw.ParallelDynamicStitch(indices=[[2, 0], [1]], data=[a, b]),
        real(2, 3),
        real(1, 3),
    )
    case("MatrixDiagV3", tf.linalg.diag, real(2, 3))
    op("Where", x > 0)
    op("Where", ints(3, 4, low=0, high=2))
    op("ArgMax ArgMin", ints(4, 9, low=0, high=3).astype(np.float32), dimension=-1)
    op("ArgMax", x, dimension=0, output_type=tf.int32)
    op("TopKV2", ints(4, 9, low=0, high=3).astype(np.float32), k=4)
    op("TopKV2", x, np.int32(2))
    op("Unique UniqueWithCounts", ints(20, low=0, high=6))
    op("ListDiff", ints(12), ints(8))
    op("Bucketize", np.float32([-3, 0, 0.5, 1, 7]), boundaries=[0, 1, 2])
    op("LowerBound UpperBound", np.sort(ints(2, 7)), ints(2, 4))
    rows, ids = real(5, 3), np.int32([0, 0, 2, 2, 3])
    op("SegmentSum SegmentProd SegmentMin SegmentMax SegmentMean", rows, ids)
    for kind in "Sum", "Prod", "Min", "Max":
        op(f"UnsortedSegment{kind}", rows, np.int32([2, -1, 0, 2, 1]), num_segments=3)
    op("UnsortedSegmentMax", ints(5, 3), ids, num_segments=5)
    for kind in "Sum", "Mean", "SqrtN":
        op(f"SparseSegment{kind}", rows, np.int32([4, 1, 1, 0, 3]), ids)
        op(f"SparseSegment{kind}WithNumSegments", rows, ids, ids, num_segments=6)
    op("SparseToDense", np.int32([[0, 1], [2, 0]]), real(2), output_shape=[3, 2], default_value=5.0)
    entries = np.int64([[0, 2], [3, 0], [3, 1]])
    op("SparseFillEmptyRows", entries, real(3), np.int64([5, 3]), default_value=7.0, keep=slice(3))
    op("SparseReshape", entries, np.int64([4, 3]), np.int64([2, -1, 3]))
    op("DynamicPartition", rows, ids, num_partitions=4)
    case(
        "DynamicStitch",
        lambda i, a, b: tf.dynamic_stitch([i, [[1, 0]]], [a, b]),
        np.int32([2, 0, 3]),
        real(3, 2),
        real(1, 2, 2),
    )


def reducing():
    x = real(2, 3, 4)
    for axis, keep in ([1], False), ([0, -1], True), (2, False), (np.int32([]), False):
        for name in "Sum", "Prod", "Max", "Min", "Mean":
            case(
                name,
                partial(
                    lambda x, f, **k: f(input=x, **k),
                    f=getattr(raw, name),
                    axis=axis,
                    keep_dims=keep,
                ),
                x,
            )
    case("Mean", partial(tf.reduce_mean, axis=1), ints(6, 3))
    case("Div", lambda x: raw.Div(x=tf.reduce_sum(x, 1), y=3), ints(6, 3))
    case("All", lambda x: [tf.reduce_all(x, 1), tf.reduce_any(x, [0, 2], True)], x > -1)
    case("EuclideanNorm", partial(tf.math.reduce_euclidean_norm, axis=1), x)
    for exclusive, reverse in itertools.product((False, True), repeat=2):
        op("Cumsum", x, axis=-2, exclusive=exclusive, reverse=reverse)
        op("MatMul", real(3, 3), real(3, 3), transpose_a=exclusive, transpose_b=reverse)
        op("BatchMatMulV2", real(2, 1, 3, 3), real(4, 3, 3), adj_x=exclusive, adj_y=reverse)
    op("BatchMatMul", x, real(2, 4, 2))
    op("BatchMatMulV3", x, real(4, 2), Tout=tf.float32)
    for equation in "abc,cd->abd", "...c,cd->...d":
        case("Einsum", partial(tf.einsum, equation), x, real(4, 5))
    case("Tensordot", partial(tf.tensordot, b=real(4, 5), axes=[[2], [0]]), x)
    for adjoint in False, True:
        op("MatrixInverse", real(2, 3, 3) + 5 * np.eye(3, dtype=np.float32), adjoint=adjoint)


def windows():
    x, cube = real(2, 9, 8, 4), real(1, 5, 6, 7, 2)
    margins = {"padding": "EXPLICIT", "explicit_paddings": [0, 0, 1, 2, 0, 1, 0, 0]}
    for padding in {"padding": "SAME"}, {"padding": "VALID"}, margins:
        lists = ["strides", *padding.keys() - {"padding"}]
        step = {"strides": [1, 2, 2, 1], **padding}
        both_formats("Conv2D", x, lists, filter=real(3, 2, 4, 5), **step)
        both_formats("DepthwiseConv2dNative", x, lists, filter=real(3, 2, 4, 2), **step)
        both_formats("MaxPool", x, [*lists, "ksize"], ksize=[1, 3, 2, 1], **step)
        for name, kernel in (
            ("Conv2D", real(3, 2, 4, 5)),
            ("DepthwiseConv2dNative", real(3, 3, 4, 2)),
        ):
            y = real(*bind(name, filter=kernel, **step)(x)[0].shape)
            both_formats(
                f"{name}BackpropInput",
                y,
                [*lists, "input_sizes"],
                filter=kernel,
                input_sizes=x.shape,
                **step,
            )
    for padding in "SAME", "VALID":
        flat = {"ksize": [1, 3, 2, 1], "strides": [1, 2, 3, 1], "padding": padding}
        deep = {"strides": [1, 2, 1, 2, 1], "padding": padding}
        for name in "AvgPool", "MaxPoolV2":
            both_formats(name, x, ["ksize", "strides"], **flat)
        for name in "AvgPool3D", "MaxPool3D":
            both_formats(name, cube, ["ksize", "strides"], ksize=[1, 2, 3, 2, 1], **deep)
        kernel = real(2, 3, 2, 2, 3)
        both_formats("Conv3D", cube, ["strides"], filter=kernel, **deep)
        y = real(*bind("Conv3D", filter=kernel, **deep)(cube)[0].shape)
        both_formats(
            "Conv3DBackpropInputV2",
            y,
            ["strides", "input_sizes"],
            filter=kernel,
            input_sizes=cube.shape,
            **deep,
        )
        both_formats(
            "Conv2D",
            x,
            ["dilations"],
            filter=real(3, 2, 4, 5),
            strides=[1] * 4,
            dilations=[1, 2, 3, 1],
            padding=padding,
        )
        op("MaxPoolWithArgmax", x, include_batch_in_index=padding == "SAME", **flat)
        op(
            "ExtractImagePatches",
            x,
            ksizes=[1, 3, 2, 1],
            strides=[1, 2, 1, 1],
            rates=[1, 1, 2, 1],
            padding=padding,
        )
        case(
            "Atrous",
            partial(tf.nn.atrous_conv2d, filters=real(3, 3, 4, 2), rate=2, padding=padding),
            x,
        )
    op("Conv2D", x, filter=real(3, 3, 2, 6), strides=[1] * 4, padding="SAME")
    case(
        "Conv2D", lambda x, w: tf.nn.conv2d(x, tf.reshape(w, [3, 3, 4, 2]), 1, "SAME"), x, real(72)
    )
    case(
        "Conv1D",
        partial(tf.nn.conv1d, filters=real(3, 4, 2), stride=2, padding="SAME"),
        real(2, 9, 4),
    )


def normalization():
    x = real(2, 3, 5, 4)
    affine = {"scale": real(4), "offset": real(4), "keep": slice(1)}
    for name in "FusedBatchNorm", "FusedBatchNormV2", "FusedBatchNormV3":
        both_formats(name, x, mean=real(4), variance=real(4, low=0.1), is_training=False, **affine)
    both_formats("FusedBatchNormV3", x, mean=[], variance=[], epsilon=0.1, **affine)
    op("LRN", real(2, 3, 3, 16))
    op("LRN", x, depth_radius=1, alpha=0.3, beta=0.75, bias=2.0)
    op("SoftmaxCrossEntropyWithLogits", real(3, 4), real(3, 4, low=0))
    op("SparseSoftmaxCrossEntropyWithLogits", real(3, 4), np.int32([3, 0, 1]))


def images():
    x = real(2, 5, 7, 3)
    modes = {}, {"align_corners": True}, {"half_pixel_centers": True}
    for mode, size in itertools.product(modes, ([10, 14], [3, 4], [9, 1], [8, 13])):
        op("ResizeBilinear ResizeNearestNeighbor ResizeBicubic", x, size=size, **mode)
    op("ResizeBilinear", (x * 50 + 100).astype(np.uint8), np.int32([4, 9]))
    op("AdjustContrastv2", x, contrast_factor=1.7)
    regions = np.float32([[0, 0, 1, 1], [0.13, 0.9, 0.71, 0.2], [-0.3, 0.1, 1.2, 1.4]])
    for method, size in itertools.product(("bilinear", "nearest"), ([3, 4], [1, 2])):
        op(
            "CropAndResize",
            x,
            regions,
            np.int32([1, 0, 1]),
            crop_size=size,
            method=method,
            extrapolation_value=9,
        )
    corners, scores = real(30, 2), real(30)
    boxes = np.hstack([corners, corners + real(30, 2, low=1)])
    limits = {"max_output_size": 20, "iou_threshold": 0.3}
    op("NonMaxSuppression NonMaxSuppressionV2", boxes, scores, **limits)
    op("NonMaxSuppressionV3 NonMaxSuppressionV4", boxes, scores, score_threshold=0.2, **limits)
    op("NonMaxSuppressionV3", boxes, scores, score_threshold=5.0, **limits)
    op(
        "NonMaxSuppressionV4",
        boxes,
        scores,
        score_threshold=0.2,
        pad_to_max_output_size=True,
        **limits,
    )
    for shared, total in (1, 7), (3, 100):
        corners = real(2, 20, shared, 2, low=-0.2, high=0.7)
        batch = np.concatenate([corners, corners + real(2, 20, shared, 2, low=0.2, high=0.6)], 3)
        limit = {"max_output_size_per_class": 4, "max_total_size": total, "iou_threshold": 0.3}
        op(
            "CombinedNonMaxSuppression",
            batch,
            real(2, 20, 3),
            score_threshold=1.0,
            pad_per_class=shared > 1,
            **limit,
        )
    for sigma in 0.0, 0.5:
        op(
            "NonMaxSuppressionV5",
            boxes,
            scores,
            score_threshold=0.2,
            soft_nms_sigma=sigma,
            **limits,
        )


def quantized():
    x = real(3, 5, 4)
    op("FakeQuantWithMinMaxArgs", x * 4)
    for low, high in (-1.1, 1.4), (0.3, 1.5), (0.0, 0.0):
        op("FakeQuantWithMinMaxVars", x, min=low, max=high, num_bits=4, narrow_range=low < 0)
    op(
        "FakeQuantWithMinMaxVarsPerChannel",
        x,
        min=real(4, high=0),
        max=real(4, low=0.1),
        num_bits=3,
    )
    op(
        "FakeQuantWithMinMaxVarsPerChannel",
        real(2, 3, 3, 4),
        min=real(4, high=0),
        max=real(4, low=0.1),
    )
    span = {"input_min": -1.1, "input_max": 1.4, "num_bits": 4}
    op("QuantizeAndDequantizeV2 QuantizeAndDequantizeV3 QuantizeAndDequantizeV4", x, **span)
    op(
        "QuantizeAndDequantizeV2",
        x,
        range_given=True,
        narrow_range=True,
        round_mode="HALF_UP",
        **span,
    )
    op(
        "QuantizeAndDequantizeV2",
        x,
        **span | {"input_min": 0.0},
        range_given=True,
        signed_input=False,
    )
    op(
        "QuantizeAndDequantizeV3",
        x,
        input_min=real(4, high=0),
        input_max=real(4, low=0.1),
        num_bits=4,
        range_given=True,
        axis=2,
    )
    for mode, dtype in itertools.product(
        ("MIN_COMBINED", "MIN_FIRST", "SCALED"), (tf.quint8, tf.qint8)
    ):
        stored = tf.make_tensor_proto(ints(5, 4, low=0, high=127).astype(np.uint8))
        stored.dtype = dtype.as_datatype_enum
        case(
            "Dequantize",
            lambda x, q=stored, m=mode: (
                x + tf.quantization.dequantize(raw.Const(value=q, dtype=q.dtype), -1.3, 2.1, m)
            ),
            x,
        )


def signal():
    def parts(z):
        return tf.math.real(z), tf.math.imag(tf.math.conj(z)), tf.abs(z)

    x = real(2, 4, 6, 8)
    for suffix, sizes in ("", [8]), ("2D", [4, 8]), ("3D", [4, 6, 6]):
        for name in f"FFT{suffix}", f"IFFT{suffix}":
            case(name, lambda a, b, name=name: parts(bind(name)(tf.complex(a, b))[0]), x, real(8))
        forth, back = (bind(f"{name}{suffix}", fft_length=sizes) for name in ("RFFT", "IRFFT"))
        case(f"RFFT{suffix}", lambda x, f=forth: parts(f(x)[0]), x)
        case(f"IRFFT{suffix}", lambda x, f=forth, g=back: g(f(x)[0]), x)
    case("STFT", lambda x: tf.abs(tf.signal.stft(x, 16, 8)), real(2, 64))


def recurrent():
    x, h, c = real(5, 2, 3), real(2, 4), real(2, 4)
    weights = {"w": real(7, 16), "b": real(16), "wci": real(4), "wcf": real(4), "wco": real(4)}
    for peephole in False, True:
        op("LSTMBlockCell", x[0], c, h, use_peephole=peephole, **weights)
        op(
            "BlockLSTM BlockLSTMV2",
            x,
            c,
            h,
            seq_len_max=np.int64(5),
            use_peephole=peephole,
            **weights,
        )
    op("BlockLSTM", x, c, h, seq_len_max=np.int64(3), cell_clip=-1, keep=slice(6, 7), **weights)
    op("GRUBlockCell", x[0], h, w_ru=real(7, 8), w_c=real(7, 4), b_ru=real(8), b_c=real(4))
    for merge in False, True:
        labels = np.int64([[0, 0], [0, 1], [0, 2], [1, 0]]), np.int32([1, 1, 0, 1])
        op(
            "CTCLoss",
            real(9, 2, 3),
            *labels,
            np.int32([9, 6]),
            ctc_merge_repeated=merge,
            keep=slice(1),
        )
        op("CTCGreedyDecoder", real(9, 2, 3), np.int32([9, 6]), merge_repeated=merge)


def lists():
    kind = {"element_dtype": tf.float32}

    def edit(x):
        items = raw.EmptyTensorList(element_shape=-1, max_num_elements=-1, **kind)
        for row in x[0], x[1] * 2, x[0] + 1:
            items = raw.TensorListPushBack(input_handle=items, tensor=row)
        items, last = raw.TensorListPopBack(input_handle=items, element_shape=-1, **kind)
        items = raw.TensorListResize(input_handle=items, size=3)
        return last, raw.TensorListStack(input_handle=items, element_shape=[3], **kind)

    def scatter(x):
        items = raw.TensorListScatterV2(tensor=x, indices=[3, 0], element_shape=[3], num_elements=5)
        return raw.TensorListStack(input_handle=items, element_shape=[3], **kind)

    def join(x):
        items = raw.TensorListScatter(tensor=x, indices=[1, 0], element_shape=[3, 2])
        return raw.TensorListConcat(input_handle=items, element_shape=[3, 2], **kind)

    case("TensorListScatter", join, real(2, 3, 2))
    case("TensorListPushBack", edit, real(2, 3))
    case("TensorListScatterV2", scatter, real(2, 3))
    case("PartitionedCall", tf.function(lambda x: tf.function(tf.nn.top_k)(x)[::-1]), real(2, 3))
    case("Swish", tf.nn.swish, real(2, 3))
    for number, (name, recipe) in itertools.product((1, 2), flow.RECIPES.items()):
        with flow.generation(number):
            case(f"flow{number}-{name}", *recipe)


if __name__ == "__main__":
    for family in (
        elementwise, shaping, generating, indexing, reducing, windows, normalization, images,
        quantized, signal, recurrent, lists,
    ):  # fmt: skip
        family()
