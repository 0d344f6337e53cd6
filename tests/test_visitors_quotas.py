"""The room that visitors may take on a shared server, and the command that lists it."""

import io
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from clusterdeck.cli import main
from clusterdeck.engine.problems import InputError
from clusterdeck.engine.reading.origin import home
from clusterdeck.engine.store import Quota, Store, folders, room, shelves
from tests.visiting import on_disk, points

POINTS = points()


def test_at_the_quota_a_visitor_is_refused_clearly_and_still_steps_and_deletes(serve):
    owner, ann, bob = serve(visitor_room="20kB")
    data = ann.upload(POINTS)
    selection = ann.select(data)[1]["url:"]["selection"]
    ann.upload(POINTS, "again.csv")
    full = "you use 16.4 kB of your 20 kB"
    assert full in ann.send(points(seed=1))["error"]
    assert full in ann.get("room", bytes=1).json["error"]
    assert full in ann.draw("data", data=data, scale="none")[0]
    assert full in ann.draw("analysis", data=data, saving="k=2")[0]
    refusal, parts = ann.draw("cluster", data=data, k="2", lasso="99_-99_0_-99_0_99_99_99")
    assert (full in refusal, parts["url:"]["lasso"]) == (True, None)
    for k in "34":
        assert ann.address("cluster", data=data, k=k, selection=selection)
    assert bob.upload(POINTS)
    assert owner.upload(points(2000))
    ann.delete("selections")
    refusal, parts = ann.draw("cluster", data=data, selection=selection)
    assert refusal == shelves.NO_SUCH_TEXT.template
    assert 'data-sets="selection"' in parts["html:way-out"]
    assert ann.address("data", data=data, scale="none")


@pytest.mark.parametrize(
    ("flags", "words", "is_for_all"),
    [
        ({"visitor_items": "2"}, "You have 2 files", False),
        ({"total_room": "10kB"}, "at the limit of 10 kB", True),
    ],
)
def test_items_are_counted_and_a_new_cookie_gains_no_room(serve, flags, words, is_for_all):
    _, ann, bob = serve(**flags)
    ann.upload(POINTS)
    assert words in ann.send(b"1")["error"]
    assert ("error" in bob.send(b"1")) == is_for_all


def test_visitors_leave_room_on_the_disk(serve):
    owner, ann, _ = serve(keep_free="999999TB")
    assert "disk is too full" in ann.send(POINTS)["error"]
    assert not (home() / "visitors").exists()
    assert owner.upload(POINTS)


@pytest.mark.parametrize("declared_size", [100_000, 0])
@pytest.mark.parametrize("is_one_visitor", [True, False])
def test_parallel_uploads_never_pass_a_quota(tmp_path, declared_size, is_one_visitor):
    quota = Quota(350_000, 100, 10**9 if is_one_visitor else 350_000, 0)
    together = threading.Barrier(8)

    def send(number):
        store = Store(tmp_path, visitor=f"v{0 if is_one_visitor else number}", quota=quota)
        together.wait()
        try:
            return store.receive(io.BytesIO(bytes([number]) * 100_000), declared_size) and None
        except InputError as error:
            return error.problem

    refusals = list(ThreadPoolExecutor(8).map(send, range(8)))
    assert set(refusals) - {None} == {room.OVER_BYTES if is_one_visitor else room.SERVER_FULL}
    assert bool(declared_size) <= refusals.count(None) == len(on_disk(tmp_path)) <= 3


def test_small_writes_seldom_count_the_others_and_still_stop_at_the_total(tmp_path, monkeypatch):
    counts = []
    monkeypatch.setattr(
        room, "visitor_folders", lambda at: counts.append(at) or folders.visitor_folders(at)
    )
    quota = Quota(10**9, 999, 5 * 10**6, 0)
    ann, bob = (Store(tmp_path, visitor=name, quota=quota) for name in ("ann", "bob"))
    for number in range(10):
        ann.save_text(str(number))
    assert len(counts) == 1
    bob.receive_bytes(bytes(quota.total - 12 * 4096))
    for text in "ab":
        ann.save_text(text)
    with pytest.raises(InputError) as refusal:
        ann.save_text("c")
    assert refusal.value.problem is room.SERVER_FULL


def test_an_upload_that_cannot_fit_is_refused_unread(tmp_path):
    store, stream = (
        Store(tmp_path, visitor="v", quota=Quota(10**4, 9, 10**9, 0)),
        io.BytesIO(POINTS),
    )
    with pytest.raises(InputError, match="no room for 1 MB"):
        store.receive(stream, 10**6)
    assert stream.tell() == 0


def test_the_command_lists_visitors_and_removes_them_once_confirmed(capsys):
    own = Store.default()
    ann, bob = (replace(own, visitor=name) for name in ("ann", "bob"))
    for store, size in (own, 10), (ann, 50_000), (bob, 2_000_000):
        store.receive_bytes(bytes(size))
    assert main(["stored"]) == 0
    lines = [line.split()[:4] for line in capsys.readouterr().out.splitlines()[2:]]
    assert lines == [
        [bob.space, "2", "MB", "1"],
        [ann.space, "50", "kB", "1"],
        ["you", "4.1", "kB", "1"],
    ]
    for words in ["--remove-visitors"], ["--remove", ann.space, "..", "--yes"]:
        assert main(["stored", *words]) == 2
    assert len(on_disk()) == 3
    main(["stored", "--remove", ann.space, "--yes"])
    assert folders.visitor_folders(home()) == [bob.folder]
    main(["stored", "--remove-visitors", "--yes"])
    assert list(on_disk().values()) == [bytes(10)]
