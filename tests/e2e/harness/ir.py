"""An IR on disk, and what OpenVINO makes of it."""

from collections import Counter
from collections.abc import Mapping
from functools import cache, cached_property
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import openvino as ov

Arrays = Mapping[str, np.ndarray]

# docs/ir.md lists what this release gets wrong.
IS_OLDEST = ov.get_version().startswith("2024.")

# Left alone, the CPU plugin computes in bf16 where it can and quantizes activations on the fly.
EXACT = {
    "INFERENCE_PRECISION_HINT": "f32",
    "DYNAMIC_QUANTIZATION_GROUP_SIZE": "0",
    "KV_CACHE_PRECISION": "f32",
    "INFERENCE_NUM_THREADS": 1,
    "ENABLE_CPU_PINNING": False,
}


@cache
def core() -> ov.Core:
    return ov.Core()


class IR:
    def __init__(self, xml: Path, stdout: str = "", stderr: str = "") -> None:
        self.xml = xml
        self.bin = xml.with_suffix(".bin")
        self.stdout = stdout
        self.stderr = stderr

    @cached_property
    def tree(self) -> ElementTree.Element:
        return ElementTree.parse(self.xml).getroot()

    @cached_property
    def layers(self) -> Counter[str]:
        """How many layers of each type do work: all but Parameter, Const and Result."""
        types = (layer.attrib["type"] for layer in self.tree.iter("layer"))
        return Counter(name for name in types if name not in ("Parameter", "Const", "Result"))

    def attributes(self, layer_type: str) -> list[dict[str, str]]:
        """The <data> of each layer of this type."""
        return [data.attrib for data in self.tree.iterfind(f".//layer[@type='{layer_type}']/data")]

    @cached_property
    def model(self) -> ov.Model:
        return core().read_model(self.xml)

    @cached_property
    def request(self) -> ov.InferRequest:
        """One request for all calls, so a stateful model carries its state from one to the next."""
        return core().compile_model(self.model, "CPU", EXACT).create_infer_request()

    def infer(self, inputs: Arrays) -> "Outputs":
        """Runs the IR. Inputs must have its types: the runtime would cast them without a word."""
        assert len(inputs) == len(self.model.inputs), f"the IR takes {self.model.inputs}"
        for name, array in inputs.items():
            wanted = self.model.input(name).get_element_type().to_dtype()
            assert array.dtype == wanted, f"input '{name}' is {wanted}, not {array.dtype}"
        results = self.request.infer(dict(inputs), share_inputs=False)
        return Outputs([port.get_names() for port in self.model.outputs], results.to_tuple())


class Outputs(dict[str, np.ndarray]):
    """Arrays under every name that they answer to; `names` and `arrays` are in the IR's order."""

    def __init__(self, names: list[set[str]], arrays: tuple[np.ndarray, ...]) -> None:
        self.names = names
        self.arrays = arrays
        super().__init__(
            (name, array) for aliases, array in zip(names, arrays, strict=True) for name in aliases
        )
