"""Telling from its first lines whether text is a table or a list of captions."""

import logging

from capvet.schemas.errors import InputError
from capvet.schemas.settings import Reading
from capvet.sources import headers
from capvet.sources.headers import Rows, columns_of, mean_words, mostly, usual_width
from capvet.sources.names import column_names, find_column, is_image, is_key
from capvet.sources.records import NoCaptionsError, Source, text_fields
from capvet.sources.text import lines
from capvet.sources.text.delimited import TableParser
from capvet.sources.text.head import Head
from capvet.sources.text.quoting import Dialect
from capvet.sources.text.source import Syntax, TextSource
from capvet.sources.text.trials import Trial

log = logging.getLogger("capvet")

_DELIMITERS = ("\t", ",", ";", "|")
_LINE_FORMATS = {
    "referit": lines.REFERIT_GAMES,
    "flickr8k": lines.FLICKR_TOKENS,
    "text": lines.TEXT,
}


def open_text(head: Head, reading: Reading) -> Source:
    """As ``reading`` says, else by a header that we know, else by the look of the lines."""
    if reading.format in _LINE_FORMATS:
        return _line_source(head, _LINE_FORMATS[reading.format])
    delimiter = _given_delimiter(reading) or head.delimiter
    trials = [Trial.of(head, mark) for mark in ((delimiter,) if delimiter else _DELIMITERS)]
    single = Trial.of(head, "")
    if reading.header is not False:
        for trial in trials:
            if (header := headers.named_header(trial.rows, reading)) is not None:
                return _table_source(head, trial, header, reading)
        if (header := _lone_header(single, reading)) is not None:
            return _table_source(head, single, header, reading)
    must_be_table = bool(delimiter or reading.format or reading.header)
    if not must_be_table and (known := _corpus_format(head, trials[0])):
        return _line_source(head, known)
    for trial in trials:
        if trial.is_table() or (delimiter and trial.rows):
            return _table_source(head, trial, headers.guess_header(trial.rows, reading), reading)
    if single.rows and (must_be_table or single.is_quoted_column()):
        return _table_source(head, single, 0 if reading.header else None, reading)
    return _line_source(head, _loose_format(head))


def _given_delimiter(reading: Reading) -> str | None:
    if reading.delimiter is None:
        return "\t" if reading.format == "tsv" else None
    delimiter = "\t" if reading.delimiter in ("tab", r"\t") else reading.delimiter
    if len(delimiter) != 1 or delimiter in '"\r\n':
        raise InputError(f"--delimiter is {delimiter!r}. Give one character, or the word tab.")
    return delimiter


def _lone_header(single: Trial, reading: Reading) -> int | None:
    """The header of a one-column table: its first line, or one after remarks or a gap."""
    for index, row in enumerate(single.rows[:5]):
        remarks = all(text.startswith(("#", "```")) for text in single.texts[:index])
        starts = remarks or single.ends[index] - single.ends[index - 1] > 1
        if starts and len(row[0]) < 200 and "caption" in headers.roles_named(row, reading):
            return index
    return None


def _most_match(known: lines.LineFormat, texts: list[str]) -> bool:
    return sum(bool(known.pattern.fullmatch(text)) for text in texts) > len(texts) / 2


def _corpus_format(head: Head, tabs: Trial) -> lines.LineFormat | None:
    """A corpus's own format. One that has gained a column is a table."""
    known = [lines.REFERIT_GAMES, *[lines.FLICKR_TOKENS] * (tabs.width <= 2)]
    return next((each for each in known if _most_match(each, head.texts())), None)


def _loose_format(head: Head) -> lines.LineFormat:
    texts = head.texts()
    if _most_match(lines.IMAGE_THEN_CAPTION, texts):
        return lines.IMAGE_THEN_CAPTION
    headed = find_column("image", texts[:1]) is not None
    names = texts[headed:]
    if (headed or len(names) > 9) and all(is_image(name) and " " not in name for name in names):
        raise NoCaptionsError(
            f"{head.stream.location} lists images and no captions. "
            "To score its lines all the same, give --format text."
        )
    return lines.TEXT


def _line_source(head: Head, known: lines.LineFormat) -> Source:
    syntax = Syntax(lines.TrimmedLines(head.newline), known)
    return TextSource(head.stream, syntax, text_fields(known.names), head.start, head.first)


def _table_source(head: Head, trial: Trial, header: int | None, reading: Reading) -> Source:
    location, dialect = head.stream.location, trial.refined(header or 0)
    rows = [dialect.split(text)[0] for text in trial.texts]
    if header is None:
        top, body, first = [], rows, head.first
        names = column_names([""] * usual_width(rows))
        roles = headers.guess_roles(rows, names, reading, location)
    else:
        top, body, first = rows[header], rows[header + 1 :], trial.ends[header]
        while top[1:] and not "".join("".join(row[len(top) - 1 :]) for row in rows).strip():
            top = top[:-1]  # each line ends with a delimiter
        names, roles = column_names(top), {}
        if header:
            log.info("%s: the table starts on line %d, under a title.", location, first - 1)
    quotes = any(
        text.count('"') > "".join(row).count('"')
        for text, row in zip(trial.texts, rows, strict=True)
    )
    parser = _parser(dialect, names, top, body, quotes, roles.get("id"))
    fields = text_fields(names + ["image"] * (parser.tokens is not None))
    syntax = Syntax(dialect, parser)
    return TextSource(head.stream, syntax, fields, head.offset_of(first), first, roles)


def _parser(
    dialect: Dialect, names: list[str], top: list[str], body: Rows, quotes: bool, tokens: str | None
) -> TableParser:
    columns = columns_of(body, len(names))
    prose = [i for i, cells in enumerate(columns) if mean_words(cells) > 1]
    others = (cells for i, cells in enumerate(columns) if i not in prose)
    ends_in_prose = len(names) > 1 and len(names) - 1 in prose
    alone = len(prose) == 1 and (ends_in_prose or all(mostly(is_key, cells) for cells in others))
    return TableParser(
        dialect,
        tuple(names),
        tuple(top),
        loose_prose=prose[0] if alone and not (quotes or dialect.padded) else None,
        numbered_prose=ends_in_prose and mostly(str.isdigit, columns[-2]),
        tokens=tokens,
    )
