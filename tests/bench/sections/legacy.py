"""Caffe, MXNet and Kaldi models, beside cp and the Model Optimizer that $MOP_OLD_MO names."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

import bench
from bench import Command, Options, Table, megabytes, seconds, times
from bench.sections.convert import budget
from legacy import networks, tdnnf

HEADER = ("Model", "Size", "Nodes", "Mop", "cp", "Budget", "Mop RSS", "mo", "mo / Mop", "mo RSS")
# What writes each model into an empty folder, and the flags that it needs.
MODELS = {
    "Caffe AlexNet": (networks.alexnet, []),
    "Caffe GoogLeNet": (networks.googlenet, []),
    "MXNet ResNet-50": (networks.resnet50, ["--input_shape=[1,3,224,224]"]),
    "Kaldi TDNN-F": (tdnnf.tdnnf, []),
}


def count_nodes(folder: Path) -> int:
    graphs = (path for path in folder.iterdir() if path.suffix in (".json", ".mdl", ".prototxt"))
    pattern = rb'^layer |"op": "(?!null)|^component-node '
    return sum(len(re.findall(pattern, path.read_bytes(), re.MULTILINE)) for path in graphs)


def compare(model: Path, flags: list[str], nodes: int, repeats: int) -> list[str]:
    commands = {
        "mop": bench.mop_convert(model, *flags),
        "cp": Command(["cp", *model.parent.iterdir(), "."]),
    }
    mop, cp = bench.interleave(commands, repeats).values()
    allowed = budget(cp.seconds, nodes)
    cells = [megabytes(cp.written), f"{nodes:,}", seconds(mop.seconds), seconds(cp.seconds)]
    cells += [seconds(allowed) + (" (missed)" if mop.seconds > allowed else "")]
    cells += [megabytes(mop.peak_rss)]
    if not (program := os.environ.get("MOP_OLD_MO")):
        return [*cells, "-", "-", "-"]

    old = Command([program, "--input_model", model, "--compress_to_fp16=False", *flags])
    mo = bench.interleave({"mo": old}, 1)["mo"]
    return [*cells, seconds(mo.seconds), times(mo.seconds / mop.seconds), megabytes(mo.peak_rss)]


def run(options: Options) -> Iterator[Table]:
    table = Table("Formats that only Model Optimizer read", HEADER)
    for name, (write, flags) in MODELS.items():
        with bench.scratch() as folder:
            model = write(folder)
            table.add(name, *compare(model, flags, count_nodes(folder), options.repeats))
    table.note = "Weights are random. The budget is 1.25 x cp + 5 ms + 5 µs a node."
    yield table
