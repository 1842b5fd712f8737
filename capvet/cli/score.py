"""``capvet score``: a corpus in, Parquet shards and a short table out."""

import itertools
import sys
from argparse import ArgumentParser, ArgumentTypeError, Namespace

from capvet.api.score import ScoreResult, score
from capvet.cli import options
from capvet.cli.terminal import print_table, printable, unsupported
from capvet.folders.location import Location
from capvet.folders.manifest import REJECTS, REPORT
from capvet.schemas.guidelines import GUIDELINES
from capvet.schemas.results.score_summary import ScoreSummary

_RULES_SHOWN = 6
_VIOLATIONS_SHOWN = 20


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("inputs", nargs="+", metavar="INPUT", help="a file, a folder or a glob")
    parser.add_argument("--out", required=True, metavar="DIR", help="the folder for the scores")
    parser.add_argument("--sample", type=int, metavar="N", help="score N records from all over")
    parser.add_argument(
        "--duplicates",
        action="store_true",
        help="find the rows that repeat another's picture and caption; with --images, a resized or "
        "re-encoded copy is the same picture",
    )
    parser.add_argument(
        "--fail-under",
        type=_score,
        metavar="SCORE",
        help="exit with status 1 if the mean of ncam_mean is below this; a record that is "
        "rejected, empty, too long or not English counts as 0",
    )
    parser.add_argument(
        "--max-violations",
        type=_share,
        metavar="SHARE",
        help="exit with status 1, and list the first faults, if more than this share of the "
        "records (0 to 1) violate a guideline, fail a check against their picture, or are "
        "rejected, empty, too long or not English",
    )
    parser.add_argument(
        "--baseline",
        metavar="SCORES",
        help="--max-violations, which is then 0 by default, counts only the faults that this "
        "earlier folder lacks",
    )
    options.add_reading(parser)
    options.add_scoring(parser, judge=True)
    options.add_matching(parser)
    options.add_running(parser)


def _fraction(text: str, noun: str, example: str) -> float:
    try:
        if 0 <= float(text) <= 1:
            return float(text)
    except ValueError:
        pass
    raise ArgumentTypeError(
        f"'{text}' is not a {noun}. Give a number from 0 to 1, such as {example}."
    )


def _score(text: str) -> float:
    return _fraction(text, "score", "0.9")


def _share(text: str) -> float:
    return _fraction(text, "share", "0.05 for 5%")


def run(args: Namespace) -> int:
    result = score(
        args.inputs,
        args.out,
        sample=args.sample,
        baseline=args.baseline,
        duplicates=args.duplicates,
        reading=options.reading(args),
        scoring=options.scoring(args),
        matching=options.matching(args),
        running=options.running(args),
    )
    print_result(result)
    if args.images is not None and result.summary.match.count and not args.details:
        print(
            "match tells whether a caption is about its picture, not whether each colour, count or "
            "action is right. For that, add --details."
        )
    most = args.max_violations
    if args.baseline is not None:
        print(f"failing: {result.violating:,} new, and {result.known:,} as in the baseline")
        most = most or 0
    passed = [_meets_mean(result, args.fail_under), _meets_share(result, most)]
    return 0 if all(passed) else 1


def print_result(result: ScoreResult) -> None:
    """The closing table and counts of a scores folder."""
    if result.mean is not None:
        _print_scores(result.summary, result.unchecked)
    if total := sum(result.summary.reviews.values()):
        print(f"for a person to look over, and no fault: {total:,}")
        for each in itertools.islice(result.to_review(), _VIOLATIONS_SHOWN):
            print(printable(f"{each.file}:{each.line}: review: {each.hint}"))
        print()
    _print_counts(result, Location.of(result.out))


def _meets_mean(result: ScoreResult, least: float | None) -> bool:
    if least is None:
        return True
    found = "No row has scores"
    if result.mean is not None:
        scored = result.summary.scores["mean"].count
        if (mean := result.mean * (scored / (scored + result.unscored))) >= least:
            return True
        found = f"The mean is {mean:.4f}"
        if result.unscored:
            found += f" with a 0 for each record that has no scores ({result.unscored:,})"
    print(f"capvet: {found}, and --fail-under is {least:g}.", file=sys.stderr)
    return False


def _meets_share(result: ScoreResult, most: float | None) -> bool:
    share = result.violating / max(result.read, 1)
    if most is None or share <= most:
        return True
    print()
    violations = result.violations()
    for each in itertools.islice(violations, _VIOLATIONS_SHOWN):
        print(printable(f"{each.file}:{each.line}: {each.rule}: {each.message}"))
    if next(violations, None):
        print(f"These are the first {_VIOLATIONS_SHOWN} faults. The report leads to the rest.")
    new = " and are not in the baseline" if result.baseline else ""
    false = ", are probably false," if result.summary.match.count else ""
    print(
        f"capvet: {result.violating:,} of {result.read:,} records ({share:.1%}) violate a "
        f"guideline{false} or could not be scored{new}, and --max-violations is {most:g}.",
        file=sys.stderr,
    )
    return False


def _print_scores(summary: ScoreSummary, unchecked: set[str]) -> None:
    scores = summary.scores
    rows = [
        (f"{name} (not checked)", "-", "-")
        if name in unchecked
        else (name, f"{scores[name].mean:.3f}", f"{scores[name].failing_share:.1%}")
        for name in GUIDELINES
    ]
    rows.append(("all ten", f"{scores['mean'].mean:.3f}", f"{scores['min'].failing_share:.1%}"))
    if summary.usefulness.count:
        rows.append(("usefulness", f"{summary.usefulness.mean:.3f}", ""))
    print_table(("guideline", "mean", "violations"), rows)
    print()
    commonest = sorted(summary.rules.items(), key=lambda item: -item[1].captions)[:_RULES_SHOWN]
    if commonest:
        print_table(
            ("commonest rules", "captions"),
            ((rule, f"{tally.captions:,}") for rule, tally in commonest),
        )
        print()


def _print_counts(result: ScoreResult, out: Location) -> None:
    summary = result.summary
    print(f"read {result.read:,} = written {result.written:,} + rejected {result.rejected:,}")
    if unscored := {name: count for name, count in summary.statuses.items() if name != "ok"}:
        print(f"written without scores: {_listed(unscored)}")
    if summary.image_statuses:
        print(f"rows by image: {_listed(summary.image_statuses)}")
    if summary.image_kinds:
        print(f"rows by kind of picture: {_listed(summary.image_kinds)}")
    if match := summary.match.count:
        print(f"probably about something else: {summary.match.failing:,} of {match:,}")
    if checked := summary.match_details.count:
        print(f"probably wrong in a detail: {summary.doubted_captions:,} of {checked:,}")
    if summary.abstentions:
        print(f"not checked in detail, so neither true nor false: {_listed(summary.abstentions)}")
    if summary.unsupported_kinds:
        print(unsupported(sorted(summary.unsupported_kinds)))
    if summary.problems:
        print(f"rows without a problem: {summary.clean:,}; with: {_listed(summary.problems)}")
    if result.rejected:
        print(f"rejects, with reasons: {out / REJECTS}")
    print(f"report: {out / REPORT}")


def _listed(counts: dict[str, int]) -> str:
    return ", ".join(f"{count:,} {name}" for name, count in sorted(counts.items()))
