"""Fourier transforms, windows and mel filters."""

import numpy as np

from harness import check, rand, single
from harness.sweeps import sweep


@sweep(12, 120)
def test_dft(draw):
    """NumPy judges, since ONNX Runtime pads and cuts only some kinds of signal."""
    inverse, one_sided = draw.flag(), draw.flag()
    is_complex = inverse if one_sided else draw.flag()
    x = rand(2, *draw.ints(draw.randint(1, 2), 3, 9), 1 + is_complex)
    axis, length = draw.randint(1, x.ndim - 2), draw.pick(None, draw.randint(3, 12))
    signal = x[..., 0] + 1j * x[..., 1] if is_complex else x[..., 0]
    function = [[np.fft.fft, np.fft.rfft], [np.fft.ifft, np.fft.irfft]][inverse][one_sided]
    y = function(signal, length, axis)
    y = np.stack([y.real, y.imag] if np.iscomplexobj(y) else [y], -1).astype(np.float32)

    attributes, axis = {"inverse": inverse, "onesided": one_sided}, axis - draw.pick(0, x.ndim)
    old = single("DFT", x, length, axis=axis, **attributes)
    new = single("DFT", x, length, axis, opset=20, **attributes)
    check(draw.loosen(draw.pick(old, new), range(x.ndim - 1)), expected={"y0": y})


@sweep(6, 40)
def test_stft(draw):
    length, step, one_sided = draw.pick(8, 12, 15), draw.randint(1, 9), draw.flag()
    x, window = rand(2, 50, 1), draw.pick(None, rand(length))
    model = single("STFT", x, step, window, length, onesided=one_sided)
    check(draw.loosen(model, [0, 1]))


@sweep(6, 24)
def test_windows(draw):
    size = np.array(draw.randint(2, 400))
    op = draw.pick("HannWindow", "HammingWindow", "BlackmanWindow")
    check(single(op, size, periodic=draw.flag()))


@sweep(4, 30)
def test_mel_weights(draw):
    counts = np.array(draw.pick(8, 40, 80)), draw.pick(16, 400, 512), 16000
    check(single("MelWeightMatrix", *counts, draw.pick(0.0, 20.0), draw.pick(7600.0, 8000.0)))


def test_a_transform_of_doubles():
    check(single("DFT", rand(2, 8, 1, dtype=np.float64), onesided=1))
