"""A validator's evaluation: its figures, which are its folder's ``_summary.json``, and its rows."""

from dataclasses import dataclass, field

import pyarrow as pa

from capvet.schemas.columns import MATCH_COLUMN, Column
from capvet.schemas.columns.details import CheckedClaim

#: In an evaluation folder's shards, the validator's columns follow these.
TRIAL_COLUMNS = (
    Column("image", pa.string(), "The image's name."),
    Column("caption", pa.string(), "The text that was judged."),
    Column("label", pa.bool_(), "Whether the caption is true of the image."),
    Column("kind", pa.string(), "What the row tests, such as `color`."),
)


@dataclass(frozen=True)
class Estimate:
    """A fraction and its 95% confidence interval, which allows for rows sharing an image."""

    value: float
    low: float
    high: float


@dataclass(frozen=True)
class KindFigures:
    """How a validator does on the rows of one kind."""

    kind: str
    rows: int
    #: The share of the rows that are on the right side of the threshold.
    accuracy: Estimate
    #: The comparisons of a false caption of this kind with a true one of the same image.
    pairs: int
    #: The share of them in which the true caption has the higher match. A tie is a loss.
    true_wins: Estimate | None
    #: With ``details``: the false captions whose false words are known.
    edited: int = 0
    #: The share of them whose weakest claim is on those words.
    located: Estimate | None = None


@dataclass(frozen=True)
class CalibrationBin:
    """The rows whose match lies in one tenth of the range. Ideally the last two fields agree."""

    low: float
    high: float
    rows: int
    mean_match: float
    share_true: float


@dataclass(frozen=True)
class JudgedCaption:
    """One row, with the validator's answer."""

    image: str
    caption: str
    kind: str
    label: bool
    match: float
    match_details: float | None = None
    match_claims: tuple[CheckedClaim, ...] | None = None

    @property
    def measured(self) -> float:
        """The probability that the figures are about."""
        return self.match if self.match_details is None else self.match_details


@dataclass(frozen=True)
class Evaluation:
    """A validator measured on captions that are known to be true or false."""

    validator: str
    #: The headline: ``balanced_accuracy`` with each kind counted equally, however many rows it has.
    #: The summaries of formats 1 and 2 lack it.
    kind_balanced_accuracy: Estimate | None = field(default=None, kw_only=True)
    #: The rows that were judged, and how many of them are true.
    rows: int
    true_rows: int
    images: int
    #: The rows left out, by their ``image_status`` or ``details_status``, or as ``not_judged``.
    skipped: dict[str, int]
    accuracy: Estimate
    #: The mean of the accuracies on true rows and on false rows, or the one that there is.
    balanced_accuracy: Estimate
    #: None unless there are both true and false rows.
    auroc: Estimate | None
    #: The mean squared difference between match and label.
    brier: Estimate
    #: The mean gap, over the rows, between a bin's mean match and its share of true rows.
    calibration_error: float
    #: The bins that hold any row.
    calibration: tuple[CalibrationBin, ...]
    #: As for a kind, over all kinds.
    pairs: int
    true_wins: Estimate | None
    #: Up to 50 kinds, the largest.
    kinds: tuple[KindFigures, ...]
    #: Up to 20 rows on the wrong side of the threshold, the furthest first.
    mistakes: tuple[JudgedCaption, ...]
    #: Every row, in order, if there are no more than 60.
    probes: tuple[JudgedCaption, ...]
    #: The column that every figure is about: ``match``, or with ``details`` ``match_details``.
    column: str = MATCH_COLUMN.name
    #: As for a kind, over all kinds.
    edited: int = 0
    located: Estimate | None = None
    #: With ``details``, in true captions and those whose false words are known: the share of the
    #: doubted claims that are on false words, and the share of the false spans that are doubted.
    doubt_precision: Estimate | None = None
    doubt_recall: Estimate | None = None
