"""A baseline: an earlier scores folder, whose faults a gate lets pass."""

import posixpath
from collections import Counter
from collections.abc import Iterator, Mapping

from capvet.folders.location import Location
from capvet.folders.manifest import Manifest
from capvet.folders.violations import TRUTH_RULES, FailingRecord, failing_records


def new_faults(folder: Location, baseline: Location) -> Iterator[FailingRecord]:
    """The failing records of ``folder`` that ``baseline`` lacks. Each old one excuses one."""
    now, before = Manifest.load(folder), Manifest.load(baseline)
    added = {page.name: origin for origin, page in now.pages.items() if origin not in before.pages}
    # The baseline may have been scored in another checkout, or from another working folder.
    moved = {
        origin: added[page.name]
        for origin, page in before.pages.items()
        if origin not in now.pages and page.name in added
    }
    known = Counter[object]()
    for record in failing_records(baseline, before):
        known.update(_faults(record, before, moved))
    for record in failing_records(folder, now):
        known.subtract(faults := _faults(record, now, {}))
        if any(known[fault] < 0 for fault in faults):
            yield record


def _faults(record: FailingRecord, manifest: Manifest, moved: Mapping[str, str]) -> set[object]:
    """Its wording and its truth are apart, so that an old fault of style excuses no falsehood."""
    identity = _identity(record, manifest, moved)
    return {(identity, each.rule in TRUTH_RULES) for each in record.violations}


def _identity(record: FailingRecord, manifest: Manifest, moved: Mapping[str, str]) -> object:
    """Its page, picture and caption, and never its line. A table's rows may change files too."""
    caption = record.caption.strip()
    if (origin := manifest.page_holding(record.file)) is None:
        return record.image, caption
    file = moved.get(origin, origin) + record.file.removeprefix(origin)
    return file, posixpath.basename(record.image or ""), caption
