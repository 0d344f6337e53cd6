"""The items and levels that a typed name stands for."""

from collections.abc import Sequence

import numpy as np

from clusterdeck.engine.contract.traits import Trait
from clusterdeck.engine.reading.levels import level_sizes


def called(names: Sequence[str], name: str) -> list[str]:
    """The name itself, or else all that differ from it only in letter case and outer spaces."""
    if name in names:
        return [name]
    loose = name.strip().casefold()
    return [each for each in names if each.strip().casefold() == loose]


def present_levels(trait: Trait) -> dict[str, int]:
    """The levels that some basket or case has, and how many do."""
    sizes = level_sizes(trait.codes, len(trait.levels))
    return {trait.levels[code]: int(sizes[code]) for code in np.flatnonzero(sizes).tolist()}
