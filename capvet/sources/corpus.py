"""A corpus: any number of inputs in any formats, seen as one table cut into work units."""

import dataclasses
import functools
import hashlib
import itertools
import logging
import os
import posixpath
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor

import pyarrow as pa

from capvet.folders.location import Location
from capvet.folders.manifest import Fingerprint
from capvet.folders.workspace import Receipt, Workspace
from capvet.schemas.paths import StrPath
from capvet.schemas.settings import Reading
from capvet.sources.assembly import Assembler
from capvet.sources.inputs import Input, find_inputs
from capvet.sources.merging import shared_schema
from capvet.sources.names import EVERYDAY_NAMES, plain
from capvet.sources.readers import checked
from capvet.sources.records import NoCaptionsError
from capvet.sources.sampling import sample_units
from capvet.sources.staging import Member, Staged, StageTask, spool_of, stage
from capvet.sources.units import Piece, Unit, packed

log = logging.getLogger("capvet")

#: Files share a task while they have so many bytes together. Each counts as a few KiB more.
_SHARED_BYTES, _BYTES_A_FILE = 2**22, 2**12


class Corpus:
    """Made by ``open_corpus``."""

    #: The record columns, ``context`` if any input has one, the inputs' other columns, and last
    #: each row's origin and role. It is known once ``units`` or ``streams`` has been called.
    schema: pa.Schema
    #: How many rows and rejects a sample was drawn from.
    sampled_from: int | None = None

    def __init__(self, members: Sequence[Member], keep_columns: Sequence[str] | None) -> None:
        self._members, self._keep = members, keep_columns

    @property
    def fingerprints(self) -> tuple[Fingerprint, ...]:
        return tuple(member.input.fingerprint for member in self._members)

    @property
    def locations(self) -> tuple[Location, ...]:
        return tuple(member.input.location for member in self._members)

    def check_unchanged(self) -> None:
        """Raise ``InputError`` if an input has been saved since it was fingerprinted."""
        for member in self._members:
            member.input.check_unchanged()

    def units(self, workspace: Workspace, sample: int | None = None) -> list[Unit]:
        """The work units in order, or those of a ``sample`` of so many rows and rejects.

        This runs the stage that reads each input into the workspace's scratch folder.
        """
        ledger = workspace.state / "groups"
        tasks = self._tasks(ledger.read_json() if ledger.exists() else [])
        ledger.write_json([[member.tag for member in task.members] for task in tasks])
        if sample is not None:
            counted = workspace.run(
                "Counting the records", functools.partial(stage, scratch=None), tasks
            )
            found = self._settle(tasks, counted)
            if (total := sum(piece.count for piece, _ in found.values())) > sample:
                self.sampled_from = total
                return sample_units([piece for piece, _ in found.values()], sample, workspace)
        work = functools.partial(stage, scratch=workspace.scratch)
        found = self._settle(
            tasks, workspace.run("Reading the files", work, tasks), quiet=sample is not None
        )
        units = []
        for task in tasks:
            members = [member for member in task.members if member.tag in found]
            pieces = (_pieces(each, *found[each.tag], workspace.scratch) for each in members)
            units += packed(task.key, itertools.chain.from_iterable(pieces))
        return units

    def streams(self) -> list[Unit]:
        """A unit for each input, which reads it from where it lies and needs no workspace.

        The inputs are read here too, for a key of JSON may first appear in the last record.
        """
        tasks = [StageTask(member.tag, (member,)) for member in self._members]
        found = self._settle(tasks, (stage(task, None, count=False) for task in tasks))
        return [Unit(tag, (piece,)) for tag, (piece, _) in found.items()]

    def _tasks(self, earlier: list[list[str]]) -> list[StageTask]:
        """Small files stay with those that they shared a unit with in an earlier run."""
        left = {member.tag: member for member in self._members}
        groups = [[left.pop(t) for t in tags] for tags in earlier if left.keys() >= set(tags)]
        room = 0
        for member in left.values():
            if (room := room - (size := member.input.fingerprint.size + _BYTES_A_FILE)) < 0:
                groups.append([])
                room = _SHARED_BYTES - size
            groups[-1].append(member)
        return [StageTask(_short_hash(" ".join(m.tag for m in g)), tuple(g)) for g in groups]

    def _settle(
        self, tasks: Sequence[StageTask], receipts: Iterable[Receipt], quiet: bool = False
    ) -> dict[str, tuple[Piece, Staged]]:
        """Fix the schema. By its tag, each input that has captions as one piece."""
        members = (member for task in tasks for member in task.members)
        results = (each for receipt in receipts for each in receipt["inputs"])
        by_tag = {member.tag: each for member, each in zip(members, results, strict=True)}
        reasons = [each["passed_over"] for each in by_tag.values() if "passed_over" in each]
        kept = [member for member in self._members if "passed_over" not in by_tag[member.tag]]
        if not kept:
            raise NoCaptionsError(reasons[0])
        staged = [Staged.from_json(by_tag[member.tag]) for member in kept]
        notes = [*(f"Passed over: {r}" for r in reasons), *(n for s in staged for n in s.notes)]
        if not any(sum(each.counts) for each in staged) and "role" in staged[0].layout.roles:
            notes.append("The pages have no images. For a caption a line, give `format='text'`.")
        for note in () if quiet else notes:
            log.warning("%s", note)
        self.schema, renamed = shared_schema([each.layout for each in staged], self._keep)
        return {
            member.tag: (self._piece(member, each, renamed), each)
            for member, each in zip(kept, staged, strict=True)
        }

    def _piece(self, member: Member, staged: Staged, renamed: dict[str, str]) -> Piece:
        own, layout, count = member.input, staged.layout, sum(staged.counts)
        others = (name for name in layout.fields.names if name not in layout.roles.values())
        passed = {renamed[name]: name for name in others if name in renamed}
        folder, base = posixpath.split(own.path)
        # Hugging Face's image folders name the images from where the metadata file lies.
        images = f"{folder}/" if folder and base.startswith("metadata.") and not own.page else ""
        assembler = Assembler(
            self.schema, member.tag, own.origin, layout.roles, passed, layout.form, images
        )
        return Piece(own.name, member, count, round(count * staged.record_size), assembler)


