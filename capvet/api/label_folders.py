"""Making and reading labels folders."""

import dataclasses
import logging
from collections.abc import Sequence

from capvet.beam_jobs.job import Job
from capvet.folders import resume
from capvet.folders.location import Location
from capvet.folders.manifest import Manifest, read_summary
from capvet.labeling.client import connect
from capvet.labeling.files import read_files
from capvet.labeling.folder import write_labels
from capvet.labeling.merge import merge
from capvet.labeling.projects import select_projects
from capvet.labeling.pull import pull
from capvet.labeling.records import Harvest, Reject
from capvet.ncam import SCORER_VERSION
from capvet.report import write_report
from capvet.schemas.errors import InputError
from capvet.schemas.label_results import LabelResult
from capvet.schemas.label_summary import LabelSummary
from capvet.schemas.paths import StrPath
from capvet.schemas.settings import Reading, Running

log = logging.getLogger("capvet")

_REJECTS_SHOWN = 5


def label_pull(out: StrPath, *, project: str | None = None, overwrite: bool = False) -> LabelResult:
    """Write the answers on the server to the labels folder ``out``.

    An earlier pull of the same projects is brought up to date. ``project`` is the name that was
    pushed to, or the title or number of any project. By default it is the name that
    ``label_push`` takes by default, or else the only one on the server.
    """
    studio = connect()
    projects = select_projects(studio, project)
    inputs = tuple(project.fingerprint for project in projects)
    plan = Manifest("labels", inputs=inputs, images=studio.served)
    return _store(pull(studio, projects), plan, Location.of(out), overwrite)


def label_import(
    inputs: StrPath | Sequence[StrPath],
    out: StrPath,
    *,
    reading: Reading = Reading(),
    overwrite: bool = False,
) -> LabelResult:
    """Join tables of percentages, Label Studio's exports and labels folders into ``out``.

    A row with a value out of range is rejected, and kept with its line in ``_rejects``.
    """
    harvest, fingerprints = read_files(inputs, reading)
    if not harvest.labels:
        cause = _describe(harvest.rejects[0]) if harvest.rejects else "no row has an answer"
        raise InputError(f"There are no labels to import: {cause}.")
    return _store(harvest, Manifest("labels", inputs=fingerprints), Location.of(out), overwrite)


def label_agreement(labels: StrPath) -> LabelSummary:
    """How far the annotators of a labels folder agree, and what they dispute."""
    folder = Location.of(labels)
    Manifest.load(folder, "labels")
    return read_summary(folder, LabelSummary)


def renewing(out: Location, plan: Manifest, overwrite: bool) -> Job:
    """A job that writes ``out`` afresh.

    Labels may exist nowhere else, so it replaces unasked only what came from sources that it
    reads again.
    """
    earlier = resume.earlier_job(out)
    if earlier is not None and earlier.settings == plan.settings:
        overwrite |= set(earlier.inputs) <= set(plan.inputs)
    return Job(out, plan, Running(overwrite=overwrite))


def _store(harvest: Harvest, plan: Manifest, out: Location, overwrite: bool) -> LabelResult:
    labels, replaced = merge(harvest.labels)
    rejects = harvest.rejects + replaced
    plan = dataclasses.replace(plan, scorer_version=SCORER_VERSION)
    with renewing(out, plan, overwrite) as job:
        write_labels(job.out, labels, rejects)
        read = len(labels) + len(rejects)
        job.finish(read=read, written=len(labels), rejected=len(rejects), report=write_report)
    if harvest.unanswered:
        log.info("Passed over %s skipped, unfinished or untouched.", f"{harvest.unanswered:,}")
    for reject in rejects[:_REJECTS_SHOWN]:
        log.warning("Rejected %s.", _describe(reject))
    return LabelResult(len(labels), len(rejects), read_summary(out, LabelSummary))


def _describe(reject: Reject) -> str:
    return f"{reject.source}, line {reject.line}: {reject.reason}"
