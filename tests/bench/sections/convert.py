"""The time and memory that a conversion takes, beside ovc, its bare engine and cp."""

import statistics
from collections.abc import Iterator
from pathlib import Path

import onnx

import bench
from bench import Options, Table, megabytes, seconds, times

MODELS = ("resnet50", "mobilenet-v3", "shufflenet-v2", "vgg16", "bert-base", "minilm")
HEADER = ("Model", "Size", "Nodes", "Mop", "cp", "Budget", "Engine", "ovc", "Engine / Mop")
HEADER_OF_MEMORY = ("Mop RSS", "Engine RSS", "ovc RSS")


def budget(copying: float, nodes: int) -> float:
    return 1.25 * copying + 5e-3 + 5e-6 * nodes


def compare(title: str, models: list[tuple[str, Path]], repeats: int, *, half: bool) -> Table:
    table = Table(title, HEADER + HEADER_OF_MEMORY)
    ratios = []
    for name, model in models:
        nodes = len(onnx.load(model, load_external_data=False).graph.node)
        commands = {
            "mop": bench.mop_convert(model, f"--compress_to_fp16={half}"),
            "cp": bench.copy(model),
            "engine": bench.engine(model, half=half),
            "ovc": bench.ovc(model, half=half),
        }
        mop, cp, engine, ovc = bench.interleave(commands, repeats).values()
        allowed = budget(cp.seconds, nodes)
        ratios.append(engine.seconds / mop.seconds)
        table.add(
            name,
            megabytes(cp.written),
            f"{nodes:,}",
            seconds(mop.seconds),
            seconds(cp.seconds),
            seconds(allowed) + (" (missed)" if mop.seconds > allowed else ""),
            seconds(engine.seconds),
            seconds(ovc.seconds),
            times(ratios[-1]),
            *(megabytes(contestant.peak_rss) for contestant in (mop, engine, ovc)),
        )
    table.note = (
        f"Mop is {times(statistics.geometric_mean(ratios))} as fast as the engine (geometric mean)."
        " The engine is read_model and save_model, timed after Python's imports. The budget is"
        " 1.25 x cp + 5 ms + 5 µs a node."
    )
    return table


def run(options: Options) -> Iterator[Table]:
    models = list(options.models(*MODELS))
    yield compare("Conversion", models, options.repeats, half=False)
    yield compare("Conversion with FP16 weights", models, options.repeats, half=True)
