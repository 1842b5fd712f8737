"""A job: stages that fill one output folder, and that resume where an earlier run stopped."""

import contextlib
import functools
import logging
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from types import TracebackType
from typing import Self, TypeVar

from capvet.beam_jobs.runners.choice import runner_name, starts_workers, worker_count
from capvet.beam_jobs.runners.job_devices import JobDevices
from capvet.beam_jobs.runners.process import PipelineProcess
from capvet.beam_jobs.runners.quiet import import_beam
from capvet.beam_jobs.stages.checkpoints import CheckpointStore, stopped_by
from capvet.beam_jobs.stages.supervise import ProgressTracker, supervise, weight
from capvet.beam_jobs.stages.task_batch import Steps, TaskBatch
from capvet.folders.location import Location
from capvet.folders.manifest import Manifest
from capvet.folders.output import CHECKPOINTS, Output, Reporter, open_output
from capvet.folders.workspace import Task, TaskResult
from capvet.progress import progress
from capvet.schemas.settings import Running, Scoring

log = logging.getLogger("capvet")

T = TypeVar("T", bound=Task)

#: In bytes. So much input is sure to need workers.
_LARGE_INPUT = 40_000_000


class Job:
    """Holds an output folder for the length of a ``with`` block, and runs stages that fill it.

    ``plan``, ``inputs``, ``incremental``, ``outdated`` and ``renew`` are as for ``open_output``.
    """

    _output: Output

    def __init__(
        self,
        out: Location,
        plan: Manifest,
        running: Running,
        *,
        inputs: Iterable[Location] = (),
        incremental: bool = False,
        outdated: Callable[[Output], str | None] = lambda output: None,
        renew: bool = False,
        models: JobDevices = JobDevices(Scoring(), None),
    ) -> None:
        self._plan, self._running, self._runner = plan, running, runner_name(running)
        self._models, self._is_here = models, starts_workers(self._runner, running.beam_args)
        if self._is_here:  # a cluster's workers may have a GPU that this machine lacks
            models.require()
        self._opening = open_output(
            out,
            plan,
            overwrite=running.overwrite,
            inputs=inputs,
            incremental=incremental,
            outdated=outdated,
            renew=renew,
        )
        self._stages: list[Location] = []
        self._process = PipelineProcess()
        self._held = contextlib.ExitStack()
        if running.workers is not None:
            self._warn_if_ignored("`workers=`")

    def __enter__(self) -> Self:
        self._output = output = self._held.enter_context(self._opening)
        self._held.callback(self._process.stop)
        self.out, self.state, self.scratch = output.out, output.state, output.scratch
        self.finished = output.finished
        if not self.finished:
            self._models.announce(self._is_here)
        if not self.finished and sum(file.size for file in self._plan.inputs) > _LARGE_INPUT:
            self._process.start()
        return self

    def __exit__(
        self, kind: type | None, error: BaseException | None, traceback: TracebackType | None
    ) -> None:
        self._held.close()
        if isinstance(error, OSError):
            raise stopped_by(error) from error
        if isinstance(error, KeyboardInterrupt):
            log.info("Finished work is kept. Run the same command to resume.")

    def run(
        self,
        title: str,
        work: Callable[[T], TaskResult],
        tasks: Sequence[T],
        items: str = "captions",
    ) -> Iterator[TaskResult]:
        """``apply``, for one function of a task that does its own reading and writing."""
        name = re.sub(r"\W+", "", title.title())
        return self.apply(title, {name: functools.partial(_call, work)}, tasks, items)

    def apply(
        self,
        title: str,
        chain: Steps,
        tasks: Sequence[Task],
        items: str = "captions",
        *,
        encoders: int | None = None,
        lasting: bool = False,
    ) -> Iterator[TaskResult]:
        """Send the tasks that are not done yet down ``chain``, and give all results in order.

        The chain must be safe to run twice on one task. ``encoders`` takes the place of the job's
        number of workers. A ``lasting`` stage's checkpoints hold whatever the stages before it
        do again, and also for a later run with more inputs.
        """
        folder = (self.state if lasting else self.scratch) / CHECKPOINTS
        checkpoints = CheckpointStore(folder / re.sub(r"\W+", "-", title.lower()))
        self._stages.append(checkpoints.folder)
        if pending := self._pending(checkpoints, tasks):
            import_beam()
            from capvet.beam_jobs.runners.pipeline import Stage

            if kept := len(tasks) - len(pending):
                log.info("%s: %d of %d tasks are done already.", title, kept, len(tasks))
            if encoders not in (None, 1):
                self._warn_if_ignored("`encoders=`")
            self._void_later_stages()
            most = self._models.most_workers if self._is_here else None
            workers = worker_count(self._running, pending, encoders, most)
            checkpoints = CheckpointStore(checkpoints.folder, relays=workers > 0)
            stage = Stage(
                chain, pending, checkpoints, self._runner, workers, self._running.beam_args
            )
            total = weight(tasks)
            with progress(title, items, 1 - weight(pending) / total) as update:
                tracker = ProgressTracker(checkpoints, pending, total, update)
                supervise(stage, tracker, self._process, self.state / "failure.log")
        return (checkpoints.load(task.key) for task in tasks)

    @property
    def stages_run(self) -> int:
        """How many stages this run has passed."""
        return len(self._stages)

    def rewind(self, stages: int) -> None:
        """Void all but the first so many stages, so that the rest can be run again."""
        while len(self._stages) > stages:
            self._stages.pop().delete()

    def finish(
        self, *, read: int, written: int, rejected: int, report: Reporter | None = None
    ) -> Manifest:
        """Tidy up, and write the manifest that marks the folder as whole."""
        return self._output.finish(read=read, written=written, rejected=rejected, report=report)

    def _warn_if_ignored(self, setting: str) -> None:
        if not self._is_here:
            log.warning(
                "%s has no effect here: the runner or its own options set how many workers "
                "there are.",
                setting,
            )

    def _pending(self, checkpoints: CheckpointStore, tasks: Sequence[Task]) -> list[Task]:
        finished = checkpoints.finished()
        for key in sorted(finished):
            if not all((self.out / name).exists() for name in checkpoints.load(key).files):
                (checkpoints.folder / key).delete()
                finished.remove(key)
        return [task for task in tasks if task.key not in finished]

    def _void_later_stages(self) -> None:
        """Delete later stages' checkpoints, since the files that they read are about to change."""
        for checkpoints in (self.scratch / CHECKPOINTS).children():
            if checkpoints not in self._stages:
                checkpoints.delete()


def _call(work: Callable[[T], TaskResult], batch: TaskBatch) -> TaskBatch:
    return TaskBatch(batch.task, result=work(batch.task))
