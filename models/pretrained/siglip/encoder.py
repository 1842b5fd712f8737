"""Images and texts as SigLIP sees them, from the cache when they are there.

A tower is loaded only when something is not.
"""

import functools
import hashlib
import itertools
import math
import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from capvet.models.backends.backend import Backend
from capvet.models.backends.network import Network
from capvet.models.backends.usage import encoding
from capvet.models.cache import ResultCache
from capvet.models.pretrained.checkpoint import Checkpoint
from capvet.models.pretrained.inputs import Resizer
from capvet.models.pretrained.siglip.config import DEFAULT_MODEL, GRID, SIGLIP, TowerConfig
from capvet.models.pretrained.siglip.tokenizer import Tokenizer
from capvet.models.pretrained.siglip.towers import TOKEN_TABLE, image_tower, text_tower
from capvet.schemas.paths import StrPath

Rows = NDArray[np.float32]

# Part of every key. Raise it when the same input comes to give other values.
_LAYOUT = 3
# How much is computed between two writes to the cache.
_IMAGES_AT_ONCE, _TEXTS_AT_ONCE = 16, 64
# A GPU takes all that in one batch. A CPU is fastest on about 200 rows, which stay in its cache.
_BATCH_ON_CPU = {"images": 1, "texts": 4}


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


class SiglipEncoder:
    """One checkpoint's towers behind the cache. Fresh and cached values are rounded alike."""

    def __init__(self, checkpoint: Checkpoint, cache: ResultCache, backend: Backend) -> None:
        self.checkpoint, self.backend = checkpoint, backend
        vision = TowerConfig.of(checkpoint, "vision")
        #: Of the shared vectors and the image's states, and of the text's states.
        self.width = vision.hidden_size
        self.text_width = TowerConfig.of(checkpoint, "text").hidden_size
        self._cache = cache
        self._resize = Resizer(checkpoint, vision.image_size)
        self._image_tower = Network(checkpoint, image_tower, backend)
        self._text_tower = Network(checkpoint, text_tower, backend)

    @functools.cached_property
    def tokenizer(self) -> Tokenizer:
        return Tokenizer(self.checkpoint)

    def images(self, files: Sequence[bytes]) -> list[ImageFeatures | str]:
        """For the bytes of each image file, its features or else its ``image_status``."""
        keys = {file: self._key(f"image {self._resize}", file) for file in set(files)}
        content = {keys[file]: file for file in files}
        failed: dict[bytes, str] = {}

        def encode(wanted: Sequence[bytes]) -> dict[bytes, bytes]:
            def usable() -> Iterator[Rows]:
                decoded = self._resize.each(content[key] for key in wanted)
                for key, pixels in zip(wanted, decoded, strict=True):
                    if isinstance(pixels, str):
                        failed[key] = pixels
                    else:
                        yield pixels

            values = [_pack(*each) for each in _run(self._image_tower, "images", usable())]
            return dict(zip((key for key in wanted if key not in failed), values, strict=True))

        found = self._cache.fetch(content, encode, _IMAGES_AT_ONCE)
        features = {key: self._image_features(value) for key, value in found.items()}
        return [features.get(keys[file]) or failed[keys[file]] for file in files]

    def texts(self, texts: Sequence[str]) -> list[TextFeatures]:
        """The features of each text. Texts that give the same tokens are encoded once."""
        ids = [self.tokenizer.cut(self.tokenizer.ids(text)) for text in texts]
        keys = [self._key("text", np.array(each, np.int32).tobytes()) for each in ids]
        content = dict(zip(keys, ids, strict=True))

        def encode(wanted: Sequence[bytes]) -> dict[bytes, bytes]:
            padded = np.stack([self.tokenizer.padded(content[key]) for key in wanted])
            embedded = self.checkpoint.look_up(TOKEN_TABLE, padded)
            positions = np.r_[: max(len(content[key]) for key in wanted), -1]
            rows = _run(self._text_tower, "texts", embedded, wanted=positions)
            return {
                key: _pack(vector, states[: len(content[key])])
                for key, (vector, states) in zip(wanted, rows, strict=True)
            }

        found = self._cache.fetch(content, encode, _TEXTS_AT_ONCE)
        return [self._text_features(found[key]) for key in keys]

    def own_logit(self, cosine: NDArray[np.float32]) -> NDArray[np.float32]:
        """SigLIP's uncalibrated logit for the cosine of an image's and a text's vectors."""
        scale, bias = self._scale_and_bias
        return cosine * scale + bias

    @functools.cached_property
    def _scale_and_bias(self) -> tuple[float, float]:
        scale, bias = (self.checkpoint.tensor(f"logit_{part}").item() for part in ("scale", "bias"))
        return math.exp(scale), bias

    def _key(self, what: str, content: bytes) -> bytes:
        precision = self.backend.precision
        coarse = "" if precision == "float32" else f" in {precision}"
        prefix = f"{_LAYOUT} {self.checkpoint.digest} {what}{coarse}\n"
        return hashlib.sha256(prefix.encode() + content).digest()

    def _image_features(self, value: bytes) -> ImageFeatures:
        rows = np.frombuffer(value, np.float16).reshape(-1, self.width)
        vectors = rows[: 1 + GRID**2].astype(np.float32)
        return ImageFeatures(vectors[0], vectors[1:], rows[1 + GRID**2 :].reshape(GRID, GRID, -1))

    def _text_features(self, value: bytes) -> TextFeatures:
        vector, states = np.split(np.frombuffer(value, np.float16), [self.width])
        return TextFeatures(vector.astype(np.float32), states.reshape(-1, self.text_width))


def _run(
    tower: Network[Checkpoint],
    what: Literal["images", "texts"],
    items: Iterable[Rows],
    **shared: NDArray[Any],
) -> Iterator[tuple[Rows, Rows]]:
    """The vectors and the states of each item."""
    left, size = iter(items), None if tower.backend.is_gpu else _BATCH_ON_CPU[what]
    while batch := list(itertools.islice(left, size)):
        with encoding(what, len(batch)):
            found = tower(**{what: np.stack(batch)}, **shared)
        yield from zip(found["vectors"], found["states"], strict=True)


def _pack(vectors: Rows, states: Rows) -> bytes:
    return vectors.astype(np.float16).tobytes() + states.astype(np.float16).tobytes()


def load_encoder(model: StrPath | None = None, backend: Backend = Backend()) -> SiglipEncoder:
    """The encoder of a Hugging Face name or a folder. A process keeps the last one loaded."""
    checkpoint = Checkpoint.find(DEFAULT_MODEL if model is None else os.fspath(model), SIGLIP)
    cache = ResultCache.from_environment()
    return _kept_encoder(checkpoint, checkpoint.digest, cache, backend.resolved())


@functools.lru_cache(maxsize=1)
def _kept_encoder(
    checkpoint: Checkpoint, digest: str, cache: ResultCache, backend: Backend
) -> SiglipEncoder:
    """``digest`` is in the key so that a folder whose weights were replaced is loaded again."""
    return SiglipEncoder(checkpoint, cache, backend)
