"""Small files that stand for a great deal end quickly, in little memory, with little written."""

import resource
import subprocess

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper

from harness import graph, program, save, single


def confined(model, folder, *flags, memory=1 << 30):
    """Converts with limits on memory, CPU time and the size of a file."""

    def confine():
        limits = {resource.RLIMIT_AS: memory, resource.RLIMIT_CPU: 20}
        for kind, most in (limits | {resource.RLIMIT_FSIZE: 8 << 20}).items():
            resource.setrlimit(kind, (most, most))

    if isinstance(model, str):
        (folder / "net.mop").write_text(model)
    path = folder / "net.mop" if isinstance(model, str) else save(model)
    command = [program("mop-convert"), path, "--output_model", folder / "out.xml", *flags]
    return subprocess.run(command, preexec_fn=confine, capture_output=True, text=True, timeout=300)


def calls(depth, width):
    """Each function calls the next one `width` times."""
    model = graph("(float[2] x) => (y) { y = local.F0(x) }")
    for level in range(depth):
        op, domain = (f"F{level + 1}", "local") if level + 1 < depth else ("Identity", "")
        nodes = [
            helper.make_node(op, [f"v{i}"], [f"v{i + 1}"], domain=domain) for i in range(width)
        ]
        model.functions.append(
            helper.make_function(
                "local", f"F{level}", ["v0"], [f"v{width}"], nodes, model.opset_import
            )
        )
    return model


def calls_of_branches(depth):
    model = calls(depth, 2)
    branch = "() => (r) {{ r = {}(v0) }}".format
    text = f"""(float v0) => (v2) {{
        p = Cast<to = 9>(v0)
        v2 = If(p) <then_branch = a {branch("Sin")}, else_branch = b {branch("Cos")}>
    }}"""
    model.functions[-1].ClearField("node")
    model.functions[-1].node.extend(graph(text).graph.node)
    model.graph.input[0].type.tensor_type.shape.dim[0].dim_value = 1
    return model


def sparse(*shape):
    model = graph("(float[1] x) => (y) { y = Add(x, w) }")
    values = onnx.numpy_helper.from_array(np.float32([1]), "w")
    places = helper.make_tensor("places", TensorProto.INT64, [1], [0])
    model.graph.sparse_initializer.append(helper.make_sparse_tensor(values, places, shape))
    return model


def doubling(times):
    steps = " ".join(f"c{i + 1} = Concat<axis = 0>(c{i}, c{i})" for i in range(times))
    text = f"(float[1] x) => (y) {{ {steps} y = Add(x, c{times}) }}"
    return graph(text, c0=np.arange(100, dtype=np.float32))


def nested(depth):
    body = leaf = "input c: boolean output c"
    for _ in range(depth):
        body = f"input c: boolean output If(c, c, then_body={{ {body} }}, else_body={{ {leaf} }})"
    return body


SUM = "input x: f32[1] output Add(x, {})"
REFUSED = {
    "rank": (lambda: single("Relu", np.zeros((1,) * 17, np.float32)), "16 axes"),
    "rank by reshaping": (
        lambda: single("Reshape", np.ones(1, np.float32), [1] * 17),
        "limit of 16",
    ),
    "nesting": (lambda: nested(2000), "at most 64 deep"),
    "nested functions": (lambda: calls(1000, 1), "more than 64 deep"),
    "inlining": (lambda: calls(40, 2), "more than 2000000 nodes"),
    "inlining of bodies": (lambda: calls_of_branches(40), "more than 2000000 nodes"),
    "outputs": (
        lambda: "input x: f32[?] output Split(x, 0, num_splits=2000000000)",
        "limit of 1048576",
    ),
    "one number everywhere": (lambda: SUM.format("f32[1000000,1000000] 2"), "limit of 1 GiB"),
    "random numbers": (lambda: SUM.format("f32[100000,100000] random(1)"), "limit of 1 GiB"),
    "sparse": (lambda: sparse(1 << 15, 1 << 15), "limit of 1 GiB"),
    "very sparse": (lambda: sparse(1 << 20, 1 << 20), "2^32 elements"),
    "doubling": (lambda: doubling(35), "limit of 1 GiB"),
}


@pytest.mark.parametrize("name", REFUSED)
def test_refused_by_name(name, tmp_path):
    make, limit = REFUSED[name]
    done = confined(make(), tmp_path)
    assert (done.returncode, done.stderr.count("\n")) == (1, 1), done.stderr
    assert limit in done.stderr
    assert not list(tmp_path.glob("out*"))


@pytest.mark.full
def test_too_many_nodes(tmp_path):
    splits = "".join(f"s{i} = Split(x, 0, num_splits=1000000)\n" for i in range(1000))
    done = confined(f"input x: f32[?]\n{splits}output x", tmp_path, memory=4 << 30)
    assert "limit of 16777216 nodes" in done.stderr


@pytest.mark.parametrize("flags", [(), ("--compress_to_fp16", "--static_shape")])
@pytest.mark.parametrize(
    "step",
    [
        "ConstantOfShape<value = float[1] {2}>(sizes)",
        "Expand(one, sizes)",
        "Tile(one, sizes)",
        "Pad(one, pads)",
        "Range(zero, many, unit)",
        "Resize(one, , , sizes)",
    ],
)
def test_large_results_are_not_stored(step, flags, tmp_path):
    model = graph(
        f"(float[1] x) => (y) {{ c = {step} d = Exp(c) e = Mul(x, d) y = Add(e, d) }}",
        one=[[2.0]],
        sizes=[10**6] * 2,
        pads=[10**6] * 4,
        zero=0.0,
        many=1e12,
        unit=1.0,
    )
    done = confined(model, tmp_path, *flags)
    assert done.returncode == 0, done.stderr
    assert (tmp_path / "out.bin").stat().st_size < 1000
