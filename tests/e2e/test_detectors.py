"""--transformations_config, on small graphs with the scopes of the Object Detection API."""

import json
from pathlib import Path

import numpy as np
import openvino
import pytest

from harness import convert, graph, reference, refusal

SSD = ("--transformations_config", "gone/ssd_v2_support.json")
SIDE, BOXES, ROWS, IOU = 8, 300, 12, 0.4
SCALES = np.float32([10, 8, 5, 4])
SCOPES = {
    "pre": "Preprocessor",
    "dec": "Postprocessor/Decode",
    "nms": "Postprocessor/MultiClassNonMaxSuppression",
    "clip": "Postprocessor/MultiClassNonMaxSuppression/ClipToWindow",
    "post": "Postprocessor",
    "clipped": "clipped_boxes",
    "classes": "classification",
    "filter": "filtered_detections",
}


def scoped(model):
    """Each node is named after its first output, with a scope in place of the prefix."""
    for node in model.graph.node:
        prefix, _, rest = node.output[0].partition("_")
        node.name = f"{SCOPES[prefix]}/{rest}" if prefix in SCOPES else node.output[0]
    return model


class Detector:
    """Its anchors crowd the image and its margin, so that most boxes are suppressed."""

    def __init__(
        self,
        classes=3,
        background=True,
        threshold=1e-8,
        clips_first=False,
        per_class=ROWS,
        last_step="Identity",
    ):
        random = np.random.default_rng(classes)
        self.classes, self.background = classes, int(background)
        self.threshold, self.clips_first, self.per_class = threshold, clips_first, per_class
        self.last_step = last_step  # before the scores are suppressed
        centres, sizes = random.uniform(-0.7, 1.7, (2, BOXES)), random.uniform(0.5, 1.5, (2, BOXES))
        self.anchors = np.float32(np.r_[centres, sizes])
        self.w_boxes, self.w_scores = (
            np.float32(random.normal(size=(SIDE * SIDE * 3, BOXES * width)) / 2000)
            for width in (4, classes + self.background)
        )

    def model(self):
        each = "".join(
            f"""nms_s{i} = Slice(kept, at{i}, at{i + 1}, two)
                t{i} = Transpose<perm=[0,2,1]>(nms_s{i})
                nms_{i} = NonMaxSuppression(boxes, t{i}, per_class, iou, threshold)
            """
            for i in range(self.classes)
        )
        decode = "".join(f"dec_d{i} = Div(dec_{i}, scale{i})\n" for i in range(4))
        clip, keep = "boxes = Abs(shaped)", f"kept = {self.last_step}(post_convert_scores)"
        if self.clips_first:
            clip = "clip_min = Min(shaped, iou)  boxes = Abs(clip_min)"
        if self.background:
            keep = f"""post_Slice = Slice(post_convert_scores, at1, end, two)
                       kept = {self.last_step}(post_Slice)"""
        text = f"""(uint8[N,H,W,3] image) => (detection_boxes) {{
            real = Cast<to=1>(image)
            first = Transpose<perm=[0,3,1,2]>(real)
            pre_resize = Resize<mode="linear", axes=[2,3]>(first, , , size)
            flat = Flatten(pre_resize)
            offsets = MatMul(flat, w_boxes)  rows = Reshape(offsets, by_four)
            columns = Transpose(rows)
            dec_0, dec_1, dec_2, dec_3 = Split<num_outputs=4>(columns)
            {decode}
            batch = Shape<end=1>(image)
            ay = Tile(a0, batch)  ax = Tile(a1, batch)  ah = Tile(a2, batch)  aw = Tile(a3, batch)
            dec_my = Mul(dec_d0, ah)  y = Add(dec_my, ay)
            dec_mx = Mul(dec_d1, aw)  x = Add(dec_mx, ax)
            dec_eh = Exp(dec_d2)  h = Mul(dec_eh, ah)  dec_ew = Exp(dec_d3)  w = Mul(dec_ew, aw)
            dy = Mul(h, half)  y1 = Sub(y, dy)  y2 = Add(y, dy)
            dx = Mul(w, half)  x1 = Sub(x, dx)  x2 = Add(x, dx)
            dec_all = Concat<axis=0>(y1, x1, y2, x2)  dec_corners = Transpose(dec_all)
            shaped = Reshape(dec_corners, by_box)
            {clip}
            logits = MatMul(flat, w_scores)  grouped = Reshape(logits, by_class)
            post_convert_scores = Sigmoid(grouped)
            {keep}
            {each}
            chosen = Concat<axis=0>({", ".join(f"nms_{i}" for i in range(self.classes))})
            count = Size(chosen)  least = Min(total, count)
            nms_range = Range(zero, least, one)
            detection_boxes = Gather(chosen, nms_range)
        }}"""
        constants = {
            **{f"at{i}": [i] for i in range(self.classes + 2)},
            **{f"scale{i}": SCALES[i] for i in range(4)},
            **{f"a{i}": self.anchors[i] for i in range(4)},
            "size": [SIDE, SIDE],
            "by_four": [-1, 4],
            "by_box": [-1, BOXES, 4],
            "two": [2],
            "half": np.float32(0.5),
            "by_class": [0, BOXES, self.classes + self.background],
            "end": [2**40],
            "zero": 0,
            "one": 1,
            "total": ROWS,
            "per_class": [self.per_class],
            "iou": np.float32([IOU]),
            "threshold": np.float32([self.threshold]),
            "w_boxes": self.w_boxes,
            "w_scores": self.w_scores,
        }
        return scoped(graph(text, opset=18, **constants))

    def detect(self, image):
        """As TensorFlow does: rows of (label, score, x1, y1, x2, y2), the best first."""
        flat = np.float32(image).transpose(2, 0, 1).ravel()
        offsets = ((flat @ self.w_boxes).reshape(-1, 4) / SCALES).T
        scores = 1 / (1 + np.exp(-(flat @ self.w_scores).reshape(BOXES, -1)))
        scores = np.sqrt(scores) if self.last_step == "Sqrt" else scores
        centres = (offsets[:2] * self.anchors[2:] + self.anchors[:2])[::-1]
        halves = (np.exp(offsets[2:]) * self.anchors[2:] / 2)[::-1]
        boxes = np.r_[centres - halves, centres + halves].T
        boxes = boxes.clip(0, 1) if self.clips_first else boxes
        areas = (boxes[:, 2:] - boxes[:, :2]).prod(1)
        inside = (boxes[:, 2:].clip(0, 1) > boxes[:, :2].clip(0, 1)).all(1)
        rows = []
        for label in range(self.background, scores.shape[1]):
            alive, kept = (scores[:, label] > self.threshold) & (areas > 0), []
            for i in np.argsort(-scores[:, label]):
                if alive[i] and len(kept) < self.per_class:
                    kept.append(i)
                    low = np.maximum(boxes[:, :2], boxes[i, :2])
                    shared = (np.minimum(boxes[:, 2:], boxes[i, 2:]) - low).clip(0).prod(1)
                    alive &= shared / (areas + areas[i] - shared) <= IOU
            rows += [[label, scores[i, label], *boxes[i].clip(0, 1)] for i in kept if inside[i]]
        return sorted(rows, key=lambda row: -row[1])[:ROWS]


