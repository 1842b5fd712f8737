"""Reads a picture's text with RapidOCR, whose wheel holds the models. Each picture is read once."""

import functools
import hashlib
from collections.abc import Sequence
from importlib import metadata, resources
from typing import Any, NamedTuple

import msgspec
import numpy as np
from PIL import Image

from capvet.cores import thread_count
from capvet.models.backends.onnx_session import runtime
from capvet.models.cache import ResultCache
from capvet.pictures import Picture
from capvet.schemas.columns.details import Box

# Part of every key. Raise it when the same picture comes to give other lines.
_LAYOUT = 1
# A picture's longer side is scaled into this range. Enlarging finds small lines.
_LEAST_SIDE, _MOST_SIDE = 800, 1280
# A thinner strip is padded, since the network's sides are multiples of 32.
_THINNEST = 64
# Given a file by name, RapidOCR never looks for it on the network.
_MODELS = {
    "Det": "PP-OCRv6_det_small.onnx",
    "Cls": "ch_ppocr_mobile_v2.0_cls_mobile.onnx",
    "Rec": "PP-OCRv6_rec_small.onnx",
}


class Line(NamedTuple):
    """One line of text in a picture."""

    text: str
    #: The mean probability of its characters, at least 0.5.
    confidence: float
    box: Box
    #: Across the line, in the picture's own pixels, or in fewer if it was shrunk to be read.
    height: float


class TextReader:
    """RapidOCR behind the cache. It is imported only when a picture is not there."""

    def __init__(self, cache: ResultCache) -> None:
        self._cache = cache
        self.name = f"rapidocr {metadata.version('rapidocr')}"

    def read(self, image: bytes) -> list[Line]:
        """The lines of an image that can be decoded, from the top down."""
        picture = Picture.of(image)
        key = hashlib.sha256(f"{_LAYOUT} {self.name}\n".encode() + picture.digest).digest()

        def compute(_: Sequence[bytes]) -> dict[bytes, bytes]:
            return {key: msgspec.json.encode(_lines(picture.at_least(_MOST_SIDE)))}

        return msgspec.json.decode(self._cache.fetch([key], compute, 1)[key], type=list[Line])


def _lines(pixels: Image.Image) -> list[Line]:
    import cv2

    longer = max(pixels.size)
    scale = min(max(longer, _LEAST_SIDE), _MOST_SIDE) / longer
    width, height = (max(round(side * scale), 1) for side in pixels.size)
    canvas = Image.new("RGB", (max(width, _THINNEST), max(height, _THINNEST)))
    canvas.paste(pixels.resize((width, height), Image.Resampling.BICUBIC))
    threads = cv2.getNumThreads()  # the whole process's, so they are put back
    cv2.setNumThreads(thread_count(beyond_dask=True))
    try:
        found = _engine()(canvas)
    finally:
        cv2.setNumThreads(threads)
    if not len(found):
        return []
    lines = []
    for text, confidence, corners in zip(found.txts, found.scores, found.boxes, strict=True):
        shares = np.clip(corners / (width, height), 0, 1)
        left, top, right, bottom = np.hstack([shares.min(0), shares.max(0)]).round(4).tolist()
        across = np.linalg.norm(corners[[1, 3]] - corners[0], axis=1).min() / max(scale, 1)
        lines.append(
            Line(text.strip(), float(confidence), (left, top, right, bottom), float(across))
        )
    return lines


@functools.cache
def _engine() -> Any:
    from rapidocr import RapidOCR

    runtime()  # which RapidOCR runs on too, without its telemetry
    folder = resources.files("rapidocr") / "models"
    return RapidOCR(
        params={
            **{f"{part}.model_path": str(folder / file) for part, file in _MODELS.items()},
            "Global.log_level": "critical",  # it warns of each picture with no text
            "Det.limit_type": "max",
            "Det.limit_side_len": _MOST_SIDE,
            "EngineConfig.onnxruntime.intra_op_num_threads": thread_count(beyond_dask=True),
        }
    )
