"""Checks that the #includes of the given C files point down the layers, never up or sideways."""

import os
import re
import sys
from collections.abc import Iterator
from pathlib import Path

GRAPHS = (
    "core/base",
    "core/layout",
    "core/lists",
    "core/suggest",
    "core/graph/",
    "core/ops/",
    "core/tensor/",
    "core/pipeline/model-file",
)

# What a folder may include besides itself. The first row that matches counts.
LAYERS = {
    "core/": (),
    "serializer/": GRAPHS,
    "frontend/": GRAPHS,
    "elements/": ("core/", "frontend/common/", "serializer/"),
    "mop/": ("core/", "elements/", "frontend/common/", "serializer/"),
    "tools/": ("core/", "elements/", "frontend/common/", "mop/", "serializer/"),
}


def violations(file: Path) -> Iterator[str]:
    layer = next((folder for folder in LAYERS if file.as_posix().startswith(folder)), None)
    if layer is None:
        return
    for number, line in enumerate(file.read_text(encoding="utf-8").splitlines(), 1):
        if match := re.match(r'\s*#\s*include\s*["<](.+)[">]', line):
            beside = file.parent / match[1]
            target = os.path.normpath(beside if beside.exists() else match[1])
            if target.startswith((*LAYERS, "tests/")) and not target.startswith(
                (layer, *LAYERS[layer])
            ):
                yield f"{file}:{number}: {layer} may not include {target}"


def main() -> int:
    found = [message for name in sys.argv[1:] for message in violations(Path(name))]
    for message in found:
        print(message, file=sys.stderr)
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())
