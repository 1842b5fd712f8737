"""Refits the scorer's learned part, and writes it into the package: ``python -m bench.fit``.

Run it after any change to the rules or word lists, whose findings are among its inputs.
"""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from bench.corpora import OWN_DATA, Labelled, corpus, labelled, parser_for, read_csv
from capvet.language.usage import USAGE_FILE
from capvet.ncam.holdout import is_held_out
from capvet.ncam.learned.fit import count_pairs, count_usage, fit_weights
from capvet.ncam.learned.model import Weights
from capvet.schemas.guidelines import GUIDELINES


def extra_labels(data: Path) -> Labelled:
    """More model-labelled captions. None of them is held out.

    A row was judged on one guideline, or on ``all`` that have a learned part.
    """

    def label(row: dict[str, str], name: str) -> float:
        return name in row["violates"].split() if row["judged"] in ("all", name) else np.nan

    rows = read_csv(OWN_DATA / "extra_labels.csv")
    corpora = {name: corpus(data, name) for name in {row["corpus"] for row in rows}}
    return Labelled(
        [corpora[row["corpus"]][int(row["record"]) - 1] for row in rows],
        np.array([[label(row, name) for row in rows] for name in GUIDELINES], float),
    )


def write_usage(data: Path) -> None:
    """Counts words outside the labelled captions, whose words must look as new as any others."""
    known = {caption.strip() for caption in labelled(data, ("tuning", "held-out")).captions}

    def unlabelled(*names: str) -> list[str]:
        captions = {caption.strip() for name in names for caption in corpus(data, name)} - known
        return [caption for caption in captions if not is_held_out(caption)]

    descriptions, edited = unlabelled("coco", "flickr8k", "long"), unlabelled("conceptual")
    np.savez_compressed(
        USAGE_FILE,
        descriptions=count_usage(descriptions),
        web=count_usage(edited + unlabelled("web_10k")),
        pairs=count_pairs(descriptions + edited),
    )


def fit(data: Path, parts: Sequence[str]) -> Weights:
    """The weights for ``parts`` of the labelled captions, together with the extra ones."""
    sets = (labelled(data, parts), extra := extra_labels(data))
    captions = [caption for each in sets for caption in each.captions]
    is_extra = np.arange(len(captions)) >= len(captions) - len(extra.captions)
    return fit_weights(captions, np.hstack([each.violations for each in sets]), is_extra)


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument(
        "--all",
        action="store_true",
        help="also fit on the held-out captions, after which bench.quality measures nothing",
    )
    args = parser.parse_args()
    write_usage(args.data)
    fit(args.data, ("tuning", "held-out") if args.all else ("tuning",)).save()


if __name__ == "__main__":
    main()
