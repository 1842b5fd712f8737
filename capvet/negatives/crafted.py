"""Crafted negatives for a block: propose false edits, drop odd ones, keep a balanced share."""

import itertools
import random
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from capvet.negatives.balance import Wording, keep_chances, P
from capvet.negatives.block import Pair, Positive
from capvet.negatives.hashing import Floats, Ints
from capvet.negatives.slots import Candidate, replacements
from capvet.negatives.swaps import swaps
from capvet.negatives.tables import Tables
from capvet.schemas.pairs import CRAFTED_KINDS, SPLITS

#: By kind, the inverse spread of the judge's weights. A place goes closely with the words around
#: it and a colour loosely, so a judge of places needs more room.
_STRICTNESS = {"context": 0.8, "color": 0.3, "count": 0.35, "position": 0.35, "swap": 0.3}
_USUAL_STRICTNESS = 0.5
#: No kind has more negatives than this per positive, nor any two words this share of them.
_MOST_PER_POSITIVE, _MOST_PER_EXCHANGE = 0.3, 0.2
#: Bounds the work on a long description.
_MOST_CANDIDATES = 120
#: Whether these are English depends on the words around them, which no table can list.
_NEED_PRECEDENT = ("object", "position", "action")


class _Proposal(NamedTuple):
    old: str
    new: str
    candidate: Candidate
    #: The index of the positive.
    owner: int


def craft(
    positives: Sequence[Positive], kinds: Collection[str], tables: Tables, seed: int
) -> tuple[list[Pair], Counter[str]]:
    """The negatives, as yet without a source, and by kind how many captions could be edited."""
    kinds = [kind for kind in CRAFTED_KINDS if kind in kinds]
    if not kinds or not positives:
        return [], Counter()
    proposed = _propose(positives, kinds, tables)
    wording = Wording([positive.sentence for positive in positives])
    bigrams = {pair for each in positives for pair in itertools.pairwise(each.sentence.words)}
    splits = np.array([SPLITS.index(positive.split) for positive in positives])
    pairs: dict[tuple[str, str], Pair] = {}
    editable: Counter[str] = Counter()
    for kind in kinds:
        editable[kind] = len({proposal.owner for proposal in proposed[kind]})
        usual = sorted(_with_precedent(proposed.pop(kind), positives, bigrams, tables))
        for proposal in _balanced(usual, wording, splits, seed):
            origin = positives[proposal.owner]
            caption, edits = origin.sentence.edited(proposal.candidate.changes)
            if all(caption != own.text for own in origin.scene.sentences):
                pairs[origin.image, caption] = Pair(origin, kind, caption, None, edits)
    return list(pairs.values()), editable


def _propose(
    positives: Sequence[Positive], kinds: Collection[str], tables: Tables
) -> dict[str, list[_Proposal]]:
    proposed = defaultdict(list)
    for owner, positive in enumerate(positives):
        sentence, scene = positive.sentence, positive.scene
        if not positive.english or not tables.negations.isdisjoint(sentence.words):
            continue
        found = itertools.chain(
            swaps(sentence, scene, tables) if "swap" in kinds else (),
            replacements(sentence, scene, kinds, tables),
        )
        for candidate in itertools.islice(found, _MOST_CANDIDATES):
            at, new = candidate.changes[0]
            proposed[candidate.kind].append(_Proposal(sentence.words[at], new, candidate, owner))
    return proposed


def _with_precedent(
    proposals: list[_Proposal],
    positives: Sequence[Positive],
    bigrams: set[tuple[str, str]],
    tables: Tables,
) -> Iterator[_Proposal]:
    """Those whose new word some caption of the block uses with that anchor and that adjective."""
    anchored = {(proposal.old, proposal.candidate.anchor) for proposal in proposals}
    for proposal in proposals:
        kind, changes, anchor = proposal.candidate
        if kind in _NEED_PRECEDENT and (proposal.new, anchor) not in anchored:
            continue
        sentence = positives[proposal.owner].sentence
        if all(
            (sentence.word(at - 1), new) in bigrams
            for at, new in changes
            if kind == "position"
            or (sentence.word(at - 1) in tables.modifiers and new not in tables.modifiers)
        ):
            yield proposal


def _balanced(
    proposals: Sequence[_Proposal], wording: Wording, splits: Ints, seed: int
) -> Iterator[_Proposal]:
    """A sample of the proposals of one kind. ``splits`` has the split of each positive."""
    if not proposals:
        return
    kind = proposals[0].candidate.kind
    owners = np.array([proposal.owner for proposal in proposals])
    differences = wording.differences(owners, [proposal.candidate for proposal in proposals])
    chances = keep_chances(differences, splits[owners], _STRICTNESS.get(kind, _USUAL_STRICTNESS))
    exchanges: dict[frozenset[str], int] = {}
    exchange = np.array([exchanges.setdefault(frozenset(p[:2]), len(exchanges)) for p in proposals])
    for split, size in zip(*np.unique(splits, return_counts=True), strict=True):
        own = np.flatnonzero(splits[owners] == split)
        capped = _capped(chances[own], exchange[own], _MOST_PER_POSITIVE * size)
        # Even steps through the sorted list, so that chance undoes little of the balance.
        steps = np.floor(np.cumsum(capped) + random.Random(f"{seed} {kind} {split}").random())
        for number in own[np.diff(steps, prepend=0) > 0]:
            yield proposals[number]


def _capped(chances: Floats, exchange: Ints, most: float) -> Floats:
    """Thin out what abounds. Both directions of an exchange are thinned alike, so they still cancel."""
    limit = _MOST_PER_EXCHANGE * most
    chances = chances * (limit / np.maximum(np.bincount(exchange, chances), limit))[exchange]
    return chances * (most / max(chances.sum(), most))
