import numpy as np

from harness import graph, rand, single
from harness.faults import Example


def of_elements():
    x, indices = rand(3, 4), np.array([[-1, 0], [2, -4], [-2, 3]])
    yield Example(single("GatherElements", [x, indices], axis=1))
    yield Example(single("GatherElements", x, indices, axis=1))


def in_tuples():
    x, indices = rand(3, 4, 5), np.array([[-1, 0], [2, -4], [-2, 3]])
    yield Example(single("GatherND", [x, indices]))
    yield Example(single("GatherND", x, indices, batch_dims=1))


def beside_some_that_are_not():
    for more in [
        "m = Neg(i)",
        "m = Cast<to=7>(v)",
        "r = Range(zero, end, down)  m = Unsqueeze(r, first)",
    ]:
        text = f"""(float[1,4] x) => (y) {{ v, i = TopK(x, k)  {more}
            both = Concat<axis=1>(i, m)  y = GatherElements<axis=1>(x, both) }}"""
        model = graph(text, k=[2], zero=0, end=-3, down=-1, first=[0])
        yield Example(model, ([np.float32([[-4, -1, -2, -3]])], None))


def that_wrap_around():
    x = np.float32([[-4, -1, -2, -3]])
    text = """(float[1,4] x) => (y) { signed = Cast<to=6>(x)  unsigned = Cast<to=12>(signed)
        i = Cast<to=6>(unsigned)  y = GatherElements<axis=1>(x, i) }"""
    yield Example(graph(text), ([x], None))
