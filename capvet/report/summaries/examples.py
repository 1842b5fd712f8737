"""Example rows for a page, shortened so that a summary's size is bounded."""

import difflib
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import Any

import msgspec

from capvet.report.pages.marks import clip
from capvet.report.summaries.excerpts import WHOLE, Excerpt, Span
from capvet.schemas.columns.details import DOUBTED_BELOW, Box, CheckedClaim
from capvet.schemas.columns.finding import Finding
from capvet.schemas.columns.fixes import Fix
from capvet.schemas.guidelines import GUIDELINES
from capvet.schemas.results.score_summary import (
    MATCH_THRESHOLD,
    FixedRow,
    ScoredRow,
    ShownDetails,
    UnscoredRow,
)

#: A row, with capvet's columns under their own names.
Row = Mapping[str, Any]

#: The most findings of one rule or fixes, doubted claims, and confirmed things that are shown.
_MARKS, _DOUBTS, _CONFIRMED = 16, 40, 12
#: Longer than any id or URL in use. A picture written out as a ``data:`` address is cut.
_NAME = 4096
#: A fixed caption is shown twice, so a shorter one than usual is cut to its changed sentences.
_WHOLE_TWICE = 200
_TOKEN = re.compile(r"\w+\s*|\W\s*")


def example_of(row: Row, whole: int = WHOLE) -> ScoredRow:
    """A scored row, with its caption or, if longer than ``whole``, the sentences at fault."""
    counts: dict[str, int] = defaultdict(int)
    findings = []
    for finding in row["findings"]:
        counts[finding["rule"]] += 1
        if counts[finding["rule"]] <= _MARKS:
            findings.append(finding)
    excerpt, details = shortened(row, [(each["start"], each["end"]) for each in findings], whole)
    return ScoredRow(
        **_shown(row, excerpt, details),
        scores={name: row[f"ncam_{name}"] for name in GUIDELINES},
        ncam_min=row["ncam_min"],
        ncam_mean=row["ncam_mean"],
        findings=tuple(Finding(**_moved(each, excerpt)) for each in findings),
        match=row.get("match"),
        caption_hash=row["caption_hash"],
        more_findings={rule: count - _MARKS for rule, count in counts.items() if count > _MARKS},
        usefulness=row.get("usefulness"),
    )


def unscored_of(row: Row) -> UnscoredRow:
    """A row without scores, with the start of its text."""
    return UnscoredRow(**_shown(row, *shortened(row)), status=row["status"])


def change_of(row: Row) -> FixedRow:
    """A fixed row, with the sentences that differ from the original's."""
    original, caption = row["original_caption"] or "", row["caption"] or ""
    removed, added = differences(original, caption)
    before = Excerpt(original, removed, _WHOLE_TWICE)
    after, details = shortened(row, added, _WHOLE_TWICE)
    return FixedRow(
        **_shown(row, after, details),
        original=before.text,
        rules=tuple(sorted({fix["rule"] for fix in row["fixes"]})),
        removed=tuple(before.moved(start, end) for start, end in removed if start < end),
        added=tuple(after.moved(start, end) for start, end in added if start < end),
        fixes=tuple(Fix(f["rule"], clip(f["old"]), clip(f["new"])) for f in row["fixes"][:_MARKS]),
    )


def shortened(
    row: Row, marked: Iterable[Span] = (), whole: int = WHOLE
) -> tuple[Excerpt, ShownDetails]:
    """The sentences of a row that are ``marked`` or doubted, and its details in that excerpt."""
    caption, score = row["caption"] or "", row.get("match_details")
    claims = sorted(row.get("match_claims") or (), key=lambda claim: claim["probability"])
    count = sum(claim["probability"] < DOUBTED_BELOW for claim in claims)
    if claims and score is not None and score < MATCH_THRESHOLD:
        count = max(count, 1)
    doubts = claims[: min(count, _DOUBTS)]
    excerpt = Excerpt(caption, [*marked, *((each["start"], each["end"]) for each in doubts)], whole)
    return excerpt, ShownDetails(
        match_details=score,
        doubts=tuple(msgspec.convert(_moved(each, excerpt), CheckedClaim) for each in doubts),
        more_doubts=count - len(doubts),
        confirmed=_confirmed(caption, claims[count:]),
        details_status=row.get("details_status"),
        image_kind=row.get("image_kind"),
    )


def differences(old: str, new: str) -> tuple[list[Span], list[Span]]:
    """The span in each text of every run of words that differs. One of the two may be empty."""
    sides = [list(_TOKEN.finditer(text)) for text in (old, new)]
    before, after = ([token[0].strip() for token in tokens] for tokens in sides)
    opcodes = difflib.SequenceMatcher(None, before, after).get_opcodes()
    changed = [opcode[1:] for opcode in opcodes if opcode[0] != "equal"]
    return (
        [_span(old, sides[0][first:], last - first) for first, last, _, _ in changed],
        [_span(new, sides[1][first:], last - first) for _, _, first, last in changed],
    )


def _span(text: str, tokens: list[re.Match[str]], count: int) -> Span:
    start = tokens[0].start() if tokens else len(text)
    return start, start + len("".join(token[0] for token in tokens[:count]).rstrip())


def _confirmed(caption: str, claims: Iterable[Row]) -> dict[str, Box]:
    """A box is named once, by the first thing or words in it. Colours and the like repeat it."""
    names: dict[Box, str] = {}
    for claim in sorted(claims, key=lambda claim: claim["start"]):
        if claim.get("box") and claim["kind"] in ("object", "text"):
            names.setdefault(tuple(claim["box"]), clip(caption[claim["start"] : claim["end"]], 30))
    return {words: box for box, words in list(names.items())[:_CONFIRMED]}


def _moved(spanned: Row, excerpt: Excerpt) -> Row:
    if not excerpt.clipped:
        return spanned
    start, end = excerpt.moved(spanned["start"], spanned["end"])
    return {**spanned, "start": start, "end": end}


def _shown(row: Row, excerpt: Excerpt, details: ShownDetails) -> dict[str, Any]:
    return vars(details) | {
        "row_id": row["row_id"],
        "id": clip(row["id"], _NAME),
        "image": row["image"] and clip(row["image"], _NAME),
        "caption": excerpt.text,
        "clipped": excerpt.clipped,
        "origin_file": row.get("origin_file"),
        "origin_line": row.get("origin_line"),
    }
