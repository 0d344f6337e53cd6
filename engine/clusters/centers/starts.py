"""Warm starts: from the user's centres, from groups of rows, or from the known classes."""

import json
import math
import reprlib
from collections.abc import Mapping
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from clusterdeck.engine.arrays import Matrix
from clusterdeck.engine.clusters.centers.constraints import groups_of, require_within
from clusterdeck.engine.clusters.centers.lloyd import (
    Cloud,
    add_centers,
    assign,
    descend,
    measure_groups,
    merged,
)
from clusterdeck.engine.clusters.centers.search import (
    SAMPLING_ERROR,
    Effort,
    all_rows,
    leading_fits,
    sample_size,
    trials_for,
    weighted_rows,
)
from clusterdeck.engine.clusters.centers.solution import Solution, settle, tolerance_for
from clusterdeck.engine.clusters.packing.tiles import frame_of
from clusterdeck.engine.clusters.shortfall import shortfall_notice
from clusterdeck.engine.contract.inputs import Features, Source
from clusterdeck.engine.problems import Problem
from clusterdeck.engine.running.jobs import Job, stage

BAD_CENTERS = Problem(
    'centers takes a DataFrame, a list of rows or text such as "1,2;3,4", with no cell missing. '
    "It cannot use {value}."
)
CENTERS_MISFIT = Problem("Each row of centers needs a value for {columns}, {fault}.")

# In a frame, whose rows lie within 1 of 0. Further out, squares would lose the rows' detail.
_FURTHEST = 1e6
_MOST_MERGED = 300


@dataclass(frozen=True, slots=True, eq=False)
class Start:
    key: str
    # In the scaled features.
    centers: Matrix

    def __len__(self) -> int:
        return len(self.centers)


def read_centers(value: object) -> str | None:
    """Rows of numbers are spelled `1,2;3,4`. Rows with column names or with text are JSON."""
    try:
        rows = _rows(value)
    except (ValueError, TypeError, OverflowError, RecursionError):
        rows = [[]]
    if not all(rows):
        raise BAD_CENTERS.error(value=reprlib.repr(value))
    if any(isinstance(row, dict) or str in map(type, row) for row in rows):
        return json.dumps(rows, ensure_ascii=False, separators=(",", ":"))
    return ";".join(",".join(map(repr, row)) for row in rows) or None


@stage
def from_centers(job: Job, features: Features, text: str) -> Start:
    example = features.units.restore(features.values[:1])
    names = list(example.columns)
    columns = ", ".join(names[:8]) + f" and {len(names) - 8:,} more" * (len(names) > 8)
    rows = _rows(text)
    for row in rows:
        if isinstance(row, dict) and (lacking := [name for name in names if name not in row]):
            raise CENTERS_MISFIT.error(columns=columns, fault=f"but one lacks {lacking[0]}")
        if isinstance(row, list) and len(row) != len(names):
            fault = f"in that order, but one has {len(row):,} and not {len(names):,}"
            raise CENTERS_MISFIT.error(columns=columns, fault=fault)
    cells = [[row[name] for name in names] if isinstance(row, dict) else row for row in rows]
    table = pd.DataFrame(cells, columns=names)
    # Preparing would take a cell that it cannot read as missing, and fill it in.
    unread = [name for name in names if not _readable(table[name], example[name])]
    if not unread:
        centers = features.units.enter(table)
        unread = [each.name for each in features.sources if _unknown(features, centers, each)]
    if unread:
        fault = f"and one for {unread[0]} is unlike any in the data"
        raise CENTERS_MISFIT.error(columns=columns, fault=fault)
    return Start(f"{features.key}:centers:{text}", centers)


@stage
def from_rows(job: Job, features: Features, text: str) -> Start:
    groups = groups_of(text)
    require_within("start_rows", groups, len(features))
    means = [features.values[group].mean(axis=0) for group in groups]
    return Start(f"{features.key}:rows:{text}", np.array(means))


@stage
def from_classes(job: Job, features: Features) -> Start:
    assert features.classes is not None
    known = features.classes >= 0
    classes, codes = np.unique(features.classes[known], return_inverse=True)
    means = np.empty((len(classes), features.values.shape[1]))
    measure_groups(features.values[known], codes.astype(np.int32), means)
    return Start(f"{features.key}:classes", means)


