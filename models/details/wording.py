"""Features of a claim's wording and of its place in its caption, which need no picture."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from capvet.language.claims import Claim, is_everyday
from capvet.language.parsing.word_classes import category

#: Its key among the sources of a calibration.
WORDING = "wording"
_MOST_SENTENCES = 6


class Wording(NamedTuple):
    #: Whether the caption has other sentences, and the logarithm of the number of the first one
    #: that makes this claim. A model invents more as it goes on.
    is_one_of_many: float
    lateness: float
    #: Whether its caption does nothing but place one thing by another.
    is_only_point: float
    #: Of its first noun. A model says no to rare words and to parts, though they are there.
    is_everyday: float
    is_body_part: float
    is_person: float
    is_plural: float
    #: Whether it is a count without an upper end, such as "several".
    is_vague: float
    #: Whether it places a thing on the left or the right, of which a small model sees little.
    is_sideways: float


def wordings(sentences: Sequence[Sequence[Claim]]) -> list[Wording]:
    """For each claim of each sentence of one caption."""
    first: dict[str, int] = {}
    found = []
    for number, claims in enumerate(sentences, 1):
        is_bare = len(sentences) == 1 and sum(claim.kind != "object" for claim in claims) == 1
        for claim in claims:
            name, is_plural = claim.nouns[0] if claim.nouns else ("", False)
            head = category(name.rpartition(" ")[2])
            found.append(
                Wording(
                    is_one_of_many=len(sentences) > 1,
                    lateness=math.log(
                        min(first.setdefault(claim.question, number), _MOST_SENTENCES)
                    ),
                    is_only_point=is_bare and bool(claim.link),
                    is_everyday=is_everyday(name),
                    is_body_part=head == "body",
                    is_person=head == "person",
                    is_plural=is_plural,
                    is_vague=len(claim.numbers or ()) > 1,
                    is_sideways=bool({"left", "right"} & {*claim.link.split()}),
                )
            )
    return found
