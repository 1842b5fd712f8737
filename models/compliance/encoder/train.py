"""Trains a text model on labels, and resumes from its last checkpoint."""

import dataclasses
import itertools
import random
import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

import msgspec
import numpy as np
import pyarrow as pa

from capvet.folders.location import Location
from capvet.models.backends.backend import Backend
from capvet.models.compliance.encoder.batches import Target, batches
from capvet.models.compliance.encoder.examples import Example, examples_of
from capvet.models.compliance.encoder.inputs import WindowCutter
from capvet.models.compliance.encoder.made_up import with_made_up_errors
from capvet.models.compliance.encoder.start import Start
from capvet.models.compliance.encoder.tuning import FineTuner
from capvet.models.compliance.encoder.weights import EncoderWeights
from capvet.models.training.arrays import read_arrays, write_arrays
from capvet.progress import Update, progress
from capvet.schemas.results.training_summary import Curve
from capvet.schemas.settings.training import ComplianceTraining

_BATCHES_IN_STEP = 2
#: The share of training over which the learning rate rises. It then falls to nothing.
_WARM_UP = 0.05
#: The share of captions that get made-up errors in the last epoch, and in the first. They teach
#: much at first, but leave a model that expects more errors than real text has.
_MADE_UP_SHARES = (0.15, 0.6)
_SECONDS_BETWEEN_CHECKPOINTS = 120


@dataclass
class _Position:
    """How far training has come."""

    #: Before training, and then after each epoch.
    validation_loss: list[float]
    training_loss: list[float] = field(default_factory=list)
    #: In the current epoch: the steps taken, the captions in them, and the sum of their losses.
    steps: int = 0
    captions: float = 0
    loss: float = 0


class EncoderTrainer:
    """Fine-tunes ``start`` on the training split. A resumed run gives the same weights."""

    def __init__(
        self,
        start: Start,
        splits: Mapping[str, pa.Table],
        settings: ComplianceTraining,
        checkpoint: Location,
        backend: Backend,
    ) -> None:
        self._start, self._settings, self._checkpoint = start, settings, checkpoint
        self._training = examples_of(splits["train"])
        self._validation = examples_of(splits["validation"])
        self._tuner, self._cutter = FineTuner(start.weights, backend), WindowCutter(start.weights)
        self._learning_rate = settings.learning_rate or start.learning_rate
        self._saved_at = time.monotonic()

    def run(self) -> tuple[EncoderWeights, Curve]:
        """The last epoch's weights, unless the starting ones do better on the validation split."""
        position = self._restore() or _Position([self._validation_loss()])
        with progress("Training", "captions", self._share_done(position)) as update:
            while len(position.training_loss) < self._settings.epoch_count:
                self._finish_epoch(position, update)
                position = _Position(
                    [*position.validation_loss, self._validation_loss()],
                    [*position.training_loss, position.loss / len(self._training)],
                )
                self._save(position)
        before, *by_epoch = position.validation_loss
        kept = len(by_epoch) if by_epoch[-1] < before else 0
        curve = Curve(tuple(position.training_loss), tuple(by_epoch), kept)
        if not kept:
            return self._start.weights, curve
        self._tuner.calibrate(self._validation_batches())
        return self._tuner.weights(), curve

    def _finish_epoch(self, position: _Position, update: Update) -> None:
        epoch = len(position.training_loss)
        chance = random.Random(f"{self._settings.seed} {epoch}")
        share = np.linspace(*_MADE_UP_SHARES, self._settings.epoch_count)[::-1][epoch]
        steps = self._steps(with_made_up_errors(self._training, share, chance), chance)
        for step in itertools.islice(steps, position.steps, None):
            captions = sum(target.share for batch in step for target in batch)
            midway = dataclasses.replace(position, captions=position.captions + captions / 2)
            done = self._share_done(midway)
            pace = min(done / _WARM_UP, (1 - done) / (1 - _WARM_UP))
            position.loss += self._tuner.step(step, self._learning_rate * pace)
            position.steps += 1
            position.captions += captions
            seen = epoch * len(self._training) + position.captions
            update(self._share_done(position), round(seen))
            if time.monotonic() - self._saved_at > _SECONDS_BETWEEN_CHECKPOINTS:
                self._save(position)

    def _steps(
        self, examples: Sequence[Example], chance: random.Random
    ) -> Iterator[list[list[Target]]]:
        stream = batches(self._cutter, examples, chance)
        while step := list(itertools.islice(stream, _BATCHES_IN_STEP)):
            yield step

    def _share_done(self, position: _Position) -> float:
        epochs = len(position.training_loss) + position.captions / len(self._training)
        return min(epochs / self._settings.epoch_count, 1)

    def _validation_loss(self) -> float:
        return sum(map(self._tuner.loss, self._validation_batches())) / len(self._validation)

    def _validation_batches(self) -> Iterator[list[Target]]:
        return batches(self._cutter, self._validation, random.Random(0))

    def _save(self, position: _Position) -> None:
        stored = np.frombuffer(msgspec.json.encode(position), np.uint8)
        write_arrays(self._checkpoint, self._tuner.state() | {"position": stored})
        self._saved_at = time.monotonic()

    def _restore(self) -> _Position | None:
        if not self._checkpoint.exists():
            return None
        state = read_arrays(self._checkpoint)
        position = msgspec.json.decode(state.pop("position").tobytes(), type=_Position)
        self._tuner.restore(state)
        return position
