"""The features in the form that a distance needs: as directions, as sets, or in Gower's shares."""

import numpy as np

from clusterdeck.engine.arrays import Mask, Matrix, Vector
from clusterdeck.engine.contract.inputs import Features, Source
from clusterdeck.engine.features.items import CROSSES, TICKS

_ROUNDING = 8 * np.finfo(float).eps


def directions(features: Features, centred: bool) -> tuple[Matrix, int]:
    """Rows of length 1, and the number of rows that have no direction.

    Those point along an axis of their own: at right angles to all others, and equal to each other.
    """
    values = features.values
    # What scaling leaves of a value that was exactly its column's centre.
    residue = _ROUNDING * np.abs(features.offset / features.factor)
    if centred:
        low = values.min(axis=1, keepdims=True)
        flat = (values - low <= residue.max() + _ROUNDING * np.abs(low)).all(axis=1)
        values = values - low
    else:
        flat = (np.abs(values) <= residue).all(axis=1)
    # Dividing by the largest first keeps squares in range, and makes multiples of a row equal.
    points = values / np.where(flat, np.inf, np.abs(values).max(axis=1))[:, None]
    if centred:
        points -= points.mean(axis=1, keepdims=True)
    if flat.any():
        points = np.column_stack([points, flat])
    points /= np.linalg.norm(points, axis=1, keepdims=True)
    return np.ascontiguousarray(points), int(flat.sum())


def measurement(features: Features) -> str | None:
    """The name of a column that says more than present or absent, if there is one."""
    for source in features.sources:
        if source.type == "category":
            continue
        column = features.values[:, source.start]
        low, high = column.min(), column.max()
        # Absence is 0 in the user's own units, whatever scaling has made of it.
        zero = -features.offset[source.start] / features.factor[source.start]
        ticked = low == high or abs(low - zero) <= 1e-9 * (high - low)
        if source.type == "text" or not ticked or ((column != low) & (column != high)).any():
            return source.name
    return None


def presence(features: Features) -> Mask:
    """A column for each thing that a row can have: a tick, or a level of a category."""
    found = []
    for source in _weighty(features):
        block = features.values[:, source.start : source.stop]
        if source.type == "category":
            hot = block > 0
            if len(source.levels) == 2:
                hot = np.column_stack([~hot, hot])
            names = [level.lower() for level in source.levels]
            ticks = set(names) <= TICKS | CROSSES | {"(missing)"}
            found.append(hot[:, [name in TICKS for name in names]] if ticks else hot)
        elif np.ptp(block):
            found.append(block > block.min())
        else:
            # Scaling has made a constant column 0, whether it was ticked or not.
            own = block * features.factor[source.start] + features.offset[source.start]
            found.append(own != 0)
    return np.hstack(found)


def gower_shares(features: Features) -> tuple[Matrix, Vector]:
    """Coordinates and caps, such that the capped gaps add up to Gower's distance.

    A number spans its share of the weight. Levels stand whole shares apart, capped at one.
    """
    parts, caps, total = [], [], 0.0
    for source in _weighty(features):
        block = features.values[:, source.start : source.stop]
        span = np.ptp(block, axis=0).sum()
        if not span:
            continue
        total += source.weight
        if source.type == "category":
            block = (block > 0) @ np.arange(1.0, block.shape[1] + 1)[:, None]
        else:
            block = (block - block.min(axis=0)) / span
        parts.append(block * source.weight)
        caps += [source.weight] * block.shape[1]
    if not parts:
        return np.zeros((len(features), 1)), np.ones(1)
    return np.ascontiguousarray(np.hstack(parts) / total), np.array(caps) / total


def _weighty(features: Features) -> list[Source]:
    return [source for source in features.sources if source.weight] or list(features.sources)
