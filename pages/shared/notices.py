"""The notices beside a result: its own in sight, and those on its data in a fold."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from markupsafe import Markup

from clusterdeck.components import readouts
from clusterdeck.engine import registry
from clusterdeck.engine.reading.wording import counted
from clusterdeck.engine.results import ClusterResult, Result
from clusterdeck.pages.view import View

# Distances that are in the unit of the features. The others have a unit of their own.
_LENGTHS = "euclidean", "manhattan", "maximum"


def show(view: View, found: Result[Any], said: Sequence[str], pinned: bool = False) -> None:
    """`said` has the result's notices and the page's. A `pinned` first one stays in sight."""
    data, takes = found.data, registry.find(found.method).takes
    on_data = dict.fromkeys(data.notices_on(takes))
    own = [notice for notice in dict.fromkeys(said) if notice not in on_data] + _units(found)
    first = Markup('<li class="pinned">{}</li>').format(own.pop(0)) if pinned and own else Markup()
    view.write("notices", first + readouts.notice_list(own))
    # The baskets and journeys of customers leave out other lines than their own rows do.
    is_counted = takes == data.offers[0] or not data.is_derived
    lost = int(np.count_nonzero(data.source_rows < 0)) if is_counted else 0
    view.write("left-out", f"{counted(lost, 'row')} left out" * bool(lost))
    view.write("prepared", readouts.notice_list(each for each in on_data if each in said))


def _units(found: Result[Any]) -> list[str]:
    """A radius of 0.1 beside axes that run to 600 needs a word."""
    if not isinstance(found, ClusterResult):
        return []
    features, params = found.input, found.params
    numbers = [source.start for source in features.sources if source.type == "number"]
    if params.get("metric", "euclidean") not in _LENGTHS or (features.factor[numbers] == 1).all():
        return []
    return [
        f"{spec.label} is measured after scaling, not in the columns’ own units. "
        "Scaling is set on the Data page."
        for name, spec in registry.find(found.method).params.items()
        if spec.length and params[name] is not None
    ]


def approximation(said: Sequence[str]) -> str:
    """A line for above the picture, since the panel's notices may lie below the fold."""
    return next((each for each in said if each.startswith("Approximate")), "").partition(". ")[0]
