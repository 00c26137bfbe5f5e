"""Writes the small image classifier that `./dev convert` tries: python -m zoo.sample PATH"""

import sys

import numpy as np
import onnx

TEXT = """
<ir_version: 8, opset_import: ["": 17]>
sample (float[batch,3,32,32] image) => (float[batch,10] scores) {
  convolved = Conv <pads = [1, 1, 1, 1]> (image, filters)
  normalized = BatchNormalization (convolved, gain, shift, mean, variance)
  active = Relu (normalized)
  pooled = MaxPool <kernel_shape = [4, 4], strides = [4, 4]> (active)
  features = Flatten (pooled)
  logits = Gemm <transB = 1> (features, matrix, bias)
  scores = Softmax (logits)
}
"""


def model() -> onnx.ModelProto:
    random = np.random.default_rng(0)
    weights = {
        "filters": random.normal(0, 0.2, (16, 3, 3, 3)),
        "gain": random.uniform(0.5, 1.5, 16),
        "shift": random.normal(0, 0.1, 16),
        "mean": random.normal(0, 0.1, 16),
        "variance": random.uniform(0.5, 1.5, 16),
        "matrix": random.normal(0, 0.03, (10, 1024)),
        "bias": random.normal(0, 0.1, 10),
    }
    network = onnx.parser.parse_model(TEXT)
    for name, array in weights.items():
        network.graph.initializer.append(onnx.numpy_helper.from_array(array.astype("f4"), name))
    return network


if __name__ == "__main__":
    onnx.save(model(), sys.argv[1])
