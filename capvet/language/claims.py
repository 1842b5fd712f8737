"""Cuts a caption into small claims about its picture, each with the questions that test it.

Opinions, moods, guesses, names and words that are read out from the picture make no claim.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from capvet.language import inflection
from capvet.language.phrases import parse
from capvet.language.questions import Wording, be, doing, some
from capvet.language.structure import Action, Attribute, Phrase, Relation, Sentence, Thing, Word
from capvet.language.vocabulary import NUMBER_WORDS, listed, number

#: No claim's span has more words.
MOST_WORDS = 6


@dataclass(frozen=True)
class Choice:
    """An open question, such as "what color is the bus?", and what the caption would answer."""

    question: str
    #: Any of these agrees with the claim.
    stated: tuple[str, ...]
    #: These neither agree nor disagree: "white", for the "black" of a black and white dog.
    allowed: tuple[str, ...] = ()


class Opposite(NamedTuple):
    """A word that cannot be true along with the claim's own, and the question about it."""

    word: str
    question: str


@dataclass(frozen=True)
class Claim:
    """One thing that a caption says, in the words ``caption[start:end]``."""

    #: One of `CLAIM_KINDS`.
    kind: str
    start: int
    end: int
    #: Its answer is yes if the claim is true, or for a negation no.
    question: str
    #: Whether the things that it speaks of are there at all.
    premises: tuple[str, ...] = ()
    choice: Choice | None = None
    opposite: Opposite | None = None
    #: The question the other way round.
    reverse: str | None = None


@dataclass(frozen=True)
class Statement:
    """A sentence that makes claims."""

    #: The whole of it as one question. None if that would take in a denial or a guess.
    question: str | None
    claims: tuple[Claim, ...]


def _both_ways(pairs: str) -> dict[str, str]:
    one_way = dict(pair.strip().split(":") for pair in pairs.split(","))
    return {after: before for before, after in reversed(one_way.items())} | one_way


_OPPOSITES = _both_ways(
    "in front of:behind, on top of:under, above:below, over:under, underneath:on top of, "
    "beneath:on top of, inside:outside, inside of:outside of, into:out of, up:down, "
    "toward:away from, towards:away from, at the top of:at the bottom of, on:next to, "
    "beside:on, to the left of:to the right of, on the left of:on the right of, left:right, "
    "background:foreground, indoors:outdoors, uphill:downhill, day:night, daytime:night, "
    "man:woman, boy:girl, guy:lady, male:female, large:small, big:small, little:big, tall:short, "
    "long:short, young:old, open:closed, empty:full, clean:dirty, wet:dry, sunny:cloudy, "
    "sitting:standing, walking:running, throwing:catching, pushing:pulling"
)
_ONE_WAY = frozenset(
    ["in front of", "behind", "on top of", "under", "underneath", "beneath", "above", "below"]
)
_WHEREABOUTS = frozenset(["indoors", "outdoors", "inside", "outside"])
_MANY = range(3, len(NUMBER_WORDS) + 1)


def statements(captions: Sequence[str]) -> list[list[Statement]]:
    """Of each caption, the sentences that make claims. A call has a fixed cost, so pass many.

    >>> caption = "Two lovely dogs sleep on a red rug."
    >>> [[statement]] = statements([caption])
    >>> [(claim.kind, caption[claim.start : claim.end]) for claim in statement.claims][:3]
    [('count', 'Two'), ('object', 'dogs'), ('action', 'sleep')]
    >>> statement.claims[2].question
    'are the dogs sleeping?'
    """
    return [
        [found for sentence in sentences if (found := _Claims(caption, sentence).statement())]
        for caption, sentences in zip(captions, parse(captions), strict=True)
    ]


def _is_visible(thing: Thing | None) -> bool:
    if thing is None or thing.category == "unseen" or thing.hedged:
        return False
    is_word = thing.noun[0].isalpha() and thing.lemma not in listed("feelings")
    return is_word and not (thing.is_name or thing.head.quoted)


