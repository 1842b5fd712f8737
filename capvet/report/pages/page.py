"""Turns a folder's summary into a page that needs nothing else and can load nothing else."""

import base64
import dataclasses
import functools
import hashlib
from collections.abc import Iterable, Sequence
from importlib import resources
from typing import Any

import jinja2
import pyarrow as pa
from markupsafe import Markup

from capvet.folders.location import Location
from capvet.folders.manifest import Manifest, read_summary
from capvet.pictures import ImageStore
from capvet.problems.checks import is_sensitive
from capvet.report.pages import advice, curves, doubts, figures, marks, pairs, scores, training
from capvet.report.pages.kinds import KIND_MEANINGS
from capvet.report.pages.thumbnails import Thumbnails, open_images
from capvet.report.pages.todo import TodoList
from capvet.report.summaries.rows import stream_rows, without_copied_verdicts
from capvet.report.summaries.settings import has_copied_verdicts
from capvet.report.summaries.summarise import combine, summarise
from capvet.schemas.columns.details import ABSTENTIONS, CLAIM_KINDS, DETAILS_STATUSES, DOUBTED_BELOW
from capvet.schemas.columns.pages import REVIEWS
from capvet.schemas.columns.pairs import CRAFTED_KINDS, SPLITS
from capvet.schemas.columns.problems import PROBLEMS
from capvet.schemas.errors import InputError
from capvet.schemas.guidelines import GUIDELINES, VIOLATION_LABEL, VIOLATION_SCORE
from capvet.schemas.results.comparison import COMPARED, COMPARED_MEANINGS, NEGLIGIBLE, NO_VIOLATION
from capvet.schemas.results.evaluation import Evaluation
from capvet.schemas.results.label_summary import TRUTH, LabelSummary
from capvet.schemas.results.pair_summary import LIMITS, OVERALL, PairSummary
from capvet.schemas.results.score_summary import MATCH_THRESHOLD, ScoreSummary
from capvet.schemas.results.training_summary import (
    ComplianceSummary,
    DetailsSummary,
    ValidatorSummary,
)

# What keeps a page under 5 MB: fewer captions are shown until the text fits, and thumbnails get
# the rest.
_PAGE_BYTES = 4_800_000
_TEXT_BYTES = 2_000_000
#: The shares of each list of captions to try.
_ROOMS = (1, 0.5, 0.25, 0)
_SCRIPTS = ("enlarge", "filter")

#: What ``_summary.json`` holds in each kind of folder. Its template is named after the kind.
_SUMMARIES: dict[str, type] = {
    "scores": ScoreSummary,
    "pairs": PairSummary,
    "labels": LabelSummary,
    "compliance": ComplianceSummary,
    "validator": ValidatorSummary,
    "details": DetailsSummary,
    "evaluation": Evaluation,
}


def render_folder(folder: Location, manifest: Manifest, summary: object = None) -> bytes:
    """The page of a folder."""
    summary = summary or _read_summary(folder, manifest)
    site = manifest if manifest.pages else None
    todo = TodoList.of(folder, site) if site else None
    values = {"summary": summary, "manifest": manifest, "todo": todo}
    if isinstance(summary, PairSummary):
        values["example_rows"] = pairs.example_rows(_shards(folder, manifest), summary)
    return render(manifest.kind, open_images([manifest.images]), site, **values)


def render(
    name: str, stores: Sequence[ImageStore], site: Manifest | None = None, /, **values: object
) -> bytes:
    """Fill the template ``name``, with pictures from ``stores`` and the ``site``. Gives UTF-8."""
    template = _environment().get_template(f"{name}.html")

    def fill(thumbnails: Thumbnails, room: float) -> bytes:
        return template.render(values, thumbnails=thumbnails, room=room).encode()

    for room in _ROOMS:
        if len(page := fill(counter := Thumbnails(), room)) <= _TEXT_BYTES:
            break
    if not stores and not site:
        return page
    return fill(Thumbnails(stores, _PAGE_BYTES - len(page), counter.asked, site), room)


def _shards(folder: Location, manifest: Manifest) -> list[Location]:
    return [folder / name for name in manifest.shards]


