"""The pip package in python/, on the library of this build. test_wheel.py installs it."""

import io
import os
import signal
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path

import numpy as np
import onnx
import openvino as ov
import pytest

import mop
from harness import IR, ROOT, assert_outputs, convert, graph, rand, reference, save, single

MODEL = graph(
    "(float[N,3,H,W] x, float[N,1] k) => (y, z) { t = Conv(x, w)  y = Relu(t)  z = Neg(k) }",
    w=rand(4, 3, 1, 1),
)
INPUTS = {"x": rand(2, 3, 5, 5), "k": rand(2, 1)}


def infer(model, inputs):
    settings = {"INFERENCE_PRECISION_HINT": "f32"}
    results = ov.Core().compile_model(model, "CPU", settings)(inputs)
    return {port.any_name: array for port, array in results.items()}


@pytest.mark.parametrize(
    "give",
    [
        save,
        lambda model: str(save(model)),
        lambda model: [save(model)],
        lambda model: model,
        lambda model: model.SerializeToString(),
        lambda model: memoryview(model.SerializeToString()),
        lambda model: io.BytesIO(model.SerializeToString()),
    ],
    ids=["path", "text", "list", "proto", "bytes", "memoryview", "stream"],
)
def test_kinds_of_model(give):
    model = mop.convert_model(give(MODEL))
    assert not list(Path(tempfile.gettempdir()).glob("mop-*"))
    assert "__weights_path" not in model.rt_info
    assert_outputs(infer(model, INPUTS), reference(MODEL, INPUTS))


