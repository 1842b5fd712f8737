"""Formats of one record a line and no quoting: plain text, Flickr8k's and ReferIt's."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from capvet.sources.names import IMAGE_SUFFIX
from capvet.sources.records import Records, Reject
from capvet.sources.text.framing import Frames, Lines


@dataclass(frozen=True)
class TrimmedLines:
    """Lines but for the blank ones at the end. One among captions is a missing caption."""

    newline: bytes

    def __call__(self, chunks: Iterable[bytes], at: int, line: int) -> Iterator[Frames]:
        held: list[bytes] = []
        for frames in Lines(self.newline)(chunks, at, line):
            found = frames.records
            stop = next((i for i in range(len(found), 0, -1) if found[i - 1].strip()), 0)
            if stop:
                at = frames.end - sum(len(blank) + 1 for blank in found[stop:])
                records, held = held + found[:stop], []
                yield Frames(range(line, line + len(records)), records, at, line + len(records))
                line += len(records)
            held += found[stop:]
            if frames.broken:
                yield Frames((), [], at, line, frames.broken)


@dataclass(frozen=True)
class LineFormat:
    """The pattern's named groups are the columns."""

    pattern: re.Pattern[str]
    #: What a line should look like, for the reason of a reject.
    shape: str
    #: Added to each image's name.
    suffix: str = ""

    @property
    def names(self) -> list[str]:
        return list(self.pattern.groupindex)

    def __call__(self, lines: Sequence[int], texts: list[str]) -> Records:
        kept, rows, rejects = [], [], []
        for line, text in zip(lines, texts, strict=True):
            if found := self.pattern.fullmatch(text):
                kept.append(line)
                rows.append(found.groups())
            elif text.strip():
                rejects.append(Reject.of(line, f"not {self.shape}", text))
        columns = dict(zip(self.names, zip(*rows, strict=True), strict=False))
        if self.suffix and rows:
            columns["image"] = tuple(image + self.suffix for image in columns["image"])
        return Records(kept, columns, rejects)


def _format(pattern: str, shape: str, suffix: str = "") -> LineFormat:
    return LineFormat(re.compile(pattern, re.DOTALL), shape, suffix)


TEXT = _format("(?P<caption>.*)", "a caption")
FLICKR_TOKENS = _format(
    r"(?P<id>(?P<image>[^\t#.]{1,255}\.[^\s#]{1,255})#\d+)(?: *\t| +|\Z)(?P<caption>.*)",
    "image#number and a caption",
)
IMAGE_THEN_CAPTION = _format(
    rf"(?P<image>\S{{1,1000}}?{IMAGE_SUFFIX})(?:\t| *[,;:|] *| +)(?P<caption>.*)",
    "an image's name and a caption",
)
REFERIT_GAMES = _format(
    r"(?P<id>(?P<image>\d+)_(?P<region>\d+))\.jpg~(?P<caption>.*)~(?P<x>[^~]*)~(?P<y>[^~]*)",
    "image_region.jpg~expression~x~y",
    suffix=".jpg",
)
