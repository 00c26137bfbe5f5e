"""Exports PyTorch modules, and judges their IRs by what the modules compute."""

import hashlib
import warnings
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch.utils import _pytree

import zoo
from harness.compare import SINGLE, assert_close
from harness.ir import IR

Tensors = Sequence[torch.Tensor]


class Function(torch.nn.Module):
    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__()
        self.function = function

    def forward(self, *inputs: torch.Tensor) -> Any:
        return self.function(*inputs)


def export(
    module: torch.nn.Module, inputs: Tensors, dynamic: Any = None, *, key: str
) -> dict[bool, Path]:
    """The archive without and with run_decompositions(), kept for as long as `key` is the same."""
    digest = hashlib.sha1(f"{key} {dynamic} {torch.__version__}".encode()).hexdigest()[:16]

    def fill(folder: Path) -> None:
        with warnings.catch_warnings(record=True):
            program = torch.export.export(
                module, tuple(x.clone() for x in inputs), dynamic_shapes=dynamic
            )
            torch.export.save(program, folder / "plain.pt2")
            torch.export.save(program.run_decompositions(), folder / "decomposed.pt2")

    folder = zoo.cached(f"pt2/{digest}", fill)
    return {False: folder / "plain.pt2", True: folder / "decomposed.pt2"}


def as_arrays(results: Any) -> list[np.ndarray]:
    leaves = _pytree.tree_leaves(results)
    return [
        torch.as_tensor(leaf).detach().resolve_neg().numpy() for leaf in leaves if leaf is not None
    ]


def compute(module: torch.nn.Module, inputs: Tensors) -> Any:
    with torch.no_grad(), warnings.catch_warnings(record=True):
        return module(*(x.clone() for x in inputs))


def infer(ir: IR, inputs: Tensors) -> Sequence[np.ndarray]:
    names = [port.get_any_name() for port in ir.model.inputs]
    return ir.infer({name: x.numpy() for name, x in zip(names, inputs, strict=True)}).arrays


def assert_same(ir: IR, module: torch.nn.Module, inputs: Tensors, relative: float = SINGLE) -> None:
    pairs = zip(infer(ir, inputs), as_arrays(compute(module, inputs)), strict=True)
    for index, (actual, expected) in enumerate(pairs):
        assert_close(actual, expected, relative=relative, name=f"output {index}")
