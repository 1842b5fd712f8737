"""BLIP's forward pass, cut into three so that no work on a picture is done for each question.

`blip_vision` sees a picture. `blip_memory` makes of that the keys and values that each layer of
the question encoder attends to. `blip_answers` reads a picture's questions, packed end to end in
one row, and takes one step of the decoder for each. All three take a batch of pictures.
"""

from collections.abc import Callable

import numpy as np

from capvet.models.backends.graph import Graph, Tensor, op
from capvet.models.backends.layers import (
    Weights,
    attend,
    dense,
    gelu,
    linear,
    norm,
    patches,
    scaled,
)
from capvet.models.pretrained.blip.config import Sizes
from capvet.models.pretrained.checkpoint import Checkpoint

#: Tokens are looked up in the checkpoint's file, since questions use few of them.
TOKEN_TABLE = "text_encoder.embeddings.word_embeddings.weight"

#: The keys and the values that a layer's cross-attention reads, from its number and its weights.
_Memory = Callable[[int, Weights], tuple[Tensor, Tensor]]


def blip_vision(graph: Graph, checkpoint: Checkpoint) -> dict[str, Tensor]:
    """From each picture's ``pixels`` to the ``states`` of its class token and its patches."""
    sizes, weights = Sizes.of(checkpoint, "vision"), Weights(checkpoint) / "vision_model"
    pixels = graph.input("pixels", ["batch", sizes.image_size, sizes.image_size, 3], np.uint8)
    embeddings = weights / "embeddings"
    patched = patches(scaled(pixels, checkpoint.image_settings), embeddings / "patch_embedding")
    each_picture = op("Gather", patched, [0], axis=1) * 0.0
    x = op("Concat", each_picture + embeddings["class_embedding"], patched, axis=1)
    x = x + embeddings["position_embedding"]
    for number in range(sizes.num_hidden_layers):
        block = weights / f"encoder.layers.{number}"
        seen = norm(x, block / "layer_norm1", sizes.layer_norm_eps)
        kernels, biases = (np.split(block[f"self_attn.qkv.{n}"], 3) for n in ("weight", "bias"))
        query, key, value = (linear(seen, *each) for each in zip(kernels, biases, strict=True))
        mixed = attend(query, key, value, sizes.num_attention_heads)
        x = x + dense(mixed, block / "self_attn.projection")
        wide = dense(norm(x, block / "layer_norm2", sizes.layer_norm_eps), block / "mlp.fc1")
        x = x + dense(gelu(wide), block / "mlp.fc2")
    return {"states": norm(x, weights / "post_layernorm", sizes.layer_norm_eps)}


def blip_memory(graph: Graph, checkpoint: Checkpoint) -> dict[str, Tensor]:
    """From a picture's ``states`` to ``key0``, ``value0``, ``key1`` and so on."""
    states = graph.input("states", ["batch", "patches", Sizes.of(checkpoint, "vision").hidden_size])
    layers = Weights(checkpoint) / "text_encoder.encoder.layer"
    return {
        f"{part}{number}": dense(states, layers / f"{number}.crossattention.self.{part}")
        for number in range(Sizes.of(checkpoint, "text").num_hidden_layers)
        for part in ("key", "value")
    }


def blip_answers(graph: Graph, checkpoint: Checkpoint) -> dict[str, Tensor]:
    """For each question, the ``log_probabilities`` of its answer's first token.

    It takes a picture's memory and, for each token, its ``token`` as a row of ``table``, its
    ``position`` in its question and the number of that question, its ``owner``. Padding has an
    owner of -1. ``questions`` lists the numbers.
    """
    sizes, weights = Sizes.of(checkpoint, "text"), Weights(checkpoint)
    encoder, decoder = weights / "text_encoder", weights / "text_decoder.bert"
    token, position, owner = (
        graph.input(name, ["batch", "tokens"], np.int64) for name in ("token", "position", "owner")
    )
    embedded = op("Gather", graph.input("table", ["rows", sizes.hidden_size]), token)
    questions = graph.input("questions", ["count"], np.int64)

    def of_picture(number: int, _: Weights) -> tuple[Tensor, Tensor]:
        shape = ("batch", "patches", sizes.hidden_size)
        return graph.input(f"key{number}", shape), graph.input(f"value{number}", shape)

    placed = op("Gather", encoder["embeddings.position_embeddings.weight"], position)
    read = _bert(embedded + placed, encoder, sizes, _only_own(owner, owner), of_picture, None)

    def of_question(_: int, cross: Weights) -> tuple[Tensor, Tensor]:
        return dense(read, cross / "self.key"), dense(read, cross / "self.value")

    start = decoder["embeddings.word_embeddings.weight"][sizes.bos_token_id]
    start = start + decoder["embeddings.position_embeddings.weight"][0]
    starts = op("Gather", start[None, None], questions * 0, axis=1)
    apart, own_words = _only_own(questions, questions), _only_own(questions, owner)
    state = _bert(starts, decoder, sizes, apart, of_question, own_words)
    head = weights / "text_decoder.cls.predictions"
    state = gelu(dense(state, head / "transform.dense"))
    state = norm(state, head / "transform.LayerNorm", sizes.layer_norm_eps)
    # The output layer is tied to the decoder's embeddings, so a checkpoint need not repeat it.
    logits = linear(state, decoder["embeddings.word_embeddings.weight"], head["bias"])
    return {"log_probabilities": op("LogSoftmax", logits, axis=-1)}


def _only_own(askers: Tensor, owners: Tensor) -> Tensor:
    """The bias that keeps attention inside a question."""
    is_own = op("Equal", op("Unsqueeze", askers, [-3, -1]), op("Unsqueeze", owners, [-3, -2]))
    return op("Where", is_own, 0.0, -1e9)


def _bert(
    x: Tensor,
    weights: Weights,
    sizes: Sizes,
    bias: Tensor,
    memory: _Memory,
    memory_bias: Tensor | None,
) -> Tensor:
    """BERT with cross-attention, which both the encoder and the decoder are."""

    def added(x: Tensor, change: Tensor, output: Weights) -> Tensor:
        return norm(x + dense(change, output / "dense"), output / "LayerNorm", sizes.layer_norm_eps)

    heads = sizes.num_attention_heads
    x = norm(x, weights / "embeddings.LayerNorm", sizes.layer_norm_eps)
    for number in range(sizes.num_hidden_layers):
        block = weights / f"encoder.layer.{number}"
        own, cross = block / "attention", block / "crossattention"
        query, key, value = (dense(x, own / f"self.{part}") for part in ("query", "key", "value"))
        x = added(x, attend(query, key, value, heads, bias), own / "output")
        query, (key, value) = dense(x, cross / "self.query"), memory(number, cross)
        x = added(x, attend(query, key, value, heads, memory_bias), cross / "output")
        x = added(x, gelu(dense(x, block / "intermediate.dense")), block / "output")
    return x
