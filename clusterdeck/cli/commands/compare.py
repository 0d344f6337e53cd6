"""`clusterdeck compare`: one result against that of another setting, method or preparation."""

from argparse import ArgumentParser, Namespace

from clusterdeck.cli import flags
from clusterdeck.cli.comparison import compared, print_comparison, table_of
from clusterdeck.cli.inputs import loaded, recipe_of
from clusterdeck.cli.output import check_out, print_table, progress, write
from clusterdeck.engine.export.tables import frame_csv
from clusterdeck.engine.sweep import Trial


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
        found = compared(job, trial, arguments.file, recipe_of(arguments), arguments.against)
    if arguments.out:
        write(arguments.out, frame_csv(table_of(found, arguments.table)))
    if arguments.table and not (arguments.out or arguments.json):
        print_table(table_of(found, arguments.table))
    else:
        print_comparison(found, arguments.json)
