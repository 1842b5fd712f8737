"""Runs a validator over trials, and works out its figures."""

import dataclasses
from collections import Counter

import msgspec
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from capvet.folders.location import Location
from capvet.folders.manifest import read_summary
from capvet.folders.shards import list_shards, read_shard
from capvet.models.details.checker import DetailChecker
from capvet.models.evaluation import intervals
from capvet.models.evaluation.edits import is_located, overlaps
from capvet.models.evaluation.trials import Trials
from capvet.models.validators import Validator, judge_stored
from capvet.models.validators.rows import verdict_schema, verdict_table
from capvet.pictures import ImageStore
from capvet.progress import progress
from capvet.schemas.columns import MATCH_COLUMN
from capvet.schemas.columns.details import (
    DETAILS_STATUSES,
    DOUBTED_BELOW,
    MATCH_DETAILS_COLUMN,
    SERVED_MODEL_CAN,
    CheckedClaim,
)
from capvet.schemas.columns.own import joined, own_columns
from capvet.schemas.columns.pairs import KINDS
from capvet.schemas.errors import InputError
from capvet.schemas.results.evaluation import (
    CalibrationBin,
    Estimate,
    Evaluation,
    JudgedCaption,
    KindFigures,
)
from capvet.schemas.results.score_summary import MATCH_THRESHOLD

_BINS = 10
_MOST_KINDS, _MOST_MISTAKES, _MOST_PROBES = 50, 20, 60


def judge_trials(trials: Trials, validator: Validator, store: ImageStore) -> Trials:
    """``trials`` with the columns of an evaluation."""
    rows = trials.rows
    with progress("Matching", "captions") as update:
        images, captions = rows["image"].to_pylist(), rows["caption"].to_pylist()
        verdicts = judge_stored(validator, store, images, captions, update)
    found = verdict_table(verdicts, verdict_schema(isinstance(validator, DetailChecker)))
    return dataclasses.replace(trials, rows=joined(rows, found))


def measure(judged: Trials, validator: str) -> Evaluation:
    """The figures over the rows that have a match. With details, they are of those."""
    found = _Outcomes(judged)
    every = np.ones(len(found.rows), bool)
    (pairs, true_wins), (edited, located) = found.contests(every), found.located(every)
    precision, recall = _doubts_on_false_words(judged)
    bins = found.calibration()
    gaps = sum(each.rows * abs(each.mean_match - each.share_true) for each in bins)
    errors = np.abs(found.matches - found.labels)
    worst = [
        at for at in np.argsort(-errors, kind="stable")[:_MOST_MISTAKES] if not found.right[at]
    ]
    return Evaluation(
        validator=validator,
        kind_balanced_accuracy=found.kind_balanced_accuracy(),
        rows=len(found.rows),
        true_rows=int(found.labels.sum()),
        images=len(np.unique(found.images)),
        skipped=found.skipped,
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
        column=found.column,
        edited=edited,
        located=located,
        doubt_precision=precision,
        doubt_recall=recall,
    )


def _doubts_on_false_words(judged: Trials) -> tuple[Estimate | None, Estimate | None]:
    """The share of doubted claims that are on false words, and of false spans that are doubted."""
    if MATCH_DETAILS_COLUMN.name not in judged.rows.column_names or not judged.edits:
        return None, None
    right: list[tuple[bool, str]] = []
    found: list[tuple[bool, str]] = []
    for at, row in enumerate(judged.rows.to_pylist()):
        false = judged.edits.get(at, ())
        if row[MATCH_DETAILS_COLUMN.name] is not None and (row["label"] or false):
            claims = row["match_claims"] or ()
            doubts = [(c["start"], c["end"]) for c in claims if c["probability"] < DOUBTED_BELOW]
            right += [(overlaps(*doubt, false), row["image"]) for doubt in doubts]
            found += [(overlaps(*span, doubts), row["image"]) for span in false]

    def share(outcomes: list[tuple[bool, str]]) -> Estimate | None:
        images = np.unique([image for _, image in outcomes], return_inverse=True)[1]
        return intervals.share(np.array([hit for hit, _ in outcomes]), images) if outcomes else None

    return share(right), share(found)


