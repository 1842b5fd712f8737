"""``capvet check``: one caption's scores, with each finding and doubt marked under the text."""

import shutil
import sys
import textwrap
from argparse import ArgumentParser, BooleanOptionalAction, Namespace
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from rich.cells import cell_len

from capvet.api.check import CheckResult, check
from capvet.cli import options
from capvet.cli.terminal import print_json, print_table, printable, unsupported
from capvet.schemas.columns import IMAGE_ROLES
from capvet.schemas.columns.details import (
    ABSTENTIONS,
    DETAILS_STATUSES,
    DOUBTED_BELOW,
    CheckedClaim,
)
from capvet.schemas.guidelines import VIOLATION_SCORE
from capvet.schemas.results.score_summary import MATCH_THRESHOLD

_NO_SCORES = {
    "empty": "the caption is empty",
    "decorative": "a decorative image is right to have no text",
    "too_long": "the caption is too long",
    "not_english": "the caption does not seem to be in English",
    "not_judged": "the judge gave no usable answer",
}


class _Mark(NamedTuple):
    start: int
    end: int
    message: str


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("text", metavar="TEXT", help="the caption, or - to read standard input")
    parser.add_argument("--context", metavar="TEXT", help="the text around the image")
    parser.add_argument("--role", choices=IMAGE_ROLES, help="what the image is for")
    parser.add_argument("--fix", action="store_true", help="fix the caption, and check the result")
    parser.add_argument(
        "--unsafe", action="store_true", help="with --fix: also fixes that need looking over"
    )
    parser.add_argument("--json", action="store_true", help="print JSON, with the features")
    group = parser.add_argument_group("the picture")
    group.add_argument("--image", metavar="FILE", help="also judge whether the caption is true")
    group.add_argument("--validator", metavar="NAME|DIR|URL", help="what judges it")
    group.add_argument(
        "--details",
        action=BooleanOptionalAction,
        help="check each claim against the picture (default: with the default validator)",
    )
    options.add_details_model(group)
    options.add_scoring(parser, judge=True)


def run(args: Namespace) -> int:
    result = check(
        sys.stdin.read().rstrip("\r\n") if args.text == "-" else args.text,
        context=args.context,
        role=args.role,
        image=args.image,
        validator=args.validator,
        details=args.details,
        details_model=args.details_model,
        precision=args.precision,
        device=args.device,
        fix=args.fix,
        unsafe=args.unsafe,
        scoring=options.scoring(args),
    )
    if args.json:
        print_json(result.to_dict())
        return 0
    if args.fix:
        _print_fixes(result, args.unsafe)
    if result.status == "ok":
        width = max(shutil.get_terminal_size((100, 0)).columns, 40)
        print(*_marked(result.caption, _marks(result), width), "", sep="\n")
        _print_scores(result)
    else:
        print(f"No scores: {_NO_SCORES[result.status]} ({result.status}).")
    if result.match is not None:
        _print_truth(result, result.match)
    return 0


def _print_fixes(result: CheckResult, unsafe: bool) -> None:
    for fix in result.fixes:
        print(printable(f'{fix.rule}: "{fix.old}" -> "{fix.new}"'))
    if not result.fixes:
        print("Nothing to fix." if unsafe else "Nothing to fix safely.")
    print()


def _marks(result: CheckResult) -> list[_Mark]:
    marks = [_Mark(each.start, each.end, f"{each.rule}: {each.hint}") for each in result.findings]
    for claim in _doubts(result):
        message = f"details.{claim.kind} {claim.probability:.2f}: {_doubt(result, claim)}"
        marks.append(_Mark(claim.start, claim.end, message))
    return sorted(marks, key=lambda mark: (mark.start, mark.end))


def _doubts(result: CheckResult) -> list[CheckedClaim]:
    """The doubted claims, the weakest first. A caption that fails with none has its weakest."""
    claims = sorted(result.match_claims or (), key=lambda claim: claim.probability)
    fails = result.match_details is not None and result.match_details < MATCH_THRESHOLD
    return [claim for claim in claims if claim.probability < DOUBTED_BELOW] or claims[:fails]


def _doubt(result: CheckResult, claim: CheckedClaim) -> str:
    words = result.caption[claim.start : claim.end]
    if claim.seen:
        return f"{claim.seen}, not {words}"
    if claim.probability >= DOUBTED_BELOW:
        return f'"{words}" is the least sure'
    return f'the picture does not bear out "{words}"'


def _marked(caption: str, marks: Sequence[_Mark], width: int) -> Iterator[str]:
    """The caption in lines, each followed by the marks that start on it."""
    start = 0
    for line in textwrap.wrap(
        printable(caption), width, drop_whitespace=False, break_on_hyphens=False
    ):
        yield line.rstrip()
        for mark in marks:
            if start <= mark.start < start + len(line):
                yield from _marker(mark, line, start, width)
        start += len(line)


def _marker(mark: _Mark, line: str, offset: int, width: int) -> list[str]:
    start, end = mark.start - offset, mark.end - offset
    carets = " " * cell_len(line[:start]) + "^" * max(cell_len(line[start:end].rstrip()), 1)
    message = printable(mark.message)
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
    print(f"\nusefulness {result.usefulness:.2f}")
    for advice in result.missing:
        print(f"missing: {printable(advice)}")


def _print_truth(result: CheckResult, match: float) -> None:
    about = "about" if match >= MATCH_THRESHOLD else "not about"
    print(f"\nmatch {match:.2f}: probably {about} this picture")
    if result.weakest_claim and not result.match_claims:
        print(f"weakest claim: {printable(result.weakest_claim)}")
    if result.details_status == "unsupported_kind":
        print(f"Its details were not checked. {unsupported([str(result.image_kind)])}")
    elif result.details_status in ABSTENTIONS:
        print(f"Its details were not checked. {DETAILS_STATUSES[result.details_status]}")
    elif result.match_details is None:
        if match >= MATCH_THRESHOLD:
            print("Its details, such as colours, counts and actions, were not checked.")
    elif result.match_claims:
        whole, count = result.match_details, len(result.match_claims)
        verdict = "all true" if whole >= MATCH_THRESHOLD else "something is false"
        print(
            f"details {whole:.2f}: probably {verdict} ({count} claim{'s' * (count != 1)} checked)"
        )
        for claim in _doubts(result):
            print(f"  {printable(_doubt(result, claim))}")
    elif match >= MATCH_THRESHOLD:
        print("It makes no claim that could be checked.")
