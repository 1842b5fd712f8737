"""Do crafted negatives train a better validator? ``python -m bench.crafted_training``.

The ``siglip`` head learns from the same pictures and true captions, for the same steps, with
negatives that are crafted, random, or half of each. It is measured on other pictures, with other
people's negatives. With ``--work``, the same command resumes.
"""

import shutil
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

import capvet
from bench.calibrate import FITTED_IMAGES
from bench.coco import Coco
from bench.corpora import parser_for
from bench.suites import shown
from capvet.cli.terminal import print_table
from capvet.folders.location import Location
from capvet.models.evaluation import intervals
from capvet.models.validators import judge_stored, load_validator
from capvet.negatives.audit import judges
from capvet.negatives.audit.text_features import CaptionFeatures
from capvet.pictures import ImageStore
from capvet.schemas.columns.pairs import RANDOM, SPLITS
from capvet.schemas.results.score_summary import MATCH_THRESHOLD
from capvet.schemas.settings.recipe import DEFAULT_KINDS
from capvet.sources.sugarcrepe import read_sugarcrepe, sugarcrepe_files

#: For each head, the share of the crafted negatives that give way to random ones.
RANDOM_SHARES = {"random": 1, "mixed": 0.5, "crafted": 0}
DIFFERENCES = (("crafted", "random"), ("crafted", "default"), ("mixed", "default"))
SUGARCREPE_IMAGES, VALSE_IMAGES = 200, 250

#: By validator: a figure for each test pair, which is the mean over its seeds.
Outcomes = Mapping[str, np.ndarray]


def of_other_images(images: pd.Series, values: pd.Series) -> np.ndarray:
    """For each row, the value of a random row of another image."""
    draw, names = np.random.default_rng(0), images.to_numpy()
    return np.array([draw.choice(values.to_numpy()[names != name]) for name in names])


def test_pairs(data: Path, coco: Coco) -> pd.DataFrame:
    """A ``caption`` and its ``negative``, of images that the default was not calibrated on."""
    sugar = read_sugarcrepe(sugarcrepe_files(Location.of(data / "sugarcrepe"))).to_pandas()
    plus = pd.read_json(data / "truth/sugarcrepe-plus.jsonl", lines=True)
    valse = pd.read_csv(data / "valse.csv")
    measuring = coco.for_measuring[:SUGARCREPE_IMAGES]
    unseen = sorted(set(valse["image"]) & {*measuring, *coco.for_fitting[FITTED_IMAGES:]})
    sugar = sugar[sugar["image"].isin(measuring)]
    true = sugar.drop_duplicates(["image", "caption"])
    tests = {
        "SugarCrepe": sugar,
        "SugarCrepe++": plus[plus["image"].isin(measuring)],
        "VALSE": valse[valse["image"].isin(unseen[:VALSE_IMAGES])],
        "another picture's": true.assign(negative=of_other_images(true["image"], true["caption"])),
    }
    return pd.concat([rows.assign(test=name) for name, rows in tests.items()], ignore_index=True)


def build_pairs(data: Path, splits: Sequence[Sequence[str]], work: Path) -> None:
    """A pairs folder for each head. They differ only in their negatives' words."""
    lists = tuple(work / f"{name}.txt" for name in SPLITS)
    for file, images in zip(lists, splits, strict=True):
        file.write_text("\n".join(images))
    recipe = capvet.Recipe(
        kinds=tuple(kind for kind in DEFAULT_KINDS if kind != RANDOM),
        split_lists=lists,
        instances=data / "coco/instances_val2017.json",
    )
    captions = data / "coco/captions_val2017.json"
    capvet.build(captions, work / "built", recipe=recipe, scoring=capvet.Scoring(fast=True))
    for name, share in RANDOM_SHARES.items():
        shutil.copytree(work / "built", work / name, dirs_exist_ok=True)
        for shard in (work / name).glob("*.parquet"):
            table = pq.read_table(shard)
            rows = with_random_negatives(table.to_pandas(), share)
            pq.write_table(pa.Table.from_pandas(rows, table.schema, preserve_index=False), shard)


def with_random_negatives(rows: pd.DataFrame, share: float) -> pd.DataFrame:
    """The negatives, and the true captions that they came from, each as heavy as its negatives."""
    false = rows[~rows["label"] & (rows["weight"] > 0)].copy()
    weights = false.groupby("source_id")["weight"].sum()
    true = rows[rows["row_id"].isin(weights.index)]
    replaced = np.random.default_rng(0).random(len(false)) < share
    others = of_other_images(false["image"], false["source_caption"])
    false.loc[replaced, "caption"], false.loc[replaced, "kind"] = others[replaced], RANDOM
    return pd.concat([true.assign(weight=true["row_id"].map(weights)), false]).sort_index()


def matches(model: Path | None, tests: pd.DataFrame, coco: Coco, stored: Path) -> np.ndarray:
    """By picture (its own, then another), by caption (true, then false), and by test pair."""
    if not stored.exists():
        asked = [
            pair
            for image in ("image", "other_image")
            for caption in ("caption", "negative")
            for pair in zip(tests[image], tests[caption], strict=True)
        ]
        distinct, store = sorted(set(asked)), ImageStore(Location.of(coco.folder))
        images, captions = zip(*distinct, strict=True)
        verdicts = judge_stored(load_validator(model), store, images, captions)
        found = dict(zip(distinct, verdicts, strict=True))
        np.save(stored, np.array([found[pair].match for pair in asked]).reshape(2, 2, -1))
    return np.load(stored)


