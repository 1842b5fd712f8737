"""The annotator that checks a caption against its picture.

The validators are imported when first used, so that a job without pictures does not wait for them.
"""

import os
from dataclasses import dataclass
from typing import Self

import pyarrow as pa
import pyarrow.compute as pc

from capvet.beam_jobs.annotators.base import Annotating, PictureAnnotator
from capvet.beam_jobs.portable import portable_matching
from capvet.folders.location import Location
from capvet.models.backends.backend import Backend
from capvet.pictures import ImageStore
from capvet.pictures.facts import picture_facts
from capvet.schemas.settings import Matching

_DECODING_COST, _ENCODING_COST = 4000, 40_000
_ROWS_ON_CPU, _ROWS_ON_GPU = 512, 4096


@dataclass(frozen=True)
class MatchAnnotator(PictureAnnotator):
    """Gives ``image_status`` and the validator's verdicts."""

    name = "matching"

    matching: Matching

    @classmethod
    def of(cls, settings: Annotating) -> Self | None:
        return None if settings.matching is None else cls.of_matching(settings.matching)

    @classmethod
    def of_matching(cls, matching: Matching) -> Self:
        matching = portable_matching(matching)
        return cls(ImageStore(Location.of(matching.images)), matching)

    @property
    def identity(self) -> object:
        from capvet.models.validators.rows import match_identity

        return match_identity(self.matching)

    @property
    def reads(self) -> tuple[str, ...]:
        return ("image", "caption", *["ncam_min"] * (self.matching.match_above is not None))

    @property
    def schema(self) -> pa.Schema:
        from capvet.models.validators.rows import match_schema

        return match_schema(self.matching)

    def annotate(self, rows: pa.Table) -> pa.Table:
        """A caption that is blank, or scored too low, gets its picture's status alone."""
        from capvet.models.validators.rows import judge_rows

        images, captions = rows["image"].to_pylist(), rows["caption"]
        if not self._has_validator and not self.matching.details:
            return picture_facts(self.pictures, images).select(self.schema.names)
        if (above := self.matching.match_above) is not None:
            wanted = pc.greater_equal(rows["ncam_min"], pa.scalar(above, pa.float32()))
            captions = pc.if_else(wanted, captions, None)
        return judge_rows(self.matching, images, captions.to_pylist(), self.pictures)

    @property
    def title(self) -> str:
        return "Matching" if self._has_validator else "Checking images"

    @property
    def cost(self) -> int:
        return _ENCODING_COST if self._has_validator else _DECODING_COST

    @property
    def fewest_rows(self) -> int:
        """Nothing overlaps a call's first and last batches, so a quick model needs several."""
        from capvet.models.validators.loading import is_endpoint

        validator = self.matching.validator
        if not self._has_validator or not isinstance(validator, str | os.PathLike | None):
            return 1
        if is_endpoint(str(validator)):
            return 1
        is_gpu = Backend(self.matching.device, self.matching.precision).is_gpu
        return _ROWS_ON_GPU if is_gpu else 1 if self.matching.details else _ROWS_ON_CPU

    @property
    def workers(self) -> int | None:
        return self.matching.encoders if self._has_validator else None

    @property
    def _has_validator(self) -> bool:
        return self.matching.validator != "none"
