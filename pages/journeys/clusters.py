"""The picture of the clusters of journeys. They are those of the Cluster page, too."""

from dataclasses import replace
from typing import cast
from urllib.parse import parse_qsl, urlencode

import numpy as np
import pandas as pd
from markupsafe import Markup

from clusterdeck.components import readouts
from clusterdeck.components.figure import blank
from clusterdeck.components.journeys.kinds import cluster_plot
from clusterdeck.components.sankey import shortened
from clusterdeck.engine import registry
from clusterdeck.engine.contract.inputs import Features, Sequences
from clusterdeck.engine.features.reshaping import reshaped
from clusterdeck.engine.patterns.journeys.flows import step_flows
from clusterdeck.engine.patterns.journeys.labels import Cohort, Label, events_at, repeated_share
from clusterdeck.engine.patterns.journeys.tables import journey_frame
from clusterdeck.engine.patterns.journeys.typical import typical
from clusterdeck.engine.reading.wording import counted
from clusterdeck.engine.recipe import Recipe
from clusterdeck.engine.recipe.preparing import Preparing
from clusterdeck.engine.recipe.reshaping import Reshaping
from clusterdeck.engine.recipe.setting import declared
from clusterdeck.engine.results import ClusterResult
from clusterdeck.engine.running.jobs import Job, stage
from clusterdeck.pages import cluster
from clusterdeck.pages.journeys import events
from clusterdeck.pages.journeys.scene import CLUSTERS, Drawn, Picture, Scene
from clusterdeck.pages.shared import grouping, pattern_picks
from clusterdeck.pages.shared.carried import carried
from clusterdeck.pages.view import View

# The gesture that clusters the journeys anew, and where the clustering travels in the URL.
_BY, _CLUSTERING = "cluster_by", "clustering"
_WAYS = {"edits": "By edit distance", "patterns": "By patterns"}
_METRICS = {"edits": "levenshtein", "patterns": "jaccard"}
_FIRST = "first_cluster"
_IN_SIGHT, _LARGEST_K, _MOSTLY, _NAME_LETTERS = 3, 12, 0.5, 26
_LINK = Markup('<a href="{0}?{1}" data-page="{0}" data-with="{2}">{3}</a>')


def prepared(view: View) -> View:
    """For this picture, the view of data that has a row for each case, and a clustering of them."""
    if view.query.get("plot") != CLUSTERS or len(view.data) < 2:
        return view
    asked, way = view.query.get(_BY), _way_of(view)
    is_new = asked in _WAYS or not ("features" in view.data.offers and carried(view, "cluster"))
    if not (is_new or way):
        return view
    changes: dict[str, str | None] = {_BY: None}
    wanted = asked if asked in _WAYS else way or "edits"
    recipe = _recipe(view, wanted, is_ready=wanted == way)
    if is_new:
        changes[_CLUSTERING] = urlencode({"method": "kmedoids", "metric": _METRICS[wanted]})
    if recipe == view.entry.recipe:
        return view.changed(**changes)
    data_id = view.store.save(view.job, replace(view.entry, recipe=recipe, guessed=()))
    if len(view.store.open(view.job, data_id)) != len(view.data):
        changes["selection"] = None
    return replace(view.changed(**changes, data=data_id), data_id=data_id)


def _way_of(view: View) -> str | None:
    """How the data's rows can be compared as journeys, if they can."""
    if "features" not in view.data.offers:
        return None
    if view.data.recipe.case_columns == "patterns":
        return "patterns"
    return "edits" if cast("Features", view.data.take("features")).by_events else None


def _recipe(view: View, way: str, is_ready: bool) -> Recipe:
    """With the events as they are seen here, so that the other pages compare the same."""
    recipe, seen = view.entry.recipe, events.reshaped(view).data.recipe
    recipe = replace(recipe, hide=seen.hide, merge=seen.merge, repeats=seen.repeats)
    if is_ready:
        return recipe
    # What was said of the columns of another view means nothing for these.
    kept = ("where", *["ignore"] * (recipe.view in (None, "journeys")))
    cleared = {name: None for name in declared(Preparing) if name not in kept}
    columns = "patterns" if way == "patterns" else None
    return recipe.changed(**cleared, view="cases", case_columns=columns, fitted="")


def _clusters(scene: Scene) -> list[Cohort]:
    cases = grouping.with_groups(scene.view, grouping.CLUSTER).data.take("sequences")
    trait = cast("Sequences", cases).traits[grouping.CLUSTER]
    named = enumerate(trait.levels)
    found = (Cohort(f"{at}: {name}", np.flatnonzero(trait.codes == at)) for at, name in named)
    return [each for each in found if len(each)]


