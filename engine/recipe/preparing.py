"""The settings that say how a table's columns become features."""

from dataclasses import dataclass
from typing import Any

from clusterdeck.engine.recipe.setting import column, setting


def _columns(label: str, help: str, default: tuple[()] | None = ()) -> Any:
    return setting(default, label, help, shape="list", read=column)


@dataclass(frozen=True)
class Preparing:
    columns: tuple[str, ...] | None = _columns(
        "Features", "Columns to use; inferred when left out.", None
    )
    ignore: tuple[str, ...] = _columns("Ignored", "Columns to leave out.")
    labels: tuple[str, ...] = _columns(
        "Labels", "Columns of known classes, kept for comparison only."
    )
    log: tuple[str, ...] = _columns(
        "Logarithm", "Skewed columns to take the logarithm of before scaling."
    )
    scale: str = setting(
        "standard",
        "Scaling",
        "How number columns are put on one scale.",
        choices={
            "standard": "Standard: mean 0, deviation 1",
            "robust": "Robust: median and quartiles",
            "minmax": "Min-max: from 0 to 1",
            "none": "None: the file’s own units",
        },
    )
