"""PaddlePaddle's files, and its ops against Paddle's own answers."""

import json
import re
import struct

import numpy as np
import pytest

import zoo.pd
from harness import Case, assert_outputs, convert, refusal, run
from zoo.pd import recorded

# Most share their translator with an op that has one.
UNTESTED = """
assign_out dequantize_linear empty empty_like fluid.bicubic_interp fluid.empty fluid.flatten
fluid.linear_interp fluid.multiclass_nms fluid.multiclass_nms2 fluid.norm fluid.pad2d
fluid.reshape fluid.sync_batch_norm fluid.top_k fluid.transpose fluid.trilinear_interp memcpy
partial_concat partial_sum quantize_linear share_data sync_batch_norm
"""

every_program = pytest.mark.parametrize("name", recorded.names())
both_kinds = pytest.mark.parametrize("name", ["layers-2", "layers-3"])


@pytest.fixture
def case(name, tmp_path):
    return Case(recorded.unpack(name, tmp_path))


def judge_at_two_sizes(case):
    ir = case.convert()
    case.judge(ir)
    assert_outputs(ir.infer(case.arrays("inputs2")), case.arrays("expected2"), ordered=True)


def test_the_recording_is_of_the_present_recipes():
    assert recorded.is_current(), "in tests/, run: python -m zoo.pd"


@every_program
def test_dynamic(case):
    judge_at_two_sizes(case)


@pytest.mark.full
@every_program
def test_static(case):
    shapes = (f"{name}{list(x.shape)}" for name, x in case.arrays("inputs").items())
    case.judge(case.convert("--input", ",".join(shapes)))


@pytest.mark.full
@pytest.mark.parametrize("release", [2, 3])
@pytest.mark.parametrize("network", zoo.pd.NETWORKS)
def test_network(network, release):
    judge_at_two_sizes(Case(zoo.pd.networks() / f"{network}-{release}"))


@both_kinds
def test_any_of_its_files_names_a_model(case):
    wanted = case.convert().bin.read_bytes()
    for path in (case.folder, case.folder / "model.pdiparams"):
        assert convert(path).bin.read_bytes() == wanted
    moved = (case.folder / "model.pdiparams").rename(case.folder / "other")
    assert "--input_params" in refusal(case.model)
    assert case.convert("--framework=paddle", "--input_params", moved).bin.read_bytes() == wanted


@pytest.mark.parametrize("name", ["shaping-2"])
@pytest.mark.parametrize("weights", ["__params__", "params", None])
def test_the_names_of_paddle_1(case, weights):
    graph = case.model.rename(case.folder / "__model__")
    [own] = set(re.findall(rb"program_\d+\.w_\d", graph.read_bytes()))
    (case.folder / "model.pdiparams").rename(case.folder / (weights or own.decode()))
    case.judge(convert(case.folder))


@both_kinds
@pytest.mark.parametrize(
    ("edit", "said"),
    [
        (lambda data: data[:-1], "ends too soon"),
        (lambda data: data + data, "holds more than the graph's parameters"),
        (lambda data: b"\1" + data[1:], "not a record"),
        (lambda data: data[:21] + b"\2" + data[22:], "its record is i32[6], not f32[6]"),
        (lambda data: data[:23] + b"\3" + data[24:], "its record is f32[3], not f32[6]"),
    ],
)
def test_weights_are_checked_against_the_graph(case, edit, said):
    weights = case.folder / "model.pdiparams"
    weights.write_bytes(edit(weights.read_bytes()))
    assert said in refusal(case.model)


@both_kinds
def test_a_graph_that_is_cut_short(case):
    case.model.write_bytes(case.model.read_bytes()[:3000])
    assert case.model.name in refusal(case.model)


def tensor(number, element="f32", shape=(2,)):
    return {"%": number, "TT": {"#": "0.t_dtensor", "D": [{"#": f"0.t_{element}"}, shape]}}


def op(tag, operands, results, **attributes):
    listed = [{"N": name, "AT": {"#": "", "D": data}} for name, data in attributes.items()]
    return {"#": tag, "A": listed, "I": [{"%": n} for n in operands], "O": [*map(tensor, results)]}


def region(*ops):
    return {"blocks": [{"args": [], "ops": ops}]}


def program(folder, *ops, version=4, takes=()):
    """From the input 1 to the output 9."""
    data = op("1.data", [], [], name="x") | {"O": [tensor(1, *takes)]}
    top = region(data, *ops, op("1.fetch", [9], [], name="y"))
    text = {"base_code": {"magic": "pir", "version": version}, "program": {"regions": [top]}}
    (folder / "net.json").write_text(json.dumps(text))
    return folder / "net.json"


def test_a_write_in_place_reaches_every_name_of_the_value(tmp_path):
    model = program(
        tmp_path,
        op("1.abs", [1], [2]),
        op("1.add_", [2, 1], [3]),
        op("1.add_", [3, 3], [6]),
        op("1.multiply", [2, 1], [9]),
    )
    assert convert(model).infer({"x": np.float32([-1, 2])})["y"].tolist() == [0, 16]


def ints(number, *values):
    return op("1.full_int_array", [], [number], value=values)


def average(**window):
    pool = op("1.pool2d", [1, 2], [9], pooling_type="avg", exclusive=False, **window)
    return [ints(2, 1, 3), pool]


