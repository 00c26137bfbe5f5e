"""ONNX graphs. Each of NETS takes a number of nodes; its inputs are `x` and the condition `c`."""

import struct
from collections.abc import Callable, Iterable, Sequence
from functools import cache

import onnx
from onnx import TensorProto, helper

from legacy.caffe_files import field

SHAPE = (1, 4, 2, 2)
OPSETS = [helper.make_opsetid("", 17), helper.make_opsetid("local", 1)]


def strings(number: int, texts: Iterable[str]) -> bytes:
    return b"".join([field(number, text.encode()) for text in texts])


@cache
def node_tail(kind: str, **attributes: object) -> bytes:
    return bytes(helper.make_node(kind, [], [], **attributes).SerializeToString())  # type: ignore[arg-type]


@cache
def tensor_head(dtype: int, shape: tuple[int, ...]) -> bytes:
    return bytes(TensorProto(data_type=dtype, dims=shape).SerializeToString())


@cache
def port_tail(dtype: int, shape: tuple[int | str, ...]) -> bytes:
    return bytes(helper.make_tensor_value_info("", dtype, shape).SerializeToString())


class Net:
    """The fields of a graph. Methods return the name of what they add."""

    def __init__(self, prefix: str = "v") -> None:
        self.prefix = prefix
        self.fields: list[bytes] = []
        self.functions: list[bytes] = []

    def fresh(self) -> str:
        return f"{self.prefix}{len(self.fields)}"

    def body(self, side: str) -> "Net":
        return Net(self.fresh() + side)

    def node(self, operands: Iterable[str], results: Iterable[str], tail: bytes) -> None:
        self.fields.append(field(1, strings(1, operands) + strings(2, results) + tail))

    def op(self, kind: str, *operands: str, more: bytes = b"", **attributes: object) -> str:
        result = self.fresh()
        self.node(operands, [result], node_tail(kind, **attributes) + more)
        return result

    def const(self, numbers: Sequence[float], shape: tuple[int, ...] = (), code: str = "f") -> str:
        name = self.fresh()
        head = tensor_head(TensorProto.FLOAT if code == "f" else TensorProto.INT64, shape)
        data = struct.pack(f"<{len(numbers)}{code}", *numbers)
        self.fields.append(field(5, head + field(8, name.encode()) + field(9, data)))
        return name

    def ints(self, *numbers: int) -> str:
        return self.const(numbers, (len(numbers),), "q")

    def take(self, name: str, dtype: int = TensorProto.FLOAT, *shape: int | str) -> str:
        self.fields.append(field(11, port_tail(dtype, shape) + field(1, name.encode())))
        return name

    def give(self, *names: str) -> "Net":
        self.fields.extend(field(12, field(1, name.encode())) for name in names)
        return self

    def as_attribute(self, name: str) -> bytes:
        kind = field(20, onnx.AttributeProto.GRAPH)
        return field(5, field(1, name.encode()) + kind + field(6, b"".join(self.fields)))

    def as_model(self) -> bytes:
        self.take("x", TensorProto.FLOAT, "N", *SHAPE[1:])
        self.take("c", TensorProto.BOOL)
        head = onnx.ModelProto(ir_version=8, opset_import=OPSETS).SerializeToString()
        return b"".join([head, field(7, b"".join(self.fields)), *self.functions])


def chain(n: int, step: Callable[[Net, str, int], str]) -> Net:
    net, y = Net(), "x"
    for i in range(n):
        y = step(net, y, i)
    return net.give(y)


def fan(n: int, branch: Callable[[Net, int], str], *, joined: bool = True) -> Net:
    net = Net()
    parts = [branch(net, i) for i in range(n)]
    return net.give(net.op("Concat", *parts, axis=1)) if joined else net.give(*parts)


def split(n: int, branch: Callable[[Net, str], str]) -> Net:
    net, parts = Net(), [f"s{i}" for i in range(n)]
    net.node([turn(net, "x")], parts, node_tail("Split", axis=0))
    return net.give(net.op("Concat", *(branch(net, part) for part in parts), axis=1))


def turn(net: Net, y: str) -> str:
    return net.op("Transpose", y, perm=(0, 1, 3, 2))


def distinct(net: Net, i: int) -> str:
    """A node that equals no other."""
    alpha = (
        field(1, b"alpha") + field(20, onnx.AttributeProto.FLOAT) + struct.pack("<Bf", 21, i + 1)
    )
    return net.op("Elu", "x", more=field(5, alpha))


def branch(net: Net, then: Net, otherwise: Net) -> str:
    bodies = then.as_attribute("then_branch") + otherwise.as_attribute("else_branch")
    return net.op("If", "c", more=bodies)


def choice(net: Net, y: str, depth: int) -> str:
    then, otherwise = net.body("t"), net.body("e")
    inner = choice(then, y, depth - 1) if depth > 1 else then.op("Sin", y)
    return branch(net, then.give(inner), otherwise.give(otherwise.op("Cos", y)))


