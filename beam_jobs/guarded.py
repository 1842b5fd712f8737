"""Scoring rows so that one caption that crashes the scorer does not cost the job."""

from collections.abc import Sequence

import pyarrow as pa

from capvet.models.scorer import LoadedScorer
from capvet.schemas.columns import REJECT_SCHEMA
from capvet.schemas.errors import CapvetError, JobError
from capvet.schemas.own_columns import joined

#: More crashes than this in one task mean that the scorer is broken, and not just unlucky.
MAX_CRASHES = 10


class GuardedScorer:
    """Scores the rows of one task, and turns a crash on a caption into a reject."""

    def __init__(self, scorer: LoadedScorer, source: str) -> None:
        self.schema = scorer.schema
        self.crashes = 0
        self._scorer, self._source = scorer, source

    def score(self, rows: pa.Table, lines: Sequence[int]) -> tuple[pa.Table, pa.Table]:
        """``rows`` with their scores appended, and the rejects. ``lines`` has one for each row."""
        contexts = rows["context"].combine_chunks() if "context" in rows.column_names else None
        try:
            scores = self._scorer.score(rows["caption"].combine_chunks(), contexts)
        except (CapvetError, OSError, MemoryError):
            raise  # not the caption's fault
        except Exception as error:  # noqa: BLE001 - the error is stored with the record
            if len(rows) <= 1:
                nothing = joined(rows[:0], self.schema.empty_table())
                return nothing, self._reject(rows, lines, error)
            half = len(rows) // 2
            parts = self.score(rows[:half], lines[:half]), self.score(rows[half:], lines[half:])
            scored, rejects = zip(*parts, strict=True)
            return pa.concat_tables(scored), pa.concat_tables(rejects)
        return joined(rows, scores), REJECT_SCHEMA.empty_table()

    def _reject(self, row: pa.Table, lines: Sequence[int], error: Exception) -> pa.Table:
        reason = f"the scorer failed: {type(error).__name__}: {error}"
        self.crashes += len(row)
        if self.crashes > MAX_CRASHES:
            raise JobError(
                f"On more than {MAX_CRASHES} captions of {self._source}, {reason} (line "
                f"{lines[0]}). This is a bug in capvet: please report it with that caption."
            ) from error
        records = [
            {"source": self._source, "line": int(line), "reason": reason, "raw": caption}
            for line, caption in zip(lines, row["caption"].to_pylist(), strict=True)
        ]
        return pa.Table.from_pylist(records, REJECT_SCHEMA)
