"""Making a folder's HTML report again."""

import dataclasses

from capvet.report import is_report, write_report
from capvet.schemas.errors import InputError
from capvet.schemas.manifest import REPORT, Manifest
from capvet.schemas.storage import Location, StrPath


def make_report(
    folder: StrPath, *, out: StrPath | None = None, images: StrPath | None = None
) -> str:
    """Write the report of a folder of scores, pairs or labels, a model or an evaluation.

    The page goes to the file ``out``, by default ``_report.html`` in the folder, and its full
    path is returned. ``images`` says where the pictures are, if they have moved.
    """
    source = Location.of(folder)
    manifest = Manifest.load(source)
    if images is not None:
        root = Location.of(images)
        if not root.exists():
            raise InputError(
                f"--images is {root}, which does not exist. Give the pictures' folder."
            )
        manifest = dataclasses.replace(manifest, images=root.uri)
    page = source / REPORT if out is None else Location.of(out)
    if page != source / REPORT:
        _check_free(page, source)
    return write_report(source, manifest, page).uri


def _check_free(page: Location, folder: Location) -> None:
    if page.is_dir():
        raise InputError(f"--out is {page}, a folder. Give a file, such as {page / 'report.html'}.")
    if page.exists() and not is_report(page):
        raise InputError(f"{page} exists and is not a capvet report. Choose another --out.")
    if page.parent == folder and not page.name.startswith(("_", ".")):
        raise InputError(
            f"Parquet readers would take {page} for a shard. "
            f"Start its name with _, or choose an --out outside {folder}."
        )
