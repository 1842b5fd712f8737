"""Judges that try to tell true captions from false ones without the images."""

import re
from collections.abc import Sequence

import numpy as np
from scipy import sparse

from capvet.negatives.hashing import Floats, Ints, combined
from capvet.negatives.normalize import normalize

_WORD = re.compile(r"\w+")
_COLUMNS = 1 << 20
#: Word pairs are taken up to this far apart.
_REACH = 16
#: As many sightings of the word's own frequency are mixed into each bigram's.
_SMOOTHING = 20


class Texts:
    """Distinct captions, with all that the judges know of them. A caption is named by its index."""

    def __init__(self, texts: Sequence[str]) -> None:
        ids: dict[str, int] = {"": 0}
        cut = [
            [0, *(ids.setdefault(w, len(ids)) for w in _WORD.findall(t.lower())), 0] for t in texts
        ]
        sizes = np.array([len(words) for words in cut], dtype=np.int64)
        self._words = np.array([word for words in cut for word in words], dtype=np.int64)
        self._owner = np.repeat(np.arange(len(texts)), sizes)
        self._vocabulary = len(ids)
        self.length: Floats = sizes.astype(float)
        self.tidiness: Floats = np.array([text == normalize(text) for text in texts], dtype=float)
        self.features = self._features()

    def _starts(self, span: int) -> Ints:
        """The places from which the word ``span`` further on is in the same caption."""
        return np.flatnonzero(self._owner[: max(len(self._owner) - span, 0)] == self._owner[span:])

    def _features(self) -> sparse.csr_array:
        """Which words, bigrams, trigrams and ordered word pairs each caption has."""
        words, rows, columns = self._words, [], []

        def add(starts: Ints, keys: Ints) -> None:
            rows.append(self._owner[starts].astype(np.int32))
            columns.append((keys % _COLUMNS).astype(np.int32))

        for span in range(3):
            at = self._starts(span)
            add(at, combined(span, *(words[at + step] for step in range(span + 1))))
        for span in range(1, _REACH):
            at = self._starts(span)
            at = at[(words[at] > 0) & (words[at + span] > 0)]
            add(at, combined(-2, words[at], words[at + span]))
        cells = np.concatenate(rows), np.concatenate(columns)
        present = np.ones(len(cells[0]), bool)
        return sparse.csr_array((present, cells), shape=(len(self.length), _COLUMNS))

    def likelihoods(self, known: Ints) -> tuple[Floats, Floats]:
        """Each caption's mean log word frequency and bigram probability, learned from ``known``."""
        taught = np.isin(self._owner, known)
        counts = np.bincount(self._words[taught], minlength=self._vocabulary)
        alone = (counts + 1) / (counts.sum() + self._vocabulary)
        at = self._starts(1)
        first, second = self._words[at], self._words[at + 1]
        _, bigram = np.unique(first * self._vocabulary + second, return_inverse=True)
        together = np.bincount(bigram, taught[at])[bigram]
        following = (together + _SMOOTHING * alone[second]) / (counts[first] + _SMOOTHING)

        def mean_log(values: Floats) -> Floats:
            return np.round(np.bincount(self._owner[at], np.log(values)) / (self.length - 1), 9)

        return mean_log(alone[second]), mean_log(following)

    def contrast(self, true: Ints, false: Ints) -> sparse.csr_array:
        """The features of each true caption, less those of its negative."""
        return self.features[true].astype(np.float32) - self.features[false].astype(np.float32)


def credit(margins: Floats) -> Floats:
    """1 where the margin favours the right answer, 0 where the wrong one, and a half for a tie."""
    return (np.sign(margins) + 1) / 2


def by_rule(values: Floats, taught: tuple[Ints, Ints], tested: tuple[Ints, Ints]) -> Floats:
    """The margins of picking the higher value, or the lower if that does better on ``taught``."""
    higher_is_true = np.sign(values[taught[0]] - values[taught[1]]).sum() >= 0
    return (values[tested[0]] - values[tested[1]]) * (1 if higher_is_true else -1)


def fit_pairs(contrasts: sparse.csr_array) -> Floats:
    """The weights of a logistic model that ranks each true caption above its negative."""
    signs = np.resize([1.0, -1.0], contrasts.shape[0])  # so that there are two classes to learn
    return _logistic(sparse.diags_array(signs) @ contrasts, signs, np.ones(len(signs)))


def fit_singles(texts: Texts, captions: Ints, labels: Ints, weights: Floats) -> Floats:
    """Each text's margin under a logistic model that learned from single weighted captions."""
    features = texts.features[captions].astype(float)
    return texts.features @ _logistic(features, 2.0 * labels - 1, weights)


def _logistic(features: sparse.csr_array, signs: Floats, weights: Floats) -> Floats:
    from sklearn.linear_model import LogisticRegression  # slow to import, and only audits need it

    used = np.flatnonzero(np.bincount(features.indices, minlength=_COLUMNS))
    learned = np.zeros(_COLUMNS)
    if len(used) and len(set(signs)) == 2:
        model = LogisticRegression(
            fit_intercept=False,
            solver="liblinear",
            dual=True,
            tol=0.1,
            max_iter=2000,
            random_state=0,
        )
        learned[used] = model.fit(features[:, used], signs, weights).coef_[0]
    return learned
