"""The few rows that a summary keeps to show: the worst overall, by rule and by ``match``."""

from collections import Counter
from collections.abc import Iterable
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from capvet.schemas.finding import Finding
from capvet.schemas.guidelines import GUIDELINES
from capvet.schemas.summary import Example

WORST = 40
PER_RULE = 3
LEAST_TRUE = 24

# What bounds a summary, and so the report, whatever the captions hold.
_CHARACTERS = 600
_FINDINGS = 16
_IMAGE_NAME = 1024

_SCORES = [f"ncam_{name}" for name in GUIDELINES]


def pick_examples(table: pa.Table, findings: pa.Table) -> tuple[Example, ...]:
    """Choose among scored rows. ``findings`` has a ``row``, ``rule`` and ``start`` for each."""
    order = _ascending(table, "ncam_min", "ncam_mean")
    _, first = np.unique(table["caption_hash"].take(order).to_numpy(), return_index=True)
    distinct = order[np.sort(first)]
    chosen = {*distinct[:WORST].tolist(), *_worst_by_rule(distinct, findings, len(table))}
    columns = ["row_id", "id", "image", "caption", *_SCORES, "ncam_min", "ncam_mean", "findings"]
    if "match" in table.column_names:
        chosen.update(_ascending(table, "match")[:LEAST_TRUE].tolist())
        columns.append("match")
    rows = table.select(columns).take(pa.array(sorted(chosen), pa.int64())).to_pylist()
    return thin_examples(map(_example, rows))


def thin_examples(examples: Iterable[Example]) -> tuple[Example, ...]:
    """Keep those that still earn a place, worst first."""
    ranked = sorted(examples, key=lambda e: (e.ncam_min, e.ncam_mean, e.row_id))
    least_true = {example.row_id for example in least_likely(ranked)}
    kept, seen = [], set[str]()
    shown = Counter[str]()
    for example in ranked:
        rules = {f.rule for f in example.findings} if example.caption not in seen else set()
        wanted = len(seen) < WORST or any(shown[rule] < PER_RULE for rule in rules)
        if (rules and wanted) or example.row_id in least_true:
            kept.append(example)
        seen.add(example.caption)
        shown.update(rules)
    return tuple(kept)


def least_likely(examples: Iterable[Example]) -> list[Example]:
    """Those least likely to be true of their images, lowest ``match`` first."""
    matched = (example for example in examples if example.match is not None)
    return sorted(matched, key=lambda example: (example.match, example.row_id))[:LEAST_TRUE]


def _ascending(table: pa.Table, *columns: str) -> Any:
    """The indices of the scored rows that have ``columns``, ordered by them."""
    order = pc.sort_indices(table, [(name, "ascending") for name in (*columns, "row_id")])
    usable = pc.and_(table["ncam_min"].is_valid(), table[columns[0]].is_valid())
    return order.filter(usable.take(order).combine_chunks()).to_numpy().astype(np.int64)


def _worst_by_rule(ranked: Any, findings: pa.Table, rows: int) -> list[int]:
    rank = np.full(rows, rows)
    rank[ranked] = np.arange(len(ranked))
    visible = findings.filter(pc.less(findings["start"], _CHARACTERS))
    rule = visible["rule"].combine_chunks().dictionary_encode().indices.to_numpy().astype(np.int64)
    place = rank[visible["row"].to_numpy()]
    rule, place = np.divmod(np.unique((rule * rows + place)[place < rows]), max(rows, 1))
    nth_of_rule = np.arange(len(rule)) - np.searchsorted(rule, rule)
    return ranked[place[nth_of_rule < PER_RULE]].tolist()


def _example(row: dict[str, Any]) -> Example:
    caption, image = row["caption"][:_CHARACTERS], row["image"]
    findings = [
        Finding(**finding | {"end": min(finding["end"], len(caption))})
        for finding in row["findings"]
        if finding["start"] < _CHARACTERS
    ]
    return Example(
        row_id=row["row_id"],
        id=row["id"][:200],
        image=image if image and len(image) <= _IMAGE_NAME else None,
        caption=caption,
        clipped=caption != row["caption"],
        scores={name: round(row[f"ncam_{name}"], 3) for name in GUIDELINES},
        ncam_min=row["ncam_min"],
        ncam_mean=row["ncam_mean"],
        findings=tuple(findings[:_FINDINGS]),
        match=row.get("match"),
    )
