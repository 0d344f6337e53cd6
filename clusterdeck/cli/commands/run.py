"""`clusterdeck run`: one method at one setting."""

import json
from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import Any, cast

import numpy as np

from clusterdeck.cli import analysis, flags, handing, sifting
from clusterdeck.cli.description import print_notices
from clusterdeck.cli.inputs import result_of
from clusterdeck.cli.output import aligned, check_out, print_table, progress
from clusterdeck.engine import registry
from clusterdeck.engine.export.files import OTHER_FORMAT, write_table
from clusterdeck.engine.export.tables import pattern_table, table_of
from clusterdeck.engine.problems import Problem
from clusterdeck.engine.results import ClusterResult, MapResult, PatternResult, Result
from clusterdeck.engine.writing import written

CANNOT_PLACE = Problem("--place goes without --table, and with a map: {maps}.")

_LISTED = 20


def declare(command: ArgumentParser, words: list[str]) -> None:
    flags.add_method(command, words)
    flags.add_file(command)
    flags.add_out(command)
    flags.add_json(command)
    flags.add_on(command)
    flags.add_scheduler(command)
    flags.add_save_recipe(command)
    analysis.add_save(command)
    handing.add_flags(command)
    command.add_argument(
        "--table", help="give this table of the result, such as profile or confusion"
    )
    command.add_argument("--place", type=Path, metavar="FILE", help="put these new rows on the map")
    if not set(words).isdisjoint(registry.names("patterns")):
        flags.add_clusters(command)
        sifting.add_flags(command)


def execute(arguments: Namespace) -> None:
    as_image = arguments.out is not None and arguments.out.suffix.lower() == ".png"
    if arguments.place and (registry.FAMILIES[arguments.method] != "maps" or arguments.table):
        raise CANNOT_PLACE.error(maps=", ".join(registry.names("maps")))
    check_out(arguments, may_be_image=not arguments.table)
    analysis.check_save(arguments)
    handing.check(arguments)
    with progress(arguments.scheduler) as job:
        result = result_of(job, arguments)
        analysis.save(result, arguments)
        listed = sifting.shortlist(result, arguments)
        handing.hand_over(arguments, result if listed is None else listed)
        result = result if listed is None else listed.result
        table = result.table(arguments.table) if arguments.table else None
        if listed is not None and table is None:
            table = sifting.table(listed, arguments)
        if arguments.place:
            table = cast("MapResult", result).place(arguments.place)
        if table is not None and not (arguments.out or arguments.json):
            print_table(table)
            return
        scores = dict(result.scores)
    if as_image:
        if not isinstance(result, ClusterResult):
            raise OTHER_FORMAT.error(suffix=".png")
        with written(arguments.out, "image") as out:
            result.to_image().save(out, "PNG")
    elif arguments.out:
        write_table(table_of(result) if table is None else table, arguments.out)
    if not arguments.json:
        if listed is None:
            _print_result(result)
        else:
            sifting.show(listed, arguments)
        return
    notes = {name: note for name in scores if (note := result.scores.note(name))}
    summary = {"method": result.method, "params": result.params, "count": result.count}
    summary |= {"scores": scores, "notices": result.notices}
    summary |= {} if listed is None else sifting.summary(listed, arguments)
    print(json.dumps(summary | {"score_notes": notes, "tables": result.tables}, indent=2))


def _print_result(result: Result[Any]) -> None:
    given = {name: value for name, value in result.params.items() if value is not None}
    print(result.method, *(f"{name}={value}" for name, value in given.items()))
    for name, score in result.scores.items():
        text = "not defined" if score is None else f"{score:.6g}" if type(score) is float else score
        note = result.scores.note(name)
        print(f"{name}: {text}", *[f"({note})"] * bool(note))
    if isinstance(result, ClusterResult):
        more = ["..."] if result.count > _LISTED else []
        print("sizes:", *result.outcome.sizes[:_LISTED], *more)
    if isinstance(result, PatternResult) and len(result):
        table = pattern_table(result, np.arange(min(len(result), _LISTED)))
        print(f"\nThe {len(table)} most frequent:\n{aligned(table)}")
    if result.tables:
        print("tables, for --table:", *result.tables)
    print_notices(result.notices)
