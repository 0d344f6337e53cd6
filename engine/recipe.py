"""How a table is to be prepared. Imports nothing heavy: command-line flags derive from it."""

from collections.abc import Iterable
from dataclasses import Field, dataclass, field, fields
from typing import Any

from clusterdeck.engine.problems import Problem

UNKNOWN_ARGUMENT = Problem("There is no setting called {name!r}. Use {known}.")
BAD_CHOICE = Problem("{name} must be one of {choices}, not {value!r}.")
NOT_ONE_COLUMN = Problem("{name} takes the name of one column, not {value!r}.")

KINDS = ("table", "baskets", "events", "sequences")


def _choice(default: str | None, choices: tuple[str, ...], help: str) -> Any:
    return field(default=default, metadata={"help": help, "choices": choices})


def _names(default: tuple[str, ...] | None, help: str) -> Any:
    return field(default=default, metadata={"help": help, "many": True})


def _name(help: str) -> Any:
    return field(default=None, metadata={"help": help})


@dataclass(frozen=True, slots=True)
class Recipe:
    """None means "infer it"."""

    kind: str | None = _choice(None, KINDS, "What the file holds; inferred when left out.")
    columns: tuple[str, ...] | None = _names(None, "Columns to use; inferred when left out.")
    ignore: tuple[str, ...] = _names((), "Columns to leave out.")
    labels: tuple[str, ...] = _names((), "Columns of known classes, kept for comparison only.")
    log: tuple[str, ...] = _names((), "Skewed columns to take the logarithm of before scaling.")
    scale: str = _choice(
        "standard",
        ("standard", "robust", "minmax", "none"),
        "How number columns are put on one scale.",
    )
    basket: str | None = _name("Column that says which basket a till line belongs to.")
    item: str | None = _name("Column that names the item on a till line.")
    case: str | None = _name("Column that says whose journey an event belongs to.")
    event: str | None = _name("Column that names the event.")
    time: str | None = _name("Column that puts the events of a case in order.")
    per_step: str = _choice(
        "all", ("all", "top"), "Keep all events that happen at one time, or only the top one."
    )
    top_by: str | None = _name("Number column that picks the top event; else the most frequent.")
    date_order: str | None = _choice(
        None, ("dmy", "mdy"), "Whether 01/02/2024 has the day (dmy) or the month (mdy) first."
    )

    @classmethod
    def of(cls, **loose: object) -> "Recipe":
        """A valid recipe from values as people give them. None stands for the default."""
        known = {setting.name: setting for setting in fields(cls)}
        for name in loose:
            if name not in known:
                raise UNKNOWN_ARGUMENT.error(name=name, known=", ".join(known))
        given = {name: value for name, value in loose.items() if value is not None}
        return cls(**{name: _normalised(known[name], value) for name, value in given.items()})


def _normalised(setting: Field[Any], value: object) -> Any:
    if choices := setting.metadata.get("choices"):
        if (choice := str(value).strip().lower()) in choices:
            return choice
        raise BAD_CHOICE.error(name=setting.name, choices=", ".join(choices), value=value)
    several = value if isinstance(value, Iterable) and not isinstance(value, str) else None
    if setting.metadata.get("many"):
        names = [str(name) for name in ([value] if several is None else several)]
        return tuple(dict.fromkeys(sorted(names) if isinstance(value, set) else names))
    if several is not None:
        raise NOT_ONE_COLUMN.error(name=setting.name, value=value)
    return str(value)
