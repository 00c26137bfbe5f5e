"""The other formats. Each writer gets a list of steps, and returns the file to convert.

Step i computes tensor i + 1, and tensor 0 is the input. A step with one operand is a sigmoid, one
with two is a sum, and one with more is a concatenation.
"""

import struct
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from bench.large.nets import strings
from legacy.caffe_files import field, inputs
from legacy.mxnet_files import params_file

Steps = Sequence[Sequence[int]]


def chain(n: int) -> Steps:
    return [(i,) for i in range(n)]


def fan_out(n: int) -> Steps:
    """Every step reads the input, and the last joins them all."""
    return [*((i, 0) for i in range(n)), range(n + 1)]


def numbered(steps: Steps, *kinds: str) -> Iterable[tuple[int, str, Sequence[int]]]:
    return ((i, kinds[min(len(step), 3) - 1], step) for i, step in enumerate(steps, 1))


def write_lines(path: Path, *parts: Iterable[str]) -> Path:
    with path.open("w") as file:
        for lines in parts:
            file.writelines(lines)
    return path


def graph_text(steps: Steps, folder: Path) -> Path:
    lines = (
        f"v{i} = " + op.format(", ".join([f"v{k}" for k in step])) + "\n"
        for i, op, step in numbered(steps, "Sigmoid({})", "Add({})", "Concat({}, axis=1)")
    )
    ends = f"output v{len(steps)}\n"
    return write_lines(folder / "net.mop", "input v0: f32[1,4]\n", lines, ends)


def graph_def(steps: Steps, folder: Path) -> Path:
    def node(name: str, op: str, operands: Iterable[str], **attributes: bytes) -> bytes:
        entries = [field(5, strings(1, [key]) + field(2, to)) for key, to in attributes.items()]
        return field(
            1, b"".join([strings(1, [name]), strings(2, [op]), strings(3, operands), *entries])
        )

    shape = field(7, field(2, field(1, 1)) + field(2, field(1, 4)))
    one = field(8, field(1, 3) + field(7, 1))
    nodes = [
        node("v0", "Placeholder", [], dtype=field(6, 1), shape=shape),
        node("axis", "Const", [], dtype=field(6, 3), value=one),
    ]
    for i, op, step in numbered(steps, "Sigmoid", "AddV2", "ConcatV2"):
        nodes.append(node(f"v{i}", op, [f"v{k}" for k in step] + ["axis"] * (len(step) > 2)))
    (folder / "net.pb").write_bytes(b"".join(nodes))
    return folder / "net.pb"


def graph_def_text(steps: Steps, folder: Path) -> Path:
    head = """node { name: "v0" op: "Placeholder" attr { key: "dtype" value { type: DT_FLOAT } }
      attr { key: "shape" value { shape { dim { size: 1 } dim { size: 4 } } } } }
    node { name: "axis" op: "Const" attr { key: "dtype" value { type: DT_INT32 } }
      attr { key: "value" value { tensor { dtype: DT_INT32 int_val: 1 } } } }
    """
    lines = (
        f'node {{ name: "v{i}" op: "{op}"'
        + "".join([f' input: "v{k}"' for k in step])
        + (' input: "axis" }\n' if len(step) > 2 else " }\n")
        for i, op, step in numbered(steps, "Sigmoid", "AddV2", "ConcatV2")
    )
    return write_lines(folder / "net.pbtxt", head, lines)


def caffe(steps: Steps, folder: Path) -> Path:
    lines = (
        f'layer {{ name: "v{i}" type: "{op}" top: "v{i}"'
        + "".join([f' bottom: "v{k}"' for k in step])
        + " }\n"
        for i, op, step in numbered(steps, "Sigmoid", "Eltwise", "Concat")
    )
    return write_lines(folder / "net.prototxt", inputs(v0=(1, 4)), lines)


