"""Seeded differential tests: one function draws a case, and runs under many seeds."""

import random
from collections.abc import Callable, Iterable
from typing import TypeVar

import numpy as np
import onnx
import pytest
from onnx.reference import ReferenceEvaluator

from harness.graphs import sample_inputs
from harness.ir import Arrays

T = TypeVar("T")


class Draw(random.Random):
    def pick(self, *choices: T) -> T:
        return self.choice(choices)

    def flag(self) -> int:
        return self.randint(0, 1)

    def ints(self, count: int, low: int, high: int) -> list[int]:
        return [self.randint(low, high) for _ in range(count)]

    def loosen(self, model: onnx.ModelProto, axes: Iterable[int] | None = None) -> onnx.ModelProto:
        """Half of the time, makes these axes of the inputs dynamic; by default all of them."""
        if self.flag():
            chosen = None if axes is None else set(axes)
            for value in model.graph.input:
                for axis, dim in enumerate(value.type.tensor_type.shape.dim):
                    if chosen is None or axis in chosen:
                        dim.dim_param = f"{value.name}_{axis}"
        return model


def sweep(quick: int, full: int) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Runs a test that takes a `draw` under `quick` seeds, or with --full under `full` of them."""
    cases = [
        pytest.param(seed, marks=[pytest.mark.full] * (seed >= quick), id=str(seed))
        for seed in range(full)
    ]

    def decorate(test: Callable[[Draw], None]) -> Callable[..., None]:
        @pytest.mark.parametrize("seed", cases)
        def seeded(seed: int) -> None:
            test(Draw(seed))

        seeded.__doc__ = test.__doc__
        return seeded

    return decorate


def by_definition(model: onnx.ModelProto) -> Arrays:
    """The answer of ONNX's own evaluator, for what ONNX Runtime lacks or gets wrong."""
    outputs = ReferenceEvaluator(model).run(None, sample_inputs(model))
    return {value.name: np.asarray(y) for value, y in zip(model.graph.output, outputs, strict=True)}
