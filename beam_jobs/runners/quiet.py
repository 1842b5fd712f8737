"""Importing Beam without its start-up noise."""

import importlib
import logging


def import_beam() -> None:
    """Import Beam, which warns about cloud libraries that a job may never need.

    It warns through the root logger, and that would also give the user's program a log handler.
    """
    root, sink = logging.getLogger(), logging.NullHandler()

    def is_error(record: logging.LogRecord) -> bool:
        return record.levelno >= logging.ERROR

    root.addHandler(sink)
    root.addFilter(is_error)
    try:
        importlib.import_module("apache_beam")
    finally:
        root.removeFilter(is_error)
        root.removeHandler(sink)
