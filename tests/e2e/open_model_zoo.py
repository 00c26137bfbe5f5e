"""Counts the command lines of Open Model Zoo's public models that mop-convert honours.

Each line, as omz_converter would give it, must first yield a pipeline. Its inputs, shapes, outputs
and preprocessing are then really applied, to a stand-in that has the model's inputs and outputs.
The models themselves are not fetched, so this says nothing of their ops. A detector's config must
be one that Mop knows; a stand-in has no post-processing for it to replace. A config that comes with
a model's download is known only by its kind, which the model's own page shows.
"""

import argparse
import re
import sys
import tempfile
from collections import defaultdict
from pathlib import Path
from typing import Any

import onnx
import yaml
from onnx import TensorProto, helper

from bench import Table
from harness import run, save

Description = dict[str, Any]
ABOUT_FILES = ("--framework", "--input_model", "--input_meta", "--input_proto", "--saved_model")
CONFIG = "--transformations_config="
# What a model's page or line holds, and a config of the kind that gives that.
KINDS = {"/YoloRegion": "yolo_v3.json", "/mbox_priorbox": "ssd_toolbox_detection_output.json"}


def command_line(name: str, model: Description) -> list[str]:
    inputs = model["input_info"]
    framework = "onnx" if "conversion_to_onnx_args" in model else model["framework"]
    layouts = [f"{port['name']}({port['layout']})" for port in inputs if port.get("layout")]
    shapes = [str(port["shape"]) for port in inputs if port.get("shape")]
    return [
        f"--framework={framework}",
        "--output_dir=out",
        f"--model_name={name}",
        f"--input={','.join(port['name'] for port in inputs)}",
        *model["model_optimizer_args"],
        *([f"--layout={','.join(layouts)}"] if layouts else []),
        *([f"--input_shape={','.join(shapes)}"] if shapes else []),
        "--compress_to_fp16=True",
    ]


def stand_in(model: Description) -> onnx.ModelProto:
    """A node for each input, under the name that `0:node` may give, and sums as outputs."""
    flags = dict(flag.partition("=")[::2] for flag in model["model_optimizer_args"])
    ranks = {port["name"]: len(port.get("shape") or port["layout"]) for port in model["input_info"]}
    for frozen in re.findall(r"(\w+)->", flags.get("--freeze_placeholder_with_value", "")):
        ranks.setdefault(frozen, 1)

    inputs, nodes = [], []
    for place, rank in ranks.items():
        node = place.removeprefix("0:") if place.startswith("0:") else None
        name = f"before {node}" if node else place
        inputs.append(helper.make_tensor_value_info(name, TensorProto.FLOAT, [None] * rank))
        nodes.append(helper.make_node("ReduceSum", [name], [f"sum {name}"], node, keepdims=0))

    sums = [node.output[0] for node in nodes]
    names = flags.get("--output", "result").split(",")
    nodes += [helper.make_node("Sum", sums, [name.strip()]) for name in names]
    outputs = [helper.make_empty_tensor_value_info(name.strip()) for name in names]
    graph = helper.make_graph(nodes, "stand-in", inputs, outputs)
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)


def judge_config(flag: str, source: Path, model: Description, folder: Path) -> str:
    verdict = "honoured, with a detector's config"
    if "$dl_dir" in flag:
        page = (source / "README.md").read_text(encoding="utf-8") + str(model)
        flag = next((CONFIG + name for sign, name in KINDS.items() if sign in page), flag)
        verdict = "honoured, with a config of the kind that its download has"
    said = run("mop-convert", save(stand_in(model)), flag, status=None, cwd=folder).stderr
    if re.search(r"this is no|the head is|entry point|start point|needs a static shape", said):
        return verdict
    print(said, end="", file=sys.stderr)
    return "failed"


def judge(source: Path, model: Description, folder: Path) -> str:
    name = source.name
    line = [
        flag.replace("$config_dir", str(source.resolve())) for flag in command_line(name, model)
    ]
    spelled = run("mop-convert", "--print-pipeline", *line, status=None)
    if refused := re.search(r"(--\w+( \w+)?) is not supported", spelled.stderr):
        return f"needs `{refused[1]}`"

    applied = [flag for flag in line if not flag.startswith((*ABOUT_FILES, CONFIG))]
    converted = run("mop-convert", save(stand_in(model)), *applied, status=None, cwd=folder)
    for done in (spelled, converted):
        if done.returncode:
            print(f"{name}: {done.stderr}", end="", file=sys.stderr)
            return "failed"
    configs = [flag for flag in line if flag.startswith(CONFIG)]
    return judge_config(configs[0], source, model, folder) if configs else "honoured"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkout", type=Path, help="of openvinotoolkit/open_model_zoo")
    verdicts = defaultdict(list)
    with tempfile.TemporaryDirectory() as tempfile.tempdir:
        for path in sorted(parser.parse_args().checkout.glob("models/public/**/model.yml")):
            model = yaml.safe_load(path.read_bytes())
            verdicts[judge(path.parent, model, Path(tempfile.tempdir))].append(model["framework"])

    table = Table("Open Model Zoo", ("Command lines", "Models", "By framework"))
    for verdict, found in sorted(verdicts.items()):
        table.add(
            verdict, len(found), ", ".join(f"{found.count(f)} {f}" for f in sorted(set(found)))
        )
    print(table)
    return 1 if "failed" in verdicts or not verdicts else 0


if __name__ == "__main__":
    sys.exit(main())
