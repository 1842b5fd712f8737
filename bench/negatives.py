"""Are the negatives invisible to a blind judge, and false? ``python -m bench.negatives``.

The judge here shares no code with the one that ``capvet build`` balances against, nor with the
audit's: it is scikit-learn's logistic regression over word n-grams and ordered word pairs.
"""

import itertools
import json
import random
import re
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.feature_extraction import FeatureHasher
from sklearn.linear_model import LogisticRegression

import capvet
from bench.corpora import parser_for
from capvet.cli.terminal import print_table
from capvet.negatives.block import Record, choose_positives
from capvet.negatives.kinds import kind_named
from capvet.negatives.pairing import make_pairs
from capvet.negatives.survey import Survey
from capvet.negatives.tables import load_tables
from capvet.schemas.pairs import CRAFTED_KINDS
from capvet.schemas.recipe import DEFAULT_KINDS, Recipe

CORPORA = {"flickr8k": "flickr8k/Flickr8k.token.txt", "coco": "coco/captions_val2017.json"}
COLUMNS = ["image", "split", "kind", "caption", "source_caption", "edits", "weight", "label"]


def built(source: Path, out: Path, recipe: Recipe) -> pd.DataFrame:
    """The rows of a build. A folder that holds them already is used as it is."""
    capvet.build(source, out, recipe=recipe)
    return pd.read_parquet(out, columns=COLUMNS)


def features(text: str) -> set[str]:
    words = re.findall(r"\w+", text.lower())
    padded = ["<", *words, ">"]
    ngrams = (" ".join(padded[i : i + n]) for n in (1, 2, 3) for i in range(len(padded) - n + 1))
    return {*ngrams, *map("|".join, itertools.combinations(words, 2))}


def contrasts(pairs: pd.DataFrame) -> sparse.csr_matrix:
    def signed(true: set[str], false: set[str]) -> list[tuple[str, int]]:
        return [(name, 1 if name in true else -1) for name in true ^ false]

    sides = (map(features, pairs[name]) for name in ("source_caption", "caption"))
    return FeatureHasher(2**20, input_type="pair").transform(map(signed, *sides))


def credits(train: sparse.csr_matrix, test: sparse.csr_matrix) -> np.ndarray:
    signs = np.resize([1.0, -1.0], train.shape[0])
    model = LogisticRegression(fit_intercept=False, solver="liblinear", random_state=0)
    model.fit(sparse.diags(signs) @ train, signs)
    return (np.sign(model.decision_function(test)) + 1) / 2


def blind_accuracies(pairs: pd.DataFrame) -> dict[str, tuple[int, float, float]]:
    """By kind: the held-out pairs, and the accuracy of a judge of all kinds and of that one."""
    rows, train, kinds = (
        contrasts(pairs),
        (pairs.split == "train").to_numpy(),
        pairs.kind.to_numpy(),
    )
    joint = credits(rows[train], rows[~train])
    found = {}
    for kind in dict.fromkeys([*(k for k in CRAFTED_KINDS if k in kinds), *kinds]):
        own = kinds == kind
        alone = credits(rows[own & train], rows[own & ~train])
        found[kind] = len(alone), joint[own[~train]].mean(), alone.mean()
    by_kind = np.average(
        [alone for *_, alone in found.values()], weights=[n for n, *_ in found.values()]
    )
    return found | {"all": (len(joint), joint.mean(), by_kind)}


def unbalanced(rows: pd.DataFrame) -> pd.DataFrame:
    """The baseline: for each caption and kind, any one of the edits that are proposed."""
    tables, draw = load_tables(), random.Random(0)
    true = rows[rows.label]
    records = list(map(Record, true.image, true.caption, true.split))
    survey = Survey(choose_positives(records, {}, Recipe(), tables), tables)
    made = []
    for kind in DEFAULT_KINDS[1:]:
        for site, own in itertools.groupby(kind_named(kind).find(survey), lambda each: each.site):
            caption, _ = site.caption.edited(draw.choice(list(own)).changes)
            made.append((site.positive.split, kind, caption, site.caption.text))
    return pd.DataFrame(made, columns=["split", "kind", "caption", "source_caption"])


def percent(share: float) -> str:
    return f"{100 * share:.1f}"


