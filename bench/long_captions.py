"""``match`` on captions of several sentences: ``python -m bench.long_captions [--fit]``.

The long ones are the machine descriptions of ``bench.truth``, which says which images are for
``--fit``. That fits the pooling of a calibration.
"""

import dataclasses
import random
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_expit

from bench import truth
from bench.calibrate import rounded, save
from bench.coco import Coco
from bench.corpora import parser_for
from capvet.cli.terminal import print_table
from capvet.models.backends.backend import Backend
from capvet.models.pretrained.siglip.config import DEFAULT_MODEL
from capvet.models.pretrained.siglip.encoder import ImageFeatures, SiglipEncoder, load_encoder
from capvet.models.validators.calibrated import CalibratedValidator
from capvet.models.validators.calibration import Calibration, log_odds
from capvet.models.validators.pooling import Clauses, Floats, Pooling
from capvet.schemas.settings.precision import PRECISIONS

SHORT_IMAGES = 80
OTHERS = 3
#: Of each way to pool, so that a better clause always gives a better match.
LEAST_WEIGHT = 0.1

#: Model-written sentences that name nothing visible: for fitting, and for measuring.
REMARKS = (
    (
        "It was a long day.",
        "Overall, the scene conveys a sense of calm and joy.",
        "Photo by John Smith.",
        "We had a great time.",
        "This was taken in 2014.",
        "Click here to learn more.",
        "The overall atmosphere is warm and inviting.",
        "Nobody knows what will happen next.",
        "The image is well composed and evokes nostalgia.",
        "It reminds us of the importance of friendship.",
        "All rights reserved by the author.",
        "Life is short, so enjoy every minute.",
    ),
    (
        "Such moments are rare.",
        "The mood is peaceful and relaxed.",
        "Used with kind permission.",
        "I will never forget it.",
        "This image captures the essence of everyday life.",
        "See the next page for details.",
        "A lot has changed since then.",
        "It is hard to say why.",
        "The composition creates a feeling of harmony and balance.",
        "Everything went according to plan.",
        "There is no further information available.",
        "Good things come to those who wait.",
    ),
)


class Kind(NamedTuple):
    true: bool
    #: Its share of the loss, before the shares are made to add up.
    weight: float


KINDS = {
    "long, on its own picture": Kind(True, 5),
    "long, two models' in a row": Kind(True, 1),
    "long, on another picture": Kind(False, 2.5),
    "long, second half from another": Kind(False, 1.5),
    "long, first half from another": Kind(False, 0.5),
    "long, every second sentence from another": Kind(False, 0.5),
    "two captions": Kind(True, 6),
    "two captions, one from another": Kind(False, 6),
    "four captions": Kind(True, 1),
    "four captions, two from another": Kind(False, 1),
    "four captions, one from another": Kind(False, 0.5),
    "a caption and a remark": Kind(True, 2),
    "another's caption and a remark": Kind(False, 1),
    "two captions, one from another, and a remark": Kind(False, 0.5),
    "two remarks": Kind(False, 0.5),
}


class Case(NamedTuple):
    kind: str
    image: str
    sentences: Sequence[str]

    @property
    def caption(self) -> str:
        return " ".join(self.sentences)


def read_descriptions(data: Path, coco: Coco, part: truth.Part) -> dict[str, list[list[str]]]:
    """For each image, the sentences of each model's description."""
    found = defaultdict(list)
    for row in truth.descriptions(data, coco, part):
        found[row.image.name].append(re.split(r"(?<=\.)\s+", row.caption.strip()))
    return dict(sorted(found.items()))


def long_cases(described: Mapping[str, list[list[str]]]) -> Iterator[Case]:
    draw = random.Random(0)
    for image, both in described.items():
        yield Case("long, two models' in a row", image, both[0] + both[1])
        for own in both:
            yield Case("long, on its own picture", image, own)
            for unrelated in draw.sample([name for name in described if name != image], OTHERS):
                other, half = draw.choice(described[unrelated]), (len(own) + 1) // 2
                half = min(half, len(other))
                mixed = [each for pair in zip(own, other, strict=False) for each in pair]
                yield Case("long, on another picture", unrelated, own)
                yield Case("long, second half from another", image, own[:half] + other[-half:])
                yield Case("long, first half from another", image, other[:half] + own[-half:])
                yield Case("long, every second sentence from another", image, mixed)


