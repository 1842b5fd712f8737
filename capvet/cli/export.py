"""``capvet export``: the rows that pass or fail thresholds, as Parquet, CSV or JSON Lines."""

from argparse import ArgumentParser, ArgumentTypeError, Namespace

from capvet.api.export import SHARD_ROWS, export
from capvet.cli.options import comma_list


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("folder", metavar="DIR", help="a folder of scores, pairs or labels")
    parser.add_argument(
        "--out",
        required=True,
        metavar="PATH",
        help="a file that ends in .parquet, .csv or .jsonl, or else a folder for shards",
    )
    rows = parser.add_argument_group("rows", "Without these, every row is written.")
    rows.add_argument(
        "--min",
        type=_threshold,
        action="append",
        default=[],
        metavar="[NAME=]SCORE",
        help="the least ncam_min that passes, or with a NAME such as mean, grammar or match, the "
        "least of that score; may be repeated",
    )
    rows.add_argument("--failing", action="store_true", help="write the rows that do not pass")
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
        "--format", metavar="parquet|csv|jsonl", help="of a folder's shards (default: parquet)"
    )
    files.add_argument(
        "--shard-rows",
        type=int,
        default=SHARD_ROWS,
        metavar="N",
        help=f"the most rows in a folder's shard (default: {SHARD_ROWS:,})",
    )
    files.add_argument("--overwrite", action="store_true", help="replace an earlier export")


def _threshold(text: str) -> tuple[str, float]:
    name, _, score = text.rpartition("=")
    try:
        return name.strip() or "min", float(score)
    except ValueError:
        raise ArgumentTypeError(
            f"'{text}' is not a threshold. Give one such as 0.8 or grammar=0.9."
        ) from None


def run(args: Namespace) -> int:
    result = export(
        args.folder,
        args.out,
        minimum=dict(sorted(args.min)),  # of two for one score, the stricter counts
        failing=args.failing,
        unique=args.unique,
        columns=args.columns,
        format=args.format,
        shard_rows=args.shard_rows,
        overwrite=args.overwrite,
    )
    where = (
        result.files[0] if len(result.files) == 1 else f"{len(result.files)} files in {args.out}"
    )
    dropped = f", without {result.duplicates:,} duplicates" if args.unique else ""
    print(f"wrote {result.written:,} of {result.read:,} rows to {where}{dropped}")
    return 0
