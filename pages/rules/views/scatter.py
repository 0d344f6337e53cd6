"""Every pattern as a point between two measures. A lasso around some filters the other views."""

from dataclasses import dataclass, replace
from functools import reduce

import numpy as np
from markupsafe import Markup

from clusterdeck.components import readouts
from clusterdeck.components.lasso import rows_inside, with_lasso
from clusterdeck.components.rule_plots import marks
from clusterdeck.components.rule_plots.measure_axis import MeasureAxis
from clusterdeck.components.scatter import Points, Viewport, scatter
from clusterdeck.engine.arrays import Array, Indices
from clusterdeck.engine.patterns.sifting.listing import Listing
from clusterdeck.engine.patterns.sifting.wording import is_share
from clusterdeck.engine.running.jobs import Job, stage
from clusterdeck.engine.running.parallel import blocks
from clusterdeck.pages.rules.scene import Drawn, RulesView, Scene
from clusterdeck.pages.shared import pattern_picks, pattern_tools
from clusterdeck.pages.shared.pattern_picks import PATTERN, pick

# The URL parameter with the two measures that a lasso was drawn on, and its outline.
_REGION = "region"
# Measures in the units of another, which they would equal by chance.
_ALIKE = {"rest_support": ("group_support",), "expected": ("count", "together")}
# Of more points than this, one in each square of so many pixels is drawn.
_THINNED_FROM, _SQUARE = 40_000, 2
# So many points at a time stay in the processor's cache.
_BLOCK = 2**15


@dataclass(frozen=True, eq=False)
class _Plane:
    x: MeasureAxis
    y: MeasureAxis

    def points(self, rows: Indices | slice) -> Points:
        return Points(self.x.places[rows], self.y.places[rows], ("", ""))

    def viewport(self, scene: Scene) -> Viewport:
        """Around all that were mined, so that a search does not move the axes."""
        x, y = (
            np.nan_to_num([np.fmin.reduce(each.places), np.fmax.reduce(each.places)])
            for each in (self.x, self.y)
        )
        zoom = scene.view.query.get("zoom", "")
        viewport = Viewport.of(Points(x, y, ("", "")), scene.view.size, zoom)
        if zoom:
            return viewport
        across, up = (
            along.within_shares(*ends) if is_share(scene.listing, along.name) else ends
            for along, ends in ((self.x, viewport.window[:2]), (self.y, viewport.window[2:]))
        )
        return replace(viewport, window=(*across, *up))


def draw(scene: Scene) -> Drawn:
    listing, plane = scene.listing, _plane(scene, *_measures(scene))
    viewport, inside = plane.viewport(scene), scene.shortlist.kept
    rows = _thinned(plane, viewport, np.flatnonzero(scene.unlassoed.kept), inside, listing.sure())
    slots, picked = scene.slots(rows), scene.picked
    strength = None if scene.shortlist is scene.unlassoed else inside[rows].astype(float)
    rings = [] if picked is None else [marks.ring(plane.x.places[picked], plane.y.places[picked])]
    figure = scatter(plane.points(rows), slots, marks.COLORS, viewport, rings, strength)
    ranges = viewport.window[:2], viewport.window[2:]
    for side, along, (low, high) in zip("xy", (plane.x, plane.y), ranges, strict=True):
        name = along.name
        look = is_share(listing, name), listing.words(name)
        figure["layout"][f"{side}axis"] = along.layout(listing.title(name), low, high, *look)
    alike = f"held_{plane.x.name}", f"others_{plane.x.name}", *_ALIKE.get(plane.x.name, ())
    if plane.y.name in alike:
        figure["layout"]["shapes"] = [marks.diagonal(*viewport.window[:2])]
    figure["layout"]["meta"] |= {"pointed": "pointed"}
    is_lassoing = scene.view.query.get("tool") == "lasso"
    titles = {name: listing.title(name) for name in listing.measures}
    tools = [
        readouts.chooser("y", "Vertical axis", titles, plane.y.name),
        Markup("by"),
        readouts.chooser("x", "Horizontal axis", titles, plane.x.name),
        pattern_tools.switch("Lasso", "tool", "lasso", is_lassoing, "Drag around some points"),
    ]
    drawn = with_lasso(figure) if is_lassoing else figure
    return Drawn(drawn, marks.color_key(slots), Markup(" ").join(tools))


