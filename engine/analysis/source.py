"""The data of an analysis: how it is taken along, and how it is found again."""

import contextlib
import io
import json
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from clusterdeck.engine import dataset
from clusterdeck.engine.analysis.record import Record
from clusterdeck.engine.dataset import Dataset
from clusterdeck.engine.demos import DEMOS
from clusterdeck.engine.features.stored import read_recipe
from clusterdeck.engine.problems import InputError, Problem
from clusterdeck.engine.reading.origin import Origin, home
from clusterdeck.engine.reading.table import unique_names
from clusterdeck.engine.reading.unpack import file_bytes
from clusterdeck.engine.recipe import Recipe

NO_DATA = Problem(
    "The analysis does not include its data, {name}, which {where}. Give that data with --data, "
    "or save the analysis with its rows."
)
OTHER_DATA = Problem(
    "{given} is not the data that this analysis was made from: its rows differ from those of "
    "{name} then. Give that data with --data, or use assign to label new rows."
)
CANNOT_INCLUDE = Problem(
    "The rows of {name} cannot be included: they have changed since they were loaded, or do not "
    "survive being written. Load them from a file, and run the method again."
)


def recipe_for_new_rows(record: Record) -> Recipe:
    return read_recipe(json.dumps(record.recipe))


def packed(record: Record, data: Dataset) -> bytes | None:
    """The data as a file that is known to give the same rows again. A demo needs none."""
    if data.origin.demo:
        return None
    try:
        raw = _as_file(data)
        load_again(record, raw)
    except (ValueError, TypeError, pa.ArrowException) as error:
        raise CANNOT_INCLUDE.error(name=data.name) from error
    return raw


def find_again(record: Record, beside: Path | None) -> Dataset:
    """From where it was, from beside the analysis, or from the dashboard's store."""
    source, refusal = record.source, None
    if source.demo in DEMOS:
        return load_again(record, Origin(demo=source.demo))
    for path in _places(record, beside):
        try:
            return load_again(record, path)
        except InputError as error:
            refusal = refusal or error
    where = "is not stored on this computer" if source.data_id else "was given from memory"
    where = f"is no longer at {source.path}" if source.path else where
    raise refusal or NO_DATA.error(name=source.name, where=where)


def load_again(record: Record, source: object) -> Dataset:
    """As it was first loaded; or else as new rows are, for the same rows in another form."""
    first, pinned = Recipe.of(**record.source.settings), recipe_for_new_rows(record)
    for recipe in first, replace(first, fitted=pinned.fitted), pinned:
        with contextlib.suppress(InputError):
            data = _load(source, recipe, record.source.name)
            if all(finding.comes_from(data) for finding in record.findings):
                return data
    if isinstance(source, str | Path):
        dataset.read(source)  # Says why, if it is no data at all.
    given = source if isinstance(source, Path) else "This"
    raise OTHER_DATA.error(given=given, name=record.source.name)


def _load(source: object, recipe: Recipe, name: str) -> Dataset:
    if isinstance(source, Origin):
        table = DEMOS[str(source.demo)].read(recipe.reading)
        return dataset.prepare(table, recipe, source)
    return dataset.load(source, recipe, name)


def _places(record: Record, beside: Path | None) -> Iterator[Path]:
    was = Path(record.source.path or record.source.name)
    near = [beside / Path(record.source.name).name] if beside else []
    known = [was] if record.source.path else []
    mark = record.source.data_id
    stored = (path for path in home().glob("files/*") if mark and path.name.endswith(mark))
    for path in dict.fromkeys([*known, *near, home() / "files" / was.name, *stored]):
        with contextlib.suppress(OSError, ValueError):
            if path.is_file():
                yield path


def _as_file(data: Dataset) -> bytes:
    held, out = data.origin.held, io.BytesIO()
    if data.origin.path:
        return file_bytes(data.origin.path)
    if isinstance(held, str | bytes):
        return held.encode() if isinstance(held, str) else held
    if isinstance(held, np.ndarray) and not held.dtype.hasobject:
        np.save(out, held, allow_pickle=False)
    elif isinstance(held, list | tuple) and data.kind in ("baskets", "sequences"):
        return json.dumps(held, default=_plain).encode()
    else:
        frame = held if isinstance(held, pd.DataFrame) else data.source_frame
        frame = frame.set_axis(unique_names(frame.columns), axis="columns")
        mixed = [name for name, cells in frame.items() if _is_mixed(cells)]
        frame.astype(dict.fromkeys(mixed, "str")).to_parquet(out)
    return out.getvalue()


def _is_mixed(cells: pd.Series) -> bool:
    try:
        pa.array(cells)
    except pa.ArrowException:
        return True
    return False


def _plain(value: object) -> object:
    if isinstance(value, set | frozenset):
        return sorted(value, key=str)
    return value.tolist() if isinstance(value, np.ndarray | np.generic) else str(value)
