"""The process that runs one stage's pipeline on the driver's behalf.

A Beam pipeline cannot be stopped from within, and binding its servers to loopback means
patching gRPC. In a process of its own neither touches the user's program. It reads an ``Order``
from standard input, writes why it failed to standard output, and exits when its input closes,
so that it ends with the driver even after ``kill -9``.
"""

import logging
import os
import pickle
import sys
import threading
import traceback
from pathlib import Path

from capvet.beam_jobs.runners.launch import Order
from capvet.beam_jobs.runners.loopback import bind_servers_to_loopback
from capvet.beam_jobs.runners.processes import exit_with_children
from capvet.beam_jobs.runners.quiet import import_beam


def main() -> None:
    """Carry out the order on standard input."""
    failure = os.fdopen(os.dup(1), "w", encoding="utf-8", errors="replace")
    os.dup2(2, 1)  # what workers and job servers print is no result
    import_beam()
    try:
        order: Order = pickle.load(sys.stdin.buffer)
    except (EOFError, pickle.UnpicklingError):
        return  # the driver was killed first
    threading.Thread(target=_exit_with_driver, daemon=True).start()
    _quieten_beam(order)
    bind_servers_to_loopback()
    try:
        _run(order)
    except Exception:  # noqa: BLE001 - a runner may raise anything, and the driver reports it
        failure.write(traceback.format_exc())
        failure.flush()
        exit_with_children(1)
    exit_with_children(0)


def _run(order: Order) -> None:
    from capvet.beam_jobs.runners import cluster, local

    if order.runner == "local":
        local.run_on_workers(order.stage, order.tasks, order.workers, order.beam_args)
    elif order.runner == "dask":
        cluster.run_on_dask(order.stage, order.tasks, order.workers, order.beam_args)
    else:
        cluster.run_on_named(order.stage, order.tasks, order.runner, order.beam_args)


def _quieten_beam(order: Order) -> None:
    """A local failure comes back as an exception. On a cluster, Beam's warnings are of use."""
    logging.basicConfig(format="warning: %(message)s")
    if order.runner == "local":
        logging.getLogger("apache_beam").setLevel(logging.CRITICAL)
        # Beam prints tracebacks too. The log handler above keeps the real stream.
        sys.stderr = Path(os.devnull).open("w")  # noqa: SIM115


def _exit_with_driver() -> None:
    os.read(0, 1)
    exit_with_children(1)


if __name__ == "__main__":
    main()
