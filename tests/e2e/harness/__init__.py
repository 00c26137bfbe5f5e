"""Converts models with the real programs and judges the result on the real runtime.

model = graph("(float[N,3] x) => (y) { t = MatMul(x, w)  y = Relu(t) }", w=rand(3, 4))
ir = check(model)  # converted, run on OpenVINO and compared with ONNX Runtime
assert ir.layers == {"MatMul": 1, "ReLU": 1}

check(single("Softmax", rand(2, 3, 4), axis=1, opset=11))
check(model, "--compress_to_fp16", relative=HALF)
check(model, pipeline="parse ! middle disable=gemm-resolver ! back")
assert_outputs(convert("net.pb", "--batch=2").infer({"x": x}), {"y": y})
assert "Frobnicate" in refusal(single("Frobnicate", rand(2)))
"""

import os

# The runtimes read these as they load, here and in every process that we start.
os.environ["OPENVINO_TELEMETRY_OPTOUT"] = "1"
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

from harness.cases import Case
from harness.compare import HALF, SINGLE, assert_close, assert_outputs, check
from harness.graphs import graph, rand, reference, sample_inputs, single
from harness.ir import IR, Arrays
from harness.programs import BUILD, ROOT, convert, has_element, program, refusal, run, save

__all__ = [
    "BUILD",
    "HALF",
    "IR",
    "ROOT",
    "SINGLE",
    "Arrays",
    "Case",
    "assert_close",
    "assert_outputs",
    "check",
    "convert",
    "graph",
    "has_element",
    "program",
    "rand",
    "reference",
    "refusal",
    "run",
    "sample_inputs",
    "save",
    "single",
]
