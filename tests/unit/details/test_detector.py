"""The detector's evidence, on boxes that are given."""

from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from capvet.language.claims import statements
from capvet.models.details.evidence import PictureClaims
from capvet.models.details.sources.classes import CLASSES, meaning_of
from capvet.models.details.sources.detector import DetectorSource
from capvet.models.details.sources.geometry import Placement, placement
from capvet.models.pretrained.detr.model import Detections

LEFT, RIGHT, BELOW = (0, 0, 0.25, 0.5), (0.75, 0, 1, 0.5), (0, 0.5, 0.25, 0.75)


class Boxes:
    """Stands for the detector before a picture with these things."""

    def __init__(self, *things):
        self.classes = {name: at for at, name in enumerate(CLASSES)}
        self.checkpoint, self.seen = SimpleNamespace(digest="0"), []
        chances = np.zeros((len(things), len(CLASSES)), np.float32)
        chances[range(len(things)), [self.classes[name] for name, _ in things]] = 0.99
        self._found = Detections(np.float32([box for _, box in things]).reshape(-1, 4), chances)

    def detect(self, images):
        self.seen += images
        return [self._found for _ in images]


SKATER = Boxes(
    ("person", LEFT), ("skateboard", BELOW), ("dog", RIGHT), ("dog", (0.5, 0, 0.75, 0.5))
)


def evidence(caption, words, detector=SKATER):
    [made] = statements([caption])
    [found] = DetectorSource(detector).examine([PictureClaims(b"", made)])
    said = [caption[claim.start : claim.end] for each in made for claim in each.claims]
    return found[said.index(words)]


@pytest.mark.parametrize(
    ("caption", "words", "is_true", "seen", "box"),
    [
        ("A man on a skateboard.", "skateboard", True, None, BELOW),
        ("A man on a snowboard.", "snowboard", False, "skateboard", BELOW),
        ("A man with a snowboard. A skateboard lies there.", "snowboard", False, None, None),
        ("A man with a handbag.", "handbag", False, None, None),
        ("Two dogs.", "Two", True, None, (0.5, 0, 1, 0.5)),
        ("Five dogs.", "Five", False, "two", (0.5, 0, 1, 0.5)),
        ("Several dogs.", "Several", False, "two", (0.5, 0, 1, 0.5)),
        ("A street with no cars.", "no cars", True, None, None),
        ("A street with no skateboard.", "no skateboard", False, None, BELOW),
    ],
)
def test_whether_a_thing_is_there_and_how_many(caption, words, is_true, seen, box):
    found = evidence(caption, words)
    assert (found.log_odds > 0, found.seen(), found.box) == (is_true, seen, box)


@pytest.mark.parametrize(
    ("subject", "place", "is_true"),
    [
        ("The man", "to the left of the dog", True),
        ("The man", "right of the dog", False),
        ("The man", "at the right side of the dog", False),
        ("The man", "above the skateboard", True),
        ("The man", "under the skateboard", False),
        ("The man", "on the left side of the", True),
        ("The skateboard", "on the right", False),
    ],
)
def test_where_a_thing_is(subject, place, is_true):
    caption = f"{subject} is {place}{' image' * place.endswith('the')}."
    found = evidence(caption, " ".join(place.split()[:6]))
    assert (sum(found.features) > 0) == is_true


@pytest.mark.parametrize(
    ("caption", "words"),
    [
        ("A tree.", "tree"),
        ("A brown dog.", "brown"),
        ("A cat is left of the dog.", "left of the dog"),
        ("A man with no red skateboard.", "no red skateboard"),
        ("The dog is not brown.", "not brown"),
        ("There are no other dogs.", "no other dogs"),
    ],
)
def test_it_is_silent_where_boxes_cannot_tell(caption, words):
    assert evidence(caption, words) is None


def test_a_picture_is_looked_at_only_for_a_claim_that_it_can_speak_to():
    detector = Boxes()
    tree, dog = statements(["A tall tree by a lake.", "A dog."])
    _, [found] = DetectorSource(detector).examine(
        [PictureClaims(b"tree", tree), PictureClaims(b"dog", dog)]
    )
    assert (detector.seen, found.log_odds < 0) == ([b"dog"], True)


@pytest.mark.parametrize(
    ("noun", "meaning"),
    [
        ("sofa", (("couch",), "same")),
        ("beer bottle", (("bottle",), "narrower")),
        ("teddy bear", (("teddy bear",), "same")),
        ("hot dog", (("hot dog",), "same")),
        ("coffee table", (("dining table",), "wider")),
        ("bike", (("bicycle", "motorcycle"), "wider")),
        ("wine glasses", (("wine glass",), "same")),
        ("toilet bowl", None),
        ("train track", None),
    ],
)
def test_the_classes_that_a_noun_may_name(noun, meaning):
    assert meaning_of(noun) == meaning


sides = st.lists(st.floats(0, 1, width=16), min_size=2, max_size=2).map(sorted)
boxes = st.builds(lambda x, y: (x[0], y[0], x[1], y[1]), sides, sides)


@given(
    boxes,
    boxes,
    st.sampled_from([("left of", "right of"), ("above", "below"), ("in front of", "behind")]),
)
def test_a_position_is_its_opposite_seen_from_the_other_thing(first, second, links):
    there, back = placement(first, links[0], second), placement(second, links[1], first)
    assert there == pytest.approx(back)
    assert placement(first, links[1], second) == pytest.approx(Placement(*np.negative(there)))
    assert max(map(abs, there)) <= 1
