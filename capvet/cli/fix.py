"""``capvet fix``: a scores folder in, the same rows out with their captions fixed."""

import contextlib
import sys
import textwrap
from argparse import ArgumentParser, Namespace

from capvet.api.fix import FixResult, fix
from capvet.cli import options
from capvet.cli.terminal import print_table, printable
from capvet.folders.location import Location
from capvet.folders.manifest import REPORT, Manifest
from capvet.schemas.columns.fixes import Fix
from capvet.schemas.settings import Matching


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "folder", metavar="DIR", help="a folder of scores or, for --corrections, of pairs"
    )
    parser.add_argument("--out", required=True, metavar="DIR", help="the folder for the result")
    parser.add_argument(
        "--unsafe",
        action="store_true",
        help="also make the fixes that a person should look over: spelling, tense, filler, "
        "praise, and what the picture contradicts",
    )
    parser.add_argument(
        "--corrections", metavar="LABELS", help="use the captions that annotators wrote instead"
    )
    pages = parser.add_mutually_exclusive_group()
    pages.add_argument(
        "--write",
        action="store_true",
        help="put the new alt texts into the HTML and Markdown pages",
    )
    pages.add_argument(
        "--diff", action="store_true", help="print that change as a patch, and leave the pages"
    )
    options.add_scoring(parser, judge=True)
    options.add_matching(parser)
    options.add_running(parser)


def _shown(change: Fix) -> str:
    old, new = (textwrap.shorten(text, 40, placeholder="...") for text in (change.old, change.new))
    return f'"{old}" -> "{new}"'


def _matching(args: Namespace) -> Matching | None:
    """The flags about pictures need no ``--images`` where the folder names its own."""
    flags = (args.validator, args.match_above, args.details_model)
    are_about_pictures = args.details or args.encoders != 1 or set(flags) != {None}
    if args.images is None and (are_about_pictures or args.precision or args.device != "auto"):
        stored = Manifest.load(Location.of(args.folder))
        was_judged = isinstance((stored.settings.get("matching") or {}).get("validator"), dict)
        args.images = stored.images if are_about_pictures or was_judged else None
    return options.matching(args)


def run(args: Namespace) -> int:
    result = fix(
        args.folder,
        args.out,
        unsafe=args.unsafe,
        corrections=args.corrections,
        write=args.write,
        diff=args.diff,
        scoring=options.scoring(args),
        matching=_matching(args),
        running=options.running(args),
    )
    if args.diff and result.pages:
        _print_patch(result.pages.patch)
    with contextlib.redirect_stdout(sys.stderr if args.diff else sys.stdout):
        _print_result(result, args)
    return 2 if result.pages and result.pages.refused else 0


def _print_patch(patch: bytes) -> None:
    if sys.stdout.isatty():
        for line in patch.splitlines():
            print(printable(line.decode(errors="replace")))
    else:
        sys.stdout.buffer.write(patch)


def _print_result(result: FixResult, args: Namespace) -> None:
    if result.rules:
        rows = ((rule, f"{n:,}", _shown(result.examples[rule])) for rule, n in result.rules.items())
        print_table(("fixed", "captions", "for example"), rows)
        print()
    print(f"changed {result.changed:,} of {result.written:,} captions")
    if result.added:
        print(f"added {result.added:,} rows, to pair false captions with their corrections")
    if result.before and result.after and result.after.scores["min"].count:
        before, after = (each.scores["min"].failing for each in (result.before, result.after))
        print(f"captions with a violation: {before:,} before, {after:,} after")
    if pages := result.pages:
        done = "written" if args.write else "to write"
        print(f"alt texts {done}: {pages.alts:,}, in pages: {len(pages.files):,}")
    print(printable(f"report: {Location.of(args.out) / REPORT}"))
