"""What ten times the nodes cost, up to a million, in shapes that invite a quadratic step."""

import resource
import shlex
import subprocess
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import NamedTuple

from bench import Options, Table, megabytes, scratch, seconds, times
from bench.large import formats
from bench.large.nets import NETS
from harness import program

FEW, MANY = 100_000, 1_000_000
MOST_ROUNDS = 3
REST = "middle ! back ! irsink location=out.xml"


@dataclass(frozen=True)
class Case:
    write: Callable[[int, Path], Path]
    """Makes a model of so many nodes in a folder."""
    pipeline: str = f"parse ! {REST}"


class Cost(NamedTuple):
    cpu: float
    user: float
    peak_rss: int


def launch(model: Path, pipeline: str) -> Cost:
    """Under time(1), as a child of this process would inherit its peak."""
    line = [program("mop-launch"), "filesrc", f"location={model}", "!", *shlex.split(pipeline)]
    with scratch() as folder:
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        timed = ["/usr/bin/time", "--format=\n%M", *map(str, line)]
        done = subprocess.run(timed, cwd=folder, capture_output=True, text=True)
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
    if done.returncode:
        raise RuntimeError(f"{shlex.join(timed)} failed:\n{done.stderr}")
    user, system = after.ru_utime - before.ru_utime, after.ru_stime - before.ru_stime
    return Cost(user + system, user, int(done.stderr.split()[-1]) * 1024)


def write_onnx(name: str, n: int, folder: Path) -> Path:
    (folder / "net.onnx").write_bytes(NETS[name](n).as_model())
    return folder / "net.onnx"


def write_ir(name: str, n: int, folder: Path) -> Path:
    xml = folder / "net.xml"
    sink = f"irsink location={shlex.quote(str(xml))}"
    launch(write_onnx(name, n, folder), f"parse ! middle ! back ! {sink}")
    return xml


def write_other(name: str, steps: Callable[[int], formats.Steps], n: int, folder: Path) -> Path:
    return formats.FORMATS[name](steps(n), folder)


PIPELINES = {
    "compress": "parse ! middle ! back ! compress type=f16 ! irsink location=out.xml",
    "tee": f"parse ! tee name=t t. ! middle ! fakesink t. ! {REST}",
    "textsink": "parse ! textsink location=out.mop",
    "dotsink": "parse ! dotsink location=out.dot",
    "summarysink": "parse ! summarysink",
}
SHAPES = {"chain": formats.chain, "fan-out": formats.fan_out}
CASES = {name: Case(partial(write_onnx, name)) for name in NETS}
for shape, make in SHAPES.items():
    CASES[f"ir:{shape}"] = Case(partial(write_ir, shape))
    CASES |= {f"{f}:{shape}": Case(partial(write_other, f, make)) for f in formats.FORMATS}
    CASES |= {f"{p}:{shape}": Case(CASES[shape].write, line) for p, line in PIPELINES.items()}
CASES["cut:chain"] = Case(CASES["chain"].write, f"parse input=v10 ! {REST}")

USUAL = [
    "chain",
    "chain-of-convolutions",
    "chain-of-shapes",
    "fan-out",
    "concat-of-transposes",
    "split-to-a-concat",
    "many-constants",
    "constant-concats",
    "equal-names",
    "many-outputs",
    "many-functions",
    "nested-bodies",
    "tf:chain",
    "tflite:fan-out",
    "caffe:chain",
    "text:fan-out",
    "compress:fan-out",
    "tee:chain",
]


def run(options: Options) -> Iterator[Table]:
    rounds = min(options.repeats, MOST_ROUNDS)
    header = ["Graph", f"{FEW:,} nodes", f"{MANY:,} nodes", "CPU", "User", "Peak RSS", "Memory"]
    note = (
        f"CPU time, the best of {rounds}. User leaves out the kernel, whose share swings in a "
        "virtual machine with how much of its memory the host has to map afresh."
    )
    table = Table("Ten times the nodes", header, note=note)
    for name in options.graphs or USUAL:
        case = CASES[name]
        with scratch() as small, scratch() as large:
            models = case.write(FEW, small), case.write(MANY, large)
            runs = [[launch(model, case.pipeline) for model in models] for _ in range(rounds)]
        few, many = map(min, zip(*runs, strict=True))
        cpu, user, memory = (times(b / a) for a, b in zip(few, many, strict=True))
        table.add(
            name, seconds(few.cpu), seconds(many.cpu), cpu, user, megabytes(many.peak_rss), memory
        )
    yield table
