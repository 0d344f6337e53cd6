"""UMAP's idea: balls of a fixed and then a local radius, and the edges and triangles they make."""

from dataclasses import dataclass, replace

import numpy as np
from markupsafe import Markup

from clusterdeck.components import readouts
from clusterdeck.components.learn import covers
from clusterdeck.components.learn.pen import picked, rounds
from clusterdeck.components.palette import MARK
from clusterdeck.components.small_table import small_table
from clusterdeck.engine.arrays import Vector
from clusterdeck.engine.contract.params import param
from clusterdeck.engine.lessons import balls
from clusterdeck.engine.lessons.balls import Course, Cover
from clusterdeck.engine.lessons.shapes import COIL, true_places
from clusterdeck.engine.reading.wording import counted
from clusterdeck.pages.learn.lesson import Lesson, OwnData, Panel, Scene, Sheet, Step, Story
from clusterdeck.pages.learn.telling import clicked_point

BARE, SMALL, MEDIUM, LARGE, NEAREST, LOCAL, FADING, GRAPH = range(8)


@dataclass(frozen=True, slots=True)
class Params:
    neighbors: int = param(
        4,
        legal=(3, 12),
        slider=(3, 12),
        label="Neighbours",
        help="Points in a local ball, its own included.",
    )


def tell(scene: Scene[Params]) -> Story:
    neighbors, rows = scene.params.neighbors, balls.sample(scene.points)
    points, truth = scene.points[rows], true_places(scene.shape, scene.groups)[rows]
    course = balls.course(scene.job, points, scene.groups[rows], neighbors)
    sparse = int(course.local.radii.argsort()[len(rows) * 7 // 8])
    point = clicked_point(replace(scene, points=points), sparse)
    colors = np.full(len(scene.points), -1)
    colors[rows] = 0

    def show(step: int) -> Step:
        cover = _tries(course)[min(step, LOCAL) - 1] if step else None
        shapes, lines, key = [], [], []
        if cover and step <= LOCAL:
            shapes = [
                rounds(points, cover.radii, covers.BALL, 0.1, 0.4),
                covers.triangles(points, cover),
            ]
            lines = covers.edges(points, cover, cover.shortcuts(truth))
            key = [("ball", covers.BALL), ("edge", covers.EDGE), ("triangle", covers.TRIANGLE)]
            key.append(("shortcut", covers.SHORTCUT))
        elif cover:
            pairs, strengths = cover.edges, course.strengths
            if step == FADING:
                pairs = np.array([(point, other) for other in course.neighbors[point]])
                strengths = course.one_way
            lines = covers.weighted_edges(points, pairs, strengths[*pairs.T])
            key = [("edge: the thicker, the stronger", covers.EDGE)]
        if cover and step < GRAPH:
            shapes.append(rounds(points[[point]], cover.radii[[point]], MARK, 0.1, 1))
        over = [picked(points[point])] * bool(cover)
        main = scene.sheet(colors, over, lines, shapes=shapes, hovermode=False)
        if step < FADING:
            plot = Panel("Radius of each ball", covers.radius_plot(course, cover, point))
        else:
            plot = Panel("The picked point’s ball fades", covers.fading_plot(course, point))
        beside = [Panel("What the balls make", _table(course, truth, step, scene.shape)), plot]
        caption = _caption(course, cover, truth, step, point) if cover else _opening(scene, course)
        return Step(caption, main, beside, readouts.key("", key))

    return Story(GRAPH + 1, show, OwnData("map", {"method": "umap", "neighbors": neighbors}))


def _tries(course: Course) -> list[Cover]:
    return [*course.fixed, course.nearest, course.local]


def _table(course: Course, truth: Vector, step: int, shape: str) -> Markup:
    names = [f"Fixed, {cover.radii[0]:.2f}" for cover in course.fixed]
    names += ["Nearest", f"{course.neighbors.shape[1] + 1} points"]
    is_known = not np.isnan(truth).all()

    def row(name: str, cover: Cover) -> tuple[object, ...]:
        shortcuts = cover.shortcuts(truth).sum() if is_known else "?"
        return name, cover.piece_count, shortcuts, len(cover.edges), len(cover.triangles)

    rows = list(map(row, names, _tries(course)[:step]))
    now = [(len(rows) - 1, column) for column in range(4)]
    heads = "Radius", "Pieces", "Shortcuts", "Edges", "Triangles"
    aim = (
        "The aim is one piece, with no shortcut from turn to turn."
        if shape == COIL
        else "The aim is a piece for each group, with no shortcut between groups."
    )
    return Markup('<div class="tries">{}</div>').format(small_table(heads, rows, now, aim))


def _opening(scene: Scene[Params], course: Course) -> str:
    gaps, count = course.nearest.radii, len(scene.points)
    these = f"these {count}" if len(gaps) == count else f"{len(gaps)} (blue) of these {count}"
    return (
        f"UMAP has to find the shape of {these} points from their distances alone. Where they "
        f"crowd, neighbours are as close as {gaps.min():.2f}. Where they are sparse, the nearest "
        f"one is up to {gaps.max():.2f} away."
    )


def _caption(course: Course, cover: Cover, truth: Vector, step: int, point: int) -> str:
    radius, pieces = cover.radii[0], counted(cover.piece_count, "piece")
    jumps = int(cover.shortcuts(truth).sum())
    made = pieces if np.isnan(truth).all() else f"{pieces} and {counted(jumps, 'shortcut')}"
    triangles = counted(len(cover.triangles), "triangle")
    held = course.one_way[point, course.neighbors[point]]
    strengths = course.strengths[*cover.edges.T]
    return {
        SMALL: f"Put a ball of radius {radius:.2f} on every point. Two points get an edge if one "
        "lies in the other’s ball, and three that are all joined make a triangle. Crowded parts "
        f"join up first. So far that makes {pieces}.",
        MEDIUM: f"At twice the radius, {radius:.2f}, the crowded parts have {triangles} already. "
        f"But the sparse parts lag behind, and there are still {pieces}.",
        LARGE: f"It takes a radius of {radius:.2f} to join up the sparse parts too. That gives "
        f"{made}, from {len(cover.edges):,} edges."
        + " No single radius suits both the crowded and the sparse parts."
        * bool(jumps),
        NEAREST: "UMAP’s idea: give each point a radius of its own. Here each ball just reaches "
        f"its nearest neighbour, so radii run from {cover.radii.min():.2f} to "
        f"{cover.radii.max():.2f}. No point is alone now, and that makes {pieces}.",
        LOCAL: f"Each ball grows until it holds {len(held) + 1} points, its own included. That "
        f"gives {made}, from {len(cover.edges)} edges and {triangles}. Crowded and sparse parts "
        "are treated alike.",
        FADING: "The balls are fuzzy. A point holds its nearest neighbour with strength 1, and "
        f"the others less and less: the picked point holds its farthest with {held[-1]:.2f}. "
        "Click another point: the distances differ, but the strengths add up to the same "
        f"{held.sum():.2f}.",
        GRAPH: "The two ends of an edge may hold each other with different strengths, a and b. "
        f"The edge gets a + b − ab, here from {strengths.min():.2f} to {strengths.max():.2f}. "
        f"This graph of {len(strengths)} edges is all that UMAP keeps: it draws a map on which "
        "strong edges are short.",
    }[step]


LESSON = Lesson(
    "UMAP’s idea",
    "At step 5, raise Neighbours. At which value do shortcuts start to jump "
    "between the turns of the spiral?",
    Params,
    tell,
    Sheet(COIL, 64, largest=balls.MOST_POINTS, fewest=12),
    clicks=1,
    seconds=3.5,
)
