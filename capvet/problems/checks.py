"""One check for each problem. A check whose columns are null finds nothing."""

import enum
from collections.abc import Callable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from capvet.problems import explicit, personal_data
from capvet.schemas.columns.problems import BLANK_HASH, PROBLEMS
from capvet.schemas.guidelines import VIOLATION_SCORE
from capvet.schemas.results.score_summary import MATCH_THRESHOLD

Mask = NDArray[np.bool_]

#: Raise it when any row's problems can change.
PROBLEMS_VERSION = 1
#: The columns that the checks read, under capvet's own names.
CHECKED = (
    *("caption", "status", "ncam_min", "findings", "label", "match", "match_details"),
    *("image_status", "image_width", "image_height", "image_hash", "duplicate_of"),
)

#: A picture is tiny with a side of fewer pixels, and a strip if it is more times as long as wide.
_SHORTEST_SIDE, _LONGEST_SHAPE = 32, 6
#: A file's name with three words, as in ``cloud-off-brazil``, is a caption of poor style.
_THREE_WORDS = r"(?s)\pL{3}.*\PL\pL{3}.*\PL\pL{3}"


class Standing(enum.IntEnum):
    """What the picture says of a caption. Of two captions, the higher is to be preferred."""

    OTHER_PICTURE = 0
    FALSE_DETAIL = 1
    UNCHECKED = 2
    #: It passes ``match``, and its details were not checked.
    MATCHES = 3
    TRUE_IN_DETAIL = 4


#: The columns that `standings` reads.
JUDGED = ("label", "match", "match_details")


def standings(rows: pa.Table) -> NDArray[np.int64]:
    """Each row's `Standing`. A pair's negative is meant to be false, so it has none."""
    cases = {
        Standing.UNCHECKED: _numbers(rows, "label") == 0,
        Standing.OTHER_PICTURE: _is_doubted(rows, "match"),
        Standing.FALSE_DETAIL: _is_doubted(rows, "match_details"),
        Standing.TRUE_IN_DETAIL: _numbers(rows, "match_details") >= MATCH_THRESHOLD,
        Standing.MATCHES: _numbers(rows, "match") >= MATCH_THRESHOLD,
    }
    return np.select(list(cases.values()), list(cases), Standing.UNCHECKED)


def is_sensitive(text: str | None) -> bool:
    """Whether a text is explicit or has personal data, so that nobody is shown it unasked."""
    return bool(text and (explicit.is_explicit(text) or personal_data.has_personal_data(text)))


def are_sensitive(rows: pa.Table) -> Mask:
    """``is_sensitive`` for each row's caption."""
    return _explicit(rows) | _personal_data(rows)


def find_problems(rows: pa.Table) -> Mask:
    """For rows with the columns ``CHECKED``: a row of flags, in the order of ``PROBLEMS``."""
    return np.stack([CHECKS[name](rows) for name in PROBLEMS], axis=1)


def listed(flags: Mask) -> pa.Array:
    """Such flags as the column ``problems``."""
    offsets = np.concatenate([[0], flags.sum(axis=1).cumsum()]).astype(np.int32)
    return pa.ListArray.from_arrays(offsets, pa.array(list(PROBLEMS)).take(flags.nonzero()[1]))


def _numbers(rows: pa.Table, name: str) -> NDArray[np.float64]:
    """With NaN for null, which no comparison holds for."""
    return rows[name].cast(pa.float64(), safe=False).to_numpy()


def _is_one_of(values: pa.ChunkedArray, *wanted: str) -> Mask:
    return pc.is_in(values.cast(pa.string()), pa.array(wanted)).to_numpy(zero_copy_only=False)


def _breaks(rows: pa.Table, *rules: str) -> Mask:
    found = np.zeros(len(rows), np.bool_)
    if (findings := rows["findings"]).null_count < len(rows):
        broken = pc.struct_field(pc.list_flatten(findings), "rule")
        found[pc.list_parent_indices(findings).to_numpy()[_is_one_of(broken, *rules)]] = True
    return found


def _no_caption(rows: pa.Table) -> Mask:
    bare = _breaks(rows, "vocabulary.file-name")
    names = rows["caption"].filter(bare).cast(pa.string())
    bare[bare] = ~pc.match_substring_regex(names, _THREE_WORDS).to_numpy()
    return (
        _is_one_of(rows["status"], "empty", "too_long", "decorative", "not_checked")
        | _breaks(rows, "vocabulary.placeholder", "vocabulary.refusal")
        | bare
    )


def _guidelines(rows: pa.Table) -> Mask:
    violates = _numbers(rows, "ncam_min") <= VIOLATION_SCORE
    return violates | _is_one_of(rows["status"], "not_english", "not_judged")


def _is_doubted(rows: pa.Table, verdict: str) -> Mask:
    """A pair's negative is meant to be false."""
    return (_numbers(rows, verdict) < MATCH_THRESHOLD) & (_numbers(rows, "label") != 0)


def _bad_picture(rows: pa.Table) -> Mask:
    short, long = np.sort([_numbers(rows, "image_width"), _numbers(rows, "image_height")], axis=0)
    return (
        _is_one_of(rows["image_status"], "missing", "unreadable", "too_large")
        | (short < _SHORTEST_SIDE)
        | (long > _LONGEST_SHAPE * short)
        | (_numbers(rows, "image_hash") == BLANK_HASH)
    )


def _screened(rows: pa.Table, hint: str, test: Callable[[str], bool]) -> Mask:
    """Arrow finds the few captions that are worth a test in Python."""
    captions = rows["caption"].cast(pa.string()).combine_chunks()
    found = pc.match_substring_regex(captions, hint).fill_null(False).to_numpy(zero_copy_only=False)
    found[found] = [test(caption) for caption in captions.filter(found).to_pylist()]
    return found


def _explicit(rows: pa.Table) -> Mask:
    return _screened(rows, explicit.hint(), explicit.is_explicit)


def _personal_data(rows: pa.Table) -> Mask:
    return _screened(rows, personal_data.HINT, personal_data.has_personal_data)


CHECKS: dict[str, Callable[[pa.Table], Mask]] = {
    "no_caption": _no_caption,
    "guidelines": _guidelines,
    "other_picture": lambda rows: _is_doubted(rows, "match"),
    "false_detail": lambda rows: _is_doubted(rows, "match_details") & ~_is_doubted(rows, "match"),
    "bad_picture": _bad_picture,
    "explicit": _explicit,
    "personal_data": _personal_data,
    "duplicate": lambda rows: rows["duplicate_of"].is_valid().to_numpy(),
}
