"""Seeded cases at the edges of ops, and of rare ops: python -m zoo.tf.edges FOLDER"""

import itertools
from functools import partial

import numpy as np

import tensorflow as tf
from zoo.tf import flow
from zoo.tf.cases import ints, real, write_signature
from zoo.tf.ops import FOLDER, case, op, raw

f32, i32 = np.float32, np.int32


def slices():
    x, s = real(2, 3, 4), np.s_
    for index in s[-100::-1], s[:, -4::-1], s[:, -3::-1], s[None, ..., -5:-9:-2, None], s[:, 2:1]:
        case("StridedSlice", lambda x, index=index: x[index], x)
    for bounds in (-100, -200, -1), (-3, -200, -1), (5, 0, -2), (-100, 100, 2):
        case("StridedSlice", lambda x, *at: x[:, slice(*at)], x, *i32(bounds))
    op(
        "StridedSlice",
        x,
        begin=[1, 1],
        end=[2, 2],
        strides=[1, 1],
        begin_mask=1,
        shrink_axis_mask=3,
    )
    op("GatherNd", x, ints(2, 0))


def numbers():
    multiples = np.arange(1, 200, dtype=f32)
    case(
        "FloorDiv",
        lambda x, y: (x // y, tf.cast(x / y, i32), tf.math.ceil(x / y)),
        multiples * 3,
        multiples,
    )
    case("FloorDiv", lambda x: x // 41, multiples * 41)
    for bounds in (0.0, 0.3, 0.1), (0.5, 0.8, 0.1), (0.0, 2.1, 0.3), (1.0, 0.4, -0.2):
        case("Range", lambda x, bounds=bounds: x + tf.range(*bounds), f32([0]))
    op("Atan2", f32([0, -0.0, -0.0, 0, np.inf, 1]), f32([-1, -1, 1, -0.0, 1, -0.0]))
    op("LeftShift RightShift", i32([1, -8, 5, 5]), i32([30, 33, -1, 40]))
    for dtype in np.uint8, np.int8:
        n = (ints(3, 3) * 25).astype(dtype)
        op("Square", n)
        op("Div FloorDiv", n, dtype([3, 7, 9]))
        case("Sum", lambda x: (tf.reduce_sum(x, 1), tf.reduce_prod(x, 1), tf.cumsum(x)), n)


def pixels():
    """Outputs that lie just between two pixels, or just on the edge of the image."""
    modes = {}, {"align_corners": True}, {"half_pixel_centers": True}
    for mode, size in itertools.product(modes, ((14, 22), (26, 3))):
        resize = partial(raw.ResizeNearestNeighbor, **mode)
        sizes = [[n, n + 1] for n in (1, 2, 4, 7, 11, 16, 22, 23, 37, 39, 45, 46)] + [
            np.multiply(size, 3)
        ]
        case(
            "ResizeNearestNeighbor",
            lambda x, resize=resize, sizes=sizes: [resize(images=x, size=n) for n in sizes],
            real(1, *size, 1),
        )
    for method, (side, crop) in itertools.product(("bilinear", "nearest"), ((38, 14), (33, 28))):
        boxes = np.hstack([real(40, 2, low=0, high=0.6), np.ones((40, 2), f32)])
        image = real(1, side, side + 1, 1, low=1)
        op("CropAndResize", image, boxes, np.zeros(40, i32), crop_size=[crop] * 2, method=method)
    back = {"filter": real(5, 5, 2, 3), "strides": [1] * 4, "padding": "SAME"}
    op("Conv2DBackpropInput", real(1, 3, 3, 3), input_sizes=[1, 3, 3, 2], **back)


def overlaps():
    """Boxes that overlap by just the threshold."""
    boxes = f32([[0, 0, 1, 1], [0, 0, 1, 1], [0, 0, 1, 2], [5, 5, 6, 6], [9, 9, 8, 8]])
    scores = f32([0.9, 0.8, 0.7, 0.5, 0.3])
    for overlap, least in (0.0, 0.0), (0.5, 0.0), (1.0, 0.5):
        limits = {"iou_threshold": overlap, "score_threshold": least}
        op("NonMaxSuppressionV3", boxes, scores, max_output_size=5, **limits)
        limits |= {"max_output_size_per_class": 5, "max_total_size": 5, "clip_boxes": False}
        op("CombinedNonMaxSuppression", boxes[None, :, None], scores[None, :, None], **limits)


def latest(x, n):
    start = [0, tf.TensorArray(tf.float32, 1, element_shape=[3])]
    return tf.while_loop(lambda i, _: i < n, lambda i, a: (i + 1, a.write(0, x)), start)[1].stack()


def unwritten(x):
    kind = {"element_dtype": tf.float32}
    items = raw.TensorListReserve(element_shape=[-1, 3], num_elements=2, **kind)
    return x + raw.TensorListGetItem(input_handle=items, index=0, element_shape=[2, 3], **kind)


def empties():
    none, x = real(0, 3), real(2, 3)
    case("Sum", lambda x: (tf.reduce_sum(x, 0), tf.reduce_prod(x, 0), tf.reduce_all(x > 0)), none)
    case("ConcatV2", lambda a, b: (tf.concat([a, b], 0), tf.pad(a, [[1, 1], [0, 0]])), none, x)
    case("Where", lambda x: (tf.boolean_mask(x, x[:, 0] > 9), tf.gather_nd(x, tf.where(x > 9))), x)
    case("SegmentSum", tf.math.segment_sum, none, ints(0))
    for number in 1, 2:
        with flow.generation(number):
            case("map", partial(tf.map_fn, lambda row: row * 2), none)
            case("latest", latest, real(3), i32(0))
    case("TensorListGetItem", unwritten, x)


def respelled(old, new, n_inputs=None, **attributes):
    """Turns the nodes of one op into another, which Python no longer writes."""

    def edit(graph):
        for node in graph.node:
            if node.op == old:
                node.op = new
                del node.input[len(node.input) if n_inputs is None else n_inputs :]
                for name, value in attributes.items():
                    node.attr[name].i = value

    return edit


def retired():
    x, (mean, shift, scale), variance = real(2, 3, 3, 4), real(3, 4), real(4, low=0.1)
    case("TopK", partial(tf.math.top_k, k=2), x, edit=respelled("TopKV2", "TopK", 1, k=2))
    case("HostConst", lambda x: x + mean, x, edit=respelled("Const", "HostConst"))
    case("RefIdentity", tf.abs, x, edit=respelled("Identity", "RefIdentity"))
    case("swish_f32", tf.sigmoid, x, edit=respelled("Sigmoid", "swish_f32"), reference=tf.nn.swish)
    for name in "Switch", "Merge":
        with flow.generation(1):
            case(f"Ref{name}", *flow.RECIPES["branches-mixed"], edit=respelled(name, f"Ref{name}"))

    def as_global_norm(graph, scales):
        (node,) = (node for node in graph.node if node.op == "IdentityN")
        node.op = "BatchNormWithGlobalNormalization"
        node.attr["variance_epsilon"].f = 0.1
        node.attr["scale_after_normalization"].b = scales

    for scales in False, True:
        case(
            "BatchNormWithGlobalNormalization",
            lambda x: tf.identity_n([x, mean, variance, shift, scale])[0],
            x,
            edit=partial(as_global_norm, scales=scales),
            reference=partial(
                tf.nn.batch_normalization,
                mean=mean,
                variance=variance,
                offset=shift,
                scale=scale if scales else None,
                variance_epsilon=0.1,
            ),
        )


class Table(tf.Module):
    """Reading a variable takes ops of its own, and makes a loop or a branch stateful."""

    def __init__(self):
        self.rows = tf.Variable(real(5, 3))

    @tf.function(input_signature=[tf.TensorSpec([2], tf.int32, "at")])
    def __call__(self, at):
        def add_row(i, total):
            return i + 1, total + tf.gather(self.rows, i)

        return {
            "gathered": self.rows.gather_nd(at[None]),
            "shape": raw.VariableShape(input=self.rows.handle),
            "sum": tf.while_loop(lambda i, _: i < at[0], add_row, [0, tf.zeros(3)])[1],
            "case": tf.switch_case(at[1], [lambda: self.rows + 1, lambda: self.rows * 2]),
        }


def variables():
    tf.saved_model.save(Table(), str(FOLDER / "variables" / "model"))
    write_signature(FOLDER / "variables", i32([4, 1]))


if __name__ == "__main__":
    for family in slices, numbers, pixels, overlaps, empties, retired, variables:
        family()
