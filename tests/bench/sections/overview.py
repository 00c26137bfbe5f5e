"""The tables and the chart of docs/performance.md: a few rows of each section about converting."""

from collections.abc import Iterator
from dataclasses import replace

from bench import Options, Table, chart, megabytes
from bench.sections import chat, convert, formats, growth, python

FORMATS = (
    "keras3-resnet50.pb",
    "keras3-resnet50.saved",
    "keras3-resnet50.tflite",
    "resnet50.pt2",
    "resnet18.paddle",
    "resnet50.xml",
    "caffe-alexnet",
    "mxnet-resnet50",
    "kaldi-tdnnf",
    "external-4gb",
)
GRAPHS = ("chain", "chain-of-convolutions")
# The chart's panels and bars, by their names in the tables.
PANELS = {
    "resnet50": "ResNet-50 from ONNX",
    "bert-base": "BERT base from ONNX",
    "llama-1b, as stored": "Llama 1B from Hugging Face",
    "llama-1b, int4": "Llama 1B, compressed to int4",
}
BARS = {
    "Mop": "mop-convert",
    "cp": "cp",
    "engine": "OpenVINO engine",
    "ovc": "ovc",
    "optimum": "optimum-cli",
}


def draw(*tables: Table) -> str:
    rows = {name: row for table in tables for name, row in table.measured.items()}
    panels = {}
    for name, title in PANELS.items():
        row = rows[name]
        bars = {label: row[key].seconds for key, label in BARS.items() if key in row}
        panels[f"{title} ({megabytes(row['cp'].written)})"] = bars
    return chart.draw("The time that a conversion takes", panels)


def run(options: Options) -> Iterator[Table]:
    options = replace(options, chosen=(), graphs=GRAPHS)
    yield (onnx := convert.compare("ONNX", options, half=False))
    yield (llama := chat.time_conversions(options, "llama-1b"))
    if options.chart:
        options.chart.write_text(draw(onnx, llama))
    yield formats.compare(replace(options, chosen=FORMATS), ("mop-convert", "C"))
    yield from python.run(options)
    yield from growth.run(options)
