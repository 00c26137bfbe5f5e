"""Each format through each interface, beside cp and OpenVINO's engine or $MOP_OLD_MO."""

import os
from collections.abc import Iterator

import bench
from bench import Command, Options, Table, megabytes, seconds, times
from bench.models import BUDGET, WRITTEN, Model, budget

KERAS = (
    "keras2-gru",
    "keras3-mobilenet-v2",
    "keras3-densenet",
    "keras3-xception",
    "keras3-resnet50",
)
MODELS = (
    *(name + form for form in (".pb", ".saved", ".tflite") for name in KERAS),
    *(name for name in WRITTEN if name != "sample"),
    *(name + form for form in (".xml", ".mop") for name in ("mobilevit", "swin")),
)
CALLERS = ("mop-convert", "mop-launch", "C", "Python")
HEADER = ("Model", "Size", "Nodes", *CALLERS, "cp", "Budget", "RSS", "Peer", "Peer / Mop")


def peer_of(name: str, model: Model) -> Command | None:
    if model.path.suffix == ".mop":
        return None
    if name not in WRITTEN:
        return bench.engine(model.path, half=False)
    if mo := os.environ.get("MOP_OLD_MO"):
        return Command([mo, "--input_model", model.path, "--compress_to_fp16=False", *model.flags])
    return None


def run(options: Options) -> Iterator[Table]:
    table = Table("Formats", HEADER)
    for name, model in options.models(*MODELS):
        nodes, peer = model.count_nodes(), peer_of(name, model)
        words = ["filesrc", f"location={model.path}", "! parse", *model.properties]
        words += ["! middle ! back ! irsink location=model.xml"]
        commands = {
            "mop-convert": bench.mop_convert(model.path, *model.flags),
            "mop-launch": bench.mop_launch(*words),
            "C": bench.from_c(*words),
            "Python": bench.from_python(*words),
            "cp": model.copy(),
        }
        measured = bench.interleave(commands | ({"peer": peer} if peer else {}), options.repeats)
        mop, cp, other = measured["mop-convert"], measured["cp"], measured.get("peer")
        allowed = budget(cp.seconds, nodes)
        missed = any(measured[caller].seconds > allowed for caller in CALLERS)
        table.add(
            name,
            megabytes(cp.written),
            f"{nodes:,}",
            *(seconds(measured[contestant].seconds) for contestant in commands),
            seconds(allowed) + (" (missed)" if missed else ""),
            megabytes(mop.peak_rss),
            seconds(other.seconds) if other else "-",
            times(other.seconds / mop.seconds) if other else "-",
        )
    table.note = f"The peer is OpenVINO's engine, or for formats that it lacks, mo. {BUDGET}"
    yield table
