"""What the two generators share: inputs, the choice of blocks, and the sizes that are fed."""

import copy
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import onnx

from harness import Arrays, reference
from harness.eager import INVALID
from harness.sweeps import Draw

MAX_ELEMENTS = 6000
MAX_MAGNITUDE = 300
VECTOR, SEQUENCE, IMAGE, VOLUME = 2, 3, 4, 5
WIDTHS = (1, 2, 3, 4, 4, 6, 8, 8, 12, 16)


class Misfit(Exception):
    """The block makes no sense for the value that it was given."""


class Blocks:
    """Functions of a net and a value, each for some ranks of the value."""

    def __init__(self) -> None:
        self.rows: list[tuple[Callable[..., Any], Sequence[int]]] = []

    def __call__(self, *ranks: int) -> Callable[..., Any]:
        def register(function: Callable[..., Any]) -> Callable[..., Any]:
            self.rows.append((function, ranks or range(VECTOR, VOLUME + 1)))
            return function

        return register

    def pick(self, draw: Draw, rank: int) -> Callable[..., Any]:
        return draw.choice([function for function, ranks in self.rows if rank in ranks])


@dataclass
class Plan:
    """The shape of the inputs, and which of its axes are dynamic."""

    shape: list[int]
    dynamic: list[int]
    n_inputs: int
    n_blocks: int
    mutation_rate: float

    @classmethod
    def drawn(cls, draw: Draw) -> "Plan":
        batch, width, side = draw.pick(1, 1, 2, 3), draw.choice(WIDTHS), draw.pick(4, 5, 6, 8)
        shape, lengths = draw.pick(
            *[([batch, width], [])] * 2,
            *[([batch, draw.pick(1, 2, 4, 5, 8), width], [1])] * 5,
            *[([batch, width, side, draw.pick(side, side, 4, 7)], [2, 3])] * 5,
            ([batch, min(width, 4), 2, 4, side], [2, 3, 4]),
        )
        dynamic = draw.pick([], [], [], [0], lengths, [0, *lengths], [0, *lengths])
        return cls(shape, dynamic, draw.pick(1, 1, 2), draw.randint(1, 4), draw.pick(0, 0.1, 0.25))


def check_tame(array: np.ndarray) -> None:
    """Runtimes may differ on NaN and overflow, and large tensors only cost time."""
    is_sized = VECTOR <= array.ndim <= VOLUME and 0 < array.size <= MAX_ELEMENTS
    if not (is_sized and array.dtype == np.float32 and np.abs(array).max() < MAX_MAGNITUDE):
        raise Misfit


def joins_fit(model: onnx.ModelProto, inputs: Arrays) -> bool:
    """ONNX Runtime lets an empty operand of a Concat have any shape. ONNX and PyTorch do not."""
    joins = [node for node in model.graph.node if node.op_type == "Concat"]
    computed = {name for node in model.graph.node for name in node.output}
    operands = computed & {name for node in joins for name in node.input}
    opened = copy.deepcopy(model)
    opened.graph.output.extend(
        onnx.ValueInfoProto(name=name)
        for name in sorted(operands - {value.name for value in model.graph.output})
    )
    values = reference(opened, inputs)
    for node in joins:
        axis = onnx.helper.get_node_attr_value(node, "axis")
        shapes = [values[name].shape for name in node.input if name in operands]
        if len({tuple(np.delete(shape, axis)) for shape in shapes}) > 1:
            return False
    return True


def feed(draw: Draw, plan: Plan, model: onnx.ModelProto, inputs: Arrays) -> Arrays:
    """Inputs that ONNX Runtime accepts: half of the time at other sizes, if the model allows."""
    if plan.dynamic and draw.flag():
        shape = [
            draw.pick(1, size + 1, 2 * size) if axis in plan.dynamic else size
            for axis, size in enumerate(plan.shape)
        ]
        numbers = np.random.default_rng(draw.getrandbits(32))
        others = {name: numbers.uniform(-2, 2, shape).astype("f") for name in inputs}
        try:
            expected = reference(model, others).values()
            if all(y.size and np.isfinite(y).all() for y in expected) and joins_fit(model, others):
                return others
        except INVALID:
            pass
    reference(model, inputs)
    return inputs
