"""A picture's size and perceptual hashes."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from capvet.folders.location import Location
from capvet.pictures.feeding import Feeding, decoded_batches
from capvet.pictures.ledger import RecordingStore
from capvet.pictures.picture import Picture
from capvet.pictures.store import ImageStore, Status
from capvet.schemas.columns import IMAGE_STATUS_COLUMN, schema_of
from capvet.schemas.columns.problems import BLANK_HASH, PICTURE_COLUMNS

if TYPE_CHECKING:
    from PIL.Image import Image

#: Raise it when any picture's facts can change.
FACTS_VERSION = 2
FACTS = schema_of([IMAGE_STATUS_COLUMN, *PICTURE_COLUMNS])
#: The bytes of ``image_fingerprint``: a hash of 32 × 32 bits, and the picture at 4 × 4 pixels.
FINGERPRINT = np.dtype([("bits", np.uint32, 32), ("colors", np.uint8, 48)])

#: A picture is blank if its levels of grey lie this close together.
_BLANK_RANGE = 8
#: The 32 slowest cosines over 128 pixels, for a discrete cosine transform.
_COSINES = np.cos(np.pi / 128 * np.outer(np.arange(32), np.arange(128) + 0.5))


class HashingStore(RecordingStore):
    """A recording store that keeps the facts of each picture that it decodes."""

    def __init__(self, root: Location) -> None:
        super().__init__(root)
        self.facts: dict[str | None, dict[str, object]] = {}

    def decoded(self, name: str | None, status: Status, data: bytes | None) -> Picture | Status:
        found = super().decoded(name, status, data)
        facts = [found] if isinstance(found, str) else ["ok", *found.size, *hashes_of(found.small)]
        self.facts[name] = dict(zip(FACTS.names, facts, strict=False))
        return found


def picture_facts(store: ImageStore, names: Sequence[str | None]) -> pa.Table:
    """A row of ``FACTS`` for each name. A ``HashingStore`` reads no picture again for them."""
    store = store if isinstance(store, HashingStore) else HashingStore(store.root)
    unseen = [name for name in names if name not in store.facts]
    for _ in decoded_batches(store, unseen, Feeding(needs_pixels=False)):
        pass
    return pa.Table.from_pylist([store.facts[name] for name in names], FACTS)


def hashes_of(picture: Image) -> tuple[int, str]:
    """The ``image_hash`` and ``image_fingerprint`` of a picture in RGB."""
    from PIL.Image import Resampling

    colors = picture.resize((4, 4), Resampling.BILINEAR, reducing_gap=8).tobytes()
    grey = np.asarray(picture.convert("L").resize((128, 128), Resampling.BILINEAR))
    if np.ptp(grey) <= _BLANK_RANGE:  # its hashes would be those of its noise
        return BLANK_HASH, colors.rjust(FINGERPRINT.itemsize, b"\0").hex()
    # By dot products: a matrix product would set BLAS's threads spinning on the decoders' cores.
    down = np.vecdot(_COSINES[:, None], np.ascontiguousarray(grey.T, float))
    # Rounded, so that the zeros of a symmetric drawing are the same bits on every processor.
    spectrum = np.vecdot(down[:, None], _COSINES).round(3)
    coarse, fine = _above_median(spectrum[:8, :8]), _above_median(spectrum)
    return int.from_bytes(coarse, signed=True), (fine + colors).hex()


def _above_median(values: NDArray[np.float64]) -> bytes:
    """A bit for each value, which makes a pHash of a spectrum."""
    return np.packbits(values > np.sort(values, axis=None)[values.size // 2 - 1]).tobytes()
