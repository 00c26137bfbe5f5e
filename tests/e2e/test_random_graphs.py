"""Optimized and unoptimized must agree on seeded random graphs.

The graphs lean toward what the passes look for, and toward what they must tell apart from it: sizes
repeat, so that a wrong axis still fits, and values and weights are shared.
"""

import math
import random
from dataclasses import dataclass

import pytest

from harness.rewrites import (
    OPTIMIZED,
    assert_same_numbers,
    assert_same_when_resized,
    convert_if_valid,
    with_input_shapes,
)

STEPS: list[tuple] = []
ANY_RANK = range(1, 6)


def step(ranks, weight=1):
    def register(function):
        STEPS.append((function, ranks, weight))
        return function

    return register


@dataclass
class Value:
    text: str
    shape: list[int]

    def __format__(self, _):
        return self.text

    @property
    def rank(self):
        return len(self.shape)


class Graph(random.Random):
    def __init__(self, seed):
        super().__init__(seed)
        self.lines, self.values, self.weights, self.input_shapes = [], [], {}, []
        shape = [self.choice([1, 2, 4, 4, 6]) for _ in range(self.choice([2, 3, 3, 4, 4, 4, 4]))]
        dynamic = self.choice([0, 0.3, 1])
        for _ in range(self.randint(1, 2)):
            sizes = ",".join("?" if self.random() < dynamic else str(size) for size in shape)
            self.values.append(Value(f"x{len(self.values)}", shape))
            self.lines.append(f"input {self.values[-1]}: f32[{sizes}]")
            self.input_shapes.append(shape)

        for _ in range(self.randint(4, 16)):
            x = self.values[-1] if self.random() < 0.85 else self.choice(self.values)
            functions, _, weights = zip(*(s for s in STEPS if x.rank in s[1]), strict=True)
            y = self.choices(functions, weights)[0](self, x)
            if y is not None and y.rank in ANY_RANK and math.prod(y.shape) <= 8192:
                self.values.append(y)
        outputs = {self.values[-1].text: 0, self.choice(self.values[-1:] * 9 + self.values).text: 0}
        self.lines += [f"output {name}" for name in outputs]

    def define(self, expression, shape):
        value = Value(f"v{len(self.lines)}", list(shape))
        self.lines.append(f"{value} = {expression}")
        return value

    def constant(self, shape, low=-1, high=1):
        key = (tuple(shape), low, high)
        if key not in self.weights or self.random() < 0.7:
            numbers = f"random({self.getrandbits(16)}, {low}, {high})"
            self.weights[key] = self.define(f"f32{list(shape)} {numbers}", shape)
        return self.weights[key]

    def filter(self, shape, fan_in):
        return self.constant(shape, -((3 / fan_in) ** 0.5), (3 / fan_in) ** 0.5)

    def operand_shape(self, x):
        """Most often one number, or one for each place on one axis."""
        kept = self.choice([[], [1], [1], [x.rank - 1], [self.randrange(x.rank)], range(x.rank)])
        shape = [size if axis in kept else 1 for axis, size in enumerate(x.shape)]
        while shape and shape[0] == 1 and self.random() < 0.6:
            shape.pop(0)
        return shape

    def axis(self, x):
        return self.randrange(-x.rank, x.rank)

    def peer(self, x):
        return self.choice([value for value in self.values if value.shape == x.shape] or [x])

    def reshape(self, x, shape):
        """Spells each size as a number, as 0, as -1 or from the shape of x, as exporters do."""
        entries, rest = [], self.randrange(len(shape) * 2)
        for axis, size in enumerate(shape):
            sources = [i for i, old in enumerate(x.shape) if old == size]
            if axis == rest:
                entries.append("[-1]")
            elif axis in sources and self.random() < 0.5:
                entries.append("[0]")
            elif sources and self.random() < 0.4:
                entries.append(
                    f"Gather(ShapeOf({x}, output_type=i64), [{self.choice(sources)}], 0)"
                )
            else:
                entries.append(f"[{size}]")
        return self.define(f"Reshape({x}, Concat({', '.join(entries)}), special_zero=true)", shape)

    def transpose(self, x, order):
        return self.define(f"Transpose({x}, {order})", [x.shape[axis] for axis in order])


