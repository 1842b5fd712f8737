"""Walking a tar of any length, and noticing when it is cut short."""

import contextlib
import gzip
import lzma
import tarfile
import zlib
from collections.abc import Iterator

from capvet.sources.streams import ByteStream

TAR_ERRORS = (tarfile.TarError, EOFError, zlib.error, gzip.BadGzipFile, lzma.LZMAError)


@contextlib.contextmanager
def open_tar(stream: ByteStream) -> Iterator[tarfile.TarFile]:
    """Members are only ever read into memory, so their names can do no harm."""
    with stream.raw() as file, tarfile.open(fileobj=file, mode="r:*") as tar:
        yield tar


def tar_files(tar: tarfile.TarFile) -> Iterator[tarfile.TarInfo]:
    """A tar's plain files. Unlike ``tarfile``, it raises if the tar stops without its end."""
    while member := tar.next():
        tar.members.clear()  # type: ignore[attr-defined]  # else it keeps every header
        if member.isfile():
            yield member
    if tar.fileobj.tell() < tar.offset + tarfile.BLOCKSIZE:
        raise tarfile.ReadError("the end of the archive is missing")
