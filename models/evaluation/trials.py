"""Labelled captions to evaluate on, from pairs, labels, SugarCrepe's files or a table."""

import contextlib
import dataclasses
import hashlib
import itertools
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import msgspec
import pyarrow as pa

from capvet.folders.labels import read_truth_labels
from capvet.folders.location import Location
from capvet.folders.manifest import Fingerprint, Manifest
from capvet.folders.shards import list_shards, stream_shards
from capvet.models.evaluation.edits import Span, edited_spans
from capvet.progress import log
from capvet.schemas.columns import schema_of
from capvet.schemas.columns.pairs import POSITIVE, SPLITS
from capvet.schemas.errors import InputError
from capvet.schemas.results.evaluation import TRIAL_COLUMNS
from capvet.schemas.settings import Reading
from capvet.sources import Reject, Row, open_table
from capvet.sources.sugarcrepe import read_sugarcrepe, sugarcrepe_files

_SCHEMA = schema_of(TRIAL_COLUMNS)
_LABEL_NAMES = ("label", "is_true")
_NEGATIVE_NAMES = ("negative", "negative_caption", "foil")
_TRUTH = dict.fromkeys(("true", "yes", "1", "1.0"), True) | dict.fromkeys(
    ("false", "no", "0", "0.0"), False
)
_PROBE = "probe"
#: The kind of a caption that annotators found false, unless it was built as a negative.
_LABELLED = "labelled"


class Probe(NamedTuple):
    """A row of ``TRIAL_COLUMNS``."""

    image: str
    caption: str
    label: bool
    kind: str


class _Marked(msgspec.Struct):
    start: int
    end: int


@dataclass(frozen=True)
class Trials:
    """Labelled captions, and which true one each false one stands against."""

    rows: pa.Table
    #: Positions in ``rows``: a true caption, then a false one.
    contests: Sequence[tuple[int, int]]
    #: By position, the false words of each false caption where they are known: edited or marked.
    edits: Mapping[int, Sequence[Span]] = field(default_factory=dict)

    @property
    def fingerprint(self) -> Fingerprint:
        """Of the content, so that it is the same from any file that holds these rows."""
        digest = hashlib.sha256(repr((self.contests, self.edits)).encode())
        for batch in self.rows.to_batches():
            for row in batch.to_pylist():
                digest.update(ascii(row).encode())
        return Fingerprint("captions", len(self.rows), digest.hexdigest())


def manifest_of(place: Location) -> Manifest | None:
    """That of a pairs or labels folder. Other sources of trials have none."""
    if not place.exists():
        raise InputError(f"{place} does not exist. Give a pairs or labels folder, or a table.")
    is_stored = place.is_dir() and not sugarcrepe_files(place)
    return Manifest.load(place, "pairs", "labels") if is_stored else None


def read_trials(place: Location, split: str | None, reading: Reading) -> Trials:
    """By default a pairs folder's test split, and all of any other source."""
    if stored := manifest_of(place):
        read, default = (from_labels, "all") if stored.kind == "labels" else (from_pairs, "test")
        return read(place, split or default)
    if split is not None:
        raise InputError(f"{place} is not a pairs folder, so it has no splits. Leave out `split=`.")
    files = sugarcrepe_files(place)
    return from_sugarcrepe(files) if files else from_table(place, reading)


def from_pairs(folder: Location, split: str) -> Trials:
    """One split of a pairs folder, or ``all``."""
    if split not in (*SPLITS, "all"):
        raise InputError(f"There is no split '{split}'. Choose {', '.join(SPLITS)} or all.")
    shards = list_shards(folder, None if split == "all" else split)
    parts = list(stream_shards(shards, [*_SCHEMA.names, "row_id", "source_id", "edits"]))
    if not parts:
        raise InputError(f"{folder} has no rows in the split '{split}'. Choose another `split=`.")
    rows = pa.concat_tables(parts)
    position = {row_id: at for at, row_id in enumerate(rows["row_id"].to_pylist())}
    sources = enumerate(rows["source_id"].to_pylist())
    contests = [(position[source], at) for at, source in sources if source in position]
    made = rows["edits"].to_pylist() if "edits" in rows.column_names else []
    edits = {
        at: [(edit["start"], edit["end"]) for edit in own] for at, own in enumerate(made) if own
    }
    return Trials(rows.select(_SCHEMA.names), contests, edits)


def from_labels(folder: Location, split: str) -> Trials:
    """The truth labels of one split of a labels folder, or ``all``."""
    labels = [label for label in read_truth_labels(folder) if split in ("all", label.split)]
    if not labels:
        raise InputError(
            f"{folder} has no truth labels in the split '{split}'. Leave out `split=`."
        )
    if premarked := sum(label.premarked for label in labels):
        log.warning(
            "The annotators saw the detail check's doubts on %s of these %s captions, so its "
            "figures are too high. For a fair test, push with `prefill='none'`.",
            *(f"{premarked:,}", f"{len(labels):,}"),
        )
    probes = []
    for label in labels:
        false_kind = label.kind if label.kind and label.kind != POSITIVE else _LABELLED
        kind = POSITIVE if label.is_true else false_kind
        probes.append(Probe(label.image, label.caption, label.is_true, kind))
    spans = {at: label.false_spans for at, label in enumerate(labels) if label.false_spans}
    return dataclasses.replace(_from_labelled(probes), edits=spans)


