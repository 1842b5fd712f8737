"""Worker processes for Beam's ``FnApiRunner`` that start quickly and are watched.

Beam's own ``multi_processing`` mode imports Beam afresh in each worker, and waits for ever on
one that has died. These workers are forked from the launcher, which has imported Beam but not
yet started gRPC, and the death of one ends the run.
"""

import multiprocessing
import os
import sys
import threading
from collections.abc import Sequence
from multiprocessing.connection import Connection, wait
from multiprocessing.process import BaseProcess
from typing import Any

from apache_beam.portability import python_urns
from apache_beam.runners.portability.fn_api_runner import FnApiRunner, worker_handlers
from apache_beam.runners.worker.sdk_worker import SdkHarness
from apache_beam.transforms.environments import SubprocessSDKEnvironment

from capvet.beam_jobs.runners.loopback import LOOPBACK
from capvet.beam_jobs.runners.pipeline import run_pipeline
from capvet.beam_jobs.runners.processes import WORKER_DIED, exit_with_children, kill_children
from capvet.beam_jobs.stage import Stage
from capvet.folders.workspace import Task


def run_on_workers(
    stage: Stage, tasks: Sequence[Task], workers: int, beam_args: Sequence[str]
) -> None:
    """Run a stage on new worker processes. Only a launcher may call this, and only once."""
    processes, idle = zip(*(_start_worker() for _ in range(workers)), strict=True)
    waiting, stopping = list(idle), threading.Event()
    threading.Thread(target=_watch, args=(processes, stopping), daemon=True).start()

    class Handler(worker_handlers.GrpcWorkerHandler):
        def __init__(self, _command: bytes, *args: Any) -> None:
            super().__init__(*args)

        def host_from_worker(self) -> str:
            return LOOPBACK

        def start_worker(self) -> None:
            waiting.pop().send((self.control_address, self.worker_id))

        def close(self) -> None:
            stopping.set()
            kill_children()
            super().close()

        def stop_worker(self) -> None:
            """``close`` has stopped them all."""

    worker_handlers.WorkerHandler.register_environment(python_urns.SUBPROCESS_SDK, bytes)(Handler)
    runner = FnApiRunner(SubprocessSDKEnvironment.from_command_string("capvet"))
    fixed = [f"--direct_num_workers={workers}", "--direct_running_mode=multi_processing"]
    run_pipeline(stage, tasks, runner, [*beam_args, *fixed])


def _start_worker() -> tuple[BaseProcess, Connection]:
    context: Any = multiprocessing.get_context("fork" if sys.platform == "linux" else "spawn")
    theirs, ours = context.Pipe(duplex=False)
    process = context.Process(target=_serve, args=(theirs,))
    process.start()
    return process, ours


def _serve(orders: Connection) -> None:
    """A worker's life: learn where the runner listens, then do as it says."""
    threading.Thread(target=_exit_with_launcher, daemon=True).start()
    address, worker_id = orders.recv()
    SdkHarness(address, worker_id=worker_id).run()
    os._exit(0)


def _exit_with_launcher() -> None:
    launcher = multiprocessing.parent_process()
    assert launcher is not None
    launcher.join()
    exit_with_children(1)


def _watch(processes: Sequence[BaseProcess], stopping: threading.Event) -> None:
    wait([process.sentinel for process in processes])
    if not stopping.is_set():
        exit_with_children(WORKER_DIED)
