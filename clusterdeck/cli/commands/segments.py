"""`clusterdeck segments`: who is in each group?"""

from argparse import ArgumentParser, Namespace
from collections.abc import Callable
from typing import cast

from clusterdeck.cli import flags
from clusterdeck.cli.inputs import result_of
from clusterdeck.cli.output import check_out, deliver, progress
from clusterdeck.cli.segments import naming_of, report
from clusterdeck.engine.explanation.profiles import Profiles
from clusterdeck.engine.explanation.segments import Segments
from clusterdeck.engine.jobs import Job
from clusterdeck.engine.results import ClusterResult


def declare(command: ArgumentParser, words: list[str]) -> None:
    flags.add_method(command, words, "clusters")
    flags.add_file(command)
    flags.add_on(command)
    command.add_argument("--name", action="append", metavar="N=TEXT", help="name a group")
    command.add_argument("--join", action="append", metavar="N,M", help="merge some clusters")
    command.add_argument("--note", action="append", metavar="N=TEXT", help="annotate a group")
    command.add_argument("--group", type=int, metavar="N", help="with --sql, one group's rows")
    declare_output(command)


def declare_output(command: ArgumentParser) -> None:
    output = command.add_mutually_exclusive_group()
    flags.add_json(output)
    output.add_argument("--table", help="give this table, such as segments, profile or outcomes")
    output.add_argument("--sql", action="store_true", help="print the rules as a query")
    command.add_argument("--sql-table", metavar="NAME", help="the table's name in queries")
    flags.add_out(command, "the named rows, or --table,")


def execute(arguments: Namespace) -> None:
    naming = naming_of(arguments)
    describe(
        arguments, lambda job: Segments(cast("ClusterResult", result_of(job, arguments)), naming)
    )


def describe(arguments: Namespace, find: Callable[[Job], Profiles]) -> None:
    check_out(arguments)
    with progress() as job:
        found = find(job)
        table = found.table(arguments.table) if arguments.table else None
        show = report(found, arguments) if table is None else None
    if arguments.out or table is not None:
        deliver(found.to_frame() if table is None else table, arguments.out)
    if show:
        show()
