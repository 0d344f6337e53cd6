"""Stored data on a shared server: whose it is, what a link gives, and deletion."""

import contextlib
import hashlib
import io
import json
import os
import re
import shutil
import zipfile
from pathlib import Path

import numpy as np

import clusterdeck as cd
from clusterdeck.engine.problems import InputError
from clusterdeck.engine.reading.origin import home
from clusterdeck.engine.recipe import Recipe
from clusterdeck.engine.recipe.setting import declared
from clusterdeck.engine.running.jobs import Job
from clusterdeck.engine.store import Store, folders, shelves
from clusterdeck.pages.analysis.panel import HOLDS_ROWS
from clusterdeck.pages.catalog import PAGES
from tests.visiting import on_disk, points

POINTS = points()
GONE = shelves.NO_SUCH_DATA.template
NAMING = {
    "data": ("data", "file", "recipe"),
    "analysis": ("analysis", "received", "source", "new_file"),
    "map": ("place", "new_file"),
}
OLD_STORE = Path(__file__).with_name("old_store")
OLD = {"data": "ae908c3f819f6aa20dfb", "selection": "*3e9217287a0808ded69b"}
OLD_FILE, OLD_ANALYSIS = "3c8432aed1ad1737dc5a", "2bd9f2c73a3a200b6e72"


def members(content):
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def test_a_link_lets_another_see_and_work_on_but_not_list_change_or_delete(serve):
    owner, ann, bob = serve()
    data = ann.upload(POINTS)
    selection = ann.select(data)[1]["url:"]["selection"]
    saved, waiting = ann.save(data)["analysis"], ann.send(points(seed=1))["file"]
    hers, before = ann.items(), on_disk()
    assert [each["kind"] for each in hers] == ["files", "analyses", "waiting", "selections"]

    assert bob.address("cluster", data=data, k="2", selection=selection)
    assert bob.items() == owner.items() == bob.get("analyses").json == []
    changed = bob.address("data", data=data, scale="minmax")["data"]
    assert [each["id"] for each in bob.items()] == [changed] != [data]
    bob.address("data", file=waiting, name="taken.csv")
    bob.draw("analysis", received=waiting)
    named = {"files": hers[0]["id"], "datasets": data, "analyses": saved, "waiting": waiting}
    for other in bob, owner:
        for kind, name in (named | {"selections": selection[1:]}).items():
            assert "Only whoever stored" in other.delete(kind, name).json["error"]
        assert other.delete("selections").status_code == other.delete().status_code == 200
    assert (ann.items(), on_disk()) == (hers, before)


def test_whoever_copies_a_link_is_told_which_files_it_gives(serve):
    _, ann, _ = serve()
    data = ann.upload(POINTS)
    saved = ann.save(data)
    with_rows = ann.send(ann.get("analysis/download", **saved, rows="all").data)["file"]

    def gives(**query):
        return ann.client.post("/api/link", json={"page": "", "query": query}).json["gives"]

    whole = "every row and column of points.csv"
    assert whole in gives(data=data, selection="0,1")
    assert whole in gives(data="penguins", mapping=f"method=pca&place={data}")
    assert whole in gives(**ann.address("analysis", received=with_rows))
    assert "extremes" in gives(**saved)
    assert "every row" not in gives(**saved)
    assert "of new.csv" in gives(**saved, new_file=with_rows, new_name="new.csv")
    assert gives(data="penguins") == gives(data="deleted") == ""


def test_a_file_that_is_being_labelled_outlasts_being_tried_as_the_data(serve):
    _, ann, bob = serve()
    link, file = ann.save(ann.upload(POINTS)), bob.send(points(seed=1))["file"]
    query = bob.address("analysis", **link, new_file=file, source=file)
    assert bob.get("analysis/download", **query).text.count("\n") == 201


def test_sweeping_and_deleting_leave_what_the_store_did_not_write(serve):
    for kind in folders.PARTIAL, *folders.KINDS:
        (home() / kind).mkdir(parents=True)
        (home() / kind / "thesis.json").write_text("mine")
        os.utime(home() / kind / "thesis.json", (0, 0))
    before = on_disk()
    owner, _, _ = serve()
    owner.save(owner.upload(POINTS))
    owner.delete()
    assert on_disk().keys() ^ before.keys() == {home() / "secret"}


