"""Hugging Face folders: trained ones from the hub, and large ones with random weights."""

import json
import math
from pathlib import Path

import numpy as np

import zoo
from harness.huggingface import llama_shapes, narrow

SMALL = "HuggingFaceTB/SmolLM2-135M-Instruct"
LLAMAS = {
    "llama-1b": {"hidden_size": 2048, "num_hidden_layers": 16, "intermediate_size": 8192},
    "llama-8b": {"hidden_size": 4096, "num_hidden_layers": 36, "intermediate_size": 14336},
}


def download(name: str, weights: bool = True) -> Path:
    from huggingface_hub import snapshot_download

    files = ["*.json", "merges.txt", *["model.safetensors"] * weights]
    return Path(snapshot_download(name, allow_patterns=files, ignore_patterns="*/*"))


def random_llama(name: str) -> Path:
    """A folder with bf16 weights, which are windows on one run of random numbers."""
    folder = zoo.cache() / name
    if (folder / "config.json").exists():
        return folder
    folder.mkdir(parents=True, exist_ok=True)
    config = json.loads((download(SMALL) / "config.json").read_text()) | LLAMAS[name]
    config |= {"num_attention_heads": 32, "num_key_value_heads": 8}
    config |= {"head_dim": config["hidden_size"] // 32}
    header, end = {}, 0
    for tensor, shape in llama_shapes(config).items():
        start, end = end, end + 2 * math.prod(shape)
        header[tensor] = {"dtype": "BF16", "shape": shape, "data_offsets": [start, end]}
    text = json.dumps(header).encode().ljust(1 << 16)
    numbers = narrow(np.random.default_rng(0).standard_normal(50_000_017, np.float32) / 50, "BF16")
    with (folder / "model.safetensors").open("wb") as file:
        file.write(len(text).to_bytes(8, "little") + text)
        for done in range(0, end // 2, numbers.size):
            numbers[: end // 2 - done].tofile(file)
    for source in download(SMALL).glob("tokenizer*"):
        (folder / source.name).write_bytes(source.read_bytes())
    (folder / "config.json").write_text(json.dumps(config))
    return folder
