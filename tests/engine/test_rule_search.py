import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import matthews_corrcoef
from sklearn.tree import DecisionTreeClassifier

from clusterdeck.engine.explanation.bins import tally
from clusterdeck.engine.explanation.splits import MOST_LEVELS, best_choice, best_range
from clusterdeck.engine.explanation.thresholds import best_threshold

SEEDS, WEIGHT = st.integers(0, 10**6), 2.5


def drawn(seed, levels):
    random = np.random.default_rng(seed)
    codes = random.integers(levels, size=(200, 3), dtype=np.uint8)
    member = random.random(200) < random.uniform(0.1, 0.9, levels)[codes[:, 1]]
    counts = np.array([tally(codes, np.flatnonzero(side)) for side in (member, ~member)], np.int32)
    return codes, member, np.where(member, 1, WEIGHT), counts


def impurity(side, member, weights):
    pairs = [(weights[rows & member].sum(), weights[rows].sum()) for rows in (side, ~side)]
    return sum(hits * (1 - hits / rows) for hits, rows in pairs if rows)


@given(SEEDS)
def test_the_best_range_is_as_pure_as_a_stump_of_scikit_learn(seed):
    codes, member, weights, counts = drawn(seed, 30)
    _, at, last, _ = best_range(counts, WEIGHT, np.arange(3))
    leaves = DecisionTreeClassifier(max_depth=1).fit(codes, member, weights).apply(codes)
    theirs = impurity(leaves == 1, member, weights)
    assert impurity(codes[:, at] <= last, member, weights) == pytest.approx(theirs)


@given(SEEDS)
def test_of_three_levels_the_best_choice_is_the_purest_of_all(seed):
    codes, member, weights, counts = drawn(seed, 3)
    listed = np.empty(MOST_LEVELS, np.int64)
    _, at, length = best_choice(counts, WEIGHT, np.arange(3), listed)
    best = min(impurity(cells == level, member, weights) for cells in codes.T for level in range(3))
    assert impurity(np.isin(codes[:, at], listed[:length]), member, weights) == pytest.approx(best)


@given(SEEDS, st.booleans())
def test_no_threshold_has_a_higher_matthews_correlation(seed, is_upper):
    codes, member, weights, _ = drawn(seed, 5)
    values = codes[:, 1].astype(float)
    own, rest = np.sort(values[member]), np.sort(values[~member])
    bound, *_ = best_threshold(own, rest, is_upper, (0, 0), (len(own), len(rest), WEIGHT), 0.0)
    scores = {
        cut: matthews_corrcoef(member, (values < cut) == is_upper, sample_weight=weights)
        for cut in range(1, 5)
    }
    assert scores[bound] == pytest.approx(max(scores.values()))
