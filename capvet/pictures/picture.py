"""A picture's file, which is decoded once for all that look at it."""

from __future__ import annotations

import hashlib
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from capvet.pictures.decoding import Decoded, Status, decode_reduced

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
    _digest: bytes | None = None
    _status: Status | None = None
    _decoded: Decoded | None = None
    _small: Image | None = None
    _square: tuple[tuple[int, Resampling], NDArray[np.uint8]] | None = None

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
    def has_status(self) -> bool:
        """Whether ``status`` is known without decoding."""
        return self._status is not None

    @property
    def status(self) -> Status:
        """Only a picture that is ``ok`` has pixels and a size."""
        return self._status or self._decode()

    @property
    def pixels(self) -> Image:
        """In RGB and upright. The shorter side is whole, or from 480 to 960 pixels."""
        return self._usable.pixels

    @property
    def size(self) -> tuple[int, int]:
        """The width and height of the whole picture."""
        return self._usable.size

    @property
    def small(self) -> Image:
        """For hashes and small squares: ``pixels``, halved once more if they are a reduction."""
        if self._small is None:
            self._small = self.pixels if self.pixels.size == self.size else self.pixels.reduce(2)
        return self._small

    def at_least(self, side: int) -> Image:
        """``pixels``, or a larger decoding if reducing took their longer side below ``side``."""
        if max(self.pixels.size) >= min(side, max(self.size)):
            return self.pixels
        larger = decode_reduced(self, -(-side * min(self.size) // max(self.size)))
        return self.pixels if isinstance(larger, str) else larger.pixels

    def square(self, side: int, resample: Resampling) -> NDArray[np.uint8]:
        """The picture squeezed into a square. The last is kept, so that it can be made ahead."""
        if self._square is None or not self.has_square(side, resample):
            source = self.small if side <= SHARED_SIDE // 2 else self.pixels
            self._square = (side, resample), np.asarray(source.resize((side, side), resample))
        return self._square[1]

    def has_square(self, side: int, resample: Resampling) -> bool:
        return self._square is not None and self._square[0] == (side, resample)

    @property
    def memory(self) -> int:
        """About how many bytes it holds. Pillow takes four for a pixel."""
        width, height = self._decoded.pixels.size if self._decoded else (0, 0)
        return len(self) + 4 * width * height + (self._square[1].nbytes if self._square else 0)

    def release(self) -> None:
        """Let go of all pixels but the square. Asking for them again decodes them again."""
        self._decoded = self._small = None

    def _decode(self) -> Status:
        found = decode_reduced(self, SHARED_SIDE)
        self._decoded = None if isinstance(found, str) else found
        self._status = found if isinstance(found, str) else "ok"
        return self._status

    @property
    def _usable(self) -> Decoded:
        if self._decoded is None:
            self._decode()
        if self._decoded is None:
            raise ValueError(f"The picture has no pixels: it is {self._status}.")
        return self._decoded
