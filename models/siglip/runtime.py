"""Runs the towers under XLA, on a GPU if there is one.

Every batch is padded to one size. XLA then compiles once, and an item's values do not depend on
what was encoded beside it. On a CPU larger batches are no faster, so they are kept small.
"""

from collections.abc import Callable, Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from capvet.models.framework import tf
from capvet.models.siglip.checkpoint import Checkpoint
from capvet.models.siglip.towers import ImageTower, Tensor, TextTower
from capvet.models.siglip.usage import encoding

Rows = NDArray[np.float32]

_TOKEN_TABLE = "text_model.embeddings.token_embedding.weight"


class ImageRuntime:
    """Gives for each picture its vector, then each region's vector, then each region's state."""

    def __init__(self, checkpoint: Checkpoint, grid: int) -> None:
        config = checkpoint.vision
        regions = region_masks(config.image_size // config.patch_size, grid)
        self._averages = (regions / regions.sum(axis=1, keepdims=True)).astype(np.float32)
        self._tower = ImageTower(checkpoint, np.vstack([np.ones_like(regions[0]), regions]))
        self._run = _Batched(self._rows, on_cpu=1, on_gpu=16)

    def __call__(self, pictures: Sequence[Rows]) -> list[Rows]:
        with encoding("images", len(pictures)):
            return list(self._run(pictures))

    def _rows(self, pixels: Tensor) -> Tensor:
        vectors, states = self._tower(pixels)
        return tf.concat([vectors, tf.matmul(self._averages, states)], axis=1)


class TextRuntime:
    """Gives for each padded text its vector, then each token's state.

    Tokens are looked up in the checkpoint's file: SigLIP 2's table is as large as both towers.
    """

    def __init__(self, checkpoint: Checkpoint) -> None:
        self._checkpoint = checkpoint
        self._tower = TextTower(checkpoint)
        self._run = _Batched(self._rows, on_cpu=4, on_gpu=64)

    def __call__(self, texts: Sequence[NDArray[np.int32]]) -> list[Rows]:
        with encoding("texts", len(texts)):
            embedded = self._checkpoint.look_up(_TOKEN_TABLE, np.stack(texts))
            return list(self._run(list(embedded)))

    def _rows(self, embedded: Tensor) -> Tensor:
        vectors, states = self._tower(embedded)
        return tf.concat([vectors[:, None], states], axis=1)


def region_masks(side: int, grid: int) -> NDArray[np.bool_]:
    """For each cell of a grid, row by row, which of ``side * side`` patches it touches."""
    patches, cells = np.arange(side), np.arange(grid)[:, None]
    along = (patches * grid < (cells + 1) * side) & ((patches + 1) * grid > cells * side)
    return np.kron(along, along)


class _Batched:
    def __init__(self, function: Callable[[Tensor], Tensor], on_cpu: int, on_gpu: int) -> None:
        self._function = tf.function(function, jit_compile=True, autograph=False)
        self._size = on_gpu if tf.config.list_physical_devices("GPU") else on_cpu

    def __call__(self, items: Sequence[Rows]) -> Iterator[Rows]:
        for start in range(0, len(items), self._size):
            batch = list(items[start : start + self._size])
            padded = np.stack(batch + batch[:1] * (self._size - len(batch)))
            yield from self._function(padded).numpy()[: len(batch)]
