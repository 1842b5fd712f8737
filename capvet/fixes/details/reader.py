"""The reader of one clause, from its chunks to a tree.

Where a phrase could belong to either of two others, it goes to the nearer, so that it is cut with
that one: losing a true phrase is better than leaving one that has lost its noun.
"""

from collections.abc import Callable, Sequence
from typing import Literal

from capvet.fixes.details.chunks import END, QUOTES, Chunk, words_of
from capvet.fixes.details.tree import Node
from capvet.language.lexicon import inflection
from capvet.language.parsing.structure import Sentence
from capvet.language.parsing.word_classes import attribute_kind, listed, number

#: What a noun follows. That decides how many of the phrases after it are its own.
Slot = Literal["free", "with", "object", "place", "whole"]

_HAVING = frozenset(["with", "without", "by", "between", "for", "as"])


def main_verb(chunks: Sequence[Chunk]) -> int | None:
    """Where the first finite verb is that is not a subordinate clause's."""
    owed = False
    for at, chunk in enumerate(chunks):
        if chunk.is_finite and not owed:
            return at
        opens = chunk.role == "relative" or chunk.text in ("where", "when", "that")
        owed = opens or (owed and not chunk.is_finite)
    return None


class ClauseReader:
    """Reads one clause by recursive descent. Each method takes at least one chunk."""

    def __init__(self, chunks: list[Chunk], sentence: Sentence) -> None:
        self.chunks, self.at = chunks, 0
        self.doers = {action.verb: action.subject for action in sentence.actions}
        #: The nouns that the chunk at hand may be said of, outermost first.
        self.hosts: list[Chunk] = []
        self.verb_at = main_verb(chunks)
        self.after_commas = {at for at, chunk in enumerate(chunks, 1) if chunk.role == "comma"}

    def peek(self, ahead: int = 0) -> Chunk:
        at = self.at + ahead
        return self.chunks[at] if 0 <= at < len(self.chunks) else END

    def past_adverbs(self, ahead: int = 0) -> int:
        while self.peek(ahead).role == "adverb":
            ahead += 1
        return ahead

    def next_word(self, ahead: int = 0) -> Chunk:
        return self.peek(self.past_adverbs(ahead))

    def take(self, count: int = 1) -> list[Chunk]:
        self.at += count
        return self.chunks[self.at - count : self.at]

    def done(self, node: Node, start: int) -> Node:
        node.words = words_of(self.chunks[start : self.at])
        return node

    @property
    def awaits_verb(self) -> bool:
        return self.verb_at is not None and self.at <= self.verb_at

    def clause(self) -> Node:
        node = Node("clause", [])
        while self.awaits_verb and self.peek().role not in ("noun", "there"):
            if self.at == self.verb_at:  # "On the table are two cups"
                node.needs, node.extras = node.extras, []
                break
            node.extras.append(self.opener())
        if self.peek().role == "there":
            node.own = self.take()
        elif self.peek().role == "noun":
            node.needs.append(self.nouns("free"))
            while self.awaits_verb and self.peek().role == "comma":
                node.extras.append(self.aside())
        if self.next_word().role == "verb":
            node.needs.append(self.verbs())
        while self.peek().role != "end":
            if self.peek().role == "comma":
                node.extras.append(self.aside())
            elif modifier := self.modifier():
                node.extras.append(modifier)
            else:
                break
        if self.peek().role != "end" or not node.needs:
            return Node("other", words_of(self.chunks), self.chunks)
        return self.done(node, 0)

    def opener(self) -> Node:
        """What stands before the subject, with its comma."""
        start, rest = self.at, self.chunks[self.at : self.verb_at]
        ends = [at for at, chunk in enumerate(rest, 1) if chunk.role == "comma"]
        starts = [at for at in ends if at < len(rest) and rest[at].role in ("noun", "there")]
        if ends and starts:
            is_plain = rest[starts[-1]].role == "there" or "and" not in (c.role for c in rest)
            size = starts[-1] if is_plain and self.peek().role != "adverb" else ends[0]
            return self.done(Node("aside", [], self.take(size)), start)
        return self.modifier() or self.done(Node("other", [], self.take()), start)

    def aside(self) -> Node:
        """From a comma to the next. One before the verb has both."""
        start, node = self.at, Node("aside", [])
        self.take(1 + (self.peek(1).role == "and"))
        while self.peek().role not in ("comma", "end") and self.at != self.verb_at:
            if self.next_word().role == "noun":
                node.own += self.take(self.past_adverbs())
                part = self.nouns("free")
            elif self.next_word().is_finite:
                part = self.verbs()
            else:
                part = self.modifier() or Node("other", self.peek().words, self.take())
            node.needs.append(part)
        if self.awaits_verb and self.peek().role == "comma" and self.next_word(1).is_finite:
            self.take()
        return self.done(node, start)

    def series(self, item: Callable[[], Node], goes_on: Callable[[int], bool]) -> Node:
        """Items with commas and "and" between. ``goes_on`` is told how far ahead the next is."""
        start, items = self.at, [item()]
        while size := self.separator():
            if not goes_on(size) or self.at + size == self.verb_at:
                break
            self.take(size)
            items.append(item())
        if len(items) == 1:
            return items[0]
        return self.done(Node("list", [], extras=items, needs_an_extra=True), start)

    def separator(self) -> int:
        size = int(self.peek().role == "comma")
        return size + (self.peek(size).role == "and")

    def list_closes(self, fits: Callable[[Chunk], bool]) -> bool:
        """Whether there is an "and" here, or after some more commas that each bring an item."""
        for ahead in range(len(self.chunks) - self.at):
            role, after = self.peek(ahead).role, self.next_word(ahead + 1)
            if role == "and" and fits(after):
                return True
            if role == "comma" and not (fits(self.peek(ahead + 1)) or after.role == "and"):
                return False
        return False

    def nouns(self, slot: Slot, is_pair: bool = False) -> Node:
        heads: list[Chunk] = []
        is_portion = self.peek(-1).text == "of" and self.peek(-2).lemma in listed(
            "portions", "vessels"
        )

        def item() -> Node:
            heads.append(self.next_word())
            return self.noun(slot)

        def goes_on(size: int) -> bool:
            new = self.next_word(size)
            if new.role != "noun" or not self.list_closes(lambda chunk: chunk.role == "noun"):
                return False
            if slot == "whole" or (is_portion and not new.is_bare):  # "a row of trees and a fence"
                return False
            if self.peek().role == "comma" and self._is_apposed(heads, size):
                return False
            if self.peek().role == "comma" and self.hosts and len(heads) == 1:
                is_outer = size > 1 or self.chunks.index(self.hosts[-1]) in self.after_commas
                if is_outer:
                    return False
            return is_pair or self._belongs(slot, heads[-1], new, self.peek(size + 1))

        is_absolute = self.peek(-1).role == "comma" or (
            self.peek(-1).text == "with" and self.peek(-2).role == "comma"
        )
        node = self.series(item, goes_on)
        *others, last = node.items
        if is_absolute and not self.awaits_verb:
            # ", with the boys around it" does not leave ", with the boys".
            for each in node.items:
                is_known = each.head.picks or each.head.words[0].text in ("the", "its", "their")
                each.needs_an_extra = is_known and bool(each.extras)
            if others and any(head.picks for head in heads):
                return Node("noun", node.words, needs=node.items)
            if (
                others
                and last.extras
                and others[-1].words[0].text == "the"
                and not others[-1].extras
            ):
                return _sharing(node)
        return _sharing(node) if others and _is_shared(others, last) else node

    def _is_apposed(self, heads: Sequence[Chunk], size: int) -> bool:
        """Whether what follows the comma spells out the last noun: "two cars, one red and …"."""
        last, new = heads[-1], self.next_word(size)
        if size == 1 and self.peek(1).words[0].text in listed(
            "hedges", "additives"
        ):  # ", possibly a park or a garden"
            return True
        if not last.is_plural or size > 1:
            return False
        count = last.thing.count if last.thing else None
        is_two = count is not None and number(count.text) == 2 and len(heads) == 1
        return new.picks or (is_two and last.lemma in listed("umbrella_nouns", "human_nouns"))

    def _belongs(self, slot: Slot, last: Chunk, new: Chunk, after: Chunk) -> bool:
        """Whether ``new`` goes on with the list of ``last``, and not with one further out."""
        if not self.hosts:
            return slot != "place" or self.peek().role == "and" or last.category != "unseen"
        host = self.hosts[-1]
        if (new.picks or new.lemma == host.lemma) and not (slot == "free" or last.picks):
            return False
        if new.is_animate and not last.is_animate and slot != "free":
            return not self._has_animate_host() and slot != "place"
        if slot != "place":
            return slot == "free" or after.text != "with" or self.peek(-1) is not last
        if last.category == "worn" or new.category == "worn":
            return last.category == new.category
        is_definite = last.words[0].text == new.words[0].text == "the"
        is_alike = is_definite or (new.is_bare and last.is_plural == new.is_plural)
        is_alike = is_alike and (last.category == "unseen") == (new.category == "unseen")
        return is_alike and self.peek().role == "and" and after.role != "preposition"

    def noun(self, slot: Slot) -> Node:
        start, node = self.at, Node("noun", [], self.take(self.past_adverbs() + 1))
        head = node.head
        if self.peek().text == "of" and self.peek(1).role == "noun":
            of = self.preposition("whole" if head.is_stand_in else slot)
            (node.extras if head.lemma in listed("vessels") else node.needs).append(of)
        self.hosts.append(head)
        while self.at != self.verb_at:
            if examples := self.examples(head, slot):
                is_vague = head.lemma in listed("umbrella_nouns") or head.category == "unseen"
                (node.needs if is_vague or node.needs else node.extras).append(examples)
            elif self.peek().words[0].text in QUOTES:
                node.extras.append(Node("noun", self.peek().words, self.take()))
            elif self._describes(head, slot) and (modifier := self.modifier()):
                node.extras.append(modifier)
            else:
                break
        self.hosts.pop()
        # Neither "with some" nor "providing a place" says anything.
        is_empty = head.is_stand_in or (head.category == "unseen" and not node.needs)
        is_empty = is_empty and head.words[0].text != "the" and not head.is_setting
        node.needs_an_extra = is_empty and bool(node.extras) and not self.awaits_verb and start > 0
        return self.done(node, start)

    def examples(self, head: Chunk, slot: Slot) -> Node | None:
        """A phrase such as ", including a cup and a bowl", if one starts here."""
        start, paused = self.at, self.peek().role == "comma"
        is_marked = self.peek(paused).text in listed("example_markers")
        is_many = head.is_plural or head.lemma in listed("umbrella_nouns", "portions")
        if not (is_marked and self.next_word(paused + 1).role == "noun"):
            return None
        if not is_many and (slot != "free" or len(self.hosts) > 1):
            return None
        own = self.take(paused + 1)
        hosts, self.hosts = self.hosts, []
        node = Node("preposition", [], own, [self.nouns("free")])
        self.hosts = hosts
        if self.awaits_verb and self.peek().role == "comma" and self.next_word(1).is_finite:
            self.take()
        return self.done(node, start)

    def _has_animate_host(self) -> bool:
        return any(each.is_animate for each in self.hosts)

    def _describes(self, head: Chunk, slot: Slot) -> bool:
        """Whether the phrase that starts here is said of ``head``."""
        ahead = self.past_adverbs()
        word, after = self.peek(ahead), self.peek(ahead + 1)
        if slot == "whole":  # in "some of them standing", some stand
            return False
        if word.role == "subordinator":
            return word.text == "where"
        if slot == "free" or word.role == "relative":
            return True
        if word.is_participle:
            if head.is_animate or (slot == "with" and not self._has_animate_host()):
                return True
            if inflection.base_form(word.text) in listed("acts_of_beings"):
                return False
            is_its = word.tag == "VBN" or self.doers.get(word.words[0]) is head.thing
            return is_its or (slot == "with" and head.category != "worn")
        if word.role != "preposition" or after.role != "noun":
            return word.role == "adjective" or slot == "with"
        if slot == "with":
            return not (after.is_setting and self._has_animate_host())
        is_place = word.text in listed("plain_places") and bool(after.things)
        return not is_place or after.category in ("body", "worn")

    def modifier(self) -> Node | None:
        """Any phrase that can follow a noun or a verb."""
        start, word = self.at, self.next_word()
        if word.role == "preposition":
            return self.series(self.preposition, self._another_place)
        if word.is_participle or word.role == "to":
            return self.verbs()
        if word.role == "adjective":
            return self.series(self.predicate, self._another_predicate)
        if word.role in ("relative", "subordinator"):
            return self.subordinate()
        if self.peek().role == "adverb" and self.at + self.past_adverbs() != self.verb_at:
            return self.done(Node("adjective", [], self.take(self.past_adverbs())), start)
        return None

    def _another_place(self, size: int) -> bool:
        word = self.next_word(size)
        return self.peek().role == "and" and word.role == "preposition"

    def _another_predicate(self, size: int) -> bool:
        def fits(chunk: Chunk) -> bool:
            return chunk.role == "adjective" or chunk.is_participle

        if self.peek().role == "and":
            return fits(self.next_word(size))
        is_short = self.peek(size + 1).role in ("and", "comma") or size > 1
        return is_short and fits(self.next_word(size)) and self.list_closes(fits)

    def preposition(self, within: Slot = "place") -> Node:
        start, node = self.at, Node("preposition", [], self.take(self.past_adverbs() + 1))
        while self.peek().role == "preposition":
            node.own += self.take()
        word, following = node.head.text, self.next_word()
        if following.role == "noun":
            slot = "with" if word in _HAVING or word in listed("example_markers") else within
            is_absolute = word == "with" and self.chunks[start - 1].role == "comma"
            node.needs.append(self.nouns("free" if is_absolute else slot, word == "between"))
        elif following.role == "adjective" or following.is_participle:
            node.needs.append(self.series(self.predicate, self._another_predicate))
        return self.done(node, start)

    def predicate(self) -> Node:
        """An adjective or a participle, with all that completes it."""
        if self.next_word().role != "adjective":
            return self.verb()
        start, node = self.at, Node("adjective", [], self.take(self.past_adverbs() + 1))
        while self.peek().role == "adjective":
            node.own += self.take()
        while self.next_word().role in ("preposition", "to") and (part := self.modifier()):
            is_free = node.head.text in ("visible", "present") or bool(node.needs)
            is_free = is_free or attribute_kind(node.head.text) == "color"
            (node.extras if is_free else node.needs).append(part)
        if self.peek().role == "noun" and self.peek().is_bare:  # "and inviting atmosphere"
            node.needs.append(self.nouns("object"))
        return self.done(node, start)

    def subordinate(self) -> Node:
        start, node = self.at, Node("clause", [], self.take(self.past_adverbs() + 1))
        hosts, self.hosts = self.hosts, []
        if self.peek().role == "there":
            node.own += self.take()
        elif self.peek().role == "noun":
            node.needs.append(self.nouns("free"))
        if self.next_word().role in ("verb", "to") and self.at != self.verb_at:
            node.needs.append(self.verbs())
        elif not node.needs and (part := self.modifier()):
            node.needs.append(part)
        self.hosts = hosts
        return self.done(node, start)

    def verbs(self) -> Node:
        first = self.next_word()

        def fits(chunk: Chunk) -> bool:
            if first.is_finite:
                return chunk.is_finite or (chunk.tag == "VB" and first.tag == "VBP")
            return chunk.is_participle if first.is_participle else chunk.tag == "VB"

        def goes_on(size: int) -> bool:
            is_listed = self.peek().role == "and" or self.list_closes(fits)
            return fits(self.next_word(size)) and is_listed

        return self.series(self.verb, goes_on)

    def verb(self) -> Node:
        start, node = self.at, Node("verb", [], self.take(self.past_adverbs() + 1))
        if node.head.role == "to":
            node.needs.append(self.verbs())
            return self.done(node, start)
        lemma, following = inflection.base_form(node.head.text), self.next_word()
        links = lemma in ("be", "have", "do") or node.head.text in listed("linking_verbs")
        if (links or node.head.tag == "MD") and following.role in ("verb", "to", "adjective"):
            is_plain = following.role == "adjective" or following.is_participle
            read = self.series(self.predicate, self._another_predicate) if is_plain else None
            node.needs.append(read or self.verbs())
        elif following.role == "noun" and self.at != self.verb_at:
            node.needs.append(
                self.nouns("free" if lemma in listed("presenting_verbs") else "object")
            )
        is_placed = lemma in listed("placing_verbs")
        while self.at != self.verb_at and (part := self.modifier()):
            is_object = not (node.needs or is_placed or lemma in listed("whole_verbs"))
            (node.needs if is_object and _says_more(part) else node.extras).append(part)
        is_whole = node.needs or lemma in listed("whole_verbs")
        node.needs_an_extra = not is_whole and any(map(_says_more, node.extras))
        return self.done(node, start)


def _says_more(node: Node) -> bool:
    """Whether it is more than an adverb."""
    return node.head.role != "adverb"


def _is_shared(others: Sequence[Node], last: Node) -> bool:
    """Whether what follows a list's last item is said of all: "a man and a boy on a bench"."""
    if not last.extras or any(each.extras for each in others):
        return False
    first = last.extras[0]
    nouns = [item.head for part in first.needs for item in part.items]
    if first.head.text in ("visible", "placed", "scattered", "located", "nearby"):
        return True
    if first.kind == "preposition" and any(each.tag == "PRP" for each in nouns):
        return True
    is_own = first.head.text in ("with", "wearing", "dressed", "of", "who")
    is_own = is_own or any(each.category == "worn" for each in nouns)
    return not is_own and all(each.head.is_animate for each in (*others, last))


def _sharing(items: Node) -> Node:
    """A list as one noun, with the modifiers of its last item."""
    last = items.extras[-1]
    whole, end = Node("noun", items.words, [], [items], last.extras), last.extras[0].words[0].at
    items.words = [word for word in items.words if word.at < end]
    last.words, last.extras = [word for word in last.words if word.at < end], []
    last.needs_an_extra = False
    return whole
