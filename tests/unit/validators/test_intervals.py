import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.metrics import balanced_accuracy_score, roc_auc_score

from capvet.models.evaluation import intervals


@settings(max_examples=8)
@given(st.lists(st.tuples(st.integers(0, 4), st.booleans(), st.integers(0, 5)), max_size=30))
def test_figures_agree_with_scikit_learn(rows):
    scores, labels, images = map(np.array, zip(*rows, (1, True, 0), (2, False, 1), strict=True))
    auroc = intervals.auroc(scores / 4, labels, images)
    balanced = intervals.balanced_share((scores >= 2) == labels, labels, images)
    assert auroc.value == pytest.approx(roc_auc_score(labels, scores))
    assert balanced.value == pytest.approx(balanced_accuracy_score(labels, scores >= 2))
    assert all(0 <= each.low <= each.value <= each.high <= 1 for each in (auroc, balanced))


def test_rows_that_share_an_image_count_for_less():
    right = np.repeat(np.arange(40) % 4 > 0, 25)
    apart = intervals.share(right, np.arange(1000))
    together = intervals.share(right, np.arange(1000) // 25)
    assert apart.value == together.value == 0.75
    assert apart.high - apart.low == pytest.approx(0.054, abs=0.005)
    assert together.high - together.low == pytest.approx(0.26, abs=0.03)


def test_ten_out_of_ten_leaves_doubt():
    found = intervals.share(np.ones(10, bool), np.zeros(10, int))
    assert (found.low, found.value, found.high) == pytest.approx((0.7225, 1, 1), abs=1e-3)
