"""One writer at a time for an output folder."""

import contextlib
import os
import socket
import threading
import time
import uuid
from collections.abc import Iterator

import filelock
import psutil

from capvet.folders.location import Location
from capvet.folders.manifest import STATE
from capvet.schemas.errors import InputError

LOCK = f"{STATE}/lock"

_LEASE_SECONDS = 60
_RENEW_SECONDS = 10
#: Two jobs that find no lease both write one. After this long they read the same winner.
_SETTLE_SECONDS = 1


@contextlib.contextmanager
def locked(folder: Location) -> Iterator[None]:
    """Hold ``folder``, which is made if need be. A lock never outlives its process for long."""
    (folder / STATE).mkdir()
    with (_file_lock if folder.is_local else _lease)(folder):
        yield


def _busy(folder: Location) -> InputError:
    return InputError(f"Another job is writing {folder}. Let it end, or choose another `out=`.")


@contextlib.contextmanager
def _file_lock(folder: Location) -> Iterator[None]:
    try:
        held = filelock.FileLock((folder / LOCK).uri).acquire(blocking=False)
    except filelock.Timeout:
        raise _busy(folder) from None
    with held:
        yield


@contextlib.contextmanager
def _lease(folder: Location) -> Iterator[None]:
    """Object stores have no locks, so the holder keeps renewing a small file."""
    file, token = folder / LOCK, uuid.uuid4().hex
    released = threading.Event()

    def renew() -> None:
        expires = time.time() + _LEASE_SECONDS
        file.write_json(
            {"token": token, "host": socket.gethostname(), "pid": os.getpid(), "expires": expires}
        )

    def keep_renewing() -> None:
        while not released.wait(_RENEW_SECONDS):
            with contextlib.suppress(OSError):  # the lease lasts for several tries
                renew()

    if _is_held(file):
        raise _busy(folder)
    renew()
    time.sleep(_SETTLE_SECONDS)
    if file.read_json()["token"] != token:
        raise _busy(folder)
    renewer = threading.Thread(target=keep_renewing, daemon=True)
    renewer.start()
    try:
        yield
    finally:
        released.set()
        renewer.join()
        file.delete()


def _is_held(file: Location) -> bool:
    if not file.exists():
        return False
    lease = file.read_json()
    died_here = lease["host"] == socket.gethostname() and not psutil.pid_exists(lease["pid"])
    return lease["expires"] > time.time() and not died_here
