"""Exchanges of two attributes or two roles, which leave a caption's words as they were."""

import itertools
from collections.abc import Iterator
from typing import NamedTuple

from capvet.negatives.inflect import article
from capvet.negatives.sentence import Scene, Sentence
from capvet.negatives.slots import Candidate
from capvet.negatives.syntax import ends_phrase, head_after, is_boundary, phrase_start
from capvet.negatives.tables import Group, Tables

_GENDERED = frozenset(["he", "she", "his", "her", "him", "himself", "herself"])
_NEW_CLAUSE = frozenset(["while", "whilst", "as"])


class _Attribute(NamedTuple):
    at: int
    #: The index of the noun that it describes.
    noun: int
    groups: list[Group]


def swaps(sentence: Sentence, scene: Scene, tables: Tables) -> Iterator[Candidate]:
    """Every exchange that changes what the caption says."""
    pairs = [*_attribute_pairs(sentence, scene, tables), *_role_pairs(sentence, tables)]
    for first, second in pairs:
        one, other = sentence.words[first], sentence.words[second]
        if (
            _are_distinct(one, other, tables)
            and not (sentence.is_literal(first) or sentence.is_literal(second))
            and all(
                sentence.word(at - 1) not in ("a", "an") or article(one) == article(other)
                for at in (first, second)
            )
        ):
            yield Candidate("swap", ((first, other), (second, one)), "")


def _are_distinct(one: str, other: str, tables: Tables) -> bool:
    keys = tables.key(one), tables.key(other)
    return keys[0] not in tables.suggested_by(keys[1]) and keys[1] not in tables.suggested_by(
        keys[0]
    )


def _attributes(sentence: Sentence, tables: Tables) -> Iterator[_Attribute]:
    for at, word in enumerate(sentence.words):
        groups = [
            group
            for group in tables.groups.get(word, ())
            if group.kind in ("color", "swap")
            or (group.kind == "material" and sentence.word(at + 1) in group.before)
            or (group.kind == "count" and word != "one" and " " not in word)
        ]
        if not groups:
            continue
        last = at + 2 if _is_listed_with(sentence, at, 1, tables) else at
        if is_boundary(sentence.word(last + 1), tables):
            if word in tables.colors and sentence.word(at - 1) == "in":  # "a man in red"
                yield _Attribute(at, at - 2, groups)
        elif (noun := head_after(sentence, last, tables)) is not None:
            yield _Attribute(at, noun, groups)


def _is_listed_with(sentence: Sentence, at: int, step: int, tables: Tables) -> bool:
    return (
        sentence.word(at + step) in ("and", ",") and sentence.word(at + 2 * step) in tables.colors
    )


def _attribute_pairs(sentence: Sentence, scene: Scene, tables: Tables) -> Iterator[tuple[int, int]]:
    for one, other in itertools.combinations(_attributes(sentence, tables), 2):
        words = sentence.words[one.at], sentence.words[other.at]
        nouns = sentence.word(one.noun), sentence.word(other.noun)
        if (
            any(words[1] in group.words for group in one.groups)
            and any(words[0] in group.words for group in other.groups)
            and one.noun < other.at
            and tables.key(nouns[0]) != tables.key(nouns[1])
            and not _is_said(words[0], nouns[1], scene, tables)
            and not _is_said(words[1], nouns[0], scene, tables)
        ):
            yield one.at, other.at


def _is_said(attribute: str, noun: str, scene: Scene, tables: Tables) -> bool:
    """Whether any of the image's captions gives this noun this attribute."""
    return any(
        sentence.words[found.at] == attribute and sentence.word(found.noun) == noun
        for sentence in scene.sentences
        if attribute in sentence.words and noun in sentence.words
        for found in _attributes(sentence, tables)
    )


def _role_pairs(sentence: Sentence, tables: Tables) -> Iterator[tuple[int, int]]:
    """Two nouns in a row of the same sort and number, in a relation that runs one way."""
    words = sentence.words
    nouns = [
        at
        for at, word in enumerate(words)
        if (word in tables.plural_of) != (word in tables.singular_of)
        and _opener(sentence, at, tables) in tables.determiners | tables.counts | {"."}
        and ends_phrase(sentence, at, tables)
    ]
    actors = [at for at in nouns if words[at] in tables.animate]
    if _GENDERED.isdisjoint(words):
        for first, second in itertools.pairwise(actors):
            if _agree(words[first], words[second], tables) and _differ(
                sentence, first, second, tables
            ):
                yield first, second
    for first, second in itertools.pairwise(nouns):
        relation = set(words[first + 1 : second])
        if (
            not {first, second} <= set(actors)
            and _agree(words[first], words[second], tables)
            and relation & _ONE_WAY
            and not relation & tables.mutual
        ):
            yield first, second


_ONE_WAY = frozenset(
    ["in front of", "behind", "on top of", "under", "underneath", "beneath", "above", "below"]
)


def _opener(sentence: Sentence, noun: int, tables: Tables) -> str:
    return sentence.word(phrase_start(sentence, noun, tables) - 1)


def _agree(one: str, other: str, tables: Tables) -> bool:
    return (one in tables.plural_of) == (other in tables.plural_of)


def _differ(sentence: Sentence, first: int, second: int, tables: Tables) -> bool:
    """Whether the caption says something of one of two actors that it does not of the other."""
    between = set(sentence.words[first + 1 : second])
    if between & _NEW_CLAUSE or between & tables.colors:
        return True
    if _opener(sentence, first, tables) != _opener(sentence, second, tables) and (
        sentence.words[first] in tables.singular_of
    ):
        return {_opener(sentence, at, tables) for at in (first, second)} <= tables.counts
    return between.isdisjoint(tables.mutual) and "," not in between
