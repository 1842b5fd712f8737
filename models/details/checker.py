"""The detail check: a validator that adds each claim's probability to another one's verdicts."""

import dataclasses
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence

from capvet.language.claims import Statement, statements
from capvet.models.details.calibration import DetailCalibration, Uncalibrated
from capvet.models.details.evidence import Evidence, EvidenceSource, SentenceEvidence, gather
from capvet.models.validators.base import Identity, Pair, Validator, Verdict
from capvet.ncam.scoring.scorer import statuses
from capvet.schemas.columns.details import DOUBTED_BELOW, CheckedClaim
from capvet.schemas.results.score_summary import MATCH_THRESHOLD

# In the identity. Raise it when the same caption comes to make other claims.
_VERSION = 2

#: The probability that all of a caption is true, and its claims.
_Details = tuple[float, tuple[CheckedClaim, ...]]


class DetailChecker:
    """A validator whose verdicts have ``match_details`` and ``match_claims``.

    A caption with a low ``match`` is examined only if it ``is_on_topic`` all the same. One wrong
    detail hardly lowers SigLIP's ``match``, so by default none is.
    """

    def __init__(
        self,
        validator: Validator,
        sources: Sequence[EvidenceSource],
        calibration: DetailCalibration | Uncalibrated,
        is_on_topic: Callable[[Pair], bool] = lambda pair: False,
    ) -> None:
        self._validator, self._calibration, self._is_on_topic = validator, calibration, is_on_topic
        self._sources = [source for source in sources if calibration.weighs(source.name)]

    @property
    def identity(self) -> Identity:
        """Of all that decides the details besides the validator."""
        of_sources = {key: value for each in self._sources for key, value in each.identity.items()}
        return {"version": _VERSION, **of_sources, **self._calibration.identity}

    def judge(self, pairs: Sequence[Pair]) -> list[Verdict]:
        verdicts = self._validator.judge(pairs)
        judged = zip(pairs, verdicts, strict=True)
        matches = {pair: verdict.match for pair, verdict in judged if verdict.match is not None}
        found = self._details(matches) if matches else {}
        return [_with(each, found.get(pair)) for pair, each in zip(pairs, verdicts, strict=True)]

    def _details(self, matches: dict[Pair, float]) -> dict[Pair, _Details]:
        """A caption is left out if it is not in English, or if no source can speak to it."""
        captions = [pair.caption for pair in matches]
        found: dict[Pair, _Details] = {}
        by_image = defaultdict[bytes, dict[Pair, Sequence[Statement]]](dict)
        for (pair, match), made, status in zip(
            matches.items(), statements(captions), statuses(captions), strict=True
        ):
            if status == "not_english" and match >= MATCH_THRESHOLD:
                continue
            if made and (match >= MATCH_THRESHOLD or self._is_on_topic(pair)):
                by_image[pair.image][pair] = made
            else:
                found[pair] = match, ()
        for image, claimed in by_image.items():
            gathered = gather(self._sources, image, list(claimed.values()))
            for pair, sentences in zip(claimed, gathered, strict=True):
                if sentences:
                    found[pair] = self._weigh(sentences, matches[pair])
        return found

    def _weigh(self, sentences: Sequence[SentenceEvidence], match: float) -> _Details:
        whole, chances = self._calibration.weigh(sentences, match)
        claims = [each for sentence in sentences for each in zip(*sentence, strict=True)]
        checked = []
        for (claim, evidence), chance in zip(claims, chances, strict=True):
            blamed = chance < DOUBTED_BELOW or (whole < MATCH_THRESHOLD and chance == min(chances))
            seen = _seen(evidence) if blamed else None
            checked.append(CheckedClaim(claim.kind, claim.start, claim.end, chance, seen))
        return whole, tuple(checked)


def _seen(evidence: Mapping[str, Evidence]) -> str | None:
    """The word of the first source that names one."""
    return next(filter(None, (each.seen() for each in evidence.values())), None)


def _with(verdict: Verdict, found: _Details | None) -> Verdict:
    if found is None:
        return verdict
    return dataclasses.replace(verdict, match_details=found[0], match_claims=found[1])
