"""`clusterdeck compare`: one result against that of another setting, method or preparation."""

import csv
import json
from argparse import ArgumentParser, Namespace

import pandas as pd

from clusterdeck.cli import flags
from clusterdeck.cli.inputs import loaded, recipe_of
from clusterdeck.cli.output import check_out, deliver, print_table, progress
from clusterdeck.engine import dataset, results
from clusterdeck.engine.dataset import Dataset
from clusterdeck.engine.problems import Problem
from clusterdeck.engine.recipe import Recipe
from clusterdeck.engine.recipe.setting import declared
from clusterdeck.engine.running.jobs import Job
from clusterdeck.engine.sensitivity.comparison import Comparison, compare
from clusterdeck.engine.sweep import Trial

BAD_OTHER = Problem(
    "{text!r} does not say what to compare with. Write it as k=4, scale=robust, gmm or "
    "hierarchical:k=4,linkage=average."
)

_LISTED = 12


def declare(command: ArgumentParser, words: list[str]) -> None:
    flags.add_method(command, words)
    flags.add_file(command)
    flags.add_out(command)
    flags.add_json(command)
    about = "what to change: k=4, scale=robust, gmm or hierarchical:k=4,linkage=average"
    command.add_argument("--against", required=True, metavar="OTHER", help=about)
    about = "moves between groups, the rows that moved, or all rows (as --out has by default)"
    command.add_argument("--table", choices=("moves", "moved", "rows"), help=about)


def execute(arguments: Namespace) -> None:
    check_out(arguments)
    with progress() as job:
        trial = Trial(loaded(arguments), arguments.method, flags.params_of(arguments))
        found = _compared(job, trial, arguments.file, recipe_of(arguments), arguments.against)
    if arguments.out:
        deliver(_table_of(found, arguments.table), arguments.out)
    if arguments.table and not (arguments.out or arguments.json):
        print_table(_table_of(found, arguments.table))
    else:
        _print_comparison(found, arguments.json)


def _compared(job: Job, trial: Trial, source: object, recipe: Recipe, text: str) -> Comparison:
    """`trial` against what `text` changes of it. Another method starts from its own defaults."""
    head, _, rest = text.partition(":")
    method, listed = (head, rest) if "=" not in head else (trial.method, text)
    pairs = [pair.partition("=") for pair in next(csv.reader([listed], skipinitialspace=True), [])]
    if not text or not all(equals for _, equals, _ in pairs):
        raise BAD_OTHER.error(text=text)
    changes = {name.replace("-", "_"): value for name, _, value in pairs}
    settings = {name: changes.pop(name) for name in declared(Recipe) if name in changes}
    data: Dataset = dataset.load(source, recipe.changed(**settings)) if settings else trial.data
    kept = trial.without(*changes).given if method == trial.method else {}
    return compare(trial.run(job), results.run(job, data, method, {**kept, **changes}))


def _table_of(found: Comparison, name: str | None) -> pd.DataFrame:
    if name == "moves":
        return found.moves
    return found.to_frame()[found.moved] if name == "moved" else found.to_frame()


def _print_comparison(found: Comparison, as_json: bool) -> None:
    summary = found.describe()
    if as_json:
        print(json.dumps(summary, indent=2))
        return
    for side in "before", "after":
        given = (f"{n}={v}" for n, v in summary[side]["params"].items() if v is not None)
        print(f"{side}: {summary[side]['method']}", *given, f"({summary[side]['count']:,} groups)")
    print(f"agreement: {found.agreement:.6g} (adjusted Rand index; noise is one more group)")
    print(f"moved: {summary['moved']:,} of {summary['rows']:,}")
    print(f"\n{found.cross_table(_LISTED).to_string()}")
    if max(found.before.count, found.after.count) > _LISTED:
        print(f"These are the {_LISTED} largest groups. --table moves has all.")
