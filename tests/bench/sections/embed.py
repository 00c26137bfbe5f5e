"""The library from C and Python beside the command line, batches on two cores, and cancelling."""

import os
import subprocess
from collections.abc import Iterator
from pathlib import Path

import onnx

import bench
from bench import Command, Options, Table, megabytes, seconds, times
from bench.measure import scratch
from harness import BUILD, program
from harness.bindings import PYTHON, binding_environment
from zoo import sample

SCRIPT = """
import sys, time, gi
gi.require_version("Mop", "1.0")
from gi.repository import Gio
start = time.perf_counter()
from gi.repository import Mop
Mop.parse_launchv(sys.argv[1:]).run()
print(time.perf_counter() - start)
"""
CANCEL = """
import sys, time, gi
gi.require_version("Mop", "1.0")
from gi.repository import Gio, GLib, Mop
rest = "! parse ! middle ! back ! irsink location=m.xml"
pipeline = Mop.parse_launchv(["filesrc", "location=" + sys.argv[1], rest])
loop, cancellable, ticks, cancelled = GLib.MainLoop(), Gio.Cancellable(), [time.perf_counter()], []

def on_progress(bus, message):
    if message.fraction >= float(sys.argv[2]):
        cancelled.append(time.perf_counter())
        cancellable.cancel()

pipeline.get_bus().connect("message::progress", on_progress)
GLib.timeout_add(1, lambda: ticks.append(time.perf_counter()) or True)
pipeline.run_async(cancellable, lambda *_: loop.quit())
loop.run()
ticks.append(time.perf_counter())
print(ticks[-1] - cancelled[0], max(b - a for a, b in zip(ticks, ticks[1:])))
"""
BATCH = 200


def compare_callers(options: Options) -> Table:
    table = Table("Embedding", ("Model", "mop-launch", "C", "Python", "C costs", "Python costs"))
    environment = [f"{name}={value}" for name, value in binding_environment().items()]
    for name, model in options.models("resnet50", "bert-base", "vgg16"):
        words = ["filesrc", f"location={model}", "! parse ! middle ! back ! irsink location=m.xml"]
        commands = {
            "launch": Command([program("mop-launch"), *words]),
            "c": Command([BUILD / "docs/examples/convert", model, "m.xml"]),
            "python": Command(
                ["env", *environment, PYTHON, "-c", SCRIPT, *words], times_itself=True
            ),
        }
        launch, *others = bench.interleave(commands, options.repeats).values()
        table.add(
            name,
            *(seconds(caller.seconds) for caller in (launch, *others)),
            *(f"{caller.seconds / launch.seconds - 1:+.0%}" for caller in others),
        )
    table.note = "Python is timed after importing gi and Gio, and with the import of Mop."
    return table


def compare_cores(model: Path, repeats: int) -> tuple[str, ...]:
    cores = [str(core) for core in sorted(os.sched_getaffinity(0))]
    with scratch() as folder:
        for i in range(BATCH):
            (folder / f"{i}.onnx").hardlink_to(model)
        words = ["multifilesrc", f"pattern={folder}/*.onnx", "! parse ! queue ! middle ! back"]
        line = [str(program("mop-launch")), *words, "! irsink location={name}.xml"]
        commands = {
            chosen: Command(["taskset", "--cpu-list", chosen, *line])
            for chosen in (cores[0], ",".join(cores[:2]))
        }
        one, two = bench.interleave(commands, repeats).values()
    speed_up = times(one.seconds / two.seconds)
    return seconds(one.seconds), seconds(two.seconds), speed_up, megabytes(two.peak_rss)


def time_batches(options: Options) -> Table:
    table = Table(f"A batch of {BATCH} models", ("Model", "1 core", "2 cores", "Speed-up", "RSS"))
    with scratch() as folder:
        onnx.save(sample.model(), folder / "sample.onnx")
        for name, model in [("sample", folder / "sample.onnx"), *options.models("shufflenet-v2")]:
            table.add(name, *compare_cores(model, options.repeats))
    return table


def time_cancelling(options: Options) -> Table:
    table = Table("Cancelling", ("Model", "At", "Returns in", "Longest stall", "Files left"))
    [(name, model)] = Options(1, []).models("external-4gb")
    for fraction in (0.05, 0.5, 0.9):
        with scratch() as folder:
            said = subprocess.check_output(
                [PYTHON, "-c", CANCEL, model, str(fraction)],
                cwd=folder,
                env=os.environ | binding_environment(),
            )
            figures = map(seconds, map(float, said.split()))
            table.add(name, f"{fraction:.0%}", *figures, len(list(folder.iterdir())))
    table.note = "The stall is the longest gap between the ticks of a 1 ms timer in the main loop."
    return table


def run(options: Options) -> Iterator[Table]:
    yield compare_callers(options)
    if len(os.sched_getaffinity(0)) > 1:
        yield time_batches(options)
    yield time_cancelling(options)
