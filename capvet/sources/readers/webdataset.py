"""WebDataset: in a tar, the files whose names agree up to the first dot are one sample."""

import itertools
import posixpath
import re
import tarfile
from collections.abc import Iterator
from typing import NamedTuple

from capvet.schemas.errors import InputError
from capvet.sources import records as limits
from capvet.sources.bundles import CAPTION_SUFFIXES, Bundle, bundle_source
from capvet.sources.file import File, Reader
from capvet.sources.names import image_rank, is_image
from capvet.sources.records import MAX_RECORD_BYTES, CutShortError, Source
from capvet.sources.streams import TAR_ERRORS, compression_of, open_tar, tar_files


class _Member(NamedTuple):
    place: int
    name: str
    #: None for an image, which is not read.
    content: bytes | None

    @property
    def stem(self) -> str:
        return posixpath.splitext(self.name)[0]


def _open(file: File) -> Source:
    with file.location.open() as stream:
        if compression_of(stream) == "zstd":
            raise InputError(f"{file} is a tar compressed with zstd. Decompress it.")
    return bundle_source(file, lambda: _walk(file))


def _walk(file: File) -> Iterator[Bundle]:
    # `tar cf` does not keep a sample's files together, so samples wait.
    waiting: dict[str, list[_Member]] = {}
    try:
        with open_tar(file.location) as tar:
            for key, member in _members(tar):
                waiting.setdefault(key, []).append(member)
                if len(waiting) > 2 * limits.UNIT_ROWS:
                    oldest = list(itertools.islice(waiting, limits.UNIT_ROWS // 4))
                    yield from _in_order({key: waiting.pop(key) for key in oldest}, file)
    except TAR_ERRORS as error:
        yield from _in_order(waiting, file)
        raise CutShortError("the tar is cut short or damaged") from error
    yield from _in_order(waiting, file)


def _members(tar: tarfile.TarFile) -> Iterator[tuple[str, _Member]]:
    for place, member in enumerate(tar_files(tar)):
        folder, base = posixpath.split(name := posixpath.normpath(member.name))
        if base.startswith(".") or folder.startswith("__MACOSX"):
            continue
        key = posixpath.join(folder, base.partition(".")[0])
        if is_image(base):
            yield key, _Member(place, name, None)
        elif base.lower().endswith((*CAPTION_SUFFIXES, ".json")) and (
            own := tar.extractfile(member)
        ):
            yield key, _Member(place, name, own.read(MAX_RECORD_BYTES + 1))


def _in_order(samples: dict[str, list[_Member]], file: File) -> Iterator[Bundle]:
    found = [pair for key, members in samples.items() for pair in _bundles(key, members, file)]
    return (bundle for _, bundle in sorted(found, key=lambda pair: pair[0]))


def _bundles(key: str, members: list[_Member], file: File) -> Iterator[tuple[int, Bundle]]:
    """One for each caption of a sample, with the place of its first file."""
    images = sorted((m for m in members if m.content is None), key=lambda m: image_rank(m.name))
    metadata = [m for m in members if m.name.lower().endswith(".json")]
    captions = [m for m in members if m.content is not None and m not in metadata]
    stems = {image.stem for image in images}
    heads = captions or [m for m in metadata if m.stem in stems] or metadata[:1] or images[:1]
    if key not in {m.stem for m in members} and all(head.stem in stems for head in heads):
        # Names such as 2024.05.01.jpg have dots of their own: each stem is a sample.
        described = {head.stem for head in heads}
        heads += {m.stem: m for m in reversed(images) if m.stem not in described}.values()
    for head in heads:
        own = [image for image in images if head.stem in (image.stem, image.name)]
        image = next(iter(own or sorted(images, key=lambda m: m.stem != key)), None)
        if image and len(own or images) > 1 and not file.notes:
            file.note(f"samples have several images. {image.name} and its like are taken.")
        about = [m for m in metadata if m.stem == head.stem or m.stem == key or m.stem not in stems]
        bundle = Bundle(
            head.stem if own or not image else key,
            image and f"{file.path}/{image.name}",
            head.content if head in captions else None,
            min(about, key=lambda m: m.stem != head.stem).content if about else None,
        )
        yield min(m.place for m in members if m.stem == head.stem), bundle


_MAGIC = re.compile(rb".{257}ustar[\0 ]", re.DOTALL)
READER = Reader(("webdataset",), lambda file: _MAGIC.match(file.start), _open, slow_start=True)
