"""Telling where in a JSON file the records are."""

import contextlib
import itertools
import re
from typing import Any, NamedTuple

from capvet.schemas.errors import InputError
from capvet.schemas.settings import Reading
from capvet.sources import referit
from capvet.sources.decoding import glimpse
from capvet.sources.headers import mostly, roles_named
from capvet.sources.json.coco import CocoSource
from capvet.sources.json.framing import FOLLOWED, Members
from capvet.sources.json.records import JsonParser, JsonSource, Record, is_remark, parse_json
from capvet.sources.memory import MemorySource
from capvet.sources.names import candidates, is_image
from capvet.sources.records import NoCaptionsError, Records, Source
from capvet.sources.text.framing import Lines
from capvet.sources.text.head import Head

JSON_FORMATS = ("jsonl", "json", "coco", "karpathy")

_OPENING = re.compile(rb'(?:\s*+(?://|```)[^\r\n]*+)*+\s*+(\{(?=\s*["}])|\[(?=\s*[]["{]))')
_KEY = re.compile(rb'\s*("(?:[^"\\]|\\.)*+")\s*:\s*')
_KEYS_OF_A_MAPPING = 64


class _Member(NamedTuple):
    """A key of the top object."""

    #: The offset of its value.
    start: int
    #: The start of its value.
    text: bytes

    def first_item(self) -> Any:
        """The first item of a value that is an array, or None."""
        if self.text.startswith(b"["):
            for frames in Members()([self.text[1:]], 0, 1):
                for record in frames.records[:5]:
                    with contextlib.suppress(ValueError):
                        return parse_json(glimpse(record))
        return None


def is_json(head: Head) -> bool:
    """Whether the text opens like JSON, and not like a caption or cell in brackets."""
    if _has_object_lines(head):
        return True
    opening = _OPENING.match(head.data)
    if opening is None or opening[1] == b"{":
        return opening is not None
    frames = Members(alone=True)([head.data[opening.end() :]], 0, 1)
    closed_early = any(each.broken and each.broken.reason == FOLLOWED for each in frames)
    return not closed_early or head.data[opening.end() :].lstrip().startswith(b"{")


def open_json(head: Head, reading: Reading) -> Source:
    """JSON Lines, an array of records, or an object that holds them."""
    opening = _OPENING.match(head.data)
    if reading.format == "jsonl" or _has_object_lines(head):
        by_image = mostly(_is_keyed_by_image, head.texts())
        parser = JsonParser(_keyed) if by_image else JsonParser()
        return JsonSource(head.stream, Lines(head.newline), parser, head.start)
    if opening is None:
        raise InputError(f"{head.stream.location} is not JSON. Leave out --format.")
    inside = head.start + opening.end()
    if opening[1] == b"[":
        return JsonSource(head.stream, Members(alone=True), JsonParser(), inside)
    members, following = _outline(head, inside)
    if following or _is_one_record(members, reading):
        opens_line = head.data[opening.end() :].lstrip(b" ").startswith(b'"')
        one_a_line = opens_line and following.lstrip(", ").startswith(("\r", "\n"))
        framing = Lines(head.newline) if one_a_line else Members(loose=True)
        return JsonSource(head.stream, framing, JsonParser(), inside - 1)
    return _open_object(head, inside, members, reading)


def _has_object_lines(head: Head) -> bool:
    """Whether most lines are objects, and not the items of an array that a line above opens."""
    texts, objects = [text for text in head.texts()[:20] if not is_remark(text)], 0
    in_array = any(text.startswith("[") or text.rstrip().endswith("[") for text in texts)
    for text in texts if len(texts) > 1 else ():
        if text.startswith("{") and not (in_array and text.rstrip().endswith(",")):
            with contextlib.suppress(ValueError):
                objects += bool(parse_json(text.rstrip(", ")))
    return objects >= max(1 + in_array, len(texts) / 2)


def _is_keyed_by_image(line: str) -> bool:
    key = _KEY.match(line.encode(), 1)
    return key is not None and is_image(key[1].decode()[1:-1])


def _outline(head: Head, inside: int) -> tuple[dict[str, _Member], str]:
    """The first keys of the top object, and the start of any objects that follow it."""
    members: dict[str, _Member] = {}
    for frames, starts in Members(alone=True).with_starts(head.stream.chunks(inside), inside, 1):
        found = list(zip(starts, frames.records, strict=True))
        if frames.broken and frames.broken.reason == FOLLOWED:
            if frames.broken.raw.lstrip(", \t\r\n").startswith("{"):
                return members, frames.broken.raw
            raise InputError(
                f"{head.stream.location} is not valid JSON: its top object closes at byte "
                f"{frames.end:,}, and more follows. Mend its quotes and brackets."
            )
        if frames.broken:
            found.append((frames.end, frames.broken.raw.encode()))
        for start, record in found:
            if key := _KEY.match(record):
                with contextlib.suppress(ValueError):
                    value = _Member(start + key.end(), record[key.end() :][: 2**20])
                    members[parse_json(glimpse(key[1]))] = value
            if len(members) == _KEYS_OF_A_MAPPING:
                return members, ""
    return members, ""


