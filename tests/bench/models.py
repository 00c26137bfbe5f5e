"""Models of every format."""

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
from bench.pretrained import LLAMAS, SMALL, download, random_llama
from harness import Case, program
from legacy import networks, tdnnf
from zoo import sample


@dataclass(frozen=True)
class Model:
    path: Path
    flags: tuple[str, ...] = ()
    """What mop-convert needs to be told."""

    @property
    def properties(self) -> list[str]:
        """The same for `parse`."""
        return [flag.removeprefix("--").replace("_", "-", 1) for flag in self.flags]

    def line(self, *sink: str) -> list[str]:
        """The launch line that does what mop-convert does, up to these words."""
        source = ["filesrc", f"location={self.path}"]
        return [*source, "! parse", *self.properties, "! middle ! back !", *sink]

    def copy(self) -> Command:
        """The model's files are all those in its folder but a case's own."""
        folder = self.path if self.path.is_dir() else self.path.parent
        files = (f for f in folder.iterdir() if f.suffix != ".npz" and f.stem != "case")
        return Command(["cp", "-rL", *sorted(files), "."])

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
# Of a model of the zoo, of Keras or Paddle, or for chat, given its name and an empty folder.
FORMS: dict[str, Callable[[str, Path], Model]] = {
    "": lambda name, folder: Model(zoo.folder(name) / "model.onnx"),
    "xml": lambda name, folder: _rewritten(name, "irsink", folder / "model.xml"),
    "mop": lambda name, folder: _rewritten(name, "textsink", folder / "model.mop"),
    "pb": lambda name, folder: Model(Case(zoo.tf.network(name) / "frozen").model),
    "saved": lambda name, folder: Model(Case(zoo.tf.network(name) / "saved").model),
    "tflite": lambda name, folder: Model(Case(zoo.tf.lite_network(name)).model),
    "pt2": lambda name, folder: Model(zoo.folder(name + zoo.PROGRAM) / "model.pt2"),
    "json": lambda name, folder: Model(Case(zoo.pd.network(name, 3)).model),
    "paddle": lambda name, folder: Model(Case(zoo.pd.network(name, 2)).model),
    "hf": lambda name, folder: Model(random_llama(name) if name in LLAMAS else download(SMALL)),
}
NAMES = (
    *WRITTEN,
    *(name + form for name in zoo.NAMES for form in ("", ".xml", ".mop")),
    *zoo.INEXACT,
    *(name + form for name in zoo.tf.NAMES for form in (".pb", ".saved", ".tflite")),
    *(name + ".pt2" for name in zoo.EXPORTED + zoo.SMALL),
    *(name + form for name in zoo.pd.NETWORKS for form in (".json", ".paddle")),
    *(name + ".hf" for name in (*LLAMAS, "smollm2")),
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
    chart: Path | None = None

    def models(self, *default: str) -> Iterator[tuple[str, Model]]:
        """Each model that the user chose, or else each of these. It lasts until the next."""
        for name in self.chosen or default:
            with model_named(name) as model:
                yield name, model
