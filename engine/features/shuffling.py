"""Data whose columns keep their values but have lost all relation to each other."""

from dataclasses import replace
from typing import cast

import numpy as np

from clusterdeck.engine.contract.inputs import Features
from clusterdeck.engine.features.journeys import dealt_anew
from clusterdeck.engine.features.prepared import Dataset
from clusterdeck.engine.reading.table import LazyFrame
from clusterdeck.engine.running.jobs import Job, stage

_NOTICE = "Each feature column is shuffled on its own, so any pattern among columns is chance."


@stage
def shuffled(job: Job, data: Dataset, seed: int) -> Dataset:
    """The columns of one category move together. Given distances and links are dropped."""
    features, random = cast("Features", data.take("features")), np.random.default_rng(seed)
    values, frame, texts = features.values.copy(), data.frame.copy(deep=False), features.texts
    for source in features.sources:
        order, span = random.permutation(len(values)), slice(source.start, source.stop)
        values[:, span] = values[order, span]
        if source.name in frame.columns:
            frame[source.name] = frame[source.name].array.take(order)
        if texts is not None and texts is features.texts and source.type == "text":
            texts = texts.iloc[order].set_axis(texts.index)
    if texts is not None and features.by_events:
        texts = dealt_anew(texts, random)
    key = f"{features.key}:shuffled:{seed}"
    mixed = replace(features, key=key, values=values, texts=texts, distances=None, edges=None)
    offered = data.offering({"features": lambda: mixed})
    offered.take("features")  # So that the cache counts the matrix.
    notices = _NOTICE, *data.notices
    return replace(offered, key=f"{data.key}:{key}", shown=LazyFrame.of(frame), notices=notices)
