"""Public architectures as ONNX case folders, made on first use and kept in a cache.

Importing this package is cheap: PyTorch is loaded only by the process that makes a case.
"""

import fcntl
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

os.environ["ORT_DISABLE_TELEMETRY"] = "1"
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"

DYNAMO = "-dynamo"
PROGRAM = "-pt2"

# Each of these is exported twice: NAME by PyTorch's tracing exporter, NAME-dynamo by torch.export.
EXPORTED = (
    "resnet50",
    "mobilenet-v3",
    "shufflenet-v2",
    "vgg16",
    "bert-base",
    "convnext",
    "swin",
    "mobilevit",
    "densenet",
    "efficientnet",
    "vit",
    "deeplab-v3",
    "detr",
    "bilstm",
    "gpt2",
    "t5",
    "whisper",
    "llama",
)
# So are these, which have few layers.
SMALL = (
    "roberta",
    "distilbert",
    "deberta",
    "mpnet",
    "modernbert",
    "clip-text",
    "bart",
    "qwen3",
    "wav2vec2",
    "clip-vision",
    "segformer",
    "deit",
    "yolo",
)
PUBLISHED = ("minilm", "piper")
STRESS = ("llama-80-layers", "external-4gb")
NAMES = (*(n + how for n in EXPORTED + SMALL for how in ("", DYNAMO)), *PUBLISHED, *STRESS)
# For benchmarks only: a model whose ONNX export is inexact, and programs that torch.export saved.
INEXACT = ("longformer",)
TIMED = (*INEXACT, *(name + PROGRAM for name in EXPORTED + SMALL))


def cache() -> Path:
    """The folder that holds the cases: $MOP_CACHE, or mop/ in the user's cache."""
    if chosen := os.environ.get("MOP_CACHE"):
        return Path(chosen)
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "mop"


def cached(name: str, make: Callable[[Path], object]) -> Path:
    """The folder `name` of the cache. If it is missing, one process has `make` fill it."""
    path = cache() / name
    if path.exists():
        return path
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.with_name(f".{path.name}.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not path.exists():
            # Renamed when whole, so that an interrupted export never looks like a case.
            with tempfile.TemporaryDirectory(dir=path.parent, prefix=".") as scratch:
                staged = Path(scratch) / path.name
                staged.mkdir()
                make(staged)
                staged.rename(path)
        Path(lock.name).unlink(missing_ok=True)
    return path


def folder(name: str) -> Path:
    """The case folder of the model called `name`, made now if the cache lacks it."""
    if name not in NAMES + TIMED:
        raise ValueError(f"the zoo has no model '{name}'; it has {', '.join(NAMES)}")
    path = cache() / name
    if not path.exists():
        # A process of its own gives back the gigabytes that an export takes.
        command = [sys.executable, "-m", "zoo", name]
        subprocess.run(
            command, cwd=Path(__file__).parents[1], stdout=subprocess.DEVNULL, check=True
        )
    return path
