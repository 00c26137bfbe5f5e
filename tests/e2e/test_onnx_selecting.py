"""Ops that rank or pick elements. Few distinct values make ties common."""

import numpy as np
import pytest

from harness import assert_outputs, check, convert, graph, rand, reference, single
from harness.ir import IR, IS_OLDEST
from harness.rewrites import fit
from harness.sweeps import sweep


def tied(draw, high=4):
    x = rand(*draw.ints(draw.randint(1, 4), 2, 9), dtype=np.int32, low=0, high=high)
    return x.astype(draw.pick(np.float32, np.int64)), draw.randrange(-x.ndim, x.ndim)


@sweep(8, 100)
def test_top_k(draw):
    x, axis = tied(draw)
    k = np.int64([draw.randint(1, x.shape[axis])])
    operands = draw.pick((x, k), ([x, k],))
    model = single("TopK", *operands, axis=axis, largest=draw.flag(), outputs=2)
    check(draw.loosen(model, range(1, 4)))


@sweep(8, 60)
def test_top_many_keeps_ties_without_a_stable_sort(draw):
    shape = [*draw.ints(draw.randint(0, 2), 1, 2), length := draw.randint(900, 9000)]
    x = rand(*shape, dtype=np.int32, low=-3, high=draw.pick(0, 9, 900))
    if draw.flag():
        x += 2**30
    else:
        x = np.float32(x)
        x[..., :: draw.randint(5, 99)] = draw.pick(-np.inf, np.inf, 0)
    x = np.moveaxis(x, -1, axis := draw.randint(0, x.ndim - 1)).copy()
    k = np.int64([draw.pick(draw.randint(30, 130), draw.randint(130, length), length)])
    operands = draw.pick((x, k), ([x, k],))
    model = single("TopK", *operands, axis=axis, largest=draw.flag(), outputs=2)
    # The stable sort takes the later axes in parallel, so it may be faster if those can grow.
    ir = check(draw.loosen(model, range(axis + 1)))
    assert {data["stable"] for data in ir.attributes("TopK")} == {"false"}


def test_top_many_takes_any_count():
    model = graph("(float[2,N] x, int64[1] k) => (y, i) { y, i = TopK(x, k) }")
    ir = convert(model)
    # OpenVINO 2024.6 crashes in any TopK that takes none of some elements.
    for length, k in [(5, int(IS_OLDEST)), (5, 2), (5, 5), (0, 0), (70000, 66000), (9, 2)]:
        inputs = {"x": np.round(rand(2, length) * 9999), "k": np.int64([k])}
        assert_outputs(ir.infer(inputs), reference(model, inputs), relative=0)


def test_a_sort_that_is_reshaped_is_right_or_fails():
    ir = convert(graph("(float[1000] x) => (y, i) { k = Shape(x)  y, i = TopK(x, k) }"))
    x = np.arange(2**19, dtype=np.float32)
    fit(ir, [x[1:]])
    np.testing.assert_array_equal(ir.infer({"x": x[1:]})["i"], x[-2::-1])
    with pytest.raises(RuntimeError, match="too_long_for_sort_in_steps"):
        fit(ir := IR(ir.xml), [x])
        ir.infer({"x": x})


def test_top_many_of_a_very_long_axis_is_right_or_fails():
    ir = convert(graph("(float[N] x) => (y, i) { y, i = TopK(x, k) }", k=[20]))
    x = np.zeros(2**24 + 9, np.float32)
    x[2**24 - 21 :] = 1
    np.testing.assert_array_equal(ir.infer({"x": x[:-10]})["i"], np.arange(2**24 - 21, 2**24 - 1))
    with pytest.raises(RuntimeError, match="too_long_for_sort_in_steps"):
        ir.request.start_async([x])
        ir.request.wait()


@sweep(8, 100)
def test_arg_extreme(draw):
    x, axis = tied(draw)
    attributes = {"axis": axis, "keepdims": draw.flag(), "select_last_index": draw.flag()}
    check(draw.loosen(single(draw.pick("ArgMax", "ArgMin"), x, **attributes)))


@sweep(6, 40)
def test_hardmax(draw):
    x, axis = tied(draw)
    check(draw.loosen(single("Hardmax", np.float32(x), axis=axis, opset=draw.pick(11, 13))))


@sweep(4, 30)
def test_non_zero_and_compress(draw):
    x, axis = tied(draw)
    check(draw.loosen(single("NonZero", x)))
    condition = rand(x.shape[axis] - draw.flag(), dtype=np.bool_)
    check(draw.loosen(single("Compress", [x, condition], axis=draw.pick(axis, None))))


@sweep(8, 80)
def test_unique(draw):
    x, axis = tied(draw, high=2)
    check(
        draw.loosen(single("Unique", x, axis=draw.pick(axis, None), sorted=draw.flag(), outputs=4))
    )


@sweep(8, 80)
def test_suppression(draw):
    boxes, scores = rand(2, 30, 4, low=0.1, high=1), rand(2, 3, 30)
    limits = [[draw.pick(0, 2, 7, 2**63 - 1)], [draw.pick(0.0, 0.3, 0.6)], [draw.pick(-0.5, 0.4)]]
    given = limits[: draw.randint(1, 3)]
    model = single("NonMaxSuppression", [boxes, scores], *given, center_point_box=draw.flag())
    check(draw.loosen(model, [0, 1]))


def test_a_scatter_may_have_no_updates():
    check(
        single("ScatterND", [rand(4, 3), np.zeros((0, 1), np.int64), rand(0, 3)], reduction="add")
    )
