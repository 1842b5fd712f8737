"""Ledgers of the pictures that some rows were made from, which tell when one has changed.

A ledger has a row for each picture. Its stamp is cheap to compare, and only a picture whose stamp
differs is read, to compare its digest. So a copied or touched picture is the same picture.
"""

from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor

import pyarrow as pa

from capvet.folders.location import PARTIAL_PREFIX, Location
from capvet.folders.manifest import MANIFEST
from capvet.folders.output import Output
from capvet.folders.shards import read_shard, write_shard
from capvet.pictures.picture import Picture
from capvet.pictures.store import REQUESTS, ImageStore, Status

#: ``digest`` is of the picture's bytes. For a picture that was not read, it is the status.
LEDGER = pa.schema([("image", pa.string()), ("stamp", pa.string()), ("digest", pa.string())])

NO_LEDGER = "it has no record of the pictures that it was made from"

_FOLDER = "pictures"


class RecordingStore(ImageStore):
    """An image store that notes each picture that it is asked for."""

    def __init__(self, root: Location) -> None:
        super().__init__(root)
        self._seen: dict[str | None, tuple[str, str]] = {}

    def status(self, name: str | None) -> Status:
        stamp, status = self.stamp(name), super().status(name)
        self._seen[name] = stamp, status
        return status

    def read(self, name: str | None) -> tuple[Status, bytes | None]:
        stamp = self.stamp(name)  # first, so that a picture saved meanwhile is looked at again
        status, data = super().read(name)
        data = None if data is None else Picture(data)  # which keeps its digest for the cache
        self._seen[name] = stamp, _digest(status, data)
        return status, data

    def take_ledger(self) -> pa.Table:
        """The ledger of the pictures that were asked for since the last call."""
        seen, self._seen = self._seen, {}
        rows = [dict(zip(LEDGER.names, (name, *seen[name]), strict=True)) for name in seen]
        return pa.Table.from_pylist(rows, LEDGER)


def ledger_of(state: Location, key: str) -> Location:
    """Where a job keeps the ledger of a shard or a work unit."""
    return state / _FOLDER / key


def all_ledgers(state: Location) -> list[Location]:
    """The ledgers that a job has written."""
    return [
        file for file in (state / _FOLDER).children() if not file.name.startswith(PARTIAL_PREFIX)
    ]


def changed_pictures(ledger: Location, store: ImageStore) -> list[str]:
    """The ledger's pictures that have since been replaced, deleted or added.

    Those that only have a new stamp get it noted, so that the next call does not read them.
    """
    names, stamps, digests = read_shard(ledger).to_pydict().values()
    changed, restamped = [], False
    for row, stamp in enumerate(_stamps(store, names)):
        if stamp != stamps[row]:
            name, digest = names[row], digests[row]
            if digest == (store.status(name) if digest == "ok" else _digest(*store.read(name))):
                stamps[row], restamped = stamp, True
            else:
                changed.append(name)
    if restamped:
        write_shard(ledger, pa.table([names, stamps, digests], schema=LEDGER))
    return changed


def first_change(ledgers: Iterable[Location], images: Location) -> str | None:
    """Why the rows behind ``ledgers`` do not hold for the pictures in ``images``, if they don't."""
    store = ImageStore(images)
    for ledger in ledgers:
        if not ledger.exists():
            return NO_LEDGER
        if changed := changed_pictures(ledger, store):
            return f"the picture {changed[0]} has been replaced, added or deleted"
    return None


def outdated_by(images: Location, output: Output) -> str | None:
    """As ``outdated`` for work in which one picture can change the whole result."""
    if not (ledgers := all_ledgers(output.state)) and (output.out / MANIFEST).exists():
        return NO_LEDGER
    return first_change(ledgers, images)


def _stamps(store: ImageStore, names: Iterable[str | None]) -> list[str]:
    if store.root.is_local:
        return list(map(store.stamp, names))
    with ThreadPoolExecutor(REQUESTS) as pool:
        return list(pool.map(store.stamp, names))


def _digest(status: Status, data: bytes | None) -> str:
    return status if data is None else Picture.of(data).digest.hex()[:32]
