"""The settings that say which items baskets hold, without reading them again."""

import contextlib
import math
import re
from dataclasses import dataclass
from typing import Any

from clusterdeck.engine.problems import Problem
from clusterdeck.engine.recipe.setting import is_several, number, setting

BAD_CUTS = Problem(
    "cuts takes up to {most} numbers for a column, with spaces between, like Age=18 65, not "
    "{value!r:.80}."
)

_MOST_BINS = 100


def _cuts(name: str, value: Any) -> tuple[float, ...]:
    with contextlib.suppress(TypeError, ValueError, OverflowError):
        each = value if is_several(value) else re.findall(r"[^\s,;<]+", str(value))
        cuts = sorted(set(map(float, each)))
        if 0 < len(cuts) < _MOST_BINS and all(map(math.isfinite, cuts)):
            return tuple(cuts)
    raise BAD_CUTS.error(most=_MOST_BINS - 1, value=value)


def cuts_text(entry: tuple[str, tuple[float, ...]]) -> str:
    """A column's cuts as they are typed."""
    return f"{entry[0]}={' '.join(repr(cut).removesuffix('.0') for cut in entry[1])}"


def _hierarchy(name: str, value: object) -> str:
    """The content itself, so that it goes wherever the recipe does."""
    from clusterdeck.engine.reading.hierarchy import hierarchy_text  # Deferred: it is heavy.

    return hierarchy_text(value)


@dataclass(frozen=True)
class Itemizing:
    bins: int = setting(
        4,
        "Ranges",
        "How many ranges a number column is cut into, to give items.",
        read=number(2, _MOST_BINS, whole=True),
    )
    bin_by: str = setting(
        "count",
        "Ranges of",
        "Whether those ranges hold equally many rows, are equally wide, or part at natural gaps.",
        choices={"count": "Equal count", "width": "Equal width", "kmeans": "Natural breaks"},
    )
    cuts: tuple[tuple[str, tuple[float, ...]], ...] = setting(
        (),
        "Own cuts",
        "The numbers at which a column's next range begins, like Age=18 65.",
        shape="per_column",
        read=_cuts,
    )
    rare_below: float = setting(
        0.0,
        "Group rare levels",
        "A column's levels in less than this share of the rows become one item.",
        read=number(0, 1),
    )
    drop_above: float = setting(
        1.0,
        "Drop common items",
        "Items in more than this share of the baskets are left out.",
        read=number(0, 1),
    )
    hierarchy: str | None = setting(
        None,
        "Item hierarchy",
        "A file with each item and the groups that it is in.",
        read=_hierarchy,
    )
    hierarchy_columns: tuple[str, ...] = setting(
        (),
        "Item group columns",
        "The columns of till lines that name an item's groups, such as its category.",
        shape="list",
    )
    item_level: str | None = setting(
        None,
        "Items at level",
        "The level of the hierarchy to mine at, or items; all levels at once when left out.",
    )
    saved_items: str | None = setting(
        None, "Saved items", "The ranges and groups of the first data, as a saved recipe has them."
    )
