"""What ten times the nodes cost, in the shapes of graph that invite a quadratic step."""

from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import onnx
from onnx import helper, numpy_helper

from bench import Options, Table, interleave, megabytes, mop_convert, scratch, seconds, times

FEW, MANY = 10_000, 100_000
SHAPE = [1, 4, 2, 2]


class Net:
    """An ONNX graph of one input, whose methods return the name of what they add."""

    def __init__(self, prefix: str = "v") -> None:
        self.graph = onnx.GraphProto(name=prefix)

    def op(self, kind: str, *operands: str, name: str = "", **attributes: object) -> str:
        result = f"{self.graph.name}{len(self.graph.node)}"
        self.graph.node.append(helper.make_node(kind, operands, [result], name, **attributes))  # type: ignore[arg-type]
        return result

    def const(self, value: object, dtype: type = np.float32) -> str:
        name = f"k{len(self.graph.initializer)}"
        self.graph.initializer.append(numpy_helper.from_array(np.array(value, dtype), name))
        return name

    def give(self, *names: str) -> onnx.GraphProto:
        self.graph.output.extend(onnx.ValueInfoProto(name=name) for name in names)
        return self.graph


def chain(n: int, step: Callable[[Net, str, int], str]) -> onnx.GraphProto:
    net, y = Net(), "x"
    for i in range(n):
        y = step(net, y, i)
    return net.give(y)


def fan(n: int, branch: Callable[[Net, int], str], *, joined: bool = True) -> onnx.GraphProto:
    net = Net()
    parts = [branch(net, i) for i in range(n)]
    return net.give(net.op("Concat", *parts, axis=1)) if joined else net.give(*parts)


def turn(net: Net, y: str) -> str:
    return net.op("Transpose", y, perm=[0, 1, 3, 2])


def choice(net: Net, y: str, depth: int) -> str:
    then, otherwise = (Net(f"{net.graph.name}{len(net.graph.node)}{side}") for side in "te")
    inner = choice(then, y, depth - 1) if depth > 1 else then.op("Sin", y)
    other = otherwise.give(otherwise.op("Cos", y))
    return net.op("If", "c", then_branch=then.give(inner), else_branch=other)


def piece(net: Net, i: int) -> str:
    return net.op("Slice", "x", *(net.const([k], np.int64) for k in (i, i + 1, 0)))


def split(n: int, branch: Callable[[Net, str], str]) -> onnx.GraphProto:
    net, parts = Net(), [f"s{i}" for i in range(n)]
    net.graph.node.append(helper.make_node("Split", [turn(net, "x")], parts, axis=0))
    return net.give(net.op("Concat", *(branch(net, part) for part in parts), axis=1))


def swish(net: Net, y: str) -> str:
    return net.op("Mul", y, net.op("Sigmoid", y))


GRAPHS: dict[str, Callable[[int], onnx.GraphProto]] = {
    "chain": lambda n: chain(n, lambda net, y, i: net.op("Sin", y)),
    "chain of no-ops": lambda n: chain(n, lambda net, y, i: net.op("Identity", y)),
    "chain of scales": lambda n: chain(
        n, lambda net, y, i: net.op("Mul" if i % 2 else "Add", y, net.const(1 + 1 / (i + 1)))
    ),
    "chain of transposes": lambda n: chain(
        n, lambda net, y, i: net.op("Sin", y) if i % 2 else turn(net, y)
    ),
    "chain behind a transpose": lambda n: chain(
        n, lambda net, y, i: net.op("Sin", y) if 0 < i < n - 1 else turn(net, y)
    ),
    "chain of Concats": lambda n: chain(n, lambda net, y, i: net.op("Concat", y, "x", axis=1)),
    "equal names": lambda n: chain(n, lambda net, y, i: net.op("Sin", y, name="same")),
    "fan-out to outputs": lambda n: fan(
        n, lambda net, i: net.op("Elu", "x", alpha=i + 1.0), joined=False
    ),
    "equal outputs": lambda n: fan(n, lambda net, i: net.op("Sin", "x"), joined=False),
    "fan-out to a Concat": lambda n: fan(n, lambda net, i: net.op("Mul", "x", net.const(i + 2))),
    "Concat of equal nodes": lambda n: fan(n, lambda net, i: net.op("Sin", "x")),
    "Concat of transposes": lambda n: fan(
        n // 2, lambda net, i: turn(net, net.op("Elu", "x", alpha=i + 1.0))
    ),
    "Concat of products": lambda n: fan(
        n, lambda net, i: net.op("MatMul", "x", net.const([[i, 1], [2, 3]]))
    ),
    "Concat of slices": lambda n: fan(n // 4, piece),
    "Concat of constants": lambda n: fan(n, lambda net, i: net.const(np.full(SHAPE, i))),
    "many constants": lambda n: chain(
        n, lambda net, y, i: net.op("Pow", y, net.const(np.arange(16).reshape(SHAPE) + i))
    ),
    "Split to transposes": lambda n: split(n, turn),
    "Split to a Concat": lambda n: split(n, lambda net, y: net.op("Relu", y)),
    "Split to no-ops": lambda n: split(n, lambda net, y: net.op("Mul", y, net.const(1))),
    "Split to fusions": lambda n: split(n // 2, swish),
    "Split to Concats": lambda n: split(n, lambda net, y: net.op("Concat", y, y, axis=1)),
    "Split to round trips": lambda n: split(n // 2, lambda net, y: turn(net, turn(net, y))),
    "Split to reshapes": lambda n: split(
        n // 2, lambda net, y: net.op("Reshape", y, net.op("Shape", y))
    ),
    "nested bodies": lambda n: chain(n // 16, lambda net, y, i: choice(net, y, 8)),
}


def write(body: onnx.GraphProto, path: Path) -> Path:
    body.input.append(helper.make_tensor_value_info("x", onnx.TensorProto.FLOAT, ["N", *SHAPE[1:]]))
    body.input.append(helper.make_tensor_value_info("c", onnx.TensorProto.BOOL, []))
    onnx.save(helper.make_model(body, opset_imports=[helper.make_opsetid("", 17)]), path)
    return path


def run(options: Options) -> Iterator[Table]:
    header = ["Graph", f"{FEW:,} nodes", f"{MANY:,} nodes", "Time", "Peak RSS", "Memory"]
    table = Table("Ten times the nodes", header)
    for name, make in GRAPHS.items():
        with scratch() as folder:
            commands = {
                str(n): mop_convert(write(make(n), folder / f"{n}.onnx")) for n in (FEW, MANY)
            }
            few, many = interleave(commands, options.repeats).values()
        table.add(
            name,
            seconds(few.seconds),
            seconds(many.seconds),
            times(many.seconds / few.seconds),
            megabytes(many.peak_rss),
            times(many.peak_rss / few.peak_rss),
        )
    yield table
