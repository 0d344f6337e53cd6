"""From words on the command line to a command, a recipe and parameters."""

import argparse
import csv
from collections.abc import Iterable
from decimal import Decimal, DecimalException
from importlib.metadata import version
from pathlib import Path

from clusterdeck.engine import registry
from clusterdeck.engine.problems import Problem
from clusterdeck.engine.recipe import Recipe
from clusterdeck.engine.recipe.reading import Reading
from clusterdeck.engine.recipe.setting import column, declared

BAD_RANGE = Problem("{text!r} is not a range. Write it as 2:20, 0.1:1:0.05 or 3,5,8.")

_COMMANDS = {
    "serve": "open the dashboard (the default command)",
    "inspect": "show how a file is read",
    "run": "run one method",
    "sweep": "run one method at many settings, given as 2:20, 0.1:1:0.05 or 3,5,8",
    "verdict": "say whether a clustering's groups are real: strong, weak or none",
    "assign": "label new rows with the groups of a saved analysis",
    "replay": "compute a saved analysis again, and say whether it comes out the same",
}
_PARAM = "param_"


def parse(argv: list[str]) -> argparse.Namespace:
    if not argv or argv[0] not in (*_COMMANDS, "-h", "--help", "--version"):
        argv = ["serve", *argv]
    parser = argparse.ArgumentParser(
        prog="clusterdeck",
        description="Exploratory clustering and pattern mining.",
        epilog="`clusterdeck run METHOD --help` lists a method's parameters.",
    )
    parser.add_argument("--version", action="version", version=version("clusterdeck"))
    commands = parser.add_subparsers(dest="command", required=True)
    serve, inspect, run, sweep, verdict, assign, replay = (
        commands.add_parser(name, help=about, description=about, allow_abbrev=False)
        for name, about in _COMMANDS.items()
    )

    serve.add_argument("file", nargs="?", type=Path, help="the data to open; else a demo")
    serve.add_argument("--host", default="127.0.0.1", help="default: %(default)s")
    serve.add_argument("--port", type=_port, default=8050, help="default: 8050; 0 takes a free one")
    serve.add_argument("--no-browser", action="store_true", help="only print the address")
    for command in (run, sweep):
        command.add_argument("method", choices=registry.FAMILIES)
        command.add_argument("--out", type=Path, help="write the table to this CSV file")
    verdict.add_argument("method", choices=registry.names("clusters"))
    verdict.add_argument("--json", action="store_true", help="print JSON")
    verdict.add_argument("--leave-out", action="store_true", help="also leave out each column")
    for command in (assign, replay):
        command.add_argument("analysis", type=Path, help="a file from --save or the Segments page")
        command.add_argument("--json", action="store_true", help="print JSON")
    assign.add_argument("--out", type=Path, help="write the labelled rows to this CSV file")
    assign.add_argument("--source-rows", action="store_true", help="of a view, the file's lines")
    replay.add_argument("--data", type=Path, metavar="FILE", help="the data, if it has moved")
    run.add_argument("--save", type=Path, metavar="ANALYSIS", help="write a saved analysis")
    run.add_argument("--with-rows", action="store_true", help="include the data in that file")
    for command in (inspect, run, sweep, verdict, assign):
        command.add_argument("file", type=Path)
    for command in (inspect, run):
        command.add_argument("--json", action="store_true", help="print JSON")
        command.add_argument("--save-recipe", type=Path, help="write the preparation as JSON")
    run.add_argument("--table", help="give this table of the result, such as profile or confusion")
    run.add_argument("--place", type=Path, metavar="FILE", help="put these new rows on the map")
    for command in (run, verdict):
        command.add_argument(
            "--on",
            metavar="MAP",
            help="cluster a map's coordinates instead, such as pca or umap:neighbors=30,min_dist=0",
        )
    sweep.add_argument("--scores", type=_names, action="extend", help="such as sse,silhouette")

    method = next((word for word in argv[1:] if word in registry.FAMILIES), None)
    if method and argv[0] in ("run", "sweep", "verdict"):
        _add_params(commands.choices[argv[0]], method)
    for command in commands.choices.values():
        if command is not replay:
            _add_recipe(command, Reading if command is assign else Recipe)
    return parser.parse_args(argv)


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


def map_of(text: str) -> tuple[str, dict[str, str]]:
    """The method and parameters that `umap:neighbors=30,min_dist=0` stands for."""
    name, _, listed = text.partition(":")
    if name not in (known := registry.names("maps")):
        raise registry.UNKNOWN_METHOD.error(name=name, known=", ".join(known))
    pairs = (pair.partition("=") for pair in _names(listed))
    return name, {parameter.replace("-", "_"): value for parameter, _, value in pairs}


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


def _add_params(command: argparse.ArgumentParser, method: str) -> None:
    group = command.add_argument_group(f"parameters of {method}")
    for name, spec in registry.find(method).params.items():
        about = f"{spec.help} ({spec.legal_text}; default: {spec.default_text})"
        group.add_argument(*_flags(name), dest=_PARAM + name, metavar="V", help=_literal(about))


def _add_recipe(command: argparse.ArgumentParser, settings: type[Reading]) -> None:
    group = command.add_argument_group("reading and preparing the data")
    if settings is Recipe:
        group.add_argument("--recipe", type=Path, help="Prepare it as this saved recipe says.")
    for name, spec in declared(settings).items():
        flags, about = _flags(name), _literal(spec.help)
        if spec.shape == "one":
            shown = None if spec.choices else "COLUMN" if spec.read is column else "V"
            group.add_argument(*flags, choices=spec.choices or None, metavar=shown, help=about)
        elif name == "where":
            # A condition may hold a comma, so each takes a flag of its own.
            group.add_argument(*flags, action="append", metavar="CONDITION", help=about)
        else:
            shown = "A,B" if spec.shape == "list" else "A=V,B=V"
            group.add_argument(*flags, type=_names, action="extend", metavar=shown, help=about)


def _flags(name: str) -> list[str]:
    """`--min-samples`, and the Python spelling `--min_samples` too."""
    return list(dict.fromkeys([f"--{name.replace('_', '-')}", f"--{name}"]))


def _literal(about: str) -> str:
    return about.replace("%", "%%")


def _names(text: str) -> list[str]:
    return next(csv.reader([text], skipinitialspace=True), [])


def _port(text: str) -> int:
    if not text.isdecimal() or int(text) > 65_535:
        raise argparse.ArgumentTypeError("must be a number from 0 to 65535")
    return int(text)
