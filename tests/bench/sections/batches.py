"""Batches on one core and on two, and cancelling from a main loop."""

import os
import subprocess
from collections.abc import Iterator

import bench
import zoo
from bench import Command, Options, Table, megabytes, seconds, times
from bench.measure import scratch
from bench.models import Model
from harness import program
from harness.bindings import PYTHON, binding_environment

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


def compare_cores(model: Model, repeats: int) -> tuple[str, ...]:
    cores = [str(core) for core in sorted(os.sched_getaffinity(0))]
    with scratch() as folder:
        for i in range(BATCH):
            (folder / f"{i}.onnx").hardlink_to(model.path)
        words = ["multifilesrc", f"pattern={folder}/*.onnx", "! parse ! queue ! middle ! back"]
        line = [str(program("mop-launch")), *words, "! irsink location={name}.xml"]
        commands = {
            chosen: Command(["taskset", "--cpu-list", chosen, *line])
            for chosen in (cores[0], ",".join(cores[:2]))
        }
        commands["cp"] = Command(["cp", *folder.iterdir(), "."])
        one, two, cp = bench.interleave(commands, repeats).values()
    figures = map(seconds, (one.seconds, two.seconds, cp.seconds))
    return *figures, times(one.seconds / two.seconds), megabytes(two.peak_rss)


def time_batches(options: Options) -> Table:
    table = Table(
        f"A batch of {BATCH} models", ("Model", "1 core", "2 cores", "cp", "Speed-up", "RSS")
    )
    for name, model in options.models("sample", "bilstm", "shufflenet-v2", "mobilevit"):
        table.add(name, *compare_cores(model, options.repeats))
    return table


def time_cancelling(options: Options) -> Table:
    table = Table("Cancelling", ("Model", "At", "Returns in", "Longest stall", "Files left"))
    name = "external-4gb"
    model = zoo.folder(name) / "model.onnx"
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
    if len(os.sched_getaffinity(0)) > 1:
        yield time_batches(options)
    yield time_cancelling(options)
