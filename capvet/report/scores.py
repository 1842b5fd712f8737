"""What the page of a scores folder puts first."""

from __future__ import annotations

from dataclasses import dataclass

from capvet.schemas.examples import Example, least_likely
from capvet.schemas.guidelines import GUIDELINES
from capvet.schemas.summary import Distribution, ScoreSummary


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
    worst: list[Example]
    least_true: list[Example]

    @classmethod
    def of(cls, summary: ScoreSummary) -> ScoreView:
        guidelines = [(name, summary.scores.get(name, Distribution())) for name in GUIDELINES]
        guidelines.sort(key=lambda item: (-item[1].failing, item[1].total))
        distinct: dict[str, Example] = {}
        for example in summary.examples:
            if example.findings:
                distinct.setdefault(example.caption, example)
        worst = list(distinct.values())
        return cls(guidelines, _rule_costs(summary, worst), worst, least_likely(summary.examples))


def _rule_costs(summary: ScoreSummary, examples: list[Example]) -> list[RuleCost]:
    from capvet.ncam import RULES

    reasons = {rule.id: rule.reason for rule in RULES}
    shown = {finding.rule for example in examples for finding in example.findings}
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
