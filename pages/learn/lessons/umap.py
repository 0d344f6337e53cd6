"""UMAP's idea: balls of a fixed and then a local radius, and the edges and triangles they make."""

from dataclasses import dataclass

import numpy as np
from markupsafe import Markup

from clusterdeck.components import readouts
from clusterdeck.components.learn import covers
from clusterdeck.components.learn.patches import picked, rounds
from clusterdeck.components.learn.sheet import cloud
from clusterdeck.components.palette import MARK
from clusterdeck.components.small_table import small_table
from clusterdeck.engine.lessons import balls
from clusterdeck.engine.lessons.balls import Course, Cover
from clusterdeck.engine.params import param
from clusterdeck.engine.reading.wording import counted
from clusterdeck.pages.learn.lesson import Lesson, OwnData, Panel, Scene, Step, Story

BARE, SMALL, MEDIUM, LARGE, NEAREST, LOCAL, FADING, GRAPH = range(8)
_USUAL_POINT = 56


@dataclass(frozen=True, slots=True)
class Params:
    neighbors: int = param(
        4,
        legal=(3, 12),
        slider=(3, 12),
        label="Neighbours",
        help="How many points a local ball holds, its own included.",
    )


def tell(scene: Scene[Params]) -> Story:
    neighbors = scene.params.neighbors
    course = balls.course(scene.job, neighbors)
    points, point = course.points, _USUAL_POINT
    if len(scene.clicks):
        point = int(np.linalg.norm(points - scene.clicks[-1], axis=1).argmin())
    tries = [*course.fixed, course.nearest, course.local]

    def show(step: int) -> Step:
        cover = tries[min(step, LOCAL) - 1] if step else None
        shapes, lines, key = [], [], []
        if cover and step <= LOCAL:
            shapes = [
                rounds(points, cover.radii, covers.BALL, 0.1, 0.4),
                covers.triangles(points, cover),
            ]
            lines = covers.edges(points, cover)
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
        main = cloud(
            points,
            np.zeros(len(points), int),
            scene.view.size,
            [picked(points[point])] * bool(cover),
            lines,
            around=1.08 * points,
            titles=("", ""),
            shapes=shapes,
            hovermode=False,
        )
        if step < FADING:
            title = readouts.title("Radius of each ball", "dots: to the nearest neighbour")
            plot = Panel(title, covers.radius_plot(course, cover, point))
        else:
            plot = Panel("The picked point's ball fades", covers.fading_plot(course, point))
        beside = [Panel("What the balls make", _table(tries, step, neighbors)), plot]
        return Step(_caption(course, cover, step, point), main, beside, readouts.key("", key))

    return Story(GRAPH + 1, show, OwnData("map", {"method": "umap", "neighbors": neighbors}))


def _table(tries: list[Cover], step: int, neighbors: int) -> Markup:
    names = [f"Fixed, {cover.radii[0]:.2f}" for cover in tries[:LARGE]]
    names += ["Local, 2", f"Local, {neighbors}"]
    rows = [
        (name, each.piece_count, each.shortcuts.sum(), len(each.edges), len(each.triangles))
        for name, each in zip(names, tries[:step], strict=False)
    ]
    now = [(len(rows) - 1, column) for column in range(4)]
    heads = "Radius", "Pieces", "Shortcuts", "Edges", "Triangles"
    aim = (
        "A fixed radius is a distance, and a local one a number of points. The aim is one piece, "
        "with no shortcut from one turn of the spiral to the next."
    )
    return Markup('<div class="tries">{}</div>').format(small_table(heads, rows, now, aim))


def _caption(course: Course, cover: Cover | None, step: int, point: int) -> str:
    if cover is None:
        gaps = course.nearest.radii
        return (
            f"These {len(gaps)} points lie along one curved band, and UMAP has to find that out "
            "from their distances alone. In the middle, neighbours are as close as "
            f"{gaps.min():.2f}; at the outer end they are {gaps.max():.2f} apart."
        )
    radius, pieces = cover.radii[0], counted(cover.piece_count, "piece")
    shortcuts = counted(int(cover.shortcuts.sum()), "shortcut")
    held = course.one_way[point, course.neighbors[point]]
    strengths = course.strengths[*cover.edges.T]
    return {
        SMALL: f"Put a ball of radius {radius:.2f} on every point. Two points get an edge if one "
        "lies in the other's ball, and three that are all joined make a triangle. The crowded "
        f"middle joins up, but the band is in {pieces}.",
        MEDIUM: f"At radius {radius:.2f} the middle has {len(cover.triangles)} triangles already, "
        f"while the outer points are still alone. There are {pieces}.",
        LARGE: f"It takes a radius of {radius:.2f} to get {pieces}. By then the middle is a "
        f"tangle, with {shortcuts} from one turn to the next. No single radius suits both the "
        "crowded and the sparse part.",
        NEAREST: "UMAP's idea: give each point a radius of its own. Here each ball just reaches "
        f"its nearest neighbour, so radii run from {cover.radii.min():.2f} to "
        f"{cover.radii.max():.2f}. No point is alone now, but there are still {pieces}.",
        LOCAL: f"Each ball grows until it holds {len(held) + 1} points, its own included. That "
        f"gives {pieces} and {shortcuts}, from {len(cover.edges)} edges and "
        f"{counted(len(cover.triangles), 'triangle')}. Crowded and sparse parts are treated alike.",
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
    "UMAP's idea",
    "Step to the local balls, then raise Neighbours. At which value do shortcuts start to jump "
    "between the turns of the spiral?",
    Params,
    tell,
    clicks=1,
    seconds=3.5,
)