def nearest(scene: Scene, at: tuple[float, float]) -> int | None:
    if not len(scene.unlassoed):
        return None
    plane = _plane(scene, *_measures(scene))
    rows = np.flatnonzero(scene.unlassoed.kept & ~np.isnan(plane.x.places + plane.y.places))
    place = plane.viewport(scene).nearest(plane.points(rows), at)
    return None if place is None else int(rows[place])


def after_gesture(scene: Scene) -> Scene:
    """With a fresh lasso turned into a region, and a click into the pattern under it."""
    view = scene.view
    if "lasso" in view.query:
        region = " ".join([*_measures(scene), view.query["lasso"]])
        view = view.changed(lasso=None, pointed=None)
        view = view.changed(region=view.short(region), data=view.data_id)
        return within_region(replace(scene, view=view))
    if "pointed" not in view.query:
        return scene
    try:
        across, down = map(float, view.query["pointed"].split("_"))
    except ValueError as error:
        raise pattern_picks.DAMAGED.error(name="pointed") from error
    changes: dict[str, str | None] = {"pointed": None}
    if (row := nearest(scene, (across, down))) is not None:
        changes[PATTERN] = pattern_picks.identity(scene.listing.spellings(np.array([row]))[0])
    return replace(scene, view=view.changed(**changes))


def within_region(scene: Scene) -> Scene:
    """The region lies among the measures, so it holds for any slider position and any view."""
    *names, outline = scene.view.long(_REGION).split(" ")
    every = scene.unlassoed
    if len(names) != 2 or not set(names) <= set(scene.listing.measures):
        return replace(scene, shortlist=every)
    inside = np.zeros(len(scene.listing), bool)
    inside[rows_inside(_plane(scene, *names).points(slice(None)), outline)] = True
    within = inside if every.within is None else inside & every.within
    return replace(scene, shortlist=replace(every, within=within))


def chips(scene: Scene) -> list[Markup]:
    is_on = scene.shortlist is not scene.unlassoed
    return [pattern_tools.chip("Inside the lasso", pick("set", _REGION))] * is_on


def _measures(scene: Scene) -> tuple[str, str]:
    measures, view = scene.listing.measures, scene.view
    x = next(name for name in ("support", *measures) if name in measures)
    y = next(name for name in ("confidence", "lift", "length", *measures[::-1]) if name in measures)
    if "rest_support" in measures:
        x, y = "rest_support", "group_support"
    elif "expected" in measures:
        x, y = "expected", "together" if scene.has_sides else "count"
    # A second set of baskets is best seen against the first.
    for prefix in ("others_", "held_"):
        rate = "confidence" if scene.has_sides else "support"
        if prefix + rate in measures and rate in measures:
            x, y = rate, prefix + rate
    return view.option("x", [x, *measures]), view.option("y", [y, *measures])


def _plane(scene: Scene, x: str, y: str) -> _Plane:
    listing = scene.listing
    return _Plane(
        *(
            MeasureAxis.of(name, listing.column(name))
            if name in listing.extra
            else _axis(listing.job, listing, name)
            for name in (x, y)
        )
    )


@stage
def _axis(job: Job, listing: Listing, name: str) -> MeasureAxis:
    return MeasureAxis.of(name, listing.column(name))


def _thinned(plane: _Plane, viewport: Viewport, rows: Indices, *ahead: Array | None) -> Indices:
    """Where points share a square, one that is `ahead` in most ways stands for them."""
    if len(rows) <= _THINNED_FROM:
        return rows
    width, height = viewport.width // _SQUARE + 3, viewport.height // _SQUARE + 3
    coarse = replace(viewport, width=width - 3, height=height - 3)
    masks = [mask for mask in reversed(ahead) if mask is not None and not mask[rows].all()]
    layers = np.full((1 + len(masks), width * height), -1)
    for block in blocks(len(rows), _BLOCK):
        some = rows[slice(*block)]
        points = plane.points(some)
        # What is out of sight, or not defined, falls on the rim.
        across, down = (
            np.fmin(np.fmax(at + 1, 0), size - 1).astype(np.intp)
            for at, size in zip(coarse.pixels(points.x, points.y), (width, height), strict=True)
        )
        squares = down * width + across
        layers[0][squares] = some
        for layer, mask in zip(layers[1:], masks, strict=True):
            among = mask[some]
            layer[squares[among]] = some[among]
    standing: Indices = reduce(lambda below, above: np.where(above < 0, below, above), layers)
    return standing[standing >= 0]


VIEW = RulesView("scatter", "Scatter", draw)
