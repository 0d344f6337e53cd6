"""The settings that say how a table's columns become features."""

from dataclasses import dataclass
from typing import Any

from clusterdeck.engine.problems import Problem
from clusterdeck.engine.recipe.row_numbers import read_rows
from clusterdeck.engine.recipe.setting import Reader, column, is_several, number, setting

BAD_ORDER = Problem("{name} takes different levels in order, as in low<mid<high, not {value!r}.")
BAD_COMPONENTS = Problem(
    "{name} takes a whole number of components, or a share of the variance between 0 and 1, "
    "not {value!r}."
)

# The setting that gives a column each role.
ROLE_SETTINGS = {"feature": "include", "label": "labels", "id": "ids", "ignored": "ignore"}


def _levels(name: str, value: Any) -> tuple[str, ...]:
    """None at all says that the column has no order."""
    parts = value if is_several(value) else str(value).split("<") if str(value).strip() else ()
    found = tuple(str(part).strip() for part in parts)
    if isinstance(value, set) or len(found) == 1 or len(set(found) - {""}) < len(found):
        raise BAD_ORDER.error(name=name, value=value)
    return found


def _components(name: str, value: Any) -> float:
    try:
        found = float(value)
    except (TypeError, ValueError, OverflowError):
        found = 0
    if not found > 0 or (found > 1 and not found.is_integer()) or isinstance(value, bool):
        raise BAD_COMPONENTS.error(name=name, value=value)
    return found if found < 1 else int(found)


def _columns(label: str, help: str, default: tuple[()] | None = ()) -> Any:
    return setting(default, label, help, shape="list", read=column)


def _per_column(label: str, help: str, read: Reader) -> Any:
    return setting((), label, help, shape="per_column", read=read)


@dataclass(frozen=True)
class Preparing:
    columns: tuple[str, ...] | None = _columns(
        "Features", "Columns to use; inferred when left out.", None
    )
    include: tuple[str, ...] = _columns(
        "Also features", "Columns to use as well as the inferred ones."
    )
    ignore: tuple[str, ...] = _columns("Ignored", "Columns to leave out.")
    labels: tuple[str, ...] = _columns(
        "Labels", "Columns of known classes, kept for comparison only."
    )
    ids: tuple[str, ...] = _columns("Ids", "Columns that name the rows, and are not clustered.")
    where: tuple[str, ...] = setting(
        (),
        "Keep rows where",
        "Conditions that a row must meet, such as price > 0 or Country = France.",
        shape="list",
    )
    only_rows: str | None = setting(
        None,
        "Only these rows",
        "Row numbers from 0, before any condition, as in 0-99,250. A saved recipe leaves it out.",
        read=read_rows,
    )
    impute: str = setting(
        "median",
        "Missing values",
        "What stands in for a missing number, or whether rows with a gap are left out.",
        choices={
            "median": "Fill with the median",
            "mean": "Fill with the mean",
            "zero": "Fill with zero",
            "drop": "Leave the row out",
        },
    )
    clip: tuple[str, ...] = _columns("Clipped", "Columns whose extremes are pulled in.")
    clip_share: float = setting(
        0.01, "Share to clip", "The share of rows clipped at each end.", read=number(0, 0.49)
    )
    log: tuple[str, ...] | None = _columns(
        "Logarithm", "Skewed columns to take the logarithm of before scaling.", None
    )
    quantile: tuple[str, ...] = _columns(
        "Quantile", "Columns to replace by their ranks, from 0 to 1, before scaling."
    )
    scale: str | None = setting(
        None,
        "Scaling",
        "How number columns are put on one scale; for a table, standard when left out.",
        choices={
            "standard": "Standard: mean 0, deviation 1",
            "robust": "Robust: median and quartiles",
            "minmax": "Min-max: from 0 to 1",
            "none": "None: the file’s own units",
        },
    )
    weights: tuple[tuple[str, float], ...] = _per_column(
        "Weight", "Multiplies a column after scaling, as in income=2.", number(1e-6, 10**6)
    )
    ordered: tuple[tuple[str, tuple[str, ...]], ...] = _per_column(
        "Order of levels", "A category’s levels in order, as in size=low<mid<high.", _levels
    )
    max_levels: int = setting(
        20,
        "Levels per category",
        "The most frequent levels get a column each; the rest share one.",
        read=number(1, 1000, whole=True),
    )
    text: tuple[str, ...] = _columns("Free text", "Columns whose words become features.")
    text_dimensions: int = setting(
        20,
        "Text dimensions",
        "How many features the words of a text column are boiled down to.",
        read=number(1, 300, whole=True),
    )
    pca: float | None = setting(
        None,
        "PCA first",
        "Keep this many principal components, or below 1 this share of the variance.",
        read=_components,
    )
