import json

import pytest
from PIL import Image

import capvet

CAPTIONS = [
    "Image of a red car.",
    "A red car drives along a road beside a tall tree.",
    "None",
    "A café’s terrace, with “two” chairs,\nand a table.",
]


@pytest.fixture(scope="package")
def pictures(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pictures")
    (folder / "sub").mkdir()
    Image.new("RGB", (8, 6), "red").save(folder / "a.1.jpg")
    Image.new("RGBA", (5, 5), "blue").save(folder / "sub" / "b.png")
    Image.new("RGB", (4, 4), "green").save(folder / "_misnamed.jpg", "PNG")
    (folder / "cut.jpg").write_bytes((folder / "a.1.jpg").read_bytes()[:200])
    return folder


@pytest.fixture(scope="package")
def corpus(tmp_path_factory, pictures):
    """Four captions for each of three pictures, a damaged one and one that is missing."""
    folder = tmp_path_factory.mktemp("corpus")
    names = ["a.1.jpg", "sub/b.png", "_misnamed.jpg", "cut.jpg", "gone.jpg"]
    records = [
        {"id": 100 + n, "image": names[n % 5], "caption": CAPTIONS[n // 5], "clip": n % 7 / 10}
        | {"year": 2000 + n, "checked": n % 2 == 0, "scan_file_name": "scan.tif"}
        for n in range(20)
    ]
    (folder / "in.jsonl").write_text("".join(json.dumps(record) + "\n" for record in records))
    matching = capvet.Matching(images=pictures, validator="none")
    capvet.score(folder / "in.jsonl", folder / "scored", matching=matching)
    return folder / "scored"


@pytest.fixture(scope="package")
def pairs(tmp_path_factory, examples):
    folder = tmp_path_factory.mktemp("pairs") / "pairs"
    capvet.build(examples / "captions.csv", folder)
    return folder
