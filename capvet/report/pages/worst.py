"""The worst captions: the list that each filter opens, and the notes that stand beside each."""

from __future__ import annotations

import itertools
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from capvet.report.pages.doubts import CheckedCaption, checked
from capvet.report.summaries import rankings
from capvet.report.summaries.excerpts import GAP
from capvet.schemas.columns.finding import Finding
from capvet.schemas.results.score_summary import ScoredRow


@dataclass(frozen=True)
class Note:
    """The findings of a caption that have one rule and one hint."""

    guideline: str
    rule: str
    hint: str
    #: The text at fault. Empty where something is missing, or the whole caption is at fault.
    quotes: list[str]
    whole: bool
    #: On a rule's last note, how many of its findings are not marked.
    more: int


@dataclass(frozen=True)
class AnnotatedCaption:
    """A caption ready to be shown. Its pieces are marked with indices into ``notes``."""

    example: ScoredRow
    notes: list[Note]
    checked: CheckedCaption

    @property
    def whole(self) -> list[int]:
        """The indices of the notes that are about the whole caption."""
        return [index for index, note in enumerate(self.notes) if note.whole]


@dataclass(frozen=True)
class WorstCaptions:
    """A card for each caption, and for each filter the indices of its cards in order."""

    cards: list[AnnotatedCaption]
    #: With no filter: the violations or, if there are none, the smaller faults.
    unfiltered: list[int]
    by_guideline: dict[str, list[int]]
    by_rule: dict[str, list[int]]

    @classmethod
    def of(cls, examples: tuple[ScoredRow, ...], room: float) -> WorstCaptions:
        """``room`` is the share of each list that the page has space for."""
        guidelines, rules = (
            {name: found[: int(room * most)] for name, found in lists.items()}
            for lists, most in (
                (rankings.by_guideline(examples), rankings.LONG),
                (rankings.by_rule(examples), rankings.SHORT),
            )
        )
        unfiltered = rankings.distinct(_in_turns(guidelines.values()) or _in_turns(rules.values()))
        listed = itertools.chain(unfiltered, *guidelines.values(), *rules.values())
        cards = {example.row_id: example for example in listed}
        index = {row_id: number for number, row_id in enumerate(cards)}
        return cls(
            [annotate(example) for example in cards.values()],
            [index[example.row_id] for example in unfiltered],
            {name: [index[each.row_id] for each in found] for name, found in guidelines.items()},
            {rule: [index[each.row_id] for each in found] for rule, found in rules.items()},
        )


def _in_turns(lists: Iterable[list[ScoredRow]]) -> list[ScoredRow]:
    """The first of each list, then the second, so that one fault does not fill the screen."""
    turns = (filter(None, turn) for turn in itertools.zip_longest(*lists))
    return [each for turn in turns for each in sorted(turn, key=lambda each: each.ncam_min)]


def annotate(example: ScoredRow, letters_used: int = 0) -> AnnotatedCaption:
    """Number a caption's faults, those of its lowest score first."""
    text = example.caption
    groups = defaultdict(list)
    for finding in sorted(example.findings, key=lambda each: example.scores[each.guideline]):
        groups[finding.guideline, finding.rule, finding.hint].append(finding)
    last_of_rule = {rule: index for index, (_, rule, _) in enumerate(groups)}
    notes, spans = [], []
    for index, ((guideline, rule, hint), findings) in enumerate(groups.items()):
        # A mark over the whole caption would hide the others.
        parts = [finding for finding in findings if not _covers_all(example, finding)]
        quotes = [text[part.start : part.end] for part in parts if part.end > part.start]
        more = example.more_findings.get(rule, 0) if last_of_rule[rule] == index else 0
        notes.append(Note(guideline, rule, hint, quotes, not parts, more))
        spans += [(*_trimmed(text, part), index) for part in parts]
    return AnnotatedCaption(example, notes, checked(text, example, spans, letters_used))


def _trimmed(text: str, finding: Finding) -> tuple[int, int]:
    """Its span without the spaces at either end, unless the spaces are the fault."""
    words = text[finding.start : finding.end]
    if not words.strip():
        return finding.start, finding.end
    return finding.end - len(words.lstrip()), finding.start + len(words.rstrip())


def _covers_all(example: ScoredRow, finding: Finding) -> bool:
    """Whether a finding leaves out no letter or digit, and no gap of an excerpt."""
    rest = example.caption[: finding.start] + example.caption[finding.end :]
    return not any(map(str.isalnum, rest)) and not (example.clipped and GAP in rest)
