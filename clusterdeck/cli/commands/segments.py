"""`clusterdeck segments`: who is in each group?"""

import json
from argparse import ArgumentParser, Namespace
from collections.abc import Callable
from functools import partial
from typing import Any, cast

import pandas as pd

from clusterdeck.cli import analysis, flags, handing
from clusterdeck.cli.description import print_notices, printable
from clusterdeck.cli.inputs import result_of
from clusterdeck.cli.output import check_out, deliver, progress
from clusterdeck.engine.explanation.naming import Naming
from clusterdeck.engine.explanation.profiles import Profiles
from clusterdeck.engine.explanation.segments import Segments
from clusterdeck.engine.problems import Problem
from clusterdeck.engine.results import ClusterResult
from clusterdeck.engine.running.jobs import Job

NO_NUMBER = Problem("{flag} takes a cluster's number and a text, as in {flag} 0=Regulars.")

_FINDINGS = 5


def declare(command: ArgumentParser, words: list[str]) -> None:
    flags.add_method(command, words, "clusters")
    flags.add_file(command)
    flags.add_on(command)
    command.add_argument("--name", action="append", metavar="N=TEXT", help="name a group")
    command.add_argument("--join", action="append", metavar="N,M", help="merge some clusters")
    command.add_argument("--note", action="append", metavar="N=TEXT", help="annotate a group")
    command.add_argument("--group", type=int, metavar="N", help="with --sql, one group's rows")
    declare_output(command)
    analysis.add_save(command)
    handing.add_source_rows(command)
    handing.add_flags(command)


def declare_output(command: ArgumentParser) -> None:
    output = command.add_mutually_exclusive_group()
    flags.add_json(output)
    output.add_argument("--table", help="give this table, such as segments, profile or outcomes")
    output.add_argument("--sql", action="store_true", help="print the rules as a query")
    command.add_argument("--sql-table", metavar="NAME", help="the table's name in queries")
    flags.add_out(command, "the named rows, or --table,")


def execute(arguments: Namespace) -> None:
    naming = naming_of(arguments)
    analysis.check_save(arguments)
    handing.check(arguments)

    def find(job: Job) -> Segments:
        found = Segments(cast("ClusterResult", result_of(job, arguments)), naming)
        analysis.save(found, arguments)
        handing.hand_over(arguments, found)
        return found

    describe(arguments, find)


def describe(arguments: Namespace, find: Callable[[Job], Profiles]) -> None:
    check_out(arguments)
    with progress() as job:
        found = find(job)
        table = found.table(arguments.table) if arguments.table else None
        if table is not None and arguments.table == "segments":
            table["sql"] = [found.sql(number, arguments.sql_table) for number in found.sizes]
        show = _report(found, arguments) if table is None else None
        if arguments.out and table is None:
            table = _rows(found, arguments)
    if table is not None:
        deliver(table, arguments.out)
    if show:
        show()


def _rows(found: Profiles, arguments: Namespace) -> pd.DataFrame:
    if not isinstance(found, Segments):
        return found.to_frame()
    from clusterdeck.engine.export.rows import full_rows  # Deferred: it imports every method.

    return full_rows(found, source_rows=arguments.source_rows)


def naming_of(arguments: Namespace) -> Naming:
    """From `--name 0=Regulars`, `--join 1,3` and `--note 0=...`, each as often as needed."""

    def texts(flag: str, given: list[str] | None) -> dict[str, str]:
        pairs = [each.partition("=") for each in given or ()]
        if not all(
            sign and number.strip().removeprefix("-").isdecimal() for number, sign, _ in pairs
        ):
            raise NO_NUMBER.error(flag=flag)
        return {number: text for number, _, text in pairs}

    merges = [each.split(",") for each in arguments.join or ()]
    return Naming.of(texts("--name", arguments.name), merges, texts("--note", arguments.note))


def _report(found: Profiles, arguments: Namespace) -> Callable[[], None]:
    """Does the work, and gives the way to print it once the progress bar has gone."""
    head, notices = dict[str, Any](), list(found.data.notices)
    if isinstance(found, Segments):
        head = {"method": found.result.method, "params": found.result.params}
        notices = found.notices
    if arguments.json:
        about = {"segments": found.describe(arguments.sql_table), "tables": found.tables}
        return partial(print, json.dumps(head | about | {"notices": notices}, indent=2))
    if arguments.sql:
        return partial(print, found.sql(arguments.group, arguments.sql_table))
    lines = [printable(line) for group in found.describe() for line in _lines(group)]

    def show() -> None:
        print(*lines, f"tables, for --table: {' '.join(found.tables)}", sep="\n")
        print_notices(notices)

    return show


def _lines(group: dict[str, Any]) -> list[str]:
    lines = [f"{group['cluster']}  {group['name']}  ({group['rows']:,}, {group['share']:.1%})"]
    lines += [f"   note: {group['note']}"] * bool(group["note"])
    lines.append(f"   rule: {group['rule'] or 'none found'}")
    if group["precision"] is not None:
        figures = f"precision {group['precision']:.2f}, recall {group['recall']:.2f}"
        lines.append(f"   {figures} on held-out rows")
    for each in group["profile"][:_FINDINGS]:
        aside = "" if each["clustered"] else " (not clustered)"
        level = "" if each["level"] is None else f" {each['level']}"
        values = f"{each['typical']}{level} against {each['typical_overall']}"
        lines.append(f"   - {each['finding']}: {values}{aside}")
    return [*lines, ""]
