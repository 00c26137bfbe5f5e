"""What is written for a tokenizer, and what is refused. test_genai_tokenizers.py runs them."""

import json

import numpy as np
import pytest

from harness import refusal
from harness.huggingface import convert_folder, tiny_llama, write_folder
from harness.ir import IR
from harness.programs import convert, run

BYTE_LEVEL = {"type": "ByteLevel", "add_prefix_space": False}
VOCAB = {"a": 0, "b": 1, "Ġ": 2, "Ġa": 3, "Ġab": 4, "Ã©": 5}
BPE = {"type": "BPE", "vocab": VOCAB, "merges": ["Ġ a", ["Ġa", "b"]]}
TEXT = {"Sequence": {"id": "A", "type_id": 0}}
TOKENIZER = {
    "added_tokens": [{"id": 6, "content": "<s>", "special": True, "lstrip": True}],
    "normalizer": {"type": "NFC"},
    "pre_tokenizer": BYTE_LEVEL,
    "post_processor": {"type": "RobertaProcessing", "cls": ["<s>", 6], "sep": ["b", 1]},
    "decoder": BYTE_LEVEL,
    "model": BPE,
}
WORDPIECE = {
    "normalizer": {"type": "BertNormalizer"},
    "pre_tokenizer": {"type": "BertPreTokenizer"},
    "decoder": {"type": "WordPiece", "prefix": "##"},
    "model": {"vocab": {"?": 0, "##a": 1}, "unk_token": "?", "continuing_subword_prefix": "##"},
}
METASPACE = {"type": "Metaspace", "replacement": "▁", "prepend_scheme": "first"}
UNIGRAM = {
    "pre_tokenizer": METASPACE,
    "decoder": METASPACE,
    "model": {"vocab": [["?", 0], ["▁a", -1.5]], "unk_id": 0},
}


def folder_with(files=None, **changes):
    folder = write_folder(*tiny_llama(num_hidden_layers=1))
    for name, contents in ({"tokenizer.json": TOKENIZER | changes} | (files or {})).items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(contents if isinstance(contents, str) else json.dumps(contents))
    return folder


def parts(folder, *args):
    main = convert_folder(folder, *args).xml
    return [IR(main.with_name(f"openvino_{name}.xml")) for name in ("tokenizer", "detokenizer")]


def metadata(ir):
    return {entry.tag: entry.get("value") for entry in ir.tree.find("rt_info")}


def operands(ir, layer_type):
    """For each operand of the one layer of that type: its contents, or else its layer's type."""
    layers = {layer.get("id"): layer for layer in ir.tree.iter("layer")}
    (wanted,) = (id for id, layer in layers.items() if layer.get("type") == layer_type)
    for edge in ir.tree.iterfind(f".//edge[@to-layer='{wanted}']"):
        layer = layers[edge.get("from-layer")]
        if layer.get("type") != "Const":
            yield layer.get("type")
            continue
        data = layer.find("data").attrib
        stored = ir.bin.read_bytes()[int(data["offset"]) :][: int(data["size"])]
        yield stored if data["element_type"] == "u8" else np.frombuffer(stored, np.int32).tolist()


def strings(begins, ends, chars):
    return [chars[begin:end] for begin, end in zip(begins, ends, strict=True)]


def test_byte_level_tables():
    tokenizer, detokenizer = parts(folder_with(), "--compress_weights", "int8")
    spelled = [b"a", b"b", b" ", b" a", b" ab", "é".encode()]
    tables = list(operands(tokenizer, "BPETokenizer"))
    assert strings(*tables[5:8]) == [*spelled, b""]
    merges = list(zip(strings(*tables[8:11]), strings(*tables[11:14]), strict=True))
    # The last keeps the runtime from matching a token that no merge makes.
    assert merges == [(b" ", b"a"), (b" a", b"b"), (b"", b""), (b"", "é".encode())]

    tables = list(operands(detokenizer, "VocabDecoder"))
    assert strings(*tables[1:4]) == [*spelled, b"<s>"]
    assert tables[4] == [6]


def test_the_layers_that_genai_looks_for():
    tokenizer, detokenizer = parts(folder_with())
    segments = list(operands(tokenizer, "CombineSegments"))
    assert segments == [[0], [1], [6], *["Truncate"] * 3, [0], [1], [1], [0, 0, 0]]
    assert list(operands(tokenizer, "Truncate"))[3:] == ["Select", b"right", b"longest_first"]
    assert tokenizer.attributes("RaggedToDense")[0]["pad_right"] == "false"
    assert "VocabDecoder" in detokenizer.tree.find(".//layer[@type='VocabDecoder']").get("name")
    templates = json.loads(metadata(tokenizer)["processed_post_processor_template"])
    assert templates["pair"]["ids"] == [6, -1, 1, 1, -1, 1]


NAMED = [{"name": "tools", "template": "T"}, {"name": "default", "template": "named"}]
JINJA = '{{ "<a>" & é }}\n\t'


@pytest.mark.parametrize(
    ("files", "template"),
    [
        ({}, None),
        ({"tokenizer_config.json": {"chat_template": NAMED}}, "named"),
        ({"tokenizer_config.json": {"chat_template": {"default": "keyed"}}}, "keyed"),
        ({"chat_template.json": {"chat_template": "own"}}, "own"),
        ({"tokenizer_config.json": {"chat_template": "old"}, "chat_template.jinja": JINJA}, JINJA),
        ({"additional_chat_templates/tools.jinja": "T", "merges.txt": "a b"}, None),
    ],
)
def test_chat_template_and_side_files(files, template):
    folder = folder_with(files)
    tokenizer, _ = parts(folder)
    assert metadata(tokenizer).get("chat_template") == template
    for name in ["tokenizer.json", *files]:
        assert (tokenizer.xml.parent / name).read_bytes() == (folder / name).read_bytes()


