"""The words that point back at something which is cut: "it", "the other", "these items"."""

import itertools
from collections.abc import Iterable, Iterator, Sequence, Set

from capvet.fixes.details.chunks import END, chunks_of
from capvet.fixes.details.doubts import are_alike, is_definite
from capvet.fixes.details.draft import Draft
from capvet.fixes.details.pruning import is_countable
from capvet.language.lexicon import inflection
from capvet.language.parsing import pronouns
from capvet.language.parsing.structure import Sentence, Thing, Word
from capvet.language.parsing.word_classes import listed
from capvet.schemas.columns.fixes import FALSE_PHRASE

#: An "also" after more words than this adds to its own sentence.
_OPENING = 8
_CONTENT_TAGS = ("NN", "VB", "JJ", "CD")


def is_left(draft: Draft, thing: Thing) -> bool:
    return draft.has(thing.noun_first)


class References:
    """What a sentence can point back at, once the ``earlier`` ones have been pruned."""

    def __init__(self, draft: Draft, earlier: Sequence[Sentence], absent: Set[Thing]) -> None:
        self._draft, self._absent = draft, absent
        self._before = [thing for each in earlier for thing in each.things]
        #: The things of the last sentence, whether it lost any, and whether it is gone.
        self._last = [t for each in earlier[-1:] for t in each.things if t.category != "unseen"]
        self._has_lost = not all(is_left(draft, thing) for thing in self._last)
        self._is_gone = bool(earlier) and not any(map(draft.has, earlier[-1].words))

    def dangling(self, sentence: Sentence) -> Iterator[Word]:
        """The words that now point at nothing. "He" gets his noun back if he is true."""
        yield from self._pronouns(sentence)
        yield from self._stand_ins(sentence)

    def _is_lost(self, thing: Thing | None) -> bool:
        if thing is None:
            return False
        return thing in self._absent or (thing in self._before and not is_left(self._draft, thing))

    def _pronouns(self, sentence: Sentence) -> Iterator[Word]:
        for pronoun in sentence.pronouns:
            word, meant = pronoun.word, pronoun.referent
            before = [t for t in sentence.things if t.start < word.start and t.category != "body"]
            if meant in self._absent:
                yield word
            elif word.text in (*pronouns.MALE, *pronouns.FEMALE):
                if meant and word.text in ("he", "she") and self._is_lost(meant) and not before:
                    self._draft.respell(word, f"the {meant.noun}", FALSE_PHRASE)
            elif before:
                # The parser may have chosen the wrong one of the things that agree.
                rivals = self._absent & {*(before if word.tag == "PRP" else before[:1])}
                if any(pronouns.can_stand_for(word.text, t) for t in rivals):
                    yield word
            else:
                sums_up = word.text in pronouns.PLURAL and meant not in self._last
                if self._is_gone or self._is_lost(meant) or (sums_up and self._has_lost):
                    yield word

    def _stand_ins(self, sentence: Sentence) -> Iterator[Word]:
        whole = next((thing for thing in reversed(self._last) if thing.plural), None)
        chunks, has_picked, has_absent = chunks_of(sentence), False, False
        first = next((chunk for chunk in chunks if chunk.role == "noun"), None)
        for chunk, after in itertools.pairwise([*chunks, END]):
            thing, leads = chunk.thing, chunk is first
            if chunk.text == "both" and has_absent:
                is_dangling = True
            elif after.text == "of":  # "one of the men" names its own
                is_dangling = False
            elif chunk.is_stand_in:
                has_picked = True
                is_adrift = self._is_gone or (whole is None and self._has_lost)
                is_dangling = self._is_lost(whole) or (leads and is_adrift)
            elif thing:
                is_dangling = self._sums_up_what_is_cut(thing, leads)
            else:
                is_dangling = leads and chunk.text in ("this", "that") and self._is_gone
            if is_dangling:
                yield chunk.words[-1]
            has_absent = has_absent or thing in self._absent
            is_whole = thing and thing.category != "unseen" and (thing.plural or chunk.picks)
            if is_whole and not has_picked:
                whole = thing

    def _sums_up_what_is_cut(self, thing: Thing, leads: bool) -> bool:
        """As "these vehicles" does after a car and a truck."""
        if not (
            thing.determiner and is_definite(thing) and thing.lemma in listed("umbrella_nouns")
        ):
            return False
        if any(are_alike(thing, each) and is_left(self._draft, each) for each in self._before):
            return False
        points = thing.determiner.text in ("these", "those", "this", "both", "each")
        return self._has_lost if points else self._is_gone and leads


