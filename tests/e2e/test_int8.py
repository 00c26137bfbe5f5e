"""Int8 kernels stay wherever they are safe. guards/byte_products.py shows that they are."""

import numpy as np
import pytest

from guards.byte_products import layer, sparse
from harness import convert
from harness.quantized import example, extremes, kernels


def convolution(top, groups=1):
    body = f"f = DequantizeLinear(w, step)  y = Conv<group={groups}>(x, f)"
    weights = extremes(top, 64, 64 // groups, 3, 3)
    return example(body, (1, 64, 6, 6), np.int8(-128), w=weights).path


@pytest.mark.parametrize(
    ("top", "groups", "target", "n_kernels", "is_slowed"),
    [
        (127, 1, "default", 1, True),
        (127, 2, "default", 2, True),
        (127, 1, "vnni", 1, False),
        (64, 1, "default", 1, False),
        (127, 64, "default", 1, False),
    ],
)
def test_kernels_and_the_hint(top, groups, target, n_kernels, is_slowed):
    ir = convert(convolution(top, groups), "--target", target)
    assert kernels(ir, "Convolution") == ["u8"] * n_kernels
    assert ("--target vnni" in ir.stdout) == is_slowed


@pytest.mark.parametrize("n_clashes", [0, 3, 12])
def test_few_large_weights_add_few_channels(n_clashes):
    weights = sparse((64, 64, 3, 3), 1, n_clashes)
    ir = convert(layer("Conv", (1, 64, 6, 6), weights, np.int8(-128)).path)
    assert kernels(ir, "Convolution") == ["u8"]
    assert kernels(ir, "Concatenation") == ["u8"] * bool(n_clashes)
    (node,) = (op for op in ir.model.get_ops() if op.get_type_name() == "Convolution")
    assert node.get_input_shape(0)[1] == 64 + 2 * (n_clashes + n_clashes % 2)


@pytest.mark.parametrize("groups", [1, 2])
def test_weights_are_stored_once(groups):
    assert convert(convolution(127, groups)).bin.stat().st_size < 64 * 64 * 9 // groups + 2048
