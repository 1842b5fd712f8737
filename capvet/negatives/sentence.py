"""A caption cut into words, and what an image's captions say is in it."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from capvet.negatives.inflect import cased_like
from capvet.negatives.tables import Tables

_TOKEN = re.compile(r"\w+(?:[-'’]\w+)*|[^\w\s]")
_PARTS = re.compile(r"[- ]|['’]s?")

#: The index of a word, and what takes its place.
Change = tuple[int, str]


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
    spans: tuple[tuple[int, int], ...]

    @classmethod
    def of(cls, text: str, tables: Tables) -> Sentence:
        found = list(_TOKEN.finditer(text))
        tokens = [token[0].lower() for token in found]
        words, spans, at = [], [], 0
        while at < len(tokens):
            length = 1
            for phrase in tables.phrases.get(tokens[at], ()):
                if tokens[at : at + len(phrase)] == phrase:
                    length = len(phrase)
                    break
            words.append(" ".join(tokens[at : at + length]))
            spans.append((found[at].start(), found[at + length - 1].end()))
            at += length
        return cls(text, tuple(words), tuple(spans))

    def word(self, index: int) -> str:
        """The word at ``index``; a full stop beyond either end."""
        return self.words[index] if 0 <= index < len(self.words) else "."

    def is_literal(self, index: int) -> bool:
        """Whether a word is quoted or part of a name, and so not about what the picture shows."""
        start, end = self.spans[index]
        after_first = self.text[max(start, 1) : end]
        quotes = sum(self.text.count(mark, 0, start) for mark in '"“”')
        return after_first != after_first.lower() or quotes % 2 == 1

    def edited(self, changes: Iterable[Change]) -> tuple[str, tuple[Edit, ...]]:
        """The caption with ``changes`` made, and where they stand in it."""
        text, edits, done = "", [], 0
        for index, word in sorted(changes):
            start, end = self.spans[index]
            old = self.text[start:end]
            new = cased_like(old, word)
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
        said = frozenset(map(tables.key, words | parts))
        likely = frozenset().union(*map(tables.suggested_by, said))
        counted = {tables.key(name): objects.count(name) for name in set(objects)}
        return cls(tuple(sentences), said, likely, counted)

    def rules_out(self, word: str, tables: Tables) -> bool:
        """Whether bringing ``word`` in might leave a caption true, or makes no sense here."""
        key = tables.key(word)
        needed = tables.needs.get(key)
        return key in self.likely or (needed is not None and needed.isdisjoint(self.said))
