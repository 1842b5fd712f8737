"""A summary of each kind in which every piece of users' text is ``text``, and an empty one."""

import zlib

from capvet.folders.location import Location
from capvet.folders.manifest import Fingerprint, Manifest, write_summary
from capvet.schemas.columns.details import CheckedClaim
from capvet.schemas.columns.finding import Finding
from capvet.schemas.guidelines import GUIDELINES
from capvet.schemas.results import evaluation, label_summary, pair_summary, training_summary
from capvet.schemas.results.score_summary import (
    ClaimTally,
    Distribution,
    FixedRow,
    FixTally,
    RuleTally,
    ScoredRow,
    ScoreSummary,
    UnscoredRow,
)

#: Text that would end an attribute, a comment or an element, run, or fetch, if it were markup.
MARKUP = (
    "\"'></title></script>--><script>window.ran=1</script>"
    "<img src=x onerror=window.ran=1><blink>{{ 7*7 }} &amp; \u202e\x00"
)
PICTURE = "scene-01.png"


def store(path, kind, summary, images=None, text="captions.csv", **settings):
    """Write a finished folder that holds ``summary``."""
    folder = Location.of(path)
    write_summary(folder, summary)
    settings = {"seed": 7, "reading": {text: [text]}, **settings}
    inputs = (Fingerprint(text, 1234, "digest"),)
    Manifest(kind, settings, inputs, images=images and str(images)).write(folder)
    return path


def example(caption, findings, number=0, image=PICTURE, scores=None, **more):
    scores = dict.fromkeys(GUIDELINES, 1.0) | (scores or {f.guideline: 0.5 for f in findings})
    name = f"{number} {caption}"[:200]
    more = {"caption_hash": zlib.crc32(caption.encode()), "origin_file": name, **more}
    lowest = min(scores.values())
    return ScoredRow(
        f"r{number}", name, image, caption, False, scores, lowest, 0.9, tuple(findings), **more
    )


def scores(text):
    spread = Distribution(8.5, 3, (0, 1, 0, 0, 1, 0, 0, 1, 0, 7))
    findings = [
        Finding("succinct", "retired-rule", 0, 3, text),
        Finding("symbols", "another-rule", 2, 6, "Write it out."),
        Finding("grammar", "model", 0, len(text), "The model finds a fault."),
    ]
    doubt = CheckedClaim("color", 0, 3, 0.1, text, (0.1, 0.2, 0.5, 0.9))
    details = {"match_details": 0.2, "doubts": (doubt,), "confirmed": {text: (0.8, 0, 1, 1)}}
    change = FixedRow("r3", text, PICTURE, text, False, f"A {text}", (text,), ((0, 1),), ((0, 2),))
    return ScoreSummary(
        statuses={"ok": 10, "empty": 2, "decorative": 1},
        scores=dict.fromkeys([*GUIDELINES, "mean", "min"], spread),
        rules={finding.rule: RuleTally(finding.guideline, 3, 1.5) for finding in findings},
        image_statuses={"ok": 11, "missing": 2},
        match=spread,
        examples=(
            example(text, findings, match=0.1, usefulness=0.2),
            example(f"{text}!", findings, 1, text, match=0.7, **details),
            example(f"{text}?", findings, 4, match=0.7, **details | {"match_details": 0.6}),
        ),
        usefulness=spread,
        match_details=spread,
        doubted_captions=1,
        passed_with_doubts=1,
        claims={"color": ClaimTally(8, 2)},
        unscored=(UnscoredRow("r2", text, text, text, False, "empty", origin_file=text),),
        fixes=FixTally(4, {text: 4}, (change,)),
    )


def pairs(text):
    fair, leaky = evaluation.Estimate(0.51, 0.47, 0.55), evaluation.Estimate(0.8, 0.75, 0.85)
    judges, audited = dict.fromkeys(pair_summary.JUDGES, fair), pair_summary.KindAudit
    kinds = (
        audited("color", 300, 1, 0, 90, judges | {"length": leaky}, ("length",)),
        audited("object", 3, 0, 1, 1, {}, ()),
        audited(pair_summary.OVERALL, 303, 1, 1, 91, judges, ()),
    )
    edit, negative = pair_summary.EditSpan, pair_summary.PairExample
    edits = (edit(2, 8, "red", "yellow"), edit(16, 22, "an oak", "a pine"))
    return pair_summary.PairSummary(
        counts={
            "positive": {"train": 400, "validation": 50, "test": 50},
            "color": {"train": 210, "validation": 45, "test": 45},
            "object": {"train": 2, "validation": 0, "test": 1},
        },
        images={"train": 80, "validation": 10, "test": 10},
        set_aside={"image missing": 5},
        avoided_draws=4,
        shortfalls=(pair_summary.Shortfall("object", 3, "few captions name a known object"),),
        examples=(
            negative(
                "color", "test", PICTURE, "A yellow car by a pine.", "A red car by an oak.", edits
            ),
            negative("object", "train", text, text, text, (edit(0, 3, text[:3], text[:3]),)),
            negative("object", "train", None, text, None, ()),
        ),
        audit=pair_summary.Audit(kinds, fair, 0, "splits", True),
    )


