"""`clusterdeck serve`: the dashboard."""

from argparse import ArgumentParser, Namespace
from dataclasses import fields
from pathlib import Path

from clusterdeck.cli import flags
from clusterdeck.cli.inputs import recipe_of
from clusterdeck.web.settings import Settings, flag


def declare(command: ArgumentParser, words: list[str]) -> None:
    command.add_argument("file", nargs="?", type=Path, help="the data to open; else a demo")
    command.add_argument("--no-browser", action="store_true", help="only print the address")
    group = command.add_argument_group(
        "the server", "Each can also be a variable: --public-url is CLUSTERDECK_PUBLIC_URL."
    )
    for each in fields(Settings):
        about, shown = each.metadata["about"], each.metadata["shown"] or None
        if each.type is bool:
            group.add_argument(flag(each.name), action="store_const", const="1", help=about)
        else:
            group.add_argument(flag(each.name), metavar=shown, help=about)
    flags.add_recipe(command)


def execute(arguments: Namespace) -> None:
    from clusterdeck.web.running.serve import serve

    given = {each.name: getattr(arguments, each.name) for each in fields(Settings)}
    serve(arguments.file, recipe_of(arguments), Settings.read(**given), not arguments.no_browser)
