"""Whole journeys as texts, so that the edit distance between them counts events."""

from dataclasses import replace
from itertools import pairwise

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from clusterdeck.engine.arrays import Array, Indices
from clusterdeck.engine.contract.inputs import Features, Sequences
from clusterdeck.engine.reading.levels import TEXT
from clusterdeck.engine.running.cache import content_key

# Texts hold names and not codes, so that the journeys of two files can be compared. Thin spaces
# are taken out of the names.
THIN = "\N{THIN SPACE}"
THEN = f"{THIN}→{THIN}"


def journey_texts(sequences: Sequences) -> "pd.Series[str]":
    """The events of each case in order, and those of one step by name."""
    names = pc.replace_substring(pa.array(sequences.names, TEXT), THIN, " ")
    return _joined(names.take(sequences.items), sequences.element_starts[sequences.case_starts])


def with_journeys(features: Features, sequences: Sequences) -> Features:
    """For features with a row for each case. A text column among them keeps its place."""
    if features.texts is not None and not features.by_events:
        return features
    key = content_key(features, sequences)
    return replace(features, key=key, texts=journey_texts(sequences), by_events=True)


def events_in(journeys: "pd.Series[str]") -> int:
    return int(journeys.str.count(THEN).sum()) + len(journeys)


def lettered(journeys: "pd.Series[str] | pd.Index[str]") -> Array:
    """Each with one letter for each event. The commonest get the letters that compare quickest."""
    events, starts = _events(journeys)
    codes = events.dictionary_encode().indices.to_numpy()
    ranks = np.argsort(np.argsort(-np.bincount(codes), kind="stable"))
    letters = ranks[codes].astype("<u4").tobytes().decode("utf-32-le", "surrogatepass")
    return np.array([letters[a:b] for a, b in pairwise(starts.tolist())], object)


def dealt_anew(journeys: "pd.Series[str]", random: np.random.Generator) -> "pd.Series[str]":
    """Journeys of the same lengths, with all their events shuffled among them."""
    events, starts = _events(journeys)
    return _joined(events.take(random.permutation(len(events))), starts)


def _events(journeys: "pd.Series[str] | pd.Index[str]") -> tuple[pa.Array, Indices]:
    texts = pa.array(journeys.tolist(), TEXT)
    lists = pc.split_pattern(pc.if_else(pc.equal(texts, ""), None, texts), THEN)
    return lists.flatten(), np.append(0, np.cumsum(lists.value_lengths().fill_null(0)))


def _joined(events: pa.Array, starts: Indices) -> "pd.Series[str]":
    lists = pa.LargeListArray.from_arrays(starts, events)
    return pd.Series(pc.binary_join(lists, pa.scalar(THEN, TEXT)), dtype="str")
