"""A local worker: the program that Beam's own containers run, without its start-up noise."""

import logging
import runpy

from capvet.beam_jobs.runners.quiet import import_beam
from capvet.garbage import collect_seldom

if __name__ == "__main__":
    collect_seldom()
    import_beam()
    # Beam sends its log to the runner. Without a handler here it would print every line as well.
    logging.getLogger().addHandler(logging.NullHandler())
    runpy.run_module("apache_beam.runners.worker.sdk_worker_main", run_name="__main__")
