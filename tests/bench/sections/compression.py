"""GPT-2 with int8 and int4 weights, beside NNCF's data-free mode at the same settings."""

import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np

import bench
import zoo
from bench import Command, Options, Table, megabytes, seconds, times
from harness import IR, ROOT

CONTEXT = 512
NNCF = """
import sys, time, nncf, openvino
model = openvino.Core().read_model(sys.argv[1])
mode = nncf.CompressWeightsMode(f"{sys.argv[2]}_asym")
settings = {"group_size": 128, "ratio": 1.0} if sys.argv[2] == "int4" else {}
start = time.perf_counter()
openvino.save_model(nncf.compress_weights(model, mode=mode, **settings), "model.xml", False)
print(time.perf_counter() - start)
"""


def tokenize(text: str) -> np.ndarray:
    """Whole contexts, one in each row."""
    import transformers

    tokens = transformers.AutoTokenizer.from_pretrained("openai-community/gpt2").encode(text)
    return np.array(tokens[: len(tokens) // CONTEXT * CONTEXT]).reshape(-1, CONTEXT)


def perplexity(command: Command, contexts: np.ndarray) -> float:
    losses = []
    with bench.scratch() as folder:
        subprocess.run(command.argv, cwd=folder, capture_output=True, check=True)
        ir = IR(folder / "model.xml")
        for tokens in contexts:
            inputs = {"input_ids": tokens[None], "attention_mask": np.ones_like(tokens[None])}
            logits = ir.infer(inputs)["logits"][0, :-1]
            logits -= logits.max(axis=1, keepdims=True)
            chosen = logits[np.arange(CONTEXT - 1), tokens[1:]]
            losses.append(np.log(np.exp(logits).sum(axis=1)) - chosen)
    return float(np.exp(np.mean(losses)))


def nncf(model: Path, kind: str) -> Command:
    return Command([sys.executable, "-c", NNCF, model, kind], times_itself=True)


def run(options: Options) -> Iterator[Table]:
    model = zoo.folder("gpt2") / "model.onnx"
    contexts = tokenize(" ".join((ROOT / "LICENSE").read_text().split()))
    header = ("Type", "By", "Perplexity", "Size", "Time", "RSS", "NNCF / this")
    table = Table("Compression of GPT-2", header)
    for kind in ("int8", "int4"):
        commands = {
            "Mop": bench.mop_convert(model, f"--compress_weights={kind}"),
            "NNCF": nncf(model, kind),
        }
        measured = bench.interleave(commands, options.repeats)
        for name, result in measured.items():
            table.add(
                kind,
                name,
                f"{perplexity(commands[name], contexts):.3f}",
                megabytes(result.written),
                seconds(result.seconds),
                megabytes(result.peak_rss),
                times(measured["NNCF"].seconds / result.seconds),
            )
    table.note = (
        f"The text is {contexts.size:,} tokens of the Apache License, on which f32 weights give"
        f" {perplexity(bench.mop_convert(model), contexts):.3f}. Mop's time is the whole"
        " conversion; NNCF's leaves out Python's imports and reading the model."
    )
    yield table
