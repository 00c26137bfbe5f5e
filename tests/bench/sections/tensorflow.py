"""Keras networks, frozen and as SavedModels: the conversion, and the IR beside ovc's."""

from collections.abc import Iterator

import bench
import zoo.tf
from bench import Command, Options, Table, megabytes, seconds, times
from bench.sections import optimize
from harness import Case

MODELS = (
    "keras3-resnet50",
    "keras3-mobilenet-v2",
    "keras3-inception-v3",
    "keras3-efficientnet-b0",
    "keras3-shufflenet",
    "keras3-lstm",
)
HEADER = ("Model", "Size", "Mop", "cp", "Engine", "Engine / Mop", "Mop RSS", "Engine RSS")


def time_conversions(names: list[str], repeats: int) -> Table:
    table = Table("Conversion from TensorFlow", HEADER)
    for name in names:
        for form in "frozen", "saved":
            model = Case(zoo.tf.network(name) / form).model
            commands = {
                "mop": bench.mop_convert(model),
                "cp": Command(["cp", "-r", model, "."]),
                "engine": bench.engine(model, half=False),
            }
            mop, cp, engine = bench.interleave(commands, repeats).values()
            table.add(
                f"{name}, {form}",
                megabytes(mop.written),
                *(seconds(contestant.seconds) for contestant in (mop, cp, engine)),
                times(engine.seconds / mop.seconds),
                *(megabytes(contestant.peak_rss) for contestant in (mop, engine)),
            )
    table.note = "The engine is read_model and save_model, timed after Python's imports."
    return table


def compare_irs(names: list[str], repeats: int) -> Table:
    table = Table("The IR of a frozen graph beside ovc's", (*optimize.HEADER, "Transposes", "ovc"))
    for name in names:
        case = Case(zoo.tf.network(name) / "frozen")
        with bench.scratch() as folder:
            irs = [
                optimize.convert(bench.mop_convert(case.model), folder / "mop"),
                optimize.convert(bench.ovc(case.model, half=False), folder / "ovc"),
            ]
            figures = optimize.compare(irs, case.arrays("inputs"), repeats)
            table.add(name, *figures, *(str(ir.layers["Transpose"]) for ir in irs))
    return table


def run(options: Options) -> Iterator[Table]:
    names = [name for name in options.chosen or MODELS if name in zoo.tf.NAMES]
    yield time_conversions(names, options.repeats)
    yield compare_irs(names, options.repeats)
