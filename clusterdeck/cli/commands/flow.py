"""`clusterdeck flow`: which groups split and merge along one parameter."""

from argparse import ArgumentParser, Namespace

from clusterdeck.cli import ranges
from clusterdeck.engine.sensitivity.flow import flow


def declare(command: ArgumentParser, words: list[str]) -> None:
    ranges.declare(command, words)


def execute(arguments: Namespace) -> None:
    ranges.tabulate(arguments, flow)