@pytest.mark.parametrize(
    ("batch", "settings"),
    [
        (1, {}),
        (3, {}),
        (1, {"classes": 1}),
        (1, {"background": False}),
        (1, {"threshold": 0.9}),
        (1, {"threshold": 1.0}),
        (3, {"per_class": 5}),
        (1, {"per_class": 2}),
        (3, {"clips_first": True}),
        (1, {"clips_first": True, "per_class": 5}),
        (3, {"clips_first": True, "last_step": "Sqrt"}),
        (1, {"background": False, "last_step": "Sqrt"}),
    ],
    ids=str,
)
def test_an_ssd_gives_the_detections_of_its_source(batch, settings):
    detector = Detector(**settings)
    ir = convert(detector.model(), *SSD, *(["--batch", str(batch)] if batch > 1 else []))
    images = np.random.default_rng(1).integers(0, 256, (batch, SIDE, SIDE, 3), np.uint8)
    rows = ir.infer({"image": images})["detection_boxes"]

    assert rows.shape == (1, 1, batch * ROWS, 7)
    assert "Interpolate" not in ir.layers
    last = ir.model.output(0).node.input_value(0).node
    assert (last.get_type_name(), last.friendly_name) == ("DetectionOutput", "DetectionOutput")
    is_static = detector.clips_first and detector.per_class == ROWS
    assert ir.layers["NonMaxSuppression"] == (0 if is_static else 1)
    for i, image in enumerate(images):
        own = rows[0, 0, (rows[0, 0, :, 0] == i) & (rows[0, 0, :, 2] > 0), 1:]
        expected = np.reshape(detector.detect(image), (-1, 6))
        np.testing.assert_allclose(own[np.argsort(-own[:, 1])], expected, atol=1e-4)


