"""The inputs, shapes, outputs, frozen values and batch size that a user asks of any parser."""

import numpy as np
import pytest

from harness import assert_outputs, convert, graph, rand, refusal


def net():
    """x -> Exp -> a; a + z -> b; b * a -> c; c -> Neg -> y. Each node is named after its op."""
    model = graph(
        """(float[1,3] x, float[1,3] z) => (y, b) {
            a = Exp(x)  b = Add(a, z)  c = Mul(b, a)  y = Neg(c)
        }"""
    )
    for node in model.graph.node:
        node.name = node.op_type.lower()
    return model


def inputs_of(ir):
    return [
        f"{p.any_name}{p.partial_shape}{p.element_type.get_type_name()}" for p in ir.model.inputs
    ]


def outputs_of(ir):
    return [port.any_name for port in ir.model.outputs]


@pytest.mark.parametrize(
    ("flags", "inputs"),
    [
        (["--input_shape=[2, 3],(?,3)"], ["x[2,3]f32", "z[?,3]f32"]),
        (["--input_shape=[1..8,3],[-1 3]"], ["x[1..8,3]f32", "z[?,3]f32"]),
        (["--input=z,x"], ["z[1,3]f32", "x[1,3]f32"]),
        (["--input=z,x", "--input_shape=[4,3],[3]"], ["z[4,3]f32", "x[3]f32"]),
        (["--input=x[5 3]{u8}, z[]"], ["x[5,3]u8", "z[]f32"]),
        (["--input=[5,3],[1]"], ["x[5,3]f32", "z[1]f32"]),
        (["--input=a,z"], ["a[1,3]f32", "z[1,3]f32"]),
        (["--input=add,z"], ["a[1,3]f32", "z[1,3]f32"]),
        (["--input=exp:0[?,3],z"], ["a[?,3]f32", "z[1,3]f32"]),
        (["--input=0:neg", "--output=y"], ["0:neg[1,3]f32"]),
        (["--input=x,z,1:mul"], ["x[1,3]f32", "z[1,3]f32", "1:mul[1,3]f32"]),
        (["--input=x,z->[1,2,3]", "--input_shape=[2,3]"], ["x[2,3]f32"]),
        (["--input=z->[1 2 3]"], ["x[1,3]f32"]),
        (["--output=a"], ["x[1,3]f32"]),
        (["--output=a", "--input_shape=[7]"], ["x[7]f32"]),
        (["--batch=4"], ["x[4,3]f32", "z[4,3]f32"]),
        (["-b=4", "--freeze_placeholder_with_value=x->[1 2 3]"], ["z[4,3]f32"]),
        (["-b=4", "--layout=x(cn),z(cn)"], ["x[1,4]f32", "z[1,4]f32"]),
    ],
)
def test_inputs(flags, inputs):
    assert inputs_of(convert(net(), *flags)) == inputs


@pytest.mark.parametrize(
    ("output", "names"), [("b,y", ["b", "y"]), ("mul, exp:0", ["c", "a"]), ("1:add,y", ["z", "y"])]
)
def test_outputs(output, names):
    assert outputs_of(convert(net(), "--output", output)) == names


def test_one_edge_is_cut_and_the_others_stay():
    x, z, other = rand(1, 3), rand(1, 3), rand(1, 3)
    outputs = convert(net(), "--input=x,z,1:mul").infer({"x": x, "z": z, "1:mul": other})
    assert_outputs(outputs, {"y": -(np.exp(x) + z) * other})


def test_an_input_of_another_type_is_converted_and_a_frozen_one_takes_its_shape():
    x = np.uint8([[1, 2, 3]])
    outputs = convert(net(), "--input=x{u8},z->[0.5 -1 1e1]").infer({"x": x})
    assert_outputs(outputs, {"b": np.exp(np.float32(x)) + np.float32([[0.5, -1, 10]])})


def test_freezing_a_condition_or_a_shape():
    model = graph(
        """(float[6] x, bool train, int64[2] s) => (y) {
            t = If(train) <then_branch = a () => (u) { u = Frobnicate(x) },
                           else_branch = b () => (v) { v = Identity(x) }>
            y = Reshape(t, s)
        }"""
    )
    ir = convert(model, "--freeze_placeholder_with_value", "train->False,s->[-1 2]")
    assert str(ir.model.output().partial_shape) == "[3,2]"


def test_unknown_ops_are_cut_away():
    model = graph("(float[2] x) => (y) <int32[2,5] a> { a = Foo(x)  b = Abs(a)  y = Bar(b) }")
    assert inputs_of(convert(model, "--input=a", "--output=b")) == ["a[2,5]i32"]
    del model.graph.value_info[:]
    assert inputs_of(convert(model, "--input=a[4]", "--output=b")) == ["a[4]f32"]
    assert 'as in --input "a[' in refusal(model, "--input=a", "--output=b", status=2)


def test_a_shape_that_collides_with_a_reshape_says_what_to_pass():
    model = graph("(float[1,6] x) => (y) { y = Reshape(x, target) }", target=[1, 2, 3])
    said = refusal(model, "--batch=2")
    assert "node 'y' (Reshape)" in said
    assert 'give --input "x[1,6]"' in said


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--output=muk"], "did you mean 'mul'"),
        (["--input=image"], "the model's inputs: 'x', 'z'"),
        (["--input=x"], "also need the input 'z'"),
        (["--input=x,z,exp"], "named twice"),
        (["--output=c,mul"], "named twice"),
        (["--input=x{f31},z"], "'f31' is not an element type"),
        (["--input_shape=[1,3]"], "2 inputs, but --input_shape has 1"),
        (["--input_shape=1,3"], "not a list of shapes"),
        (["--input=x[1,3],z", "--batch=2"], "only one of"),
        (["--input=z->[1 2]"], "it has 3 elements, and the value 2"),
        (["--input=z->[1 2 three]"], "'three' is not a value"),
        (["--input=z[?]->[1 2]"], "not static"),
        (["--freeze_placeholder_with_value=z"], "needs a value"),
    ],
)
def test_wrong_requests(flags, cause):
    assert cause in refusal(net(), *flags, status=2)


def test_batch_does_not_guess_its_axis():
    assert "--layout" in refusal(graph("(float[3,4] x) => (y) { y = Abs(x) }"), "-b=2", status=2)