def _pieces(member: Member, whole: Piece, staged: Staged, scratch: Location) -> Iterator[Piece]:
    for number, count in enumerate(staged.counts):
        in_place = staged.stretches and dataclasses.replace(
            member, stretch=staged.stretches[number]
        )
        part, size = (
            in_place or spool_of(scratch, member, number),
            round(count * staged.record_size),
        )
        yield dataclasses.replace(whole, part=part, count=count, size=size)


def open_corpus(
    inputs: StrPath | Sequence[StrPath],
    reading: Reading,
    out: StrPath | Location | None = None,
    images: StrPath | Location | None = None,
) -> Corpus:
    """Find the inputs, look at the start of each, and fingerprint them.

    Raises ``InputError`` for one that cannot be read. A file in a folder or glob that holds no
    captions is passed over with a warning, and the job's own ``out`` is not looked into. The
    pictures on a page are named from the folder ``images``, if they lie in it.
    """
    reading, images = checked(reading), None if images is None else Location.of(images)
    found = find_inputs(inputs, None if out is None else Location.of(out))
    chosen: list[Input] = []
    reasons: list[str] = []
    for _, same in itertools.groupby(found, lambda each: each.found_in):
        chosen += _with_captions([Member(each, reading, images) for each in same], reasons)
    if not chosen:
        raise NoCaptionsError(reasons[0])
    for reason in reasons:
        log.warning("Passed over: %s", reason)
    with ThreadPoolExecutor(8) as pool:
        digests = list(pool.map(lambda each: each.fingerprint.digest, chosen))
    members: dict[str, Member] = {}
    for each, digest in zip(chosen, digests, strict=True):
        # Neither the folder nor the other inputs count, unless they have the very same file.
        tag = f"{'' if each.sidecars else each.location.name}\0{digest}"
        while (tag := _short_hash(tag)) in members:
            pass
        members[tag] = Member(each, reading, images, tag)
    return Corpus(list(members.values()), reading.keep_columns)


def _with_captions(members: Sequence[Member], reasons: list[str]) -> list[Input]:
    """Of what one folder holds: files of captions, or else its pages or its tables of titles."""
    sure, unsure = [], []
    for member in (each for each in members if not each.input.page):
        try:
            layout = member.preview()
        except NoCaptionsError as error:
            if member.input.found_in is None:
                raise
            reasons.append(str(error))
            continue
        doubtful = layout and plain(layout.roles["caption"]) in EVERYDAY_NAMES
        is_named = member.reading.caption_column or member.input.found_in is None
        (unsure if doubtful and not is_named else sure).append(member.input)
    pages = [member.input for member in members if member.input.page]
    own = [page for page in pages if not page.location.name.lower().startswith("readme")]
    chosen = sure or (unsure if len(unsure) >= len(own) else []) or pages
    if chosen is not unsure:
        reasons += [f"{each.location} may hold captions. To read it, name it." for each in unsure]
    if own and chosen is not pages:
        reasons.append(
            f"{len(own):,} pages in {own[0].found_in}. To read them, give a glob of them."
        )
    return chosen


def _short_hash(text: str) -> str:
    return hashlib.sha256(os.fsencode(text)).hexdigest()[:12]