def mean_into_first(include_self):
    put = op("1.put_along_axis", [1, 2, 1], [9], axis=0, reduce="mean", include_self=include_self)
    return [ints(2, 0, 0, 0), put]


BACKWARDS = [
    ints(2, -3),
    ints(3, -9),
    ints(4, -1),
    op("1.strided_slice", [1, 2, 3, 4], [9], axes=[0]),
]
ROW = np.float32([[[[3, 6, 9, 12]]]])


@pytest.mark.parametrize(
    ("ops", "x", "expected"),
    [
        ([op("1.exp", [1], [9])], np.int64([1, -1]), np.exp(np.float32([1, -1]))),
        ([op("1.log2", [1], [9])], np.int32([3, 8]), np.log2(np.float32([3, 8]))),
        ([op("1.log1p", [1], [9])], np.int64([1, 2]), np.log(np.float32([2, 3]))),
        ([op("1.atan2", [1, 1], [9])], np.int64([1, 2]), np.float64([np.pi / 4] * 2)),
        ([op("1.abs", [1], [9])], np.int8([-128, -3]), np.int8([-128, 3])),
        ([ints(2, 20), op("1.scale", [1, 2], [9])], np.uint8([2, 20]), np.uint8([40, 144])),
        ([ints(2), op("1.sum", [1, 2], [9])], np.int8([100, 50]), np.int8(-106)),
        (mean_into_first(False), np.int64([-7, 3, -1]), np.int64([-2, 3, -1])),
        (mean_into_first(True), np.int64([-7, 3, 1]), np.int64([-3, 3, 1])),
        (BACKWARDS, np.float32([1, 2]), np.float32([])),
        (BACKWARDS, np.float32([1, 2, 3, 4]), np.float32([2, 1])),
        (
            [op("1.flatten", [1], [9], start_axis=0, stop_axis=1)],
            np.zeros((4, 3, 0), "f4"),
            np.zeros((12, 0), "f4"),
        ),
        (average(strides=[1, 2], padding_algorithm="SAME"), ROW, np.float32([[[[6, 10.5]]]])),
        (average(strides=[1, 2], paddings=[0, 0, 1, 2]), ROW, np.float32([[[[3, 9, 6]]]])),
        (average(strides=[1, 2], paddings=[0, 0, 1, 0]), ROW, np.float32([[[[3, 9]]]])),
    ],
    ids=lambda value: value[-1]["#"] if isinstance(value, list) else "",
)
def test_corners(tmp_path, ops, x, expected):
    element = {"f": "f", "i": "i", "u": "ui"}[x.dtype.kind] + str(8 * x.itemsize)
    y = convert(program(tmp_path, *ops, takes=(element, x.shape))).infer({"x": x})["y"]
    np.testing.assert_allclose(y, expected, rtol=1e-6, strict=True)


def test_a_record_may_have_offset_tables(tmp_path):
    model = program(
        tmp_path, {"#": "p", "A": [0, 1, 1, "w"], "O": tensor(2)}, op("1.add", [1, 2], [9])
    )
    record = struct.pack("<IQQQIi4s2f", 0, 1, 8, 0, 0, 4, b"\x08\x05\x10\x02", 3, 4)
    model.with_suffix(".pdiparams").write_bytes(record)
    assert convert(model).infer({"x": np.float32([1, 2])})["y"].tolist() == [4, 6]


def nested(depth):
    inner = [nested(depth - 1)] if depth else []
    return op("1.if", [1], []) | {"regions": [region(*inner)]}


@pytest.mark.parametrize(
    ("ops", "said"),
    [
        ([op("1.frobnicate", [1], [9])], "frobnicate"),
        ([op("1.relu", [1], [9], twist=1)], "attribute 'twist'"),
        ([op("1.relu", [5], [9])], "ops[1].I[0] is a value that nothing has defined"),
        ([op("1.dropout", [1], [9], is_test=False, p=0.5)], "call eval()"),
        ([op("1.while", [1], [9])], "body"),
        ([nested(30)], "deep"),
    ],
)
def test_refusals(tmp_path, ops, said):
    assert said in refusal(program(tmp_path, *ops))


def test_a_later_version_is_refused(tmp_path):
    assert "newest" in refusal(program(tmp_path, op("1.relu", [1], [9]), version=5))


def test_cutting_by_number(tmp_path):
    model = program(tmp_path, op("1.relu", [1], [2]), op("1.frobnicate", [2], [9]))
    assert convert(model, "--output", "relu%2").layers == {"Relu": 1}


def test_which_ops_have_no_case():
    listed = run("mop-inspect", "--source-ops").stdout.split("## PaddlePaddle")[1].split("\n## ")[0]
    listed = listed.replace("`separate`", "`split`")
    graphs = {
        suffix: b"".join(data for path, data in recorded.files.items() if path.suffix == suffix)
        for suffix in (".json", ".pdmodel")
    }
    untested = set()
    for name in re.findall(r"^\| `([\w.]+)`", listed, re.M):
        own = name.removeprefix("fluid.").encode()
        if name.startswith("fluid."):
            found = b"\x1a%c%s" % (len(own), own) in graphs[".pdmodel"]
        else:
            found = bool(re.search(rb'"#":"\d\.%s_?"' % own, graphs[".json"]))
        if not found:
            untested.add(name)
    assert untested == set(UNTESTED.split())
