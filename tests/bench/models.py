"""Models of every format, and the time that Mop allows itself for one."""

import re
import subprocess
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import onnx

import zoo
import zoo.pd
import zoo.tf
from bench.measure import Command, scratch
from harness import Case, program
from legacy import networks, tdnnf
from zoo import sample

BUDGET = "The budget is 1.25 x cp + 5 ms + 5 µs a node."


def budget(copying: float, nodes: int) -> float:
    return 1.25 * copying + 5e-3 + 5e-6 * nodes


@dataclass(frozen=True)
class Model:
    path: Path
    flags: tuple[str, ...] = ()
    """What mop-convert needs to be told."""

    @property
    def properties(self) -> list[str]:
        """The same for `parse`."""
        return [flag.removeprefix("--").replace("_", "-", 1) for flag in self.flags]

    def copy(self) -> Command:
        """The model's files are all those in its folder but a case's own."""
        files = (f for f in self.path.parent.iterdir() if f.suffix != ".npz" and f.stem != "case")
        return Command(["cp", "-r", *sorted(files), "."])

    def count_nodes(self) -> int:
        """An ONNX file's nodes. Of other formats, the ops as parsed, without constants."""
        if self.path.suffix == ".onnx":
            return len(onnx.load(self.path, load_external_data=False).graph.node)
        text = launch(self.path, "parse", *self.properties, "! textsink weights=random")
        return len(re.findall(r" = [A-Z]\w*\(", text))


def launch(model: Path, *words: str) -> str:
    command = [str(program("mop-launch")), "filesrc", f"location={model}", "!", *words]
    return subprocess.check_output(command, text=True)


def _sample(folder: Path) -> Model:
    onnx.save(sample.model(), folder / "model.onnx")
    return Model(folder / "model.onnx")


def _rewritten(name: str, sink: str, file: Path) -> Model:
    source = zoo.folder(name) / "model.onnx"
    launch(source, "parse ! middle ! back !", sink, f"location={file}")
    return Model(file)


# What writes each into an empty folder.
WRITTEN: dict[str, Callable[[Path], Model]] = {
    "sample": _sample,
    "caffe-alexnet": lambda folder: Model(networks.alexnet(folder)),
    "caffe-googlenet": lambda folder: Model(networks.googlenet(folder)),
    "mxnet-resnet50": lambda folder: Model(
        networks.resnet50(folder), ("--input_shape=[1,3,224,224]",)
    ),
    "kaldi-tdnnf": lambda folder: Model(tdnnf.tdnnf(folder)),
}
# Of a model of the zoo, or of a Keras or Paddle network, given its name and an empty folder.
FORMS: dict[str, Callable[[str, Path], Model]] = {
    "": lambda name, folder: Model(zoo.folder(name) / "model.onnx"),
    "xml": lambda name, folder: _rewritten(name, "irsink", folder / "model.xml"),
    "mop": lambda name, folder: _rewritten(name, "textsink", folder / "model.mop"),
    "pt2": lambda name, folder: Model(Case(zoo.folder(name + zoo.PROGRAM)).model),
    "paddle": lambda name, folder: Model(Case(zoo.pd.networks() / f"{name}-2").model),
    "pb": lambda name, folder: Model(Case(zoo.tf.network(name) / "frozen").model),
    "saved": lambda name, folder: Model(Case(zoo.tf.network(name) / "saved").model),
    "tflite": lambda name, folder: Model(Case(zoo.tf.lite_network(name)).model),
}
NAMES = (
    *WRITTEN,
    *(name + form for name in zoo.NAMES for form in ("", ".xml", ".mop")),
    *(f"{name}.pt2" for name in zoo.SMALL),
    *(f"{name}.paddle" for name in zoo.pd.NETWORKS),
    *(name + form for name in zoo.tf.NAMES for form in (".pb", ".saved", ".tflite")),
)


@contextmanager
def model_named(name: str) -> Iterator[Model]:
    stem, _, form = name.partition(".")
    with scratch() as folder:
        yield WRITTEN[name](folder) if name in WRITTEN else FORMS[form](stem, folder)


@dataclass(frozen=True)
class Options:
    repeats: int
    chosen: Sequence[str]
    graphs: Sequence[str] = ()

    def models(self, *default: str) -> Iterator[tuple[str, Model]]:
        """Each model that the user chose, or else each of these. It lasts until the next."""
        for name in self.chosen or default:
            with model_named(name) as model:
                yield name, model
