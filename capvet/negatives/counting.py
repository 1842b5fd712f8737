"""Changing a number: the noun and the verbs must agree with it."""

from capvet.negatives.sentence import Change, Scene, Sentence
from capvet.negatives.syntax import is_boundary, is_participle
from capvet.negatives.tables import Tables

_ONE = ("one", "a single", "a lone")
#: With one of these the caption counts only some of the things.
_OTHERS = frozenset(["other", "others", "another", "more"])
NUMBERS = {
    **dict.fromkeys(_ONE, 1),
    **{w: n for n, w in enumerate(["two", "three", "four", "five", "six", "seven", "eight"], 2)},
}


def recount(
    sentence: Sentence, at: int, noun: int, new: str, scene: Scene, tables: Tables
) -> list[Change] | None:
    """What else changes when ``new`` counts the word at ``noun``; None if that cannot be told."""
    old, counted, previous = sentence.words[at], sentence.words[noun], sentence.word(at - 1)
    if counted not in (tables.plural_of if old in _ONE else tables.singular_of):
        return None
    if previous in tables.determiners or previous in tables.modifiers or previous == "of":
        return None
    if not _OTHERS.isdisjoint(sentence.words) or _is_annotated(counted, new, scene, tables):
        return None
    if (fitting := tables.needs.get(tables.key(new))) and tables.key(counted) not in fitting:
        return None  # a crowd of cars
    if (old in _ONE) != (new in _ONE):
        return _agreeing(sentence, noun, tables) if at == 0 else None
    if old.endswith(" of") or new.endswith(
        " of"
    ):  # "a group of dogs" takes "runs" as well as "run"
        singular_verb = any(word in tables.base_of for word in sentence.words[noun + 1 :])
        return None if singular_verb or previous in ("are", "is") else []
    return []


def _is_annotated(noun: str, number: str, scene: Scene, tables: Tables) -> bool:
    """Whether the image's annotations have just that many of the thing."""
    name = "person" if noun in tables.people else tables.singular_of.get(noun, noun)
    count = scene.counted.get(tables.key(name), 0)
    return count == NUMBERS[number] if number in NUMBERS else count > 2


def _agreeing(sentence: Sentence, noun: int, tables: Tables) -> list[Change] | None:
    """Take the subject and its verb from singular to plural, or back.

    Only a caption of one clause is changed, whose verb, if it has one, follows the subject.
    """
    counted, rest = sentence.words[noun], sentence.words[noun + 1 :]
    to_plural = sentence.words[0] in _ONE
    nouns = tables.plural_of if to_plural else tables.singular_of
    verbs = tables.base_of if to_plural else tables.third_person_of
    changes = [Change(noun, nouns[counted])] if nouns[counted] != counted else []
    following = sentence.word(noun + 1)
    if following in verbs:
        changes.append(Change(noun + 1, verbs[following]))
    elif not (is_participle(following) or is_boundary(following, tables)):
        return None
    unclear = {"and", "while", "as", "that", "who", "one", "side", ","} | tables.pronouns
    if any(part in unclear for word in rest for part in (word, *word.split())):
        return None
    return None if any(word.partition(" ")[0] in verbs for word in rest[1:]) else changes
