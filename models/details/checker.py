"""The detail check: a validator that adds each claim's probability to another one's verdicts."""

import dataclasses
from collections.abc import Callable, Iterator, Mapping, Sequence

from capvet.language.claims import Claim, statements
from capvet.models.details.calibration import DetailCalibration
from capvet.models.details.evidence import (
    Described,
    Evidence,
    EvidenceSource,
    SentenceEvidence,
    can_read,
    gather,
)
from capvet.models.details.sources.ocr import warn_if_unread
from capvet.models.validators.base import Identity, Pair, Validator, Verdict, feeding_of
from capvet.ncam.scoring.scorer import statuses
from capvet.schemas.columns.details import DOUBTED_BELOW, Box, CheckedClaim
from capvet.schemas.results.score_summary import MATCH_THRESHOLD

# In the identity. Raise it when the same caption comes to make other claims.
_VERSION = 2

#: A verdict so far, and the evidence on its caption's sentences, if it was examined.
Examined = tuple[Verdict, Sequence[SentenceEvidence]]
OnTopic = Callable[[Sequence[Pair]], Sequence[bool]]


class DetailChecker:
    """A validator whose verdicts have ``match_details``, ``match_claims`` and ``details_status``.

    A caption with a low ``match`` is examined only if it is ``on_topic`` all the same.
    """

    def __init__(
        self,
        validator: Validator,
        sources: Sequence[EvidenceSource],
        calibration: DetailCalibration,
        on_topic: OnTopic = lambda pairs: [False] * len(pairs),
    ) -> None:
        self.sources, self.calibration = sources, calibration
        self.feeding = dataclasses.replace(feeding_of(validator), needs_pixels=True)
        self._validator, self._on_topic = validator, on_topic

    @property
    def identity(self) -> Identity:
        """Of all that decides the details besides the validator."""
        of_sources = {key: value for each in self.sources for key, value in each.identity.items()}
        return {"version": _VERSION, **of_sources, **self.calibration.identity}

    def judge(self, pairs: Sequence[Pair]) -> list[Verdict]:
        return [weighed(self.calibration, *each) for each in self.examine(pairs)]

    def examine(self, pairs: Sequence[Pair]) -> list[Examined]:
        """All that is known of each pair before the calibration weighs it."""
        verdicts = dict(zip(pairs, self._validator.judge(pairs), strict=True))
        judged = [pair for pair, verdict in verdicts.items() if verdict.match is not None]
        captions = [pair.caption for pair in judged]
        made = dict(zip(judged, statements(captions), strict=True))
        english = {
            p: own != "not_english" for p, own in zip(judged, statuses(captions), strict=True)
        }
        status = {p: self._status(verdicts[p], bool(made[p]), english[p]) for p in judged}
        low = [p for p in judged if status[p] == "other_picture" and made[p] and english[p]]
        status |= {pair: "checked" for pair, on in zip(low, self._on_topic(low), strict=True) if on}
        chosen = [pair for pair in judged if status[pair] == "checked"]
        described = [Described(p.image, verdicts[p].image_kind, made[p]) for p in chosen]
        found = dict(zip(chosen, gather(self.sources, described), strict=True))
        warn_if_unread(described, found.values())
        status |= {pair: "no_answer" for pair in chosen if not found[pair]}
        return [
            (dataclasses.replace(verdicts[p], details_status=status.get(p)), found.get(p, ()))
            for p in pairs
        ]

    def _status(self, verdict: Verdict, has_claims: bool, is_english: bool) -> str:
        if not any(can_read(source, verdict.image_kind) for source in self.sources):
            return "unsupported_kind"
        if (verdict.match or 0) < MATCH_THRESHOLD:
            return "other_picture"
        if not is_english:
            return "not_english"
        return "checked" if has_claims else "no_claims"


def weighed(
    calibration: DetailCalibration, verdict: Verdict, sentences: Sequence[SentenceEvidence]
) -> Verdict:
    """``verdict``, with the details that ``calibration`` makes of the evidence."""
    if verdict.details_status in ("other_picture", "no_claims"):
        return dataclasses.replace(verdict, match_details=verdict.match, match_claims=())
    if verdict.match is None or not sentences:
        return verdict
    whole, chances = calibration.weigh(sentences, verdict.match)
    claims = tuple(_checked(sentences, chances, fails=whole < MATCH_THRESHOLD))
    return dataclasses.replace(verdict, match_details=whole, match_claims=claims)


def _checked(
    sentences: Sequence[SentenceEvidence], chances: Sequence[float | None], fails: bool
) -> Iterator[CheckedClaim]:
    claims = [each for sentence in sentences for each in zip(*sentence, strict=True)]
    boxes = {claim.question: box for claim, found in claims if (box := _box(found))}
    weakest = min(chance for chance in chances if chance is not None)
    for (claim, found), chance in zip(claims, chances, strict=True):
        if chance is not None:
            is_blamed = chance < DOUBTED_BELOW or (fails and chance == weakest)
            seen = _seen(found) if is_blamed else None
            box = _box(found) or _subjects_box(claim, boxes)
            yield CheckedClaim(claim.kind, claim.start, claim.end, chance, seen, box)


def _seen(evidence: Mapping[str, Evidence]) -> str | None:
    """The word of the last source that names one, since the later ones are specialists."""
    return next(filter(None, (each.seen() for each in [*evidence.values()][::-1])), None)


def _box(evidence: Mapping[str, Evidence]) -> Box | None:
    return next(filter(None, (each.box for each in evidence.values())), None)


def _subjects_box(claim: Claim, boxes: Mapping[str, Box]) -> Box | None:
    """A colour is to be seen where its thing is."""
    is_property = claim.kind in ("color", "material", "attribute") and claim.premises
    return boxes.get(claim.premises[0]) if is_property else None
