"""Variables, and the `state` element against OpenVINO's own transformations."""

import importlib
import json
import sys
from pathlib import Path

import numpy as np
import openvino as ov
import pytest

from harness import IR, assert_close, convert, graph, rand, refusal, run, save
from harness.ir import IS_OLDEST
from stand_ins import lstm

passes = importlib.import_module("openvino.runtime.passes" if IS_OLDEST else "openvino.passes")

READ = "ReadValue(variable_id=s, variable_type=f32, variable_shape=[2])"
PAIRS = "MakeStateful[param_res_names={'h0':'hn','c0':'cn'}]"


@pytest.fixture
def text(tmp_path):
    def write(statements):
        (tmp_path / "net.mop").write_text(f"mop-graph 1  input x: f32[2]  {statements}")
        return tmp_path / "net.mop"

    return write


def transformed(model, transformation, folder):
    theirs = ov.Core().read_model(save(model))
    manager = passes.Manager()
    manager.register_pass(transformation)
    manager.run_passes(theirs)
    ov.save_model(theirs, folder / "theirs.xml", False)
    return IR(folder / "theirs.xml")


def state_of(ir):
    return {state.name: state.state.data.copy() for state in ir.request.query_state()}


def assert_same_stream(ours, theirs):
    assert [port.any_name for port in ours.model.inputs] == [
        port.any_name for port in theirs.model.inputs
    ]
    for call in range(6):
        if call == 4:
            ours.request.reset_state()
            theirs.request.reset_state()
        inputs = {port.any_name: rand(*port.shape) for port in theirs.model.inputs}
        for mine, expected in zip(
            ours.infer(inputs).arrays, theirs.infer(inputs).arrays, strict=True
        ):
            assert_close(mine, expected)
    assert len(state_of(ours)) == len(state_of(theirs)) > 0


def recurrent(op, steps, attributes=""):
    gates = {"RNN": 1, "GRU": 3, "LSTM": 4}[op]
    sides = 2 if "bidirectional" in attributes else 1
    return graph(
        f"""(float[{steps},2,4] x) => (y) {{
            y = {op}<hidden_size=5 {attributes}>(x, w, r, , , h)
        }}""",
        w=rand(sides, gates * 5, 4),
        r=rand(sides, gates * 5, 5),
        h=rand(sides, 2, 5),
    )


def scan():
    return graph(
        """(float[3,4] x) => (y) {
            last, y = Scan(h, x) <num_scan_inputs=1, body = b (float[4] s, float[4] a) => (t, u) {
                m = Mul(s, a)  n = Add(m, a)  t = Sin(n)  u = Neg(t)
            }>
        }""",
        h=rand(4),
    )


@pytest.mark.parametrize(
    "spelling", [PAIRS, """ MakeStateful[param_res_names= {"h0": "hn", 'c0' : 'cn'}] """]
)
def test_make_stateful(spelling, tmp_path):
    model = lstm()
    ours = convert(model, "--transform", spelling)
    theirs = transformed(model, passes.MakeStateful({"h0": "hn", "c0": "cn"}), tmp_path)
    assert_same_stream(ours, theirs)
    for name, contents in state_of(theirs).items():
        assert_close(state_of(ours)[name], contents)
    assert "State    h0hn f32[1,2,5]" in ours.stdout


def test_a_cache_that_grows():
    model = graph(
        """(float[1,N] x, float[1,P] past) => (y, all) {
            all = Concat<axis=1>(past, x)  y = Neg(all)
        }"""
    )
    ir = convert(model, "--transform=MakeStateful[param_res_names={'past':'all'}]")
    assert "minimum size" in ir.stderr
    chunks = [rand(1, n) for n in (3, 1, 2)]
    for i, x in enumerate(chunks):
        assert_close(ir.infer({"x": x})["y"], -np.concatenate(chunks[: i + 1], 1))


@pytest.mark.parametrize("zeros", [True, False])
@pytest.mark.parametrize(
    "make",
    [
        lambda: recurrent("LSTM", 1),
        lambda: recurrent("LSTM", 3, ', direction="bidirectional"'),
        lambda: recurrent("GRU", 3),
        lambda: recurrent("RNN", 2),
        lstm,
        scan,
    ],
)
def test_low_latency(make, zeros, tmp_path):
    model = make()
    ours = convert(
        model, "--transform", "LowLatency2" + "[use_const_initializer=False]" * (not zeros)
    )
    assert_same_stream(ours, transformed(model, passes.LowLatency2(zeros), tmp_path))


def test_chunks_of_any_size_give_what_the_whole_does():
    model = graph(
        "(float[T,N,4] x) => (y) { y = GRU<hidden_size=5>(x, w, r) }",
        w=rand(1, 15, 4),
        r=rand(1, 15, 5),
    )
    x = rand(7, 3, 4)
    ir = convert(model, "--transform=LowLatency2,LowLatency2")
    parts = [ir.infer({"x": part})["y"] for part in np.split(x, [1, 4])]
    assert_close(np.concatenate(parts), convert(model).infer({"x": x})["y"])
    assert ir.layers["ReadValue"] == 1


