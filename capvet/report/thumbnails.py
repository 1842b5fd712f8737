"""Small copies of the pictures, embedded in the page."""

import base64
import io

from capvet.schemas.errors import InputError
from capvet.schemas.storage import Location

_SIDE = 256
_QUALITY = 65
#: The markup around one picture, at most.
_MARKUP_BYTES = 1000


class Thumbnails:
    """Gives pictures as ``data:`` addresses until ``budget`` bytes are spent.

    A picture that has moved, or is named by a URL, is left out: the page is useful without it.
    """

    def __init__(self, root: Location | None, budget: int) -> None:
        self._root, self._budget = root, budget
        self._made: dict[str, str | None] = {}
        #: How often a picture was asked for and could not be read.
        self.unreadable = 0
        #: How often a picture was asked for when the page was full.
        self.crowded_out = 0

    def address(self, name: str | None) -> str | None:
        """What to put in ``src``. Each call is charged, since each use repeats the bytes."""
        if self._root is None or not name:
            return None
        if self.crowded_out:
            self.crowded_out += 1
            return None
        if name not in self._made:
            self._made[name] = _thumbnail(self._root, name)
        address = self._made[name]
        if address is None:
            self.unreadable += 1
            return None
        self._budget -= len(address) + _MARKUP_BYTES
        if self._budget < 0:
            self.crowded_out += 1
            return None
        return address


def _thumbnail(root: Location, name: str) -> str | None:
    from capvet.sources.images import ImageStore, decode

    try:
        data = ImageStore(root).read(name)[1]
    except (InputError, OSError):
        return None
    picture = None if data is None else decode(data)[1]
    if picture is None:
        return None
    picture.thumbnail((_SIDE, _SIDE))
    jpeg = io.BytesIO()
    picture.save(jpeg, "JPEG", quality=_QUALITY, optimize=True)
    return f"data:image/jpeg;base64,{base64.b64encode(jpeg.getvalue()).decode()}"
