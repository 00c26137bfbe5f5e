"""Records each of kaldi_nets in both of Kaldi's forms, with what Kaldi computes from it.

PYTHONPATH=tests python -m legacy.record_kaldi, with Kaldi's programs on the PATH.
"""

import io
import re
import subprocess
import tempfile
import zipfile
from pathlib import Path

import numpy as np

from legacy.kaldi_nets import IVECTOR, NETS, RECORDING, array_text, frames, with_arrays

LEARNED = "LinearParams|BiasParams|Params|FilterParams|Scales|Bias|Output|w_h|StatsMean|StatsVar"
COPY = {"nnet1": "nnet-copy", "nnet2": "raw-nnet-copy", "nnet3": "nnet3-copy"}
COMPUTE = {"nnet1": "nnet-forward", "nnet2": "nnet-compute", "nnet3": "nnet3-compute"}


def kaldi(folder: Path, *command: str) -> None:
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace")
    assert done.returncode == 0, done.stderr


def as_if_trained(text: str) -> str:
    """Many components start as the identity, which would test nothing."""
    random = np.random.default_rng(2)

    def scramble(match: re.Match[str]) -> str:
        low = 0.1 if match[1] == "StatsVar" else -0.6
        numbers = re.sub(r"[^\s]+", lambda _: f"{random.uniform(low, 0.6):.4f}", match[2])
        return match[0] if "," in match[2] else f"<{match[1]}>  [{numbers}]"

    text = re.sub(rf"<({LEARNED}|Offsets)> +\[([^]]*)\]", scramble, text)
    return text.replace("<Count> 0 <StatsMean>", "<Count> 10 <StatsMean>")


def record(folder: Path, generation: str, text: str) -> dict[str, bytes]:
    source = folder / "source"
    source.write_text(with_arrays(text))
    if generation == "nnet3":
        kaldi(folder, "nnet3-init", "--binary=false", "source", "fresh")
        source.write_text(as_if_trained((folder / "fresh").read_text()))
    kaldi(folder, COPY[generation], "--binary=true", "source", "binary")
    kaldi(folder, COPY[generation], "--binary=false", "source", "text")

    (folder / "frames").write_text("utterance " + array_text(frames()))
    (folder / "ivector").write_text("utterance " + array_text(IVECTOR[0]))
    options = ["--frames-per-chunk=100"] if generation == "nnet3" else []
    options += ["--ivectors=ark:ivector"] if "ivector" in text else []
    program = COMPUTE[generation]
    if "StatisticsPooling" in text:
        program, options = "nnet3-xvector-compute", ["--use-gpu=no", "--min-chunk-size=1"]
    kaldi(folder, program, *options, "binary", "ark:frames", "ark,t:answer")

    rows = (folder / "answer").read_text().partition("[")[2].replace("]", "").strip().splitlines()
    answer = io.BytesIO()
    np.save(answer, np.array([row.split() for row in rows], np.float32))
    forms = {form: (folder / form).read_bytes() for form in ("binary", "text")}
    return forms | {"answer.npy": answer.getvalue()}


def main() -> None:
    with zipfile.ZipFile(RECORDING, "w") as archive, tempfile.TemporaryDirectory() as folder:
        for name, text in NETS.items():
            print(name)
            for file, contents in record(Path(folder), name[:5], text).items():
                archive.writestr(zipfile.ZipInfo(f"{name}/{file}"), contents, zipfile.ZIP_DEFLATED)


if __name__ == "__main__":
    main()
