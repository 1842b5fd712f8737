"""Training the detail check: gathers the evidence on labelled captions, and measures a fit."""

import dataclasses
import zlib
from collections.abc import Sequence

import numpy as np
from sklearn.metrics import roc_auc_score

from capvet.models.details.calibration import DetailCalibration
from capvet.models.details.checker import DetailChecker
from capvet.models.details.evidence import Evidence, SentenceEvidence
from capvet.models.details.fitting import LabelledCaption, fit
from capvet.models.evaluation.trials import Trials
from capvet.models.validators import Pair, Verdict, judge_stored
from capvet.pictures import ImageStore
from capvet.progress import progress
from capvet.schemas.errors import InputError
from capvet.schemas.results.score_summary import MATCH_THRESHOLD
from capvet.schemas.results.training_summary import CorpusFigures, DetailFigures

FOLDS = 5
#: Of true captions, and of false ones.
FEWEST_CAPTIONS = 10


@dataclasses.dataclass(frozen=True)
class _Unweighed(Verdict):
    sentences: Sequence[SentenceEvidence] = ()


@dataclasses.dataclass(frozen=True)
class _Examiner:
    """A validator whose verdicts carry their evidence, less what would keep a picture in memory."""

    checker: DetailChecker

    def judge(self, pairs: Sequence[Pair]) -> list[Verdict]:
        return [
            _Unweighed(verdict.match, sentences=list(map(_numbers_alone, sentences)))
            for verdict, sentences in self.checker.examine(pairs)
        ]


def _numbers_alone(sentence: SentenceEvidence) -> SentenceEvidence:
    evidence = [
        {name: Evidence(*e[:3], case=e.case) for name, e in found.items()}
        for found in sentence.evidence
    ]
    return sentence._replace(evidence=evidence)


def rows_of_some_images(trials: Trials, most: int) -> list[int]:
    """The positions of the rows of at most ``most`` images, which are the same on every run."""
    images = trials.rows["image"].to_pylist()
    chosen = {*sorted({*images}, key=lambda name: (_scatter(name), name or ""))[:most]}
    return [at for at, name in enumerate(images) if name in chosen]


def labelled_captions(
    corpus: str, trials: Trials, rows: Sequence[int], checker: DetailChecker, store: ImageStore
) -> list[LabelledCaption]:
    """Those of ``rows`` that the checker examines. `match` alone settles a random negative."""
    chosen = trials.rows.take(rows)
    images, captions, labels = (chosen[name].to_pylist() for name in ("image", "caption", "label"))
    with progress(f"Examining {corpus}", "captions") as update:
        verdicts = judge_stored(_Examiner(checker), store, images, captions, update)
    return [
        LabelledCaption(each.sentences, each.match, label, trials.edits.get(at, ()), corpus, image)
        for at, image, label, each in zip(rows, images, labels, verdicts, strict=True)
        if isinstance(each, _Unweighed) and each.match is not None and each.sentences
    ]


def check_enough(captions: Sequence[LabelledCaption], given: int) -> None:
    true = sum(each.is_true for each in captions)
    if (
        min(true, len(captions) - true) < FEWEST_CAPTIONS
        or len({c.image for c in captions}) < FOLDS
    ):
        raise InputError(
            f"Of {given:,} captions, {true:,} true and {len(captions) - true:,} false ones have "
            f"claims that could be checked, and it takes {FEWEST_CAPTIONS} of each, of {FOLDS} "
            "pictures or more. Check `images=`, and give false captions that are about their "
            "picture, such as the crafted negatives of `capvet build`."
        )


def cross_validate(
    captions: Sequence[LabelledCaption], before: DetailCalibration, start: DetailCalibration
) -> dict[str, CorpusFigures]:
    """For each corpus, ``before`` against fits from ``start`` that lacked the caption's picture."""
    images = sorted({each.image for each in captions}, key=lambda name: (_scatter(name), name))
    folds = {name: at % FOLDS for at, name in enumerate(images)}
    fits = [fit([c for c in captions if folds[c.image] != fold], start) for fold in range(FOLDS)]
    figures = {}
    for corpus in dict.fromkeys(each.corpus for each in captions):
        own = [each for each in captions if each.corpus == corpus]
        labels = [each.is_true for each in own]
        old = [before.weigh(each.sentences, each.match)[0] for each in own]
        new = [fits[folds[each.image]].weigh(each.sentences, each.match)[0] for each in own]
        figures[corpus] = CorpusFigures(
            sum(labels), labels.count(False), _figures(labels, old), _figures(labels, new)
        )
    return figures


def _figures(labels: Sequence[bool], chances: Sequence[float]) -> DetailFigures:
    is_true, is_kept = np.array(labels), np.array(chances) >= MATCH_THRESHOLD
    has_true, has_false = is_true.any(), not is_true.all()
    return DetailFigures(
        true_kept=float(is_kept[is_true].mean()) if has_true else None,
        false_caught=float(1 - is_kept[~is_true].mean()) if has_false else None,
        auroc=float(roc_auc_score(is_true, chances)) if has_true and has_false else None,
    )


def _scatter(name: str | None) -> int:
    return zlib.crc32(ascii(name).encode())
