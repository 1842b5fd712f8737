"""How well two boxes bear out a preposition or a verb."""

from typing import NamedTuple

import numpy as np

from capvet.schemas.columns.details import Box

_ABOVE = frozenset(["above", "over", "on top of", "atop", "upon", "at the top of"])
_BELOW = frozenset(["below", "under", "underneath", "beneath", "at the bottom of"])
_ON = frozenset(["on", "onto", "on the top of", "ride"])
_INSIDE = frozenset(["in", "inside", "inside of", "within", "into", "in the middle of", "part of"])
_OUTSIDE = frozenset(["outside", "outside of", "off", "off of", "out of"])
_IN_FRONT = frozenset(["in front of", "ahead of", "at the front of"])
_BEHIND = frozenset(["behind", "beyond", "at the back of", "in back of"])
_BESIDE = frozenset(["next to", "beside", "alongside", "adjacent to", "at the side of"])
_NEAR = frozenset(["near", "close to", "by", "with", "at", "along", *_BESIDE])
_TOUCHING = frozenset(
    ["touch", "hold", "carry", "hug", "pet", "eat", "against", "at the edge of", "on top of"]
)
_FAR = frozenset(["far from", "far away from", "away from", "across from"])


class Placement(NamedTuple):
    """Each is from -1 to 1, higher where the claim is likelier, and 0 if it has no bearing."""

    sideways: float = 0
    upright: float = 0
    #: By the boxes' lower edges and their sizes, which tell what is nearer the camera.
    lower: float = 0
    larger: float = 0
    enclosed: float = 0
    touching: float = 0
    near: float = 0


def place_in_picture(subject: Box, side: str) -> Placement:
    """Of a thing that is said to be on the left or the right."""
    rightwards = float(np.tanh(4 * (subject[0] + subject[2] - 1)))
    return Placement(sideways=rightwards if side == "right" else -rightwards)


def placement(subject: Box, link: str, landmark: Box) -> Placement:
    """Of "the subject is ``link`` the landmark", as the viewer sees them."""
    (low, high), (its_low, its_high) = np.reshape(subject, (2, 2)), np.reshape(landmark, (2, 2))
    size, its_size = high - low + 1e-3, its_high - its_low + 1e-3
    rightwards, downwards = np.tanh(3 * (low + high - its_low - its_high) / (size + its_size))
    shared = np.minimum(high, its_high) - np.maximum(low, its_low)
    area = shared.clip(0).prod()
    gap = np.linalg.norm(shared.clip(None, 0)) / np.sqrt((size + its_size).prod() / 4)
    enclosed = 2 * area / size.prod() - 1
    touching = 2 * np.tanh(4 * area / min(size.prod(), its_size.prod())) - 1

    def sign(agreeing: frozenset[str], opposed: frozenset[str] = frozenset()) -> int:
        return (link in agreeing) - (link in opposed)

    words, depth = link.split(), sign(_IN_FRONT, _BEHIND)
    return Placement(
        sideways=rightwards * (("right" in words) - ("left" in words)),
        upright=downwards * sign(_BELOW, _ABOVE | _ON),
        lower=np.tanh(8 * (high[1] - its_high[1])) * depth,
        larger=np.tanh(np.log(size.prod() / its_size.prod()) / 2) * depth,
        enclosed=enclosed * sign(_INSIDE | _ON, _OUTSIDE | _BESIDE),
        touching=touching * sign(_TOUCHING | _ON | _INSIDE, _OUTSIDE | _FAR),
        near=(2 * np.exp(-2 * gap) - 1) * sign(_NEAR, _FAR),
    )