def _is_one_record(members: dict[str, _Member], reading: Reading) -> bool:
    """A JSON Lines file of one line."""
    scalars = [key for key, member in members.items() if not member.text.startswith((b"[", b"{"))]
    items = [item for member in members.values() if isinstance(item := member.first_item(), dict)]
    if items:
        inner = any("caption" in roles_named(list(item), reading) for item in items)
        return not inner and "caption" in roles_named(scalars, reading)
    if not scalars or any(map(is_image, members)):
        return False
    return len(members) < _KEYS_OF_A_MAPPING or bool(roles_named(list(members), reading))


def _open_object(head: Head, inside: int, members: dict[str, _Member], reading: Reading) -> Source:
    stream = head.stream
    firsts = {key: member.first_item() for key, member in members.items()}
    arrays = {key: first for key, first in firsts.items() if isinstance(first, dict)}
    if members and all(map(referit.REGION_KEY.fullmatch, members)):
        return JsonSource(stream, Members(alone=True), JsonParser(referit.queries, True), inside)
    if "sentences" in arrays.get("images", ()):
        return JsonSource(stream, Members(), JsonParser(_karpathy), members["images"].start + 1)
    if "images" in arrays and "image_id" in (first := arrays.get("annotations", ())):
        if "bbox" in first and "caption" not in roles_named(list(first), reading):
            raise NoCaptionsError(
                f"{stream.location} holds COCO's objects and no captions. Give the captions "
                "file; `capvet build` takes this one as --instances."
            )
        return CocoSource(stream, members["annotations"].start + 1, members["images"].start + 1)
    if not (len(members) == _KEYS_OF_A_MAPPING or any(map(is_image, members))):
        named = [key for key in arrays if "caption" in roles_named(list(arrays[key]), reading)]
        if len(named) > 1:
            return _in_memory(head, inside, named)
        if arrays:
            start = members[(named or list(arrays))[-1]].start + 1
            return JsonSource(stream, Members(), JsonParser(), start)
        if {"columns", "data"} <= set(members) or "caption" in roles_named(list(members), reading):
            return _in_memory(head, inside, [])
        if "annotations" in members:
            raise NoCaptionsError(f"{stream.location} has no annotations. Give a file of captions.")
    return JsonSource(stream, Members(alone=True), JsonParser(_keyed, keyed=True), inside)


def _karpathy(image: Any) -> list[Record]:
    if not isinstance(image, dict) or not isinstance(image.get("sentences"), list):
        raise ValueError("not an image with sentences")
    shared = {key: value for key, value in image.items() if key not in ("sentences", "sentids")}
    return [shared | referit.sentence(each, "sentid") for each in image["sentences"] or [None]]


def _keyed(members: Any) -> list[Record]:
    """From an image's name, or an id, to a caption, a list of them or a record."""
    if not isinstance(members, dict):
        raise ValueError("not a JSON object")
    records = []
    for key, value in members.items():
        if isinstance(value, dict):
            role = "image" if is_image(key) else "id"
            records.append({f"{role}_key" if candidates(role, value) else role: key} | value)
        else:
            records.append({"image": key, "caption": value})
    return records


def _in_memory(head: Head, inside: int, splits: list[str]) -> Source:
    """The layouts that scatter a record or a corpus over the file: by column, or by split."""
    try:
        top = parse_json(glimpse(head.stream.read_all()[inside - 1 :]).rstrip("` \r\n"))
        if splits:
            records = [{"split": split} | record for split in splits for record in top[split]]
        elif "columns" in top and "data" in top:
            records = [dict(zip(map(str, top["columns"]), r, strict=True)) for r in top["data"]]
        else:
            columns = {n: c if isinstance(c, dict) else dict(enumerate(c)) for n, c in top.items()}
            keys = dict.fromkeys(itertools.chain.from_iterable(columns.values()))
            records = [{name: cells.get(key) for name, cells in columns.items()} for key in keys]
    except (ValueError, TypeError) as error:
        raise InputError(
            f"{head.stream.location} cannot be read as a table ({error}). Save it as JSON Lines."
        ) from error
    return MemorySource(Records.of(list(enumerate(records, 1))))
