"""Scoring a pandas data frame in this process, as in a notebook."""

import pandas as pd
import pyarrow as pa

from capvet.models.scorer import load_scorer
from capvet.schemas.errors import InputError
from capvet.schemas.settings import Scoring
from capvet.sources import find_column

_BATCH = 4096


def score_frame(
    frame: pd.DataFrame,
    *,
    caption_column: str | None = None,
    context_column: str | None = None,
    scoring: Scoring = Scoring(),
) -> pd.DataFrame:
    """A copy of ``frame``, with the same index, and the score and feature columns appended.

    The caption and context columns are found by their usual names, as in files. A column that
    has a score column's name is kept as ``source_<name>``.
    """
    if not isinstance(frame, pd.DataFrame):
        raise InputError(
            f"score_frame got a {type(frame).__name__}. "
            "Give a data frame, such as pandas.DataFrame({'caption': captions})."
        )
    captions = _text_column(frame, "caption", caption_column)
    if captions is None:
        raise _no_column(frame, "caption", "caption column")
    contexts = _text_column(frame, "context", context_column)
    scorer = load_scorer(scoring)
    batches = [
        scorer.score(captions[at : at + _BATCH], contexts and contexts[at : at + _BATCH])
        for at in range(0, len(frame), _BATCH)
    ]
    table = pa.concat_tables([scorer.schema.empty_table(), *batches])
    scores = table.to_pandas().set_axis(frame.index)
    return pd.concat([_without_clashes(frame, table.column_names), scores], axis=1)


def _text_column(frame: pd.DataFrame, role: str, name: str | None) -> list[str | None] | None:
    names = [str(column) for column in frame.columns]
    if name is not None and name not in names:
        raise _no_column(frame, role, f"column '{name}'")
    name = name or find_column(role, names)
    if name is None:
        return None
    column = frame.iloc[:, names.index(name)]
    return [None if gap else str(value) for value, gap in zip(column, column.isna(), strict=True)]


def _no_column(frame: pd.DataFrame, role: str, wanted: str) -> InputError:
    found = ", ".join(map(str, frame.columns))
    return InputError(f"The frame has no {wanted} (found: {found}). Name it with {role}_column.")


def _without_clashes(frame: pd.DataFrame, ours: list[str]) -> pd.DataFrame:
    taken, renamed = {*ours, *frame.columns}, {}
    for name in (name for name in ours if name in frame.columns):
        new = name
        while new in taken:
            new = f"source_{new}"
        renamed[name] = new
    return frame.rename(columns=renamed)
