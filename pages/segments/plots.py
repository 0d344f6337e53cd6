"""The main pictures of the Segments page, which show the groups side by side."""

import numpy as np
from markupsafe import Markup

from clusterdeck.components import profiles, readouts
from clusterdeck.components.figure import Figure, blank
from clusterdeck.components.forms import joined, tag
from clusterdeck.components.profiles import Group
from clusterdeck.components.small_table import small_table
from clusterdeck.engine.explanation import shapes
from clusterdeck.engine.explanation.segments import Segments
from clusterdeck.pages.segments import detail
from clusterdeck.pages.segments.scene import Scene
from clusterdeck.pages.shared.pictures import Plot
from clusterdeck.pages.shared.row_map import cell_texts

_NO_COLUMNS = "This data has no columns to describe its groups by."
_WHOLE = Group("", "", "All", "#6c757d")
_ROW_PIXELS, _AXIS_PIXELS = 21, 85
_LEVELS, _FAINT_ROWS, _CELLS, _OUTCOMES = 10, 120, 30, 40


def column_choice(scene: Scene) -> Markup:
    each = scene.found.attributes.each
    ranked = {str(found.at): each[found.at].title for found in scene.found.findings(scene.chosen)}
    return readouts.chooser("column", "Column", ranked, str(_column(scene))) if each else Markup()


def _column(scene: Scene) -> int:
    ranked = [str(found.at) for found in scene.found.findings(scene.chosen)]
    return int(scene.view.option("column", ranked))


def _telling(scene: Scene, most: int) -> list[shapes.Measure]:
    """Where there is no room for every group's findings, the chosen group's come first."""
    numbers = scene.numbers
    crowded = 2 * len(numbers) > most
    numbers.sort(key=lambda number: crowded and number != scene.chosen)
    return shapes.telling(scene.found, numbers, most)


