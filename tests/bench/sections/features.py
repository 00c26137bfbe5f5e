"""Every feature through every interface, ranked by how much longer than cp it takes."""

import shlex
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import onnx

import bench
from bench import CALLERS, Command, Options, Table, megabytes, seconds, times
from bench.models import Model

MODELS = ("mobilevit-dynamo", "deeplab-v3", "swin", "vit-dynamo")
PASSES = "middle ! back"
TO_IR = "irsink location=model.xml"


@dataclass(frozen=True)
class Feature:
    line: str
    """What follows the source, where {middle} is a tensor halfway through the model."""
    flags: str | None = None
    """The same for mop-convert, if it can do this."""


def compression(kind: str) -> Feature:
    line = f"parse ! {PASSES} ! compress type={kind} ! {TO_IR}"
    return Feature(line, f"--compress_weights={kind}")


FEATURES = {
    "plain": Feature(f"parse ! {PASSES} ! {TO_IR}", ""),
    "cutting": Feature(f"parse output={{middle}} ! {PASSES} ! {TO_IR}", "--output={middle}"),
    "static shapes": Feature(
        f"parse input-shape={{shape}} ! middle static-shape=true ! back ! {TO_IR}",
        "--input_shape={shape} --static_shape",
    ),
    "preprocessing": Feature(
        "parse ! preprocess mean=[1,2,3] scale=[4,5,6] reverse-channels=true layout=nchw"
        f" ! {PASSES} ! {TO_IR}",
        "--mean_values=[1,2,3] --scale_values=[4,5,6] --reverse_input_channels --layout=nchw",
    ),
    **{kind: compression(kind) for kind in ("f16", "bf16", "int8", "int4")},
    "onnxsink": Feature(
        "parse ! middle ! onnxback ! onnxsink location=model.onnx", "--output_model=model.onnx"
    ),
    **{
        sink: Feature(f"parse ! {PASSES} ! {sink} location=model.out")
        for sink in ("textsink", "dotsink", "summarysink")
    },
    "tee to f32 and f16": Feature(
        f"parse ! {PASSES} ! tee name=t t. ! queue ! {TO_IR}"
        " t. ! queue ! compress type=f16 ! irsink location=half.xml",
    ),
}


def interfaces(model: Model, feature: Feature, blanks: dict[str, str]) -> dict[str, Command]:
    words = ["filesrc", f"location={model.path}", "!", *shlex.split(feature.line.format(**blanks))]
    flags = None if feature.flags is None else shlex.split(feature.flags.format(**blanks))
    return bench.callers(model.path, words, flags)


def fill_blanks(model: Model) -> dict[str, str]:
    nodes = onnx.load(model.path, load_external_data=False).graph.node
    products = [node for node in nodes if node.op_type in ("Conv", "MatMul", "Gemm")]
    shape = np.load(model.path.with_name("inputs.npz"))
    return {
        "middle": shlex.quote(products[len(products) * 3 // 4].output[0]),
        "shape": ",".join(str(list(array.shape)).replace(" ", "") for array in shape.values()),
    }


def run(options: Options) -> Iterator[Table]:
    table = Table("Features", ("Feature", "Model", *CALLERS, "cp", "Slowest / cp", "Memory"))
    rows = []
    for name, model in options.models(*MODELS):
        blanks = fill_blanks(model)
        for title, feature in FEATURES.items():
            commands = interfaces(model, feature, blanks) | {"cp": model.copy()}
            measured = bench.interleave(commands, options.repeats)
            cp = measured.pop("cp").seconds
            ratio = max(caller.seconds for caller in measured.values()) / cp
            cells = [seconds(measured[c].seconds) if c in measured else "-" for c in CALLERS]
            memory = megabytes(measured["mop-launch"].peak_rss)
            rows.append((ratio, (title, name, *cells, seconds(cp), times(ratio), memory)))
    for _, row in sorted(rows, reverse=True):
        table.add(*row)
    table.note = "The libraries are timed inside their process."
    yield table
