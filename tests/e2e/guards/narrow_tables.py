import numpy as np

from harness import graph, rand
from harness.faults import Example


def with_a_scale_for_each_column():
    for axis in [0, 1]:
        text = f"""(int64[4,2] i) => (y) {{
            t = DequantizeLinear<axis=1>(table, scales)  y = Gather<axis={axis}>(t, i) }}"""
        table = rand(5, 4, dtype=np.int8, low=-99, high=99)
        yield Example(graph(text, table=table, scales=np.float32([1, 2, 3, 4])))


def with_the_scales_before_the_table():
    text = "(int64[4,2] i) => (y) { c = Cast<to=1>(table)  t = Mul(scales, c)  y = Gather(t, i) }"
    table = rand(32, 16, dtype=np.uint8, low=0, high=255)
    yield Example(graph(text, table=table, scales=rand(16)))
