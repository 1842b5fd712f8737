"""A corpus: any number of inputs in any formats, seen as one table cut into work units."""

import dataclasses
import hashlib
import itertools
import logging
import os
import posixpath
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from capvet.folders.location import Location
from capvet.folders.manifest import Fingerprint
from capvet.folders.workspace import Workspace
from capvet.schemas.paths import StrPath
from capvet.schemas.settings import Reading
from capvet.sources.assembly import Assembler, captions_in
from capvet.sources.bundles import SidecarSource
from capvet.sources.cells import as_python, listed, text_of
from capvet.sources.detect import check_format, open_source
from capvet.sources.headers import mostly
from capvet.sources.inputs import Input, find_inputs
from capvet.sources.layout import find_roles, shared_schema
from capvet.sources.records import NoCaptionsError, Part, Source
from capvet.sources.sampling import sample_units
from capvet.sources.text.head import HEAD_ROWS
from capvet.sources.units import Unit

log = logging.getLogger("capvet")


@dataclass(frozen=True)
class _Opened:
    input: Input
    source: Source
    roles: Mapping[str, str]
    #: Whether the captions' cells are lists, printed as text.
    printed_lists: bool
    bytes_per_record: float

    @classmethod
    def of(cls, each: Input, reading: Reading) -> "_Opened":
        if each.sidecars:
            source: Source = SidecarSource(each.location, each.sidecars)
        else:
            source = open_source(each.location, each.path, reading)
        roles = find_roles(source, reading, each.location)
        found = (r.columns.get(roles["caption"], ()) for r in source.scan([roles["caption"]]))
        cells = as_python(next(filter(len, found), ())[:HEAD_ROWS])
        texts = [cell for cell in cells if isinstance(cell, str) and cell]
        lists = mostly(lambda text: listed(text) is not None, texts)
        size = sum(len(text_of(item) or "") for cell in cells for item in captions_in(cell, lists))
        return cls(each, source, roles, lists, 1 + size / max(len(cells), 1))


class Corpus:
    """Made by ``open_corpus``."""

    def __init__(self, opened: Sequence[_Opened], keep_columns: Sequence[str] | None) -> None:
        self._opened = opened
        sources = [(each.source, each.roles) for each in opened]
        #: The record columns, ``context`` if any input has one, then the inputs' other columns.
        self.schema, self._renamed = shared_schema(sources, keep_columns)

    @property
    def fingerprints(self) -> tuple[Fingerprint, ...]:
        return tuple(each.input.fingerprint for each in self._opened)

    @property
    def locations(self) -> tuple[Location, ...]:
        return tuple(each.input.location for each in self._opened)

    def units(self, workspace: Workspace, sample: int | None = None) -> list[Unit]:
        """The work units in order, or those that hold a ``sample`` of so many records.

        What workers cannot read in place is first copied into the workspace's scratch folder.
        """
        pairs = list(zip(self._opened, self._assemblers(), strict=True))
        plan = [
            (index, part) for index, (each, _) in enumerate(pairs) for part in each.source.parts()
        ]

        def stage(chosen: Sequence[int]) -> Iterator[Unit]:
            for index, same in itertools.groupby((plan[i] for i in chosen), lambda item: item[0]):
                each, assembler = pairs[index]
                yield from _units(each, assembler, [part for _, part in same], workspace.scratch)

        if sample is None:
            return list(stage(range(len(plan))))
        return sample_units([part.count for _, part in plan], stage, sample)

    def _assemblers(self) -> Iterator[Assembler]:
        tags: set[str] = set()
        for each in self._opened:
            own = each.input
            # Neither the folder nor the other inputs count, unless they have the very same file.
            tag = f"{'' if own.sidecars else own.location.name}\0{own.fingerprint.digest}"
            while (tag := hashlib.sha256(os.fsencode(tag)).hexdigest()[:12]) in tags:
                pass
            tags.add(tag)
            passed = {
                self._renamed[name]: name
                for name in each.source.fields.names
                if name in self._renamed and name not in each.roles.values()
            }
            folder, base = posixpath.split(own.path)
            # Hugging Face's image folders name the images from where the metadata file lies.
            images = f"{folder}/" if folder and base.startswith("metadata.") else ""
            columns = {**each.roles, **passed}
            yield Assembler(self.schema, own.name, tag, columns, each.printed_lists, images)


def _units(
    opened: _Opened, assembler: Assembler, parts: Sequence[Part], scratch: Location
) -> Iterator[Unit]:
    columns = list(assembler.columns.values())
    for part in opened.source.stage(parts, columns, scratch / f"input-{assembler.tag}"):
        size = round(part.count * opened.bytes_per_record)
        yield Unit(f"{assembler.tag}-{part.first}", size, assembler.source, assembler, part)


def open_corpus(inputs: StrPath | Sequence[StrPath], reading: Reading) -> Corpus:
    """Find the inputs, and tell each one's format and columns.

    Raises ``InputError`` for one that cannot be read. A file in a folder or glob that holds no
    captions is passed over with a warning.
    """
    reading = dataclasses.replace(reading, format=check_format(reading))
    opened, passed_over = [], []
    for each in find_inputs(inputs):
        try:
            opened.append(_Opened.of(each, reading))
        except NoCaptionsError as error:
            if not each.found:
                raise
            passed_over.append(error)
    if not opened:
        raise passed_over[0]
    for reason in passed_over:
        log.warning("Passed over: %s", reason)
    return Corpus(opened, reading.keep_columns)
