"""Resize, grids and regions of interest."""

import numpy as np
import pytest

from harness import check, graph, rand, refusal, single
from harness.sweeps import by_definition, sweep

COORDINATES = [
    "half_pixel",
    "pytorch_half_pixel",
    "asymmetric",
    "align_corners",
    "half_pixel_symmetric",
]


def resize(draw, x, axes, *, roi=None, **attributes):
    """Resizes `axes` by sizes or by scales, which are constants or inputs."""
    if draw.flag():
        attributes["axes"] = listed = axes
    else:
        listed = range(x.ndim)
    if roi is not None:
        roi = np.float32([roi[end] if axis in axes else end for end in (0, 1) for axis in listed])
    if draw.flag():
        scales = [
            draw.pick(0.5, 0.6, 0.75, 1.5, 1.7, 2, 3) if axis in axes else 1 for axis in listed
        ]
        operands = roi, np.float32(scales)
    else:
        if "axes" in attributes:
            attributes["keep_aspect_ratio_policy"] = draw.pick(
                "stretch", "not_larger", "not_smaller"
            )
        operands = roi, None, [draw.randint(2, 14) if a in axes else x.shape[a] for a in listed]
    return draw.loosen(single("Resize", x, *operands, opset=19, **attributes), axes)


@sweep(16, 300)
def test_resize_nearest(draw):
    x = rand(*draw.ints(draw.randint(1, 5), 4, 8))
    axes = sorted(draw.sample(range(x.ndim), draw.randint(1, x.ndim)))
    rounding = draw.pick("round_prefer_floor", "round_prefer_ceil", "floor", "ceil")
    coordinates = draw.choice(COORDINATES)
    model = resize(draw, x, axes, nearest_mode=rounding, coordinate_transformation_mode=coordinates)
    try:
        check(model)
    except AssertionError:
        # ONNX Runtime's single precision can put an exact tie on the wrong side.
        check(model, expected=by_definition(model))


@sweep(16, 300)
def test_resize_linear(draw):
    rank, axes = draw.pick(
        (4, [2, 3]), (4, [2, 3]), (4, [1, 2]), (2, [0, 1]), (5, [2, 3, 4]), (3, [2])
    )
    x = rand(*draw.ints(rank, 4, 8))
    attributes = {
        "coordinate_transformation_mode": draw.choice(COORDINATES),
        "antialias": draw.flag(),
    }
    check(resize(draw, x, axes, mode="linear", **attributes))


@sweep(12, 200)
def test_resize_cubic(draw):
    rank, axes = draw.pick((4, [2, 3]), (4, [2, 3]), (2, [0, 1]))
    attributes = {
        "coordinate_transformation_mode": draw.choice(COORDINATES),
        "antialias": draw.flag(),
        "exclude_outside": draw.flag(),
        "cubic_coeff_a": draw.pick(-0.75, -0.5),
    }
    check(resize(draw, rand(*draw.ints(rank, 4, 8)), axes, mode="cubic", **attributes))


@sweep(6, 60)
def test_resize_crops(draw):
    roi = draw.uniform(-0.2, 0.4), draw.uniform(0.6, 1.3)
    attributes = {
        "coordinate_transformation_mode": "tf_crop_and_resize",
        "extrapolation_value": 7.0,
    }
    mode = draw.pick("nearest", "linear", "cubic")
    # ONNX Runtime does not crop an axis that keeps its size.
    check(resize(draw, rand(1, 2, 15, 17), [2, 3], roi=roi, mode=mode, **attributes))


@sweep(8, 60)
def test_resize_before_opset_11(draw):
    x, mode = rand(1, 2, 6, 7), draw.pick("nearest", "linear")
    up = [1.0, 1.0, draw.pick(1.0, 1.5, 2.0), draw.pick(2.0, 2.5, 3.0)]
    models = [
        single("Upsample", x, scales=up, mode=mode, opset=7),
        single("Upsample", x, up, mode=mode, opset=9),
        single(
            "Resize", x, [1.0, 1.0, draw.pick(0.6, 2.0), draw.pick(0.5, 1.5)], mode=mode, opset=10
        ),
    ]
    check(draw.loosen(draw.choice(models)))