def resized(shape, axis, size):
    return [size if i == axis % len(shape) else old for i, old in enumerate(shape)]


@step(ANY_RANK, 10)
def linear_step(g, x):
    op = g.choice(["Add", "Add", "Subtract", "Multiply", "Multiply", "Divide"])
    k = g.constant(g.operand_shape(x), 0.5, 1.5)
    operands = f"{k}, {x}" if op != "Divide" and g.random() < 0.3 else f"{x}, {k}"
    return g.define(f"{op}({operands})", x.shape)


@step(ANY_RANK, 4)
def activation(g, x):
    k = g.constant(g.operand_shape(x), 0.1, g.choice([0.9, 0.9, 3]))
    spellings = [
        f"Relu({x})",
        f"Tanh({x})",
        f"Negative({x})",
        f"Multiply({x}, 1.0)",
        f"Multiply({x}, Sigmoid({x}))",
        f"Multiply({g.peer(x)}, Sigmoid({x}))",
        f"Multiply({x}, Divide(Minimum(Relu(Add({x}, 3.0)), 6.0), 6.0))",
        f"Multiply(Multiply({x}, 0.5), Add(Erf(Divide({x}, 1.4142135)), 1.0))",
        f"Select(Greater({x}, 0.0), {x}, Multiply({x}, {k}))",
        f"Maximum(Minimum({x}, {k}), -0.5)",
        f"Softmax({x}, axis={g.axis(x)})",
        f"CumSum({x}, {g.axis(x)})",
    ]
    return g.define(g.choice(spellings), x.shape)


@step(ANY_RANK, 3)
def join(g, x):
    return g.define(f"{g.choice(['Add', 'Subtract', 'Maximum'])}({x}, {g.peer(x)})", x.shape)


@step(range(2, 6), 2)
def gate(g, x):
    """A computed operand with fewer axes."""
    axes = list(range(g.choice([1, x.rank - 1])))
    return g.define(f"Multiply({x}, Tanh(ReduceMean({g.peer(x)}, {axes})))", x.shape)


@step(range(2, 6), 6)
def transpose(g, x):
    if g.random() < 0.15:
        a, b = g.axis(x), g.axis(x)
        shape = resized(resized(x.shape, a, x.shape[b]), b, x.shape[a])
        return g.define(f"SwapAxes({x}, first={a}, second={b})", shape)
    to_first, to_last = [0, x.rank - 1, *range(1, x.rank - 1)], [0, *range(2, x.rank), 1]
    return g.transpose(x, g.choice([to_first, to_last, g.sample(range(x.rank), x.rank)]))


@step(range(2, 6), 4)
def in_another_layout(g, x):
    order = g.sample(range(x.rank), x.rank)
    y = g.transpose(x, order)
    for function in g.choices([linear_step, activation, join, pad, narrow, concat, norm], k=2):
        y = function(g, y) or y
    return g.transpose(y, [order.index(axis) for axis in range(x.rank)])


