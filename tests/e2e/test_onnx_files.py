"""What an ONNX file may hold besides ops, and what is said of files that cannot be converted."""

import io
import zipfile

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper

from harness import ROOT, check, convert, graph, rand, reference, refusal, run, save, single


def adder(weight):
    """y = x + w, for a weight that is already a TensorProto."""
    model = graph("(float[1] x) => (y) { c = Cast<to = 1>(w)  y = Add(x, c) }", opset=21)
    model.graph.initializer.append(weight)
    return model


def check_weight(model, values):
    check(model, inputs={"x": np.zeros(1, np.float32)}, expected={"y": np.float32(values)})


@pytest.mark.parametrize(
    "kind",
    [
        "FLOAT",
        "DOUBLE",
        "FLOAT16",
        "BFLOAT16",
        "INT64",
        "INT32",
        "INT16",
        "INT8",
        "INT4",
        "UINT64",
        "UINT32",
        "UINT8",
        "BOOL",
    ],
)
def test_weights_in_typed_fields(kind):
    low = -7 if kind.startswith(("INT", "FLOAT")) else 0
    values = rand(1001, dtype=np.int64, low=low, high=2 if kind == "BOOL" else 8)
    weight = helper.make_tensor("w", getattr(TensorProto, kind), [1001], values.tolist())
    assert not weight.raw_data
    check_weight(adder(weight), values)


@pytest.mark.parametrize("indices", [[1, 5], [[0, 1], [1, 2]]])
def test_sparse_initializers(indices):
    model = graph("(float[1] x) => (y) { y = Add(x, w) }")
    values = numpy_helper.from_array(np.float32([3, 4]), "w")
    sparse = helper.make_sparse_tensor(values, numpy_helper.from_array(np.int64(indices)), [2, 3])
    model.graph.sparse_initializer.append(sparse)
    check_weight(model, [[0, 3, 0], [0, 0, 4]])
    model.graph.sparse_initializer[0].dims[1] = 2
    assert "out of range" in refusal(model)


def test_an_input_with_an_initializer_is_a_weight_unless_it_is_named():
    model = graph("(float[2] x, float[2] w) => (y) { y = Add(x, w) }", w=rand(2))
    check(model)
    x, w = rand(2), rand(2)
    check(model, "--input=x,w", inputs={"x": x, "w": w}, expected={"y": x + w})


def test_nodes_in_any_order():
    model = graph("(float[2] x) => (y) { a = Exp(x)  b = Neg(a)  y = Add(a, b) }")
    inputs = {"x": rand(2)}
    expected = reference(model, inputs)
    model.graph.node.reverse()
    check(model, inputs=inputs, expected=expected)


def test_declared_shapes_of_inner_tensors_and_names_of_sizes_are_not_believed():
    model = graph(
        """(float[N] x, float[N] z) => (float[7] y) <float[5] t> {
            t = Concat<axis = 0>(x, z)
            y = Relu(t)
        }"""
    )
    x, z = rand(1), rand(3)
    check(model, inputs={"x": x, "z": z}, expected={"y": np.maximum(np.concatenate([x, z]), 0)})


def test_metadata_is_kept():
    model = graph("(float[2] x) => (y) { y = Relu(x) }")
    helper.set_model_props(model, {"names": "{0: 'cat & dog'}", "a/b": "1"})
    kept = convert(model).model
    assert kept.get_rt_info(["framework", "names"]).astype(str) == "{0: 'cat & dog'}"
    assert kept.get_rt_info(["framework", "a/b"]).astype(str) == "1"


def external(folder, location, **entries):
    weight = TensorProto(name="w", dims=[3], data_type=1, data_location=TensorProto.EXTERNAL)
    for key, value in {"location": location, **entries}.items():
        weight.external_data.add(key=key, value=str(value))
    folder.mkdir(exist_ok=True)
    (folder / "net.onnx").write_bytes(adder(weight).SerializeToString())
    return folder / "net.onnx"


def test_external_data_past_four_gigabytes(tmp_path):
    with (tmp_path / "weights").open("wb") as file:
        file.seek(2**32 + 1)
        file.write(np.float32([1, 2, 3]).tobytes())
    check_weight(external(tmp_path, "weights", offset=2**32 + 1), [1, 2, 3])


def test_external_data_through_the_links_of_a_download_cache(tmp_path):
    model = external(tmp_path / "blobs", "net.onnx_data", length=12)
    (tmp_path / "blobs" / "0123").write_bytes(np.float32([1, 2, 3]).tobytes())
    (snapshot := tmp_path / "snapshots" / "main").mkdir(parents=True)
    (snapshot / "net.onnx").symlink_to("../../blobs/net.onnx")
    (snapshot / "net.onnx_data").symlink_to("../../blobs/0123")
    check_weight(snapshot / model.name, [1, 2, 3])


@pytest.mark.parametrize(
    ("location", "entries", "cause"),
    [
        ("../outside", {}, "folder"),
        ("absent", {}, "absent"),
        ("weights", {"offset": 4}, "weights"),
        ("weights", {"offset": "-1"}, "not a number"),
        ("weights", {"length": 8}, "8"),
    ],
)
def test_bad_external_data(tmp_path, location, entries, cause):
    model = external(tmp_path / "model", location, **entries)
    for path in tmp_path / "outside", tmp_path / "model" / "weights":
        path.write_bytes(bytes(12))
    said = refusal(model)
    assert "tensor 'w'" in said
    assert cause in said.split("tensor 'w'")[1]


