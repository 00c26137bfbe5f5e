import numpy as np

from harness import graph, rand
from harness.faults import Example


def with_slopes_along_the_channels():
    for shape in [[3, 4, 2], [3, 4, 1, 2], [3, 6, 1, 2], [1, 4, 2]]:
        x, slopes = rand(*shape), np.arange(shape[1], dtype=np.float32)
        slopes = slopes.reshape(1, -1, *[1] * (len(shape) - 2))
        text = f"""input x: f32{shape}
            y = Add(MatMul(x, f32[2,4] 1), f32[4] {{-1, -2, 0, 1}})
            output PRelu(y, f32{list(slopes.shape)} {{{", ".join(map(str, range(shape[1])))}}})"""
        y = x.sum(-1, keepdims=True) + np.float32([-1, -2, 0, 1])
        yield Example(text, ([x], np.where(y > 0, y, y * slopes)))


def with_a_scale_along_the_channels():
    text = "(float[N,3,H,3] x) => (y) { m = MatMul(x, w)  y = Mul(m, k) }"
    yield Example(graph(text, w=rand(3, 3), k=rand(3, 1, 1)))


def with_a_bias_for_a_dynamic_number_of_columns():
    text = "(float[M,K] x, float[K,N] w) => (y) { m = MatMul(x, w)  y = Add(m, b) }"
    yield Example(graph(text, b=rand(2)))


def with_a_shift_for_one_channel():
    text = """(float[N,1,H,2] x) => (y) { m = MatMul(x, w)  u = Unsqueeze(m, first)
        y = Add(u, k) }"""
    yield Example(graph(text, w=rand(2, 2), first=[0], k=rand(1, 1, 1, 1, 1)))


def joined_with_channels_that_are_dequantized_apart():
    for join in ["Add(m, c)", "Add(c, m)", "Sub(m, c)", "Mul(m, c)"]:
        text = f"""(float[N,4,5,4] x, float[N,4,5,4] z) => (y) {{
            q = QuantizeLinear(x, step, zero)  d = DequantizeLinear(q, step, zero)
            one, other = Split<axis=1>(d)  scaled = Mul(one, k)  c = Concat<axis=1>(other, scaled)
            p = MatMul(z, w)  m = Add(p, bias)  y = {join} }}"""
        model = graph(text, step=0.02, zero=np.uint8(128), k=-3.0, w=rand(4, 4), bias=rand(4))
        yield Example(model, ([*rand(2, 3, 4, 5, 4)], None))


def with_a_bias_that_adds_axes():
    for shape in ["N,2,H,3", "N,H,3", "N,3"]:
        text = f"(float[{shape}] x) => (y) {{ m = MatMul(x, w)  y = Add(m, b) }}"
        yield Example(graph(text, w=rand(3, 3), b=rand(1, 1, 1, 1, 3)))
