"""``capvet train compliance``, ``validator`` and ``details``."""

import dataclasses
from argparse import ArgumentParser, Namespace
from typing import Any

from capvet.api.train import train_compliance, train_validator
from capvet.api.train_details import train_details
from capvet.cli import options
from capvet.cli.label_figures import print_label_evaluation
from capvet.cli.terminal import print_json, print_table, printable
from capvet.schemas.results.training_summary import (
    ComplianceSummary,
    DetailsSummary,
    ValidatorSummary,
)
from capvet.schemas.settings.training import (
    ARCHITECTURES,
    COMPLIANCE_PRESETS,
    PAPER_MODELS,
    ComplianceTraining,
    ValidatorTraining,
)


def add_arguments(parser: ArgumentParser) -> None:
    trainers = parser.add_subparsers(
        title="models", metavar="compliance|validator|details", required=True
    )
    for name, purpose, add in (
        (
            "compliance",
            "Train a scorer on labels, for --model.",
            _add_compliance,
        ),
        ("validator", "Train a judge of truth on pairs, for --validator.", _add_validator),
        ("details", "Calibrate the detail check, for --details-model.", _add_details),
    ):
        trainer = trainers.add_parser(name, help=purpose, description=purpose)
        trainer.add_argument("--out", required=True, metavar="DIR", help="the model's folder")
        add(trainer)
        trainer.add_argument(
            "--overwrite", action="store_true", help="train afresh, in place of resuming"
        )
        trainer.add_argument("--json", action="store_true", help="print the figures as JSON")


def run(args: Namespace) -> int:
    summary = args.train(args)
    if args.json:
        print_json(summary)
    else:
        args.show(summary, printable(args.out))
    return 0


def _add_compliance(parser: ArgumentParser) -> None:
    parser.add_argument("labels", metavar="LABELS", help="a folder from `capvet label`")
    parser.add_argument(
        "--preset",
        choices=COMPLIANCE_PRESETS,
        help="encoder fine-tunes the text model; default trains ten networks that correct the "
        "built-in scorer; paper gives them Shrestha's features and shapes",
    )
    parser.add_argument(
        "--encoder",
        metavar="NAME|DIR",
        help="with --preset encoder, a BERT or text model to start from (default: capvet's own)",
    )
    parser.add_argument(
        "--learning-rate",
        type=float,
        metavar="RATE",
        help="with --preset encoder, the highest step size (default: by what it starts from)",
    )
    parser.add_argument(
        "--epochs",
        type=int,
        metavar="N",
        help="passes over the training split (default: 4 for encoder, and otherwise 50)",
    )
    _add_numbers(
        parser,
        ComplianceTraining(),
        tune="further network shapes to try for each guideline, by Bayesian search",
        seed="decides the starting weights and the order of the rows",
    )
    options.add_scoring(parser, model=False)
    parser.set_defaults(train=_train_compliance, show=_show_compliance)


def _add_validator(parser: ArgumentParser) -> None:
    parser.add_argument("pairs", metavar="PAIRS", help="a folder from `capvet build`")
    parser.add_argument(
        "--images", metavar="DIR", help="the folder of the images (default: the build's)"
    )
    parser.add_argument("--arch", choices=ARCHITECTURES, help="the architecture (default: siglip)")
    parser.add_argument(
        "--encoder", metavar="NAME|DIR", help="the frozen SigLIP (default: the default validator's)"
    )
    _add_numbers(
        parser,
        ValidatorTraining(),
        epochs="at most this many passes over the training split",
        patience="stop after this many epochs without a lower validation loss",
        batch_size="pairs per step",
        seed="decides the starting weights and the order of the rows",
    )
    parser.add_argument(
        "--learning-rate",
        type=float,
        metavar="RATE",
        help="the optimiser's step size (default: the architecture's own)",
    )
    paper = parser.add_argument_group("with --arch paper")
    paper.add_argument(
        "--preset", choices=PAPER_MODELS, help="one of McCaffrey and Karakozis's four models"
    )
    paper.add_argument(
        "--vgg", metavar="FILE", help="VGG-16's weights (default: use SigLIP's patch grid)"
    )
    paper.add_argument(
        "--glove", metavar="FILE", help="GloVe's vectors, as text (default: learn an embedding)"
    )
    options.add_device(parser)
    parser.set_defaults(train=_train_validator, show=_show_validator)


def _add_details(parser: ArgumentParser) -> None:
    parser.add_argument(
        "labelled",
        nargs="+",
        metavar="PAIRS",
        help="a pairs folder, a labels folder with truth labels, or a table as for `evaluate`",
    )
    parser.add_argument(
        "--images", metavar="DIR", help="the folder of the images (default: the folders' own)"
    )
    parser.add_argument(
        "--validator",
        metavar="NAME|DIR|URL",
        help="what gives match; a URL is asked the claims too",
    )
    options.add_details_model(parser)
    parser.add_argument(
        "--max-images",
        type=int,
        default=500,
        metavar="N",
        help="use the captions of this many images of each source (default: 500)",
    )
    parser.add_argument(
        "--from-scratch", action="store_true", help="do not start from the present calibration"
    )
    options.add_device(parser)
    parser.set_defaults(train=_train_details, show=_show_details)


