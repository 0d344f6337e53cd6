"""A clustering beside the column of known classes."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from clusterdeck.engine.arrays import Array, Codes, Mask
from clusterdeck.engine.contract.outcomes import NOISE
from clusterdeck.engine.dataset import Dataset
from clusterdeck.engine.problems import Problem
from clusterdeck.engine.running.jobs import Job, stage
from clusterdeck.engine.running.lazy import cached_property
from clusterdeck.engine.validation.agreement import Agreement, misplaced

TABLE_TOO_LARGE = Problem(
    "{classes:,} classes by {groups:,} clusters is too large a table. Ask for fewer clusters, or "
    "choose a label column with fewer values."
)

_MOST_CELLS = 5_000_000


def known_classes(data: Dataset) -> str | None:
    """The first column that is kept for comparison."""
    return next((column.name for column in data.columns if column.role == "label"), None)


@dataclass(frozen=True, eq=False)
class Comparison:
    column: str
    names: "pd.Index[str]"
    # Per row: its class, or -1 if unknown, and its cluster.
    classes: Array
    labels: Codes

    @classmethod
    def of(cls, job: Job, data: Dataset, column: str, labels: Codes) -> "Comparison":
        classes, names = _classes(job, data, column)
        return cls(column, names, classes, labels)

    @cached_property
    def agreement(self) -> Agreement:
        return Agreement.of(self.classes, self.labels)

    @cached_property
    def matches(self) -> dict[int, int]:
        """The class that each cluster is paired with, if any."""
        return self.agreement.matches()

    @cached_property
    def misplaced(self) -> Mask:
        return misplaced(self.classes, self.labels, self.matches)

    def misplaced_share(self) -> float | None:
        rows = self.agreement.rows
        return int(self.misplaced.sum()) / rows if rows else None

    def confusion(self) -> pd.DataFrame:
        """A row per class and a column per cluster, with the pairs first, on the diagonal."""
        cells, paired = self.agreement, sorted(self.matches, key=lambda label: (label < 0, label))
        present = np.unique(cells.labels).tolist()
        labels = pd.Index(paired + sorted(set(present) - set(paired), key=lambda n: (n < 0, n)))
        first = [self.matches[label] for label in paired]
        classes = pd.Index(list(dict.fromkeys([*first, *range(len(self.names))])), dtype=int)
        if len(classes) * len(labels) > _MOST_CELLS:
            raise TABLE_TOO_LARGE.error(classes=len(classes), groups=len(labels))
        counts = np.zeros((len(classes), len(labels)), np.int64)
        down = classes.get_indexer(pd.Index(cells.classes))
        counts[down, labels.get_indexer(pd.Index(cells.labels))] = cells.counts
        table = pd.DataFrame(counts, columns=["noise" if n == NOISE else str(n) for n in labels])
        table.insert(0, "class", self.names[classes])
        return table


@stage
def _classes(job: Job, data: Dataset, column: str) -> tuple[Array, "pd.Index[str]"]:
    codes, values = pd.factorize(data.cleaned(column), sort=True)
    return codes, pd.Index([f"{v:.15g}" if isinstance(v, float) else str(v) for v in values])
