"""Scoring one caption."""

from __future__ import annotations

import dataclasses
import io
import os
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from capvet.fixes.details import Claims, Rows, fix_and_recheck
from capvet.fixes.fixer import FixedCaption, Fixer
from capvet.models.backends.backend import Backend
from capvet.models.scorer import load_scorer, with_device
from capvet.ncam.scoring.scorer import Scorer
from capvet.progress import log
from capvet.schemas.columns.details import CheckedClaim
from capvet.schemas.columns.finding import Finding
from capvet.schemas.columns.fixes import Fix
from capvet.schemas.errors import InputError
from capvet.schemas.guidelines import GUIDELINES
from capvet.schemas.paths import StrPath
from capvet.schemas.settings import Scoring
from capvet.schemas.settings.precision import Precision
from capvet.schemas.validator import ValidatorChoice

if TYPE_CHECKING:
    from PIL.Image import Image

    from capvet.models.validators import Validator


@dataclass(frozen=True)
class CheckResult:
    """One caption's scores, and the reasons for them."""

    caption: str
    #: ``ok``, or why there are no scores: ``empty``, ``decorative``, ``too_long``, ``not_english``
    #: or ``not_judged``.
    status: str
    #: 0 to 1 by guideline; empty unless ``status`` is ``ok``.
    scores: dict[str, float]
    ncam_mean: float | None
    ncam_min: float | None
    findings: tuple[Finding, ...]
    #: The feature columns, by name.
    features: dict[str, float | None] = field(repr=False)
    #: With an image: the probability that the caption is about it.
    match: float | None = None
    #: With an image and a caption of several sentences or clauses: the one that fits it least.
    weakest_claim: str | None = None
    #: 0 to 1: how much a listener learns, less what the faults cost.
    usefulness: float | None = None
    #: What a listener would still want to hear, as advice.
    missing: tuple[str, ...] = ()
    #: With ``details``: the probability that all it says is true of the image, and each claim.
    match_details: float | None = None
    match_claims: tuple[CheckedClaim, ...] | None = None
    #: With ``fix``: the text as it was given, and each change. All else is of the fixed text.
    original_caption: str | None = None
    fixes: tuple[Fix, ...] = ()
    #: With an image that SigLIP saw: ``photo``, ``artwork``, ``chart``, ``diagram``, ``screenshot``
    #: or ``text``.
    image_kind: str | None = None
    #: With ``details``: ``checked``, or why not, such as ``unsupported_kind``.
    details_status: str | None = None

    def to_dict(self) -> dict[str, Any]:
        """Plain data under the names of the stored columns, as ``check --json`` prints it."""
        claims = self.match_claims
        return {
            "caption": self.caption,
            "status": self.status,
            **{f"ncam_{name}": self.scores.get(name) for name in GUIDELINES},
            "ncam_mean": self.ncam_mean,
            "ncam_min": self.ncam_min,
            "usefulness": self.usefulness,
            "missing": list(self.missing),
            "findings": list(map(dataclasses.asdict, self.findings)),
            "match": self.match,
            "weakest_claim": self.weakest_claim,
            "image_kind": self.image_kind,
            "details_status": self.details_status,
            "match_details": self.match_details,
            "match_claims": None if claims is None else list(map(dataclasses.asdict, claims)),
            "original_caption": self.original_caption,
            "fixes": list(map(dataclasses.asdict, self.fixes)),
            **self.features,
        }


