"""Normalization layers."""

import numpy as np
import pytest

from harness import check, rand, single
from harness.sweeps import sweep


@sweep(8, 40)
def test_batch_norm(draw):
    x = rand(3, 4, *draw.ints(draw.randint(0, 3), 1, 4))
    operands = rand(4), rand(4), rand(4), rand(4, low=0.1)
    attributes = draw.pick(
        {"opset": 7}, {"opset": 9}, {"opset": 15, "training_mode": 1, "outputs": 3, "momentum": 0.7}
    )
    check(draw.loosen(single("BatchNormalization", x, *operands, epsilon=0.01, **attributes), [0]))


def test_batch_norm_with_statistics_for_each_element():
    operands = rand(3, 4), rand(3, 4), rand(3, 4), rand(3, 4, low=0.1)
    check(single("BatchNormalization", rand(2, 3, 4), *operands, spatial=0, opset=7))


@sweep(4, 20)
def test_instance_norm(draw):
    x = rand(2, 3, *draw.ints(draw.randint(1, 3), 2, 4))
    check(draw.loosen(single("InstanceNormalization", x, rand(3), rand(3), epsilon=0.01)))


@sweep(6, 30)
def test_group_norm(draw):
    x, groups = rand(2, 6, *draw.ints(draw.randint(1, 3), 2, 4)), draw.pick(1, 2, 3, 6)
    opset, n = draw.pick((18, groups), (21, 6))
    scale, bias = rand(n), rand(n)
    grouped = x.reshape(2, groups, -1)
    y = (grouped - grouped.mean(2, keepdims=True)) / np.sqrt(grouped.var(2, keepdims=True) + 1e-5)
    y = (y.reshape(2, n, -1) * scale[:, None] + bias[:, None]).reshape(x.shape)
    model = single("GroupNormalization", x, scale, bias, num_groups=groups, opset=opset)
    check(draw.loosen(model, [0, 2]), expected={"y0": y})


@sweep(10, 60)
def test_layer_and_rms_norm(draw):
    x = rand(*draw.ints(draw.randint(1, 5), 2, 4))
    axis = draw.randrange(-x.ndim, x.ndim)
    scale, bias = rand(*x.shape[axis:]), draw.pick(None, rand(*x.shape[axis:]))
    common = {"axis": axis, "epsilon": draw.pick(1e-5, 0.1)}
    check(
        draw.loosen(single("LayerNormalization", x, scale, bias, outputs=draw.pick(1, 3), **common))
    )
    op, opset = draw.pick(("RMSNormalization", 23), ("SimplifiedLayerNormalization", 14))
    check(draw.loosen(single(op, x, scale, opset=opset, **common)))


@sweep(4, 20)
def test_lp_norm(draw):
    x = rand(3, 4, 5)
    x[0, :, :] = x[:, 0, :] = x[:, :, 0] = 0
    check(draw.loosen(single("LpNormalization", x, p=draw.pick(1, 2), axis=draw.randint(-3, 2))))


@pytest.mark.parametrize("attributes", [{}, {"axes": [1, 2, 3]}, {"axes": [2, 3]}])
def test_mean_variance_norm(attributes):
    check(single("MeanVarianceNormalization", rand(2, 3, 4, 5), **attributes))


@sweep(8, 40)
def test_lrn(draw):
    """By the definition, since ONNX Runtime takes only odd sizes and four axes."""
    x, size = rand(2, 7, *draw.ints(draw.randint(1, 3), 1, 4), low=-3, high=3), draw.randint(1, 6)
    beta = draw.pick(0.75, 0.5, 1.3)
    sums = [(x[:, max(0, c - (size - 1) // 2) : c + size // 2 + 1] ** 2).sum(1) for c in range(7)]
    y = x / (2 + 0.5 / size * np.stack(sums, 1)) ** beta
    model = single("LRN", x, size=size, alpha=0.5, beta=beta, bias=2.0)
    check(draw.loosen(model, [0, 2]), expected={"y0": y})


@sweep(4, 16)
def test_skip_norm(draw):
    op, shift = draw.pick(
        ("SkipLayerNormalization", [rand(8)]), ("SkipSimplifiedLayerNormalization", [])
    )
    operands = [rand(2, 3, 8), rand(2, 3, 8)], rand(8), *shift, draw.pick(None, rand(8))
    model = single(f"com.microsoft.{op}", *operands, outputs=4, epsilon=1e-3)
    model.graph.node[0].output[1:3] = ["", ""]
    del model.graph.output[1:3]
    check(draw.loosen(model, [0, 1]))


def test_embed_norm():
    ids, segments = (
        rand(2, 5, dtype=np.int32, low=0, high=9),
        rand(2, 5, dtype=np.int32, low=0, high=2),
    )
    mask = np.array([[1, 1, 1, 0, 0], [1, 1, 1, 1, 1]], np.int32)
    tables = rand(9, 8), rand(7, 8), rand(2, 8)
    op = "com.microsoft.EmbedLayerNormalization"
    check(single(op, [ids, segments], *tables, rand(8), rand(8), mask, outputs=3))


@pytest.mark.parametrize("size", [1e-4, 3000])
def test_the_root_mean_square_of_halves_is_taken_in_floats(size):
    x, scale = (rand(2, 64) * size).astype(np.float16), rand(64, dtype=np.float16)
    ir = check(single("RMSNormalization", x, scale, epsilon=1e-8, opset=23), relative=2**-9)
    mean = next(node for node in ir.model.get_ops() if node.get_type_name() == "ReduceMean")
    assert mean.get_element_type().bitwidth == 32


def test_statistics_that_half_precision_cannot_hold():
    x, variance = rand(2, 3, 4, dtype=np.float16) * 100, [1e5, 1e6, 2e5]
    check(single("BatchNormalization", x, rand(3), rand(3), rand(3), variance), relative=2**-9)
