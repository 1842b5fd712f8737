"""From a record's bytes to its text, in a file that may not say what its encoding is."""

import itertools
import logging
import re
from collections.abc import Sequence
from dataclasses import dataclass

from capvet.folders.location import Location
from capvet.schemas.errors import InputError

log = logging.getLogger("capvet")

# Bytes that Windows-1252 leaves out, or that Western text does not put side by side.
_NOT_WESTERN = re.compile(rb"[\x81\x8d\x8f\x90\x9d]|[\xc0-\xff]{4}|[\x80-\xff]{6}|[\xfe\xff]{2}")


def decode(record: bytes, western: bool) -> str | None:
    """As UTF-8, else as Windows-1252 if ``western`` allows it and the result is likely text."""
    try:
        return record.decode()
    except UnicodeDecodeError:
        return record.decode("cp1252") if western and not _NOT_WESTERN.search(record) else None


def glimpse(record: bytes) -> str:
    """The likeliest text, for telling a file's format."""
    return decode(record, western=True) or record.decode(errors="replace")


@dataclass
class EncodingEvidence:
    """Counts over a whole file, since the first accent may come on its last line."""

    records: int = 0
    utf8: int = 0
    western: int = 0
    other: int = 0

    def add(self, records: Sequence[bytes]) -> None:
        self.records += len(records)
        accented = list(itertools.filterfalse(bytes.isascii, records))
        if decode(b"\n".join(accented), western=False) is not None:
            self.utf8 += len(accented)
            return
        for record in accented:
            if decode(record, western=False) is not None:
                self.utf8 += 1
            elif _NOT_WESTERN.search(record):
                self.other += 1
            else:
                self.western += 1

    def is_western(self, location: Location) -> bool:
        """Whether records that are not UTF-8 are Windows-1252, and not damaged."""
        if self.other > max(self.utf8, self.western, self.records / 5, 2):
            raise InputError(
                f"{location} is neither UTF-8 nor Windows-1252. "
                "Name its encoding with --encoding, such as cp1251, shift_jis or gbk."
            )
        if self.western <= self.utf8 or self.western < self.other:
            return False
        log.warning(
            "%s is not UTF-8, so it is read as Windows-1252. If that is wrong, give --encoding.",
            location,
        )
        return True
