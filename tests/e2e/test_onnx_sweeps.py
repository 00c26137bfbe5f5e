"""Seeded draws of attributes, opsets, shapes and types of plain ops, against ONNX Runtime."""

import numpy as np
import pytest

from harness import check, rand, single
from harness.sweeps import sweep


def drawn(make):
    """A test of the models that `make` draws, half of them with a dynamic first input."""

    def test(draw):
        model = make(draw)
        dims = model.graph.input[0].type.tensor_type.shape.dim
        for axis, dim in enumerate(dims if draw.flag() else []):
            dim.dim_param = f"d{axis}"
        check(model)

    return sweep(4, 60)(test)


def shape(r, least=1, most=4):
    return [r.randint(1, 5) for _ in range(r.randint(least, most))]


def axis_of(r, rank):
    return r.randrange(-rank, rank)


def axes_of(r, rank, least=1):
    return [a - rank * r.randint(0, 1) for a in r.sample(range(rank), r.randint(least, rank))]


def broadcastable(r, sizes):
    return [r.choice([1, size]) for size in sizes[r.randint(0, len(sizes)) :]]


def ints(values):
    return np.array(values, np.int64)


def some(r, **attributes):
    """Each attribute is left to its default now and then."""
    return {name: value for name, value in attributes.items() if r.random() < 0.7}


def fed(r, x, *operands):
    """Operands are constants, or else inputs too."""
    return [[x, *operands]] if r.random() < 0.4 else [x, *operands]


@drawn
def test_arithmetic(r):
    op = r.choice(["Add", "Sub", "Mul", "Div", "Mod", "Max", "Min", "Less", "GreaterOrEqual"])
    dtype = r.choice([np.float32, np.int64, np.int32, np.uint8, np.int8])
    low = 0 if dtype == np.uint8 else -120
    sizes = shape(r, 0)
    x = rand(*sizes, dtype=dtype, low=low, high=120)
    y = rand(*broadcastable(r, sizes), dtype=dtype, low=low, high=120)
    y = np.where(y == 0, 3, y).astype(dtype)
    mode = {"fmod": 1 if dtype == np.float32 else r.randint(0, 1)} if op == "Mod" else {}
    return single(op, *fed(r, x, y), **mode)


@pytest.mark.parametrize("dtype", [np.uint8, np.int8, np.uint16])
def test_a_quotient_of_narrow_integers_is_truncated(dtype):
    model = single("Div", np.arange(120, dtype=dtype), dtype(7))
    check(model)
    model.graph.input[0].type.tensor_type.shape.dim[0].dim_param = "n"
    check(model)


@drawn
def test_power(r):
    base, exponent = (r.choice([np.float32, np.int64, np.int32]) for _ in range(2))
    sizes = shape(r)
    y = rand(*broadcastable(r, sizes), dtype=np.int32, low=0, high=7).astype(exponent)
    return single("Pow", *fed(r, rand(*sizes, dtype=base, low=-6, high=7), y))


@drawn
def test_bits(r):
    dtype, sizes = r.choice([np.uint8, np.uint32]), shape(r)
    x, y = rand(*sizes, dtype=dtype, low=0, high=255), rand(*sizes, dtype=dtype, low=0, high=8)
    if r.random() < 0.5:
        return single("BitShift", *fed(r, x, y), direction=r.choice(["LEFT", "RIGHT"]))
    return single(r.choice(["BitwiseAnd", "BitwiseXor"]), *fed(r, x, y), opset=18)


@drawn
def test_cast(r):
    source = r.choice([np.float32, np.int64, np.int32, np.int8, np.uint8, np.bool_, np.float16])
    to = r.choice([1, 2, 3, 4, 5, 6, 7, 9, 10])
    limits = {"f": (0, 3), "b": (0, 1), "u": (0, 256)}.get(np.dtype(source).kind, (-128, 128))
    if source in (np.int32, np.int64) and to != 10:
        limits = (-70000, 70000)
    return single("Cast", rand(*shape(r), dtype=source, low=limits[0], high=limits[1]), to=to)


