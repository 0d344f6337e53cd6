"""The recipe, the data and the result that a command's arguments name."""

from argparse import Namespace
from typing import Any, cast

from clusterdeck.cli import flags
from clusterdeck.cli.output import spare_input
from clusterdeck.engine import dataset, results
from clusterdeck.engine.features import stored
from clusterdeck.engine.recipe import Recipe
from clusterdeck.engine.results import MapResult, Result
from clusterdeck.engine.running.jobs import Job


def recipe_of(arguments: Namespace) -> Recipe:
    saved = stored.load_recipe(arguments.recipe) if arguments.recipe else Recipe()
    return saved.changed(**flags.settings_of(arguments))


def loaded(arguments: Namespace) -> dataset.Dataset:
    return recorded(dataset.load(arguments.file, recipe_of(arguments)), arguments)


def grouped(job: Job, arguments: Namespace) -> dataset.Dataset:
    """With the clusters that `--clusters` asks for."""
    data = loaded(arguments)
    if asked := getattr(arguments, "clusters", None):
        found = results.run(job, data, *flags.map_of(asked, "clusters"))
        return data.with_groups("cluster", found.outcome.labels)
    return data


def recorded(data: dataset.Dataset, arguments: Namespace) -> dataset.Dataset:
    if path := getattr(arguments, "save_recipe", None):
        spare_input(path, arguments.file, "--save-recipe")
        stored.save_recipe(data, path)
    return data


def result_of(job: Job, arguments: Namespace) -> Result[Any]:
    data, given = grouped(job, arguments), flags.params_of(arguments)
    if not arguments.on:
        return results.run(job, data, arguments.method, given)
    mapped = cast("MapResult", results.run(job, data, *flags.map_of(arguments.on)))
    return mapped.cluster(arguments.method, **given)