def test_the_same_file_of_two_visitors_shares_no_id_no_result_and_no_fate(serve):
    _, ann, bob = serve()
    hers = ann.upload(POINTS)
    file, digest = ann.items()[0]["id"], hashlib.sha256(POINTS).hexdigest()
    for guess in digest[:20], digest[:32], file[:12] + digest[:32], file[:-1]:
        assert bob.draw("data", file=guess, name="a.csv")[0]
    his = bob.upload(POINTS)
    assert ann.upload(POINTS) == hers
    assert not {hers[-12:], file[-12:]} & {his[-12:], bob.items()[0]["id"][-12:]}
    assert (
        len({Store.default().open(Job(), name).take("features").key for name in (hers, his)}) == 2
    )
    ann.delete("files", file)
    assert bob.address("cluster", data=his, k="2")
    assert ann.upload(POINTS) != hers
    assert bob.draw("cluster", data=hers)[0] == GONE


def test_deleted_data_is_explained_on_every_page_and_route_though_it_is_cached(serve):
    _, ann, bob = serve()
    data = ann.upload(POINTS)
    derived, saved = bob.address("data", data=data, scale="none")["data"], ann.save(data)
    labelling = saved | {"new_file": ann.send(points(seed=2))["file"]}
    assert ann.get("analysis/download", **labelling).status_code == 200
    for name in data, derived:
        bob.address("cluster", data=name, k="2")
        assert bob.get("cluster/download", data=name, k=2).status_code == 200
    ann.delete("files", ann.items()[0]["id"])
    ann.delete("waiting", labelling["new_file"])

    last = bob.client.post("/api/collect", json=bob.ticket).json
    assert (last["state"], last["parts"]) == ("lost", [])
    for name in data, derived:
        for page in PAGES.keys() - {"analysis", "learn"}:
            refusal, parts = bob.draw(page, data=name, k="2")
            assert (refusal, page == "data" or "html:way-out" in parts) == (GONE, True), page
            ask = {"query": {"data": name, "k": "2"}, "stop": 5, "at": (0.3, 0.5)}
            answers = [bob.client.post(f"/api/{page}/{to}", json=ask) for to in ("rows", "hover")]
            answers += [
                bob.get(f"{page}/{to}", data=name) for to in ("download", "script", "report")
            ]
            for answer in (each for each in answers if each.status_code != 404):
                assert answer.json in ({"error": GONE}, []) or "no result" in answer.text, page
    assert GONE in ann.get("analysis/download", **labelling).json["error"]
    assert ann.draw("analysis", **saved)[1]["analysis:"]["data"] is None
    ann.delete()
    assert bob.draw("analysis", **saved)[0] == shelves.NO_SUCH_ANALYSIS.template
    assert not on_disk(home() / "visitors" / data[:12])


def test_the_file_of_the_command_line_is_open_to_all_until_its_owner_deletes_it(serve, tmp_path):
    (path := tmp_path / "class.csv").write_bytes(POINTS)
    owner, ann, _ = serve(path, visitor_room="1")
    assert ann.address("cluster")["data"] == owner.items()[0]["recipes"][0]["id"]
    owner.delete()
    assert ann.draw("data")[0] == GONE
    assert owner.upload(POINTS)
    assert ann.client.get("/").headers["Location"] == "/data"


def test_an_analysis_without_rows_leads_only_its_owner_to_them(serve, tmp_path):
    _, ann, bob = serve()
    data = ann.upload(POINTS)
    selection = ann.select(data)[1]["url:"]["selection"]
    link = ann.save(data, selection=selection)
    assert link.keys() == {"analysis"}
    views = ann.draw("analysis", **link)[1]["analysis:"]["views"]
    assert (views["segments"]["data"], views["segments"]["selection"]) == (data, selection)

    parts, content = bob.draw("analysis", **link)[1], bob.get("analysis/download", **link).data
    assert parts["analysis:"] == {"data": None, "views": {}}
    told = json.dumps(parts) + members(content)["analysis.json"].decode()
    for secret in data, ann.items()[0]["id"], selection[1:]:
        assert secret[12:32] not in told
    for route, more in ("download", {"rows": "all"}), ("script", {}), ("report", {}):
        assert "not stored here" in bob.get(f"analysis/{route}", **link, **more).json["error"]
    dropped = bob.draw("analysis", received=bob.send(content)["file"])[1]
    assert dropped["analysis:"]["data"] is None

    own = bob.address("analysis", **link, source=bob.send(POINTS)["file"])
    assert own != link
    view = bob.draw("analysis", **own)[1]["analysis:"]["views"]["segments"]
    ann.delete()
    assert bob.address("segments", **view)["selection"].startswith("*")


