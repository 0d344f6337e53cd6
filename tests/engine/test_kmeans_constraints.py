import itertools
import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from clusterdeck.engine.clusters.centers import apart, coloring, constraints, links
from clusterdeck.engine.clusters.kmeans import METHOD
from clusterdeck.engine.problems import InputError
from tests.engine.planted import blobs, same_partition
from tests.engine.test_kmeans import run, sse

ROWS = blobs(90, 2, 3)[0]


def holds(labels, must_link=(), cannot_link=()):
    together = all(len(set(labels[list(group)])) == 1 for group in must_link)
    return together and not any(np.isin(labels[a], labels[b]).any() for a, b in cannot_link)


def refusal(rows, **settings):
    with pytest.raises(InputError) as caught:
        run(rows, **settings)
    return caught.value


def small_case(seed):
    random = np.random.default_rng(seed)
    must = [random.choice(7, 2, replace=False) for _ in range(random.integers(3))]
    drawn = (
        random.choice(7, random.integers(2, 4), replace=False) for _ in range(random.integers(1, 7))
    )
    return random.normal(size=(7, 2)), must, [(rows[:1], rows[1:]) for rows in drawn]


def allowed_labels(k, must, cannot):
    every = np.array([(0, *rest) for rest in itertools.product(range(k), repeat=6)])
    for a, b in must:
        every = every[every[:, a] == every[:, b]]
    for a, b in cannot:
        every = every[(every[:, a] != every[:, b]).all(axis=1)]
    return every


def test_refuses_just_what_brute_force_cannot_meet_and_comes_near_its_optimum():
    excess, refused = [], 0
    for seed, k in itertools.product(range(60), (2, 3)):
        rows, must, cannot = small_case(seed)
        allowed = allowed_labels(k, must, cannot)
        if len(allowed):
            labels = run(rows, k=k, must_link=must, cannot_link=cannot).labels
            assert holds(labels, must, cannot)
            excess.append(sse(rows, labels) / min(sse(rows, each) for each in allowed) - 1)
        else:
            problem = refusal(rows, k=k, must_link=must, cannot_link=cannot).problem
            assert problem in (links.CHAINED, apart.TOO_FEW_CLUSTERS)
            refused += 1
    assert min(refused, len(excess)) > 30
    assert np.mean(excess) < 0.01


@given(st.integers(0, 10**6), st.integers(2, 4))
def test_the_named_pairs_conflict_by_themselves(seed, k):
    random = np.random.default_rng(seed)
    pairs = [pair for pair in itertools.combinations(range(7), 2) if random.random() < k / 5]
    if len(allowed_labels(k, [], [([a], [b]) for a, b in pairs])):
        assert holds(run(ROWS, k=k, cannot_link=pairs, restarts=1).labels, (), pairs)
    else:
        message = str(refusal(ROWS, k=k, cannot_link=pairs))
        named = [([int(a)], [int(b)]) for a, b in re.findall(r"(\d+)/(\d+)", message)]
        assert " more cannot" in message or not len(allowed_labels(k, [], named))


@pytest.mark.parametrize(("k", "count"), [(2, 1500), (3, 2500), (5, 8000)])
def test_many_pairs_drawn_from_true_classes_are_met(k, count):
    random = np.random.default_rng(k)
    classes = np.arange(1000) % k
    rows = random.normal(size=(1000, k)) + 2.5 * np.eye(k)[classes]
    pairs = random.integers(1000, size=(2 * count, 2))
    pairs = pairs[classes[pairs[:, 0]] != classes[pairs[:, 1]]][:count]
    labels = run(rows, k=k, cannot_link=pairs, restarts=2).labels
    assert (labels[pairs[:, 0]] != labels[pairs[:, 1]]).all()
    assert sse(rows, labels) <= sse(rows, classes)
    free = run(rows, k=k).labels
    assert (free[pairs[:, 0]] == free[pairs[:, 1]]).any()


def test_large_selections_are_kept_together_and_apart():
    rows, groups = blobs(30_000, 2, 4)
    first = np.flatnonzero(groups == 0)
    left = rows[first, 0] < np.median(rows[first, 0])
    must, cannot = [np.flatnonzero(groups > 1)], [(first[left], first[~left])]
    labels = run(rows, k=4, must_link=must, cannot_link=cannot).labels
    expected = np.minimum(groups, 2)
    expected[first[left]] = 3
    assert holds(labels, must, cannot)
    assert sse(rows, labels) <= sse(rows, expected) * (1 + 1e-9)


