"""Single ops in their usual surroundings, and the cases in $MOP_MODELS, beside ovc's IR."""

import os
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import onnx
import openvino as ov

import bench
from bench import Options, Table
from bench.expressions import STEP, Expression
from bench.sections.optimize import take_turns
from harness import IR, Arrays, Case, assert_outputs, programs, reference

HEADER = ("Model", "Latency", "ovc", "Ratio", "No guards", "ovc is", "Layers that ovc lacks")
SLOWER = 1.03
# Seconds for a first look at a model, and for a second one if it seems slower.
LOOKS = (0.04, 0.2)
# A number that is rounded to bytes may land on the next one, which moves a result by this much.
ROUNDING = {"Q(": STEP, "QLinear": 1, "Integer(": 2}


@dataclass(frozen=True)
class Trial:
    name: str
    model: Path
    inputs: Arrays
    judge: Callable[[IR], None]
    flags: Sequence[str] = ()

    def convert(self, xml: Path, *flags: str) -> IR:
        line = (self.model, *self.flags, *flags, f"--output_model={xml}")
        programs.run("mop-convert", *line, cwd=self.model.parent)
        return IR(xml)

    def job(self, ir: IR) -> Callable[[], object]:
        """Runs `ir` without copying its inputs or outputs."""
        ir.request.infer(dict(self.inputs))
        return partial(ir.request.infer, share_outputs=True)

    def verdict(self, ir: IR) -> str:
        try:
            self.judge(ir)
        except (AssertionError, RuntimeError):
            return "wrong"
        return "right here"


def fused_layers(ir: IR) -> Counter[tuple[str, ...]]:
    """The runtime's layers: the type, the kernel, and how many layers each is made of."""
    ops = ir.request.get_compiled_model().get_runtime_model().get_ordered_ops()
    keys = ("layerType", "primitiveType", "outputLayouts", "originalLayersNames")
    facts = ([op.get_rt_info()[key].astype(str) for key in keys] for op in ops)
    return Counter((*f[:-1], "+" * f[-1].count(",")) for f in facts if f[0] != "Const")


def compare(trial: Trial, folder: Path, table: Table, repeats: int) -> str:
    """Says how Mop's IR does, and adds a row if it is slower."""
    ours, theirs = trial.convert(folder / "mop.xml"), IR(folder / "ovc.xml")
    if trial.verdict(ours) == "wrong":
        return f"is wrong with Mop ({trial.name})"
    try:
        ov.save_model(ov.convert_model(trial.model), theirs.xml, compress_to_fp16=False)
        jobs = [trial.job(ours), trial.job(theirs)]
    except Exception:  # Its frontends have no common kind of error.
        return "fail with ovc"
    layers, others = fused_layers(ours), fused_layers(theirs)
    # The list does not say which sort a TopK uses.
    if layers == others and "TopK" not in ours.layers:
        return "run as the same layers"
    for seconds in LOOKS:
        mop, ovc = take_turns(jobs, repeats, seconds)
        if mop <= SLOWER * ovc:
            return "are faster" if SLOWER * mop < ovc else "are as fast"

    plain = trial.job(trial.convert(folder / "plain.xml", "--target=none"))
    times = take_turns([plain, jobs[1]], repeats, LOOKS[0])
    extra = Counter(layer[0] for layer in (layers - others).elements())
    table.add(
        trial.name,
        f"{mop * 1e6:,.0f} µs",
        f"{ovc * 1e6:,.0f} µs",
        f"{mop / ovc:.2f}",
        f"{times[0] / times[1]:.2f}",
        trial.verdict(theirs),
        ", ".join(f"{count} {name}" for name, count in extra.most_common(3)),
    )
    return "are slower"


def judge(expected: Arrays, absolute: float, inputs: Arrays, ir: IR) -> None:
    assert_outputs(ir.infer(inputs), expected, absolute=absolute)


def expressions(folder: Path) -> Iterator[Trial]:
    for line in Path(__file__).with_suffix(".txt").read_text().splitlines():
        if not line or line.startswith("#"):
            continue
        expression = Expression(line)
        inputs = expression.inputs
        expected = reference(expression.model(dynamic=False), inputs)
        step = next((size for op, size in ROUNDING.items() if op in line), 0)
        for shapes in ("static", "dynamic"):
            onnx.save(expression.model(dynamic=shapes == "dynamic"), folder / "model.onnx")
            check = partial(judge, expected, 1.01 * step, inputs)
            yield Trial(f"`{line}`, {shapes}", folder / "model.onnx", inputs, check)


def cases(folder: Path) -> Iterator[Trial]:
    for case in Case.under(folder):
        yield Trial(str(case), case.model, case.arrays("inputs"), case.judge, case.args)


def tabulate(title: str, trials: Iterator[Trial], repeats: int) -> Table:
    table, outcomes = Table(title, HEADER), Counter[str]()
    for trial in trials:
        with bench.scratch() as folder:
            outcomes[compare(trial, folder, table, repeats)] += 1
    table.rows.sort(key=lambda row: -float(row[HEADER.index("Ratio")]))
    table.note = (
        f"Of {outcomes.total()} models, {', '.join(f'{n} {how}' for how, n in outcomes.items())}."
        " Times are processor time on one thread. No guards is the ratio with `--target none`."
        " ovc is judged on one input, which need not be one that a guard is for."
    )
    return table


def run(options: Options) -> Iterator[Table]:
    with bench.scratch() as folder:
        yield tabulate("Ops that are slower than ovc's", expressions(folder), options.repeats)
    if chosen := os.environ.get("MOP_MODELS"):
        yield tabulate("Cases that are slower than ovc's", cases(Path(chosen)), options.repeats)
