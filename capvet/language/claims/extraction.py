"""Claim extraction: from captions to the claims of each sentence."""

import bisect
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from capvet.language.claims.claim import Claim, Quote, Statement
from capvet.language.claims.predicates import with_predicate
from capvet.language.claims.quotes import blanked, find_quotes, of_quotes
from capvet.language.claims.relations import of_actions, of_relations, of_whereabouts
from capvet.language.claims.scope import Scope, is_visible, narrow_guesses, nouns
from capvet.language.claims.things import of_things
from capvet.language.parsing.parser import parse
from capvet.language.parsing.structure import Sentence

#: Each gives some claims of a sentence.
_FINDERS = (of_things, of_actions, of_relations, of_whereabouts, of_quotes)


def statements(captions: Sequence[str]) -> list[list[Statement]]:
    """Of each caption, the sentences that make claims. A call has a fixed cost, so pass many."""
    quotes = list(map(find_quotes, captions))
    unquoted = list(map(blanked, captions, quotes))
    return list(map(_statements, map(_scopes, captions, parse(unquoted), quotes), unquoted))


def _statements(scopes: Sequence[Scope], unquoted: str) -> list[Statement]:
    named = frozenset(noun.name for scope in scopes for noun in nouns(*scope.sentence.things))
    made = (_statement(scope, unquoted) for scope in scopes)
    return [replace(each, named=named) for each in made if each]


def _scopes(caption: str, sentences: Sequence[Sentence], quotes: Sequence[Quote]) -> list[Scope]:
    """A quote belongs to the first sentence that ends after it starts, or else to the last."""
    ends = [sentence.end for sentence in sentences[:-1]]
    owned = defaultdict[int, list[Quote]](list)
    for quote in quotes:
        owned[bisect.bisect(ends, quote.start)].append(quote)
    return [Scope(caption, sentence, owned[at]) for at, sentence in enumerate(sentences)]


def _statement(scope: Scope, unquoted: str) -> Statement | None:
    sentence = scope.sentence
    narrow_guesses(sentence)
    made = with_predicate(scope, [claim for find in _FINDERS for claim in find(scope)])
    found = {(claim.question, claim.start): _plain_if_denied(claim) for claim in made}
    if not found:
        return None
    claims = tuple(sorted(found.values(), key=lambda claim: (claim.start, claim.end)))
    spans = [(sentence.start, sentence.end), *((q.opens, q.closes) for q in scope.quotes)]
    text = scope.caption[min(span[0] for span in spans) : max(span[1] for span in spans)]
    # From the first thing on, to leave out "The image shows" and "There is".
    start = next((thing.start for thing in sentence.things if is_visible(thing)), None)
    if start is None or sentence.negated or sentence.hedged:
        return Statement(None, text, claims)
    said = unquoted[start : sentence.end].lower().strip(" \t\r\n.!?;")
    return Statement(f"is this {' '.join(said.split())}?", text, claims)


def _plain_if_denied(claim: Claim) -> Claim:
    """What is not so has no one word that would take its place."""
    if claim.kind != "negation":
        return claim
    return replace(claim, choice=None, opposite=None, reverse=None, numbers=None)
