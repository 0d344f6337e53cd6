"""What a worker is sent gives the results that the data itself gives. No cluster is needed."""

import pickle

import numpy as np
import pandas as pd
import pytest

import clusterdeck as cd
from clusterdeck.engine import registry
from clusterdeck.engine.problems import InputError
from clusterdeck.engine.reading.table import NO_ROWS, PartError
from clusterdeck.engine.remote import plain
from clusterdeck.engine.running.batches import outcome
from clusterdeck.engine.running.jobs import Job
from clusterdeck.engine.sweep import AGREEMENT, Trial, read
from tests.test_contract import load

RANDOM = np.random.default_rng(0)


class Unknown:
    """A cell that no other process could rebuild."""

    def __reduce__(self):
        raise TypeError


def people(rows=80):
    columns = {
        "id": [f"secret {n}" for n in range(rows)],
        "age": RANDOM.normal(40, 9, rows),
        "spend": RANDOM.lognormal(3, 1, rows),
        "town": RANDOM.choice(["Oslo", "Łódź", "東京"], rows),
        "churn": RANDOM.choice(["yes", "no"], rows),
        "note": [Unknown() for _ in range(rows)],
    }
    return pd.DataFrame(columns)


def log(rows=400):
    columns = {
        "customer": RANDOM.integers(0, 40, rows).astype(str),
        "invoice": np.arange(rows) // 3,
        "product": RANDOM.choice(list("abcdef"), rows),
        "date": pd.Timestamp("2024-01-01") + pd.to_timedelta(np.arange(rows) // 3, "D"),
    }
    return pd.DataFrame(columns)


TABLE = {"labels": ["churn"], "ignore": ["note"]}
EVENTS = {"kind": "events", "case": "customer", "event": "product", "time": "date"}
POINTS = RANDOM.normal(size=(30, 3))
LINKS = pd.DataFrame(RANDOM.integers(0, 25, (90, 2)).astype(str), columns=["source", "target"])
PRICES = np.exp(RANDOM.normal(0, 0.01, (60, 12)).cumsum(axis=0))
KINDS = {
    "table": (lambda: cd.load(people(), **TABLE), "kmeans", {"k": 3}),
    "filtered": (lambda: cd.load(people(), where=["age > 35"], **TABLE), "kprototypes", {"k": 2}),
    "components": (lambda: cd.load(people(), pca=2, **TABLE), "dbscan", {}),
    "rows as baskets": (
        lambda: cd.load(people(), **TABLE).reshaped(bins=3),
        "contrasts",
        {"by": "churn"},
    ),
    "added groups": (
        lambda: cd.load(people(), **TABLE).with_groups(np.arange(80) % 2),
        "contrasts",
        {"by": "cluster"},
    ),
    "till lines": (lambda: cd.load(log(), basket="invoice", item="product"), "rules", {}),
    "events": (lambda: cd.load(log(), **EVENTS), "sequences", {"minsup": 0.5}),
    "cases as rows": (lambda: cd.load(log(), **EVENTS, view="cases"), "kmedoids", {"k": 2}),
    "distances": (
        lambda: cd.load(np.linalg.norm(POINTS - POINTS[:, None], axis=2), kind="distances"),
        "hierarchical",
        {},
    ),
    "graph": (lambda: cd.load(LINKS, kind="graph"), "communities", {}),
    "columns as series": (lambda: cd.load(PRICES), "pmfg", {}),
    "series as events": (lambda: cd.load(PRICES, kind="series"), "episodes", {}),
    "image": (lambda: cd.load_demo("sunset"), "kmeans", {"k": 2}),
}


def sent(value):
    pieces = {}
    written = plain.dumps(value, pieces)
    return written, {key: plain.dumps(piece) for key, piece in pieces.items()}


def assert_same_reading(trial):
    written, pieces = sent(trial)
    arrived = plain.loads(written, {key: pickle.loads(piece) for key, piece in pieces.items()})
    job = Job()
    scores = (*trial.run(job).scores, AGREEMENT)
    here, there = read(job, trial, scores), plain.loads(plain.dumps(read(Job(), arrived, scores)))
    np.testing.assert_equal((there.params, there.scores), (here.params, here.scores))
    assert there.footprint.agreement(here.footprint) == 1


@pytest.mark.parametrize("name", [name for name in registry.FAMILIES if name != "umap"])
def test_every_method_gives_every_score_from_what_is_sent(name):
    assert_same_reading(Trial(load(name), name, {}))


@pytest.mark.parametrize("kind", KINDS)
def test_every_kind_of_data_can_be_sent(kind):
    data, method, given = KINDS[kind]
    assert_same_reading(Trial(data()._dataset, method, given))


def test_a_setting_only_names_its_data_and_unused_columns_stay_behind():
    data = cd.load(people(5000), **TABLE)._dataset
    (one, pieces), (_, again) = (sent(Trial(data, "kmeans", {"k": k})) for k in (2, 3))
    assert len(one) < 1000
    assert pieces.keys() == again.keys()
    assert b"Oslo" in b"".join(pieces.values())
    assert b"secret" not in b"".join(pieces.values())


def test_errors_keep_their_class_their_problem_and_their_message():
    refused = outcome(read, Job(), Trial(load("kmeans"), "kmeans", {"k": 999}), None)
    for error in refused, PartError("No rows.", NO_ROWS), InputError("Nameless."):
        arrived = plain.loads(plain.dumps(error))
        assert (type(arrived), str(arrived)) == (type(error), str(error))
        assert arrived.problem is error.problem
