"""Method inputs built straight from Python values, without the readers."""

import numpy as np

from clusterdeck.engine.contract.inputs import Baskets, Features, Sequences
from clusterdeck.engine.running.cache import content_key


def features(rows):
    values = np.ascontiguousarray(rows, dtype=float).reshape(len(rows), -1)
    return Features.of(content_key(values), values)


def _flatten(groups):
    names = tuple(sorted({str(item) for group in groups for item in group}))
    codes = {name: code for code, name in enumerate(names)}
    coded = [sorted({codes[str(item)] for item in group}) for group in groups]
    starts = np.cumsum([0, *map(len, coded)], dtype=np.int64)
    return starts, np.array([code for group in coded for code in group], dtype=np.int32), names


def baskets(lists):
    parts = _flatten(lists)
    return Baskets(content_key(*parts), *parts)


def sequences(cases):
    """Each case is a list of elements, and each element a collection of items."""
    case_starts = np.cumsum([0, *map(len, cases)], dtype=np.int64)
    parts = _flatten([element for case in cases for element in case])
    return Sequences(content_key(case_starts, *parts), case_starts, *parts)
