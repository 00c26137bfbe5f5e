"""The contestants. Each converter writes model.xml."""

import sys
from collections.abc import Sequence
from pathlib import Path

from bench.measure import Command
from harness import BUILD, ROOT, program
from harness.bindings import PYTHON, binding_environment

ENGINE = """
import sys, time, openvino
core = openvino.Core()
start = time.perf_counter()
openvino.save_model(core.read_model(sys.argv[1]), "model.xml", sys.argv[2] == "True")
print(time.perf_counter() - start)
"""
SCRIPT = """
import sys, time, gi
gi.require_version("Mop", "1.0")
from gi.repository import Mop
start = time.perf_counter()
Mop.parse_launchv(sys.argv[1:]).run()
print(time.perf_counter() - start)
"""
PACKAGE = """
import sys, time, mop
flags = (flag.removeprefix("--").partition("=") for flag in sys.argv[2:])
flags = {"output_model": "model.xml"} | {name: value or True for name, _, value in flags}
start = time.perf_counter()
mop.convert(sys.argv[1], **flags)
print(time.perf_counter() - start)
"""
CALLERS = ("mop-convert", "mop-launch", "C", "PyGObject", "pip package")


def mop_launch(*words: str) -> Command:
    return Command([program("mop-launch"), *words])


def from_c(*words: str) -> Command:
    return Command([BUILD / "tests/run-line", *words], times_itself=True)


def from_python(*words: str) -> Command:
    environment = [f"{name}={value}" for name, value in binding_environment().items()]
    return Command(["env", *environment, PYTHON, "-c", SCRIPT, *words], times_itself=True)


def from_package(model: Path, *flags: str) -> Command:
    python = ["env", f"PYTHONPATH={ROOT / 'python'}", sys.executable]
    return Command([*python, "-c", PACKAGE, model, *flags], times_itself=True)


def mop_convert(model: Path, *flags: str) -> Command:
    return Command([program("mop-convert"), model, "--output_model=model.xml", *flags])


def callers(model: Path, line: Sequence[str], flags: Sequence[str] | None) -> dict[str, Command]:
    """One job by each of CALLERS that can do it: some take a launch line, and some flags."""
    commands = {
        "mop-launch": mop_launch(*line),
        "C": from_c(*line),
        "PyGObject": from_python(*line),
    }
    if flags is not None:
        commands["mop-convert"] = mop_convert(model, *flags)
        commands["pip package"] = from_package(model, *flags)
    return commands


def ovc(model: Path, *, half: bool) -> Command:
    tool = Path(sys.executable).with_name("ovc")
    return Command([tool, model, "--output_model=model.xml", f"--compress_to_fp16={half}"])


def engine(model: Path, *, half: bool) -> Command:
    """What ovc does, less Python's start and imports."""
    return Command([sys.executable, "-c", ENGINE, model, str(half)], times_itself=True)
