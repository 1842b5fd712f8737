"""Scoring a corpus into a folder of Parquet shards."""

import functools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from capvet.beam_jobs.annotators.base import Annotating
from capvet.beam_jobs.jobs.score import ScoreJob
from capvet.folders.baseline import new_faults
from capvet.folders.location import Location
from capvet.folders.manifest import Manifest, read_summary
from capvet.folders.violations import (
    UNSCORED,
    FailingRecord,
    ReviewItem,
    Violation,
    failing_records,
    reviews_in,
)
from capvet.report import write_report
from capvet.report.summaries.settings import switched_off
from capvet.schemas.errors import InputError
from capvet.schemas.guidelines import GUIDELINES
from capvet.schemas.paths import StrPath
from capvet.schemas.results.score_summary import ScoreSummary
from capvet.schemas.settings import Matching, Reading, Running, Scoring
from capvet.schemas.settings.arguments import plain_arguments
from capvet.sources import open_corpus


@dataclass(frozen=True)
class ScoreResult:
    """What a scoring job did. ``read`` is always ``written + rejected``."""

    read: int
    written: int
    rejected: int
    summary: ScoreSummary
    #: The folder of scores.
    out: str = ""
    #: The earlier folder of scores, whose faults are not counted.
    baseline: str | None = None

    @property
    def mean(self) -> float | None:
        """The mean of ``ncam_mean`` over the rows that have scores, if any do."""
        return self.summary.scores["mean"].mean

    @property
    def unscored(self) -> int:
        """How many records are rejected, empty, too long or not English."""
        return self.rejected + sum(self.summary.statuses.get(status, 0) for status in UNSCORED)

    @functools.cached_property
    def violating(self) -> int:
        """How many records fail the gate, and not as in the baseline.

        They violate a guideline, are ``unscored``, or fail ``match`` or ``match_details``.
        """
        if self.baseline is not None:
            return sum(1 for _ in self._failing())
        return self._all_failing

    @property
    def known(self) -> int:
        """How many records fail as they did in the baseline."""
        return self._all_failing - self.violating

    @property
    def unchecked(self) -> set[str]:
        """The guidelines that the config switches off. Their scores are all 1."""
        return switched_off(Manifest.load(Location.of(self.out))) & GUIDELINES.keys()

    def violations(self) -> Iterator[Violation]:
        """What is wrong with the violating records, each with its file and line."""
        return (violation for record in self._failing() for violation in record.violations)

    def to_review(self) -> Iterator[ReviewItem]:
        """The images on pages that a person should look over. They are not ``violating``."""
        return reviews_in(Location.of(self.out))

    @property
    def _all_failing(self) -> int:
        return self.summary.scores["min"].failing + self.unscored + self.summary.only_false

    def _failing(self) -> Iterator[FailingRecord]:
        folder = Location.of(self.out)
        if self.baseline is None:
            return failing_records(folder, Manifest.load(folder))
        return new_faults(folder, Location.of(self.baseline))


@plain_arguments
def score(
    inputs: StrPath | Sequence[StrPath],
    out: StrPath,
    *,
    sample: int | None = None,
    baseline: StrPath | None = None,
    duplicates: bool = False,
    reading: Reading = Reading(),
    scoring: Scoring = Scoring(),
    matching: Matching | None = None,
    running: Running = Running(),
) -> ScoreResult:
    """Score the captions in files, folders or globs, and write the scores to the folder ``out``.

    The same call resumes an interrupted job, and after an input is added it scores only that
    input. Rows whose picture has changed are judged again. ``sample`` scores that many records,
    spread over the corpus. ``duplicates`` adds ``image_group`` and ``duplicate_of``. Without
    ``matching`` it knows a picture by its name or URL alone.

    ``baseline`` is an earlier folder of scores. The result's ``violating`` and ``violations()``
    leave out each record that failed there with the same page, image and caption.

    >>> result = capvet.score("examples/captions.csv", "scored")
    >>> result.written
    150
    >>> next(result.violations()).file
    'examples/captions.csv'
    """
    if sample is not None and sample < 1:
        raise InputError(f"`sample=` is {sample}. Give 1 or more.")
    folder, earlier = Location.of(out), None if baseline is None else Location.of(baseline)
    if earlier is not None:
        if folder == earlier or folder.holds(earlier):
            raise InputError(
                f"`baseline=` is {earlier}, which this job writes. Give another `out=`."
            )
        Manifest.load(earlier, "scores")
    corpus = open_corpus(inputs, reading, out, matching.images if matching else None)
    job = ScoreJob(corpus, reading, Annotating(scoring, matching, duplicates=duplicates), sample)
    manifest = job.run(folder, running, write_report)
    summary = read_summary(folder, ScoreSummary)
    counts = manifest.read, manifest.written, manifest.rejected
    return ScoreResult(*counts, summary, folder.uri, earlier.uri if earlier else None)
