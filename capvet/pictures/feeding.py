"""Reading and decoding pictures on all cores, a batch ahead of whoever uses them.

Threads are enough, because reading, decoding, resizing and hashing all release the GIL.
"""

from __future__ import annotations

import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from typing import TypeVar

from capvet.cores import thread_count
from capvet.pictures.picture import Picture
from capvet.pictures.store import REQUESTS, ImageStore, Status

T = TypeVar("T")

#: Each name's decoded picture, or else its status.
PictureBatch = dict[str | None, Picture | Status]
#: A name, and what reading it gave if it has been read.
_Turn = tuple[str | None, tuple[Status, bytes | None] | None]

#: For each picture that a batch may have. A batch of larger ones, file and pixels, has fewer.
_BYTES_A_PICTURE = 2_000_000


@dataclass(frozen=True)
class Feeding:
    """How a model wants its pictures."""

    #: The most in one batch.
    pictures: int = 32
    #: Called on each picture by the thread that decoded it.
    prepare: Callable[[Picture], object] = lambda picture: None
    #: Whether it looks at more than what ``prepare`` makes. Otherwise the pixels are let go.
    needs_pixels: bool = True


def decoded_batches(
    store: ImageStore, names: Iterable[str | None], feeding: Feeding = Feeding()
) -> Generator[PictureBatch, None, None]:
    """Each distinct name once. A batch is emptied when the next is asked for."""
    wanted, threads = list(dict.fromkeys(names)), thread_count(beyond_dask=True)
    order, cores = store.in_order(wanted), threading.Semaphore(threads)
    readers = threads if store.root.is_local else max(threads, REQUESTS)

    def take_turn() -> _Turn:
        """A container's pictures are read here, one after another, so that nothing seeks."""
        name = next(order)
        return name, store.read(name) if store.container_of(name) else None

    def load(turn: Future[_Turn]) -> tuple[str | None, Picture | Status]:
        name, found = turn.result()
        found = found or store.read(name)
        with cores:
            if isinstance(picture := store.decoded(name, *found), Picture):
                feeding.prepare(picture)
                if not feeding.needs_pixels:
                    picture.release()
        return name, picture

    walker, pool = ThreadPoolExecutor(1), ThreadPoolExecutor(readers)
    pending = deque[Future[tuple[str | None, Picture | Status]]]()
    batch: PictureBatch = {}
    held, fitting, room = 0, 1, feeding.pictures * _BYTES_A_PICTURE
    try:
        for left in range(len(wanted), 0, -1):
            while len(pending) < min(left, max(fitting, readers) + 1):
                pending.append(pool.submit(load, walker.submit(take_turn)))
            name, picture = pending.popleft().result()
            batch[name], held = picture, held + (1 if isinstance(picture, str) else picture.memory)
            fitting = min(feeding.pictures, room * len(batch) // held)
            if len(batch) >= fitting or left == 1:
                yield batch
                batch.clear()
                held = 0
    finally:
        for executor in (walker, pool):
            executor.shutdown(wait=False, cancel_futures=True)


def on_all_cores(function: Callable[[Picture], T], pictures: Sequence[Picture]) -> list[T]:
    """``function`` of each of some distinct pictures."""
    if len(pictures) < 2:
        return list(map(function, pictures))
    with ThreadPoolExecutor(thread_count(beyond_dask=True)) as pool:
        return list(pool.map(function, pictures))


def statuses(pictures: Sequence[Picture]) -> list[Status]:
    """Each picture's status. Those that are not decoded yet are decoded on all cores."""
    waiting = {id(each): each for each in pictures if not each.has_status}
    on_all_cores(lambda each: each.status, list(waiting.values()))
    return [each.status for each in pictures]
