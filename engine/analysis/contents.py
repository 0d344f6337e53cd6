"""What a saved analysis gives away of the rows, in words."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from clusterdeck.engine.analysis.models import StoredRows
from clusterdeck.engine.analysis.record import Record
from clusterdeck.engine.analysis.source import recipe_for_new_rows
from clusterdeck.engine.features.fitted import read_fitted
from clusterdeck.engine.reading.wording import counted, listed

_WITH_SPREADS = "gmm", "latent_class"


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
    said = [*_small_clusters(record), *_ranked_columns(record)]
    summaries = "summaries such as centres, each column's lowest and highest value, and levels."
    text = " ".join([*said, f"The rest is {summaries}"])
    text = text if said else f"It includes no rows, only {summaries}"
    if assigner and (odd := len(assigner.exceptions.checksums)):
        text += (
            f" It has checksums of {counted(odd, source.unit)} that the model alone would put "
            "elsewhere, by which a guess at one of them can be confirmed."
        )
    return Contents(bool(said), text)


def _small_clusters(record: Record) -> Iterator[str]:
    if not (record.assigner and record.clustering):
        return
    sizes, most = np.bincount(record.labels + 1)[1:], 1
    why = "the centre of a cluster of one is that row"
    if record.clustering.setting.method in _WITH_SPREADS:
        most, why = 2, "the centre and spread of a cluster of one or two give them away"
    if count := int(sizes[sizes <= most].sum()):
        rows = counted(count, record.source.unit)
        yield f"It includes {rows} in the columns that were clustered: {why}."


def _ranked_columns(record: Record) -> Iterator[str]:
    """Of few rows, the quantiles are the values themselves."""
    fitted = recipe_for_new_rows(record).fitted
    steps = read_fitted(fitted).preparation.steps if fitted else ()
    most = record.source.count / 2
    if names := [step.name for step in steps if len(getattr(step, "knots", ())) > most]:
        yield f"It includes the values of {listed(names)} as quantiles, apart from their rows."
