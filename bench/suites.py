"""The default validator on the four suites: ``python -m bench.suites [--images N]``.

The suites are built by ``capvet build`` from COCO images that nothing was fitted on. A first run
encodes for some minutes, and later ones read the cache.
"""

import argparse
import json
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np
from scipy.stats import kendalltau
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics import roc_curve

from bench.calibrate import FITTED_IMAGES, sentences
from bench.coco import Coco
from bench.raw_siglip import RawSiglip
from capvet import Recipe, Scoring, build
from capvet.cli.terminal import print_table
from capvet.folders.location import Location
from capvet.models.backends.backend import Backend
from capvet.models.evaluation import trials
from capvet.models.evaluation.measure import judge_trials, measure
from capvet.models.pretrained.siglip.config import DEFAULT_MODEL
from capvet.models.pretrained.siglip.encoder import load_encoder
from capvet.models.validators import Validator, judge_stored, load_validator
from capvet.models.validators.calibrated import prompt
from capvet.pictures import ImageStore
from capvet.schemas.results.evaluation import Estimate, Evaluation
from capvet.schemas.settings.precision import PRECISIONS
from capvet.sources.sugarcrepe import sugarcrepe_files

#: McCaffrey and Karakozis's best plain accuracy on each suite.
PAPER = {"simple": 88.6, "irrelevant": 86.1, "concatenated": 69.3, "object-class": 65.0}
CANDIDATES_PER_IMAGE = 10


def build_suite(
    suite: str, data: Path, coco: Coco, images: Sequence[str], work: Path
) -> trials.Trials:
    corpus = coco.write_corpus(images, work / "captions.jsonl")
    boxes = data / "coco/instances_val2017.json" if suite == "object-class" else None
    build(
        corpus,
        work / suite,
        recipe=Recipe(suite=suite, instances=boxes),
        scoring=Scoring(fast=True),
    )
    return trials.from_pairs(Location.of(work / suite), "all")


def sugarcrepe(data: Path, images: Sequence[str], work: Path) -> trials.Trials:
    """SugarCrepe's items for ``images``."""
    for file in (data / "sugarcrepe").glob("*.json"):
        items = json.loads(file.read_bytes()).items()
        kept = {key: item for key, item in items if item["filename"] in images}
        (work / file.name).write_text(json.dumps(kept))
    return trials.from_sugarcrepe(sugarcrepe_files(Location.of(work)))


def best_threshold(model: str, coco: Coco) -> float:
    """The logit that best parts true captions from false ones on the calibration's images."""
    encoder, images = load_encoder(model), coco.for_fitting[:FITTED_IMAGES]
    claims = sentences(coco, images)
    seen = encoder.images([(coco.folder / name).read_bytes() for name in images])
    texts = encoder.texts(list(map(prompt, claims.texts)))
    cosines = np.stack([i.vector for i in seen]) @ np.stack([t.vector for t in texts]).T
    false, true, logits = roc_curve(claims.truth.ravel(), encoder.own_logit(cosines).ravel())
    return float(logits[np.argmax(true - false)])


def order_among_poor(validator: Validator, coco: Coco, images: Sequence[str]) -> float:
    """Kendall's tau-c between match and word overlap with the image's own captions.

    It stands in for people's ratings of other images' captions, half of which are drawn at
    random and half from the tenth that overlap most.
    """
    texts = [coco.captions[name][0] for name in images]
    words = TfidfVectorizer(stop_words="english")
    own = words.fit_transform(" ".join(coco.captions[name]) for name in images)
    overlap = (own @ words.transform(texts).T).toarray()
    draw, pairs = np.random.default_rng(0), []
    for at, row in enumerate(overlap):
        others = [other for other in np.argsort(-row, kind="stable") if other != at]
        for pool in (others, others[: len(others) // 10 + 1]):
            pairs += [(at, other) for other in draw.choice(pool, CANDIDATES_PER_IMAGE // 2)]
    names, captions = [images[at] for at, _ in pairs], [texts[other] for _, other in pairs]
    found = judge_stored(validator, ImageStore(Location.of(coco.folder)), names, captions)
    matches = [verdict.match for verdict in found]
    return float(kendalltau(matches, [overlap[pair] for pair in pairs], variant="c").statistic)


def evaluations(
    chosen: trials.Trials, validators: Mapping[str, Validator], coco: Coco
) -> Iterator[Evaluation]:
    store = ImageStore(Location.of(coco.folder))
    return (measure(judge_trials(chosen, v, store), name) for name, v in validators.items())


def shown(figure: Estimate | None) -> str:
    if figure is None:
        return "-"
    return f"{100 * figure.value:.1f} ({100 * figure.low:.1f} to {100 * figure.high:.1f})"


def print_suites(suites: Mapping[str, Sequence[Evaluation]]) -> None:
    print_table(
        ("suite", "rows", "paper", "validator", "balanced", "plain", "AUROC", "calibration error"),
        (
            (
                *(suite, found.rows, PAPER[suite], found.validator),
                *map(shown, (found.balanced_accuracy, found.accuracy, found.auroc)),
                f"{found.calibration_error:.3f}" if found.validator == "default" else "-",
            )
            for suite, results in suites.items()
            for found in results
        ),
    )


def print_sugarcrepe(results: Sequence[Evaluation]) -> None:
    kinds = zip(*([kind for kind in found.kinds if kind.pairs] for found in results), strict=True)
    rows = [(same[0].kind, same[0].pairs, *(shown(k.true_wins) for k in same)) for same in kinds]
    total = ("all", results[0].pairs, *(shown(found.true_wins) for found in results))
    print_table(("SugarCrepe", "pairs", *(found.validator for found in results)), [*rows, total])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    parser.add_argument("--images", type=int, default=200, help="how many to measure on")
    parser.add_argument("--raw", default=DEFAULT_MODEL, help="the raw baseline's model, or none")
    parser.add_argument("--parts", nargs="+", default=["suites", "sugarcrepe", "order"])
    parser.add_argument("--precision", choices=PRECISIONS)
    args = parser.parse_args()
    coco = Coco.read(args.data)
    images = coco.for_measuring[: args.images]
    ranked = validators = {"default": load_validator(None, Backend(precision=args.precision))}
    if args.raw != "none":
        threshold = best_threshold(args.raw, coco)
        ranked = ranked | {"raw": RawSiglip(args.raw)}
        validators = ranked | {f"raw at {threshold:.1f}": RawSiglip(args.raw, threshold)}
    with tempfile.TemporaryDirectory() as temporary:
        work = Path(temporary)
        if "suites" in args.parts:
            built = {suite: build_suite(suite, args.data, coco, images, work) for suite in PAPER}
            print_suites({s: list(evaluations(built[s], validators, coco)) for s in built})
        if "sugarcrepe" in args.parts:
            print_sugarcrepe(list(evaluations(sugarcrepe(args.data, images, work), ranked, coco)))
    if "order" in args.parts:
        taus = (
            (name, f"{100 * order_among_poor(v, coco, images):.1f}") for name, v in ranked.items()
        )
        print_table(("validator", "tau-c among poor captions"), taus)


if __name__ == "__main__":
    main()
