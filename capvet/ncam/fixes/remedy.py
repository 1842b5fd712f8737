"""What a remedy is: a function from the place of a finding to an edit, or to none."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from capvet.language import tokens
from capvet.language.arrays import Ints
from capvet.language.batch import Text
from capvet.language.traits import TAGS, Trait

#: How many characters an edit may reach on either side. It keeps the time linear in the text.
_BEFORE, _AFTER = 160, 600


class Edit(NamedTuple):
    """``new`` in place of ``caption[start:end]``."""

    start: int
    end: int
    new: str


class Site:
    """A finding in its caption. ``first``, ``last`` and each ``at`` are positions of tokens."""

    __slots__ = ("_tags", "_traits", "caption", "end", "first", "last", "start", "text")

    def __init__(self, text: Text, first: int, last: int) -> None:
        self.text, self.first, self.last = text, first, last
        self.caption = text.captions[text.row.item(first)]
        self.start: int = text.start.item(first)
        self.end: int = text.end.item(last)
        self._traits, self._tags = text.traits.data, text.tag.data  # quicker one at a time

    @property
    def words(self) -> str:
        """The text at fault."""
        return self.caption[self.start : self.end]

    @property
    def sentence(self) -> range:
        """The tokens of the sentence in which the finding starts."""
        starts, number = self.text.sentence_starts, self.text.sentence.item(self.first)
        first, end = starts.item(number), starts.item(number + 1)
        return range(first + self.has(Trait.EDGE, first), end - self.has(Trait.EDGE, end - 1))

    def word(self, at: int) -> str:
        """A token in lower case. A caption's edge is empty."""
        return "" if self.has(Trait.EDGE, at) else tokens.fold(self.text.source(at, at))

    def tag(self, at: int) -> str:
        """A token's part of speech."""
        return TAGS[self._tags[at if at < len(self._tags) else -1]]

    def has(self, traits: int, at: int) -> bool:
        """Whether a token has any of ``traits``. Beyond the batch there are only edges."""
        return self._traits[at if at < len(self._traits) else -1] & traits != 0

    def token_from(self, offset: int) -> int:
        """The first token that starts at or after a character, or else the closing edge."""
        row = self.text.row.item(self.first)
        first, close = self.text.opens.item(row) + 1, self.text.closes.item(row)
        return first + int(self.text.start[first:close].searchsorted(offset))

    def around(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        """The first match of ``pattern`` that overlaps the finding."""
        limit = self.end + _AFTER
        for found in pattern.finditer(self.caption, max(self.start - _BEFORE, 0), limit):
            if found.end() > self.start:
                # The pattern takes the limit for the caption's end.
                cut = limit < len(self.caption) and not self.caption[found.end() : limit].strip(
                    " .,"
                )
                return found if found.start() < self.end and not cut else None
        return None

    def edit(self, first: int, last: int, new: str = "") -> Edit:
        """``new`` in place of some tokens."""
        return Edit(self.text.start.item(first), self.text.end.item(last), new)

    def leaves(self, edit: Edit) -> int:
        """How many words the caption has outside ``edit``."""
        kept = f"{self.caption[: edit.start]} {self.caption[edit.end :]}".split()
        return sum(word[0].isalnum() for word in kept)


@dataclass(frozen=True)
class Remedy:
    """How a rule's fault is mended. A rule names one beside its pattern."""

    #: Gives None wherever it is not sure.
    edit: Callable[[Site], Edit | None]
    #: Whether the edit keeps the meaning, and so is made unasked.
    safe: bool
    #: Whether it is made for a nit too, or only where the guideline is violated.
    for_nits: bool = True
    #: Widens a batch of its edits, given their captions, to what the grammar asks beyond the span.
    follow: Callable[[Sequence[str], Sequence[Edit]], list[Edit]] | None = None


def propose(
    text: Text, first: Ints, last: Ints, remedies: Sequence[Remedy | None]
) -> tuple[Ints, Ints, list[str | None]]:
    """Each finding's ``start``, ``end`` and ``replacement``. A remedy may move the span."""
    start, end = text.start[first], text.end[last]
    replacements: list[str | None] = [None] * len(remedies)
    for index, remedy in enumerate(remedies):
        if remedy and (edit := remedy.edit(Site(text, first.item(index), last.item(index)))):
            start[index], end[index], replacements[index] = edit
    return start, end, replacements