@drawn
def test_activation(r):
    alpha, other = r.uniform(0.1, 2), r.uniform(0.1, 1)
    op, attributes = r.choice(
        [
            ("Celu", {"alpha": alpha}),
            ("Elu", {"alpha": alpha}),
            ("Gelu", {"approximate": "tanh"}),
            ("HardSigmoid", {"alpha": alpha, "beta": other}),
            ("LeakyRelu", {"alpha": alpha}),
            ("Selu", {"alpha": alpha, "gamma": other}),
            ("Shrink", {"lambd": alpha, "bias": other}),
            ("ThresholdedRelu", {"alpha": alpha}),
        ]
    )
    return single(op, rand(*shape(r, 0), low=-4, high=4), opset=20, **some(r, **attributes))


@drawn
def test_prelu(r):
    sizes = [r.randint(2, 3) for _ in range(r.randint(1, 4))]
    slope = sizes[-1:] if r.random() < 0.4 else broadcastable(r, sizes)
    return single("PRelu", *fed(r, rand(*sizes), rand(*slope)))


@drawn
def test_clip(r):
    x, low, high = rand(*shape(r)), r.uniform(-1, 0.3), r.uniform(-0.3, 1)
    if r.random() < 0.3:
        return single("Clip", x, opset=7, **some(r, min=min(low, high), max=high))
    return single("Clip", x, r.choice([None, low]), r.choice([None, high]))


@drawn
def test_softmax(r):
    sizes = shape(r, 2)
    op, opset = r.choice(["Softmax", "LogSoftmax"]), r.choice([7, 11, 12, 13])
    axis = axis_of(r, len(sizes)) if opset >= 11 else r.randrange(len(sizes))
    return single(op, rand(*sizes, low=-5, high=5), opset=opset, **some(r, axis=axis))


@drawn
def test_reduce(r):
    kinds = ["L1", "L2", "LogSum", "LogSumExp", "Max", "Mean", "Min", "Prod", "Sum", "SumSquare"]
    op, opset, sizes = "Reduce" + r.choice(kinds), r.choice([11, 13, 15, 17, 18]), shape(r)
    x = rand(*sizes, low=0.1 if op == "ReduceLogSum" else -2, high=2)
    if "Log" not in op and r.random() < 0.3:
        x = rand(*sizes, dtype=np.int32, low=-9 * (op != "ReduceProd"), high=2)
    axes, keep = axes_of(r, len(sizes), 0), some(r, keepdims=r.randint(0, 1))
    if opset < (13 if op == "ReduceSum" else 18):
        return single(op, x, opset=opset, **keep, **({"axes": axes} if axes else {}))
    keep |= some(r, noop_with_empty_axes=r.randint(0, 1))
    return single(op, x, r.choice([ints(axes), ints(axes), None]), opset=opset, **keep)


@drawn
def test_running_total(r):
    sizes, op = shape(r), r.choice(["CumSum", "CumProd"])
    flags = some(r, exclusive=r.randint(0, 1), reverse=r.randint(0, 1))
    operands = fed(r, rand(*sizes, low=-2, high=2), ints(axis_of(r, len(sizes))))
    return single(op, *operands, opset=26 if op == "CumProd" else 14, **flags)


@drawn
def test_gemm(r):
    m, k, n = (r.randint(1, 5) for _ in range(3))
    flip_a, flip_b = r.randint(0, 1), r.randint(0, 1)
    x, y = rand(*([k, m] if flip_a else [m, k])), rand(*([n, k] if flip_b else [k, n]))
    c = [rand(*broadcastable(r, [m, n]))] if r.random() < 0.7 else []
    scales = some(r, alpha=r.uniform(-2, 2), beta=r.choice([0.0, 0.4, -1.0]))
    return single("Gemm", *fed(r, x, y, *c), transA=flip_a, transB=flip_b, **scales)


