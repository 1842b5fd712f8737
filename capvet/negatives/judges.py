"""Judges that try to tell true captions from false ones without the images."""

import numpy as np
from scipy import sparse

from capvet.negatives.hashing import Floats, Ints
from capvet.negatives.texts import COLUMNS, Texts


def credit(margins: Floats) -> Floats:
    """1 where the margin favours the right answer, 0 where the wrong one, and a half for a tie."""
    return (np.sign(margins) + 1) / 2


def by_rule(values: Ints, taught: tuple[Ints, Ints], tested: tuple[Ints, Ints]) -> Floats:
    """The margins of picking the higher value, or the lower if that does better on ``taught``."""
    higher_is_true = np.sign(values[taught[0]] - values[taught[1]]).sum() >= 0
    return (values[tested[0]] - values[tested[1]]) * (1 if higher_is_true else -1)


def fit_pairs(contrasts: sparse.csr_array) -> Floats:
    """The weights of a logistic model that ranks each true caption above its negative."""
    signs = np.resize([1.0, -1.0], contrasts.shape[0])  # so that there are two classes to learn
    return _logistic(sparse.diags_array(signs) @ contrasts, signs, np.ones(len(signs)))


def fit_singles(texts: Texts, captions: Ints, labels: Ints, weights: Floats) -> Floats:
    """Each text's margin under a logistic model that learned from single weighted captions."""
    features = texts.features(np.arange(len(texts.length)))
    return features @ _logistic(features[captions], 2.0 * labels - 1, weights)


def _logistic(features: sparse.csr_array, signs: Floats, weights: Floats) -> Floats:
    from sklearn.linear_model import LogisticRegression  # slow to import, and only audits need it

    used = np.flatnonzero(np.bincount(features.indices, minlength=COLUMNS))
    learned = np.zeros(COLUMNS)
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
