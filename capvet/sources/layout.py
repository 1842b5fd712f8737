"""Which of a source's columns play which role, and under what names the others pass through."""

import logging
import re
from collections.abc import Mapping, Sequence

import pyarrow as pa

from capvet.folders.location import Location
from capvet.schemas import columns as ours
from capvet.schemas.errors import InputError
from capvet.schemas.guidelines import GUIDELINES
from capvet.schemas.pairs import PAIR_COLUMNS
from capvet.schemas.settings import Reading
from capvet.sources.cells import common_type
from capvet.sources.names import SYNONYMS, candidates, given_columns, look_up, unused
from capvet.sources.records import NoCaptionsError, Source

log = logging.getLogger("capvet")

_RESERVED = {
    column.name
    for column in (
        *ours.RECORD_COLUMNS,
        ours.CONTEXT_COLUMN,
        *ours.SCORE_COLUMNS,
        ours.MATCH_COLUMN,
        ours.IMAGE_STATUS_COLUMN,
        *PAIR_COLUMNS,
    )
}
_RESERVED_FAMILY = re.compile(rf"ncam_|f_({'|'.join(GUIDELINES)})_")


def find_roles(source: Source, reading: Reading, location: Location) -> dict[str, str]:
    """The column for each role that has one: as the user, the format or its name says."""
    names, roles = source.fields.names, dict(source.roles)
    if not names:
        raise NoCaptionsError(f"{location} holds no record that can be read. Check the file.")
    for role, wanted in given_columns(reading).items():
        name = look_up(wanted, names)
        if name is None:
            raise InputError(
                f"{location} has no column {wanted} (found: {_listing(names)}). "
                f"Give one of those as --{role}-column."
            )
        if name not in source.bulky:
            roles[role] = name
    for role in SYNONYMS:
        free = [name for name in names if name not in roles.values() and name not in source.bulky]
        if role in roles or not (found := candidates(role, free)):
            continue
        roles[role] = found[0]
        if role == "caption" and len(found) > 1 and found[0].strip().lower() != role:
            log.warning(
                "%s: the captions are taken from %s, not from %s. To change that, give "
                "--caption-column.",
                *(location, found[0], " or ".join(found[1:])),
            )
    if "caption" not in roles:
        if roles or len(names) != 1 or common_type(source.fields.types) != pa.string():
            raise NoCaptionsError(
                f"{location} has no caption column (found: {_listing(names)}). "
                "Name it with --caption-column"
                + (", or give --no-header." if "column_2" in names else ".")
            )
        roles["caption"] = names[0]
    return roles


def _listing(names: Sequence[str]) -> str:
    shown = [name[:40] for name in names[:20]]
    return ", ".join(shown + ["..."] * (len(names) > len(shown)))


def shared_schema(
    sources: Sequence[tuple[Source, Mapping[str, str]]], keep: Sequence[str] | None
) -> tuple[pa.Schema, dict[str, str]]:
    """The schema of all rows, and the name in it of each source column that passes through."""
    types: dict[str, list[pa.DataType]] = {}
    kept = None if keep is None else _kept(sources, keep)
    for source, roles in sources:
        for field in source.fields:
            wanted = field.name not in source.bulky if kept is None else field.name in kept
            if wanted and field.name not in roles.values():
                types.setdefault(field.name, []).append(field.type)
    # Names that need no change are settled first, so that a renamed column takes none of them.
    taken = set(_RESERVED)
    renamed = {
        name: unused(f"source_{name}" if _clashes(name) else name or "unnamed", taken)
        for name in sorted(types, key=_clashes)
    }
    has_context = any("context" in roles for _, roles in sources)
    schema = ours.schema_of([*ours.RECORD_COLUMNS, *[ours.CONTEXT_COLUMN] * has_context])
    passed = [pa.field(renamed[name], common_type(kinds)) for name, kinds in types.items()]
    return pa.schema([*schema, *passed]), renamed


def _clashes(name: str) -> bool:
    return name.casefold() in _RESERVED or _RESERVED_FAMILY.match(name.casefold()) is not None


def _kept(sources: Sequence[tuple[Source, Mapping[str, str]]], keep: Sequence[str]) -> set[str]:
    names = list(dict.fromkeys(name for source, _ in sources for name in source.fields.names))
    kept = set()
    for wanted in keep:
        name = look_up(wanted, names) or look_up(wanted.removeprefix("source_"), names)
        if name is not None:
            kept.add(name)
        elif wanted not in ours.schema_of(ours.RECORD_COLUMNS).names:
            raise InputError(
                f"--keep-columns names {wanted}, which no input has (found: {_listing(names)}). "
                "Give some of those."
            )
    return kept
