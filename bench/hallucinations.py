"""How well the claims find what real machine descriptions invent."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from sklearn.metrics import roc_auc_score

from bench.coco import Coco
from bench.mentions import mentions
from bench.truth import Labelled
from capvet.cli.terminal import print_table
from capvet.models.evaluation.edits import Span, overlaps
from capvet.models.validators import Verdict
from capvet.schemas.columns.details import CLAIM_KINDS, DOUBTED_BELOW, CheckedClaim

_SENTENCE = re.compile(r"\S.*?(?:[.!?](?=\s)|$)", re.DOTALL)


class Outcome(NamedTuple):
    is_false: bool
    probability: float


Judged = Sequence[tuple[Labelled, Verdict]]


def print_hallucinations(coco: Coco, judged: Judged) -> None:
    examined = sum(bool(verdict.match_claims) for _, verdict in judged)
    matched = sum((verdict.match or 0) >= 0.5 for _, verdict in judged)
    print(f"\n{len(judged)} long descriptions: {matched} pass `match`, {examined} were examined")
    others = [kind for kind in CLAIM_KINDS if kind not in ("object", "negation")]
    print_outcomes(
        {
            "COCO's classes, by its boxes": _classes(coco, judged),
            "the same, without people": _classes(coco, judged, left_out="person"),
            "the same, by any claim on their words": _classes(coco, judged, kinds=CLAIM_KINDS),
            "other things, model-labelled": _claims(judged, "object"),
            **{f"{kind} claims, model-labelled": _claims(judged, kind) for kind in others},
            "sentences, model-labelled": _sentences(judged),
            "descriptions, model-labelled": whole_captions(judged),
        }
    )


def print_outcomes(groups: dict[str, Iterable[Outcome]]) -> None:
    def cells(outcomes: Iterable[Outcome]) -> tuple[str, ...]:
        labels, chances = np.array([*outcomes]).reshape(-1, 2).T
        is_false, doubted = labels == 1, chances < DOUBTED_BELOW
        if is_false.all() or not is_false.any():
            return ("-",) * 4
        false, true = doubted[is_false], doubted[~is_false]
        return (
            *(f"{own.mean():.1%} of {len(own)}" for own in (false, true)),
            f"{50 * (false.mean() + 1 - true.mean()):.1f}",
            f"{roc_auc_score(~is_false, chances):.3f}",
        )

    header = ("", "false: doubted", "true: doubted", "balanced accuracy", "AUROC")
    print_table(header, [(name, *cells(outcomes)) for name, outcomes in groups.items()])


def whole_captions(judged: Judged) -> Iterator[Outcome]:
    for row, verdict in judged:
        if verdict.match_details is not None and row.is_certain:
            yield Outcome(not row.is_true, verdict.match_details)


def _weakest(claims: Iterable[CheckedClaim], spans: Sequence[Span]) -> float:
    """Words that make no claim, or were not examined, are not doubted."""
    return min((c.probability for c in claims if overlaps(c.start, c.end, spans)), default=1)


def _classes(
    coco: Coco, judged: Judged, kinds: Iterable[str] = ("object",), left_out: str = ""
) -> Iterator[Outcome]:
    """Each class that a description names counts once."""
    for row, verdict in judged:
        claims = [claim for claim in verdict.match_claims or () if claim.kind in kinds]
        named = mentions(row.caption)
        for name in {each.name for each in named} - {left_out}:
            spans = [(each.start, each.end) for each in named if each.name == name]
            yield Outcome(name not in coco.objects[row.image.name], _weakest(claims, spans))


def _claims(judged: Judged, kind: str) -> Iterator[Outcome]:
    for row, verdict in judged:
        classes = [(each.start, each.end) for each in mentions(row.caption) if kind == "object"]
        for claim in verdict.match_claims or ():
            span = claim.start, claim.end
            if claim.kind == kind and not overlaps(*span, [*row.unsure_spans, *classes]):
                yield Outcome(overlaps(*span, row.false_spans), claim.probability)


def _sentences(judged: Judged) -> Iterator[Outcome]:
    for row, verdict in judged:
        for span in (found.span() for found in _SENTENCE.finditer(row.caption)):
            is_false = overlaps(*span, row.false_spans)
            if is_false or not overlaps(*span, row.unsure_spans):
                yield Outcome(is_false, _weakest(verdict.match_claims or (), [span]))
