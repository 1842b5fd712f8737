"""Each figure in int8 and bfloat16, beside float32: ``python -m bench.precisions [--device D]``.

`match` is measured on the four suites and on SugarCrepe, and `match_details` on SugarCrepe. The
figures are those of ``capvet evaluate``. A second run reads the cache.
"""

import dataclasses
import tempfile
from collections.abc import Iterator, Mapping
from pathlib import Path

import numpy as np

from bench.coco import Coco
from bench.corpora import parser_for
from bench.suites import PAPER, build_suite, sugarcrepe
from capvet.cli.terminal import print_table
from capvet.folders.location import Location
from capvet.models.backends.backend import Backend
from capvet.models.details.loading import with_details
from capvet.models.evaluation.measure import judge_trials, measure
from capvet.models.evaluation.trials import Trials
from capvet.models.validators import load_validator
from capvet.pictures import ImageStore
from capvet.schemas.results.score_summary import MATCH_THRESHOLD

FIGURES = {
    "balanced accuracy": "balanced_accuracy",
    "AUROC": "auroc",
    "true beats false": "true_wins",
    "edit located": "located",
}
#: By the name of the rows, and the column that is measured.
Judged = dict[tuple[str, str], Trials]


def judged(sets: Mapping[str, Trials], backend: Backend, store: ImageStore) -> Judged:
    match = load_validator(None, backend)
    found = {(name, "match"): judge_trials(rows, match, store) for name, rows in sets.items()}
    if "SugarCrepe" not in sets:
        return found
    both = judge_trials(sets["SugarCrepe"], with_details(match, None, backend), store)
    return found | {("SugarCrepe", "match_details"): both}


def figure_rows(results: Mapping[str, Judged]) -> Iterator[tuple[object, ...]]:
    for key in results["float32"]:
        measured = [dataclasses.asdict(measure(each[key], "")) for each in results.values()]
        for title, name in FIGURES.items():
            if measured[0][name] is not None:
                exact, *others = (100 * each[name]["value"] for each in measured)
                yield *key, title, f"{exact:.1f}", *(f"{each - exact:+.1f}" for each in others)


def gap_rows(results: Mapping[str, Judged]) -> Iterator[tuple[object, ...]]:
    for column in dict.fromkeys(column for _, column in results["float32"]):
        values = {
            name: np.concatenate([t.rows[c].to_numpy() for (_, c), t in own.items() if c == column])
            for name, own in results.items()
        }
        exact = values.pop("float32")
        for name, found in values.items():
            gaps = abs(found - exact)
            crossed = ((found >= MATCH_THRESHOLD) != (exact >= MATCH_THRESHOLD)).sum()
            mean, most = np.nanmean(gaps), np.nanmax(gaps)
            yield column, name, len(gaps), f"{mean:.4f}", f"{most:.3f}", crossed


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--device", default="cpu", help="for bfloat16; the others are on the CPU")
    parser.add_argument("--images", type=int, default=60, help="of COCO's, for SugarCrepe")
    parser.add_argument("--suites", nargs="*", choices=PAPER, default=list(PAPER))
    parser.add_argument("--suites-only", action="store_true", help="leave out the slow details")
    parser.add_argument("--precisions", nargs="+", default=["bfloat16", "int8"])
    args = parser.parse_args()
    coco = Coco.read(args.data)
    images, store = coco.for_measuring[: args.images], ImageStore(Location.of(coco.folder))
    with tempfile.TemporaryDirectory() as temporary:
        work = Path(temporary)
        sets = {} if args.suites_only else {"SugarCrepe": sugarcrepe(args.data, images, work)}
        sets |= {name: build_suite(name, args.data, coco, images, work) for name in args.suites}
    results = {
        name: judged(sets, Backend(args.device if name == "bfloat16" else "cpu", name), store)
        for name in ("float32", *args.precisions)
    }
    print_table(("rows", "column", "figure", *results), figure_rows(results))
    print()
    header = ("column", "precision", "captions", "mean gap", "largest", "cross 0.5")
    print_table(header, gap_rows(results))


if __name__ == "__main__":
    main()
