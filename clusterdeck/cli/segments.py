"""`clusterdeck segments`: who is in each group?"""

import json
from argparse import Namespace
from typing import Any

from clusterdeck.cli.description import print_notices, printable
from clusterdeck.engine.explanation.naming import Naming
from clusterdeck.engine.explanation.profiles import Profiles, explain_rows
from clusterdeck.engine.explanation.segments import Segments
from clusterdeck.engine.problems import Problem
from clusterdeck.engine.results import ClusterResult

NO_NUMBER = Problem("{flag} takes a cluster's number and a text, as in {flag} 0=Regulars.")

_FINDINGS = 5


def naming_of(arguments: Namespace) -> Naming:
    """From `--name 0=Regulars`, `--merge 1,3` and `--note 0=...`, each as often as needed."""

    def texts(flag: str, given: list[str] | None) -> dict[str, str]:
        pairs = [each.partition("=") for each in given or ()]
        if not all(
            sign and number.strip().removeprefix("-").isdecimal() for number, sign, _ in pairs
        ):
            raise NO_NUMBER.error(flag=flag)
        return {number: text for number, _, text in pairs}

    merges = [each.split(",") for each in arguments.merge or ()]
    return Naming.of(texts("--name", arguments.name), merges, texts("--note", arguments.note))


def groups_of(result: ClusterResult, arguments: Namespace) -> Profiles:
    if arguments.explain is not None:
        return explain_rows(result.job, result.data, arguments.explain)
    return Segments(result, naming_of(arguments))


def report(found: Profiles, result: ClusterResult, arguments: Namespace) -> str:
    """What the command prints, unless a table is asked for."""
    table = arguments.sql or None
    if arguments.json:
        head = {"method": result.method, "params": result.params}
        rest = {"notices": result.notices, "tables": found.tables}
        return json.dumps(head | {"segments": found.describe(table)} | rest, indent=2)
    if arguments.sql is not None:
        return found.sql(arguments.group, table)
    lines = [line for group in found.describe() for line in _lines(group)]
    return "\n".join([*map(printable, lines), f"tables, for --table: {' '.join(found.tables)}"])


def print_report(text: str, result: ClusterResult, arguments: Namespace) -> None:
    print(text)
    if not arguments.json and arguments.sql is None:
        print_notices(result.notices)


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
