from itertools import product

import numpy as np

from harness import graph, rand
from harness.faults import Example

SCALES = np.float32([2, 3, 4, 5])


def of_three_axes_before_a_scale():
    for scaled, axis, keep in product([-2, -1], [0, 1, 2], [False, True]):
        x, shape = rand(4, 4, 4), [4, 1][:-scaled]
        text = f"""input x: f32[4,4,4]
            y = ReduceMax(x, [{axis}], keep_dims={str(keep).lower()})
            output Multiply(y, f32{shape} {{2, 3, 4, 5}})"""
        yield Example(text, ([x], x.max(axis, keepdims=keep) * SCALES.reshape(shape)))


def between_a_new_axis_and_a_scale():
    for new_axis, axis, keep in product([1, 2, 3], [2, 3], [False, True]):
        x = rand(4, 4, 4)
        reduced = np.expand_dims(x, new_axis).max(axis, keepdims=keep)
        shape = [4] + [1] * (reduced.ndim - 2)
        text = f"""input x: f32[4,4,4]
            y = ReduceMax(Unsqueeze(x, [{new_axis}]), [{axis}], keep_dims={str(keep).lower()})
            output Multiply(y, f32{shape} {{2, 3, 4, 5}})"""
        yield Example(text, ([x], reduced * SCALES.reshape(shape)))


def of_two_joined_parts():
    for keep in [False, True]:
        x, y = rand(2, 5), rand(2, 1)
        text = f"""input x: f32[2,5]  input y: f32[2,1]
            output ReduceMax(Concat(x, y, axis=1), [1], keep_dims={str(keep).lower()})"""
        yield Example(text, ([x, y], np.hstack([x, y]).max(1, keepdims=keep)))


def of_integers_before_a_step():
    for op, axis in product(["Sum", "Max"], [1, 2]):
        x = rand(4, 2, 3, dtype=np.int32, low=-9, high=9)
        text = f"input x: i32[4,2,3]  output Add(Reduce{op}(x, [{axis}]), i32 4)"
        yield Example(text, ([x], (getattr(x, op.lower())(axis) + 4).astype(np.int32)))


def that_a_step_broadcasts():
    text = "input x: f32[?,?]  output Subtract(ReduceSum(x, [0], keep_dims=true), f32[3] {2, 3, 4})"
    yield Example(
        text, *(([x], x.sum(0, keepdims=True) - SCALES[:3]) for x in (rand(2, 3), rand(2, 1)))
    )


def that_drop_their_axes_inside_a_normalization():
    for steps in [
        "e = Exp(x)  s = ReduceSum<keepdims=0>(e, last)  y = Div(e, s)",
        """p = Pow(x, two)  s = ReduceSum<keepdims=0>(p, last)  a = Add(s, two)  r = Sqrt(a)
           y = Div(x, r)""",
    ]:
        yield Example(graph(f"(float[4,4] x) => (y) {{ {steps} }}", last=[1], two=2.0))


def whose_extreme_is_quantized():
    text = """(float[2,4,4] x) => (y) { m = ReduceMin<axes=[2]>(x)
        q = QuantizeLinear(m, s, z)  d = DequantizeLinear(q, s, z)  y = Concat<axis=0>(d, d) }"""
    yield Example(graph(text, s=0.02, z=np.int8(-20)), absolute=0.02)


def before_a_broadcast_and_a_shift():
    text = """(float[4,2,3] x) => (y) {
        r = ReduceL1<axes=[2], keepdims=0>(x)  e = Expand(r, sizes)  y = Sub(k, e) }"""
    yield Example(graph(text, sizes=[2, 1, 1], k=rand(2)))


def after_a_new_axis_beside_one_of_size_1():
    text = "(float[4,2,1,6] x) => (y) { u = Unsqueeze(x, new)  y = ReduceMean<axes=[0]>(u) }"
    yield Example(graph(text, new=[2]))


def before_a_reshape_of_the_same_rank():
    text = """(float[N,C,1] x) => (y) {
        r = ReduceL1<axes=[0], keepdims=0>(x)  y = Reshape(r, row) }"""
    yield Example(graph(text, row=[1, -1]))


def of_every_axis_after_a_transpose():
    x = rand(2, 3)
    text = "input x: f32[?,3]  output ReduceSum(Transpose(x, [1, 0]), [0, 1])"
    yield Example(text, ([x], x.sum()), middle="disable=all")
