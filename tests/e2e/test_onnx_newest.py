"""What opsets 25 to 29 add that the pinned onnx package does not know, judged by NumPy."""

import numpy as np
import pytest

from harness import check, rand, single
from harness.sweeps import by_definition


def gives(expected, op, *operands, opset=29, **attributes):
    check(single(op, *operands, opset=opset, **attributes), expected={"y0": expected})


@pytest.mark.parametrize("op", ["Expm1", "Log1p"])
@pytest.mark.parametrize("size", [1e-8, 0.9])
def test_series(op, size):
    x = rand(9) * size
    gives(getattr(np, op.lower())(x), op, x)


def test_gated_activations():
    x, y = rand(3, 4), rand(3, 4)
    gives(x / (1 + np.exp(-2 * x)) * y, "SwiGLU", [x, y], alpha=2.0)
    gelu = by_definition(single("Gelu", x, approximate="tanh", opset=20))["y0"]
    gives(gelu * y, "GeGLU", [x, y], approximate="tanh")


@pytest.mark.parametrize("dtype", [np.int8, np.int32])
def test_shifts_of_signed_integers(dtype):
    x, y = dtype([-7, 100, -7, 7, -7, 7]), dtype([1, 2, 40, 40, -1, -1])
    gives(dtype([-4, 25, -1, 0, -1, 0]), "BitShift", [x, y], direction="RIGHT")
    gives(np.array([-14, 400, 0, 0, 0, 0]).astype(dtype), "BitShift", [x, y], direction="LEFT")


def test_products():
    x, w, c = rand(2, 4, 3), rand(5, 4), rand(5)
    gives(2 * x.swapaxes(1, 2) @ w.T + c, "Gemm", x, w, c, transA=1, transB=1, alpha=2.0)
    x, w, groups, bias = rand(4, 3), rand(2, 3, 5), np.array([[0, 1]] * 3 + [[1, 1]]), rand(2, 5)
    expected = np.einsum("mk,mskn->msn", x, w[groups]) + bias[groups]
    gives(expected, "GroupedMatMul", x, w, groups, bias)


def test_log_cum_sum_exp():
    x = rand(2, 7) * 200
    x[0, :2] = -np.inf
    gives(np.logaddexp.accumulate(x, 1), "LogCumSumExp", x, axis=-1)


@pytest.mark.parametrize(("dtype", "mean"), [(np.float32, -2 / 3), (np.int32, -1)])
def test_the_mean_of_scattered_numbers(dtype, mean):
    x, places, updates = dtype([1, 2, 3]), np.array([0, 0, -1]), dtype([-5, 2, 5])
    gives(dtype([mean, 2, 4]), "ScatterElements", x, places, updates, reduction="mean")
    gives(dtype([mean, 2, 4]), "ScatterND", x, places[:, None], updates, reduction="mean")


def test_new_attributes_and_defaults():
    x = rand(1, 2, 4, 6)
    blocks = x.reshape(1, 2, 2, 2, 3, 2).transpose(0, 1, 3, 5, 2, 4).reshape(1, 8, 2, 3)
    gives(blocks, "SpaceToDepth", x, blocksize=2, mode="CRD")
    centred = x - x.mean(3, keepdims=True)
    deviation = x.std(3, keepdims=True)
    gives(centred / (deviation + 0.5), "MeanVarianceNormalization", x, axes=[3], epsilon=0.5)
    gives(np.float32(np.hamming(9)), "HammingWindow", np.array(9), periodic=0)


def test_a_dilated_causal_convolution():
    x, w = rand(1, 2, 5), rand(2, 1, 2)
    padded = np.pad(x, [(0, 0), (0, 0), (3, 0)])
    gives(padded[..., :5] * w[..., 0] + x * w[..., 1], "CausalConvWithState", x, w, dilation=3)


def test_linear_attention_with_more_value_heads():
    q, k, v = rand(1, 3, 2, 4), rand(1, 3, 2, 4), rand(1, 3, 16)
    wide = [np.repeat(x, 2, 2).reshape(1, 3, 16) for x in (q, k)]
    rule = {"update_rule": "linear", "q_num_heads": 4, "kv_num_heads": 4}
    expected = by_definition(single("LinearAttention", [*wide, v], outputs=2, opset=27, **rule))
    rule |= {"q_num_heads": 2, "kv_num_heads": 2, "v_num_heads": 4}
    gives(expected["y0"], "LinearAttention", [q.reshape(1, 3, 8), k.reshape(1, 3, 8), v], **rule)


@pytest.mark.parametrize(("left", "right", "causal"), [(1, 2, 0), (2, 3, 1), (-1, 1, 0)])
def test_attention_in_a_sliding_window(left, right, causal):
    qkv, ahead = [rand(1, 2, 6, 4) for _ in range(3)], np.arange(6) - np.arange(6)[:, None]
    allowed = (ahead <= (0 if causal else right)) & ((left < 0) | (-ahead <= left))
    expected = by_definition(single("Attention", qkv, allowed, opset=24))["y0"]
    window = {"left_window_size": left, "right_window_size": right, "is_causal": causal}
    gives(expected, "Attention", qkv, opset=25, **window)
