"""The columns that a ``Matching`` adds to a job's rows."""

from collections.abc import Sequence

import msgspec
import pyarrow as pa

from capvet.folders.location import Location
from capvet.models.backends.backend import Backend
from capvet.models.details.loading import with_details
from capvet.models.validators.base import Identity, Validator, Verdict
from capvet.models.validators.image_kinds import KINDS_VERSION
from capvet.models.validators.judging import judge_stored
from capvet.models.validators.loading import NO_VALIDATOR, load_validator, validator_identity
from capvet.pictures import ImageStore
from capvet.schemas.columns import IMAGE_STATUS_COLUMN, MATCH_COLUMN, schema_of
from capvet.schemas.columns.details import DETAILS_COLUMNS, IMAGE_KIND_COLUMN
from capvet.schemas.settings import Matching


def match_identity(matching: Matching) -> Identity:
    """What a manifest records about matching. It raises if the images or validator are unusable."""
    ImageStore(Location.of(matching.images))
    if matching.validator == NO_VALIDATOR and not matching.details:
        return {"validator": NO_VALIDATOR}
    return {**judge_identity(matching), "above": matching.match_above, "kinds": KINDS_VERSION}


def judge_identity(matching: Matching) -> Identity:
    """Of the ``validator``, and of the ``details`` if they are asked for."""
    identity = {"validator": validator_identity(matching.validator, backend_of(matching))}
    if matching.details:
        loaded = load_validator(matching.validator, backend_of(matching))
        identity["details"] = with_details(
            loaded, matching.details_model, backend_of(matching)
        ).identity
    return identity


def match_schema(matching: Matching) -> pa.Schema:
    """The columns that ``judge_rows`` gives."""
    if matching.validator == NO_VALIDATOR:
        return schema_of([IMAGE_STATUS_COLUMN])
    return verdict_schema(matching.details)


def verdict_schema(details: bool) -> pa.Schema:
    """The columns of a validator's verdicts."""
    judged = (MATCH_COLUMN, IMAGE_STATUS_COLUMN, IMAGE_KIND_COLUMN)
    return schema_of([*judged, *(DETAILS_COLUMNS if details else ())])


def judge_rows(
    matching: Matching,
    images: Sequence[str | None],
    captions: Sequence[str | None],
    store: ImageStore | None = None,
) -> pa.Table:
    """A row of verdicts for each image. Without a caption it has the image's status alone."""
    idle = matching.validator == NO_VALIDATOR or not images
    store = store or ImageStore(Location.of(matching.images))
    found = judge_stored(None if idle else validator_of(matching), store, images, captions)
    return verdict_table(found, match_schema(matching))


def validator_of(matching: Matching) -> Validator:
    """The validator that ``matching`` asks for, with the details if it asks for them."""
    validator = load_validator(matching.validator, backend_of(matching))
    if not matching.details:
        return validator
    return with_details(validator, matching.details_model, backend_of(matching))


def backend_of(matching: Matching) -> Backend:
    return Backend(matching.device, matching.precision)


def verdict_table(verdicts: Sequence[Verdict], schema: pa.Schema) -> pa.Table:
    """Some of the verdicts' fields as columns."""
    return pa.Table.from_pylist(msgspec.to_builtins(verdicts), schema)
