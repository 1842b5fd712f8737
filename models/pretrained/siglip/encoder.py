"""Images and texts as SigLIP sees them, from the cache when they are there.

A tower is loaded only when something is not.
"""

import functools
import hashlib
import math
import os
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from capvet.models.backends.backend import Backend
from capvet.models.backends.network import Network
from capvet.models.backends.usage import encoding
from capvet.models.cache import ResultCache
from capvet.models.pretrained.checkpoint import Checkpoint
from capvet.models.pretrained.inputs import Resizer, as_pictures
from capvet.models.pretrained.siglip.config import DEFAULT_MODEL, GRID, SIGLIP, TowerConfig
from capvet.models.pretrained.siglip.tokenizer import Tokenizer
from capvet.models.pretrained.siglip.towers import TOKEN_TABLE, image_tower, text_tower
from capvet.pictures import Picture
from capvet.pictures.feeding import Feeding, statuses
from capvet.schemas.paths import StrPath

Rows = NDArray[np.float32]
#: For each item, some of a tower's outputs.
_Outputs = Iterator[tuple[Rows, ...]]

# Part of every key. Raise it when the same input comes to give other values.
_LAYOUT = 3
_BEST_REGIONS = 3


class _Batches(NamedTuple):
    #: How many are computed between two writes to the cache, and how many of those in one call.
    stored: int
    called: int


# A CPU is fastest on about 200 rows, which stay in its cache.
_ON_CPU = {"images": _Batches(64, 1), "texts": _Batches(64, 4)}
_ON_GPU = {"images": _Batches(256, 256), "texts": _Batches(512, 512)}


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


class EncodedPairs(NamedTuple):
    """Texts beside pictures, with a row for each pair."""

    images: Rows
    texts: Rows
    #: The text's mean cosine to the three regions of the picture that are most like it.
    regions: Rows

    @classmethod
    def of(cls, image: ImageFeatures, texts: Rows) -> "EncodedPairs":
        """Of one picture with the vectors of several texts."""
        images = np.broadcast_to(image.vector, texts.shape)
        return cls(images, texts, _best_regions(image.regions, texts))


