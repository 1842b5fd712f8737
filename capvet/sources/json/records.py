"""Parsing JSON records, and finding every key and its type."""

import contextlib
import json
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import msgspec
import pyarrow as pa

from capvet.schemas.errors import InputError
from capvet.sources.json.framing import depth_of
from capvet.sources.names import is_image
from capvet.sources.records import (
    MAX_JSON_DEPTH,
    MAX_KEYS,
    MAX_RAW,
    NoCaptionsError,
    Records,
    Reject,
    Values,
)
from capvet.sources.streams import ByteStream
from capvet.sources.text.framing import Frames, Framing
from capvet.sources.text.source import Syntax, TextSource

Record = dict[str, Any]

#: Gives the records that one JSON value holds, or raises ValueError with the reason why none.
Shape = Callable[[Any], list[Record]]

_DECODER = json.JSONDecoder(strict=False)  # people leave tabs in strings
_OBJECTS = msgspec.json.Decoder(list[Record])
_STRING_OR_LAST_COMMA = re.compile(r"""("(?:[^"\\]++|\\.)*+"?)|,(?=\s*+[]}])""", re.DOTALL)
_TYPES = {bool: pa.bool_(), int: pa.int64(), float: pa.float64()}


def plain_record(value: Any) -> list[Record]:
    """An object is a record, a string a caption, and a pair an image and its caption."""
    if isinstance(value, dict):
        return [value]
    if isinstance(value, str):
        return [{"caption": value}]
    if isinstance(value, list) and len(value) == 2 and is_image(str(value[0])):
        return [{"image": value[0], "caption": value[1]}]
    raise ValueError("not a JSON object")


def parse_json(text: str) -> Any:
    """One value. Raises ValueError with a reason that is the same for all faults of a kind."""
    if _too_deep(text):
        raise ValueError(f"nested more than {MAX_JSON_DEPTH} levels deep")
    try:
        return _DECODER.decode(text)
    except json.JSONDecodeError as error:
        with contextlib.suppress(ValueError):
            return _DECODER.decode(_STRING_OR_LAST_COMMA.sub(r"\1", text))
        raise ValueError(f"not valid JSON: {error.msg.removesuffix(' at')}") from error


def _too_deep(text: str) -> bool:
    may_be = len(text) > MAX_JSON_DEPTH and text.count("[") + text.count("{") > MAX_JSON_DEPTH
    return may_be and depth_of(text) > MAX_JSON_DEPTH


@dataclass(frozen=True)
class JsonParser:
    """Parses records that are JSON values, or if ``keyed``, an object's ``"key": value``."""

    shape: Shape = plain_record
    keyed: bool = False

    def __call__(self, lines: Sequence[int], texts: list[str]) -> Records:
        if records := self._at_once(texts):
            return _columns_of(lines, records)
        rows: list[tuple[int, Record] | Reject] = []
        for line, text in zip(lines, texts, strict=True):
            if not (bare := text.strip().removesuffix(",")) or is_remark(bare):
                continue
            try:
                value = parse_json(f"{{{bare}}}" if self.keyed else bare)
                rows += [(line, record) for record in self.shape(value)]
            except ValueError as error:
                rows.append(Reject.of(line, str(error), text))
        return Records.of(rows)

    def _at_once(self, texts: list[str]) -> list[Record] | None:
        """The usual case in one call, which is several times quicker than a call a record."""
        if self.shape is not plain_record:
            return None
        whole = f"[{','.join(texts)}]"
        nested = whole.count("[") + whole.count("{") - len(texts) >= MAX_JSON_DEPTH
        if not (nested and any(map(_too_deep, texts))):
            with contextlib.suppress(msgspec.DecodeError, RecursionError):
                records = _OBJECTS.decode(whole)
                return records if len(records) == len(texts) else None
        return None


def is_remark(text: str) -> bool:
    """A comment, or the fence around code that was copied from a page."""
    return text.startswith(("//", "```")) and "\n" not in text


def _columns_of(lines: Sequence[int], records: list[Record]) -> Records:
    names = list(records[0])
    with contextlib.suppress(KeyError):  # the records differ in their keys
        if sum(map(len, records)) == len(names) * len(records):
            return Records(lines, {name: [record[name] for record in records] for name in names})
    return Records.of(list(zip(lines, records, strict=True)))


class KeyTypes:
    """The type of each key over all the records that it is shown."""

    def __init__(self) -> None:
        self._seen: dict[str, set[type]] = {}
        self._largest: dict[str, int] = {}

    def __len__(self) -> int:
        return len(self._seen)

    def add(self, name: str, values: Values) -> None:
        kinds = set(map(type, values)) - {type(None)}
        self._seen.setdefault(name, set()).update(kinds)
        if int in kinds:
            whole = [value for value in values if type(value) is int]
            self._largest[name] = max(max(whole), -min(whole), self._largest.get(name, 0))

    def schema(self) -> pa.Schema:
        """Lists, objects and mixed values are held as text."""
        names = [name for name in self._seen if not re.search("[\ud800-\udfff]", name)]
        return pa.schema([(name, self._type(name)) for name in names])

    def _type(self, name: str) -> pa.DataType:
        kinds, largest = self._seen[name], self._largest.get(name, 0)
        if kinds == {int, float} and largest <= 2**53:
            return pa.float64()
        if len(kinds) == 1 and largest < 2**63:
            return _TYPES.get(next(iter(kinds)), pa.string())
        return pa.string() if kinds else pa.null()


class JsonSource(TextSource):
    """Opening one reads the whole file, for a key may first appear in the last record."""

    def __init__(
        self, stream: ByteStream, framing: Framing, parser: JsonParser, start: int
    ) -> None:
        super().__init__(stream, Syntax(framing, parser), pa.schema([]), start)
        self._types = KeyTypes()
        self.parts()
        self.fields = self._types.schema()

    def survey(self, frames: Frames) -> None:
        if (rest := frames.broken) and len(rest.raw.encode()) >= MAX_RAW:
            raise InputError(
                f"{self.stream.location} cannot be read from record {rest.line:,} on: "
                f"{rest.reason}. Mend it at byte {frames.end:,}."
            )
        for name, values in self.syntax.parse(frames).columns.items():
            self._types.add(name, values)
        if len(self._types) > MAX_KEYS:
            raise NoCaptionsError(
                f"{self.stream.location} has more than {MAX_KEYS:,} different keys. "
                "Give records that share their keys, such as image and caption."
            )