def test_all_unsupported_ops_are_listed_and_unused_ones_are_not():
    said = refusal(
        graph(
            """(float[2] x, bool p) => (y) {
                a = Foo(x)  b = Foo(a)  c = acme.Bar(b)  unused = Idle(x)
                y = If(p) <then_branch = t () => (s) { s = Baz(c) },
                           else_branch = e () => (u) { u = Relu(c) }>
            }"""
        )
    )
    assert said.count("\n") == 1
    assert "Baz-17 (node 's'), Foo-17 (node 'a' and 1 more), acme.Bar-1 (node 'c')" in said
    assert "Idle" not in said


@pytest.mark.parametrize(
    ("model", "cause"),
    [
        (lambda: single("Relu", rand(2), opset=99), "Relu-99"),
        (lambda: single("Gelu", rand(2), opset=19), "Gelu-19"),
        (lambda: single("Relu", rand(2), leak=1), "attribute 'leak' is not supported"),
        (lambda: single("Elu", rand(2), alpha="1"), "attribute 'alpha' holds text"),
        (lambda: single("Concat", [rand(2), rand(2)]), "attribute 'axis' is missing"),
        (lambda: single("Add", rand(2)), "operand 1 is missing"),
        (lambda: single("Cast", rand(2), to=8), "string is not supported"),
        (lambda: graph("(float[2] x) => (y) { y = Add(x, z) }"), "nothing defines the tensor 'z'"),
        (lambda: graph("(float[2] x) => (y) { y = Add(x, y) }"), "'y' is computed from itself"),
        (lambda: graph("(float[2] x) => (y) { y = Neg(x) y = Abs(x) }"), "defined twice"),
        (lambda: graph("(float[2] x) => (z) { y, z = Relu(x) }"), "no output 1"),
    ],
)
def test_faults_are_named(model, cause):
    assert cause in refusal(model())


def zipped(name):
    with zipfile.ZipFile(data := io.BytesIO(), "w") as archive:
        archive.writestr(name, "x")
    return data.getvalue()


@pytest.mark.parametrize(
    ("name", "contents", "cause"),
    [
        ("net.onnx", b"", "the file is empty"),
        ("net.onnx", b"version https://git-lfs.github.com/spec/v1\noid sha256:0\n", "Git LFS"),
        ("net.onnx", b"\n<!DOCTYPE html><html>", "web page"),
        ("net.pt", zipped("net/data.pkl"), "torch.export.save"),
        ("net.zip", zipped("net.onnx"), "zip archive"),
        ("net.safetensors", b'\x02\0\0\0\0\0\0\0{"a": {}}', "safetensors"),
        ("net.bin", bytes(100), "holds weights but no graph"),
        ("notes.txt", b"Hello\n", "none of the known formats"),
    ],
)
def test_files_that_are_no_models(tmp_path, name, contents, cause):
    (tmp_path / name).write_bytes(contents)
    assert cause in refusal(tmp_path / name)


def test_the_format_is_told_by_content(tmp_path):
    model = single("Relu", rand(2))
    assert convert(save(model).rename(tmp_path / "net.pb")).layers.total() == 1


def test_a_download_that_broke_off(tmp_path):
    data = single("Add", rand(500), rand(500)).SerializeToString()
    (tmp_path / "net").write_bytes(data[:1000])
    assert "cut short" in refusal(tmp_path / "net")


def test_damage_to_any_byte_is_survived(tmp_path):
    model = graph(
        """(float[N,4] x, bool p) => (y) {
            r = Reshape(x, target)
            y = If(p) <then_branch = t () => (s) { s = Softmax<axis = 1>(r) },
                       else_branch = e () => (u) { u = Pad<mode = "edge">(r, pads) }>
        }""",
        target=[-1, 2],
        pads=[0, 1, 0, 1],
    )
    data = model.SerializeToString()
    for index in range(len(data)):
        for mask in 0x01, 0x82:
            damaged = data[:index] + bytes([data[index] ^ mask]) + data[index + 1 :]
            (tmp_path / f"{index}-{mask}.onnx").write_bytes(damaged)
    line = "multifilesrc pattern=*.onnx ! parse ! middle ! back ! fakesink"
    said = run("mop-launch", *line.split(), status=1, cwd=tmp_path).stderr.splitlines()
    assert all(line.startswith("mop-launch: ") for line in said)


def test_graphs_nested_too_deeply():
    model = graph("(bool p) => (y) { y = Identity(p) }")
    body = model.graph
    for _ in range(70):
        body = body.node[0].attribute.add(name="body", type=onnx.AttributeProto.GRAPH).g
        body.node.add(op_type="Identity")
    assert "nested more than 64 deep" in refusal(model)


def test_the_manual_lists_the_ops_that_the_tables_hold():
    listed = run("mop-inspect", "--source-ops").stdout
    hint = "run: mop-inspect --source-ops > docs/ops.md"
    assert (ROOT / "docs" / "ops.md").read_text() == listed, hint


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("(double[2] x) => (y) { y = Neg(x) }", "works in f64"),
        ("(optional(float[2]) x) => (y) { y = OptionalGetElement(x) }", "'x' is optional"),
        ("(float[N] x) => (y) { y = Slice(x, one, wide) }", None),
    ],
)
def test_a_warning_says_what_the_runtime_cannot_do(text, said):
    warnings = convert(graph(text, one=[1], wide=[2**40])).stderr
    assert said in warnings if said else not warnings
