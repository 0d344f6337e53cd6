"""What holds for every method. Registering a method enrols it here."""

from dataclasses import fields
from urllib.parse import parse_qsl, urlencode

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import make_blobs

import clusterdeck as cd
from clusterdeck.engine import dataset, registry, results
from clusterdeck.engine.contract import params
from clusterdeck.engine.recipe import Recipe
from clusterdeck.engine.running.jobs import CancelledError, Job

every_method = pytest.mark.parametrize("name", registry.FAMILIES)
TABLE_METHODS = [*registry.names("clusters"), *registry.names("maps"), "communities"]

RANDOM = np.random.default_rng(0)
BLOBS = make_blobs(120, 3, centers=3, random_state=2)[0]
LISTS = [list(RANDOM.choice(list("abcdef"), RANDOM.integers(1, 6))) for _ in range(60)]
AWKWARD_TABLES = {
    "two rows": [[0, 1], [2, 5]],
    "three rows": [[0, 1], [2, 5], [9, 9]],
    "one column": BLOBS[:, :1],
    "equal rows": np.ones((30, 2)),
    "few distinct rows": np.repeat([[0, 0], [5, 5], [9, 0]], 20, axis=0),
    "more columns than rows": RANDOM.normal(size=(8, 40)),
    "huge offset": BLOBS + 1e12,
    "huge scale": BLOBS * 1e30,
    "tiny scale": BLOBS * 1e-30,
}


def load(name):
    takes = registry.find(name).takes
    if registry.find(name).compares_series:
        prices = np.exp(np.random.default_rng(0).normal(0, 0.01, (60, 12)).cumsum(axis=0))
        return dataset.load(prices, Recipe()).by_series()
    if takes == "features":
        return dataset.load(BLOBS, Recipe())
    return dataset.load(LISTS, Recipe(kind=takes))


def assert_well_formed(result, rows):
    if isinstance(result, results.ClusterResult):
        sizes = np.bincount(result.labels[result.labels >= 0])
        assert result.labels.shape == (rows,)
        assert result.labels.min() >= -1
        assert sizes.all()
        assert list(sizes) == sorted(sizes, reverse=True)
    elif isinstance(result, results.MapResult):
        assert len(result.coordinates) == rows
        assert np.isfinite(result.coordinates).all()
    elif isinstance(result, results.NetworkResult):
        frame, edges = result.to_frame(), result.edges
        assert len(frame) == rows
        assert np.array_equal(frame["community"], result.labels)
        assert set(result.labels) == set(range(result.count))
        assert np.isfinite(frame[result.centralities]).all(axis=None)
        assert np.isfinite(result.coordinates).all()
        ends = pd.concat([edges["source"], edges["target"]]).value_counts()
        assert np.array_equal(ends.reindex(frame["node"], fill_value=0), frame["degree"])
    else:
        frame = result.to_frame()
        held = next(name for name in ("group_support", "part_support", "support") if name in frame)
        assert (frame[held] >= result.params.get("minsup", 0) - 1e-12).all()
        rows = result.scores.get("group_size", result.scores.get("windows", rows))
        assert np.allclose(frame["count"] / rows, frame["support"])
        assert frame["count"].is_monotonic_decreasing
    for table in result.tables:
        assert len(result.table(table).columns)
    for score in result.scores.values():
        assert score is None or np.isfinite(score).all()


def settings_to_try(name, data):
    method = registry.find(name)
    context = method.context(Job(), data.take(method.takes), {})
    for parameter in method.params:
        stops = context.stops(parameter)
        for value in (*stops[:1], *stops[-1:], *context.offered(parameter)):
            yield {parameter: value}


@every_method
def test_slider_ends_and_choices_answer_the_same_whatever_came_before(name):
    data, job = load(name), Job()
    taken = data.take(registry.find(name).takes)
    parts = {field.name: getattr(taken, field.name) for field in fields(taken)}
    untouched = {
        field: part.copy() for field, part in parts.items() if isinstance(part, np.ndarray)
    }
    settings = [{}, *settings_to_try(name, data)]
    in_turn = [results.run(job, data, name, given) for given in settings]
    for given, cached in zip(settings, in_turn, strict=True):
        assert_well_formed(cached, len(data))
        pd.testing.assert_frame_equal(
            cached.to_frame(), results.run(Job(), data, name, given).to_frame()
        )
    for field, values in untouched.items():
        assert np.array_equal(getattr(taken, field), values)


@every_method
def test_resolved_parameters_survive_a_url(name):
    first = results.run(Job(), load(name), name, {})
    given = {parameter: value for parameter, value in first.params.items() if value is not None}
    again = results.run(Job(), load(name), name, dict(parse_qsl(urlencode(given))))
    assert again.params == first.params
    pd.testing.assert_frame_equal(again.to_frame(), first.to_frame())


@every_method
def test_bad_parameters_are_named(name):
    data = load(name)
    for parameter, spec in registry.find(name).params.items():
        for value in "many", -1:
            with pytest.raises(cd.InputError, match=parameter) as caught:
                results.run(Job(), data, name, {parameter: value})
            assert spec.read or caught.value.problem is params.BAD_VALUE
    with pytest.raises(cd.InputError, match="colour"):
        results.run(Job(), data, name, {"colour": 1})


@every_method
def test_extreme_legal_values_give_a_result_or_a_named_problem(name):
    data, method = load(name), registry.find(name)
    for parameter, spec in method.params.items():
        if spec.choices or spec.read:
            continue
        low, high = spec.legal
        largest = 2**31 - 1 if spec.type is int else 1e300
        for value in 1e-300 if spec.positive else low, largest if high is None else high:
            # A search for k would repeat the most restarts for each k.
            fixed = {"k": 3} if parameter == "restarts" and "k" in method.params else {}
            try:
                result = results.run(Job(), data, name, fixed | {parameter: value})
                assert_well_formed(result, len(data))
            except cd.InputError as error:
                assert error.problem is not params.BAD_VALUE  # noqa: PT017


@every_method
def test_a_cancelled_job_does_no_work(name):
    with pytest.raises(CancelledError):
        results.run(Job(is_cancelled=lambda: True), load(name), name, {})


@pytest.mark.parametrize("table", AWKWARD_TABLES)
@pytest.mark.parametrize("name", TABLE_METHODS)
def test_awkward_tables_give_a_result_or_say_that_rows_are_lacking(name, table):
    values = np.asarray(AWKWARD_TABLES[table], dtype=float)
    try:
        result = cd.load(values, scale="none").run(name)
    except cd.InputError as error:
        assert len(np.unique(values, axis=0)) <= 3
        assert "row" in str(error)  # noqa: PT017
    else:
        assert_well_formed(result, len(values))


@pytest.mark.parametrize("name", registry.names("clusters"))
def test_clusters_are_found_by_default_whatever_the_offset_or_unit(name):
    values, classes = make_blobs(300, centers=[(0, 0), (12, 0), (0, 12)], random_state=0)
    for moved in values, values + 1e9, values * 1e-9:
        labels = cd.load(moved, scale="none").run(name).labels
        found = pd.crosstab(classes[labels >= 0], labels[labels >= 0])
        assert found.shape == (3, 3)
        assert found.max().sum() >= 285
