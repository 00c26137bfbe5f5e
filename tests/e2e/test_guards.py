"""Graphs that the runtime gets wrong unless a guard respells them, judged by NumPy.

test_passes.py cannot tell that these are right: its reference goes through the guards as well.
"""

import numpy as np
import pytest

from harness import assert_close, rand
from harness.rewrites import OPTIMIZED, convert_text, fit, run_as_usual


def assert_gives(text, inputs, expected):
    (ir,) = convert_text(text, OPTIMIZED)
    fit(ir, inputs)
    assert_close(run_as_usual(ir, inputs)[0], expected)


@pytest.mark.parametrize("keep", [False, True])
@pytest.mark.parametrize("axis", [0, 1, 2])
@pytest.mark.parametrize("scaled", [-2, -1])
def test_a_scale_after_a_reduction_of_three_axes(scaled, axis, keep):
    x, shape = rand(4, 4, 4), [4, 1][:-scaled]
    text = f"""input x: f32[4,4,4]
        y = ReduceMax(x, [{axis}], keep_dims={str(keep).lower()})
        output Multiply(y, f32{shape} {{2, 3, 4, 5}})"""
    assert_gives(text, [x], x.max(axis, keepdims=keep) * np.float32([2, 3, 4, 5]).reshape(shape))


@pytest.mark.parametrize("keep", [False, True])
@pytest.mark.parametrize("axis", [2, 3])
@pytest.mark.parametrize("new_axis", [1, 2, 3])
def test_a_scale_after_a_new_axis_and_a_reduction(new_axis, axis, keep):
    x = rand(4, 4, 4)
    reduced = np.expand_dims(x, new_axis).max(axis, keepdims=keep)
    shape = [4] + [1] * (reduced.ndim - 2)
    text = f"""input x: f32[4,4,4]
        y = ReduceMax(Unsqueeze(x, [{new_axis}]), [{axis}], keep_dims={str(keep).lower()})
        output Multiply(y, f32{shape} {{2, 3, 4, 5}})"""
    assert_gives(text, [x], reduced * np.float32([2, 3, 4, 5]).reshape(shape))


@pytest.mark.parametrize("batch", [1, 2])
@pytest.mark.parametrize("between", [(), (1,), (3,)])
@pytest.mark.parametrize("indices", [(), (3,), (2, 3)])
def test_a_batched_gather(batch, between, indices):
    x, i = rand(batch, *between, 5, 6), rand(batch, *indices, dtype=np.int32, low=-5, high=5)
    text = f"""input x: f32[{",".join("?" * x.ndim)}]
        input i: i32[{",".join("?" * i.ndim)}]
        output Negative(Gather(x, i, -2, batch_dims=1))"""
    expected = np.stack([np.take(row, places, -2) for row, places in zip(x, i, strict=True)])
    assert_gives(text, [x, i], -expected)


def test_a_slice_before_gather_elements():
    x, i = rand(4, 5), rand(3, 2, dtype=np.int32, low=0, high=4)
    text = """input x: f32[4,5]
        input i: i32[3,2]
        output GatherElements(Slice(x, [0], [2], [1], [1]), i)"""
    assert_gives(text, [x, i], np.take_along_axis(x[:, :2], i, 0))


def test_soft_sign_after_another_step():
    x = rand(3, 6)
    (ir,) = convert_text("input x: f32[?,6]\noutput SoftSign(Tanh(x))", OPTIMIZED)
    assert_close(run_as_usual(ir, [x])[0], np.tanh(x) / (1 + abs(np.tanh(x))))


@pytest.mark.parametrize("size", ["2", "?"])
@pytest.mark.parametrize("counts", [(0, 2, 0, 1), (2, 0, 1)])
def test_a_loop_that_runs_only_sometimes(size, counts):
    text = f"""input x: f32[{size},3]
        input n: i64[]
        output Negative(Loop(n, boolean true, x, n_carried=1, body={{
            input turn: i64[]  input p: f32[{size},3]  output boolean true  output Add(p, p) }}))"""
    (ir,) = convert_text(text, OPTIMIZED)
    for count in counts:
        x = rand(2, 3)
        assert_close(run_as_usual(ir, [x, np.array(count)])[0], -x * 2**count)


@pytest.mark.parametrize("keep", [False, True])
def test_the_extreme_of_two_joined_parts(keep):
    x, y = rand(2, 5), rand(2, 1)
    text = f"""input x: f32[2,5]
        input y: f32[2,1]
        output ReduceMax(Concat(x, y, axis=1), [1], keep_dims={str(keep).lower()})"""
    assert_gives(text, [x, y], np.hstack([x, y]).max(1, keepdims=keep))


