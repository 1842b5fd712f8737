"""Small copies of the pictures, embedded in the page."""

import base64
import functools
import io
import logging

from capvet.folders.location import Location
from capvet.schemas.errors import InputError
from capvet.sources.images import ImageStore, decode

log = logging.getLogger("capvet")

_SIDE = 256
_QUALITY = 65
#: The markup around one picture, at most.
_MARKUP_BYTES = 1000


class Thumbnails:
    """Gives pictures as ``data:`` addresses until ``budget`` bytes are spent.

    A picture that has moved, or is named by a URL, is left out: the page is useful without it.
    """

    def __init__(self, store: ImageStore | None = None, budget: int = 0) -> None:
        self._store, self._budget = store, budget
        self._thumbnail = functools.cache(_thumbnail)
        #: The pictures that were asked for and could not be read.
        self.unreadable: set[str] = set()
        #: How often a picture was asked for when the page was full.
        self.crowded_out = 0

    def address(self, name: str | None) -> str | None:
        """What to put in ``src``. Each call is charged, since each use repeats the bytes."""
        if self._store is None or not name:
            return None
        if self._budget >= 0:
            address = self._thumbnail(self._store, name)
            if address is None:
                self.unreadable.add(name)
                return None
            self._budget -= len(address) + _MARKUP_BYTES
            if self._budget >= 0:
                return address
        self.crowded_out += 1
        return None


def open_images(root: str | None) -> ImageStore | None:
    """The store of a manifest's images, unless it names none or they are out of reach."""
    if root is None:
        return None
    try:
        return ImageStore(Location.of(root))
    except (InputError, OSError):
        log.warning(
            "The report shows no pictures, since %s is out of reach. "
            "If they have moved, run `capvet report` with --images.",
            root,
        )
        return None


def _thumbnail(store: ImageStore, name: str) -> str | None:
    try:
        data = store.read(name)[1]
    except (InputError, OSError):
        return None
    picture = None if data is None else decode(data)[1]
    if picture is None:
        return None
    picture.thumbnail((_SIDE, _SIDE))
    jpeg = io.BytesIO()
    picture.save(jpeg, "JPEG", quality=_QUALITY, optimize=True)
    return f"data:image/jpeg;base64,{base64.b64encode(jpeg.getvalue()).decode()}"
