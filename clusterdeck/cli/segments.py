"""`clusterdeck segments` and `clusterdeck explain`: who is in each group?"""

import json
from argparse import Namespace
from collections.abc import Callable
from functools import partial
from typing import Any

from clusterdeck.cli.description import print_notices, printable
from clusterdeck.engine.explanation.naming import Naming
from clusterdeck.engine.explanation.profiles import Profiles
from clusterdeck.engine.explanation.segments import Segments
from clusterdeck.engine.problems import Problem

NO_NUMBER = Problem("{flag} takes a cluster's number and a text, as in {flag} 0=Regulars.")

_FINDINGS = 5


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


def report(found: Profiles, arguments: Namespace) -> Callable[[], None]:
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