def _draw(scene: Scene) -> Drawn:
    if len(scene.view.data) < 2:
        return Drawn(blank("One case makes no clusters. Load more."))
    job, sequences, shown = scene.job, scene.sequences, carried(scene.view, "cluster")
    assert shown
    found, every = cluster.result(shown), _clusters(scene)
    tools = _way_list(scene, found) + _k_list(scene, found)
    if not every:
        return Drawn(blank("The clustering has no cluster. Choose another way."), tools=tools)
    pages = {
        str(at): " to ".join(dict.fromkeys(map(str, (at, min(at + _IN_SIGHT, len(every)) - 1))))
        for at in range(0, len(every), _IN_SIGHT)
    }
    first = scene.view.option(_FIRST, list(pages))
    if len(pages) > 1:
        titles = {at: f"Showing {span}" for at, span in pages.items()}
        tools += readouts.chooser(_FIRST, "Clusters in sight", titles, first)
    groups = every[int(first) :][:_IN_SIGHT]
    is_collapsed = bool(repeated_share(job, sequences) > _MOSTLY)
    drawn = _collapsed(job, sequences) if is_collapsed else sequences
    flows = [
        (shortened(g.name, _NAME_LETTERS), step_flows(job, drawn, g, scene.shape, scene.marked))
        for g in groups
    ]
    journeys = [_typical(scene, group) for group in groups]
    figure = cluster_plot(flows, journeys, scene.style, scene.view.size, scene.marked is not None)
    strays = len(sequences) - sum(map(len, every))
    key = f"{counted(strays, 'case')} in no cluster. " * (strays > 0)
    key += "Repeats are drawn as one step. " * is_collapsed
    key += "A typical journey is the one that is the fewest edits from the others."
    return Drawn(figure, _ways_on(scene) + Markup("<span>{}</span>").format(key), tools)


def _typical(scene: Scene, group: Cohort) -> tuple[str, list[Label]]:
    found, sequences = typical(scene.job, scene.sequences, group), scene.sequences
    steps = range(*sequences.case_starts[found.case : found.case + 2])
    head = "Typical" if found.is_exact else "About typical"
    head += f": {found.mean_edits:,.1f} edits away on average"
    return head, [Label("event", events_at(sequences, element)) for element in steps]


@stage
def _collapsed(job: Job, sequences: Sequences) -> Sequences:
    return reshaped(sequences, Reshaping(repeats="collapse"))


def _way_list(scene: Scene, found: ClusterResult) -> Markup:
    way = _way_of(scene.view)
    if way and (found.method, found.metric) == ("kmedoids", _METRICS[way]):
        return readouts.chooser(_BY, "Cluster by", _WAYS, way)
    own = f"By {registry.find(found.method).title}, as on the Cluster page"
    return readouts.chooser(_BY, "Cluster by", {"": own, **_WAYS}, "")


def _k_list(scene: Scene, found: ClusterResult) -> Markup:
    if not (k := found.params.get("k")):
        return Markup()
    pairs = parse_qsl(scene.view.query[_CLUSTERING])
    query = {name: value for name, value in pairs if name not in ("height", "colors")}
    ks = sorted({*range(2, min(_LARGEST_K, len(found.input)) + 1), int(k)})
    options = {urlencode(query | {"k": each}): counted(each, "cluster") for each in ks}
    return readouts.chooser(_CLUSTERING, "Number of clusters", options, urlencode(query | {"k": k}))


def _ways_on(scene: Scene) -> Markup:
    given = scene.view.query[_CLUSTERING]
    address = f"{urlencode({'data': scene.view.data_id})}&{given}"
    pages = {"cluster": "Map and verdict", "segments": "Who is in them"}
    changes = {"method": "precursors", "outcome": grouping.CLUSTER}
    cleared = dict.fromkeys(("plot", "minsup", "target", "outcome_is", "sort", "pattern"))
    picks = "\n".join(pattern_picks.pick("set", *each) for each in (changes | cleared).items())
    links = (_LINK.format(page, address, given, title) for page, title in pages.items())
    return Markup().join(links) + pattern_picks.button("What sets them apart", picks)


def _table(scene: Scene) -> pd.DataFrame:
    groups = _clusters(scene) if len(scene.view.data) > 1 else ()
    return journey_frame(scene.job, scene.sequences, "typical", {}, groups)


SIDE_BY_SIDE = Picture(
    CLUSTERS,
    "Clusters",
    _draw,
    ("anchor", "anchor_event", "depth", "width"),
    suits=lambda scene: scene.is_ordered,
    needs_patterns=False,
    table=_table,
)
