import numpy as np

from harness import rand, single
from harness.faults import Example


def selected():
    yield Example(single("Trilu", rand(0, 5)))


def made_distinct():
    yield Example(single("Unique", rand(0)), ([rand(0)], rand(0)))


def suppressed():
    yield Example(single("NonMaxSuppression", [rand(1, 0, 4), rand(1, 1, 0)], [3], [0.5]))


def from_a_broadcast():
    yield Example(single("Expand", rand(1, 3), [0, 1]))


def repeated():
    yield Example(single("Expand", rand(2, 0, 1), [1, 1, 3]))
    yield Example(single("Expand", rand(0, 1, 3), [2, 3]))


def gathered():
    nothing = np.zeros(0, np.int64)
    yield Example(single("Gather", rand(0, 4), [0, 0, 1], axis=1))
    yield Example(single("Gather", [rand(2, 4), nothing], axis=1))
    yield Example(single("Gather", rand(2, 4), nothing.reshape(3, 0)))
    yield Example(single("Gather", rand(2, 4), nothing, axis=1))
    yield Example(
        single("Gather", rand(2, 4), nothing, axis=1),
        ([rand(3, 4)], np.zeros((3, 0), np.float32)),
        reshape=True,
    )


def multiplied():
    yield Example(single("MatMul", rand(2, 3, 0), rand(0, 4)))
    yield Example(
        single("Gemm", rand(0, 3), rand(4, 0), transA=1, transB=1),
        ([rand(0, 3)], np.zeros((3, 4), np.float32)),
    )


def as_indices():
    x = rand(2, 3)
    text = "input x: f32[2,3]  output GatherND(x, i64[4,0] {})"
    yield Example(text, ([x], np.stack([x] * 4)))
