"""Saying again the true things that a cut took with it: "There is also a wooden table." """

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from capvet.fixes.details.doubts import Doubts, are_alike, is_definite
from capvet.fixes.details.draft import Draft
from capvet.fixes.details.pruning import Pruner, is_countable, is_plural, takes_are
from capvet.fixes.details.references import is_left
from capvet.fixes.details.tree import Node
from capvet.language.lexicon import inflection
from capvet.language.parsing.structure import ADJECTIVES, FINITE, NOUNS, Sentence, Thing, Word
from capvet.language.parsing.word_classes import listed
from capvet.schemas.columns.fixes import FALSE_PHRASE, FALSE_SENTENCE

_NOUN_PHRASE = frozenset(["DT", "CD", *ADJECTIVES, *NOUNS])
_NOT_WORTH_SAYING = ("backdrops", "portions", "times", "umbrella_nouns", "grounds")


class Lost(NamedTuple):
    """A noun phrase that was cut, as it would be said for the first time."""

    text: str
    is_plural: bool
    words: Sequence[Word]
    #: If it is where the scene is set, the preposition that it had.
    setting: str | None = None


class Rescuer:
    """Finds the true things that nothing in ``draft`` introduces any more. Each is given once."""

    def __init__(self, draft: Draft, uncut: Draft, doubts: Doubts, renamed: set[Thing]) -> None:
        self._draft, self._uncut, self._doubts, self._renamed = draft, uncut, doubts, renamed
        self._said = [each for each in doubts.things if is_left(draft, each) and not each.negated]

    def lost(self, sentence: Sentence, tree: Node, false: set[Word]) -> list[Lost]:
        """All that a sentence has lost. One thing that was on another stays on it."""
        found: list[Lost] = []
        for each in self._search(sentence, tree, false):
            gap = sentence.words[found[-1].words[-1].at + 1 : each.words[0].at] if found else []
            is_placed = len(gap) == 1 and gap[0].text in listed("plain_places")
            if is_placed and gap[0] not in false:
                text = f"{found[-1].text} {self._uncut.text(gap[0])} {each.text}"
                found[-1] = found[-1]._replace(text=text, words=each.words)
            else:
                before = sentence.word(each.words[0].at - 1).text
                head = next(t for t in sentence.things if t.head in each.words)
                sets = before in ("in", "on", "at") and head.lemma in listed("settings", "terrains")
                found.append(each._replace(setting=before if sets else None))
        return found

    def _search(self, sentence: Sentence, node: Node, false: set[Word]) -> Iterator[Lost]:
        is_lost = node.kind == "noun" and any(self._is_lost(sentence, t) for t in _named(node))
        if is_lost and (text := self._whole(sentence, node, false)):
            yield Lost(text, is_plural(node), node.words)
        for thing in (thing for chunk in node.own for thing in chunk.things):
            if self._is_lost(sentence, thing):
                self._said.append(thing)
                words = sentence.words[thing.first.at : thing.last.at + 1]
                yield Lost(_indefinite(self._uncut.copy(), thing, words), takes_are(thing), words)
        for part in node.parts:
            yield from self._search(sentence, part, false)

    def _is_lost(self, sentence: Sentence, thing: Thing) -> bool:
        if not (self._doubts.is_true(thing) or thing in self._renamed) or thing in self._said:
            return False
        # A later "the table" is not enough to bring in a table.
        known = is_definite(thing)
        said = [t for t in self._said if known or t.start < sentence.end or not is_definite(t)]
        if any(are_alike(thing, each) for each in said):
            return False
        if any(each.category == thing.category == "person" for each in said):
            return False
        if thing.category == "body" or thing.lemma in listed(*_NOT_WORTH_SAYING):
            return False
        claim = self._doubts.presence.get(thing)
        if thing.animate or (claim and claim.box):
            return True
        is_had = any(each.lemma == "have" and thing in each.objects for each in sentence.actions)
        if is_had or thing.category == "worn" or (known and thing.lemma in listed("settings")):
            return False
        is_one = not (known or thing.plural or thing.lemma.endswith("ing"))
        is_one = is_one and not any(each.lemma == "have" for each in sentence.actions)
        places = (each for each in sentence.relations if each.landmark is thing and is_one)
        is_place = any(
            each.preposition.text in listed("plain_places") - {"in", "at"} for each in places
        )
        names = {thing.lemma, thing.head.text}
        return is_place or not names.isdisjoint(
            listed("things", "joined_nouns", "settings", "terrains")
        )

    def _whole(self, sentence: Sentence, node: Node, false: set[Word]) -> str | None:
        """A noun with all that is said of it, less any part that points elsewhere."""
        draft, thing = self._uncut.copy(), node.head.thing
        if thing is None or len(node.head.things) > 1:
            return None
        if not (thing in self._doubts.presence or thing.lemma in listed("portions")):
            return None  # "the edge of a pool" leaves a pool
        pointing = [each.word for each in sentence.pronouns if each.referent not in _named(node)]
        pointing = [word for word in pointing if word is not thing.determiner]
        # These may have been said of the thing that is gone: "riding a bike down a street".
        firm = listed("plain_places", "example_markers") | {"of"}
        doers = (each for each in sentence.things if each.animate and each.start < thing.start)
        if node.head.is_setting or not any(doers):
            firm |= {"with"}
        loose = (each.head for each in node.extras if each.kind == "preposition")
        pointing += [each.words[0] for each in loose if each.text not in firm]
        if not thing.animate:
            pointing += [each.head for each in sentence.things if each.category == "body"]
        if not Pruner(draft, sentence.words, [*false, *pointing]).prune(node):
            return None
        if not is_left(draft, thing):
            return None
        self._said += [t for t in sentence.things if t.head in node.words and is_left(draft, t)]
        return _indefinite(draft, thing, [w for w in node.words if w.at >= thing.first.at])


