"""ONNX models from Python expressions, such as `Relu(conv(image))`, on inputs of usual sizes."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import onnx
from onnx import helper

from harness import graph, rand

OPSET = 21
STEP = 0.02
# The sizes, of which those in a string may be dynamic; the type; and the range of the numbers.
INPUTS: dict[str, tuple[tuple[int | str, ...], type, float, float]] = {
    "image": (("1", 64, "56", "56"), np.float32, -2, 2),
    "other": (("1", 64, "56", "56"), np.float32, -2, 2),
    "positive": (("1", 64, "56", "56"), np.float32, 0.5, 1.5),
    "pixels": (("1", 3, "224", "224"), np.uint8, 0, 256),
    "sound": (("1", 64, "2000"), np.float32, -1, 1),
    "tokens": (("1", "128", 384), np.float32, -2, 2),
    "heads": (("1", 6, "128", 64), np.float32, -1, 1),
    "scores": (("1", 6, "128", "128"), np.float32, -5, 5),
    "steps": (("50", "1", 128), np.float32, -1, 1),
    "logits": (("4", 20000), np.float32, -9, 9),
    "ids": (("4", "2048"), np.int64, 0, 100),
    "boxes": (("1", "500", 4), np.float32, 0, 1),
}


def weights(*sizes: int) -> np.ndarray:
    return rand(*sizes, low=-0.1, high=0.1)


def integers(*sizes: int, top: int = 127) -> np.ndarray:
    """Bell-shaped as trained weights are, with one scale for all."""
    bell = sum(rand(*sizes) for _ in range(6))
    return np.asarray(np.round(bell * top / np.abs(bell).max()), np.int8)


class Expression(dict[str, Any]):
    """The names that an expression can use. Tensors are their names, and ops add nodes."""

    def __init__(self, text: str) -> None:
        super().__init__(onnx.TensorProto.DataType.items(), np=np, W=weights, integers=integers)
        self.update(conv=self.conv, dense=self.dense, Q=self.through_bytes, B=self.stored_as_bytes)
        self.nodes: list[onnx.NodeProto] = []
        self.constants: dict[str, Any] = {}
        self.inputs: dict[str, np.ndarray] = {}
        result = eval(text, {}, self)
        self.outputs = [result] if isinstance(result, str) else result

    def __missing__(self, name: str) -> str | Callable[..., Any]:
        if onnx.defs.has(name):
            return partial(self.add, name)
        sizes, dtype, low, high = INPUTS[name]
        self.inputs[name] = rand(*map(int, sizes), dtype=dtype, low=low, high=high)
        return name

    def operand(self, value: Any) -> str:
        if value is None or isinstance(value, str):
            return value or ""
        self.constants[name := f"c{len(self.constants)}"] = value
        return name

    def add(self, op: str, *operands: Any, outputs: int = 1, **attributes: Any) -> Any:
        names = [f"y{len(self.nodes)}_{i}" for i in range(outputs)]
        self.nodes.append(helper.make_node(op, map(self.operand, operands), names, **attributes))
        return names if outputs > 1 else names[0]

    def conv(self, x: str) -> str:
        return self.add("Conv", x, weights(64, 64, 1, 1), weights(64))

    def dense(self, x: str) -> str:
        return self.add("Add", self.add("MatMul", x, weights(384, 384)), weights(384))

    def through_bytes(self, x: str, zero: Any = None) -> str:
        grid = (STEP, np.uint8(100) if zero is None else zero)
        return self.add("DequantizeLinear", self.add("QuantizeLinear", x, *grid), *grid)

    def stored_as_bytes(self, *sizes: int, top: int = 127) -> str:
        return self.add("DequantizeLinear", integers(*sizes, top=top), 0.0005, np.int8(0))

    def model(self, dynamic: bool) -> onnx.ModelProto:
        model = graph(f"() => ({', '.join(self.outputs)}) {{}}", OPSET, **self.constants)
        model.graph.node.extend(self.nodes)
        for name, array in self.inputs.items():
            sizes = [f"n{n}" if dynamic and isinstance(n, str) else int(n) for n in INPUTS[name][0]]
            dtype = helper.np_dtype_to_tensor_dtype(array.dtype)
            model.graph.input.append(helper.make_tensor_value_info(name, dtype, sizes))
        return model
