"""Exports a PyTorch network with dynamic axes, and records its answer at another shape."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import torch
from torch import nn

from zoo import case

Tensors = dict[str, torch.Tensor]
REFERENCE = f"PyTorch {torch.__version__}"


@dataclass
class Network:
    module: nn.Module
    traced: Tensors
    """The inputs that the exporter sees."""
    checked: Tensors
    """The inputs of the case, which differ from the above along the dynamic axes."""
    axes: dict[str, dict[int, str]]
    outputs: list[str]
    weights: str = "seeded"
    call: Callable[..., object] = field(default=lambda module, *inputs: module(*inputs))
    """Maps the positional inputs to a tensor or a tuple of tensors."""


class Flattened(nn.Module):
    """Tensors in, a tuple of tensors out: the only signature that both exporters agree on."""

    def __init__(self, network: Network) -> None:
        super().__init__()
        self.module = network.module
        self.call = network.call

    def forward(self, *inputs: torch.Tensor) -> tuple[torch.Tensor, ...]:
        result = self.call(self.module, *inputs)
        return result if isinstance(result, tuple) else (result,)


@torch.no_grad()
def roughen(module: nn.Module, *calibration: torch.Tensor) -> nn.Module:
    """Makes a freshly initialized network as irregular as a trained one.

    Initializers leave biases at 0, norms at 1 and layer scales near 0. That hides whole
    branches from the output, and makes many tensors identical, which flatters a converter.
    """
    for name, parameter in module.named_parameters():
        if parameter.min() == parameter.max():
            if name.endswith("bias"):
                parameter.normal_(0, 0.1)
            else:
                parameter.uniform_(0.5, 1.2)

    norms = [layer for layer in module.modules() if isinstance(layer, nn.BatchNorm2d)]
    module.eval()
    if norms:
        # Statistics of real activations keep every layer in range, however deep the network.
        for norm in norms:
            norm.momentum = 1.0
            norm.train()
        module(*calibration)
        for norm in norms:
            # A channel that happened to be constant must not amplify rounding errors.
            norm.running_var.add_(norm.running_var.mean() / 50)
    return module.eval()


def dynamic_shapes(network: Network) -> tuple[object, ...]:
    axes = (dict.fromkeys(network.axes[name], torch.export.Dim.AUTO) for name in network.traced)
    return (tuple(axes),)


@torch.no_grad()
def build(recipe: Callable[[], Network]) -> tuple[Network, nn.Module, dict[str, np.ndarray]]:
    """The network, its module to export, and its answer."""
    torch.manual_seed(0)
    network = recipe()
    module = Flattened(network).eval()
    outputs = (tensor.numpy() for tensor in module(*network.checked.values()))
    return network, module, dict(zip(network.outputs, outputs, strict=True))


@torch.no_grad()
def write(recipe: Callable[[], Network], folder: Path, *, dynamo: bool) -> None:
    network, module, expected = build(recipe)
    torch.onnx.export(
        module,
        tuple(network.traced.values()),
        str(folder / case.MODEL),
        input_names=list(network.traced),
        output_names=network.outputs,
        dynamo=dynamo,
        opset_version=None if dynamo else 17,
        dynamic_shapes=dynamic_shapes(network) if dynamo else None,
        dynamic_axes=None if dynamo else network.axes,
        verbose=False,
    )
    inputs = {name: tensor.numpy() for name, tensor in network.checked.items()}
    case.write(folder, inputs, expected, reference=REFERENCE, weights=network.weights)


@torch.no_grad()
def write_program(recipe: Callable[[], Network], folder: Path) -> None:
    network, module, expected = build(recipe)
    traced = tuple(network.traced.values())
    program = torch.export.export(module, traced, dynamic_shapes=dynamic_shapes(network))
    torch.export.save(program, folder / "model.pt2")
    arrays = (tensor.numpy() for tensor in network.checked.values())
    inputs = dict(zip(map(str, program.graph_signature.user_inputs), arrays, strict=True))
    case.write(
        folder, inputs, expected, model="model.pt2", reference=REFERENCE, weights=network.weights
    )
