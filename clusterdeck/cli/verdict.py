"""`clusterdeck verdict`: are the clusters real?"""

import json
import textwrap
from argparse import Namespace
from collections.abc import Callable
from functools import partial

import pandas as pd

from clusterdeck.cli.description import print_notices, printable
from clusterdeck.engine.jobs import Job
from clusterdeck.engine.results import ClusterResult
from clusterdeck.engine.trust.verdict import Verdict, verdict

_LISTED, _WIDTH = 30, 96


def report(job: Job, result: ClusterResult, arguments: Namespace) -> Callable[[], None]:
    """Does the slow part, and gives what prints it once the progress bar is gone."""
    found = verdict(job, result)
    columns = found.dependence if arguments.leave_out else None
    return partial(_print_json if arguments.json else _print_text, found, columns)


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
