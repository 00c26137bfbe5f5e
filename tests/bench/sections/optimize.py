"""Mop's IR beside ovc's, from each format that both read: fused layers, load time and latency."""

import statistics
import subprocess
import time
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path

import numpy as np
import openvino as ov

import bench
from bench import Command, Options, Table, seconds

Inputs = dict[str, np.ndarray]

GROUPS = {
    "Transformers": (
        "bert-base",
        "minilm",
        "gpt2",
        "t5-dynamo",
        "roberta-dynamo",
        "distilbert",
        "deberta",
        "longformer",
        "mpnet",
        "modernbert-dynamo",
        "clip-text",
        "bart-dynamo",
        "qwen3",
        "wav2vec2",
        "roberta.pt2",
        "qwen3.pt2",
    ),
    "Vision transformers and detectors": (
        "deit",
        "clip-vision",
        "swin",
        "mobilevit-dynamo",
        "segformer",
        "detr",
        "yolo-dynamo",
        "yolo.pt2",
    ),
    "Convolutional and recurrent networks": (
        "resnet50",
        "mobilenet-v3-dynamo",
        "shufflenet-v2",
        "efficientnet",
        "convnext",
        "bilstm",
        "keras3-mobilenet-v2.pb",
        "keras3-gru.pb",
        "keras3-mobilenet-v2.tflite",
        "mobilenet_v3_small.paddle",
    ),
}
HEADER = ("Model", "Layers", "ovc", "Load", "ovc", "Ratio", "Latency", "ovc", "Ratio", "Default")
NOTE = (
    "Layers are those that the runtime has after fusing. Load is reading and compiling. Latency is"
    " the mean of a cycle of inputs, whose sizes differ if the model allows that. Times are"
    " processor time on one thread, in f32; Default is the ratio of latencies in the processor's"
    " default precision."
)
ONE_THREAD = {"INFERENCE_NUM_THREADS": 1, "ENABLE_CPU_PINNING": False}
IN_F32 = ONE_THREAD | {"INFERENCE_PRECISION_HINT": "f32"}
# Networks halve an image five times.
STRIDE = 32


def convert(command: Command, folder: Path) -> Path:
    folder.mkdir()
    subprocess.run(command.argv, cwd=folder, capture_output=True, check=True)
    return folder / "model.xml"


def take_turns(
    jobs: Sequence[Callable[[], object]], repeats: int, least: float = 0.5
) -> list[float]:
    """The median processor time of each job, over rounds that take at least `least` seconds."""
    rounds: list[list[float]] = []
    while len(rounds) <= repeats or sum(map(sum, rounds[1:])) < least:
        rounds.append([])
        for job in jobs:
            start = time.process_time()
            job()
            rounds[-1].append(time.process_time() - start)
    return [statistics.median(times) for times in zip(*rounds[1:], strict=True)]


def count_layers(model: ov.CompiledModel) -> int:
    kinds = (op.rt_info["layerType"].astype(str) for op in model.get_runtime_model().get_ops())
    return sum(kind not in ("Const", "Input", "Output") for kind in kinds)


def shrink(array: np.ndarray, shape: ov.PartialShape, share: float) -> np.ndarray:
    """One item of the batch, with that share of each other dynamic size."""

    def end(axis: int, size: int) -> int:
        unit = STRIDE if size > 2 * STRIDE else 1
        return size if shape[axis].is_static else int(size * share) // unit * unit if axis else 1

    return array[tuple(slice(end(*each)) for each in enumerate(array.shape))].copy()


def cycle(model: ov.CompiledModel, inputs: Inputs) -> list[Inputs]:
    """The case's own inputs, and smaller ones."""
    shapes = {name: model.input(name).partial_shape for name in inputs}
    smaller = [
        {name: shrink(x, shapes[name], share) for name, x in inputs.items()}
        for share in (0.75, 0.5)
    ]
    return [inputs, *smaller]


def latencies(models: Sequence[ov.CompiledModel], inputs: Inputs, repeats: int) -> list[float]:
    feeds = cycle(models[0], inputs)

    def run_all(request: ov.InferRequest) -> None:
        for feed in feeds:
            request.infer(feed, share_outputs=True)

    jobs = [partial(run_all, model.create_infer_request()) for model in models]
    return [total / len(feeds) for total in take_turns(jobs, repeats)]


def compare(irs: Sequence[Path], inputs: Inputs, repeats: int) -> Iterator[object]:
    core = ov.Core()
    loads = [partial(core.compile_model, ir, "CPU", IN_F32) for ir in irs]
    models = [load() for load in loads]
    yield from map(count_layers, models)
    for ours, theirs in take_turns(loads, repeats), latencies(models, inputs, repeats):
        yield from (seconds(ours), seconds(theirs), f"{ours / theirs:.2f}")
    models = [core.compile_model(ir, "CPU", ONE_THREAD) for ir in irs]
    ours, theirs = latencies(models, inputs, repeats)
    yield f"{ours / theirs:.2f}"


def run(options: Options) -> Iterator[Table]:
    for title, names in ({"Models": ()} if options.chosen else GROUPS).items():
        table = Table(f"{title}: the IR beside ovc's", HEADER, note=NOTE)
        for name, model in options.models(*names):
            with bench.scratch() as folder, np.load(model.path.with_name("inputs.npz")) as inputs:
                ours = convert(bench.mop_convert(model.path), folder / "mop")
                theirs = convert(bench.ovc(model.path, half=False), folder / "ovc")
                table.add(name, *compare([ours, theirs], dict(inputs), options.repeats))
        yield table
