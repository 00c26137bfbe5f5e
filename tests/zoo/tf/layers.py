"""Keras' layers as SavedModels of both versions: python -m zoo.tf.layers FOLDER"""

import sys
from pathlib import Path

import keras
import tf_keras

import tensorflow as tf
from zoo.tf.applications import save
from zoo.tf.cases import ints, real


def chain(*steps):
    def apply(x):
        for step in steps:
            x = step(x)
        return x

    return apply


def recipes(n):
    """The samples and the function of each network, for the layers module `n`."""
    images, steps, words = real(4, 8, 10, 4), real(4, 7, 6), ints(4, 7, low=0, high=4)
    yield (
        "upsampling",
        images,
        chain(
            n.Conv2DTranspose(4, 3, 2, "same"),
            n.UpSampling2D(2),
            n.Cropping2D(((1, 2), (0, 3))),
            n.UpSampling2D((1, 2), interpolation="bilinear"),
            n.ZeroPadding2D(1),
            n.PReLU(shared_axes=[1, 2]),
        ),
    )
    yield (
        "separable",
        images,
        chain(
            n.SeparableConv2D(6, 3, padding="same", dilation_rate=2),
            n.Conv2D(4, 3, groups=2),
            n.GroupNormalization(2),
            n.ELU(),
            n.AveragePooling2D(2, padding="same"),
            n.GlobalMaxPooling2D(),
        ),
    )
    yield (
        "preprocessing",
        images,
        chain(
            n.Rescaling(0.5, 1),
            n.Resizing(11, 9),
            n.CenterCrop(6, 6),
            n.SpatialDropout2D(0.5),
            n.Normalization(mean=1, variance=2),
            n.GaussianNoise(1),
            n.Permute((3, 1, 2)),
            n.UnitNormalization(),
        ),
    )
    yield (
        "temporal",
        steps,
        chain(
            n.Conv1D(4, 3, padding="causal", dilation_rate=2, activation="gelu"),
            n.MaxPooling1D(),
            n.Conv1DTranspose(3, 2, 2),
            n.TimeDistributed(n.Dense(5, "softmax")),
            n.UpSampling1D(),
            n.Flatten(),
            n.RepeatVector(2),
        ),
    )
    yield (
        "volumes",
        real(4, 3, 6, 6, 2),
        chain(
            n.Conv3D(3, 2, padding="same"),
            n.MaxPooling3D((1, 2, 2)),
            n.ConvLSTM2D(2, 3, padding="same"),
        ),
    )
    yield (
        "attention",
        steps,
        lambda x: n.LayerNormalization()(
            n.Attention()([x, x]) + n.MultiHeadAttention(2, 4)(x, x, use_causal_mask=True)
        ),
    )
    yield (
        "masked",
        words,
        chain(
            n.Embedding(4, 5, mask_zero=True),
            n.Bidirectional(n.LSTM(3, return_sequences=True)),
            n.GRU(2),
        ),
    )
    yield "states", steps, lambda x: n.LSTM(3, return_state=True, activation="relu")(x)
    yield "cells", steps, n.RNN([n.LSTMCell(3), n.GRUCell(2)], return_sequences=True)
    yield "unrolled", steps, n.GRU(3, unroll=True)
    yield (
        "activations",
        steps,
        lambda x: [
            n.Activation(name)(x * 3)
            for name in ("selu", "swish", "mish", "softsign", "hard_sigmoid", "exponential")
        ],
    )


if __name__ == "__main__":
    for version, k in ("keras2", tf_keras), ("keras3", keras):
        k.utils.set_random_seed(0)
        for name, samples, network in recipes(k.layers):
            x = k.Input(samples.shape[1:], dtype=tf.as_dtype(samples.dtype).name)
            save(k.Model(x, network(x)), Path(sys.argv[1]) / f"{version}-{name}", samples)
