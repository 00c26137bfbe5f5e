"""MXNet: each op against what MXNet made of it, and its files of every age."""

import io
import json
import re
import zipfile

import numpy as np
import pytest

from harness import ROOT, assert_close, assert_outputs, convert, rand, refusal
from legacy.mxnet_files import params_file

ARCHIVE = zipfile.ZipFile(ROOT / "tests/legacy/mxnet.zip")
CASES = sorted({path.split("/")[0] for path in ARCHIVE.namelist()})


def unpack(case, folder):
    for name in ("net-symbol.json", "net-0000.params"):
        (folder / name).write_bytes(ARCHIVE.read(f"{case}/{name}"))
    return folder / "net-0000.params"


def arrays(case, kind):
    prefix = f"{case}/{kind}/"
    paths = (path for path in ARCHIVE.namelist() if path.startswith(prefix))
    return {path[len(prefix) : -4]: np.load(io.BytesIO(ARCHIVE.read(path))) for path in paths}


def judge(case, ir):
    actual, expected = ir.infer(arrays(case, "in")), arrays(case, "out")
    if "multiboxdetection" in case:
        # Past nms_topk MXNet leaves stale numbers in the rows that have no class.
        for rows in (*actual.arrays, *expected.values()):
            rows[rows[..., 0] < 0] = -1
    assert_outputs(actual, expected, ordered=True)


@pytest.mark.parametrize("case", CASES)
def test_op(case, tmp_path):
    shapes = ",".join(f"{name}{list(x.shape)}" for name, x in arrays(case, "in").items())
    judge(case, convert(unpack(case, tmp_path), "--input", shapes))


def test_every_op_has_a_case():
    rows = "".join(path.read_text() for path in (ROOT / "frontend/mxnet/ops").glob("*.c"))
    ops = set(re.findall(r'^  \{ "(\w+)", 0,', rows, re.MULTILINE))
    symbols = (json.loads(ARCHIVE.read(f"{case}/net-symbol.json")) for case in CASES)
    assert len(ops) > 100
    assert ops - {node["op"] for symbol in symbols for node in symbol["nodes"]} == {"proposal"}


def test_the_custom_proposal(tmp_path):
    model, symbol = unpack("proposal-0", tmp_path), tmp_path / "net-symbol.json"
    graph = json.loads(symbol.read_text())
    graph["nodes"][-1]["op"] = "Custom"
    del graph["heads"][1]
    graph["nodes"][-1]["attrs"] |= {"op_type": "proposal", "feat_stride": "16"}
    symbol.write_text(json.dumps(graph))
    actual = convert(model).infer(arrays("proposal-0", "in"))
    assert_close(actual["proposal0"], arrays("proposal-0", "out")["proposal0_output"])


@pytest.mark.parametrize(
    ("case", "shape"),
    [
        ("gluon-0", "[?,3,?,?]"),
        ("gluon-1", "[?,?,?]"),
        ("convolution-1", "[?,4,?,?]"),
        ("convolution-2", "[?,3,?]"),
        ("deconvolution-1", "[?,3,?,?]"),
        ("multiboxprior-0", "[?,?,?,?]"),
        ("upsampling-0", "[?,?,?,?]"),
    ],
)
def test_the_rank_comes_from_the_users(case, shape, tmp_path):
    ir = convert(unpack(case, tmp_path))
    assert str(ir.model.input().partial_shape) == shape
    judge(case, ir)


@pytest.mark.parametrize("case", ["reshape-0", "reshape-1", "box_nms-1", "tile-0", "crop-1"])
def test_sizes_may_be_dynamic(case, tmp_path):
    shapes = ",".join(f"{name}[{','.join('?' * x.ndim)}]" for name, x in arrays(case, "in").items())
    judge(case, convert(unpack(case, tmp_path), "--input", shapes))


def test_an_unknown_rank_is_asked_for(tmp_path):
    assert "--input_shape" in refusal(unpack("embedding-0", tmp_path))


# Files of other ages, which MXNet reads but no longer writes.

