"""`clusterdeck journeys`: the tables behind the Journeys page."""

from argparse import ArgumentParser, Namespace
from typing import cast

from clusterdeck.cli import flags
from clusterdeck.cli.inputs import grouped
from clusterdeck.cli.output import check_out, deliver, progress
from clusterdeck.engine.contract.inputs import Sequences
from clusterdeck.engine.patterns.journeys import tables


def declare(command: ArgumentParser, words: list[str]) -> None:
    command.add_argument("table", choices=tables.NAMES)
    flags.add_file(command)
    flags.add_out(command)
    flags.add_clusters(command)
    if table := next((word for word in words if word in tables.NAMES), None):
        flags.add_params(command, table, tables.params_of(table))


def execute(arguments: Namespace) -> None:
    check_out(arguments)
    with progress() as job:
        sequences = cast("Sequences", grouped(job, arguments).take("sequences"))
        table = tables.journey_frame(job, sequences, arguments.table, flags.params_of(arguments))
    deliver(table, arguments.out)
