"""What a job asks of the validators: the columns that a ``Matching`` adds to rows."""

import functools
from collections.abc import Sequence

import pyarrow as pa

from capvet.folders.location import Location
from capvet.models.validators.base import Identity
from capvet.models.validators.judging import judge_stored
from capvet.models.validators.loading import NO_VALIDATOR, load_validator, validator_identity
from capvet.schemas.columns import IMAGE_STATUS_COLUMN, MATCH_COLUMN, schema_of
from capvet.schemas.settings import Matching
from capvet.sources.images import ImageStore


def match_identity(matching: Matching) -> Identity:
    """What a manifest records about matching. It raises if the images or validator are unusable."""
    ImageStore(Location.of(matching.images))
    if matching.validator == NO_VALIDATOR:
        return {"validator": NO_VALIDATOR}
    return {"validator": validator_identity(matching.validator), "above": matching.match_above}


def match_schema(matching: Matching) -> pa.Schema:
    """The columns that ``judge_rows`` gives."""
    judged = [] if matching.validator == NO_VALIDATOR else [MATCH_COLUMN]
    return schema_of([*judged, IMAGE_STATUS_COLUMN])


def judge_rows(
    matching: Matching, images: Sequence[str | None], captions: Sequence[str | None]
) -> pa.Table:
    """A row of verdicts for each image. Without a caption it has the image's status alone."""
    spec = matching.validator
    validator = None if spec == NO_VALIDATOR or not images else load_validator(spec)
    found = judge_stored(validator, _image_store(Location.of(matching.images)), images, captions)
    schema = match_schema(matching)
    return pa.table(
        [[getattr(each, name) for each in found] for name in schema.names], schema=schema
    )


@functools.lru_cache(maxsize=1)
def _image_store(root: Location) -> ImageStore:
    """One store a process, since it keeps the indexes of the archives that it has opened."""
    return ImageStore(root)
