"""The detector as a source of evidence: whether a thing is there, how many there are, and where."""

import functools
import itertools
import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from capvet.language.claims import Claim, Noun, Statement
from capvet.language.parsing.word_classes import NUMBER_WORDS
from capvet.models.backends.backend import Backend
from capvet.models.details.evidence import Evidence, PictureClaims
from capvet.models.details.sources.classes import CLASSES, Meaning, meaning_of
from capvet.models.details.sources.geometry import Placement, place_in_picture, placement
from capvet.models.pretrained.detr.model import Detections, Detector, load_detector
from capvet.models.validators.base import Identity
from capvet.schemas.columns.details import Box

# DETR is too sure of itself, so a box of this probability is taken for even odds.
_EVEN = 0.75
# A box that is named in place of another thing has this probability, and this share of the picture.
_SURE, _CONSPICUOUS = 0.95, 0.005
# A box is in the background if it has less than this share of the area of its class's largest.
_PROMINENT = 0.2
_MOST_PLACED = 8
_FLOOR = 2e-3


class DetectorFeatures(NamedTuple):
    """`Evidence.features` from the detector, before those of `Placement`. 0 has no bearing."""

    #: The part of the log-odds below even, so that a miss can weigh otherwise than a find.
    missed: float = 0
    #: For a plural, the log-odds of a second box.
    second: float = 0
    #: The best log-odds of another class of its family, as far as they are above even.
    relative: float = 0
    #: The root of the share of the picture that the best box covers.
    size: float = 0
    #: For a count, the log-odds of at least so many, and of so many without the background.
    at_least: float = 0
    prominent: float = 0


class DetectorSource:
    name = "detector"
    image_kinds = ("photo",)  # it misses what is drawn

    def __init__(self, detector: Detector) -> None:
        self._detector = detector

    @property
    def identity(self) -> Identity:
        return {"detector": self._detector.checkpoint.digest}

    def examine(self, pictures: Sequence[PictureClaims]) -> list[list[Evidence | None]]:
        """A picture is looked at only if the detector can speak to one of its claims."""
        claims = [[(s, c) for s in each.statements for c in s.claims] for each in pictures]
        wanted = [
            picture.image
            for picture, own in zip(pictures, claims, strict=True)
            if any(can_speak_to(claim) for _, claim in own)
        ]
        found = zip(wanted, self._detector.detect(wanted), strict=True)
        scenes = {image: _Scene(each, self._detector.classes) for image, each in found}
        return [
            [scenes[picture.image].evidence(s, c) if can_speak_to(c) else None for s, c in own]
            for picture, own in zip(pictures, claims, strict=True)
        ]


def load_detector_source(backend: Backend) -> DetectorSource:
    return DetectorSource(load_detector(backend))


def can_speak_to(claim: Claim) -> bool:
    """Whether boxes bear on this kind of claim, and all its things are of known classes."""
    if not claim.nouns or not all(meaning_of(noun.name) for noun in claim.nouns):
        return False
    if claim.kind in ("object", "negation"):
        return claim.kind == "object" or not claim.premises  # only a thing's denial has none
    if claim.kind == "count":
        return claim.numbers is not None
    return claim.kind == "relation" or (claim.kind == "action" and len(claim.nouns) == 2)


