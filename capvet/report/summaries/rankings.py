"""The short lists that a summary keeps, each of the worst rows by one measure.

The head of a list over all rows is the head of the list over the shards' heads, so summaries
combine. ``candidates.py`` finds the same heads in a table.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence

from capvet.schemas.columns.details import ABSTENTIONS
from capvet.schemas.guidelines import GUIDELINES, VIOLATION_SCORE
from capvet.schemas.results.score_summary import (
    MATCH_THRESHOLD,
    FixedRow,
    ScoredRow,
    ShownRow,
    UnscoredRow,
)

#: The length of the lists by guideline, usefulness, match and details.
LONG = 24
#: The length of the lists by rule, and of the unchecked.
SHORT = 4
#: The length of the lists by status.
UNSCORED = 10


def by_guideline(examples: Sequence[ScoredRow]) -> dict[str, list[ScoredRow]]:
    """For each guideline, the distinct captions that violate it, its lowest score first."""
    violating = {
        name: [each for each in examples if each.scores[name] <= VIOLATION_SCORE]
        for name in GUIDELINES
    }
    return {name: _worst_on(name, found)[:LONG] for name, found in violating.items()}


def by_rule(examples: Iterable[ScoredRow]) -> dict[str, list[ScoredRow]]:
    """For each rule, the distinct captions that break it, by their score on its guideline."""
    breaking = defaultdict(list)
    for example in examples:
        for rule, guideline in {(each.rule, each.guideline) for each in example.findings}:
            breaking[rule, guideline].append(example)
    return {
        rule: _worst_on(name, found)[:SHORT] for (rule, name), found in sorted(breaking.items())
    }


def least_useful(examples: Iterable[ScoredRow]) -> list[ScoredRow]:
    """The distinct captions with the lowest ``usefulness``."""
    return distinct(_ascending(examples, lambda each: each.usefulness))[:LONG]


def least_likely(examples: Iterable[ScoredRow]) -> list[ScoredRow]:
    """The rows with the lowest ``match``."""
    return _ascending(examples, lambda each: each.match)[:LONG]


def most_doubted(examples: Iterable[ScoredRow]) -> list[ScoredRow]:
    """The rows that fail ``match_details`` for a claim of theirs, the lowest first."""
    failing = (e for e in examples if e.doubts and (e.match_details or 0) < MATCH_THRESHOLD)
    return _ascending(failing, lambda each: each.match_details)[:LONG]


def doubted_but_passing(examples: Iterable[ScoredRow]) -> list[ScoredRow]:
    """The rows that pass ``match_details`` with a doubted claim, the lowest first."""
    passing = (e for e in examples if e.doubts and (e.match_details or 0) >= MATCH_THRESHOLD)
    return _ascending(passing, lambda each: each.match_details)[:LONG]


def unchecked(examples: Iterable[ScoredRow]) -> list[ScoredRow]:
    """A few rows whose details could not be checked, those with the lowest ``match``."""
    abstained = (each for each in examples if each.details_status in ABSTENTIONS)
    return _ascending(abstained, lambda each: each.match)[:SHORT]


def thin_examples(examples: Sequence[ScoredRow]) -> tuple[ScoredRow, ...]:
    """Those that are on any list, the worst first."""
    lists = (
        *by_guideline(examples).values(),
        *by_rule(examples).values(),
        least_useful(examples),
        least_likely(examples),
        most_doubted(examples),
        doubted_but_passing(examples),
        unchecked(examples),
    )
    listed = {example.row_id: example for found in lists for example in found}
    return worst_first(listed.values())


def worst_first(examples: Iterable[ScoredRow]) -> tuple[ScoredRow, ...]:
    """By their lowest score."""
    return tuple(_ascending(examples, lambda each: each.ncam_min))


def thin_unscored(rows: Iterable[UnscoredRow]) -> tuple[UnscoredRow, ...]:
    """The first of each status, in the order of the source."""
    statuses = defaultdict(list)
    for row in sorted(rows, key=_place):
        statuses[row.status].append(row)
    return tuple(row for status in sorted(statuses) for row in statuses[status][:UNSCORED])


def changes_by_rule(changes: Iterable[FixedRow]) -> dict[str, list[FixedRow]]:
    """For each rule, the first captions that it changed, in the order of the source."""
    rules = defaultdict(list)
    for change in sorted(changes, key=_place):
        for rule in change.rules:
            rules[rule].append(change)
    return {rule: rules[rule][:SHORT] for rule in sorted(rules)}


def thin_changes(changes: Iterable[FixedRow]) -> tuple[FixedRow, ...]:
    """Those that are on any rule's list."""
    listed = {each.row_id: each for found in changes_by_rule(changes).values() for each in found}
    return tuple(listed.values())


def _worst_on(guideline: str, examples: Iterable[ScoredRow]) -> list[ScoredRow]:
    return distinct(_ascending(examples, lambda each: each.scores[guideline]))


def _ascending(
    examples: Iterable[ScoredRow], score: Callable[[ScoredRow], float | None]
) -> list[ScoredRow]:
    scored = (each for each in examples if score(each) is not None)
    return sorted(scored, key=lambda each: (score(each), each.ncam_mean, each.row_id))


def distinct(examples: Iterable[ScoredRow]) -> list[ScoredRow]:
    """The first example of each caption."""
    first: dict[int, ScoredRow] = {}
    for example in examples:
        first.setdefault(example.caption_hash, example)
    return list(first.values())


def _place(row: ShownRow) -> tuple[str, int, str]:
    return row.origin_file or "", row.origin_line or 0, row.row_id
