"""The time and memory that a conversion takes, beside ovc, its bare engine and cp."""

from collections import defaultdict
from collections.abc import Iterator
from statistics import geometric_mean

import bench
from bench import Options, Table, megabytes, seconds, times

MODELS = (
    "sample",
    "mobilenet-v3",
    "llama-80-layers",
    "piper",
    "resnet50",
    "convnext-dynamo",
    "detr",
    "bert-base",
    "vgg16",
    "gpt2-dynamo",
)
HEADER = ("Model", "Size", "Nodes", "Mop", "cp", "ovc", "Library", "Engine")
RATIOS = ("ovc / Mop", "Engine / library")


def compare(title: str, options: Options, *, half: bool) -> Table:
    table = Table(title, (*HEADER, *RATIOS, "Mop's memory", "ovc's"))
    ratios = defaultdict(list)
    for name, model in options.models(*MODELS):
        nodes = model.count_nodes()
        line = model.line("compress ! " * half + "irsink location=model.xml")
        commands = {
            "Mop": bench.mop_convert(model.path, f"--compress_to_fp16={half}"),
            "cp": model.copy(),
            "library": bench.from_c(*line),
            "engine": bench.engine(model.path, half=half),
            "ovc": bench.ovc(model.path, half=half),
        }
        table.measured[name] = bench.interleave(commands, options.repeats)
        mop, cp, library, engine, ovc = table.measured[name].values()
        ratios["ovc"].append(ovc.seconds / mop.seconds)
        ratios["the engine"].append(engine.seconds / library.seconds)
        table.add(
            name,
            megabytes(cp.written),
            f"{nodes:,}",
            seconds(mop.seconds),
            seconds(cp.seconds),
            seconds(ovc.seconds),
            seconds(library.seconds),
            seconds(engine.seconds),
            *(times(column[-1]) for column in ratios.values()),
            megabytes(mop.peak_rss),
            megabytes(ovc.peak_rss),
        )
    means = (
        f"{times(geometric_mean(column))} as fast as {peer}" for peer, column in ratios.items()
    )
    table.note = (
        f"Mop is {' and '.join(means)} (geometric means). The engine is read_model and save_model,"
        " and the library a launch line in C; both are timed inside their process."
    )
    return table


def run(options: Options) -> Iterator[Table]:
    yield compare("ONNX", options, half=False)
    yield compare("ONNX with FP16 weights", options, half=True)
