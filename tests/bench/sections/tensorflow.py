"""The IR of frozen Keras networks beside ovc's."""

from collections.abc import Iterator

import bench
import zoo.tf
from bench import Options, Table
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
    names = [name.removesuffix(".pb") for name in options.chosen if name.endswith(".pb")]
    yield compare_irs(names or list(MODELS), options.repeats)
