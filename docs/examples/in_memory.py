"""Converts a model from bytes to bytes, as for one that must never be on disk unencrypted.

python3 in_memory.py net.onnx net.xml
"""

import sys
from pathlib import Path

import gi

gi.require_version("Mop", "1.0")
from gi.repository import Gio, GLib, Mop  # noqa: E402


def convert(model: bytes) -> tuple[bytes, bytes]:
    xml, weights = Gio.MemoryOutputStream.new_resizable(), Gio.MemoryOutputStream.new_resizable()
    pipeline = Mop.parse_launch("appsrc name=in ! parse ! middle ! back ! irsink name=out")
    pipeline.get_by_name("in").set_properties(bytes=GLib.Bytes(model))
    pipeline.get_by_name("out").set_properties(xml_stream=xml, bin_stream=weights)
    pipeline.run()
    xml.close()
    weights.close()
    return xml.steal_as_bytes().get_data(), weights.steal_as_bytes().get_data()


if __name__ == "__main__":
    source, target = map(Path, sys.argv[1:])
    for suffix, data in zip((".xml", ".bin"), convert(source.read_bytes()), strict=True):
        target.with_suffix(suffix).write_bytes(data)