def test_such_an_analysis_holds_no_cell_but_each_column_s_extremes_and_median(serve):
    _, ann, bob = serve()
    data = ann.upload(POINTS + b"not measured,1.5\n")
    cells = np.loadtxt(io.BytesIO(POINTS), delimiter=",", skiprows=1)

    def cells_in(content):
        held = members(content)
        text = held.pop("analysis.json").decode()
        assert "not measured" not in text
        numbers = [np.array(re.findall(r"-?\d+\.\d+", text), float)]
        numbers += [np.load(io.BytesIO(array)).ravel() for array in held.values()]
        return set(cells[np.isin(cells, np.concatenate(numbers))])

    assert "not measured" in json.dumps(ann.draw("data", data=data)[1]["html:notices"])
    data = ann.address("data", data=data, scale="none")["data"]
    summaries = {*cells.min(axis=0), *cells.max(axis=0), np.median([*cells[:, 1], 1.5])}
    assert cells_in(bob.get("analysis/download", **ann.save(data)).data) <= summaries
    by_rows = ann.save(data, method="hierarchical")
    assert len(cells_in(ann.get("analysis/download", **by_rows).data)) == cells.size
    assert bob.get("analysis/download", **by_rows).json["error"] == HOLDS_ROWS.template


def test_an_old_store_opens_whole_and_for_others_once_its_owner_hands_a_link_out(serve):
    shutil.copytree(OLD_STORE, home())
    before, store = on_disk(), Store.default()
    assert store.open(Job(), OLD["data"]).recipe.scale == "minmax"
    assert store.text(OLD["selection"][1:]).startswith("0,2,4")
    assert cd.open_analysis(home() / "analyses" / OLD_ANALYSIS).replay().reproduced

    owner, ann, _ = serve()
    old_links = [("cluster", OLD), ("analysis", {"analysis": OLD_ANALYSIS})]
    for page, query in [*old_links, ("data", {"file": OLD_FILE}), ("map", {"data": "0" * 20})]:
        for ending in "", "0" * 20:
            guess = {name: text + ending for name, text in query.items()}
            assert shelves.NOT_HANDED_OUT.template in ann.draw(page, **guess)[0]
    view, analysis = (owner.address(page, **query) for page, query in old_links)
    assert "20 rows" in json.dumps(ann.draw("segments", **view))
    assert ann.address("data", data=view["data"], scale="none")
    assert ann.draw("analysis", **analysis)[1]["analysis:"]["data"] is None
    assert (
        b"clusterdeck-old"
        not in members(ann.get("analysis/download", **analysis).data)["analysis.json"]
    )
    reopened = owner.draw("analysis", **analysis)[1]["analysis:"]["views"]["segments"]
    assert "20 rows" in json.dumps(ann.draw("segments", **reopened))
    assert before.items() <= on_disk().items()

    file = owner.items()[0]
    assert (file["name"], len(file["recipes"])) == ("points.csv", 2)
    owner.delete("files", file["id"])
    assert ann.draw("cluster", **view)[0] == GONE


def test_no_input_reaches_a_file_of_the_server_and_no_answer_names_a_path(serve, tmp_path):
    (bait := tmp_path / "bait.csv").write_text("item,group\nBAIT,1\nBAIT2,2\nBAIT3,5\n")
    _, ann, _ = serve()
    data = ann.upload(POINTS)
    saved = ann.save(data)
    answers = [ann.get(f"cluster/{to}", data=data, k=2).text for to in ("script", "report")]
    held = members(ann.get("analysis/download", **saved).data)
    answers += [held["analysis.json"].decode(), ann.get("data/download", data=data).text]
    answers += [ann.get("stored").text, ann.get("analysis/script", **saved).text]
    assert not any(str(tmp_path) in answer or data[:12] + "/" in answer for answer in answers)

    for path in str(bait), "../../../../bait.csv":
        for page, names in NAMING.items():
            answers += [ann.draw(page, **saved | {"data": data, name: path}) for name in names]
        steps = [{name: path} for name in ("recipe", "like", "hierarchy")]
        steps += [{"set": {name: path}} for name in ("hierarchy", "fitted", "saved_items", "sheet")]
        answers += [ann.draw("data", data=data, edit=json.dumps([step])) for step in steps]
        for name in declared(Recipe):
            with contextlib.suppress(InputError):
                answers.append(repr(Recipe.of(**{name: path})))
        assert ann.delete("files", path).status_code >= 400

        record = json.loads(held["analysis.json"])
        record["source"] |= {"path": path, "name": path, "data_id": path, "demo": path}
        with zipfile.ZipFile(out := io.BytesIO(), "w") as archive:
            for name, content in (held | {"analysis.json": json.dumps(record), path: b""}).items():
                archive.writestr(name, content)
        refusal, parts = ann.draw("analysis", received=ann.send(out.getvalue())["file"])
        assert (refusal, parts["analysis:"]["data"]) == ("", None)
    assert "BAIT" not in json.dumps(answers)
    assert str(home()) not in json.dumps(answers)
    assert bait.read_text().startswith("item")
