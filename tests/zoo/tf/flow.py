"""Graphs with control flow. Each can be written in either of TensorFlow's two ways."""

from contextlib import contextmanager

import numpy as np

import tensorflow as tf
from zoo.tf.cases import real, v1


@contextmanager
def generation(number):
    """Generation 1 writes Switch, Merge and TensorArray, and 2 writes If, While and TensorList."""
    (v1.disable_control_flow_v2 if number == 1 else v1.enable_control_flow_v2)()
    yield
    v1.enable_control_flow_v2()


def branches(x, y):
    """Nested, and twice in a row on one predicate."""
    positive = tf.reduce_sum(x) > 0

    def inner():
        return tf.cond(y > 0, lambda: x * y, lambda: tf.ones([2, 3])), x + 1

    a, b = tf.cond(positive, inner, lambda: (x - y, tf.zeros_like(x)))
    return tf.cond(positive, lambda: a * b, lambda: a + b), tf.cond(y > 0, lambda: a, lambda: b)


def collatz(n):
    def step(n, count):
        return tf.cond(tf.equal(n % 2, 0), lambda: n // 2, lambda: 3 * n + 1), count + 1

    return tf.while_loop(lambda n, _: n > 1, step, [n, 0])


def nested_loops(x, n):
    def outer(i, x):
        return i + 1, tf.while_loop(lambda k, _: k <= i, lambda k, y: (k + 1, y * 0.5 + x), [0, x])[
            1
        ]

    return tf.while_loop(lambda i, _: i < n, outer, [1, x])


def growing(x):
    def step(i, rows):
        return i + 1, tf.concat([rows, x * tf.cast(i, tf.float32)], 0)

    shapes = [tf.TensorShape([]), tf.TensorShape([None, 3])]
    return tf.while_loop(lambda i, _: i < 3, step, [0, x], shapes)[1]


def read_back(x):
    """A list that the loop reads and writes, back to front."""
    n = tf.shape(x)[0]

    def step(i, array):
        return i - 1, array.write(i, array.read(i + 1) * 0.5 + x[i])

    array = tf.TensorArray(tf.float32, n, clear_after_read=False).write(n - 1, x[-1])
    return tf.while_loop(lambda i, _: i >= 0, step, [n - 2, array])[1].stack()


def backward(x):
    """A list whose elements have no shape until the loop writes one."""
    n = tf.shape(x)[0]
    start = [n - 1, tf.TensorArray(tf.float32, n, infer_shape=False)]
    _, array = tf.while_loop(lambda i, _: i >= 0, lambda i, a: (i - 1, a.write(i, x[i] + 1)), start)
    return array.stack()


def ragged(x):
    start = [0, tf.TensorArray(tf.float32, 0, dynamic_size=True, infer_shape=False)]
    _, array = tf.while_loop(lambda i, _: i < 3, lambda i, a: (i + 1, a.write(i, x[i:])), start)
    return array.concat()


def filtered(x):
    """A list that grows in some turns only."""

    def step(i, a):
        return i + 1, tf.cond(x[i, 0] > 0, lambda: a.write(a.size(), x[i]), lambda: a)

    start = [0, tf.TensorArray(tf.float32, 0, dynamic_size=True, element_shape=[3])]
    return tf.while_loop(lambda i, _: i < tf.shape(x)[0], step, start)[1].stack()


def stopped_early(x):
    """The elements that are never written are zeros."""
    start = [0, tf.TensorArray(tf.float32, 6, element_shape=[3])]
    _, array = tf.while_loop(
        lambda i, _: x[i, 0] < 5, lambda i, a: (i + 1, a.write(i, x[i])), start
    )
    return array.stack()


def arrays(x):
    array = tf.TensorArray(tf.float32, 4, clear_after_read=False).scatter([2, 0, 3, 1], x)
    return array.gather([3, 0]), array.read(1), array.size(), array.concat()


def asserted(x):
    with tf.control_dependencies([tf.debugging.assert_less(x, 100.0, message="too large")]):
        return x + 1


def doubling(x):
    return tf.while_loop(lambda y: tf.reduce_max(y) < 10, lambda y: [y * 2], [x])


def case(i, x):
    return tf.switch_case(i, [lambda: x + 1, lambda: x * 2, lambda: -x])


ROWS = np.array([[1, 2, 3], [-1, 0, 4], [2, -2, 1], [7, 1, 1]], np.float32)

RECIPES = {
    "branches-both-true": (branches, abs(real(2, 3)), np.float32(2)),
    "branches-mixed": (branches, abs(real(2, 3)), np.float32(-2)),
    "branches-both-false": (branches, -abs(real(2, 3)), np.float32(-2)),
    "collatz": (collatz, np.int32(27)),
    "nested-loops": (nested_loops, real(2, 3), np.int32(4)),
    "no-counted-turn": (nested_loops, real(2, 3), np.int32(0)),
    "doubling": (doubling, ROWS / 8),
    "no-turn": (doubling, ROWS * 8),
    "growing": (growing, real(2, 3)),
    "map": (lambda x: tf.map_fn(lambda row: tf.nn.softmax(row) * 2, x), real(4, 2, 3)),
    "scan": (lambda x: tf.scan(lambda a, row: a * 0.5 + row, x), real(4, 3)),
    "fold": (lambda x: tf.foldr(lambda a, row: a * 0.5 + row, x), real(4, 3)),
    "read-back": (read_back, real(4, 3)),
    "backward": (backward, real(4, 2, 3)),
    "ragged": (ragged, real(4, 3)),
    "filtered": (filtered, ROWS),
    "stopped-early": (stopped_early, ROWS),
    "arrays": (arrays, real(4, 2, 3)),
    "asserted": (asserted, real(2, 3)),
    "case": (case, np.int32(1), real(3)),
    "case-out-of-range": (case, np.int32(-1), real(3)),
}