@pytest.mark.parametrize("count", ["n", "i64 3"])
@pytest.mark.parametrize("size", ["2", "?"])
def test_a_loop_that_grows_a_list_from_nothing(size, count):
    x = rand(2, 4)
    text = f"""input x: f32[{size},4]
        input n: i64[]
        output Loop({count}, boolean true, f32[0,4] {{}}, x, n_carried=1, body={{
            input turn: i64[]  input list: f32[?,4]  input rows: f32[{size},4]
            output boolean true  output Concat(list, rows, axis=0) }})"""
    assert_gives(text, [x, np.array(3)], np.vstack([x] * 3))


@pytest.mark.parametrize("size", ["2", "?"])
@pytest.mark.parametrize(
    "passed",
    [
        "{0}",
        "Reshape(Unsqueeze({0}, [0]), [-1])",
        "ScatterElementsUpdate({0}, [1], Gather({0}, [1], 0), 0, use_init_val=true)",
        "Split(Concat({0}, c), 0, num_splits=2)",
    ],
)
def test_a_loop_that_passes_values_on(size, passed):
    x, y = rand(2), rand(2)
    text = f"""input x: f32[{size}]
        input y: f32[{size}]
        a, b, c, last = Loop(5, boolean true, x, y, x, -1, n_carried=4, body={{
            input turn: i64[]  input a: f32[{size}]  input b: f32[{size}]  input c: f32[{size}]
            input last: i64[]  output boolean true
            output Add(Add(a, c), Convert(last, destination_type=f32))
            output {passed.format("a")}  output {passed.format("b")}  output turn }})
        output Concat(a, b, c)"""
    a, b, c = x, y, x
    for turn in range(5):
        a, b, c = a + c + (turn - 1), a, b
    assert_gives(text, [x, y], np.hstack([a, b, c]))


@pytest.mark.parametrize("rounding", ["Floor(q)", "Ceiling(q)", "Convert(q, destination_type=i32)"])
def test_a_whole_quotient_of_floats(rounding):
    y = np.arange(1, 200, dtype=np.float32)
    text = f"input x: f32[?]\ninput y: f32[?]\nq = Divide(x, y)\noutput {rounding}"
    assert_gives(text, [y * 3, y], np.full(199, 3, np.int32 if "i32" in rounding else np.float32))


@pytest.mark.parametrize("rest", [(), (1,)])
def test_a_loop_that_is_given_empty_vectors(rest):
    vector = f"f32[{','.join(['?', *map(str, rest)])}]"
    text = f"""input x: {vector}
        input y: {vector}
        output Loop(i64 3, boolean true, x, y, n_carried=1, body={{
            input turn: i64[]  input list: {vector}  input more: {vector}  output boolean true
            output Concat(Slice(list, [2], [99], [1], [0]), more, axis=0) }})"""
    (ir,) = convert_text(text, OPTIMIZED)
    for sizes in ((3, 0), (0, 3), (0, 0), (5, 1)):
        x, y = (rand(size, *rest) for size in sizes)
        expected = x
        for _ in range(3):
            expected = np.concatenate([expected[2:], y])
        assert_close(run_as_usual(ir, [x, y])[0], expected)


@pytest.mark.parametrize("other", ["Add(a, a)", "f32[2,3] 7"])
def test_branches_that_take_turns_at_changing_sizes(other):
    text = f"""input x: f32[?,3]
        input p: boolean[]
        output If(p, x, then_body={{ input a: f32[?,3]  output {other} }},
                  else_body={{ input a: f32[?,3]  output Negative(a) }})"""
    (ir,) = convert_text(text, OPTIMIZED)
    for size, taken in ((2, 1), (2, 0), (5, 0), (5, 1), (0, 0), (0, 1), (9, 1), (9, 0), (1, 0)):
        x = rand(size, 3)
        first = x + x if other.startswith("Add") else np.full((2, 3), 7, np.float32)
        assert_close(run_as_usual(ir, [x, np.array(bool(taken))])[0], first if taken else -x)


@pytest.mark.parametrize("op", ["Add", "Multiply"])
def test_a_single_number_that_adds_an_axis(op):
    x = rand(2, 3, 4)
    text = f"input x: f32[2,3,4]\noutput {op}(Transpose(x, [1, 2, 0]), f32[1,1,1,1] 3)"
    assert_gives(text, [x], getattr(np, op.lower())(x.transpose(1, 2, 0), np.float32(3))[None])


def test_a_loop_that_grows_a_vector_from_nothing():
    x = rand(4)
    text = """input x: f32[?]
        output Loop(i64 3, boolean true, f32[0] {}, x, n_carried=1, body={
            input turn: i64[]  input list: f32[?]  input more: f32[?]
            output boolean true  output Concat(list, more, axis=0) })"""
    assert_gives(text, [x], np.tile(x, 3))


