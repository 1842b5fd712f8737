"""From a caption's claims to its edits."""

import itertools
from collections.abc import Iterable, Mapping, Sequence

from capvet.fixes.details import references, words
from capvet.fixes.details.chunks import QUOTES, chunks_of
from capvet.fixes.details.clauses import tree_of
from capvet.fixes.details.doubts import Doubts, is_false
from capvet.fixes.details.draft import Draft
from capvet.fixes.details.pruning import Pruner
from capvet.fixes.details.rescue import Lost, Rescuer, say
from capvet.fixes.details.tree import Node
from capvet.fixes.fixer import Request
from capvet.language.parsing.parser import parse
from capvet.language.parsing.pronouns import PRONOUNS
from capvet.language.parsing.structure import FINITE, Sentence, Thing, Word
from capvet.language.parsing.word_classes import number
from capvet.schemas.columns.details import CheckedClaim
from capvet.schemas.columns.fixes import FALSE_PHRASE, FALSE_SENTENCE

#: A longer sentence is a run of keywords or a loop. It is cut whole or not at all.
_MOST_WORDS = 120
_FEWEST_WORDS = 3
_POINTING = PRONOUNS | {"both", "each", "these", "one", "some", "another"}


def contradicted(
    captions: Sequence[str], claims: Sequence[Sequence[CheckedClaim]]
) -> list[list[Request]]:
    """For each caption, the edits that its false claims call for."""
    asked = [any(map(is_false, each)) for each in claims]
    parsed = parse([caption if any_ else "" for caption, any_ in zip(captions, asked, strict=True)])
    return [_requests(*each) for each in zip(captions, parsed, claims, strict=True)]


def _requests(
    caption: str, sentences: Sequence[Sentence], claims: Sequence[CheckedClaim]
) -> list[Request]:
    draft, doubts = Draft(caption), Doubts(sentences, claims)
    renamed = words.rename(draft, sentences, doubts)
    absent = doubts.absent.keys() - renamed
    false = {thing.head for thing in absent}
    for sentence in sentences:
        for claim, span in doubts.details(sentence):
            false.update(words.fix_detail(draft, sentence, claim, span))

    uncut, trees = draft.copy(), dict[Sentence, Node]()
    for at, sentence in enumerate(sentences):
        false.update(references.References(draft, sentences[:at], absent).dangling(sentence))
        if not false.isdisjoint(sentence.words):
            trees[sentence] = tree = _tree(sentence)
            Pruner(trial := draft.copy(), sentence.words, false).prune(tree)
            false.update(references.stranded(trial, sentence))
            if Pruner(draft, sentence.words, false).prune(tree):
                _tidy(draft, sentence)
            else:
                draft.cut(sentence.words, FALSE_SENTENCE)
        elif not all(map(draft.has, sentence.words)):
            _tidy(draft, sentence)
        is_cut = not all(map(draft.has, sentence.words))
        if is_cut and references.says_nothing_new(draft, sentence, sentences[:at]):
            draft.cut(sentence.words, FALSE_SENTENCE)

    rescuer = Rescuer(draft, uncut, doubts, renamed)
    lost = {each: rescuer.lost(each, tree, false) for each, tree in trees.items()}
    if trees and not _is_enough(
        draft, sentences, {*filter(doubts.is_true, doubts.things), *renamed}, lost
    ):
        return []
    rescued = {word for some in lost.values() for each in some for word in each.words}
    references.introduce(draft, doubts.things, rescued)
    _bridge(draft, sentences, lost)
    return [request for sentence in sentences for request in draft.requests(sentence.words)]


def _is_enough(
    draft: Draft,
    sentences: Sequence[Sentence],
    true: Iterable[Thing],
    lost: Mapping[Sentence, Sequence[Lost]],
) -> bool:
    """Whether a caption is left. "A tree." is none for "A dog leans on a tree.", but would pass."""
    rescued = sum(len(each.text.split()) for some in lost.values() for each in some)
    left = sum(w.tag != "PUNCT" and draft.has(w) for each in sentences for w in each.words)
    if any(references.is_left(draft, thing) for thing in true):
        return left + rescued >= _FEWEST_WORDS
    return rescued > _FEWEST_WORDS


def _tree(sentence: Sentence) -> Node:
    tree = tree_of(sentence) if len(sentence.words) <= _MOST_WORDS else None
    return tree or Node("other", sentence.words, chunks_of(sentence))


def _tidy(draft: Draft, sentence: Sentence) -> None:
    """Cut the commas that have nothing to part, and keep a stop that a quotation held."""
    left: list[Word] = [word for word in sentence.words if draft.has(word)]
    if not any(number(draft.text(word).lower()) for word in left):
        draft.cut([word for word in left if word.text == "in total"], FALSE_PHRASE)
        left = list(filter(draft.has, left))
    for at, word in enumerate(left):
        after = left[at + 1] if at + 1 < len(left) else None
        if draft.text(word) != ",":
            continue
        is_idle = at == 0 or after is None or draft.text(after) in ",.;!?"
        if is_idle or _parts_noun_from_verb(draft, sentence, left[at - 1 :]):
            draft.cut([word], FALSE_PHRASE)
    *_, stop, last = [sentence.last, *sentence.words]
    if last.text in QUOTES and stop.text in ".!?" and not draft.has(stop):
        draft.put(last, ".", FALSE_PHRASE)


def _parts_noun_from_verb(draft: Draft, sentence: Sentence, words: Sequence[Word]) -> bool:
    """As in "A man, holding a cup.", once "sitting in a car" is gone from before the comma."""
    noun, _, verb, *rest = words
    is_doer = any(thing.animate and thing.last is noun for thing in sentence.things)
    was_participle = sentence.word(noun.at + 1).tag == "VBG" and not draft.has(
        sentence.word(noun.at + 1)
    )
    return (
        is_doer and was_participle and verb.tag == "VBG" and FINITE.isdisjoint(w.tag for w in rest)
    )


def _bridge(
    draft: Draft, sentences: Sequence[Sentence], lost: Mapping[Sentence, Sequence[Lost]]
) -> None:
    """Put one sentence of lost things in each gap, and let nothing add to a gap."""
    runs: list[list[Sentence]] = []  # a sentence that stands, or the first, and those cut after it
    for sentence in sentences:
        if not runs or any(map(draft.has, sentence.words)):
            runs.append([])
        runs[-1].append(sentence)
    follows_gap, things = False, list[Lost]()
    for run, after in itertools.zip_longest(runs, runs[1:]):
        stands = any(map(draft.has, run[0].words))
        if follows_gap:
            references.drop_additives(draft, run[0])
        follows_gap = not any(map(draft.has, run[-1].words))
        things += [thing for sentence in run for thing in lost.get(sentence, ())]
        # A sentence in between would part "They" from those whom it means.
        must_wait = stands and after and draft.text(after[0].first).lower() in _POINTING
        if things and not must_wait:
            place = run[1] if stands and follows_gap else run[0]
            say(draft, place, things, follows=stands, is_alone=len(runs) == 1)
            things = []