def _add_numbers(parser: ArgumentParser, defaults: object, **meanings: str) -> None:
    for name, meaning in meanings.items():
        parser.add_argument(
            f"--{name.replace('_', '-')}",
            type=int,
            metavar="N",
            help=f"{meaning} (default: {getattr(defaults, name)})",
        )


def _given(args: Namespace, settings: type) -> dict[str, Any]:
    """The fields of ``settings`` whose flags were given."""
    values = {field.name: getattr(args, field.name) for field in dataclasses.fields(settings)}
    return {name: value for name, value in values.items() if value is not None}


def _train_compliance(args: Namespace) -> ComplianceSummary:
    return train_compliance(
        args.labels,
        args.out,
        training=ComplianceTraining(**_given(args, ComplianceTraining)),
        scoring=options.scoring(args),
        overwrite=args.overwrite,
    )


def _train_validator(args: Namespace) -> ValidatorSummary:
    return train_validator(
        args.pairs,
        args.out,
        images=args.images,
        training=ValidatorTraining(**_given(args, ValidatorTraining)),
        overwrite=args.overwrite,
    )


def _train_details(args: Namespace) -> DetailsSummary:
    return train_details(
        args.labelled,
        args.out,
        images=args.images,
        validator=args.validator,
        details_model=args.details_model,
        max_images=args.max_images,
        from_scratch=args.from_scratch,
        device=args.device,
        precision=args.precision,
        overwrite=args.overwrite,
    )


def _show_compliance(summary: ComplianceSummary, out: str) -> None:
    sizes = summary.splits
    print(f"Trained on {sizes['train']:,} captions and validated on {sizes['validation']:,}.")
    print("On the test split:\n")
    print_label_evaluation(summary.test)
    print()
    for name, guideline in summary.guidelines.items():
        if guideline.fallback:
            print(f"{name} keeps the built-in scorer: {guideline.fallback}.")
    if summary.curve and not summary.curve.best_epoch:
        print("Training did not lower the validation loss, so the starting weights were kept.")
    where = "report is _report.html there" if summary.curve else f"plots are in {out}/_plots"
    print(f"Score with --model {out}. Its {where}.")


def _show_validator(summary: ValidatorSummary, out: str) -> None:
    curve = summary.curve
    print(f"Trained on {summary.splits['train']:,} pairs for {len(curve.training_loss)} epochs.")
    if summary.skipped:
        print(
            f"Left out {summary.skipped:,} pairs that lack a readable image, a caption or weight."
        )
    if curve.best_epoch:
        print(f"Kept epoch {curve.best_epoch}. Its accuracy at 0.5 on the validation split:\n")
    else:
        print("No epoch beat the default validator, so it is kept. On the validation split:\n")
    rows = [
        (name, f"{kind.pairs:,}", f"{kind.accuracy:.1%}", f"{kind.baseline or 0:.1%}")
        for name, kind in summary.kinds.items()
    ]
    width = 3 if any(kind.baseline is None for kind in summary.kinds.values()) else 4
    print_table(("kind", "pairs", "trained", "default")[:width], [row[:width] for row in rows])
    print(f"\nUse it with --validator {out}. `capvet evaluate` measures it on the test split.")


def _show_details(summary: DetailsSummary, out: str) -> None:
    print(f"Fitted to {summary.captions:,} captions of {summary.images:,} pictures.")
    if summary.skipped:
        print(
            f"Left out {summary.skipped:,} that are about another picture, make no claim, "
            "or lack a picture that can be read."
        )
    print("Cross-validated by picture, before and after:\n")

    def change(before: float | None, after: float | None, form: str) -> str:
        return "-" if before is None or after is None else f"{before:{form}} to {after:{form}}"

    rows = [
        (
            printable(name),
            *(f"{each.true:,}", f"{each.false:,}"),
            change(each.before.true_kept, each.after.true_kept, ".0%"),
            change(each.before.false_caught, each.after.false_caught, ".0%"),
            change(each.before.auroc, each.after.auroc, ".2f"),
        )
        for name, each in summary.corpora.items()
    ]
    print_table(("source", "true", "false", "true kept", "false caught", "AUROC"), rows)
    before, after = summary.balanced_accuracies
    if before is not None and after is not None and after <= before:
        print("\nOn these captions it is no better than the calibration before it.")
    print(f"\nUse it with --details --details-model {out}.")
