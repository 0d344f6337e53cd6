"""`clusterdeck explain`: what sets some rows apart?"""

from argparse import ArgumentParser, Namespace

from clusterdeck.cli import flags
from clusterdeck.cli.commands import segments
from clusterdeck.cli.inputs import loaded
from clusterdeck.engine.explanation.profiles import explain_rows


def declare(command: ArgumentParser, words: list[str]) -> None:
    flags.add_file(command)
    command.add_argument("rows", help="numbers from 0, as in 0-99,250")
    command.set_defaults(group=0)
    segments.declare_output(command)


def execute(arguments: Namespace) -> None:
    segments.describe(arguments, lambda job: explain_rows(job, loaded(arguments), arguments.rows))