def check(
    text: str,
    *,
    context: str | None = None,
    role: str | None = None,
    image: StrPath | bytes | Image | None = None,
    validator: ValidatorChoice = None,
    details: bool | None = None,
    details_model: StrPath | None = None,
    precision: Precision | None = None,
    device: str = "auto",
    fix: bool = False,
    unsafe: bool = False,
    scoring: Scoring = Scoring(),
) -> CheckResult:
    """Score one caption.

    A term that ``context``, the text around the image, already uses is not new. ``role`` is
    ``content``, ``link`` or ``decorative``. An ``image`` is a path, the bytes of a file or a Pillow
    image. The caption is then also judged against it by ``validator``, or by the default one. With
    the default one each of its claims is checked too, if the weights can be had. ``details=True``
    insists on that, and ``False`` leaves it out.

    ``device`` and ``precision`` are for every model. One caption is checked sooner than a GPU is
    ready, so here ``auto`` is the CPU, except in bfloat16.

    With ``fix``, the caption is fixed first. ``unsafe`` adds the fixes that a person should
    look over, among them those of details that the image contradicts.

    >>> result = capvet.check("A dog ran across a field.")
    >>> [(each.guideline, result.caption[each.start : each.end]) for each in result.findings]
    [('tense', 'ran')]
    >>> capvet.check("Image of a dog in a field.", fix=True).caption
    'A dog in a field.'
    """
    _require_text("caption", text)
    if context is not None:
        _require_text("context", context)
    (backend := Backend(device, precision).for_light_work()).require()
    scoring = with_device(scoring, device, precision)
    if unsafe and not fix:
        raise InputError("`unsafe=True` chooses the fixes of `fix=True`. Add that.")
    if details is False and details_model is not None:
        raise InputError("`details_model=` is used only with `details=True`. Add that.")
    if image is None and (details or validator is not None or details_model is not None):
        raise InputError("`validator=` and `details=True` need a picture. Give one as `image=`.")
    picture = None if image is None else _as_file(image)
    scorer = load_scorer(scoring)
    result = _scored(scorer, text, context, role)
    judge = None if image is None else _load_judge(validator, details, details_model, backend)
    if fix:
        fixer, begun = Fixer(scorer.without_judge, unsafe), [FixedCaption(text)]

        def finish(rows: Rows) -> list[FixedCaption]:
            return fixer.finish([rows[0]], [context], [role])[0]

        def claims_of(rows: Rows) -> list[Claims]:
            asked = dataclasses.replace(result, caption=rows[0].caption)
            return [_judged(asked, picture, judge).match_claims or ()]

        if unsafe:
            begun = fix_and_recheck(begun, claims_of({0: begun[0]}), finish, claims_of)
        [fixed] = finish({0: begun[0]})
        result = _scored(scorer, fixed.caption, context, role)
        result = dataclasses.replace(result, original_caption=text, fixes=fixed.fixes)
    return _judged(result, picture, judge)


def _require_text(name: str, value: object) -> None:
    if not isinstance(value, str):
        raise InputError(f"The {name} is of type {type(value).__name__}. Give a string.")
    try:
        value.encode()
    except UnicodeEncodeError as error:
        raise InputError(
            f"The {name} is not valid Unicode at character {error.start + 1}. Give it as UTF-8."
        ) from error


def _as_file(image: object) -> StrPath | bytes:
    """A picture as a path or as a file's bytes. A Pillow image is encoded without loss."""
    if isinstance(image, str | os.PathLike):
        return image
    if isinstance(image, bytes | bytearray | memoryview):
        return bytes(image)
    from PIL import Image, ImageOps

    if not isinstance(image, Image.Image):
        raise InputError(
            f"`image=` is of type {type(image).__name__}. Give a path, the bytes of a picture's "
            "file or a Pillow image, which `PIL.Image.fromarray` makes of an array."
        )
    file, is_deep = io.BytesIO(), image.mode.startswith(("I", "F"))
    try:
        upright = ImageOps.exif_transpose(image)
        if not is_deep:
            upright = upright.convert("RGBA" if upright.has_transparency_data else "RGB")
        upright.save(file, "TIFF" if is_deep else "PNG")
    except (OSError, ValueError) as error:
        raise InputError(
            f"`image=` cannot be decoded ({error}). Give a whole picture whose file is still open."
        ) from error
    return file.getvalue()


def _scored(scorer: Scorer, text: str, context: str | None, role: str | None) -> CheckResult:
    row = scorer.score([text], [context] if context else None, [role]).to_pylist()[0]
    row = {name: _short(value) for name, value in row.items()}
    return CheckResult(
        caption=text,
        status=row["status"],
        scores={name: row[f"ncam_{name}"] for name in GUIDELINES if row["status"] == "ok"},
        ncam_mean=row["ncam_mean"],
        ncam_min=row["ncam_min"],
        findings=tuple(Finding(**finding) for finding in row["findings"] or ()),
        features={name: value for name, value in row.items() if name.startswith("f_")},
        usefulness=row["usefulness"],
        missing=scorer.missing(text, role) if row["status"] == "ok" else (),
    )


def _short(value: Any) -> Any:
    """A float32 has seven digits; the rest of its float64 form is noise."""
    return float(f"{value:.7g}") if isinstance(value, float) else value


def _load_judge(
    choice: ValidatorChoice,
    details: bool | None,
    model: StrPath | None,
    backend: Backend,
) -> Validator:
    from capvet.models.validators import load_validator

    validator = load_validator(choice, backend)
    insists = details or model is not None
    if not (insists or (details is None and choice is None)):
        return validator

    from capvet.models.details.loading import with_details

    try:
        return with_details(validator, model, backend)
    except InputError as error:
        if insists:
            raise
        log.warning("The details are not checked. %s", error)
        return validator


def _judged(
    result: CheckResult, image: StrPath | bytes | None, judge: Validator | None
) -> CheckResult:
    if image is None or judge is None:
        return result

    from capvet.models.validators import judge_one

    verdict = judge_one(result.caption, image, judge)
    return dataclasses.replace(
        result,
        match=verdict.match,
        weakest_claim=verdict.weakest_claim,
        match_details=verdict.match_details,
        match_claims=verdict.match_claims,
        image_kind=verdict.image_kind,
        details_status=verdict.details_status,
    )
