"""What to call a row, or a group of rows, in a picture."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from clusterdeck.engine.arrays import Indices
from clusterdeck.engine.clusters.trees.merge_tree import MergeTree
from clusterdeck.engine.contract.inputs import Features
from clusterdeck.engine.reading.wording import counted
from clusterdeck.engine.results import ClusterResult, known_classes
from clusterdeck.engine.running.jobs import Job, stage
from clusterdeck.engine.running.lazy import cached_property
from clusterdeck.pages.shared.row_map import cell_text

_LISTED = 3
# A group goes by its first row up to this size, and by a class that has this share of it.
_SMALL, _MOSTLY = 9, 0.8


@dataclass(frozen=True)
class RowNames:
    found: ClusterResult

    def of_row(self, row: int) -> str:
        """Its id, or the text that was compared, or its class, or else its number."""
        cells = self._classes if self._ids is None else self._ids
        return (cells is not None and cell_text(cells.iloc[row])) or f"row {row + 1:,}"

    @cached_property
    def _ids(self) -> "pd.Series[Any] | None":
        data, by_text = self.found.data, self.found.params["metric"] == "levenshtein"
        ids = (data.frame[column.name] for column in data.columns if column.role == "id")
        return self.found.input.texts if by_text else next(ids, None)

    @cached_property
    def _classes(self) -> "pd.Series[Any] | None":
        column = known_classes(self.found.data)
        return None if column is None else self.found.data.frame[column]


@dataclass(frozen=True)
class GroupNames(RowNames):
    """A group is an unbroken stretch of the tree's line of rows."""

    tree: MergeTree

    def of_group(self, rows: Indices, longest: int = 60) -> str:
        if len(rows) == 1:
            return self.of_row(rows[0])
        if self._ids is not None and len(rows) <= _SMALL:
            first, room = self.of_row(rows[0]), longest - len(" +8")
            return f"{first if len(first) <= room else first[: room - 1] + '…'} +{len(rows) - 1}"
        name, share = self._commonest(rows)
        return f"{len(rows):,} × {name}" if share >= _MOSTLY else counted(len(rows), "row")

    def facts(self, rows: Indices) -> list[str]:
        lines = [f"row {rows[0] + 1:,}" if len(rows) == 1 else counted(len(rows), "row")]
        if self._ids is not None:
            lines.append(
                ", ".join(map(self.of_row, rows[:_LISTED])) + ", …" * (len(rows) > _LISTED)
            )
        name, share = self._commonest(rows)
        return [*lines, name if share == 1 else f"{share:.0%} {name}"] if share else lines

    @cached_property
    def _marks(self) -> Indices:
        return _class_marks(self.found.job, self.found.input, self.tree)

    def _commonest(self, rows: Indices) -> tuple[str, float]:
        """The class that most of the rows have, and its share of them."""
        if self._classes is None or self.found.input.classes is None:
            return "", 0.0
        marks, total = self._marks, len(self.tree.rows)
        starts = np.arange(max(marks[-1] // total, 0) + 1) * total + self.tree.places[rows[0]]
        firsts = marks.searchsorted(starts)
        counts = marks.searchsorted(starts + len(rows)) - firsts
        if not counts.any():
            return "", 0.0
        example = self.tree.rows[marks[firsts[counts.argmax()]] % total]
        return cell_text(self._classes.iloc[example]), float(counts.max() / len(rows))


@stage
def _class_marks(job: Job, features: Features, tree: MergeTree) -> Indices:
    """Each row's class and place as one number, ascending, so that counting takes no pass."""
    assert features.classes is not None
    return np.sort(features.classes.astype(np.int64) * len(features) + tree.places)