def _read_summary(folder: Location, manifest: Manifest) -> Any:
    if manifest.kind not in _SUMMARIES:
        raise InputError(
            f"{folder} is an {manifest.kind} folder, which has no report. "
            "Give the folder that it was made from."
        )
    shards = _shards(folder, manifest)
    if manifest.kind == "scores" and manifest.format_version == 1 and shards:
        # Such a summary lacks the worst captions of each guideline, and the ends of long ones.
        return _summary_of(stream_rows(shards))
    summary: Any = read_summary(folder, _SUMMARIES[manifest.kind])
    if manifest.kind != "scores":
        return summary
    batches = stream_rows(shards)
    if has_copied_verdicts(manifest):
        batches = map(without_copied_verdicts, batches)
    elif manifest.format_version > 2 or not summary.claims:
        return summary  # with details, one of format 2 lacks the doubts of captions that pass
    return dataclasses.replace(_summary_of(batches), sampled_from=summary.sampled_from)


def _summary_of(batches: Iterable[pa.Table]) -> ScoreSummary:
    return functools.reduce(combine, map(summarise, batches), ScoreSummary())


@functools.cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("capvet.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        finalize=marks.visible,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    style, scripts = _asset("report.css"), {name: _asset(f"{name}.js") for name in _SCRIPTS}
    environment.filters.update(
        count=figures.count,
        counted=figures.counted,
        percent=figures.percent,
        decimal=figures.decimal,
        score=figures.score,
        signed=figures.signed,
        points=figures.points,
        hundredths=figures.hundredths,
        listed=figures.listed,
        clip=marks.clip,
        numbered=marks.numbered,
        flat_settings=figures.flat_settings,
        as_row=dataclasses.asdict,
    )
    environment.tests.update(sensitive=is_sensitive)
    environment.globals.update(
        PROBLEMS=PROBLEMS,
        style=style,
        scripts=scripts,
        policy=_policy(style, scripts.values()),
        GUIDELINES=GUIDELINES,
        VIOLATION_SCORE=VIOLATION_SCORE,
        VIOLATION_LABEL=VIOLATION_LABEL,
        MATCH_THRESHOLD=MATCH_THRESHOLD,
        DOUBTED_BELOW=DOUBTED_BELOW,
        CLAIM_KINDS=CLAIM_KINDS,
        UNCHECKED={status: DETAILS_STATUSES[status] for status in ABSTENTIONS},
        REVIEWS=REVIEWS,
        REASONS=scores.REASONS,
        COMPARED=COMPARED,
        COMPARED_MEANINGS=COMPARED_MEANINGS,
        NEGLIGIBLE=NEGLIGIBLE,
        NO_VIOLATION=NO_VIOLATION,
        TRUTH=TRUTH,
        LIMITS=LIMITS,
        OVERALL=OVERALL,
        CRAFTED_KINDS=CRAFTED_KINDS,
        SPLITS=SPLITS,
        KIND_MEANINGS=KIND_MEANINGS,
        ENOUGH_CAPTIONS=training.ENOUGH_CAPTIONS,
        ENOUGH_VIOLATIONS=training.ENOUGH_VIOLATIONS,
        compliance_view=training.ComplianceView.of,
        is_too_small=training.is_too_small,
        validator_view=training.ValidatorView.of,
        plot=curves.Plot.of,
        pair_view=pairs.PairView.of,
        next_steps=advice.next_steps,
        export_failing=advice.EXPORT_FAILING,
        export_unclean=advice.EXPORT_UNCLEAN,
        export_faults=advice.export_faults,
        export_violations=advice.export_violations,
        pieces=marks.pieces,
        checked=doubts.checked,
        checked_row=doubts.checked_row,
        outlines=doubts.outlines,
        split_bins=scores.split_bins,
        score_view=scores.ScoreView.of,
    )
    return environment


def _asset(name: str) -> Markup:
    return Markup((resources.files("capvet.report") / "templates" / name).read_text("utf-8"))


def _policy(style: str, scripts: Iterable[str]) -> str:
    """A Content-Security-Policy: our own style and scripts, embedded pictures, and no requests."""
    return (
        f"default-src 'none'; img-src data:; style-src {_digest(style)}; "
        f"script-src {' '.join(map(_digest, scripts))}; base-uri 'none'; form-action 'none'"
    )


def _digest(source: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"
