"""A small language for runs of tokens, matched over a whole batch at once.

A pattern is a row of steps set apart by spaces, such as ``a|an JJ* [ NNS&!@units ] !POS``.

=============  ==============================================================================
``dog``        that word in any case; ``walk~`` also has its regular endings
``@colors``    a one-word entry of that list
``NNS``        a tag, or a `Trait`; ``^`` is a caption's edge or a sentence's end; ``_`` is any
``a|b``        either; ``a&b`` both; ``!a|b`` neither. ``&`` binds last
``? * +``      after a step: at most once, up to `MOST` times, once and up to `MOST` more
``[ ... ]``    the tokens to report, if not all of them
=============  ==============================================================================

Matching starts from the step with the fewest tokens in the batch and works outward, so a pattern
costs next to nothing where its words do not occur.
"""

from collections.abc import Iterable
from functools import cache, cached_property

import numpy as np

from capvet.ncam.text import wordlists
from capvet.ncam.text.arrays import Bools, Ints
from capvet.ncam.text.batch import Text
from capvet.ncam.text.spans import NOTHING, Finder, Spans
from capvet.ncam.text.traits import TAG_CODES, TAGS, Trait

MOST = 5

_REPEATS = {"?": (0, 1), "*": (0, MOST), "+": (1, MOST + 1)}
_SHORTHAND = {
    "^": "EDGE|STOP",
    "NOUN": "NN|NNS|NNP|NNPS",
    "PRESENT": "VBZ|VBP|MD",
    "MODIFIER": "JJ|JJR|JJS|VBN",
}


class _Choice:
    """Words, tags and traits, of which a token must have one, or with ``!`` none."""

    def __init__(self, source: str) -> None:
        self.negated = len(source) > 1 and source.startswith("!")
        atoms = source[self.negated :].split("|")
        atoms = [part for atom in atoms for part in _SHORTHAND.get(atom, atom).split("|")]
        words: set[str] = set()
        self.traits = 0
        for atom in atoms:
            if atom.startswith("@") and len(atom) > 1:
                words |= wordlists.words(atom[1:])
            elif not atom.isupper():
                words |= wordlists.spellings(atom)
            elif atom not in TAG_CODES:
                self.traits |= Trait[atom]
        self.keys = np.array([wordlists.key_of(word) for word in words], np.intp)
        self.tags = np.array([tag in atoms for tag in TAGS]) if TAG_CODES.keys() & atoms else None
        self.is_words = not (self.negated or self.traits) and self.tags is None

    @cached_property
    def _has_key(self) -> Bools:
        table = np.zeros(self.keys.max() + 2, bool)
        table[self.keys] = True
        return table

    def test(self, text: Text, at: Ints | slice) -> Bools:
        passed: Bools | np.bool_ = np.False_
        if len(self.keys):
            passed = self._has_key.take(text.key[at], mode="clip")
        if self.tags is not None:
            passed = passed | self.tags.take(text.tag[at])
        if self.traits:
            passed = passed | (text.traits[at] & self.traits != 0)
        return np.asarray(~passed if self.negated else passed)


_choice = cache(_Choice)


class Step:
    """The test for one token of a pattern."""

    def __init__(self, source: str) -> None:
        repeated = len(source) > 1 and source[-1] in _REPEATS
        self.least, self.most = _REPEATS[source[-1]] if repeated else (1, 1)
        source = source[: len(source) - repeated]
        self._choices = [
            _choice(part) for part in ("!EDGE" if source == "_" else source).split("&")
        ]

    def test(self, text: Text, at: Ints) -> Bools:
        """Which of the tokens pass. Positions beyond the batch count as edges."""
        at = np.minimum(np.maximum(at, 0), len(text) - 1)
        passed = self._choices[0].test(text, at)
        for choice in self._choices[1:]:
            passed &= choice.test(text, at)
        return passed

    def cost(self, text: Text) -> int:
        """About how much work `find` would be."""
        head = self._choices[0]
        return text.occurrences(head.keys) if head.is_words else len(text) // 8 + 1

    def find(self, text: Text) -> Ints:
        """Every token that passes, in no set order."""
        head, *rest = self._choices
        at = text.find(head.keys) if head.is_words else np.flatnonzero(head.test(text, slice(None)))
        for choice in rest:
            at = at[choice.test(text, at)]
        return at

    def count(self, text: Text) -> Ints:
        """How many tokens pass in each caption."""
        return text.count(self.find(text))


