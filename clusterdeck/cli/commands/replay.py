"""`clusterdeck replay`: compute a saved analysis again."""

import json
from argparse import ArgumentParser, Namespace
from pathlib import Path

from clusterdeck.cli import flags
from clusterdeck.cli.description import printable
from clusterdeck.cli.output import progress
from clusterdeck.engine.analysis import Analysis

_LISTED = 30


def declare(command: ArgumentParser, words: list[str]) -> None:
    command.add_argument("analysis", type=Path, help="a file from --save or the Segments page")
    flags.add_json(command)
    command.add_argument("--data", type=Path, metavar="FILE", help="the data, if it has moved")


def execute(arguments: Namespace) -> int:
    analysis = Analysis.open(arguments.analysis)
    with progress() as job:
        found = analysis.replay(arguments.data, job=job)
    if arguments.json:
        outcome = {"reproduced": found.reproduced, "lines": found.lines}
        print(json.dumps(outcome | analysis.describe(), indent=2))
    else:
        groups = (f"{g.number}  {g.name}  ({g.size:,})" for g in analysis.record.groups[:_LISTED])
        print(*map(printable, (found.headline, *found.lines, *groups)), sep="\n")
    return 0 if found.reproduced else 1