@pytest.mark.parametrize(
    ("flags", "line"),
    [
        ({"batch": np.int64(2), "compress_to_fp16": True}, "-b 2 --compress_to_fp16"),
        ({"compress_to_fp16": False, "input": None, "mean_values": ()}, ""),
        ({"output": ["z", "t"]}, "--output z,t"),
        ({"output": "y", "input": [1, 3, -1, None]}, "--output y --input x[1,3,?,?]"),
        (
            {"output": "y", "input": ("x", [1, 3, 8, 8], np.uint8)},
            "--output y --input x[1,3,8,8]{u8}",
        ),
        ({"input": ("k", "x")}, "--input k,x"),
        ({"input": [[1, 3, 8, 8], (1, 1)]}, "--input_shape [1,3,8,8],[1,1]"),
        (
            {"input": [("x", ov.Type.f16), (ov.PartialShape([ov.Dimension(1, 4), 1]), "k")]},
            "--input x{f16},k[1..4,1]",
        ),
        (
            {"input": {"x": [1, 3, 8, 8], "k": ([1, 1], np.dtype("i4"))}},
            "--input x[1,3,8,8],k[1,1]{i32}",
        ),
        (
            {"input": ["x", mop.InputCutInfo("k", [2, 1], value=[[1], [2]])]},
            "--input x,k[2,1]->[1,2]",
        ),
        ({"input_shape": [ov.Shape([1, 3, 8, 8]), [-1, 1]]}, "--input_shape [1,3,8,8],[?,1]"),
        ({"output": "y", "mean_values": np.array([1, 2, 3])}, "--output y --mean_values [1,2,3]"),
        ({"scale_values": {"x": (1, 2, 3.5)}}, "--scale_values x[1,2,3.5]"),
        ({"mean_values": [[1, 2, 3], [1e-5]]}, "--mean_values [1,2,3],[1e-5]"),
        ({"layout": {"x": mop.LayoutMap("nchw", ov.Layout("nhwc"))}}, "--layout x(nchw->nhwc)"),
        ({"input_type": {"x": np.uint8}}, "--input_type x{u8}"),
        (
            {"freeze_placeholder_with_value": {"k": [3]}, "input_shape": "[1,3,8,8]"},
            "--freeze_placeholder_with_value k->[3] --input_shape [1,3,8,8]",
        ),
        (
            {"batch": 1, "transform": ("MakeStateful", {"param_res_names": {"k": "z"}})},
            "-b 1 --transform MakeStateful[param_res_names={'k':'z'}]",
        ),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_python_forms_write_what_the_command_line_does(tmp_path, flags, line):
    path = save(MODEL)
    expected = convert(path, *line.split())
    files = mop.convert(path, output_dir=tmp_path, **flags)
    assert files == [tmp_path / "model.xml", tmp_path / "model.bin"]
    assert files[0].read_text() == expected.xml.read_text()
    assert files[1].read_bytes() == expected.xml.with_suffix(".bin").read_bytes()


@pytest.mark.parametrize(
    ("model", "flags", "kind", "text"),
    [
        ("absent.onnx", {}, FileNotFoundError, "absent.onnx"),
        (None, {}, mop.UsageError, "give a model"),
        (MODEL, {"imput_shape": [1]}, mop.UsageError, "input_shape"),
        (MODEL, {"input_shape": [1.5]}, ValueError, "input_shape"),
        (MODEL, {"output": "a\0b"}, mop.UsageError, "null"),
        (MODEL, {"output": object()}, mop.UsageError, "output"),
        (MODEL, {"print_pipeline": True}, mop.UsageError, "only for"),
        (single("Frobnicate", rand(2)), {}, mop.UnsupportedModelError, "Frobnicate"),
        (MODEL.SerializeToString()[:-40], {"framework": "onnx"}, mop.InvalidModelError, "model"),
        (3, {}, TypeError, "not int"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_errors(tmp_path, model, flags, kind, text):
    with pytest.raises(kind, match=text):
        mop.convert(model, output_dir=tmp_path, **flags)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("names", [["0"], ("12", "7.1")])
def test_numbers_in_text_are_names_of_inputs(tmp_path, names):
    with pytest.raises(mop.Error, match=f"'{names[0]}'"):
        mop.convert(save(MODEL), input=names, output_dir=tmp_path)


def test_warnings_point_at_the_caller(tmp_path):
    model = graph("(float[2,3] x, int64[N] s) => (y) { t = Reshape(x, s)  y = Relu(t) }")
    with pytest.warns(mop.ConversionWarning, match="--input_shape") as caught:
        mop.convert(input_model=model, output_dir=tmp_path)
    assert caught[0].filename == __file__


def test_launch_reports_every_failure_and_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    onnx.save(MODEL, "a.onnx")
    line = "multifilesrc pattern=*.onnx ! parse ! middle ! back ! irsink location={name}.xml"
    assert mop.launch(line) == [Path("a.xml"), Path("a.bin")]
    assert_outputs(IR(tmp_path / "a.xml").infer(INPUTS), reference(MODEL, INPUTS))

    for name in "bc":
        onnx.save(single("Frobnicate", rand(2)), f"{name}.onnx")
    with pytest.raises(mop.UnsupportedModelError, match=r"(?s)b\.onnx.*c\.onnx"):
        mop.launch(line)
    with pytest.raises(mop.UsageError, match="appsrc0"):
        mop.launch("appsrc ! parse ! fakesink")


def test_progress_and_verify(tmp_path, capsys, monkeypatch):
    monkeypatch.setenv("PATH", "")
    fractions = []
    mop.convert(MODEL, output_dir=tmp_path, verify=True, progress=fractions.append)
    assert fractions == sorted(fractions)
    assert fractions[-1] == 1
    assert capsys.readouterr().err.startswith("mop: ")


def test_ctrl_c_stops_a_run_that_would_never_end(tmp_path):
    os.mkfifo(pipe := tmp_path / "net.onnx")
    writer = os.open(pipe, os.O_RDWR)

    def interrupt():
        while not any(thread.name == "mop" for thread in threading.enumerate()):
            time.sleep(0.01)
        signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)

    threading.Thread(target=interrupt).start()
    with pytest.raises(KeyboardInterrupt):
        mop.convert(pipe, output_dir=tmp_path)
    os.close(writer)
    assert list(tmp_path.iterdir()) == [pipe]


def test_convert_needs_no_other_package(tmp_path):
    code = f"import mop; mop.convert({str(save(MODEL))!r})"
    environment = os.environ | {"PYTHONPATH": str(ROOT / "python")}
    subprocess.run([sys.executable, "-S", "-c", code], cwd=tmp_path, env=environment, check=True)
    assert (tmp_path / "model.xml").exists()


@pytest.mark.full
def test_pytorch():
    import torch

    class Net(torch.nn.Module):
        def __init__(self):
            super().__init__()
            self.layers = torch.nn.Sequential(torch.nn.Linear(4, 3), torch.nn.Dropout())

        def forward(self, x, k):
            return self.layers(x).flatten(1) * k

    def assert_agrees(model, *sizes):
        inputs = {"x": rand(*sizes, 4), "k": rand(sizes[0], 1)}
        expected = net.eval()(*map(torch.from_numpy, inputs.values())).detach().numpy()
        [actual] = infer(model, inputs).values()
        assert_outputs({"y": actual}, {"y": expected})

    net, example = Net(), (torch.ones(1, 2, 4), torch.ones(1, 1))
    model = mop.convert_model(net, example_input=example)
    assert net.layers[1].training
    assert_agrees(model, 1, 2)
    assert_agrees(mop.convert_model(torch.export.export(net, example)), 1, 2)
    named = {"x": rand(1, 2, 4), "k": rand(1, 1)}
    shapes = {"x": [-1, -1, 4], "k": [-1, 1]}
    assert_agrees(mop.convert_model(net, example_input=named, input=shapes), 5, 3)
    assert_agrees(mop.convert_model(net, example_input=example, batch=4), 4, 2)
    with pytest.raises(mop.UsageError, match="example_input"):
        mop.convert_model(net)
