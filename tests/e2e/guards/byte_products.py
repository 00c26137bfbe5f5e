import numpy as np

from harness import rand
from harness.faults import Example
from harness.quantized import GRIDS, example, extremes, pair

LAYERS = [
    ("Conv<pads=[1,1,1,1]>", (1, 16, 6, 6), (8, 16, 3, 3)),
    ("Conv", (1, 3, 8, 8), (8, 3, 3, 3)),
    ("Conv<group=2>", (1, 16, 6, 6), (8, 8, 3, 3)),
    ("Conv<group=8>", (1, 8, 6, 6), (16, 1, 3, 3)),
    ("Conv<group=16>", (1, 16, 4, 4, 4), (16, 1, 3, 3, 3)),
    ("ConvTranspose<strides=[2,2]>", (1, 16, 4, 4), (16, 8, 3, 3)),
    ("MatMul", (4, 64), (64, 16)),
    ("MatMul", (2, 4, 16), (2, 16, 8)),
]


def layer(op, shape, weights, zero, **options):
    body = f"f = DequantizeLinear(w, step)  y = {op}(x, f)"
    return example(body, shape, zero, w=weights, **options)


def weights_of_8_bits():
    for op, shape, sizes in LAYERS:
        for zero in (np.uint8(0), np.int8(0)):
            yield layer(op, shape, extremes(127, *sizes), zero)


def sparse(shape, axis, n_clashes):
    """Pairs that just fit, and would not if they were one channel off; but some do not."""
    w = np.zeros(shape, np.int8)
    channels = np.moveaxis(w, axis, -1)
    channels[...] = np.resize(np.int8([127, 1, -1, -127, -127, 127, 127, -127]), shape[axis])
    for i in range(n_clashes):
        channels[i, ..., 4 * i + 2 : 4 * i + 4] = (-1) ** i * 127
    return w


def few_large_weights():
    for op, shape, sizes, axis in [
        ("Conv<pads=[1,1,1,1]>", (1, 64, 4, 4), (64, 64, 3, 3), 1),
        ("Conv", (1, 42, 4, 4), (64, 42, 3, 3), 1),
        ("Conv", (1, 40, 3, 3, 3), (32, 40, 3, 3, 3), 1),
        ("Gemm<transB=1>", (1, 500), (600, 500), 1),
        ("MatMul", (2, 3, 402), (402, 600), 0),
    ]:
        for n_clashes, zero in zip([0, 1, 3, 9], GRIDS, strict=True):
            yield layer(op, shape, sparse(sizes, axis, n_clashes), zero)


def pairs_that_a_permutation_parts():
    w = np.resize(np.int8([127, -127]), (8, 4, 1, 1))
    for swap in [
        "p = Gather<axis=1>(x, order)",
        "a, b, c, d = Split<axis=1>(x)  p = Concat<axis=1>(a, c, b, d)",
    ]:
        body = f"{swap}  f = DequantizeLinear(w, step)  y = Conv(p, f)"
        yield example(body, (1, 4, 4, 4), GRIDS[0], w=w, order=[0, 2, 1, 3])


def signed_inputs():
    for op, shape, sizes in (LAYERS[0], ("Conv<group=16>", (1, 16, 6, 6), (16, 1, 3, 3))):
        yield layer(op, shape, extremes(63, *sizes), np.int8(0), as_bytes=True)


def steps_in_between():
    body = """p = MaxPool<kernel_shape=[2,2]>(x)  r = Relu(p)  c = Concat<axis=1>(r, p)
              f = DequantizeLinear(w, step)  y = Conv(c, f)"""
    for zero in GRIDS[1::2]:
        yield example(body, (1, 8, 6, 6), zero, w=extremes(127, 8, 16, 3, 3))


def ranges_for_each_channel():
    levels, w = rand(1, 4, 2, 2, dtype=np.int64, low=200, high=255), extremes(127, 2, 4, 1, 1)
    for low, high in [([0], [255, 51, 510, 25.5]), ([0, -255, -510, -765], [255])]:
        start, end = (np.float32(limits).reshape(1, -1, 1, 1) for limits in (low, high))
        x = np.float32(start + levels * (end - start) / 255)
        ends = ", ".join(f"f32[1,{len(e)},1,1] {{{str(e)[1:-1]}}}" for e in (low, high))
        text = f"""input x: f32[1,4,2,2]
            w = Convert(i8[2,4,1,1] {{{", ".join(map(str, w.flat))}}}, destination_type=f32)
            output Convolution(FakeQuantize(x, {ends}, {ends}, levels=256), Multiply(w, 0.5),
                strides=[1, 1], pads_begin=[0, 0], pads_end=[0, 0], dilations=[1, 1])"""
        expected = np.einsum("nchw,oc->nohw", x, np.float32(w[..., 0, 0]) / 2)
        yield Example(text, ([x], expected), relative=1e-4)


def two_computed_operands():
    body = f"u = Transpose<perm=[0,2,1]>(given)  {pair('v', 'u')}  y = MatMul(x, v)"
    yield example(body, (2, 8, 32), np.int8(0))


def weights_that_are_rounded_on_loading():
    x, w = np.float32(rand(4, 16, dtype=np.int64, low=200, high=255)), extremes(127, 16, 4)
    text = f"""input x: f32[4,16]
        w = f32[16,4] {{{", ".join(map(str, w.flat))}}}
        output MatMul(FakeQuantize(x, 0.0, 255.0, 0.0, 510.0, levels=256),
                      FakeQuantize(w, -127.0, 127.0, -63.5, 63.5, levels=255))"""
    yield Example(text, ([x], x @ np.float32(w)))
