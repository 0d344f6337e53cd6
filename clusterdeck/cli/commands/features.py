"""`clusterdeck features`: a row for each basket or case, and a column for each pattern."""

from argparse import ArgumentParser, Namespace

from clusterdeck.cli import flags, sifting
from clusterdeck.cli.output import check_out, deliver, progress
from clusterdeck.engine.contract.params import declared
from clusterdeck.engine.patterns.using.features import Width


def declare(command: ArgumentParser, words: list[str]) -> None:
    sifting.add_mining(command, words)
    flags.add_out(command)
    spec = declared(Width)["max_features"]
    about = f"{spec.help} ({spec.legal_text}; default: {spec.default_text})"
    command.add_argument("--max-features", metavar="N", help=about)


def execute(arguments: Namespace) -> None:
    check_out(arguments)
    with progress() as job:
        table = sifting.mined(job, arguments).to_features(arguments.max_features)
    deliver(table, arguments.out)
