"""The claims that are acted on, and the mentions that are false with them."""

from collections.abc import Iterator, Sequence

from capvet.language.parsing.structure import Sentence, Thing, Word
from capvet.language.parsing.word_classes import listed
from capvet.schemas.columns.details import DOUBTED_BELOW, CheckedClaim

#: A claim is acted on below this probability. It is lowest for the kinds judged least surely.
FIXED_BELOW = {
    "object": 0.45,
    "color": 0.35,
    "count": 0.35,
    "place": 0.3,
    "material": 0.3,
    "text": 0.25,
    "attribute": 0.25,
    "action": 0.25,
    "relation": 0.2,
    "negation": 0.1,
}

_DEFINITE = frozenset(["the", "this", "that", "these", "those", "each", "both"])


def is_false(claim: CheckedClaim) -> bool:
    return claim.probability < FIXED_BELOW.get(claim.kind, 0)


def is_definite(thing: Thing) -> bool:
    """Whether it is spoken of as known: "the dog", "his dog"."""
    opener = thing.determiner
    return opener is not None and (opener.text in _DEFINITE or opener.tag == "PRP$")


def are_alike(one: Thing, other: Thing) -> bool:
    """Whether they may be one thing: "table" and "dining table", but not "coffee table" too."""
    shorter, longer = sorted((each.noun.split()[:-1] for each in (one, other)), key=len)
    heads = [each.lemma.rpartition(" ")[2] for each in (one, other)]
    return heads[0] == heads[1] and shorter == longer[len(longer) - len(shorter) :]


class Doubts:
    """A caption's claims, tied to its things and words."""

    def __init__(self, sentences: Sequence[Sentence], claims: Sequence[CheckedClaim]) -> None:
        self.things = [thing for sentence in sentences for thing in sentence.things]
        by_end = {(c.end, c.kind): c for c in claims}
        #: For each thing that has one, the claim that it is there.
        self.presence = {
            thing: claim
            for thing in self.things
            for kind in ("material", "place", "object")
            if (claim := by_end.get((thing.end, kind)))
        }
        #: Each mention of a thing that is not there, with the claim that says so.
        self.absent: dict[Thing, CheckedClaim] = {}
        for at, thing in enumerate(self.things):
            if claim := self._against(thing, at):
                self.absent[thing] = claim
        about_things = {(claim.end, claim.kind) for claim in self.presence.values()}
        self._others = [c for c in claims if is_false(c) and (c.end, c.kind) not in about_things]

    def _against(self, thing: Thing, at: int) -> CheckedClaim | None:
        own = self.presence.get(thing)
        if thing.negated or thing.head.quoted:
            return None
        if own and is_false(own) and thing.lemma not in listed("portions"):
            return own
        if thing.owner in self.absent and thing.determiner is None:
            return None  # it goes with its owner, or stays with the owner's new name
        if own and not is_definite(thing) and thing.lemma not in listed("parts"):
            return None
        # A guess makes no claim, so it goes by a later mention too.
        others = [*reversed(self.things[:at]), *(() if own else self.things[at + 1 :])]
        for other in others:
            claim = self.absent.get(other) or self.presence.get(other)
            if claim and (_is_part(thing, other) or are_alike(thing, other)):
                is_meant = _is_part(thing, other) or not own or is_definite(thing)
                is_gone = is_false(claim) and other.lemma not in listed("portions")
                return claim if is_gone and is_meant else None
        return None

    def is_true(self, thing: Thing) -> bool:
        claim = self.presence.get(thing)
        return claim is not None and thing not in self.absent and not is_false(claim)

    def details(self, sentence: Sentence) -> Iterator[tuple[CheckedClaim, list[Word]]]:
        """Its other false claims, with their words. One about a doubted thing says nothing new."""
        for claim in self._others:
            words = [word for word in sentence.words if claim.start < word.end <= claim.end]
            # "With a cup" says no more than that there is a cup.
            is_plain = claim.kind == "relation" and words and words[0].text == "with"
            if (
                words
                and not is_plain
                and not any(map(self._is_doubted, _concerned(sentence, words)))
            ):
                yield claim, words

    def _is_doubted(self, thing: Thing | None) -> bool:
        claim = self.presence.get(thing) if thing else None
        return thing in self.absent or (claim is not None and claim.probability < DOUBTED_BELOW)


def _is_part(thing: Thing, whole: Thing) -> bool:
    """As "the laptop screen" is of "a laptop"."""
    return thing.lemma in listed("parts") and thing.noun.split()[-2:-1] == [whole.lemma]


def _concerned(sentence: Sentence, words: Sequence[Word]) -> Iterator[Thing | None]:
    """The things that a claim in these words is about."""
    first = words[0]
    for thing in sentence.things:
        if any(each.first is first for each in thing.attributes) or thing.last in words:
            yield thing
    yield from (each.subject for each in sentence.actions if each.verb is first)
    for relation in sentence.relations:
        if relation.first is first:
            yield from (relation.subject, relation.landmark)
