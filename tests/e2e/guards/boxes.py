import numpy as np

from harness import graph, rand
from harness.faults import Example


def suppress(size, most):
    text = f"(float[1,6,{size}] x, float[1,1,6] s) => (y) {{ y = NonMaxSuppression(x, s, n, o) }}"
    return Example(graph(text, n=[most], o=[0.5]), ([rand(1, 6, 4), rand(1, 1, 6, low=0)], None))


def of_unknown_size():
    yield suppress("N", 3)


def without_a_limit():
    yield suppress(4, 2**63 - 1)


def behind_a_slice_with_computed_bounds():
    text = """(float[1,6,4] x, float[1,1,6] s, int64[1] count) => (y) {
        ends = Concat<axis=0>(far, count, far)  past = Less(ends, zero)
        stops = Where(past, far, ends)
        boxes = Slice(x, starts, stops)  scores = Slice(s, first, count, last)
        y = NonMaxSuppression(boxes, scores, n, o)
    }"""
    model = graph(text, far=[1000], zero=0, starts=[0, 0, 0], first=[0], last=[2], n=[3], o=[0.5])
    yield Example(model, ([rand(1, 6, 4), rand(1, 1, 6, low=0), np.int64([4])], None))
