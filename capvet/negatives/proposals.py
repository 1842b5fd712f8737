"""Every edit of a block's captions that is false of its image and reads like the corpus."""

import itertools
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from typing import NamedTuple

from capvet.negatives.block import Positive
from capvet.negatives.sentence import Change, Sentence
from capvet.negatives.slots import Candidate, Opening, openings, replaced
from capvet.negatives.swaps import swaps
from capvet.negatives.tables import Tables

#: Whether these are English depends on the words around them, which no table can list. So the
#: new word must be found with the same anchor in some caption of the block, unless its group
#: names the neighbours that it fits.
_NEED_PRECEDENT = ("object", "position", "action")
#: Bounds the work on a long description.
_MOST_PER_CAPTION = 60


class Proposal(NamedTuple):
    """A candidate. Sorted, those that make the same exchange lie together."""

    old: str
    new: str
    anchor: str
    #: The index of the positive.
    owner: int
    candidate: Candidate


class Proposer:
    """Finds the openings of a block's positives, and fills them one kind at a time."""

    def __init__(
        self, positives: Mapping[int, Positive], kinds: Collection[str], tables: Tables
    ) -> None:
        self._positives, self._tables = positives, tables
        self._bigrams: set[tuple[str, str]] = set()
        self._openings: dict[str, list[tuple[int, Opening]]] = defaultdict(list)
        for owner, positive in positives.items():
            self._bigrams.update(itertools.pairwise(positive.sentence.words))
            found = openings(positive.sentence, positive.scene, kinds, tables)
            for opening in itertools.islice(found, _MOST_PER_CAPTION):
                self._openings[opening.group.kind].append((owner, opening))

    def proposals(self, kind: str) -> Iterator[Proposal]:
        """Those of one kind."""
        for owner, candidate in self._swaps() if kind == "swap" else self._replacements(kind):
            at, new, _, _ = candidate.changes[0]
            old = self._positives[owner].sentence.words[at]
            yield Proposal(old, new, candidate.anchor, owner, candidate)

    def _swaps(self) -> Iterator[tuple[int, Candidate]]:
        for owner, positive in self._positives.items():
            found = swaps(positive.sentence, positive.scene, self._tables)
            for swap in itertools.islice(found, _MOST_PER_CAPTION):
                if all(self._can_move(positive.sentence, change) for change in swap.changes):
                    yield owner, swap

    def _replacements(self, kind: str) -> Iterator[tuple[int, Candidate]]:
        precedents = defaultdict(set)
        for owner, opening in self._openings[kind]:
            precedents[opening.slot.anchor].add(self._positives[owner].sentence.words[opening.at])
        for owner, own in itertools.groupby(self._openings[kind], lambda found: found[0]):
            sentence, scene = self._positives[owner].sentence, self._positives[owner].scene
            fillings = {}
            for _, opening in own:
                at, group, slot = opening
                words = group.words.keys() - {sentence.words[at]}
                if kind in _NEED_PRECEDENT and not (group.before or group.after):
                    words &= precedents[slot.anchor]
                previous = sentence.word(at - 1)
                if (kind == "position" and not group.after) or self._describes(previous, kind):
                    words = {new for new in words if (previous, new) in self._bigrams}
                for new in words:
                    if scene.admits(group.words[new], self._tables):
                        fillings[at, new] = opening
            for (_, new), opening in fillings.items():
                if candidate := replaced(sentence, opening, new):
                    yield owner, candidate

    def _describes(self, previous: str, kind: str) -> bool:
        """Whether a noun of this kind has an adjective, which must suit the new noun too."""
        return kind in ("object", "context") and previous in self._tables.modifiers

    def _can_move(self, sentence: Sentence, change: Change) -> bool:
        """Whether the block has a swapped noun with its new adjective, or the reverse."""
        (at, new, _, phrase), modifiers = change, self._tables.modifiers
        if phrase or new in self._tables.colors:
            return True
        if new in modifiers:
            return (new, sentence.word(at + 1)) in self._bigrams
        previous = sentence.word(at - 1)
        return previous not in modifiers or (previous, new) in self._bigrams
