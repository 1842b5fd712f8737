"""Many requests to a served model: each is sent once, several at a time, and its answer cached."""

import contextlib
import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Sequence

from capvet.models.cache import ResultCache
from capvet.models.served.api import MOST_CONCURRENT, REQUESTS_VARIABLE
from capvet.retries import called_off
from capvet.schemas.errors import InputError

#: Sends the request that a key stands for. It gives None for an answer that must not be kept.
Ask = Callable[[bytes], bytes | None]

_DEFAULT_CONCURRENT = 8
# After an error or Ctrl-C, the answers that are on their way are awaited for this long.
_GRACE_SECONDS = 5


def concurrent_requests() -> int:
    """How many requests a process may have under way."""
    given = os.environ.get(REQUESTS_VARIABLE) or str(_DEFAULT_CONCURRENT)
    with contextlib.suppress(ValueError):
        if 1 <= int(given) <= MOST_CONCURRENT:
            return int(given)
    raise InputError(
        f"{REQUESTS_VARIABLE} is {given!r}. Give a whole number from 1 to {MOST_CONCURRENT}."
    )


def fetch_answers(groups: Sequence[Sequence[bytes]], ask: Ask) -> dict[bytes, bytes]:
    """The answers for some distinct keys. Each is cached as it comes, so a stopped job loses none.

    The requests of a group start alike, as those about one picture do. Its first is answered before
    the others are sent, so that they find that start in the server's prefix cache.
    """
    most, cache = concurrent_requests(), ResultCache.from_environment()
    found = cache.read(key for group in groups for key in group)
    missing = [[key for key in group if key not in found] for group in groups]

    def work(key: bytes) -> None:
        if (answer := ask(key)) is not None:
            found[key] = answer
            cache.write({key: answer})

    _Pool(missing, work).run(min(most, sum(map(len, missing))))
    return found


class _Pool:
    """A thread keeps to one group while it lasts, and helps with others once none is left to begin.

    The threads are daemons: an executor's would keep the process alive until a silent server
    timed out.
    """

    def __init__(self, groups: Iterable[Iterable[bytes]], work: Callable[[bytes], None]) -> None:
        self._work = work
        self._waiting = deque(filter(None, map(deque, groups)))
        #: The groups whose first key is done, and that may have keys left.
        self._begun = deque[deque[bytes]]()
        self._busy = 0
        self._changed, self._stopped = threading.Condition(), threading.Event()
        self._errors: list[BaseException] = []

    def run(self, threads: int) -> None:
        """Work on every key, or raise the first error."""
        try:
            for _ in range(threads):
                threading.Thread(target=self._serve, daemon=True).start()
            with self._changed:
                self._changed.wait_for(lambda: self._errors or not (self._busy or self._group()))
        finally:
            with self._changed:
                self._stopped.set()
                self._changed.notify_all()
                self._changed.wait_for(lambda: not self._busy, _GRACE_SECONDS)
        if self._errors:
            raise self._errors[0]

    def _serve(self) -> None:
        called_off.set(self._stopped)
        group = deque[bytes]()
        while True:
            with self._changed:
                while not (self._stopped.is_set() or group or self._group()):
                    self._changed.wait()
                if self._stopped.is_set():
                    return
                is_first = not group and bool(self._waiting)
                group = self._waiting.popleft() if is_first else group or self._group()
                key = group.popleft()
                self._busy += 1
            try:
                self._work(key)
            except BaseException as error:  # noqa: BLE001 (`run` raises it)
                self._errors.append(error)
                self._stopped.set()
            with self._changed:
                self._busy -= 1
                if is_first:
                    self._begun.append(group)
                self._changed.notify_all()

    def _group(self) -> deque[bytes]:
        """The group that an idle thread should turn to. It is empty if there is none just now."""
        while self._begun and not self._begun[0]:
            self._begun.popleft()
        return next(iter(self._waiting or self._begun), deque())
