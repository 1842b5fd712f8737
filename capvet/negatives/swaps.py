"""Exchanges of two attributes or two roles, which leave a caption's words as they were."""

import itertools
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from capvet.negatives.counting import NUMBERS
from capvet.negatives.inflect import article
from capvet.negatives.sentence import Change, Scene, Sentence
from capvet.negatives.slots import DEPTH, Candidate
from capvet.negatives.syntax import (
    ends_phrase,
    head_after,
    is_boundary,
    is_participle,
    phrase_start,
)
from capvet.negatives.tables import Group, Tables

_GENDERED = frozenset(["he", "she", "his", "her", "him", "himself", "herself"])
#: Between two actors, these start a description of one that does not fit the other.
_OWN_DESCRIPTION = frozenset(["while", "whilst", "as", "wearing", "holding", "riding"])
_ONE_WAY = frozenset(
    ["in front of", "behind", "on top of", "under", "underneath", "beneath", "above", "below"]
)
#: Verbs that say no more than where something is, and so suit anything.
_PLACING = frozenset(
    ["sitting", "standing", "lying", "laying", "resting", "hanging", "placed", "located", "seen"]
)
_PLACING_ONE = frozenset(["is", "that", "sits", "stands", "lies", "rests", "hangs"])
_INTRODUCING = frozenset(["with", "has", "shows", "and", "is"])
_TOUCHING = frozenset(["on", "on top of", "in", "inside", "inside of", "atop"])
_APART = frozenset(
    ["next to", "beside", "near", "by", "alongside", "outside", "past", *_ONE_WAY]
) - {"on top of"}

#: Their pairs would make the work on a long description quadratic.
_MOST_ATTRIBUTES = 16

_Indices = tuple[int, int]


class _Attribute(NamedTuple):
    at: int
    #: The index of the noun that it describes.
    noun: int
    groups: list[Group]


class _Phrase(NamedTuple):
    """A noun phrase, from its article to its noun."""

    first: int
    noun: int
    #: The word before it: the preposition that it follows, if any.
    role: str


def swaps(sentence: Sentence, scene: Scene, tables: Tables) -> Iterator[Candidate]:
    """Every exchange that changes what the caption says."""
    words = sentence.words
    found = itertools.chain(
        _word_swaps(sentence, _attribute_pairs(sentence, scene, tables)),
        _word_swaps(sentence, _actor_pairs(sentence, tables)),
        _phrase_swaps(sentence, tables),
    )
    for changes in {(pair[0].at, pair[1].at): pair for pair in found}.values():
        moved = (at for change in changes for at in range(change.at - change.lead, change.at + 1))
        one, other = (tables.key(words[change.at]) for change in changes)
        if _are_distinct(one, other, tables) and not any(map(sentence.is_literal, moved)):
            yield Candidate("swap", changes, "")


def _word_swaps(sentence: Sentence, pairs: Iterable[_Indices]) -> Iterator[tuple[Change, Change]]:
    """An article may move with its word, but no "a" becomes "an": that would change the words."""
    for first, second in pairs:
        one, other = sentence.words[first], sentence.words[second]
        has_article = {"a", "an"} & {sentence.word(first - 1), sentence.word(second - 1)}
        if not has_article or article(one) == article(other):
            yield Change(first, other), Change(second, one)
        elif {sentence.word(first - 1), sentence.word(second - 1)} == {"a", "an"}:
            yield (
                Change(first, other, 1, sentence.phrase(second - 1, second)),
                Change(second, one, 1, sentence.phrase(first - 1, first)),
            )


def _are_distinct(one: str, other: str, tables: Tables) -> bool:
    return one not in tables.suggested_by(other) or other not in tables.suggested_by(one)


def _attributes(sentence: Sentence, tables: Tables) -> Iterator[_Attribute]:
    known = ((at, word) for at, word in enumerate(sentence.words) if word in tables.attributes)
    for at, word in itertools.islice(known, _MOST_ATTRIBUTES):
        groups = [
            group
            for group in tables.groups[word]
            if group.kind in ("color", "swap")
            or (group.kind == "material" and sentence.word(at + 1) in group.before)
            or (group.kind == "count" and NUMBERS.get(word, 0) > 1)
        ]
        if not groups:
            continue
        listed = sentence.word(at + 1) in ("and", ",") and sentence.word(at + 2) in tables.colors
        last = at + 2 * listed
        if is_boundary(sentence.word(last + 1), tables):
            if word in tables.colors and sentence.word(at - 1) == "in":  # "a man in red"
                yield _Attribute(at, at - 2, groups)
        elif (noun := head_after(sentence, last, tables)) is not None:
            yield _Attribute(at, noun, groups)


def _attribute_pairs(sentence: Sentence, scene: Scene, tables: Tables) -> Iterator[_Indices]:
    if len(tables.attributes.intersection(sentence.words)) < 2:
        return
    for one, other in itertools.combinations(_attributes(sentence, tables), 2):
        words = sentence.words[one.at], sentence.words[other.at]
        nouns = sentence.word(one.noun), sentence.word(other.noun)
        if (
            one.noun < other.at
            and (_are_rivals(one, other, sentence) or _can_cross(one, other, sentence, tables))
            and tables.key(nouns[0]) != tables.key(nouns[1])
            and not _is_said(words[0], nouns[1], scene, tables)
            and not _is_said(words[1], nouns[0], scene, tables)
        ):
            yield one.at, other.at


