import numpy as np

from harness import graph
from harness.faults import Example


def labels_of_a_class_without_boxes():
    for label in "Add(zeros, k)", "Sub(k, zeros)":
        text = f"""(float[4] x) => (y) {{
            found = NonZero(x)  count = Shape<start=1>(found)  zeros = Expand(zero, count)
            labels = {label}  y = Concat<axis=0>(labels, x)
        }}"""
        model = graph(text, zero=np.float32(0), k=np.float32(2))
        yield Example(model, ([np.zeros(4, np.float32)], None), ([np.float32([0, 1, 1, 0])], None))
