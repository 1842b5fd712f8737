"""Resuming: the job that an output folder already holds, and whether another may continue it."""

import json

from capvet.folders.location import Location
from capvet.folders.manifest import MANIFEST, REJECTS, REPORT, STATE, SUMMARY, Manifest
from capvet.folders.owner import Folder
from capvet.folders.shards import is_shard_name, list_shards, stream_shards
from capvet.folders.unrecorded import FIXED_NAMES, unrecorded_job
from capvet.schemas.errors import InputError

#: The manifest of the job that last started here, without its counts.
_PLAN = f"{STATE}/plan"


def earlier_job(out: Location) -> Manifest | None:
    """The manifest of the job that finished here, else the plan of one that started."""
    for file in (out / MANIFEST, out / _PLAN):
        if file.exists():
            return Manifest.parse(file)
    return unrecorded_job(out)


def check_usable(folder: Folder, plan: Manifest) -> None:
    """Refuse a folder of another kind, or one where others' files have the names of the job's."""
    out = folder.root
    earlier = earlier_job(out)
    if earlier is not None and earlier.kind != plan.kind:
        raise InputError(f"{out} is a {earlier.kind} folder. Choose another `out=`.")
    rejects = (f"{REJECTS}/{name}" for name in filter(is_shard_name, (out / REJECTS).listing()))
    folder.check_free([*filter(is_shard_name, out.listing()), *FIXED_NAMES[plan.kind]])
    if plan.kind in ("scores", "pairs"):
        folder.check_free(rejects)


def has_no_rows(out: Location) -> bool:
    """Whether a job on a corpus stopped here before it wrote a row, so that nothing can be lost."""
    earlier = earlier_job(out)
    if earlier is None or (out / MANIFEST).exists():
        return False
    if earlier.kind not in ("scores", "pairs"):
        return earlier.kind == "details"  # its work so far is in the cache
    return not any(map(len, stream_shards(list_shards(out), rows=1)))


def foreign_files(out: Location) -> list[str]:
    """Other people's files, which would stop ``pandas.read_parquet`` from reading the folder."""
    return [name for name in out.listing() if name[0] not in "_." and not is_shard_name(name)]


def conflict(earlier: Manifest, plan: Manifest) -> str | None:
    """Why the rows of ``earlier`` are not rows of ``plan``. An added input is no conflict."""
    if plan.kind in ("scores", "pairs") and earlier.format_version < plan.format_version:
        return (
            f"capvet {earlier.capvet_version} wrote it in format {earlier.format_version}, "
            "which this release reads but cannot resume or add to"
        )
    if earlier.scorer_version != plan.scorer_version:
        return f"the scorer's version was {earlier.scorer_version} and is {plan.scorer_version}"
    if changed := _changed_setting(earlier.settings, json.loads(json.dumps(plan.settings))):
        return changed
    inputs = {fingerprint.name: fingerprint for fingerprint in plan.inputs}
    for fingerprint in earlier.inputs:
        if fingerprint.name not in inputs:
            return f"{fingerprint.name} is no longer among the inputs"
        if fingerprint.reader_version != inputs[fingerprint.name].reader_version:
            return f"another version of capvet read {fingerprint.name}, and its rows may differ"
        if fingerprint != inputs[fingerprint.name]:
            return f"{fingerprint.name} has changed"
    return _other_images(earlier, plan)


def _changed_setting(old: object, new: object, name: str = "") -> str | None:
    if old == new:
        return None
    if isinstance(old, dict) and isinstance(new, dict):
        keys = sorted(old.keys() | new.keys())
        changes = (_changed_setting(old.get(key), new.get(key), key) for key in keys)
        return next(filter(None, changes), None)
    return f"the setting '{name}' was {json.dumps(old)[:80]} and is {json.dumps(new)[:80]}"


def _other_images(earlier: Manifest, plan: Manifest) -> str | None:
    """Pictures whose old folder is gone have moved. Their ledgers tell if they are the same."""
    if earlier.images is None or plan.images is None or earlier.images == plan.images:
        return None
    old, new = Location(earlier.images), Location(plan.images)
    if not old.exists() or (old.holds(new) and new.holds(old)):
        return None
    return f"the images were in {old} and are in {new}"


def reopen(folder: Folder, plan: Manifest) -> None:
    """Mark a folder as unfinished, and as the work of ``plan``."""
    finishing = [folder.root / name for name in (MANIFEST, REPORT, SUMMARY)]
    ours = [file for file in finishing if folder.is_recorded(file.name)]
    for file in ours:
        file.check_replaceable()
    plan.write_to(Location(folder.root.uri) / _PLAN)
    for file in ours:
        file.delete()


def start_afresh(folder: Folder, plan: Manifest) -> None:
    """Delete what capvet wrote in a folder, and mark it as the unfinished work of ``plan``."""
    # Until the old rows are gone, the folder must be known to hold the old job.
    old = earlier_job(folder.root) or plan
    folder.clear(first=lambda: reopen(folder, old))
    reopen(folder, plan)
