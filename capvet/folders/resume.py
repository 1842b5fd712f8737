"""What an output folder already holds, and whether a job may carry on with it."""

import json

from capvet.folders.location import PARTIAL_PREFIX, Location
from capvet.folders.manifest import MANIFEST, REJECTS, REPORT, STATE, SUMMARY, Manifest
from capvet.folders.shards import list_shards
from capvet.schemas.errors import InputError

#: In ``STATE``: the manifest of the job that last started here, without its counts.
PLAN = "plan"

#: The folders that jobs of any kind write beside their shards.
_FOLDERS = (REJECTS, "_consensus", "_model", "_plots")


def earlier_job(out: Location) -> Manifest | None:
    """The manifest of the job that finished here, else the plan of one that started."""
    for file in (out / MANIFEST, out / STATE / PLAN):
        if file.exists():
            return Manifest.parse(file)
    return None


def check_usable(out: Location, plan: Manifest) -> None:
    """Refuse a folder in which the job would replace something that no job of its kind wrote."""
    if out.exists() and not out.is_dir():
        raise InputError(f"{out} is a file. Give a folder as --out.")
    earlier = earlier_job(out)
    if earlier is not None and earlier.kind != plan.kind:
        raise InputError(f"{out} is a {earlier.kind} folder. Choose another --out.")
    foreign = [shard.name for shard in list_shards(out)]
    if earlier is None:
        foreign += [name for name in (REPORT, SUMMARY, *_FOLDERS) if (out / name).exists()]
    elif earlier.shards:
        foreign = [name for name in foreign if name not in earlier.shards]
    else:
        return
    if foreign:
        raise InputError(
            f"{out} holds {foreign[0]}, which capvet did not write. "
            "Move it, or choose another --out."
        )


def strangers(out: Location) -> list[str]:
    """Other people's files, which would stop ``pandas.read_parquet`` from reading the folder."""
    others = set(out.children()) - set(list_shards(out))
    return sorted(file.name for file in others if not file.name.startswith(("_", ".")))


def conflict(earlier: Manifest, plan: Manifest) -> str | None:
    """Why the rows of ``earlier`` are not rows of ``plan``. An added input is no conflict."""
    if earlier.scorer_version != plan.scorer_version:
        return f"the scorer's version was {earlier.scorer_version} and is {plan.scorer_version}"
    if changed := _changed_setting(earlier.settings, json.loads(json.dumps(plan.settings))):
        return changed
    inputs = {fingerprint.name: fingerprint for fingerprint in plan.inputs}
    for fingerprint in earlier.inputs:
        if fingerprint.name not in inputs:
            return f"{fingerprint.name} is no longer among the inputs"
        if fingerprint != inputs[fingerprint.name]:
            return f"{fingerprint.name} has changed"
    return None


def _changed_setting(old: object, new: object, name: str = "") -> str | None:
    if old == new:
        return None
    if isinstance(old, dict) and isinstance(new, dict):
        keys = sorted(old.keys() | new.keys())
        changes = (_changed_setting(old.get(key), new.get(key), key) for key in keys)
        return next(filter(None, changes), None)
    return f"the setting '{name}' was {json.dumps(old)[:80]} and is {json.dumps(new)[:80]}"


def reopen(out: Location, earlier: Manifest) -> None:
    """Mark a folder as unfinished, and still as ours."""
    earlier.write_to(out / STATE / PLAN)
    for name in (MANIFEST, REPORT, SUMMARY):
        (out / name).delete()


def clear(out: Location) -> None:
    """Delete the rows and receipts of a reopened folder.

    The plan stays, so that if this is cut short the folder is still known to hold old rows.
    """
    for child in (out / STATE).children():
        if child.name != PLAN:
            child.delete()
    for old in (*list_shards(out), *(out / name for name in _FOLDERS)):
        old.delete()


def sweep(out: Location) -> None:
    """Delete the half-written files of workers that were killed."""
    for folder in (out, out / REJECTS):
        for child in folder.children():
            if child.name.startswith(PARTIAL_PREFIX):
                child.delete()
