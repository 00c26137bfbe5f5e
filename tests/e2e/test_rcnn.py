"""The configs of Faster R-CNN, Mask R-CNN and R-FCN, against TensorFlow's recorded answers."""

import json

import numpy as np
import pytest

from harness import Case, refusal
from harness.cases import confident
from zoo.tf.recorded import rcnn

FASTER = ("--transformations_config", "gone/faster_rcnn_support.json")
MASK = ("--transformations_config", "gone/mask_rcnn_support_api_v1.15.json")
RFCN = ("--transformations_config", "gone/rfcn_support.json")
TOTAL = 10


@pytest.fixture
def case(request, tmp_path):
    return Case(rcnn.unpack(request.param, tmp_path))


def using(*names):
    return pytest.mark.parametrize("case", names, indirect=True)


def assert_detects(case, ir, images):
    outputs = ir.infer(
        {"image_tensor": images, "image_info": np.float32([[*images.shape[1:3], 1]])}
    )
    rows, expected = confident(outputs.arrays[-1]), case.arrays("expected")
    order = np.lexsort((-rows[:, 2], rows[:, 0]))
    found = (np.arange(TOTAL) < expected["num_detections"][: len(images), None]).nonzero()
    labels, scores, boxes = (
        expected[f"detection_{x}"][found] for x in ("classes", "scores", "boxes")
    )

    np.testing.assert_allclose(
        rows[order], np.c_[found[0], labels, scores, boxes[:, [1, 0, 3, 2]]], atol=1e-5
    )
    if "masks" in outputs:
        masks = outputs["masks"][order, labels.astype(int) - 1]
        np.testing.assert_allclose(masks, expected["detection_masks"][found], atol=1e-5)


def test_the_recording_is_of_the_present_recipes():
    assert rcnn.is_current(), "in tests/, run: python -m zoo.tf.recorded"


@using(*rcnn.names())
def test_as_it_is(case):
    case.judge(case.convert())


@using(*sorted({*rcnn.names()} - {"r-fcn", "masks-of-other-boxes"}))
@pytest.mark.parametrize("batch", [1, 2])
def test_rows_and_masks_are_tensorflows(case, batch):
    images = case.arrays("inputs")["image_tensor:0"][:batch]
    has_masks = "detection_masks" in case.arrays("expected")
    ir = case.convert(*(MASK if has_masks else FASTER), "--input_shape", str(list(images.shape)))
    shapes = {port.any_name: list(port.shape) for port in ir.model.outputs}

    assert_detects(case, ir, images)
    assert shapes == (
        {"masks": [batch * TOTAL, 3, 5, 5], "reshape_do_2d": [batch * TOTAL, 7]}
        if has_masks
        else {"detection_output": [1, 1, batch * TOTAL, 7]}
    )
    assert (ir.layers["ROIPooling"], ir.layers["Loop"]) == (1 + has_masks, 0)


@using("r-fcn")
@pytest.mark.parametrize("batch", [1, 2])
def test_an_r_fcn_pools_each_part_of_a_box(case, batch):
    images = case.arrays("inputs")["image_tensor:0"][:batch]
    ir = case.convert(*RFCN, "--input_shape", str(list(images.shape)))

    assert_detects(case, ir, images)
    assert list(ir.model.output("detection_output").shape) == [1, 1, batch * TOTAL, 7]
    assert (ir.layers["ROIPooling"], ir.layers["Loop"]) == (4 * batch, 0)


@using("clips-first")
def test_the_line_of_open_model_zoo(case):
    ir = case.convert(
        *FASTER,
        "--input=image_tensor",
        "--reverse_input_channels",
        "--output=detection_scores,detection_boxes,num_detections",
        "--layout=image_tensor(NHWC)",
        "--input_shape=[1, 48, 96, 3]",
    )
    assert_detects(case, ir, case.arrays("inputs")["image_tensor:0"][:1, ..., ::-1].copy())
    assert (ir.layers["NonMaxSuppression"], ir.stderr) == (1, "")


@pytest.mark.parametrize(("case", "side"), [("masks", 32), ("padded", 64)], indirect=["case"])
def test_an_open_size_is_the_one_that_mo_chose(case, side):
    shapes = {port.any_name: list(port.shape) for port in case.convert(*FASTER).model.inputs}
    assert shapes == {"image_tensor": [1, side, side, 3], "image_info": [1, 3]}


@using("padded")
def test_an_image_that_fits_is_not_resized(case):
    assert case.convert(*FASTER, "--input_shape", "[1,32,64,3]").layers["Interpolate"] == 0


@using("masks")
def test_a_config_without_the_proposal_layer_has_no_image_info(case, tmp_path):
    entry = {"id": "ObjectDetectionAPIProposalReplacement"}
    entry["custom_attributes"] = {"operation_to_add": "DetectionOutput"}
    path = tmp_path / "mine.json"
    path.write_text(json.dumps([entry, {"id": "ObjectDetectionAPIMaskRCNNSigmoidReplacement"}]))
    model = case.convert("--transformations_config", path).model
    assert (len(model.inputs), len(model.outputs)) == (1, 2)


@pytest.mark.parametrize(
    ("case", "flags", "cause"),
    [
        ("clips-first", MASK, "needs the output 'detection_masks'"),
        ("masks-of-other-boxes", MASK, "does not predict its masks for the boxes"),
        ("soft-masks", (*FASTER, "--output", "detection_scores"), "'detection_boxes'"),
        ("masks", (*FASTER, "--output", "Tanh"), "or it was cut"),
        ("masks", (*FASTER, "--batch", "100000"), "a batch of 100000 images"),
    ],
    indirect=["case"],
)
def test_refusals(case, flags, cause):
    said = refusal(case.model, *flags)
    assert cause in said
    assert "node 'detection" not in said, "the model has no such node"
