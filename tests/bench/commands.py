"""The contestants. Each converter writes model.xml."""

import sys
from pathlib import Path

from bench.measure import Command
from harness import program

ENGINE = """
import sys, time, openvino
core = openvino.Core()
start = time.perf_counter()
openvino.save_model(core.read_model(sys.argv[1]), "model.xml", sys.argv[2] == "True")
print(time.perf_counter() - start)
"""


def mop_convert(model: Path, *flags: str) -> Command:
    return Command([program("mop-convert"), model, "--output_model=model.xml", *flags])


def ovc(model: Path, *, half: bool) -> Command:
    tool = Path(sys.executable).with_name("ovc")
    return Command([tool, model, "--output_model=model.xml", f"--compress_to_fp16={half}"])


def engine(model: Path, *, half: bool) -> Command:
    """What ovc does, less Python's start and imports."""
    return Command([sys.executable, "-c", ENGINE, model, str(half)], times_itself=True)


def copy(model: Path) -> Command:
    """The model and its external data, which has the same stem."""
    return Command(["cp", *sorted(model.parent.glob(f"{model.stem}.*")), "."])
