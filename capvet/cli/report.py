"""``capvet report``: a folder in, one HTML page out."""

from argparse import ArgumentParser, Namespace

from capvet.api.report import make_report
from capvet.folders.location import Location
from capvet.folders.manifest import REPORT


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "folder", metavar="DIR", help="scores, pairs, labels, a model or an evaluation"
    )
    parser.add_argument("--out", metavar="FILE", help=f"the page to write (default: DIR/{REPORT})")
    parser.add_argument(
        "--images", metavar="DIR", help="where the pictures are, if they have moved"
    )


def run(args: Namespace) -> int:
    page = make_report(args.folder, out=args.out, images=args.images)
    print(f"report: {Location.of(page)}")
    return 0