def say(
    draft: Draft, sentence: Sentence, lost: Sequence[Lost], *, follows: bool, is_alone: bool
) -> None:
    """Add that the things are there, after what is left of a sentence or in its place."""
    rest = [word for each in lost if not each.setting for word in each.words]
    can_place = rest and not follows and not any(word.tag == "IN" for word in rest)
    settings = [each for each in lost if each.setting and can_place]
    lost = [each for each in lost if each not in settings[:1]]
    *others, final = (each.text for each in lost)
    final += "".join(f" {each.setting} {each.text}" for each in settings[:1])
    things = f"{', '.join(others)}{',' * (len(others) > 1)} and {final}" if others else final
    words, last = sentence.words, sentence.last
    text = f"There {'are' if lost[0].is_plural else 'is'} {'also ' * follows}{things}."
    left = [word for word in words if draft.has(word) and word.tag != "PUNCT"]
    if left and all(word.tag in _NOUN_PHRASE for word in left):  # "A table" and "a cat"
        joined = f"{draft.text(left[-1])}{',' if others else ' and'} {things}"
        draft.put(left[-1], joined, FALSE_PHRASE)
        return
    if left:
        is_closed = draft.written(words).rstrip("\"”')*").endswith((".", "!", "?"))
        draft.put(last, f"{draft.text(last)}{'' if is_closed else '.'} {text}", FALSE_PHRASE)
        return
    verb = next((word for word in words if word.tag in FINITE), None)
    if verb is None and is_alone and not follows:
        text = things + "." * (last.text == ".")
    elif verb and not follows and _announces(sentence, verb):
        text = f"{draft.caption[sentence.start : verb.end]} {things}."
    draft.put(last, text, FALSE_SENTENCE)


def _announces(sentence: Sentence, verb: Word) -> bool:
    """Whether it opens as "The image shows" does."""
    shows = inflection.base_form(verb.text) in listed("presenting_verbs") - {"be", "have"}
    return shows and verb.at == 2 and sentence.word(1).text in listed("unseen_nouns")


def _named(node: Node) -> list[Thing]:
    """The pizza too, in "a slice of pizza"."""
    ofs = (part for part in node.parts if part.head.text == "of")
    inner = (
        thing for of in ofs for each in of.needs for item in each.items for thing in _named(item)
    )
    return [*node.head.things[-1:], *inner]


def _indefinite(draft: Draft, thing: Thing, words: Sequence[Word]) -> str:
    """As a thing is first spoken of: "a table" for "the table", and "chairs" for "its chairs"."""
    opening = [word for word in words if thing.determiner and word.at <= thing.determiner.at]
    keeps = thing.determiner is not None and thing.determiner.text == "some"
    draft.cut([] if keeps else opening, FALSE_PHRASE)
    draft.cut([word for word in words[:2] if word.text == "other"], FALSE_PHRASE)
    text = draft.written(words).rstrip(",")
    if words[0].at == 0 and not words[0].name and not text.isupper():
        text = text[:1].lower() + text[1:]
    takes_article = not (thing.plural or thing.count or keeps) and is_countable(thing.noun)
    return f"{inflection.article(text)} {text}" if takes_article else text
