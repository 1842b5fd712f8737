"""Features of a claim's wording, which need no picture."""

from collections.abc import Sequence
from typing import NamedTuple

from capvet.language.claims import Claim, is_everyday
from capvet.language.parsing.word_classes import category

#: Its key among the sources of a calibration.
WORDING = "wording"


class Wording(NamedTuple):
    #: Whether the caption has other sentences.
    is_one_of_many: float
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
    found = []
    for claims in sentences:
        is_bare = len(sentences) == 1 and sum(claim.kind != "object" for claim in claims) == 1
        for claim in claims:
            name, is_plural = claim.nouns[0] if claim.nouns else ("", False)
            head = category(name.rpartition(" ")[2])
            found.append(
                Wording(
                    is_one_of_many=len(sentences) > 1,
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
