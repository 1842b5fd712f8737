"""What the page of a pairs folder puts first."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass

from capvet.report.marks import Piece, clip, pieces
from capvet.schemas.evaluation import Estimate
from capvet.schemas.pair_summary import LEAK_MARGIN, OVERALL, KindAudit, PairExample, PairSummary
from capvet.schemas.pairs import CRAFTED_KINDS, POSITIVE

_CHARACTERS = 600


@dataclass(frozen=True)
class Strongest:
    """The judge that does best against one kind."""

    audit: KindAudit
    judge: str
    accuracy: Estimate


@dataclass(frozen=True)
class Edited:
    """A negative beside its positive, with what differs marked in both."""

    example: PairExample
    true: list[Piece]
    false: list[Piece]


@dataclass(frozen=True)
class PairView:
    """A summary's totals, its audit in brief, and its examples by kind."""

    rows: dict[str, int]
    positives: int
    negatives: int
    crafted: int
    #: For each kind that had enough pairs to be judged.
    strongest: list[Strongest]
    #: The kinds that leak; ``overall`` only if no single kind does.
    leaking: list[str]
    examples: dict[str, list[Edited]]

    @property
    def leak_ruled_out(self) -> bool:
        """Whether the intervals lie near chance. A small dataset can hide a leak."""
        overall = [best for best in self.strongest if best.audit.kind == OVERALL]
        return bool(self.strongest) and all(
            accuracy.low >= 0.5 - LEAK_MARGIN and accuracy.high <= 0.5 + LEAK_MARGIN
            for best in overall or self.strongest
            for accuracy in best.audit.judges.values()
        )

    @classmethod
    def of(cls, summary: PairSummary) -> PairView:
        rows = {kind: sum(splits.values()) for kind, splits in summary.counts.items()}
        positives = rows.get(POSITIVE, 0)
        leaking = [audit.kind for audit in summary.audit.kinds if audit.leaks]
        examples = defaultdict(list)
        for example in summary.examples:
            examples[example.kind].append(_edited(example))
        return cls(
            rows,
            positives,
            sum(rows.values()) - positives,
            sum(rows.get(kind, 0) for kind in CRAFTED_KINDS),
            [_strongest(audit) for audit in summary.audit.kinds if audit.judges],
            [kind for kind in leaking if kind != OVERALL] or leaking,
            dict(examples),
        )


def _strongest(audit: KindAudit) -> Strongest:
    """A judge that is reliably wrong has found a leak too: it need only answer the other way."""
    judges = audit.leaks or audit.judges
    judge = max(judges, key=lambda name: abs(audit.judges[name].value - 0.5))
    return Strongest(audit, judge, audit.judges[judge])


def _edited(example: PairExample) -> Edited:
    new, old, shift = [], [], 0
    for number, edit in enumerate(example.edits):
        new.append((edit.start, edit.end, number))
        old.append((edit.start + shift, edit.start + shift + len(edit.old), number))
        shift += len(edit.old) - len(edit.new)
    source, caption = (
        clip(t or "", _CHARACTERS) for t in (example.source_caption, example.caption)
    )
    return Edited(example, pieces(source, old), pieces(caption, new))
