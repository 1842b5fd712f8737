"""A small language for runs of tokens, matched over a whole batch at once.

A pattern is a row of steps set apart by spaces, such as ``a|an JJ* [ NNS&!@units ] !POS``.
`capvet.language.steps` says how one step is written.

=============  ==============================================================================
``? * +``      after a step: at most once, up to `MOST` times, once and up to `MOST` more
``[ ... ]``    the tokens to report, if not all of them but a leading edge
=============  ==============================================================================

A match is a few shifts and intersections of bits around its rarest step, and never backtracks.
"""

import operator
from collections.abc import Callable, Collection, Iterable, Iterator
from functools import cache, reduce
from typing import NamedTuple, TypeVar

import numpy as np

from capvet.language import wordlists
from capvet.language.arrays import Ints
from capvet.language.batch import Text
from capvet.language.bits import Bits, Wide, around, narrowed, positions, widened
from capvet.language.spans import NOTHING, Finder, Spans
from capvet.language.steps import PatternError, Step

__all__ = ["MOST", "Pattern", "PatternError", "Phrases", "Step", "match"]

MOST = 5
#: A match then lies within one element of bits on either side of any of its tokens.
_LONGEST = 64
#: Up to so many elements of bits, Python's integers are quicker than arrays.
_NARROW = 400

_Set = TypeVar("_Set", int, Wide)

_REPEATS = {"?": (0, 1), "*": (0, MOST), "+": (1, MOST + 1)}


class _Slot(NamedTuple):
    """A place in a pattern for one token. A repeated step takes several."""

    step: Step
    optional: bool
    reported: bool


def _parts(source: str) -> list[str]:
    """The steps of a pattern, with the brackets that say what it reports."""
    parts = source.split()
    if "[" not in parts and "]" not in parts:
        lead = parts[:1] in (["^"], ["EDGE"])
        parts = [*parts[:lead], "[", *parts[lead:], "]"]
    if [part for part in parts if part in ("[", "]")] != ["[", "]"]:
        raise PatternError(f"`{source}` needs one [ and then one ], each between spaces.")
    if parts.index("]") == parts.index("[") + 1:
        raise PatternError(f"`{source}` reports nothing. Put a step between [ and ].")
    needed = [part for part in parts if part not in ("[", "]") and part[-1] not in "?*"]
    if "EDGE" in needed[1:-1]:
        raise PatternError(f"`{source}` never matches: EDGE can only be the first or last step.")
    return parts


def _slots(source: str) -> Iterator[_Slot]:
    reported = False
    for part in _parts(source):
        if part in ("[", "]"):
            reported = part == "["
            continue
        repeated = len(part) > 1 and part[-1] in _REPEATS and part[-2] != "\\"
        least, most = _REPEATS[part[-1]] if repeated else (1, 1)
        step = Step(part[:-1] if repeated else part)
        yield from (_Slot(step, count >= least, reported) for count in range(most))


class Pattern:
    """One row of steps. Matches of several tokens that touch are reported as one."""

    def __init__(self, source: str) -> None:
        self.source = source
        self._slots = list(_slots(source))
        if len(self._slots) > _LONGEST:
            raise PatternError(f"`{source}` can match more than {_LONGEST} tokens. Shorten it.")
        self._needed = [slot.step for slot in self._slots if not slot.optional]
        self._unreported = [slot.reported for slot in self._slots].index(True)
        self._is_single = sum(slot.reported for slot in self._slots) == 1

    def find(self, text: Text) -> Ints:
        """The tokens that some match reports."""
        rarest = min(self._needed, key=lambda step: step.extent(text), default=None)
        if rarest is not None and not rarest.extent(text):
            return NOTHING.first
        near = around(text.all_bits if rarest is None else rarest.bits(text))
        if len(near) > _NARROW:
            return positions(self._match(Wide, text).bits)
        found = positions(widened(self._match(lambda bits: narrowed(bits, near), text), len(near)))
        return near.take(found >> 6) << 6 | found & 63

    def _match(self, part: Callable[[Bits], _Set], text: Text) -> _Set:
        """Within a ``part`` of the batch."""
        # Forward: the tokens that each slot can take, given the slots before it.
        takes: list[_Set] = []
        step, inner = self._slots[0].step, part(text.inner_bits)
        reached, passing = part(text.all_bits), part(step.bits(text))
        for slot in self._slots:
            if slot.step is not step:
                step, passing = slot.step, part(slot.step.bits(text))
            # Only a match's first token may open a caption, so no match spans two.
            takes.append(taken := reached & passing & inner if takes else passing)
            if not (slot.optional or taken):
                return taken
            reached = taken << 1 | reached if slot.optional else taken << 1
        # Backward: keep those from which the rest of the pattern can be finished.
        reported = []
        for slot in reversed(self._slots[self._unreported :]):
            kept = takes.pop() & reached >> 1
            reported += [kept] * slot.reported
            reached = kept | reached if slot.optional else kept
        return reduce(operator.or_, reported)

    def __call__(self, text: Text) -> Spans:
        found = self.find(text)
        if not len(found):
            return NOTHING
        if self._is_single:
            return Spans.at(found)
        apart = found[1:] > found[:-1] + 1
        return Spans(found[np.append(True, apart)], found[np.append(apart, True)])


class Phrases:
    """Finds any of many fixed phrases, by walking a trie one token at a time."""

    _STRIDE = 1 << 32

    def __init__(self, phrases: Collection[wordlists.Phrase]) -> None:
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
        self._final = np.array([moves[move] in final for move in sorted(moves)])
        longer = [phrase for phrase in phrases if len(phrase) > 1]
        self._whole, self._first, self._second = (
            wordlists.word_set(frozenset(words))
            for words in (
                (phrase[0] for phrase in phrases if len(phrase) == 1),
                (phrase[0] for phrase in longer),
                (phrase[1] for phrase in longer),
            )
        )

    def __call__(self, text: Text) -> Spans:
        promising = text.word_bits(self._first) & (Wide(text.word_bits(self._second)) >> 1).bits
        first = at = positions(promising | text.word_bits(self._whole))
        state = np.zeros(len(at), np.int64)
        found = []
        while len(at):
            move = state * self._STRIDE + text.field("key", at)
            index = np.minimum(np.searchsorted(self._moves, move), len(self._moves) - 1)
            alive = self._moves[index] == move
            first, at, index = first[alive], at[alive], index[alive]
            found.append(Spans(first, at)[self._final[index]])
            state, at = self._states[index], at + 1
        return Spans.union(found)


@cache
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
        found = Spans.union(map(text.once, finders))
        if len(found) and exceptions:
            return found[~found.touches(Spans.union(map(text.once, exceptions)))]
        return found

    return lambda text: text.once(find)
