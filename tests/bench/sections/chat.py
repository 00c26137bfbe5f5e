"""Hugging Face folders beside optimum-cli: time, memory, and how far int4 is from f32."""

import os
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np

import bench
from bench import Command, Options, Table, megabytes, seconds, times
from bench.pretrained import LLAMAS, SMALL, download, random_llama
from harness import IR, ROOT, program
from harness.huggingface import decode

# optimum pins its own PyTorch and OpenVINO.
CHAT_PYTHON = Path(os.environ.get("MOP_CHAT_PYTHON", sys.executable))
TRAINED = {
    SMALL: 64,
    "HuggingFaceTB/SmolLM2-360M-Instruct": 64,
    "distilbert/distilgpt2": 128,
    "openai-community/gpt2": 128,
}
CONTEXT, N_CONTEXTS = 256, 8
NNCF = """
import sys, nncf, openvino
model = openvino.Core().read_model(sys.argv[1])
mode = nncf.CompressWeightsMode.INT4_ASYM
model = nncf.compress_weights(model, mode=mode, group_size=int(sys.argv[2]), ratio=1.0)
openvino.save_model(model, "openvino_model.xml", False)
"""


GENERATE = """
import sys, numpy as np, openvino as ov, openvino_genai as genai
backend, *folders = sys.argv[1:]
pipelines = [genai.LLMPipeline(each, "CPU", ATTENTION_BACKEND=backend) for each in folders]
times = [[], []]
for i in range(42):
    ids = ov.Tensor(np.random.default_rng(i // 2).integers(10, 40000, (1, 64)))
    which = (i + i // 2) % 2
    found = pipelines[which].generate(ids, max_new_tokens=16, ignore_eos=True).perf_metrics
    times[which].append((found.get_ttft().mean, found.get_tpot().mean))
print(*np.median(times[1], axis=0) / np.median(times[0], axis=0))
"""


def mop(folder: Path, *flags: str) -> Command:
    return Command([program("mop-convert"), folder, "--output_dir=.", *flags])


def optimum(folder: Path, weights: str) -> Command:
    task = "--task=text-generation-with-past"
    return Command(
        [
            CHAT_PYTHON.with_name("optimum-cli"),
            "export",
            "openvino",
            "-m",
            folder,
            task,
            *weights.split(),
            ".",
        ]
    )


def weight_formats(group: int) -> Iterator[tuple[str, list[str], str]]:
    """A name, and the flags of each converter."""
    yield "as stored", [], "--weight-format fp16"
    ours = ["--compress_weights=int4", f"--group_size={group}"]
    yield "int4", ours, f"--weight-format int4 --ratio 1 --group-size {group}"


def time_conversions(options: Options, *llamas: str) -> Table:
    header = ("Model", "Weights", "Mop", "cp", "optimum", "optimum / Mop")
    table = Table("Chat models", (*header, "Mop's memory", "optimum's"), note="optimum runs once.")
    for name in llamas:
        folder = random_llama(name)
        for weights, ours, theirs in weight_formats(group=128):
            copy = Command(["cp", "--reflink=never", folder / "model.safetensors", "."])
            commands = {"Mop": mop(folder, *ours), "cp": copy}
            found = bench.interleave(commands, options.repeats if name == "llama-1b" else 1)
            # It takes a minute, and on the larger model more memory than most machines have.
            peer = bench.once(optimum(folder, theirs)) if name == "llama-1b" else None
            table.measured[f"{name}, {weights}"] = found | ({"optimum": peer} if peer else {})
            table.add(
                name,
                weights,
                seconds(found["Mop"].seconds),
                seconds(found["cp"].seconds),
                seconds(peer.seconds) if peer else "",
                times(peer.seconds / found["Mop"].seconds) if peer else "",
                megabytes(found["Mop"].peak_rss),
                megabytes(peer.peak_rss) if peer else "",
            )
    return table


def time_generation() -> Table:
    table = Table("Speed against optimum's folder", ("Weights", "Backend", "First token", "Tokens"))
    source = download(SMALL)
    for weights, ours, theirs in weight_formats(group=64):
        with bench.scratch() as first, bench.scratch() as second:
            for folder, command in (first, mop(source, *ours)), (second, optimum(source, theirs)):
                subprocess.run(command.argv, cwd=folder, capture_output=True, check=True)
            for backend in "PA", "SDPA":
                line = [CHAT_PYTHON, "-c", GENERATE, backend, first, second]
                ratios = subprocess.check_output(line, text=True).split()[-2:]
                table.add(weights, backend, *(f"{float(ratio):.2f}" for ratio in ratios))
    table.note = f"{SMALL} in GenAI, with its defaults. Above 1, Mop's folder is faster."
    return table


def tokenize(folder: Path) -> np.ndarray:
    """Whole contexts of prose from Python's manual and the Apache License, one in each row."""
    from pydoc_data.topics import topics

    from tokenizers import Tokenizer

    texts = [topics[name] for name in ("objects", "types", "execmodel", "import", "calls", "try")]
    texts += [topics["debugger"], (ROOT / "LICENSE").read_text()]
    tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
    return np.array([tokenizer.encode(" ".join(text.split())).ids[:CONTEXT] for text in texts])


def predict(command: Command, folder: Path, contexts: np.ndarray) -> tuple[np.ndarray, int]:
    """The logarithms of the next tokens' probabilities, and the size of the weights."""
    folder.mkdir()
    subprocess.run(command.argv, cwd=folder, capture_output=True, check=True)
    ir = IR(folder / "openvino_model.xml")
    logits = decode(ir, contexts, np.ones_like(contexts), [CONTEXT])
    logits -= logits.max(-1, keepdims=True)
    return logits - np.log(np.exp(logits).sum(-1, keepdims=True)), ir.bin.stat().st_size


def compare_int4() -> Table:
    header = ("Model", "Group", "Mop", "NNCF", "Mop / NNCF", "Size / NNCF's")
    table = Table("KL divergence of int4 from f32", header)
    for name, group in TRAINED.items():
        source = download(name)
        contexts = tokenize(source)
        with bench.scratch() as folder:
            exact, _ = predict(mop(source), folder / "exact", contexts)
            ours = mop(source, "--compress_weights=int4", f"--group_size={group}")
            script = [sys.executable, "-c", NNCF, folder / "exact/openvino_model.xml", str(group)]
            divergences, sizes = [], []
            for by, command in {"Mop": ours, "NNCF": Command(script)}.items():
                found, size = predict(command, folder / by, contexts)
                divergences.append((np.exp(exact) * (exact - found)).sum(-1).mean())
                sizes.append(size)
        shares = (f"{ours / theirs:.2f}" for ours, theirs in (divergences, sizes))
        table.add(name, group, *(f"{each:.3f}" for each in divergences), *shares)
    table.note = f"Over {N_CONTEXTS * CONTEXT:,} tokens. NNCF's INT4_ASYM compresses the same IR."
    return table


def run(options: Options) -> Iterator[Table]:
    yield time_conversions(options, *LLAMAS)
    yield time_generation()
    yield compare_int4()
