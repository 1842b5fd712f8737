"""Telling from its first lines whether text is a table, and how that table is written."""

import codecs
import dataclasses
import itertools
import logging
import re
from dataclasses import dataclass

from capvet.schemas.errors import InputError
from capvet.schemas.settings import Reading
from capvet.sources import headers, lines
from capvet.sources.decoding import glimpse
from capvet.sources.delimited import TableParser
from capvet.sources.headers import columns_of, mean_words, mostly, usual_width
from capvet.sources.names import column_names, is_image, is_key
from capvet.sources.quoting import Dialect
from capvet.sources.records import NoCaptionsError, Source, text_fields
from capvet.sources.streams import CHUNK_BYTES, ByteStream
from capvet.sources.textfile import Syntax, TextSource

log = logging.getLogger("capvet")

_ROWS = 300
_DELIMITERS = ("\t", ",", ";", "|")
_SEP_LINE = re.compile(rb'"?sep=([^\r\n])"?\1*(?:\r\n|\r|\n)', re.IGNORECASE)
_LINE_FORMATS = {
    "referit": lines.REFERIT_GAMES,
    "flickr8k": lines.FLICKR_TOKENS,
    "text": lines.TEXT,
}


@dataclass(frozen=True)
class Head:
    """The start of a text file, after any byte-order mark and ``sep=`` line."""

    stream: ByteStream
    data: bytes
    start: int
    first: int
    newline: bytes
    delimiter: str | None

    @classmethod
    def of(cls, stream: ByteStream) -> "Head":
        data = stream.head()
        start = len(codecs.BOM_UTF8) if data.startswith(codecs.BOM_UTF8) else 0
        unquoted = re.sub(rb'"[^"]*"', b"", data)
        newline = b"\r" if unquoted.count(b"\r") > 4 * unquoted.count(b"\n") else b"\n"
        if len(data) >= CHUNK_BYTES // 4:
            data = data[: data.rfind(newline, 0, -1) + 1] if data.count(newline) > 9 else data
        if sep := _SEP_LINE.match(data, start):
            return cls(stream, data[sep.end() :], sep.end(), 2, newline, glimpse(sep[1]))
        return cls(stream, data[start:], start, 1, newline, None)

    def texts(self) -> list[str]:
        """The first lines that are not blank."""
        found = (glimpse(line).rstrip("\r") for line in self.data.split(self.newline))
        return list(itertools.islice(filter(str.strip, found), _ROWS))

    def offset_of(self, line: int) -> int:
        before = self.data.split(self.newline)[: line - self.first]
        return self.start + min(sum(len(text) + 1 for text in before), len(self.data))


