"""``capvet export``: the rows that pass or fail thresholds, as a table or a training set."""

import contextlib
import signal
from argparse import ArgumentParser, ArgumentTypeError, Namespace

from capvet.api.export import ExportResult, export
from capvet.cli.options import comma_list
from capvet.cli.terminal import print_table, printable
from capvet.schemas.columns.problems import PROBLEMS


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("folder", metavar="DIR", help="a folder of scores, pairs or labels")
    parser.add_argument(
        "--out",
        required=True,
        metavar="PATH",
        help="a file that ends in .parquet, .csv, .jsonl or .sarif, or in .json for coco; "
        "else a folder",
    )
    rows = parser.add_argument_group("rows", "Without these, every row is written.")
    rows.add_argument("--clean", action="store_true", help="keep the rows that have no problems")
    rows.add_argument(
        "--allow",
        type=comma_list,
        action="extend",
        default=[],
        metavar="A,B",
        help=f"with --clean: the problems that a row may have, of {', '.join(PROBLEMS)}",
    )
    rows.add_argument(
        "--exclude",
        metavar="DIR",
        help="leave out the pictures of this scored folder, and their copies",
    )
    rows.add_argument(
        "--min",
        type=threshold,
        action="append",
        default=[],
        metavar="[NAME=]SCORE",
        help="the least ncam_min that passes, or with a NAME such as grammar, usefulness, match "
        "or details, the least of that score; may be repeated",
    )
    rows.add_argument(
        "--top",
        type=_top,
        action="append",
        default=[],
        metavar="COLUMN=SHARE",
        help="of the rows that pass, keep the best share, such as usefulness=0.3",
    )
    rows.add_argument("--failing", action="store_true", help="write the rows that do not pass")
    rows.add_argument(
        "--best-per-image",
        metavar="COLUMN",
        help="of each image's captions, keep the highest in this column, such as usefulness; "
        "one that passes the checks against the picture comes first",
    )
    rows.add_argument(
        "--triplets", action="store_true", help="write pairs as rows of image, caption and negative"
    )
    unique = rows.add_mutually_exclusive_group()
    for flag, scope, meaning in (
        ("--unique", "corpus", "drop duplicates: keep the first row with each caption"),
        ("--unique-per-image", "image", "drop only the captions that repeat for one image"),
    ):
        unique.add_argument(flag, dest="unique", action="store_const", const=scope, help=meaning)
    files = parser.add_argument_group("files")
    files.add_argument(
        "--columns", type=comma_list, metavar="A,B", help="write only row_id and these columns"
    )
    files.add_argument(
        "--format",
        metavar="NAME",
        help="parquet (the default), csv, jsonl, coco, webdataset, imagefolder or sarif",
    )
    files.add_argument(
        "--images",
        metavar="DIR",
        help="the pictures for webdataset and imagefolder (default: those that DIR was made with)",
    )
    files.add_argument(
        "--shard-rows",
        type=int,
        metavar="N",
        help="the most rows in a folder's shard (default: 1,000,000, and 10,000 in a tar)",
    )
    files.add_argument(
        "--card",
        action="store_true",
        help="add a README.md dataset card to a folder of parquet, csv or jsonl",
    )
    files.add_argument("--license", metavar="NAME", help="the license that the card states")
    files.add_argument("--overwrite", action="store_true", help="replace an earlier export")


def threshold(text: str) -> tuple[str, float]:
    """A value of ``--min``: the score's name, and its least."""
    name, _, score = text.rpartition("=")
    try:
        return name.strip() or "min", float(score)
    except ValueError:
        raise ArgumentTypeError(
            f"'{text}' is not a threshold. Give one such as 0.8 or grammar=0.9."
        ) from None


def _top(text: str) -> tuple[str, float]:
    name, _, share = text.rpartition("=")
    with contextlib.suppress(ValueError):
        if name:
            return name.strip(), float(share)
    raise ArgumentTypeError(f"'{text}' is not a column and a share. Give such as usefulness=0.3.")


def run(args: Namespace) -> int:
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that `kill` leaves no draft
    result = export(
        args.folder,
        args.out,
        minimum=dict(sorted(args.min)),  # of two for one score, the stricter counts
        clean=args.clean,
        allow=args.allow,
        exclude=args.exclude,
        top=dict(args.top),
        failing=args.failing,
        unique=args.unique,
        best_per_image=args.best_per_image,
        triplets=args.triplets,
        columns=args.columns,
        format=args.format,
        images=args.images,
        card=args.card,
        license=args.license,
        shard_rows=args.shard_rows,
        overwrite=args.overwrite,
    )
    where = (
        result.files[0] if len(result.files) == 1 else f"{len(result.files)} files in {args.out}"
    )
    dropped = [
        *([f"{result.duplicates:,} duplicates"] if args.unique else ()),
        *([f"{result.outranked:,} that are not their image's best"] if args.best_per_image else ()),
        *([f"{result.without_picture:,} that lack a picture"] if result.without_picture else ()),
    ]
    without = f", without {' and '.join(dropped)}" if dropped else ""
    print(printable(f"wrote {result.written:,} of {result.read:,} rows to {where}{without}"))
    if args.clean or args.exclude or args.top:
        _print_reasons(result)
    return 0


def _print_reasons(result: ExportResult) -> None:
    reasons = {
        "with problems": result.unclean,
        **{f"  {name}": count for name, count in result.problems.items()},
        "with an excluded picture": result.excluded,
        "below --min": result.below_minimum,
        "outside --top": result.below_top,
    }
    if rows := [(reason, f"{count:,}") for reason, count in reasons.items() if count]:
        print()
        print_table(("failed", "rows"), rows)
