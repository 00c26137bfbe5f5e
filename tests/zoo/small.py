"""Many more architectures, with seeded weights: few layers, but of a realistic width."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import timm
import torch
from torch import nn
from transformers import AutoConfig, AutoModel

from zoo.export import Network, roughen
from zoo.language import SEQUENCE, padded
from zoo.vision import ANY_SIZE, classifier, images

SIZES = {
    "hidden_size": 256,
    "intermediate_size": 1024,
    "num_hidden_layers": 3,
    "num_attention_heads": 4,
}
TEXT = SIZES | {"vocab_size": 1000, "pad_token_id": 0, "bos_token_id": 1, "eos_token_id": 2}


def configured(kind: str, **settings: object) -> nn.Module:
    return AutoModel.from_config(AutoConfig.for_model(kind, **settings))


def text(kind: str, **settings: object) -> Network:
    def call(module: nn.Module, ids: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
        decoded = {"decoder_input_ids": ids[:, :16]} if module.config.is_encoder_decoder else {}
        return module(input_ids=ids, attention_mask=mask, **decoded).last_hidden_state

    return Network(
        roughen(configured(kind, **TEXT | {"use_cache": False} | settings)),
        traced=padded(2, 64),
        checked=padded(1, 128),
        axes=dict.fromkeys(["input_ids", "attention_mask"], SEQUENCE),
        outputs=["hidden"],
        call=call,
    )


def longformer() -> Network:
    """Its trace holds for one shape only."""
    network = text("longformer", attention_window=32)
    return replace(network, traced=network.checked, axes={name: {} for name in network.axes})


def hidden(module: nn.Module, signal: torch.Tensor) -> torch.Tensor:
    return module(signal).last_hidden_state


def picture(kind: str, *, axes: dict[int, str] = ANY_SIZE, **settings: object) -> Network:
    return Network(
        roughen(configured(kind, **settings), images(2, 224, 224)),
        traced={"image": images(2, 224, 224)},
        checked={"image": images(1, *((192, 256) if 2 in axes else (224, 224)))},
        axes={"image": axes},
        outputs=["hidden"],
        call=hidden,
    )


def wav2vec2() -> Network:
    return Network(
        roughen(configured("wav2vec2", **SIZES, conv_dim=(128,) * 7)),
        traced={"sound": torch.randn(2, 8000)},
        checked={"sound": torch.randn(1, 32000)},
        axes={"sound": SEQUENCE},
        outputs=["hidden"],
        call=hidden,
    )


def convolve(inputs: int, outputs: int, kernel: int, stride: int = 1) -> nn.Module:
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, kernel, stride, kernel // 2, bias=False),
        nn.BatchNorm2d(outputs),
        nn.SiLU(),
    )


class Stage(nn.Module):
    """Refines half of the channels, and mixes all that it has seen."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        half = outputs // 2
        self.first = convolve(inputs, outputs, 1)
        self.refine = nn.Sequential(convolve(half, half, 3), convolve(half, half, 3))
        self.mix = convolve(3 * half, outputs, 1)

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        kept, refined = self.first(x).chunk(2, 1)
        return self.mix(torch.cat([kept, refined, refined + self.refine(refined)], 1))


class Yolo(nn.Module):
    """A one-stage detector with no anchors, which gives each side of a box as a distribution."""

    BINS, CLASSES, WIDTHS = 16, 80, (64, 128, 256)

    def __init__(self) -> None:
        super().__init__()
        self.stem = nn.Sequential(convolve(3, 16, 3, 2), convolve(16, 32, 3, 2), Stage(32, 32))
        self.down = nn.ModuleList(
            nn.Sequential(convolve(w // 2, w, 3, 2), Stage(w, w)) for w in self.WIDTHS
        )
        self.up = nn.ModuleList(Stage(3 * w, w) for w in self.WIDTHS[:-1])
        self.heads = nn.ModuleList(
            nn.Sequential(convolve(w, 64, 3), nn.Conv2d(64, 4 * self.BINS + self.CLASSES, 1))
            for w in self.WIDTHS
        )

    def forward(self, image: torch.Tensor) -> torch.Tensor:
        maps = [self.stem(image)]
        for stage in self.down:
            maps.append(stage(maps[-1]))
        maps = maps[1:]
        for i in (1, 0):
            larger = nn.functional.interpolate(maps[i + 1], scale_factor=2.0)
            maps[i] = self.up[i](torch.cat([larger, maps[i]], 1))

        cells, strides = [], []
        for level, x in enumerate(maps):
            rows, columns = torch.meshgrid(*map(torch.arange, x.shape[2:]), indexing="ij")
            cells.append(torch.stack([columns, rows]).flatten(1) + 0.5)
            strides.append(torch.full_like(cells[-1][:1], 8 << level))
        found = torch.cat([head(x).flatten(2) for head, x in zip(self.heads, maps, strict=True)], 2)
        sides, scores = found.split([4 * self.BINS, self.CLASSES], 1)
        odds = sides.unflatten(1, (4, self.BINS)).softmax(2)
        before, after = (odds * torch.arange(self.BINS)[:, None]).sum(2).chunk(2, 1)
        centres = torch.cat(cells, 1)
        boxes = torch.cat([centres - before, centres + after], 1) * torch.cat(strides, 1)
        return torch.cat([boxes, scores.sigmoid()], 1)


def from_timm(name: str, **settings: object) -> Network:
    return classifier(timm.create_model(name, **settings), other=None)


NETWORKS: dict[str, Callable[[], Network]] = {
    "roberta": partial(text, "roberta"),
    "distilbert": partial(text, "distilbert", hidden_dim=1024),
    "deberta": partial(
        text,
        "deberta-v2",
        relative_attention=True,
        pos_att_type=["p2c", "c2p"],
        position_buckets=256,
        share_att_key=True,
        norm_rel_ebd="layer_norm",
        position_biased_input=False,
    ),
    "longformer": longformer,
    "mpnet": partial(text, "mpnet"),
    "modernbert": partial(text, "modernbert", cls_token_id=1, sep_token_id=2, local_attention=32),
    "clip-text": partial(text, "clip_text_model", max_position_embeddings=256),
    "bart": partial(
        text,
        "bart",
        decoder_layers=2,
        decoder_attention_heads=4,
        encoder_ffn_dim=1024,
        decoder_ffn_dim=1024,
    ),
    "qwen3": partial(text, "qwen3", num_key_value_heads=2, head_dim=64),
    "wav2vec2": wav2vec2,
    "clip-vision": partial(picture, "clip_vision_model", axes={0: "batch"}, **SIZES, patch_size=16),
    "segformer": partial(picture, "segformer", depths=[1, 1, 1, 1]),
    "deit": partial(from_timm, "deit_tiny_patch16_224", depth=3),
    "yolo": lambda: classifier(Yolo()),
}