def test_verify_compares_stateful_graphs(monkeypatch):
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=":")
    for transform in (PAIRS, "LowLatency2"):
        assert "output 'y'" in convert(lstm(), "--transform", transform, "--verify").stderr


def test_a_counter_is_no_state(text):
    model = text(
        """n, y = Loop(-1, boolean true, 0, f32[2] 0, x, n_carried=2, body={
            input i: i64  input n: i64  input sum: f32[2]  input x: f32[2]
            next = Add(n, 1)  output Less(next, 3)  output next  output Add(sum, x)
        })  output y"""
    )
    ir, x = convert(model, "--transform=LowLatency2"), rand(2)
    for call in (1, 2, 3):
        assert_close(ir.infer({"x": x})["y"], 3 * call * x)


def test_state_back_to_ports():
    model = lstm()
    ir = convert(
        convert(model, "--transform", PAIRS).xml,
        pipeline="parse ! state to-ports=true ! middle ! back",
    )
    x, h, c = rand(3, 2, 4), rand(1, 2, 5), rand(1, 2, 5)
    expected = convert(model).infer({"x": x, "h0": h, "c0": c})
    actual = ir.infer({"x": x, "h0hn": h, "c0cn": c})
    for ours, theirs in {"y": "y", "h0hn.next": "hn", "c0cn.next": "cn"}.items():
        assert_close(actual[ours], expected[theirs])
    assert not ir.layers["ReadValue"]


def test_ports_need_free_names_and_lose_initial_values(text):
    line = "parse ! state to-ports=true ! middle ! back"
    read = READ.replace("(", "(f32[2] 1, ")
    body = f"y = Add(x, {read})  _ = Assign(y, variable_id=s)  output y"
    assert "does not start as zeros" in convert(text(body), pipeline=line).stderr
    assert "needs the name 's'" in refusal(text(body + " {names=[s]}"), pipeline=line)


@pytest.mark.parametrize(
    ("transform", "status", "words"),
    [
        ("MakeStateful", 2, "param_res_names"),
        ("MakeStateful[param_res_names={h0:hn}]", 2, "in quotes"),
        ("MakeStateful[param_res_names={'h0':'hn'}", 2, "is not NAME"),
        ("LowLatency", 2, "neither"),
        ("LowLatency2[depth=2]", 2, "use_const_initializer"),
        ("MakeStateful[param_res_names={'h':'hn'}]", 1, "no input 'h'"),
        ("MakeStateful[param_res_names={'h0':'hn','c0':'hn'}]", 1, "no output 'hn'"),
        ("MakeStateful[param_res_names={'h0':'y'}]", 1, "cannot be assigned f32[3,1,2,5]"),
    ],
)
def test_bad_transforms(transform, status, words):
    assert words in refusal(lstm(), "--transform", transform, status=status)


@pytest.mark.parametrize(
    ("statements", "words"),
    [
        ("_ = Assign(x, variable_id=t)", "'t' is assigned, but no ReadValue"),
        ("_ = Assign(i32[2] 1, variable_id=s)", "'s' is f32[2] and cannot be assigned i32[2]"),
        ("_ = Assign(f32[3] 1, variable_id=s)", "cannot be assigned f32[3]"),
        ("_ = Assign(x, variable_id=s)  _ = Assign(y, variable_id=s)", "more than one Assign"),
        (f"output {READ}", "more than one ReadValue"),
        (f"output {READ.replace('(', '(i32[2] 1, ')}", "cannot start as i32[2]"),
    ],
)
@pytest.mark.parametrize("verifying", ["1", ""])
def test_broken_variables(statements, words, verifying, text, tmp_path):
    model = text(f"y = Add(x, {READ})  output y  {statements}")
    done = run("mop-convert", model, "-o", tmp_path, status=1, MOP_VERIFY=verifying)
    assert words in done.stderr


def test_variables_that_nothing_reads_go(text):
    other = READ.replace("=s", "=t")
    model = text(
        f"""s = {READ}  _ = Assign({other}, variable_id=s)  _ = Assign(x, variable_id=t)
        y = Abs(x)  output y"""
    )
    assert convert(model).layers.total() == 1


def test_the_summary_lists_state(text):
    model = text(f"y = Add(x, {READ})  _ = Assign(y, variable_id=s)  output y")
    line = ("filesrc", f"location={model}", "!", "parse", "!", "summarysink")
    summary = json.loads(run("mop-launch", *line, "format=json").stdout)
    assert summary["state"] == [{"name": "s", "type": "f32", "shape": [2]}]
    assert "State:\n  s " in run("mop-launch", *line).stdout