class SiglipEncoder:
    """One checkpoint's towers behind the cache. Fresh and cached values are rounded alike.

    `compare` and the ``_vectors`` methods keep little in the cache. `images` and `texts` also give
    the towers' states, which only trained networks read.
    """

    def __init__(self, checkpoint: Checkpoint, cache: ResultCache, backend: Backend) -> None:
        self.checkpoint, self.backend = checkpoint, backend
        vision = TowerConfig.of(checkpoint, "vision")
        #: Of the shared vectors and the image's states, and of the text's states.
        self.width = vision.hidden_size
        self.text_width = TowerConfig.of(checkpoint, "text").hidden_size
        self._cache = cache
        self._resize = Resizer(checkpoint, vision.image_size)
        self._batches = _ON_GPU if backend.is_gpu else _ON_CPU
        self._towers = {
            "images": Network(checkpoint, image_tower, backend),
            "texts": Network(checkpoint, text_tower, backend),
        }
        self.feeding = Feeding(
            self._batches["images"].stored, self._resize.prepare, needs_pixels=False
        )

    @functools.cached_property
    def tokenizer(self) -> Tokenizer:
        return Tokenizer(self.checkpoint)

    def compare(self, files: Sequence[bytes], texts: Sequence[str]) -> EncodedPairs:
        """Each text beside its picture, which must be one that can be decoded.

        A pair's likeness is kept, so the picture's regions are needed only for a new text.
        """
        text_keys, encoded = self._fetch_texts(texts, with_states=False)
        pictures, vectors = as_pictures(files), self._stacked(encoded)
        keys = [self._image_key("vector", picture) for picture in pictures]
        pairs = [key[:16] + text[:16] for key, text in zip(keys, text_keys, strict=True)]
        found = self._cache.read({*keys, *pairs})
        lacking = defaultdict[bytes, list[int]](list)
        for row, (key, pair) in enumerate(zip(keys, pairs, strict=True)):
            if key not in found or pair not in found:
                lacking[key].append(row)
        if lacking:
            new, seen = {}, self._vectors([pictures[rows[0]] for rows in lacking.values()])
            for (key, rows), own in zip(lacking.items(), seen, strict=True):
                new[key] = own[0].tobytes()
                for row, best in zip(rows, _best_regions(own[1:], vectors[rows]), strict=True):
                    new[pairs[row]] = best.tobytes()
            self._cache.write(new)
            found |= new
        regions = np.frombuffer(b"".join(found[pair] for pair in pairs), np.float32)
        return EncodedPairs(self._stacked(found[key] for key in keys), vectors, regions)

    def image_vectors(self, files: Sequence[bytes]) -> Rows:
        """SigLIP's own vector of each picture, which must be one that can be decoded."""
        pictures = as_pictures(files)
        keys = [self._image_key("vector", picture) for picture in pictures]
        found = self._fetch_images(keys, pictures, lambda vectors: vectors[0], ["vectors"])
        return self._stacked(found[key] for key in keys)

    def text_vectors(self, texts: Sequence[str]) -> Rows:
        """SigLIP's own vector of each text. Texts that give the same tokens are encoded once."""
        return self._stacked(self._fetch_texts(texts, with_states=False)[1])

    def images(self, files: Sequence[bytes]) -> list[ImageFeatures | str]:
        """For the bytes of each image file, its features or else its ``image_status``."""
        pictures = as_pictures(files)
        keys = [self._image_key("states", picture) for picture in pictures]
        found = self._fetch_images(
            keys, pictures, lambda *both: np.vstack(both), ["vectors", "states"], bulky=True
        )
        features = {key: self._image_features(value) for key, value in found.items()}
        return [features.get(key) or each.status for key, each in zip(keys, pictures, strict=True)]

    def texts(self, texts: Sequence[str]) -> list[TextFeatures]:
        """The features of each text."""
        return list(map(self._text_features, self._fetch_texts(texts, with_states=True)[1]))

    def own_logit(self, cosine: NDArray[np.float32]) -> NDArray[np.float32]:
        """SigLIP's uncalibrated logit for the cosine of an image's and a text's vectors."""
        scale, bias = self._scale_and_bias
        return cosine * scale + bias

    @functools.cached_property
    def _scale_and_bias(self) -> tuple[float, float]:
        scale, bias = (self.checkpoint.tensor(f"logit_{part}").item() for part in ("scale", "bias"))
        return math.exp(scale), bias

    def _vectors(self, pictures: Sequence[Picture]) -> list[NDArray[np.float16]]:
        """Of each picture and then of its regions. A GPU makes them as fast as a disk would."""
        if self.backend.is_gpu:
            return [_half(each) for (each,) in self._run_images(pictures, ["vectors"])]
        keys = [self._image_key("regions", picture) for picture in pictures]
        found = self._fetch_images(keys, pictures, lambda vectors: vectors, ["vectors"], bulky=True)
        return [np.frombuffer(found[key], np.float16).reshape(-1, self.width) for key in keys]

    def _fetch_images(
        self,
        keys: Sequence[bytes],
        pictures: Sequence[Picture],
        kept: Callable[..., Rows],
        outputs: Sequence[str],
        bulky: bool = False,
    ) -> dict[bytes, bytes]:
        """By key, what is ``kept`` of the tower's ``outputs`` for each picture that has pixels."""
        content = dict(zip(keys, pictures, strict=True))

        def encode(wanted: Sequence[bytes]) -> dict[bytes, bytes]:
            found = zip(wanted, statuses([content[key] for key in wanted]), strict=True)
            usable = {key: content[key] for key, status in found if status == "ok"}
            rows = zip(usable, self._run_images(list(usable.values()), outputs), strict=True)
            return {key: _half(kept(*each)).tobytes() for key, each in rows}

        return self._cache.fetch(keys, encode, self._batches["images"].stored, bulky=bulky)

    def _fetch_texts(
        self, texts: Sequence[str], with_states: bool
    ) -> tuple[list[bytes], list[bytes]]:
        """Each text's key, and its value."""
        ids = list(map(self.tokenizer.cut, self.tokenizer.ids_of_each(texts)))
        what = "text states" if with_states else "text vector"
        keys = [self._key(what, np.array(each, np.int32).tobytes()) for each in ids]
        content = dict(zip(keys, ids, strict=True))

        def encode(wanted: Sequence[bytes]) -> dict[bytes, bytes]:
            padded = np.stack([self.tokenizer.padded(content[key]) for key in wanted])
            table, tokens = self.checkpoint.look_up(TOKEN_TABLE, padded)
            lengths = [len(content[key]) * with_states for key in wanted]
            shared = {"table": table, "wanted": np.r_[: max(lengths), -1]}
            rows = self._run("texts", tokens, ["vectors", "states"], **shared)
            return {
                key: _half(vector).tobytes() + _half(states[:length]).tobytes()
                for key, length, (vector, states) in zip(wanted, lengths, rows, strict=True)
            }

        found = self._cache.fetch(keys, encode, self._batches["texts"].stored, bulky=with_states)
        return keys, [found[key] for key in keys]

    def _run_images(self, pictures: Sequence[Picture], outputs: Sequence[str]) -> _Outputs:
        return self._run("images", self._resize(pictures), outputs) if pictures else iter(())

    def _run(
        self,
        what: Literal["images", "texts"],
        items: NDArray[Any],
        outputs: Sequence[str],
        **shared: NDArray[Any],
    ) -> _Outputs:
        size = self._batches[what].called
        for batch in np.split(items, range(size, len(items), size)):
            with encoding(what, len(batch)):
                found = self._towers[what](**{what: batch}, **shared)
            yield from zip(*(found[name] for name in outputs), strict=True)

    def _image_key(self, part: str, picture: Picture) -> bytes:
        return self._key(f"image {part} {self._resize}", picture.digest)

    def _key(self, what: str, content: bytes) -> bytes:
        prefix = f"{_LAYOUT} {self.checkpoint.digest} {self.backend.precision} {what}\n"
        return hashlib.sha256(prefix.encode() + content).digest()

    def _stacked(self, values: Iterable[bytes]) -> Rows:
        rows = np.frombuffer(b"".join(values), np.float16)
        return rows.reshape(-1, self.width).astype(np.float32)

    def _image_features(self, value: bytes) -> ImageFeatures:
        rows = np.frombuffer(value, np.float16).reshape(-1, self.width)
        vectors = rows[: 1 + GRID**2].astype(np.float32)
        return ImageFeatures(vectors[0], vectors[1:], rows[1 + GRID**2 :].reshape(GRID, GRID, -1))

    def _text_features(self, value: bytes) -> TextFeatures:
        vector, states = np.split(np.frombuffer(value, np.float16), [self.width])
        return TextFeatures(vector.astype(np.float32), states.reshape(-1, self.text_width))


def _half(values: Rows) -> NDArray[np.float16]:
    return values.astype(np.float16)


def _best_regions(regions: NDArray[np.floating], texts: Rows) -> Rows:
    cosines = np.vecdot(texts.astype(np.float64)[:, None], regions.astype(np.float64))
    return np.sort(cosines)[:, -_BEST_REGIONS:].mean(axis=1).astype(np.float32)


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
