"""Each format through each interface, beside cp and OpenVINO's engine or $MOP_OLD_MO."""

import os
from collections.abc import Iterator, Sequence

import bench
from bench import CALLERS, Command, Options, Table, megabytes, seconds, times
from bench.models import WRITTEN, Model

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
    *(name + form for form in (".xml", ".mop", ".pt2") for name in ("mobilevit", "swin")),
    *(name + form for form in (".json", ".paddle") for name in ("mobilenet_v2", "resnet18")),
    "smollm2.hf",
    "llama-1b.hf",
)
# The engine does not read these.
PEERLESS = (".mop", ".pt2", ".json", ".hf")


def peer_of(name: str, model: Model) -> Command | None:
    if name.endswith(PEERLESS):
        return None
    if name not in WRITTEN:
        return bench.engine(model.path, half=False)
    if mo := os.environ.get("MOP_OLD_MO"):
        return Command([mo, "--input_model", model.path, "--compress_to_fp16=False", *model.flags])
    return None


def compare(options: Options, callers: Sequence[str]) -> Table:
    header = ("Model", "Size", "Nodes", *callers, "cp", "C / cp", "Peer", "Peer / C", "Memory")
    table = Table("Formats", header)
    for name, model in options.models(*MODELS):
        nodes, peer = model.count_nodes(), peer_of(name, model)
        every = bench.callers(model.path, model.line("irsink location=model.xml"), model.flags)
        commands = {caller: every[caller] for caller in callers} | {"cp": model.copy()}
        measured = bench.interleave(commands | ({"peer": peer} if peer else {}), options.repeats)
        library, cp, other = measured["C"], measured["cp"], measured.get("peer")
        table.add(
            name,
            megabytes(cp.written),
            f"{nodes:,}",
            *(seconds(measured[contestant].seconds) for contestant in commands),
            times(library.seconds / cp.seconds),
            seconds(other.seconds) if other else "-",
            times(other.seconds / library.seconds) if other else "-",
            megabytes(measured["mop-convert"].peak_rss),
        )
    table.note = (
        "The peer is OpenVINO's engine, or with MOP_OLD_MO mo for formats that only it reads."
        " The libraries and the engine are timed inside their process."
    )
    return table


def run(options: Options) -> Iterator[Table]:
    yield compare(options, CALLERS)
