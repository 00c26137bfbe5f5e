"""Writes the files that turn a folder with a model.onnx into a case."""

import json
from pathlib import Path

import numpy as np

MODEL = "model.onnx"


def write(
    folder: Path, inputs: dict[str, np.ndarray], expected: dict[str, np.ndarray], **notes: str
) -> None:
    np.savez(folder / "inputs.npz", allow_pickle=False, **inputs)
    np.savez(folder / "expected.npz", allow_pickle=False, **expected)
    description = {"model": MODEL, "args": [], "ordered": True, **notes}
    (folder / "case.json").write_text(json.dumps(description, indent=2) + "\n")