def test_an_ssd_keeps_a_suppression_of_another_kind():
    """Here one suppression serves all classes, and the outputs are those of the API."""
    model = Detector(background=False).model()
    del model.graph.output[:]
    kept = [node for node in model.graph.node if node.op_type not in ("Gather", "Range")]
    ending = graph(
        """(float[1,300,4] boxes, float[1,300,3] kept, int64[K,3] nms_0) =>
           (detection_boxes, detection_scores, detection_classes) {
            best = Gather(nms_0, first_rows)  places = Gather<axis=1>(best, last_column)
            detection_boxes = Gather<axis=1>(boxes, places)
            top = Gather<axis=2>(kept, first_class)  detection_scores = Gather<axis=1>(top, places)
            detection_classes = Ceil(detection_scores)
        }""",
        first_rows=[0, 1],
        last_column=2,
        first_class=0,
    )
    del model.graph.node[:]
    for part in "node", "initializer", "output":
        getattr(model.graph, part).extend(kept * (part == "node") + [*getattr(ending.graph, part)])
    inputs = {"image": np.full((1, SIDE, SIDE, 3), 200, np.uint8)}
    source = reference(model, inputs)
    rows = convert(model, *SSD).infer(inputs)["detection_boxes"][0, 0]

    assert rows[:, :2].tolist() == [[0, 0], [0, 0]]
    np.testing.assert_allclose(rows[:, 2], source["detection_scores"][0], atol=1e-5)
    boxes = source["detection_boxes"][0][:, [1, 0, 3, 2]].clip(0, 1)
    np.testing.assert_allclose(rows[:, 3:], boxes, atol=1e-4)


@pytest.mark.parametrize("clips_first", [False, True])
def test_an_ssd_is_verified_though_its_rows_change_places(clips_first, monkeypatch):
    monkeypatch.setenv("MOP_OPENVINO", str(Path(openvino.__file__).with_name("libs")))
    model = Detector(classes=40, clips_first=clips_first).model()
    flags = ("--compress_weights=int4", "--group_size=32", "--compress_exclude=offsets")
    said = convert(model, *SSD, "--verify", *flags).stderr
    assert "nearly equal scores" in said


def test_an_ssd_still_resizes_images_of_another_size():
    ir = convert(Detector().model(), *SSD, "--input_shape", "[1,20,30,3]")
    assert ir.layers["Interpolate"] == 1


def test_the_second_stage_of_an_r_cnn_is_not_taken_for_an_ssd():
    model = Detector(classes=1).model()
    for node in model.graph.node:
        node.name = node.name.replace("Postprocessor", "SecondStagePostprocessor")
    assert "is not an SSD" in refusal(model, *SSD)


def warnings_about(text, folder, encoding="utf-8"):
    path = folder / "pipeline.config"
    path.write_bytes(text.encode(encoding))
    flag = "--tensorflow_object_detection_api_pipeline_config"
    return convert(Detector().model(), *SSD, flag, path).stderr


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_settings_that_have_no_effect_are_pointed_out(tmp_path, newline):
    text = """loss { hard_example_miner { iou_threshold: 0.99 } }
        post_processing { batch_non_max_suppression {
            # iou_threshold: 0.9 }
            iou_threshold: 0.40000001
            score_threshold:\t0.3
        } }"""
    said = warnings_about(text.replace("\n", newline), tmp_path)
    assert "score_threshold: 0.3, but the graph has 1e-08" in said
    assert "iou_threshold" not in said


def test_settings_that_cannot_be_read_are_pointed_out(tmp_path):
    text = "batch_non_max_suppression { score_threshold: 0.3 }"
    assert "is not UTF-8 text" in warnings_about(text, tmp_path, "utf-16")


