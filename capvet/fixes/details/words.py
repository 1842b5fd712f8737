"""The fixes of single words: another noun, colour or number, or none."""

from collections.abc import Sequence

from capvet.fixes.details.chunks import QUOTES
from capvet.fixes.details.doubts import Doubts, are_alike, is_definite
from capvet.fixes.details.draft import Draft
from capvet.fixes.details.pruning import is_countable
from capvet.language.lexicon import inflection
from capvet.language.parsing import pronouns
from capvet.language.parsing.structure import FINITE, Attribute, Sentence, Thing, Word
from capvet.language.parsing.word_classes import attribute_kind, category, listed, number
from capvet.schemas.columns.details import CheckedClaim
from capvet.schemas.columns.fixes import (
    FALSE_PHRASE,
    WRONG_COLOR,
    WRONG_COUNT,
    WRONG_OBJECT,
    WRONG_WORD,
)

_JOINERS = frozenset(["and", ",", "&", "/", "or"])
_READS = frozenset(["reads", "read", "says", "say"])
#: A word that is less surely false is dropped, since what is seen may be wrong too.
_REPLACED_BELOW = 0.15
#: The models miscount larger numbers, so a false number is then dropped.
_SEEN_AT_A_GLANCE = 3


def rename(draft: Draft, sentences: Sequence[Sentence], doubts: Doubts) -> set[Thing]:
    """Give absent things the names of what is seen in their place. Returns those mentions.

    A thing gets its new name in every mention or in none, and never one that the caption has.
    """
    renamed: set[Thing] = set()
    taken = {thing.lemma.rpartition(" ")[2] for thing in doubts.things}
    for thing, claim in doubts.absent.items():
        seen = claim.seen
        if claim.kind != "object" or not seen or thing in renamed:
            continue
        mentions = [
            each
            for each, its in doubts.absent.items()
            if are_alike(each, thing) or (its.seen == seen and is_definite(each))
        ]
        head = inflection.singular(seen).rpartition(" ")[2]
        if head not in taken and all(_can_be_called(draft, each, seen) for each in mentions):
            taken.add(head)
            renamed.update(mentions)
            for each in mentions:
                words = _sentence_of(sentences, each).words[each.noun_first.at : each.last.at + 1]
                draft.cut(words[1:], WRONG_OBJECT)
                draft.respell(
                    words[0], inflection.plural(seen) if each.plural else seen, WRONG_OBJECT
                )
            _change_sex(draft, sentences, mentions, seen)
    return renamed


def _sentence_of(sentences: Sequence[Sentence], thing: Thing) -> Sentence:
    return next(sentence for sentence in sentences if thing in sentence.things)


def _can_be_called(draft: Draft, thing: Thing, seen: str) -> bool:
    """Whether the new noun fits the old one's article, and all that is said of it."""
    is_one = inflection.singular(seen) == seen and inflection.plural(seen) != seen
    is_noun = seen.replace(" ", "").isalpha() and attribute_kind(seen) == "other"
    is_counted = is_countable(seen) and (thing.plural or thing.determiner or thing.count)
    is_like = category(seen) == thing.category and seen not in listed("settings", "backdrops")
    is_whole = thing.lemma not in listed("backdrops") and not draft.caption.startswith(
        " of ", thing.end
    )
    return bool(is_one and is_noun and is_counted and is_like and is_whole)


def _change_sex(
    draft: Draft, sentences: Sequence[Sentence], mentions: Sequence[Thing], seen: str
) -> None:
    if seen not in listed("male_nouns", "female_nouns"):
        return
    new = pronouns.MALE if seen in listed("male_nouns") else pronouns.FEMALE
    old = pronouns.FEMALE if new is pronouns.MALE else pronouns.MALE
    sex = listed("female_nouns" if old is pronouns.FEMALE else "male_nouns")
    others = (thing for each in sentences for thing in each.things if thing not in mentions)
    is_only_one = not any(thing.lemma in sex for thing in others)
    for each in (each for sentence in sentences for each in sentence.pronouns):
        if (is_only_one or each.referent in mentions) and each.word.text in old:
            case = 2 if each.word.tag == "PRP$" else old.index(each.word.text)
            draft.respell(each.word, new[case], WRONG_OBJECT)


