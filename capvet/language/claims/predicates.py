"""Claims of sentences that do nothing but place one thing by another."""

import re
from dataclasses import replace

from capvet.language.claims.claim import Claim
from capvet.language.claims.scope import Scope, is_visible, nouns

_PLACED = re.compile(r"(?:is|are) (?:(?:located|placed|positioned|situated) )?(.+)")
_LONGEST_LINK = 5
_ALLOWED_TAGS = frozenset(["VBZ", "VBP", "VBN", "VBG", "VBD", "IN", "TO", "RB", "JJ", "DT", "NN"])


def with_predicate(scope: Scope, claims: list[Claim]) -> list[Claim]:
    """``claims``, with one for the whole predicate in place of those for scraps of it."""
    whole = _predicate(scope)
    if whole is None or any(claim.link == whole.link for claim in claims):
        return claims
    links_until = max(thing.start for thing in scope.sentence.things if is_visible(thing))
    return [whole, *(claim for claim in claims if not whole.start <= claim.start < links_until)]


def _predicate(scope: Scope) -> Claim | None:
    """The words between the two are taken as they stand, so "far from", "right of" and "at the
    back of" need be in no list of prepositions."""
    sentence, say = scope.sentence, scope.say
    visible = [thing for thing in sentence.things if is_visible(thing)]
    if len(visible) != 2 or sentence.negated or sentence.hedged or visible[0].first.at:
        return None
    subject, landmark = visible
    words = sentence.words[subject.last.at + 1 : landmark.first.at]
    said = " ".join(word.text for word in words)
    if said in ("contains", "contain"):
        first, link, subject, landmark = words[0], "in", landmark, subject
    elif (placed := _PLACED.fullmatch(said)) and words[-1].tag in ("IN", "TO"):
        first, link = next(w for w in words[1:] if placed[1].startswith(w.text)), placed[1]
        acts = first.tag.startswith("VB") and first.text not in ("left", "facing")
        if acts or len(words) > 1 + _LONGEST_LINK or {w.tag for w in words} - _ALLOWED_TAGS:
            return None
    else:
        return None
    question = say.whether(subject, link, say.the(landmark))
    claim = scope.claim("relation", sentence, first, visible[1].last, question)
    premises = scope.premises(subject, landmark)
    return replace(claim, premises=premises, nouns=nouns(subject, landmark), link=link)
