"""Seeing a stage through: progress, another try after a worker's death, and clear errors."""

import logging
from collections.abc import Sequence
from concurrent import futures

from capvet.beam_jobs.runners.choice import runner_name, worker_count
from capvet.beam_jobs.runners.launch import Launchers, Order, PipelineError, WorkerDiedError
from capvet.beam_jobs.stage import Stage, unwrap
from capvet.folders.location import Location
from capvet.folders.workspace import Task
from capvet.progress import Update
from capvet.schemas.errors import JobError
from capvet.schemas.settings import Running

log = logging.getLogger("capvet")

#: Tries in a row that may end in a worker's death without finishing a task.
_FRUITLESS_TRIES = 3


class Tally:
    """Counts a stage's receipts as they appear, and moves the progress bar."""

    def __init__(self, stage: Stage, pending: Sequence[Task], total: int, update: Update) -> None:
        self.stage = stage
        self.pending = {task.key: task for task in pending}
        self._total, self._update, self._rows = total, update, 0

    def refresh(self) -> None:
        finished = self.stage.finished() & self.pending.keys()
        for key in finished:
            self._rows += self.stage.receipt(key).get("rows", 0)
            del self.pending[key]
        if finished:
            self._update(1 - weight(list(self.pending.values())) / self._total, self._rows)


def weight(tasks: Sequence[Task]) -> int:
    """How much work ``tasks`` are. Even an empty one counts."""
    return sum(task.size + 1 for task in tasks)


def supervise(
    tally: Tally, launchers: Launchers, running: Running, workers: int | None, details: Location
) -> None:
    """Run the tally's pending tasks until each has a receipt. A crash is told in ``details``."""
    fruitless = 0
    while tasks := list(tally.pending.values()):
        count = worker_count(running, tasks, workers)
        order = Order(tally.stage, tasks, runner_name(running), count, running.beam_args)
        try:
            _run(launchers, order, tally)
        except WorkerDiedError:
            fruitless = fruitless + 1 if len(tally.pending) == len(tasks) else 0
            if fruitless == _FRUITLESS_TRIES:
                raise JobError(
                    "Workers keep dying, most often for lack of memory. Finished work is kept: "
                    "run the same command with fewer --workers or --encoders to resume."
                ) from None
            log.warning("A worker died. Starting again on the %d tasks left.", len(tally.pending))
        except PipelineError as failure:
            raise unwrap(str(failure)) or _unexpected(failure, details) from failure
        else:
            if tally.pending:
                raise JobError(
                    f"The pipeline ended, but {len(tally.pending)} tasks left nothing in "
                    f"{tally.stage.receipts}. Give an --out that the workers share with you."
                )


def _run(launchers: Launchers, order: Order, tally: Tally) -> None:
    seconds = 0.25 if order.stage.receipts.is_local else 2.0
    with launchers.launch(order) as ended:
        while not futures.wait([ended], timeout=seconds).done:
            tally.refresh()
    tally.refresh()
    ended.result()


def _unexpected(failure: PipelineError, details: Location) -> JobError:
    details.write_bytes(str(failure).encode(errors="replace"))
    last_line = str(failure).strip().splitlines()[-1][:300]
    return JobError(
        f"The pipeline failed: {last_line} (details in {details}). Finished work is kept: "
        "mend the cause, then run the same command to resume."
    )