class Pattern:
    """One row of steps. Where no step is a plain set of words, the first reported one leads."""

    def __init__(self, source: str) -> None:
        parts = source.split()
        if "[" not in parts:
            parts = ["[", *parts, "]"]
        self._open, self._close = parts.index("["), parts.index("]") - 1
        self._steps = [Step(part) for part in parts if part not in ("[", "]")]
        single = [at for at, step in enumerate(self._steps) if (step.least, step.most) == (1, 1)]
        self._anchors = sorted(single, key=lambda at: at < self._open)

    def __call__(self, text: Text) -> Spans:
        cost, _, anchor = min(
            (self._steps[at].cost(text), rank, at) for rank, at in enumerate(self._anchors)
        )
        if not cost:
            return NOTHING
        # One column for each match so far. Row n is the position at which step n begins.
        at = self._steps[anchor].find(text)
        cuts = np.empty((len(self._steps) + 1, len(at)), np.intp)
        cuts[anchor], cuts[anchor + 1] = at, at + 1
        for index in (*range(anchor + 1, len(self._steps)), *range(anchor - 1, -1, -1)):
            cuts = self._extend(text, cuts, index, forward=index > anchor)
            if not cuts.shape[1]:
                return NOTHING
        cuts = cuts[:, (cuts[0] >= 0) & (cuts[-1] <= len(text))]
        cuts = cuts[:, text.row[cuts[0]] == text.row[cuts[-1] - 1]]
        return Spans(cuts[self._open], cuts[self._close] - 1)

    def _extend(self, text: Text, cuts: Ints, index: int, *, forward: bool) -> Ints:
        """Every way in which step ``index`` can follow, or precede, the matches so far."""
        step = self._steps[index]
        moving, fixed = (index + 1, index) if forward else (index, index + 1)
        cuts[moving] = cuts[fixed]
        found = [] if step.least else [cuts]
        for _ in range(step.most):
            cuts = cuts.compress(step.test(text, cuts[moving] - (not forward)), axis=1)
            cuts[moving] += 1 if forward else -1
            found.append(cuts)
            if not cuts.shape[1]:
                break
        return found[0] if len(found) == 1 else np.concatenate(found, axis=1)


class Phrases:
    """Finds any of many fixed phrases, by walking a trie one token at a time."""

    _STRIDE = 1 << 32

    def __init__(self, phrases: Iterable[wordlists.Phrase]) -> None:
        moves: dict[int, int] = {}  # a state and a key, packed, to the next state
        final = set()
        for phrase in phrases:
            state = 0
            for word in phrase:
                state = moves.setdefault(
                    state * self._STRIDE + wordlists.key_of(word), len(moves) + 1
                )
            final.add(state)
        self._moves = np.array(sorted(moves), np.int64)
        self._states = np.array([moves[move] for move in sorted(moves)], np.int64)
        self._final = np.isin(self._states, list(final))
        self._openers = self._moves[self._moves < self._STRIDE]

    def __call__(self, text: Text) -> Spans:
        first = at = text.find(self._openers)
        state = np.zeros(len(at), np.int64)
        found = []
        while len(at):
            move = state * self._STRIDE + text.key[at]
            index = np.minimum(np.searchsorted(self._moves, move), len(self._moves) - 1)
            alive = self._moves[index] == move
            first, at, index = first[alive], at[alive], index[alive]
            found.append(Spans(first, at)[self._final[index]])
            state, at = self._states[index], at + 1
        return Spans.union(found)


def _finder(source: str | Finder) -> Finder:
    if not isinstance(source, str):
        return source
    is_list = source.startswith("@") and source[1:].isidentifier()
    return Phrases(wordlists.phrases(source[1:])) if is_list else Pattern(source)


def match(*sources: str | Finder, unless: Iterable[str | Finder] = ()) -> Finder:
    """What any of ``sources`` finds, except where it touches what any of ``unless`` finds.

    A source is a pattern or a finder. A list's name on its own finds the list's phrases too.
    """
    finders, exceptions = [_finder(each) for each in sources], [_finder(each) for each in unless]

    def find(text: Text) -> Spans:
        found = Spans.union(finder(text) for finder in finders)
        if len(found) and exceptions:
            return found.outside(Spans.union(finder(text) for finder in exceptions))
        return found

    return find