@step(ANY_RANK, 5)
def reshape(g, x):
    at, shape = g.randrange(x.rank), x.shape
    size, kind = shape[at], g.choice(["join", "split", "add", "drop", "swap"])
    if kind == "join":
        return g.reshape(x, [*shape[:at], math.prod(shape[at : at + 2]), *shape[at + 2 :]])
    if kind == "split" and size % 2 == 0:
        return g.reshape(x, [*shape[:at], *g.sample([2, size // 2], 2), *shape[at + 1 :]])
    if kind == "drop" and 1 in shape:
        at = shape.index(1)
        return g.define(f"Squeeze({x}, [{at}])", shape[:at] + shape[at + 1 :])
    if kind == "swap":
        return g.reshape(x, g.sample(shape, x.rank))
    return g.define(f"Unsqueeze({x}, [{at}])", [*shape[:at], 1, *shape[at:]])


@step([3, 4], 2)
def shuffle(g, x):
    """Splits one axis, permutes and joins again: channel shuffles, and what resembles them."""
    at = g.randrange(1, x.rank)
    if x.shape[at] % 2:
        return None
    y = g.reshape(x, [*x.shape[:at], 2, x.shape[at] // 2, *x.shape[at + 1 :]])
    swap = g.choice([at, at, x.rank - 1])
    y = g.transpose(y, [*range(swap), swap + 1, swap, *range(swap + 2, y.rank)])
    return g.reshape(y, x.shape)


@step([4])
def pixel_shuffle(g, x):
    n, c, h, w = x.shape
    if c % 4:
        return None
    order = g.choice([[0, 1, 4, 2, 5, 3], [0, 3, 4, 1, 5, 2], [0, 1, 5, 2, 4, 3]])
    y = g.reshape(x, [n, *g.choice([[c // 4, 2, 2], [2, 2, c // 4]]), h, w])
    return g.reshape(g.transpose(y, order), [n, c // 4, 2 * h, 2 * w])


@step(ANY_RANK, 2)
def reduce(g, x):
    axes, keep = g.sample(range(x.rank), g.randint(1, min(2, x.rank))), g.random() < 0.6
    shape = [1 if i in axes else size for i, size in enumerate(x.shape) if keep or i not in axes]
    op = g.choice(["ReduceMean", "ReduceMax", "ReduceSum"])
    return g.define(f"{op}({x}, {axes}, keep_dims={str(keep).lower()})", shape)


@step(ANY_RANK, 2)
def norm(g, x):
    axis = g.axis(x)
    d = g.define(f"Subtract({x}, ReduceMean({x}, [{axis}], keep_dims=true))", x.shape)
    op, axis = g.choice([("ReduceMean", axis), ("ReduceMean", g.axis(x)), ("ReduceSum", axis)])
    spread = f"Add({op}(Multiply({d}, {d}), [{axis}], keep_dims=true), 0.25)"
    return g.define(f"Divide({d}, Sqrt({spread}))", x.shape)


@step([2, 3, 4], 2)
def batch_norm(g, x):
    statistics = ", ".join(g.constant([x.shape[1]], 0.5, 1.5).text for _ in range(4))
    return g.define(f"BatchNormInference({x}, {statistics}, epsilon=0.1)", x.shape)


@step(ANY_RANK, 2)
def pad(g, x):
    first = g.choice([0, 2, 2])
    before, after = ([g.randint(0, 1) * (i >= first) for i in range(x.rank)] for _ in range(2))
    filler = g.choice(["", "", ", 0.5", ", pad_mode=edge"])
    shape = map(sum, zip(x.shape, before, after, strict=True))
    return g.define(f"Pad({x}, {before}, {after}{filler})", shape)


@step(ANY_RANK, 2)
def narrow(g, x):
    axis = g.axis(x)
    size = x.shape[axis]
    start, stop, stride = g.choice([(0, 99, 1), (1, 99, 1), (0, -1, 2), (-1, -99, -1), (0, 2, 1)])
    length = len(range(size)[start:stop:stride])
    expression = f"Slice({x}, [{start}], [{stop}], [{stride}], [{axis}])"
    return g.define(expression, resized(x.shape, axis, length)) if length else None


@step(ANY_RANK, 2)
def concat(g, x):
    axis = g.axis(x)
    shape = resized(x.shape, axis, 2 * x.shape[axis])
    return g.define(f"Concat({x}, {g.peer(x)}, axis={axis})", shape)


@step([2, 3, 4], 2)
def split(g, x):
    axis = g.axis(x)
    half = resized(x.shape, axis, x.shape[axis] // 2)
    if x.shape[axis] % 2:
        return None
    a, b = (Value(f"{name}{len(g.lines)}", half) for name in "ab")
    if g.random() < 0.5:
        g.lines.append(f"{a}, {b} = Split({x}, {axis}, num_splits=2)")
    else:
        a = g.define(f"Slice({x}, [0], [{half[axis]}], [1], [{axis}])", half)
        b = g.define(f"Slice({x}, [{half[axis]}], [99], [1], [{axis}])", half)
    order = g.sample(range(x.rank), x.rank)
    a, b = g.transpose(a, order), g.transpose(b, order)
    return g.define(f"Subtract({a}, {b})", a.shape)


@step([4], 10)
def convolution(g, x):
    n, c, h, w = x.shape
    groups, out = g.choice([1, 1, c, math.gcd(c, 2)]), g.choice([c, c, 2 * c])
    kernel, pads = g.choice([(1, 0), (3, 1), (3 if min(h, w) > 2 else 1, 0)])
    transposed = g.random() < 0.2
    channels = [c // groups, out // groups] if transposed else [out // groups, c // groups]
    shape = [groups] * (groups > 1) + channels + [kernel, kernel]
    op = "Group" * (groups > 1) + "Convolution" + "BackpropData" * transposed
    growth = (2 * pads + 1 - kernel) * (-1 if transposed else 1)
    window = f"strides=[1, 1], pads_begin={[pads] * 2}, pads_end={[pads] * 2}"
    weights = g.filter(shape, c // groups * kernel**2)
    return g.define(f"{op}({x}, {weights}, {window})", [n, out, h + growth, w + growth])


@step([4])
def pool(g, x):
    n, c, h, w = x.shape
    op = g.choice([f"MaxPool({x}, index_element_type=i64", f"AvgPool({x}, exclude-pad=true"])
    window = "kernel=[2, 2], strides=[1, 1]"
    return g.define(f"{op}, {window})", [n, c, h - 1, w - 1]) if min(h, w) > 1 else None


@step([1, 2, 3, 4], 6)
def dense(g, x, out=None):
    size, out = x.shape[-1], out or g.choice([x.shape[-1], 4])
    shape = [*x.shape[:-1], out]
    if g.random() < 0.6:
        return g.define(f"MatMul({x}, {g.filter([size, out], size)})", shape)
    flat = g.reshape(x, [math.prod(x.shape[:-1]), size])
    # The runtime goes wrong if one square matrix is used both transposed and not, so these differ.
    operands = f"{flat}, {g.filter([out, size], size + 1)}, {g.constant([out])}"
    y = g.define(f"Gemm({operands}, transpose_b=true, alpha=0.5, beta=2)", [flat.shape[0], out])
    return g.reshape(y, shape)


@step([3], 3)
def attention(g, x):
    batch, length, _ = x.shape
    q, k, v = (g.reshape(dense(g, x, 4), [batch, length, 2, 2]) for _ in range(3))
    q, k, v = (
        g.transpose(q, [0, 2, 1, 3]),
        g.transpose(k, [0, 2, 3, 1]),
        g.transpose(v, [0, 2, 1, 3]),
    )
    scores = g.define(f"MatMul({q}, {k})", [batch, 2, length, length])
    for _ in range(g.randint(0, 2)):
        scores = linear_step(g, scores)
    y = g.define(f"MatMul(Softmax({scores}, axis={g.choice([-1, -1, 2])}), {v})", v.shape)
    return g.reshape(g.transpose(y, [0, 2, 1, 3]), [batch, length, 4])


def seeds(quick, full):
    return [pytest.param(n, marks=[pytest.mark.full] * (n >= quick)) for n in range(full)]


@pytest.mark.parametrize("seed", seeds(100, 2000))
def test_optimized_agrees(seed):
    graph = Graph(seed)
    assert_same_numbers("\n".join(graph.lines), OPTIMIZED, shapes=graph.input_shapes)


def other_sizes(graph):
    """The input shapes, each with one axis tripled, that the graph's constants allow."""
    text, shapes = "\n".join(graph.lines), graph.input_shapes
    trials = ([resized(s, axis, 3 * s[axis]) for s in shapes] for axis in range(len(shapes[0])))
    return [trial for trial in trials if convert_if_valid(with_input_shapes(text, trial))]


@pytest.mark.parametrize("seed", seeds(40, 1000))
def test_optimized_can_still_be_reshaped(seed):
    """About half of the graphs allow no other size, so each seed stands for a series of them."""
    graphs = map(Graph, range(seed, 100_000, 1000))
    graph, trials = next((graph, trials) for graph in graphs if (trials := other_sizes(graph)))
    assert_same_when_resized("\n".join(graph.lines), trials)
