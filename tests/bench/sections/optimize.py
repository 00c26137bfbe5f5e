"""Mop's IR beside ovc's: layers, the time to load and compile, and latency."""

import statistics
import subprocess
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path

import numpy as np
import openvino as ov

import bench
from bench import Command, Options, Table, seconds
from harness import IR

CONVOLUTIONAL = (
    "resnet50",
    "mobilenet-v3",
    "shufflenet-v2",
    "efficientnet",
    "densenet",
    "convnext",
)
TRANSFORMERS = ("bert-base", "minilm", "gpt2", "t5", "llama", "whisper", "vit", "swin", "mobilevit")
HEADER = ("Model", "Layers", "ovc", "Ratio", "Load", "ovc", "Ratio", "Latency", "ovc", "Ratio")
SETTINGS = {"INFERENCE_NUM_THREADS": 1, "INFERENCE_PRECISION_HINT": "f32"}


def convert(command: Command, folder: Path) -> IR:
    folder.mkdir()
    subprocess.run(command.argv, cwd=folder, capture_output=True, check=True)
    return IR(folder / "model.xml")


def take_turns(jobs: Sequence[Callable[[], object]], repeats: int) -> list[float]:
    """The median processor time of each job, over rounds that take at least a second in all."""
    rounds: list[list[float]] = []
    while len(rounds) <= repeats or sum(map(sum, rounds[1:])) < 1:
        rounds.append([])
        for job in jobs:
            start = time.process_time()
            job()
            rounds[-1].append(time.process_time() - start)
    return [statistics.median(times) for times in zip(*rounds[1:], strict=True)]


def compare(irs: Sequence[IR], inputs: Mapping[str, np.ndarray], repeats: int) -> Iterator[str]:
    loads = [partial(ov.Core().compile_model, ir.xml, "CPU", SETTINGS) for ir in irs]
    runs = [partial(load().create_infer_request().infer, inputs) for load in loads]
    ours, theirs = (ir.layers.total() for ir in irs)
    yield from (f"{ours:,}", f"{theirs:,}", f"{ours / theirs:.2f}")
    for jobs in (loads, runs):
        mop, ovc = take_turns(jobs, repeats)
        yield from (seconds(mop), seconds(ovc), f"{mop / ovc:.2f}")


def run(options: Options) -> Iterator[Table]:
    table = Table("The IR beside ovc's", HEADER)
    for name, model in options.models(*CONVOLUTIONAL, *TRANSFORMERS, "detr"):
        with bench.scratch() as folder, np.load(model.path.with_name("inputs.npz")) as inputs:
            ours = convert(bench.mop_convert(model.path), folder / "mop")
            theirs = convert(bench.ovc(model.path, half=False), folder / "ovc")
            table.add(name, *compare([ours, theirs], dict(inputs), options.repeats))
    table.note = (
        "Layers leave out constants, inputs and outputs. Load is reading and compiling. Times are"
        " processor time on one thread, in f32, at the shapes that the tests check."
    )
    yield table
