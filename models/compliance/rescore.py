"""Puts the networks' scores in place of the built-in ones, and keeps the findings true to them."""

from collections.abc import Mapping, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from capvet.models.compliance.network import Network, feature_matrix
from capvet.ncam.scorer import Strings
from capvet.schemas.columns import FINDING
from capvet.schemas.guidelines import GUIDELINES

#: The rule of a finding that a network made where no rule saw a fault. It spans the caption.
MODEL_RULE = "model"

_HINTS = [f"The trained model marks this down. {ask}" for ask in GUIDELINES.values()]


def rescore(scored: pa.Table, captions: Strings, networks: Mapping[str, Network]) -> pa.Table:
    """``scored`` with the scores of ``networks``. Rows without scores stay without."""
    unscored = scored["ncam_mean"].is_null().to_numpy()
    scores = feature_matrix(scored, [f"ncam_{name}" for name in GUIDELINES]).astype(np.float32)
    for index, name in enumerate(GUIDELINES):
        if network := networks.get(name):
            scores[:, index] = network.predict(feature_matrix(scored, network.features))
    columns = {f"ncam_{name}": scores[:, index] for index, name in enumerate(GUIDELINES)}
    columns |= {"ncam_mean": scores.mean(axis=1, dtype=float), "ncam_min": scores.min(axis=1)}
    changed = {name: pa.array(new, pa.float32(), mask=unscored) for name, new in columns.items()}
    marked_down = (scores < 1) & ~unscored[:, None]
    changed["findings"] = _explain(scored["findings"].combine_chunks(), captions, marked_down)
    arrays = [changed.get(name, scored[name]) for name in scored.column_names]
    return pa.Table.from_arrays(arrays, schema=scored.schema)


def _explain(
    findings: pa.ListArray, captions: Strings, marked_down: NDArray[np.bool_]
) -> pa.ListArray:
    """Findings for exactly the rows and guidelines in ``marked_down``."""
    flat, names = findings.flatten(), pa.array(list(GUIDELINES))
    rows = pc.list_parent_indices(findings).to_numpy()
    guidelines = pc.index_in(flat.field("guideline"), names).to_numpy()
    kept = marked_down[rows, guidelines]
    unexplained = marked_down.copy()
    unexplained[rows, guidelines] = False
    new_rows, new_guidelines = np.nonzero(unexplained)
    added = pa.StructArray.from_arrays(
        [
            names.take(new_guidelines),
            pa.repeat(MODEL_RULE, len(new_rows)),
            np.zeros(len(new_rows), np.int32),
            _lengths(captions)[new_rows],
            pa.array(_HINTS).take(new_guidelines),
            pa.nulls(len(new_rows), pa.string()),
        ],
        fields=list(FINDING),
    )
    owners = np.concatenate([rows[kept], new_rows])
    order = np.argsort(owners, kind="stable")
    offsets = np.searchsorted(owners[order], np.arange(len(findings) + 1)).astype(np.int32)
    merged = pa.concat_arrays([flat.filter(kept), added]).take(order)
    return pa.ListArray.from_arrays(offsets, merged, mask=findings.is_null())


def _lengths(captions: Strings) -> NDArray[np.int32]:
    if isinstance(captions, Sequence):  # may hold lone surrogates, which Arrow refuses
        return np.array([len(caption or "") for caption in captions], np.int32)
    return pc.utf8_length(captions.cast(pa.string())).fill_null(0).to_numpy()