X, MEAN, BETA, W = rand(2, 3), rand(3), rand(3), rand(2, 3)
PARAMS = {"arg:fc_weight": W, "arg:bn_gamma": W[0], "arg:bn_beta": BETA}
PARAMS |= {"aux:bn_moving_mean": MEAN, "aux:bn_moving_var": np.full(3, 3, np.float32)}


def symbol_file(key="param"):
    def node(op, name, inputs=(), **attrs):
        return {"op": op, "name": name, key: attrs, "inputs": [[i, 0] for i in inputs]}

    nodes = [node("null", name) for name in ("x", "bn_gamma", "bn_beta", "fc_weight", "label")]
    nodes += [
        node("BatchNorm", "bn", (0, 1, 2), eps="1", lr_mult="0.1"),
        node("_MulScalar", "twice", (5,), scalar="2"),
        node("FullyConnected", "fc", (6, 3), num_hidden="2", no_bias="True"),
        node("Reshape", "flat", (7,), shape="(-1L,)"),
        node("LinearRegressionOutput", "y", (8, 4)),
    ]
    return json.dumps({"nodes": nodes, "heads": [[9, 0]]}, indent=1)


def write(folder, text=None, params=None, names=("net-symbol.json", "net-0003.params")):
    (folder / names[0]).write_bytes((text or symbol_file()).encode())
    (folder / names[1]).write_bytes(params or params_file(PARAMS))
    return folder / names[1]


def assert_right(ir):
    y = ((X - MEAN + 2 * BETA) @ W.T).ravel()
    assert_outputs(ir.infer({"x": X}), {"y": y}, ordered=True)


@pytest.mark.parametrize(
    ("key", "age"), [("param", "oldest"), ("attr", "wide"), ("attrs", "kinds")]
)
def test_every_age(key, age, tmp_path):
    assert_right(convert(write(tmp_path, symbol_file(key), params_file(PARAMS, age))))


def test_either_file_may_be_named(tmp_path):
    write(tmp_path)
    assert_right(convert(tmp_path / "net-symbol.json", "--batch", "2"))
    write(tmp_path, names=("a", "b"))
    assert_right(convert(tmp_path / "b", "--input_symbol", tmp_path / "a"))
    assert_right(convert(tmp_path / "a", "--input_symbol", tmp_path / "b"))
    assert "no b-symbol.json" in refusal(tmp_path / "b")
    assert "no a-*.params" in refusal(tmp_path / "a", "--batch", "2")
    write(tmp_path, names=("a", "net-0004.params"))
    message = refusal(tmp_path / "net-symbol.json", "--input_shape", "[2,3]")
    assert "both net-0003.params and net-0004.params" in message


def test_spellings_give_the_same_ir(tmp_path):
    clean = convert(write(tmp_path))
    text = "\ufeff/* it's\n[ */" + symbol_file().replace("\n", ' // "\r\n').replace(" ", "\t")
    assert convert(write(tmp_path, text)).xml.read_bytes() == clean.xml.read_bytes()


@pytest.mark.parametrize(
    ("text", "params", "message"),
    [
        (symbol_file().replace('"x",', '"x"'), None, r"net-symbol.json: line 6, column \d+: "),
        ('{"nodes": ' + "[" * 10000, None, "nest 100 deep"),
        ('{"nodes": [1], "heads": []}', None, "node 0 lacks"),
        (symbol_file().replace("  9,", "  10,"), None, "head 0 is not an output"),
        (symbol_file().replace("_MulScalar", "Frob"), None, "Frob"),
        (symbol_file().replace("lr_mult", "flavour"), None, "'flavour' is not supported"),
        (None, params_file(PARAMS)[:70], r"within an array's elements \(at byte 64\)"),
        (None, params_file({"bn_beta": BETA}), "net-0003.params has no array"),
        (None, params_file(PARAMS | {"arg:fc_weight": rand(4, 3)}), r"f32\[4,3\], do not fit"),
    ],
    ids=range(9),
)
def test_faults_are_named(text, params, message, tmp_path):
    assert re.search(message, refusal(write(tmp_path, text, params)))