@pytest.mark.parametrize("twin", [[1, 0, 10, 5], [10, 0, 1, 5]], ids=["upright", "mirrored"])
def test_a_retinanet_gives_boxes_relative_to_the_image(twin):
    model = graph(
        """(float[N,H,W,1] x) => (y) {
            mean = ReduceMean<keepdims=0>(x)  boxes = Mul(pixels, mean)  scores = Mul(odds, mean)
            clipped_stack = Concat<axis=1>(boxes, boxes)
            classes_concat = Concat<axis=1>(scores, scores)
            filter_greater = Greater(classes_concat, threshold)
            passed = Where(filter_greater, classes_concat, threshold)
            by_class = Transpose<perm=[0,2,1]>(passed)
            filter_nms = NonMaxSuppression(clipped_stack, by_class, most, iou)
            y = Abs(filter_nms)
        }""",
        pixels=np.float32([[[0, 0, 10, 5], twin, [12, 6, 18, 9], [0, 6, 4, 9]]]),
        odds=np.float32([[[0.9], [0.8], [0.3], [0.1]]]),
        threshold=np.float32(0.2),
        iou=np.float32([0.5]),
        most=[5],
    )
    config = ("--transformations_config", "retinanet.json")
    assert "--input_shape" in refusal(scoped(model), *config)
    ir = convert(scoped(model), *config, "--input_shape", "[1,10,20,1]")
    rows = ir.infer({"x": np.ones((1, 10, 20, 1), np.float32)})["y"][0, 0]
    expected = [[0, 0, 0.9, 0, 0, 0.5, 0.5], [0, 0, 0.3, 0.6, 0.6, 0.9, 0.9]]
    np.testing.assert_allclose(rows[:2], expected, atol=1e-6)
    assert (len(rows), rows[2, 0]) == (5, -1)


def test_an_efficientdet_keeps_the_detections_that_it_chooses():
    """Rows are (image, y1, x1, y2, x2, score, label), in pixels. Soft suppression keeps twins."""
    found = np.float32(
        [[0, -1, 2, 5, 24, 0.9, 3], [0, -1, 2, 5, 24, 0.4, 3], [0, 0, 0, 8, 8, 0, 1]]
    )
    model = graph(
        """(uint8[N] image_files) => (detections) {
            decoded = Decode(image_files)  image_arrays = Identity(decoded)
            mean = ReduceMean<keepdims=0>(image_arrays)
            concat = Mul(logits, mean)  best = ReduceMax<keepdims=0>(concat)
            detections = Mul(found, best)
        }""",
        logits=np.ones((2, 5, 3), np.float32),
        found=np.stack([found, found[[1, 2, 2]]]),
    )
    config = ("--transformations_config", "automl_efficientdet.json")
    assert "batch of 2" in refusal(scoped(model), *config, "--input_shape", "[1,10,20,3]")
    ir = convert(scoped(model), *config, "--input_shape", "[2,10,20,3]")
    rows = ir.infer({"image_arrays": np.ones((2, 10, 20, 3), np.float32)})["detections"]
    box = [0.1, -0.1, 1.2, 0.5]

    assert (rows.shape, rows[0, 0, 3, 0]) == ((1, 1, 6, 7), -1)
    expected = [[0, 2, 0.9, *box], [0, 2, 0.4, *box], [1, 2, 0.4, *box]]
    np.testing.assert_allclose(rows[0, 0, :3], expected, atol=1e-6)


@pytest.mark.parametrize(("brightness", "count"), [(1, 2), (0.5, 1), (0, 0)])
def test_an_older_efficientdet_gives_only_the_rows_that_it_finds(brightness, count):
    found = np.float32([[[0, 0, 0, 5, 5, 0.9, 1], [0, 5, 5, 10, 10, 0.6, 1]]])
    model = graph(
        """(float[1,10,10,3] image_arrays) => (detections) {
            mean = ReduceMean<keepdims=0>(image_arrays)  concat = Mul(odds, mean)
            by_class = Transpose<perm=[0,2,1]>(concat)
            chosen = NonMaxSuppression(boxes, by_class, most, least, least)
            places = Gather<axis=1>(chosen, last)  detections = Gather<axis=1>(found, places)
        }""",
        found=found,
        boxes=found[..., 1:5],
        odds=found[..., 5:6],
        most=[4],
        least=np.float32([0.4]),
        last=2,
    )
    ir = convert(scoped(model), "--transformations_config", "automl_efficientdet.json")
    image = np.full((1, 10, 10, 3), brightness, np.float32)
    rows = ir.infer({"image_arrays": image})["detections"][0, 0]
    assert (len(rows), rows[count, 0]) == (4, -1)
    np.testing.assert_allclose(rows[:count, 2], found[0, :count, 5])


