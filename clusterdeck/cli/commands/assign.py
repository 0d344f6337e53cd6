"""`clusterdeck assign`: label new rows with the groups of a saved analysis."""

import json
import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from clusterdeck.cli import flags, handing
from clusterdeck.cli.description import printable
from clusterdeck.cli.output import aligned, check_out, deliver, progress
from clusterdeck.engine.analysis import Analysis, Assignment
from clusterdeck.engine.recipe.reading import Reading
from clusterdeck.engine.recipe.setting import declared

_LISTED = 30


def declare(command: ArgumentParser, words: list[str]) -> None:
    command.add_argument("analysis", type=Path, help="a file from --save or the Segments page")
    flags.add_file(command, Reading)
    flags.add_out(command, "the labelled rows")
    flags.add_json(command)
    handing.add_source_rows(command)


def execute(arguments: Namespace) -> None:
    check_out(arguments)
    reading = {name: getattr(arguments, name) for name in declared(Reading)}
    with progress() as job:
        found = Analysis.open(arguments.analysis).assign(arguments.file, job=job, **reading)
    if arguments.out or not arguments.json:
        deliver(found.source_rows() if arguments.source_rows else found.to_frame(), arguments.out)
    if arguments.json:
        summary = {"rows": len(found), "fits_none": int(found.fits_none.sum())}
        groups = {"groups": found.counts().to_dict("records"), "notices": found.notices}
        print(json.dumps(summary | groups, indent=2))
    else:
        print(*_summary(found), sep="\n", file=sys.stdout if arguments.out else sys.stderr)


def _summary(found: Assignment) -> list[str]:
    counts = found.counts()
    shares = {name: counts[name].map("{:.1%}".format) for name in ("share", "share_before")}
    table = aligned(counts.assign(**shares).head(_LISTED)) + "\n..." * (len(counts) > _LISTED)
    return [f"{found.headline}.", table, *(f"note: {printable(each)}" for each in found.notices)]