def from_sugarcrepe(files: list[Location]) -> Trials:
    """SugarCrepe's items. Each file is a kind."""
    items = read_sugarcrepe(files).to_pylist()
    return from_contrasts(
        (item["caption"], Probe(item["image"], item["negative"], False, item["kind"]))
        for item in items
    )


def from_table(file: Location, reading: Reading) -> Trials:
    """Any table of image and caption, with a label or a negative, and perhaps a kind.

    Beside a label, ``false_spans`` may say which words are false.
    """
    table = open_table(file, reading)
    image, caption, kind = table.role("image"), table.role("caption"), table.find("kind")
    label, negative = table.find(*_LABEL_NAMES), table.find(*_NEGATIVE_NAMES)
    if image is None or caption is None or (label is None and negative is None):
        raise InputError(
            f"{file} has the columns {', '.join(table.columns[:12])}. It needs image, caption, and "
            "either label (true or false) or negative (a false caption for each true one)."
        )

    def trial(row: Row, text: str, truth: bool) -> Probe:
        return Probe(_cell(row, image), _cell(row, text), truth, _cell(row, kind) or _PROBE)

    rows = [_parsed(row, file) for row in table.rows()]
    if negative is not None:
        return from_contrasts((_cell(row, caption), trial(row, negative, False)) for row in rows)
    probes = [trial(row, caption, _truth(row, label, file)) for row in rows]
    marked = table.find("false_spans")
    spans = {
        at: _spans(row, marked, probe, file)
        for at, (row, probe) in enumerate(zip(rows, probes, strict=True))
        if marked and _cell(row, marked).strip() not in ("", "[]")
    }
    return dataclasses.replace(_from_labelled(probes), edits=spans)


def _spans(row: Row, column: str, probe: Probe, file: Location) -> list[Span]:
    """From a list, or from its JSON in a table of text."""
    cell, where = row.cells[column], f"{file}, line {row.line}"
    if probe.label:
        raise InputError(f"{where}: a true caption has false spans. Change its label, or them.")
    with contextlib.suppress(msgspec.DecodeError):
        listed = msgspec.json.decode(cell) if isinstance(cell, str) else cell
        spans = [(each.start, each.end) for each in msgspec.convert(listed, list[_Marked])]
        if all(0 <= start < end <= len(probe.caption) for start, end in spans):
            return spans
    raise InputError(
        f"{where}: the false spans are {_cell(row, column)[:80]!r}. "
        'Write offsets in the caption, as in [{"start": 2, "end": 5}].'
    )


def _parsed(row: Row | Reject, file: Location) -> Row:
    """A figure over whichever rows happened to parse would mislead, so none may be lost."""
    if isinstance(row, Reject):
        raise InputError(f"{file}, line {row.line}: {row.reason}. Fix that line.")
    return row


def _cell(row: Row, column: str | None) -> str:
    value = row.cells[column] if column else None
    return "" if value is None else str(value)


def _truth(row: Row, column: str | None, file: Location) -> bool:
    cell = _cell(row, column)
    if (truth := _TRUTH.get(cell.strip().lower())) is None:
        raise InputError(f"{file}, line {row.line}: the label is {cell!r}. Write true or false.")
    return truth


def from_contrasts(contrasts: Iterable[tuple[str, Probe]]) -> Trials:
    """From a true caption and the false one that stands against it. Repeats become one row."""
    position: dict[Probe, int] = {}
    contests = []
    for caption, false in contrasts:
        true = Probe(false.image, caption, True, POSITIVE)
        winner = position.setdefault(true, len(position))
        contests.append((winner, position.setdefault(false, len(position))))
    rows = list(position)
    spans = {
        false: edited_spans(rows[true].caption, rows[false].caption) for true, false in contests
    }
    return Trials(_table(rows), contests, {at: found for at, found in spans.items() if found})


def _from_labelled(rows: Sequence[Probe]) -> Trials:
    """A false caption stands against the image's true ones of its kind, or else all of them."""
    true_rows = defaultdict(list)
    for at, row in enumerate(rows):
        if row.label:
            true_rows[row.image].append(at)
    contests: list[tuple[int, int]] = []
    for at, row in enumerate(rows):
        if not row.label:
            alike = [true for true in true_rows[row.image] if rows[true].kind == row.kind]
            contests += itertools.product(alike or true_rows[row.image], [at])
    return Trials(_table(rows), contests)


def _table(rows: Sequence[Probe]) -> pa.Table:
    return pa.Table.from_pylist([row._asdict() for row in rows], _SCHEMA)
