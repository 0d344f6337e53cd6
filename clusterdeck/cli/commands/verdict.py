"""`clusterdeck verdict`: are the clusters real?"""

import json
import textwrap
from argparse import ArgumentParser, Namespace
from typing import cast

import pandas as pd

from clusterdeck.cli import flags
from clusterdeck.cli.description import print_notices, printable
from clusterdeck.cli.inputs import result_of
from clusterdeck.cli.output import progress
from clusterdeck.engine.results import ClusterResult
from clusterdeck.engine.trust.verdict import Verdict, verdict

_LISTED, _WIDTH = 30, 96


def declare(command: ArgumentParser, words: list[str]) -> None:
    flags.add_method(command, words, "clusters")
    flags.add_file(command)
    flags.add_json(command)
    flags.add_on(command)
    flags.add_scheduler(command)
    command.add_argument("--leave-out", action="store_true", help="also leave out each column")


def execute(arguments: Namespace) -> None:
    with progress(arguments.scheduler) as job:
        found = verdict(job, cast("ClusterResult", result_of(job, arguments)))
        columns = found.dependence if arguments.leave_out else None
    (_print_json if arguments.json else _print_text)(found, columns)


def _print_json(found: Verdict, columns: pd.DataFrame | None) -> None:
    more = {} if columns is None else {"dependence": columns.to_dict("records")}
    print(json.dumps(found.describe() | more, indent=2))


def _print_text(found: Verdict, columns: pd.DataFrame | None) -> None:
    print(found.title)
    for reason in found.reasons:
        print(textwrap.fill(reason, _WIDTH, initial_indent="- ", subsequent_indent="  "))
    for table in found.to_frame(), columns:
        if table is not None and len(table):
            text = table[:_LISTED].to_string(index=False, float_format="{:.2f}".format)
            print("", *map(printable, text.split("\n")), sep="\n")
            if len(table) > _LISTED:
                print(f"and {len(table) - _LISTED:,} more")
    print_notices([*found.notices, *found.result.notices])
