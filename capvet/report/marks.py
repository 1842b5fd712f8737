"""Users' text on the page: kept short, made visible, and cut where its spans begin and end."""

import itertools
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from markupsafe import Markup

# Control characters, those that reorder the text around them, and halves of a character.
_UNPRINTABLE = re.compile(
    "[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]"
)


class Span(Protocol):
    """A finding or an edit."""

    @property
    def start(self) -> int: ...
    @property
    def end(self) -> int: ...


@dataclass(frozen=True)
class Piece:
    """A stretch of text in which no span begins or ends."""

    text: str
    #: The indices of the spans that it lies in.
    inside: tuple[int, ...]
    #: The indices of the spans that end with it.
    ends: tuple[int, ...]


def pieces(text: str, spans: Sequence[Span], *, mark_whole: bool = True) -> list[Piece]:
    """Cut ``text`` so that spans can be marked even where they overlap.

    An empty span gets an empty piece. Without ``mark_whole``, a span over the whole text is left
    out, since its mark would hide the others.
    """
    bounds = {
        index: (min(span.start, len(text)), min(span.end, len(text)))
        for index, span in enumerate(spans)
        if mark_whole or not covers_all(text, span)
    }
    cuts = {0, len(text), *itertools.chain.from_iterable(bounds.values())}
    gaps = {start for start, end in bounds.values() if start == end}
    result = []
    for left, right in itertools.pairwise(sorted([*cuts, *gaps])):
        inside = [
            index
            for index, (start, end) in bounds.items()
            if start <= left and right <= end and (start == end) == (left == right)
        ]
        ends = [index for index in inside if bounds[index][1] == right]
        result.append(Piece(text[left:right], tuple(inside), tuple(ends)))
    return result


def covers_all(text: str, span: Span) -> bool:
    """Whether a span leaves out no letter or digit of ``text``."""
    return not any(map(str.isalnum, text[: span.start] + text[span.end :]))


def clip(text: str, characters: int = 120) -> str:
    return text if len(text) <= characters else f"{text[: characters - 1]}…"


def visible(value: object) -> object:
    """Replaces what a browser would obey or drop. Every value in a template passes through it."""
    if isinstance(value, str) and not isinstance(value, Markup):
        return _UNPRINTABLE.sub("\ufffd", value)
    return value
