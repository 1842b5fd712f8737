"""Images and texts as SigLIP sees them, from the cache when they are there.

A tower, and TensorFlow itself, is loaded only when something is not.
"""

import functools
import hashlib
import math
import os
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from capvet.models.cache import EmbeddingCache
from capvet.models.siglip.checkpoint import DEFAULT_MODEL, Checkpoint
from capvet.models.siglip.inputs import Resizer, Tokenizer
from capvet.schemas.paths import StrPath
from capvet.sources.images import decode

if TYPE_CHECKING:
    from capvet.models.siglip.runtime import ImageRuntime, TextRuntime

#: An image's patches are pooled into this many regions a side.
GRID = 7

# Part of every key. Raise it when the same input comes to give other values.
_LAYOUT = 1
# How much is computed between two writes to the cache. The runtime fills its own batches from it.
_IMAGES_AT_ONCE, _TEXTS_AT_ONCE = 16, 64


@dataclass(frozen=True)
class ImageFeatures:
    #: SigLIP's own vector, of unit length.
    vector: NDArray[np.float32]
    #: A unit vector in the same space for each of the ``GRID * GRID`` regions, row by row.
    regions: NDArray[np.float32]
    #: The tower's last states averaged over each region, by row, column and channel.
    patches: NDArray[np.float16]


@dataclass(frozen=True)
class TextFeatures:
    #: SigLIP's own vector, of unit length.
    vector: NDArray[np.float32]
    #: The tower's last state for each token, the end token included.
    tokens: NDArray[np.float16]


class Encoder:
    """One checkpoint's towers behind the cache. Fresh and cached values are rounded alike."""

    def __init__(self, checkpoint: Checkpoint, cache: EmbeddingCache) -> None:
        self.checkpoint = checkpoint
        self._cache = cache
        self._resize = Resizer(checkpoint)
        self._width = checkpoint.vision.hidden_size

    @functools.cached_property
    def tokenizer(self) -> Tokenizer:
        return Tokenizer(self.checkpoint)

    def images(self, files: Sequence[bytes]) -> list[ImageFeatures | str]:
        """For the bytes of each image file, its features or else its ``image_status``."""
        keys = {file: self._key(f"image {self._resize}", file) for file in set(files)}
        content = {keys[file]: file for file in files}
        failed: dict[bytes, str] = {}

        def encode(wanted: Sequence[bytes]) -> dict[bytes, bytes]:
            pixels = {}
            for key in wanted:
                status, picture = decode(content[key])
                if picture is None:
                    failed[key] = status
                else:
                    pixels[key] = self._resize(picture)
            rows = self._image_tower(list(pixels.values())) if pixels else []
            return dict(zip(pixels, map(_pack, rows), strict=True))

        found = self._cache.fetch(content, encode, _IMAGES_AT_ONCE)
        features = {key: self._image_features(value) for key, value in found.items()}
        return [features.get(keys[file]) or failed[keys[file]] for file in files]

    def texts(self, texts: Sequence[str]) -> list[TextFeatures]:
        """The features of each text. Texts that give the same tokens are encoded once."""
        ids = [self.tokenizer.cut(self.tokenizer.ids(text)) for text in texts]
        keys = [self._key("text", np.array(each, np.int32).tobytes()) for each in ids]
        content = dict(zip(keys, ids, strict=True))

        def encode(wanted: Sequence[bytes]) -> dict[bytes, bytes]:
            rows = self._text_tower([self.tokenizer.padded(content[key]) for key in wanted])
            return {
                key: _pack(values[: 1 + len(content[key])])
                for key, values in zip(wanted, rows, strict=True)
            }

        found = self._cache.fetch(content, encode, _TEXTS_AT_ONCE)
        unpacked = (self._unpack(found[key]) for key in keys)
        return [TextFeatures(rows[0].astype(np.float32), rows[1:]) for rows in unpacked]

    def own_logit(self, cosine: NDArray[np.float32]) -> NDArray[np.float32]:
        """SigLIP's uncalibrated logit for the cosine of an image's and a text's vectors."""
        scale, bias = self._scale_and_bias
        return cosine * scale + bias

    @functools.cached_property
    def _scale_and_bias(self) -> tuple[float, float]:
        scale, bias = (self.checkpoint.tensor(f"logit_{part}").item() for part in ("scale", "bias"))
        return math.exp(scale), bias

    @functools.cached_property
    def _image_tower(self) -> "ImageRuntime":
        from capvet.models.siglip.runtime import ImageRuntime

        return ImageRuntime(self.checkpoint, GRID)

    @functools.cached_property
    def _text_tower(self) -> "TextRuntime":
        from capvet.models.siglip.runtime import TextRuntime

        return TextRuntime(self.checkpoint)

    def _key(self, what: str, content: bytes) -> bytes:
        prefix = f"{_LAYOUT} {self.checkpoint.digest} {what}\n"
        return hashlib.sha256(prefix.encode() + content).digest()

    def _unpack(self, value: bytes) -> NDArray[np.float16]:
        return np.frombuffer(value, np.float16).reshape(-1, self._width)

    def _image_features(self, value: bytes) -> ImageFeatures:
        rows = self._unpack(value)
        vectors = rows[: 1 + GRID**2].astype(np.float32)
        return ImageFeatures(vectors[0], vectors[1:], rows[1 + GRID**2 :].reshape(GRID, GRID, -1))


def _pack(rows: NDArray[np.float32]) -> bytes:
    return rows.astype(np.float16).tobytes()


def load_encoder(model: StrPath | None = None) -> Encoder:
    """The encoder of a Hugging Face name or a folder. A process keeps the last one loaded."""
    checkpoint = Checkpoint.find(DEFAULT_MODEL if model is None else os.fspath(model))
    return _kept_encoder(checkpoint, checkpoint.digest, EmbeddingCache.from_environment())


@functools.lru_cache(maxsize=1)
def _kept_encoder(checkpoint: Checkpoint, digest: str, cache: EmbeddingCache) -> Encoder:
    """``digest`` is in the key so that a folder whose weights were replaced is loaded again."""
    return Encoder(checkpoint, cache)
