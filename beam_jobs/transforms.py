"""Transforms for a user's own Beam pipeline."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import apache_beam as beam

from capvet.models.scorer import load_scorer
from capvet.schemas.errors import InputError
from capvet.schemas.settings import Scoring


@dataclass(eq=False)
class ScoreCaptions(beam.PTransform):
    """Adds the score and feature columns to each element, and gives a dict.

    An element is a string, or a dict, named tuple or ``beam.Row`` with the field
    ``caption_column``. Fields that have a score column's name are replaced.
    """

    caption_column: str = "caption"
    context_column: str | None = None
    scoring: Scoring = field(default=Scoring(), kw_only=True)

    def __post_init__(self) -> None:
        super().__init__()

    def expand(self, captions: beam.PCollection) -> beam.PCollection:
        return (
            captions
            | "Batch" >> beam.BatchElements(min_batch_size=1000, max_batch_size=4000)
            | "Score" >> beam.FlatMap(self._score).with_output_types(dict[str, Any])
        )

    def _score(self, elements: Sequence[Any]) -> Iterator[dict[str, Any]]:
        rows = [self._as_row(element) for element in elements]
        captions = [row[self.caption_column] for row in rows]
        contexts = [row.get(self.context_column) for row in rows] if self.context_column else None
        scores = load_scorer(self.scoring).score(captions, contexts)
        for row, scored in zip(rows, scores.to_pylist(), strict=True):
            yield row | scored

    def _as_row(self, element: Any) -> dict[str, Any]:
        if element is None or isinstance(element, str):
            return {self.caption_column: element}
        row = element._asdict() if hasattr(element, "_asdict") else element
        if not isinstance(row, Mapping) or self.caption_column not in row:
            raise InputError(
                f"ScoreCaptions got {repr(element)[:100]}, which has no field "
                f"'{self.caption_column}'. Name the field with caption_column."
            )
        return dict(row)
