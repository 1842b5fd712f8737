"""Claims about things: their presence, attributes and number."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from capvet.language.claims.claim import Choice, Claim, Opposite
from capvet.language.claims.questions import be, doing
from capvet.language.claims.scope import (
    OPPOSITES,
    Scope,
    is_everyday,
    is_shown,
    is_visible,
    nouns,
    opposite,
)
from capvet.language.lexicon import inflection
from capvet.language.parsing.structure import Attribute, Thing
from capvet.language.parsing.word_classes import listed, number

# "Several" and "a group of" are at least the first. Nobody counts up to the second at a glance.
_SEVERAL, _COUNTABLE = 3, 100
_MANY_WORDS = ("many", "lot", "lots", "several")
_FURTHER = ("another", "other", "more", "additional")
_DEFINITE = ("the", "these", "those", "all", "both")


def of_things(scope: Scope) -> Iterator[Claim]:
    """An area or a background is no claim, but a grassy area or a blue background is."""
    for thing in scope.sentence.things:
        attributes = [each for each in thing.attributes if not (each.hedged or each.last.quoted)]
        visible = is_visible(thing)
        if thing.negated and thing.first.quoted:
            continue
        if visible and thing.negated:
            adjective = " ".join(each.text for each in attributes if not each.link)
            question = scope.say.exists(thing, adjective)
            claim = scope.claim("negation", thing, thing.noun_first, thing.last, question)
            is_of_some = thing.noun_first.at > thing.first.at + 1 or scope.say.wearer(thing)
            yield claim if adjective or is_of_some else _about(thing, claim)
        elif visible or (thing.noun in listed("stretches") and not thing.negated):
            if visible:
                yield _about(thing, _existence(scope, thing))
            premises = scope.premises(thing, scope.say.wearer(thing))
            said = [_attribute(scope, thing, each) for each in attributes]
            for claim in filter(None, [*said, _further(scope, thing)]):
                yield replace(_about(thing, claim), premises=premises)


def _about(thing: Thing, claim: Claim) -> Claim:
    is_definite = thing.determiner is not None and thing.determiner.text in _DEFINITE
    return replace(claim, nouns=nouns(thing), is_definite=is_definite)


def _existence(scope: Scope, thing: Thing) -> Claim:
    lemma = thing.lemma
    claim = scope.claim("object", thing, thing.noun_first, thing.last, scope.say.exists(thing))
    rest = (each for each in scope.sentence.things if each is not thing)
    others = tuple(word for each in rest for word in (each.lemma, each.head.text))

    def choice(question: str) -> Choice:
        return Choice(question, (*thing.noun.split(), lemma, inflection.plural(lemma)), others)

    if lemma in listed("times"):
        other = opposite(lemma, "is it {}?".format)
        return replace(claim, kind="place", question=f"is it {lemma}?", opposite=other)
    if lemma in listed("settings"):
        return replace(claim, kind="place", choice=choice("where is this?"))
    if lemma in listed("grounds"):
        return replace(claim, kind="material", choice=choice("what is on the ground?"))
    if thing.category == "animal":
        return replace(claim, choice=choice("what animal is this?"))
    if thing.category == "person" and (person := OPPOSITES.get(lemma)) and person not in others:
        word = inflection.plural(person) if thing.plural else person
        asked = f"are there {word}?" if thing.plural else f"is there a {word}?"
        return replace(claim, opposite=Opposite(word, asked))
    role, premises = _role(scope, thing), scope.premises(scope.say.wearer(thing))
    return replace(claim, premises=premises, choice=choice(role) if role else None)


def _role(scope: Scope, thing: Thing) -> str | None:
    """The question that the thing answers: "what is the man holding?"."""
    if thing.category != "object":
        return None
    for action in scope.sentence.actions:
        if thing in action.objects and is_visible(action.subject) and is_shown(action):
            return scope.say.what("what", action.subject, doing(action))
    for relation in scope.sentence.relations:
        word = relation.preposition.text
        places = word in listed("placing") and word != "with"
        if relation.landmark is thing and places and is_visible(relation.subject):
            return scope.say.what("what", relation.subject, scope.verb_before(relation), word)
    return None


def _attribute(scope: Scope, thing: Thing, attribute: Attribute) -> Claim | None:
    say, text, word = scope.say, attribute.text, attribute.last
    if attribute.kind == "count":
        return _count(scope, thing, attribute)
    if (
        attribute.kind == "opinion"
        or word.name
        or word.text in listed("feelings", "empty_adjectives")
    ):
        return None
    covers, worn = text in listed("surfaces"), attribute.link == "in"

    def question(adjective: str) -> str:
        if attribute.link:
            return say.whether(thing, "wearing" if worn else None, adjective)
        return say.exists(thing, adjective)

    def choice(asked: str) -> Choice:
        others = (each for alike in say.alike(thing) for each in alike.attributes)
        return Choice(asked, _words([attribute]), _words(others))

    kind = "material" if covers else "attribute" if attribute.kind == "other" else attribute.kind
    claim = scope.claim(kind, attribute, attribute.first, word, question(text))
    if claim.kind == "color" and worn:
        return replace(claim, choice=choice(say.what("what color", thing, "wearing")))
    if claim.kind == "color":
        return replace(claim, choice=choice(f"what color {be(thing)} {say.plain(thing)}?"))
    if claim.kind == "material":
        return replace(
            claim, choice=choice(say.what("what", thing, "covered in" if covers else "made of"))
        )
    return replace(claim, opposite=opposite(text, question))


def _words(attributes: Iterable[Attribute]) -> tuple[str, ...]:
    return tuple(word for each in attributes for word in each.text.replace("-", " ").split())


def _has_others(scope: Scope, thing: Thing) -> bool:
    """Whether the sentence speaks of more of them, so that "one" only picks one out."""
    if any(word.text in ("another", "other", "others") for word in scope.sentence.words):
        return True
    return any(each.plural and each.lemma == thing.lemma for each in scope.sentence.things)


def _further(scope: Scope, thing: Thing) -> Claim | None:
    """That there are "other people" is a claim that there is more than one."""
    words = scope.sentence.words[thing.first.at : thing.noun_first.at]
    word = next((each for each in words if each.text in _FURTHER), None)
    if word is None or thing.count or not is_everyday(thing.lemma):
        return None
    many = inflection.plural(inflection.singular(thing.noun))
    claim = scope.claim("count", thing, word, word, f"are there multiple {many}?")
    return replace(claim, numbers=range(2 + thing.plural, _COUNTABLE))


def _count(scope: Scope, thing: Thing, count: Attribute) -> Claim | None:
    """A year is no count, nor is the "one" of "one boy helps another boy"."""
    exact = number(count.text)
    if exact is not None and exact >= _COUNTABLE:
        return None
    before, after = (scope.sentence.word(at).text for at in (count.first.at - 1, count.last.at + 1))
    is_part = after in _FURTHER or scope.say.wearer(thing)
    alone = len(scope.say.alike(thing)) == 1 and not is_part
    if exact is None and (not thing.plural or count.text[0].isdigit()):
        return None
    if exact == 1 and (not alone or _has_others(scope, thing)):
        return None
    many = inflection.plural(inflection.singular(thing.noun))
    question = (
        f"is there only one {thing.noun}?" if exact == 1 else f"are there {count.text} {many}?"
    )
    claim = scope.claim("count", count, count.first, count.last, question)
    if exact is None or before == "at least":
        fewest = exact or (2 if count.text in ("a number of", "multiple", "a few") else _SEVERAL)
        numbers = range(fewest, _COUNTABLE)
    else:
        numbers = range(exact, exact + 1)
    if not alone:
        return replace(claim, numbers=range(numbers.start + (after in _FURTHER), _COUNTABLE))
    stated = (*map(str, numbers), *_MANY_WORDS * (len(numbers) > 1))
    return replace(claim, numbers=numbers, choice=Choice(f"how many {many} are there?", stated))
