"""Judging captions whose images are files: each image is read once, and few are held at a time."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from capvet.models.validators.base import Pair, Validator, Verdict
from capvet.ncam import MAX_CAPTION_LENGTH
from capvet.schemas.storage import Location, StrPath
from capvet.sources.images import ImageStore, decode

_BATCH_PAIRS = 128
_BATCH_IMAGE_BYTES = 64_000_000


def judge_one(caption: str, image: StrPath, validator: Validator) -> Verdict:
    """The verdict on one caption and one image file."""
    file = Location.of(image)
    if file.is_local:  # the user named this very file, so a link to it is followed
        file = Location.of(Path(file.uri).resolve())
    if not file.parent.exists():
        return Verdict(None, "missing")
    [(_, verdict)] = judge_stored(validator, ImageStore(file.parent), [file.name], [caption])
    return verdict


def judge_stored(
    validator: Validator | None,
    store: ImageStore,
    images: Sequence[str | None],
    captions: Sequence[str | None],
) -> Iterator[tuple[int, Verdict]]:
    """Each row's position and verdict, in no fixed order.

    A row that has no caption to judge, or no validator, still gets its image's status.
    """
    batch: dict[int, Pair] = {}
    held = 0
    for name, rows in _rows_by_image(images).items():
        status, data = store.read(name)
        judged = {
            row: text for row in rows if validator and _judgeable(text := captions[row] or "")
        }
        if data is not None and len(judged) < len(rows):
            status, _ = decode(data)
        if data is None or validator is None or status != "ok":
            yield from ((row, Verdict(None, status)) for row in rows)
            continue
        yield from ((row, Verdict(None)) for row in rows if row not in judged)
        held += len(data)
        for row, caption in judged.items():
            batch[row] = Pair(data, caption)
            if len(batch) >= _BATCH_PAIRS or held >= _BATCH_IMAGE_BYTES:
                yield from _verdicts(validator, batch)
                batch, held = {}, 0
    if validator and batch:
        yield from _verdicts(validator, batch)


def _rows_by_image(images: Sequence[str | None]) -> dict[str | None, list[int]]:
    rows = defaultdict(list)
    for row, name in enumerate(images):
        rows[name].append(row)
    return rows


def _judgeable(caption: str) -> bool:
    return bool(caption.strip()) and len(caption) <= MAX_CAPTION_LENGTH


def _verdicts(validator: Validator, batch: dict[int, Pair]) -> Iterator[tuple[int, Verdict]]:
    return zip(batch, validator.judge(list(batch.values())), strict=True)
