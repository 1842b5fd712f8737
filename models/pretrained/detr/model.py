"""Detects things in pictures, from the cache when they were seen before."""

import functools
import hashlib
import math
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from capvet.models.backends.backend import Backend
from capvet.models.backends.network import Network
from capvet.models.backends.usage import encoding
from capvet.models.cache import ResultCache
from capvet.models.pretrained.checkpoint import Checkpoint, Family
from capvet.models.pretrained.detr.network import STRIDE, detr_boxes, position_codes
from capvet.pictures import Picture
from capvet.pictures.feeding import on_all_cores

DEFAULT_MODEL = "facebook/detr-resnet-50"
DETR = Family("detr", "DETR", DEFAULT_MODEL, reads_text=False)

# Part of every key. Raise it when the same picture comes to give other values.
_LAYOUT = 1
# A picture is stretched to the nearest of these widths and heights, so that many go in one batch.
_SIZES = ((736, 416), (640, 480), (544, 544), (480, 640), (416, 736))
_PICTURES_AT_ONCE = 64
# A box is kept if it has this chance of being anything at all.
_LEAST_CHANCE = 0.002


class Detections(NamedTuple):
    """A row for each box that DETR proposes for one picture."""

    #: Left, top, right and bottom, as shares of the picture's width and height.
    boxes: NDArray[np.float32]
    #: The probability of each class. What they lack of 1 is that of nothing.
    chances: NDArray[np.float32]


class Detector:
    """One checkpoint behind the cache. The network is loaded only when something is not there."""

    def __init__(self, checkpoint: Checkpoint, cache: ResultCache, backend: Backend) -> None:
        config = checkpoint.settings("config.json")
        #: The column of each class in `Detections.chances`.
        self.classes = {name: int(column) for column, name in config["id2label"].items()}
        self._columns, self._width = max(self.classes.values()) + 1, config["d_model"]
        # int8 would move its probabilities much, and the convolutions take nearly all the time.
        self.backend = (
            Backend(backend.device, "float32") if backend.precision == "int8" else backend
        )
        self.checkpoint, self._cache = checkpoint, cache
        self._network = Network(checkpoint, detr_boxes, self.backend)

    def detect(self, images: Sequence[bytes]) -> list[Detections]:
        """The boxes in each image file that can be decoded."""
        prefix = f"{_LAYOUT} {self.checkpoint.digest} {self.backend.precision} boxes\n".encode()
        keys = [hashlib.sha256(prefix + Picture.of(image).digest).digest() for image in images]
        content = dict(zip(keys, images, strict=True))

        def compute(wanted: Sequence[bytes]) -> dict[bytes, bytes]:
            by_shape = defaultdict[tuple[int, ...], dict[bytes, NDArray[np.uint8]]](dict)
            resized = on_all_cores(_pixels, [Picture.of(content[key]) for key in wanted])
            for key, pixels in zip(wanted, resized, strict=True):
                by_shape[pixels.shape][key] = pixels
            return {
                key: value
                for alike in by_shape.values()
                for key, value in zip(alike, self._run(np.stack([*alike.values()])), strict=True)
            }

        found = self._cache.fetch(keys, compute, _PICTURES_AT_ONCE if self.backend.is_gpu else 1)
        rows = (
            np.frombuffer(found[key], np.float16).reshape(-1, 4 + self._columns) for key in keys
        )
        return [Detections(*np.hsplit(each.astype(np.float32), [4])) for each in rows]

    def _run(self, pixels: NDArray[np.uint8]) -> list[bytes]:
        rows, columns = (side // STRIDE for side in pixels.shape[1:3])
        positions = position_codes(rows, columns, self._width)[None]
        with encoding("images", len(pixels)):
            found = self._network(pixels=pixels, positions=positions)
        logits = found["logits"]
        chances = np.exp(logits - np.logaddexp.reduce(logits, axis=-1, keepdims=True))[..., :-1]
        centres, sizes = np.split(found["boxes"], 2, axis=-1)
        corners = np.dstack([centres - sizes / 2, centres + sizes / 2]).clip(0, 1)
        tables = np.dstack([corners, chances]).astype(np.float16)
        kept = chances.sum(axis=-1) >= _LEAST_CHANCE
        return [table[rows].tobytes() for table, rows in zip(tables, kept, strict=True)]


def _pixels(image: Picture) -> NDArray[np.uint8]:
    picture = image.pixels
    shape = picture.width / picture.height
    size = min(_SIZES, key=lambda size: abs(math.log(size[0] / size[1] / shape)))
    return np.asarray(picture.resize(size, Image.Resampling.BILINEAR))


def load_detector(backend: Backend = Backend()) -> Detector:
    """A process keeps the last one loaded."""
    checkpoint = Checkpoint.find(DEFAULT_MODEL, DETR)
    return _kept(checkpoint, ResultCache.from_environment(), backend.resolved())


_kept = functools.lru_cache(maxsize=1)(Detector)
