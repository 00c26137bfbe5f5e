"""Runs the net in each of some folders, and writes its outputs there.

python run_caffe_nets.py caffe|opencv|mo FOLDER...

It stands alone and keeps to Python 3.6, which is the last that BVLC's Caffe is built for.
"""

import sys
from pathlib import Path

import numpy as np


def run_caffe(text: str, weights: str, inputs: dict) -> dict:
    import caffe

    return caffe.Net(text, caffe.TEST, weights=weights).forward(**inputs)


def run_opencv(text: str, weights: str, inputs: dict) -> dict:
    import cv2

    net = cv2.dnn.readNetFromCaffe(text, weights)
    for name, array in inputs.items():
        net.setInput(array, name)
    return {"y": net.forward("y")}


def run_mo(text: str, weights: str, inputs: dict) -> dict:
    from openvino.runtime import Core
    from openvino.tools.mo import convert_model

    model = convert_model(weights, input_proto=text, compress_to_fp16=False)
    compiled = Core().compile_model(model, "CPU", {"INFERENCE_PRECISION_HINT": "f32"})
    return {"y": compiled({port: inputs[port.any_name] for port in compiled.inputs})[0]}


def main() -> None:
    run = {"caffe": run_caffe, "opencv": run_opencv, "mo": run_mo}[sys.argv[1]]
    for folder in map(Path, sys.argv[2:]):
        print(folder.name, flush=True)
        inputs = dict(np.load(str(folder / "inputs.npz")))
        outputs = run(str(folder / "net.prototxt"), str(folder / "net.caffemodel"), inputs)
        np.savez(str(folder / "outputs.npz"), **outputs)


if __name__ == "__main__":
    main()
