"""Cases that Paddle makes, in processes of its own: importing this package is cheap.

$MOP_PADDLE_PYTHON names an interpreter that has Paddle 3, and $MOP_PADDLE2_PYTHON one that has
Paddle 2. The name of each case ends in -3 or -2.
"""

import hashlib
from pathlib import Path

from zoo.elsewhere import Recording, make

PYTHONS = ["MOP_PADDLE_PYTHON", "MOP_PADDLE2_PYTHON"]
# Of paddle.vision.
NETWORKS = (
    "alexnet",
    "densenet121",
    "googlenet",
    "inception_v3",
    "mobilenet_v1",
    "mobilenet_v2",
    "mobilenet_v3_small",
    "resnet18",
    "shufflenet_v2_swish",
    "squeezenet1_1",
)

_texts = b"".join(Path(__file__).with_name(name).read_bytes() for name in ("ops.py", "cases.py"))
recorded = Recording(
    Path(__file__).with_name("ops.tar.xz"), f"paddle-ops-{hashlib.sha256(_texts).hexdigest()[:8]}"
)


def networks() -> Path:
    """A folder with two cases for each of NETWORKS."""
    return make("paddle-vision", PYTHONS, "zoo.pd.vision", *NETWORKS)


def network(name: str, version: int) -> Path:
    """The case of one of NETWORKS alone, from Paddle 3 or 2."""
    case = f"{name}-{version}"
    return make(f"paddle-{case}", [PYTHONS[version == 2]], "zoo.pd.vision", name) / case
