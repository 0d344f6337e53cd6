"""New rows with the groups of a saved analysis."""

from typing import cast

import numpy as np
import pandas as pd

from clusterdeck.engine.analysis.record import Record
from clusterdeck.engine.arrays import Matrix
from clusterdeck.engine.contract.inputs import Sequences
from clusterdeck.engine.contract.outcomes import NOISE
from clusterdeck.engine.dataset import Dataset
from clusterdeck.engine.explanation.naming import Naming
from clusterdeck.engine.features.journeys import with_journeys
from clusterdeck.engine.features.own_columns import beside
from clusterdeck.engine.problems import Problem
from clusterdeck.engine.reading.wording import counted
from clusterdeck.engine.running.jobs import Job
from clusterdeck.engine.running.lazy import cached_property

OTHER_PREPARATION = Problem(
    "{name} cannot be prepared as the first data was, so its rows cannot be compared with the "
    "groups. Give the same kind of file, and no settings but those for reading it."
)


class Assignment:
    """`labels` and `fits_none` have an entry for each prepared row, as a result's labels do."""

    def __init__(self, job: Job, record: Record, data: Dataset) -> None:
        assert record.assigner
        if not (data.preparer and data.preparer.saved):
            raise OTHER_PREPARATION.error(name=data.name)
        features = data.preparer.features()
        if "sequences" in data.offers and getattr(record.assigner.model, "texts", None):
            whole = data.reshaped(visit_gap=None).take("sequences")
            features = with_journeys(features, cast("Sequences", whole))
        self.data, self.features, self._assigner = data, features, record.assigner
        self._naming = Naming.from_data(record.naming)
        clusters, self.fits_none = record.assigner.label(job, data, features)
        self.labels = self._naming.merged(clusters)
        self.names = {NOISE: "Noise"} | {group.number: group.name for group in record.groups}
        self._before = {group.number: group.size / len(record.labels) for group in record.groups}

    def __len__(self) -> int:
        return len(self.labels)

    def __repr__(self) -> str:
        return f"<Assignment: {self.headline}>"

    @property
    def headline(self) -> str:
        strays = int(self.fits_none.sum())
        fit = "fits" if strays == 1 else "fit"
        return f"{counted(len(self), self.data.unit)} labelled, of which {strays:,} {fit} no group"

    @property
    def notices(self) -> list[str]:
        return list(dict.fromkeys([*self.features.notices, *self.data.notices]))

    @cached_property
    def distances(self) -> Matrix:
        """To each group's centre, by rising number. A merged group has its nearest centre."""
        to_clusters = self._assigner.center_distances(self.features)
        numbers = [number for number in self._before if number != NOISE]
        distances = np.empty((len(self), len(numbers)))
        for column, number in enumerate(numbers):
            distances[:, column] = to_clusters[:, self._naming.members(number)].min(axis=1)
        return distances

    def to_frame(self) -> pd.DataFrame:
        """The new rows with `cluster`, `cluster_name` and `fits_none`; for a view, its rows.

        A row that the recipe leaves out, by a filter or for its gaps, stays and has none of them.
        """
        if self.data.is_derived and self.data.unit == "row":
            return self.source_rows()
        added = {"cluster": self.labels, "cluster_name": self._named, "fits_none": self.fits_none}
        return beside(self.data.own_frame, added)

    def source_rows(self) -> pd.DataFrame:
        """The file's own lines, such as till lines, each with the group of what it belongs to."""
        rows = self.data.source_rows
        added = {
            "cluster": pd.arrays.IntegerArray(self.labels[rows], rows < 0),
            "cluster_name": self._named.take(rows, allow_fill=True),
            "fits_none": pd.arrays.BooleanArray(self.fits_none[rows], rows < 0),
        }
        return beside(self.data.source_frame, added)

    def counts(self) -> pd.DataFrame:
        """For each group: its new rows, their share, its share of the first data, and how many of
        the new ones are only nearest to it and fit none."""
        numbers = np.array(list(self.names))
        rows, strays = (
            np.bincount(labels + 1, minlength=numbers.max() + 2)[numbers + 1]
            for labels in (self.labels, self.labels[self.fits_none])
        )
        table = {"cluster": numbers, "cluster_name": list(self.names.values()), "rows": rows}
        before = [self._before.get(number, 0.0) for number in self.names]
        frame = pd.DataFrame(table).assign(
            share=rows / len(self), share_before=before, fits_none=strays
        )
        return frame.iloc[np.flatnonzero(rows + np.array(before))].reset_index(drop=True)

    @property
    def _named(self) -> "pd.api.extensions.ExtensionArray":
        places = np.array(list(self.names)).searchsorted(self.labels)
        return pd.array(list(self.names.values()), dtype="str").take(places)