def loop(net: Net, y: str) -> str:
    body = net.body("b")
    body.take(body.fresh(), TensorProto.INT64)
    go_on, carried = body.take(body.fresh(), TensorProto.BOOL), body.take(body.fresh())
    body.give(body.op("Identity", go_on), body.op("Add", body.op("Sin", carried), "x"))
    return net.op("Loop", net.const([3], (), "q"), "c", y, more=body.as_attribute("body"))


def captures(n: int, each: int) -> Net:
    """Branches that read `each` values from around them."""
    net, results = Net(), []
    for first in range(0, n, each):
        values = [distinct(net, first + i) for i in range(each)]
        then, otherwise = net.body("t"), net.body("e")
        then.give(then.op("Concat", *values[::2], axis=1))
        otherwise.give(otherwise.op("Concat", *values[1::2], axis=1))
        results.append(branch(net, then, otherwise))
    return net.give(*results)


def functions(n: int) -> Net:
    net = chain(n, lambda net, y, i: net.op("F", y, domain="local", more=strings(4, [f"F{i}"])))
    sine = helper.make_node("Sin", ["a"], ["b"])
    rest = helper.make_function("local", "", ["a"], ["b"], [sine], OPSETS).SerializeToString()
    net.functions = [field(25, rest + strings(1, [f"F{i}"])) for i in range(n)]
    return net


def constant_chain(n: int, step: Callable[[Net, str, int], str], size: int = 1) -> Net:
    net = Net()
    y = net.const(range(size), (size, 1, 1, 1))
    for i in range(n):
        y = step(net, y, i)
    return net.give(net.op("Add", "x", y))


def shape_arithmetic(n: int) -> Net:
    net = Net()
    sizes, zeros = net.op("Shape", "x"), net.ints(1, 0, 0, 0)
    for i in range(n):
        sizes = net.op("Sub" if i % 2 else "Add", sizes, zeros)
    return net.give(net.op("Reshape", "x", sizes))


def near(net: Net, i: int) -> str:
    """A constant that differs from others only where the IR writer takes no sample."""
    return net.const([*[0] * 100, i, *[0] * 419], (130, 4, 1, 1))


def convolution(net: Net, y: str, i: int) -> str:
    y = net.op("Conv", y, net.const([i, *range(15)], (4, 4, 1, 1)))
    return net.op("Relu", net.op("Mul", y, net.const([i + 2])))


def sharing(n: int, number: Callable[[int], float], step: Callable[[Net, str, str], str]) -> Net:
    """A chain in which every step reads the same constant, which grows with it."""
    net, y = Net(), "x"
    shared = net.const([number(i) for i in range(n)], (n, 1, 1, 1))
    for _ in range(n):
        y = step(net, y, shared)
    return net.give(y)


def constant_split(n: int) -> Net:
    net, parts = Net(), [f"s{i}" for i in range(n)]
    whole, sizes = net.const(range(n), (n, 1, 1, 1)), net.ints(*[1] * n)
    net.node([whole, sizes], parts, node_tail("Split", axis=0))
    return net.give(net.op("Concat", *(net.op("Pow", "x", part) for part in parts), axis=1))


def sum_of_all(n: int) -> Net:
    net = Net()
    return net.give(net.op("Sum", *(distinct(net, i) for i in range(n))))


def wide_loop(n: int) -> Net:
    net, body, results = Net(), Net("b"), [f"r{i}" for i in range(n)]
    body.take("i", TensorProto.INT64)
    body.give(body.take("go_on", TensorProto.BOOL))
    body.give(*(body.op("Sin", body.take(body.fresh())) for _ in range(n)))
    operands = [net.const([3], (), "q"), "", *["x"] * n]
    net.node(operands, results, node_tail("Loop") + body.as_attribute("body"))
    return net.give(*results)


