"""Fits a `DetailCalibration` to true captions, and to false ones whose false words may be known."""

import dataclasses
import itertools
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import msgspec
import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.optimize import minimize, minimize_scalar
from scipy.special import expit, log_expit

from capvet.language.claims import Claim
from capvet.models.details.calibration import (
    DetailCalibration,
    Floats,
    Sources,
    claim_features,
    group_of,
)
from capvet.models.details.evidence import SentenceEvidence
from capvet.models.details.wording import WORDING, Wording
from capvet.models.evaluation.edits import Span, overlaps
from capvet.schemas.columns.details import CLAIM_KINDS

#: A caption's probability is calibrated for corpora of which this share is true.
TRUE_SHARE = 0.55

# Words that are read are left to OCR and to a served model, and a denial is weighed as a thing.
_KINDS = [kind for kind in CLAIM_KINDS if kind not in ("text", "negation")]
# Each weight is the start's, plus a change for all kinds, plus one for its group. These are the
# expected sizes of the two, for a column with a spread of 1.
_SHARED_SCALE, _OWN_SCALE = 0.5, 0.25
_SENTENCE_SCALE = 0.3
# Missing a false claim costs this many times as much as doubting a true one.
_FALSE_WEIGHT = 1.8


class LabelledCaption(NamedTuple):
    sentences: Sequence[SentenceEvidence]
    match: float
    is_true: bool
    #: The words that make it false, if they are known. All its other words are then true.
    false_spans: Sequence[Span]
    #: Where it is from. Each corpus counts alike for a caption's probability, however large it is.
    corpus: str
    image: str


@dataclasses.dataclass
class _Bags:
    """Bags of rows, each either all true, or with at least one that is false."""

    members: list[Sequence[int]] = dataclasses.field(default_factory=list)
    is_true: list[bool] = dataclasses.field(default_factory=list)

    def add(self, members: Sequence[int], is_true: bool) -> None:
        if members:
            self.members.append(members)
            self.is_true.append(is_true)


def fit(captions: Sequence[LabelledCaption], start: DetailCalibration) -> DetailCalibration:
    """It departs from ``start`` as far as the captions call for, so a few do little harm."""
    fitted = _with_claim_weights(captions, start)
    features = [
        fitted.sentence_features(each.sentences, fitted.claim_odds(each.sentences), each.match)
        for each in captions
    ]
    weights = _sentence_weights(captions, features, np.array(start.sentence_weights, float))
    fitted = msgspec.structs.replace(fitted, sentence_weights=_rounded(weights))
    return msgspec.structs.replace(fitted, length_allowance=_allowance(captions, features, fitted))


def _with_claim_weights(
    captions: Sequence[LabelledCaption], start: DetailCalibration
) -> DetailCalibration:
    sources = tuple((dict(start.sources) | dict(_sources(captions))).items())
    bags, groups = _Bags(), list[str]()
    for caption in captions:
        own = [each for sentence in caption.sentences for each in zip(*sentence, strict=True)]
        claims = [claim for claim, _ in own]
        for members, is_true in _claim_bags(claims, caption):
            if all(claims[at].kind in _KINDS for at in members):
                bags.add([len(groups) + at for at in members], is_true)
        groups += [group_of(claim.kind, found) for claim, found in own]
    rows = np.vstack([claim_features(caption.sentences, sources) for caption in captions])
    known = [*groups, *start.claim_weights]  # what these captions lack is not forgotten
    names = sorted({*_KINDS, *(each for each in known if each.partition(":")[0] in _KINDS)})
    kinds = np.equal.outer(groups, names).astype(float)
    prior = np.array([_starting_weights(start, name, sources) for name in names])
    spread = np.sqrt((rows**2).sum(axis=0) / np.count_nonzero(rows, axis=0).clip(1)).clip(0.5)

    scaled = sparse.csr_array(rows / spread)
    blocks = [_SHARED_SCALE * scaled, *(_OWN_SCALE * scaled * own[:, None] for own in kinds.T)]
    offsets = (rows * (kinds @ prior)).sum(axis=1)
    changes = _regress(
        sparse.hstack(blocks).tocsr(), offsets, bags, np.where(bags.is_true, 1, _FALSE_WEIGHT)
    )
    shared, *of_kinds = changes.reshape(len(blocks), -1)
    table = prior + (_SHARED_SCALE * shared + _OWN_SCALE * np.array(of_kinds)) / spread
    weights = dict(zip(names, map(_rounded, table), strict=True))
    return msgspec.structs.replace(start, claim_weights=weights, sources=sources)


def _sources(captions: Sequence[LabelledCaption]) -> Sources:
    sizes = {
        name: 1 + len(evidence.features)
        for caption in captions
        for sentence in caption.sentences
        for claim, found in zip(*sentence, strict=True)
        for name, evidence in found.items()
        if claim.kind in _KINDS
    }
    return (*sizes.items(), (WORDING, 1 + len(Wording._fields)))


