"""How well the built-in scorer finds violations: ``python -m bench.quality``.

A violation is a label of 70 or less, and is found by a score of 0.75 or less. Labels of 80 are
left out. The captions are the held-out ones, on which nothing was tuned or fitted.
"""

from statistics import mean

from bench.corpora import agreement, labelled, parser_for
from capvet.cli.terminal import print_table
from capvet.ncam import Scorer


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--part", choices=("held-out", "tuning"), default="held-out")
    parser.add_argument("--tagger", default="builtin")
    args = parser.parse_args()
    truth = labelled(args.data, [args.part])
    results = agreement(Scorer(tagger=args.tagger).score(truth.captions), truth)
    print(f"{len(truth.captions):,} model-labelled captions, {args.part}\n")
    print_table(
        ("guideline", "violations", "precision", "recall", "F1"),
        [(name, count, *(f"{x:.2f}" for x in rest)) for name, (count, *rest) in results.items()],
    )
    print(f"\nmean F1 {mean(result.f1 for result in results.values()):.3f}")


if __name__ == "__main__":
    main()
