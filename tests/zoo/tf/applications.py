"""Makes a Keras network into cases: python -m zoo.tf.applications FOLDER NAME"""

import sys
from pathlib import Path
from typing import Any

import keras
import numpy as np
import tf_keras
from tensorflow.python.framework.convert_to_constants import convert_variables_to_constants_v2

import tensorflow as tf
from zoo.tf.cases import describe, real, write_signature

APPLICATIONS = {
    "mobilenet-v2": "MobileNetV2",
    "mobilenet-v3": "MobileNetV3Small",
    "resnet50": "ResNet50",
    "inception-v3": "InceptionV3",
    "efficientnet-b0": "EfficientNetB0",
    "efficientnet-v2": "EfficientNetV2B0",
    "densenet": "DenseNet121",
    "xception": "Xception",
    "convnext": "ConvNeXtTiny",
}


def shufflenet(k: Any) -> Any:
    """ShuffleNet v2, with the channel shuffle written as its TensorFlow ports write it."""
    layers = k.layers

    def conv(x: Any, filters: int, size: int = 1, strides: int = 1) -> Any:
        x = layers.Conv2D(filters, size, strides, "same", use_bias=False)(x)
        return layers.ReLU()(layers.BatchNormalization()(x))

    def depthwise(x: Any, strides: int) -> Any:
        x = layers.DepthwiseConv2D(3, strides, "same", use_bias=False)(x)
        return layers.BatchNormalization()(x)

    def unit(x: Any, half: int, strides: int) -> Any:
        if strides == 1:
            left, right = x[..., :half], x[..., half:]
        else:
            left, right = conv(depthwise(x, strides), half), x
        x = layers.Concatenate()([left, conv(depthwise(conv(right, half), strides), half)])
        space = tuple(x.shape[1:3])
        x = layers.Permute((1, 2, 4, 3))(layers.Reshape((*space, 2, half))(x))
        return layers.Reshape((*space, 2 * half))(x)

    image = k.Input((224, 224, 3))
    x = layers.MaxPool2D(3, 2, "same")(conv(image, 24, 3, 2))
    for half, repeats in (58, 4), (116, 8), (232, 4):
        for i in range(repeats):
            x = unit(x, half, 2 if i == 0 else 1)
    return k.Model(image, layers.Dense(1000)(layers.GlobalAveragePooling2D()(conv(x, 1024))))


def stack(k: Any, cell: Any) -> Any:
    steps = k.Input((None, 40))
    x = k.layers.Bidirectional(cell(96, return_sequences=True))(steps)
    x = cell(64)(cell(128, return_sequences=True)(x))
    return k.Model(steps, k.layers.Dense(10)(x))


def build(name: str) -> Any:
    version, architecture = name.split("-", 1)
    k = {"keras2": tf_keras, "keras3": keras}[version]
    k.utils.set_random_seed(0)
    if architecture in APPLICATIONS:
        return getattr(k.applications, APPLICATIONS[architecture])(
            weights=None, classifier_activation=None
        )
    if architecture == "shufflenet":
        return shufflenet(k)
    return stack(k, getattr(k.layers, architecture.upper()))


def roughen(model: Any, calibration: np.ndarray) -> None:
    """Leaves no weight at its uniform first value, and gives the norms real statistics."""
    for variable in model.trainable_variables:
        value = variable.numpy()
        if value.min() == value.max():
            low, high = (-0.2, 0.2) if value.max() == 0 else (0.5, 1.2)
            variable.assign(real(*value.shape, low=low, high=high))

    norms = [layer for layer in model.layers if hasattr(layer, "moving_variance")]
    for norm in norms:
        norm.momentum = 0.0
    model(calibration, training=True)
    for norm in norms:
        # A channel that happened to be constant must not amplify rounding errors.
        variance = norm.moving_variance.numpy()
        norm.moving_variance.assign(variance + variance.mean() / 50)


def save(model: Any, folder: Path, samples: np.ndarray) -> Any:
    """Writes the case of a SavedModel, which is fed the last two samples."""
    roughen(model, samples[:-2])
    if isinstance(model, keras.Model):
        model.export(folder / "model", verbose=False)
    else:
        tf.saved_model.save(model, str(folder / "model"))
    return write_signature(folder, samples[-2:])


def freeze(loaded: Any, folder: Path, x: np.ndarray) -> None:
    function = convert_variables_to_constants_v2(loaded.signatures["serving_default"])
    tf.io.write_graph(function.graph.as_graph_def(), str(folder), "model.pb", as_text=False)
    results = tf.nest.flatten(function(tf.constant(x)))
    expected = {output.name: y.numpy() for output, y in zip(function.outputs, results, strict=True)}
    describe(folder, "model.pb", {function.inputs[0].name: x}, expected)


def main(folder: Path, name: str) -> None:
    model = build(name)
    shape = [size or 97 for size in model.input_shape[1:]]
    samples = real(6, *shape, low=0, high=255 if len(shape) == 3 else 1)
    freeze(save(model, folder / "saved", samples), folder / "frozen", samples[-2:])


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2])
