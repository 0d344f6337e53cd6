"""`clusterdeck serve`: the dashboard."""

from argparse import ArgumentParser, ArgumentTypeError, Namespace
from pathlib import Path

from clusterdeck.cli import flags
from clusterdeck.cli.inputs import recipe_of


def declare(command: ArgumentParser, words: list[str]) -> None:
    command.add_argument("file", nargs="?", type=Path, help="the data to open; else a demo")
    command.add_argument("--host", default="127.0.0.1", help="default: %(default)s")
    command.add_argument(
        "--port", type=_port, default=8050, help="default: 8050; 0 takes a free one"
    )
    command.add_argument("--no-browser", action="store_true", help="only print the address")
    flags.add_recipe(command)


def execute(arguments: Namespace) -> None:
    from clusterdeck.web.serve import serve

    recipe = recipe_of(arguments)
    serve(arguments.file, recipe, arguments.host, arguments.port, not arguments.no_browser)


def _port(text: str) -> int:
    if not text.isdecimal() or int(text) > 65_535:
        raise ArgumentTypeError("must be a number from 0 to 65535")
    return int(text)
