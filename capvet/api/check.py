"""Scoring one caption."""

from __future__ import annotations

import dataclasses
from dataclasses import dataclass, field
from typing import Any

from capvet.models.scorer import load_scorer
from capvet.schemas.errors import InputError
from capvet.schemas.finding import Finding
from capvet.schemas.guidelines import GUIDELINES
from capvet.schemas.paths import StrPath
from capvet.schemas.settings import Scoring


@dataclass(frozen=True)
class CheckResult:
    """One caption's scores, and the reasons for them."""

    caption: str
    #: ``ok``, or why there are no scores: ``empty``, ``too_long``, ``not_english``.
    status: str
    #: 0 to 1 by guideline; empty unless ``status`` is ``ok``.
    scores: dict[str, float]
    ncam_mean: float | None
    ncam_min: float | None
    findings: tuple[Finding, ...]
    #: The feature columns, by name.
    features: dict[str, float | None] = field(repr=False)
    #: With an image: the probability that the caption is true of it.
    match: float | None = None
    #: With an image and a caption of several claims: the one least likely to be true.
    weakest_claim: str | None = None

    def to_dict(self) -> dict[str, Any]:
        """Plain data under the names of the stored columns, as ``check --json`` prints it."""
        return {
            "caption": self.caption,
            "status": self.status,
            **{f"ncam_{name}": self.scores.get(name) for name in GUIDELINES},
            "ncam_mean": self.ncam_mean,
            "ncam_min": self.ncam_min,
            "findings": [dataclasses.asdict(finding) for finding in self.findings],
            "match": self.match,
            "weakest_claim": self.weakest_claim,
            **self.features,
        }


def check(
    text: str,
    *,
    context: str | None = None,
    image: StrPath | None = None,
    validator: StrPath | None = None,
    scoring: Scoring = Scoring(),
) -> CheckResult:
    """Score one caption.

    A term that ``context``, the text around the image, already uses is not new. With an
    ``image``, the caption is also judged against it by ``validator``, or by the default one.
    """
    _require_text("caption", text)
    if context is not None:
        _require_text("context", context)
    if image is None and validator is not None:
        raise InputError("--validator needs a picture. Add --image FILE.")
    row = load_scorer(scoring).score([text], [context] if context else None).to_pylist()[0]
    row = {name: _short(value) for name, value in row.items()}
    result = CheckResult(
        caption=text,
        status=row["status"],
        scores={name: row[f"ncam_{name}"] for name in GUIDELINES if row["status"] == "ok"},
        ncam_mean=row["ncam_mean"],
        ncam_min=row["ncam_min"],
        findings=tuple(Finding(**finding) for finding in row["findings"] or ()),
        features={name: value for name, value in row.items() if name.startswith("f_")},
    )
    return result if image is None else _with_match(result, image, validator)


def _require_text(name: str, value: object) -> None:
    if not isinstance(value, str):
        raise InputError(f"The {name} is of type {type(value).__name__}. Give a string.")
    try:
        value.encode()
    except UnicodeEncodeError as error:
        raise InputError(
            f"The {name} is not valid Unicode at character {error.start + 1}. Give it as UTF-8."
        ) from error


def _short(value: Any) -> Any:
    """A float32 has seven digits; the rest of its float64 form is noise."""
    return float(f"{value:.7g}") if isinstance(value, float) else value


def _with_match(result: CheckResult, image: StrPath, validator: StrPath | None) -> CheckResult:
    from capvet.models.validators import judge_one, load_validator

    verdict = judge_one(result.caption, image, load_validator(validator))
    return dataclasses.replace(result, match=verdict.match, weakest_claim=verdict.weakest_claim)
