"""Scoring a corpus into a folder of Parquet shards."""

from collections.abc import Sequence
from dataclasses import dataclass

from capvet.beam_jobs.score import ScoreJob
from capvet.folders.location import Location
from capvet.folders.manifest import read_summary
from capvet.report import write_report
from capvet.schemas.errors import InputError
from capvet.schemas.paths import StrPath
from capvet.schemas.settings import Matching, Reading, Running, Scoring
from capvet.schemas.summary import ScoreSummary
from capvet.sources import open_corpus


@dataclass(frozen=True)
class ScoreResult:
    """What a scoring job did. ``read`` is always ``written + rejected``."""

    read: int
    written: int
    rejected: int
    summary: ScoreSummary

    @property
    def mean(self) -> float | None:
        """The mean of ``ncam_mean`` over the rows that have scores, if any do."""
        return self.summary.scores["mean"].mean


def score(
    inputs: StrPath | Sequence[StrPath],
    out: StrPath,
    *,
    sample: int | None = None,
    reading: Reading = Reading(),
    scoring: Scoring = Scoring(),
    matching: Matching | None = None,
    running: Running = Running(),
) -> ScoreResult:
    """Score the captions in files, folders or globs, and write the scores to the folder ``out``.

    The same call resumes an interrupted job, and after an input is added it scores only that
    input. ``sample`` scores that many records, spread over the corpus.
    """
    if sample is not None and sample < 1:
        raise InputError(f"--sample is {sample}. Give 1 or more.")
    corpus = open_corpus(inputs, reading)
    folder = Location.of(out)
    manifest = ScoreJob(corpus, reading, scoring, matching, sample).run(
        folder, running, write_report
    )
    summary = read_summary(folder, ScoreSummary)
    return ScoreResult(manifest.read, manifest.written, manifest.rejected, summary)
