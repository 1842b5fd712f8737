"""The view of a scores folder that its page renders."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

from capvet.folders.manifest import Manifest
from capvet.ncam.guidelines import RULES
from capvet.report.pages.worst import WorstCaptions
from capvet.report.summaries import rankings
from capvet.report.summaries.settings import is_sample, switched_off
from capvet.schemas.columns.fixes import CORRECTED, DETAIL_FIXES
from capvet.schemas.columns.pages import PAGE_RULES
from capvet.schemas.guidelines import GUIDELINES
from capvet.schemas.results.score_summary import (
    BINS,
    ClaimTally,
    Distribution,
    FixedRow,
    FixTally,
    ScoredRow,
    ScoreSummary,
)

#: For each rule that this version of capvet knows, why it is a fault.
REASONS = {
    **{rule.id: rule.reason for rule in RULES},
    **{rule.id: rule.reason for rule in PAGE_RULES.values()},
    **DETAIL_FIXES,
    CORRECTED: "An annotator wrote the caption again.",
}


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


@dataclass(frozen=True)
class ScoreView:
    """A summary's parts, each with the worst first."""

    #: Those that were checked.
    guidelines: list[tuple[str, Distribution]]
    not_checked: list[str]
    is_sample: bool
    rules: list[RuleCost]
    worst: WorstCaptions
    least_useful: list[ScoredRow]
    least_likely: list[ScoredRow]
    most_doubted: list[ScoredRow]
    doubted_but_passing: list[ScoredRow]
    unchecked: list[ScoredRow]
    claims: list[tuple[str, ClaimTally]]
    #: For each rule of ``fix``, the commonest first.
    changes: dict[str, list[FixedRow]]

    @classmethod
    def of(cls, summary: ScoreSummary, manifest: Manifest, room: float) -> ScoreView:
        """``room`` is the share of each list of captions that the page has space for."""
        off = switched_off(manifest)
        checked = [name for name in GUIDELINES if name not in off]
        guidelines = [(name, summary.scores.get(name, Distribution())) for name in checked]
        fixes = summary.fixes or FixTally()
        changes = rankings.changes_by_rule(fixes.changes)
        long, short = int(room * rankings.LONG), int(room * rankings.SHORT)
        return cls(
            guidelines=sorted(guidelines, key=lambda item: (-item[1].failing, item[1].total)),
            not_checked=[name for name in GUIDELINES if name in off],
            is_sample=is_sample(manifest),
            rules=_rule_costs(summary),
            worst=WorstCaptions.of(summary.examples, room),
            least_useful=rankings.least_useful(summary.examples)[:long],
            least_likely=rankings.least_likely(summary.examples)[:long],
            most_doubted=rankings.most_doubted(summary.examples)[:long],
            doubted_but_passing=rankings.doubted_but_passing(summary.examples)[:long],
            unchecked=rankings.unchecked(summary.examples)[:short],
            claims=sorted(
                summary.claims.items(),
                key=lambda item: (-item[1].doubted / item[1].checked, item[0]),
            ),
            changes={
                rule: changes[rule][:short]
                for rule in sorted(changes, key=lambda rule: -fixes.rules[rule])
            },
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


def _rule_costs(summary: ScoreSummary) -> list[RuleCost]:
    lost = sum(tally.cost for tally in summary.rules.values()) or 1
    costs = [
        RuleCost(rule, tally.guideline, REASONS.get(rule, ""), tally.captions, tally.cost / lost)
        for rule, tally in summary.rules.items()
    ]
    return sorted(costs, key=lambda cost: (-cost.share, cost.id))
