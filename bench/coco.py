"""The COCO images that the validator is fitted on, and the others that it is measured on."""

import json
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from capvet.folders.location import Location
from capvet.sources.sugarcrepe import read_sugarcrepe, sugarcrepe_files


@dataclass(frozen=True)
class Coco:
    """The images in ``coco/val2017``, by file name."""

    folder: Path
    captions: dict[str, list[str]]
    objects: dict[str, set[str]]
    classes: list[str]
    #: Those that SugarCrepe does not use, and those that it does. No image is in both.
    for_fitting: list[str]
    for_measuring: list[str]

    @classmethod
    def read(cls, data: Path) -> Self:
        described = json.loads((data / "coco/captions_val2017.json").read_bytes())
        boxed = json.loads((data / "coco/instances_val2017.json").read_bytes())
        names = {image["id"]: image["file_name"] for image in described["images"]}
        classes = {category["id"]: category["name"] for category in boxed["categories"]}
        captions, objects = defaultdict(list), defaultdict(set)
        for note in described["annotations"]:
            captions[names[note["image_id"]]].append(note["caption"])
        for box in boxed["annotations"]:
            objects[names[box["image_id"]]].add(classes[box["category_id"]])
        folder = data / "coco/val2017"
        present = {file.name for file in folder.iterdir()}
        sugarcrepe = read_sugarcrepe(sugarcrepe_files(Location.of(data / "sugarcrepe")))
        used = set(sugarcrepe["image"].to_pylist())
        fitting, measuring = sorted(present - used), sorted(present & used)
        return cls(folder, captions, objects, list(classes.values()), fitting, measuring)

    def write_corpus(self, images: Sequence[str], file: Path) -> Path:
        """Write the captions of ``images`` as JSON lines."""
        rows = [{"image": name, "caption": text} for name in images for text in self.captions[name]]
        file.write_text("\n".join(map(json.dumps, rows)))
        return file
