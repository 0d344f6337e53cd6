"""What the plots and layers of a network are drawn from."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from clusterdeck.components.scatter import Points, Viewport
from clusterdeck.engine.arrays import Array
from clusterdeck.engine.contract.params import Context
from clusterdeck.engine.results import NetworkResult
from clusterdeck.pages.view import View


@dataclass(frozen=True, eq=False)
class NetworkScene:
    """Arrays, and those of a layer's `Paint`, have an entry per node."""

    view: View
    found: NetworkResult
    context: Context[Any]
    points: Points
    viewport: Viewport
    # Node `i` is drawn in `colors[slots[i]]`.
    slots: Array
    colors: Sequence[str]
    # The centrality that sizes and ranks the nodes.
    centrality: str
