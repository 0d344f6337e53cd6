"""Work and its results as bytes. The data in them is only named, and travels apart, once."""

import functools
import io
import pickle
import pkgutil
import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import pandas as pd

from clusterdeck.engine import registry
from clusterdeck.engine.contract.method import Method, Takes
from clusterdeck.engine.contract.traits import Trait, Traits
from clusterdeck.engine.dataset import Dataset
from clusterdeck.engine.features.prepared import Input
from clusterdeck.engine.problems import InputError, Problem
from clusterdeck.engine.reading.origin import Origin
from clusterdeck.engine.reading.table import LazyFrame
from clusterdeck.engine.results import known_classes
from clusterdeck.engine.running.cache import content_key
from clusterdeck.engine.sweep import Trial

# Data by its key.
Pieces = dict[str, object]


def dumps(value: object, pieces: Pieces | None = None) -> bytes:
    """With `pieces`, the data in `value` is added to those instead of being written."""
    written = io.BytesIO()
    _Writer(written, pieces).dump(value)
    return written.getvalue()


def loads(written: bytes, pieces: Mapping[str, object] | None = None) -> Any:
    class Reader(pickle.Unpickler):
        def persistent_load(self, key: str) -> object:
            return (pieces or {})[key]

    return Reader(io.BytesIO(written)).load()


@dataclass(frozen=True, slots=True)
class _Outline:
    """What results and their scores need of a data set, besides what the method takes."""

    data: Dataset
    takes: Takes

    @property
    def key(self) -> str:
        return content_key(self.data, self.data.name, self.takes)

    def __reduce__(self) -> tuple[Any, ...]:
        data, label = self.data, known_classes(self.data)
        bare = replace(
            data.offering({}, {self.takes: data._notices_as.get(self.takes, data.notices)}),
            shown=LazyFrame.of(pd.DataFrame(index=pd.RangeIndex(data.shown.rows))),
            cells=({label: data.cells(label)} if label else {}).__getitem__,
            preparer=None,
            by_series=None,
            as_levels=None,
            origin=Origin(),
            _source=None,
            _unshaped=None,
        )
        return _itself, (bare,)


class _Writer(pickle.Pickler):
    def __init__(self, file: io.BytesIO, pieces: Pieces | None) -> None:
        super().__init__(file, pickle.HIGHEST_PROTOCOL)
        self._pieces = pieces

    def persistent_id(self, value: object) -> str | None:
        if self._pieces is None or not isinstance(value, Input | _Outline):
            return None
        key = content_key(type(value).__name__, value)
        self._pieces[key] = value
        return key

    def reducer_override(self, value: object) -> Any:
        """These hold closures, or are told apart by identity."""
        if isinstance(value, Method):
            return registry.find, (value.name,)
        if isinstance(value, Problem) and (name := _name_of(value)):
            return pkgutil.resolve_name, (name,)
        if isinstance(value, Traits):
            built = {name: _built(value, name) for name in value.names}
            return Traits, (built, value.id, value.time, value.rows, value.holders)
        if isinstance(value, Trial):
            data, takes = value.source, registry.find(value.method).takes
            return _trial, (_Outline(data, takes), data.take(takes), value.method, value.given)
        return NotImplemented


def _trial(bare: Dataset, taken: Input, method: str, given: Mapping[str, object]) -> Trial:
    offered = {registry.find(method).takes: lambda: taken}
    return Trial(bare.offering(offered, bare._notices_as), method, given)


def _built(traits: Traits, name: str) -> Callable[[], Trait]:
    try:
        return partial(_itself, traits[name])
    except InputError as error:
        # A column that cannot be used must stop only the work that asks for it.
        return partial(_raise, error)


def _itself(value: Any) -> Any:
    return value


def _raise(error: InputError) -> Trait:
    raise error


@functools.cache
def _name_of(problem: Problem) -> str | None:
    modules = [name for name in list(sys.modules) if name.startswith("clusterdeck.engine.")]
    names = (
        f"{module}:{name}"
        for module in modules
        for name, value in list(vars(sys.modules[module]).items())
        if value is problem
    )
    return next(names, None)
