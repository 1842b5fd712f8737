"""Runs a validator over trials, and works out its figures."""

from collections import Counter

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from capvet.models.evaluation import intervals
from capvet.models.evaluation.trials import Trials
from capvet.models.validators import Validator, judge_stored
from capvet.progress import progress
from capvet.schemas.columns import schema_of
from capvet.schemas.errors import InputError
from capvet.schemas.evaluation import (
    EVALUATION_COLUMNS,
    CalibrationBin,
    Estimate,
    Evaluation,
    JudgedCaption,
    KindFigures,
)
from capvet.schemas.pairs import KINDS
from capvet.schemas.summary import MATCH_THRESHOLD
from capvet.sources.images import ImageStore

_BINS = 10
_MOST_KINDS, _MOST_MISTAKES, _MOST_PROBES = 50, 20, 60


def judge_trials(trials: Trials, validator: Validator, store: ImageStore) -> Trials:
    """``trials`` with the columns of an evaluation."""
    rows = trials.rows
    with progress("Matching", "captions") as update:
        images, captions = rows["image"].to_pylist(), rows["caption"].to_pylist()
        verdicts = judge_stored(validator, store, images, captions, update)
    matches = [verdict.match for verdict in verdicts]
    statuses = [verdict.image_status for verdict in verdicts]
    judged = pa.table([*rows.columns, matches, statuses], schema=schema_of(EVALUATION_COLUMNS))
    return Trials(judged, trials.contests)


def measure(judged: Trials, validator: str) -> Evaluation:
    """The figures over the rows that have a match."""
    found = _Outcomes(judged)
    pairs, true_wins = found.contests(np.ones(len(found.rows), bool))
    bins = found.calibration()
    gaps = sum(each.rows * abs(each.mean_match - each.share_true) for each in bins)
    errors = np.abs(found.matches - found.labels)
    worst = [
        at for at in np.argsort(-errors, kind="stable")[:_MOST_MISTAKES] if not found.right[at]
    ]
    return Evaluation(
        validator=validator,
        rows=len(found.rows),
        true_rows=int(found.labels.sum()),
        images=len(np.unique(found.images)),
        skipped=_skipped(judged.rows),
        accuracy=intervals.share(found.right, found.images),
        balanced_accuracy=intervals.balanced_share(found.right, found.labels, found.images),
        auroc=intervals.auroc(found.matches, found.labels, found.images),
        brier=intervals.mean(errors**2, found.images),
        calibration_error=gaps / len(found.rows),
        calibration=bins,
        pairs=pairs,
        true_wins=true_wins,
        kinds=tuple(map(found.kind, _listed_kinds(found.rows))),
        mistakes=_captions(found.rows.take(pa.array(worst, pa.int64()))),
        probes=_captions(found.rows) if len(found.rows) <= _MOST_PROBES else (),
    )


class _Outcomes:
    """The judged rows as arrays, and the contests in which both sides were judged."""

    def __init__(self, judged: Trials) -> None:
        kept = pc.is_valid(judged.rows["match"]).to_numpy()
        if not kept.any():
            causes = ", ".join(f"{n:,} {why}" for why, n in _skipped(judged.rows).items())
            raise InputError(
                f"No caption could be judged ({causes or 'there are none'}). "
                "Check that the images' names are relative to --images."
            )
        self.rows = judged.rows.filter(kept)
        self.matches = self.rows["match"].to_numpy().astype(np.float64)
        self.labels = self.rows["label"].to_numpy()
        self.right = (self.matches >= MATCH_THRESHOLD) == self.labels
        self.images = self.rows["image"].combine_chunks().dictionary_encode().indices.to_numpy()
        contests = np.array(judged.contests, np.int64).reshape(-1, 2)
        self._true, self._false = (np.cumsum(kept) - 1)[contests[kept[contests].all(axis=1)]].T

    def kind(self, kind: str) -> KindFigures:
        chosen = pc.equal(self.rows["kind"], kind).to_numpy()
        accuracy = intervals.share(self.right[chosen], self.images[chosen])
        return KindFigures(kind, int(chosen.sum()), accuracy, *self.contests(chosen))

    def contests(self, chosen: NDArray[np.bool_]) -> tuple[int, Estimate | None]:
        """How many contests the chosen false rows are in, and the share that they lose."""
        true, false = self._true[chosen[self._false]], self._false[chosen[self._false]]
        won = self.matches[true] > self.matches[false]
        return len(won), intervals.share(won, self.images[false]) if len(won) else None

    def calibration(self) -> tuple[CalibrationBin, ...]:
        numbers = np.minimum((self.matches * _BINS).astype(int), _BINS - 1)
        return tuple(
            CalibrationBin(
                low=number / _BINS,
                high=(number + 1) / _BINS,
                rows=int(inside.sum()),
                mean_match=float(self.matches[inside].mean()),
                share_true=float(self.labels[inside].mean()),
            )
            for number in range(_BINS)
            if (inside := numbers == number).any()
        )


def _skipped(rows: pa.Table) -> dict[str, int]:
    statuses = rows.filter(pc.is_null(rows["match"]))["image_status"].to_pylist()
    return dict(Counter("not_judged" if status == "ok" else status for status in statuses))


def _listed_kinds(rows: pa.Table) -> list[str]:
    """capvet's own kinds in their usual order, then any others as they first appear."""
    counts = Counter(rows["kind"].to_pylist())
    largest = {kind for kind, _ in counts.most_common(_MOST_KINDS)}
    return [kind for kind in dict.fromkeys([*KINDS, *counts]) if kind in largest]


def _captions(rows: pa.Table) -> tuple[JudgedCaption, ...]:
    return tuple(JudgedCaption(**row) for row in rows.drop_columns("image_status").to_pylist())
