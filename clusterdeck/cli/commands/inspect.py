"""`clusterdeck inspect`: how a file is read."""

from argparse import ArgumentParser, Namespace

from clusterdeck.cli import flags
from clusterdeck.cli.description import print_description
from clusterdeck.cli.inputs import recipe_of, recorded
from clusterdeck.engine import dataset


def declare(command: ArgumentParser, words: list[str]) -> None:
    flags.add_file(command)
    flags.add_json(command)
    flags.add_save_recipe(command)


def execute(arguments: Namespace) -> None:
    recipe = recipe_of(arguments)
    table = dataset.read(arguments.file, dataset.reading_kind(recipe), None, recipe.reading)
    print_description(recorded(dataset.prepare(table, recipe), arguments), arguments, table)
