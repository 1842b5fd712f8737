"""The commands that a page of scores suggests. The tests run each and check its rows."""

from dataclasses import dataclass

from capvet.schemas.guidelines import VIOLATION_SCORE
from capvet.schemas.results.score_summary import MATCH_THRESHOLD, ScoreSummary

#: ``--min`` lets its own value pass, and a score of exactly ``VIOLATION_SCORE`` is a violation.
#: Scores have four decimals.
_PASSES = f"{VIOLATION_SCORE + 0.0001:.4f}"
EXPORT_FAILING = f"capvet export DIR --min {_PASSES} --failing --out failing.csv"
#: It also has the captions that their pictures contradict.
EXPORT_UNCLEAN = "capvet export DIR --clean --failing --out failing.csv"


@dataclass(frozen=True)
class NextStep:
    """Something to do next."""

    purpose: str
    command: str


def export_violations(guideline: str) -> str:
    """The command for the rows that violate one guideline, and those without scores."""
    return f"capvet export DIR --min {guideline}={_PASSES} --failing --out {guideline}.csv"


def export_faults(guideline: str) -> str:
    """The same for any fault under it, however small: so for all that break one of its rules."""
    return f"capvet export DIR --min {guideline}=1 --failing --out {guideline}.csv"


def next_steps(summary: ScoreSummary, has_pages: bool = False) -> list[NextStep]:
    """Those that would do something for this folder."""
    violations = summary.scores["min"].failing
    steps = [
        (
            violations and summary.fixes is None,
            "Apply the safe fixes, and score again",
            "capvet fix DIR --out fixed",
        ),
        (
            has_pages and (violations or summary.fixes),
            "Show the fixes as a patch to the pages. --write in place of --diff applies it",
            "capvet fix DIR --out patched --diff",
        ),
        (
            violations,
            "List every caption that violates a guideline, and the rows without scores",
            EXPORT_FAILING,
        ),
        (
            violations or summary.problems,
            "Keep only the rows that have no problem",
            "capvet export DIR --clean --out clean.csv",
        ),
        (
            summary.match.failing,
            "Keep only the captions that are probably about their picture",
            f"capvet export DIR --min match={MATCH_THRESHOLD} --out matching.csv",
        ),
        (
            summary.match_details.failing,
            "Keep only the captions that are probably true in every detail",
            f"capvet export DIR --min details={MATCH_THRESHOLD} --out true.csv",
        ),
        (
            summary.usefulness.count and any(example.image for example in summary.examples),
            "Keep the most useful caption of each picture",
            "capvet export DIR --best-per-image usefulness --out best.csv",
        ),
    ]
    return [NextStep(purpose, command) for applies, purpose, command in steps if applies]