def _starting_weights(start: DetailCalibration, group: str, sources: Sources) -> Floats:
    """Those of ``start`` for a source that it weighs. Another is taken at its word."""
    weights = iter(start.weights_of(group) or ())
    known = {name: own for name, n in start.sources if (own := [*itertools.islice(weights, 1 + n)])}
    padded = ((*known.get(name, (0, 1)), *[0] * count)[: 1 + count] for name, count in sources)
    return np.hstack([*padded]).astype(float)


def _claim_bags(
    claims: Sequence[Claim], caption: LabelledCaption
) -> Iterator[tuple[list[int], bool]]:
    """A false span has a false claim: one that lies within it, if any does. A claim away from the
    spans is true, unless it speaks of a thing that one of them may have made up."""
    if not (caption.is_true or caption.false_spans):
        yield [*range(len(claims))], False
        return
    suspects = set()
    for start, end in caption.false_spans:
        touched = [at for at, c in enumerate(claims) if overlaps(c.start, c.end, [(start, end)])]
        within = [at for at in touched if start <= claims[at].start and claims[at].end <= end]
        suspects |= {claims[at].question for at in within or touched}
        yield within or touched, False
    for at, claim in enumerate(claims):
        is_apart = not overlaps(claim.start, claim.end, caption.false_spans)
        premises = () if claim.kind == "object" else claim.premises
        if is_apart and suspects.isdisjoint((claim.question, *premises)):
            yield [at], True


def _sentence_weights(
    captions: Sequence[LabelledCaption], features: Sequence[Floats], start: Floats
) -> Floats:
    """If most captions are of one sentence, those decide. Longer ones then fit the allowance."""
    single = [at for at, each in enumerate(captions) if len(each.sentences) == 1]
    if 2 * len(single) > len(captions) and len({captions[at].is_true for at in single}) == 2:
        captions, features = [captions[at] for at in single], [features[at] for at in single]
    bags, corpora, first = _Bags(), list[str](), 0
    for caption in captions:
        rows = range(first, first := first + len(caption.sentences))
        if caption.is_true or caption.false_spans:
            for row, (claims, _) in zip(rows, caption.sentences, strict=True):
                end = max(claim.end for claim in claims)
                bags.add([row], not overlaps(claims[0].start, end, caption.false_spans))
        else:
            bags.add(rows, False)
        corpora += [caption.corpus] * (len(bags.members) - len(corpora))
    table, shares = np.vstack(features), _shares(corpora, bags.is_true)
    return start + _SENTENCE_SCALE * _regress(_SENTENCE_SCALE * table, table @ start, bags, shares)


def _allowance(
    captions: Sequence[LabelledCaption], features: Sequence[Floats], fitted: DetailCalibration
) -> float:
    """The start's, unless there are true and false captions of several sentences to learn from."""
    long = [(each, own) for each, own in zip(captions, features, strict=True) if len(own) > 1]
    labels = [each.is_true for each, _ in long]
    if len({*labels}) < 2:
        return fitted.length_allowance
    shares, signs = _shares([each.corpus for each, _ in long], labels), np.where(labels, 1, -1)

    def loss(allowance: float) -> float:
        tried = msgspec.structs.replace(fitted, length_allowance=allowance)
        odds = np.array([tried.caption_odds(own) for _, own in long])
        moved = (allowance - fitted.length_allowance) / _SENTENCE_SCALE
        return float(moved**2 / 2 - shares @ log_expit(signs * odds))

    return round(float(minimize_scalar(loss, bounds=(0, 1.5)).x), 4)


def _shares(corpora: Sequence[str], labels: Sequence[bool]) -> Floats:
    """Weights of mean 1, under which corpora count alike and `TRUE_SHARE` of each is true."""
    keys = list(zip(corpora, labels, strict=True))
    sizes = Counter(keys)
    shares = np.array([(TRUE_SHARE if key[1] else 1 - TRUE_SHARE) / sizes[key] for key in keys])
    return shares / shares.mean()


def _regress(
    rows: Floats | sparse.csr_array, offsets: Floats, bags: _Bags, shares: Floats
) -> Floats:
    """Logistic regression on bags, with a standard normal prior on each weight."""
    sizes = [len(members) for members in bags.members]
    places = (np.repeat(range(len(sizes)), sizes), np.concatenate(bags.members))
    membership = sparse.csr_array((np.ones(sum(sizes)), places), (len(sizes), len(offsets)))
    is_true: NDArray[np.bool_] = np.array(bags.is_true)

    def loss(weights: Floats) -> tuple[float, Floats]:
        odds = offsets + rows @ weights
        all_true = (membership @ log_expit(odds)).clip(max=-1e-12)  # its logarithm
        likelihood = np.where(is_true, all_true, np.log(-np.expm1(all_true)))
        slope = np.where(is_true, 1, np.exp(all_true) / np.expm1(all_true))
        gradient = rows.T @ (expit(-odds) * (membership.T @ (shares * slope)))
        return weights @ weights / 2 - shares @ likelihood, weights - gradient

    best: Floats = minimize(loss, np.zeros(rows.shape[1]), jac=True, method="L-BFGS-B").x
    return best


def _rounded(weights: Floats) -> tuple[float, ...]:
    return tuple(np.round(weights, 4).tolist())
