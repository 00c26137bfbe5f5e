"""Well-known networks at full size, with random weights. Each writer returns the weights' file."""

import json
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from legacy.caffe_files import caffemodel, inputs, layer
from legacy.mxnet_files import params_file

RANDOM = np.random.default_rng(0)


def weights(*shape: int) -> np.ndarray:
    """Scaled so that activations keep their size."""
    return RANDOM.standard_normal(shape, np.float32) * np.float32(np.sqrt(2 / np.prod(shape[1:])))


class Caffe:
    def __init__(self, side: int) -> None:
        self.text = inputs(data=(1, 3, side, side))
        self.blobs: dict[str, list[np.ndarray]] = {}
        self.depths = {"data": 3}

    def add(self, kind: str, settings: str, *bottoms: str, depth: int = 0) -> str:
        top = f"{kind.lower()}{len(self.depths)}"
        self.text += layer(kind, settings, " ".join(bottoms), top)
        self.depths[top] = depth or sum(self.depths[bottom] for bottom in bottoms)
        return top

    def learn(self, top: str, *shape: int, relu: bool = True) -> str:
        self.blobs[top] = [weights(*shape), weights(shape[0]) / 10]
        self.text += layer("ReLU", "", top, top, f"{top}/relu") if relu else ""
        return top

    def conv(self, x: str, out: int, side: int, stride: int = 1, group: int = 1) -> str:
        window = f"kernel_size: {side} stride: {stride} pad: {side // 2 if side < 11 else 0}"
        settings = f"convolution_param {{ num_output: {out} group: {group} {window} }}"
        top = self.add("Convolution", settings, x, depth=out)
        return self.learn(top, out, self.depths[x] // group, side, side)

    def dense(self, x: str, out: int, size: int, *, relu: bool = True) -> str:
        top = self.add("InnerProduct", f"inner_product_param {{ num_output: {out} }}", x, depth=out)
        return self.learn(top, out, size, relu=relu)

    def pool(self, x: str, window: str = "kernel_size: 3 stride: 2") -> str:
        return self.add("Pooling", f"pooling_param {{ {window} }}", x)

    def lrn(self, x: str) -> str:
        return self.add("LRN", "lrn_param { alpha: 0.0001 }", x)

    def finish(self, x: str, size: int, folder: Path) -> Path:
        self.add("Softmax", "", self.dense(x, 1000, size, relu=False))
        (folder / "net.prototxt").write_text(self.text)
        (folder / "net.caffemodel").write_bytes(caffemodel(self.blobs))
        return folder / "net.caffemodel"


def alexnet(folder: Path) -> Path:
    net = Caffe(227)
    x = net.pool(net.lrn(net.conv("data", 96, 11, 4)))
    x = net.pool(net.lrn(net.conv(x, 256, 5, group=2)))
    x = net.pool(net.conv(net.conv(net.conv(x, 384, 3), 384, 3, group=2), 256, 3, group=2))
    for size in (9216, 4096):
        x = net.add("Dropout", "", net.dense(x, 4096, size))
    return net.finish(x, 4096, folder)


INCEPTIONS = (
    [(64, 96, 128, 16, 32, 32), (128, 128, 192, 32, 96, 64)],
    [
        (192, 96, 208, 16, 48, 64),
        (160, 112, 224, 24, 64, 64),
        (128, 128, 256, 24, 64, 64),
        (112, 144, 288, 32, 64, 64),
        (256, 160, 320, 32, 128, 128),
    ],
    [(256, 160, 320, 32, 128, 128), (384, 192, 384, 48, 128, 128)],
)


def googlenet(folder: Path) -> Path:
    net = Caffe(224)
    x = net.lrn(net.pool(net.conv("data", 64, 7, 2)))
    x = net.lrn(net.conv(net.conv(x, 64, 1), 192, 3))
    for stage in INCEPTIONS:
        x = net.pool(x)
        for one, before_three, three, before_five, five, pooled in stage:
            branches = [
                net.conv(x, one, 1),
                net.conv(net.conv(x, before_three, 1), three, 3),
                net.conv(net.conv(x, before_five, 1), five, 5),
                net.conv(net.pool(x, "kernel_size: 3 pad: 1"), pooled, 1),
            ]
            x = net.add("Concat", "", *branches)
    return net.finish(net.add("Dropout", "", net.pool(x, "pool: AVE kernel_size: 7")), 1024, folder)


class MXNet:
    def __init__(self) -> None:
        self.nodes: list[dict[str, object]] = []
        self.params: dict[str, np.ndarray] = {}

    def add(self, op: str, operands: Sequence[int] = (), name: str = "", **attrs: object) -> int:
        self.nodes.append(
            {
                "op": op,
                "name": name or f"{op.lower()}{len(self.nodes)}",
                "attrs": {key: str(value) for key, value in attrs.items()},
                "inputs": [[operand, 0, 0] for operand in operands],
            }
        )
        return len(self.nodes) - 1

    def param(self, role: str, array: np.ndarray) -> int:
        name = f"layer{len(self.nodes)}_{role}"
        self.params[f"{'aux' if 'moving' in role else 'arg'}:{name}"] = array
        return self.add("null", name=name)

    def conv(self, x: int, depth: int, out: int, side: int, stride: int = 1) -> int:
        """With its batch norm."""
        window = {"kernel": (side,) * 2, "stride": (stride,) * 2, "pad": (side // 2,) * 2}
        w = self.param("weight", weights(out, depth, side, side))
        x = self.add("Convolution", [x, w], "", num_filter=out, no_bias=True, **window)
        roles = ("gamma", "beta", "moving_mean", "moving_var")
        numbers = [self.param(role, RANDOM.random(out, np.float32) + 0.25) for role in roles]
        return self.add("BatchNorm", [x, *numbers], fix_gamma=False, eps=1e-5)

    def relu(self, x: int) -> int:
        return self.add("Activation", [x], act_type="relu")


def resnet50(folder: Path) -> Path:
    net = MXNet()
    x, depth = net.relu(net.conv(net.add("null", name="data"), 3, 64, 7, 2)), 64
    x = net.add("Pooling", [x], kernel=(3, 3), stride=(2, 2), pad=(1, 1), pool_type="max")
    for width, n_blocks in ((64, 3), (128, 4), (256, 6), (512, 3)):
        for block in range(n_blocks):
            stride = 2 if block == 0 and width > 64 else 1
            y = net.relu(net.conv(x, depth, width, 1, stride))
            y = net.conv(net.relu(net.conv(y, width, width, 3)), width, 4 * width, 1)
            skip = net.conv(x, depth, 4 * width, 1, stride) if block == 0 else x
            x, depth = net.relu(net.add("elemwise_add", [y, skip])), 4 * width
    x = net.add("Pooling", [x], kernel=(1, 1), global_pool=True, pool_type="avg")
    last = [net.param("weight", weights(1000, depth)), net.param("bias", weights(1000))]
    x = net.add("FullyConnected", [net.add("Flatten", [x]), *last], num_hidden=1000)

    variables = [i for i, node in enumerate(net.nodes) if node["op"] == "null"]
    symbol: dict[str, object] = {"nodes": net.nodes, "arg_nodes": variables, "heads": [[x, 0, 0]]}
    symbol["attrs"] = {"mxnet_version": ["int", 10901]}
    (folder / "net-symbol.json").write_text(json.dumps(symbol, indent=2))
    (folder / "net-0000.params").write_bytes(params_file(net.params))
    return folder / "net-0000.params"
