"""Cutting the false words out of a sentence's tree, with all that cannot stand without them."""

import itertools
from collections.abc import Iterable, Sequence

from capvet.fixes.details.chunks import Chunk
from capvet.fixes.details.draft import Draft
from capvet.fixes.details.tree import Node
from capvet.language.lexicon import inflection
from capvet.language.parsing.structure import Thing, Word
from capvet.language.parsing.word_classes import listed, number
from capvet.schemas.columns.fixes import FALSE_PHRASE

_ONE = frozenset(["a", "an", "one", "another", "other", "it", "he", "she", "this", "that"])
_SHARED = frozenset(["a", "an", "the", "no", "his", "her", "its", "their"])


def is_countable(noun: str) -> bool:
    """Whether a singular noun takes "a"."""
    uncounted = listed("mass_nouns", "uncounted", "unmeasured_nouns", "grounds")
    return noun not in uncounted and noun.partition(" of ")[0].rpartition(" ")[2] not in uncounted


class Pruner:
    """Prunes the nodes of one sentence, and writes what it does into ``draft``."""

    def __init__(self, draft: Draft, words: Sequence[Word], false: Iterable[Word]) -> None:
        self.draft, self.words, self.false = draft, words, set(false)

    def prune(self, node: Node) -> bool:
        """Whether any of the node is left."""
        if node.kind == "list":
            stands = self._list(node)
        elif node.kind == "other":
            stands = self.false.isdisjoint(node.words)
        elif not all(self.false.isdisjoint(chunk.words) for chunk in node.own):
            stands = self._contents(node) or self._place(node)
        else:
            stands = self._parts(node) or self._place(node)
        if not stands:
            self._cut(node.words)
        return stands

    def _cut(self, words: Iterable[Word]) -> None:
        self.draft.cut(words, FALSE_PHRASE)

    def _stands(self, node: Node) -> bool:
        return any(map(self.draft.has, node.words))

    def _left(self, node: Node) -> list[Node]:
        return [item for item in node.items if self._stands(item)]

    def _parts(self, node: Node) -> bool:
        for part in node.parts:
            if self._is_stranded(part):
                self._cut(part.words)
            else:
                self.prune(part)
        if not all(map(self._stands, node.needs)):
            return False
        if node.needs_an_extra:
            return any(self._stands(each) and each.head.role != "adverb" for each in node.extras)
        if node.kind == "clause":
            self._agree(node)
        elif node.kind == "noun":
            self._uncount(node)
        return True

    def _is_stranded(self, node: Node) -> bool:
        """Whether it is an aside on the words just before it, and those are gone."""
        first = node.words[0]
        if node.kind != "aside" or first.text != "," or self.draft.has(self.words[first.at - 1]):
            return False
        opener = node.words[:2][-1]
        if opener.tag == "VBG" and inflection.base_form(opener.text) in listed("acts_of_beings"):
            before = reversed(self.words[: first.at])
            gone = itertools.takewhile(lambda word: not self.draft.has(word), before)
            beings = listed("human_nouns", "animal_nouns")
            return any(inflection.singular(word.text) in beings for word in gone)
        return opener.text not in ("with", "and", "while")

    def _contents(self, node: Node) -> bool:
        """Of "a bowl of apples", keep the apples."""
        of = node.extras[0] if node.kind == "noun" and node.extras else None
        if of is None or of.head.text != "of" or not self._parts(node) or not self._stands(of):
            return False
        if all(item.head.category == "unseen" for part in of.needs for item in part.items):
            return False  # "a cup of something"
        self._cut(word for chunk in (*node.own, *of.own) for word in chunk.words)
        return True

    def _place(self, node: Node) -> bool:
        """Of "riding a horse on a beach", keep the beach."""
        if node.kind != "verb" or node.head.tag == "VBN" or not node.extras:
            return False
        if any(part.kind == "preposition" for part in node.needs):
            return False  # whoever looks at a bear in a pen is not in the pen
        place, verb = node.extras[0], node.head.words[0]
        before = self.words[node.words[0].at - 1]
        landmarks = [item.head for part in place.needs for item in part.items]
        is_setting = not node.needs or any(each.is_setting for each in landmarks)
        lemma = inflection.base_form(verb.text)
        acts = lemma in listed("acts_of_beings", "placing_verbs") - {"be"} and verb.tag != "VB"
        is_alone = before.tag not in ("CC", "PUNCT", "IN") and self.draft.has(before)
        if not (is_setting and acts and is_alone and place.head.text in listed("plain_places")):
            return False
        if [part for part in node.extras if self.prune(part)][:1] != [place]:
            return False
        self._cut(word for word in node.words if word.at < place.words[0].at)
        if node.head.is_finite:
            be = {"VBZ": "is", "VBP": "are"}.get(verb.tag)
            self.draft.put(verb, be or "", FALSE_PHRASE)
            return be is not None
        return True

    def _list(self, node: Node) -> bool:
        items = node.extras
        self._foresee_one(node)
        left = [item for item in items if self.prune(item)]
        if len(left) == len(items) or not left:
            return bool(left)
        before = self.words[node.words[0].at - 1]
        if before.text == "between" and len(left) == 1:
            return False
        gaps = {
            item: self.words[last.words[-1].at + 1 : item.words[0].at]
            for last, item in itertools.pairwise(items)
        }
        for item, gap in gaps.items():
            if item not in left[1:]:
                self._cut(gap)
        if len(left) > 1:
            self._close(gaps[left[-1]], gaps[items[-1]], left)
        elif node.words[0].text in ("both", "either") or before.text in ("both", "either"):
            self._cut([before if before.text in ("both", "either") else node.words[0]])
        if left[0] is not items[0]:
            if node.words[0].text in listed("hedges") and left[0].words[0].tag != "RB":
                del self.draft.new[node.words[0]]  # what is left is still a guess
            self._pass_on_determiner(items[: items.index(left[0])], left[0].head)
        return True

    def _foresee_one(self, node: Node) -> None:
        """If one thing will be left of several, "both" and "each other" are false after it."""
        true = [item for item in node.extras if self.false.isdisjoint(item.head.words)]
        if len(true) == 1 and true[0].kind == "noun" and not is_plural(true[0]):
            for word in self.words[node.words[0].at + 1 :]:
                after = self.words[word.at + 1 : word.at + 2]
                goes_on = word.text == "which" and after and after[0].tag == "VBP"
                if word.text in listed("of_several") or goes_on:
                    self.false.add(word)

    def _close(self, gap: Sequence[Word], old_gap: Sequence[Word], left: Sequence[Node]) -> None:
        """Join the last item that is left as the last one was joined."""
        has_comma = len(left) > 2 or left[0].kind == "clause"
        if [word.text for word in gap] == [","] and gap is not old_gap:
            joiner = old_gap[-1].text if old_gap[-1].text in ("or", "nor") else "and"
            comma = ", " if has_comma and len(old_gap) > 1 else ""
            self.draft.put(gap[0], comma + joiner, FALSE_PHRASE)
        elif len(gap) > 1 and not has_comma and not _has_a_list(left[0]):
            self._cut(gap[:1])

    def _pass_on_determiner(self, gone: Sequence[Node], chunk: Chunk) -> None:
        """Without the toilet, "a toilet and sink" leaves "a sink"."""
        openers = [item.head.words[0].text for item in gone if item.kind == "noun"]
        opener = next((each for each in reversed(openers) if each in _SHARED), None)
        thing = chunk.thing
        if opener is None or thing is None or not chunk.is_bare or thing.is_name:
            return
        text = self.draft.written(chunk.words)
        if opener in ("a", "an"):
            if thing.plural or not is_countable(thing.noun):
                return
            opener = inflection.article(text)
        first = next(filter(self.draft.has, chunk.words))
        self.draft.put(first, f"{opener} {self.draft.text(first)}", FALSE_PHRASE)

    def _uncount(self, node: Node) -> None:
        """Without the cat, "three pets, including two dogs and a cat" are not three."""
        count = node.head.thing.count if node.head.thing else None
        examples = [each for each in node.parts if each.head.text in listed("example_markers")]
        if count is None or number(count.text) is None or not examples:
            return
        named = examples[0].needs[0]
        if len(self._left(named)) < len(named.items):
            self._cut(word for word in node.head.words if word.at <= count.last.at)

    def _agree(self, clause: Node) -> None:
        """Give the verbs the number of what is left of their subject."""
        *before, predicate = clause.needs or [clause]
        verbs = [each for each in predicate.items if each.kind == "verb" and self._stands(each)]
        subject = before[-1] if before else None
        is_inverted = subject is None or subject.kind not in ("noun", "list")
        if is_inverted and (clause.head.role == "there" or subject) and verbs and verbs[0].needs:
            subject = verbs[0].needs[0]
        while subject and subject.kind == "noun" and not subject.own:
            subject = subject.needs[0]
        if subject is None or (self.draft.has(subject.words[0]) and not self._shrank(subject)):
            return
        left = self._left(subject)
        if not left or (is_inverted and self.draft.has(subject.words[0])):
            return
        many = (len(left) > 1 and not is_inverted) or is_plural(self._counted(left[0]))
        for verb in (each.head.words[0] for each in verbs):
            self._inflect(verb, many)

    def _shrank(self, node: Node) -> bool:
        return len(self._left(node)) < len(node.items)

    def _counted(self, node: Node) -> Node:
        """The noun that decides the number, which is "apples" once "a bowl of" is cut."""
        if node.kind == "noun" and node.extras and not any(map(self.draft.has, node.head.words)):
            return self._left(node.extras[0].needs[0])[0]
        return node

    def _inflect(self, verb: Word, many: bool) -> None:
        if verb.tag in ("VBZ", "VBP", "VB") or verb.text in ("was", "were"):
            is_singular = verb.tag == "VBZ" or verb.text == "was"
            plain = inflection.plural_verb(verb.text) if is_singular else verb.text
            self.draft.respell(
                verb, plain if many else inflection.third_person(plain), FALSE_PHRASE
            )


def _has_a_list(node: Node) -> bool:
    return any(part.kind == "list" or _has_a_list(part) for part in node.parts)


def is_plural(node: Node) -> bool:
    if thing := node.head.thing:
        return takes_are(thing)
    return _ONE.isdisjoint(word.text for word in node.head.words)


def takes_are(thing: Thing) -> bool:
    """True of "a few people", but not of "a group of people"."""
    words = thing.count.text.split() if thing.count else []
    is_group = words[-1:] == ["of"] and words[-2] in listed("portions")
    return thing.plural and not (is_group and words[-2] not in ("couple", "number"))