def labels(text):
    question, annotator = label_summary.QuestionAgreement, label_summary.AnnotatorAgreement
    return label_summary.LabelSummary(
        labels=40,
        items=30,
        edited=2,
        rulings=1,
        prefill_share=0.25,
        disputed=2,
        questions=(
            question("succinct", 30, 4, 10, 0.91),
            question("color", 30, 2, 10, -0.1),
            question("order", 30, 0, 10, None),
            question("is_true", 12, 5, 6, 0.7),
        ),
        annotators=(
            annotator(text, 25, 10, 0.8, 0.05, -0.02, 0.9, 0.5),
            annotator("second", 15, 0, None, None, None, None, 0.0),
        ),
        disputes=(
            label_summary.Dispute(text, PICTURE, text, "color", {text: 0.2, "second": 1.0}),
            label_summary.Dispute("r2", text, text, "is_true", {text: 0.0, "second": 1.0}),
        ),
        kinds=(
            label_summary.KindTruth("positive", 6, 1, 0, 6 / 7),
            label_summary.KindTruth("color", 0, 0, 2, None),
        ),
    )


CURVE = training_summary.Curve((0.5, 0.3, 0.2, 0.15), (0.55, 0.4, 0.35, 0.37), 3)


def compliance(text, error=0.03, builtin_error=0.04):
    figures, training = training_summary.Figures, training_summary.GuidelineTraining
    comparison = training_summary.Comparison(
        150,
        28,
        figures(0.09, 0.01, 0.8, 0.0),
        figures(builtin_error, 0.005, 0.85, 0.7),
        figures(error, 0.004, 0.84, 0.75),
    )
    guidelines = dict.fromkeys(GUIDELINES, training("too few labels")) | {
        "succinct": training(None, training_summary.Shape(2, 1, 16, 1e-4), CURVE)
    }
    test = training_summary.LabelEvaluation(
        150, 1, dict.fromkeys(GUIDELINES, comparison), comparison
    )
    splits = {"train": 200, "validation": 50, "test": 150}
    return training_summary.ComplianceSummary("default", splits, guidelines, test)


def validator(text):
    kinds = {
        "positive": training_summary.KindAccuracy(100, 0.9, 0.95),
        "color": training_summary.KindAccuracy(40, 0.55, 0.4),
    }
    splits = {"train": 900, "validation": 140}
    return training_summary.ValidatorSummary("siglip", splits, 3, CURVE, kinds)


def evaluated(text):
    share = evaluation.Estimate(0.75, 0.7, 0.8)
    mistakes = (
        evaluation.JudgedCaption(PICTURE, text, text, False, 0.9),
        evaluation.JudgedCaption(text, text, "positive", True, 0.1),
    )
    return evaluation.Evaluation(
        validator=text,
        kind_balanced_accuracy=evaluation.Estimate(0.6, 0.5, 0.7),
        rows=200,
        true_rows=100,
        images=50,
        skipped={"missing": 2},
        accuracy=share,
        balanced_accuracy=share,
        auroc=share,
        brier=evaluation.Estimate(0.1, 0.08, 0.12),
        calibration_error=0.04,
        calibration=(evaluation.CalibrationBin(0.9, 1.0, 200, 0.95, 0.5),),
        pairs=100,
        true_wins=share,
        kinds=(
            evaluation.KindFigures("positive", 100, share, 0, None),
            evaluation.KindFigures(text, 100, share, 100, share),
        ),
        mistakes=mistakes,
        probes=(),
    )


FULL = {
    "scores": scores,
    "pairs": pairs,
    "labels": labels,
    "compliance": compliance,
    "validator": validator,
    "evaluation": evaluated,
}

EMPTY = {
    "scores": ScoreSummary(),
    "pairs": pair_summary.PairSummary(
        {}, {}, {}, 0, (), (), pair_summary.Audit((), None, 0, "folds", False)
    ),
    "labels": label_summary.LabelSummary(0, 0, 0, 0, 0.0, 0, (), (), (), ()),
    "validator": training_summary.ValidatorSummary(
        "paper", {}, 0, training_summary.Curve((), (), 0), {}
    ),
}
