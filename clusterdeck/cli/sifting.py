"""The flags of `run` that sift a miner's patterns, check them, and explain one."""

import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import Any

import pandas as pd

from clusterdeck.cli import flags
from clusterdeck.cli.description import print_notices, printable
from clusterdeck.cli.inputs import grouped
from clusterdeck.engine import results
from clusterdeck.engine.export.tables import basket_table, pattern_table
from clusterdeck.engine.patterns.sifting.wording import hidden_text
from clusterdeck.engine.problems import Problem
from clusterdeck.engine.results import PatternResult, Result
from clusterdeck.engine.results.rule import Rule
from clusterdeck.engine.results.shortlist import Shortlist
from clusterdeck.engine.running.jobs import Job

NEEDS_FLAG = Problem("{flag} goes with {other}. Add that, or leave it out.")
NO_SUCH_RULE = Problem("There is no pattern number {number}: {count:,} are listed, counted from 1.")

_PREFIX = "sift_"
_LISTED = 20
_ITEM: dict[str, Any] = {"metavar": "ITEM", "action": "append"}
_ON: dict[str, Any] = {"action": "store_true", "default": None}
_SIEVE: dict[str, tuple[str, dict[str, Any]]] = {
    "search": ('parts of item names, such as "yogurt => milk"', {"metavar": "TEXT"}),
    "filter": ('such as "lift >= 2, length <= 3"', {"metavar": "CONDITIONS", "action": "append"}),
    "with_items": ("an item that must be there; repeat it for more", _ITEM),
    "with_left": ("an item that must be on the left", _ITEM),
    "with_right": ("an item that must be on the right", _ITEM),
    "without": ("an item that must not be there", _ITEM),
    "hide_redundant": ("leave out rules that a shorter one matches in confidence", _ON),
    "significant": ("only those with a corrected p of at most 0.05", _ON),
    "sort": ("the highest first; add :up for the lowest first", {"metavar": "MEASURE"}),
}
_FURTHER: dict[str, tuple[str, dict[str, Any]]] = {
    "check_share": ("mine without this share of the baskets, and count in it", {"metavar": "V"}),
    "check_later": (
        "hold out the latest baskets",
        {"metavar": "COLUMN", "nargs": "?", "const": True},
    ),
    "check_seed": ("draws the held-out baskets", {"metavar": "V"}),
    "check_on": ("count the patterns in this file too", {"metavar": "FILE", "type": Path}),
    "compare": ("mine one level of this column, beside everyone else", {"metavar": "COLUMN"}),
    "compare_level": ("that level; by default the first", {"metavar": "V"}),
}
_OF_ONE: dict[str, tuple[str, dict[str, Any]]] = {
    "explain": ("the Nth listed in words, with its table", {"metavar": "N", "type": int}),
    "baskets_of": ("give the baskets behind the Nth listed", {"metavar": "N", "type": int}),
}


def add_flags(command: ArgumentParser, explains: bool = True) -> None:
    group = command.add_argument_group("sifting the patterns")
    for name, (about, settings) in (_SIEVE | _FURTHER | (_OF_ONE if explains else {})).items():
        group.add_argument(
            f"--{name.replace('_', '-')}", dest=_PREFIX + name, help=about, **settings
        )


def add_mining(command: ArgumentParser, words: list[str]) -> None:
    """For a command that does something else with the listed patterns."""
    flags.add_method(command, words, "patterns")
    flags.add_file(command)
    flags.add_clusters(command)
    add_flags(command, explains=False)


def mined(job: Job, arguments: Namespace) -> Shortlist:
    found = results.run(job, grouped(job, arguments), arguments.method, flags.params_of(arguments))
    assert isinstance(found, PatternResult)
    listed = shortlist(found, arguments)
    listed = Shortlist(found) if listed is None else listed
    for notice in listed.notices:
        print(printable(notice), file=sys.stderr)
    return listed


def shortlist(result: Result[Any], arguments: Namespace) -> Shortlist | None:
    """None if no flag asks for one."""
    given = _given(arguments)
    if not given or not isinstance(result, PatternResult):
        return None
    listed = Shortlist(result)
    if "compare" in given:
        listed = listed.compare(given["compare"], given.get("compare_level"))
    elif "compare_level" in given:
        raise NEEDS_FLAG.error(flag="--compare-level", other="--compare")
    if any(name.startswith("check_") for name in given):
        listed = listed.check(
            given.get("check_on"),
            held_out=given.get("check_share"),
            later=given.get("check_later", False),
            seed=given.get("check_seed"),
        )
    if sort := given.get("sort", "").removeprefix("-"):
        # A value that starts with a minus would be taken for a flag.
        given["sort"] = sort.removesuffix(":up") if sort.endswith(":up") else f"-{sort}"
    return listed.sift(**{name: given[name] for name in _SIEVE if name in given})


def table(listed: Shortlist, arguments: Namespace) -> pd.DataFrame | None:
    """What goes into a file or a pipe, if anything does."""
    if (number := _given(arguments).get("baskets_of")) is not None:
        return basket_table(_rule(listed, number))
    return pattern_table(listed, listed.rows()) if arguments.out else None


def summary(listed: Shortlist, arguments: Namespace) -> dict[str, Any]:
    """For `--json`."""
    found = {"count": len(listed), "hidden": listed.hidden, "notices": listed.notices}
    if listed.held:
        found["held_up"] = listed.held_up
    if (number := _given(arguments).get("explain")) is not None:
        rule = _rule(listed, number)
        found["explained"] = {"sentence": rule.sentence, "table": rule.table.to_numpy().tolist()}
    return found


def show(listed: Shortlist, arguments: Namespace) -> None:
    if (number := _given(arguments).get("explain")) is not None:
        rule = _rule(listed, number)
        readings = rule.readings.itertuples(index=False)
        lines = [rule.sentence, "", *rule.table.to_string().split("\n"), ""]
        lines += [f"{title}: {value}. {reading}" for title, value, reading in readings]
    else:
        given = (f"{name}={v}" for name, v in listed.result.params.items() if v is not None)
        lines = [" ".join([listed.result.method, *given]), f"count: {len(listed)}"]
        lines += [f"hidden: {hidden_text(listed.hidden)}"] * bool(listed.hidden)
        if listed.held:
            lines.append("held up: " + ", ".join(f"{w} {n}" for w, n in listed.held_up.items()))
        if len(head := pattern_table(listed, listed.rows(_LISTED))):
            head.index += 1
            lines += ["", f"The first {len(head)}:", *head.to_string().split("\n")]
    print(*map(printable, lines), sep="\n")
    print_notices(listed.notices)


def _given(arguments: Namespace) -> dict[str, Any]:
    every = vars(arguments).items()
    return {n.removeprefix(_PREFIX): v for n, v in every if n.startswith(_PREFIX) and v is not None}


def _rule(listed: Shortlist, number: int) -> Rule:
    if not 1 <= number <= len(listed):
        raise NO_SUCH_RULE.error(number=number, count=len(listed))
    return listed.rule(number - 1)
