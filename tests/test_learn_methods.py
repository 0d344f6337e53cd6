"""What the lessons on other methods than k-means claim, on the points that they start with."""

import re
from html import unescape

import numpy as np
import pytest
from sklearn.cluster import DBSCAN
from sklearn.metrics import adjusted_rand_score

from clusterdeck.engine.lessons import drawing
from clusterdeck.engine.lessons.shapes import generate
from clusterdeck.engine.running.jobs import Job
from clusterdeck.pages.learn.contents import find
from tests.lesson_screen import drawn


@pytest.fixture
def draw(tmp_path):
    job = Job()
    return lambda lesson, step="end", **query: drawn(
        tmp_path, job, lesson=lesson, step=step, **query
    )


def said(parts):
    return unescape(parts["html:caption"])


def first_points(lesson):
    sheet = find(lesson).sheet
    return generate(sheet.shape, sheet.size, sheet.noise, 0)


def agreement(parts, lesson):
    """Between the colours on the screen and the groups that the points were made in."""
    points, groups = first_points(lesson)
    color_at = {
        place: trace["marker"]["color"]
        for trace in parts["figure:main-graph"]["data"]
        if trace.get("name") in ("points", "core", "not core", "noise")
        for place in zip(trace["x"], trace["y"], strict=True)
    }
    colors = [color_at[tuple(point)] for point in points[groups >= 0].tolist()]
    return adjusted_rand_score(groups[groups >= 0], colors)


def test_single_linkage_alone_fails_to_part_the_blobs(draw):
    assert agreement(draw("linkages"), "linkages") < 0.1
    for linkage in "complete", "average", "ward":
        assert agreement(draw("linkages", linkage=linkage), "linkages") == 1


def test_the_tree_grows_by_one_link_a_step(draw):
    tops = []
    for step in range(1, 24):
        parts = draw("linkages", step, linkage="complete")
        lines = parts["figure:beside-graph-0"]["data"]
        tops.append(max(y for line in lines for y in line["y"] if y is not None))
        told = float(re.search(r"([\d.]+) apart", said(parts))[1])
        assert told == pytest.approx(tops[-1], abs=0.006)
    assert tops == sorted(set(tops))


def test_epsilon_crumbles_or_fuses_the_moons(draw):
    assert agreement(draw("dbscan"), "dbscan") > 0.95
    for epsilon, counts in (0.4, range(6, 30)), (0.6, [2]), (1.2, [1]):
        theirs = DBSCAN(epsilon, min_samples=5).fit(first_points("dbscan")[0])
        cores, noise = len(theirs.core_sample_indices_), np.count_nonzero(theirs.labels_ < 0)
        told = list(map(int, re.findall(r"\d+", said(draw("dbscan", epsilon=epsilon)))))
        assert told == [theirs.labels_.max() + 1, cores, 180 - cores - noise, noise]
        assert told[0] in counts


def test_a_click_chooses_the_ball_and_the_climber(draw):
    points = first_points("dbscan")[0]
    for point in points[[3, 170]]:
        count = np.count_nonzero(np.linalg.norm(points - point, axis=1) <= 0.6)
        caption = said(draw("dbscan", 0, clicks=drawing.spell(point[None])))
        assert f"holds {count} point" in caption
        assert ("is a core point" in caption) == (count >= 5)
    point = first_points("mean_shift")[0][7]
    climber = draw("mean_shift", 3, clicks=drawing.spell(point[None]))["figure:main-graph"]["data"][
        -1
    ]
    assert [climber["x"][0], climber["y"][0]] == point.tolist()


def test_em_finds_the_ovals_unless_it_starts_badly(draw):
    good, bad = draw("em"), draw("em", start=1)
    assert "finds no better fit" in said(good)
    assert agreement(good, "em") > 0.95
    assert "only a local optimum" in said(bad)
    assert agreement(bad, "em") < 0.6
    placed = draw("em", start=1, clicks=drawing.spell(np.array([(3, 5), (7, 2), (8, 6)])))
    assert agreement(placed, "em") > 0.95


def test_an_e_step_leaves_the_clouds_and_an_m_step_the_shares(draw):
    def traces(step, name):
        data = draw("em", step)["figure:main-graph"]["data"]
        return [trace for trace in data if trace.get("name") == name]

    assert traces(0, "outline") == traces(1, "outline") != traces(2, "outline")
    assert traces(1, "pies") == traces(2, "pies") != traces(3, "pies")


def test_the_bandwidth_gives_many_peaks_three_or_one(draw):
    counts = [
        int(re.search(r"gives (\d+) cluster", said(draw("mean_shift", bandwidth=bandwidth)))[1])
        for bandwidth in (0.3, 0.8, 2.5)
    ]
    assert counts[0] > 15
    assert counts[1:] == [3, 1]
    assert agreement(draw("mean_shift"), "mean_shift") > 0.9
    for step in 1, 2:
        before, after = re.search(
            r"from ([\d.]+) to ([\d.]+)\.", said(draw("mean_shift", step))
        ).groups()
        assert float(before) < float(after)


def test_the_graph_parts_the_moons_until_links_jump_the_gap(draw):
    parts = draw("spectral")
    assert agreement(parts, "spectral") == 1
    assert agreement({"figure:main-graph": parts["figure:beside-graph-0"]}, "spectral") < 0.5
    assert agreement(draw("spectral", neighbors=40), "spectral") < 0.6
    assert "closest pieces are joined" in said(draw("spectral", 8, neighbors=2))


@pytest.mark.parametrize("lesson", ["linkages", "dbscan", "em", "mean_shift", "spectral"])
def test_every_step_copes_with_few_equal_or_lined_up_points(draw, lesson):
    corners = np.array([(1, 1), (11, 1), (6, 8)])
    upright = np.column_stack([np.full(12, 4), np.linspace(1, 8, 12)])
    for points in corners, np.repeat(corners, 25, axis=0), upright, upright[:, [1, 1]]:
        query = {"shape": "empty", "drawn": drawing.spell(points), "k": 2}
        steps = draw(lesson, **query)["lesson:"]["steps"]
        assert steps >= 3
        for step in range(steps):
            assert not re.search(r"\b(nan|inf)\b", said(draw(lesson, step, **query)))