def fix_detail(
    draft: Draft, sentence: Sentence, claim: CheckedClaim, words: Sequence[Word]
) -> list[Word]:
    """Change or drop the words of a false claim. Returns those that must go with their phrase."""
    for thing in sentence.things:
        for attribute in thing.attributes:
            if attribute.last is words[-1] and claim.kind == "count":
                return _recount(draft, sentence, thing, attribute, claim.seen)
            if attribute.last is words[-1] and claim.kind != "negation":
                return _redescribe(draft, sentence, thing, attribute, claim)
    if claim.kind == "text":
        return _unquote(draft, sentence, words)
    seen, first = claim.seen or "", words[0]
    if claim.kind == "relation" and seen.rpartition(" ")[2] in listed("regions"):
        draft.cut(words[1:], WRONG_WORD)
        draft.respell(first, seen, WRONG_WORD)
    elif {seen, first.text} <= listed("plain_places") or {seen, first.text} <= listed("postures"):
        draft.respell(first, seen, WRONG_WORD)
    else:
        return [words[-1] if claim.kind == "negation" else first]
    return []


def _redescribe(
    draft: Draft, sentence: Sentence, thing: Thing, attribute: Attribute, claim: CheckedClaim
) -> list[Word]:
    words, seen = sentence.words[attribute.first.at : attribute.last.at + 1], claim.seen
    rule = WRONG_COLOR if claim.kind == "color" else WRONG_WORD
    said = {draft.text(each.last).lower() for each in thing.attributes}
    is_like = seen and attribute_kind(seen.split()[-1]) == attribute.kind == claim.kind
    is_bare = thing.lemma in listed("backdrops") and not is_definite(thing) and len(said) == 1
    if seen and is_like and said.isdisjoint(seen.split()) and claim.probability < _REPLACED_BELOW:
        draft.cut(words[1:], rule)
        draft.respell(words[0], seen, rule)
    elif seen and is_like and thing.category == "worn" and len(said) == 1:
        pass  # "a woman in a shirt" says nothing, and the doubt is too slight for another colour
    elif attribute.link:
        return words
    elif is_bare and sentence.word(thing.last.at + 1).tag != "IN":
        return [thing.head]  # every room has a floor
    else:
        draft.cut(words, rule)
        _rejoin(draft, sentence.words[thing.first.at : thing.noun_first.at], words, rule)
    return []


def _rejoin(draft: Draft, before_noun: Sequence[Word], gone: Sequence[Word], rule: str) -> None:
    """Cut the "and" or the comma that tied an adjective to its neighbour."""
    left = [word for word in before_noun if draft.has(word)]
    before = [word for word in left if word.at < gone[0].at]
    after = [word for word in left if word.at > gone[-1].at]
    joiners = _leading_joiners(after) or _leading_joiners(before[::-1])
    draft.cut(joiners, rule)
    left = [word for word in left if word not in joiners]
    marks = [word for word in left if word.text in _JOINERS]
    if [word.text for word in marks] == [",", "and"] and marks[1].at == marks[0].at + 1:
        draft.cut(marks[:1], rule)
    elif len(marks) == 1 and marks[0].text == "," and any(each.text == "and" for each in joiners):
        draft.put(marks[0], "and", rule)


def _leading_joiners(words: Sequence[Word]) -> list[Word]:
    size = next((at for at, word in enumerate(words) if word.text not in _JOINERS), len(words))
    return list(words[:size])


