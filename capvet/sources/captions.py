"""The captions in a cell: one, a list, a conversation's answers, or Data-Juicer's chunks."""

import re
from collections.abc import Sequence
from typing import Any, Literal

from capvet.sources.cells import listed, text_of
from capvet.sources.headers import mostly
from capvet.sources.names import find_column

#: What a column's cells of text are: captions, lists that were printed, or chunks with tokens.
Form = Literal["plain", "printed", "juicer"]

_END_OF_CHUNK, _IMAGE_TOKEN = "<|__dj__eoc|>", "<__dj__image>"
_TOKEN = re.compile(r"\s*<__dj__\w+>\s*")
_ANSWERERS = ("gpt", "assistant", "model")


def form_of(cells: Sequence[Any]) -> Form:
    """From a column's first cells."""
    texts = [cell for cell in cells if isinstance(cell, str) and cell]
    if any(_END_OF_CHUNK in text or _IMAGE_TOKEN in text for text in texts):
        return "juicer"
    return "printed" if mostly(lambda text: listed(text) is not None, texts) else "plain"


def items_in(cell: object, form: Form) -> list[Any]:
    """A cell's captions, still unchecked. No caption is one missing one, to keep its record."""
    if isinstance(cell, str) and form == "juicer":
        return [_TOKEN.sub(" ", chunk).strip() for chunk in _chunks(cell)]
    if isinstance(cell, str) and form == "printed" and (items := listed(cell)) is not None:
        cell = items
    if not isinstance(cell, list):
        return [cell]
    if all(map(_speaker, cell)) and any(map(_said, cell)):
        cell = [_said(turn) for turn in cell if _speaker(turn) in _ANSWERERS]
    return cell or [None]


def paired(cell: object, images: object, form: Form) -> list[tuple[Any, Any]]:
    """Each of a cell's captions with its image, of which a record may have a list."""
    items = items_in(cell, form)
    names = [_named(each, "image") for each in (images if isinstance(images, list) else [images])]
    if isinstance(cell, str) and form == "juicer" and _IMAGE_TOKEN in cell:
        tokens = [chunk.count(_IMAGE_TOKEN) for chunk in _chunks(cell)]  # each is the next image
        places = [sum(tokens[:i]) if own else len(names) for i, own in enumerate(tokens)]
        names = [names[place] if place < len(names) else None for place in places]
    elif len(names) != len(items):
        names = (names[:1] or [None]) * len(items)
    return list(zip(items, names, strict=True))


def caption_of(item: object) -> str | None:
    """Raises ValueError with the reason why an item is no caption."""
    item = _named(item, "caption")
    if isinstance(item, dict | list):
        raise ValueError("the caption is not text")
    text = text_of(item)
    try:
        (text or "").encode()
    except UnicodeEncodeError as error:
        raise ValueError("the caption is not valid Unicode") from error
    return text


def _named(cell: object, role: str) -> object:
    """A value may be an object that holds it, as in ``{"path": "a.jpg"}``."""
    if isinstance(cell, dict) and (key := find_column(role, cell)):
        return cell[key]
    return cell


def _chunks(text: str) -> list[str]:
    return [chunk for chunk in text.split(_END_OF_CHUNK) if chunk.strip()] or [""]


def _speaker(turn: object) -> str | None:
    return str(turn.get("from", turn.get("role", ""))).lower() if isinstance(turn, dict) else None


def _said(turn: dict[str, Any]) -> object:
    said = turn.get("value", turn.get("content"))
    if isinstance(said, list):
        return "\n".join(str(p["text"]) for p in said if isinstance(p, dict) and p.get("text"))
    return said
