"""The choice of runner, and of the number of workers."""

from collections.abc import Sequence

from capvet.beam_jobs.runners.servers import beam_option, refuse_open_servers
from capvet.cores import available_cores
from capvet.folders.workspace import Task
from capvet.schemas.errors import InputError, require_extra
from capvet.schemas.settings import Running

#: Below this many bytes of text, starting workers takes longer than two of them save.
_SMALL_STAGE = 10_000_000
#: One encoder uses every core wherever it runs. Only a long job needs to outlive its death.
_SMALL_FOR_ONE = 20 * _SMALL_STAGE

_ALIASES = {"direct": "local", "fnapi": "local"}
_BEAM_RUNNERS = ("dataflow", "flink", "portable", "prism", "spark")


def runner_name(running: Running) -> str:
    """``local``, ``dask``, or a name or class path that Beam knows and that is safe to start."""
    if beam_option(running.beam_args, "runner") is not None:
        raise InputError("The runner is named among Beam's options. Name it with `runner=`.")
    name = running.runner.rpartition(".")[2].lower().removesuffix("runner")
    name = _ALIASES.get(name, name)
    if name == "dask":
        require_extra("dask", "`runner='dask'`")
    if name not in ("local", "dask", *_BEAM_RUNNERS):
        if "." not in running.runner:
            raise InputError(
                f"`runner=` is '{running.runner}'. Give local, dask, {', '.join(_BEAM_RUNNERS)}, "
                "or the full path of a runner's class."
            )
        name = running.runner
    refuse_open_servers(name, running.beam_args)
    return name


def starts_workers(runner: str, beam_args: Sequence[str]) -> bool:
    """Whether capvet says how many workers there are, and not a cluster or Beam's options."""
    own = {
        "local": ("direct_num_workers",),
        "dask": ("dask_client_address", "dask_scheduler_file"),
    }
    return runner in own and not any(beam_option(beam_args, name) for name in own[runner])


def worker_count(
    running: Running, tasks: Sequence[Task], limit: int | None = None, most: int | None = None
) -> int:
    """How many processes to start for ``tasks``. Zero means that this one does the work.

    ``most`` holds only where neither ``limit`` nor ``running`` gives a number.
    """
    asked = limit or running.workers
    count = min(asked or min(most or len(tasks), available_cores()), len(tasks))
    if runner_name(running) != "local" or running.beam_args:
        return count
    small = sum(task.size for task in tasks) < (_SMALL_FOR_ONE if limit == 1 else _SMALL_STAGE)
    return 0 if small and (asked is None or count == 1) else count
