"""What all text formats share: one quick pass cuts the file, and workers parse the spans."""

import dataclasses
import functools
import logging
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass

import pyarrow as pa

from capvet.folders.location import Location
from capvet.sources import records as limits
from capvet.sources.decoding import EncodingEvidence, decode
from capvet.sources.records import MAX_RECORD_BYTES, TOO_LARGE, Part, Records, Reject, Source
from capvet.sources.streams import ByteStream
from capvet.sources.text.framing import Frames, Framing

log = logging.getLogger("capvet")

#: Takes the lines and the texts of records.
Parser = Callable[[Sequence[int], list[str]], Records]


@dataclass(frozen=True)
class Syntax:
    """How a text format's records are found, decoded and parsed."""

    framing: Framing
    parser: Parser
    western: bool = True

    def parse(self, frames: Frames) -> Records:
        lines, texts, rejects = self._decode(frames)
        parsed = self.parser(lines, texts)
        return parsed._replace(rejects=[*rejects, *parsed.rejects])

    def _decode(self, frames: Frames) -> tuple[Sequence[int], list[str], list[Reject]]:
        whole = b"\0".join(frames.records)
        if len(whole) <= MAX_RECORD_BYTES and (text := decode(whole, western=False)):
            texts = f"\0{text}\0".replace("\r\0", "\0").replace("\0\ufeff", "\0").split("\0")
            if len(texts) == len(frames.records) + 2:  # no record had a NUL of its own
                return frames.lines, texts[1:-1], []
        return self._decode_each(frames)

    def _decode_each(self, frames: Frames) -> tuple[Sequence[int], list[str], list[Reject]]:
        lines, texts, rejects = [], [], []
        for line, record in zip(frames.lines, frames.records, strict=True):
            if len(record) > MAX_RECORD_BYTES:
                rejects.append(Reject.of(line, TOO_LARGE, record))
            elif (text := decode(record, self.western)) is None:
                rejects.append(Reject.of(line, "not valid in the file's encoding", record))
            else:
                lines.append(line)
                # Files that were joined end to end have byte-order marks in the middle.
                texts.append(text.removeprefix("\ufeff").removesuffix("\r"))
        return lines, texts, rejects


@dataclass(frozen=True)
class Span:
    """A range of bytes that holds whole records."""

    stream: ByteStream
    syntax: Syntax
    start: int
    end: int
    first: int
    count: int = 0
    #: What follows the span, if the file breaks off there.
    broken: Reject | None = None

    def read(self, columns: Sequence[str]) -> Iterator[Records]:
        chunks = self.stream.chunks(self.start, self.end)
        yield from map(self.syntax.parse, self.syntax.framing(chunks, self.start, self.first))
        if self.broken:
            yield Records.of([self.broken])


class TextSource(Source):
    """Records in a text file, from the offset ``start`` and the line ``first`` on."""

    def __init__(
        self,
        stream: ByteStream,
        syntax: Syntax,
        fields: pa.Schema,
        start: int,
        first: int = 1,
        roles: Mapping[str, str] | None = None,
    ) -> None:
        self.stream, self.start, self.first = stream, start, first
        self.syntax = dataclasses.replace(syntax, western=stream.encoding is None)
        self.fields, self.roles = fields, roles or {}

    def parts(self) -> Sequence[Span]:
        return self._spans

    def scan(self, columns: Sequence[str]) -> Iterator[Records]:
        for frames in self._frames():
            yield self.syntax.parse(frames)
            if frames.broken:
                yield Records.of([frames.broken])

    def stage(self, parts: Sequence[Span], columns: Sequence[str], folder: Location) -> list[Part]:
        """Copy each span of a file that cannot seek to a file of its own, in one pass."""
        if self.stream.seekable or len(self.parts()) == 1:
            return list(parts)
        staged: list[Part] = []
        chunks, chunk, at = self.stream.chunks(), b"", 0
        for span in parts:
            copy = ByteStream(folder / f"{span.first}.zst", "zstd")
            with copy.location.create() as file, pa.CompressedOutputStream(file, "zstd") as out:
                out.write(chunk[max(span.start - at, 0) : span.end - at])
                while at + len(chunk) < span.end:
                    at, chunk = at + len(chunk), next(chunks)
                    out.write(chunk[max(span.start - at, 0) : span.end - at])
            size = span.end - span.start
            staged.append(dataclasses.replace(span, stream=copy, start=0, end=size))
        return staged

    def survey(self, frames: Frames) -> None:
        """Called with all the records as the file is cut, for formats that must see them."""

    def _frames(self) -> Iterator[Frames]:
        return self.syntax.framing(self.stream.chunks(self.start), self.start, self.first)

    @functools.cached_property
    def _spans(self) -> list[Span]:
        evidence = EncodingEvidence()
        spans = [Span(self.stream, self.syntax, self.start, self.start, self.first)]
        line = self.first
        for frames in self._frames():
            self.survey(frames)
            if self.stream.encoding is None:
                evidence.add(frames.records)
            span = spans[-1]
            full = span.count >= limits.PART_RECORDS or span.end - span.start >= limits.PART_BYTES
            if full and frames.records:
                spans.append(span := Span(self.stream, self.syntax, span.end, span.end, line))
            count, line = span.count + len(frames.records), frames.next_line
            spans[-1] = dataclasses.replace(span, end=frames.end, count=count, broken=frames.broken)
        if broken := spans[-1].broken:
            log.warning(
                "%s: %s. Nothing from record %s on can be read.",
                *(self.stream.location, broken.reason, f"{broken.line:,}"),
            )
        western = evidence.is_western(self.stream.location)
        self.syntax = dataclasses.replace(self.syntax, western=western)
        return [dataclasses.replace(span, syntax=self.syntax) for span in spans]
