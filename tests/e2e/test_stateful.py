"""`--stateful`, and folders of IR as models."""

import numpy as np
import pytest

from harness import assert_close, convert, graph, rand, reference, refusal
from harness.huggingface import convert_folder, count_kernels, decode, tiny_llama, write_folder

IDS = np.random.default_rng(0).integers(0, 20, (2, 9))
PORTS = """(int64[B,N] input_ids, int64[B,T] attention_mask, int64[B,N] position_ids,
            float[B,1,P,8] old_k, float[B,1,P,8] old_v) => (logits, new_k, new_v)"""
EMBEDDINGS = "q = Gather(wq, input_ids)  k = Gather(wk, input_ids)  v = Gather(wv, input_ids)"
TABLES = {"wq": rand(20, 16), "wk": rand(20, 8), "wv": rand(20, 8)}


def spelled(rule="seen = Identity(earlier)", scores="s = Add(product, bias)", **constants):
    """One layer with two heads of queries, as PyTorch's exporters spell it."""
    return graph(
        f"""{PORTS} {{
            {EMBEDDINGS}
            q1 = Reshape(q, heads)  q2 = Transpose<perm=[0,2,1,3]>(q1)
            k1 = Unsqueeze(k, second)  new_k = Concat<axis=2>(old_k, k1)
            v1 = Unsqueeze(v, second)  new_v = Concat<axis=-2>(old_v, v1)
            k2 = Unsqueeze(new_k, third)  k3 = Expand(k2, twice)  k4 = Reshape(k3, both)
            v2 = Unsqueeze(new_v, third)  v3 = Expand(v2, twice)  v4 = Reshape(v3, both)

            past = Shape<start=2, end=3>(old_k)  first = Squeeze(past)
            total = Shape<start=1>(attention_mask)  end = Squeeze(total)
            keys = Range(zero, end, one)  rows = Range(first, end, one)
            queries = Unsqueeze(rows, second)  earlier = LessOrEqual(keys, queries)
            {rule}
            m1 = Unsqueeze(attention_mask, middle)  m2 = Cast<to=9>(m1)  shown = And(seen, m2)
            bias = Where(shown, nothing, lowest)

            k5 = Transpose<perm=[0,1,3,2]>(k4)  product = MatMul(q2, k5)  {scores}
            p = Softmax(s)  y = MatMul(p, v4)  y1 = Transpose<perm=[0,2,1,3]>(y)
            logits = Reshape(y1, merged)
        }}""",
        **TABLES,
        **constants,
        heads=[0, 0, 2, 8],
        merged=[0, 0, 16],
        twice=[1, 1, 2, 1, 1],
        both=[0, 2, -1, 8],
        second=[1],
        third=[2],
        middle=[1, 2],
        zero=np.int64(0),
        one=np.int64(1),
        nothing=np.float32(0),
        lowest=np.float32(-1e9),
    )


def grouped(window):
    """The same from ONNX Runtime's tools, where the mask only counts the tokens."""
    return graph(
        f"""{PORTS} {{
            {EMBEDDINGS}
            n = ReduceSum<keepdims=0>(attention_mask, second)
            l = Sub(n, second)  last = Cast<to=6>(l)
            t = Shape<start=1>(attention_mask)  t1 = Squeeze(t)  total = Cast<to=6>(t1)
            logits, new_k, new_v = com.microsoft.GroupQueryAttention
                <num_heads=2, kv_num_heads=1, local_window_size={window}>
                (q, k, v, old_k, old_v, last, total)
        }}""",
        **TABLES,
        second=[1],
    )


def whole(model, mask):
    """The source's logits for the whole of IDS at once."""
    empty = np.zeros((2, 1, 0, 8), np.float32)
    inputs = {"input_ids": IDS, "attention_mask": mask, "position_ids": IDS}
    return reference(model, inputs | {"old_k": empty, "old_v": empty})["logits"]


WINDOW = "far = Sub(queries, window)  near = Greater(keys, far)  seen = And(earlier, near)"
# As GPT-Neo keeps it.
TABLE = "band = Slice(table, past, total, upright)  seen = Gather<axis=1>(band, keys)"
BAND = np.tri(24, dtype=bool) & ~np.tri(24, k=-8, dtype=bool)


@pytest.mark.parametrize(
    ("model", "padding", "is_fused"),
    [
        (spelled(), 3, True),
        (spelled(WINDOW, window=np.int64(4)), 3, True),
        (spelled(TABLE, table=BAND, upright=[0]), 0, True),
        (spelled(scores="capped = Tanh(product)  s = Add(capped, bias)"), 3, False),
        (grouped(-1), 0, True),
        (grouped(4), 0, True),
    ],
    ids=["causal", "window", "table", "capped", "grouped", "grouped window"],
)
def test_steps_give_what_the_source_gives_at_once(model, padding, is_fused):
    ir = convert(model, "--stateful")
    mask = np.int64(np.arange(9) >= np.array([[0], [padding]]))
    found = decode(ir, IDS, mask, [4, 1, 1, 3])
    assert_close(found[mask == 1], whole(model, mask)[mask == 1])
    compiled = ir.request.get_compiled_model()
    assert (len(compiled.inputs), len(compiled.outputs)) == (4, 1)
    assert count_kernels(ir)["ScaledDotProductAttention"] == is_fused


@pytest.mark.parametrize(
    "model",
    [
        spelled("seen = Or(earlier, always)", always=np.bool_(True)),
        spelled("own = Equal(keys, queries)  seen = Xor(earlier, own)"),
        spelled(scores="f = Cast<to=1>(keys)  sloped = Add(bias, f)  s = Add(product, sloped)"),
    ],
    ids=["both ways", "not itself", "slopes"],
)
def test_a_mask_that_paged_attention_would_ignore_is_refused(model):
    assert "its mask does more than hide" in refusal(model, "--stateful")


def test_other_models_are_refused():
    assert "not a decoder" in refusal(graph("(float[2] x) => (y) { y = Relu(x) }"), "--stateful")


def test_a_folder_of_ir_is_compressed_with_its_other_files():
    config, tensors = tiny_llama(hidden_size=32, intermediate_size=32)
    first = convert_folder(write_folder(config, tensors), "--no_tokenizer")
    folder, others = first.xml.parent, ["openvino_tokenizer.xml", "openvino_tokenizer.bin"]
    others += ["1_Pooling/config.json", "additional_chat_templates/tools.jinja"]
    for name in [*others, "chat_template.jinja", "notes.pdf"]:
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(name)

    second = convert_folder(folder, "--compress_weights=int8", "--stateful")
    assert second.bin.stat().st_size < first.bin.stat().st_size / 2
    assert not (second.xml.parent / "notes.pdf").exists()
    for name in [*others, "chat_template.jinja", "config.json"]:
        assert (second.xml.parent / name).read_bytes() == (folder / name).read_bytes()
    logits = (decode(ir, IDS, np.ones_like(IDS), [8, 1]) for ir in (second, first))
    assert_close(*logits, relative=0.05)
