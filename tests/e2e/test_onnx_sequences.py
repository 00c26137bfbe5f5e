"""Sequences whose length depends on the data, against ONNX Runtime."""

import numpy as np
import pytest

from harness import assert_outputs, convert, graph, rand, reference

CONSTANTS = {"yes": True, "zero": np.array(0), "one": np.array(1), "last": np.array(-1)}
APPEND = "t = SequenceInsert(s, row)"
GROWTH = {
    "appended": ("SequenceEmpty()", APPEND),
    "after a first": ("SequenceConstruct(first)", APPEND),
    "after a longer one": ("SequenceConstruct(twice)", APPEND),
    "in front": ("SequenceEmpty()", "t = SequenceInsert(s, row, zero)"),
    "from the last": (
        "SequenceConstruct(first)",
        "p = SequenceAt(s, last) q = Add(p, row) t = SequenceInsert(s, q)",
    ),
    "in a branch": (
        "SequenceEmpty()",
        """other = Equal(i, one)
        t = If(other) <then_branch = a () => (seq(float[N,3]) u) { u = Identity(s) },
            else_branch = b () => (seq(float[N,3]) v) { v = SequenceInsert(s, row) }>""",
    ),
    "of growing length": (
        "SequenceEmpty()",
        """k = Add(i, one) places = Range(zero, k, one) part = Gather(first, places)
        t = SequenceInsert(s, part)""",
    ),
}
UNEQUAL = ("after a longer one", "of growing length")
NOT_COPIED = ("appended", "after a first", "after a longer one")


def check_lengths(text, **constants):
    model = graph(f"(float[T,N,3] x) => (y, z) {{ {text} }}", **CONSTANTS, **constants)
    ir = convert(model)
    for x in rand(4, 5, 3), rand(3, 4, 3):
        assert_outputs(ir.infer({"x": x}), reference(model, {"x": x}), ordered=True)
    return ir


@pytest.mark.parametrize(
    ("name", "join"),
    [
        (name, join)
        for name in GROWTH
        for join in ("axis = 1, new_axis = 1", "axis = 0", "axis = -1")
        if (name != "in front" or "new_axis" in join)
        and (name not in UNEQUAL or join == "axis = 0")
    ],
)
def test_a_loop_fills_a_sequence(name, join):
    start, step = GROWTH[name]
    ir = check_lengths(f"""shape = Shape(x) n = Gather(shape, zero) first = Gather(x, zero)
        twice = Concat<axis = 0>(first, first) start = {start}
        all = Loop(n, yes, start) <body = turn (int64 i, bool c, seq(float[M,3]) s)
            => (bool d, seq(float[K,3]) t) {{ d = Identity(c) row = Gather(x, i) {step} }}>
        y = ConcatFromSequence<{join}>(all) z = SequenceAt(all, last)""")
    copies = ir.tree.findall(".//body//layer[@type='Concat']")
    assert bool(copies) != (name in NOT_COPIED)


@pytest.mark.parametrize(
    ("count", "step"), [("n", "Neg(h)"), ("none", "Neg(h)"), ("n", "Concat<axis = 0>(h, first)")]
)
def test_a_loop_appends_what_it_carries(count, step):
    check_lengths(f"""shape = Shape(x) n = Gather(shape, zero) first = Gather(x, zero)
        least = ReduceMin<keepdims = 0>(x) whole = Cast<to = 7>(least) none = Min(whole, zero)
        start = SequenceConstruct(first)
        all, end = Loop({count}, yes, start, first) <body = turn (
            int64 i, bool c, seq(float[M,3]) s, float[L,3] h
        ) => (bool d, seq(float[K,3]) t, float[J,3] g) {{
            d = Identity(c) g = {step} t = SequenceInsert(s, g) }}>
        y = ConcatFromSequence<axis = 0>(all) z = SequenceAt(all, last)""")


@pytest.mark.parametrize(
    ("split", "join"),
    [
        ("<axis = 1, keepdims = 0>(x)", "axis = -1"),
        ("<axis = 1>(x)", "axis = 2, new_axis = 1"),
        ("<axis = -2>(x, two)", "axis = 1"),
        ("(x, one)", "axis = 2"),
    ],
)
def test_a_dynamic_axis_is_split(split, join):
    check_lengths(
        f"""all = SplitToSequence{split} y = ConcatFromSequence<{join}>(all)
        z = SequenceAt(all, last)""",
        two=np.array(2),
    )


def test_a_tensor_is_erased():
    check_lengths("""all = SplitToSequence(x) most = SequenceErase(all, one)
        few = SequenceErase(most) y = ConcatFromSequence<axis = 0>(few) z = SequenceLength(few)""")
