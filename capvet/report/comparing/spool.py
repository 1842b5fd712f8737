"""The one pass over the rows: it counts what needs no picture, and deals out the scores."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from capvet.report.comparing.groups import Batch, Groups
from capvet.schemas.comparison import COMPARED, NO_VIOLATION
from capvet.schemas.guidelines import VIOLATION_SCORE
from capvet.schemas.summary import SOUND_STATUSES

Entries = NDArray[np.void]

#: A scored row. ``scores`` are those of ``COMPARED``, with NaN where it has none.
_ENTRY = np.dtype(
    [("picture", np.uint64), ("group", np.int32), ("scores", np.float32, len(COMPARED))]
)
#: About how many rows are in memory at once.
_BUCKET_ROWS = 200_000


class Spool:
    """Reads all the rows. The counters are by the number of the group."""

    def __init__(self, groups: Groups, folder: Path) -> None:
        self._folder = folder
        self._buckets = sum(each.manifest.written for each in groups.folders) // _BUCKET_ROWS + 1
        self.rows, self.scored, self.words = Counter[int](), Counter[int](), Counter[int]()
        #: The rows without scores, other than those of decorative pictures.
        self.unscored = Counter[int]()
        #: How many captions of a group break a rule.
        self.rules = Counter[tuple[int, str]]()
        for batch in groups.batches():
            scored = batch.rows["ncam_mean"].is_valid().to_numpy()
            self._count(batch, scored)
            self._deal(_entries(batch)[scored])

    def buckets(self) -> Iterator[Entries]:
        """The scored rows, in lots that each hold all the rows of their pictures."""
        return (np.fromfile(path, _ENTRY) for path in sorted(self._folder.iterdir()))

    def _count(self, batch: Batch, scored: NDArray[np.bool_]) -> None:
        rows = batch.rows
        words = pc.count_substring_regex(rows["caption"], r"\S+").fill_null(0).to_numpy()
        unsound = ~pc.is_in(rows["status"], pa.array(SOUND_STATUSES)).to_numpy()
        for counter, weights in (
            (self.rows, None),
            (self.scored, scored),
            (self.words, words * scored),
            (self.unscored, unsound),
        ):
            counter.update(dict(enumerate(np.bincount(batch.groups, weights).astype(int).tolist())))
        findings = rows["findings"].combine_chunks()
        row = pc.list_parent_indices(findings).to_numpy()
        flat = {"row": row, "group": batch.groups[row], "rule": findings.flatten().field("rule")}
        counted = pa.table(flat).group_by(["group", "rule"]).aggregate([("row", "count_distinct")])
        for found in counted.to_pylist():
            self.rules[found["group"], found["rule"]] += found["row_count_distinct"]

    def _deal(self, entries: Entries) -> None:
        homes = entries["picture"] % np.uint64(self._buckets)
        for home in np.unique(homes):
            with (self._folder / str(home)).open("ab") as file:
                file.write(entries[homes == home].tobytes())


def _entries(batch: Batch) -> Entries:
    entries = np.empty(len(batch.rows), _ENTRY)
    entries["picture"], entries["group"], entries["scores"] = batch.pictures, batch.groups, np.nan
    for index, name in enumerate(COMPARED):
        if name == NO_VIOLATION:
            entries["scores"][:, index] = batch.rows["ncam_min"].to_numpy() > VIOLATION_SCORE
        elif name in batch.rows.column_names and not _is_off(name, batch):
            entries["scores"][:, index] = batch.rows[name].to_numpy()
    return entries


def _is_off(column: str, batch: Batch) -> bool:
    return column.startswith("ncam_") and column.removeprefix("ncam_") in batch.folder.off
