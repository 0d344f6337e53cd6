"""What a saved analysis gives away of the rows, in words."""

from dataclasses import dataclass

import numpy as np

from clusterdeck.engine.analysis.models import StoredRows
from clusterdeck.engine.analysis.record import Record
from clusterdeck.engine.reading.wording import counted


@dataclass(frozen=True, slots=True)
class Contents:
    includes_rows: bool
    text: str

    def __repr__(self) -> str:
        return self.text


def contents(record: Record, with_data: bool) -> Contents:
    source, assigner = record.source, record.assigner
    if with_data:
        return Contents(True, f"It includes the rows: all of {source.name}, with every column.")
    model, method = assigner and assigner.model, record.clustering and record.clustering.title
    if isinstance(model, StoredRows):
        count = len(model.points)
        which = (
            "which are the medoids"
            if count < len(record.labels)
            else (f"since {method} labels new rows by the nearest of them")
        )
        rows = f"It includes {counted(count, source.unit)}, {which}"
        return Contents(True, f"{rows}: the columns that were clustered, and no others.")
    lone = 0
    if assigner and model:
        lone = int(np.count_nonzero(np.bincount(record.labels + 1)[1:] == 1))
    if lone:
        text = f"It includes {counted(lone, source.unit)} in the columns that were clustered: the "
        text += "centre of a cluster of one is that row. The rest is summaries."
    else:
        text = "It includes no rows, only summaries such as centres, ranges and names of levels."
    if assigner and (odd := len(assigner.exceptions.checksums)):
        text += (
            f" It has checksums of {counted(odd, source.unit)} that the model alone would put "
            "elsewhere, by which a guess at one of them can be confirmed."
        )
    return Contents(bool(lone), text)
