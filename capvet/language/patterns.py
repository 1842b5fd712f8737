"""A small language for runs of tokens, matched over a whole batch at once.

A pattern is a row of steps set apart by spaces, such as ``a|an JJ* [ NNS&!@units ] !POS``.
`capvet.language.steps` says how one step is written.

=============  ==============================================================================
``? * +``      after a step: at most once, up to `MOST` times, once and up to `MOST` more
``[ ... ]``    the tokens to report, if not all of them but a leading edge
=============  ==============================================================================

A match is a few shifts and intersections of bits around its rarest steps, and never backtracks.
"""

import itertools
import operator
from collections.abc import Callable, Collection, Iterable, Iterator
from functools import cache, reduce
from typing import NamedTuple

import numpy as np

from capvet.language import wordlists
from capvet.language.arrays import Ints
from capvet.language.batch import Text
from capvet.language.bits import Bits, Windows, earlier, positions
from capvet.language.spans import NOTHING, Finder, Spans
from capvet.language.steps import PatternError, Step

__all__ = ["MOST", "Pattern", "PatternError", "Phrases", "Step", "match"]

MOST = 5
#: A match, and the token after it, then lie within one of the `Windows`.
_LONGEST = 63
#: A run in so few elements of bits is rare enough.
_FEW = 200
_ONE = np.uint64(1)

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


def _runs(slots: list[_Slot]) -> list[range]:
    """The stretches of slots with none optional. Every match has each as adjacent tokens."""
    groups = itertools.groupby(range(len(slots)), lambda index: slots[index].optional)
    runs = [list(run) for optional, run in groups if not optional]
    return sorted((range(run[0], run[-1] + 1) for run in runs), key=len, reverse=True)


class Pattern:
    """One row of steps. Matches of several tokens that touch are reported as one."""

    def __init__(self, source: str) -> None:
        self.source = source
        self._slots = list(_slots(source))
        if len(self._slots) > _LONGEST:
            raise PatternError(f"`{source}` can match more than {_LONGEST} tokens. Shorten it.")
        self._runs = _runs(self._slots)
        self._reported = [index for index, slot in enumerate(self._slots) if slot.reported]

    def find(self, text: Text) -> Ints:
        """The tokens that some match reports."""
        run, bits = self._rarest_run(text)
        if bits is None:
            return NOTHING.first
        starts = positions(bits)
        if len(run) == len(self._slots) and len(self._reported) == 1:
            if len(run) > 1:
                starts = starts[text.row.take(starts) == text.row.take(starts + run[-1])]
            return starts + self._reported[0]
        windows = Windows(np.maximum(starts - run.start, 0))
        found = self._match(windows, text)
        return NOTHING.first if found is None else windows.positions(found)

    def _rarest_run(self, text: Text) -> tuple[range, Bits | None]:
        """A run that seldom occurs, and the tokens at which it does, or None if it never does."""
        rarest, fewest = (range(0), text.all_bits), len(text)
        for run in self._runs:
            bits = self._slots[run.start].step.bits(text)
            for place, index in enumerate(run[1:], 1):
                if not np.count_nonzero(bits):
                    break
                bits = bits & earlier(self._slots[index].step.bits(text), place)
            if not (count := int(np.count_nonzero(bits))):
                return run, None
            if count < fewest:
                rarest, fewest = (run, bits), count
            if count <= _FEW:
                break
        return rarest

    def _match(self, windows: Windows, text: Text) -> Bits | None:
        """The reported tokens in each window."""
        # Forward: the tokens that each slot can take, given the slots before it.
        first = self._slots[0]
        takes = [windows(first.step.bits(text))]
        reached = takes[0] << _ONE
        if first.optional:
            reached |= windows(text.all_bits)
        # Only a match's first token may open a caption, so no match spans two.
        inner = windows(text.inner_bits)
        step, passing = first.step, takes[0] & inner
        for slot in self._slots[1:]:
            if slot.step is not step:
                step, passing = slot.step, windows(slot.step.bits(text)) & inner
            takes.append(taken := reached & passing)
            if not (slot.optional or np.count_nonzero(taken)):
                return None
            reached = taken << _ONE | reached if slot.optional else taken << _ONE
        # Backward: keep those from which the rest of the pattern can be finished.
        reported = []
        for slot in reversed(self._slots[self._reported[0] :]):
            kept = takes.pop() & reached >> _ONE
            reported += [kept] * slot.reported
            reached = kept | reached if slot.optional else kept
        return reduce(operator.or_, reported)

    def __call__(self, text: Text) -> Spans:
        found = self.find(text)
        if not len(found):
            return NOTHING
        if len(self._reported) == 1:
            return Spans.at(found)
        return Spans.parted(found, found, found[1:] > found[:-1] + 1)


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
        promising = text.word_bits(self._first) & earlier(text.word_bits(self._second), 1)
        first = at = positions(promising)
        state = np.zeros(len(at), np.int64)
        found = [Spans.at(positions(text.word_bits(self._whole)))]
        while len(at):
            move = state * self._STRIDE + text.field("key", at)
            index = np.minimum(np.searchsorted(self._moves, move), len(self._moves) - 1)
            (alive,) = (self._moves[index] == move).nonzero()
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
