"""``capvet evaluate``: a validator's figures on known captions, or a scorer's on labels."""

from argparse import ArgumentParser, Namespace

from capvet.api.evaluate import evaluate
from capvet.cli import options
from capvet.cli.flags import with_flags
from capvet.cli.label_figures import print_label_evaluation
from capvet.cli.terminal import print_json, print_table, printable
from capvet.schemas.columns.details import DETAILS_STATUSES, MATCH_DETAILS_COLUMN, SERVED_MODEL_CAN
from capvet.schemas.columns.pairs import SPLITS
from capvet.schemas.results.evaluation import Estimate, Evaluation
from capvet.schemas.results.score_summary import MATCH_THRESHOLD


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "source",
        metavar="PAIRS|LABELS",
        help="a pairs or labels folder, SugarCrepe's files, or a table of image, caption and label",
    )
    parser.add_argument("--json", action="store_true", help="print JSON")
    group = parser.add_argument_group("measuring a validator")
    group.add_argument(
        "--images", metavar="DIR", help="the images' folder (default: the one that built the pairs)"
    )
    group.add_argument("--validator", metavar="NAME|DIR|URL", help="the validator to measure")
    group.add_argument(
        "--details", action="store_true", help="measure match_details, and where the doubt falls"
    )
    options.add_details_model(group)
    group.add_argument(
        "--split",
        choices=(*SPLITS, "all"),
        help="of pairs (default: test) or labels (default: all)",
    )
    group.add_argument("--out", metavar="DIR", help="keep each row's match, and a report")
    group.add_argument("--overwrite", action="store_true", help="replace an evaluation in --out")
    options.add_scoring(parser)
    options.add_reading(parser, keep_columns=False)


def run(args: Namespace) -> int:
    result = evaluate(
        args.source,
        images=args.images,
        validator=args.validator,
        details=args.details,
        details_model=args.details_model,
        precision=args.precision,
        device=args.device,
        split=args.split,
        out=args.out,
        overwrite=args.overwrite,
        reading=options.reading(args),
        scoring=options.scoring(args),
    )
    if args.json:
        print_json(result)
    elif isinstance(result, Evaluation):
        _print_heading(result)
        for show in (_print_probes, _print_kinds, _print_figures, _print_calibration):
            show(result)
    else:
        print_label_evaluation(result)
    return 0


def _print_heading(result: Evaluation) -> None:
    print(
        f"{printable(result.validator)} on {result.rows:,} captions ({result.true_rows:,} true) "
        f"of {result.images:,} image{'s' * (result.images != 1)}"
    )
    value, interval = _percent(result.kind_balanced_accuracy)
    print(f"{value}% right ({interval}), with the kinds counted equally. A coin gets 50%.")
    if result.column == MATCH_DETAILS_COLUMN.name:
        print("The figures are of match_details.")
    if result.skipped:
        print("Left out:", ", ".join(f"{n:,} {why}" for why, n in result.skipped.items()))
    if "unsupported_kind" in result.skipped:
        print(DETAILS_STATUSES["unsupported_kind"], with_flags(SERVED_MODEL_CAN))


def _print_probes(result: Evaluation) -> None:
    if not result.probes:
        return
    print()
    print_table(
        ("image", "kind", "label", result.column, "", "caption"),
        (
            (
                row.image,
                row.kind,
                str(row.label).lower(),
                f"{row.measured:.3f}",
                "" if (row.measured >= MATCH_THRESHOLD) == row.label else "wrong",
                row.caption,
            )
            for row in result.probes
        ),
    )


def _print_figures(result: Evaluation) -> None:
    figures = {
        "accuracy, kinds counted equally": result.kind_balanced_accuracy,
        "balanced accuracy": result.balanced_accuracy,
        "accuracy, rows counted equally": result.accuracy,
        "AUROC": result.auroc,
        "true beats false": result.true_wins,
        "weakest claim is on the false words": result.located,
        "doubts that are on false words": result.doubt_precision,
        "false spans that are doubted": result.doubt_recall,
    }
    print()
    rows = ((name, *_percent(figure)) for name, figure in figures.items() if figure)
    print_table(("figure", "%", "95% interval"), rows)


def _print_kinds(result: Evaluation) -> None:
    print()
    header = ["kind", "rows", "accuracy", "95% interval", "pairs", "true wins", "95% interval"]
    rows = [
        [k.kind, f"{k.rows:,}", *_percent(k.accuracy), f"{k.pairs:,}", *_percent(k.true_wins)]
        for k in result.kinds
    ]
    if result.located:
        header.append("on the false words")
        for row, kind in zip(rows, result.kinds, strict=True):
            row.append(_percent(kind.located)[0])
    print_table(header, rows)


def _print_calibration(result: Evaluation) -> None:
    print(
        f"\nCalibration error {result.calibration_error:.3f}, Brier score {result.brier.value:.3f}"
    )
    print_table(
        (result.column, "rows", "mean match", "share true"),
        (
            (
                f"{b.low:.1f} to {b.high:.1f}",
                f"{b.rows:,}",
                f"{b.mean_match:.2f}",
                f"{b.share_true:.2f}",
            )
            for b in result.calibration
        ),
    )


def _percent(figure: Estimate | None) -> tuple[str, str]:
    if figure is None:
        return "-", "-"
    return f"{100 * figure.value:.1f}", f"{100 * figure.low:.1f} to {100 * figure.high:.1f}"