def test_special_tokens_from_the_files_beside():
    files = {
        "tokenizer_config.json": {"bos_token": "<s>", "eos_token": "a", "pad_token": None},
        "special_tokens_map.json": {"eos_token": {"content": "</s>"}},
    }
    tokenizer, detokenizer = parts(folder_with(files))
    assert [metadata(tokenizer)[f"{role}_token_id"] for role in ("bos", "eos", "pad")] == [*"677"]
    assert list(operands(detokenizer, "VocabDecoder"))[4] == [6, 7]


@pytest.mark.parametrize("changes", [{}, WORDPIECE, UNIGRAM], ids=["bpe", "wordpiece", "unigram"])
def test_parts_read_back_through_graph_text(changes, tmp_path):
    for part in parts(folder_with(**changes)):
        text = tmp_path / f"{part.xml.stem}.mop"
        run("mop-launch", f"filesrc location={part.xml} ! parse ! textsink location={text}")
        again = convert(text)
        assert metadata(again).items() >= metadata(part).items()
        for layer in part.tree.iterfind(".//layer[@version='extension']"):
            kind = layer.get("type")
            assert again.attributes(kind) == part.attributes(kind)
            assert again.layers[kind] == part.layers[kind]


def split(regex, behavior="Isolated"):
    return {"pre_tokenizer": {"type": "Split", "pattern": {"Regex": regex}, "behavior": behavior}}


def sequence(key, *steps):
    return {"type": "Sequence", key: steps}


LONG = {"type": "Replace", "pattern": {"String": "a"}, "content": "12345"}
CHAIN = [{"content": "a" * n} for n in range(1, 300)]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"normalizer": {"type": "Nmt"}}, "normalizer is of the type 'Nmt'"),
        ({"normalizer": LONG}, "over four times as long"),
        ({"normalizer": {"type": "Precompiled", "precompiled_charsmap": "AAEAAA=="}}, "damaged"),
        ({"normalizer": sequence("normalizers", *[{"type": "Strip"}] * 64)}, "limit of 64 steps"),
        (UNIGRAM | {"normalizer": {"type": "Strip"}}, "after a step that removes text"),
        (
            {"pre_tokenizer": sequence("pretokenizers", BYTE_LEVEL, {"type": "FixedLength"})},
            "pretokenizers[1] is of the type 'FixedLength'",
        ),
        (split(r"\w+"), r"Regex has '\w+'"),
        (split("[a[b]]"), "Regex has '[b]'"),
        (split("(a"), "pattern is not supported"),
        (split("a*"), "can match an empty text"),
        (split("a", "Both"), "behavior 'Both'"),
        ({"model": {"type": "WordLevel", "vocab": VOCAB}}, "model is of the type 'WordLevel'"),
        ({"model": BPE | {"dropout": 0.1}}, "model.dropout makes the tokens random"),
        ({"model": BPE | {"end_of_word_suffix": "</w>"}}, "end_of_word_suffix is not supported"),
        ({"model": BPE | {"merges": ["a b"]}}, "merges[0] joins or makes a token"),
        ({"model": BPE | {"merges": [["a"]]}}, "merges[0] is not a pair"),
        ({"model": BPE | {"vocab": VOCAB | {"c": 0}}}, "vocab.c has a negative id, or that of"),
        ({"model": BPE | {"vocab": VOCAB | {"c": 1 << 22}}}, "limit of 4194304 tokens"),
        ({"model": BPE | {"vocab": {}}}, "vocab is empty"),
        ({"model": None}, "has no 'model'"),
        ({"added_tokens": [{"content": "a" * 4097}]}, "limit of 4096 bytes"),
        ({"added_tokens": CHAIN}, "limit of 200 times"),
        (WORDPIECE | {"model": WORDPIECE["model"] | {"unk_token": "!"}}, "not in the vocabulary"),
        (UNIGRAM | {"model": UNIGRAM["model"] | {"byte_fallback": True}}, "for Unigram"),
        ({"post_processor": {"type": "TemplateProcessing", "single": [TEXT] * 2}}, "exactly once"),
        ({"decoder": {"type": "CTC"}}, "decoder is of the type 'CTC'"),
        ({"decoder": {"type": "Strip", "content": " "}}, "after Fuse"),
    ],
)
def test_refusals(changes, message):
    said = refusal(folder_with(**changes))
    assert "tokenizer.json: " in said
    assert message in said
    assert "--no_tokenizer" in said


@pytest.mark.parametrize("is_another", [False, True])
def test_a_tokenizer_stays_only_with_its_model(tmp_path, is_another):
    first = folder_with()
    second = write_folder(*tiny_llama(rope_theta=200)) if is_another else first
    run("mop-convert", first, "-o", tmp_path)
    run("mop-convert", second, "--no_tokenizer", "-o", tmp_path)
    assert len(list(tmp_path.glob("openvino_*tokenizer.*"))) == (0 if is_another else 4)
    assert len(list(tmp_path.glob("openvino_model.*"))) == 2


def test_faults_of_the_files():
    assert "there is no tokenizer.json" in refusal(write_folder(*tiny_llama()))
    assert "tokenizer_config.json: " in refusal(folder_with({"tokenizer_config.json": "{"}))
    said = refusal(folder_with({"tokenizer_config.json": {"do_lower_case": "yes"}}))
    assert "tokenizer_config.json: do_lower_case is a string" in said