def short_cases(coco: Coco, images: Sequence[str], remarks: Sequence[str]) -> Iterator[Case]:
    draw = random.Random(0)

    def captions(image: str) -> list[str]:
        return [text.strip(" .\n") + "." for text in draw.sample(coco.captions[image][:4], 4)]

    for image in [*images] * 3:
        own, other = captions(image), captions(draw.choice([n for n in images if n != image]))
        yield Case("two captions", image, own[:2])
        yield Case("two captions, one from another", image, draw.sample([own[0], other[0]], 2))
        yield Case("four captions", image, own)
        yield Case("four captions, two from another", image, draw.sample(own[:2] + other[:2], 4))
        yield Case("four captions, one from another", image, draw.sample(own[:3] + other[:1], 4))
        yield Case("a caption and a remark", image, [own[0], draw.choice(remarks)])
        yield Case("another's caption and a remark", image, [other[0], draw.choice(remarks)])
        mixed = [own[0], other[0], draw.choice(remarks)]
        yield Case("two captions, one from another, and a remark", image, mixed)
        yield Case("two remarks", image, draw.sample(remarks, 2))


def see(encoder: SiglipEncoder, coco: Coco, cases: Sequence[Case]) -> list[ImageFeatures]:
    names = sorted({case.image for case in cases})
    files = [truth.picture(coco.folder.parents[1], name).read_bytes() for name in names]
    seen = dict(zip(names, encoder.images(files), strict=True))
    return [seen[case.image] for case in cases]


def fit(encoder: SiglipEncoder, coco: Coco, cases: Sequence[Case]) -> Pooling:
    """Logistic regression through the pooling, with each kind of case at its weight."""
    captions = [case.caption for case in cases]
    examined = CalibratedValidator(encoder).examine(see(encoder, coco, cases), captions)
    groups = defaultdict(list)
    for case, each in zip(cases, examined, strict=True):
        if len(each.scores) > 1:
            groups[case.kind, len(each.scores)].append(dataclasses.astuple(each))
    stacked = [(kind, Clauses(*np.stack(rows, axis=1))) for (kind, _), rows in groups.items()]
    sizes = {kind: sum(case.kind == kind for case in cases) for kind in KINDS}
    usual = np.concatenate([each.usual for each in examined])
    unit = 1 / usual.std()  # so that all the weights are of about one size
    scale = np.array([1, 1, 1, 1, 1, unit, unit, unit, 1, unit, 1])

    def pooling(values: Floats) -> Pooling:
        return Pooling(*map(tuple, np.split(values * scale, [5, 9])))

    def loss(values: Floats) -> float:
        total, tried = 0.0, pooling(values)
        for kind, clauses in stacked:
            true, weight = KINDS[kind]
            logits = log_odds(tried.score(clauses))
            total -= weight / sizes[kind] * log_expit(logits if true else -logits).sum()
        return total

    start = [*Pooling().weights, *Pooling().detail, 1, -unit * np.quantile(usual, 0.8)]
    bounds = [(LEAST_WEIGHT, None)] * 3 + [(0, None)] + [(None, None)] * 7
    best = pooling(minimize(loss, start, bounds=bounds).x)
    return Pooling(*map(rounded, dataclasses.astuple(best)))


def print_shares(encoder: SiglipEncoder, coco: Coco, columns: Mapping[str, Sequence[Case]]) -> None:
    validator, cells = CalibratedValidator(encoder), defaultdict(list)
    for cases in columns.values():
        found = validator.weakest(see(encoder, coco, cases), [case.caption for case in cases])
        for kind in KINDS:
            kept = [w.logit >= 0 for w, case in zip(found, cases, strict=True) if case.kind == kind]
            cells[kind].append(f"{np.mean(kept):.1%} of {len(kept)}")
    print_table(
        ("match of 0.5 or more", "should be", *columns),
        ((kind, "all" if KINDS[kind].true else "none", *row) for kind, row in cells.items()),
    )


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--model", default=DEFAULT_MODEL, help="a Hugging Face name or a folder")
    parser.add_argument("--precision", choices=PRECISIONS)
    parser.add_argument("--fit", action="store_true", help="fit the pooling, and measure nothing")
    args = parser.parse_args()
    coco, encoder = (
        Coco.read(args.data),
        load_encoder(args.model, Backend(precision=args.precision)),
    )
    fitted, held_out = (
        [
            *long_cases(read_descriptions(args.data, coco, part)),
            *short_cases(coco, images[:SHORT_IMAGES], remarks),
        ]
        for part, images, remarks in zip(
            ("fitting", "measuring"), (coco.for_fitting, coco.for_measuring), REMARKS, strict=True
        )
    )
    if not args.fit:
        print_shares(encoder, coco, {"held-out images": held_out, "fitted images": fitted})
        return
    if (calibration := Calibration.find(encoder.checkpoint)) is None:
        parser.error(f"{args.model} has no calibration. Run bench.calibrate first.")
    pooling = fit(encoder, coco, fitted)
    print(f"{save(dataclasses.replace(calibration, pooling=pooling), args.model)}: {pooling}")
    print_shares(encoder, coco, {"fitted images": fitted})


if __name__ == "__main__":
    main()
