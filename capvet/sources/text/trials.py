"""Reading the head of a file with one delimiter, to see whether and how it is a table."""

import dataclasses
import re
from dataclasses import dataclass

from capvet.sources.decoding import glimpse
from capvet.sources.headers import columns_of, mostly, usual_width
from capvet.sources.names import is_image, is_key
from capvet.sources.text.head import HEAD_ROWS, Head
from capvet.sources.text.quoting import Dialect, Quotes

_QUOTED_CELL = re.compile(r'"(?:[^"]|"")*+"')


@dataclass(frozen=True)
class Trial:
    """The first records that are not blank."""

    dialect: Dialect
    texts: list[str]
    rows: list[list[str]]
    #: The line that follows each record.
    ends: list[int]

    @classmethod
    def of(cls, head: Head, delimiter: str) -> "Trial":
        trial = cls(Dialect(delimiter, head.newline), [], [], [])
        for frames in trial.dialect([head.whole_lines], 0, head.first):
            for line, record in zip(frames.lines, frames.records, strict=True):
                if len(trial.rows) == HEAD_ROWS:
                    return trial
                text = glimpse(record).removesuffix("\r")
                cells = trial.dialect.split(text)[0]
                if "".join(cells).strip():
                    trial.texts.append(text)
                    trial.rows.append(cells)
                    trial.ends.append(line + record.count(head.newline) + 1)
        return trial

    @property
    def width(self) -> int:
        return usual_width(self.rows) if self.rows else 0

    def is_table(self) -> bool:
        """Whether the delimiter parts columns, where it might be the punctuation of prose."""
        width = self.width
        full = [row for row in self.rows if len(row) == width]
        if width < 2 or len(full) < 0.8 * len(self.rows) - (len(self.rows) > 2):
            return False
        columns = columns_of(full[1:] or full, width)
        if self.dialect.delimiter == "\t" or any(mostly(is_image, cells) for cells in columns):
            return True
        if len(full) > 1 and mostly(lambda cell: cell[:1] != " ", [row[1] for row in full]):
            thousands = (row[0][-1:].isdigit() and row[1][:3].isdigit() for row in full)
            return not all(thousands)
        return len(full) > 2 and any(mostly(is_key, cells) for cells in columns)

    def is_quoted_column(self) -> bool:
        """A spreadsheet saves one column with quotes on just the lines that need them."""
        pairs = zip(self.texts, self.rows, strict=True)
        quoted = [text != row[0] for text, row in pairs if re.search('[,"\n]', row[0])]
        return len(quoted) > 1 and all(quoted)

    def refined(self, top: int) -> Dialect:
        """The dialect, with the padding and the habit of quoting of the rows from ``top`` on."""
        mark, texts = self.dialect.delimiter, self.texts[top:]
        padded = (
            mark not in ("", " ")
            and texts[0].count(mark) == texts[0].count(f"{mark} ") > 0
            and mostly(lambda text: f"{mark} " in text, texts)
        )
        dialect = dataclasses.replace(self.dialect, padded=padded)
        return dataclasses.replace(dialect, quotes=_quoting(dialect, texts))


def _quoting(dialect: Dialect, texts: list[str]) -> Quotes:
    mark = dialect.delimiter
    if dialect.must_quote:
        return "all"
    rows = [[cell.strip() for cell in text.split(mark) if '"' in cell] for text in texts]
    if sum(any(map(_QUOTED_CELL.fullmatch, row)) for row in rows) >= max(0.8 * len(rows), 2):
        return "all"
    bare = escaped = 0
    for text, row in zip(texts, rows, strict=True):
        if row and mark in "".join(dialect.split(text)[0]):
            escaped += 1  # a quoted cell holds the delimiter
            continue
        quoted = [cell for cell in row if _QUOTED_CELL.fullmatch(cell)]
        bare += len(row) - len(quoted)
        escaped += sum(bool(re.search('["\n]', cell[1:-1])) for cell in quoted)
    return "none" if bare > escaped else "needed"
