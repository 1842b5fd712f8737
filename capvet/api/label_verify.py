"""A copy of a pairs folder that holds what people confirmed."""

import dataclasses
from typing import get_args

from capvet.folders import resume
from capvet.folders.location import Location
from capvet.folders.manifest import Manifest, read_summary, write_summary
from capvet.folders.output import open_output
from capvet.folders.shards import list_shards, stream_shards
from capvet.labeling.verified import Verdict, any_judged, copy_pairs, read_truths, summary_of_copy
from capvet.negatives.audit import AUDITED, SHORT_SAMPLE, audit_rows
from capvet.report import write_report
from capvet.schemas.errors import InputError
from capvet.schemas.label_results import Verified
from capvet.schemas.pair_summary import PairSummary
from capvet.schemas.paths import StrPath


def label_verify(
    pairs: StrPath,
    labels: StrPath,
    out: StrPath,
    *,
    keep_unlabelled: bool = False,
    overwrite: bool = False,
) -> Verified:
    """Copy to ``out`` the pairs whose ``label`` the truth labels confirm.

    An earlier copy of the same pairs is brought up to date.

    >>> import pandas as pd
    >>> _ = capvet.build("examples/captions.csv", "pairs", recipe=capvet.Recipe(kinds=("random",)))
    >>> judged = pd.read_parquet("pairs").query("label").head(1)
    >>> judged[["image", "caption"]].assign(is_true="yes").to_csv("truth.csv", index=False)
    >>> _ = capvet.label_import("truth.csv", "truth")
    >>> capvet.label_verify("pairs", "truth", "verified").written
    1
    """
    source, answers, copy = map(Location.of, (pairs, labels, out))
    original = Manifest.load(source, "pairs")
    Manifest.load(answers, "labels")
    truths = read_truths(answers)
    if not any_judged(source, truths):
        raise InputError(f"No label in {answers} is about a pair in {source}. Check the folders.")
    keep: list[Verdict] = ["confirmed", "unlabelled"] if keep_unlabelled else ["confirmed"]
    plan = dataclasses.replace(
        original,
        settings=original.settings | {"verified": True},
        shards=(),
        read=0,
        written=0,
        rejected=0,
    )
    earlier = resume.earlier_job(copy)
    if earlier is not None and earlier.settings == plan.settings:
        overwrite |= set(earlier.inputs) <= set(plan.inputs)
    with open_output(copy, plan, overwrite=overwrite, inputs=[source, answers]) as output:
        counts = copy_pairs(source, output.out, truths, keep)
        audit = audit_rows(lambda: stream_shards(list_shards(copy), AUDITED), SHORT_SAMPLE)
        summary = read_summary(source, PairSummary)
        write_summary(output.out, summary_of_copy(summary, copy, audit))
        written = sum(counts[verdict] for verdict in keep)
        output.finish(read=counts.total(), written=written, rejected=0, report=write_report)
    return Verified(**{verdict: counts[verdict] for verdict in get_args(Verdict)}, written=written)
