"""Crafted negatives for a block: of the false edits, keep a share that no blind judge can spot."""

import random
from collections import Counter
from collections.abc import Collection, Iterator, Sequence

import numpy as np

from capvet.negatives.balance import Strictness, keep_chances
from capvet.negatives.block import Pair, Positive
from capvet.negatives.features import Wording
from capvet.negatives.hashing import Floats, Ints
from capvet.negatives.proposals import Proposal, Proposer
from capvet.negatives.tables import Tables
from capvet.schemas.pairs import CRAFTED_KINDS, SPLITS

#: A place goes closely with the words around it and a colour loosely, so the judge of places
#: needs larger weights. Swaps are too scarce to be fitted twice.
_STRICTNESS = {
    "object": Strictness(0.6),
    "color": Strictness(0.3),
    "count": Strictness(0.35),
    "position": Strictness(0.42, refit=0.3),
    "context": Strictness(0.95),
    "material": Strictness(0.45, refit=0.4),
    "action": Strictness(0.7),
    "swap": Strictness(0.52, refit=0),
}
#: No kind has more negatives than this per positive, nor any two words this share of them.
_MOST_PER_POSITIVE, _MOST_PER_EXCHANGE = 0.3, 0.2


def craft(
    positives: Sequence[Positive], kinds: Collection[str], tables: Tables, seed: int
) -> tuple[list[Pair], Counter[str]]:
    """The negatives, as yet without a source, and by kind how many captions could be edited."""
    kinds = [kind for kind in CRAFTED_KINDS if kind in kinds]
    if not kinds or not positives:
        return [], Counter()
    usable = {
        owner: positive
        for owner, positive in enumerate(positives)
        if positive.english and tables.negations.isdisjoint(positive.sentence.words)
    }
    proposer = Proposer(usable, kinds, tables)
    wording = Wording([positive.sentence for positive in positives])
    splits = np.array([SPLITS.index(positive.split) for positive in positives])
    pairs: dict[tuple[str, str], Pair] = {}
    editable: Counter[str] = Counter()
    for kind in kinds:
        proposals = sorted(proposer.proposals(kind))
        editable[kind] = len({proposal.owner for proposal in proposals})
        for proposal in _balanced(proposals, wording, splits, seed):
            origin = positives[proposal.owner]
            caption, edits = origin.sentence.edited(proposal.candidate.changes)
            if all(caption != own.text for own in origin.scene.sentences):
                pairs[origin.image, caption] = Pair(origin, kind, caption, None, edits)
    return list(pairs.values()), editable


def _balanced(
    proposals: Sequence[Proposal], wording: Wording, splits: Ints, seed: int
) -> Iterator[Proposal]:
    """A sample of the proposals of one kind. ``splits`` has the split of each positive."""
    if not proposals:
        return
    kind = proposals[0].candidate.kind
    owners = np.array([proposal.owner for proposal in proposals])
    features = wording.of_swaps if kind == "swap" else wording.of_replacements
    differences = features(owners, [proposal.candidate for proposal in proposals])
    chances = keep_chances(differences, splits[owners], _STRICTNESS[kind])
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
    """Thin out what abounds. Both directions of an exchange are thinned alike, and so cancel."""
    limit = _MOST_PER_EXCHANGE * most
    chances = chances * (limit / np.maximum(np.bincount(exchange, chances), limit))[exchange]
    return chances * (most / max(chances.sum(), most))
