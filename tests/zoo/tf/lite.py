"""Writes TensorFlow Lite cases, with the answers of the interpreter's reference kernels.

Converts a network's SavedModel case: python -m zoo.tf.lite FOLDER SAVED_CASE
"""

import json
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import tensorflow as tf

from zoo.tf.cases import describe

MODEL = "model.tflite"


def write_model(folder: Path, model: bytes, *arrays: Any, steps: int = 0) -> None:
    """`steps` is by how many quantization steps an output may differ from the integer kernels'."""
    interpreter = tf.lite.Interpreter(
        model_content=model,
        experimental_op_resolver_type=tf.lite.experimental.OpResolverType.BUILTIN_REF,
    )
    ports = sorted(interpreter.get_input_details(), key=lambda port: port["name"])
    inputs = {}
    for port, array in zip(ports, arrays, strict=True):
        scale, zero = port["quantization"]
        if scale and np.asarray(array).dtype.kind == "f":
            limits = np.iinfo(port["dtype"])
            array = np.round(array / scale + zero).clip(limits.min, limits.max)
        inputs[port["name"]] = np.asarray(array, port["dtype"])
        interpreter.resize_tensor_input(port["index"], np.shape(array))
    interpreter.allocate_tensors()
    for port in ports:
        interpreter.set_tensor(port["index"], inputs[port["name"]])
    interpreter.invoke()

    outputs = interpreter.get_output_details()
    describe(
        folder, MODEL, inputs, {y["name"]: interpreter.get_tensor(y["index"]) for y in outputs}
    )
    (folder / MODEL).write_bytes(model)
    if steps:
        allow(folder, steps)


def allow(folder: Path, tolerance: float) -> None:
    path = folder / "case.json"
    path.write_text(
        json.dumps(json.loads(path.read_text()) | {"tolerance": tolerance}, indent=2) + "\n"
    )


def convert(
    function: Callable[..., Any], *arrays: Any, mode: str = "float", free: bool = False
) -> bytes:
    """`mode` is float, f16, dynamic, int8, uint8 or int16. `free` leaves the first axis open."""
    inputs = [np.asarray(x) for x in arrays]
    specs = [
        tf.TensorSpec((None, *x.shape[1:]) if free and x.ndim else x.shape, x.dtype, f"x{i}")
        for i, x in enumerate(inputs)
    ]
    traced = tf.function(function, autograph=False).get_concrete_function(*specs)
    converter = tf.lite.TFLiteConverter.from_concrete_functions([traced])
    if mode != "float":
        converter.optimizations = [tf.lite.Optimize.DEFAULT]
    if mode == "f16":
        converter.target_spec.supported_types = [tf.float16]
    if "int" in mode:
        converter.representative_dataset = lambda: [inputs]
        converter.inference_input_type = converter.inference_output_type = tf.as_dtype(mode)
    if mode == "int16":
        sets = tf.lite.OpsSet
        converter.target_spec.supported_ops = [
            sets.EXPERIMENTAL_TFLITE_BUILTINS_ACTIVATIONS_INT16_WEIGHTS_INT8
        ]
    return converter.convert()


if __name__ == "__main__":
    saved = Path(sys.argv[2])
    with np.load(saved / "inputs.npz") as fed:
        model = tf.lite.TFLiteConverter.from_saved_model(str(saved / "model")).convert()
        write_model(Path(sys.argv[1]), model, *fed.values())
