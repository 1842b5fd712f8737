"""Holds the pairs of a dataset against what people said of them."""

from collections.abc import Mapping
from typing import Literal

import pyarrow as pa

from capvet.labeling.consensus import panels_of
from capvet.labeling.folder import read_labels
from capvet.schemas.errors import InputError
from capvet.schemas.label_summary import TRUTH
from capvet.schemas.labels import item_id
from capvet.schemas.storage import Location

Verdict = Literal["confirmed", "contradicted", "undecided", "unlabelled"]


def read_truths(labels: Location) -> dict[str, float | None]:
    """By item: 1 if the consensus is that it is true, 0 if false, None if there is none."""
    panels = [panel for panel in panels_of(read_labels(labels)) if panel.asked_truth]
    if not panels:
        raise InputError(
            f"{labels} has no truth labels. Push a pairs folder, label it, and pull again."
        )
    return {panel.item.id: panel.consensus(TRUTH) for panel in panels}


def verdicts(pairs: pa.Table, truths: Mapping[str, float | None]) -> list[Verdict]:
    """One for each row."""

    def verdict(image: str | None, caption: str, label: bool) -> Verdict:
        item = item_id(image, caption)
        if item not in truths:
            return "unlabelled"
        if truths[item] is None:
            return "undecided"
        return "confirmed" if bool(truths[item]) == label else "contradicted"

    return list(map(verdict, *(pairs[name].to_pylist() for name in ("image", "caption", "label"))))
