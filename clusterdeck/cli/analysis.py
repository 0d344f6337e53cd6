"""What `assign`, `replay` and `run --save` do and say."""

import json
import sys
from argparse import Namespace
from typing import Any, TextIO

from clusterdeck.cli.description import printable
from clusterdeck.engine.analysis import Analysis, Assignment, Replay
from clusterdeck.engine.features.stored import written
from clusterdeck.engine.jobs import Job
from clusterdeck.engine.recipe.reading import Reading
from clusterdeck.engine.recipe.setting import declared
from clusterdeck.engine.results import Result

_LISTED = 30


def save(result: Result[Any], arguments: Namespace) -> None:
    """Says so on standard error, which leaves the output as it would be without."""
    analysis = Analysis(result)
    with written(arguments.save, "analysis") as out:
        said = analysis.write(out, arguments.with_rows)
    print(printable(f"Saved {arguments.save}. {said.text}"), file=sys.stderr)


def assign(job: Job, arguments: Namespace) -> Assignment:
    flags = {name: getattr(arguments, name, None) for name in declared(Reading)}
    reading = {name: value for name, value in flags.items() if value is not None}
    return Analysis.open(arguments.analysis).assign(arguments.file, job=job, **reading)


def print_assignment(found: Assignment, as_json: bool, out: TextIO) -> None:
    counts = found.counts()
    if as_json:
        summary = {"rows": len(found), "fits_none": int(found.fits_none.sum())}
        groups = {"groups": counts.to_dict("records"), "notices": found.notices}
        print(json.dumps(summary | groups, indent=2), file=out)
        return
    shares = dict.fromkeys(("share", "share_before"), "{:.1%}".format)
    table = counts.head(_LISTED).to_string(index=False, formatters=shares)  # type: ignore[arg-type]
    lines = [f"{found.headline}.", *table.split("\n"), *["..."] * (len(counts) > _LISTED)]
    for line in (*lines, *(f"note: {notice}" for notice in found.notices)):
        print(printable(line), file=out)


def replay(job: Job, arguments: Namespace) -> tuple[Analysis, Replay]:
    analysis = Analysis.open(arguments.analysis)
    return analysis, analysis.replay(arguments.data, job=job)


def print_replay(analysis: Analysis, found: Replay, as_json: bool) -> None:
    if as_json:
        outcome = {"reproduced": found.reproduced, "lines": found.lines}
        print(json.dumps(outcome | analysis.describe(), indent=2))
        return
    groups = [f"{g.number} {g.name}: {g.size:,}" for g in analysis.record.groups[:_LISTED]]
    for line in (found.headline, *found.lines, *groups):
        print(printable(line))