def read_evaluation(folder: Location) -> Evaluation:
    """A stored evaluation. A headline that its summary lacks is worked out from its rows."""
    stored = read_summary(folder, Evaluation)
    if stored.kind_balanced_accuracy is not None:
        return stored
    judged = Trials(pa.concat_tables(map(read_shard, list_shards(folder))), ())
    headline = _Outcomes(judged).kind_balanced_accuracy()
    return dataclasses.replace(stored, kind_balanced_accuracy=headline)


class _Outcomes:
    """The judged rows as arrays, and the contests in which both sides were judged."""

    def __init__(self, judged: Trials) -> None:
        detailed = MATCH_DETAILS_COLUMN.name in judged.rows.column_names
        self.column = (MATCH_DETAILS_COLUMN if detailed else MATCH_COLUMN).name
        kept = pc.is_valid(judged.rows[self.column]).to_numpy()
        left_out = own_columns(judged.rows.filter(~kept), ("image_status", "details_status"))
        self.skipped = dict(Counter(_why_skipped(**row) for row in left_out.to_pylist()))
        if not kept.any():
            causes = ", ".join(f"{n:,} {why}" for why, n in self.skipped.items())
            remedy = "Check that the images' names are relative to `images=`."
            if "unsupported_kind" in self.skipped:
                remedy = f"{DETAILS_STATUSES['unsupported_kind']} {SERVED_MODEL_CAN}"
            raise InputError(f"No caption could be judged ({causes or 'there are none'}). {remedy}")
        self.rows = judged.rows.filter(kept)
        self.matches = self.rows[self.column].to_numpy().astype(np.float64)
        self.labels = self.rows["label"].to_numpy()
        self.right = (self.matches >= MATCH_THRESHOLD) == self.labels
        self.images = self.rows["image"].combine_chunks().dictionary_encode().indices.to_numpy()
        contests = np.array(judged.contests, np.int64).reshape(-1, 2)
        self._true, self._false = (np.cumsum(kept) - 1)[contests[kept[contests].all(axis=1)]].T
        #: For each row: 1 if its weakest claim is on its edit, 0 if not, NaN if that is unknown.
        found = np.full(len(kept), np.nan)
        for at, spans in judged.edits.items() if detailed else ():
            claims = judged.rows["match_claims"][at].as_py() or ()
            found[at] = is_located([CheckedClaim(**claim) for claim in claims], spans)
        self._found = found[kept]

    def kind_balanced_accuracy(self) -> Estimate:
        kinds = self.rows["kind"].combine_chunks().dictionary_encode().indices.to_numpy()
        return intervals.kind_balanced_share(self.right, self.labels, kinds, self.images)

    def kind(self, kind: str) -> KindFigures:
        chosen = pc.equal(self.rows["kind"], kind).to_numpy()
        accuracy = intervals.share(self.right[chosen], self.images[chosen])
        figures = (*self.contests(chosen), *self.located(chosen))
        return KindFigures(kind, int(chosen.sum()), accuracy, *figures)

    def located(self, chosen: NDArray[np.bool_]) -> tuple[int, Estimate | None]:
        """How many of the chosen rows have a known edit, and the share where it is doubted most."""
        known = chosen & ~np.isnan(self._found)
        hits = self._found[known] == 1
        return len(hits), intervals.share(hits, self.images[known]) if len(hits) else None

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


def _why_skipped(image_status: str, details_status: str | None) -> str:
    return (details_status or "not_judged") if image_status == "ok" else image_status


def _listed_kinds(rows: pa.Table) -> list[str]:
    """capvet's own kinds in their usual order, then any others as they first appear."""
    counts = Counter(rows["kind"].to_pylist())
    largest = {kind for kind, _ in counts.most_common(_MOST_KINDS)}
    return [kind for kind in dict.fromkeys([*KINDS, *counts]) if kind in largest]


def _captions(rows: pa.Table) -> tuple[JudgedCaption, ...]:
    return msgspec.convert(rows.to_pylist(), tuple[JudgedCaption, ...])
