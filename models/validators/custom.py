"""Runs a validator that a user wrote, and validates its return values."""

import numbers
from collections.abc import Iterable, Sequence

from capvet.models.validators.base import Identity, Pair, Verdict
from capvet.pictures import Picture
from capvet.schemas.errors import InputError
from capvet.schemas.validator import CustomValidator


class GuardedValidator:
    """Keeps bad images from a `CustomValidator`, and its bad answers from the output."""

    def __init__(self, own: object) -> None:
        if isinstance(own, type) or not isinstance(own, CustomValidator):
            raise InputError(
                f"`validator=` is of type {type(own).__name__}. Give a model's name or folder, an "
                "endpoint's URL, or an object with a `name` and a method `judge(pairs)`."
            )
        if not (isinstance(own.name, str) and own.name):
            raise InputError(f"The validator's name is {own.name!r}. Give it a string.")
        self._own = own

    @property
    def identity(self) -> Identity:
        return {"name": self._own.name, "kind": "custom"}

    def judge(self, pairs: Sequence[Pair]) -> list[Verdict]:
        statuses = {image: Picture.of(image).status for image in {pair.image for pair in pairs}}
        usable = list(dict.fromkeys(pair for pair in pairs if statuses[pair.image] == "ok"))
        matches = dict(zip(usable, self._matches(usable), strict=True)) if usable else {}
        return [Verdict(matches.get(pair), statuses[pair.image]) for pair in pairs]

    def _matches(self, pairs: Sequence[Pair]) -> list[float | None]:
        files = {image: bytes(image) for image, _ in pairs}  # without the pixels that they keep
        given = self._own.judge([Pair(files[pair.image], pair.caption) for pair in pairs])
        matches = list(given) if isinstance(given, Iterable) else []
        if len(matches) != len(pairs):
            raise InputError(
                f"The validator {self._own.name} gave {len(matches)} answers for {len(pairs)} "
                "pairs. Make its `judge` return a list with one for each."
            )
        for match in matches:
            if match is not None and not (
                isinstance(match, numbers.Real) and 0 <= float(match) <= 1
            ):
                raise InputError(
                    f"The validator {self._own.name} answered {match!r}. "
                    "Make its `judge` return probabilities from 0 to 1, or None."
                )
        return [None if match is None else float(match) for match in matches]
