"""`clusterdeck verdict`: are the clusters real?"""

from argparse import ArgumentParser, Namespace
from typing import cast

from clusterdeck.cli import flags
from clusterdeck.cli.inputs import result_of
from clusterdeck.cli.output import progress
from clusterdeck.cli.verdict import report
from clusterdeck.engine.results import ClusterResult


def declare(command: ArgumentParser, words: list[str]) -> None:
    flags.add_method(command, words, "clusters")
    flags.add_file(command)
    flags.add_json(command)
    flags.add_on(command)
    command.add_argument("--leave-out", action="store_true", help="also leave out each column")


def execute(arguments: Namespace) -> None:
    with progress() as job:
        show = report(job, cast("ClusterResult", result_of(job, arguments)), arguments)
    show()
