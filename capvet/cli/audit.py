"""``capvet audit``: how well judges that never see an image do on a dataset."""

import dataclasses
from argparse import ArgumentParser, Namespace

from capvet.api.audit import audit
from capvet.cli import options
from capvet.cli.terminal import print_json, print_table, printable
from capvet.schemas.results.evaluation import Estimate
from capvet.schemas.results.pair_summary import JUDGES, OVERALL, Audit, KindAudit

_PROTOCOLS = {
    "splits": "trained on the train split and tested on the others",
    "folds": "cross-validated by image",
}


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "dataset",
        metavar="DIR|FILE",
        help="a folder from `capvet build`, SugarCrepe's files, or a table of caption and negative",
    )
    parser.add_argument("--json", action="store_true", help="print the figures as JSON")
    parser.add_argument("--negative-column", metavar="NAME", help="a table's false captions")
    parser.add_argument(
        "--language-model",
        metavar="NAME",
        help="a further judge: a model of the GPT-2 family, such as gpt2, or its folder",
    )
    parser.add_argument(
        "--images",
        metavar="DIR",
        help="the pictures, so that copies count as one (default: those of the build)",
    )
    options.add_reading(parser, keep_columns=False)
    options.add_device(parser)


def run(args: Namespace) -> int:
    found = audit(
        args.dataset,
        negative_column=args.negative_column,
        reading=options.reading(args),
        language_model=args.language_model,
        images=args.images,
        device=args.device,
        precision=args.precision,
    )
    if args.json:
        kinds = [
            dataclasses.asdict(kind) | {"verdict": kind.verdict, "more_pairs": kind.more_pairs}
            for kind in found.kinds
        ]
        verdicts = {"kinds": kinds, "verdict": found.verdict, "trusted": found.trusted}
        print_json(dataclasses.asdict(found) | verdicts)
        return 0
    print_table(
        ("kind", "negatives", "duplicates", "also true", "judged"),
        (
            (k.kind, *(f"{n:,}" for n in (k.rows, k.duplicates, k.contradictions, k.judged)))
            for k in found.kinds
        ),
    )
    if judged := [kind for kind in found.kinds if kind.judges]:
        print(f"\nBlind accuracy in percent (95% interval), {_PROTOCOLS[found.protocol]}:")
        names = [name for name in JUDGES if all(name in kind.judges for kind in judged)]
        print_table(
            ("kind", *names),
            ((k.kind, *(interval(k.judges[name]) for name in names)) for k in judged),
        )
    print()
    print_verdict(found)
    return 0


def interval(estimate: Estimate) -> str:
    """An accuracy in percent, with its interval."""
    return f"{100 * estimate.value:.0f} ({100 * estimate.low:.0f}-{100 * estimate.high:.0f})"


def print_verdict(found: Audit) -> None:
    """What the figures come to, in a few lines."""
    kinds = [kind for kind in found.kinds if kind.kind != OVERALL]
    if found.weighted is not None:
        print(f"blind accuracy on single captions, by weight: {interval(found.weighted)}")
    print(f"images in more than one split: {found.shared_images:,}")
    if contradictions := sum(kind.contradictions for kind in kinds):
        print(f"negatives that are also true captions of their image: {contradictions:,}")
    for kind in found.kinds:
        if kind.leaks:
            print(f"leak: {printable(kind.kind)} is given away by {', '.join(kind.leaks)}")
    if clear := [printable(kind.kind) for kind in kinds if kind.verdict == "clear"]:
        print(f"no leak: {', '.join(clear)}")
    unsure = [kind for kind in kinds if kind.verdict == "unsure"]
    for kind in unsure:
        print(f"not settled: {printable(kind.kind)}, {_wanting(kind)}")
    sample = ", on a sample of the images" if found.sampled else ""
    if found.verdict == "clear":
        print(f"Every blind judge is within 40-60%{sample}. Chance is 50%.")
    elif unsure:
        print(f"A leak is not ruled out in {len(unsure)} of {len(kinds)} kinds{sample}.")
    elif kinds and found.verdict == "unsure":
        print(f"A leak is not ruled out in the kinds taken together{sample}.")


def _wanting(kind: KindAudit) -> str:
    if kind.more_pairs is None:
        return "as a judge is right at the limit of 40 or 60%"
    return f"which needs about {kind.more_pairs:,} more judged pairs, and has {kind.judged:,}"
