"""Making a folder's HTML report again."""

import dataclasses
import logging

from capvet.folders.location import Location
from capvet.folders.manifest import REPORT, Manifest
from capvet.folders.owner import owned_file, owned_folder
from capvet.report import write_report
from capvet.schemas.errors import InputError
from capvet.schemas.paths import StrPath

log = logging.getLogger("capvet")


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
                f"`images=` is {root}, which does not exist. Give the pictures' folder."
            )
        manifest = dataclasses.replace(manifest, images=root.uri)
    page = source / REPORT if out is None else Location.of(out)
    if page.parent == source and not page.name.startswith(("_", ".")):
        log.warning("Parquet readers will trip on %s. Move it, or start its name with _.", page)
    if page.is_dir():
        raise InputError(
            f"`out=` is {page}, a folder. Give a file, such as {page / 'report.html'}."
        )
    if page.name == REPORT and source.holds(page.parent) and page.parent.holds(source):
        with owned_folder(source) as owner:
            return write_report(source, manifest, owner.root / REPORT).uri
    with owned_file(page, overwrite=True) as file:
        return write_report(source, manifest, file).uri