def _is_shown(action: Action | None) -> bool:
    if action is None or action.hedged or action.verb.quoted:
        return False
    unseen = listed("empty_verbs", "inner_acts", "feelings")
    return action.lemma not in unseen and action.verb.text not in unseen


def _numerals(counts: Sequence[int]) -> tuple[str, ...]:
    words = (NUMBER_WORDS[count - 1] for count in counts if 0 < count <= len(NUMBER_WORDS))
    return (*map(str, counts), *words)


class _Claims:
    """The claims of one sentence."""

    def __init__(self, caption: str, sentence: Sentence) -> None:
        self._caption, self._sentence, self._say = caption, sentence, Wording(sentence)

    def statement(self) -> Statement | None:
        sentence = self._sentence
        things = [thing for thing in sentence.things if _is_visible(thing)]
        found = [
            *(claim for thing in things for claim in self._of_thing(thing)),
            *(claim for thing in sentence.things for claim in self._of_stretch(thing)),
            *(claim for action in sentence.actions for claim in self._of_action(action)),
            *(claim for each in sentence.relations for claim in self._of_relation(each)),
            *self._whereabouts(),
        ]
        if not found:
            return None
        distinct = {(claim.question, claim.start): claim for claim in found}.values()
        claims = tuple(sorted(distinct, key=lambda claim: (claim.start, claim.end)))
        if sentence.negated or sentence.hedged or not things:
            return Statement(None, claims)
        said = self._caption[things[0].start : sentence.end].lower().strip(" \t\r\n.!?;")
        return Statement(f"is this {' '.join(said.split())}?", claims)

    def _claim(self, kind: str, phrase: Phrase, first: Word, last: Word, question: str) -> Claim:
        """A denial's span starts at its "no" or "not". One that is too long keeps its start."""
        if phrase.negated:
            near = self._sentence.words[max(first.at - 3, 0) : first.at + 1]
            kind, first = "negation", next((w for w in near if w.text in listed("negators")), first)
        while (
            last.at > first.at and len(self._caption[first.start : last.end].split()) > MOST_WORDS
        ):
            last = self._sentence.word(last.at - 1)
        return Claim(kind, first.start, last.end, question)

    def _about(self, *things: Thing | None) -> tuple[str, ...]:
        wanted = (thing for thing in things if thing and _is_visible(thing) and not thing.negated)
        return tuple(map(self._say.exists, wanted))

    def _of_thing(self, thing: Thing) -> Iterator[Claim]:
        attributes = [each for each in thing.attributes if not (each.hedged or each.last.quoted)]
        if thing.negated:
            adjective = " ".join(each.text for each in attributes if not each.link) or None
            question = self._say.exists(thing, adjective)
            yield self._claim("negation", thing, thing.noun_first, thing.last, question)
            return
        yield self._existence(thing)
        for attribute in attributes:
            if claim := self._of_attribute(thing, attribute):
                yield replace(claim, premises=self._about(thing, self._say.wearer(thing)))

    def _of_stretch(self, thing: Thing) -> Iterator[Claim]:
        """An area or a background is no claim, but a grassy area or a blue background is."""
        if (
            thing.noun in listed("stretches")
            and thing.category == "unseen"
            and not (thing.negated or thing.hedged)
        ):
            yield from filter(None, (self._of_attribute(thing, each) for each in thing.attributes))

    def _existence(self, thing: Thing) -> Claim:
        say, lemma = self._say, thing.lemma
        claim = self._claim("object", thing, thing.noun_first, thing.last, say.exists(thing))
        stated = (*thing.noun.split(), lemma, inflection.plural(lemma))
        others = tuple(
            w
            for each in self._sentence.things
            if each is not thing
            for w in (each.lemma, each.head.text)
        )
        if lemma in listed("times"):
            opposite = _OPPOSITES.get(lemma, "day")
            return replace(
                claim,
                kind="place",
                question=f"is it {lemma}?",
                opposite=Opposite(opposite, f"is it {opposite}?"),
            )
        if lemma in listed("settings"):
            return replace(claim, kind="place", choice=Choice("where is this?", stated, others))
        if lemma in listed("grounds"):
            return replace(
                claim, kind="material", choice=Choice("what is on the ground?", stated, others)
            )
        if thing.category == "animal":
            return replace(claim, choice=Choice("what animal is this?", stated, others))
        if thing.category == "person" and (other := _OPPOSITES.get(lemma)) and other not in others:
            asked = (
                f"are there {inflection.plural(other)}?" if thing.plural else f"is there a {other}?"
            )
            return replace(
                claim, opposite=Opposite(inflection.plural(other) if thing.plural else other, asked)
            )
        role = self._role(thing)
        return replace(
            claim,
            premises=self._about(say.wearer(thing)),
            choice=Choice(role, stated, others) if role else None,
        )

    def _role(self, thing: Thing) -> str | None:
        """The question that the thing answers: "what is the man holding?"."""
        if thing.category != "object":
            return None
        for action in self._sentence.actions:
            if (
                thing in action.objects
                and action.subject
                and _is_visible(action.subject)
                and _is_shown(action)
            ):
                return self._say.what("what", action.subject, doing(action))
        for each in self._sentence.relations:
            if (
                each.landmark is thing
                and each.subject
                and _is_visible(each.subject)
                and each.preposition.text in listed("placing") - {"with"}
            ):
                return self._say.what(
                    "what", each.subject, self._verb_of(each), each.preposition.text
                )
        return None

    def _of_attribute(self, thing: Thing, attribute: Attribute) -> Claim | None:
        say, text, word = self._say, attribute.text, attribute.last.text
        if attribute.kind == "count":
            return self._count(thing, attribute)
        if (
            attribute.kind == "opinion"
            or word in listed("feelings", "empty_adjectives")
            or attribute.last.name
        ):
            return None
        kind = (
            "material"
            if text in listed("surfaces")
            else attribute.kind.replace("other", "attribute")
        )
        worn = attribute.link == "in"
        question = (
            say.whether(thing, "wearing", text)
            if worn
            else say.whether(thing, text)
            if attribute.link
            else say.exists(thing, text)
        )
        claim = self._claim(kind, attribute, attribute.first, attribute.last, question)
        if attribute.negated:
            return claim
        stated = tuple(text.replace("-", " ").split())
        others = tuple(
            w
            for each in say.alike(thing)
            for a in each.attributes
            for w in a.text.replace("-", " ").split()
        )
        if kind == "color":
            asked = (
                say.what("what color", thing, "wearing")
                if worn
                else f"what color {be(thing)} {say.plain(thing)}?"
            )
            return replace(claim, choice=Choice(asked, stated, others))
        if kind == "material":
            made = "covered in" if text in listed("surfaces") else "made of"
            return replace(claim, choice=Choice(say.what("what", thing, made), stated, others))
        if other := _OPPOSITES.get(text):
            asked = say.whether(thing, other) if attribute.link else say.exists(thing, other)
            return replace(claim, opposite=Opposite(other, asked))
        return claim

    def _count(self, thing: Thing, count: Attribute) -> Claim | None:
        exact = number(count.text)
        if exact is None and (not thing.plural or count.text[0].isdigit()):
            return None
        alone = len(self._say.alike(thing)) == 1 and not self._say.wearer(thing)
        if exact == 1 and not alone:
            return None
        many = inflection.plural(inflection.singular(thing.noun))
        question = (
            f"is there only one {thing.noun}?" if exact == 1 else f"are there {count.text} {many}?"
        )
        claim = self._claim("count", count, count.first, count.last, question)
        stated = (
            _numerals([exact])
            if exact is not None
            else (*_numerals(_MANY), "many", "lot", "lots", "several")
        )
        return replace(
            claim, choice=Choice(f"how many {many} are there?", stated) if alone else None
        )

    def _of_action(self, action: Action) -> Iterator[Claim]:
        say, subject = self._say, action.subject
        if subject is None or not _is_visible(subject) or subject.negated or not _is_shown(action):
            return
        if action.lemma in ("wear", "dress"):
            return
        verb, targets = doing(action), [each for each in action.objects if not each.negated]
        stated = (verb.split()[0],)
        others = tuple(doing(each).split()[0] for each in self._sentence.actions)
        choice = (
            Choice(say.what("what", subject, "doing"), stated, others) if subject.animate else None
        )
        other = None if action.negated else _OPPOSITES.get(verb)
        for target in targets or [None]:
            done_to = target and say.done_to(target)
            last = (
                target.last
                if target and target is targets[0] and target.last.at > action.last.at
                else action.last
            )
            claim = self._claim(
                "action", action, action.verb, last, say.whether(subject, verb, done_to)
            )
            mutual = (
                not action.negated
                and target
                and target.animate
                and subject.animate
                and say.the(target) != say.the(subject)
            )
            yield replace(
                claim,
                premises=self._about(subject, target),
                choice=None if action.negated else choice,
                opposite=Opposite(other, say.whether(subject, other, done_to)) if other else None,
                reverse=say.whether(target, verb, say.the(subject)) if target and mutual else None,
            )

    def _verb_of(self, relation: Relation) -> str | None:
        action = relation.action
        plain = (
            action
            and _is_shown(action)
            and action.subject is relation.subject
            and not action.objects
        )
        return doing(action) if action and plain else None

    def _of_relation(self, relation: Relation) -> Iterator[Claim]:
        say, subject, landmark = self._say, relation.subject, relation.landmark
        word = relation.preposition.text
        in_region = landmark.noun in listed("regions")
        if (
            subject is None
            or not _is_visible(subject)
            or subject.negated
            or relation.hedged
            or subject is landmark
        ):
            return
        if word not in listed("placing") and not word.endswith(" of"):
            return
        if (
            not (in_region or _is_visible(landmark))
            or landmark.negated
            or landmark.lemma in listed("times")
        ):
            return
        if say.wearer(landmark) is subject and landmark.category == "worn":
            return
        verb, action = self._verb_of(relation), relation.action
        if (
            action
            and action.subject
            and action.objects
            and _is_visible(action.subject)
            and _is_shown(action)
            and action.lemma != "wear"
        ):
            # "Plays a guitar in the street" may place the player or the guitar, so both are kept.
            subject, verb = action.subject, f"{doing(action)} {say.done_to(action.objects[0])}"
        place = f"{say.the(landmark)}" if word != "with" else some(landmark)
        question = say.whether(subject, verb, word, place)
        if word == "with" and not verb:
            question = f"{say.exists(subject)[:-1]} with {place}?"
        claim = self._claim("relation", relation, relation.first, relation.last, question)
        if relation.negated:
            yield claim
            return
        opposite = None
        if in_region and (other := _OPPOSITES.get(landmark.noun)):
            opposite = Opposite(
                f"{word} the {other}", say.whether(subject, verb, word, "the", other)
            )
        elif other := _OPPOSITES.get(word):
            opposite = Opposite(other, say.whether(subject, verb, other, place))
        yield replace(
            claim,
            premises=self._about(subject, landmark),
            opposite=opposite,
            reverse=say.whether(landmark, word, say.the(subject))
            if word in _ONE_WAY and not in_region
            else None,
        )

    def _whereabouts(self) -> Iterator[Claim]:
        """ "Indoors" and its like, where no thing follows."""
        taken = {each.preposition for each in self._sentence.relations}
        taken |= {
            w
            for each in self._sentence.things
            for w in self._sentence.words[each.first.at : each.last.at]
        }
        for word in self._sentence.words:
            if (
                word.text in _WHEREABOUTS
                and word not in taken
                and not (self._sentence.negated or self._sentence.hedged or word.quoted)
            ):
                other = _OPPOSITES[word.text]
                yield Claim(
                    "place",
                    word.start,
                    word.end,
                    f"is this {word.text}?",
                    opposite=Opposite(other, f"is this {other}?"),
                )