@pytest.mark.parametrize("size", ["3", "?"])
@pytest.mark.parametrize("carried", [0, 1])
def test_a_loop_that_scatters_into_the_same_tensor_at_each_turn(size, carried):
    x = rand(3)
    text = f"""input x: f32[{size}]
        {"_, " * carried}rows = Loop(3, boolean true, x, n_carried={carried}, body={{
            input turn: i64[]  input row: f32[{size}]  output boolean true  {"output row" * carried}
            output Unsqueeze(ScatterUpdate(row, Unsqueeze(turn, [0]), f32{{7}}, 0), [0]) }})
        output rows"""
    assert_gives(text, [x], np.where(np.eye(3, dtype=bool), 7, x))


def test_a_loop_that_carries_an_invariant():
    x, y = rand(2), rand(2)
    text = """input x: f32[2]
        input y: f32[2]
        a, b = Loop(3, boolean true, x, x, y, n_carried=2, body={
            input turn: i64[]  input a: f32[2]  input b: f32[2]  input fixed: f32[2]
            output boolean true  output Add(a, b)  output fixed })
        output Concat(a, b)"""
    assert_gives(text, [x, y], np.hstack([2 * x + 2 * y, y]))


@pytest.mark.parametrize("axis", [1, 2])
@pytest.mark.parametrize("op", ["Sum", "Max"])
def test_a_step_after_a_reduction_of_integers(op, axis):
    x = rand(4, 2, 3, dtype=np.int32, low=-9, high=9)
    text = f"input x: i32[4,2,3]\noutput Add(Reduce{op}(x, [{axis}]), i32 4)"
    assert_gives(text, [x], (getattr(x, op.lower())(axis) + 4).astype(np.int32))


def test_mish_in_a_small_perceptron():
    def mish(x):
        return x * np.tanh(np.log1p(np.exp(x)))

    x = rand(4, 2)
    text = """input x: f32[4,2]
        h = Mish(MatMul(x, f32[2,3] 0.5))
        output Mish(MatMul(h, f32[3,2] 0.25))"""
    h = mish(x @ np.full((2, 3), 0.5, np.float32))
    assert_gives(text, [x], mish(h @ np.full((3, 2), 0.25, np.float32)))


def test_a_scale_after_a_product_with_a_vector():
    x = rand(3, 1, 4, 2)
    text = "input x: f32[3,1,4,2]\noutput Divide(MatMul(x, f32[2] {1, 3}), f32[1,1] 2)"
    assert_gives(text, [x], x @ np.float32([0.5, 1.5]))


def test_a_step_that_broadcasts_a_reduction():
    text = "input x: f32[?,?]\noutput Subtract(ReduceSum(x, [0], keep_dims=true), f32[3] {1, 2, 3})"
    (ir,) = convert_text(text, OPTIMIZED)
    for x in (rand(2, 3), rand(2, 1)):
        assert_close(run_as_usual(ir, [x])[0], x.sum(0, keepdims=True) - np.float32([1, 2, 3]))


def test_a_pad_that_crops_at_some_sizes():
    text = """input x: f32[5]
        input other: f32[?]
        amount = Subtract(ShapeOf(other, output_type=i64), [4])
        output Negative(Pad(x, amount, amount))"""
    (ir,) = convert_text(text, OPTIMIZED)
    for size in (6, 2, 4, 3):
        x = rand(5)
        expected = np.pad(x, size)[4:-4]
        assert_close(run_as_usual(ir, [x, rand(size)])[0], -expected)


def test_branches_at_growing_sizes():
    text = """input x: f32[?]
        input p: boolean[]
        output Sin(If(p, x, then_body={ input a: f32[?]  output Abs(a) },
                      else_body={ input a: f32[?]  output Negative(a) }))
        output Sin(Concat(x, x))"""
    (ir,) = convert_text(text, OPTIMIZED)
    for size, taken in ((8, False), (30, True), (30, False), (100, False), (400, True)):
        x = rand(size)
        assert_close(run_as_usual(ir, [x, np.array(taken)])[0], np.sin(abs(x) if taken else -x))


@pytest.mark.parametrize("shape", [[3, 4, 2], [3, 4, 1, 2], [3, 6, 1, 2]], ids=str)
def test_slopes_along_the_channels_after_a_product(shape):
    x, slopes = rand(*shape), np.arange(shape[1], dtype=np.float32)
    slopes = slopes.reshape(1, -1, *[1] * (len(shape) - 2))
    text = f"""input x: f32{shape}
        y = Add(MatMul(x, f32[2,4] 1), f32[4] {{-1, -2, 0, 1}})
        output PRelu(y, f32{list(slopes.shape)} {{{", ".join(map(str, range(shape[1])))}}})"""
    y = x.sum(-1, keepdims=True) + np.float32([-1, -2, 0, 1])
    assert_gives(text, [x], np.where(y > 0, y, y * slopes))
