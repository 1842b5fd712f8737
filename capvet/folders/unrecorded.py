"""The list of capvet's files in a folder that has no record, as in format version 1.

They are the shards that its manifest lists, and the exact names that version 1 has for its kind.
"""

import contextlib
import json
import zlib
from collections.abc import Iterator

from capvet.folders.location import Location
from capvet.folders.manifest import MANIFEST, REJECTS, REPORT, SUMMARY, Kind, Manifest
from capvet.folders.record import is_inside
from capvet.folders.shards import is_shard_name, open_shard, shard_name
from capvet.schemas.errors import InputError
from capvet.schemas.guidelines import GUIDELINES

_STATE = "_state"
_PLAN = f"{_STATE}/plan"
_CURVES = "_plots/learning-curves.png"
_FIRST_REJECTS = f"{REJECTS}/{shard_name(0)}"

#: What a folder of each kind holds beside its shards.
FIXED_NAMES: dict[Kind, tuple[str, ...]] = {
    "scores": (MANIFEST, SUMMARY, REPORT, _FIRST_REJECTS),
    "pairs": (MANIFEST, SUMMARY, REPORT),
    "labels": (MANIFEST, SUMMARY, REPORT, _FIRST_REJECTS, f"_consensus/{shard_name(0)}"),
    "compliance": (
        *(MANIFEST, SUMMARY, REPORT, _CURVES, "_plots/accuracy-and-error.png"),
        *(f"_model/{name}.npz" for name in GUIDELINES),
    ),
    "validator": (
        MANIFEST,
        SUMMARY,
        REPORT,
        _CURVES,
        "_model/blueprint.json",
        "_model/weights.npz",
    ),
    "details": (MANIFEST, SUMMARY, REPORT, "weighing.json"),
    "evaluation": (MANIFEST, SUMMARY, REPORT),
    "export": (MANIFEST,),
}


def unrecorded_job(folder: Location) -> Manifest | None:
    """The plan of a job of version 1 that was started here."""
    with contextlib.suppress(InputError, OSError):  # then `_state` is someone else's
        return Manifest.parse(folder / _PLAN)
    return None


def files_of_unrecorded(folder: Location) -> frozenset[str]:
    """The names of capvet's files in ``folder``."""
    finished = (folder / MANIFEST).exists()
    planned = unrecorded_job(folder)
    manifest = Manifest.parse(folder / MANIFEST) if finished else planned
    if manifest is None:
        return frozenset()
    names = {*manifest.shards, *FIXED_NAMES[manifest.kind]}
    if manifest.kind == "scores":
        names |= {f"{REJECTS}/{shard}" for shard in manifest.shards}
    if manifest.kind == "pairs" and not manifest.settings.get("verified"):
        names |= set(_rejects(folder, manifest.rejected))
    if planned is not None:
        names |= {_PLAN, f"{_STATE}/failure.log", *_from_checkpoints(folder)}
    return frozenset(name for name in names if is_inside(name) and (folder / name).info().is_file)


def _rejects(folder: Location, count: int) -> Iterator[str]:
    """A build numbers its rejects by task, and they hold as many rows as its manifest counts."""
    for name in filter(is_shard_name, (folder / REJECTS).listing()):
        if count > 0 or name == shard_name(0):
            with open_shard(folder / REJECTS / name) as file:
                count -= file.metadata.num_rows
            yield f"{REJECTS}/{name}"


def _from_checkpoints(folder: Location) -> Iterator[str]:
    """A job's shard numbers and checkpoints, and the files that they vouch for."""
    if (numbers := folder / _STATE / "numbers").exists():
        yield f"{_STATE}/numbers"
        for key, number in numbers.read_json().items():
            yield from (f"{_STATE}/ids/{key}", shard_name(number))
    for checkpoint in (folder / _STATE / "receipts").walk():
        with contextlib.suppress(zlib.error):  # not a checkpoint
            yield from json.loads(zlib.decompress(checkpoint.read_bytes())).get("files", ())
            yield f"{_STATE}/receipts/{checkpoint.parent.name}/{checkpoint.name}"
