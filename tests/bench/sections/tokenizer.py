"""Large tokenizers beside a tiny model: what tokenizer.json costs in time and memory."""

import json
import shutil
from collections.abc import Iterator
from typing import Any

import bench
from bench import Options, Table, megabytes, seconds
from bench.pretrained import download
from bench.sections.chat import mop
from harness.huggingface import tiny_llama, write_folder

# As many as Gemma 3 has.
N_MERGES = 515_000


def as_bpe(unigram: dict[str, Any]) -> dict[str, Any]:
    """The same pieces, with every way of making one as a merge, and some of those again."""
    vocab = {piece: i for i, (piece, _) in enumerate(unigram["model"]["vocab"])}
    cuts = ([piece[:i], piece[i:]] for piece in vocab for i in range(1, len(piece)))
    merges = [cut for cut in cuts if cut[0] in vocab and cut[1] in vocab]
    model = {"type": "BPE", "vocab": vocab, "merges": (merges * 2)[:N_MERGES]}
    return unigram | {"normalizer": None, "model": model}


def run(options: Options) -> Iterator[Table]:
    table = Table("Tokenizers", ("Model", "tokenizer.json", "Time", "RSS"))
    source = download("FacebookAI/xlm-roberta-base", weights=False) / "tokenizer.json"
    unigram = json.loads(source.read_bytes())
    for name, document in ("Unigram", unigram), ("BPE", as_bpe(unigram)):
        folder = write_folder(*tiny_llama())
        text = json.dumps(document, indent=2, ensure_ascii=False).encode()
        (folder / "tokenizer.json").write_bytes(text)
        found = bench.interleave({"Mop": mop(folder)}, options.repeats)["Mop"]
        table.add(name, megabytes(len(text)), seconds(found.seconds), megabytes(found.peak_rss))
        shutil.rmtree(folder)
    yield table
