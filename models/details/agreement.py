"""Makes the probabilities of one caption's claims agree with each other. All are log-odds here."""

import itertools
from collections import defaultdict
from collections.abc import Sequence
from statistics import fmean

from capvet.language.claims import Claim


def agree(sentences: Sequence[Sequence[Claim]], odds: Sequence[float]) -> list[float]:
    """A claim that is made twice gets one answer, and of two that exclude each other one fails."""
    placed = [(at, claim) for at, claims in enumerate(sentences) for claim in claims]
    repeats = defaultdict(list)
    for (_, claim), own in zip(placed, odds, strict=True):
        repeats[_key(claim)].append(own)
    pooled = {key: fmean(each) for key, each in repeats.items()}
    first: dict[tuple[str, bool], tuple[int, Claim]] = {}
    for at, claim in placed:
        if claim.choice and claim.kind in ("color", "count"):
            first.setdefault(_key(claim), (at, claim))
    for (at, earlier), (later_at, later) in itertools.combinations(first.values(), 2):
        if at < later_at and _excludes(earlier, later):
            weaker, stronger = sorted(map(_key, (earlier, later)), key=pooled.__getitem__)
            pooled[weaker] = min(pooled[weaker], -pooled[stronger])
    return [pooled[_key(claim)] for _, claim in placed]


def given_premises(claims: Sequence[Claim], odds: Sequence[float]) -> list[float | None]:
    """No claim is likelier than the things that it speaks of. One about a doubted thing is moot,
    and gets None, unless it has that thing's words: so "near the bench" is not blamed for a
    handbag that is not there, and "on a snowboard" is as doubtful as "snowboard"."""
    things = defaultdict(list)
    for claim, own in zip(claims, odds, strict=True):
        if claim.kind != "negation":
            things[claim.question].append((claim, own))

    def capped(claim: Claim, own: float) -> float | None:
        if claim.kind == "object":  # a hat is there, even if its wearer is no woman but a man
            return own
        for question in filter(things.__contains__, claim.premises):
            mentions, chance = [thing for thing, _ in things[question]], things[question][0][1]
            if chance < 0 and not any(
                t.start < claim.end and claim.start < t.end for t in mentions
            ):
                return None
            own = min(own, chance)
        return own

    return list(map(capped, claims, odds))


def _key(claim: Claim) -> tuple[str, bool]:
    return claim.question, claim.kind == "negation"


def _excludes(earlier: Claim, later: Claim) -> bool:
    """ "Two people" may later be "three people" or "the blue bus" only by mistake. But "a blue bus"
    may be another bus, and "two people" some of three."""
    assert earlier.choice and later.choice
    if earlier.choice.question != later.choice.question:
        return False
    if {*later.choice.stated} & {*earlier.choice.stated, *earlier.choice.allowed}:
        return False
    if earlier.numbers and later.numbers:
        return len(earlier.numbers) == 1 and (
            later.is_definite or later.numbers[0] > earlier.numbers[0]
        )
    return later.is_definite and not {*earlier.choice.stated} & {*later.choice.allowed}
