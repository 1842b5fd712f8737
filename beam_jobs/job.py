"""A job: stages that fill one output folder, and that resume where an earlier run stopped."""

import contextlib
import dataclasses
import logging
import re
from collections.abc import Callable, Iterator, Sequence
from types import TracebackType
from typing import Self, TypeVar

from capvet.beam_jobs.runners.choice import runner_name
from capvet.beam_jobs.runners.launch import Launchers
from capvet.beam_jobs.stage import Stage, stopped_by
from capvet.beam_jobs.supervise import Tally, supervise, weight
from capvet.folders import resume
from capvet.folders.location import Location
from capvet.folders.lock import locked
from capvet.folders.manifest import MANIFEST, STATE, Manifest
from capvet.folders.shards import list_shards
from capvet.folders.workspace import Receipt, Task
from capvet.progress import progress
from capvet.schemas.errors import InputError
from capvet.schemas.settings import Running

log = logging.getLogger("capvet")

T = TypeVar("T", bound=Task)

#: In bytes. So much input takes a while to plan, and is sure to need workers.
_LARGE_INPUT = 20_000_000

#: Writes the report of a folder whose rows and summary are in place.
Reporter = Callable[[Location, Manifest], object]


class Job:
    """Holds an output folder for the length of a ``with`` block.

    ``plan`` is the manifest to be, without its counts. A folder that was made to another plan is
    refused unless ``running.overwrite`` is set. In an ``incremental`` job each row depends on its
    own input alone, so an added input leaves the shards that are there valid.
    """

    def __init__(
        self, out: Location, plan: Manifest, running: Running, *, incremental: bool = False
    ) -> None:
        runner_name(running)
        self.out = out
        #: For files that later runs on this folder need.
        self.state = out / STATE
        #: For files between stages. It is deleted when the job finishes.
        self.scratch = self.state / "scratch"
        #: Set if the folder holds this very job already, finished.
        self.finished: Manifest | None = None
        self._plan, self._running, self._incremental = plan, running, incremental
        self._receipts = self.state / "receipts"
        self._stages: list[Location] = []
        self._launchers = Launchers()
        self._held = contextlib.ExitStack()

    def __enter__(self) -> Self:
        resume.check_usable(self.out, self._plan)
        with contextlib.ExitStack() as held:
            held.enter_context(locked(self.out))
            held.callback(self._launchers.close)
            self._prepare()
            self._held = held.pop_all()
        return self

    def __exit__(
        self, kind: type | None, error: BaseException | None, traceback: TracebackType | None
    ) -> None:
        self._held.close()
        if isinstance(error, OSError):
            raise stopped_by(error) from error
        if isinstance(error, KeyboardInterrupt):
            log.info("Finished work is kept. Run the same command to resume.")

    def _prepare(self) -> None:
        if others := resume.strangers(self.out):
            log.warning(
                "%s also holds %s, which Parquet readers will trip on.", self.out, others[0]
            )
        earlier = resume.earlier_job(self.out)
        if earlier is not None:
            keep = not self._running.overwrite and self._can_keep(earlier)
            if keep and self._is_done(earlier):
                log.info("%s is up to date.", self.out)
                self.finished = earlier
                return
            resume.reopen(self.out, earlier)
            if not keep:
                resume.clear(self.out)
        self._plan.write_to(self.state / resume.PLAN)
        large = sum(file.size for file in self._plan.inputs) > _LARGE_INPUT
        if large and self._plan.kind in ("scores", "pairs"):
            self._launchers.warm_up()

    def _can_keep(self, earlier: Manifest) -> bool:
        if reason := resume.conflict(earlier, self._plan):
            raise InputError(
                f"{self.out} holds another job: {reason}. "
                "Add --overwrite to replace it, or choose another --out."
            )
        if set(earlier.inputs) == set(self._plan.inputs):
            return True
        # Shards without their receipts cannot be matched to the units that made them.
        if self._incremental and self._receipts.exists():
            return True
        log.info("With the added input, every row of %s has to be made again.", self.out)
        return False

    def _is_done(self, earlier: Manifest) -> bool:
        return (
            (self.out / MANIFEST).exists()
            and set(earlier.inputs) == set(self._plan.inputs)
            and not earlier.missing_shards(self.out)
        )

    def run(
        self,
        title: str,
        work: Callable[[T], Receipt],
        tasks: Sequence[T],
        items: str = "captions",
        workers: int | None = None,
    ) -> Iterator[Receipt]:
        """Run ``work`` on the tasks that are not done yet, and give all receipts in task order.

        ``work`` must pickle, commit its own files, and be safe to call twice on one task.
        ``workers`` takes the place of the job's own number for this stage.
        """
        stage = Stage(work, self._receipts / re.sub(r"\W+", "-", title.lower()))
        self._stages.append(stage.receipts)
        if pending := self._pending(stage, tasks):
            if kept := len(tasks) - len(pending):
                log.info("%s: %d of %d tasks are done already.", title, kept, len(tasks))
            self._void_later_stages()
            total = weight(tasks)
            with progress(title, items, 1 - weight(pending) / total) as update:
                tally = Tally(stage, pending, total, update)
                supervise(
                    tally, self._launchers, self._running, workers, self.state / "failure.log"
                )
        return (stage.receipt(task.key) for task in tasks)

    def _pending(self, stage: Stage, tasks: Sequence[T]) -> list[T]:
        finished = stage.finished()
        for key in sorted(finished):
            if not all((self.out / name).exists() for name in stage.receipt(key).get("files", ())):
                (stage.receipts / key).delete()
                finished.remove(key)
        return [task for task in tasks if task.key not in finished]

    def _void_later_stages(self) -> None:
        """What later stages made from this one's files is about to be out of date."""
        for receipts in self._receipts.children():
            if receipts not in self._stages:
                receipts.delete()

    def finish(
        self, *, read: int, written: int, rejected: int, report: Reporter | None = None
    ) -> Manifest:
        """Tidy up, and write the manifest that marks the folder as whole."""
        resume.sweep(self.out)
        manifest = dataclasses.replace(
            self._plan,
            read=read,
            written=written,
            rejected=rejected,
            shards=tuple(shard.name for shard in list_shards(self.out)),
        )
        if report is not None:
            report(self.out, manifest)
        if not self._incremental:
            self._receipts.delete()  # before the scratch files that they vouch for
        self.scratch.delete()
        manifest.write(self.out)
        return manifest
