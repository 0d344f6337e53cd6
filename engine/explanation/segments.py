"""A clustering as segments: groups that have names and notes, and may be merged."""

from functools import cached_property

import numpy as np
import pandas as pd

from clusterdeck.engine.explanation.naming import Naming
from clusterdeck.engine.outcomes import NOISE
from clusterdeck.engine.results import ClusterResult
from clusterdeck.engine.results.profile import profile
from clusterdeck.engine.results.result import UNKNOWN_TABLE


class Segments:
    def __init__(self, result: ClusterResult, naming: Naming | None = None) -> None:
        self.result = result
        self.naming = (naming or Naming()).bound_to(result.outcome.labels)
        self.labels = self.naming.merged(result.outcome.labels)
        self.notes = self.naming.group_notes

    @cached_property
    def names(self) -> dict[int, str]:
        """By group number: the user's name, or else a proposed one."""
        numbers = np.unique(self.labels).tolist()
        return {n: "Noise" if n == NOISE else f"Cluster {n}" for n in numbers} | (
            self.naming.group_names
        )

    @property
    def tables(self) -> list[str]:
        return ["profile"]

    def table(self, name: str) -> pd.DataFrame:
        if name not in self.tables:
            raise UNKNOWN_TABLE.error(name=name, known=", ".join(self.tables))
        return profile(self.result.data, self.labels)
