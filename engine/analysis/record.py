"""The content of a saved analysis. docs/formats.md describes each entry."""

import hashlib
import json
from collections.abc import Iterable
from typing import Any, Literal, Self

import numpy as np
import pandas as pd
from pydantic import model_validator

from clusterdeck.engine import registry
from clusterdeck.engine.analysis.assigner import Assigner
from clusterdeck.engine.analysis.checksums import fingerprint
from clusterdeck.engine.analysis.parts import Numbers, Part, Wholes, require
from clusterdeck.engine.arrays import Array, Codes, Vector
from clusterdeck.engine.contract.inputs import Features
from clusterdeck.engine.contract.params import Value
from clusterdeck.engine.contract.traits import Trait
from clusterdeck.engine.dataset import Dataset
from clusterdeck.engine.explanation.naming import Naming
from clusterdeck.engine.features.prepared import Input
from clusterdeck.engine.reading.wording import counted
from clusterdeck.engine.recipe import RESHAPED_BY
from clusterdeck.engine.results import ClusterResult, MapResult, PatternResult, Result

FORMAT, VERSION = "clusterdeck analysis", 1

KEPT_PATTERNS = 10_000
_SKETCHED_AXES = 8
_COUNTED = {"clusters": "cluster", "maps": "point", "patterns": "pattern"}


class Setting(Part):
    method: str
    params: dict[str, Value]

    @classmethod
    def of(cls, result: Result[Any]) -> "Setting":
        return cls(method=result.method, params=result.params)

    @property
    def text(self) -> str:
        given = ((name, value) for name, value in self.params.items() if value is not None)
        return ", ".join(f"{name}={value!s:.40}" for name, value in given)


class Grouping(Part):
    """Labels that were given to the rows by `with_groups`, and that a parameter names."""

    name: str
    levels: tuple[str, ...]
    labels: Wholes

    @model_validator(mode="after")
    def _check(self) -> Self:
        require(((self.labels >= -1) & (self.labels < len(self.levels))).all(), "the levels")
        return self


class Finding(Part):
    """One result: how it was asked for, and enough of the answer to know it again."""

    setting: Setting
    # The map whose coordinates were clustered.
    on: Setting | None = None
    # The settings by which this result saw the events of cases, or the items of baskets.
    reshaping: dict[str, Any]
    groupings: tuple[Grouping, ...] = ()
    # Of what the method was given.
    fingerprint: str
    count: int
    notices: tuple[str, ...]
    # Of a clustering or a network's communities.
    labels: Wholes | None = None
    # Of a map.
    sketch: Numbers | None = None
    # Of patterns: a checksum of all their counts, and the most frequent ones by column.
    counts: str | None = None
    patterns: dict[str, list[Any]] | None = None

    @model_validator(mode="after")
    def _check(self) -> Self:
        require(self.reshaping.keys() <= RESHAPED_BY.keys(), "the settings and those known")
        require(len(set(map(len, (self.patterns or {}).values()))) < 2, "the patterns' columns")
        return self

    @classmethod
    def of(cls, result: Result[Any]) -> "Finding":
        on = result.on if isinstance(result, ClusterResult) else None
        answer: dict[str, Any]
        if isinstance(result, PatternResult):
            counts = np.sort(result.outcome.measures["count"]).astype("<i8").tobytes()
            answer = {"counts": hashlib.sha256(counts).hexdigest(), "patterns": _listed(result)}
        elif isinstance(result, MapResult):
            answer = {"sketch": _sketch(result.outcome.coordinates)}
        else:
            answer = {"labels": getattr(result, "labels", None)}
        return cls(
            setting=Setting.of(result),
            on=Setting.of(on) if on else None,
            reshaping={n: v for n, v in result.data.recipe.settings.items() if n in RESHAPED_BY},
            groupings=_groupings(result),
            fingerprint=fingerprint((on or result).input),
            count=result.count,
            notices=tuple(result.notices),
            **answer,
        )

    @property
    def family(self) -> str | None:
        return registry.FAMILIES.get(self.setting.method)

    @property
    def title(self) -> str:
        return self.setting.method + (f" on {self.on.method}" if self.on else "")

    @property
    def outcome(self) -> str:
        return counted(self.count, _COUNTED.get(str(self.family), "group"))

    @property
    def of_cases(self) -> bool:
        return bool(self.family) and registry.find(self.setting.method).takes == "sequences"

    def data_from(self, data: Dataset) -> Dataset:
        """The loaded data, as this result saw it."""
        data = data.reshaped(**dict.fromkeys(RESHAPED_BY) | self.reshaping)
        for each in self.groupings:
            data = data.with_groups(each.name, each.labels, each.levels)
        return data

    def comes_from(self, data: Dataset) -> bool:
        method, data = registry.find(self.setting.method), self.data_from(data)
        return fingerprint(data.seen_by(method).take(method.takes)) == self.fingerprint

    def pattern_frame(self) -> pd.DataFrame:
        columns = (self.patterns or {}).items()
        return pd.DataFrame({name: pd.Series(map(_restored, cells)) for name, cells in columns})


