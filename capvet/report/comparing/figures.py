"""From sums to the figures of groups, duels and rules."""

import itertools
from collections.abc import Collection, Iterator, Sequence

import numpy as np

from capvet.report.comparing.intervals import Mean
from capvet.report.comparing.spool import Spool
from capvet.report.comparing.sums import Sums
from capvet.schemas.comparison import COMPARED, NEGLIGIBLE, Duel, Group, Lead, Measured, RuleGap

#: Groups are paired if they share this much of the smaller one's pictures. Less is likely to be
#: an accident, such as two sites that both have a ``logo.png``.
_PAIRED_FROM = 0.1
_RULES = 10
#: Every scored row has it.
_ANY_SCORE = "ncam_mean"


def group_of(number: int, name: str, spool: Spool, sums: Sums) -> Group:
    means = {score: mean for score in COMPARED if (mean := sums.mean(number, score))}
    scored = spool.scored[number]
    return Group(
        name=name,
        rows=spool.rows[number],
        scored=scored,
        pictures=means[_ANY_SCORE].pictures if scored else 0,
        words=spool.words[number] / scored if scored else None,
        scores={score: mean.as_score() for score, mean in means.items()},
    )


def duels_of(rivals: Sequence[int], groups: Sequence[Group], sums: Sums) -> Iterator[Duel]:
    """One for every two of ``rivals``, which are indices into ``groups``."""
    pairs = list(itertools.combinations(rivals, 2))
    for first, second in pairs:
        one, other = groups[first], groups[second]
        shared = sum(sums.outcomes(first, second, _ANY_SCORE))
        paired = shared >= _PAIRED_FROM * min(one.pictures, other.pictures)
        leads = {}
        for score in COMPARED:
            ours, theirs = sums.mean(first, score), sums.mean(second, score)
            unpaired = ours.less(theirs) if ours and theirs else None
            if found := sums.paired_difference(first, second, score) if paired else unpaired:
                outcomes = sums.outcomes(first, second, score)
                leads[score] = _lead(one, other, found.as_difference(len(pairs)), *outcomes)
        yield Duel(one.name, other.name, shared, paired, leads)


def _lead(one: Group, other: Group, difference: Measured, *outcomes: int) -> Lead:
    wins, ties, losses = outcomes
    ahead, behind = (difference.low or 0) > 0, (difference.high or 0) < 0
    pictures, credit = sum(outcomes), wins + ties / 2
    rate = Mean.of(np.array([pictures, credit, pictures, wins + ties / 4, credit, pictures]))
    better = one.name if ahead else other.name if behind else None
    if abs(difference.value) < NEGLIGIBLE:
        better = None
    return Lead(difference, better, wins, ties, losses, rate.as_score() if rate else None)


def rule_gaps(
    rivals: Sequence[int], groups: Sequence[Group], spool: Spool, off: Collection[str]
) -> tuple[RuleGap, ...]:
    """The rules whose shares differ most, of those that every folder checked."""
    gaps = []
    for rule in sorted({rule for _, rule in spool.rules if rule not in off}):
        shares = {number: spool.rules[number, rule] / groups[number].scored for number in rivals}
        least, most = min(rivals, key=shares.__getitem__), max(rivals, key=shares.__getitem__)
        low, high = (Mean.of_share(shares[n], groups[n].pictures) for n in (least, most))
        clear = (high.less(low).as_difference(len(rivals) * (len(rivals) - 1) // 2).low or 0) > 0
        if shares[most] > shares[least]:
            gaps.append(RuleGap(rule, {groups[n].name: shares[n] for n in rivals}, clear))
    gaps.sort(key=lambda gap: min(gap.shares.values()) - max(gap.shares.values()))
    return tuple(gaps[:_RULES])