@dataclass(frozen=True)
class _Trial:
    """The head as one dialect reads it."""

    dialect: Dialect
    texts: list[str]
    rows: list[list[str]]
    #: The line that follows each row.
    ends: list[int]

    @classmethod
    def of(cls, head: Head, delimiter: str) -> "_Trial":
        trial = cls(Dialect(delimiter, head.newline), [], [], [])
        for frames in trial.dialect([head.data], 0, head.first):
            for line, record in zip(frames.lines, frames.records, strict=True):
                if len(trial.rows) == _ROWS:
                    return trial
                text = glimpse(record).removesuffix("\r")
                cells = trial.dialect.split(text)[0]
                if "".join(cells).strip():
                    trial.texts.append(text)
                    trial.rows.append(cells)
                    trial.ends.append(line + record.count(head.newline) + 1)
        return trial

    def is_table(self) -> bool:
        """Whether the delimiter parts columns, where it might be the punctuation of prose."""
        width = usual_width(self.rows) if self.rows else 0
        full = [row for row in self.rows if len(row) == width]
        if width < 2 or len(full) < 0.8 * len(self.rows) - (len(self.rows) > 2):
            return False
        if self.dialect.delimiter == "\t":
            return True
        if any(mostly(is_image, column) for column in columns_of(full[-_ROWS // 2 :], width)):
            return True
        unspaced = mostly(lambda cell: not cell.startswith(" "), [row[1] for row in full])
        if len(full) > 1 and unspaced:
            return not all(row[0][-1:].isdigit() and row[1][:3].isdigit() for row in full)
        return len(full) > 2 and any(mostly(is_key, c) for c in columns_of(full[1:], width))


def open_text(head: Head, reading: Reading) -> Source:
    """A table or a format of lines, as ``reading`` says or else as the head suggests."""
    if reading.format in _LINE_FORMATS:
        return _line_source(head, _LINE_FORMATS[reading.format])
    delimiter = _given_delimiter(reading) or head.delimiter
    trials = [_Trial.of(head, mark) for mark in ((delimiter,) if delimiter else _DELIMITERS)]
    single = _Trial.of(head, "")
    if reading.header is not False:
        for trial in trials:
            if (header := headers.named_header(trial.rows, reading)) is not None:
                return _table_source(head, trial, header, reading)
        if (header := _lone_header(single, reading)) is not None:
            return _table_source(head, single, header, reading)
    texts = head.texts()
    must_be_table = bool(delimiter or reading.format or reading.header)
    for known in () if must_be_table else (lines.REFERIT_GAMES, lines.FLICKR_TOKENS):
        if _most_match(known, texts):
            return _line_source(head, known)
    for trial in trials:
        if trial.is_table() or (delimiter and trial.rows):
            header = None if reading.header is False else headers.unknown_header(trial.rows)
            return _table_source(head, trial, header or (0 if reading.header else header), reading)
    if single.rows and (must_be_table or _is_quoted_column(single)):
        return _table_source(head, single, 0 if reading.header else None, reading)
    if _most_match(lines.IMAGE_THEN_CAPTION, texts):
        return _line_source(head, lines.IMAGE_THEN_CAPTION)
    if len(texts) > 9 and all(is_image(text) and " " not in text for text in texts):
        raise NoCaptionsError(
            f"{head.stream.location} lists images and no captions. "
            "To score its lines all the same, give --format text."
        )
    return _line_source(head, lines.TEXT)


def _given_delimiter(reading: Reading) -> str | None:
    if reading.delimiter is None:
        return "\t" if reading.format == "tsv" else None
    delimiter = "\t" if reading.delimiter in ("tab", r"\t") else reading.delimiter
    if len(delimiter) != 1 or delimiter in '"\r\n':
        raise InputError(f"--delimiter is {delimiter!r}. Give one character, or the word tab.")
    return delimiter


def _most_match(known: lines.LineFormat, texts: list[str]) -> bool:
    return sum(bool(known.pattern.fullmatch(text)) for text in texts) > len(texts) / 2


def _lone_header(single: _Trial, reading: Reading) -> int | None:
    """The header of a one-column table: the first line, or one under a title and a gap."""
    for index, row in enumerate(single.rows[:3]):
        after_gap = index == 0 or single.ends[index] - single.ends[index - 1] > 1
        if after_gap and len(row[0]) < 200 and "caption" in headers.roles_named(row, reading):
            return index
    return None


def _is_quoted_column(single: _Trial) -> bool:
    """A spreadsheet saves one column with quotes on just the lines that need them."""
    pairs = zip(single.texts, single.rows, strict=True)
    needy = [text != row[0] for text, row in pairs if re.search('[,"\n]', row[0])]
    return len(needy) > 1 and all(needy)


def _line_source(head: Head, known: lines.LineFormat) -> Source:
    syntax = Syntax(lines.TrimmedLines(head.newline), known)
    return TextSource(head.stream, syntax, text_fields(known.names), head.start, head.first)


def _table_source(head: Head, trial: _Trial, header: int | None, reading: Reading) -> Source:
    location, dialect = head.stream.location, _refined(trial, header or 0)
    rows = [dialect.split(text)[0] for text in trial.texts]
    if header is None:
        top, body, first = [], rows, head.first
        names = column_names([""] * usual_width(rows))
        roles = headers.guess_roles(rows, names, reading, location)
    else:
        top, body, first = rows[header], rows[header + 1 :], trial.ends[header]
        while not top[-1].strip() and not any("".join(row[len(top) - 1 :]).strip() for row in body):
            top = top[:-1]  # each line ends with a delimiter
        names, roles = column_names(top), {}
        if header:
            log.info("%s: the table starts on line %d, under a title.", location, first - 1)
    columns = columns_of(body, len(names))
    prose_last = len(names) > 1 and mean_words(columns[-1]) > max(map(mean_words, columns[:-1]))
    quoted = any(f'{dialect.delimiter}"' in text for text in trial.texts)
    parser = TableParser(
        dialect,
        tuple(names),
        tuple(top),
        loose_prose=not quoted
        and (prose_last or headers.roles_named(top[-1:], reading) == {"caption"}),
        numbered_prose=prose_last and mostly(str.isdigit, columns[-2]),
    )
    fields, start = text_fields(names), head.offset_of(first)
    return TextSource(head.stream, Syntax(dialect, parser), fields, start, first, roles)


def _refined(trial: _Trial, top: int) -> Dialect:
    """The trial's dialect, with the padding and the habit of quoting that its rows show."""
    mark, texts = trial.dialect.delimiter, trial.texts[top:]
    padded = bool(mark) and mark != " " and mark in texts[0]
    padded = padded and texts[0].count(mark) == texts[0].count(f"{mark} ")
    padded = padded and mostly(lambda text: f"{mark} " in text, texts)
    dialect = dataclasses.replace(trial.dialect, padded=padded)
    if mark != "\t" or mostly(lambda text: re.search(r'(^|\t)"[^\t]*"(\t|$)', text), texts):
        return dialect
    cells = [cell for text in texts for cell in text.split("\t") if '"' in cell]
    bare = [cell for cell in cells if not re.fullmatch(r'"(?:[^"]|"")*+"', cell)]
    escaped = [cell for cell in cells if cell not in bare and re.search('["\n]', cell[1:-1])]
    return dataclasses.replace(dialect, quotes="none" if len(bare) > len(escaped) else "needed")
