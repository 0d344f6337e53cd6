"""Groups of baskets or cases to compare: by a column, the selection or the clusters."""

from dataclasses import replace

import numpy as np

from clusterdeck.components import controls
from clusterdeck.components.controls import Control
from clusterdeck.engine.contract.inputs import Features
from clusterdeck.engine.contract.method import Takes
from clusterdeck.engine.contract.traits import Trait, Traits
from clusterdeck.engine.dataset import Dataset
from clusterdeck.engine.problems import InputError
from clusterdeck.engine.running.jobs import Job, stage
from clusterdeck.pages import segments
from clusterdeck.pages.shared import pattern_picks, selection
from clusterdeck.pages.shared.carried import carried
from clusterdeck.pages.view import View

CLUSTER, SELECTION = "cluster", "selection"

# These URL parameters name a group.
_LEVELS = "group", "versus", "outcome_is"
_NAMED_IN = "named_in"
_NOTHING = "(nothing)"
_TITLES = {CLUSTER: "The clusters", SELECTION: "The selection"}
_MOST_LEVELS = 50
_MOST_COLUMNS = 200


def choose(view: View, takes: Takes) -> tuple[Trait | None, Control]:
    """What the URL's `by` names, with a value for each of `view.data.take(takes)`."""
    options = {_NOTHING: "Nothing", **offered(view, takes)}
    chosen = view.option("by", list(options))
    control = controls.choice("by", "Compare by", options, chosen, clears=("group", "versus"))
    if chosen == _NOTHING:
        return None, control
    return _traits(with_groups(view, chosen).data, takes)[chosen], control


def offered(view: View, takes: Takes) -> dict[str, str]:
    """The names that split the baskets or cases into a few groups, with their titles."""
    made = _made(view) if _traits(view.data, takes).has_rows else []
    columns = (f"{n} (in the file)" if n in made else n for n in _few(view.job, view.data, takes))
    return {name: _TITLES[name] for name in made} | {name: name for name in columns}


def with_groups(view: View, *names: str | None) -> View:
    """The view whose baskets and cases have these traits, if they are clusters or the selection."""
    data, made = view.data, _made(view)
    for name in made:
        if name in names or f"{name} (in the file)" in names:
            data = _by_cluster(view, data) if name == CLUSTER else _by_selection(view, data)
    grouped = replace(view)
    grouped.data = data
    return grouped


def after_renaming(view: View) -> View:
    """The browser says in which clustering the URL's groups were named, if that was another."""
    if _NAMED_IN not in view.query:
        return view
    earlier = view.aside({**view.query, "clustering": view.query[_NAMED_IN]})
    view = view.changed(**{_NAMED_IN: None})
    if not ((past := clustering_in(earlier)) and (present := clustering_in(view))):
        return view
    try:
        old, new = (set(segments.segments(each).coded()[1]) for each in (past, present))
    except InputError:
        return view  # The page says so, if it is the present clustering that fails.
    # A present name may have been chosen since, as by a link from Segments.
    gone = [name for name in _LEVELS if view.query.get(name) in old - new]
    changes = renamings(earlier, present) or {}
    kept = {name: value for name, value in changes.items() if name not in _LEVELS}
    return view.changed(**kept, **{name: changes.get(name) for name in gone})


def renamings(view: View, present: View) -> dict[str, str] | None:
    """What a page's URL must say under the names of `present`. None if those are other groups."""
    if not (shown := clustering_in(view)):
        return {}
    (then, old), (now, new) = (segments.segments(each).coded() for each in (shown, present))
    if not np.array_equal(then, now):
        return None
    names = dict(zip(old, new, strict=True))
    levels = {n: names[view.query[n]] for n in _LEVELS if view.query.get(n) in names}
    items = {f"{CLUSTER}={before}": f"{CLUSTER}={after}" for before, after in names.items()}
    return levels | pattern_picks.respelled(view, items)


def clustering_in(view: View) -> View | None:
    """The Cluster page's view, if this page uses its groups."""
    return carried(view, "cluster") if CLUSTER in view.query.values() else None


def _made(view: View) -> list[str]:
    has_clusters = "features" in view.data.offers and carried(view, "cluster")
    return [CLUSTER] * bool(has_clusters) + [SELECTION] * ("selection" in view.query)


def _by_cluster(view: View, data: Dataset) -> Dataset:
    shown = carried(view, "cluster")
    assert shown
    return data.with_groups(CLUSTER, *segments.segments(shown).coded())


def _by_selection(view: View, data: Dataset) -> Dataset:
    labels = np.ones(len(data), np.int32)
    labels[selection.selected(view)] = 0
    return data.with_groups(SELECTION, labels, ("Selected", "Everyone else"))


def _traits(data: Dataset, takes: Takes) -> Traits:
    lists = data.take(takes)
    assert not isinstance(lists, Features)
    return lists.traits


@stage
def _few(job: Job, data: Dataset, takes: Takes) -> list[str]:
    traits = _traits(data, takes)
    skipped = {c.name for c in data.columns if c.type in ("date", "text")} | {traits.id}
    names = [name for name in traits.names if name not in skipped][:_MOST_COLUMNS]
    return [name for name in names if 1 < len(traits[name].levels) <= _MOST_LEVELS]
