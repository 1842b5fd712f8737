"""The text model as a text checker."""

from __future__ import annotations

import functools
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from capvet.folders.location import Location
from capvet.models.backends.backend import Backend
from capvet.models.compliance.encoder.model import TextModel
from capvet.models.compliance.encoder.triage import is_plainly_clean
from capvet.models.compliance.encoder.verdicts import verdicts
from capvet.models.training.arrays import digest_of
from capvet.ncam.checkers.base import Opinion, Review

SHIPPED_FILE = Location.of(Path(__file__).parent / "data" / "encoder.npz")


@dataclass(frozen=True)
class TextModelChecker:
    """Reads each caption that the cheap checks do not find plainly clean."""

    model: TextModel
    #: A user's model reads every caption, since the cheap checks know nothing of their labels.
    is_users: bool = False

    @staticmethod
    @functools.cache
    def shipped(backend: Backend = Backend("cpu")) -> TextModelChecker:
        """With the weights in the package."""
        return TextModelChecker(TextModel(SHIPPED_FILE, digest_of([SHIPPED_FILE]), backend))

    @staticmethod
    def trained(file: Location, backend: Backend = Backend("cpu")) -> TextModelChecker:
        """With weights from ``capvet train compliance``."""
        return TextModelChecker(TextModel(file, digest_of([file]), backend), is_users=True)

    @property
    def identity(self) -> Mapping[str, Any]:
        digest, precision = self.model.digest, self.model.backend.resolved().precision
        identity = {"text_model": digest, "model": digest if self.is_users else None}
        return identity if precision == "int8" else identity | {"precision": precision}

    def check(self, review: Review) -> Opinion:
        rows = review.rows
        if not self.is_users:
            rows = rows[~is_plainly_clean(review)[rows]]
        if not len(rows):
            return Opinion()
        return verdicts(review, rows, self.model.read(review.text, rows.tolist()))
