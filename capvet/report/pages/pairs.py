"""The view of a pairs folder that its page renders."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import pyarrow as pa
import pyarrow.compute as pc

from capvet.folders.location import Location
from capvet.folders.shards import schema_of_shard
from capvet.report.pages.doubts import CheckedCaption, checked_row
from capvet.report.summaries.examples import Row
from capvet.report.summaries.rows import own_rows, stream_rows
from capvet.schemas.columns.own import own_name
from capvet.schemas.columns.pairs import CRAFTED_KINDS, POSITIVE, RANDOM
from capvet.schemas.results.evaluation import Estimate
from capvet.schemas.results.pair_summary import (
    FULL_SAMPLE,
    JUDGES,
    OVERALL,
    SHORT_SAMPLE,
    KindAudit,
    PairExample,
    PairSummary,
)

#: By image and caption.
ExampleRows = Mapping[tuple[str | None, str | None], Row]


@dataclass(frozen=True)
class KindVerdict:
    """What the audit says of one kind."""

    audit: KindAudit
    #: The judge whose interval reaches furthest from chance. None if no judge had enough pairs.
    judge: str | None
    accuracy: Estimate | None
    #: Whether it is unsure, and ``capvet audit`` would judge enough more of its pairs to tell.
    audit_can_tell: bool

    @property
    def verdict(self) -> str:
        return self.audit.verdict

    @property
    def borderline(self) -> bool:
        """Whether it is unsure although the judge is surely off chance."""
        found = self.accuracy
        return self.verdict == "unsure" and found is not None and not found.low < 0.5 < found.high


@dataclass(frozen=True)
class MarkedPair:
    """A negative beside its positive, with what differs marked in both."""

    example: PairExample
    true: CheckedCaption
    false: CheckedCaption


@dataclass(frozen=True)
class PairView:
    """A summary's totals, its audit in brief, and its examples by kind."""

    rows: dict[str, int]
    positives: int
    negatives: int
    crafted: int
    kinds: list[KindVerdict]
    #: The line that takes several kinds together, and the kinds that it leaves out.
    pooled: KindVerdict | None
    unpooled: list[str]
    #: The judges that took part, and how each picks.
    judges: dict[str, str]
    examples: dict[str, list[MarkedPair]]

    def named(self, verdict: str) -> list[str]:
        """The kinds that have a verdict."""
        return [kind.audit.kind for kind in self.kinds if kind.verdict == verdict]

    @classmethod
    def of(cls, summary: PairSummary, example_rows: ExampleRows) -> PairView:
        rows = {kind: sum(splits.values()) for kind, splits in summary.counts.items()}
        positives = rows.get(POSITIVE, 0)
        judged = {audit.kind: _judged(audit, summary) for audit in summary.audit.kinds}
        pooled = judged.pop(OVERALL, None)
        members = (judged.keys() & CRAFTED_KINDS.keys()) or judged.keys() - {RANDOM}
        examples = defaultdict(list)
        for example in summary.examples:
            examples[example.kind].append(_edited(example, example_rows))
        return cls(
            rows,
            positives,
            sum(rows.values()) - positives,
            sum(rows.get(kind, 0) for kind in CRAFTED_KINDS),
            list(judged.values()),
            pooled,
            [kind for kind in judged if kind not in members],
            {name: JUDGES.get(name, "") for audit in summary.audit.kinds for name in audit.judges},
            dict(examples),
        )


def _judged(audit: KindAudit, summary: PairSummary) -> KindVerdict:
    """A judge that is reliably wrong has found a leak too: it need only answer the other way."""
    splits = summary.counts.get(audit.kind, {})
    tested = sum(splits.values()) - splits.get("train", 0) * (summary.audit.protocol == "splits")
    within_reach = min(tested, audit.judged * FULL_SAMPLE / SHORT_SAMPLE) - audit.judged
    can_tell = summary.audit.sampled and 0 < (audit.more_pairs or 0) <= within_reach
    if not audit.judges:
        return KindVerdict(audit, None, None, can_tell)
    # The interval that reaches furthest is the one that keeps a kind from being clear.
    reach = {name: max(0.5 - e.low, e.high - 0.5) for name, e in audit.judges.items()}
    judge = max(audit.leaks or audit.judges, key=reach.__getitem__)
    return KindVerdict(audit, judge, audit.judges[judge], can_tell)


def example_rows(shards: Sequence[Location], summary: PairSummary) -> ExampleRows:
    """The rows of the examples and their true captions, if their details were checked.

    The summary cannot hold these, since its examples are chosen before any picture is seen.
    """
    if not shards or not own_name(schema_of_shard(shards[0]), "match_claims"):
        return {}
    texts = [text for each in summary.examples for text in (each.caption, each.source_caption)]
    wanted = pc.field("caption").isin(pa.array(texts, pa.string()))
    wanted &= pc.field("image").isin(pa.array([e.image for e in summary.examples], pa.string()))
    found = (own_rows(batch).filter(wanted).to_pylist() for batch in stream_rows(shards))
    return {(row["image"], row["caption"]): row for rows in found for row in rows}


def _edited(example: PairExample, rows: ExampleRows) -> MarkedPair:
    def row(caption: str | None) -> Row:
        return rows.get((example.image, caption), {"caption": caption})

    new, old, shift = [], [], 0
    for edit in example.edits:
        new.append((edit.start, edit.end))
        old.append((edit.start + shift, edit.start + shift + len(edit.old)))
        shift += len(edit.old) - len(edit.new)
    true = checked_row(row(example.source_caption), old)
    return MarkedPair(example, true, checked_row(row(example.caption), new, len(true.doubts)))
