"""How ``ncam_min`` ranks real sites' alt texts, beside word count: ``python -m bench.alt_text``.

The ratings are model-labelled from the text alone, from 1 (a file name or placeholder) to 5 (a
full description). They stand in for ratings by people, and nothing is fitted on them.
"""

from pathlib import Path

import numpy as np
from scipy.stats import spearmanr

from bench.corpora import OWN_DATA, corpus, parser_for, read_csv
from capvet.cli.terminal import print_table
from capvet.ncam import Scorer

SAMPLES = {"drawn from all": ("any",), "five words or more": ("long",), "both": ("any", "long")}


def correlations(data: Path, samples: tuple[str, ...]) -> tuple[int, float, float]:
    """The number of texts that have scores, and Spearman's rho for ``ncam_min`` and word count."""
    alts = corpus(data, "site_alts")
    rated = [row for row in read_csv(OWN_DATA / "alt_ratings.csv") if row["sample"] in samples]
    texts = [alts[int(row["line"]) - 1] for row in rated]
    ratings = np.array([int(row["rating"]) for row in rated])
    scores = Scorer().score(texts)["ncam_min"].to_numpy()
    words = np.array([len(text.split()) for text in texts])
    scored = ~np.isnan(scores)
    ours, counting = (
        spearmanr(each[scored], ratings[scored]).statistic for each in (scores, words)
    )
    return int(scored.sum()), ours, counting


def main() -> None:
    data = parser_for(__doc__).parse_args().data
    results = {name: correlations(data, samples) for name, samples in SAMPLES.items()}
    print_table(
        ("sample", "texts", "ncam_min", "word count"),
        [(name, n, f"{ours:.2f}", f"{words:.2f}") for name, (n, ours, words) in results.items()],
    )


if __name__ == "__main__":
    main()
