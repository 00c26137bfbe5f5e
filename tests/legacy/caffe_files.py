"""Writes Caffe's files without Caffe."""

from collections.abc import Mapping, Sequence

import numpy as np

Blobs = Mapping[str, Sequence[np.ndarray]]


def varint(value: int) -> bytes:
    return bytes([value & 0x7F | 0x80]) + varint(value >> 7) if value > 0x7F else bytes([value])


def field(number: int, value: int | bytes) -> bytes:
    if isinstance(value, int):
        return varint(number << 3) + varint(value)
    return varint(number << 3 | 2) + varint(len(value)) + value


def blob(array: np.ndarray, *, legacy: bool = False) -> bytes:
    """A legacy blob has four sizes instead of a shape."""
    data = field(8 if array.dtype == np.float64 else 5, array.tobytes())
    if legacy:
        sizes = (1,) * (4 - array.ndim) + array.shape
        return b"".join(field(i + 1, size) for i, size in enumerate(sizes)) + data
    return data + field(7, field(1, b"".join(map(varint, array.shape))))


def caffemodel(blobs: Blobs, *, v1: bool = False) -> bytes:
    layers = [field(1, b"net")]
    for name, arrays in blobs.items():
        stored = [field(6 if v1 else 7, blob(array, legacy=v1)) for array in arrays]
        head = field(4, name.encode()) + field(5, 4) if v1 else field(1, name.encode())
        layers.append(field(2 if v1 else 100, b"".join([head, *stored])))
    return b"".join(layers)


def layer(
    kind: str, settings: str = "", bottoms: str = "x", tops: str = "y", name: str = ""
) -> str:
    """It is named after its first top, unless it has a `name`."""
    ports = [f'bottom: "{bottom}"' for bottom in bottoms.split()]
    ports += [f'top: "{top}"' for top in tops.split()]
    fields = [f'name: "{name or tops.split()[0]}"', f'type: "{kind}"', *ports, settings]
    return f"layer {{ {' '.join(fields)} }}\n"


def inputs(**shapes: Sequence[int]) -> str:
    return "".join(
        f'input: "{name}"\ninput_shape {{ {" ".join(f"dim: {size}" for size in shape)} }}\n'
        for name, shape in shapes.items()
    )