class _Scene:
    """The boxes of one picture."""

    def __init__(self, detections: Detections, columns: Mapping[str, int]) -> None:
        # A box of nothing comes last, twice, so that every class has a best and a second best.
        self._boxes, self._chances = (np.pad(each, ((0, 2), (0, 0))) for each in detections)
        self._areas = (self._boxes[:, 2:] - self._boxes[:, :2]).prod(axis=1)
        self._columns = columns

    def evidence(self, statement: Statement, claim: Claim) -> Evidence | None:
        if claim.kind in ("relation", "action"):
            return self._placed(claim)
        meaning, _ = self._of(noun := claim.nouns[0])
        if claim.numbers is not None:
            found = self._counted(noun, claim.numbers)
        elif claim.kind == "negation":
            there = self._present(noun, statement.named)
            odds, box = -there.log_odds, there.box if there.log_odds > 0 else None
            found = Evidence(odds, _features(missed=min(odds, 0)), box=box)
        else:
            found = self._present(noun, statement.named)
        return found._replace(case="" if meaning.fit == "same" else meaning.fit)

    def _present(self, noun: Noun, named: frozenset[str]) -> Evidence:
        meaning, chances = self._of(noun)
        second, best = chances.argsort()[-2:]
        odds = _odds(chances[best])
        relatives = [self._columns[name] for name in self._relatives(meaning)]
        features = _features(
            missed=min(odds, 0),
            second=max(_odds(chances[second]) - odds, -4) * noun.plural,
            relative=max(_odds(self._chances[:, relatives].max(initial=0)), 0),
            size=math.sqrt(self._areas[best]) * chances[best],
        )
        if odds >= 0:
            return Evidence(odds, features, box=self._box(best))
        name, box = self._instead(meaning, named, 1 + noun.plural) or (None, None)
        return Evidence(odds, features, seen=lambda: name, box=box)

    def _relatives(self, meaning: Meaning) -> list[str]:
        family = CLASSES[meaning.classes[0]]
        return [each for each in CLASSES if CLASSES[each] == family and each not in meaning.classes]

    def _instead(
        self, meaning: Meaning, named: frozenset[str], fewest: int
    ) -> tuple[str, Box] | None:
        """The one thing of the same family that is plainly there, and is not named."""
        taken = {each for name in named if (found := meaning_of(name)) for each in found.classes}
        plain = []
        for name in (each for each in self._relatives(meaning) if each not in taken):
            chances = self._chances[:, self._columns[name]] * (self._areas >= _CONSPICUOUS)
            if (chances >= _SURE).sum() >= fewest:
                plain.append((name.removeprefix("sports "), self._box(chances.argmax())))
        return plain[0] if len(plain) == 1 and meaning.fit != "wider" else None

    def _counted(self, noun: Noun, numbers: range) -> Evidence:
        meaning, chances = self._of(noun)
        real = 1 / (1 + np.exp(-1.5 * np.array(list(map(_odds, chances)))))
        found = chances >= _EVEN
        largest = self._areas[found].max(initial=0)
        of_all, of_large = _counts(real), _counts(real[self._areas >= _PROMINENT * largest])
        odds = _logit(of_all[numbers.start : numbers.stop].sum())
        features = _features(
            at_least=_logit(of_all[numbers.start :].sum()),
            prominent=_logit(of_large[numbers.start : numbers.stop].sum()),
        )
        if not found.any():
            return Evidence(odds, features)
        count, (left, top, _, _), (_, _, right, bottom) = (
            int(of_all.argmax()),
            self._boxes[found].min(axis=0).tolist(),
            self._boxes[found].max(axis=0).tolist(),
        )
        is_plain = meaning.fit == "same" and of_all[count] > _EVEN and count not in numbers
        word = NUMBER_WORDS[count - 1] if is_plain and 0 < count <= len(NUMBER_WORDS) else None
        return Evidence(odds, features, seen=lambda: word, box=(left, top, right, bottom))

    def _placed(self, claim: Claim) -> Evidence | None:
        """Of the pair of boxes that suits the claim best. None if a thing is not found."""
        found = []
        for boxes in itertools.product(*map(self._found, claim.nouns)):
            if len(boxes) == 1:
                found.append((place_in_picture(boxes[0], claim.link), boxes[0]))
            elif boxes[0] != boxes[1]:
                found.append((placement(boxes[0], claim.link, boxes[1]), boxes[0]))
        if not any(any(placed) for placed, _ in found):
            return None
        placed, box = max(found, key=lambda each: sum(each[0]))
        return Evidence(0, (*DetectorFeatures(), *(3 * each for each in placed)), box=box)

    def _found(self, noun: Noun) -> list[Box]:
        """The largest of the boxes that are likely to be of it."""
        _, chances = self._of(noun)
        likely = np.flatnonzero(chances >= min(max(chances.max(), 0.5), _EVEN))
        return list(map(self._box, likely[np.argsort(-self._areas[likely])[:_MOST_PLACED]]))

    def _of(self, noun: Noun) -> tuple[Meaning, NDArray[np.float32]]:
        meaning = meaning_of(noun.name)
        assert meaning is not None
        return meaning, self._chances[:, [self._columns[n] for n in meaning.classes]].sum(axis=1)

    def _box(self, at: int | np.intp) -> Box:
        left, top, right, bottom = self._boxes[at].tolist()
        return left, top, right, bottom


def _features(**given: float) -> tuple[float, ...]:
    return *DetectorFeatures(**given), *Placement()


def _counts(chances: NDArray[np.float64]) -> NDArray[np.float64]:
    """The probability that 0, 1, 2 and so on of some independent boxes are real."""
    return functools.reduce(np.convolve, ([1 - each, each] for each in chances), np.ones(1))


def _logit(chance: float) -> float:
    return math.log((chance + _FLOOR) / (max(1 - chance, 0) + _FLOOR))


def _odds(chance: float) -> float:
    return _logit(chance) - _logit(_EVEN)
