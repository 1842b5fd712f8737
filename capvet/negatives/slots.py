"""Finds the words of a caption that another word of their group can replace.

Each kind has one function. It is given a word of one of the kind's groups and returns a ``Slot``
if the word is used in the group's sense, and can be replaced without harm to the grammar.
"""

from collections.abc import Callable, Collection, Iterator
from typing import NamedTuple

from capvet.negatives.counting import recount
from capvet.negatives.sentence import Change, Scene, Sentence
from capvet.negatives.syntax import (
    ends_phrase,
    head_after,
    is_boundary,
    is_participle,
    phrase_start,
    with_articles,
)
from capvet.negatives.tables import Group, Tables

_BEFORE_A_VERB = frozenset(["is", "are", "and", "while", "whilst", "who", "that", ",", "they"])
DEPTH = ("in front of", "behind")
#: The plain prepositions that say the same of a landmark as these do.
_SAME_PLACE = {
    **dict.fromkeys(["on", "in", "on top of", "inside", "inside of"], ("on", "in", "on top of")),
    **dict.fromkeys(["next to", "beside", "in front of", "behind"], ("near", "by", "at")),
}
_BEFORE_A_LONE_COLOR = frozenset(["in", "wearing", "is", "are", "painted"])


class Candidate(NamedTuple):
    """One way to make a caption false."""

    kind: str
    #: The word at fault comes first, then whatever changes with it.
    changes: tuple[Change, ...]
    #: The word that the edited one is about or leans on: "shirt" for a colour, "on" for "sitting".
    anchor: str


class Slot(NamedTuple):
    anchor: str
    #: The further changes that a new word needs, or None if it does not fit.
    adapt: Callable[[str], list[Change] | None] = lambda new: []


class _Site(NamedTuple):
    sentence: Sentence
    at: int
    group: Group
    scene: Scene
    tables: Tables

    def word(self, offset: int = 0) -> str:
        return self.sentence.word(self.at + offset)

    def head(self) -> str | None:
        """The noun of the phrase that follows."""
        index = head_after(self.sentence, self.at, self.tables)
        return None if index is None else self.sentence.words[index]

    def opener(self) -> int:
        """The index of the word before this one's adjectives."""
        return phrase_start(self.sentence, self.at, self.tables) - 1

    def is_head(self) -> bool:
        """Whether this word is a whole noun, and no part of a compound."""
        opener = self.sentence.word(self.opener())
        opens = is_boundary(opener, self.tables) or opener in self.tables.counts
        return (opens or is_participle(opener)) and ends_phrase(self.sentence, self.at, self.tables)


class Opening(NamedTuple):
    """A word of a caption that the other words of its group can replace."""

    at: int
    group: Group
    slot: Slot


def openings(
    sentence: Sentence, scene: Scene, kinds: Collection[str], tables: Tables
) -> Iterator[Opening]:
    """The words that can be replaced, once for each group whose sense they have."""
    for at, old in enumerate(sentence.words):
        if old not in tables.groups:
            continue
        if sentence.words.count(old) > 1 and old not in tables.prepositions:
            continue  # the other mention would contradict the edit
        slots: dict[tuple[str, str, bool], Slot | None] = {}
        for group in tables.groups[old]:
            site = _Site(sentence, at, group, scene, tables)
            if group.kind not in kinds or group.kind not in _FINDERS or not _fits(site):
                continue
            if (use := (group.kind, group.form, bool(group.before))) not in slots:
                slot = _FINDERS[group.kind](site)
                slots[use] = None if slot is None or sentence.is_literal(at) else slot
            if slot := slots[use]:
                yield Opening(at, group, slot)


def replaced(sentence: Sentence, opening: Opening, new: str) -> Candidate | None:
    """The edit that puts ``new`` in an opening, if the grammar can be made to agree."""
    further = opening.slot.adapt(new)
    changes = further is not None and with_articles(sentence, [Change(opening.at, new), *further])
    return Candidate(opening.group.kind, changes, opening.slot.anchor) if changes else None


def _fits(site: _Site) -> bool:
    before, after = site.group.before, site.group.after
    if after and site.word(-1) not in after:
        return False
    return not before or site.word(1) in before or site.head() in before


def _object(site: _Site) -> Slot | None:
    tables, word = site.tables, site.word()
    opener = site.sentence.word(site.opener())
    if not site.is_head() or site.word(1) == "of" or opener == "to":
        return None
    singular = opener in ("a", "an", "one", "another")
    if tables.plural_of.get(word) == word and singular != (site.group.form == "singular"):
        return None
    if site.group.form == "singular" and opener not in tables.determiners and site.opener() >= 0:
        return None  # without an article it is a verb, a mass noun or half of a pair
    return Slot(site.word(1) if word in tables.animate else site.sentence.word(site.opener() - 1))


