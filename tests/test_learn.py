"""Every lesson, drawn without a browser."""

import re
from html import unescape
from pathlib import Path
from urllib.parse import parse_qsl

import numpy as np
import pytest
from sklearn.cluster import KMeans
from sklearn.metrics import silhouette_score

from clusterdeck.engine import registry
from clusterdeck.engine.contract.params import declared
from clusterdeck.engine.lessons import drawing
from clusterdeck.engine.lessons.shapes import SHAPES, generate
from clusterdeck.engine.problems import InputError
from clusterdeck.engine.running.jobs import CancelledError, Job
from clusterdeck.engine.store import Store
from clusterdeck.pages import learn
from clusterdeck.pages.catalog import PAGES
from clusterdeck.pages.learn import lessons
from clusterdeck.pages.learn.contents import NAMES, find
from clusterdeck.pages.learn.layout import PANELS
from clusterdeck.pages.view import View
from tests.lesson_screen import Recorded, drawn

ON_A_SHEET = [name for name in NAMES if find(name).sheet]
LONGEST_CAPTION = 400
DEMO_FOR = {"a table": "penguins", "baskets": "retail-baskets", "sequences": "retail-journeys"}


@pytest.fixture
def draw(tmp_path):
    job = Job()
    return lambda lesson, **query: drawn(tmp_path, job, lesson=lesson, **query)


def words(markup):
    return unescape(re.sub("<[^>]+>", "", markup))


def caption(parts):
    text = words(parts["html:caption"])
    assert 20 < len(text) <= LONGEST_CAPTION
    assert not re.search(r"\b(nan|inf)\b", text)
    assert len(parts["lesson:"]["kinds"]) <= 1 + PANELS
    return text


