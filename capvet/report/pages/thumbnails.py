"""Copies of the pictures, embedded in the page."""

import base64
import functools
import io
import logging
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from capvet.folders.location import Location
from capvet.folders.manifest import Manifest
from capvet.pictures import ImageStore
from capvet.pictures.decoding import decode_reduced
from capvet.schemas.errors import InputError

log = logging.getLogger("capvet")

#: The longer side of a copy in pixels, and about the bytes that a photograph then takes.
_LARGE, _LARGE_BYTES = 800, 50_000
_SMALL, _SMALL_BYTES = 320, 14_000
_REPEAT, _REPEAT_BYTES = 160, 5_000
#: The markup around one picture, and of one box over it, at most.
_MARKUP_BYTES, _BOX_BYTES = 1000, 500


class Thumbnail(NamedTuple):
    """What to put in ``src``, and a number that all the copies of one picture share."""

    address: str
    number: int


class Thumbnails:
    """Gives pictures as ``data:`` addresses until ``budget`` bytes are spent.

    ``expected`` has the names that will be asked for. A picture's first copy is large, while that
    leaves room for small copies of the rest, or half of the budget. Its later copies are tiny, and
    the page's script puts the first in their place.
    A picture that has moved, or is named by a URL, is left out: the page is useful without it.
    """

    def __init__(
        self,
        stores: Sequence[ImageStore] = (),
        budget: int = 0,
        expected: Sequence[str] = (),
        site: Manifest | None = None,
    ) -> None:
        self._stores, self._expected, self._site = stores, expected, site
        self._budget = self._left = budget
        self._site_stores = functools.cache(lambda root: open_images([root]))
        self._encoded = functools.cache(_encoded)
        self._numbers: dict[tuple[ImageStore, str], int] = {}
        #: The pictures that were asked for, in order, and those that could not be read.
        self.asked: list[str] = []
        self.unreadable: set[str] = set()
        #: How many have only a small copy, and how often one was asked for when the page was full.
        self.small = self.crowded_out = 0

    @property
    def shown(self) -> int:
        return len(self._numbers)

    def get(
        self, name: str | None, origin: str | None = None, boxes: int = 0, *, minor: bool = False
    ) -> Thumbnail | None:
        """Each call is charged, since each use repeats the bytes.

        A picture on the page ``origin`` is also looked for in that page's site. A ``minor`` one is
        large only if all the others can be.
        """
        if not name:
            return None
        self.asked.append(name)
        stores = list(self._stores)
        if self._site and origin and (page := self._site.page_holding(origin)):
            stores += self._site_stores(self._site.pages[page].site)
        if not stores:
            return None
        if self._left < 0:
            self.crowded_out += 1
            return None
        first_side = _LARGE if self._has_room_for_large(minor) else _SMALL
        for store in stores:
            side = _REPEAT if (store, name) in self._numbers else first_side
            if address := self._encoded(store, name, side):
                self._left -= len(address) + _MARKUP_BYTES + boxes * _BOX_BYTES
                if self._left < 0:
                    self.crowded_out += 1
                    return None
                self.small += side == _SMALL
                return Thumbnail(address, self._numbers.setdefault((store, name), self.shown))
        self.unreadable.add(name)
        return None

    def _has_room_for_large(self, minor: bool) -> bool:
        later = self._expected[len(self.asked) :]
        new = len(set(later).difference(self.asked))
        kept = new * (_LARGE_BYTES if minor else _SMALL_BYTES) + (len(later) - new) * _REPEAT_BYTES
        return self._left - _LARGE_BYTES >= (kept if minor else min(kept, self._budget // 2))


def open_images(roots: Iterable[str | None]) -> list[ImageStore]:
    """The stores of manifests' images, without those that are out of reach."""
    stores = []
    for root in filter(None, dict.fromkeys(roots)):
        try:
            stores.append(ImageStore(Location.of(root)))
        except (InputError, OSError):
            log.warning(
                "The page shows no pictures from %s, which is out of reach. "
                "If they have moved, make the page again and give their folder as `images=`.",
                root,
            )
    return stores


def _encoded(store: ImageStore, name: str, side: int) -> str | None:
    try:
        data = store.read(name)[1]
    except (InputError, OSError):
        return None
    if data is None or isinstance(decoded := decode_reduced(data, side), str):
        return None
    decoded.pixels.thumbnail((side, side))
    webp = io.BytesIO()
    decoded.pixels.save(webp, "WEBP", quality=55, method=2)  # twice as fast as 4, and 4% larger
    return f"data:image/webp;base64,{base64.b64encode(webp.getvalue()).decode()}"