def _heat_map(scene: Scene) -> Figure:
    found, numbers, size = scene.found, scene.numbers, scene.view.size
    measures = _telling(scene, max((size[1] - 70) // _ROW_PIXELS, 4))
    if not measures:
        return blank(_NO_COLUMNS)
    leans = np.array([[*(found.lean(n, *each) for n in numbers), 0] for each in measures])
    texts = [[found.typical(n, *each) for n in (*numbers, None)] for each in measures]
    attributes = [found.attributes.each[at] for at, _ in measures]
    titles = [
        "° " * (not attribute.clustered) + attribute.title_of(level)
        for attribute, (_, level) in zip(attributes, measures, strict=True)
    ]
    return profiles.heat_map([*map(scene.group, numbers), _WHOLE], titles, leans, texts, size)


def _distribution(scene: Scene) -> Figure:
    found = scene.found
    if not found.attributes.each:
        return blank(_NO_COLUMNS)
    at, numbers = _column(scene), [None, *scene.numbers]
    attribute, groups = found.attributes.each[at], [_WHOLE, *map(scene.group, scene.numbers)]
    if attribute.levels:
        shares = np.array([found.shares(number, at) for number in numbers])
        present = np.flatnonzero(shares[0])
        shown = np.sort(
            present[np.argsort(-shares[:, present].max(axis=0), kind="stable")[:_LEVELS]]
        )
        levels = [attribute.level(code) or "without" for code in shown.tolist()]
        return profiles.level_bars(groups, attribute.title, levels, shares[:, shown])
    medians = np.array([found.spread(number, at).median for number in numbers])
    if np.isnan(medians[0]):
        return blank(f"{attribute.column} has no finite values.")
    bars = shapes.histograms(found, numbers, at)
    scale = "date" if attribute.kind == "date" else "log" if bars.logarithmic else "linear"
    return profiles.ridges(groups, attribute.title, bars.edges, bars.shares, medians, scale)


def _parallel(scene: Scene) -> Figure:
    found, numbers, width = scene.found, scene.numbers, scene.view.size[0]
    telling = dict.fromkeys(at for at, _ in _telling(scene, _CELLS))
    columns = list(telling)[: max(width // _AXIS_PIXELS, 2)]
    if not columns:
        return blank(_NO_COLUMNS)
    ranks = {at: shapes.ranks(found, at) for at in columns}
    middles = [[ranks[at][shapes.middle_bin(found, n, at)] for at in columns] for n in numbers]
    rows = np.random.default_rng(0).permutation(found.rows(scene.chosen))[:_FAINT_ROWS]
    faint = np.array([ranks[at][found.attributes.codes[rows, at]] for at in columns]).T
    titles = [found.attributes.each[at].title for at in columns]
    marks = [shapes.rank_marks(found, at) for at in columns]
    groups = list(map(scene.group, numbers))
    return profiles.parallel(groups, titles, marks, np.array(middles), faint, width)


def _outcomes(scene: Scene) -> Markup:
    found, measures = scene.found, scene.found.outcome_levels()
    if not measures:
        lead = "Every column is clustered. Ignore one on the Data page to compare it here."
        return tag("p", lead, class_="help")
    shown = measures[:_OUTCOMES]
    heads = [found.attributes.each[at].title_of(level) for at, level in shown]
    lines = [
        ["All" if n is None else scene.label(n), *(found.typical(n, *each) for each in shown)]
        for n in (None, *scene.numbers)
    ]
    clear = [{f.at for f in found.findings(n) if f.way != "same"} for n in scene.numbers]
    strong = {
        (row + 1, place)
        for row, number in enumerate(scene.numbers)
        for place, (at, level) in enumerate(shown)
        if at in clear[row] and found.lean(number, at, level) > 0.03
    }
    caption = "Shaded: clearly above the whole." + " The download has all." * (shown != measures)
    return small_table(["", *heads], lines, strong, caption)


def _rules(scene: Scene) -> Markup:
    scene.view.screen.pause()
    found = scene.found
    lines = []
    for number in scene.numbers:
        rule = found.rule(number)
        figures = (detail.percent(share) for share in (rule.precision, rule.recall))
        lines.append([scene.label(number), detail.rule_lines(rule), *figures])
    table = small_table(["", "Rule", "Precision", "Recall"], lines)
    if not isinstance(found, Segments) or len(lines) < len(found.sizes):
        return tag("div", table, class_="rules")
    return tag(
        "div", [table, detail.query("SQL that labels every row", found.sql())], class_="rules"
    )


def _rows(scene: Scene) -> Markup:
    found = scene.found
    columns = found.telling_columns(scene.chosen)[:_CELLS]

    def table(title: str, rows: list[int], rivals: list[int] | None = None) -> list[Markup]:
        cells = cell_texts(found.data.frame[columns].iloc[rows]).to_numpy(object)
        near = [[scene.label(rival)] for rival in rivals] if rivals else [[]] * len(rows)
        lines = [
            [f"{row + 1:,}", *rival, *its]
            for row, rival, its in zip(rows, near, cells, strict=True)
        ]
        heads = ["Row", *["Close to"] * bool(rivals), *columns]
        return [tag("h3", title), small_table(heads, lines)] * bool(rows)

    if not isinstance(found, Segments):
        return joined(table("The first selected rows", found.rows(0)[:_CELLS].tolist()))
    examples = found.examples(scene.chosen)
    borderline = table("Borderline", examples.borderline.tolist(), examples.rivals.tolist())
    return joined([*table("Typical", examples.typical.tolist()), *borderline])


PLOTS: tuple[Plot[Scene], ...] = (
    Plot(
        "heat",
        "Heat map",
        "medians and shares; orange is above the whole, ° not clustered",
        _heat_map,
    ),
    Plot("distribution", "Distribution", "", _distribution),
    Plot(
        "parallel", "Parallel coordinates", "medians by rank; faint: rows of the group", _parallel
    ),
    Plot("outcomes", "Outcomes", "medians and shares of what was not clustered", _outcomes),
    Plot("rules", "Rules", "judged on held-out rows", _rules),
    Plot("rows", "Example rows", "typical and borderline rows of the chosen group", _rows),
)