class Group(Part):
    number: int
    name: str
    note: str
    size: int


class Source(Part):
    name: str
    # What `count` counts.
    unit: str
    count: int
    path: str | None
    demo: str | None
    # What the dashboard that saved it knows the data by. It opens nothing for anybody else.
    data_id: str | None
    # The recipe's settings, with those that were inferred.
    settings: dict[str, Any]


class Record(Part):
    format: Literal["clusterdeck analysis"] = "clusterdeck analysis"
    version: Literal[1] = 1
    written_by: str
    source: Source
    # For new rows, as `save_recipe` writes it.
    recipe: dict[str, Any]
    # The first clustering among them is the one that has groups and assigns.
    findings: tuple[Finding, ...]
    groups: tuple[Group, ...]
    naming: dict[str, Any]
    assigner: Assigner | None
    # The dashboard's pages with their URL parameters, and the long values that those name by id.
    views: dict[str, dict[str, str]]
    texts: tuple[str, ...]

    @model_validator(mode="after")
    def _check(self) -> Self:
        require(self.findings, "the results")
        naming, found = Naming.from_data(self.naming), self.clustering
        if found or self.assigner:
            require(found and found.labels is not None and len(found.labels), "the labels")
            numbers = np.unique(naming.merged(self.labels)).tolist()
            require(numbers == [group.number for group in self.groups], "the groups and the labels")
            require(not self.assigner or self.assigner.count == self.labels.max() + 1, "the groups")
        return self

    @property
    def clustering(self) -> Finding | None:
        return next((each for each in self.findings if each.family == "clusters"), None)

    @property
    def labels(self) -> Codes:
        """Before merges."""
        assert self.clustering
        assert self.clustering.labels is not None
        return self.clustering.labels


def _sketch(coordinates: Array) -> Vector:
    """Sums over all rows with weights that wander. They tell maps apart, and give no row away."""
    points = coordinates[:, :_SKETCHED_AXES]
    weights = np.cos(np.arange(len(points), dtype=float) ** 1.5)
    return np.append(np.linalg.norm(points, axis=0), weights @ points)


def _listed(result: PatternResult) -> dict[str, list[Any]]:
    """Without those that occur once, since such a pattern is a part of somebody's basket."""
    frame = result.to_frame(np.flatnonzero(result.outcome.measures["count"] > 1)[:KEPT_PATTERNS])
    # JSON has no word for what is infinite or undefined, so that is a number's text.
    text = json.dumps(frame.to_dict("list"), default=str)
    columns: dict[str, list[Any]] = json.loads(text, parse_constant=lambda word: {"number": word})
    return columns


def _restored(cell: Any) -> Any:
    if isinstance(cell, dict):
        return {"Infinity": np.inf, "-Infinity": -np.inf}.get(str(cell.get("number")), np.nan)
    return tuple(map(_restored, cell)) if isinstance(cell, list) else cell


def _groupings(result: Result[Any]) -> tuple[Grouping, ...]:
    added = added_groups(result.input, result.params.values(), len(result.data))
    return tuple(Grouping(name=it.name, levels=it.levels, labels=labels) for it, labels in added)


def added_groups(given: Input, named: Iterable[object], rows: int) -> list[tuple[Trait, Array]]:
    """Those from `with_groups` that are `named`, or that shadow a named column of the file.

    Each comes with a label for every row.
    """
    if isinstance(given, Features) or not (traits := given.traits).has_rows:
        return []
    wanted = {str(name).strip().casefold().removesuffix(" (in the file)") for name in named}
    used = (name for name in sorted(traits.names) if name.casefold() in wanted)
    return [(traits[name], traits.to_rows(name, rows)) for name in used if traits[name].is_added]
