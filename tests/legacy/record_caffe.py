"""Records in caffe.npz what the frameworks make of the nets of caffe_cases.py.

cd tests && python -m legacy.record_caffe --caffe PYTHON --opencv PYTHON --mo PYTHON

Each PYTHON is an interpreter that has that framework; docs/caffe.md says how to install them. The
answers of a framework that is left out stay as they are.
"""

import argparse
import os
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from legacy.caffe_cases import ANSWERS, NETS

RUNNER = Path(__file__).with_name("run_caffe_nets.py")
QUIET = {"GLOG_minloglevel": "2", "OPENVINO_TELEMETRY_OPTOUT": "1"}


def record(judge: str, python: str, scratch: Path) -> Iterator[tuple[str, np.ndarray]]:
    folders = [scratch / name for name, net in NETS.items() if net.judge == judge]
    for folder in folders:
        folder.mkdir()
        NETS[folder.name].save(folder)
        np.savez(folder / "inputs.npz", allow_pickle=False, **NETS[folder.name].inputs)
    subprocess.run([python, RUNNER, judge, *folders], env=os.environ | QUIET, check=True)
    for folder in folders:
        for top, array in np.load(folder / "outputs.npz").items():
            yield f"{folder.name}/{top}", array


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for judge in ("caffe", "opencv", "mo"):
        parser.add_argument(f"--{judge}", metavar="PYTHON")
    pythons = {judge: python for judge, python in vars(parser.parse_args()).items() if python}

    kept = {name for name, net in NETS.items() if net.judge not in pythons}
    old = np.load(ANSWERS) if ANSWERS.exists() else {}
    answers = {key: old[key] for key in old if key.split("/")[0] in kept}
    with tempfile.TemporaryDirectory() as scratch:
        for judge, python in pythons.items():
            answers.update(record(judge, python, Path(scratch)))
    np.savez_compressed(ANSWERS, allow_pickle=False, **dict(sorted(answers.items())))


if __name__ == "__main__":
    main()
