"""Parsing JSON records, and finding every key and its type."""

import contextlib
import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import pyarrow as pa

from capvet.sources.framing import Frames, Framing
from capvet.sources.json_framing import depth_of
from capvet.sources.records import MAX_JSON_DEPTH, Records, Reject, Values
from capvet.sources.streams import ByteStream
from capvet.sources.textfile import Syntax, TextSource

Record = dict[str, Any]

#: Gives the records that one JSON value holds, or raises ValueError with the reason why none.
Shape = Callable[[Any], list[Record]]

_DECODER = json.JSONDecoder(strict=False)  # people leave tabs in strings
_TYPES = {bool: pa.bool_(), int: pa.int64(), float: pa.float64()}


def plain_record(value: Any) -> list[Record]:
    """An object is a record, and a string a caption."""
    if isinstance(value, dict):
        return [value]
    if isinstance(value, str):
        return [{"caption": value}]
    raise ValueError("not a JSON object")


def parse_json(text: str) -> Any:
    """One value. Raises ValueError with a reason that is the same for all faults of a kind."""
    if _too_deep(text):
        raise ValueError(f"nested more than {MAX_JSON_DEPTH} levels deep")
    try:
        return _DECODER.decode(text)
    except json.JSONDecodeError as error:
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
        if self.shape is plain_record and (records := _objects_at_once(texts)):
            names = list(records[0])
            with contextlib.suppress(KeyError):  # else the records differ in their keys
                if sum(map(len, records)) == len(names) * len(records):
                    return Records(lines, {n: [record[n] for record in records] for n in names})
            return Records.of(list(zip(lines, records, strict=True)))
        rows: list[tuple[int, Record] | Reject] = []
        for line, text in zip(lines, texts, strict=True):
            if not (bare := text.strip().removesuffix(",")) or _is_remark(bare):
                continue
            try:
                value = parse_json(f"{{{bare}}}" if self.keyed else bare)
                rows += [(line, record) for record in self.shape(value)]
            except ValueError as error:
                rows.append(Reject.of(line, str(error), text))
        return Records.of(rows)


def _is_remark(text: str) -> bool:
    return text.startswith(("//", "```")) and "\n" not in text


def _objects_at_once(texts: list[str]) -> list[Record] | None:
    """The usual case in one call, which is several times quicker than a call a record."""
    if not any(map(_too_deep, texts)):
        with contextlib.suppress(ValueError, RecursionError):
            values = _DECODER.decode(f"[{','.join(texts)}]")
            if len(values) == len(texts) and set(map(type, values)) == {dict}:
                return values
    return None


class KeyTypes:
    """The type of each key over all the records that it is shown."""

    def __init__(self) -> None:
        self._seen: dict[str, set[type]] = {}
        self._largest: dict[str, int] = {}

    def add(self, name: str, values: Values) -> None:
        kinds = set(map(type, values)) - {type(None)}
        self._seen.setdefault(name, set()).update(kinds)
        if int in kinds:
            largest = max(abs(value) for value in values if type(value) is int)
            self._largest[name] = max(largest, self._largest.get(name, 0))

    def schema(self) -> pa.Schema:
        """Lists, objects and mixed values are held as text."""
        names = [name for name in self._seen if name.isprintable()]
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
        for name, values in self.syntax.parse(frames).columns.items():
            self._types.add(name, values)