def _color(site: _Site) -> Slot | None:
    tables = site.tables
    ahead, behind = (
        site.word(step) in tables.colors
        or (site.word(step) in ("and", ",") and site.word(2 * step) in tables.colors)
        for step in (1, -1)
    )
    last = site._replace(at=site.at + 2) if ahead else site
    head = None if is_boundary(last.word(1), tables) else last.head()
    if ahead or behind:  # a thing of several colours often has one more that goes unsaid
        return Slot(head) if head in tables.animate else None
    if head is None:
        opener = site.sentence.word(site.opener())
        return Slot(opener) if opener in _BEFORE_A_LONE_COLOR else None
    return None if site.word() == "orange" and is_participle(site.word(1)) else Slot(head)


def _count(site: _Site) -> Slot | None:
    noun = head_after(site.sentence, site.at, site.tables)
    if noun is None or is_boundary(site.word(1), site.tables):
        return None
    return Slot(
        site.sentence.words[noun],
        lambda new: recount(site.sentence, site.at, noun, new, site.scene, site.tables),
    )


def _position(site: _Site) -> Slot | None:
    tables = site.tables
    if site.word(-1) in tables.determiners or site.word(-1) in tables.prepositions:
        return None
    if site.word(1) in tables.determiners and (landmark := site.head()):
        unclear = DEPTH if tables.key(landmark) in tables.faced else ()

        def adapt(new: str) -> list[Change] | None:
            is_said = site.scene.relates(_SAME_PLACE.get(new, [new]), landmark)
            return None if is_said or new in unclear else []

        return Slot(tables.key(landmark), adapt)
    if site.word(1) in ("him", "her", "them", "it") and site.word(2) in (".", ","):
        return Slot("them")
    is_adverb = site.word().endswith(("ground", "left", "right", "hill"))
    return Slot("") if is_adverb and site.word(1) in (".", ",") else None


def _context(site: _Site) -> Slot | None:
    sentence, tables = site.sentence, site.tables
    if site.group.before:
        return Slot(site.word(1))
    if site.word() not in tables.places:
        return Slot("") if is_boundary(site.word(1), tables) and site.word(1) != "of" else None
    determiner = site.opener()
    preposition = sentence.word(determiner - 1)
    if (
        sentence.word(determiner) not in ("a", "an", "the")
        or preposition not in tables.places[site.word()]
        or not site.is_head()
        or site.word(1) == "of"
    ):
        return None

    def adapt(new: str) -> list[Change] | None:
        taken = tables.places.get(new, [preposition])
        if preposition in taken:
            return []
        return [Change(determiner - 1, taken[0])] if preposition in ("in", "on", "at") else None

    return Slot(site.word(-1), adapt)


def _material(site: _Site) -> Slot | None:
    if site.group.before:
        previous = site.word(-2) if site.word(-1) == "and" else site.word(-1)
        compound = previous in site.tables.groups and previous not in site.tables.colors
        return Slot(site.word(1)) if site.word(1) in site.group.before and not compound else None
    preposition = site.word(-2) if site.word(-1) == "the" else site.word(-1)
    if preposition not in ("in", "on", "through", "across") or not site.is_head():
        return None
    return Slot(f"{preposition} {site.word(-1)}")


def _action(site: _Site) -> Slot | None:
    tables, previous, following = site.tables, site.word(-1), site.word(1)
    subject = head_after(site.sentence, -1, tables)
    if subject is None or subject >= site.at or site.sentence.words[subject] not in tables.animate:
        return None  # a vase that sits on a table also stands on it
    after_noun = not is_boundary(previous, tables) and previous not in tables.modifiers
    if (
        not (after_noun or previous in _BEFORE_A_VERB)
        or previous == "one"
        or not is_boundary(following, tables)
    ):
        return None
    if site.group.form != "ing" and previous not in tables.animate | {"and"}:
        plural = site.sentence.words[subject] in tables.singular_of
        if plural != (site.group.form == "base") or following in (".", ","):
            return None
    if following in tables.determiners:
        return Slot("a", lambda new: [] if tables.key(new) in tables.transitive else None)
    return Slot(following)


_FINDERS: dict[str, Callable[[_Site], Slot | None]] = {
    "object": _object,
    "color": _color,
    "count": _count,
    "position": _position,
    "context": _context,
    "material": _material,
    "action": _action,
}
