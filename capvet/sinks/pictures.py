"""The pictures of the rows, for the formats that hold them."""

import functools
import io
import itertools
import logging
from collections import Counter
from typing import NamedTuple

import numpy as np
import numpy.typing as npt

from capvet.folders.location import Location
from capvet.pictures import ImageStore, decode
from capvet.pictures.metadata import without_metadata
from capvet.pictures.svg import may_be_svg
from capvet.schemas.errors import InputError
from capvet.sinks.selection import ExportBatch, Selection

log = logging.getLogger("capvet")

#: If none of so many rows has its picture, the folder of pictures is the wrong one.
_TRIED = 10_000
#: Pictures are gathered up to this size before they are written.
GATHERED_BYTES = 16 * 2**20
#: The longest side that libjpeg writes or reads.
_JPEG_SIDE = 65_500


class ExportedPicture(NamedTuple):
    """The bytes of a picture that decodes, without its metadata."""

    data: bytes
    #: As Pillow names it, such as ``JPEG``.
    format: str


class PictureReader:
    """Reads pictures, and counts the rows that are left out because they have none."""

    def __init__(self, root: Location) -> None:
        self._store = ImageStore(root)
        self._read = functools.lru_cache(maxsize=16)(self._read_afresh)
        #: By the picture's status: ``missing``, ``unreadable`` or ``too_large``.
        self.left_out: Counter[str] = Counter()
        self._example: str | None = None

    def check_some_exist(self, selection: Selection) -> None:
        """Refuse a wrong folder before anything is replaced."""
        columns = (batch.rows["image"].to_pylist() for batch in selection.batches(["image"]))
        names = list(itertools.islice(filter(None, itertools.chain.from_iterable(columns)), _TRIED))
        if len(selection) and not names:
            raise InputError(
                f"The rows of {selection.folder} name no images, and this format holds them. "
                "Choose another `format=`."
            )
        if names and not any(self._store.status(name) == "ok" for name in names):
            raise InputError(
                f"{self._store.root} holds none of the pictures, such as {names[0]}. "
                "Give their folder as `images=`."
            )

    def keep_readable(self, selection: Selection) -> None:
        """Leave out the rows without a picture before any is written, which reads each twice."""

        def has_picture(batch: ExportBatch) -> npt.NDArray[np.bool_]:
            names = batch.rows["image"].to_pylist()
            return np.array([self.of_row(name) is not None for name in names])

        selection.keep(["image"], has_picture)

    def of_row(self, name: str | None) -> ExportedPicture | None:
        """A row's picture. None counts the row as left out."""
        status, picture = self._read(name)
        if picture is None:
            self.left_out[status] += 1
            self._example = self._example or name
        return picture

    def warn(self) -> None:
        if self.left_out:
            causes = ", ".join(f"{count:,} {status}" for status, count in self.left_out.items())
            example = f", such as {self._example}" if self._example else ""
            log.warning("Rows without a picture are left out (%s)%s.", causes, example)

    def _read_afresh(self, name: str | None) -> tuple[str, ExportedPicture | None]:
        """Each is decoded, so that a damaged file does not stop someone's training later."""
        import PIL.Image

        status, data = self._store.read(name)
        if data is None:
            return status, None
        stripped = without_metadata(data)
        if stripped is not None and decode(stripped)[0] == "ok":
            with PIL.Image.open(io.BytesIO(stripped)) as image:
                return "ok", ExportedPicture(stripped, image.format or "")
        # Of a file that only Pillow makes sense of, the pixels are all that is safe to pass on.
        status, pixels = decode(data)
        if pixels is None:
            return status, None
        profile = None if may_be_svg(data) else _rgb_profile(data)
        pixels.save(buffer := io.BytesIO(), "PNG", icc_profile=profile)
        return status, ExportedPicture(buffer.getvalue(), "PNG")


@functools.lru_cache(maxsize=1)
def as_jpeg(picture: ExportedPicture) -> bytes:
    """A JPEG's own bytes. Any other picture is encoded, with its transparency on white."""
    if picture.format == "JPEG":
        return picture.data
    _, image = decode(picture.data)
    assert image is not None
    image.thumbnail((_JPEG_SIDE, _JPEG_SIDE))
    profile = _rgb_profile(picture.data)
    image.save(buffer := io.BytesIO(), "JPEG", quality=95, subsampling=0, icc_profile=profile)
    return buffer.getvalue()


def _rgb_profile(data: bytes) -> bytes | None:
    """A picture's colour profile, if it still describes the pixels once they are RGB."""
    import PIL.Image

    with PIL.Image.open(io.BytesIO(data)) as image:
        profile = image.info.get("icc_profile")
    return profile if isinstance(profile, bytes) and profile[16:20] == b"RGB " else None
