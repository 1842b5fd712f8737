"""``capvet score``: a corpus in, Parquet shards and a short table out."""

import sys
from argparse import ArgumentParser, ArgumentTypeError, Namespace

from capvet.api.score import ScoreResult, score
from capvet.cli import options
from capvet.cli.terminal import print_table
from capvet.folders.location import Location
from capvet.folders.manifest import REJECTS, REPORT
from capvet.schemas.guidelines import GUIDELINES
from capvet.schemas.summary import ScoreSummary

_RULES_SHOWN = 6


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("inputs", nargs="+", metavar="INPUT", help="a file, a folder or a glob")
    parser.add_argument("--out", required=True, metavar="DIR", help="the folder for the scores")
    parser.add_argument("--sample", type=int, metavar="N", help="score N records from all over")
    parser.add_argument(
        "--fail-under",
        type=_score,
        metavar="SCORE",
        help="exit with status 1 if the mean of ncam_mean is below this",
    )
    options.add_reading(parser)
    options.add_scoring(parser)
    options.add_matching(parser)
    options.add_running(parser)


def _score(text: str) -> float:
    try:
        if 0 <= float(text) <= 1:
            return float(text)
    except ValueError:
        pass
    raise ArgumentTypeError(f"'{text}' is not a score. Give a number from 0 to 1, such as 0.9.")


def run(args: Namespace) -> int:
    result = score(
        args.inputs,
        args.out,
        sample=args.sample,
        reading=options.reading(args),
        scoring=options.scoring(args),
        matching=options.matching(args),
        running=options.running(args),
    )
    if result.mean is not None:
        _print_scores(result.summary)
    _print_counts(result, Location.of(args.out))
    if args.fail_under is None or (result.mean is not None and result.mean >= args.fail_under):
        return 0
    mean = "No row has scores" if result.mean is None else f"The mean is {result.mean:.4f}"
    print(f"capvet: {mean}, and --fail-under is {args.fail_under:g}.", file=sys.stderr)
    return 1


def _print_scores(summary: ScoreSummary) -> None:
    scores = summary.scores
    rows = [(name, scores[name].mean, scores[name].failing_share) for name in GUIDELINES]
    rows.append(("all ten", scores["mean"].mean, scores["min"].failing_share))
    print_table(
        ("guideline", "mean", "violations"),
        ((name, f"{mean:.3f}", f"{share:.1%}") for name, mean, share in rows),
    )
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
    if summary.match.count:
        print(
            f"probably false of their image: {summary.match.failing:,} of {summary.match.count:,}"
        )
    if result.rejected:
        print(f"rejects, with reasons: {out / REJECTS}")
    print(f"report: {out / REPORT}")


def _listed(counts: dict[str, int]) -> str:
    return ", ".join(f"{count:,} {name}" for name, count in sorted(counts.items()))
