"""Results of one data set, with all that it takes to save, replay and apply them."""

import json
import logging
import os
from collections.abc import Iterable, Mapping
from contextlib import AbstractContextManager
from importlib.metadata import version
from pathlib import Path
from typing import IO, Any, Self

import numpy as np
import pandas as pd

from clusterdeck.engine import dataset
from clusterdeck.engine.analysis import archive, source
from clusterdeck.engine.analysis.assigner import Assigner
from clusterdeck.engine.analysis.assignment import Assignment
from clusterdeck.engine.analysis.contents import Contents, contents
from clusterdeck.engine.analysis.record import Finding, Group, Record, Source
from clusterdeck.engine.analysis.replay import Replay, can_replay_alone, replay, replay_alone
from clusterdeck.engine.arrays import Codes
from clusterdeck.engine.contract.inputs import Baskets
from clusterdeck.engine.dataset import Dataset
from clusterdeck.engine.explanation.naming import Naming
from clusterdeck.engine.explanation.segments import Segments
from clusterdeck.engine.features.fitted import read_fitted
from clusterdeck.engine.features.stored import recipe_text
from clusterdeck.engine.new_rows import as_rows
from clusterdeck.engine.problems import InputError, Problem
from clusterdeck.engine.reading.unpack import file_bytes
from clusterdeck.engine.results import ClusterResult, Result
from clusterdeck.engine.running.jobs import Job
from clusterdeck.engine.writing import written

NOT_A_RESULT = Problem("An analysis takes what run or segments gives, not a {type}.")
OTHER_DATA_SETS = Problem(
    "The results of one analysis must come from one loaded data set. Save the others separately."
)
NAMING_ALONE = Problem("Names and merges need a clustering among the results. Add one.")
NO_CLUSTERING = Problem(
    "This analysis holds {held} and no clustering, so it has no groups to give to rows."
)
NO_COLUMNS = Problem(
    "These groups were found in {name}, which only places its rows among each other, by distances, "
    "links or series. New rows have no such place: cluster the old and the new ones together."
)
NO_PATTERNS = Problem("This analysis has no patterns of {method!r}. It holds {held}.")
OVER_DATA = Problem("Saving as {path} would replace the data itself. Choose another name.")

_log = logging.getLogger("clusterdeck")


