"""A caption cut into words, and what an image's captions say is in it."""

from __future__ import annotations

import itertools
import re
import sys
from array import array
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from capvet.negatives.inflect import cased_like
from capvet.negatives.tables import Tables

_TOKEN = re.compile(r"\w+(?:[-'’]\w+)*|[^\w\s]")
_QUOTE = re.compile('["“”]')
_PARTS = re.compile(r"[- ]|['’]s?")

#: These say nothing of an image unless with their noun, which ``Scene.relates`` looks at.
_IN_EVERY_CAPTION = frozenset(["on", "in"])
#: Of an image with very many captions, only so many are searched one by one.
_MOST_SEARCHED = 50


class Change(NamedTuple):
    """The word at an index gives way to ``new``."""

    at: int
    new: str
    #: How many words before it go with it, and the phrase that then comes in, ending in ``new``.
    lead: int = 0
    phrase: str = ""


class Edit(NamedTuple):
    """One replacement, placed in the edited caption."""

    start: int
    end: int
    old: str
    new: str


@dataclass(frozen=True, slots=True)
class Sentence:
    """A caption's words and marks in lower case. A phrase of the tables is one word."""

    text: str
    words: tuple[str, ...]
    #: The start and the end of each word in turn.
    bounds: Sequence[int]

    @classmethod
    def of(cls, text: str, tables: Tables) -> Sentence:
        spans = [token.span() for token in _TOKEN.finditer(text)]
        words = [text[start:end].lower() for start, end in spans]
        at = 0
        while at < len(words) - 1:
            for phrase in tables.phrases.get((words[at], words[at + 1]), ()):
                if words[at : (end := at + len(phrase))] == phrase:
                    words[at:end], spans[at:end] = (
                        [" ".join(phrase)],
                        [(spans[at][0], spans[end - 1][1])],
                    )
                    break
            at += 1
        bounds = array("i", itertools.chain.from_iterable(spans))
        return cls(text, tuple(map(sys.intern, words)), bounds)

    def word(self, index: int) -> str:
        """The word at ``index``; a full stop beyond either end."""
        return self.words[index] if 0 <= index < len(self.words) else "."

    def is_literal(self, index: int) -> bool:
        """Whether a word is quoted or part of a name, and so not about what the picture shows."""
        start, end = self.bounds[2 * index : 2 * index + 2]
        after_first = self.text[max(start, 1) : end]
        quotes = len(_QUOTE.findall(self.text, 0, start))
        return after_first != after_first.lower() or quotes % 2 == 1

    def phrase(self, first: int, last: int) -> str:
        """The text from one word to another, in lower case."""
        return self.text[self.bounds[2 * first] : self.bounds[2 * last + 1]].lower()

    def edited(self, changes: Iterable[Change]) -> tuple[str, tuple[Edit, ...]]:
        """The caption with ``changes`` made, and where they stand in it."""
        text, edits, done = "", [], 0
        for at, word, lead, phrase in sorted(changes):
            start, end = self.bounds[2 * (at - lead)], self.bounds[2 * at + 1]
            old = self.text[start:end]
            new = cased_like(old, phrase or word)
            text += self.text[done:start]
            edits.append(Edit(len(text), len(text) + len(new), old, new))
            text, done = text + new, end
        return text + self.text[done:], tuple(edits)


@dataclass(frozen=True, slots=True)
class Scene:
    """What is known of one image, from all its captions and its annotated objects."""

    sentences: tuple[Sentence, ...]
    #: The keys of the words that are used of it.
    said: frozenset[str]
    #: Those, and the keys of whatever they suggest is there too.
    likely: frozenset[str]
    #: How many of each class the annotations have, by key.
    counted: dict[str, int]

    @classmethod
    def of(cls, sentences: Sequence[Sentence], objects: Sequence[str], tables: Tables) -> Scene:
        words = {word for sentence in sentences for word in sentence.words}.union(objects)
        parts = {part for word in words if not word.isalpha() for part in _PARTS.split(word)}
        said = frozenset(map(tables.key, words | parts)) - _IN_EVERY_CAPTION
        likely = frozenset().union(*map(tables.suggested_by, said))
        counted = {tables.key(name): objects.count(name) for name in set(objects)}
        return cls(tuple(sentences[:_MOST_SEARCHED]), said, likely, counted)

    def admits(self, key: str, tables: Tables) -> bool:
        """Whether the word with this key would be false here, and would make sense."""
        return key not in self.likely and not (
            key in tables.needs and tables.needs[key].isdisjoint(self.said)
        )

    def relates(self, prepositions: Collection[str], landmark: str) -> bool:
        """Whether a caption has one of ``prepositions`` shortly before ``landmark``."""
        return any(
            word in prepositions and landmark in sentence.words[at + 1 : at + 6]
            for sentence in self.sentences
            if landmark in sentence.words
            for at, word in enumerate(sentence.words)
        )
