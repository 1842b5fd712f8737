"""The one pipeline that every stage runs."""

from collections.abc import Callable, Sequence

import apache_beam as beam
from apache_beam.options.pipeline_options import PipelineOptions
from apache_beam.runners.runner import PipelineRunner, PipelineState

from capvet.folders.workspace import Task


def run_pipeline(
    work: Callable[[Task], None],
    tasks: Sequence[Task],
    runner: PipelineRunner,
    beam_args: Sequence[str] = (),
) -> None:
    """Call ``work`` on each task, and wait for the end.

    Only tasks travel through Beam, never rows: the local runner keeps shuffles in memory. There
    is one branch and one output, because Dask's runner silently drops any others.
    """
    pipeline = beam.Pipeline(runner, options=PipelineOptions(list(beam_args)))
    # Runners deal tasks out in turn and do not rebalance, so like sizes go side by side.
    largest_first = sorted(tasks, key=lambda task: task.size, reverse=True)
    _ = (
        pipeline
        | "Tasks" >> beam.Create(largest_first).with_output_types(object)
        | "Work" >> beam.Map(lambda task: work(task))
    )
    state = pipeline.run().wait_until_finish()
    if state != PipelineState.DONE:
        raise RuntimeError(f"The pipeline ended in the state {state}.")
