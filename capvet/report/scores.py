"""What the page of a scores folder puts first."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

from capvet.ncam import RULES
from capvet.report.examples import least_likely
from capvet.report.worst import Annotated, worst_captions
from capvet.schemas.guidelines import GUIDELINES
from capvet.schemas.summary import BINS, Distribution, Example, ScoreSummary


@dataclass(frozen=True)
class RuleCost:
    """A rule that fired."""

    id: str
    guideline: str
    #: Empty for a rule that this version of capvet does not know.
    reason: str
    captions: int
    #: Its share of all the points lost.
    share: float
    #: Whether any of the captions shown breaks it.
    shown: bool


@dataclass(frozen=True)
class ScoreView:
    """A summary's parts, each with the worst first."""

    guidelines: list[tuple[str, Distribution]]
    rules: list[RuleCost]
    worst: list[Annotated]
    least_true: list[Example]
    #: The guidelines for which the filter finds a caption.
    guidelines_shown: set[str]

    @classmethod
    def of(cls, summary: ScoreSummary, most_captions: int) -> ScoreView:
        guidelines = [(name, summary.scores.get(name, Distribution())) for name in GUIDELINES]
        guidelines.sort(key=lambda item: (-item[1].failing, item[1].total))
        worst = worst_captions(summary.examples)[:most_captions]
        notes = [note for caption in worst for note in caption.notes]
        return cls(
            guidelines,
            _rule_costs(summary, {note.rule for note in notes}),
            worst,
            least_likely(summary.examples),
            {note.guideline for note in notes},
        )


class Bin(NamedTuple):
    """A bar of a histogram."""

    low: float
    high: float
    captions: int


def split_bins(spread: Distribution, threshold: float) -> list[Bin]:
    """The bins that hold anything, with the one that straddles ``threshold`` cut in two."""
    bins, failing = [], spread.failing
    for index, captions in enumerate(spread.histogram):
        low, high = index / BINS, (index + 1) / BINS
        if low < threshold < high:
            bins += [Bin(low, threshold, failing), Bin(threshold, high, captions - failing)]
        else:
            bins.append(Bin(low, high, captions))
        failing -= captions
    return [each for each in bins if each.captions]


def _rule_costs(summary: ScoreSummary, shown: set[str]) -> list[RuleCost]:
    reasons = {rule.id: rule.reason for rule in RULES}
    lost = sum(tally.cost for tally in summary.rules.values()) or 1
    costs = [
        RuleCost(
            rule,
            tally.guideline,
            reasons.get(rule, ""),
            tally.captions,
            tally.cost / lost,
            rule in shown,
        )
        for rule, tally in summary.rules.items()
    ]
    return sorted(costs, key=lambda cost: (-cost.share, cost.id))
