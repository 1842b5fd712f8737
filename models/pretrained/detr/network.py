"""DETR's forward pass: a ResNet-50, and a transformer that turns each of 100 queries into a box."""

import numpy as np

from capvet.models.backends.graph import Graph, Tensor, op
from capvet.models.backends.layers import Array, Weights, attend, dense, norm, scaled
from capvet.models.pretrained.checkpoint import Checkpoint

#: The backbone gives a vector for each square of this many pixels a side.
STRIDE = 32

_BLOCKS_BY_STAGE = (3, 4, 6, 3)
_EPSILON = 1e-5


def detr_boxes(graph: Graph, checkpoint: Checkpoint) -> dict[str, Tensor]:
    """For each query, the ``logits`` of the classes and of nothing, and a box's centre and size.

    It takes ``pixels`` of one size, and the ``positions`` of `position_codes` for that size.
    """
    config, weights = checkpoint.settings("config.json"), Weights(checkpoint)
    pixels = graph.input("pixels", ["batch", "height", "width", 3], np.uint8)
    positions = graph.input("positions", [1, "cells", config["d_model"]])
    planes = op("Transpose", scaled(pixels, checkpoint.image_settings), perm=(0, 3, 1, 2))
    features = _resnet(planes, weights / "model.backbone.conv_encoder.model")
    projection = weights / "model.input_projection"
    grid = op("Conv", features, projection["weight"], projection["bias"])
    cells = op("Transpose", op("Reshape", grid, [0, 0, -1]), perm=(0, 2, 1))

    heads = config["encoder_attention_heads"]
    for number in range(config["encoder_layers"]):
        block, placed = weights / f"model.encoder.layers.{number}", cells + positions
        cells = _attention(cells, placed, placed, cells, block, "self_attn", heads)
        cells = _feed_forward(cells, block)

    heads, placed_cells = config["decoder_attention_heads"], cells + positions
    learned = weights["model.query_position_embeddings.weight"][None]
    x, queries = graph.constant(np.zeros_like(learned)), graph.constant(learned)
    for number in range(config["decoder_layers"]):
        block, placed = weights / f"model.decoder.layers.{number}", x + queries
        x = _attention(x, placed, placed, x, block, "self_attn", heads)
        x = _attention(x, x + queries, placed_cells, cells, block, "encoder_attn", heads)
        x = _feed_forward(x, block)
    x = norm(x, weights / "model.decoder.layernorm", _EPSILON)

    box = weights / "bbox_predictor.layers"
    hidden = op("Relu", dense(op("Relu", dense(x, box / "0")), box / "1"))
    return {
        "logits": dense(x, weights / "class_labels_classifier"),
        "boxes": op("Sigmoid", dense(hidden, box / "2")),
    }


def position_codes(rows: int, columns: int, width: int) -> Array:
    """For each cell, row by row, sines and cosines of its row and then of its column."""

    def waves(count: int) -> Array:
        places = np.arange(1, count + 1)[:, None] / count * 2 * np.pi
        angles = places / 10000 ** (np.arange(width // 4) / (width // 4))
        return np.stack([np.sin(angles), np.cos(angles)], -1, dtype=np.float32).reshape(count, -1)

    return np.hstack([waves(rows).repeat(columns, axis=0), np.tile(waves(columns), (rows, 1))])


def _resnet(planes: Tensor, weights: Weights) -> Tensor:
    x = op("Relu", _convolved(planes, weights / "conv1", weights / "bn1", stride=2))
    x = op("MaxPool", x, kernel_shape=(3, 3), strides=(2, 2), pads=(1, 1, 1, 1))
    for stage, blocks in enumerate(_BLOCKS_BY_STAGE, 1):
        for number in range(blocks):
            block, stride = weights / f"layer{stage}.{number}", 1 if number or stage == 1 else 2
            y = op("Relu", _convolved(x, block / "conv1", block / "bn1"))
            y = op("Relu", _convolved(y, block / "conv2", block / "bn2", stride))
            if number == 0:
                x = _convolved(x, block / "downsample.0", block / "downsample.1", stride)
            x = op("Relu", x + _convolved(y, block / "conv3", block / "bn3"))
    return x


def _convolved(x: Tensor, convolution: Weights, batch_norm: Weights, stride: int = 1) -> Tensor:
    """A convolution, with the batch normalisation after it folded into its weights."""
    scale = batch_norm["weight"] / np.sqrt(batch_norm["running_var"] + _EPSILON)
    kernel = convolution["weight"] * scale[:, None, None, None]
    bias = batch_norm["bias"] - batch_norm["running_mean"] * scale
    return op("Conv", x, kernel, bias, strides=(stride, stride), pads=(kernel.shape[-1] // 2,) * 4)


def _attention(
    x: Tensor, query: Tensor, key: Tensor, value: Tensor, block: Weights, name: str, heads: int
) -> Tensor:
    weights = block / name
    query, key = dense(query, weights / "q_proj"), dense(key, weights / "k_proj")
    mixed = attend(query, key, dense(value, weights / "v_proj"), heads)
    return norm(x + dense(mixed, weights / "out_proj"), block / f"{name}_layer_norm", _EPSILON)


def _feed_forward(x: Tensor, block: Weights) -> Tensor:
    change = dense(op("Relu", dense(x, block / "fc1")), block / "fc2")
    return norm(x + change, block / "final_layer_norm", _EPSILON)
