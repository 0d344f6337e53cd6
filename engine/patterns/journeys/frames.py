"""The numbers behind each picture of journeys as a data frame."""

from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from clusterdeck.engine.arrays import Array, Indices
from clusterdeck.engine.contract.inputs import Sequences
from clusterdeck.engine.features.own_columns import led_by
from clusterdeck.engine.patterns.journeys.flows import Flows
from clusterdeck.engine.patterns.journeys.following import ENDS, Following
from clusterdeck.engine.patterns.journeys.funnel import Stage
from clusterdeck.engine.patterns.journeys.labels import Cohort, Label, Labels
from clusterdeck.engine.patterns.journeys.states import States, Timeline
from clusterdeck.engine.patterns.journeys.transitions import Transitions
from clusterdeck.engine.patterns.journeys.typical import Typical
from clusterdeck.engine.reading.groups import owners


def by_group(cohorts: Sequence[Cohort], frame: Callable[[Cohort], pd.DataFrame]) -> pd.DataFrame:
    """The frames of named cohorts under one another, with a column `group`."""
    if not cohorts[0].name:
        return frame(cohorts[0])
    frames = [frame(cohort) for cohort in cohorts]
    names = np.repeat(np.array([c.name for c in cohorts], object), [len(f) for f in frames])
    return led_by({"group": names}, pd.concat(frames, ignore_index=True))


def flow_frame(sequences: Sequences, flows: Flows) -> pd.DataFrame:
    """A row for each link, and one for the cases without the anchor."""
    rows: list[tuple[Any, ...]] = []
    for link in flows.links:
        source, target = flows.nodes[link.source], flows.nodes[link.target]
        ends = _text(source.label), _text(target.label)
        shares = link.count / flows.cases, link.count / source.count
        rows.append((flows.anchor.step(source.offset), *ends, link.count, *shares, link.wait))
    if flows.without:
        rows.append((None, *["(without the anchor)"] * 2, flows.without, *[np.nan] * 3))
    names = ["step", "source", "target", "count", "share", "share_of_source", "median_wait"]
    frame = pd.DataFrame(rows, columns=names).astype({"step": "Int64"})
    return _timed(frame, sequences, "median_wait")


def transition_frame(sequences: Sequences, found: Transitions) -> pd.DataFrame:
    texts = _texts(found.labels)
    ends = {"source": texts[found.source], "target": texts[found.target]}
    measures = {"count": found.count, "share_of_source": found.share, "median_wait": found.wait}
    frame = pd.DataFrame(ends | measures).sort_values("count", ascending=False, kind="stable")
    return _timed(frame.reset_index(drop=True), sequences, "median_wait")


def state_frame(sequences: Sequences, found: States, timeline: Timeline) -> pd.DataFrame:
    """A row for each mark and each state that a case is in there."""
    mark, state = np.nonzero(found.counts)
    at: Any = found.marks[mark]
    name, counts = (
        "time" if timeline.axis == "calendar" else timeline.axis,
        found.counts[mark, state],
    )
    if name == "step":
        at = at.astype(np.int64) + timeline.anchor.step(0)
    elif sequences.dated:
        name, at = (name, as_dates(at)) if name == "time" else (f"{name}_seconds", at)
    shares = counts / max(found.counts[0].sum(), 1)
    return pd.DataFrame(
        {name: at, "state": _texts(found.labels)[state], "count": counts, "share": shares}
    )


def funnel_frame(sequences: Sequences, stages: Sequence[Stage], cases: int) -> pd.DataFrame:
    counts = pd.Series([stage.count for stage in stages])
    noun = "steps" if sequences.times is None else "wait"
    waits = [f"{quartile}_{noun}" for quartile in ("lower_quartile", "median", "upper_quartile")]
    frame = pd.DataFrame(
        {
            "step": counts.index + 1,
            "event": [stage.label.text for stage in stages],
            "count": counts,
            "share": counts / max(cases, 1),
            "share_of_previous": counts / counts.shift(fill_value=cases),
            **dict(zip(waits, np.transpose([stage.quartiles for stage in stages]), strict=True)),
        }
    )
    return frame if sequences.times is None else _timed(frame, sequences, *waits)


def case_frame(sequences: Sequences, rows: Indices) -> pd.DataFrame:
    """These cases with their ids, sizes and journeys. Cases without an id count from 1."""
    cases = sequences.subset(rows)
    starts = cases.case_starts
    frame = pd.DataFrame({"case": case_ids(sequences, rows), "steps": np.diff(starts)})
    if cases.times is not None:
        times, empty = np.append(cases.times, np.nan), starts[:-1] == starts[1:]
        began = np.where(empty, np.nan, times[starts[:-1]])
        frame["began"] = as_dates(began) if cases.dated else began
        frame["duration"] = times[starts[1:] - 1] - began
        frame = _timed(frame, sequences, "duration")
    joined = np.diff(owners(cases.element_starts), prepend=-1) == 0
    spellings = np.array([[f" → {name}", f" + {name}"] for name in cases.names], object)
    words = spellings.reshape(-1, 2)[cases.items, joined.astype(int)].tolist()
    spans = pairwise(cases.element_starts[starts].tolist())
    frame["journey"] = ["".join(words[start:stop])[3:] for start, stop in spans]
    return frame


def next_frame(sequences: Sequences, named: Labels, found: Following) -> pd.DataFrame:
    """`after` is the part of the prefix that the counts are for."""
    steps = [
        "(ends here)" if number == ENDS else named.label(sequences, number).text
        for number in found.numbers.tolist()
    ]
    columns = {"next": steps, "count": found.counts, "share": found.counts / found.counts.sum()}
    frame = pd.DataFrame({"after": found.prefix.text, **columns, "median_wait": found.waits})
    return _timed(frame, sequences, "median_wait")


def typical_frame(sequences: Sequences, found: Typical, cases: int) -> pd.DataFrame:
    about = {"cases": [cases], "alike": [found.alike], "mean_edits": [found.mean_edits]}
    own = case_frame(sequences, np.array([found.case]))[["case", "steps", "journey"]]
    return pd.DataFrame({**about, "exact": [found.is_exact]}).join(own)


def case_ids(sequences: Sequences, rows: Indices) -> list[str]:
    if sequences.traits.id is None:
        return [str(row + 1) for row in rows.tolist()]
    ids = sequences.traits[sequences.traits.id]
    return [ids.levels[code] if code >= 0 else "" for code in ids.codes[rows].tolist()]


def _text(label: Label) -> str:
    """In brackets, "other" and "ended" differ from events that are called so."""
    return label.text if label.events else f"({label.kind})"


def _texts(labels: Sequence[Label]) -> Array:
    return np.array([_text(label) for label in labels], object)


def _timed(frame: pd.DataFrame, sequences: Sequences, *lengths: str) -> pd.DataFrame:
    """With these lengths of time named as seconds if they are, and without them if none exist."""
    if sequences.times is None:
        return frame.drop(columns=list(lengths))
    return frame.rename(columns={name: f"{name}_seconds" for name in lengths if sequences.dated})


def as_dates(seconds: Array) -> Any:
    return pd.to_datetime(np.round(seconds * 1e6), unit="us")
