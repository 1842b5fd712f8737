"""Judging captions whose images are files: each image is read once, and few are held at a time."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from capvet.folders.location import Location
from capvet.models.validators.base import Pair, Validator, Verdict
from capvet.pictures import ImageStore, Picture
from capvet.progress import Update
from capvet.schemas.errors import InputError
from capvet.schemas.guidelines import MAX_CAPTION_LENGTH
from capvet.schemas.paths import StrPath

_BATCH_PAIRS = 128
_BATCH_IMAGE_BYTES = 64_000_000


def judge_one(caption: str, image: StrPath | bytes, validator: Validator) -> Verdict:
    """The verdict on one caption and one image file, or its bytes. A bad file raises."""
    if isinstance(image, bytes):
        image = Picture(image)
        verdict = Verdict(None, image.status)
        if verdict.image_status == "ok" and _judgeable(caption):
            [verdict] = validator.judge([Pair(image, caption)])
        image = "The picture"
    else:
        file = Location.of(image)
        if file.is_local:  # the user named this very file, so a link to it is followed
            file = Location.of(Path(file.uri).resolve())
        if not file.exists():
            raise InputError(f"{image} does not exist. Give a picture's file as `image=`.")
        [verdict] = judge_stored(validator, ImageStore(file.parent), [file.name], [caption])
    if verdict.image_status != "ok":
        raise InputError(
            f"{image} cannot be used ({verdict.image_status}). "
            "Give a whole picture in a common format, such as JPEG or PNG."
        )
    return verdict


def judge_stored(
    validator: Validator | None,
    store: ImageStore,
    images: Sequence[str | None],
    captions: Sequence[str | None],
    update: Update = lambda done, count: None,
) -> list[Verdict]:
    """A verdict for each row. Without a validator or a caption, it has the image's status alone."""
    wanted = [validator is not None and _judgeable(caption or "") for caption in captions]
    verdicts: dict[int, Verdict] = {}

    def pairs() -> Iterator[tuple[int, Pair]]:
        for name, rows in _rows_by_image(images).items():
            status, data = store.read(name)
            data = None if data is None else Picture.of(data)
            if data is not None and not all(wanted[row] for row in rows):
                status = data.status
            for row in rows:
                if data is not None and status == "ok" and wanted[row]:
                    yield row, Pair(data, captions[row] or "")
                else:
                    verdicts[row] = Verdict(None, status)

    for batch in _batches(pairs()):
        assert validator is not None
        verdicts.update(zip(batch, validator.judge(list(batch.values())), strict=True))
        update(len(verdicts) / len(images), len(verdicts))
    return [verdicts[row] for row in range(len(images))]


def _batches(pairs: Iterator[tuple[int, Pair]]) -> Iterator[dict[int, Pair]]:
    batch: dict[int, Pair] = {}
    for row, pair in pairs:
        batch[row] = pair
        held = sum(map(len, {each.image for each in batch.values()}))
        if len(batch) == _BATCH_PAIRS or held >= _BATCH_IMAGE_BYTES:
            yield batch
            batch = {}
    if batch:
        yield batch


def _rows_by_image(images: Sequence[str | None]) -> dict[str | None, list[int]]:
    rows = defaultdict(list)
    for row, name in enumerate(images):
        rows[name].append(row)
    return rows


def _judgeable(caption: str) -> bool:
    return bool(caption.strip()) and len(caption) <= MAX_CAPTION_LENGTH