NETS: dict[str, Callable[[int], Net]] = {
    "chain": lambda n: chain(n, lambda net, y, i: net.op("Sin", y)),
    "chain-of-no-ops": lambda n: chain(n, lambda net, y, i: net.op("Identity", y)),
    "chain-of-scales": lambda n: chain(
        n // 2, lambda net, y, i: net.op("Mul" if i % 2 else "Add", y, net.const([1 + 1 / (i + 1)]))
    ),
    "chain-of-convolutions": lambda n: chain(n // 5, convolution),
    "chain-of-transposes": lambda n: chain(
        n, lambda net, y, i: net.op("Sin", y) if i % 2 else turn(net, y)
    ),
    "chain-behind-a-transpose": lambda n: chain(
        n, lambda net, y, i: net.op("Sin", y) if 0 < i < n - 1 else turn(net, y)
    ),
    "chain-of-concats": lambda n: chain(n, lambda net, y, i: net.op("Concat", y, "x", axis=1)),
    "chain-of-reshapes": lambda n: chain(
        n // 2, lambda net, y, i: net.op("Reshape", y, net.ints(-1, 2 << i % 3))
    ),
    "chain-of-shapes": lambda n: chain(
        n // 3, lambda net, y, i: net.op("Reshape", net.op("Sin", y), net.op("Shape", y))
    ),
    "shape-arithmetic": shape_arithmetic,
    "equal-names": lambda n: chain(n, lambda net, y, i: net.op("Sin", y, name="same")),
    "many-inputs": lambda n: fan(n, lambda net, i: net.take(f"x{i}", TensorProto.FLOAT, *SHAPE)),
    "many-outputs": lambda n: fan(n // 2, distinct, joined=False),
    "equal-outputs": lambda n: fan(n // 2, lambda net, i: net.op("Sin", "x"), joined=False),
    "many-functions": lambda n: functions(n // 2),
    "fan-out": lambda n: fan(n // 2, lambda net, i: net.op("Mul", "x", net.const([i + 2]))),
    "concat-of-equal-nodes": lambda n: fan(n, lambda net, i: net.op("Sin", "x")),
    "concat-of-transposes": lambda n: fan(n // 2, lambda net, i: turn(net, distinct(net, i))),
    "concat-of-products": lambda n: fan(
        n // 2, lambda net, i: net.op("MatMul", "x", net.const([i, 1, 2, 3], (2, 2)))
    ),
    "concat-of-slices": lambda n: fan(
        n // 4, lambda net, i: net.op("Slice", "x", net.ints(i), net.ints(i + 1), net.ints(0))
    ),
    "concat-of-constants": lambda n: fan(n, lambda net, i: net.const([i] * 16, SHAPE)),
    "many-constants": lambda n: chain(
        n // 2, lambda net, y, i: net.op("Pow", y, net.const(range(i, i + 16), SHAPE))
    ),
    "equal-constants": lambda n: chain(n // 20, lambda net, y, i: net.op("Pow", y, near(net, 0))),
    "alike-constants": lambda n: chain(n // 20, lambda net, y, i: net.op("Pow", y, near(net, i))),
    "constant-concats": lambda n: constant_chain(
        n // 2, lambda net, y, i: net.op("Concat", y, net.const([i], (1, 1, 1, 1)), axis=0)
    ),
    "constant-arithmetic": lambda n: constant_chain(n, lambda net, y, i: net.op("Sin", y), n),
    "split-to-transposes": lambda n: split(n, turn),
    "split-to-a-concat": lambda n: split(n, lambda net, y: net.op("Relu", y)),
    "split-to-no-ops": lambda n: split(n // 2, lambda net, y: net.op("Mul", y, net.const([1]))),
    "split-to-fusions": lambda n: split(
        n // 2, lambda net, y: net.op("Mul", y, net.op("Sigmoid", y))
    ),
    "split-to-concats": lambda n: split(n, lambda net, y: net.op("Concat", y, y, axis=1)),
    "split-to-round-trips": lambda n: split(n // 2, lambda net, y: turn(net, turn(net, y))),
    "split-to-reshapes": lambda n: split(
        n // 2, lambda net, y: net.op("Reshape", y, net.op("Shape", y))
    ),
    "nested-bodies": lambda n: chain(n // 64, lambda net, y, i: choice(net, y, 8)),
    "many-loops": lambda n: chain(n // 32, lambda net, y, i: loop(net, y)),
    "one-wide-loop": lambda n: wide_loop(n // 4),
    "constant-split": lambda n: constant_split(n // 2),
    "constant-reductions": lambda n: sharing(
        n // 2, float, lambda net, y, k: net.op("Pow", y, net.op("ReduceMax", k))
    ),
    "shared-ones": lambda n: sharing(n, lambda i: i < n - 1, lambda net, y, k: net.op("Mul", y, k)),
    "shared-scale": lambda n: sharing(
        n // 2, float, lambda net, y, k: net.op("Relu", net.op("Mul", y, k))
    ),
    "sum-of-all": lambda n: sum_of_all(n // 2),
    "chain-of-casts": lambda n: chain(n, lambda net, y, i: net.op("Cast", y, to=(11, 1)[i % 2])),
    "chain-of-pads": lambda n: chain(
        n // 2, lambda net, y, i: net.op("Pad", y, net.ints(0, 0, 0, 1, 0, 0, 0, 1))
    ),
    "chain-of-sums": lambda n: chain(n, lambda net, y, i: net.op("Add", y, y if i % 2 else "x")),
    "chain-of-products": lambda n: chain(
        n, lambda net, y, i: net.op("Mul", y, y if i % 2 else "x")
    ),
    "chain-of-layers": lambda n: chain(
        n // 2, lambda net, y, i: net.op("MatMul", y, net.const([i, 1, 2, 3], (2, 2)))
    ),
    "concat-of-convolutions": lambda n: fan(n // 5, lambda net, i: convolution(net, "x", i)),
    "concat-of-shapes": lambda n: fan(
        n // 3, lambda net, i: net.op("Reshape", distinct(net, i), net.op("Shape", "x"))
    ),
    "concat-of-gathers": lambda n: fan(n // 2, lambda net, i: net.op("Gather", "x", net.ints(i))),
    "many-captures": lambda n: captures(n // 2, 100),
    "one-wide-branch": lambda n: captures(n // 2, n // 2),
}
