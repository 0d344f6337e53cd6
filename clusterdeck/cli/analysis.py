"""`--save`, for the commands that give a result."""

import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import Any

from clusterdeck.cli.description import printable
from clusterdeck.cli.output import check_targets
from clusterdeck.engine.problems import Problem
from clusterdeck.engine.writing import written

ROWS_ALONE = Problem("--with-rows goes with --save, which names the file to include them in.")


def add_save(command: ArgumentParser) -> None:
    command.add_argument("--save", type=Path, metavar="ANALYSIS", help="write a saved analysis")
    command.add_argument("--with-rows", action="store_true", help="include the data in that file")


def check_save(arguments: Namespace) -> None:
    check_targets(arguments, "save")
    if arguments.with_rows and not arguments.save:
        raise ROWS_ALONE.error()


def save(result: Any, arguments: Namespace) -> None:
    """If that is asked for. It says so on standard error, which leaves the output as it is."""
    if not arguments.save:
        return
    from clusterdeck.engine.analysis import Analysis  # Deferred: it imports every method.

    analysis = Analysis(result)
    with written(arguments.save, "analysis") as out:
        said = analysis.write(out, arguments.with_rows)
    print(printable(f"Saved {arguments.save}. {said.text}"), file=sys.stderr)
