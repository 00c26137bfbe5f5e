"""Text and speech networks."""

from collections.abc import Callable

import torch
import transformers
from torch import nn

from zoo.export import Network, Tensors, roughen

SEQUENCE = {0: "batch", 1: "length"}


def tokens(batch: int, length: int) -> torch.Tensor:
    return torch.randint(100, 1000, (batch, length))


def padded(batch: int, length: int) -> Tensors:
    """A batch whose last text is shorter than the others, so that the mask matters."""
    mask = torch.ones(batch, length, dtype=torch.int64)
    mask[-1, -2:] = 0
    return {"input_ids": tokens(batch, length), "attention_mask": mask}


def bert() -> Network:
    source = "google-bert/bert-base-uncased"

    def inputs(batch: int, length: int) -> Tensors:
        return padded(batch, length) | {"token_type_ids": torch.randint(0, 2, (batch, length))}

    return Network(
        transformers.AutoModel.from_pretrained(source, attn_implementation="eager"),
        traced=inputs(2, 16),
        checked=inputs(3, 37),
        axes=dict.fromkeys(["input_ids", "attention_mask", "token_type_ids"], SEQUENCE),
        outputs=["last_hidden_state", "pooler_output"],
        weights=source,
        call=lambda module, ids, mask, types: module(
            ids, attention_mask=mask, token_type_ids=types
        ).to_tuple(),
    )


def gpt2() -> Network:
    source = "openai-community/gpt2"
    return Network(
        transformers.AutoModelForCausalLM.from_pretrained(source),
        traced=padded(2, 16),
        checked=padded(3, 11),
        axes=dict.fromkeys(["input_ids", "attention_mask"], SEQUENCE),
        outputs=["logits"],
        weights=source,
        call=lambda module, ids, mask: module(ids, attention_mask=mask, use_cache=False).logits,
    )


def t5() -> Network:
    source = "google-t5/t5-small"
    return Network(
        transformers.AutoModelForSeq2SeqLM.from_pretrained(source),
        traced=padded(2, 16) | {"decoder_input_ids": tokens(2, 5)},
        checked=padded(3, 23) | {"decoder_input_ids": tokens(3, 7)},
        axes={
            "input_ids": SEQUENCE,
            "attention_mask": SEQUENCE,
            "decoder_input_ids": {0: "batch", 1: "decoded"},
        },
        outputs=["logits"],
        weights=source,
        call=lambda module, ids, mask, decoded: (
            module(ids, mask, decoder_input_ids=decoded, use_cache=False).logits
        ),
    )


def whisper() -> Network:
    source = "openai/whisper-tiny"
    return Network(
        transformers.AutoModelForSpeechSeq2Seq.from_pretrained(source),
        traced={"input_features": torch.randn(2, 80, 3000), "decoder_input_ids": tokens(2, 4)},
        checked={"input_features": torch.randn(1, 80, 3000), "decoder_input_ids": tokens(1, 9)},
        axes={"input_features": {0: "batch"}, "decoder_input_ids": SEQUENCE},
        outputs=["logits"],
        weights=source,
        # Without a mask the model looks for packed sequences, which the tracer cannot export.
        call=lambda module, features, ids: (
            module(
                features,
                decoder_input_ids=ids,
                decoder_attention_mask=torch.ones_like(ids),
                use_cache=False,
            ).logits
        ),
    )


def llama(layers: int, width: int) -> Network:
    """A decoder with grouped-query attention that takes and returns its keys and values."""
    heads, shared_heads = 4, 2
    config = transformers.LlamaConfig(
        vocab_size=1000,
        hidden_size=width,
        intermediate_size=3 * width,
        num_hidden_layers=layers,
        num_attention_heads=heads,
        num_key_value_heads=shared_heads,
        initializer_range=width**-0.5,
    )
    slots = [f"{layer}.{kind}" for layer in range(layers) for kind in ("key", "value")]

    def inputs(batch: int, length: int, past: int) -> Tensors:
        return {
            "input_ids": tokens(batch, length),
            "attention_mask": torch.ones(batch, past + length, dtype=torch.int64),
            "position_ids": torch.arange(past, past + length).repeat(batch, 1),
        } | {
            f"past.{slot}": torch.randn(batch, shared_heads, past, width // heads) for slot in slots
        }

    def call(module: nn.Module, *tensors: torch.Tensor) -> tuple[torch.Tensor, ...]:
        ids, mask, positions, *past = tensors
        cache = transformers.DynamicCache()
        for layer in range(layers):
            cache.update(past[2 * layer], past[2 * layer + 1], layer)
        logits = module(
            ids, attention_mask=mask, position_ids=positions, past_key_values=cache
        ).logits
        return (
            logits,
            *(tensor for layer in cache.layers for tensor in (layer.keys, layer.values)),
        )

    return Network(
        roughen(transformers.LlamaForCausalLM(config)),
        traced=inputs(2, 5, 7),
        checked=inputs(3, 4, 9),
        axes={
            "input_ids": SEQUENCE,
            "attention_mask": {0: "batch", 1: "total"},
            "position_ids": SEQUENCE,
        }
        | {f"past.{slot}": {0: "batch", 2: "past"} for slot in slots},
        outputs=["logits", *(f"present.{slot}" for slot in slots)],
        call=call,
    )


class Tagger(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.embedding = nn.Embedding(1000, 64)
        self.lstm = nn.LSTM(64, 96, num_layers=2, bidirectional=True, batch_first=True)
        self.head = nn.Linear(192, 17)

    def forward(self, ids: torch.Tensor) -> tuple[torch.Tensor, ...]:
        states, (hidden, cell) = self.lstm(self.embedding(ids))
        return self.head(states), hidden, cell


def bilstm() -> Network:
    return Network(
        Tagger(),
        traced={"input_ids": tokens(2, 16)},
        checked={"input_ids": tokens(3, 29)},
        axes={"input_ids": SEQUENCE},
        outputs=["tags", "hidden", "cell"],
    )


NETWORKS: dict[str, Callable[[], Network]] = {
    "bert-base": bert,
    "bilstm": bilstm,
    "gpt2": gpt2,
    "t5": t5,
    "whisper": whisper,
    "llama": lambda: llama(layers=4, width=256),
    "llama-80-layers": lambda: llama(layers=80, width=64),
}
