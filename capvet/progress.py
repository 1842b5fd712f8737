"""Progress on standard error. It shows when the ``capvet`` logger is at INFO, as in commands."""

import contextlib
import logging
import sys
import time
from collections.abc import Callable, Iterator
from datetime import timedelta

log = logging.getLogger("capvet")

#: Called with the share of the work that is done, 0 to 1, and the number of items so far.
Update = Callable[[float, int], None]

_SECONDS_BETWEEN_LINES = 10


@contextlib.contextmanager
def progress(title: str, items: str, done_before: float = 0.0) -> Iterator[Update]:
    """A bar with rate and time left on a terminal, and a line now and then in a log.

    ``done_before`` is the share that an earlier run finished, which says nothing about speed.
    """
    started = printed = time.monotonic()

    def describe(done: float, count: int) -> str:
        elapsed = max(time.monotonic() - started, 1e-9)
        text = f"{done:4.0%}  {count:,} {items}"
        if done <= done_before:
            return text
        rate = count / elapsed
        left = timedelta(seconds=round(elapsed * max(1 - done, 0) / (done - done_before)))
        return f"{text}  {rate:,.{0 if rate >= 10 else 1}f}/s  {left} left"

    def write_line(done: float, count: int) -> None:
        nonlocal printed
        if done >= 1 or time.monotonic() - printed >= _SECONDS_BETWEEN_LINES:
            printed = time.monotonic()
            log.info("%s %s", title, describe(done, count))

    if not (log.isEnabledFor(logging.INFO) and sys.stderr.isatty()):
        yield write_line
        return

    from rich.console import Console
    from rich.progress import BarColumn, Progress, TextColumn

    columns = (
        TextColumn("{task.description}", markup=False),
        BarColumn(bar_width=24),
        TextColumn("{task.fields[state]}", markup=False),
    )
    with Progress(*columns, console=Console(stderr=True), redirect_stdout=False) as bar:
        task = bar.add_task(title, total=1, state="starting")
        bar.update(task, completed=done_before)
        yield lambda done, count: bar.update(task, completed=done, state=describe(done, count))
