"""Scoring and fixing a pandas data frame in this process, as in a notebook."""

import dataclasses
from collections.abc import Hashable, Mapping, Sequence

import pandas as pd
import pyarrow as pa

from capvet.beam_jobs.annotators import annotators_for
from capvet.beam_jobs.annotators.base import Annotating, Annotator
from capvet.beam_jobs.annotators.fixing import FixAnnotator
from capvet.beam_jobs.annotators.guard import annotate
from capvet.beam_jobs.annotators.matching import MatchAnnotator
from capvet.beam_jobs.annotators.problems import ProblemAnnotator
from capvet.beam_jobs.annotators.user_rows import UserColumns, changed_captions
from capvet.schemas.errors import InputError
from capvet.schemas.settings import Matching, Scoring
from capvet.sources import find_column

#: A frame's label for each column that the annotators read.
_Labels = Mapping[str, Hashable | None]


def score_frame(
    frame: pd.DataFrame,
    *,
    caption_column: Hashable | None = None,
    image_column: Hashable | None = None,
    context_column: Hashable | None = None,
    role_column: Hashable | None = None,
    scoring: Scoring = Scoring(),
    matching: Matching | None = None,
) -> pd.DataFrame:
    """A copy of ``frame``, with the same index, and the score and feature columns appended.

    The caption, image and context columns are found by their usual names, as in files.
    ``role_column`` holds ``content``, ``link`` or ``decorative``. With ``matching``, each caption
    is also checked against the picture that its row names. A column that has the name of one of
    capvet's is kept as ``source_<name>``, except that ``usefulness`` stays and the score is
    ``capvet_usefulness``.

    >>> import pandas as pd
    >>> frame = pd.DataFrame({"caption": ["A dog runs on a beach.", "Image of a dog.", None]})
    >>> scored = capvet.score_frame(frame)
    >>> scored["status"].tolist()
    ['ok', 'ok', 'empty']
    >>> scored["findings"][1][0]["rule"]
    'vocabulary.image-of'
    """
    labels = _labels(frame, caption_column, image_column, context_column, role_column, matching)
    return _annotated(frame, annotators_for(Annotating(scoring, matching)), labels, replace=False)


def fix_frame(
    frame: pd.DataFrame,
    *,
    unsafe: bool = False,
    caption_column: Hashable | None = None,
    image_column: Hashable | None = None,
    context_column: Hashable | None = None,
    role_column: Hashable | None = None,
    scoring: Scoring = Scoring(),
    matching: Matching | None = None,
) -> pd.DataFrame:
    """A copy of ``frame`` with fixed captions, their scores, ``original_caption`` and ``fixes``.

    The frame may have been scored, and its columns are found as in ``score_frame``. ``unsafe``
    adds the fixes that a person should look over, among them those of claims that the picture
    contradicts. With ``matching`` the fixed captions are checked against their pictures. Without,
    a changed caption loses its verdicts.

    >>> import pandas as pd
    >>> fixed = capvet.fix_frame(pd.DataFrame({"alt": ["Image of a dog in a field."]}))
    >>> fixed["alt"][0], fixed["fixes"][0][0]["rule"]
    ('A dog in a field.', 'vocabulary.image-of')
    """
    labels = _labels(frame, caption_column, image_column, context_column, role_column, matching)
    settings = Annotating(scoring, matching)
    scorer, *others = annotators_for(settings)
    fixer = dataclasses.replace(FixAnnotator.of(settings), unsafe=unsafe)
    annotators = [fixer, *others]
    if unsafe and matching is not None and matching.details:  # the fixer needs the claims
        matcher = MatchAnnotator.of_matching(matching)
        annotators = [scorer, matcher, dataclasses.replace(fixer, matcher=matcher), *others]
    return _annotated(frame, annotators, labels, replace=True)


def _annotated(
    frame: pd.DataFrame, annotators: Sequence[Annotator], labels: _Labels, replace: bool
) -> pd.DataFrame:
    for annotator in annotators:
        _ = annotator.identity  # refuses wrong settings before any work is done
    # Once a frame is scored, a column "problems" is taken for capvet's. Until then it is not.
    was_scored = "ncam_min" in frame.columns
    for annotator in annotators:
        is_new = isinstance(annotator, ProblemAnnotator) and not was_scored
        frame = _with_columns(frame, annotator, labels, replace and not is_new)
    return frame


def _with_columns(
    frame: pd.DataFrame, annotator: Annotator, labels: _Labels, replace: bool
) -> pd.DataFrame:
    names = list(frame.columns)
    first = dict(zip(names, frame.iloc[0] if len(frame) else ["ok"] * len(names), strict=True))
    columns = UserColumns.of(annotator, first, labels, replace)
    inputs = columns.read(lambda label: frame.iloc[:, names.index(label)], len(frame))
    annotated = annotate(annotator, inputs)
    annotated.warn()
    # As floats, which is how pandas holds integers beside nulls, hashes would lose bits.
    types = {pa.int64(): pd.Int64Dtype()} if "image_hash" in annotator.schema.names else {}
    added = annotated.columns.to_pandas(types_mapper=types.get)
    added = added.set_axis(columns.outputs, axis=1).set_axis(frame.index)

    frame = frame.rename(columns=columns.renamed)
    if any(changed := changed_captions(inputs, annotated.columns)):
        for label in columns.verdicts:
            frame[label] = frame[label].mask(changed, None)
    replaced = [label for label in columns.outputs if label in frame.columns]
    for label in replaced:
        frame[label] = added[label].array
    return pd.concat([frame, added.drop(columns=replaced)], axis=1)


def _labels(
    frame: pd.DataFrame,
    caption: Hashable | None,
    image: Hashable | None,
    context: Hashable | None,
    role: Hashable | None,
    matching: Matching | None,
) -> _Labels:
    if not isinstance(frame, pd.DataFrame):
        raise InputError(
            f"The frame is a {type(frame).__name__}. "
            "Give a data frame, such as pandas.DataFrame({'caption': captions})."
        )
    return {
        "caption": _label(frame, "caption", caption, required=True),
        "image": None if matching is None else _label(frame, "image", image, required=True),
        "context": _label(frame, "context", context, required=False),
        "image_role": None if role is None else _label(frame, "role", role, required=True),
    }


def _label(frame: pd.DataFrame, role: str, given: Hashable | None, required: bool) -> Hashable:
    """The label of the column that was ``given``, or else of one with a usual name."""
    names = [str(column) for column in frame.columns]
    name = find_column(role, names) if given is None else str(given)
    if name in names:
        return frame.columns[names.index(name)]
    if given is None and not required:
        return None
    wanted = f"{role} column" if given is None else f"column '{given}'"
    raise InputError(
        f"The frame has no {wanted} (found: {', '.join(names)}). Name it with {role}_column."
    )
