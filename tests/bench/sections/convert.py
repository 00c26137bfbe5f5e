"""The time and memory that a conversion takes, beside ovc, its bare engine and cp."""

from collections import defaultdict
from collections.abc import Iterator
from statistics import geometric_mean

import bench
from bench import Options, Table, megabytes, seconds, times
from bench.models import BUDGET, budget

MODELS = (
    "sample",
    "bilstm",
    "shufflenet-v2",
    "mobilevit",
    "llama-80-layers",
    "mobilenet-v3",
    "densenet-dynamo",
    "piper",
    "minilm",
    "resnet50",
    "convnext-dynamo",
    "detr",
    "whisper",
    "bert-base",
    "vgg16",
    "gpt2-dynamo",
    "external-4gb",
)
HEADER = ("Model", "Size", "Nodes", "Mop", "cp", "Budget", "Engine", "ovc")
RATIOS = ("Engine / Mop", "ovc / Mop")


def compare(title: str, options: Options, *, half: bool) -> Table:
    table = Table(title, (*HEADER, *RATIOS, "Mop RSS", "ovc RSS"))
    ratios = defaultdict(list)
    for name, model in options.models(*MODELS):
        nodes = model.count_nodes()
        commands = {
            "mop": bench.mop_convert(model.path, f"--compress_to_fp16={half}"),
            "cp": model.copy(),
            "engine": bench.engine(model.path, half=half),
            "ovc": bench.ovc(model.path, half=half),
        }
        mop, cp, engine, ovc = bench.interleave(commands, options.repeats).values()
        allowed = budget(cp.seconds, nodes)
        for peer, measured in ("the engine", engine), ("ovc", ovc):
            ratios[peer].append(measured.seconds / mop.seconds)
        table.add(
            name,
            megabytes(cp.written),
            f"{nodes:,}",
            seconds(mop.seconds),
            seconds(cp.seconds),
            seconds(allowed) + (" (missed)" if mop.seconds > allowed else ""),
            seconds(engine.seconds),
            seconds(ovc.seconds),
            *(times(column[-1]) for column in ratios.values()),
            megabytes(mop.peak_rss),
            megabytes(ovc.peak_rss),
        )
    means = (
        f"{times(geometric_mean(column))} as fast as {peer}" for peer, column in ratios.items()
    )
    table.note = (
        f"Mop is {' and '.join(means)} (geometric means). The engine is read_model and save_model,"
        f" timed after Python's imports. {BUDGET}"
    )
    return table


def run(options: Options) -> Iterator[Table]:
    yield compare("Conversion", options, half=False)
    yield compare("Conversion with FP16 weights", options, half=True)
