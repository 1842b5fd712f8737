"""Users' text on the page: kept short, made visible, and cut where its spans begin and end."""

import itertools
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from markupsafe import Markup

# Control characters, those that reorder the text around them, and halves of a character.
_UNPRINTABLE = re.compile(
    "[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]"
)


@dataclass(frozen=True)
class TextSegment:
    """A stretch of text in which no span begins or ends."""

    text: str
    #: The numbers of the spans that it lies in.
    inside: tuple[int, ...]
    #: The numbers of the spans that end with it.
    ends: tuple[int, ...]
    #: Whether it lies in a doubted claim, and the letters of those that end with it.
    is_doubted: bool = False
    letters: tuple[str, ...] = ()


def pieces(
    text: str, spans: Iterable[tuple[int, int, int]], doubts: Sequence[tuple[int, int, str]] = ()
) -> list[TextSegment]:
    """Cut ``text`` so that spans can be marked even where they overlap.

    A span is a start, an end and a number, which others may share. An empty one, which shows
    where something is missing, gets an empty piece. A doubt has a letter for a number.
    """
    within = [(min(start, len(text)), min(end, len(text)), number) for start, end, number in spans]
    cuts = {0, len(text), *(edge for start, end, _ in within for edge in (start, end))}
    cuts |= {min(edge, len(text)) for start, end, _ in doubts for edge in (start, end)}
    gaps = {start for start, end, _ in within if start == end}
    waiting, begun, result = sorted(within, reverse=True), [], []
    for left, right in itertools.pairwise(sorted([*cuts, *gaps])):
        while waiting and waiting[-1][0] <= left:
            begun.append(waiting.pop())
        begun = [span for span in begun if right <= span[1]]
        around = [(end, n) for start, end, n in begun if (start == end) == (left == right)]
        inside = sorted({number for _, number in around})
        ends = sorted({number for end, number in around if end == right})
        over = [(end, letter) for start, end, letter in doubts if start <= left < right <= end]
        letters = tuple(sorted({letter for end, letter in over if end == right}))
        piece = TextSegment(text[left:right], tuple(inside), tuple(ends), bool(over), letters)
        result.append(piece)
    return result


def numbered(spans: Iterable[tuple[int, int]]) -> list[tuple[int, int, int]]:
    """The spans, each with its place among them."""
    return [(start, end, number) for number, (start, end) in enumerate(spans)]


def clip(text: str, characters: int = 120) -> str:
    return text if len(text) <= characters else f"{text[: characters - 1]}…"


def visible(value: object) -> object:
    """Replaces what a browser would obey or drop. Every value in a template passes through it."""
    if isinstance(value, str) and not isinstance(value, Markup):
        return _UNPRINTABLE.sub("\ufffd", value)
    return value