def test_an_efficientdet_that_gives_sizes_for_corners_is_refused():
    model = graph(
        """(float[1,10,10,3] image_arrays) => (detections) {
            mean = ReduceMean<keepdims=0>(image_arrays)  concat = Mul(odds, mean)
            chosen = NonMaxSuppression(boxes, concat, most)
            places = Gather<axis=1>(chosen, last)  rows = Gather<axis=1>(found, places)
            image, start, end, rest = Split<axis=2>(rows, widths)  size = Sub(end, start)
            detections = Concat<axis=2>(image, start, size, rest)
        }""",
        found=np.float32([[[0, 1, 1, 5, 5, 0.9, 1]]]),
        boxes=np.float32([[[1, 1, 5, 5]]]),
        odds=np.float32([[[0.9]]]),
        most=[4],
        last=2,
        widths=[1, 2, 2, 2],
    )
    said = refusal(scoped(model), "--transformations_config", "automl_efficientdet.json")
    assert "the height and width of each box" in said


def test_the_ssd_toolbox_has_its_settings_in_the_config(tmp_path):
    corners = [0, 0, 0.4, 0.4, 0, 0, 0.4, 0.5, 0.5, 0.5, 0.9, 0.9]
    model = graph(
        """(float[1,3,6] x) => (y) {
            moves, odds = Split<axis=2>(x, sizes)  offsets = Abs(moves)  scores = Sigmoid(odds)
            priors = Concat<axis=1>(corners, variances)
            a = ReduceSum(offsets)  b = ReduceSum(scores)  c = ReduceSum(priors)  y = Sum(a, b, c)
        }""",
        sizes=[4, 2],
        corners=np.float32([[corners]]),
        variances=np.float32([[[0.1, 0.1, 0.2, 0.2] * 3]]),
    )
    attributes = {"code_type": "caffe.PriorBoxParameter.CENTER_SIZE", "keep_top_k": 5, "top_k": 400}
    attributes |= {"confidence_threshold": 0.01, "nms_threshold": 0.45, "pad_mode": "unused"}
    points = {"start_points": ["offsets", "scores", "priors"]}
    entry = {
        "id": "SSDToolboxDetectionOutput",
        "custom_attributes": attributes,
        "instances": points,
    }
    path = tmp_path / "model.tfmo.json"
    path.write_text(json.dumps([entry, {"id": "ConvFlatten"}]))
    ir = convert(
        scoped(model), "--transformations_config", path, "--output", "offsets,scores,priors"
    )
    x = np.float32([[[0, 0, 0, 0, 9, 0], [0, 0, 0, 0, 9, -1], [1, 0, 0, 0, 9, -2]]])
    rows = ir.infer({"x": x})["DetectionOutput_"][0, 0]

    expected = [[0, 1, 0.5, 0, 0, 0.4, 0.4], [0, 1, 1 / (1 + np.e**2), 0.54, 0.5, 0.94, 0.9]]
    np.testing.assert_allclose(rows[:2], expected, atol=1e-6)
    assert (len(rows), rows[2, 0]) == (5, -1)


def yolo(*channels):
    """Heads that are channels last, each with a Reshape after it."""
    heads = "".join(
        f"conv{i} = MatMul(x, w{i}) bias{i} = Add(conv{i}, b{i}) out{i} = Reshape(bias{i}, flat)\n"
        for i in range(len(channels))
    )
    random = np.random.default_rng(0)
    weights = {f"w{i}": np.float32(random.normal(size=(3, n))) for i, n in enumerate(channels)}
    weights |= {f"b{i}": np.float32(random.normal(size=n)) for i, n in enumerate(channels)}
    outputs = ", ".join(f"out{i}" for i in range(len(channels)))
    model = graph(f"(float[1,2,5,3] x) => ({outputs}) {{ {heads} }}", flat=[1, -1], **weights)
    x = np.float32(random.normal(size=(1, 2, 5, 3)))
    return scoped(model), x, [x @ weights[f"w{i}"] + weights[f"b{i}"] for i in range(len(channels))]


