"""The faults of a scores folder, as the gate, the to-do list and the SARIF export count them."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from capvet.folders.location import Location
from capvet.folders.manifest import REJECTS, Manifest
from capvet.folders.shards import list_shards, stream_shards
from capvet.schemas.columns import pages
from capvet.schemas.columns.details import DOUBTED_BELOW
from capvet.schemas.columns.own import own_columns
from capvet.schemas.guidelines import GUIDELINES, MAX_CAPTION_LENGTH, VIOLATION_SCORE
from capvet.schemas.results.score_summary import MATCH_THRESHOLD

_UNCHECKED = {
    "too_long": f"The caption has more than {MAX_CAPTION_LENGTH:,} characters. Shorten it.",
    "not_english": "The caption does not seem to be English, so it cannot be checked.",
    "not_judged": "The judge gave no usable answer. Score again, or use a larger model.",
}
#: The statuses of rows that should have scores and have none. A gate never passes them.
UNSCORED = ("empty", *_UNCHECKED)
_BADLY_WORDED = pc.field("status").isin(UNSCORED) | (pc.field("ncam_min") <= VIOLATION_SCORE)
#: A caption that was not checked against its picture is not held to be false.
_FALSE = (pc.field("match") < MATCH_THRESHOLD) | (pc.field("match_details") < MATCH_THRESHOLD)
FAILING = _BADLY_WORDED | _FALSE
ONLY_FALSE = _FALSE & (_BADLY_WORDED.is_null() | ~_BADLY_WORDED)
#: The rules that such a caption breaks, named as its ``problems`` are.
TRUTH_RULES = {
    "other_picture": "The caption is probably about another picture. Check the image's name.",
    "false_detail": "The picture does not bear this out. Compare the two.",
}
#: An image is listed for a person to look over until it gets a caption.
NEEDS_REVIEW = pc.field("page_review").is_valid() & (pc.field("status") != "ok")
#: The columns that tell a row's faults.
FAULT_COLUMNS = (
    *("row_id", "image", "caption", "origin_file", "origin_line", "status", "findings"),
    *("page_placement", "page_source", "page_review", "match", "match_details", "match_claims"),
    *(f"ncam_{name}" for name in (*GUIDELINES, "min")),
)
#: Of the words at fault, so many characters are quoted.
_QUOTED = 60
#: A rule, its hint, its criterion and the words that break it.
_Fault = tuple[str, str, str | None, tuple[str, ...]]


@dataclass(frozen=True)
class Violation:
    """A rule that a row breaks, or the reason why a record has no scores."""

    file: str
    line: int
    #: A rule's id, ``missing`` for a row without a caption, ``too_long``, ``not_english``,
    #: ``not_judged``, ``rejected``, ``other_picture`` or ``false_detail``. For a trained model's
    #: verdict that no rule explains, the guideline.
    rule: str
    hint: str
    #: On a page, the success criterion of WCAG that it fails, such as ``1.1.1``.
    wcag: str | None = None
    #: The words at fault, at each place where the rule is broken.
    words: tuple[str, ...] = ()

    @property
    def message(self) -> str:
        """The first few words at fault in quotes, and the hint."""
        cut = (w if len(w) <= _QUOTED else f"{w[: _QUOTED - 1]}…" for w in self.words[:3])
        quotes = ", ".join(f"“{each}”" for each in cut)
        return f"{quotes}: {self.hint}" if quotes else self.hint


@dataclass(frozen=True)
class FailingRecord:
    """A row or a reject that a gate counts, once however many rules it breaks."""

    file: str
    line: int
    violations: tuple[Violation, ...]
    #: Of a reject, the record's text.
    caption: str
    image: str | None = None
    #: None for a reject.
    row_id: str | None = None
    #: On a page, where the image starts on its line.
    column: int | None = None
    #: As in the row.
    match_details: float | None = None
    match_claims: list[dict[str, Any]] | None = None


@dataclass(frozen=True)
class ReviewItem:
    """An image on a page that a person should look over. It is no fault."""

    file: str
    line: int
    #: Its ``page_review``.
    reason: str
    hint: str


def failing_records(folder: Location, manifest: Manifest) -> Iterator[FailingRecord]:
    """The failing rows in order, and then the rejects."""
    yield from failing_rows(folder)
    yield from rejected_records(folder, manifest)


def failing_rows(folder: Location, where: pc.Expression = FAILING) -> Iterator[FailingRecord]:
    for rows in stream_shards(list_shards(folder)):
        yield from failing_in(rows, where)


def failing_in(rows: pa.Table, where: pc.Expression = FAILING) -> Iterator[FailingRecord]:
    """Of stored rows that have the `FAULT_COLUMNS`. Those of format 1 have no file and line."""
    for row in own_columns(rows, FAULT_COLUMNS).filter(where).to_pylist():
        file, line = row["origin_file"] or "", row["origin_line"] or 0
        violations = tuple(
            Violation(file, line, *fault) for fault in _falsehoods(row) + _faults(row)
        )
        column = (row["page_source"] or {}).get("column")
        caption = row["caption"] or ""
        rest = row["image"], row["row_id"], column, row["match_details"], row["match_claims"]
        yield FailingRecord(file, line, violations, caption, *rest)


def rejected_records(folder: Location, manifest: Manifest) -> Iterator[FailingRecord]:
    origins = {page.name: origin for origin, page in manifest.pages.items()}
    for rejects in stream_shards(list_shards(folder / REJECTS)):
        for reject in rejects.to_pylist():
            place = origins.get(reject["source"], reject["source"]), reject["line"]
            violation = Violation(*place, "rejected", reject["reason"])
            yield FailingRecord(*place, (violation,), reject["raw"] or "")


def reviews_in(folder: Location) -> Iterator[ReviewItem]:
    """Each image of a scores folder that a person should look over, in order."""
    for stored in stream_shards(list_shards(folder)):
        rows = own_columns(stored, ("origin_file", "origin_line", "page_review", "status"))
        for row in rows.filter(NEEDS_REVIEW).to_pylist():
            reason = row["page_review"]
            yield ReviewItem(row["origin_file"], row["origin_line"], reason, pages.REVIEWS[reason])


def _falsehoods(row: dict[str, Any]) -> list[_Fault]:
    """The fault that the picture shows, if any."""
    criterion = pages.NON_TEXT_CONTENT if row["page_placement"] else None
    for rule, verdict in zip(TRUTH_RULES, (row["match"], row["match_details"]), strict=True):
        if verdict is not None and verdict < MATCH_THRESHOLD:
            words = _doubted_words(row) if rule == "false_detail" else ()
            return [(rule, TRUTH_RULES[rule], criterion, words or (row["caption"],))]
    return []


def _doubted_words(row: dict[str, Any]) -> tuple[str, ...]:
    """Those of the doubted claims, the weakest first, or else those of the least sure."""
    claims = sorted(row["match_claims"] or (), key=lambda claim: claim["probability"])
    doubted = [each for each in claims if each["probability"] < DOUBTED_BELOW] or claims[:1]
    return tuple(dict.fromkeys(row["caption"][each["start"] : each["end"]] for each in doubted))


def _faults(row: dict[str, Any]) -> list[_Fault]:
    """The faults of its wording. Those of the lowest score come first."""
    placement = row["page_placement"]
    if row["status"] == "empty":
        return [("missing", *_missing(row["image"], placement), ())]
    if row["status"] in _UNCHECKED:
        return [(row["status"], _UNCHECKED[row["status"]], None, (row["caption"],))]
    scores = {name: score for name in GUIDELINES if (score := row[f"ncam_{name}"]) is not None}
    violated = [name for name, score in scores.items() if score <= VIOLATION_SCORE]
    words: dict[tuple[str, str], dict[str, None]] = {}
    for name in sorted(violated, key=scores.__getitem__):
        findings = [each for each in row["findings"] if each["guideline"] == name]
        for each in findings or [{"rule": name, "hint": GUIDELINES[name], "start": 0, "end": 0}]:
            quote = row["caption"][each["start"] : each["end"]].strip() or row["caption"]
            words.setdefault((each["rule"], each["hint"]), {})[" ".join(quote.split())] = None
    return [
        (rule, hint, pages.wcag_criterion(rule) if placement else None, tuple(quotes))
        for (rule, hint), quotes in words.items()
    ]


def _missing(image: str | None, placement: dict[str, Any] | None) -> tuple[str, str | None]:
    """The hint and the criterion for an image that has no caption."""
    describe = "Describe it, or mark it as decorative."
    if placement is None:
        return f"{f'The image {image}' if image else 'This image'} has no caption. {describe}", None
    subject = f"The image {image}" if image else f"This <{placement['element']}>"
    control = None if placement["control_text"] else placement["control"]
    criterion = pages.LINK_PURPOSE if control == "link" else pages.NON_TEXT_CONTENT
    advice = {"link": "Say where its link goes.", "button": "Say what its button does."}
    hint = advice.get(control or "", describe)
    return f"{subject} has no alt text. {hint} (WCAG {criterion})", criterion