def mxnet(steps: Steps, folder: Path) -> Path:
    head = '{"nodes": [{"op": "null", "name": "v0", "attrs": {"__shape__": "(1, 4)"}, "inputs": []}'
    lines = (
        f',\n{{"op": "{op}", "name": "v{i}", "inputs": {[[k, 0, 0] for k in step]}}}'
        for i, op, step in numbered(steps, "sigmoid", "elemwise_add", "Concat")
    )
    ends = f'], "arg_nodes": [0], "heads": [[{len(steps)}, 0, 0]]}}'
    (folder / "net-0000.params").write_bytes(params_file({}))
    return write_lines(folder / "net-symbol.json", head, lines, ends)


def kaldi(steps: Steps, folder: Path) -> Path:
    """Operands are summed in a descriptor, and only the first hundred are joined."""
    lines = (
        f"component-node name=v{i} component=f input={op.format(*(f'v{k}' for k in step))}\n"
        for i, op, step in numbered(steps, "{}", "Sum({}, {})", "")
        if op
    )
    last = steps[-1][-100:] if len(steps[-1]) > 2 else [len(steps)]
    ends = f"""output-node name=output input=Append({", ".join(f"v{k}" for k in last)})

    <NumComponents> 1 <ComponentName> f <SigmoidComponent> <Dim> 4 </SigmoidComponent> </Nnet3>
    """
    return write_lines(folder / "final.mdl", "<Nnet3>\ninput-node name=v0 dim=4\n", lines, ends)


class FlatBuffer:
    """Filled from its end, as offsets point forward. Places count from the end too."""

    def __init__(self) -> None:
        self.parts: list[bytes] = []
        self.size = 0
        self.layouts: dict[tuple[bool, ...], int] = {}

    def put(self, data: bytes) -> int:
        self.parts.append(data)
        self.size += len(data)
        return self.size

    def ints(self, numbers: Sequence[int]) -> int:
        return self.put(struct.pack(f"<I{len(numbers)}i", len(numbers), *numbers))

    def tables(self, places: Sequence[int]) -> int:
        first = self.size + 4 * len(places)
        return self.ints([first - 4 * i - place for i, place in enumerate(places)])

    def table(self, numbers: Sequence[int], are_places: tuple[bool, ...]) -> int:
        n = len(numbers)
        if are_places not in self.layouts:
            slots = struct.pack(f"<{n + 2}H", 4 + 2 * n, 4 + 4 * n, *range(4, 4 + 4 * n, 4))
            self.layouts[are_places] = self.put(slots + bytes(len(slots) % 4))
        first = self.size + 4 * n
        words = [first - 4 * i - x if are_places[i] else x for i, x in enumerate(numbers)]
        return self.put(struct.pack(f"<{n + 1}i", self.layouts[are_places] - first - 4, *words))


def tflite(steps: Steps, folder: Path) -> Path:
    flat = FlatBuffer()
    shape = flat.ints([1, 4])
    tensors = flat.tables([flat.table([shape], (True,)) for _ in range(len(steps) + 1)])
    operators = [
        flat.table([min(len(step), 3) - 1, flat.ints(step), flat.ints([i])], (False, True, True))
        for i, step in enumerate(steps, 1)
    ]
    lists = [tensors, flat.ints([0]), flat.ints([len(steps)]), flat.tables(operators)]
    graphs = flat.tables([flat.table(lists, (True,) * 4)])
    logistic, add, concatenation = 14, 0, 2
    codes = flat.tables([flat.table([code], (False,)) for code in (logistic, add, concatenation)])
    buffers = flat.tables([flat.table([], ())])
    model = flat.table([3, codes, graphs, flat.ints([0]), buffers], (False, *(True,) * 4))
    flat.put(struct.pack("<I4s", flat.size + 8 - model, b"TFL3"))
    (folder / "net.tflite").write_bytes(b"".join(reversed(flat.parts)))
    return folder / "net.tflite"


FORMATS: dict[str, Callable[[Steps, Path], Path]] = {
    "tf": graph_def,
    "tf-text": graph_def_text,
    "tflite": tflite,
    "caffe": caffe,
    "mxnet": mxnet,
    "kaldi": kaldi,
    "text": graph_text,
}
