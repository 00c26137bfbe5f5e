import numpy as np

from harness import graph, rand
from harness.faults import Example


def quantized_along_the_inputs():
    for product, shape, axis in [
        ("MatMul(x, f)", (32, 16), 0),
        ("MatMul(x, f)", (32, 32), 0),
        ("Gemm<transB=1>(x, f)", (16, 32), 1),
    ]:
        body = f"f = DequantizeLinear<axis={axis}>(w, scale, zero)  y = {product}"
        w, scale = rand(*shape, dtype=np.uint8, low=0, high=255), rand(32, low=0.001, high=0.02)
        for zero in np.zeros(32, np.uint8), rand(32, dtype=np.uint8, low=0, high=255):
            yield Example(
                graph(f"(float[N,32] x) => (y) {{ {body} }}", w=w, scale=scale, zero=zero)
            )


def groups_that_all_outputs_share():
    x, steps = rand(4, 32), np.repeat(np.float32([0.5, 2]), 16)
    weights = "Multiply(Convert(u8[8,2,16] 3, destination_type=f32), f32[1,2,1] {0.5, 2})"
    text = f"input x: f32[4,32]  output MatMul(x, Reshape({weights}, [8, 32]), transpose_b=true)"
    yield Example(text, ([x], x @ np.outer(3 * steps, np.ones(8, np.float32))))


def a_scale_before_its_weights():
    text = "(float[N,32] x) => (y) { c = Cast<to=1>(w)  f = Mul(scale, c)  y = MatMul(x, f) }"
    w = rand(32, 16, dtype=np.uint8, low=0, high=255)
    yield Example(graph(text, w=w, scale=rand(32, 1, low=0.001, high=0.02)))


def places_that_all_groups_share():
    for sizes, scales, zeros, product in [
        ((2, 16, 8), (1, 16, 8), (1, 1, 8), "MatMul"),
        ((2, 16, 8), (2, 1, 8), (1, 16, 8), "MatMul"),
        ((8, 2, 16), (8, 1, 16), (8, 1, 1), "Gemm<transB=1>"),
    ]:
        text = f"""(float[N,32] x) => (y) {{
            c = Cast<to=1>(w)  z = Cast<to=1>(zero)  d = Sub(c, z)  groups = Mul(d, scale)
            f = Reshape(groups, matrix)  y = {product}(x, f) }}"""
        w, zero = (rand(*shape, dtype=np.uint8, low=0, high=255) for shape in (sizes, zeros))
        scale, matrix = rand(*scales, low=0.001, high=0.02), [32, 8] if sizes[0] == 2 else [8, 32]
        yield Example(graph(text, w=w, zero=zero, scale=scale, matrix=matrix))
