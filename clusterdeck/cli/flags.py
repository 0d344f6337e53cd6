"""The flags that commands share, and the recipe and parameters that their words stand for."""

import argparse
import csv
from collections.abc import Iterable, Mapping
from decimal import Decimal, DecimalException
from pathlib import Path

from clusterdeck.engine import registry
from clusterdeck.engine.contract.params import Param
from clusterdeck.engine.problems import Problem
from clusterdeck.engine.recipe import Recipe
from clusterdeck.engine.recipe.setting import column, declared

BAD_RANGE = Problem("{text!r} is not a range. Write it as 2:20, 0.1:1:0.05 or 3,5,8.")

_PARAM = "param_"


def add_method(
    command: argparse.ArgumentParser, words: list[str], family: str | None = None
) -> None:
    """The method's name, and the parameters of the one that `words` name."""
    known = registry.names(family) if family else list(registry.FAMILIES)
    command.add_argument("method", choices=known)
    if method := next((word for word in words if word in known), None):
        add_params(command, method, registry.find(method).params)


def add_file(command: argparse.ArgumentParser, settings: type = Recipe) -> None:
    command.add_argument("file", type=Path)
    add_recipe(command, settings)


def add_out(command: argparse.ArgumentParser, what: str = "the table") -> None:
    command.add_argument(
        "--out", type=Path, help=f"write {what} to this CSV, Excel or Parquet file"
    )


def add_json(command: argparse._ActionsContainer) -> None:
    command.add_argument("--json", action="store_true", help="print JSON")


def add_on(command: argparse.ArgumentParser) -> None:
    about = "cluster a map's coordinates instead, such as pca or umap:neighbors=30,min_dist=0"
    command.add_argument("--on", metavar="MAP", help=about)


def add_scheduler(command: argparse.ArgumentParser) -> None:
    about = "do the slow, independent parts on this Dask scheduler's workers"
    command.add_argument("--scheduler", metavar="ADDRESS", help=about)


def add_clusters(command: argparse.ArgumentParser) -> None:
    about = "first cluster the data, as with kmedoids:k=4, and add a column called cluster"
    command.add_argument("--clusters", metavar="METHOD", help=about)


def add_save_recipe(command: argparse.ArgumentParser) -> None:
    command.add_argument("--save-recipe", type=Path, help="write the preparation as JSON")


def settings_of(arguments: argparse.Namespace) -> dict[str, object]:
    """The recipe's flags that were given."""
    flags = {name: getattr(arguments, name) for name in declared(Recipe)}
    return {name: value for name, value in flags.items() if value is not None}


def params_of(arguments: argparse.Namespace) -> dict[str, str]:
    return {
        name.removeprefix(_PARAM): text
        for name, text in vars(arguments).items()
        if name.startswith(_PARAM) and text is not None
    }


def map_of(text: str, family: str = "maps") -> tuple[str, dict[str, str]]:
    """The method and parameters that `umap:neighbors=30,min_dist=0` stands for."""
    name, _, listed = text.partition(":")
    method = registry.find(name, family).name
    pairs = (pair.partition("=") for pair in names(listed))
    return method, {parameter.replace("-", "_"): value for parameter, _, value in pairs}


def swept(text: str) -> str | Iterable[str]:
    """The values that `2:20`, `0.1:1:0.05` or `3,5,8` stand for. Both ends are included."""
    if ":" not in text:
        return text.split(",") if "," in text else text
    try:
        # Decimals, so that 0.1 + 2 × 0.1 is 0.3 and the last value is not lost to rounding.
        first, last, step = map(Decimal, (text if text.count(":") > 1 else f"{text}:1").split(":"))
        # Without a step, 0.1:1 would be the single value 0.1.
        if step > 0 and last >= first and (text.count(":") > 1 or (last - first) % 1 == 0):
            return (str(first + n * step) for n in range(int((last - first) // step) + 1))
    except (ValueError, OverflowError, DecimalException):
        pass
    raise BAD_RANGE.error(text=text)


def add_params(command: argparse.ArgumentParser, owner: str, params: Mapping[str, Param]) -> None:
    group = command.add_argument_group(f"parameters of {owner}")
    for name, spec in params.items():
        about = f"{spec.help} ({spec.legal_text}; default: {spec.default_text})"
        group.add_argument(*_flags(name), dest=_PARAM + name, metavar="V", help=_literal(about))


def add_recipe(command: argparse.ArgumentParser, settings: type = Recipe) -> None:
    group = command.add_argument_group("reading and preparing the data")
    if settings is Recipe:
        group.add_argument("--recipe", type=Path, help="Prepare it as this saved recipe says.")
    for name, spec in declared(settings).items():
        flags, about = _flags(name), _literal(spec.help)
        if name == "hierarchy":
            group.add_argument(*flags, type=Path, metavar="FILE", help=about)
        elif spec.shape == "one":
            shown = None if spec.choices else "COLUMN" if spec.read is column else "V"
            group.add_argument(*flags, choices=spec.choices or None, metavar=shown, help=about)
        elif name == "where":
            # A condition may hold a comma, so each takes a flag of its own.
            group.add_argument(*flags, action="append", metavar="CONDITION", help=about)
        else:
            shown = "A,B" if spec.shape == "list" else "A=V,B=V"
            group.add_argument(*flags, type=names, action="extend", metavar=shown, help=about)


def _flags(name: str) -> list[str]:
    """`--min-samples`, and the Python spelling `--min_samples` too."""
    return list(dict.fromkeys([f"--{name.replace('_', '-')}", f"--{name}"]))


def _literal(about: str) -> str:
    return about.replace("%", "%%")


def names(text: str) -> list[str]:
    return next(csv.reader([text], skipinitialspace=True), [])