def _unquote(draft: Draft, sentence: Sentence, words: Sequence[Word]) -> list[Word]:
    """'A "Stop" sign' leaves a sign. Any other quotation goes with its phrase."""
    marks = [word.at for word in sentence.words if word.text in QUOTES]
    first = max((at for at in marks if at <= words[0].at), default=-1)
    last = min((at for at in marks if at >= words[-1].at), default=-1)
    is_named = any(thing.first.at == last + 1 and not thing.determiner for thing in sentence.things)
    if 0 < first < last and is_named and sentence.word(first - 1).tag in ("DT", "JJ"):
        draft.cut(sentence.words[first : last + 1], FALSE_PHRASE)
        return []
    verb, after = sentence.word(first - 1), sentence.word(last + 1)
    if (
        0 < first < last
        and verb.text in _READS
        and sentence.word(first - 2).text in ("that", "which")
    ):
        goes_on = after.text == "and" and sentence.word(last + 2).tag in FINITE
        if after.text == "and":  # elsewhere the tree knows what goes with the clause
            draft.cut(sentence.words[first - 2 + goes_on : last + 1 + goes_on], FALSE_PHRASE)
            return []
    before = sentence.word(words[0].at - 1)
    if before.text == "reading" and before.tag == "NN":  # the parser's "a sign reading"
        draft.cut([before, *words], FALSE_PHRASE)
        return []
    return list(words)


def _recount(
    draft: Draft, sentence: Sentence, thing: Thing, count: Attribute, seen: str | None
) -> list[Word]:
    """A wrong number takes with it the "one … another" that spells it out."""
    old, new = number(count.text), number(seen or "")
    if count.text.endswith(" of") or not old:
        return []
    words = [count.last, *(word for word in sentence.words if word.text == "at least")]
    lead = sentence.words[max(count.first.at - 3, 0) : count.first.at]
    words += lead if [word.text for word in lead] == ["a", "total", "of"] else []
    agreeing = [] if thing.plural == ((new or 0) > 1) else _renumbered(draft, sentence, thing)
    is_exact = sentence.word(count.first.at - 1).text != "at least"
    if seen and new and new <= _SEEN_AT_A_GLANCE and is_exact and agreeing is not None:
        draft.respell(count.last, seen, WRONG_COUNT)
        for word, form in agreeing:
            draft.respell(word, form, WRONG_COUNT)
    elif thing.plural:
        draft.cut(words, WRONG_COUNT)
        if (new or 0) > _SEEN_AT_A_GLANCE and not thing.determiner:
            draft.respell(count.last, "several", WRONG_COUNT)
    elif count.first is thing.first:
        draft.respell(
            count.last, inflection.article(sentence.word(count.last.at + 1).text), WRONG_COUNT
        )
    later = sentence.words[thing.last.at + 1 :]
    return [word for word in later if word.text in ("one", "another", "other", "both", "third")]


def _renumbered(draft: Draft, sentence: Sentence, thing: Thing) -> list[tuple[Word, str]] | None:
    """The noun and its verbs in the other number. None where more would have to change."""
    is_alone = sentence.end - sentence.start >= len(draft.caption.strip())
    speaks_of_all = any(word.text in listed("of_several") | {"total"} for word in sentence.words)
    if sentence.pronouns or speaks_of_all or not is_alone or thing.listed_after:
        return None
    noun = inflection.singular if thing.plural else inflection.plural
    verb = inflection.third_person if thing.plural else inflection.plural_verb
    finite = [word for word in sentence.words if word.tag in ("VBZ", "VBP")]
    is_subject = thing is sentence.things[0] and (
        thing.first.at == 0 or sentence.words[0].tag == "EX"
    )
    is_inverted = not is_subject and any(word.tag == "EX" for word in sentence.words)
    if (
        len(finite) > 1
        or is_inverted
        or (finite and not is_subject and finite[0].at == thing.last.at + 2)
    ):
        return None
    if is_subject and any(other.listed_after is thing for other in sentence.things):
        finite = []  # "two dogs and a cat run" whatever the number of dogs
    return [(thing.head, noun(thing.head.text)), *((w, verb(w.text)) for w in finite if is_subject)]
