"""A caption's doubted claims, each with a letter that ties its words to its note and its box."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from string import ascii_uppercase

from capvet.report.pages.marks import TextSegment, numbered, pieces
from capvet.report.summaries.examples import Row, shortened
from capvet.report.summaries.excerpts import Span
from capvet.schemas.columns.details import Box, CheckedClaim
from capvet.schemas.results.score_summary import ShownDetails


@dataclass(frozen=True)
class Doubt:
    """The claims of a caption that say the same, the weakest first."""

    letter: str
    words: str
    claims: list[CheckedClaim]


@dataclass(frozen=True)
class CheckedCaption:
    """A caption's marked text, and what the detail check found in it."""

    pieces: list[TextSegment]
    doubts: list[Doubt]
    details: ShownDetails


@dataclass(frozen=True)
class LabelledBox:
    """A box to draw over a picture."""

    label: str
    box: Box
    is_doubted: bool


def checked(
    text: str,
    details: ShownDetails,
    spans: Iterable[tuple[int, int, int]] = (),
    letters_used: int = 0,
) -> CheckedCaption:
    """Mark the doubts beside the other ``spans``. Captions of one picture share the alphabet."""
    alike = defaultdict(list)
    for claim in details.doubts:
        alike[claim.kind, text[claim.start : claim.end].lower(), claim.seen].append(claim)
    doubts = [
        Doubt(_letter(number), text[claims[0].start : claims[0].end], claims)
        for number, claims in enumerate(alike.values(), letters_used)
    ]
    lettered = [(each.start, each.end, doubt.letter) for doubt in doubts for each in doubt.claims]
    return CheckedCaption(pieces(text, spans, lettered), doubts, details)


def checked_row(row: Row, marked: Sequence[Span] = (), letters_used: int = 0) -> CheckedCaption:
    """As `checked`, from a row's own columns. A long caption is cut to what is marked."""
    excerpt, details = shortened(row, marked)
    spans = numbered(excerpt.moved(*span) for span in marked)
    return checked(excerpt.text, details, spans, letters_used)


def outlines(captions: Sequence[CheckedCaption]) -> list[LabelledBox]:
    """The boxes of one picture's captions, each once. The doubted ones come last, to lie on top."""
    letters = defaultdict[Box, dict[str, None]](dict)
    for doubt in (doubt for caption in captions for doubt in caption.doubts):
        for box in filter(None, (claim.box for claim in doubt.claims)):
            letters[box][doubt.letter] = None
    confirmed = {box: words for each in captions for words, box in each.details.confirmed.items()}
    return [
        *(LabelledBox(words, box, False) for box, words in confirmed.items() if box not in letters),
        *(LabelledBox(" ".join(own), box, True) for box, own in letters.items()),
    ]


def _letter(number: int) -> str:
    """A to Z, and then A2 to Z2."""
    turn, place = divmod(number, len(ascii_uppercase))
    return ascii_uppercase[place] + (str(turn + 1) if turn else "")
