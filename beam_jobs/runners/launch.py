"""Starting and stopping a stage's pipeline. The driver imports Beam only for small stages."""

import contextlib
import logging
import os
import pickle
import signal
import subprocess
import sys
import threading
from collections.abc import Iterator, Sequence
from concurrent.futures import Future
from dataclasses import dataclass
from typing import IO

from capvet.beam_jobs.runners.processes import WORKER_DIED
from capvet.beam_jobs.runners.quiet import import_beam
from capvet.beam_jobs.stage import Stage
from capvet.folders.workspace import Task


@dataclass(frozen=True)
class Order:
    """A stage's pending tasks, and where to run them. With no workers, that is this process."""

    stage: Stage
    tasks: Sequence[Task]
    runner: str
    workers: int
    beam_args: Sequence[str]


class WorkerDiedError(Exception):
    """A process was killed or crashed. The tasks that are left may well succeed on another try."""


class PipelineError(Exception):
    """A pipeline raised. The message is its traceback."""


class Launchers:
    """Starts a job's pipelines, each in a launcher process of its own or in this one."""

    def __init__(self) -> None:
        self._spare: subprocess.Popen[bytes] | None = None

    def warm_up(self) -> None:
        """Start the next launcher now, so that it imports Beam while the driver plans."""
        self._spare = self._spare or _start_launcher()

    def close(self) -> None:
        """Stop a launcher that was never needed."""
        if self._spare is not None:
            with self._spare:
                self._spare.kill()
            self._spare = None

    def launch(self, order: Order) -> contextlib.AbstractContextManager[Future[None]]:
        """Start the pipeline, and give the future of its end. Leaving the block stops it."""
        if not order.workers:
            return _in_this_process(order)
        launcher, self._spare = self._spare or _start_launcher(), None
        return _in_launcher(launcher, order)


def _start_launcher() -> subprocess.Popen[bytes]:
    environment = {"GRPC_VERBOSITY": "NONE", "GRPC_ENABLE_FORK_SUPPORT": "0", **os.environ}
    environment["PYTHONPATH"] = os.pathsep.join(sys.path)
    return subprocess.Popen(
        [sys.executable, "-P", "-m", "capvet.beam_jobs.runners.launcher"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        env=environment,
        start_new_session=True,  # Ctrl-C goes to the driver alone
    )


@contextlib.contextmanager
def _in_launcher(launcher: subprocess.Popen[bytes], order: Order) -> Iterator[Future[None]]:
    assert launcher.stdin is not None and launcher.stdout is not None
    ended: Future[None] = Future()
    threading.Thread(target=_await, args=(launcher, launcher.stdout, ended), daemon=True).start()
    try:
        with contextlib.suppress(BrokenPipeError):  # it is dead already, as `ended` will tell
            pickle.dump(order, launcher.stdin)
            launcher.stdin.flush()
        yield ended
    finally:
        if sys.platform != "win32":  # the group holds even what a dead worker had started
            with contextlib.suppress(ProcessLookupError, PermissionError):
                os.killpg(launcher.pid, signal.SIGKILL)
        with contextlib.suppress(BrokenPipeError):
            launcher.stdin.close()
        launcher.wait()


def _await(launcher: subprocess.Popen[bytes], output: IO[bytes], ended: Future[None]) -> None:
    with output:
        failure = output.read().decode(errors="replace")
    status = launcher.wait()
    if status == 0:
        ended.set_result(None)
    elif status == WORKER_DIED or status < 0:
        ended.set_exception(WorkerDiedError())
    else:
        ended.set_exception(PipelineError(failure or f"Beam exited with status {status}."))


#: The stages that are running in this process. Beam copies the function that it maps, so a
#: signal to stop has to be found by name.
_running: set[str] = set()


def _unless_stopped(stage: Stage, task: Task) -> None:
    if stage.receipts.uri in _running:
        stage(task)


@contextlib.contextmanager
def _in_this_process(order: Order) -> Iterator[Future[None]]:
    import_beam()
    from apache_beam.runners.portability.fn_api_runner import FnApiRunner

    from capvet.beam_jobs.runners.pipeline import run_pipeline

    stage = order.stage
    ended: Future[None] = Future()

    def run() -> None:
        try:
            run_pipeline(lambda task: _unless_stopped(stage, task), order.tasks, FnApiRunner())
        except Exception as error:  # noqa: BLE001 - handed to the thread that waits
            failure = PipelineError(f"{type(error).__name__}: {error}")
            failure.__cause__ = error
            ended.set_exception(failure)
        else:
            ended.set_result(None)

    beam_log = logging.getLogger("apache_beam")
    level = beam_log.level
    beam_log.setLevel(logging.CRITICAL)
    _running.add(stage.receipts.uri)
    try:
        threading.Thread(target=run, daemon=True).start()
        yield ended
    finally:
        _running.discard(stage.receipts.uri)
        beam_log.setLevel(level)
