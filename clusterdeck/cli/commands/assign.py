"""`clusterdeck assign`: label new rows with the groups of a saved analysis."""

import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from clusterdeck.cli import analysis, flags
from clusterdeck.cli.output import check_out, print_table, progress, write
from clusterdeck.engine.export.tables import frame_csv
from clusterdeck.engine.recipe.reading import Reading


def declare(command: ArgumentParser, words: list[str]) -> None:
    command.add_argument("analysis", type=Path, help="a file from --save or the Segments page")
    flags.add_file(command, Reading)
    flags.add_out(command, "the labelled rows")
    flags.add_json(command)
    command.add_argument("--source-rows", action="store_true", help="of a view, the file's lines")


def execute(arguments: Namespace) -> None:
    check_out(arguments)
    with progress() as job:
        found = analysis.assign(job, arguments)
    table = found.source_rows() if arguments.source_rows else found.to_frame()
    if arguments.out:
        write(arguments.out, frame_csv(table))
    elif not arguments.json:
        print_table(table)
    said = sys.stdout if arguments.out or arguments.json else sys.stderr
    analysis.print_assignment(found, arguments.json, said)