def ends(draw, name, **query):
    """The captions of the first step, one in the middle and the last."""
    last = draw(name, step="end", **query)
    others = (draw(name, step=step, **query) for step in (0, last["lesson:"]["steps"] // 2))
    return [*map(caption, others), caption(last)]


def numbers(text):
    return [float(each.replace(",", "")) for each in re.findall(r"\d[\d,]*(?:\.\d+)?", text)]


def test_clearing_the_moons_to_draw_two_groups_leaves_k_at_two(draw):
    assert [draw("shapes", shape=s)["state:k"]["value"] for s in ("moons", "empty")] == [2, 2]


def test_every_file_is_listed_and_the_teachers_page_names_it():
    files = {path.stem for path in Path(lessons.__file__).parent.glob("[a-z]*.py")}
    assert files == set(NAMES)
    page = (Path(__file__).parents[1] / "docs/teaching.md").read_text("utf-8")
    assert [name for name in NAMES if f"| {find(name).title} | `{name}` |" not in page] == []


@pytest.mark.parametrize("name", NAMES)
def test_every_step_is_drawn_and_says_something_new(draw, name):
    steps = draw(name)["lesson:"]["steps"]
    shown = [draw(name, step=step) for step in range(steps)]
    assert [parts["lesson:"]["step"] for parts in shown] == list(range(steps))
    assert len({*map(caption, shown)}) == steps > 1
    assert draw(name, step="end") == draw(name, step=steps + 5) == shown[-1]


@pytest.mark.parametrize("name", NAMES)
def test_the_ends_of_each_control_are_drawn(draw, name):
    states = {part[6:]: state for part, state in draw(name).items() if part.startswith("state:")}
    for control, spec in declared(find(name).params_type).items():
        stops = states.get(control, {}).get("stops", [])
        for value in spec.choices or stops[:1] + stops[-1:]:
            ends(draw, name, **{control: value})


@pytest.mark.parametrize("name", ON_A_SHEET)
def test_every_shape_is_drawn(draw, name):
    for number, shape in enumerate(SHAPES):
        caption(draw(name, step="end", shape=shape, size=24, noise=number % 2))


@pytest.mark.parametrize("name", ON_A_SHEET)
def test_too_few_points_get_a_message_over_a_sheet_to_draw_on(draw, name):
    for points, count in ("", "none"), ("3_4", 1), ("~".join(["3_4"] * 40), 1):
        parts = draw(name, step=3, shape="empty", drawn=points)
        assert f"the sheet has {count}. Draw some more" in caption(parts)
        assert "sheet" in parts["figure:main-graph"]["layout"]["meta"]


@pytest.mark.parametrize("name", ON_A_SHEET)
def test_lines_copies_and_stray_clicks_are_survived(draw, name):
    few = generate("blobs", find(name).sheet.fewest, 0.3, 0)[0]
    level = np.column_stack([np.linspace(1, 11, 21), np.full(21, 4)])
    for points in few, np.repeat(few, 3, axis=0), level:
        ends(draw, name, drawn=drawing.spell(points), clicks="-50_900_3_3_3_3")


@pytest.mark.parametrize("name", NAMES)
def test_the_link_names_the_open_data_and_legal_parameters(draw, name):
    without = draw(name, step="end")["html:own-data"]
    assert 'href="data"' in without
    demo = next(demo for needs, demo in DEMO_FOR.items() if f"load {needs}" in without)
    href = re.search('href="([^"]+)', draw(name, step="end", data=demo)["html:own-data"])[1]
    page, _, query = unescape(href).partition("?")
    query = dict(parse_qsl(query))
    assert page in PAGES
    assert query["data"] == demo
    if "method" in query:
        params = registry.find(query["method"]).params
        for each in params.keys() & query.keys():
            params[each].parse(query[each])


def test_data_of_another_kind_or_deleted_data_leads_to_loading_a_file(draw):
    for data in "retail-baskets", "0" * 20:
        assert 'href="data"' in draw("kmeans_steps", data=data)["html:own-data"]


def test_the_file_of_the_command_line_counts_as_open(tmp_path):
    view = View({}, "retail-customers", Store(tmp_path), Job(), screen=Recorded())
    learn.draw(view)
    assert 'href="cluster?data=retail-customers' in view.screen["html:own-data"]


@pytest.mark.parametrize(
    ("now", "then"),
    [
        ({"lesson": "tsne_misleads"}, {"lesson": "tsne_misleads", "step": 1}),
        ({"lesson": "apriori", "step": "end"}, {"lesson": "lift"}),
    ],
)
def test_what_comes_next_is_computed_ahead(tmp_path, now, then):
    job = Job()
    cached_only = Job(job.cache, is_cancelled=lambda: True)
    drawn(tmp_path, job, **now)
    with pytest.raises(CancelledError):
        drawn(tmp_path, cached_only, **then)
    learn.draw(View(now, "penguins", Store(tmp_path), job))
    caption(drawn(tmp_path, cached_only, **then))


def test_a_long_drawing_travels_as_an_id_and_becomes_a_data_set(draw, tmp_path):
    points = generate("moons", 200, 0.3, 0)[0]
    url = draw("shapes", shape="empty", ink=drawing.spell(points))["url:"]
    assert url["ink"] is None
    assert len(url["drawn"]) < 50
    kept = draw("shapes", drawn=url["drawn"], keep=1, k=2)["kept:"]
    assert kept["href"] == f"cluster?data={kept['data']}&method=kmeans&k=2"
    assert np.allclose(Store(tmp_path).open(Job(), kept["data"]).take("features").values, points)


@pytest.mark.parametrize(
    ("name", "query", "problem"),
    [
        ("../view", {}, learn.NO_SUCH_LESSON),
        ("shapes", {"step": "-1"}, learn.BAD_STEP),
        ("shapes", {"drawn": "1_2_3"}, drawing.DAMAGED),
        ("shapes", {"drawn": "*" + "0" * 20}, learn.points.NOT_STORED),
        ("kmeans_steps", {"clicks": "1_nan"}, drawing.DAMAGED),
    ],
)
def test_a_damaged_link_is_refused_by_name(draw, name, query, problem):
    with pytest.raises(InputError) as refused:
        draw(name, **query)
    assert refused.value.problem is problem


def test_placed_centres_end_where_scikit_learn_does(draw):
    first = np.array([(3, 2), (4, 2), (3, 3.5)])
    query = {"clicks": drawing.spell(first), "size": 90, "noise": 0.5}
    theirs = KMeans(3, init=first, n_init=1, tol=0).fit(generate("blobs", 90, 0.5, 0)[0])
    parts = draw("kmeans_steps", step="end", **query)
    marks = parts["figure:main-graph"]["data"][-1]
    assert np.allclose(np.transpose([marks["x"], marks["y"]]), theirs.cluster_centers_)
    assert f"SSE of {theirs.inertia_:,.1f}" in caption(parts)


def test_the_first_random_start_gets_stuck_and_the_product_does_not(draw):
    best = KMeans(6, n_init=10, random_state=0).fit(generate("many", 180, 0.3, 0)[0]).inertia_
    assert "a local optimum" in caption(draw("local_optima", step=1))
    assert "as good as any start" in caption(draw("local_optima", step=8))
    said = caption(draw("local_optima", step="end"))
    _, of_random, _, _, of_spread_out, sse = numbers(said)
    assert of_random < 15 < of_spread_out
    assert sse == pytest.approx(best, abs=0.05)


@pytest.mark.parametrize(
    ("shape", "succeeds"), [("moons", 4), ("rings", 4), ("stretched", 3), ("unequal", 3)]
)
def test_k_means_misses_a_shape_that_another_method_finds(draw, shape, succeeds):
    assert numbers(caption(draw("shapes", shape=shape, step=1)))[-1] > 20
    assert "its answer is the better one" in caption(draw("shapes", shape=shape, step=2))
    assert "no point" in caption(draw("shapes", shape=shape, step=succeeds))


def test_k_means_finds_round_blobs(draw):
    assert "no point" in caption(draw("shapes", shape="many", step=1))


def test_a_unit_changes_the_clusters_until_the_columns_are_scaled(draw):
    assert numbers(caption(draw("scaling", step=1)))[-1] > 30
    for query in {"step": 1, "factor": 1}, {"step": 3}, {"step": 3, "factor": 0.01}:
        assert "are those of step 0" in caption(draw("scaling", **query))


def test_three_blobs_give_three_and_noise_gives_none(draw):
    points = generate("blobs", 200, 0.3, 0)[0]
    width = silhouette_score(points, KMeans(3, n_init=10, random_state=0).fit_predict(points))
    assert numbers(caption(draw("choosing_k", step=8))) == [3, 3, round(width, 2)]
    assert "Strong 3 real clusters" in caption(draw("choosing_k", step=9))
    assert "None no evidence" in caption(draw("choosing_k", step="end"))
    assert "Strong" not in caption(draw("choosing_k", step=9, noise=1))


def test_the_noise_is_named_only_after_the_class_has_guessed(draw):
    asked, told = (draw("choosing_k", step=step) for step in (10, 11))
    assert "How many groups do you see?" in caption(asked)
    assert not re.search("noise|random", caption(asked) + asked["html:key"])
    assert "at random" in caption(told)
    for step in asked, told:
        assert "in place of the chosen" in step["html:key"]
