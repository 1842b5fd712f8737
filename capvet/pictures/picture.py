"""A picture's file, which is decoded once for all that look at it."""

from __future__ import annotations

import hashlib
from typing import TYPE_CHECKING

from capvet.pictures.decoding import Decoded, decode_reduced
from capvet.pictures.store import Status

if TYPE_CHECKING:
    from PIL.Image import Image, Resampling

#: A picture is halved for as long as its shorter side keeps this many pixels. It is enough for
#: every built-in model, so that what one sees does not depend on which others run.
SHARED_SIDE = 480


class Picture(bytes):
    """The bytes of a picture's file, which keep their pixels once they are decoded.

    A job gives these wherever an image's bytes are taken, so a model gets the pixels from
    ``Picture.of(image).pixels``. They are shared: copy them before drawing on them.
    """

    # Before Python 3.12 `cached_property` has one lock for all instances, so threads take turns.
    _decoded: Decoded | Status | None = None
    _digest: bytes | None = None
    _square: tuple[Resampling, Image] | None = None

    @classmethod
    def of(cls, file: bytes) -> Picture:
        return file if isinstance(file, cls) else cls(file)

    @property
    def digest(self) -> bytes:
        """The file's SHA-256."""
        if self._digest is None:
            self._digest = hashlib.sha256(self).digest()
        return self._digest

    @property
    def status(self) -> Status:
        """Only a picture that is ``ok`` has pixels and a size."""
        if self._decoded is None:
            self._decoded = decode_reduced(self, SHARED_SIDE)
        return self._decoded if isinstance(self._decoded, str) else "ok"

    @property
    def pixels(self) -> Image:
        """In RGB and upright. The shorter side is whole, or from 480 to 960 pixels."""
        return self._usable.pixels

    @property
    def size(self) -> tuple[int, int]:
        """The width and height of the whole picture."""
        return self._usable.size

    def at_least(self, side: int) -> Image:
        """``pixels``, or a larger decoding if reducing took their longer side below ``side``."""
        if max(self.pixels.size) >= min(side, max(self.size)):
            return self.pixels
        larger = decode_reduced(self, -(-side * min(self.size) // max(self.size)))
        return self.pixels if isinstance(larger, str) else larger.pixels

    def square(self, side: int, resample: Resampling) -> Image:
        """``pixels`` squeezed into a square. The last is kept, so that it can be made ahead."""
        if not self._square or (self._square[0], self._square[1].width) != (resample, side):
            self._square = resample, self.pixels.resize((side, side), resample)
        return self._square[1]

    @property
    def _usable(self) -> Decoded:
        if self.status != "ok" or not isinstance(self._decoded, Decoded):
            raise ValueError(f"The picture has no pixels: it is {self.status}.")
        return self._decoded
