"""SARIF 2.1.0, for code scanning: a result for each record that a gate counts."""

import logging
import re
from typing import Any
from urllib.parse import quote

from capvet.folders.location import Location
from capvet.folders.manifest import Manifest
from capvet.folders.violations import (
    FAULT_COLUMNS,
    TRUTH_RULES,
    FailingRecord,
    failing_in,
    rejected_records,
)
from capvet.schemas.columns.own import own_name, stored_names
from capvet.schemas.columns.pages import PAGE_RULES
from capvet.schemas.columns.problems import PROBLEMS
from capvet.schemas.errors import InputError
from capvet.schemas.guidelines import GUIDELINES
from capvet.schemas.version import VERSION
from capvet.sinks import records
from capvet.sinks.base import ExportRequest, Format

log = logging.getLogger("capvet")

_SCHEMA = "https://json.schemastore.org/sarif-2.1.0.json"
#: GitHub refuses a run that has more.
_MOST_RESULTS = 25_000


def _write_file(file: Location, order: ExportRequest) -> int:
    selection = order.view.selection
    manifest = Manifest.load(selection.folder, "scores")
    if not own_name(selection.schema, "origin_line"):
        raise InputError(f"{selection.folder} has no files and lines. Score its source again.")
    batches = selection.batches(stored_names(selection.schema, FAULT_COLUMNS))
    failing = [record for batch in batches for record in failing_in(batch.rows)]
    failing += rejected_records(selection.folder, manifest)
    if len(failing) > _MOST_RESULTS:
        log.warning("GitHub takes at most %s results. Score a part.", f"{_MOST_RESULTS:,}")
    rules = sorted({record.violations[0].rule for record in failing})
    run = {
        "tool": {"driver": {"name": "capvet", "version": VERSION, "rules": [*map(_rule, rules)]}},
        "columnKind": "unicodeCodePoints",
        "results": [_result(record, manifest) for record in failing],
    }
    file.write_bytes(records.to_json({"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]}))
    return len(failing)


def _rule(rule: str) -> dict[str, Any]:
    if rule in PAGE_RULES:
        text = PAGE_RULES[rule].reason
    elif rule in TRUTH_RULES:
        text = PROBLEMS[rule]
    elif rule == "missing":
        text = "An image needs alt text, unless it is marked as decorative."
    else:
        text = GUIDELINES.get(rule.partition(".")[0], "The caption could not be checked.")
    described = {name: {"text": text} for name in ("shortDescription", "fullDescription", "help")}
    return {"id": rule, **described, "properties": {"tags": ["accessibility"]}}


def _result(record: FailingRecord, manifest: Manifest) -> dict[str, Any]:
    """It stands under its first fault's rule, and its message has all the faults."""
    page = manifest.pages.get(record.file)
    path = page.relative_path(record.file) if page else record.file
    region = {"startLine": max(record.line, 1), "startColumn": record.column or 1}
    said = "\n".join(violation.message for violation in record.violations)
    # In a message, brackets would make a link and braces a placeholder.
    said = re.sub(r"[{}]", r"\g<0>\g<0>", re.sub(r"[][\\]", r"\\\g<0>", said))
    return {
        "ruleId": record.violations[0].rule,
        "level": "error",
        "message": {"text": said},
        "locations": [
            {"physicalLocation": {"artifactLocation": {"uri": quote(path)}, "region": region}}
        ],
    }


FORMAT = Format("sarif", write_file=_write_file)
