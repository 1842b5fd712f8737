"""Helpers for every kind of claim: visibility, opposite words and a claim's span."""

import itertools
import re
from collections.abc import Callable, Sequence
from typing import TypeGuard

from capvet.language.claims.claim import Claim, Noun, Opposite, Quote
from capvet.language.claims.questions import QuestionWriter, doing
from capvet.language.lexicon import inflection
from capvet.language.parsing.structure import Action, Phrase, Relation, Sentence, Thing, Word
from capvet.language.parsing.word_classes import category, listed

#: No claim's span has more words.
MOST_WORDS = 6
# A "no" or a "not" so many words before a denied phrase is part of its claim.
_NEGATOR_REACH = 3
_WORD = re.compile(r"\S+")
_RESUMES = ("and", "but", "with", "while")
_ABSTRACT_ENDING = re.compile(r".{3}(?:ness|ity|ism|[^a]ship|[ae]nce|[ae]ncy|[st]ion|ment)$")

# A word with two opposites takes that of the pair which it starts, or else of its first pair.
_LISTED = """
    in front of:behind, on top of:under, above:below, over:under, underneath:on top of,
    beneath:on top of, inside:outside, inside of:outside of, into:out of, up:down,
    toward:away from, towards:away from, at the top of:at the bottom of, on:next to, beside:on,
    to the left of:to the right of, on the left of:on the right of, left:right,
    background:foreground, indoors:outdoors, uphill:downhill, day:night, daytime:night,
    nighttime:day, evening:day, dusk:day, sunset:day, dark:day, man:woman, boy:girl, guy:lady,
    male:female, large:small, big:small, little:big, tall:short, long:short, young:old,
    open:closed, empty:full, clean:dirty, wet:dry, sunny:cloudy, sitting:standing,
    walking:running, throwing:catching, pushing:pulling
"""
_PAIRS = [pair.strip().split(":") for pair in _LISTED.split(",")]
OPPOSITES = {second: first for first, second in reversed(_PAIRS)} | dict(_PAIRS)


def opposite(word: str, question: Callable[[str], str]) -> Opposite | None:
    """The opposite of ``word`` if it has one, and the question that is made of that."""
    other = OPPOSITES.get(word)
    return Opposite(other, question(other)) if other else None


def is_visible(thing: Thing | None) -> TypeGuard[Thing]:
    """Whether a look at the picture could tell if the thing is there."""
    if thing is None or thing.category == "unseen" or thing.hedged:
        return False
    is_word = thing.noun[0].isalpha() and thing.lemma not in listed("feelings", "negators")
    return is_word and not (thing.is_name or thing.head.quoted or _is_abstract(thing.lemma))


def is_everyday(name: str) -> bool:
    """Whether a singular noun is a known being, garment or everyday thing."""
    head = name.rpartition(" ")[2]
    return head in listed("things", "more_things") or category(head) in ("person", "animal", "worn")


def _is_abstract(lemma: str) -> bool:
    if lemma in listed("abstract_nouns"):
        return True
    is_known = is_everyday(lemma) or lemma.split()[-1] in listed("settings", "concrete_nouns")
    return not is_known and bool(_ABSTRACT_ENDING.search(lemma))


def nouns(*things: Thing | None) -> tuple[Noun, ...]:
    return tuple(Noun(inflection.singular(each.noun), each.plural) for each in things if each)


def narrow_guesses(sentence: Sentence) -> None:
    """The parser takes all that follows a hedge for a guess. But an everyday thing is still said to
    be there after a mere "appears to" or "seems", in the next clause, and further on in a list."""
    guessed, is_guessing = set(), False
    last_or = max((word.at for word in sentence.words if word.text == "or"), default=-1)
    for word in sentence.words:
        resumes = word.text in _RESUMES or (word.tag == "DT" and word.at > last_or)
        if word.text in listed("hedges"):
            is_guessing = is_guessing or not word.text.startswith("seem")
        elif word.text == ";" or (resumes and sentence.word(word.at - 1).text == ","):
            is_guessing = False
        if is_guessing:
            guessed.add(word.at)
    for thing in sentence.things:
        if thing.last.at not in guessed and is_everyday(thing.lemma) and thing.category != "person":
            thing.hedged = False


def is_shown(action: Action | None) -> TypeGuard[Action]:
    """Whether a look at the picture could tell if the action is done."""
    if action is None or action.hedged or action.verb.quoted:
        return False
    if action.lemma == "read" and not (action.subject and action.subject.animate):
        return False  # a sign or a clock does nothing when it reads
    unseen = listed("empty_verbs", "inner_acts", "feelings", "abstract_verbs")
    return action.lemma not in unseen and action.verb.text not in unseen


class Scope:
    """One sentence of a caption, and how its things are spoken of."""

    def __init__(self, caption: str, sentence: Sentence, quotes: Sequence[Quote] = ()) -> None:
        self.caption, self.sentence, self.say = caption, sentence, QuestionWriter(sentence)
        #: What it reads out from the picture. None of that is among the sentence's words.
        self.quotes = quotes

    def claim(self, kind: str, phrase: Phrase, first: Word, last: Word, question: str) -> Claim:
        """A claim over some words of ``phrase``, or a negation if the caption denies that."""
        if phrase.negated:
            near = self.sentence.words[max(first.at - _NEGATOR_REACH, 0) : first.at + 1]
            kind, first = "negation", next((w for w in near if w.text in listed("negators")), first)
            first = self.sentence.word(first.at - 1) if first.text == "n't" and first.at else first
        words = _WORD.finditer(self.caption, first.start, last.end)
        *_, kept = itertools.islice(words, MOST_WORDS)
        return Claim(kind, first.start, kept.end(), question)

    def premises(self, *things: Thing | None) -> tuple[str, ...]:
        """The questions whether these are there."""
        return tuple(self.say.exists(t) for t in things if is_visible(t) and not t.negated)

    def verb_before(self, relation: Relation) -> str | None:
        """The "sitting" of "sitting on a bench", if that is what the relation's subject does."""
        action = relation.action
        if is_shown(action) and action.subject is relation.subject and not action.objects:
            return doing(action)
        return None
