import gzip
import io
import json
from dataclasses import replace

import pytest

from clusterdeck.engine import store as storing
from clusterdeck.engine.jobs import Job
from clusterdeck.engine.problems import InputError
from clusterdeck.engine.reading.limits import MAX_BYTES
from clusterdeck.engine.recipe import Recipe
from clusterdeck.engine.store import Store

CONTENT = b"id,x,y\n007,1.5,2\n008,3,5\n009,9,1\n"


@pytest.fixture
def store():
    return Store.default()


def stored_files(store):
    return [path for path in store.home.rglob("*") if path.is_file()]


def test_an_upload_is_kept_as_it_came_and_opens_without_the_cache(store):
    packed = gzip.compress(CONTENT)
    data_id = store.add(Job(), io.BytesIO(packed), "a.csv.gz", Recipe())
    assert store.add(Job(), io.BytesIO(packed), "a.csv.gz", Recipe()) == data_id
    assert [path.read_bytes() for path in (store.home / "files").iterdir()] == [packed]
    assert Store(store.home).open(Job(), data_id).frame["id"].tolist() == ["007", "008", "009"]


def test_a_new_recipe_leaves_the_old_link_as_it_was(store):
    first = store.add(Job(), io.BytesIO(CONTENT), "a.csv", Recipe())
    second = store.save(Job(), replace(store.entry(first), recipe=Recipe(columns=("y",))))
    assert store.open(Job(), first).take("features").names == ("x", "y")
    assert store.open(Job(), second).take("features").names == ("y",)


def test_format_1_opens_and_a_newer_one_is_refused(store):
    name = "0123456789abcdef0123"
    for folder in "files", "datasets":
        (store.home / folder).mkdir(parents=True)
    (store.home / "files" / name).write_bytes(CONTENT)
    recipe = {"kind": "table", "columns": ["x"], "log": [], "scale": "none"}
    entry = {"format": 1, "name": "a.csv", "recipe": recipe, "file": name, "demo": None}
    path = store.home / "datasets" / f"{name}.json"
    path.write_text(json.dumps(entry))
    assert store.open(Job(), name).take("features").values.ravel().tolist() == [1.5, 3, 9]
    path.write_text(json.dumps(entry | {"format": storing.FORMAT + 1}))
    with pytest.raises(InputError) as caught:
        store.open(Job(), name)
    assert caught.value.problem is storing.NEWER_FORMAT


def test_a_bad_or_broken_off_upload_leaves_nothing(store):
    class Breaks(io.BytesIO):
        def read(self, size):
            return super().read(size) or 1 / 0

    with pytest.raises(InputError, match="empty"):
        store.add(Job(), io.BytesIO(), "a.csv", Recipe())
    with pytest.raises(ZeroDivisionError):
        store.add(Job(), Breaks(CONTENT), "a.csv", Recipe())
    assert stored_files(store) == []


def test_a_file_past_the_limit_is_refused_before_it_is_copied(store, tmp_path):
    path = tmp_path / "huge.csv"
    with path.open("wb") as sparse:
        sparse.truncate(MAX_BYTES + 1)
    with pytest.raises(InputError):
        store.add_file(Job(), path, Recipe())
    assert not store.home.exists()


def test_an_id_is_never_a_path(store):
    data_id = store.add(Job(), io.BytesIO(CONTENT), "a.csv", Recipe())
    for text in f"../datasets/{data_id}", "0" * 20, "\0":
        with pytest.raises(InputError) as caught:
            store.open(Job(), text)
        assert caught.value.problem is storing.NO_SUCH_DATA


def test_a_home_that_cannot_be_written_is_named(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(InputError, match="CLUSTERDECK_HOME"):
        Store(tmp_path / "file").add(Job(), io.BytesIO(CONTENT), "a.csv", Recipe())
