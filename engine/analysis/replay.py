"""Computing the results of an analysis again, and saying whether they came out the same."""

from dataclasses import dataclass, replace
from typing import Any, cast

import numpy as np
import pandas as pd

from clusterdeck.engine import registry, results
from clusterdeck.engine.analysis.models import StoredRows
from clusterdeck.engine.analysis.record import Finding, Record
from clusterdeck.engine.analysis.source import recipe_for_new_rows
from clusterdeck.engine.arrays import Codes
from clusterdeck.engine.contract.inputs import Features
from clusterdeck.engine.dataset import Dataset
from clusterdeck.engine.explanation.naming import Naming
from clusterdeck.engine.explanation.segments import Segments
from clusterdeck.engine.features.fitted import read_fitted
from clusterdeck.engine.features.journeys import THEN
from clusterdeck.engine.features.matrix import described
from clusterdeck.engine.reading.wording import counted
from clusterdeck.engine.results import ClusterResult, MapResult, Result
from clusterdeck.engine.running.cache import content_key
from clusterdeck.engine.running.jobs import Job

_MAP_TOLERANCE = 1e-6


@dataclass(frozen=True, slots=True)
class Replay:
    reproduced: bool
    # A sentence for each result.
    lines: tuple[str, ...]
    # As computed now. There are none where only the prepared rows were at hand.
    results: tuple[Result[Any], ...] = ()
    # The clustering with its names and merges, if its groups are still the same.
    segments: Segments | None = None

    def __bool__(self) -> bool:
        return self.reproduced

    def __repr__(self) -> str:
        return "\n".join([self.headline, *self.lines])

    @property
    def headline(self) -> str:
        return "Reproduced." if self.reproduced else "Not reproduced."


def replay(job: Job, record: Record, data: Dataset) -> Replay:
    found = tuple(_run(job, data, finding) for finding in record.findings)
    lines, segments, reproduced = [], None, True
    for then, result in zip(record.findings, found, strict=True):
        difference = _difference(then, Finding.of(result))
        lines.append(_line(then, difference))
        reproduced &= not difference
        if then is record.clustering and not difference:
            naming = replace(Naming.from_data(record.naming), made_for="")
            segments = Segments(cast("ClusterResult", result), naming)
    return Replay(reproduced, tuple(lines), found, segments)


def can_replay_alone(record: Record) -> bool:
    """Whether all results come from the prepared rows, and those are stored for assigning."""
    assigner, clustering = record.assigner, record.clustering
    if not (assigner and clustering and isinstance(assigner.model, StoredRows)):
        return False
    whole = len(assigner.model.points) == len(record.labels)
    return whole and len(record.findings) == 1


def replay_alone(job: Job, record: Record) -> Replay:
    assert record.assigner
    model = cast("StoredRows", record.assigner.model)
    then, key = record.findings[0], content_key(model.points)
    features = Features.of(key, model.points)
    if not record.assigner.plane:
        preparation = read_fitted(recipe_for_new_rows(record).fitted).preparation
        texts = pd.Series(model.texts) if model.texts else None
        by_events = any(THEN in text for text in model.texts or ())
        features = described(preparation, key, model.points)
        features = replace(features, texts=texts, by_events=by_events)
        if then.on:
            mapped = registry.find(then.on.method).run(job, features, **then.on.params)
            features = Features.of(f"{key}:map", np.ascontiguousarray(mapped.coordinates))
    outcome = registry.find(then.setting.method).run(job, features, **then.setting.params)
    difference = _moved(record.labels, outcome.labels)
    note = "The data was not at hand, so this began at the prepared rows that the analysis holds."
    return Replay(not difference, (_line(then, difference), note))


def _run(job: Job, data: Dataset, finding: Finding) -> Result[Any]:
    data, setting = finding.data_from(data), finding.setting
    if finding.on is None:
        return results.run(job, data, setting.method, setting.params)
    mapped = cast("MapResult", results.run(job, data, finding.on.method, finding.on.params))
    return mapped.cluster(setting.method, **setting.params)


def _line(then: Finding, difference: str) -> str:
    return f"{then.title}: {difference or f'the same {then.outcome}'}."


def _difference(then: Finding, now: Finding) -> str:
    """In words, or empty if there is none."""
    if then.labels is not None and now.labels is not None:
        return _moved(then.labels, now.labels)
    if then.count != now.count:
        return f"{now.count:,} were found, and {then.count:,} then"
    if then.sketch is not None and now.sketch is not None:
        slack = _MAP_TOLERANCE * np.abs(then.sketch).max(initial=0)
        close = then.sketch.shape == now.sketch.shape and np.allclose(
            then.sketch, now.sketch, 0, slack
        )
        return "" if close else "the points lie elsewhere"
    before, after = then.pattern_frame(), now.pattern_frame()
    # Measures follow from the counts, and a later release may have more of them.
    named = [name for name in before if name == "count" or before[name].dtype == object]
    same = then.counts == now.counts and after.reindex(columns=named).equals(before[named])
    return "" if same else "there are as many patterns, but other ones"


def _moved(then: Codes, now: Codes) -> str:
    if then.shape != now.shape:
        return f"{len(now):,} rows were clustered, and {len(then):,} then"
    moved = int(np.count_nonzero(then != now))
    return f"{moved:,} of {counted(len(then), 'row')} got another cluster" if moved else ""