@drawn
def test_matmul(r):
    batch, (m, k, n) = shape(r, 0, 2), (r.randint(1, 5) for _ in range(3))
    left = r.choice([[k], [*broadcastable(r, batch), m, k], [*batch, m, k]])
    right = r.choice([[k], [k, n], [*broadcastable(r, batch), k, n]])
    dtype = r.choice([np.float32, np.float32, np.int32, np.int64])
    x, y = (rand(*sizes, dtype=dtype, low=-9, high=9) for sizes in (left, right))
    return single("MatMul", *fed(r, x, y))


@drawn
def test_einsum(r):
    equation = r.choice(
        [
            "ij,jk",
            "bij, bjk -> bki",
            "ii->i",
            "ij->",
            "...ij,...j->...i",
            "i,j->ji",
            "ji",
            "iji,k->jk",
        ]
    )
    sizes = {letter: r.randint(1, 4) for letter in "bijk."}
    terms = equation.replace(" ", "").replace("...", ".").split("->")[0].split(",")
    return single("Einsum", [rand(*(sizes[c] for c in term)) for term in terms], equation=equation)


@drawn
def test_reshape(r):
    sizes = shape(r, 2)
    x, rank = rand(*sizes), len(sizes)
    ones = [i - rank * r.randint(0, 1) for i, size in enumerate(sizes) if size == 1]
    added = axes_of(r, rank + 1)[:1]
    return r.choice(
        [
            lambda: single("Reshape", x, ints([0, -1, sizes[-1]])),
            lambda: single("Reshape", x, ints([-1, 0]), opset=7),
            lambda: single("Flatten", x, **some(r, axis=r.randint(-rank, rank))),
            lambda: single("Transpose", x, **some(r, perm=r.sample(range(rank), rank))),
            lambda: single("Unsqueeze", x, ints(added)),
            lambda: single("Unsqueeze", x, axes=added, opset=11),
            lambda: single("Squeeze", *fed(r, x, ints(ones))) if ones else single("Size", x),
            lambda: single("Shape", x, **some(r, start=r.randint(-6, 6), end=r.randint(-6, 6))),
            lambda: single("Expand", rand(*broadcastable(r, sizes)), ints(broadcastable(r, sizes))),
            lambda: single("Tile", *fed(r, x, ints([r.randint(1, 3) for _ in sizes]))),
            lambda: single("Unsqueeze", [x, ints([rank + 1, *added] if added[0] >= 0 else added)]),
        ]
    )()


