"""Writes TensorFlow Lite cases, with the answers of the interpreter's reference kernels.

Makes a Keras network into a case: python -m zoo.tf.lite FOLDER NAME
"""

import json
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import keras
import numpy as np
import tf_keras
from tensorflow.lite.python import schema_py_generated as schema

import tensorflow as tf
import zoo.tf
from zoo.tf import applications
from zoo.tf.cases import describe
from zoo.tf.lite_built import unpack

MODEL = "model.tflite"

# The integer kernels round ties, and their fixed-point factors, in ways of their own: that is a
# step. With 16 bits they also take exponentials from tables. For dynamic-range weights the
# interpreter rounds activations to 8 bits, which the IR does not.
STEPS = {"int8": 1, "uint8": 1, "int16": 16}
DYNAMIC_SHARE = 0.02


def load(model: bytes) -> Any:
    """The optimized kernels stand in where the reference ones lack an op or a version, and for
    local response normalization, whose reference kernel ends its window a channel early."""
    kernels = tf.lite.experimental.OpResolverType
    interpret = partial(tf.lite.Interpreter, model_content=model)
    codes = {code.builtinCode for code in unpack(model).operatorCodes}
    if schema.BuiltinOperator.LOCAL_RESPONSE_NORMALIZATION not in codes:
        with suppress(ValueError):
            return interpret(experimental_op_resolver_type=kernels.BUILTIN_REF)
    return interpret(experimental_op_resolver_type=kernels.BUILTIN_WITHOUT_DEFAULT_DELEGATES)


def write_model(folder: Path, model: bytes, *arrays: Any, mode: str = "float") -> None:
    """A model with a state also gets third.npz, the answer to its third inference."""
    interpreter = load(model)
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

    def invoke() -> dict[str, Any]:
        for port in ports:
            interpreter.set_tensor(port["index"], inputs[port["name"]])
        interpreter.invoke()
        return {
            y["name"]: interpreter.get_tensor(y["index"]) for y in interpreter.get_output_details()
        }

    expected = invoke()
    describe(folder, MODEL, inputs, expected)
    (folder / MODEL).write_bytes(model)
    if any(tensor.isVariable for tensor in unpack(model).subgraphs[0].tensors):
        invoke()
        np.savez_compressed(folder / "third.npz", **invoke())
    if mode == "dynamic":
        allow(folder, DYNAMIC_SHARE * max(float(abs(y).max()) for y in expected.values()))
    elif mode in STEPS:
        allow(folder, STEPS[mode])


def allow(folder: Path, tolerance: float) -> None:
    path = folder / "case.json"
    path.write_text(
        json.dumps(json.loads(path.read_text()) | {"tolerance": tolerance}, indent=2) + "\n"
    )


def convert(function: Callable[..., Any], *arrays: Any, mode: str = "float") -> bytes:
    """`mode` is float, f16, dynamic, int8, uint8, int16 or sparse."""
    inputs = [np.asarray(x) for x in arrays]
    specs = [tf.TensorSpec(x.shape, x.dtype, f"x{i}") for i, x in enumerate(inputs)]
    traced = tf.function(lambda *x: function(*x), autograph=False).get_concrete_function(*specs)
    return quantize(tf.lite.TFLiteConverter.from_concrete_functions([traced]), inputs, mode)


def convert_keras(model: Any, x: np.ndarray, mode: str = "float") -> bytes:
    """The converter takes recurrent layers only at a fixed batch."""
    k = keras if isinstance(model, keras.Model) else tf_keras
    steps = k.Input(x.shape[1:], len(x), name="x")
    return quantize(
        tf.lite.TFLiteConverter.from_keras_model(k.Model(steps, model(steps))), [x], mode
    )


def quantize(converter: Any, inputs: list[np.ndarray], mode: str) -> bytes:
    if mode != "float":
        converter.optimizations = [tf.lite.Optimize.DEFAULT]
    if mode == "sparse":
        converter.optimizations = [tf.lite.Optimize.EXPERIMENTAL_SPARSITY]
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


def main(folder: Path, name: str) -> None:
    with np.load(zoo.tf.network(name) / "saved" / "inputs.npz") as fed:
        (x,) = fed.values()
    if name in zoo.tf.RECURRENT_NETWORKS:
        model = convert_keras(applications.build(name), x)
    else:
        saved = zoo.tf.network(name) / "saved" / "model"
        model = tf.lite.TFLiteConverter.from_saved_model(str(saved)).convert()
    write_model(folder, model, x)


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2])
