"""The cases of ops.py, features.py and rcnn.py as TensorFlow made them, so tests do not need it.

To record them again, in tests/: python -m zoo.tf.recorded
"""

from pathlib import Path

import zoo.tf
from zoo.elsewhere import Recording

recorded = Recording(Path(__file__).with_name("ops.tar.xz"), zoo.tf.fingerprint("ops"))
features = Recording(Path(__file__).with_name("features.tar.xz"), zoo.tf.fingerprint("features"))
rcnn = Recording(Path(__file__).with_name("rcnn.tar.xz"), zoo.tf.fingerprint("rcnn"))

if __name__ == "__main__":
    recorded.record(zoo.tf.recipes("ops"))
    features.record(zoo.tf.recipes("features"))
    rcnn.record(zoo.tf.recipes("rcnn"))
