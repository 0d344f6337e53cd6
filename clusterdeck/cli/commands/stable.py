"""`clusterdeck stable`: the stretches of one parameter in which the result holds."""

from argparse import ArgumentParser, Namespace

from clusterdeck.cli import ranges
from clusterdeck.engine.sensitivity.course import stable


def declare(command: ArgumentParser, words: list[str]) -> None:
    ranges.declare(command, words)


def execute(arguments: Namespace) -> None:
    ranges.tabulate(arguments, stable)
