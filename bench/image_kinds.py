"""Measures ``image_kind``: ``python -m bench.image_kinds [--model NAME|DIR] [--tuning]``.

Each set is halved, and the prompts and the margins were chosen on the half that ``--tuning`` shows.
"""

import json
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from bench.coco import Coco
from bench.corpora import corpus, parser_for
from bench.made_pictures import made_pictures
from capvet.folders.location import Location
from capvet.models.details.evidence import SCENE_KINDS
from capvet.models.details.loading import with_details
from capvet.models.pretrained.siglip.encoder import load_encoder
from capvet.models.validators import judge_stored, load_validator
from capvet.models.validators.image_kinds import image_kind
from capvet.pictures import ImageStore
from capvet.schemas.columns.details import IMAGE_KINDS
from capvet.schemas.results.score_summary import MATCH_THRESHOLD

EXAMPLES = Path(__file__).parent.parent / "examples/images"
_PHOTOS, _MADE = 150, 10
#: Photographs that could be taken for something else, by a word in any of their captions.
_HARD = {
    "signs and posters": "signs?|posters?|billboards?|banners?|graffiti|advertisement|menu|map",
    "screens": "screens?|monitors?|laptops?|computers?|television|tv",
    "books and papers": "books?|newspapers?|magazines?|papers",
    "clocks": "clocks?",
    "food": "pizzas?|plate of|bowl of",
    "black and white": "black and white (photo|picture|image)\\w*|vintage|old photo\\w*",
}
_MOST_HARD = 50


def picture_sets(data: Path, tuning: bool) -> Iterator[tuple[str, list[bytes]]]:
    """The name and the files of each set."""

    def half(files: list[Path], most: int | None = None) -> list[bytes]:
        return [file.read_bytes() for file in sorted(files)[int(not tuning) :: 2][:most]]

    coco = Coco.read(data)
    photos = sorted(coco.folder.iterdir())[int(not tuning) :: 2]
    yield "COCO", [file.read_bytes() for file in photos[:_PHOTOS]]
    for name, words in _HARD.items():
        pattern = re.compile(rf"\b({words})\b", re.IGNORECASE)
        hard = [file for file in photos if pattern.search(" ".join(coco.captions[file.name]))]
        yield f"COCO: {name}", [file.read_bytes() for file in hard[:_MOST_HARD]]
    yield "Flickr8k", half(list((data / "flickr8k/images").iterdir()), _PHOTOS)
    yield "the examples' drawings", half(list(EXAMPLES.iterdir()))
    yield "CHOCOLATE", half(list((data / "chocolate/images").iterdir()))
    yield "a lesson's figures", half(list((data / "pages/lesson/fig").iterdir()))
    seed = "tuning" if tuning else "held out"
    for name, files in made_pictures(seed, corpus(data, "long"), _MADE):
        yield f"made: {name}", files


def print_kinds(data: Path, model: str | None, tuning: bool) -> None:
    encoder = load_encoder(model)
    print("| pictures | number |", *(f"{kind} |" for kind in IMAGE_KINDS), "abstained on |")
    print("| --- " * (3 + len(IMAGE_KINDS)) + "|")
    for name, files in picture_sets(data, tuning):
        kinds = Counter(image_kind(encoder, image) for image in encoder.images(files))
        abstained = 1 - sum(kinds[kind] for kind in SCENE_KINDS) / len(files)
        counts = (f"{kinds[kind] or ''} |" for kind in IMAGE_KINDS)
        print(f"| {name} | {len(files)} |", *counts, f"{abstained:.0%} |", flush=True)


def print_chart_verdicts(data: Path, model: str | None, tuning: bool) -> None:
    """Each sentence of CHOCOLATE's captions goes through the whole detail check."""
    folder = data / "chocolate/images"
    names = {file.name for file in sorted(folder.iterdir())[int(not tuning) :: 2]}
    rows = map(json.loads, (data / "chocolate/captions.jsonl").read_text("utf-8").splitlines())
    sentences = [
        (row["image"], sentence, errors)
        for row in rows
        if row["image"] in names
        for sentence, errors in zip(row["sentences"], row["errors"], strict=True)
    ]
    images, captions, errors = zip(*sentences, strict=True)
    checker, store = with_details(load_validator(model)), ImageStore(Location.of(folder))
    verdicts = judge_stored(checker, store, images, captions)
    given = sum(each.match_details is not None for each in verdicts)
    print(f"\nChart sentences with a match_details: {given} of {len(verdicts)}")
    true = [each.match for each, wrong in zip(verdicts, errors, strict=True) if not wrong]
    ruled_out = sum(match < MATCH_THRESHOLD for match in true)
    print(f"True chart sentences that fail match: {ruled_out} of {len(true)}")


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--model", help="a SigLIP model's name or folder")
    parser.add_argument("--tuning", action="store_true", help="measure the other half")
    args = parser.parse_args()
    print_kinds(args.data, args.model, args.tuning)
    print_chart_verdicts(args.data, args.model, args.tuning)


if __name__ == "__main__":
    main()
