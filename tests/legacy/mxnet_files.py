"""Writes .params files without MXNet, and in encodings that it no longer writes."""

import struct
from collections.abc import Mapping

import numpy as np


def head(shape: tuple[int, ...], age: str) -> bytes:
    rank = len(shape)
    if age == "oldest":
        return struct.pack(f"<I{rank}I", rank, *shape)
    magic = struct.pack("<I", 0xF993FAC8) if age == "wide" else struct.pack("<Ii", 0xF993FAC9, 0)
    return magic + struct.pack(f"<I{rank}q", rank, *shape)


def params_file(params: Mapping[str, np.ndarray], age: str = "kinds") -> bytes:
    """The arrays are f32. The ages are "oldest", "wide" (64-bit sizes) and "kinds" (of storage)."""
    parts = [struct.pack("<3Q", 0x112, 0, len(params))]
    for array in params.values():
        parts += [head(array.shape, age), struct.pack("<3i", 1, 0, 0), array.tobytes()]
    parts += [struct.pack("<Q", len(params))]
    return b"".join(parts + [struct.pack("<Q", len(name)) + name.encode() for name in params])
