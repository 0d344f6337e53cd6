"""What can be done with a miner's patterns, whether sifted or not."""

import os
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from clusterdeck.engine.contract.inputs import Baskets
from clusterdeck.engine.contract.params import Context, declared
from clusterdeck.engine.patterns.sequential.timing import Timing
from clusterdeck.engine.patterns.sifting.recount import as_spelled
from clusterdeck.engine.patterns.using import features, formats
from clusterdeck.engine.problems import Problem
from clusterdeck.engine.results.recommender import Recommender
from clusterdeck.engine.running.parallel import blocks
from clusterdeck.engine.writing import written

if TYPE_CHECKING:
    from clusterdeck.engine.results.patterns import PatternResult
    from clusterdeck.engine.results.shortlist import Shortlist

NO_SUCH_USE = Problem("The result of {method} gives no {what}. Run {others}.")
TOO_MANY_CELLS = Problem(
    "{rows:,} rows by {width:,} features are more than {most:,} cells. Lower max_features."
)

_MOST_CELLS = 500_000_000
_ROWS_PER_BLOCK = 2**14
_GIVEN_BY = {
    "recommender": ("recommendations", "rules"),
    "features": ("features", "itemsets, rules or sequences"),
    "mlxtend": ("frame for mlxtend", "itemsets or rules"),
    "spmf": ("patterns in SPMF's format", "itemsets, rules or sequences"),
}


def uses_of(found: "PatternResult") -> list[str]:
    """Those of recommender, features, mlxtend and spmf that these patterns suit."""
    patterns = found.outcome
    if not isinstance(found.input, Baskets):
        return ["features", "spmf"] * (found.method == "sequences")
    is_known = patterns.contingency is not None or len(patterns.spell(np.arange(0))) == 1
    return (
        ["recommender"] * (found.method == "rules") + ["features"] + ["mlxtend", "spmf"] * is_known
    )


class Uses:
    def sift(self, **options: Any) -> "Shortlist":
        raise NotImplementedError

    def recommender(self, by: str | None = None) -> Recommender:
        """From these rules. With `by`, a column of segments, also from each segment's own."""
        listed = self._listed_for("recommender")
        if by is not None:
            by = listed.result.input.traits[by].name
        return Recommender(listed.result, lambda found: type(listed)(found, listed.sieve), by)

    def recommend(self, basket: Any = (), additions: Any = None) -> pd.DataFrame:
        """Ranked additions to a basket, each with the rule behind it."""
        return self.recommender().recommend(basket, additions)

    def to_features(self, max_features: Any = None) -> pd.DataFrame:
        """A row for each basket or case: its id, and 1 or 0 for each of the first patterns.

        A rule gives its left side, so that what it predicts stays out.
        """
        listed = self._listed_for("features")
        found, lists = listed.result, listed.result.input
        given = Context(found.job, lists, declared(features.Width), {"max_features": max_features})
        patterns = _first_distinct(listed, given["max_features"])
        parts = {"mined": lists}
        if listed.takes_baskets:
            rest = {"held out": listed.held, "others": listed.others}
            parts |= {name: each.rest for name, each in rest.items() if each}
            parts = {name: as_spelled(listed.listing, each) for name, each in parts.items()}
        if len(patterns) * (rows := sum(map(len, parts.values()))) > _MOST_CELLS:
            raise TOO_MANY_CELLS.error(rows=rows, width=len(patterns), most=_MOST_CELLS)
        return features.feature_table(found.job, parts, patterns, Timing.of(found.settings))

    def to_mlxtend(self) -> pd.DataFrame:
        """With the frozensets and the columns of mlxtend's `association_rules` or `apriori`."""
        listed = self._listed_for("mlxtend")
        return formats.mlxtend_frame(listed.result.outcome, listed.rows())

    def to_spmf(self, path: str | os.PathLike[str] | None = None) -> str | None:
        """The patterns in SPMF's output format: written to `path`, or else as text."""
        chunks = spmf_chunks(self)
        if path is None:
            return "".join(chunks)
        with written(path, "patterns") as out:
            out.writelines(chunk.encode() for chunk in chunks)
        return None

    def _listed_for(self, use: str) -> "Shortlist":
        listed = self.sift()
        if use not in uses_of(listed.result):
            what, others = _GIVEN_BY[use]
            raise NO_SUCH_USE.error(method=listed.result.method, what=what, others=others)
        return listed


def spmf_chunks(patterns: Uses) -> Iterator[str]:
    listed = patterns._listed_for("spmf")
    return formats.spmf_text(listed.result.outcome, listed.rows(), not listed.takes_baskets)


def _first_distinct(listed: "Shortlist", width: int) -> list[features.Pattern]:
    rows, found = listed.rows(), dict[features.Pattern, None]()
    for start, stop in blocks(len(rows), _ROWS_PER_BLOCK):
        found |= {
            sides[0]: None for sides in listed.listing.spellings(rows[start:stop]) if sides[0]
        }
        if len(found) >= width:
            break
    return list(found)[:width]
