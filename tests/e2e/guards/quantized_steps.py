import numpy as np

from harness import graph, rand
from harness.faults import Example


def for_each_channel():
    for shape, op in [("N,2,3,3", "Mul"), ("N,C,3,3", "Add")]:
        text = f"""(float[{shape}] x) => (y) {{
            t = {op}(x, k)  q = QuantizeLinear(t, s, z)  y = DequantizeLinear(q, s, z) }}"""
        k = np.float32([1, -0.5]).reshape(2, 1, 1)
        yield Example(graph(text, k=k, s=0.02, z=np.uint8(128)), absolute=0.02)


def moved_behind_the_next_layer():
    by_channel = {"s": np.float32([0.02, 0.03]), "z": np.uint8([100, 100])}
    weights = {"w": rand(3, 4, dtype=np.int8, low=-50, high=50), "t": 0.01}
    for batch, layer, constants in [
        ("N", "v = DequantizeLinear(w, t)  y = MatMul(d, v)", by_channel | weights),
        ("4", "y = ReduceMax<axes=[2]>(d)", by_channel),
        ("N", "y = Pad(d, pads, v)", {"s": 0.02, "z": np.uint8(0), "pads": [0, 1] * 3, "v": 0.5}),
    ]:
        text = f"""(float[{batch},2,3] x) => (y) {{
            q = QuantizeLinear(x, s, z)  d = DequantizeLinear(q, s, z)  {layer} }}"""
        yield Example(graph(text, **constants), absolute=0.04)


def of_a_pad_after_a_reduction():
    text = """(float[2,2,3] x) => (y) {
        q = QuantizeLinear(x, s, z)  d = DequantizeLinear(q, s, z)
        m = GlobalMaxPool(d)  y = Pad(m, pads, v) }"""
    yield Example(graph(text, s=0.02, z=np.int8(0), pads=[0, 0, 0, 0, 0, 1], v=0.5))


def scaled_before_a_normalization():
    by_length = """p = Pow(s, two)  t = ReduceSum(p, last)  e = Add(t, half)  r = Sqrt(e)
        y = Div(s, r)"""
    by_variance = "y = LayerNormalization<epsilon=0.5>(s, ones)"
    for source in ["Identity(d)", "Mul(d, half)", "Mul(x, half)"]:
        for norm in [by_length, by_variance]:
            text = f"""(float[N,6] x) => (y, d) {{ q = QuantizeLinear(x, step, zero)
                d = DequantizeLinear(q, step, zero)  s = {source}  {norm} }}"""
            constants = {"half": 0.5, "two": 2.0, "last": [1], "ones": np.ones(6, np.float32)}
            model = graph(text, step=0.013, zero=np.uint8(128), **constants)
            yield Example(model, ([rand(2, 6)], None))


def of_a_product_before_a_layer_on_images():
    constants = {"w": rand(4, 4, dtype=np.int8, low=-60, high=60), "s": 0.02, "z": np.int8(9)}
    for scales in np.float32([0.01, 0.02, 0.03, 0.005]), 0.01:
        for layer, more in [
            ('MaxPool<kernel_shape=[2,2], auto_pad="SAME_UPPER">(m)', {}),
            ("AveragePool<kernel_shape=[2,2], strides=[2,2]>(m)", {}),
            ("Resize(m, , twice)", {"twice": np.float32([1, 1, 2, 2])}),
        ]:
            text = f"""(float[2,4,4,4] x) => (y) {{
                q = QuantizeLinear(x, s, z)  d = DequantizeLinear(q, s, z)
                v = DequantizeLinear<axis=1>(w, t)  m = MatMul(d, v)  y = {layer} }}"""
            yield Example(graph(text, t=scales, **constants, **more))


def shifted_along_another_axis():
    by_channel = {"s": np.float32([0.01, 0.02, 0.03, 0.005]), "z": np.int8([0] * 4)}
    for step in "Add(d, k)", "Sub(d, k)", "Sub(k, d)":
        for shape in (4,), (4, 1), (4, 1, 1, 1):
            text = f"""(float[4,4,4,4] x) => (y) {{
                q = QuantizeLinear(x, s, z)  d = DequantizeLinear(q, s, z)  y = {step} }}"""
            yield Example(graph(text, k=rand(*shape), **by_channel))