def _are_rivals(one: _Attribute, other: _Attribute, sentence: Sentence) -> bool:
    """Whether each is among the words that could replace the other, as two colours are."""
    return all(
        any(sentence.words[second.at] in group.words for group in first.groups)
        for first, second in ((one, other), (other, one))
    )


def _can_cross(one: _Attribute, other: _Attribute, sentence: Sentence, tables: Tables) -> bool:
    """Whether a colour and a size, age or material each stand alone before a thing."""
    kinds = {one.groups[0].kind, other.groups[0].kind}
    return kinds in ({"color", "swap"}, {"color", "material"}, {"swap", "material"}) and all(
        each.noun > each.at
        and sentence.word(each.at - 1) not in ("and", ",", "very", "light", "dark", "bright")
        and sentence.word(each.at + 1) not in {"and", ",", *tables.colors}
        and sentence.words[each.noun] not in tables.people
        for each in (one, other)
    )


def _is_said(attribute: str, noun: str, scene: Scene, tables: Tables) -> bool:
    """Whether any of the image's captions gives this noun this attribute."""
    return any(
        sentence.words[found.at] == attribute and sentence.word(found.noun) == noun
        for sentence in scene.sentences
        if attribute in sentence.words and noun in sentence.words
        for found in _attributes(sentence, tables)
    )


def _actor_pairs(sentence: Sentence, tables: Tables) -> Iterator[_Indices]:
    """Two people or animals, alike in number, of whom the caption says different things."""
    words = sentence.words
    if len(tables.animate.intersection(words)) < 2 or not _GENDERED.isdisjoint(words):
        return
    actors = [at for at, word in enumerate(words) if _is_actor(sentence, at, tables)]
    for first, second in itertools.pairwise(actors):
        both = {words[first], words[second]}
        if both <= tables.people and both & tables.anyone:
            continue
        between = set(words[first + 1 : second])
        described = not between.isdisjoint(_OWN_DESCRIPTION | tables.colors) or (
            words[first + 1] in ("in", "on") and "and" in between
        )
        if (words[first] in tables.plural_of) == (words[second] in tables.plural_of) and (
            described or (between.isdisjoint(tables.mutual) and "," not in between)
        ):
            yield first, second


def _is_actor(sentence: Sentence, at: int, tables: Tables) -> bool:
    word = sentence.words[at]
    if word not in tables.animate or tables.plural_of.get(word) == word:
        return False
    opener = sentence.word(phrase_start(sentence, at, tables) - 1)
    opens = is_boundary(opener, tables) or opener in tables.counts
    return opens and ends_phrase(sentence, at, tables) and sentence.word(at + 1) != "of"


def _phrase_swaps(sentence: Sentence, tables: Tables) -> Iterator[tuple[Change, Change]]:
    """Two things, one behind or above the other, or one that is touched and one that is not."""
    if _APART.isdisjoint(sentence.words) and _ONE_WAY.isdisjoint(sentence.words):
        return
    for one, other in itertools.pairwise(_phrases(sentence, tables)):
        span = sentence.words[one.first : other.noun + 1]
        nouns = [sentence.words[each.noun] for each in (one, other)]
        repeats = any(span.count(noun) > 1 for noun in nouns)
        faces = nouns[0] in tables.animate and tables.key(nouns[1]) in tables.faced
        if not (repeats or (faces and other.role in DEPTH and one.first == 0)) and _are_opposed(
            sentence, one, other
        ):
            yield _moved(sentence, one, other), _moved(sentence, other, one)


def _are_opposed(sentence: Sentence, one: _Phrase, other: _Phrase) -> bool:
    roles, between = {one.role, other.role}, sentence.words[one.noun + 1 : other.first - 1]
    if one.first > 0 and one.role not in _INTRODUCING:
        return not between and bool(roles & _TOUCHING and roles & _APART)
    # The first is a subject, and its verb must suit the other thing too.
    singular = {sentence.words[one.first], sentence.words[other.first]} <= {"a", "an"}
    return other.role in _ONE_WAY and all(
        word in _PLACING or (singular and word in _PLACING_ONE) for word in between
    )


def _phrases(sentence: Sentence, tables: Tables) -> Iterator[_Phrase]:
    for first, word in enumerate(sentence.words):
        role = sentence.word(first - 1)
        is_bare = role in tables.prepositions and not is_boundary(word, tables)
        if not (is_bare or word in ("a", "an", "the", "some") or (word in NUMBERS and first == 0)):
            continue
        noun = head_after(sentence, first - 1, tables)
        if noun is None or noun - first > 4 or sentence.word(noun + 1) == "of":
            continue
        last = sentence.words[noun]
        if last in tables.modifiers or is_participle(last) or "other" in sentence.words[first:noun]:
            continue
        if not is_bare or last in tables.singular_of:
            yield _Phrase(first, noun, role)


def _moved(sentence: Sentence, old: _Phrase, new: _Phrase) -> Change:
    text = sentence.phrase(new.first, new.noun)
    return Change(old.noun, sentence.words[new.noun], old.noun - old.first, text)
