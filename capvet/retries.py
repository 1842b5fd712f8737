"""The retry policy for servers that are busy or have run out of quota."""

import contextlib
import threading
from concurrent.futures import CancelledError
from contextvars import ContextVar
from time import sleep

import urllib3

from capvet.progress import log

#: The statuses after which the same request may well succeed. 529 is some APIs' "overloaded".
BUSY = frozenset({408, 429, 502, 503, 504, 529})

#: A thread may be given an event, after which its requests are not tried again.
called_off: ContextVar[threading.Event | None] = ContextVar("called_off", default=None)

_BUSY_RETRIES = 8
_LONGEST_PAUSE_SECONDS = 900
_NOTICEABLE_SECONDS = 15


class _Retry(urllib3.Retry):
    def sleep(self, response: urllib3.BaseHTTPResponse | None = None) -> None:
        """Pause for the longer of the backoff and ``Retry-After``.

        urllib3 lets the header replace the backoff, so "1" would spend every retry in seconds.
        """
        asked = None
        with contextlib.suppress(urllib3.exceptions.InvalidHeader):
            asked = None if response is None else self.get_retry_after(response)
        seconds = min(max(asked or 0, self.get_backoff_time()), _LONGEST_PAUSE_SECONDS)
        if response is not None and seconds >= _NOTICEABLE_SECONDS:
            log.warning("The server answered %d. Trying again in %d s.", response.status, seconds)
        sleep(seconds)
        if (event := called_off.get()) and event.is_set():
            raise CancelledError


def retry_policy(failures: int, statuses: frozenset[int] = BUSY) -> urllib3.Retry:
    """Retries after ``statuses`` for over two minutes, which outlasts a quota by the minute.

    A time-out or a failed connection is retried ``failures`` times.
    """
    return _Retry(
        total=_BUSY_RETRIES,
        connect=failures,
        read=failures,
        other=failures,
        allowed_methods=None,
        status_forcelist=statuses,
        backoff_factor=0.5,
        raise_on_status=False,
    )
