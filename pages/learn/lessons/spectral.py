"""Spectral clustering: from a graph to its Laplacian, to eigenvectors, and back to the points."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import partial

import numpy as np
from markupsafe import Markup

from clusterdeck.components.figure import Figure, Trace
from clusterdeck.components.learn import spectral as marks
from clusterdeck.components.learn.centers import centers_mark
from clusterdeck.components.learn.pen import dots, paths, ringed
from clusterdeck.components.learn.sheet import cloud, thumbnail
from clusterdeck.components.palette import ACCENT, MARK
from clusterdeck.engine.arrays import Array, Codes, Matrix
from clusterdeck.engine.contract.params import param
from clusterdeck.engine.lessons.laplacian import Cutting, cutting
from clusterdeck.engine.reading.wording import counted
from clusterdeck.pages.learn.clustered import k_param
from clusterdeck.pages.learn.lesson import Lesson, OwnData, Panel, Scene, Sheet, Step, Story
from clusterdeck.pages.learn.telling import sizes_of

_PLAN = Panel(
    "The plan",
    Markup('<ol class="plan">{}</ol>').format(
        Markup().join(
            Markup("<li>{}</li>").format(line)
            for line in (
                "Link near points into a graph.",
                "Write the graph as a table, its Laplacian.",
                "Find that table’s smoothest patterns, its eigenvectors.",
                "Use them as new places for the points.",
                "Run k-means there.",
            )
        )
    ),
)


@dataclass(frozen=True, slots=True)
class Params:
    neighbors: int = param(
        10, legal=(2, 50), slider=(2, 50), label="Neighbours", help="Links that each point makes."
    )
    k: int = k_param("How many parts to cut the graph into.")


def tell(scene: Scene[Params]) -> Story:
    course = cutting(scene.job, scene.features, scene.params.k, scene.params.neighbors)
    steps = [partial(each) for each in (_straight, _graph, _laplacian, _eigenvalues)]
    steps += [partial(_eigenvector, number=number) for number in range(1, scene.params.k + 2)]
    steps += [partial(each) for each in (_moved, _grouped, _back)]
    own = OwnData("cluster", {"method": "spectral", **asdict(scene.params)})
    return Story(len(steps), lambda step: steps[step](scene, course), own)


def _small(
    scene: Scene[Params], title: str, groups: Array | None, traces: Sequence[Trace] = ()
) -> Panel:
    drawn = thumbnail(scene.points, np.full(len(scene.points), -1) if groups is None else groups)
    return Panel(title, drawn | {"data": [*drawn["data"], *traces]})


def _beside(
    scene: Scene[Params], course: Cutting, top: Panel, number: int | None = None
) -> list[Panel]:
    """`number` is the eigenvector in view."""
    bars = marks.eigenvalue_bars(course.values, scene.params.k, number)
    return [top, Panel("The lowest eigenvalues", bars)]


def _plain(scene: Scene[Params], course: Cutting) -> Panel:
    return _small(scene, "k-means alone", course.plain_labels)


def _linked(scene: Scene[Params], course: Cutting, over: Sequence[Trace] = ()) -> Panel:
    links = marks.link_marks(scene.points, course)
    return _small(scene, "The graph", None, [*links, *over])


def _straight(scene: Scene[Params], course: Cutting) -> Step:
    return Step(
        f"We want {scene.params.k} clusters from these {len(scene.points)} points. k-means alone "
        "(small picture) can only cut along straight lines, so it slices through curved shapes. "
        "Spectral clustering first moves the points to new places, where straight cuts are enough.",
        scene.sheet(),
        [_plain(scene, course), _PLAN],
    )


def _graph(scene: Scene[Params], course: Cutting) -> Step:
    neighbors = min(scene.params.neighbors, len(course.nodes) - 1)
    whole = "is all in one piece" if course.pieces == 1 else f"falls into {course.pieces} pieces"
    return Step(
        f"Link each point to its {neighbors} nearest neighbours, short links more strongly than "
        f"long ones. This graph has {len(course.links):,} links and {whole}. From here on only the "
        "links count, and we look for a cut through as few and as weak ones as possible.",
        scene.sheet(None, under=marks.link_marks(scene.points, course)),
        [_plain(scene, course), _PLAN],
    )


def _laplacian(scene: Scene[Params], course: Cutting) -> Step:
    places = scene.points[course.nodes]
    node = int(np.argsort(places[:, 0], kind="stable")[len(places) // 2])
    others = places[course.targets[course.sources == node]]
    row = marks.row_bars(course.shares[course.sources == node])
    example = [dots("neighbours", others, ACCENT, 7), ringed(places[node])]
    return Step(
        "The Laplacian is the graph as a table. The ringed point’s row (framed) has 1 for the "
        f"point itself and negative weights for its {len(others)} linked points, which add up to "
        "\N{MINUS SIGN}1. Give every point a number, and the row works out: my number, minus the "
        "weighted average of my neighbours’ numbers.",
        marks.laplacian_plot(scene.points, course, node),
        [_linked(scene, course, example), Panel("The framed row, without its zeros", row)],
        marks.laplacian_key(),
    )


def _eigenvalues(scene: Scene[Params], course: Cutting) -> Step:
    k, values = scene.params.k, course.values
    table = Panel("The Laplacian", marks.laplacian_plot(scene.points, course, None))
    return Step(
        "An eigenvector gives every point a number, in a pattern that the Laplacian only scales. "
        "The factor is its eigenvalue: near 0 if linked points get nearly the same number. Each "
        f"well-parted group allows one such pattern. Here eigenvalue {k} is "
        f"{_plainly(values[k - 1])}, and the next is {_plainly(values[k])}.",
        marks.eigenvalue_bars(values, k),
        [_linked(scene, course), table],
    )


def _plainly(value: float) -> str:
    return np.format_float_positional(value, 2, unique=False, fractional=False, trim="-")


def _eigenvector(scene: Scene[Params], course: Cutting, number: int) -> Step:
    k, vector = scene.params.k, course.vectors[:, number - 1]
    caption = f"Eigenvector {number} has the eigenvalue {_plainly(course.values[number - 1])}. "
    crossing = np.count_nonzero(vector[course.links].round(9).prod(axis=1) < 0)
    if number == 1:
        caption += (
            "It gives every point the same number, so no point differs from its neighbours. That "
            "works on any graph and tells us nothing, so it is left out."
        )
    elif number <= course.pieces:
        caption += (
            "It has one number for each unlinked piece of the graph. No link joins two different "
            "numbers, so the pattern is perfectly smooth, and still tells pieces apart."
        )
    else:
        caption += (
            "Of all patterns unlike the earlier ones, it is the smoothest: linked points get "
            "numbers as alike as can be. Its sign changes along "
            f"{crossing:,} of the {len(course.links):,} links."
        )
    if number > k:
        caption += f" For {k} clusters we stop at eigenvector {k}, so this one is not used."
    links = marks.link_marks(scene.points, course)
    return Step(
        caption,
        scene.sheet(None, [marks.shaded(scene.points, vector)], links),
        _beside(scene, course, _plain(scene, course), number),
        marks.shade_key(number),
    )


def _new_places(scene: Scene[Params], course: Cutting) -> tuple[Matrix, tuple[str, str]]:
    if scene.params.k == 2:
        return marks.stacked(course.vectors[:, 1]), ("Eigenvector 2", "Points at that place")
    return course.vectors[:, 1:3], ("Eigenvector 2", "Eigenvector 3")


def _there(
    scene: Scene[Params], course: Cutting, groups: Codes | None, over: Sequence[Trace]
) -> Figure:
    places, titles = _new_places(scene, course)
    around = places + 0.15 * (places - places.mean(axis=0)) * (1, scene.params.k > 2)
    size = scene.view.size
    return cloud(places, groups, size, over, around=around, titles=titles, same_unit=False)


def _origin(scene: Scene[Params], course: Cutting) -> Panel:
    colors = marks.shaded(scene.points, course.vectors[:, 1], 7)
    return _small(scene, "Where the points came from", None, [colors])


def _moved(scene: Scene[Params], course: Cutting) -> Step:
    k = scene.params.k
    where = (
        "Each point moves to its number in eigenvector 2. That is a place on a line; points that "
        "land together are piled up here."
        if k == 2
        else f"Each point moves to its numbers in eigenvectors 2 {'to' if k > 3 else 'and'} {k}."
        + " The picture shows the first two." * (k > 3)
    )
    over = [marks.shaded(_new_places(scene, course)[0], course.vectors[:, 1])]
    return Step(
        f"{where} Points that are joined by many paths through the graph land close together, "
        "however far apart they were, and whatever shape they made.",
        _there(scene, course, None, over),
        _beside(scene, course, _origin(scene, course)),
        marks.shade_key(2),
    )


def _grouped(scene: Scene[Params], course: Cutting) -> Step:
    k, labels = scene.params.k, course.labels
    sizes, over = f"groups of {sizes_of(labels)}", []
    if course.pieces > k:
        caption = (
            f"The graph has {course.pieces} unlinked pieces, and its eigenvectors cannot say which "
            f"belong together. So the closest pieces are joined, into {sizes}. Raise Neighbours to "
            "link them."
        )
    else:
        apart = ", for each piece of the graph by itself" * (1 < course.pieces < k)
        caption = (
            f"Now plain k-means runs on the new places{apart}. It finds {sizes}, with a ring at "
            "each mean. The tighter the clumps here, the clearer the clusters."
        )
        means = np.array([course.vectors[labels == c, 1:3].mean(axis=0) for c in range(k)])
        over = [centers_mark(means * (1, k > 2))]
    main = _there(scene, course, labels, over)
    return Step(caption, main, _beside(scene, course, _origin(scene, course)))


def _back(scene: Scene[Params], course: Cutting) -> Step:
    points, labels, links = scene.points, course.labels, course.links
    cut, plain = (np.ptp(each[links], axis=1) > 0 for each in (labels, course.plain_labels))
    under = [*marks.link_marks(points, course), paths("cut", points[links[cut]], MARK, 1.5)]
    return Step(
        "Each point takes its cluster back to where it came from. The split cuts "
        f"{counted(int(cut.sum()), 'link')} (red) of the {len(links):,}, where k-means alone cuts "
        f"{int(plain.sum()):,}. The clusters follow the links, so they are only "
        "as good as the graph.",
        scene.sheet(labels, under=under),
        _beside(scene, course, _plain(scene, course)),
    )


LESSON = Lesson(
    "Spectral clustering",
    "Play to the end. Then raise Neighbours to 40: links jump the gap between the moons, and the "
    "cut goes wrong.",
    Params,
    tell,
    Sheet("moons", 120, 0.35, largest=300),
    seconds=3.0,
)
