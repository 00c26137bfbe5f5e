"""Image networks."""

from collections.abc import Callable

import timm
import torch
import transformers
from torch import nn
from torchvision import models

from zoo.export import Network, roughen

ANY_SIZE = {0: "batch", 2: "height", 3: "width"}


def images(batch: int, height: int, width: int) -> torch.Tensor:
    """Noise at several scales: white noise alone looks the same to every pooled feature."""
    grids = (torch.randn(batch, 3, cells, cells) for cells in (1, 4, 16, 128))
    return torch.stack([nn.functional.interpolate(g, (height, width)) for g in grids]).sum(0) / 2


def classifier(
    module: nn.Module, *, size: int = 224, other: tuple[int, int] | None = (192, 256)
) -> Network:
    """A network with seeded weights. `other` is the size to check it at, if it takes another."""
    return Network(
        roughen(module, images(8, size, size)),
        traced={"image": images(2, size, size)},
        checked={"image": images(3, *(other or (size, size)))},
        axes={"image": ANY_SIZE if other else {0: "batch"}},
        outputs=["logits"],
    )


def resnet50() -> Network:
    source = "timm/resnet50.a1_in1k"
    network = classifier(models.resnet50())
    # timm's ResNet has the same parameters under the same names as torchvision's.
    network.module.load_state_dict(
        timm.create_model(f"hf_hub:{source}", pretrained=True).state_dict()
    )
    network.weights = source
    return network


def deeplab() -> Network:
    network = classifier(models.segmentation.deeplabv3_mobilenet_v3_large(weights_backbone=None))
    network.call = lambda module, image: module(image)["out"]
    return network


def vit() -> Network:
    source = "google/vit-base-patch16-224"
    return Network(
        transformers.AutoModelForImageClassification.from_pretrained(source),
        traced={"pixel_values": torch.randn(2, 3, 224, 224)},
        checked={"pixel_values": torch.randn(1, 3, 224, 224)},
        axes={"pixel_values": {0: "batch"}},
        outputs=["logits"],
        weights=source,
        call=lambda module, image: module(image).logits,
    )


def detr() -> Network:
    source = "facebook/detr-resnet-50"
    return Network(
        transformers.AutoModelForObjectDetection.from_pretrained(source),
        traced={"pixel_values": torch.randn(2, 3, 256, 288)},
        checked={"pixel_values": torch.randn(1, 3, 224, 320)},
        axes={"pixel_values": ANY_SIZE},
        outputs=["logits", "pred_boxes"],
        weights=source,
        call=lambda module, image: module(image).to_tuple()[:2],
    )


NETWORKS: dict[str, Callable[[], Network]] = {
    "resnet50": resnet50,
    "mobilenet-v3": lambda: classifier(models.mobilenet_v3_large()),
    "shufflenet-v2": lambda: classifier(models.shufflenet_v2_x1_0()),
    "vgg16": lambda: classifier(models.vgg16(), other=None),
    "convnext": lambda: classifier(models.convnext_tiny()),
    "swin": lambda: classifier(models.swin_t(), other=None),
    "mobilevit": lambda: classifier(timm.create_model("mobilevit_xs"), size=256, other=None),
    "densenet": lambda: classifier(models.densenet121()),
    "efficientnet": lambda: classifier(models.efficientnet_b0()),
    "vit": vit,
    "deeplab-v3": deeplab,
    "detr": detr,
}
