import gzip
import io
import json
import os
import tracemalloc
from dataclasses import replace

import pytest

from clusterdeck.engine import dataset
from clusterdeck.engine.problems import InputError
from clusterdeck.engine.reading import limits
from clusterdeck.engine.recipe import Recipe
from clusterdeck.engine.running.jobs import Job
from clusterdeck.engine.store import Entry, Store, entries, shelves

CONTENT = b"id,x,y\n007,1.5,2\n008,3,5\n009,9,1\n"
FORMAT_1 = """{"format": 1, "name": "a.csv", "recipe": {"kind": "table", "columns": ["x"],
 "ignore": [], "labels": [], "log": [], "scale": "none", "basket": null, "item": null,
 "case": null, "event": null, "time": null, "per_step": "all", "top_by": null,
 "date_order": null}, "file": "0123456789abcdef0123", "demo": null}"""


@pytest.fixture
def store():
    return Store.default()


def add(store, content, name="a.csv", job=None):
    return store.save(job or Job(), Entry(name, Recipe(), store.receive(io.BytesIO(content))))


def stored_files(store):
    return [path for path in store.home.rglob("*") if path.is_file()]


def test_an_upload_is_kept_as_it_came_and_opens_without_the_cache(store):
    packed = gzip.compress(CONTENT)
    data_id = add(store, packed, "a.csv.gz")
    assert add(store, packed, "a.csv.gz") == data_id
    assert [path.read_bytes() for path in (store.home / "files").iterdir()] == [packed]
    assert Store(store.home).open(Job(), data_id).frame["id"].tolist() == ["007", "008", "009"]


def test_a_new_recipe_leaves_the_old_link_as_it_was(store):
    first = add(store, CONTENT)
    second = store.save(Job(), replace(store.entry(first), recipe=Recipe(columns=("y",))))
    assert store.open(Job(), first).take("features").names == ("x", "y")
    assert store.open(Job(), second).take("features").names == ("y",)


def test_format_1_opens_and_a_newer_one_is_refused(store):
    name = "0123456789abcdef0123"
    for folder in "files", "datasets":
        (store.home / folder).mkdir(parents=True)
    (store.home / "files" / name).write_bytes(CONTENT)
    path = store.home / "datasets" / f"{name}.json"
    path.write_text(FORMAT_1)
    assert store.open(Job(), name).take("features").values.ravel().tolist() == [1.5, 3, 9]
    path.write_text(json.dumps(json.loads(FORMAT_1) | {"format": entries.FORMAT + 1}))
    with pytest.raises(InputError) as caught:
        store.open(Job(), name)
    assert caught.value.problem is entries.NEWER_FORMAT


def test_a_bad_or_broken_off_upload_leaves_nothing(store, tmp_path):
    class Breaks(io.BytesIO):
        def read(self, size):
            return super().read(size) or 1 / 0

    (tmp_path / "a.csv").touch()
    with pytest.raises(InputError, match="empty"):
        store.add_file(Job(), tmp_path / "a.csv", Recipe())
    with pytest.raises(ZeroDivisionError):
        store.receive(Breaks(CONTENT))
    assert stored_files(store) == []


def test_a_file_past_the_limit_is_refused_before_it_is_copied(store, tmp_path):
    path = tmp_path / "huge.csv"
    with path.open("wb") as sparse:
        sparse.truncate(limits.MAX_BYTES + 1)
    with pytest.raises(InputError):
        store.add_file(Job(), path, Recipe())
    assert not store.home.exists()


def test_an_id_is_never_a_path(store):
    data_id = add(store, CONTENT)
    for text in f"../datasets/{data_id}", "0" * 20, "\0":
        with pytest.raises(InputError) as caught:
            store.open(Job(), text)
        assert caught.value.problem is shelves.NO_SUCH_DATA


def test_a_home_that_cannot_be_written_is_named(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(InputError, match="CLUSTERDECK_HOME"):
        add(Store(tmp_path / "file"), CONTENT)


def test_a_file_is_parsed_once_however_it_is_prepared(store, monkeypatch):
    calls, read, job = [], dataset.read, Job()
    monkeypatch.setattr(dataset, "read", lambda *given: calls.append(given) or read(*given))
    entry = store.entry(add(store, CONTENT, job=job))
    for recipe in Recipe(), Recipe(columns=("y",)), Recipe(kind="table", scale="none"):
        store.open(job, store.save(job, replace(entry, recipe=recipe)))
    assert len(calls) == 1


def test_a_link_keeps_its_kind_when_a_later_release_guesses_another(store):
    data_id = add(store, b"p,q\nred,big\nblue,small\nred,small\n")
    stored = json.loads(store.get("datasets", data_id))
    assert ["kind", "table"] in stored["guessed"]
    data_id = store.put(
        "datasets", json.dumps(stored | {"guessed": [["kind", "baskets"]]}).encode()
    )
    assert store.open(Job(), data_id).kind == "baskets"


def test_a_file_that_never_worked_waits_a_day(store):
    kept = add(store, CONTENT)
    old, recent = (store.receive(io.BytesIO(content)) for content in (b"old", b"recent"))
    for path in stored_files(store):
        if path.name != recent:
            os.utime(path, (0, 0))
    store.discard(store.receive(io.BytesIO(CONTENT)))
    assert [path.name for path in (store.home / "waiting").iterdir()] == [recent] != [old]
    assert len(store.open(Job(), kept)) == 3


def test_a_file_is_copied_in_pieces_and_a_stream_is_counted(store, tmp_path, monkeypatch):
    path = tmp_path / "large.csv"
    path.write_bytes(CONTENT * 2**19)
    monkeypatch.setattr(Store, "save", lambda *_: "")
    tracemalloc.start()
    store.add_file(Job(), path, Recipe())
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < path.stat().st_size / 4

    monkeypatch.setattr(limits, "MAX_BYTES", len(CONTENT) - 1)
    with pytest.raises(InputError) as caught:
        store.receive(io.BytesIO(CONTENT))
    assert caught.value.problem is limits.TOO_MANY_BYTES
    assert len(stored_files(store)) == 1


def test_a_demo_is_read_as_its_recipe_says(store):
    entry = store.entry("penguins")
    retyped = replace(entry, recipe=entry.recipe.changed(types={"year": "category"}))
    assert store.open(Job(), store.save(Job(), retyped)).columns[-1].type == "category"


def test_a_text_comes_back_by_its_id(store):
    assert store.text(store.save_text("1,2\r\nü")) == "1,2\r\nü"
    with pytest.raises(InputError) as caught:
        store.text("../selections")
    assert caught.value.problem is shelves.NO_SUCH_TEXT
