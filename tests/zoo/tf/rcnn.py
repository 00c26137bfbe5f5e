"""Small two-stage detectors with the Object Detection API's scopes: python -m zoo.tf.rcnn FOLDER

Whether TensorFlow's crop of a box at the image's edge has a last row depends on the box's last
bits. So the proposals here are anchors as they are, of which some lose that row, and the masks are
cropped at sizes where none does.
"""

import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

import tensorflow as tf
from zoo.tf.cases import describe, random, real, v1

SHORT, LONG, STRIDE, DEPTH = 32, 64, 4, 4
PROPOSALS, CLASSES, TOTAL = 24, 3, 10


def convolve(x, depth, size=1):
    return tf.nn.conv2d(x, real(size, size, x.shape[-1], depth) / size, size, "VALID")


def fit(image, pads):
    with v1.name_scope("ResizeToRange"):
        size = tf.cast(tf.shape(image)[:2], tf.float32)
        factor = tf.cond(size[0] < size[1], lambda: SHORT / size[0], lambda: SHORT / size[1])
        factor = tf.minimum(factor, LONG / tf.reduce_max(size))
        image = v1.image.resize_bilinear([image], tf.cast(tf.round(size * factor), tf.int32))[0]
        size = tf.shape(image)
        if pads:
            amounts = [[0, LONG - size[0]], [0, LONG - size[1]]]
            image = tf.stack([tf.pad(plane, amounts) for plane in tf.unstack(image, axis=2)], 2)
    return image, tf.cast(size[:2], tf.float32)