class Analysis:
    """The first clustering among the results has the groups, and labels new rows."""

    # As computed, and the first clustering with its names. An opened analysis has neither.
    results: tuple[Result[Any], ...] = ()
    segments: Segments | None = None
    # The first data as a file, where an opened analysis came with it.
    included: bytes | None = None
    _folder: Path | None = None

    def __init__(
        self,
        result: Result[Any] | Segments,
        *more: Result[Any] | Segments,
        naming: Naming | None = None,
        views: Mapping[str, Mapping[str, str]] | None = None,
        texts: Iterable[str] = (),
        data_id: str | None = None,
    ) -> None:
        """The dashboard adds its pages' URL parameters, their long values, and the data's id."""
        given = result, *more
        self.results = tuple(getattr(each, "result", each) for each in given)
        for each in self.results:
            if not isinstance(each, Result):
                raise NOT_A_RESULT.error(type=type(each).__name__)
        if len({_identity(each.data) for each in self.results}) > 1:
            raise OTHER_DATA_SETS.error()
        self.segments = segments = _segments(given, naming)
        data = self._dataset
        path = data.origin.path
        # The items name levels and values that a clustering has no use for.
        items = any(isinstance(each.input, Baskets) for each in self.results)
        self.record = Record(
            written_by=f"clusterdeck {version('clusterdeck')}",
            source=Source(
                name=data.name,
                unit=data.unit,
                count=len(data),
                path=str(path) if path else None,
                demo=data.origin.demo,
                data_id=data_id,
                settings=data.recipe.settings,
            ),
            recipe=json.loads(recipe_text(data, items)),
            findings=tuple(map(Finding.of, self.results)),
            groups=_groups(segments) if segments else (),
            naming=(segments.naming if segments else Naming()).to_data(),
            assigner=Assigner.of(segments.result) if segments and data.preparer else None,
            views={page: dict(query) for page, query in (views or {}).items()},
            texts=tuple(texts),
        )

    @classmethod
    def open(cls, path: str | os.PathLike[str], name: str | None = None) -> Self:
        """Read a file that `save` wrote. Nothing in it is run, and its data is not needed."""
        path = Path(path).expanduser()
        analysis = cls.read(file_bytes(path), name or str(path))
        analysis._folder = path.absolute().parent
        return analysis

    @classmethod
    def read(cls, content: bytes, name: str) -> Self:
        """`open`, for the bytes of such a file."""
        analysis = cls.__new__(cls)
        analysis.record, analysis.included = archive.read(content, name)
        return analysis

    def __getstate__(self) -> dict[str, Any]:
        """A copy is like the opened file: results hold their cache, which cannot be copied."""
        return {"record": self.record, "included": self.included, "_folder": self._folder}

    def __repr__(self) -> str:
        return f"<Analysis of {self.record.source.name!r}: {self._held}>"

    @property
    def labels(self) -> Codes:
        """The group of each of the first data's rows, after merges."""
        if self.record.clustering is None:
            raise NO_CLUSTERING.error(held=self._held)
        return Naming.from_data(self.record.naming).merged(self.record.labels)

    @property
    def names(self) -> dict[int, str]:
        return {group.number: group.name for group in self.record.groups}

    @property
    def contents(self) -> Contents:
        """Whether the file as it was opened, or as `save` writes it by default, includes rows."""
        return contents(self.record, self.included is not None)

    def patterns(self, method: str = "rules") -> pd.DataFrame:
        """The most frequent patterns that were found, without the data."""
        for finding in self.record.findings:
            if finding.setting.method == method and finding.patterns is not None:
                return finding.pattern_frame()
        raise NO_PATTERNS.error(method=method, held=self._held)

    def describe(self) -> dict[str, Any]:
        """`data`, `results`, `groups`, `includes_rows` and `contents`, as for JSON."""
        record, said = self.record, self.contents
        listed = {"setting", "on", "count", "notices"}
        return {
            "data": record.source.model_dump(),
            "results": [each.model_dump(include=listed, mode="json") for each in record.findings],
            "groups": [group.model_dump() for group in record.groups],
            "includes_rows": said.includes_rows,
            "contents": said.text,
        }

    def save(self, path: str | os.PathLike[str], rows: bool = False) -> Contents:
        """Write one file, and say whether it includes rows.

        With `rows`, the whole data goes along, so that it replays anywhere. Without, there are
        only the rows that the method labels by, if any, and that is logged as a warning.
        """
        with self._written(path, "analysis") as out:
            said = self.write(out, rows)
        if said.includes_rows and not rows:
            _log.warning("Saved %s. %s", path, said.text)
        return said

    def write(self, out: IO[bytes], rows: bool = False, data: Dataset | None = None) -> Contents:
        """`save`, into an open file. `data` is the first data, where the caller has found it."""
        raw = (self.included or source.packed(self.record, data or self.data())) if rows else None
        archive.write(out, self.record, raw)
        return contents(self.record, raw is not None)

    def data(self, given: object = None) -> Dataset:
        """The first data: as given, loaded, included or found again. Other data is refused."""
        if given is None and self.results:
            return self._dataset
        if given is None and self.included is None:
            return source.find_again(self.record, self._folder)
        return source.load_again(self.record, self.included if given is None else given)

    def replay(self, data: object = None, *, job: Job | None = None) -> Replay:
        """Compute every result afresh and compare. `data` is for when it cannot be found."""
        job = job or Job()
        try:
            found = self.data(data)
        except InputError as error:
            if error.problem is source.NO_DATA and can_replay_alone(self.record):
                return replay_alone(job, self.record)
            raise
        return replay(job, self.record, found)

    def assign(
        self, new: object, *, job: Job | None = None, name: str | None = None, **reading: object
    ) -> Assignment:
        """Label new rows: anything that `load` takes, or one row as a dict or a Series.

        `reading` is for a file that needs a setting such as `sheet` or `separator`.
        """
        if refusal := self.why_not_assign():
            raise refusal
        recipe = source.recipe_for_new_rows(self.record)
        given = {setting: value for setting, value in reading.items() if value is not None}
        names = [column.name for column in read_fitted(recipe.fitted).columns]
        data = dataset.load(as_rows(new, names), recipe.changed(**given), name)
        return Assignment(job or Job(), self.record, data)

    def why_not_assign(self) -> InputError | None:
        if self.record.clustering is None:
            return NO_CLUSTERING.error(held=self._held)
        return None if self.record.assigner else NO_COLUMNS.error(name=self.record.source.name)

    def _written(
        self, path: str | os.PathLike[str], what: str
    ) -> AbstractContextManager[IO[bytes]]:
        was = self.record.source.path
        if was and Path(path).expanduser().resolve() == Path(was).resolve():
            raise OVER_DATA.error(path=path)
        return written(path, what)

    @property
    def _dataset(self) -> Dataset:
        result = self.segments.result if self.segments else self.results[0]
        return (getattr(result, "on", None) or result).data

    @property
    def _held(self) -> str:
        return ", ".join(each.title for each in self.record.findings)


def _identity(data: Dataset) -> object:
    return data.origin.path, data.origin.demo, id(data.origin.held), str(data.unshaped.recipe)


def _segments(given: Iterable[object], naming: Naming | None) -> Segments | None:
    first = next((each for each in given if isinstance(each, ClusterResult | Segments)), None)
    if first is None and naming:
        raise NAMING_ALONE.error()
    if isinstance(first, Segments):
        return first if naming is None else Segments(first.result, naming)
    return None if first is None else Segments(first, naming)


def _groups(segments: Segments) -> tuple[Group, ...]:
    """With the names as they are now, so that a later release cannot propose others."""
    numbers, sizes = (each.tolist() for each in np.unique(segments.labels, return_counts=True))
    return tuple(
        Group(number=n, name=segments.names[n], note=segments.notes.get(n, ""), size=size)
        for n, size in zip(numbers, sizes, strict=True)
    )