def warm_solution(job: Job, features: Features, start: Start, k: int, effort: Effort) -> Solution:
    """A start of another size is merged down to k centres, or filled up by k-means++."""
    cloud = all_rows(job, features, "float64")
    with np.errstate(over="ignore"):
        centers = np.nan_to_num(frame_of(job, features).enter(start.centers))
    centers /= np.maximum(np.abs(centers).max(axis=1, keepdims=True) / _FURTHEST, 1)
    if len(centers) < k:
        starts = _filled_up(job, features, centers, k, effort)
    else:
        starts = [centers if len(centers) == k else _merged_down(job, cloud, centers, k)]
    fit = settle(job, cloud, starts, effort.seed, plain=len(centers) >= k)
    found = int(np.count_nonzero(fit.masses))
    return Solution.of(features, fit.labels, k, (shortfall_notice(k, found),) * (found < k))


def _merged_down(job: Job, cloud: Cloud, centers: Matrix, k: int) -> Matrix:
    # Merging is cubic, so of very many centres only the heaviest take part.
    by_mass = np.argsort(-assign(job, cloud, centers).masses, kind="stable")
    return merged(assign(job, cloud, centers[np.sort(by_mass[: k + _MOST_MERGED])]), k)


def _filled_up(
    job: Job, features: Features, centers: Matrix, k: int, effort: Effort
) -> list[Matrix]:
    """The restarts run on the search's sample, and only the best few are left for all rows."""
    size, random = sample_size(len(features), k), np.random.default_rng([effort.seed, k])
    rows, weights = weighted_rows(job, features, size, effort.seed, "float64")
    cloud = Cloud.of(frame_of(job, features).enter(features.values[rows]), weights, "float64")
    given, shape = assign(job, cloud, centers), (k - len(centers), trials_for(k))
    filled = (add_centers(job, cloud, given, random.random(shape)) for _ in range(effort.restarts))
    fits = [descend(job, cloud, each, tolerance_for(cloud)) for each in filled]
    return [fit.centers for fit in leading_fits(fits, SAMPLING_ERROR)]


def _readable(cells: "pd.Series[Any]", example: "pd.Series[Any]") -> bool:
    if isinstance(example.dtype, pd.CategoricalDtype):
        return bool(cells.astype(str).isin(example.cat.categories).all())
    if example.dtype.kind == "M":
        dates = pd.to_datetime(cells.astype(str), errors="coerce", format="mixed", utc=True)
        return bool(dates.notna().all())
    return example.dtype.kind != "f" or bool(pd.to_numeric(cells, errors="coerce").notna().all())


def _unknown(features: Features, centers: Matrix, source: Source) -> bool:
    """A level that the data lacks is entered as none of its rows is."""
    if source.type != "category":
        return False
    given, known = (rows[:, source.start : source.stop] for rows in (centers, features.values))
    return not np.isin(given.max(axis=1), known.max(axis=1)).all()


def _rows(value: Any) -> list[Any]:
    """Each row as a list of cells, or as a dict where its columns have names."""
    if isinstance(value, str) and value.lstrip().startswith("["):
        value = json.loads(value)
    elif isinstance(value, str):
        value = [list(map(_typed, row.split(","))) for row in value.split(";") if row.strip()]
    elif isinstance(value, pd.DataFrame | Mapping):
        frame = pd.DataFrame(value)
        unnamed = isinstance(frame.columns, pd.RangeIndex)
        value = frame.to_numpy(dtype=object) if unnamed else frame.to_dict("records")
    return [
        {str(name): _cell(cell) for name, cell in row.items()}
        if isinstance(row, Mapping)
        else [_cell(cell) for cell in ([row] if isinstance(row, Real | str) else row)]
        for row in value
    ]


def _typed(text: str) -> float | str:
    try:
        return float(text)
    except ValueError:
        return text.strip()


def _cell(cell: Any) -> float | str:
    if isinstance(cell, Real) and not isinstance(cell, bool):
        if math.isfinite(number := float(cell)):
            return int(number) if number.is_integer() and abs(number) < 1e15 else number
    elif pd.api.types.is_scalar(cell) and not pd.isna(cell) and str(cell):
        return str(cell)
    raise ValueError