def clip(boxes, size):
    """The boxes within the image, and the places of those that have an area."""
    with v1.name_scope("ClipToWindow"):
        y1, x1, y2, x2 = tf.unstack(boxes, axis=1)
        y1, y2, x1, x2 = (
            tf.maximum(tf.minimum(side, size[i // 2]), 0) for i, side in enumerate((y1, y2, x1, x2))
        )
        return tf.stack([y1, x1, y2, x2], 1), tf.where((y2 - y1) * (x2 - x1) > 0)[:, 0]


def keep(lists, places):
    return [tf.gather(items, places) for items in lists]


def crop(features, boxes, side=14):
    batch, count = tf.shape(boxes)[0], tf.shape(boxes)[1]
    owners = tf.range(batch * count) // count
    return tf.image.crop_and_resize(features, tf.reshape(boxes, [-1, 4]), owners, [side, side])


def crop_by_position(features, boxes):
    """R-FCN's: each quarter of a box is cropped from channels of its own, an image at a time."""

    def of_image(operands):
        image, boxes = operands
        start, half = boxes[:, :2], (boxes[:, 2:] - boxes[:, :2]) / 2
        owners, crops = tf.zeros(tf.shape(boxes)[0], tf.int32), []
        for place, part in zip(np.ndindex(2, 2), tf.split(image, 4, 2), strict=True):
            quarter = tf.concat([start + half * place, start + half * np.add(place, 1)], 1)
            crops.append(tf.image.crop_and_resize(part[None], quarter, owners, [3, 3]))
        return tf.add_n(crops) / len(crops)

    maps = convolve(features, 4 * DEPTH)
    crops = tf.map_fn(of_image, [maps, boxes], fn_output_signature=tf.float32)
    return tf.reshape(crops, [-1, 3, 3, DEPTH])


def crop_in_turns(features, boxes):
    """Unlike any exporter: the images take turns, and the boxes reach past the edges, backwards."""
    batch, count = tf.shape(boxes)[0], tf.shape(boxes)[1]
    boxes = tf.reshape(tf.transpose(boxes, [1, 0, 2]), [-1, 4])[:, ::-1] * 1.37 - 0.11
    crops = tf.image.crop_and_resize(features, boxes, tf.range(batch * count) % batch, [1, 4])
    crops = tf.transpose(tf.reshape(crops, [count, batch, 4, DEPTH]), [1, 0, 2, 3])
    return tf.reshape(crops, [-1, 1, 4, DEPTH])


@dataclass
class Detector:
    clips_first: bool = False
    shares_boxes: bool = False
    pads: bool = False
    masks: bool = False
    copies_boxes: bool = False  # so that the mask head does not take the output itself
    crops: Callable[..., Any] = crop
    per_class: int = TOTAL
    sigma: float = 0
    threshold: float = 0
    overlap: float = 0.7  # of proposals; a low one leaves fewer than there is room for

    def survivors(self, boxes, scores, size, most, overlap, threshold, sigma):
        if self.clips_first:
            with v1.name_scope("FilterGreaterThan"):
                boxes, scores = keep([boxes, scores], tf.where(scores > threshold)[:, 0])
            boxes, inside = clip(boxes, size)
            (boxes, scores), threshold = keep([boxes, scores], inside), -np.inf
        places, scores = tf.image.non_max_suppression_with_scores(
            boxes, scores, tf.minimum(most, tf.shape(boxes)[0]), overlap, threshold, sigma
        )
        return tf.gather(boxes, places), scores

    def suppress(self, boxes, scores, sizes, counts, total, *settings):
        def of_image(operands):
            boxes, scores, size, count = operands
            with v1.name_scope("MultiClassNonMaxSuppression"):
                found = []
                for i in range(scores.shape[1]):
                    own = boxes[:count, i % boxes.shape[1]]
                    kept, scored = self.survivors(own, scores[:count, i], size, *settings)
                    found.append([kept, scored, tf.zeros_like(scored) + i])
                found = [tf.concat(lists, 0) for lists in zip(*found, strict=True)]
                found = keep(found, tf.math.top_k(found[1], tf.shape(found[1])[0]).indices)
                if not self.clips_first:
                    found[0], inside = clip(found[0], size)
                    found = keep(found, inside)
                count = tf.minimum(total, tf.shape(found[1])[0])
                found = keep(found, tf.range(count))
            with v1.name_scope("PadOrClipBoxList"):
                amounts = [[0, total - count], [0, 0]]
                return [*(tf.pad(x, amounts[: x.shape.rank]) for x in found), count]

        with v1.name_scope("BatchMultiClassNonMaxSuppression"):
            types = [tf.float32] * 3 + [tf.int32]
            return tf.map_fn(of_image, [boxes, scores, sizes, counts], fn_output_signature=types)

    def propose(self, features, sizes):
        batch, rows, columns = tf.unstack(tf.shape(features)[:3])
        centres = tf.stack(tf.meshgrid(tf.range(rows), tf.range(columns), indexing="ij") * 2, -1)
        reach = np.int32([[-4, -6, 4, 6], [-40, -8, 40, 8]])
        anchors = tf.reshape(centres[:, :, None] * STRIDE + reach, [1, -1, 1, 4])
        anchors = tf.tile(tf.cast(anchors, tf.float32), [batch, 1, 1, 1])
        count = tf.shape(anchors)[1]
        logits = tf.reshape(convolve(features, len(reach)), [batch, -1, 1])
        untied = logits / 4 + tf.sin(tf.cast(tf.range(count), tf.float32))[:, None]
        settings = PROPOSALS, PROPOSALS, self.overlap, 0.0, 0.0
        return self.suppress(anchors, tf.sigmoid(untied), sizes, tf.fill([batch], count), *settings)

    def classify(self, crops, proposals, sizes, counts):
        summary = tf.reduce_mean(crops, [1, 2])
        shifts = summary @ real(DEPTH, 4 if self.shares_boxes else 4 * CLASSES)
        shifts = tf.reshape(shifts, [-1, PROPOSALS, shifts.shape[1] // 4, 4])
        boxes = proposals[:, :, None] + 2 * tf.tanh(shifts) + [-2, -2, 2, 2]
        boxes = tf.reshape(boxes, [-1, *shifts.shape[1:]])
        logits = tf.reshape(summary @ real(DEPTH, CLASSES + 1), [-1, PROPOSALS, CLASSES + 1])
        scores = tf.slice(tf.nn.softmax(logits), [0, 0, 1], [-1, -1, -1])
        settings = TOTAL, self.per_class, 0.4, float(self.threshold), float(self.sigma)
        return self.suppress(boxes, scores, sizes, counts, *settings)

    def __call__(self, images):
        with v1.name_scope("Preprocessor"):
            images, sizes = tf.map_fn(
                lambda image: fit(image, self.pads),
                tf.cast(images, tf.float32),
                fn_output_signature=(tf.float32, tf.float32),
            )
        features = tf.tanh(convolve(images / 128 - 1, DEPTH, STRIDE))
        proposals, _, _, counts = self.propose(features, sizes)
        whole = tf.cast(tf.tile(tf.shape(images)[1:3], [2]), tf.float32)
        crops = self.crops(features, proposals * (1 / whole))
        with v1.name_scope("" if self.masks else "SecondStagePostprocessor"):
            boxes, scores, classes, count = self.classify(crops, proposals, sizes, counts)
        boxes *= 1 / tf.tile(sizes, [1, 2])[:, None]
        outputs = {"boxes": boxes, "scores": scores, "classes": classes + 1}
        if self.masks:
            crops = crop(v1.image.resize_bilinear(features, [9, 17]), boxes, 5)
            masks = tf.reshape(tf.transpose(convolve(crops, CLASSES), [0, 3, 1, 2]), [-1, 5, 5])
            labels = tf.cast(tf.reshape(classes, [-1]), tf.int32)
            masks = tf.gather(masks, tf.range(tf.size(labels)) * CLASSES + labels)
            outputs["masks"] = tf.sigmoid(tf.reshape(masks, [-1, TOTAL, 5, 5]))
        if self.copies_boxes:
            outputs["boxes"] = tf.abs(boxes)
        named = {f"detection_{name}": y for name, y in outputs.items()}
        return [tf.identity(y, name) for name, y in (named | {"num_detections": count}).items()]


DETECTORS = {
    "clips-first": Detector(clips_first=True),
    "few-of-each": Detector(clips_first=True, per_class=2, overlap=0.05),
    "masks": Detector(masks=True, threshold=0.4, overlap=0.05),
    "padded": Detector(pads=True, shares_boxes=True),
    "soft-masks": Detector(masks=True, sigma=0.5),
    "r-fcn": Detector(clips_first=True, crops=crop_by_position),
    "crops-in-turns": Detector(crops=crop_in_turns),
    "masks-of-other-boxes": Detector(masks=True, copies_boxes=True),
}

if __name__ == "__main__":
    v1.disable_control_flow_v2()
    pixels = random.integers(0, 256, (2, 8, 16, 3), np.uint8).repeat(6, 1).repeat(6, 2)
    for name, detector in DETECTORS.items():
        with v1.Session(graph=tf.Graph()) as session:
            outputs = detector(v1.placeholder(tf.uint8, [None, None, None, 3], "image_tensor"))
            fed = {"image_tensor:0": pixels}
            expected = session.run({y.op.name: y for y in outputs}, fed)
        folder = Path(sys.argv[1], name)
        describe(folder, "model.pb", fed, expected)
        pruned = v1.graph_util.extract_sub_graph(session.graph.as_graph_def(), list(expected))
        tf.io.write_graph(pruned, str(folder), "model.pb", as_text=False)
