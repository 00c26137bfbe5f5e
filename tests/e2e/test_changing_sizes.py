"""What inference concludes from sizes must hold for every size that the model may be given."""

import numpy as np
import pytest

from harness import convert, graph
from harness.rewrites import (
    OPTIMIZED,
    UNOPTIMIZED,
    assert_same_when_resized,
    convert_text,
    run_as_usual,
    run_as_written,
)

PREAMBLE = """
input x: f32[5]
input y: f32[2..9]
n = ShapeOf(x, output_type=i64)
"""
END = "[9223372036854775807]"


def length(tensor):
    return f"ShapeOf({tensor}, output_type=i64)"


NUMBERS = {
    "a difference that is kept from falling below 0": "Maximum(Subtract(n, [3]), [0])",
    "the same through a negative constant": "Maximum(Add(Concat(n, n), [1, -3]), [0])",
    "the part of a difference below 0": "Minimum(Subtract([7], n), [0])",
    "the largest of a difference and 0": (
        "ReduceMax(Concat(Subtract(n, [3]), [0]), [0], keep_dims=true)"
    ),
    "the sign of a difference": "Select(Less(Subtract(n, [3]), [0]), [1], [2])",
    "a difference that becomes -1": "Select(Equal(Subtract(n, [3]), [-1]), [1], [2])",
    "the length of a window at the end": length(f"Slice(x, [-3], {END}, [1])"),
    "the length of a window backward": length("Slice(x, [-1], [-4], [-1])"),
    "the length of a window in a bounded size": length("Slice(y, [0], [2], [1])"),
    "the length of a window in a cache": length("Slice(Concat(x, y), [0], [6], [1])"),
}


@pytest.mark.parametrize("number", NUMBERS.values(), ids=NUMBERS)
def test_numbers_follow_a_reshape(number):
    text = f"{PREAMBLE}output Multiply({number}, 10)\noutput Concat(x, y)"
    assert_same_when_resized(text, [[[2], [1]], [[12], [12]]])


def test_a_backward_slice_of_an_axis_that_becomes_empty():
    text = f"input x: f32[3]\noutput {length('Slice(x, [0], [-9], [-1])')}"
    assert_same_when_resized(text, [[[0]]])


def test_a_computed_zero_in_a_target_copies_a_size():
    (ir,) = convert_text(
        f"""input x: f32[4,6]
        input y: f32[?]
        target = Concat({length("y")}, [-1])
        output {length("Reshape(x, target, special_zero=true)")}""",
        OPTIMIZED,
    )
    for size, expected in ((0, [4, 6]), (2, [2, 12])):
        (shape,) = run_as_usual(ir, [np.ones((4, 6), np.float32), np.ones(size, np.float32)])
        assert shape.tolist() == expected


def test_a_target_that_is_zero_only_until_a_reshape():
    target = f"Concat(Gather({length('x')}, [1], 0), [-1])"
    text = f"input x: f32[3,0]\noutput {length(f'Reshape(x, {target}, special_zero=true)')}"
    assert_same_when_resized(text, [[[3, 2]]])


@pytest.mark.parametrize(
    "reshaped",
    [
        "Reshape(x, Concat(b, Multiply(s, [3]), [4]))",
        "Reshape(x, Concat(Multiply(b, s), [12]))",
        "Reshape(Unsqueeze(x, [1]), Concat(b, s, [12]))",
        "Transpose(Unsqueeze(x, [1]), [0, 2, 1, 3])",
    ],
)
def test_constant_targets_hold_for_empty_tensors(reshaped):
    text = f"""input x: f32[?,?,12]
        b = Gather({length("x")}, [0], 0)
        s = Gather({length("x")}, [1], 0)
        output {reshaped}"""
    plain, optimized = convert_text(text, UNOPTIMIZED, OPTIMIZED)
    for shape in ([0, 5, 12], [2, 0, 12], [0, 0, 12], [1, 1, 12]):
        inputs = [np.ones(shape, np.float32)]
        assert run_as_usual(optimized, inputs)[0].shape == run_as_usual(plain, inputs)[0].shape


def test_a_loop_that_has_no_turn_only_until_a_reshape():
    ir = convert(
        graph(
            """(float[1] x) => (y) {
                n = Size(x)
                turns = Sub(n, one)
                y = Loop(turns, yes, x) <body = turn (int64 i, bool c, float[M] a)
                    => (bool d, float[M] b) {
                    b = Add(a, a)
                    d = Identity(c)
                }>
            }""",
            one=1,
            yes=True,
        )
    )
    for size in (1, 3):
        (y,) = run_as_written(ir, [np.ones(size, np.float32)])
        assert y.tolist() == [2 ** (size - 1)] * size
