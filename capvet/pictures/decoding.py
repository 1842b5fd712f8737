"""Decoding an image as a browser would show it."""

from __future__ import annotations

import contextlib
import io
import re
import struct
import threading
import warnings
from typing import TYPE_CHECKING, Literal, NamedTuple

from capvet.pictures import svg

if TYPE_CHECKING:
    from PIL.Image import Image

Status = Literal["ok", "missing", "unreadable", "too_large"]

MAX_PIXELS = 120_000_000

# Pillow knows more, but some of those start other programs or are seldom tested.
_FORMATS = ("JPEG", "PNG", "WEBP", "GIF", "BMP", "TIFF", "AVIF", "ICO", "PPM", "JPEG2000")
#: Pillow has no one error for a damaged file. Its AVIF decoder raises RuntimeError.
_DECODING_ERRORS = (
    *(OSError, ValueError, SyntaxError, EOFError, LookupError, TypeError),
    *(RuntimeError, ArithmeticError, struct.error),
)
_ORIENTATION, _SIDEWAYS = 0x0112, (5, 6, 7, 8)


class Decoded(NamedTuple):
    """A picture in RGB: upright, with any transparency on white."""

    pixels: Image
    #: The width and height of the whole picture, of which ``pixels`` may be a reduction.
    size: tuple[int, int]


def decode(data: bytes) -> tuple[Status, Image | None]:
    """The whole picture in RGB: upright, with any transparency on white."""
    found = decode_reduced(data, None)
    return (found, None) if isinstance(found, str) else ("ok", found.pixels.copy())


def decode_reduced(data: bytes, side: int | None) -> Decoded | Status:
    """The picture, halved for as long as its shorter side keeps ``side`` pixels.

    A JPEG's decoder does the halving, which spares it most of its work.
    """
    import PIL.Image

    PIL.Image.init()
    formats = [name for name in _FORMATS if name in PIL.Image.OPEN]
    try:
        with _no_warnings:
            data = svg.as_png(data) if svg.may_be_svg(data) else data
            image = PIL.Image.open(io.BytesIO(data), formats=formats)
            if image.width * image.height > MAX_PIXELS:
                return "too_large"
            whole = image.size
            is_drafted = side and image.draft(None, (side, side))
            image.decodermaxblock = max(len(data), image.decodermaxblock)  # one wait for the GIL
            image.load()
            width, height = whole if is_drafted else image.size
            orientation, pixels = _orientation(image), _rgb(image)
            if side and (times := min(pixels.size) // side) > 1:
                pixels = pixels.reduce(1 << (times.bit_length() - 1))
            size = (height, width) if orientation in _SIDEWAYS else (width, height)
            return Decoded(_upright(pixels, orientation), size)
    except PIL.Image.DecompressionBombError:
        return "too_large"
    except _DECODING_ERRORS:
        return "unreadable"


class _NoWarnings:
    """Hides Pillow's warnings, about EXIF and size, while any thread decodes.

    Threads that each used ``catch_warnings`` would restore one another's filters.
    """

    def __init__(self) -> None:
        self._lock, self._threads, self._filters = threading.Lock(), 0, contextlib.ExitStack()

    def __enter__(self) -> None:
        with self._lock:
            if not self._threads:
                self._filters.enter_context(warnings.catch_warnings())
                warnings.filterwarnings("ignore", module=r"PIL\.|capvet\.pictures\.")
            self._threads += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._threads -= 1
            if not self._threads:
                self._filters.close()


_no_warnings = _NoWarnings()


def _rgb(image: Image) -> Image:
    import numpy as np
    import PIL.Image

    if image.mode.startswith(("I", "F")):  # Pillow would clip these to white
        levels = np.nan_to_num(np.asarray(image, np.float32))
        top = 65535 if "16" in image.mode or levels.max() > 255 else 255 if levels.max() > 1 else 1
        image = PIL.Image.fromarray((levels.clip(0, top) * (255 / top)).round().astype(np.uint8))
    if image.has_transparency_data:
        white = PIL.Image.new("RGBA", image.size, "white")
        image = PIL.Image.alpha_composite(white, image.convert("RGBA"))
    rgb = image if image.format == "JPEG" and image.mode == "RGB" else image.convert("RGB")
    rgb.info = {}  # or whoever saves it would write the old orientation and colour profile
    return rgb


def _orientation(image: Image) -> object:
    """Only this tag is read, since cameras often write others wrongly."""
    try:
        if turn := image.getexif().get(_ORIENTATION):
            return turn
    except _DECODING_ERRORS:
        pass
    # Pillow gives up on a directory at its first bad entry, so look for this one's bytes.
    entry = rb"\x01\x12\0\x03\0\0\0\x01\0([\x01-\x08])|\x12\x01\x03\0\x01\0\0\0([\x01-\x08])\0"
    exif = image.info.get("exif")
    found = re.search(entry, exif[:4096]) if isinstance(exif, bytes) else None
    return (found[1] or found[2])[0] if found else 1


def _upright(image: Image, orientation: object) -> Image:
    from PIL.Image import Transpose

    turns: dict[object, Transpose] = {
        2: Transpose.FLIP_LEFT_RIGHT,
        3: Transpose.ROTATE_180,
        4: Transpose.FLIP_TOP_BOTTOM,
        5: Transpose.TRANSPOSE,
        6: Transpose.ROTATE_270,
        7: Transpose.TRANSVERSE,
        8: Transpose.ROTATE_90,
    }
    return image.transpose(turns[orientation]) if orientation in turns else image
