"""The one pass over the rows: it counts them, and shuffles their scores by picture."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyarrow.compute as pc
from numpy.typing import NDArray

from capvet.folders.location import Location
from capvet.folders.shuffle import RecordShuffle
from capvet.report.comparing.groups import Batch, Groups
from capvet.schemas.guidelines import VIOLATION_SCORE
from capvet.schemas.results.comparison import COMPARED, NO_VIOLATION

Entries = NDArray[np.void]

#: What is averaged: the scores, and the length of a scored caption.
WORDS = "words"
MEASURES = [*COMPARED, WORDS]

#: A row that counts, or one rule that it breaks. ``scores`` are those of ``MEASURES``, with NaN
#: where it has none. ``rule`` is a number in `ScoreScan.rules`, or `NO_RULE` for the row itself.
_ENTRY = np.dtype(
    [
        ("picture", np.uint64),
        ("group", np.int32),
        ("rule", np.int32),
        ("scores", np.float32, len(MEASURES)),
    ]
)
NO_RULE = -1
#: About how many rows are in memory at once.
_BUCKET_ROWS = 200_000


class ScoreScan:
    """Reads all the rows. The counters are by the number of the group."""

    def __init__(self, groups: Groups, folder: Path) -> None:
        self._shuffle = RecordShuffle(Location.of(folder), "picture", _BUCKET_ROWS)
        self.rows, self.scored = Counter[int](), Counter[int]()
        #: The rows without scores, other than those of decorative pictures. They count as 0.
        self.unscored = Counter[int]()
        #: The scored rows whose details could not be checked.
        self.abstained = Counter[int]()
        #: A number for each rule that some caption breaks.
        self.rules: dict[str, int] = {}
        #: The groups that have any value of each of ``MEASURES``.
        self.measured: list[set[int]] = [set() for _ in MEASURES]
        for batch in groups.batches():
            self._count(batch)
            entries = _entries(batch)[batch.scored | batch.unscored]
            for having, values in zip(self.measured, entries["scores"].T, strict=True):
                having.update(
                    np.flatnonzero(np.bincount(entries["group"], ~np.isnan(values))).tolist()
                )
            self._shuffle.add(np.concatenate([entries, self._broken_rules(batch)]))

    def buckets(self) -> Iterator[Entries]:
        """The rows that count, in lots that each hold all the rows of their pictures."""
        return self._shuffle.read()

    def _count(self, batch: Batch) -> None:
        for counter, weights in (
            (self.rows, None),
            (self.scored, batch.scored),
            (self.unscored, batch.unscored),
            (self.abstained, batch.scored & batch.abstained),
        ):
            counter.update(dict(enumerate(np.bincount(batch.groups, weights).astype(int).tolist())))

    def _broken_rules(self, batch: Batch) -> Entries:
        """One entry for each caption and rule, however often it breaks the rule."""
        findings = batch.rows["findings"].combine_chunks()
        rules = findings.flatten().field("rule").dictionary_encode()
        names = rules.dictionary.to_pylist()
        numbers = np.array([self.rules.setdefault(name, len(self.rules)) for name in names], int)
        found = pc.list_parent_indices(findings).to_numpy() * len(names) + rules.indices.to_numpy()
        row, rule = np.divmod(np.unique(found), len(names))
        entries = np.empty(len(row), _ENTRY)
        entries["picture"], entries["group"] = batch.pictures[row], batch.groups[row]
        entries["rule"], entries["scores"] = numbers[rule], np.nan
        return entries[batch.scored[row]]


def _entries(batch: Batch) -> Entries:
    entries = np.empty(len(batch.rows), _ENTRY)
    entries["picture"], entries["group"], entries["scores"] = batch.pictures, batch.groups, np.nan
    entries["rule"] = NO_RULE
    rows, scores = batch.rows, entries["scores"]
    for index, name in enumerate(COMPARED):
        if name == NO_VIOLATION:
            scores[:, index] = rows["ncam_min"].to_numpy() > VIOLATION_SCORE
        elif name in rows.column_names and not _is_off(name, batch):
            values = rows[name].to_numpy()
            scores[:, index] = np.where(batch.unscored & np.isnan(values), 0, values)
    words = pc.count_substring_regex(rows["caption"], r"\S+").to_numpy()
    scores[:, MEASURES.index(WORDS)] = np.where(batch.scored, words, np.nan)
    return entries


def _is_off(column: str, batch: Batch) -> bool:
    return column.startswith("ncam_") and column.removeprefix("ncam_") in batch.folder.off
