"""`clusterdeck replay`: compute a saved analysis again."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from clusterdeck.cli import analysis, flags
from clusterdeck.cli.output import progress


def declare(command: ArgumentParser, words: list[str]) -> None:
    command.add_argument("analysis", type=Path, help="a file from --save or the Segments page")
    flags.add_json(command)
    command.add_argument("--data", type=Path, metavar="FILE", help="the data, if it has moved")


def execute(arguments: Namespace) -> int:
    with progress() as job:
        saved, found = analysis.replay(job, arguments)
    analysis.print_replay(saved, found, arguments.json)
    return 0 if found.reproduced else 1
