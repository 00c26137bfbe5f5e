"""A full-size TDNN-F chain model with random weights, in Kaldi's binary form."""

import struct
from pathlib import Path

import numpy as np

WIDTH, BOTTLENECK, CLASSES = 1536, 160, 6024
Value = bool | int | float | list[int] | tuple[float, ...] | np.ndarray


def encode(value: Value) -> bytes:
    if isinstance(value, bool):
        return b"T" if value else b"F"
    if isinstance(value, tuple):
        return b"".join(map(encode, value))
    if isinstance(value, list):
        return encode(len(value)) + np.array(value, np.int32).tobytes()
    if isinstance(value, np.ndarray):
        return (b"FM " if value.ndim == 2 else b"FV ") + encode(value.shape) + value.tobytes()
    return b"\4" + struct.pack("<i" if isinstance(value, int) else "<f", value)


class Net:
    def __init__(self) -> None:
        self.random = np.random.default_rng(0)
        self.lines = ["input-node name=input dim=40"]
        self.components: list[bytes] = []

    def array(self, *shape: int) -> np.ndarray:
        return self.random.standard_normal(shape, np.float32) / np.float32(shape[-1] ** 0.5 or 1)

    def add(self, kind: str, source: str, **fields: Value) -> str:
        name = f"{kind.lower()}{len(self.components)}"
        self.lines.append(f"component-node name={name} component={name} input={source}")
        body = b"".join(f"<{key}> ".encode() + encode(value) for key, value in fields.items())
        start, end = f"<ComponentName> {name} <{kind}Component> ", f"</{kind}Component> "
        self.components.append(start.encode() + body + end.encode())
        return name

    def tdnn(self, source: str, offsets: list[int], size: tuple[int, int], *, bias: bool) -> str:
        return self.add(
            "Tdnn",
            source,
            MaxChange=0.75,
            L2Regularize=0.008,
            LearningRate=0.001,
            TimeOffsets=offsets,
            LinearParams=self.array(size[1], size[0] * len(offsets)),
            BiasParams=self.array(size[1] if bias else 0),
            OrthonormalConstraint=0.0,
            UseNaturalGradient=True,
            NumSamplesHistory=2000.0,
            AlphaInOut=(4.0, 4.0),
            RankInOut=(20, 80),
        )

    def affine(self, source: str, takes: int, gives: int) -> str:
        weights, bias = self.array(gives, takes), self.array(gives)
        return self.add("FixedAffine", source, LinearParams=weights, BiasParams=bias)

    def relu_batchnorm(self, source: str) -> str:
        none = self.array(0)
        relu = self.add(
            "RectifiedLinear", source, Dim=WIDTH, ValueAvg=none, DerivAvg=none, Count=0.0
        )
        return self.add(
            "BatchNorm",
            relu,
            Dim=WIDTH,
            BlockDim=WIDTH,
            Epsilon=0.001,
            TargetRms=1.0,
            TestMode=True,
            Count=100.0,
            StatsMean=self.array(WIDTH),
            StatsVar=1 + self.array(WIDTH),
        )


def tdnnf(folder: Path) -> Path:
    net = Net()
    spliced = "Append(Offset(input, -1), input, Offset(input, 1))"
    x = net.relu_batchnorm(net.affine(spliced, 120, WIDTH))
    for stride in [1] * 3 + [0] + [3] * 12:
        narrow = net.tdnn(x, sorted({-stride, 0}), (WIDTH, BOTTLENECK), bias=False)
        y = net.relu_batchnorm(
            net.tdnn(narrow, sorted({0, stride}), (BOTTLENECK, WIDTH), bias=True)
        )
        x = net.add("NoOp", f"Sum(Scale(0.75, {x}), {y})", Dim=WIDTH, BackpropScale=1.0)
    output = net.affine(net.affine(x, WIDTH, 256), 256, CLASSES)

    config = "\n".join([*net.lines, f"output-node name=output input={output} objective=linear"])
    head = f"\0B<Nnet3> \n{config}\n\n<NumComponents> ".encode() + encode(len(net.components))
    (folder / "final.mdl").write_bytes(head + b"".join(net.components) + b"</Nnet3> ")
    return folder / "final.mdl"
