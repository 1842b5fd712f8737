"""The captions whose details are checked though their ``match`` is low."""

from collections.abc import Sequence

from capvet.language.claims import Statement, statements
from capvet.language.parsing.parser import parse
from capvet.models.details.sources.classes import meaning_of
from capvet.models.validators.base import Pair, Validator
from capvet.schemas.results.score_summary import MATCH_THRESHOLD


def may_be_on_topic(validator: Validator, pairs: Sequence[Pair]) -> list[bool]:
    """What a model invents further on can sink a description whose first sentence matches. And
    "There is a cup." is a poor caption of a kitchen, though the detector can tell that it is true.
    """
    captions = [pair.caption for pair in pairs]
    parsed = zip(pairs, parse(captions), strict=True)
    openings = {p: Pair(p.image, p.caption[: own[0].end]) for p, own in parsed if len(own) > 1}
    verdicts = validator.judge([*openings.values()]) if openings else []
    matches = {pair: each.match or 0 for pair, each in zip(openings, verdicts, strict=True)}
    return [
        matches.get(pair, 0) >= MATCH_THRESHOLD or _is_all_detectable(made)
        for pair, made in zip(pairs, statements(captions), strict=True)
    ]


def _is_all_detectable(made: Sequence[Statement]) -> bool:
    claims = [claim for each in made for claim in each.claims]
    return all(claim.nouns and all(meaning_of(n.name) for n in claim.nouns) for claim in claims)