def stranded(draft: Draft, sentence: Sentence) -> Iterator[Word]:
    """The words that point at what was cut from their own sentence, though it may be true."""
    has_lost_some = False
    for word in sentence.words:
        follows_gap = word.text == "others" and not draft.has(sentence.first)
        if follows_gap or (has_lost_some and word.text in ("other", "others", "another")):
            yield word
        has_lost_some = has_lost_some or (word.text in ("one", "some") and not draft.has(word))
    for each in sentence.pronouns:
        meant = each.referent
        is_named_again = each.word.text in (*pronouns.MALE, *pronouns.FEMALE)
        if meant and meant in sentence.things and not (is_named_again or is_left(draft, meant)):
            yield each.word
    for thing in sentence.things:  # "has her hands", without "on her hips"
        before, after = sentence.word(thing.first.at - 1), sentence.word(thing.last.at + 1)
        is_placed = thing.category == "body" and thing.owner and after.tag == "IN"
        if is_placed and before.text in ("has", "have", "with") and not draft.has(after):
            yield thing.head


def says_nothing_new(draft: Draft, sentence: Sentence, earlier: Sequence[Sentence]) -> bool:
    """Whether all that is left of a sentence has been said, or is as empty as "the device"."""

    def content(words: Iterable[Word]) -> set[str]:
        left = (word for word in words if draft.has(word) and word.tag[:2] in _CONTENT_TAGS)
        texts = ((draft.text(word).lower().split()[-1], word.tag) for word in left)
        return {
            (inflection.base_form if tag[0] == "V" else inflection.singular)(t) for t, tag in texts
        }

    said = content(word for each in earlier for word in each.words)
    empty = listed("unseen_nouns", "umbrella_nouns", "empty_verbs", "empty_adjectives", "pointers")
    return bool(said) and content(sentence.words) <= said | empty | listed(
        "backdrops", "stretches"
    ) | {"be"}


def introduce(draft: Draft, things: Sequence[Thing], rescued: Set[Word]) -> None:
    """Make "a man" of the first "the man" that is left, if he is no longer brought in."""
    for at, thing in enumerate(things):
        alike = [each for each in things[:at] if are_alike(each, thing)]
        opener = thing.determiner
        if not (opener and opener.text == "the" and alike and is_left(draft, thing)):
            continue
        is_said = any(is_left(draft, each) or each.head in rescued for each in alike)
        if is_said or is_definite(alike[0]) or thing.plural or not is_countable(thing.noun):
            continue
        if draft.has(opener) and not any(
            each.text in ("other", "same") for each in thing.attributes
        ):
            following = draft.caption[opener.end : thing.end].lower().strip()
            draft.respell(opener, inflection.article(following), FALSE_PHRASE)


def drop_additives(draft: Draft, sentence: Sentence) -> None:
    """Cut the "Additionally," and "also" of a sentence that adds to one which is gone."""
    for word in sentence.words[:_OPENING]:
        after = sentence.word(word.at + 1)
        if word.text in listed("additives") and after.text != "to":
            is_set_off = after.text == "," and (
                word.at == 0 or sentence.word(word.at - 1).text == ","
            )
            draft.cut([word, after] if is_set_off else [word], FALSE_PHRASE)
        elif word.text in ("and", "while", "but") and draft.has(word):
            return