def by_words_alone(taught: pd.DataFrame, tests: pd.DataFrame) -> np.ndarray:
    """The credit of the audit's n-gram judge, once it has learned from the ``taught`` negatives."""
    true = [*taught["source_caption"], *tests["caption"]]
    texts = [*true, *taught["caption"], *tests["negative"]]
    features = CaptionFeatures(texts).features(np.arange(len(texts)))
    learned, tested = np.split(np.arange(len(true)), [len(taught)])
    pairs = (learned, learned + len(true)), (tested, tested + len(true))
    return judges.credit(judges.by_pairs(features, *pairs))


def print_figures(title: str, outcomes: Outcomes, tests: pd.DataFrame, by: str = "test") -> None:
    """Each validator's mean, and the differences, which are paired."""
    images, rows = pd.factorize(tests["image"])[0], []
    for name in tests[by].dropna().unique():
        own = (tests[by] == name).to_numpy()
        cells = [shown(intervals.mean(found[own], images[own])) for found in outcomes.values()]
        for first, second in DIFFERENCES:
            gap = intervals.mean((outcomes[first] - outcomes[second] + 1)[own] / 2, images[own])
            value, low, high = (200 * each - 100 for each in (gap.value, gap.low, gap.high))
            cells.append(f"{value:+.1f} ({low:+.1f} to {high:+.1f})")
        rows.append((name, int(own.sum()), *cells))
    print()
    print_table((title, "pairs", *outcomes, *map(" - ".join, DIFFERENCES)), rows)


def print_at_equal_strictness(found: Outcomes, tests: pd.DataFrame) -> None:
    """Balanced accuracy, each threshold moved to pass as many true captions as the crafted head."""
    balanced = {name: np.zeros(len(tests)) for name in found}
    for own in tests.groupby("test").indices.values():
        failed = (found["crafted"][:, 0, 0, own] < MATCH_THRESHOLD).mean()
        for name, each in found.items():
            true, false = each[:, 0, 0, own], each[:, 0, 1, own]
            threshold = np.quantile(true, failed, axis=1, keepdims=True)
            balanced[name][own] = np.mean([true >= threshold, false < threshold], axis=(0, 1))
    print_figures("balanced, at equal strictness", balanced, tests)


def print_results(found: Outcomes, tests: pd.DataFrame, taught: pd.DataFrame) -> None:
    """``found`` has the `matches` of each validator's seeds."""

    def wins(picture: int) -> Outcomes:
        margins = {name: m[:, picture, 0] - m[:, picture, 1] for name, m in found.items()}
        return {name: judges.credit(each).mean(axis=0) for name, each in margins.items()}

    passed = {name: (m[:, 0] >= MATCH_THRESHOLD).mean(axis=0) for name, m in found.items()}
    balanced = {name: (true + 1 - false) / 2 for name, (true, false) in passed.items()}
    kinds = tests.assign(kind=tests["kind"].where(tests["test"] == "SugarCrepe"))
    print_figures("true caption wins", wins(0), tests)
    print_figures("SugarCrepe, by kind", wins(0), kinds, "kind")
    print_figures("balanced accuracy", balanced, tests)
    print_figures("true captions passed", {name: each[0] for name, each in passed.items()}, tests)
    print_at_equal_strictness(found, tests)
    blind = {"n-grams": by_words_alone(taught, tests)}
    print_figures("wins beside a wrong picture", {**wins(1), **blind}, tests)


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--images", type=int, help="to train and validate on; by default all")
    parser.add_argument("--epochs", type=int, default=5)
    parser.add_argument("--seeds", type=int, default=1)
    parser.add_argument("--work", type=Path, help="keep the pairs, models and matches here")
    args = parser.parse_args()
    coco = Coco.read(args.data)
    tests = test_pairs(args.data, coco)
    names = tests["image"].drop_duplicates()
    others = dict(zip(names, of_other_images(names, names), strict=True))
    tests["other_image"] = tests["image"].map(others)
    fitting = [name for name in coco.for_fitting if name not in others][: args.images]
    cut = len(fitting) * 85 // 100
    with tempfile.TemporaryDirectory() as temporary:
        work = args.work or Path(temporary)
        work.mkdir(parents=True, exist_ok=True)
        build_pairs(args.data, (fitting[:cut], fitting[cut:], list(names)), work)
        found = {"default": [matches(None, tests, coco, work / "default.npy")]}
        for seed in range(args.seeds):
            settings = capvet.ValidatorTraining(epochs=args.epochs, patience=args.epochs, seed=seed)
            for name in RANDOM_SHARES:
                out = work / f"{name}-{seed}"
                done = capvet.train_validator(
                    work / name, out, images=coco.folder, training=settings
                )
                kept = done.curve.best_epoch
                note = f"kept epoch {kept}" if kept else "no epoch beat the default, which it is"
                print(f"{out.name}: {done.splits['train']:,} rows; {note}", flush=True)
                stored = out.with_suffix(".npy")
                found.setdefault(name, []).append(matches(out, tests, coco, stored))
        taught = pd.read_parquet(work / "crafted").query("split == 'train' and not label")
        print(f"{len(taught):,} negatives of {taught['image'].nunique():,} images")
        print_results({name: np.stack(each) for name, each in found.items()}, tests, taught)


if __name__ == "__main__":
    main()
