"""Dask, and the runners that Beam knows by name."""

import logging
from collections.abc import Sequence

from apache_beam.runners.runner import create_runner

from capvet.beam_jobs.runners.loopback import LOOPBACK
from capvet.beam_jobs.runners.pipeline import run_pipeline
from capvet.beam_jobs.stage import Stage
from capvet.folders.workspace import Task


def run_on_dask(
    stage: Stage, tasks: Sequence[Task], workers: int, beam_args: Sequence[str]
) -> None:
    """Run on the scheduler that ``beam_args`` names, or else on a cluster started here."""
    from apache_beam.runners.dask.dask_runner import DaskRunner
    from distributed import LocalCluster

    args = list(beam_args)
    if not _has(args, "--dask_npartitions", "--dask_partition_size"):
        args.append("--dask_partition_size=1")  # by default one worker gets 128 tasks in a row
    if not _has(args, "--dask_client_address", "--dask_scheduler_file"):
        cluster = LocalCluster(
            n_workers=workers,
            threads_per_worker=1,
            host=LOOPBACK,
            dashboard_address=f"{LOOPBACK}:0",
            silence_logs=logging.ERROR,
        )
        args.append(f"--dask_client_address={cluster.scheduler_address}")
    run_pipeline(stage, tasks, DaskRunner(), args)


def run_on_named(stage: Stage, tasks: Sequence[Task], name: str, beam_args: Sequence[str]) -> None:
    """Run on Flink, Spark, Dataflow, Prism or any other runner, set up by ``beam_args`` alone."""
    run_pipeline(stage, tasks, create_runner(name), beam_args)


def _has(args: Sequence[str], *flags: str) -> bool:
    return any(arg.partition("=")[0] in flags for arg in args)
