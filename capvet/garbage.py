"""Python's cycle collector, in the processes that capvet owns."""

import gc


def collect_seldom() -> None:
    """By default it goes through Beam's modules and the lexicons again for each batch of rows."""
    gc.set_threshold(100_000)
