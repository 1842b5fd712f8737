"""The annotator that fixes a caption and scores the new text."""

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass, field

import pyarrow as pa

from capvet.beam_jobs.annotators.corrections import Corrections, corrected
from capvet.beam_jobs.annotators.matching import MatchAnnotator
from capvet.beam_jobs.annotators.scoring import ScoreAnnotator
from capvet.fixes.details import Claims, Rows, fix_and_recheck, fix_details
from capvet.fixes.fixer import FixedCaption, Fixer
from capvet.schemas.columns import schema_of
from capvet.schemas.columns.details import CheckedClaim
from capvet.schemas.columns.fixes import FIX_COLUMNS, Fix

#: A caption with its history.
CAPTION_SCHEMA = pa.schema([("caption", pa.string()), *schema_of(FIX_COLUMNS)])


@dataclass(frozen=True)
class FixAnnotator(ScoreAnnotator):
    """Stands in the scorer's place, and gives the fixed caption and its history as well."""

    unsafe: bool = False
    corrections: Corrections = field(default_factory=Corrections)
    #: Checks the edits that ``match_claims`` call for. Without it they are made unchecked.
    matcher: MatchAnnotator | None = None

    @property
    def reads(self) -> tuple[str, ...]:
        claims = ["match_claims"] * self.unsafe
        return (*super().reads, *schema_of(FIX_COLUMNS).names, "image", *claims)

    @property
    def schema(self) -> pa.Schema:
        return pa.schema([*CAPTION_SCHEMA, *self.scorer.schema])

    def annotate(self, rows: pa.Table) -> pa.Table:
        contexts, roles = rows["context"].to_pylist(), rows["image_role"].to_pylist()
        fixer = Fixer(self.scorer, self.unsafe)
        fixed, scores = fixer.finish(self._with_new_meaning(rows), contexts, roles)
        captions = caption_columns(rows, fixed)
        scores = self._with_page_rules(rows, captions["caption"], scores)
        return pa.table([*captions.columns, *scores.columns], schema=self.schema)

    def _with_new_meaning(self, rows: pa.Table) -> list[FixedCaption]:
        """After the fixes that change what is said: a person's, or else the picture's."""
        begun = captions = captions_of(rows)
        if self.unsafe and rows["match_claims"].null_count < len(rows):
            begun = self._with_true_details(rows, captions)
        images, originals = rows["image"].to_pylist(), rows["original_caption"].to_pylist()
        found = (
            self.corrections.of(image, each.caption, original or each.caption)
            for image, each, original in zip(images, captions, originals, strict=True)
        )
        return [
            new if correction is None else corrected(old, correction.text)
            for old, new, correction in zip(captions, begun, found, strict=True)
        ]

    def _with_true_details(
        self, rows: pa.Table, captions: list[FixedCaption]
    ) -> list[FixedCaption]:
        if (matcher := self.matcher) is None:
            return fix_details(captions, _claims_of(rows))
        fixer = Fixer(self.scorer.without_judge, self.unsafe)

        def finish(some: Rows) -> list[FixedCaption]:
            given = (rows[name].take(list(some)).to_pylist() for name in ("context", "image_role"))
            return fixer.finish(list(some.values()), *given)[0]

        def judge(some: Rows) -> list[Claims]:
            asked = {
                "image": rows["image"].take(list(some)),
                "caption": [each.caption for each in some.values()],
                "ncam_min": [1.0] * len(some),  # it has passed `match_above` once
            }
            return _claims_of(matcher.annotate(pa.table(asked)))

        return fix_and_recheck(captions, _claims_of(rows), finish, judge)


def _claims_of(rows: pa.Table) -> list[Claims]:
    stored = rows["match_claims"].to_pylist()
    return [[CheckedClaim(**claim) for claim in row or ()] for row in stored]


def captions_of(rows: pa.Table) -> list[FixedCaption]:
    """Each caption, with the fixes that it has had."""
    columns = zip(rows["caption"].to_pylist(), rows["fixes"].to_pylist(), strict=True)
    return [
        FixedCaption(caption or "", tuple(Fix(**fix) for fix in fixes or ()))
        for caption, fixes in columns
    ]


def caption_columns(rows: pa.Table, fixed: Sequence[FixedCaption]) -> pa.Table:
    """The columns of ``CAPTION_SCHEMA`` once ``rows`` are fixed. A null caption stays null."""
    old = zip(*(rows[name].to_pylist() for name in CAPTION_SCHEMA.names), strict=True)
    new = [
        {
            "caption": each.caption or caption,
            "original_caption": caption if fixes is None else original,
            "fixes": [dataclasses.asdict(fix) for fix in each.fixes],
        }
        for each, (caption, original, fixes) in zip(fixed, old, strict=True)
    ]
    return pa.Table.from_pylist(new, CAPTION_SCHEMA)
