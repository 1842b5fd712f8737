"""Scaled polynomial features, of bounded width."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Matrix = NDArray[np.float64]

#: Products are added until there are this many terms. Degree 7 of 20 features would be 888,029.
MAX_TERMS = 128

#: A product that is zero in all but a few rows could only be memorised.
_MIN_ROWS = 5

#: Products are chosen on a sample of this many rows.
_SAMPLE_ROWS = 20_000


@dataclass(frozen=True)
class Polynomial:
    """Turns features into terms between -1 and 1, so that no power of them can blow up."""

    #: Taken from each feature's logarithm: its median, so that a usual caption is mostly zeros.
    centres: Matrix
    #: What the rest is divided by.
    scales: Matrix
    #: A row for each product: the index of an earlier term, and of the feature that multiplies it.
    products: NDArray[np.int64]

    @classmethod
    def fit(cls, features: Matrix, degree: int) -> Polynomial:
        """Keep every feature, then products from the lowest degree up, commonest first."""
        compressed = _compress(features)
        centres = np.median(compressed, axis=0)
        largest = np.abs(compressed - centres).max(axis=0)
        linear = cls(centres, np.where(largest > 1e-9, largest, 1.0), np.empty((0, 2), np.int64))
        sample = features[:: -(-len(features) // _SAMPLE_ROWS)]
        return cls(centres, linear.scales, _choose_products(linear.expand(sample), degree))

    @property
    def width(self) -> int:
        return len(self.scales) + len(self.products)

    def expand(self, features: Matrix) -> Matrix:
        """The terms of each row. A value beyond any seen in training is drawn in."""
        terms = np.empty((self.width, len(features)))
        count = len(self.scales)
        terms[:count] = np.clip((_compress(features) - self.centres) / self.scales, -1, 1).T
        for index, (term, feature) in enumerate(self.products.tolist(), count):
            np.multiply(terms[term], terms[feature], out=terms[index])
        return terms.T


def _compress(features: Matrix) -> Matrix:
    """Counts have long tails: one caption of 400 words must not flatten all the others."""
    return np.copysign(np.log1p(np.abs(features)), features)


def _choose_products(scaled: Matrix, degree: int) -> NDArray[np.int64]:
    terms = list(scaled.T)
    count = len(terms)
    seen = {_rounded(term) for term in terms}
    products: list[tuple[int, int]] = []
    parents = range(count)
    for _ in range(degree - 1):
        rows = (np.array(terms)[parents] != 0).astype(float) @ (scaled != 0)
        for flat in np.argsort(-rows, axis=None, kind="stable"):
            parent, feature = divmod(int(flat), count)
            if len(terms) >= MAX_TERMS or rows[parent, feature] < _MIN_ROWS:
                break
            product = terms[parents[parent]] * terms[feature]
            if (key := _rounded(product)) not in seen:
                seen.add(key)
                terms.append(product)
                products.append((parents[parent], feature))
        parents = range(parents.stop, len(terms))
    return np.array(products, np.int64).reshape(-1, 2)


def _rounded(term: Matrix) -> bytes:
    """Equal for terms that say the same: abc and cba, or a flag and its square."""
    return term.astype(np.float32).tobytes()
