"""The HTML report: one self-contained page, made from a folder's stored summary alone."""

from capvet.folders.location import Location
from capvet.folders.manifest import REPORT, Manifest


def write_report(folder: Location, manifest: Manifest, out: Location | None = None) -> Location:
    """Write the page of ``folder``, by default into it, and give its location.

    The manifest is passed in because a job writes its report first and its manifest last.
    """
    from capvet.report.page import (
        render_folder,  # a command that writes no report loads no templates
    )

    out = out or folder / REPORT
    out.write_bytes(render_folder(folder, manifest))
    return out


def is_replaceable(file: Location) -> bool:
    """Whether a file is a page that capvet wrote, or is empty, as ``mktemp`` leaves it."""
    info = file.info()
    if not info.is_file:
        return False
    with file.open() as stream:
        return not info.size or b'<meta name="generator" content="capvet">' in stream.read(1024)
