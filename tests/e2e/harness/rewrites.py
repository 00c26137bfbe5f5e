"""Judges passes by numbers: optimized against unoptimized, both on the real runtime."""

import re
import shlex
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import openvino as ov

from harness.compare import assert_close
from harness.excuses import Excuse
from harness.ir import IR
from harness.programs import Exited, run

OPTIMIZED = "middle ! back"
UNOPTIMIZED = "middle disable=all ! back disable=all"

SPOILED = Excuse("the runtime's fusions spoil the unoptimized IR too", most=0.005)

Shapes = Sequence[Sequence[int]]
Tensors = Sequence[np.ndarray]
Runner = Callable[[IR, Tensors], Tensors]


def lowered(elements: str) -> str:
    """`elements`, and then whichever groups they lack, with nothing optional in those."""
    present = {part.split()[0] for part in elements.split("!")}
    lacking = [] if "back" in present else [g for g in ("middle", "back") if g not in present]
    return " ! ".join([elements, *(f"{group} disable=all" for group in lacking)])


def convert_text(text: str, *pipelines: str) -> list[IR]:
    """The IR that each of `pipelines` makes of a graph's text."""
    folder = Path(tempfile.mkdtemp())
    (folder / "graph.mop").write_text(text)
    branches = (f"t. ! {lowered(p)} ! irsink location={i}.xml" for i, p in enumerate(pipelines))
    line = "filesrc location=graph.mop ! textparse ! tee name=t " + " ".join(branches)
    run("mop-launch", *shlex.split(line), cwd=folder)
    return [IR(folder / f"{i}.xml") for i in range(len(pipelines))]


def make_inputs(ir: IR, shapes: Shapes = ()) -> Tensors:
    """Reals around 0 and small integers. Sizes that neither the IR nor `shapes` give are 6."""
    random = np.random.default_rng(0)
    arrays = []
    for i, port in enumerate(ir.model.inputs):
        sizes = [d.get_length() if d.is_static else 6 for d in port.get_partial_shape()]
        shape = shapes[i] if i < len(shapes) else sizes
        dtype = port.get_element_type().to_dtype()
        real = dtype.kind == "f"
        numbers = random.normal(0, 2, shape) if real else random.integers(0, 4, shape)
        arrays.append(np.asarray(numbers).astype(dtype))
    return arrays


def fit(ir: IR, inputs: Tensors) -> None:
    """Like Model.reshape(), less its guesses at how to mend constant Reshape targets."""
    for parameter, array in zip(ir.model.get_parameters(), inputs, strict=True):
        parameter.set_partial_shape(ov.PartialShape(array.shape))
    ir.model.validate_nodes_and_infer_types()


def run_as_written(ir: IR, inputs: Tensors) -> Tensors:
    """Asks for every value as an output, which keeps the runtime's own fusions out of it."""
    ir = IR(ir.xml)
    ports = zip(ir.model.inputs, inputs, strict=True)
    if not all(port.get_partial_shape().compatible(ov.PartialShape(x.shape)) for port, x in ports):
        fit(ir, inputs)
    n_outputs = len(ir.model.outputs)
    interface = ("Parameter", "Constant", "Result")
    steps = [op for op in ir.model.get_ordered_ops() if op.get_type_name() not in interface]
    ir.model.add_outputs([op.output(0) for op in steps])
    return run_as_usual(ir, inputs)[:n_outputs]


def run_as_usual(ir: IR, inputs: Tensors) -> Tensors:
    return list(ir.request.infer(inputs).to_tuple())


def find_fault(runner: Runner, ir: IR, inputs: Tensors, expected: Tensors) -> Exception | None:
    try:
        for actual, wanted in zip(runner(ir, inputs), expected, strict=True):
            relative = 1e-2 if wanted.dtype == np.float16 else 1e-4
            # Inputs are of order 1, so a result that cancels to 0 keeps that much rounding.
            absolute = 1e-5 if wanted.dtype.kind == "f" else 0
            assert_close(actual, wanted, relative=relative, absolute=absolute, name=str(ir.xml))
    except (AssertionError, RuntimeError) as fault:
        return fault
    return None


def assert_same_numbers(text: str, *pipelines: str, shapes: Shapes = ()) -> None:
    """Each of `pipelines` must give an IR that computes what the unoptimized one does."""
    plain, *others = convert_text(text, UNOPTIMIZED, *pipelines)
    inputs = make_inputs(plain, shapes)
    expected = run_as_written(plain, inputs)
    for ir in {(ir.xml.read_bytes(), ir.bin.read_bytes()): ir for ir in others}.values():
        fault = find_fault(run_as_usual, ir, inputs, expected)
        if SPOILED.applies(bool(fault and find_fault(run_as_usual, plain, inputs, expected))):
            fault = find_fault(run_as_written, ir, inputs, expected)
        if fault:
            raise fault


def convert_if_valid(text: str) -> IR | None:
    """None only for a text whose types do not fit, which the reader refuses at their place."""
    try:
        return convert_text(text, UNOPTIMIZED)[0]
    except Exited as exited:
        if exited.status != 1 or not re.search(r"graph.mop: line \d+, column", str(exited)):
            raise
    return None


def assert_same_when_resized(text: str, trials: Sequence[Shapes]) -> None:
    """Reshaped to each of `trials`, the optimized IR is still right."""
    (optimized,) = convert_text(text, OPTIMIZED)
    for shapes in trials:
        (plain,) = convert_text(with_input_shapes(text, shapes), UNOPTIMIZED)
        inputs = make_inputs(plain)
        if fault := find_fault(run_as_written, optimized, inputs, run_as_written(plain, inputs)):
            raise fault


def with_input_shapes(text: str, shapes: Shapes) -> str:
    remaining = iter(shapes)
    return re.sub(r"(?m)^(input .*)\[.*\]", lambda line: f"{line[1]}{next(remaining)}", text)