@drawn
def test_slicing(r):
    sizes = shape(r)
    axes = axes_of(r, len(sizes))
    starts = [r.choice([r.randint(-7, 7), 0, -1]) for _ in axes]
    steps = [r.choice([1, 1, 2, -1, -2]) for _ in axes]
    ends = [r.choice([r.randint(-7, 7), step // abs(step) * (2**63 - 1)]) for step in steps]
    if r.random() < 0.2:
        return single("Slice", rand(*sizes), starts=starts, ends=ends, axes=axes, opset=9)
    return single("Slice", rand(*sizes), ints(starts), ints(ends), ints(axes), ints(steps))


@drawn
def test_split(r):
    sizes, lengths = shape(r), [r.randint(0, 3) for _ in range(r.randint(1, 4))]
    axis, n = axis_of(r, len(sizes)), len(lengths)
    way = r.randrange(4)
    sizes[axis] = [sum(lengths), sum(lengths), 2 * n, 4 * n - r.randint(0, min(n - 1, 3))][way]
    x, common = rand(*sizes), {"axis": axis, "outputs": n}
    return [
        lambda: single("Split", x, split=lengths, opset=11, **common),
        lambda: single("Split", *fed(r, x, ints(lengths)), **common),
        lambda: single("Split", x, opset=13, **common),
        lambda: single("Split", x, num_outputs=n, opset=18, **common),
    ][way]()


@drawn
def test_pad(r):
    sizes = [size + 3 for size in shape(r)]
    mode = r.choice(["constant", "reflect", "edge", "wrap"])
    axes = axes_of(r, len(sizes)) if r.random() < 0.5 else None
    pads = [r.randint(-1 * (mode == "constant"), 3) for _ in 2 * (axes or sizes)]
    if axes is None and mode != "wrap" and r.random() < 0.4:
        return single("Pad", rand(*sizes), pads=pads, mode=mode, opset=7, **some(r, value=1.5))
    value, places = r.choice([None, 2.5]), axes and ints(axes)
    return single("Pad", rand(*sizes), ints(pads), value, places, mode=mode, opset=19)


@drawn
def test_center_crop_pad(r):
    sizes = shape(r)
    axes = axes_of(r, len(sizes))
    target = ints([r.randint(1, 8) for _ in axes])
    return single("CenterCropPad", rand(*sizes), target, axes=axes, opset=18)


def positions(size, *sizes):
    return rand(*sizes, dtype=np.int64, low=-size, high=size)


@drawn
def test_gather(r):
    sizes = shape(r)
    axis = axis_of(r, len(sizes))
    x = rand(*sizes, dtype=r.choice([np.float32, np.int64, np.bool_]), low=-9, high=9)
    if r.random() < 0.4:
        return single("Gather", *fed(r, x, positions(sizes[axis], *shape(r, 0, 2))), axis=axis)
    picked = [r.choice([size, r.randint(1, size)]) for size in sizes]
    picked[axis] = r.randint(1, 6)
    return single("GatherElements", *fed(r, x, positions(sizes[axis], *picked)), axis=axis)


@drawn
def test_gather_nd(r):
    sizes = shape(r, 2)
    batch = r.randrange(len(sizes) - 1)
    outer = sizes[:batch] + shape(r, 0, 2)
    indexed = sizes[batch : r.randint(batch + 1, len(sizes))]
    indices = np.stack([positions(size, *outer) for size in indexed], -1)
    return single("GatherND", *fed(r, rand(*sizes), indices), batch_dims=batch)


@drawn
def test_scatter(r):
    sizes, reduction = shape(r), r.choice(["none", "add", "mul", "max", "min"])
    axis, common = axis_of(r, len(sizes)), {"reduction": reduction, "opset": 18}
    n = 1 if reduction == "none" else 4
    if r.random() < 0.5:
        picked = [r.randint(1, size) for size in sizes]
        picked[axis] = n
        operands = fed(r, rand(*sizes), positions(sizes[axis], *picked), rand(*picked))
        return single("ScatterElements", *operands, axis=axis, **common)
    depth = r.randint(1, len(sizes))
    indices = np.stack([positions(size, n) for size in sizes[:depth]], -1)
    return single("ScatterND", *fed(r, rand(*sizes), indices, rand(n, *sizes[depth:])), **common)


@drawn
def test_one_hot(r):
    sizes, depth = shape(r, 1, 3), r.randint(1, 5)
    values = np.array([-1.5, 2], np.float32)
    axis = some(r, axis=axis_of(r, len(sizes) + 1))
    return single("OneHot", positions(depth + 2, *sizes), ints(depth), values, **axis)


@drawn
def test_diagonals(r):
    k = r.randint(-5, 5)
    if r.random() < 0.4:
        return single("EyeLike", rand(*shape(r, 2, 2)), **some(r, k=k, dtype=7))
    return single("Trilu", *fed(r, rand(*shape(r, 2)), ints(k)), **some(r, upper=0))


@drawn
def test_reverse_sequence(r):
    sizes, batch = shape(r, 2), r.randint(0, 1)
    lengths = rand(sizes[batch], dtype=np.int64, low=1, high=sizes[1 - batch] + 1)
    operands = fed(r, rand(*sizes), lengths)
    return single("ReverseSequence", *operands, batch_axis=batch, time_axis=1 - batch)


@drawn
def test_counting(r):
    dtype = r.choice([np.float32, np.int64, np.int32, np.int16])
    limits = r.uniform(-5, 5), r.uniform(-9, 9), r.choice([1, 2.5, -1, -3])
    return single("Range", [np.array(limit).astype(dtype) for limit in limits])


@drawn
def test_loss(r):
    sizes = shape(r, 2)
    labels = rand(sizes[0], *sizes[2:], dtype=np.int64, low=0, high=sizes[1])
    weights = [rand(sizes[1], low=0.1)] if r.random() < 0.5 else []
    attributes = some(r, reduction=r.choice(["none", "sum"]), ignore_index=sizes[1] // 2 + 1)
    op = r.choice(["NegativeLogLikelihoodLoss", "SoftmaxCrossEntropyLoss"])
    return single(op, [rand(*sizes), labels, *weights], **attributes)


@sweep(4, 30)
def test_determinant(r):
    n = r.randint(1, 7)
    batch = shape(r, 0, 2)
    check(r.loosen(single("Det", rand(*batch, n, n)), range(len(batch))))


@drawn
def test_n_grams(r):
    singles, pairs = (
        r.sample(range(4), 3),
        r.sample([(a, b) for a in range(3) for b in range(3)], 4),
    )
    attributes = {
        "pool_int64s": [*singles, *(token for pair in pairs for token in pair), 0, 1, 2],
        "ngram_counts": [0, 3, 11],
        "ngram_indexes": r.sample(range(8), 8),
        "min_gram_length": r.randint(1, 2),
        "max_gram_length": r.randint(2, 3),
        "max_skip_count": r.randint(0, 3),
        "mode": r.choice(["TF", "IDF", "TFIDF"]),
    } | some(r, weights=[r.random() for _ in range(8)])
    tokens = rand(*shape(r, 0, 1), r.randint(1, 12), dtype=np.int64, low=0, high=4)
    return single("TfIdfVectorizer", tokens, **attributes)


@drawn
def test_retired(r):
    x, scales = rand(2, 3, 6, 7), {"alpha": r.uniform(-2, 2), "beta": r.uniform(-2, 2)}
    op, attributes = r.choice(
        [
            ("Affine", scales),
            ("ParametricSoftplus", scales),
            ("ScaledTanh", scales),
            ("ImageScaler", {"scale": 0.5, "bias": [1.0, 2.0, 3.0]}),
            ("Crop", {"border": [r.randint(0, 2) for _ in range(4)]} | some(r, scale=[2, 3])),
        ]
    )
    return single(op, x, opset=8, **attributes)


def test_expanding_to_nothing():
    check(single("Expand", rand(1, 2), ints([0, 1])))


@pytest.mark.parametrize(
    ("activation", "parameters"),
    [
        ("Relu", []),
        ("Tanh", []),
        ("Sigmoid", []),
        ("LeakyRelu", [0.3]),
        ("HardSigmoid", [0.3, 0.4]),
        ("Clip", [-0.2, 0.6]),
    ],
)
def test_fused_activations(activation, parameters):
    listed = {"activation_params": parameters} if parameters else {}
    operands = rand(1, 2, 4, 4), rand(3, 2, 3, 3), rand(3), rand(1, 3, 2, 2)
    check(single("com.microsoft.FusedConv", *operands, activation=activation, **listed))
    if activation != "Clip":
        named = dict(zip(["activation_alpha", "activation_beta"], parameters, strict=False))
        operands = rand(2, 3), rand(3, 4), rand(4)
        check(single("com.microsoft.FusedGemm", *operands, activation=activation, **named))


@pytest.mark.parametrize("sizes", [(3,), (4, 3)])
def test_classical_learning(sizes):
    x, numbers = rand(*sizes), [0.5, -2.0, 3.0]
    check(single("ai.onnx.ml.Scaler", x, offset=numbers, scale=numbers[::-1]))
    check(single("ai.onnx.ml.Binarizer", x, threshold=0.1))
    check(single("ai.onnx.ml.ArrayFeatureExtractor", x, ints([[2], [0]])))
    weights = {"coefficients": numbers + numbers[::-1], "intercepts": [1.0, 2.0], "targets": 2}
    check(single("ai.onnx.ml.LinearRegressor", x, **weights))
