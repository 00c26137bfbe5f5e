from itertools import product

import numpy as np

from harness import graph, rand, single
from harness.faults import Example


def by_a_scale_that_keeps_a_size():
    for mode, scales in product(["nearest", "linear", "cubic"], [(1.2, 2), (1.2, 1.1), (0.5, 1.3)]):
        yield Example(single("Resize", rand(1, 2, 4, 3), None, [1.0, 1, *scales], mode=mode))


def by_scales_that_are_an_input():
    model = graph('(float[1,1,H,W] x, float[4] s) => (y) { y = Resize<mode="linear">(x, "", s) }')
    trials = [(1.2, 2), (1.2, 1), (0.333333, 0.333333)]
    yield Example(model, *(([rand(1, 1, 4, 9), np.float32([1, 1, *s])], None) for s in trials))


def to_the_nearest_of_two():
    model = graph('(float[1,1,H,W] x, int64[4] s) => (y) { y = Resize(x, "", "", s) }')
    trials = [((14, 6), (21, 9)), ((2, 26), (41, 11)), ((10, 12), (7, 9))]
    yield Example(model, *(([rand(1, 1, *a), np.array([1, 1, *b])], None) for a, b in trials))


def by_such_a_scale_at_any_size():
    coordinates = ["half_pixel", "pytorch_half_pixel", "asymmetric"]
    for mode, way in product(["linear", "cubic"], coordinates):
        resize = f'Resize<mode="{mode}", coordinate_transformation_mode="{way}">'
        model = graph(
            f'(float[1,2,H,W] x) => (y) {{ y = {resize}(x, "", s) }}', s=[1, 1, 1.25, 1.1]
        )
        sizes = [(3, 20), (8, 9), (3, 9), (1, 1), (1, 10), (4, 10), (5, 11), (17, 30)]
        yield Example(model, *(([rand(1, 2, *size)], None) for size in sizes))
