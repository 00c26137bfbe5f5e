"""Writes case folders, with TensorFlow's own answers."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

import tensorflow as tf

v1 = tf.compat.v1
random = np.random.default_rng(0)


def real(*shape: int, low: float = -2, high: float = 2) -> np.ndarray:
    return np.asarray(random.uniform(low, high, shape), np.float32)


def ints(*shape: int, low: int = -9, high: int = 10) -> np.ndarray:
    return np.asarray(random.integers(low, high, shape), np.int32)


def describe(
    folder: Path, model: str, inputs: dict[str, Any], expected: dict[str, Any], *args: str
) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    np.savez_compressed(folder / "inputs.npz", **inputs)
    np.savez_compressed(folder / "expected.npz", **expected)
    description = {"model": model, "args": args, "reference": f"TensorFlow {tf.__version__}"}
    (folder / "case.json").write_text(json.dumps(description, indent=2) + "\n")


def trace(function: Callable[..., Any], inputs: list[np.ndarray]) -> tuple[Any, list[str]]:
    """A graph from the placeholders x0, x1... to the outputs y0, y1..., and their names."""
    with tf.Graph().as_default() as graph:
        fed = [v1.placeholder(x.dtype, x.shape, f"x{i}") for i, x in enumerate(inputs)]
        results = tf.nest.flatten(function(*fed))
        return graph, [tf.identity(y, f"y{i}").op.name for i, y in enumerate(results)]


def write_graph(
    folder: Path,
    function: Callable[..., Any],
    *arrays: Any,
    reference: Callable[..., Any] | None = None,
    edit: Callable[[Any], None] | None = None,
    model: str = "model.pb",
) -> None:
    """`reference` computes the answer where TensorFlow cannot run `function` on a CPU. `edit`
    changes the GraphDef that is written."""
    inputs = [np.asarray(x) for x in arrays]
    graph, outputs = trace(function, inputs)
    pruned = v1.graph_util.extract_sub_graph(graph.as_graph_def(), outputs)
    if edit:
        edit(pruned)
    tf.io.write_graph(pruned, str(folder), model, as_text=model.endswith(".pbtxt"))

    kept = {node.name for node in pruned.node}
    feeds = {f"x{i}:0": x for i, x in enumerate(inputs)}
    with v1.Session(graph=trace(reference, inputs)[0] if reference else graph) as session:
        expected = session.run({name: f"{name}:0" for name in outputs}, feeds)
    describe(folder, model, {k: x for k, x in feeds.items() if k[:-2] in kept}, expected)


def write_signature(folder: Path, *arrays: np.ndarray) -> Any:
    """Describes the SavedModel in folder/model, given its inputs in the order of their keys."""
    loaded = tf.saved_model.load(str(folder / "model"))
    signature = loaded.signatures["serving_default"]
    inputs = dict(zip(sorted(signature.structured_input_signature[1]), arrays, strict=True))
    describe(folder, "model", inputs, {k: y.numpy() for k, y in signature(**inputs).items()})
    return loaded
