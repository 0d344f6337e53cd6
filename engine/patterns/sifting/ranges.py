"""Another table's numbers, cut into the ranges that the mined table was cut into."""

from dataclasses import replace

import numpy as np

from clusterdeck.engine.arrays import Indices, Vector
from clusterdeck.engine.cache import content_key
from clusterdeck.engine.inputs import Baskets
from clusterdeck.engine.patterns.holders import recoded
from clusterdeck.engine.reading.groups import owners


def in_mined_ranges(mined: Baskets, other: Baskets) -> Baskets:
    """`other` under the mined names. A number beyond all ranges goes to the nearest."""
    named = recoded(other, mined.names)
    rows, items = owners(named.starts).astype(np.int64), named.items
    columns = {name[:at] for name in mined.names for at, sign in enumerate(name) if sign == "="}
    for column in sorted(columns & set(mined.traits.names) & set(other.traits.names)):
        own, numbers = mined.traits[column].numbers, other.traits[column].numbers
        if own is None or numbers is None or not (ranges := _ranges(mined, column, own)):
            continue
        codes, highs = ranges
        known, stays = np.flatnonzero(~np.isnan(numbers)), ~np.isin(items, codes)
        cut = codes[np.searchsorted(highs[:-1], numbers[known])]
        rows, items = np.append(rows[stays], known), np.append(items[stays], cut.astype(np.int32))
    order = np.lexsort((items, rows))
    starts = np.searchsorted(rows[order], np.arange(len(other) + 1))
    return replace(named, key=content_key(other, mined), starts=starts, items=items[order])


def _ranges(baskets: Baskets, column: str, numbers: Vector) -> tuple[Indices, Vector] | None:
    """The column's items in rising order and their highest values, unless each is one value."""
    is_own = np.array([name.startswith(f"{column}=") for name in baskets.names])
    places = np.flatnonzero(is_own[baskets.items])
    items, values = baskets.items[places], numbers[owners(baskets.starts)[places]]
    highs = np.full(len(is_own), np.nan)
    np.fmax.at(highs, items, values)
    codes = np.argsort(highs)[: np.count_nonzero(~np.isnan(highs))]
    return (codes, highs[codes]) if (values < highs[items]).any() else None
