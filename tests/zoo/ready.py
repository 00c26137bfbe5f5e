"""Models that need no exporter: those published as ONNX, and one that is merely huge."""

import shutil
from collections.abc import Callable
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
from huggingface_hub import hf_hub_download
from onnx import TensorProto, helper

from zoo import case


def published(folder: Path, repository: str, file: str, inputs: dict[str, np.ndarray]) -> None:
    shutil.copyfile(hf_hub_download(repository, file), folder / case.MODEL)
    session = onnxruntime.InferenceSession(folder / case.MODEL)
    expected = dict(
        zip(
            (output.name for output in session.get_outputs()),
            session.run(None, inputs),
            strict=True,
        )
    )
    case.write(
        folder,
        inputs,
        expected,
        reference=f"ONNX Runtime {onnxruntime.__version__}",
        weights=repository,
    )


def minilm(folder: Path) -> None:
    ids = np.random.default_rng(0).integers(1000, 20000, (3, 21))
    mask = np.ones_like(ids)
    mask[-1, 15:] = 0
    inputs = {"input_ids": ids, "attention_mask": mask, "token_type_ids": np.zeros_like(ids)}
    published(folder, "Xenova/all-MiniLM-L6-v2", "onnx/model.onnx", inputs)


def piper(folder: Path) -> None:
    phonemes = np.array(
        [[1, 0, 20, 0, 59, 0, 24, 0, 120, 0, 27, 0, 100, 0, 3, 0, 35, 0, 62, 0, 24, 0, 17, 0, 2]]
    )
    inputs = {
        "input": phonemes,
        "input_lengths": np.array([phonemes.size]),
        # Noise, length and duration-noise scales: without noise the voice is deterministic.
        "scales": np.array([0, 1, 0], np.float32),
    }
    published(
        folder,
        "rhasspy/piper-voices",
        "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx",
        inputs,
    )


def external(folder: Path, layers: int = 17, width: int = 8192) -> None:
    """Dense layers of 256 MiB each, so that the last one lies past a 32-bit offset."""
    random = np.random.default_rng(0)
    first = activation = random.standard_normal((2, width), np.float32)
    nodes, weights = [], []
    with (folder / "model.data").open("wb") as data:
        for layer in range(layers):
            matrix = (random.random((width, width), np.float32) - 0.5) * np.float32(4 / width**0.5)
            weight = TensorProto(name=f"w{layer}", data_type=TensorProto.FLOAT, dims=matrix.shape)
            weight.data_location = TensorProto.EXTERNAL
            for key, value in {
                "location": "model.data",
                "offset": data.tell(),
                "length": matrix.nbytes,
            }.items():
                weight.external_data.add(key=key, value=str(value))
            data.write(matrix.data)
            weights.append(weight)
            nodes.append(
                helper.make_node("MatMul", [f"x{layer}", weight.name], [f"product{layer}"])
            )
            nodes.append(helper.make_node("Tanh", [f"product{layer}"], [f"x{layer + 1}"]))
            activation = np.tanh(activation @ matrix)

    ends = [
        [helper.make_tensor_value_info(f"x{n}", TensorProto.FLOAT, ["batch", width])]
        for n in (0, layers)
    ]
    graph = helper.make_graph(nodes, "external", ends[0], ends[1], weights)
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)
    onnx.save(model, folder / case.MODEL)
    case.write(
        folder, {"x0": first}, {f"x{layers}": activation}, reference="NumPy", weights="seeded"
    )


MAKERS: dict[str, Callable[[Path], None]] = {
    "minilm": minilm,
    "piper": piper,
    "external-4gb": external,
}
