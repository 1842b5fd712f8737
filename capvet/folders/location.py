"""Paths on a local disk or an object store, behind one small interface."""

from __future__ import annotations

import contextlib
import functools
import json
import os
import posixpath
import re
import uuid
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pyarrow as pa
from pyarrow import fs

from capvet.schemas.errors import InputError
from capvet.schemas.paths import StrPath

#: Files that are still being written start with this, so that Parquet readers pass over them.
PARTIAL_PREFIX = "_partial-"

_URI = re.compile(r"([a-z][a-z0-9]+)://([^/]*)/?(.*)", re.DOTALL)

#: In seconds. By default Arrow gives up on a busy store after three.
_S3_PATIENCE = {"connect_timeout": 10, "request_timeout": 60}


@functools.cache
def _store(scheme: str, bucket: str) -> tuple[fs.FileSystem, str]:
    """The file system behind a bucket, and the bucket's path in it."""
    if scheme == "s3" and (endpoint := os.environ.get("AWS_ENDPOINT_URL")):
        # `from_uri` would ask Amazon for the region of a bucket that lives elsewhere.
        region = os.environ.get("AWS_REGION", "us-east-1")
        return fs.S3FileSystem(endpoint_override=endpoint, region=region, **_S3_PATIENCE), bucket
    if scheme in ("http", "https"):
        raise InputError(f"capvet does not fetch URLs ({scheme}://{bucket}). Download it first.")
    try:
        store, root = fs.FileSystem.from_uri(f"{scheme}://{bucket}/")
    except (pa.ArrowException, OSError) as error:
        raise InputError(
            f"Cannot open {scheme}://{bucket}: {error}. Check the address and your credentials."
        ) from error
    return fs.S3FileSystem(region=store.region, **_S3_PATIENCE) if scheme == "s3" else store, root


@dataclass(frozen=True, order=True)
class Location:
    """A file or folder. It pickles, and means the same place in every process."""

    uri: str

    @classmethod
    def of(cls, path: StrPath | Location) -> Location:
        """From a local path, made absolute, or a URI such as ``s3://bucket/key``."""
        if isinstance(path, Location):
            return path
        text = os.fspath(path).removeprefix("file://")
        try:
            text.encode()
        except UnicodeEncodeError:
            raise InputError(
                f"The path {text!a} is not UTF-8. Rename it, or set PYTHONUTF8=1."
            ) from None
        if _URI.fullmatch(text):
            return cls(text.rstrip("/"))
        return cls(Path(os.path.normpath(Path(text).expanduser().absolute())).as_posix())

    def __str__(self) -> str:
        """The short form, for messages: relative when it lies under the working directory."""
        if self.is_local:
            with contextlib.suppress(ValueError):
                return str(Path(self.uri).relative_to(Path.cwd()))
        return self.uri

    def __truediv__(self, name: str) -> Location:
        return Location(f"{self.uri.rstrip('/')}/{name}")

    @property
    def is_local(self) -> bool:
        return not _URI.fullmatch(self.uri)

    @property
    def name(self) -> str:
        return posixpath.basename(self.uri)

    @property
    def parent(self) -> Location:
        return Location(posixpath.dirname(self.uri))

    def resolve(self) -> tuple[fs.FileSystem, str]:
        """Arrow's file system for this location, and the path within it."""
        remote = _URI.fullmatch(self.uri)
        if remote is None:
            return fs.LocalFileSystem(), self.uri
        store, root = _store(remote[1], remote[2])
        return store, posixpath.join(root, remote[3]).rstrip("/")

    def info(self) -> fs.FileInfo:
        store, path = self.resolve()
        return store.get_file_info(path)

    def exists(self) -> bool:
        return self.info().type != fs.FileType.NotFound

    def is_dir(self) -> bool:
        return self.info().type == fs.FileType.Directory

    def children(self) -> list[Location]:
        """What a folder holds, sorted by name; nothing if it does not exist."""
        store, path = self.resolve()
        found = store.get_file_info(fs.FileSelector(path, allow_not_found=True))
        return sorted(self / info.base_name for info in found)

    def mkdir(self) -> None:
        """Make this folder and its parents. Object stores need none."""
        if self.is_local:
            Path(self.uri).mkdir(parents=True, exist_ok=True)

    def delete(self) -> None:
        """Delete this file, or this folder with all that it holds, if it exists."""
        store, path = self.resolve()
        with contextlib.suppress(FileNotFoundError):
            if self.is_dir():
                store.delete_dir(path)
            else:
                store.delete_file(path)

    def open(self) -> pa.NativeFile:
        """Open for reading bytes, with seeking and no decompression."""
        store, path = self.resolve()
        return store.open_input_file(path)

    @contextlib.contextmanager
    def create(self) -> Iterator[pa.NativeFile]:
        """Open for writing bytes. The file appears whole when the block ends, or not at all."""
        self.parent.mkdir()
        partial = self.parent / f"{PARTIAL_PREFIX}{uuid.uuid4().hex}"
        store, path = partial.resolve()
        try:
            with store.open_output_stream(path, compression=None) as stream:
                yield stream
            store.move(path, self.resolve()[1])
        except BaseException:
            with contextlib.suppress(OSError):
                store.delete_file(path)
            raise

    def read_bytes(self) -> bytes:
        with self.open() as stream:
            return stream.read()

    def write_bytes(self, data: bytes) -> None:
        with self.create() as stream:
            stream.write(data)

    def read_json(self) -> Any:
        return json.loads(self.read_bytes())

    def write_json(self, value: object) -> None:
        self.write_bytes(json.dumps(value, indent=1, allow_nan=False).encode() + b"\n")
