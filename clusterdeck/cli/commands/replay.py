"""`clusterdeck replay`: compute a saved analysis again."""

import json
from argparse import ArgumentParser, Namespace
from pathlib import Path

from clusterdeck.cli import flags, handing
from clusterdeck.cli.description import printable
from clusterdeck.cli.output import check_out, progress, spare_input
from clusterdeck.engine.analysis import Analysis, Replay
from clusterdeck.engine.export.files import write_table
from clusterdeck.engine.export.rows import full_rows
from clusterdeck.engine.export.tables import table_of
from clusterdeck.engine.running.jobs import Job

_LISTED = 30


def declare(command: ArgumentParser, words: list[str]) -> None:
    command.add_argument("analysis", type=Path, help="a file from --save or the Segments page")
    flags.add_json(command)
    flags.add_out(command, "the rows with their groups")
    handing.add_source_rows(command)
    handing.add_flags(command)
    command.add_argument("--data", type=Path, metavar="FILE", help="the data, if it has moved")


def execute(arguments: Namespace) -> int:
    check_out(arguments)
    handing.check(arguments)
    analysis = Analysis.open(arguments.analysis)
    with progress() as job:
        found = analysis.replay(arguments.data, job=job)
        if found and (arguments.out or arguments.script or arguments.report):
            _hand_over(job, analysis, found, arguments)
    if arguments.json:
        outcome = {"reproduced": found.reproduced, "lines": found.lines}
        print(json.dumps(outcome | analysis.describe(), indent=2))
    else:
        groups = (f"{g.number}  {g.name}  ({g.size:,})" for g in analysis.record.groups[:_LISTED])
        print(*map(printable, (found.headline, *found.lines, *groups)), sep="\n")
    return 0 if found.reproduced else 1


def _hand_over(job: Job, analysis: Analysis, found: Replay, arguments: Namespace) -> None:
    from clusterdeck.pages.analysis.replaying import replayed_bundle  # Deferred: it imports Dash.

    data = analysis.data(arguments.data)
    for flag in "out", "script", "report":
        if data.origin.path and (path := getattr(arguments, flag)):
            spare_input(path, data.origin.path, f"--{flag}")
    bundle = replayed_bundle(job, analysis, data, found)
    if arguments.out and bundle.segments:
        write_table(full_rows(bundle.segments, bundle.map, arguments.source_rows), arguments.out)
    elif arguments.out:
        first = bundle.others[0] if bundle.others else bundle.patterns[0].shortlist
        write_table(table_of(first), arguments.out)
    handing.hand_over(arguments, bundle)
