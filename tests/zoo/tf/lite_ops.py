"""A seeded case for each TensorFlow Lite op and its modes: python -m zoo.tf.lite_ops FOLDER"""

import itertools
import sys
from collections import Counter
from functools import partial
from pathlib import Path

import numpy as np
import tf_keras
from tensorflow.compiler.tf2xla.python import xla

import tensorflow as tf
from zoo.tf.cases import ints, real
from zoo.tf.lite import convert, convert_keras, write_model
from zoo.tf.lite_built import Fed, State, detection, lstm_operands, single, table, with_int4

counts: Counter[str] = Counter()
BOTH = False, True


def folder(name):
    counts[name] += 1
    return Path(sys.argv[1]) / f"{name}-{counts[name]}"


def case(name, function, *inputs, modes="float"):
    for mode in modes.split():
        model = convert(function, *inputs, mode=mode)
        write_model(folder(f"{name}-{mode}"), model, *inputs, mode=mode)


def built(op, *operands, kind=None, dtype="FLOAT32", **options):
    model = single(op, list(operands), table(f"{kind}Options", **options) if kind else None, dtype)
    write_model(folder(op), model, *(x.array for x in operands if type(x) is Fed))


def elementwise():
    x, y, positive = real(3, 4) * 4, real(4), real(3, 4, low=0.1)
    n, m = ints(3, 4), ints(4, low=1, high=5) * np.int32([1, -1, 1, -1])
    plain = "ABS CEIL COS ELU EXP FLOOR HARD_SWISH LOGISTIC LOG_SOFTMAX NEG RELU RELU6 RELU_0_TO_1"
    for op in *plain.split(), "RELU_N1_TO_1", "SIGN", "SIN", "SQUARE", "TANH", "ZEROS_LIKE":
        built(op, Fed(x))
    for op in "LOG", "RSQRT", "SQRT":
        built(op, Fed(positive))
    built("ROUND", Fed(np.float32([-2.5, -1.5, 0.5, 1.5, 1.7])))
    built("POW", Fed(positive), Fed(y))
    built("ATAN2", Fed(x), Fed(real(3, 4)))
    built("ADD_N", Fed(x), Fed(positive), Fed(-x / 3))
    built("PRELU", Fed(real(2, 4, 3, 4)), y)
    built("SOFTMAX", Fed(x), kind="Softmax", beta=0.7)
    built("LEAKY_RELU", Fed(x), kind="LeakyRelu", alpha=0.3)
    for flag in BOTH:
        built("GELU", Fed(x), kind="Gelu", approximate=flag)
    for a, b, dtype in (x, y, "FLOAT32"), (n, m, "INT32"):
        for op in "FLOOR_DIV", "FLOOR_MOD", "MAXIMUM", "MINIMUM", "SQUARED_DIFFERENCE":
            built(op, Fed(a), Fed(b), dtype=dtype)
        for op, fused in itertools.product(("Add", "Sub", "Mul", "Div"), range(4)):
            built(op.upper(), Fed(a), Fed(b), kind=op, dtype=dtype, fusedActivationFunction=fused)
    for op in "EQUAL", "NOT_EQUAL", "LESS", "LESS_EQUAL", "GREATER", "GREATER_EQUAL":
        built(op, Fed(n // 3), Fed(m), dtype="BOOL")
    built("BITWISE_XOR", Fed(n), Fed(m), dtype="INT32")
    built("RIGHT_SHIFT", Fed(n), Fed(abs(m)), dtype="INT32")
    case("logic", lambda a, b: (a & b, a | b, ~a), x > 0, y > 0)
    case("select", lambda c, a, b: tf.where(c, a, b), y > 0, x, positive)
    case("select", tf.compat.v1.where, y[:3] > 0, x, positive)
    case(
        "cast",
        lambda a, b: [tf.cast(a, tf.int32), tf.cast(b, tf.bool), tf.cast(b * 50, tf.uint8)],
        x,
        n,
    )
    for op in tf.sigmoid, tf.tanh, tf.nn.softmax, tf.nn.leaky_relu, tf.abs, tf.nn.relu6:
        case(op.__name__, op, x, modes="int8 int16")
    for op in tf.add, tf.subtract, tf.multiply, tf.maximum:
        case(op.__name__, op, x, y, modes="int8 uint8 int16")


def reductions():
    x = real(2, 3, 4)
    for keep, axes in (False, [1]), (True, [0, -1]):
        for op in "MEAN", "SUM", "REDUCE_MAX", "REDUCE_MIN", "REDUCE_PROD":
            built(op, Fed(x), np.int32(axes), kind="Reducer", keepDims=keep)
        for op in "REDUCE_ALL", "REDUCE_ANY":
            built(op, Fed(x > 0), np.int32(axes), kind="Reducer", keepDims=keep, dtype="BOOL")
    for a, b in itertools.product(BOTH, BOTH):
        built("CUMSUM", Fed(x), np.array(1, np.int32), kind="Cumsum", exclusive=a, reverse=b)
        built(
            "BATCH_MATMUL", Fed(real(2, 3, 3)), Fed(real(3, 3)), kind="BatchMatMul", adjX=a, adjY=b
        )
    case("mean", lambda x: tf.reduce_mean(x, [1, 2]), real(2, 3, 3, 4), modes="int8")
    case("arg", lambda x: (tf.argmax(x, 1), tf.argmin(x, -1, tf.int32)), x)
    case("top-k", lambda x: tuple(tf.math.top_k(x, 2)), x)


def layers():
    x, volume, every = real(2, 7, 6, 4), real(1, 4, 5, 3, 2), "float f16 dynamic int8 int16"
    w, bias, deep, grouped = real(3, 2, 4, 48), real(48), real(3, 3, 4, 2), real(3, 3, 2, 6)
    w3, dense, back = real(2, 3, 2, 2, 3), real(24, 48), real(3, 3, 5, 4)
    for padding in "SAME", "VALID":
        case(
            "conv",
            lambda x, p=padding: tf.nn.relu6(tf.nn.conv2d(x, w, [2, 1], p) + bias),
            x,
            modes=every,
        )
        case(
            "dilated",
            partial(tf.nn.conv2d, filters=w, strides=1, padding=padding, dilations=[2, 3]),
            x,
        )
        case("grouped", partial(tf.nn.conv2d, filters=grouped, strides=1, padding=padding), x)
        depthwise = partial(
            tf.nn.depthwise_conv2d, filter=deep, strides=[1, 2, 2, 1], padding=padding
        )
        case("depthwise", depthwise, x, modes="float f16 int8")
        case(
            "conv3d",
            partial(tf.nn.conv3d, filters=w3, strides=[1, 1, 2, 1, 1], padding=padding),
            volume,
        )
        for pool in tf.nn.max_pool2d, tf.nn.avg_pool2d:
            window = partial(pool, ksize=[3, 2], strides=[2, 1], padding=padding)
            case(pool.__name__, window, x, modes="float int8")
        shape = [2, 14, 11, 5] if padding == "SAME" else [2, 15, 14, 5]
        transposed = partial(
            tf.nn.conv2d_transpose, filters=back, output_shape=shape, strides=2, padding=padding
        )
        case(
            "transposed",
            lambda x, f=transposed: tf.nn.relu(f(x) + bias[:5]),
            x,
            modes="float f16 int8",
        )
    up = partial(
        tf.nn.conv3d_transpose,
        filters=real(3, 3, 2, 3, 2),
        output_shape=[1, 8, 10, 6, 3],
        strides=2,
    )
    case("transposed3d", up, volume)
    case(
        "dense",
        lambda x: tf.nn.relu(tf.reshape(x, [-1, 24]) @ dense + bias),
        x,
        modes=every + " uint8",
    )
    built("FULLY_CONNECTED", Fed(x), real(3, 4), None, kind="FullyConnected", keepNumDims=True)
    built("FULLY_CONNECTED", Fed(x), real(3, 8), real(3), kind="FullyConnected")
    built("L2_POOL_2D", Fed(x), kind="Pool2D", strideW=2, strideH=1, filterWidth=3, filterHeight=2)
    built("L2_NORMALIZATION", Fed(x), kind="L2Norm")
    lrn = {"radius": 1, "bias": 1.5, "alpha": 0.4, "beta": 0.7}
    built("LOCAL_RESPONSE_NORMALIZATION", Fed(x), kind="LocalResponseNormalization", **lrn)
    for size, (corners, centers) in itertools.product(([11, 9], [4, 5]), ((0, 0), (1, 0), (0, 1))):
        for op, kind in ("BILINEAR", "Bilinear"), ("NEAREST_NEIGHBOR", "NearestNeighbor"):
            options = {"alignCorners": corners, "halfPixelCenters": centers}
            built(f"RESIZE_{op}", Fed(x), np.int32(size), kind=f"Resize{kind}", **options)


def four_bits():
    """An odd number of weights leaves half a byte over, and rows that start inside a byte."""
    steps = {"strideW": 1, "strideH": 1}
    for op, kind, x, w, axis, options in (
        ("FULLY_CONNECTED", "FullyConnected", (2, 32), (8, 32), 0, {}),
        ("FULLY_CONNECTED", "FullyConnected", (2, 5), (7, 5), 0, {}),
        ("CONV_2D", "Conv2D", (1, 5, 5, 3), (5, 3, 3, 3), 0, steps),
        ("DEPTHWISE_CONV_2D", "DepthwiseConv2D", (1, 5, 5, 3), (1, 3, 3, 3), 3, steps),
    ):
        fed = ints(*x, low=-127, high=127).astype(np.int8)
        operands = [Fed(fed), ints(*w, low=-7, high=8).astype(np.int8), ints(w[axis])]
        model = single(op, operands, table(f"{kind}Options", **options), "INT8")
        write_model(folder(f"{op}-int4"), with_int4(model, axis), fed, mode="int8")
    ids = np.int32([3, 0, 4])
    model = single("EMBEDDING_LOOKUP", [Fed(ids), ints(5, 6, low=-7, high=8).astype(np.int8)])
    write_model(folder("EMBEDDING_LOOKUP-int4"), with_int4(model, 0), ids)


def edges():
    x = real(2, 3, 4)
    for begin, end, strides, masks in (
        ([0, -100], [2, 0], [1, -1], {"endMask": 2}),
        ([0, 100], [2, -200], [1, -1], {}),
        ([1, 1], [2, 2], [1, 1], {"beginMask": 1, "shrinkAxisMask": 3}),
    ):
        built(
            "STRIDED_SLICE", Fed(x), *np.int32([begin, end, strides]), kind="StridedSlice", **masks
        )
    built("SUM", Fed(x), np.int32([1, 1, -2]), kind="Reducer")
    built("RANGE", *(np.array(bound, np.float32) for bound in (0, 0.3, 0.1)))
    for centers in BOTH:
        options = {"kind": "ResizeNearestNeighbor", "halfPixelCenters": centers}
        built("RESIZE_NEAREST_NEIGHBOR", Fed(real(1, 14, 22, 1)), np.int32([46, 23]), **options)

    tf_keras.utils.set_random_seed(0)
    layers = [tf_keras.Input((5, 3), name="x"), tf_keras.layers.GRU(4, unroll=True)]
    model = tf.lite.TFLiteConverter.from_keras_model(tf_keras.Sequential(layers)).convert()
    write_model(folder("any-batch"), model, real(3, 5, 3))


def shaping():
    x, y, image, pairs = real(2, 3, 4), real(2, 3, 4), real(2, 4, 6, 4), [[0, 1], [2, 0], [1, 2]]
    moves = {
        "concat": lambda x, y: tf.concat([x, y * 3], -2),
        "pack": lambda x, y: tf.stack([x, y], 2),
        "unpack": lambda x, y: tf.unstack(x + y, axis=1),
        "split": lambda x, y: [*tf.split(x, 2, 2), *tf.split(y, [1, -1], 1)],
        "slice": lambda x, y: (
            tf.slice(x, [0, 1, 1], [1, -1, 2]),
            y[1, ::-1, None, 1:-1],
            y[..., ::2],
        ),
        "pad": lambda x, y: (tf.pad(x, pairs), tf.pad(y, pairs, constant_values=1.5)),
        "mirror": lambda x, y: (tf.pad(x, pairs, "REFLECT"), tf.pad(y, pairs, "SYMMETRIC")),
        "transpose": lambda x, y: (tf.transpose(x, [2, 0, 1]), tf.reshape(y, [4, -1])),
    }
    for name, function in moves.items():
        case(name, function, x, y, modes="float int8")
    built("RESHAPE", Fed(x), kind="Reshape", newShape=[-1, 6])
    built("SQUEEZE", Fed(real(1, 3, 1)), kind="Squeeze", squeezeDims=[-1])
    built("SQUEEZE", Fed(real(1, 3, 1)), kind="Squeeze")
    built("EXPAND_DIMS", Fed(x), np.int32([-2]))
    built("SHAPE", Fed(x), kind="Shape", outType=4, dtype="INT64")
    built("RANK", Fed(x), dtype="INT32")
    built("TILE", Fed(x), np.int32([2, 1, 3]))
    built("REVERSE_V2", Fed(x), np.int32([1]))
    built("BROADCAST_TO", Fed(real(3, 1)), np.int32([2, 3, 4]))
    built("BROADCAST_ARGS", Fed(np.int32([3, 1])), Fed(np.int32([2, 1, 4])), dtype="INT32")
    case("fill", lambda n, v: (tf.fill(n, v), tf.range(n[0], 9, n[1])), np.int32([2, 3]), real())
    case("reverse-sequence", lambda x, n: tf.reverse_sequence(x, n, 2, 1), x, np.int32([0, 4, 2]))
    case("depth", lambda x: (tf.nn.depth_to_space(x, 2), tf.nn.space_to_depth(x, 2)), image)
    case("to-batch", lambda x: tf.space_to_batch(x, [2, 3], [[1, 1], [0, 3]]), image)
    case("from-batch", lambda x: tf.batch_to_space(x, [2, 1], [[1, 0], [0, 2]]), image)


def indexing():
    x, rows, ids = real(4, 3, 5), ints(4, 2, low=0, high=3), np.int32([0, 0, 1, 2])
    words = real(40, 32)
    case("gather", lambda x, i: (tf.gather(x, i, axis=2), tf.gather(x, i, batch_dims=1)), x, rows)
    case("embedding", lambda i: tf.gather(words, i), rows, modes="f16 dynamic")
    case("gather-nd", tf.gather_nd, x, rows)
    case("scatter-nd", lambda i, u: tf.scatter_nd(i, u, [3, 3, 5]), rows, x[:, 0])
    case("one-hot", lambda i: (tf.one_hot(i, 3), tf.one_hot(i - 1, 2, 5, -1, axis=0)), rows)
    case("where", lambda x: tf.where(x > 0), x)
    case("unique", lambda x: tuple(tf.unique(x)), ints(12, low=0, high=6))
    case("bucketize", lambda x: tf.raw_ops.Bucketize(input=x, boundaries=[-1, 0, 2]), x.round())
    case("segment", tf.math.segment_sum, x, ids)
    for name in "sum", "prod", "min", "max":
        op = getattr(tf.math, f"unsorted_segment_{name}")
        case(f"segment-{name}", partial(op, num_segments=4), x, np.int32([3, 0, -1, 3]))
    for start in [1, 0, 2], [9, -1, 1]:
        case("update-slice", xla.dynamic_update_slice, x, real(2, 2, 3), np.int32(start))
    built("EMBEDDING_LOOKUP", Fed(ids), x)
    built("MATRIX_DIAG", Fed(x))
    built("MATRIX_SET_DIAG", Fed(x), Fed(real(4, 3)))
    built("MATRIX_SET_DIAG", Fed(real(2, 5, 3)), Fed(real(2, 3)))
    places = np.int32([[0, 1], [2, 0]])
    built(
        "SPARSE_TO_DENSE", Fed(places), np.int32([3, 2]), Fed(real(2)), real(), kind="SparseToDense"
    )
    corners = real(12, 2, low=0, high=1)
    boxes, scores = np.hstack([corners, corners + 0.7]), real(12, low=0, high=1)
    limits = {
        "max_output_size": 8,
        "iou_threshold": 0.4,
        "score_threshold": 0.1,
        "pad_to_max_output_size": True,
    }
    v4, v5 = (
        tf.raw_ops.NonMaxSuppressionV4,
        partial(tf.raw_ops.NonMaxSuppressionV5, soft_nms_sigma=0.0),
    )
    for op in v4, v5:
        case(
            "suppression", lambda b, s, op=op: tuple(op(boxes=b, scores=s, **limits)), boxes, scores
        )
    for regular, threshold in (False, 0.0), (True, 0.0), (True, 0.98), (True, 2.0):
        write_model(folder("detection"), *detection(regular, threshold))


def recurrent():
    for coupled, peepholes in itertools.product(BOTH, BOTH):
        step = lstm_operands(real(2, 3), 2, coupled, peepholes)
        built("LSTM", *step, kind="LSTM", fusedActivationFunction=4)
        for major, activation, clip in (False, 4, 0.0), (True, 1, 0.6):
            operands = lstm_operands(real(5, 2, 3), 2 if major else 5, coupled, peepholes)
            options = {"timeMajor": major, "fusedActivationFunction": activation, "cellClip": clip}
            built(
                "UNIDIRECTIONAL_SEQUENCE_LSTM",
                *operands,
                kind="UnidirectionalSequenceLSTM",
                **options,
            )
    for rank in 1, 2:
        filters = real(4, 3), real(4, 5), real(4 // rank), State(real(2, 20))
        built(
            "SVDF",
            Fed(real(2, 3)),
            *filters,
            kind="SVDF",
            rank=rank,
            fusedActivationFunction=rank - 1,
        )
    for activation in 0, 1, 4:
        cell = real(4, 3), real(4, 4), real(4), State(real(2, 4))
        built("RNN", Fed(real(2, 3)), *cell, kind="RNN", fusedActivationFunction=activation)
        options = {"timeMajor": True, "fusedActivationFunction": activation}
        built(
            "UNIDIRECTIONAL_SEQUENCE_RNN", Fed(real(5, 2, 3)), *cell, kind="SequenceRNN", **options
        )
    for mode in "f16", "dynamic", "int8":
        tf_keras.utils.set_random_seed(0)
        x = real(1, 6, 32)
        model = tf_keras.Sequential([tf_keras.layers.LSTM(32, return_sequences=True)])
        converted = convert_keras(model, x, mode=mode)
        write_model(folder(f"lstm-{mode}"), converted, x, mode=mode)
    # A steady input drives the state past the range that was calibrated.
    write_model(folder("lstm-saturated"), converted, np.sign(x[:, [0] * 6]) * 2, mode="int8")


def flow():
    w = real(3, 3)

    def loop(x, n):
        return tf.while_loop(lambda i, y: i < n, lambda i, y: (i + 1, tf.tanh(y @ w) + x), (0, x))

    def nested(x, n):
        return tf.cond(n > 1, lambda: loop(x, n)[1], lambda: x * x)

    for n in np.int32([0, 3]):
        case("while", loop, real(2, 3), n)
        case("if", nested, real(2, 3), n)


if __name__ == "__main__":
    for family in (
        elementwise,
        reductions,
        layers,
        shaping,
        indexing,
        recurrent,
        flow,
        four_bits,
        edges,
    ):
        if family.__name__ in sys.argv[2:] or len(sys.argv) == 2:
            family()