@pytest.mark.parametrize("dtype", [np.uint8, np.int32])
def test_nearest_keeps_integers(dtype):
    x = rand(1, 2, 3, 4, dtype=dtype, low=0, high=np.iinfo(dtype).max)
    check(single("Resize", x, None, [1.0, 1.0, 2.0, 3.0]))


def test_resize_to_the_size_of_another_tensor_is_one_interpolate():
    model = graph(
        """(float[N,3,H,W] x, float[N,1,P,Q] like) => (y) {
            kept = Shape<end=2>(x)
            wanted = Shape<start=2>(like)
            sizes = Concat<axis=0>(kept, wanted)
            y = Resize<mode="linear">(x, , , sizes)
        }"""
    )
    ir = check(model, inputs={"x": rand(2, 3, 4, 5), "like": rand(2, 1, 9, 7)})
    assert ir.layers["Interpolate"] == 1
    assert "ReduceSum" not in ir.layers


@pytest.mark.parametrize(
    ("scales", "attributes", "cause"),
    [
        ([1.0, 2.0], {}, "there are 4 axes"),
        ([1.0, 1.0, 0.0, 2.0], {}, "not a positive number"),
        ([2.0, 2.0], {"axes": [2, -2]}, "listed twice"),
        ([2.0], {"axes": [4]}, "axis 4"),
        (None, {}, "neither sizes nor scales"),
    ],
)
def test_malformed_resize(scales, attributes, cause):
    assert cause in refusal(
        single("Resize", rand(1, 2, 3, 4), None, scales, opset=19, **attributes)
    )


@sweep(12, 150)
def test_grid_sample(draw):
    n = draw.pick(2, 3)
    x, grid = rand(2, 3, *draw.ints(n, 2, 6)), rand(2, *draw.ints(n, 1, 4), n, low=-1.6, high=1.6)
    attributes = {
        "mode": draw.choice(["linear", "nearest", "cubic"][: 5 - n]),
        "padding_mode": draw.pick("zeros", "border", "reflection"),
        "align_corners": draw.flag(),
    }
    check(draw.loosen(single("GridSample", [x, grid], opset=20, **attributes)))


@sweep(4, 20)
def test_affine_grid(draw):
    n = draw.pick(2, 3)
    theta, size = rand(2, n, n + 1), np.int64([2, 3, *draw.ints(n, 2, 5)])
    operands = draw.pick((theta, size), ([theta, size],))
    check(single("AffineGrid", *operands, align_corners=draw.flag(), opset=20))


@sweep(10, 100)
def test_roi_align(draw):
    corners = rand(5, 2, low=-2, high=12)
    regions = np.concatenate([corners, corners + rand(5, 2, low=0.2, high=12)], 1)
    attributes = {
        "mode": draw.pick("avg", "max"),
        "output_height": draw.randint(1, 4),
        "output_width": draw.randint(1, 4),
        "sampling_ratio": draw.randint(0, 2),
        "spatial_scale": draw.pick(1.0, 0.5),
    } | draw.pick({"opset": 10}, {}, {"coordinate_transformation_mode": "output_half_pixel"})
    operands = [rand(2, 3, 9, 11), regions, rand(5, dtype=np.int64, low=0, high=2)]
    check(draw.loosen(single("RoiAlign", operands, **attributes), [0]))


def test_max_roi_pool():
    regions = np.float32([[0, 0, 0, 9, 7], [1, 2, 3, 12, 14], [1, 4, 4, 4, 4]])
    check(single("MaxRoiPool", [rand(2, 3, 9, 8), regions], pooled_shape=[2, 3], spatial_scale=0.5))
