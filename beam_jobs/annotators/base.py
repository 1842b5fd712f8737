"""The annotator interface: Arrow rows in, columns out."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar, Self

import pyarrow as pa

from capvet.pictures import ImageStore
from capvet.schemas.settings import Matching, Scoring
from capvet.schemas.settings.config import Config


@dataclass(frozen=True)
class Annotating:
    """The settings that choose a job's annotators, and that they are made from."""

    scoring: Scoring
    matching: Matching | None = None
    #: For where ``scoring`` names no config file.
    config: Config = Config()
    duplicates: bool = False


class Annotator(ABC):
    """Computes some columns of a row from others. It pickles, so it loads models when first used.

    Its caller does the rest: names that clash, grouping, checkpoints and captions that crash it.
    """

    #: Its key in a manifest's settings, and what messages call its work, such as "scoring".
    name: ClassVar[str]
    #: A column whose equal values must reach ``annotate`` in one call. Without one, a row's
    #: columns depend on that row alone.
    group_by: ClassVar[str | None] = None
    #: Whether a job rejects a row that crashes it. Otherwise the row stays, with nulls.
    is_required: ClassVar[bool] = False

    @classmethod
    def of(cls, settings: Annotating) -> Self | None:
        """The annotator for ``settings``, or None if they do not ask for it."""
        return cls()

    @property
    @abstractmethod
    def identity(self) -> object:
        """JSON that changes whenever the answers would. A job resumes only under the same."""

    @property
    @abstractmethod
    def reads(self) -> tuple[str, ...]:
        """The columns that it needs. One that the rows lack arrives as nulls."""

    @property
    @abstractmethod
    def schema(self) -> pa.Schema:
        """The columns that it gives."""

    @abstractmethod
    def annotate(self, rows: pa.Table) -> pa.Table:
        """A row of ``schema`` for each of ``rows``, which have the columns ``reads``."""

    @property
    def title(self) -> str:
        """Its progress bar's, if it is grouped."""
        return self.name.capitalize()

    @property
    def cost(self) -> int:
        """A row's share of ``Task.size``, if it is grouped."""
        return 100

    @property
    def fewest_rows(self) -> int:
        """How many rows a call needs to be worth its start, if it is grouped."""
        return 1

    @property
    def workers(self) -> int | None:
        """How many processes run it, if it is grouped and not the job's own number."""
        return None


@dataclass(frozen=True)
class PictureAnnotator(Annotator):
    """An annotator whose columns depend on a row and on its picture, read from ``pictures``.

    A job notes what is read there, and annotates a row again only if its picture has changed or
    these columns are all null.
    """

    group_by = "image"

    pictures: ImageStore
