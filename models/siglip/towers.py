"""SigLIP's image and text towers, filled from a checkpoint's PyTorch-shaped tensors."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from capvet.models.framework import keras
from capvet.models.siglip.checkpoint import Checkpoint, TowerConfig

layers, ops = keras.layers, keras.ops

Tensor = Any
#: Gives a tensor by its name below some prefix.
Weights = Callable[[str], NDArray[np.float32]]


def _below(weights: Weights, prefix: str) -> Weights:
    return lambda name: weights(f"{prefix}.{name}")


def _filled(layer: keras.Layer, shape: tuple[int | None, ...], *values: Tensor) -> keras.Layer:
    layer.build(shape)
    layer.set_weights(values)
    return layer


def _linear(kernel: Tensor, bias: Tensor) -> keras.Layer:
    outputs, inputs = kernel.shape
    dense = layers.Dense(outputs, kernel_initializer="zeros")
    return _filled(dense, (None, inputs), kernel.T, bias)


def _dense(weights: Weights, name: str) -> keras.Layer:
    return _linear(weights(f"{name}.weight"), weights(f"{name}.bias"))


def _norm(weights: Weights, name: str, config: TowerConfig) -> keras.Layer:
    norm = layers.LayerNormalization(epsilon=config.layer_norm_eps)
    shape = (None, None, config.hidden_size)
    return _filled(norm, shape, weights(f"{name}.weight"), weights(f"{name}.bias"))


def _attend(query: Tensor, key: Tensor, value: Tensor, heads: int, bias: Tensor = None) -> Tensor:
    """Multi-head attention over tensors of batch, position and channel."""
    width = query.shape[-1]

    def by_head(x: Tensor) -> Tensor:
        return ops.transpose(ops.reshape(x, (-1, x.shape[1], heads, width // heads)), (0, 2, 1, 3))

    scores = by_head(query) @ ops.swapaxes(by_head(key), 2, 3) * (width // heads) ** -0.5
    mixed = ops.softmax(scores if bias is None else scores + bias) @ by_head(value)
    return ops.reshape(ops.transpose(mixed, (0, 2, 1, 3)), (-1, mixed.shape[2], width))


class _Loaded(keras.Layer):
    """A layer whose parts are built and filled when it is made."""

    def build(self, shape: object) -> None:
        """Nothing is left to build, and saying so spares Keras a trial run of the layer."""


class _FeedForward(_Loaded):
    def __init__(self, weights: Weights, norm: str, config: TowerConfig) -> None:
        super().__init__()
        self.norm = _norm(weights, norm, config)
        self.widen, self.narrow = _dense(weights, "mlp.fc1"), _dense(weights, "mlp.fc2")

    def call(self, x: Tensor) -> Tensor:
        return x + self.narrow(ops.gelu(self.widen(self.norm(x)), approximate=True))


class _Block(_Loaded):
    def __init__(self, weights: Weights, config: TowerConfig) -> None:
        super().__init__()
        self.heads = config.num_attention_heads
        self.norm = _norm(weights, "layer_norm1", config)
        self.query, self.key, self.value, self.out = (
            _dense(weights, f"self_attn.{part}_proj") for part in ("q", "k", "v", "out")
        )
        self.feed_forward = _FeedForward(weights, "layer_norm2", config)

    def call(self, x: Tensor) -> Tensor:
        seen = self.norm(x)
        mixed = _attend(self.query(seen), self.key(seen), self.value(seen), self.heads)
        return self.feed_forward(x + self.out(mixed))


class _Transformer(_Loaded):
    def __init__(self, weights: Weights, last_norm: str, config: TowerConfig) -> None:
        super().__init__()
        self.positions = weights("embeddings.position_embedding.weight")
        self.blocks = [
            _Block(_below(weights, f"encoder.layers.{number}"), config)
            for number in range(config.num_hidden_layers)
        ]
        self.norm = _norm(weights, last_norm, config)

    def call(self, x: Tensor) -> Tensor:
        x = x + self.positions
        for block in self.blocks:
            x = block(x)
        return self.norm(x)


class _AttentionPool(_Loaded):
    """Pools the patches under each window into a vector of the space shared with text."""

    def __init__(self, weights: Weights, windows: NDArray[np.bool_], config: TowerConfig) -> None:
        super().__init__()
        self.heads = config.num_attention_heads
        kernels = np.split(weights("attention.in_proj_weight"), 3)
        biases = np.split(weights("attention.in_proj_bias"), 3)
        self.query = weights("probe") @ kernels[0].T + biases[0]
        self.key, self.value = _linear(kernels[1], biases[1]), _linear(kernels[2], biases[2])
        self.out = _dense(weights, "attention.out_proj")
        self.feed_forward = _FeedForward(weights, "layernorm", config)
        self.outside = np.where(windows, 0, -1e9).astype(np.float32)

    def call(self, x: Tensor) -> Tensor:
        mixed = _attend(self.query, self.key(x), self.value(x), self.heads, self.outside)
        return self.feed_forward(self.out(mixed))


class ImageTower(_Loaded):
    """From pixels to a unit vector for each window, and the last state of each patch.

    ``windows`` has a row of patches per window. One that covers them all gives SigLIP's own vector.
    """

    def __init__(self, checkpoint: Checkpoint, windows: NDArray[np.bool_]) -> None:
        super().__init__()
        config, weights = checkpoint.vision, _below(checkpoint.tensor, "vision_model")
        self.patches = _filled(
            layers.Conv2D(config.hidden_size, config.patch_size, config.patch_size),
            (None, config.image_size, config.image_size, 3),
            weights("embeddings.patch_embedding.weight").transpose(2, 3, 1, 0),
            weights("embeddings.patch_embedding.bias"),
        )
        self.transformer = _Transformer(weights, "post_layernorm", config)
        self.pool = _AttentionPool(_below(weights, "head"), windows, config)

    def call(self, pixels: Tensor) -> tuple[Tensor, Tensor]:
        grid = self.patches(pixels)
        _, rows, columns, width = grid.shape
        states = self.transformer(ops.reshape(grid, (-1, rows * columns, width)))
        return ops.normalize(self.pool(states)), states


class TextTower(_Loaded):
    """From a padded text's token embeddings to a unit vector, and each token's last state."""

    def __init__(self, checkpoint: Checkpoint) -> None:
        super().__init__()
        weights = _below(checkpoint.tensor, "text_model")
        self.transformer = _Transformer(weights, "final_layer_norm", checkpoint.text)
        self.head = _dense(weights, "head")

    def call(self, embedded: Tensor) -> tuple[Tensor, Tensor]:
        states = self.transformer(embedded)
        return ops.normalize(self.head(states[:, -1])), states
