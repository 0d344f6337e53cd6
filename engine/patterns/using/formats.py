"""Patterns as the users of mlxtend and of SPMF know them."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd

from clusterdeck.engine.arrays import Array, Indices
from clusterdeck.engine.contract import measures
from clusterdeck.engine.contract.measures import Contingency
from clusterdeck.engine.contract.outcomes import Patterns
from clusterdeck.engine.running.parallel import blocks

_BLOCK = 50_000
# What Java reads as an int, and writes back the same.
_NUMBER = re.compile(r"0|[1-9][0-9]{0,8}")


def mlxtend_frame(patterns: Patterns, rows: Indices) -> pd.DataFrame:
    """The columns of `association_rules`, or for itemsets those of `apriori`."""
    sides = [
        pd.Series(map(frozenset, side), dtype=object) for side in patterns.spell(rows).values()
    ]
    if len(sides) == 1:
        return pd.DataFrame({"support": patterns.measured(rows)["support"], "itemsets": sides[0]})
    assert patterns.contingency is not None
    numbers = _mlxtend_measures(patterns.contingency.take(rows))
    return pd.DataFrame({"antecedents": sides[0], "consequents": sides[1], **numbers})


def _mlxtend_measures(counts: Contingency) -> dict[str, Array]:
    both, left, right = (each / counts.rows for each in (counts.both, counts.left, counts.right))
    confidence, leverage = measures.confidence(counts), measures.leverage(counts)
    farthest = np.maximum(both * (1 - left), left * (right - both))
    return {
        "antecedent support": left,
        "consequent support": right,
        "support": both,
        "confidence": confidence,
        "lift": measures.lift(counts),
        # The share of baskets in which the rule's items are known, and all are.
        "representativity": np.ones(len(counts)),
        "leverage": leverage,
        "conviction": measures.conviction(counts),
        "zhangs_metric": leverage / np.where(farthest > 0, farthest, np.inf),
        "jaccard": both / (left + right - both),
        "certainty": (confidence - right) / np.where(right < 1, 1 - right, np.inf),
        "kulczynski": measures.kulczynski(counts),
    }


def spmf_text(patterns: Patterns, rows: Indices, ordered: bool) -> Iterator[str]:
    """A line for each pattern, in chunks.

    SPMF's items are whole numbers. Other names are numbered, and declared as in its input files.
    """
    names = patterns.spell.names
    if all(map(_NUMBER.fullmatch, names)):
        numbers = {name: int(name) for name in names}
    else:
        numbers = {name: number for number, name in enumerate(names, 1)}
        lines = (f"@ITEM={n}={' '.join(name.splitlines())}\n" for name, n in numbers.items())
        yield "".join(["@CONVERTED_FROM_TEXT\n", *lines])
    for start, stop in blocks(len(rows), _BLOCK):
        yield "".join(_spmf_lines(patterns, rows[start:stop], numbers, ordered))


def _spmf_lines(
    patterns: Patterns, rows: Indices, numbers: Mapping[str, int], ordered: bool
) -> Iterator[str]:
    written: dict[tuple[str, ...], str] = {}

    def together(items: tuple[str, ...]) -> str:
        if items not in written:
            written[items] = " ".join(map(str, sorted(numbers[item] for item in items)))
        return written[items]

    def in_order(steps: tuple[Any, ...]) -> str:
        return " -1 ".join(map(together, steps)) + " -1"

    sides = [map(in_order if ordered else together, side) for side in patterns.spell(rows).values()]
    measured, line, names = patterns.measured(rows), "{} #SUP: {}\n", ["count"]
    if len(sides) == 2:
        line, names = "{} ==> {} #SUP: {} #CONF: {} #LIFT: {}\n", ["count", "confidence", "lift"]
    return map(line.format, *sides, *(measured[name].tolist() for name in names))