def region(head, boxes, softmax):
    """Darknet's: the logistic of all but the sizes, or a softmax of the classes."""
    raw = head.transpose(0, 3, 1, 2).reshape(1, boxes, -1, 2, 5)
    done = 1 / (1 + np.exp(-raw))
    done[:, :, 2:4] = raw[:, :, 2:4]
    if softmax:
        done[:, :, 5:] = np.exp(raw[:, :, 5:]) / np.exp(raw[:, :, 5:]).sum(2, keepdims=True)
    return done.reshape((1, -1) if softmax else (1, -1, 2, 5))


def test_yolo_v2_by_the_name_of_its_config():
    model, x, [head] = yolo(125)
    ir = convert(
        model,
        "--output",
        "bias0",
        "--tensorflow_use_custom_operations_config",
        "yolo_v2_tiny_voc.json",
    )
    np.testing.assert_allclose(
        ir.infer({"x": x})["bias0/YoloRegion"], region(head, 5, True), atol=1e-5
    )
    assert ir.attributes("RegionYolo")[0]["anchors"].startswith("1.08")


@pytest.mark.parametrize(("entry", "name"), [("out", "bias"), ("bias", "conv")])
def test_yolo_v3_from_a_file_that_has_a_known_name(tmp_path, entry, name):
    model, x, heads = yolo(21, 14)
    attributes = {"classes": 2, "coords": 4, "num": 5, "anchors": list(range(10))}
    attributes |= {"masks": [[2, 3, 4], [0, 1]], "entry_points": [f"{entry}0", f"{entry}1"]}
    path = tmp_path / "yolo_v3.json"
    path.write_text(json.dumps([{"id": "TFYOLOV3", "custom_attributes": attributes}]))
    ir = convert(model, pipeline=f"parse ! detector config={path} ! middle ! back")
    outputs = ir.infer({"x": x})

    for i, boxes in enumerate((3, 2)):
        expected = region(heads[i], boxes, False)
        np.testing.assert_allclose(outputs[f"{name}{i}/YoloRegion"], expected, atol=1e-5)
    assert [layer["mask"].replace(" ", "") for layer in ir.attributes("RegionYolo")] == [
        "2,3,4",
        "0,1",
    ]


def test_the_dense_head_of_the_first_yolo_is_final():
    model = graph("(float[1,1470] x) => (y) { y = Neg(x) }")
    x = np.float32(np.random.default_rng(0).normal(size=(1, 1470)))
    ir = convert(model, "--transformations_config", "yolo_v1_tiny.json")
    np.testing.assert_array_equal(ir.infer({"x": x})["y/YoloRegion"], -x)
    assert "the head is f32[1,1470]" in refusal(model, "--transformations_config", "yolo_v1.json")


def test_a_head_as_wide_as_its_channels_stays_channels_first():
    random = np.random.default_rng(0)
    w, x = (np.float32(random.normal(size=shape)) for shape in ((125, 1, 1, 1), (1, 1, 1, 125)))
    model = graph("(float[1,1,1,125] x) => (y) { y = Conv(x, w) }", w=w)
    ir = convert(model, "--transformations_config", "yolo_v2_voc.json")
    sizes = ir.infer({"x": x})["y/YoloRegion:0"].reshape(5, 25, 125)[:, 2:4]
    np.testing.assert_allclose(sizes, (w[:, 0, 0] * x[0, 0]).reshape(5, 25, 125)[:, 2:4], rtol=1e-5)


@pytest.mark.parametrize(
    ("config", "cause"),
    [
        ("faster_rcnn_support_api_v1.15.json", "is not a Faster R-CNN"),
        ("ssd_toolbox_detection_output.json", "mbox_loc_final' is missing"),
        ("ssd_v2_support.json", "is not an SSD"),
        ("retinanet.json", "is not a Keras RetinaNet"),
        ("yolo_v2.json", "425 channels"),
        ("yolo_v3.json", "'detector/yolo-v3/Reshape' is not a node"),
        ("mine.json", "mine.json"),
    ],
)
def test_refusals(config, cause):
    assert cause in refusal(yolo(125)[0], "--transformations_config", config)
