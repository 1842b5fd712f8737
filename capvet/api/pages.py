"""What the commands that write a page share."""

import contextlib
from collections.abc import Iterator, Sequence

from capvet.folders.location import Location
from capvet.report import is_replaceable
from capvet.schemas.errors import InputError
from capvet.schemas.paths import StrPath


@contextlib.contextmanager
def held_page(out: StrPath, folders: Sequence[Location]) -> Iterator[Location]:
    """The file for a page about ``folders``. Only an earlier page is replaced."""
    page = Location.of(out)
    if page.exists() and not is_replaceable(page):
        raise InputError(f"{page} exists and is not a capvet report. Choose another `out=`.")
    yield page


def pictures_at(images: StrPath) -> str:
    """The folder of a page's pictures, as a manifest would name it."""
    root = Location.of(images)
    if not root.exists():
        raise InputError(f"`images=` is {root}, which does not exist. Give the pictures' folder.")
    return root.uri
