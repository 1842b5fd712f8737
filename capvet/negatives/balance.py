"""Chooses among false edits so that, taken together, they leave the wording as it was.

A blind judge is fitted to tell each caption from its candidate edits, and a candidate is kept with
probability ``min(1, exp(-margin))``: Metropolis's rule, with the judge's margin for the log odds.
The judge's loss is the integral of that rule. At its minimum the gradient vanishes, which says
that the kept edits bring in each word, n-gram and word pair as often as they take it out, up to
the penalty. That holds whatever the filters have done to the candidates beforehand.

The train split is balanced alone. If one fit covered all splits, what train lacked the others would
make up for, and a judge trained on it would be reliably wrong, which is a leak too. Each other
split starts from train's judge, so that nothing to be learned from train tells its pairs apart.
"""

from collections.abc import Sequence

import numpy as np
from scipy import optimize, sparse

from capvet.negatives.hashing import Floats, Ints, combined
from capvet.negatives.sentence import Sentence
from capvet.negatives.slots import Candidate

import os

P = lambda n, d: float(os.environ.get(n, d))

#: The neighbours that make a feature with the edited word, by their offsets.
_WINDOWS = ((-1,), (1,), (-2,), (2,), (-2, -1), (-1, 1), (1, 2))
#: A word makes a pair with each other word up to this far away.
_REACH = 20
#: How much an imbalance costs in the word alone, and with its anchor. Other features cost 1.
_WORD_WORTH, _ANCHOR_WORTH = 6.0, 2.0
_COLUMNS = 1 << 22
_ITERATIONS = 20


class Wording:
    """The words of a block's captions as numbers, from which features are made in bulk."""

    def __init__(self, sentences: Sequence[Sentence]) -> None:
        self._ids = {".": 0}
        flat, starts = [0, 0], []
        for sentence in sentences:
            starts.append(len(flat))
            flat += [*map(self._id, sentence.words), 0, 0]
        self._words, self._starts = np.array(flat), np.array(starts)
        self._lengths = np.array([len(sentence.words) for sentence in sentences])

    def _id(self, word: str) -> int:
        return self._ids.setdefault(word, len(self._ids))

    def differences(self, owners: Ints, candidates: Sequence[Candidate]) -> sparse.csr_array:
        """A row for each candidate: the features of its caption, less those of the edited one.

        ``owners`` has the index of each candidate's caption.
        """
        row, index, new, anchor = np.array(
            [
                (number, at, self._id(word), self._id(candidate.anchor))
                for number, candidate in enumerate(candidates)
                for at, word in candidate.changes
            ]
        ).T
        at = self._starts[owners[row]] + index
        after = self._lengths[owners[row]] - index
        every = np.arange(len(row))
        # Which changes have a feature, what stands beside the word in it, and its worth.
        contexts = [(every, combined(0), _WORD_WORTH), (every, combined(1, anchor), _ANCHOR_WORTH)]
        for number, window in enumerate(_WINDOWS, 2):
            contexts.append((every, combined(number, *(self._words[at + o] for o in window)), 1))
        sided = candidates[0].kind == "swap"  # a swap changes only which side of a word another is
        for distance in range(1, _REACH):
            for side, has in ((-1, distance <= index), (1, distance < after - 1)):
                other = self._words[at[has] + side * distance]
                contexts.append((every[has], combined(-2 + side * sided, other), 1))
        cells = [
            (
                row[which].astype(np.int32),
                (combined(context, words[which]) % _COLUMNS).astype(np.int32),
                np.full(len(which), sign * worth, np.float32),
            )
            for which, context, worth in contexts
            for words, sign in ((self._words[at], 1), (new, -1))
        ]
        return _matrix(*map(np.concatenate, zip(*cells, strict=True)), len(candidates))


def _matrix(rows: Ints, columns: Ints, values: Floats, height: int) -> sparse.csr_array:
    """Without the features that occur once: nothing can balance them, and no judge learn them."""
    shared = np.bincount(columns, minlength=1) > 1
    kept = shared[columns]
    renumbered = (np.cumsum(shared, dtype=np.int32) - 1)[columns[kept]]
    shape = height, max(int(shared.sum()), 1)
    return sparse.csr_array((values[kept], (rows[kept], renumbered)), shape=shape)


def keep_chances(differences: sparse.csr_array, splits: Ints, strictness: float) -> Floats:
    """The probability of keeping each candidate. In ``splits``, 0 is train.

    More ``strictness`` leaves less imbalance and fewer negatives.
    """
    differences = differences * np.float32(strictness)
    train = splits == 0
    margins = (differences @ _fit(differences[train], np.zeros(train.sum()))).astype(float)
    for split in np.unique(splits[~train]):
        own = splits == split
        # The more train has taught, the less is left to learn here.
        trust = max(P("H", 0.5), np.sqrt(own.sum() / (own.sum() + 4 * train.sum())))
        rest = differences[own] * np.float32(trust)
        margins[own] += rest @ _fit(rest, margins[own])
    return np.exp(-np.maximum(margins, 0))


def _fit(differences: sparse.csr_array, head_start: Floats) -> Floats:
    """The judge's weights, given the margins that it starts from."""
    squares = np.bincount(differences.indices, differences.data**2, differences.shape[1])
    weights, used = np.zeros(differences.shape[1], np.float32), np.flatnonzero(squares)
    if not len(used):
        return weights
    matrix = differences[:, used]
    # Dividing by a feature's spread makes the common and the rare ones converge together.
    scale = 1 / np.sqrt(1 + 0.2 * squares[used])

    def loss(scaled: Floats) -> tuple[float, Floats]:
        own = scaled * scale
        margins = matrix @ own.astype(np.float32) + head_start
        chances = np.exp(-np.maximum(margins, 0))
        value = (chances - np.minimum(margins, 0)).sum() + np.square(own).sum() / 2
        return value, (own - chances.astype(np.float32) @ matrix) * scale

    options = {"maxiter": _ITERATIONS, "maxcor": 3}
    fitted = optimize.minimize(
        loss, np.zeros(len(used)), jac=True, method="L-BFGS-B", options=options
    )
    weights[used] = fitted.x * scale
    return weights