def test_constraints_that_already_hold_change_nothing():
    free = run(ROWS).labels
    one, other = np.flatnonzero(free == 0), np.flatnonzero(free == 1)
    assert same_partition(run(ROWS, must_link=[one], cannot_link=[(one, other)]).labels, free)


def test_a_warm_start_obeys_constraints():
    labels = run(ROWS, start_rows="0;1;2", must_link="0,1,2", cannot_link="0/3,4,5,6").labels
    assert holds(labels, [[0, 1, 2]], [([0], [3, 4, 5, 6])])
    assert labels.max() == 2


def test_equal_rows_can_be_parted():
    assert run(np.ones((5, 2)), cannot_link="0/1").labels.tolist() in (
        [0, 1, 0, 0, 0],
        [1, 0, 0, 0, 0],
    )


def test_a_chain_across_a_pair_is_named():
    error = refusal(ROWS, must_link="1,2;40,41;2,3;3,9", cannot_link="5/6;1,7/9")
    assert error.problem is links.CHAINED
    assert "cannot_link 1,7/9 keeps rows 1 and 9 apart, but must_link 1,2; 2,3; 3,9 " in str(error)


def test_only_the_exclusive_groups_are_named():
    error = refusal(ROWS, k=2, must_link="3,4", cannot_link="20/21;1/2;2/3;4/1;1/30")
    assert error.problem is apart.TOO_FEW_CLUSTERS
    assert "cannot_link 1/2; 2/3; 4/1 cannot" in str(error)


@pytest.mark.parametrize("count", [2, 4, 7, 25])
def test_the_default_k_has_room_for_the_constraints(count):
    pairs = list(itertools.combinations(range(count), 2))
    result = run(ROWS, cannot_link=pairs, restarts=1)
    assert holds(result.labels, (), pairs)
    assert len(result.sizes) == max(count, 3)


def test_must_link_lowers_the_default_k_and_explains_a_shortfall():
    assert not run(ROWS, must_link=range(90)).notices
    assert "only 2 of the 3" in run(ROWS, k=3, must_link=range(89)).notices[0]


def test_a_search_that_gives_up_says_so(monkeypatch):
    monkeypatch.setattr(coloring, "_MOST_NODES", 0)
    assert refusal(ROWS, k=2, cannot_link="1/2;2/3;3/1").problem is apart.NOT_SEPARATED


@pytest.mark.parametrize(
    ("settings", "problem"),
    [
        ({"cannot_link": "1,2/2,3"}, links.ON_BOTH_SIDES),
        ({"cannot_link": "1/90"}, constraints.NO_SUCH_ROW),
        ({"must_link": [[1, 90]]}, constraints.NO_SUCH_ROW),
        ({"start_rows": "90"}, constraints.NO_SUCH_ROW),
        ({"cannot_link": "1/2/3"}, constraints.BAD_PAIRS),
        ({"cannot_link": [(1, [])]}, constraints.BAD_PAIRS),
        ({"must_link": [[1, -2]]}, constraints.BAD_GROUPS),
        ({"must_link": [[True, False]]}, constraints.BAD_GROUPS),
        ({"must_link": [[1.5, 2]]}, constraints.BAD_GROUPS),
    ],
)
def test_bad_rows_are_named(settings, problem):
    assert refusal(ROWS, **settings).problem is problem


def test_lists_and_text_have_one_spelling():
    assert constraints.read_must_link([(3, 1, 2), {8, 7}]) == "1,2,3;7,8"
    assert constraints.read_must_link(" 3, 1,2,2 ; 7,8;") == "1,2,3;7,8"
    assert constraints.read_cannot_link([([2, 1], range(5, 7)), (3, 4)]) == "1,2/5,6;3/4"
    assert constraints.read_cannot_link([]) is None


JUNK = st.recursive(
    st.text('0123,;/ -.e[]{}"x\x1c²', max_size=12) | st.integers() | st.floats() | st.none(),
    lambda inner: st.lists(inner, max_size=3),
)


@pytest.mark.parametrize("name", ["must_link", "cannot_link", "start_rows", "centers"])
@given(value=JUNK)
def test_anything_is_spelled_stably_or_refused_by_name(name, value):
    parse = METHOD.params[name].parse
    try:
        spelled = parse(value)
    except InputError as error:
        assert name in str(error)  # noqa: PT017
    else:
        assert spelled is None or parse(spelled) == spelled
