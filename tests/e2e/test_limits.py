"""Small files that stand for a great deal end quickly, in little memory, with little written."""

import resource
import subprocess

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper

from bench.large.nets import Net, choice
from harness import assert_outputs, convert, graph, program, rand, reference, save, single


def confined(model, folder, *flags, memory=1 << 30, most_written=8 << 20):
    """Converts with limits on memory, CPU time and the size of a file."""

    def confine():
        limits = {resource.RLIMIT_AS: memory, resource.RLIMIT_CPU: 20}
        for kind, most in (limits | {resource.RLIMIT_FSIZE: most_written}).items():
            resource.setrlimit(kind, (most, most))

    if isinstance(model, str):
        (path := folder / "net.mop").write_text(model)
    elif isinstance(model, bytes):
        (path := folder / "net.onnx").write_bytes(model)
    else:
        path = save(model)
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


def nested_branches(depth):
    """As bytes, since protobuf's own code refuses to go as deep."""
    net = Net()
    return net.give(choice(net, "x", depth)).as_model()


def unrolled(turns):
    return graph(
        """(float[1] x) => (y) {
            one = SequenceConstruct(x)
            all = Loop(turns, , one) <body = b (int64 i, bool c, seq(float[1]) s) => (d, t) {
                d = Identity(c) u = SequenceInsert(s, x) t = SequenceErase(u) }>
            y = ConcatFromSequence<axis = 0>(all)
        }""",
        turns=np.array(turns),
    )


def repeated(step, times, count, first=""):
    """Graph text that applies `step` to a constant of `count` elements, again and again."""
    steps = "".join(f"k{i + 1} = {step.format(k=f'k{i}')}\n" for i in range(times))
    return f"input x: f32[1] k0 = f32[{count}] random(1) {first}\n{steps} output Add(x, k{times})"


SUM = "input x: f32[1] output Add(x, {})"
REFUSED = {
    "rank": (lambda: single("Relu", np.zeros((1,) * 17, np.float32)), "16 axes"),
    "rank by reshaping": (
        lambda: single("Reshape", np.ones(1, np.float32), [1] * 17),
        "limit of 16",
    ),
    "nesting": (lambda: nested(2000), "at most 64 deep"),
    "nested branches": (lambda: nested_branches(70), "more than 64 deep"),
    "nested functions": (lambda: calls(1000, 1), "more than 64 deep"),
    "inlining": (lambda: calls(40, 2), "more than 2000000 nodes"),
    "inlining of bodies": (lambda: calls_of_branches(40), "more than 2000000 nodes"),
    "unrolling": (lambda: unrolled(10**9), "10000 iterations"),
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


PLACES = "places = Convert(Multiply(Abs(k0), 1000.0), destination_type=i64)"
HALVES = (
    "Concat(Slice({k}, [0], [1000000], [2], [0]), Slice({k}, [1], [1000000], [2], [0]), axis=0)"
)
EIGHTFOLD = "Slice(Concat(" + "{k}, " * 8 + "axis=0), [0], [80000], [8], [0])"
LABORIOUS = {
    "arithmetic": repeated("Abs({k})", 50_000, 10**6),
    "shared operands": repeated("Maximum({k}, Negative({k}))", 5000, 10**6),
    "gathers": repeated("Gather({k}, places, 0)", 5000, 10**5, PLACES),
    "reductions": repeated("Subtract({k}, ReduceMax(k0, [0]))", 5000, 10**5),
    "shuffles": repeated(HALVES, 2000, 10**6),
    "strides": repeated(EIGHTFOLD, 12, 10**4),
}
SHAPES = {"row": [1000], "scale": [80, 1, 1], "w": [80, 80, 1, 1], "v": [80], "m": [80, 720]}


@pytest.mark.parametrize("name", LABORIOUS)
def test_folding_ends(name, tmp_path):
    done = confined(LABORIOUS[name], tmp_path, most_written=64 << 20)
    assert done.returncode == 0, done.stderr


def test_bodies_share_the_budget(tmp_path):
    peak = "ReduceMax(Abs(Range(0.0, 1e6, 1.0, output_type=f32)), [0])"
    branches = f"output If(c, then_body={{ output {peak} }}, else_body={{ output 1.0 }})\n" * 300
    done = confined("input c: boolean\n" + branches, tmp_path)
    assert done.returncode == 0, done.stderr
    assert 100 < (tmp_path / "out.xml").read_text().count('type="ReduceMax"') < 300


def test_what_is_not_folded_is_computed():
    """The layers come after the budget is spent, so the passes must do without their weights."""
    negations = " ".join(f"k{i + 1} = Neg(k{i})" for i in range(600))
    weights = {name: rand(*shape) for name, shape in SHAPES.items()}
    model = graph(
        f"""(float[1,80,3,3] x) => (y) {{
            k0 = Concat<axis = 0>({", ".join(["row"] * 1000)}) {negations}
            peak = ReduceMax<keepdims = 0>(k600)
            a = Mul(x, scale) b = Add(a, scale) c = Conv(b, w) d = Mul(c, scale)
            e = BatchNormalization(d, v, v, v, variance) f = Relu(e) g = Flatten(f)
            h = Gemm<transB = 1, alpha = 2.0>(g, m, v) y = Add(h, peak)
        }}""",
        variance=np.abs(weights["v"]) + 1,
        **weights,
    )
    ir, x = convert(model), rand(1, 80, 3, 3)
    assert 0 < ir.xml.read_text().count('type="Negative"') < 600
    assert_outputs(ir.infer({"x": x}), reference(model, {"x": x}))


def test_too_many_sums_of_weights(tmp_path):
    steps = " ".join(f"w{i + 1} = Concat<axis = 1>(w{i}, w{i})" for i in range(16))
    text = f"(uint8[1,1] x, uint8 z) => (y) {{ {steps} y = MatMulInteger(x, w16, z) }}"
    done = confined(graph(text, w0=np.ones((1, 100), np.int8)), tmp_path, most_written=64 << 20)
    assert done.returncode == 0, done.stderr
    assert 'type="ReduceSum"' in (tmp_path / "out.xml").read_text()
