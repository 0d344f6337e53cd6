import io
import json
from urllib.parse import urlencode

import pytest

import clusterdeck as cd
from clusterdeck.engine.explanation.naming import Naming
from clusterdeck.engine.running.jobs import Job
from clusterdeck.engine.store import Store
from clusterdeck.pages import analysis, segments
from clusterdeck.pages.view import Screen, View
from tests.engine.analyses import people


class Recorder(Screen, dict):
    def put(self, kind, target, value):
        self[target or kind] = value


def drawn(store, data="penguins", **query):
    analysis.draw(View(query, data, store, Job(), screen=(screen := Recorder())))
    return screen


def reopened(store, screen):
    query = screen["analysis"]["views"]["segments"]
    return segments.segments(View(query, query["data"], store, Job()))


def test_a_demo_s_analysis_reopens_in_another_store_and_can_be_removed(tmp_path):
    own, other = Store(tmp_path / "own"), Store(tmp_path / "other")
    saved = drawn(own, saving=urlencode({"method": "gmm", "on": "map"}))["url"]["analysis"]
    screen = drawn(other, received=other.receive(io.BytesIO(own.get("analyses", saved))))
    labels = cd.open_analysis(own.find("analyses", saved)).labels
    assert (reopened(other, screen).labels == labels).all()
    assert cd.open_analysis(own.find("analyses", saved)).replay()
    saved = screen["url"]["analysis"]
    assert [each["id"] for each in other.listings()] == [saved]
    other.remove("analyses", saved)
    assert other.listings() == []
    with pytest.raises(cd.InputError, match="not stored here"):
        drawn(other, analysis=saved)


def test_the_path_in_an_analysis_is_not_opened_but_its_data_can_be_given(tmp_path):
    people().to_csv(path := tmp_path / "first.csv", index=False)
    result = cd.load(path, scale="minmax", only_rows="0-99").run("kmeans", k=4)
    cd.Analysis(result, naming=Naming.of({1: "Few"}, [0, 2])).write(out := io.BytesIO())
    store = Store.default()
    screen = drawn(store, received=store.receive(io.BytesIO(out.getvalue())))
    assert screen["analysis"]["views"] == {}

    saved = screen["url"]["analysis"]
    wrong = store.receive(io.BytesIO(people(seed=1).to_csv(index=False).encode()))
    assert "does not hold the rows" in drawn(store, analysis=saved, source=wrong)["holdings"]
    drawn(store, analysis=saved, source=store.receive(io.BytesIO(path.read_bytes())))
    found = reopened(store, drawn(store, analysis=saved))
    assert (found.result.labels == result.labels).all()
    assert (found.names[1], found.naming.merges) == ("Few", ((0, 2),))


def test_a_name_that_was_typed_just_before_saving_is_saved():
    store = Store.default()
    shown = segments.segments(View({}, "penguins", store, Job()))
    edit = {"does": "name", "group": 0, "value": "Late", "made_for": shown.naming.made_for}
    screen = drawn(store, saving=urlencode({"edits": json.dumps([edit])}))
    assert cd.open_analysis(store.find("analyses", screen["url"]["analysis"])).names[0] == "Late"
    assert reopened(store, screen).names[0] == "Late"
