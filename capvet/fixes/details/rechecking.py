"""Checking each edited caption against its picture again, and withdrawing what does not help."""

import dataclasses
from collections import Counter
from collections.abc import Callable, Mapping, Sequence

from capvet.fixes.details.doubts import is_false
from capvet.fixes.details.editing import contradicted
from capvet.fixes.fixer import FixedCaption
from capvet.language.lexicon import inflection
from capvet.schemas.columns.details import DOUBTED_BELOW, CheckedClaim

Claims = Sequence[CheckedClaim]
#: Some of a batch's captions, by their rows.
Rows = Mapping[int, FixedCaption]
#: Makes the fixes that need no picture.
Finish = Callable[[Rows], Sequence[FixedCaption]]
#: Gives each caption's claims. One that seems to be about another picture has none.
Judge = Callable[[Rows], Sequence[Claims]]

#: Enough for a replacement, its withdrawal, and two rounds of doubts that only the new text raises.
_MOST_ROUNDS = 4


def fix_details(captions: Sequence[FixedCaption], claims: Sequence[Claims]) -> list[FixedCaption]:
    """Each caption without its false claims, where no picture is at hand to check the edits."""
    requests = contradicted([each.caption for each in captions], claims)
    asked = zip(captions, requests, strict=True)
    return [each if each.is_final else each.after(edits) for each, edits in asked]


def fix_and_recheck(
    captions: Sequence[FixedCaption], claims: Sequence[Claims], finish: Finish, judge: Judge
) -> list[FixedCaption]:
    """Each caption without its false claims, as far as its picture bears the edits out.

    The other fixes come first, so that phrases are cut from prose and not from a chat model's
    labels and keywords. They also follow each edit, so that what is judged is what is stored.
    """
    fixed = list(captions)
    pending = {row: each for row, each in enumerate(claims) if each and not fixed[row].is_final}
    tidied = _finished({row: fixed[row] for row in pending}, finish)
    tidied = {row: new for row, new in tidied.items() if new.caption != fixed[row].caption}
    for row, found in _judged(tidied, judge).items():
        if found:
            fixed[row], pending[row] = tidied[row], found

    for _ in range(_MOST_ROUNDS):
        drafts = fix_details([fixed[row] for row in pending], list(pending.values()))
        changed = {row: new for row, new in zip(pending, drafts, strict=True) if new != fixed[row]}
        edited, doubts, pending = _finished(changed, finish), pending, {}
        for row, found in _judged(edited, judge).items():
            old, new = doubts[row], edited[row].caption
            if (without_refuted := [_checked(each, new, found) for each in old]) != list(old):
                pending[row] = without_refuted
            elif found and _false(fixed[row].caption, old) - _false(new, found):
                fixed[row], pending[row] = edited[row], found
    return fixed


def _finished(rows: Rows, finish: Finish) -> dict[int, FixedCaption]:
    return dict(zip(rows, finish(rows), strict=True)) if rows else {}


def _judged(rows: Rows, judge: Judge) -> dict[int, Claims]:
    return dict(zip(rows, judge(rows), strict=True)) if rows else {}


def _checked(old: CheckedClaim, caption: str, found: Claims) -> CheckedClaim:
    """Without what was ``seen``, if that word is doubted in its turn in the new ``caption``."""
    if not old.seen or not is_false(old):
        return old
    forms = {form.rpartition(" ")[2] for form in (old.seen, inflection.plural(old.seen))}
    doubted = (each for each in found if each.kind == old.kind and each.probability < DOUBTED_BELOW)
    words = (word for each in doubted for word in caption[each.start : each.end].lower().split())
    return old if found and forms.isdisjoint(words) else dataclasses.replace(old, seen=None)


def _false(caption: str, claims: Claims) -> Counter[tuple[str, str]]:
    return Counter((c.kind, caption[c.start : c.end].lower()) for c in claims if is_false(c))
