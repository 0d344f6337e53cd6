import contextlib
import io
import json
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import clusterdeck as cd
from clusterdeck.engine.analysis import Analysis, archive, source
from clusterdeck.engine.analysis import analysis as analyses
from clusterdeck.engine.explanation.naming import Naming
from clusterdeck.engine.reading.archives import AN_ANALYSIS
from clusterdeck.engine.recipe import Recipe
from tests.engine.analyses import from_bytes, people, reopened

ROWS = people(60)
FROZEN = Path(__file__).with_name("frozen")
BASKETS = [["a", "b"], ["a", "b", "c"], ["a", "c"], ["b", "secret"], ["a", "b"]]


def refusal(work):
    with pytest.raises(cd.InputError) as caught:
        work()
    return caught.value.problem


def members(raw):
    with zipfile.ZipFile(io.BytesIO(raw)) as packed:
        return {name: packed.read(name) for name in packed.namelist()}


def zipped(parts):
    with zipfile.ZipFile(out := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as packed:
        for name, content in parts.items():
            packed.writestr(name, content)
    return out.getvalue()


def saved_bytes(*results, **options):
    Analysis(*results, **options).write(out := io.BytesIO())
    return out.getvalue()


@pytest.fixture
def file(tmp_path):
    ROWS.assign(id=[f"person-{n}" for n in range(60)]).to_csv(tmp_path / "rows.csv", index=False)
    return tmp_path / "rows.csv"


@pytest.fixture(scope="module")
def samples():
    data = cd.load(ROWS)
    results = [data.run(method, k=3) for method in ("gmm", "kmedoids", "kprototypes")]
    results.append(data.run("pca").cluster("dbscan"))
    return [saved_bytes(each, data.run("rules", minsup=0.3)) for each in results]


def test_several_results_replay_from_the_file_s_path(file, tmp_path):
    data = cd.load(file, scale="robust")
    clusters, rules = data.run("pca").cluster("kmeans", k=3), data.run("rules", minsup=0.2)
    naming = Naming.of({1: "Few"}, notes={1: "why"})
    Analysis(clusters, data.run("mds"), rules, naming=naming).save(tmp_path / "a.cdeck")
    saved = cd.open_analysis(tmp_path / "a.cdeck")
    pd.testing.assert_frame_equal(saved.patterns(), rules.to_frame(), check_dtype=False)
    again = saved.replay()
    assert again.reproduced
    assert [each.method for each in again.results] == ["kmeans", "mds", "rules"]
    assert (again.segments.names[1], again.segments.notes) == ("Few", {1: "why"})


def test_a_reshaped_log_and_added_groups_replay(tmp_path):
    cases = cd.load(
        [list("aabca"), list("abbc"), list("cab")], kind="sequences", repeats="collapse"
    )
    assert reopened(cases.run("sequences", minsup=0.6), rows=True).replay()
    data = cd.load(ROWS)
    clusters = data.run("kmeans", k=3)
    rules = data.with_groups(clusters).run("rules", minsup=0.2)
    assert reopened(clusters, rules).replay(ROWS)


def test_groups_that_shadow_a_column_of_the_file_are_saved():
    data = cd.load(ROWS.assign(cluster=["a", "b"] * 30))
    grouped = data.with_groups(["x"] * 20 + ["y"] * 40)
    for by in "cluster", "cluster (in the file)":
        assert reopened(grouped.run("contrasts", by=by, minsup=0.2), rows=True).replay()


@pytest.mark.parametrize(
    ("method", "change"),
    [("kmeans", {"k": 4}), ("mds", {"dimensions": 1}), ("rules", {"minconf": 0.99})],
)
def test_replay_notices_another_result(method, change):
    parts = members(saved_bytes(cd.load(ROWS).run(method)))
    manifest = json.loads(parts["analysis.json"])
    assert from_bytes(zipped(parts)).replay(ROWS)
    manifest["findings"][0]["setting"]["params"] |= change
    assert not from_bytes(zipped(parts | {"analysis.json": json.dumps(manifest)})).replay(ROWS)


def test_data_that_has_moved_is_found_beside_it_or_given_and_other_data_is_refused(file, tmp_path):
    (other := tmp_path / "other").mkdir()
    Analysis(cd.load(file).run("kmeans", k=3)).save(other / "a.cdeck")
    saved = cd.open_analysis(other / "a.cdeck")
    moved = file.rename(other / file.name)
    assert saved.replay()
    renamed = moved.rename(tmp_path / "renamed.csv")
    assert refusal(saved.replay) is source.NO_DATA
    assert saved.replay(renamed)
    assert saved.replay(ROWS.iloc[:, ::-1])
    ROWS.assign(age=ROWS["age"].mask(ROWS.index == 7, 1.0)).to_csv(file, index=False)
    assert refusal(saved.replay) is source.OTHER_DATA


@pytest.mark.parametrize(
    ("given", "kind", "method"),
    [
        (ROWS.set_axis([f"r{n}" for n in range(60)]).assign(odd=[1, "a"] * 30), None, "kmeans"),
        (ROWS.iloc[:, :3].to_numpy(), None, "gmm"),
        (ROWS.to_csv(sep=";", index=False), None, "kmodes"),
        (pd.DataFrame({"source": [*"aabdde"], "target": [*"bccefh"]}), "graph", "communities"),
        (BASKETS, "baskets", "rules"),
        ([["a", ["b", "c"]], ["a", "b"], ["c", "a", "b"]], "sequences", "sequences"),
    ],
)
def test_included_rows_replay_anywhere(given, kind, method):
    result = cd.load(given, kind=kind).run(method)
    assert refusal(reopened(result).replay) is source.NO_DATA
    saved = reopened(result, rows=True)
    assert saved.contents.includes_rows
    assert saved.replay()


def test_the_rows_that_are_kept_for_assigning_replay_too(tmp_path, caplog):
    said = Analysis(cd.load(ROWS).run("dbscan", metric="gower")).save(tmp_path / "a.cdeck")
    assert said.includes_rows
    assert "includes 60 rows" in caplog.text
    assert cd.open_analysis(tmp_path / "a.cdeck").replay()


@pytest.mark.parametrize("method", ["kmeans", "gmm", "kprototypes", "som", "kmedoids", "spectral"])
def test_it_holds_rows_exactly_when_it_says_so(file, method):
    data = cd.load(file, scale="none")
    raw = saved_bytes(data.run(method, k=3), data.run("pca"))
    whole = b"".join(members(raw).values())
    assert b"person-" not in whole
    found = [row.tobytes() in whole for row in np.ascontiguousarray(data.features.iloc[:, :3])]
    assert (
        any(found) == from_bytes(raw).contents.includes_rows == (method in ("kmedoids", "spectral"))
    )


def test_a_cluster_of_one_is_a_row_and_a_lone_basket_is_left_out():
    lonely = ROWS.assign(age=ROWS["age"].mask(ROWS.index == 0, 900))
    assert reopened(cd.load(lonely).run("kmeans", k=4)).contents.includes_rows
    raw = saved_bytes(cd.load(BASKETS, kind="baskets").run("itemsets", minsup=0.1))
    assert b"secret" not in members(raw)["analysis.json"]


def test_it_says_when_quantiles_or_a_spread_give_values_away():
    said = Analysis(cd.load(ROWS, quantile=["spend"]).run("kmeans", k=3)).contents
    assert said.includes_rows
    assert "values of spend" in said.text
    pair = pd.concat([people(60, mixed=False), people(2, 1, mixed=False) + 90], ignore_index=True)
    mixture = cd.load(pair).run("gmm", k=2, covariance="tied")
    assert "includes 2 rows" in Analysis(mixture).contents.text
    assert not Analysis(cd.load(pair).run("kmeans", k=2)).contents.includes_rows


def test_a_clustering_does_not_take_along_the_levels_of_other_columns():
    data = cd.load(ROWS.assign(label=["secret", "other"] * 30))
    assert b"secret" not in members(saved_bytes(data.run("kmeans", k=3)))["analysis.json"]


def test_what_cannot_be_saved_is_refused_and_leaves_the_old_file(file, tmp_path):
    result, target = cd.load(file).run("kmeans", k=3), tmp_path / "a.cdeck"
    analysis = Analysis(result)
    analysis.save(target)
    before = target.read_bytes()
    assert refusal(lambda: analysis.save(file)) is analyses.OVER_DATA
    file.write_text("x,y\n1,2\n3,5\n")
    assert refusal(lambda: analysis.save(target, rows=True)) is source.CANNOT_INCLUDE
    assert (target.read_bytes(), len(list(tmp_path.iterdir()))) == (before, 2)
    assert refusal(lambda: Analysis(result, cd.load(ROWS).run("pca"))) is analyses.OTHER_DATA_SETS
    assert refusal(lambda: Analysis(ROWS)) is analyses.NOT_A_RESULT
    assert refusal(lambda: cd.load(target)) is AN_ANALYSIS


def test_files_of_other_kinds_are_named_as_such(samples, monkeypatch):
    parts = members(samples[0])
    newer = json.loads(parts["analysis.json"]) | {"version": 2, "more": 1}
    np.save(pickled := io.BytesIO(), np.array([{}]), allow_pickle=True)
    cases = {
        b"x,y\n1,2\n": archive.NOT_AN_ANALYSIS,
        zipped({"a.csv": "x"}): archive.NOT_AN_ANALYSIS,
        samples[0][:-200]: archive.DAMAGED_ANALYSIS,
        zipped(parts | {"arrays/0.npy": pickled.getvalue()}): archive.DAMAGED_ANALYSIS,
        zipped(parts | {"analysis.json": "[" * 100_000}): archive.DAMAGED_ANALYSIS,
        zipped(parts | {"analysis.json": json.dumps(newer)}): archive.NEWER_ANALYSIS,
    }
    for raw, problem in cases.items():
        assert refusal(lambda raw=raw: from_bytes(raw)) is problem
    monkeypatch.setattr(archive.limits, "MAX_BYTES", 10**6)
    bomb = zipped(parts | {"data": bytes(10**6)})
    assert refusal(lambda: from_bytes(bomb)) is archive.TOO_LARGE_ANALYSIS


def places(value, path=()):
    yield path
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(min(len(value), 2)):
            yield from places(value[key], (*path, key))


def use(raw):
    """Whatever opens must work, or else say what is wrong."""
    with contextlib.suppress(cd.InputError):
        saved = from_bytes(raw)
        json.dumps(saved.describe())
        for work in saved.patterns, lambda: saved.replay(ROWS):
            with contextlib.suppress(cd.InputError):
                work()
        found = saved.assign(ROWS)
        assert len(found.to_frame()) == len(found.distances) == found.counts()["rows"].sum()


ODD_VALUES = [None, -1, 0, 10**30, 1e300, "", "x", "arrays/1.npy", [], [[]], {}, {"a": 1}, True]


@settings(max_examples=120)
@given(st.randoms(use_true_random=True))
def test_damage_of_any_kind_gives_a_message_or_still_works(samples, random):
    raw = random.choice(samples)
    parts, how = members(raw), random.random()
    if how < 0.2:
        at = random.randrange(len(raw))
        return use(raw[:at] + random.randbytes(2) + raw[at + random.randrange(4) :])
    if how < 0.5:
        name = random.choice([name for name in parts if name.endswith(".npy")])
        old = np.load(io.BytesIO(parts[name]))
        odd = [old[:-1], old[..., :-1], old[:0], old.T, old * 0, np.flip(old), old.astype("f4")]
        if old.dtype.kind in "if":
            odd += [-old, old + 9, old * 10**8, old - 10**9]
        np.save(out := io.BytesIO(), random.choice(odd))
        return use(zipped(parts | {name: out.getvalue()}))
    holder = manifest = json.loads(parts["analysis.json"])
    *path, last = random.choice(list(places(manifest))[1:])
    for key in path:
        holder = holder[key]
    holder[last] = random.choice(ODD_VALUES)
    if random.random() < 0.2:
        del holder[last]
    return use(zipped(parts | {"analysis.json": json.dumps(manifest)}))


@pytest.mark.parametrize("method", ["kmeans", "gmm", "dbscan", "kmedoids", "hierarchical"])
def test_files_of_version_1_go_on_opening_and_labelling_alike(method):
    """These files were written once, by the first release. Never write them again."""
    saved, new = cd.open_analysis(FROZEN / f"{method}.cdeck"), pd.read_csv(FROZEN / "new.csv")
    found = saved.assign(new)
    assert (found.labels == new[method]).all()
    assert (found.fits_none == new[f"{method}_fits_none"]).all()
    assert saved.names[0] == "Regulars"
    assert len(saved.patterns()) > 0
    assert (saved.assign(saved.data().source_frame).labels == saved.labels).all()


def test_the_defaults_that_files_of_version_1_leave_out_are_unchanged():
    """Another default needs a new version, whose reader fills in the old one."""
    then = {"impute": "median", "clip_share": 0.01, "max_levels": 20, "text_dimensions": 20}
    then |= {"per_step": "all", "cancellations": "net", "case_columns": "counts", "repeats": "keep"}
    then |= {"bins": 4, "bin_by": "count", "rare_below": 0, "drop_above": 1, "directed": "false"}
    assert Recipe.of(**then).settings == {}
