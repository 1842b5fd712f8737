"""Judging captions whose images are files: each image is read once, and few are held at a time."""

import contextlib
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from capvet.folders.location import Location
from capvet.models.validators.base import Pair, Validator, Verdict, feeding_of
from capvet.pictures import ImageStore, Picture
from capvet.pictures.feeding import PictureBatch, decoded_batches
from capvet.progress import Update
from capvet.schemas.errors import InputError
from capvet.schemas.guidelines import MAX_CAPTION_LENGTH
from capvet.schemas.paths import StrPath

#: A batch with more captions than this to a picture is judged in parts.
_PAIRS_A_PICTURE = 8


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
    rows_of = _rows_by_image(images)
    verdicts: dict[int, Verdict] = {}
    feeding = feeding_of(validator)

    def judge(batch: PictureBatch) -> None:
        pairs = {}
        for name, picture in batch.items():
            for row in rows_of[name]:
                if isinstance(picture, str):
                    verdicts[row] = Verdict(None, picture)
                elif wanted[row]:
                    pairs[row] = Pair(picture, captions[row] or "")
                else:
                    verdicts[row] = Verdict(None)
        rows, most = list(pairs), feeding.pictures * _PAIRS_A_PICTURE
        for some in (rows[start : start + most] for start in range(0, len(rows), most)):
            assert validator is not None
            verdicts.update(zip(some, validator.judge([pairs[row] for row in some]), strict=True))
            update(len(verdicts) / len(images), len(verdicts))

    with contextlib.closing(decoded_batches(store, rows_of, feeding)) as batches:
        for batch in batches:
            judge(batch)
    return [verdicts[row] for row in range(len(images))]


def _rows_by_image(images: Sequence[str | None]) -> dict[str | None, list[int]]:
    rows = defaultdict(list)
    for row, name in enumerate(images):
        rows[name].append(row)
    return rows


def _judgeable(caption: str) -> bool:
    return bool(caption.strip()) and len(caption) <= MAX_CAPTION_LENGTH
