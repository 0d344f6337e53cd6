"""The verdict on a clustering and the pictures of its evidence. All are slow the first time."""

from dataclasses import dataclass, replace

import numpy as np
from markupsafe import Markup

from clusterdeck.components import export_menu, trust
from clusterdeck.components.figure import Figure, blank
from clusterdeck.components.scatter import Viewport, scatter
from clusterdeck.engine.arrays import Array
from clusterdeck.engine.problems import InputError
from clusterdeck.engine.results import ClusterResult
from clusterdeck.engine.running.jobs import CancelledError, Job
from clusterdeck.engine.trust.dependence import dependence
from clusterdeck.engine.trust.stability import stability
from clusterdeck.engine.trust.valleys import Valley
from clusterdeck.engine.trust.verdict import verdict
from clusterdeck.pages.shared.cluster_map import ClusterMap
from clusterdeck.pages.shared.color_matching import COLORS, row_slots
from clusterdeck.pages.shared.pictures import Plot, is_enlarged
from clusterdeck.pages.view import View

LINE = "verdict-line"

_BARS, _PANELS, _COLUMNS = 100, 6, 12
_NO_CLUSTERS = "There are no clusters to judge."
# Of the side card, and of the same enlarged.
_PIXELS = (368, 390), (680, 480)


@dataclass(frozen=True, eq=False)
class Shown:
    view: View
    found: ClusterResult
    # Each cluster's position in the palette.
    slots: Array

    @property
    def colors(self) -> list[str]:
        return [COLORS[slot] for slot in self.slots]


def verdict_card(view: View, result: ClusterResult) -> Markup:
    return trust.verdict_card(verdict(view.job, result))


def show_known_line(view: View, result: ClusterResult) -> None:
    """A verdict that has been reached stays on screen through a zoom or a click on a group."""
    try:
        view.write(LINE, trust.verdict_line(verdict(view.from_cache(view.query).job, result)))
    except (CancelledError, InputError):
        view.write(LINE, "")


def show_line(view: View, result: ClusterResult, job: Job) -> None:
    """The level and a few words, as a link to the Sensitivity page, on a finished drawing."""
    # No later request wants to join this work, so it gives way at once.
    job = replace(job, is_cancelled=view.screen.is_outdated)
    view.write(LINE, trust.verdict_line(verdict(job, result)))
    view.screen.ready()


def _jaccard(shown: Shown) -> Figure:
    if not shown.found.count:
        return blank(_NO_CLUSTERS)
    jaccard, sizes = stability(shown.view.job, shown.found).jaccard, shown.found.outcome.sizes
    return trust.jaccard_plot(jaccard[:_BARS], sizes[:_BARS].tolist(), shown.colors[:_BARS])


def _separation(shown: Shown) -> Figure:
    apart = verdict(shown.view.job, shown.found).separation
    counted = [valley for valley in apart.valleys if valley.counts.any()]
    if not counted:
        return blank("No two clusters come back in resamples with enough rows to compare.")

    def is_parted(valley: Valley) -> bool:
        return bool(apart.likely[valley.one] != apart.likely[valley.other])

    def said(valley: Valley) -> str:
        if not is_parted(valley):
            return "no clear gap"
        if valley.moat > valley.evidence or not valley.evidence:
            return "apart, not in line"
        return f"gap: {valley.ratio:.0%} of peak"

    weakest = sorted(counted, key=lambda valley: (is_parted(valley), valley.strength))[:_PANELS]
    return trust.valleys_plot(weakest, shown.colors, [*map(said, weakest)])


def _consensus(shown: Shown) -> Figure:
    if not shown.found.count:
        return blank(_NO_CLUSTERS)
    found = stability(shown.view.job, shown.found)
    rows = found.consensus_rows
    return trust.consensus_plot(found.consensus, rows.tolist(), shown.found.outcome.labels[rows])


def _confidence(shown: Shown) -> Figure:
    view, points = shown.view, ClusterMap(shown.view).points()
    # Solid from a confidence of one half down.
    doubt = np.minimum(2 * (1 - stability(view.job, shown.found).confidence), 1)
    slots = row_slots(shown.slots, shown.found.outcome.labels)
    drawn = scatter(
        points, slots, COLORS, Viewport.of(points, _PIXELS[is_enlarged(view)], ""), strength=doubt
    )
    legend = export_menu.legend(shown.found.outcome.labels, shown.slots)
    drawn["layout"] |= {"dragmode": False, "meta": legend}
    return drawn


def _columns(shown: Shown) -> Figure:
    table = dependence(shown.view.job, shown.found)
    if table.empty:
        return blank("There is no column to leave out." if shown.found.count else _NO_CLUSTERS)
    return trust.dependence_plot(table[:_COLUMNS])


PLOTS = (
    Plot("separation", "Gaps", "rows between neighbouring clusters, weakest first", _separation),
    Plot("jaccard", "Stability", "how much of each cluster comes back in resamples", _jaccard),
    Plot("consensus", "Consensus", "how often two rows share a cluster", _consensus),
    Plot("confidence", "Doubtful rows", "solid rows change cluster in resamples", _confidence),
    Plot("columns", "Columns", "the clustering done again without each one", _columns),
)
