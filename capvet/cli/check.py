"""``capvet check``: one caption's scores, with each finding marked under the text."""

import shutil
import sys
import textwrap
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator

from rich.cells import cell_len

from capvet.api.check import CheckResult, check
from capvet.cli import options
from capvet.cli.terminal import print_json, print_table, printable
from capvet.schemas.finding import Finding
from capvet.schemas.guidelines import VIOLATION_SCORE
from capvet.schemas.summary import MATCH_THRESHOLD

_NO_SCORES = {
    "empty": "the caption is empty",
    "too_long": "the caption is too long",
    "not_english": "the caption does not seem to be in English",
}


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("text", metavar="TEXT", help="the caption, or - to read standard input")
    parser.add_argument("--context", metavar="TEXT", help="the text around the image")
    parser.add_argument("--image", metavar="FILE", help="also judge whether the caption is true")
    parser.add_argument("--validator", metavar="NAME|DIR|URL", help="what judges it")
    parser.add_argument("--json", action="store_true", help="print JSON, with the features")
    options.add_scoring(parser)


def run(args: Namespace) -> int:
    result = check(
        sys.stdin.read().rstrip("\r\n") if args.text == "-" else args.text,
        context=args.context,
        image=args.image,
        validator=args.validator,
        scoring=options.scoring(args),
    )
    if args.json:
        print_json(result.to_dict())
        return 0
    if result.status == "ok":
        width = max(shutil.get_terminal_size((100, 0)).columns, 40)
        print(*_marked(result, width), "", sep="\n")
        _print_scores(result)
    else:
        print(f"No scores: {_NO_SCORES[result.status]} ({result.status}).")
    if result.match is not None:
        verdict = "true" if result.match >= MATCH_THRESHOLD else "false"
        print(f"\nmatch {result.match:.2f}: probably {verdict} of the image")
        if result.weakest_claim:
            print(f"weakest claim: {printable(result.weakest_claim)}")
    return 0


def _marked(result: CheckResult, width: int) -> Iterator[str]:
    """The caption in lines, each followed by the findings that start on it."""
    text = printable(result.caption)
    findings = sorted(result.findings, key=lambda finding: (finding.start, finding.end))
    start = 0
    for line in textwrap.wrap(text, width, drop_whitespace=False, break_on_hyphens=False):
        yield line.rstrip()
        for finding in findings:
            if start <= finding.start < start + len(line):
                yield from _marker(finding, line, start, width)
        start += len(line)


def _marker(finding: Finding, line: str, offset: int, width: int) -> list[str]:
    start, end = finding.start - offset, finding.end - offset
    carets = " " * cell_len(line[:start]) + "^" * max(cell_len(line[start:end].rstrip()), 1)
    message = printable(f"{finding.rule}: {finding.hint}")
    if len(carets) + 1 + len(message) <= width:
        return [f"{carets} {message}"]
    return [carets, *textwrap.wrap(message, width, initial_indent="  ", subsequent_indent="  ")]


def _print_scores(result: CheckResult) -> None:
    rows = [
        (name, f"{score:.2f}", "violation" if score <= VIOLATION_SCORE else "")
        for name, score in result.scores.items()
    ]
    rows += [("mean", f"{result.ncam_mean:.2f}", ""), ("min", f"{result.ncam_min:.2f}", "")]
    print_table(("guideline", "score", ""), rows)
