"""The training loop: weighted logistic loss, early stopping, and checkpoints to resume from."""

import itertools
import logging
import math
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

import msgspec
import numpy as np
import pyarrow as pa

from capvet.folders.location import Location
from capvet.models.framework import keras
from capvet.models.training.arrays import read_arrays, write_arrays
from capvet.models.training.design import UntrainedNetwork
from capvet.models.training.feed import BatchLoader, TrainingBatch
from capvet.models.training.network import KerasNetwork, Logits, assign, values_of
from capvet.models.training.spec import WEIGHTS_FILE
from capvet.models.training.stream import Split
from capvet.models.training.tally import EpochTotals
from capvet.models.training.validator import architecture_of
from capvet.pictures import ImageStore
from capvet.progress import progress
from capvet.schemas.columns.pairs import KINDS
from capvet.schemas.errors import InputError
from capvet.schemas.results.training_summary import Curve, KindAccuracy, ValidatorSummary
from capvet.schemas.settings.training import ValidatorTraining

log = logging.getLogger("capvet")

SECONDS_BETWEEN_CHECKPOINTS = 300


@dataclass(frozen=True)
class TrainingData:
    """What a validator learns from."""

    train: Split
    validation: Split
    images: ImageStore


@dataclass
class _State:
    """How far a run has come. A checkpoint holds it beside the variables."""

    #: For each finished epoch.
    training: list[EpochTotals] = field(default_factory=list)
    validation: list[EpochTotals] = field(default_factory=list)
    #: The validation split before any training, if the network starts as a validator.
    start: EpochTotals | None = None
    #: The epoch under way.
    current: EpochTotals = field(default_factory=EpochTotals)
    batches: int = 0

    @property
    def best_epoch(self) -> int:
        start = math.inf if self.start is None else self.start.loss
        return int(np.argmin([start, *(tally.loss for tally in self.validation)]))


class ValidatorTrainer:
    """Trains one design. A resumed run ends with the weights of one that was never stopped."""

    def __init__(
        self,
        design: UntrainedNetwork,
        data: TrainingData,
        settings: ValidatorTraining,
        checkpoint: Location,
    ) -> None:
        architecture = architecture_of(design.spec, settings.device)
        model = architecture.build(keras.random.SeedGenerator(settings.seed))
        for layer, weights in design.pretrained.items():
            model.get_layer(layer).set_weights(weights)
        optimizer = architecture.optimizer(settings.learning_rate)
        self._network = KerasNetwork(model)
        self._step = self._network.learner(optimizer)
        self._variables = [*model.variables, *optimizer.variables]
        self._feed = BatchLoader(architecture, data.images)
        self._starts_trained = architecture.starts_trained
        self._pays_for_padding = architecture.pays_for_padding
        self._data, self._settings, self._checkpoint = data, settings, checkpoint
        self._state, self._saved_at = _State(), time.monotonic()

    def run(self, out: Location) -> ValidatorSummary:
        """Train until the validation loss stops falling. The best weights are left in ``out``."""
        if self._checkpoint.exists():
            self._restore()
        elif self._starts_trained:
            self._state.start = self._validate("Before training")
            self._keep_if_best(out)
        state, settings = self._state, self._settings
        while len(state.training) < min(settings.epochs, state.best_epoch + settings.patience):
            title = f"Epoch {len(state.training) + 1}"
            self._train_epoch(title)
            state.validation.append(self._validate(title))
            state.training.append(state.current)
            state.current, state.batches = EpochTotals(), 0
            losses = state.training[-1].loss, state.validation[-1].loss
            log.info("%s: loss %.4f, on validation %.4f", title, *losses)
            self._keep_if_best(out)
        return self._summary()

    def _train_epoch(self, title: str) -> None:
        state, split, size = self._state, self._data.train, self._settings.batch_size

        def learn(batch: TrainingBatch) -> Logits:
            return self._step(batch.inputs.arrays, batch.labels, batch.weights).numpy()

        seed = (self._settings.seed, len(state.training))
        batches = split.batches(size, seed, self._pays_for_padding)
        done, skipped = state.batches * size, state.batches
        with progress(title, "pairs", min(done / split.rows, 1)) as update:
            count = 0
            for rows in itertools.islice(batches, skipped, None):
                self._add(state.current, rows, learn)
                state.batches += 1
                count += len(rows)
                update((done + count) / split.rows, count)
                if time.monotonic() - self._saved_at >= SECONDS_BETWEEN_CHECKPOINTS:
                    self._save()
        _check(state.current, "train")

    def _validate(self, title: str) -> EpochTotals:
        tally, split, count = EpochTotals(), self._data.validation, 0
        with progress(f"{title}, validation", "pairs") as update:
            for rows in split.batches(self._settings.batch_size):
                self._add(tally, rows, lambda batch: self._network.logits(batch.inputs.arrays))
                count += len(rows)
                update(count / split.rows, count)
        _check(tally, "validation")
        return tally

    def _add(
        self, tally: EpochTotals, rows: pa.Table, judge: Callable[[TrainingBatch], Logits]
    ) -> None:
        if batch := self._feed.batch(rows):
            logits = judge(batch)
            if not np.isfinite(logits).all():
                raise InputError(
                    "Training diverged. Give a lower `learning_rate=`, and add `overwrite=True`."
                )
            tally.add(batch, logits)

    def _keep_if_best(self, out: Location) -> None:
        """The weights go first: if the checkpoint does not follow, the epoch is run again."""
        if self._state.best_epoch == len(self._state.validation):
            write_arrays(out / WEIGHTS_FILE, values_of(self._network.model.weights))
        self._save()

    def _save(self) -> None:
        state = np.frombuffer(msgspec.json.encode(self._state), np.uint8)
        write_arrays(self._checkpoint, values_of(self._variables) | {"state": state})
        self._saved_at = time.monotonic()

    def _restore(self) -> None:
        stored = read_arrays(self._checkpoint)
        assign(self._variables, stored, self._checkpoint)
        self._state = msgspec.json.decode(stored["state"].tobytes(), type=_State)
        log.info("Resuming in epoch %d.", len(self._state.training) + 1)

    def _summary(self) -> ValidatorSummary:
        state, start = self._state, self._state.start
        best = [start, *state.validation][state.best_epoch]
        assert best is not None
        splits = {"train": state.training[0].pairs, "validation": best.pairs}
        training = tuple(tally.loss for tally in state.training)
        validation = tuple(tally.loss for tally in state.validation)
        return ValidatorSummary(
            arch=self._settings.arch,
            splits=splits,
            skipped=self._data.train.rows + self._data.validation.rows - sum(splits.values()),
            curve=Curve(training, validation, state.best_epoch),
            kinds={
                name: KindAccuracy(
                    best.kinds[name].pairs,
                    best.kinds[name].accuracy,
                    None if start is None else start.kinds[name].accuracy,
                )
                for name in _in_order(best.kinds)
            },
        )


def _check(tally: EpochTotals, split: str) -> None:
    if not tally.pairs:
        raise InputError(
            f"No pair in the {split} split has an image that can be read. "
            "Give as `images=` the folder that the names in the `image` column start from."
        )


def _in_order(kinds: Iterable[str]) -> list[str]:
    return sorted(
        kinds, key=lambda kind: (KINDS.index(kind) if kind in KINDS else len(KINDS), kind)
    )