def blind(data: Path, work: Path, seed: int) -> None:
    for name, file in CORPORA.items():
        rows = built(data / file, work / name, Recipe(seed=seed))
        crafted = rows[rows.kind.isin(CRAFTED_KINDS)]
        ours, baseline = blind_accuracies(crafted), blind_accuracies(unbalanced(rows))
        audit = capvet.audit(work / name)
        fluency = {line.kind: line.judges["fluency"].value for line in audit.kinds}
        fluency["all"] = fluency["overall"]
        print(f"\n{name}: {len(crafted) / rows.label.sum():.2f} crafted negatives per positive")
        print_table(
            ("kind", "held out", "one judge", "a judge a kind", "fluency", "unbalanced"),
            (
                (kind, count, *map(percent, (joint, alone, fluency[kind], baseline[kind][1])))
                for kind, (count, joint, alone) in ours.items()
            ),
        )
        print(f"single captions, by weight: {percent(audit.weighted.value)}")


def sugarcrepe(data: Path, work: Path, seed: int) -> None:
    pairs = pd.DataFrame(
        (file.stem, item["filename"], item["caption"], item["negative_caption"])
        for file in sorted((data / "sugarcrepe").glob("*.json"))
        for item in json.loads(file.read_text()).values()
    ).set_axis(["kind", "image", "source_caption", "caption"], axis=1)
    train = pairs.image.drop_duplicates().sample(frac=0.7, random_state=seed)
    pairs["split"] = np.where(pairs.image.isin(train), "train", "test")
    print("\nSugarCrepe, split 70:30 by image")
    print_table(
        ("kind", "held out", "one judge", "a judge a kind"),
        ((kind, n, percent(a), percent(b)) for kind, (n, a, b) in blind_accuracies(pairs).items()),
    )


def class_swaps(rows: pd.DataFrame, instances: Path) -> Iterator[tuple[bool, bool | None]]:
    """For each object swap that brings in a class: is it absent, and of the old supercategory?"""
    coco = json.loads(instances.read_text())
    files = {image["id"]: image["file_name"] for image in coco["images"]}
    present = {(files[box["image_id"]], box["category_id"]) for box in coco["annotations"]}
    classes = {c["name"] + end: c for c in coco["categories"] for end in ("es", "s", "")}
    for row in rows[rows.kind == "object"].itertuples():
        for edit in row.edits:
            if new := classes.get(edit["new"].lower()):
                old = classes.get(edit["old"].lower())
                yield (
                    (row.image, new["id"]) not in present,
                    old and old["supercategory"] == new["supercategory"],
                )


def boxes(data: Path, work: Path, seed: int) -> None:
    rows = built(data / CORPORA["coco"], work / "coco", Recipe(seed=seed))
    absent, alike = zip(*class_swaps(rows, data / "coco/instances_val2017.json"), strict=True)
    alike = [same for same in alike if same is not None]
    print(f"\nCOCO, built without --instances: {len(absent):,} object swaps bring in a class")
    print(f"absent by COCO's boxes: {percent(np.mean(absent))}%")
    print(f"of {len(alike):,} from a class, within its supercategory: {percent(np.mean(alike))}%")


def referit(data: Path, work: Path, seed: int) -> None:
    """Half of each image's expressions are hidden, to show what is true beyond the known ones."""
    source, recipe = data / "referit/referit_query_trainval.json", Recipe(suite="simple", seed=seed)
    true = built(source, work / "referit", recipe).query("label").sample(frac=1, random_state=seed)
    hide = true.groupby("image").cumcount() % 2 == 1
    shown, hidden = (list(zip(t.image, t.caption, strict=True)) for t in (true[~hide], true[hide]))
    pairing = make_pairs([Record(*row) for row in shown], recipe, load_tables())
    plain = random.Random(seed).sample([caption for _, caption in shown], len(shown))
    draws = {
        "plain": [(image, caption) for (image, _), caption in zip(shown, plain, strict=True)],
        "capvet": [(p.origin.image, p.caption) for p in pairing.pairs if p.kind == "random"],
    }
    print(f"\nReferIt: {pairing.avoided:,} draws passed over for {len(shown):,} positives")
    print_table(
        ("draws", "negatives", "one of the image's own", "one of its hidden ones", '"Sky."'),
        (
            (
                name,
                len(drawn),
                *(sum(map(set(known).__contains__, drawn)) for known in (shown, hidden)),
                sum(caption == "Sky." for _, caption in drawn),
            )
            for name, drawn in draws.items()
        ),
    )


PARTS = {"blind": blind, "sugarcrepe": sugarcrepe, "boxes": boxes, "referit": referit}

if __name__ == "__main__":
    parser = parser_for(__doc__)
    parser.add_argument("--only", choices=PARTS, help="run one part")
    parser.add_argument("--seed", type=int, default=8, help="the settings were chosen on others")
    parser.add_argument("--work", type=Path, help="keep the datasets here, for the next run")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        for part in [args.only] if args.only else PARTS:
            PARTS[part](args.data, args.work or Path(scratch), args.seed)
