"""A batch of captions as flat arrays, with one element for each token."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any, TypeVar

import numpy as np

from capvet.language import wordlists
from capvet.language.arrays import Bools, Floats, Ints, Numbers, mix, ranges
from capvet.language.bits import Bits, pack, pack_positions, positions
from capvet.language.table import tokenize
from capvet.language.traits import Trait
from capvet.language.words import Word

_Result = TypeVar("_Result")


class Text:
    """What rules read. An ``at`` is an array of token positions; a row is a caption."""

    def __init__(self, captions: Sequence[str]) -> None:
        bounds, self.start, self._word, self._words = tokenize(captions)
        self.captions = captions
        self.rows = len(captions)
        #: The positions of the edge tokens before and after each caption.
        self.opens, self.closes = bounds[:-1], bounds[1:] - 1
        self.row = np.repeat(np.arange(self.rows), np.diff(bounds))
        self.end = self.start + self.field("length")
        self.key = self.field("key")
        self.tag = self.field("tag").astype(np.uint8)
        self.traits = self.field("traits")
        self.all_bits: Bits = (1 << len(self)) - 1
        #: Every token but the edge before each caption.
        self.inner_bits = self.all_bits ^ pack(self.flags(self.opens))
        self._word_bits: dict[wordlists.WordSet, Bits] = {}
        self._tag_bits: dict[int, Bits] = {}
        self._trait_bits: dict[Trait, Bits] = {}
        self._results: dict[Callable[[Text], Any], Any] = {}

    def __len__(self) -> int:
        return len(self.row)

    def once(self, work: Callable[["Text"], _Result]) -> _Result:
        """``work(self)``, kept until a tag or a trait changes. The caller must not alter it."""
        if work not in self._results:
            self._results[work] = work(self)
        return self._results[work]

    def field(self, name: str, at: Ints | None = None) -> Ints:
        """A field of `Word`, for the given tokens or for all."""
        return self._words[Word._fields.index(name)].take(
            self._word if at is None else self._word[at]
        )

    def has(self, traits: int, at: Ints | None = None) -> Bools:
        """Which tokens have any of ``traits``."""
        return (self.traits if at is None else self.traits[at]) & int(traits) != 0

    def where(self, traits: int) -> Ints:
        """The tokens that have any of ``traits``."""
        return np.flatnonzero(self.has(traits))

    def flags(self, *ats: Ints) -> Bools:
        """For each token, whether it is among the given ones."""
        flags = np.zeros(len(self), bool)
        for at in ats:
            flags[at] = True
        return flags

    def mark(self, trait: Trait, which: Ints | Bools) -> None:
        """Give tokens a trait that depends on where they stand."""
        self.traits[which.nonzero()[0] if which.dtype == bool else which] |= int(trait)
        self._results.clear()
        self._trait_bits.pop(trait, None)

    def unmark(self, trait: Trait, at: Ints) -> None:
        """Take a trait from tokens."""
        self.traits[at] &= ~int(trait)
        self._results.clear()
        self._trait_bits.pop(trait, None)

    def retag(self, tag: int, tokens: Bits) -> None:
        """Change the tag of some tokens."""
        if tokens:
            at = positions(tokens)
            for stale in (tag, *np.bincount(self.tag[at]).nonzero()[0].tolist()):
                self._tag_bits.pop(stale, None)
            self.tag[at] = tag
            self._results.clear()

    def set_tags(self, tags: Sequence[int]) -> None:
        """Replace every token's tag."""
        self.tag[:] = tags
        self._tag_bits.clear()
        self._results.clear()

    def count(self, at: Ints) -> Ints:
        """How many of the tokens fall in each caption."""
        return np.bincount(self.row[at], minlength=self.rows)

    def total(self, at: Ints, values: Numbers) -> Floats:
        """The sum, for each caption, of one value for each of the tokens."""
        return np.bincount(self.row[at], values, minlength=self.rows).astype(float)

    def share(self, at: Ints) -> Floats:
        """The number of the tokens in each caption, over its number of words."""
        return self.count(at) / np.maximum(self.word_count, 1)

    def running(self, flags: Bools) -> Ints:
        """For each token, how many flagged tokens its caption has up to and including it."""
        total = np.cumsum(flags)
        return total - total[self.opens][self.row]

    def in_sentence(self, at: Ints) -> Ints:
        """How many of the tokens fall in each sentence, by its number in `sentence`."""
        return np.bincount(self.sentence[at], minlength=self.sentence[-1] + 1)

    def in_rows(self, at: Ints) -> Bools:
        """For each caption, whether it holds one of the tokens."""
        return self.count(at) > 0

    def source(self, first: int, last: int) -> str:
        """The caption's own text from one token to another."""
        return self.captions[self.row[first]][self.start[first] : self.end[last]]

    @cached_property
    def words(self) -> Ints:
        """The tokens that are words or numbers."""
        return self.where(Trait.WORD)

    @cached_property
    def content(self) -> Ints:
        """The nouns, verbs, adjectives and adverbs that carry meaning."""
        return self.where(Trait.CONTENT)

    @cached_property
    def word_count(self) -> Ints:
        """For each caption."""
        return self.count(self.words)

    @cached_property
    def content_count(self) -> Ints:
        """For each caption."""
        return self.count(self.content)

    @cached_property
    def is_title(self) -> Bools:
        """For each caption: whether nearly every word has a capital."""
        return self.has(Trait.TITLE, self.opens)

    @cached_property
    def echoes(self) -> tuple[Ints, Ints]:
        """Each content word whose stem its caption has used before, and the last such use."""
        stems = mix(self.field("stem", self.content), self.row[self.content])
        order = np.argsort(stems, kind="stable")
        same = np.flatnonzero(stems[order[1:]] == stems[order[:-1]])
        later, earlier = self.content[order[same + 1]], self.content[order[same]]
        in_order = np.argsort(later)
        return later[in_order], earlier[in_order]

    @cached_property
    def sentence(self) -> Ints:
        """For each token, a number that its sentence alone has in the batch."""
        opens = self.has(Trait.FIRST)
        opens[self.opens] = True
        return np.cumsum(opens)

    @cached_property
    def sentence_words(self) -> Ints:
        """The number of words in each sentence."""
        return self.in_sentence(self.words)

    @cached_property
    def sentence_content(self) -> Ints:
        """The number of content words in each sentence."""
        return self.in_sentence(self.content)

    @cached_property
    def _by_key(self) -> tuple[Ints, Ints, Ints]:
        """The tokens sorted by key, and where each key's run starts and how long it is."""
        counts = np.bincount(self.key, minlength=len(wordlists.KEYS))
        narrow = self.key.astype(np.min_scalar_type(len(counts)))  # 16 bits get a radix sort
        return np.argsort(narrow, kind="stable"), np.cumsum(counts) - counts, counts

    def word_bits(self, words: wordlists.WordSet) -> Bits:
        """The tokens that are one of ``words``, found without a pass over the others."""
        if words not in self._word_bits:
            order, starts, counts = self._by_key
            keys = words.keys[counts.take(words.keys) > 0]
            self._word_bits[words] = len(keys) and pack_positions(
                order.take(ranges(starts[keys], counts[keys])), len(self)
            )
        return self._word_bits[words]

    def tag_bits(self, tag: int) -> Bits:
        """The tokens that have a tag."""
        if tag not in self._tag_bits:
            self._tag_bits[tag] = pack(self.tag == tag)
        return self._tag_bits[tag]

    def trait_bits(self, trait: Trait) -> Bits:
        """The tokens that have a trait."""
        if trait not in self._trait_bits:
            self._trait_bits[trait] = pack(self.has(trait))
        return self._trait_bits[trait]
