"""`clusterdeck sweep`: one method at many settings."""

from argparse import ArgumentParser, Namespace
from functools import partial

from clusterdeck.cli import flags, ranges
from clusterdeck.engine.sweep import sweep


def declare(command: ArgumentParser, words: list[str]) -> None:
    ranges.declare(command, words)
    command.add_argument(
        "--scores", type=flags.names, action="extend", help="such as sse,agreement"
    )


def execute(arguments: Namespace) -> None:
    ranges.tabulate(arguments, partial(sweep, scores=arguments.scores))
