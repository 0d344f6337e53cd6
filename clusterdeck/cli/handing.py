"""`--script` and `--report`, for the commands that give a result."""

import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import Any

from clusterdeck.cli import flags
from clusterdeck.cli.description import printable
from clusterdeck.cli.output import check_targets
from clusterdeck.engine.problems import Problem
from clusterdeck.engine.results import Result, run
from clusterdeck.engine.writing import written

ROWS_ALONE = Problem("--report-rows goes with --report, which names the file to list them in.")


def add_flags(command: ArgumentParser) -> None:
    command.add_argument("--script", type=Path, metavar="PY", help="write Python that repeats this")
    command.add_argument("--report", type=Path, metavar="HTML", help="write a report")
    command.add_argument("--report-rows", action="store_true", help="let it show single rows")


def add_source_rows(command: ArgumentParser) -> None:
    command.add_argument("--source-rows", action="store_true", help="of a view, the file's lines")


def check(arguments: Namespace) -> None:
    check_targets(arguments, "script", "report")
    if arguments.report_rows and not arguments.report:
        raise ROWS_ALONE.error()


def hand_over(arguments: Namespace, found: Any) -> None:
    """`found` is a result, segments, a shortlist or a bundle. Modules load only when needed."""
    if not (arguments.script or arguments.report):
        return
    from clusterdeck.analysis import Analysis
    from clusterdeck.engine.export.bundle import Bundle

    bundle = (
        found
        if isinstance(found, Bundle)
        else Analysis(found, *_clusters(arguments, found)).bundle()
    )
    if arguments.script:
        from clusterdeck.engine.export.script import script

        _write(arguments.script, "script", script(bundle))
    if arguments.report:
        from clusterdeck.pages.handing.report import report

        _write(arguments.report, "report", report(bundle, arguments.report_rows))


def _clusters(arguments: Namespace, found: Any) -> list[Result[Any]]:
    """Those of `--clusters`, so that a script can find them and need not list them."""
    if not (asked := getattr(arguments, "clusters", None)):
        return []
    result, looks = getattr(found, "result", found), getattr(found, "looks", ())
    data = looks[0].data if looks else result.data
    return [run(result.job, data, *flags.map_of(asked, "clusters"))]


def _write(path: Path, what: str, text: str) -> None:
    with written(path, what) as out:
        out.write(text.encode())
    print(printable(f"Wrote the {what} to {path}."), file=sys.stderr)
