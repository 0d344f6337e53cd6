"""How many rules the table would list at each minsup and minconf. A click sets both."""

import math
from dataclasses import replace
from functools import partial

import numpy as np

from clusterdeck.components.rule_plots import marks
from clusterdeck.components.setting_grid import Side, setting_grid
from clusterdeck.engine.patterns.mining.support import INCLUSIVE
from clusterdeck.engine.running.cache import content_key
from clusterdeck.pages.rules.scene import Drawn, RulesView, Scene
from clusterdeck.pages.rules.views import scatter
from clusterdeck.pages.shared import pattern_table

_COLUMNS, _ROWS = 12, 11
# These change no count.
_ASIDE = (
    "minsup",
    "minconf",
    "pattern",
    "sort",
    "columns",
    "zoom",
    "x",
    "y",
    "baskets",
    "tool",
    "large",
)


def draw(scene: Scene) -> Drawn:
    view, context, here = scene.view, scene.mining.settings.context, scene.shortlist.result.params
    supports = _some(context.stops("minsup"), _COLUMNS)
    confidences = _some(context.stops("minconf"), _ROWS)
    options = sorted((name, value) for name, value in view.query.items() if name not in _ASIDE)
    counts = np.full((len(confidences), len(supports)), np.nan)
    for column, minsup in enumerate(supports):
        view.job.report("Counting rules at each threshold", column / len(supports))
        key = content_key("thresholds", scene.mining.data, options, minsup, confidences)
        counts[:, column] = view.job.cached(key, partial(_counts, scene, minsup, confidences))
    across = Side("minsup", "Min support", supports, here["minsup"])
    up = Side("minconf", "Min confidence", confidences, here["minconf"])
    reading = "Rules that the table would list. A click sets both." + (
        " Blank: over the limit." * bool(np.isnan(counts).any())
    )
    return Drawn(setting_grid(across, up, counts, "Rules", is_count=True), "", marks.hint(reading))


def _counts(scene: Scene, minsup: float, confidences: list[float]) -> list[float]:
    """From one run at the lowest confidence, since a higher one only takes rules away."""
    listed = pattern_table.listed(
        scene.view, scene.mining.run(minsup=minsup, minconf=confidences[0])
    )
    if not listed.result.complete:
        return [np.nan] * len(confidences)
    there = scatter.within_region(replace(scene, shortlist=listed, unlassoed=listed))
    reached = listed.listing.column("confidence")[there.shortlist.kept]
    return [int(np.count_nonzero(reached >= least * INCLUSIVE)) for least in confidences]


def _some(stops: list[float], most: int) -> list[float]:
    """Evenly spaced, and with the highest."""
    return stops[:: -math.ceil((len(stops) - 1) / (most - 1)) or -1][::-1]


def _suits(scene: Scene) -> bool:
    params = scene.shortlist.result.params
    if "goal" in params:  # Other thresholds then give other rules, and not just fewer.
        return False
    return all(params.get(name) is not None for name in ("minsup", "minconf")) and not params.get(
        "top"
    )


VIEW = RulesView("thresholds", "Minsup by minconf", draw, _suits, needs_patterns=False)
