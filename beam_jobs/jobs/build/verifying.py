"""Verification: the pairs of a block that the detail check disagrees with."""

from collections import defaultdict
from collections.abc import Sequence

import pyarrow as pa

from capvet.negatives.corpus.block import PairRow
from capvet.schemas.columns.details import DOUBTED_BELOW, MATCH_DETAILS_COLUMN, SERVED_MODEL_CAN
from capvet.schemas.columns.pairs import POSITIVE
from capvet.schemas.settings import Matching

BORNE_OUT = "the picture bears out the negative"
NOT_BORNE_OUT = "the picture does not bear out the caption"
_IMAGES_AT_ONCE = 64


def disputed(pairs: Sequence[PairRow], matching: Matching) -> list[tuple[PairRow, str]]:
    """The pairs whose label the picture contradicts, each with the reason.

    A caption that cannot be checked, such as one of a chart, is not disputed.
    """
    from capvet.models.validators.base import warn_once

    found = []
    rows = [(pair.origin.image, pair.caption) for pair in pairs]
    columns = judged(rows, matching)
    if "unsupported_kind" in columns["details_status"].to_pylist():
        warn_once(f"The rows of charts and their like stay in, unverified. {SERVED_MODEL_CAN}")
    verdicts = columns[MATCH_DETAILS_COLUMN.name].to_pylist()
    for pair, verdict in zip(pairs, verdicts, strict=True):
        if verdict is not None and (verdict >= DOUBTED_BELOW) != (pair.kind == POSITIVE):
            found.append((pair, NOT_BORNE_OUT if pair.kind == POSITIVE else BORNE_OUT))
    return found


def judged(rows: Sequence[tuple[str, str]], matching: Matching) -> pa.Table:
    """The verdicts on some images' captions, in their order. Each picture is read once."""
    from capvet.models.validators.rows import judge_rows, match_schema

    by_image = defaultdict(list)
    for number, (image, _) in enumerate(rows):
        by_image[image].append(number)
    groups, order, parts = list(by_image.values()), [], [match_schema(matching).empty_table()]
    for start in range(0, len(groups), _IMAGES_AT_ONCE):
        numbers = [number for own in groups[start : start + _IMAGES_AT_ONCE] for number in own]
        images, captions = zip(*(rows[number] for number in numbers), strict=True)
        parts.append(judge_rows(matching, images, captions))
        order += numbers
    places = sorted(range(len(order)), key=order.__getitem__)
    return pa.concat_tables(parts).take(pa.array(places, pa.int64()))
