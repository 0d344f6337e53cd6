"""`clusterdeck spmf`: patterns in SPMF's output format."""

import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from clusterdeck.cli import sifting
from clusterdeck.cli.output import check_targets, progress
from clusterdeck.engine.results.uses import spmf_chunks


def declare(command: ArgumentParser, words: list[str]) -> None:
    sifting.add_mining(command, words)
    command.add_argument("--out", type=Path, help="write the patterns to this text file")


def execute(arguments: Namespace) -> None:
    check_targets(arguments, "out")
    with progress() as job:
        listed = sifting.mined(job, arguments)
    if arguments.out:
        listed.to_spmf(arguments.out)
    else:
        sys.stdout.writelines(spmf_chunks(listed))
