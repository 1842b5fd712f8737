"""SigLIP's image and text towers."""

import numpy as np
from numpy.typing import NDArray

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
    unit,
)
from capvet.models.pretrained.checkpoint import Checkpoint
from capvet.models.pretrained.siglip.config import GRID, TowerConfig

#: Tokens are looked up in the checkpoint's file: SigLIP 2's table is as large as both towers.
TOKEN_TABLE = "text_model.embeddings.token_embedding.weight"


def image_tower(graph: Graph, checkpoint: Checkpoint) -> dict[str, Tensor]:
    """Unit ``vectors`` of each picture and then of its regions, and the regions' ``states``."""
    config, weights = TowerConfig.of(checkpoint, "vision"), Weights(checkpoint) / "vision_model"
    images = graph.input("images", ["batch", config.image_size, config.image_size, 3], np.uint8)
    pixels = scaled(images, checkpoint.image_settings)
    embedded = patches(pixels, weights / "embeddings.patch_embedding")
    states = _transformer(embedded, weights, "post_layernorm", config)
    regions = region_masks(config.image_size // config.patch_size, GRID)
    windows = np.vstack([np.ones_like(regions[0]), regions])
    return {
        "vectors": unit(_pool(states, weights / "head", windows, config)),
        "states": op("MatMul", regions / regions.sum(axis=1, keepdims=True), states),
    }


def text_tower(graph: Graph, checkpoint: Checkpoint) -> dict[str, Tensor]:
    """From padded ``texts``, as rows of a ``table``, to unit ``vectors``, and tokens' ``states``.

    Only the positions in ``wanted`` get states, which spares the last layer most of the padding.
    They end with the last position, from which the vector is made.
    """
    config, weights = TowerConfig.of(checkpoint, "text"), Weights(checkpoint) / "text_model"
    texts = graph.input("texts", ["batch", config.max_position_embeddings], np.int64)
    embedded = op("Gather", graph.input("table", ["tokens", config.hidden_size]), texts)
    wanted = graph.input("wanted", ["positions"], np.int64)
    states = _transformer(embedded, weights, "final_layer_norm", config, wanted)
    last = op("Gather", states, [-1], axis=1)
    return {"vectors": unit(dense(last, weights / "head")), "states": states}


def region_masks(side: int, grid: int) -> NDArray[np.bool_]:
    """For each cell of a grid, row by row, which of ``side * side`` patches it touches."""
    patch, cells = np.arange(side), np.arange(grid)[:, None]
    along = (patch * grid < (cells + 1) * side) & ((patch + 1) * grid > cells * side)
    return np.kron(along, along)


def _transformer(
    x: Tensor, weights: Weights, last_norm: str, config: TowerConfig, wanted: Tensor | None = None
) -> Tensor:
    x = x + weights["embeddings.position_embedding.weight"]
    for number in range(config.num_hidden_layers):
        block = weights / f"encoder.layers.{number}"
        seen = norm(x, block / "layer_norm1", config.layer_norm_eps)
        key, value = (dense(seen, block / f"self_attn.{part}_proj") for part in "kv")
        if wanted is not None and number == config.num_hidden_layers - 1:
            x, seen = (op("Gather", each, wanted, axis=1) for each in (x, seen))
        query = dense(seen, block / "self_attn.q_proj")
        mixed = attend(query, key, value, config.num_attention_heads)
        x = x + dense(mixed, block / "self_attn.out_proj")
        x = _feed_forward(x, block, "layer_norm2", config)
    return norm(x, weights / last_norm, config.layer_norm_eps)


def _feed_forward(x: Tensor, weights: Weights, first_norm: str, config: TowerConfig) -> Tensor:
    wide = dense(norm(x, weights / first_norm, config.layer_norm_eps), weights / "mlp.fc1")
    return x + dense(gelu(wide, approximate=True), weights / "mlp.fc2")


def _pool(x: Tensor, weights: Weights, windows: NDArray[np.bool_], config: TowerConfig) -> Tensor:
    """Pools the patches under each window. One that covers them all gives SigLIP's own vector."""
    kernels = np.split(weights["attention.in_proj_weight"], 3)
    biases = np.split(weights["attention.in_proj_bias"], 3)
    query = weights["probe"] @ kernels[0].T + biases[0]
    key, value = linear(x, kernels[1], biases[1]), linear(x, kernels[2], biases[2])
    mixed = attend(query, key, value, config.num_attention_heads, np.where(windows, 0, -1e9))
    return _feed_forward(dense(mixed, weights / "attention.out_proj"), weights, "layernorm", config)
