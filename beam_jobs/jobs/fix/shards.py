"""Fixing the rows of one shard, and counting what that changes."""

import itertools
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, Self

import pyarrow as pa
import pyarrow.compute as pc

from capvet.beam_jobs.annotators.base import Annotator
from capvet.beam_jobs.annotators.corrections import Corrections
from capvet.beam_jobs.annotators.fixing import CAPTION_SCHEMA, caption_columns, captions_of
from capvet.beam_jobs.annotators.guard import annotate
from capvet.beam_jobs.jobs.fix.details import read_fixed
from capvet.beam_jobs.jobs.fix.pairs import with_corrections
from capvet.beam_jobs.stages.steps import reject_crashed
from capvet.beam_jobs.stages.task_batch import TaskBatch
from capvet.folders.location import Location
from capvet.schemas.columns.details import VERDICTS
from capvet.schemas.columns.fixes import Fix
from capvet.schemas.columns.own import own_columns, stored_names, with_columns

#: The captions that are checked against their pictures after they are fixed.
Rematching = Literal["none", "changed", "all"]

#: The columns of matching. It judges the rows in which they are null.
_MATCHED = (*VERDICTS, "image_status", "image_kind")


@dataclass
class Changes:
    """The changes of one run, without the fixes that its input already had."""

    captions: int = 0
    #: The number of captions, by rule.
    rules: dict[str, int] = field(default_factory=dict)
    #: The first fix of each rule.
    examples: dict[str, Fix] = field(default_factory=dict)
    #: Changed captions whose ``match`` no validator can make again.
    match_lost: int = 0
    #: In pairs: the rows that corrections add.
    added: int = 0

    def plus(self, other: Self) -> "Changes":
        return Changes(
            self.captions + other.captions,
            dict(Counter(self.rules) + Counter(other.rules)),
            other.examples | self.examples,
            self.match_lost + other.match_lost,
            self.added + other.added,
        )


@dataclass(frozen=True)
class ShardFixer:
    """The step that fixes and scores a shard's rows, and clears the verdicts on old wordings."""

    #: The fixer or, for pairs, the scorer: a tidier true caption would give its negative away.
    annotator: Annotator
    #: Only for pairs, to which they add rows.
    corrections: Corrections | None
    rematching: Rematching
    #: By shard, the captions that an earlier stage has made of its claims.
    details: Mapping[str, Sequence[Location]] | None = None

    def __call__(self, batch: TaskBatch) -> TaskBatch:
        rows = old = batch.rows
        if self.corrections is not None:
            old, corrected = with_corrections(old, self.corrections)
            history = own_columns(old, CAPTION_SCHEMA.names)
            rows = with_columns(old, caption_columns(history, corrected))
        given = rows
        if self.details is not None:
            given = with_columns(rows, read_fixed(self.details[batch.task.key]))
            given = given.drop_columns(stored_names(given.schema, ["match_claims"]))
        annotated = annotate(self.annotator, own_columns(given, self.annotator.reads))
        rows = with_columns(rows, annotated.columns)

        changes, changed = _compare(old, rows)
        changes.added = len(rows) - len(batch.rows)
        if self.rematching == "all":
            rows = rows.drop_columns(stored_names(rows.schema, _MATCHED))
        elif self.rematching == "changed":
            rows = _cleared(rows, changed, _MATCHED)
        else:
            lost = itertools.compress(own_columns(rows, ["match"])[0].to_pylist(), changed)
            changes.match_lost = sum(match is not None for match in lost)
            rows = _cleared(rows, changed, VERDICTS)
        return reject_crashed(batch.with_rows(rows), annotated.crashes).with_stats(changes)


def _compare(old: pa.Table, new: pa.Table) -> tuple[Changes, list[bool]]:
    """The changes, and for each row whether its caption is another."""
    changes, changed = Changes(), []
    captions = (captions_of(own_columns(rows, CAPTION_SCHEMA.names)) for rows in (old, new))
    for before, after in zip(*captions, strict=True):
        changed.append(before.caption != after.caption)
        if made := {fix.rule: fix for fix in reversed(after.fixes[len(before.fixes) :])}:
            changes.captions += 1
            changes.rules |= {rule: changes.rules.get(rule, 0) + 1 for rule in made}
            changes.examples = made | changes.examples
    return changes, changed


def _cleared(rows: pa.Table, changed: list[bool], names: tuple[str, ...]) -> pa.Table:
    """With nulls in the changed rows, in those of the columns ``names`` that there are."""
    for name in stored_names(rows.schema, names):
        at = rows.schema.get_field_index(name)
        column = pc.if_else(pa.array(changed, pa.bool_()), None, rows[at])
        rows = rows.set_column(at, rows.field(at), column)
    return rows
